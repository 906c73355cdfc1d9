"""Noise that has no direction: bays and saddles with sharp heads between them, and crags."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .gradient import gradient_noise
from .hashing import key_of

#: For each octave: its spacing against the size, and its height and its swirl against that spacing.
_BROAD = (1.7, 0.3, 0.075), (0.65, 0.3, 0.045), (0.24, 0.28, 0.04)
_CRAGS = (0.09, 0.9, 0.0), (0.035, 1.1, 0.0), (0.014, 1.1, 0.0)
#: How far from zero the creases of an octave are rounded, and its mean once it is creased.
_BLUNT, _MEAN = 0.06, 0.2


class Swells(NamedTuple):
    #: Heights that are never negative, and their slope to the east and north.
    broad: Floats
    slope: Floats
    #: Finer heights about zero, which come in patches.
    crags: Floats
    #: How far to the east and north a smooth flow would carry each place.
    swirl: Floats


def swells(
    x: Floats, y: Floats, *, size: float, cell_size: float, seed: int, fine: float
) -> Swells:
    """`fine` is the share that it has of all octaves but the first. Those under three cells go."""
    (broad, crags), (slope, swirl) = np.zeros((2, len(x))), np.zeros((2, 2, len(x)))
    patches = np.ones(len(x))
    for number, (share, height, turn) in enumerate(_BROAD + _CRAGS):
        spacing = share * size
        if (seen := min(spacing / cell_size / 2 - 1.5, 1) * (fine if number else 1)) <= 0:
            break
        value, east, north = gradient_noise(x, y, spacing, key_of(seed, 100 + number))
        folded, rise = np.sqrt(value * value + _BLUNT**2), seen * height * spacing
        if number < len(_BROAD):
            broad += (folded - _BLUNT) * rise
            slope += np.array([east, north]) * (value / folded * rise)
            swirl += np.array([north, -east]) * (seen * turn * spacing * spacing)
            patches += 1.5 * seen * value
        else:
            crags += (folded - _MEAN) * patches.clip(0.15, 1.7) * rise
    return Swells(broad, slope, crags, swirl)
