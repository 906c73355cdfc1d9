"""Smooth noise that moves and turns with an edit, for its roughness, its bends and its crags."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Heights, Places
from ..edits.shapes import Edit, anchor_of
from ..field.samples import Cloud
from ..kernels.compiling import F
from ..kernels.noise import add_noise, make_key, quantise_places

#: A pattern is turned from its anchor by these degrees, so that it does not line up with the cells.
_ASKEW = 26.0


class PatternFrame(NamedTuple):
    """The origin and axes that an edit's roughness is drawn in, so that it moves with the edit."""

    x: float
    y: float
    cos: float
    sin: float

    @classmethod
    def at(cls, anchor: tuple[float, float, float]) -> "PatternFrame":
        """An anchor is an x, a y and a turn in degrees."""
        angle = math.radians(anchor[2] + _ASKEW)
        # Rounded, so that the last bit of a platform's sine does not matter.
        return cls(*anchor[:2], round(math.cos(angle), 12), round(math.sin(angle), 12))

    def to_local(self, x: Floats, y: Floats) -> Cloud:
        x, y = x - self.x, y - self.y
        return Cloud(x * self.cos + y * self.sin, y * self.cos - x * self.sin)

    def to_world(self, x: Floats, y: Floats) -> Cloud:
        cos, sin = self.cos, self.sin
        return Cloud(self.x + (x * cos - y * sin), self.y + (y * cos + x * sin))


class Pattern(NamedTuple):
    """An edit's noise. Spacings count in its `size`, and each `key` gives unrelated noise."""

    frame: PatternFrame
    size: float
    seed: int

    @classmethod
    def of(cls, edit: Edit, size: float = 1.0) -> "Pattern":
        return cls(PatternFrame.at(anchor_of(edit)), size, edit.seed)

    @property
    def turn(self) -> complex:
        """The direction of its first axis."""
        return complex(self.frame.cos, self.frame.sin)

    def sample(self, places: Places, spacing: float, *key: int) -> Floats:
        """Return one octave, mostly within ±0.5, whose bumps are about `spacing` apart."""
        local, noise = self.frame.to_local(places.real, places.imag), np.zeros(len(places), F)
        steps = quantise_places(*local.axes, spacing * self.size)
        add_noise(steps, 1.0, make_key(self.seed, *key), 1.0, noise)
        return noise.astype(np.float64)

    def make_noise(
        self, places: Cloud, octaves: Sequence[tuple[float, float]], *key: int
    ) -> Heights:
        """Return the sum of some octaves, each of which is a spacing and a strength."""
        steps = quantise_places(*self.frame.to_local(*places.axes).axes, self.size)
        noise = np.zeros(places.size, F)
        for octave, (share, strength) in enumerate(octaves):
            add_noise(steps, share, make_key(self.seed, *key, octave), strength, noise)
        return noise
