"""Noise that has no direction: bays and saddles with sharp heads between them, and crags."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Heights
from ..kernels.noise import add_crags, add_swells
from .hashing import add_noise, counted, key_of

_F = np.float32
#: For each octave: its spacing against the size, and its height against that spacing.
_BROAD = (1.7, 0.3), (0.65, 0.3), (0.24, 0.28)
_CRAGS = (0.09, 0.9), (0.035, 1.1), (0.014, 1.1)
_SWIRL = (0.85, 0.3), (0.33, 0.3), (0.13, 0.27)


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
        places = counted(x, y, self.size)
        heights, patches = np.zeros((2, len(x)), _F), np.ones(len(x), _F)
        for number, (share, height) in enumerate((_BROAD + _CRAGS)[:octaves]):
            if (seen := self._seen(share) * (self.fine if number else 1)) <= 0:
                break
            noise, rise = np.zeros(len(x), _F), _F(seen * height * share)
            add_noise(places, share, key_of(self.seed, 100 + number), 1, noise)
            if number < len(_BROAD):
                add_swells(noise, rise, _F(1.5 * seen), patches, heights[0])
            else:
                add_crags(noise, rise, patches, heights[1])
        heights *= _F(self.size)
        return heights

    def swirl(self, x: Floats, y: Floats) -> Heights:
        """(2, n): how far to push each place to the east and north, so that straight lines wind."""
        places, swirl = counted(x, y, self.size), np.zeros((2, len(x)), _F)
        for number, (share, push) in enumerate(_SWIRL):
            for axis in (0, 1) if (seen := self._seen(share)) > 0 else ():
                seed = key_of(self.seed, 200 + number, axis)
                add_noise(places, share, seed, seen * push * share * self.size, swirl[axis])
        return swirl

    def _seen(self, share: float) -> float:
        return min(share * self.size / self.cell_size / 2 - 1.5, 1)
