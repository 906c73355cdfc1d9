"""A line in short steps, along which values are looked up and smoothed.

What is found at a point depends only on the line near it, and on where the point lies on the plan.
It never depends on the point's station. So moving one drawn point changes a bounded stretch.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ...arrays import Floats, Places, to_points
from ...geometry.lines import measure_stations
from ...kernels.lines import cut_to_grade, smooth_heights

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


def drop_rounding(values: Floats, scale: float) -> Floats:
    """Round to about a hundred-thousandth of `scale`.

    Stations round differently once the line has grown before them. That must not count as a change.
    """
    grain = 2.0 ** (math.floor(math.log2(scale)) - 16)
    return np.asarray(np.round(values / grain) * grain)
