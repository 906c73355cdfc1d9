"""Noise that has no direction: bays and saddles with sharp heads between them, and crags."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Heights
from .gradient import gradient_noise
from .hashing import Hashes, counted, in_batches, key_of

_F = np.float32
#: For each octave: its spacing against the size, and its height against that spacing.
_BROAD = (1.7, 0.3), (0.65, 0.3), (0.24, 0.28)
_CRAGS = (0.09, 0.9), (0.035, 1.1), (0.014, 1.1)
_SWIRL = (0.85, 0.3), (0.33, 0.3), (0.13, 0.27)
#: How far from zero the creases of an octave are rounded, and its mean once it is creased.
_BLUNT, _MEAN = 0.06, 0.2


@dataclass(frozen=True)
class Swells:
    size: float
    #: Octaves under three of these go.
    cell_size: float
    seed: int
    #: The share that it has of all octaves but the first.
    fine: float

    def heights(self, x: Floats, y: Floats, octaves: int = len(_BROAD + _CRAGS)) -> Heights:
        """(2, n): broad ones that are never negative; and crags, about zero and in patches."""
        return in_batches(lambda some: self._heights(some, octaves), counted(x, y, self.size))

    def swirl(self, x: Floats, y: Floats) -> Heights:
        """(2, n): how far to push each place to the east and north, so that straight lines wind."""
        return in_batches(self._swirl, counted(x, y, self.size))

    def _seen(self, share: float) -> float:
        return min(share * self.size / self.cell_size / 2 - 1.5, 1)

    def _heights(self, places: Hashes, octaves: int) -> Heights:
        heights, patches = np.zeros((2, places.shape[1]), _F), np.ones(places.shape[1], _F)
        for number, (share, height) in enumerate((_BROAD + _CRAGS)[:octaves]):
            if (seen := self._seen(share) * (self.fine if number else 1)) <= 0:
                break
            value = gradient_noise(places, share, key_of(self.seed, 100 + number))
            folded, rise = np.sqrt(value * value + _F(_BLUNT * _BLUNT)), seen * height * share
            if number < len(_BROAD):
                heights[0] += (folded - _F(_BLUNT)) * _F(rise)
                patches += value * _F(1.5 * seen)
            else:
                heights[1] += (folded - _F(_MEAN)) * patches.clip(_F(0.15), _F(1.7)) * _F(rise)
        return heights * _F(self.size)

    def _swirl(self, places: Hashes) -> Heights:
        swirl = np.zeros(places.shape, _F)
        for number, (share, push) in enumerate(_SWIRL):
            for axis in (0, 1) if (seen := self._seen(share)) > 0 else ():
                value = gradient_noise(places, share, key_of(self.seed, 200 + number, axis))
                swirl[axis] += value * _F(seen * push * share * self.size)
        return swirl
