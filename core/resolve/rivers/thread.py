"""A line in short steps, and the noise that bends it.

What is found at a point depends only on the line near it, and on where the point lies on the plan.
It never depends on the point's station. So moving one drawn point changes a bounded stretch.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ...apply.branching import PatternFrame
from ...arrays import Floats, Places
from ...edits.shapes import Edit, anchor_of
from ...geometry.lines import measure_stations
from ...kernels.lines import cut_to_grade, smooth_heights
from ...kernels.noise import add_noise, make_key, quantise_places
from ...kernels.scalars import ease

_Values = TypeVar("_Values", Floats, Places)


@dataclass(frozen=True, eq=False)
class Thread:
    """Its methods take and return a value for each of its `places`. A loop repeats its first."""

    places: Places
    closed: bool

    @cached_property
    def stations(self) -> Floats:
        return measure_stations(to_points(self.places))

    def look(self, values: _Values, ahead: Floats | float) -> _Values:
        """Return the values that lie some way ahead, or else at the end of the line."""
        wanted = self.stations + ahead
        wanted = wanted % self.stations[-1] if self.closed else wanted
        return np.asarray(np.interp(wanted, self.stations, values))

    def find_ways(self, reach: float) -> Places:
        """Return the direction of the chord from `reach` back to as far ahead."""
        back, ahead = (self.look(self.places, each) for each in (-reach, reach))
        return np.asarray((ahead - back) / np.maximum(np.abs(ahead - back), 1e-9 * reach))

    def smooth(self, values: Floats, length: float) -> Floats:
        return smooth_heights(self.stations, values, length, closed=self.closed)

    def hold_down(self, values: Floats, rate: float) -> Floats:
        """Lower values until none differs from the next by more than `rate` for each metre."""
        held = cut_to_grade(self.stations, values, rate)
        if self.closed:  # what holds down one end holds down the other
            held[[0, -1]] = held[[0, -1]].min()
            held = cut_to_grade(self.stations, held, rate)
        return held


@dataclass(frozen=True)
class Pattern:
    """An edit's noise, which moves and turns with the edit."""

    frame: PatternFrame
    seed: int

    @classmethod
    def of(cls, edit: Edit) -> "Pattern":
        return cls(PatternFrame.at(anchor_of(edit)), edit.seed)

    @property
    def turn(self) -> complex:
        """The direction of its first axis."""
        return complex(self.frame.cos, self.frame.sin)

    def locate(self, places: Places) -> Places:
        """Return places as they lie in its frame."""
        return np.asarray((places - complex(*self.frame[:2])) * self.turn.conjugate())

    def sample(self, places: Places, size: float, *name: int) -> Floats:
        """Return smooth noise, mostly within ±0.5, whose bumps are about `size` apart.

        Noises with another `name` are unrelated.
        """
        local, sums = self.locate(places), np.zeros(len(places), np.float32)
        steps = quantise_places(local.real, local.imag, size)
        add_noise(steps, 1.0, make_key(self.seed, *name), 1.0, sums)
        return sums.astype(np.float64)


def to_places(points: Floats) -> Places:
    return np.asarray(points[:, 0] + 1j * points[:, 1])


def to_points(places: Places) -> Floats:
    return np.column_stack([places.real, places.imag])


def ramp(values: Floats, start: float, end: float) -> Floats:
    """Go smoothly from 0 where the values are at `start`, to 1 where they are at `end`."""
    return np.asarray(ease(((values - start) / (end - start)).clip(0, 1)))


def drop_rounding(values: Floats, scale: float) -> Floats:
    """Round to about a hundred-thousandth of `scale`.

    Stations round differently once the line has grown before them. That must not count as a change.
    """
    grain = 2.0 ** (math.floor(math.log2(scale)) - 16)
    return np.asarray(np.round(values / grain) * grain)
