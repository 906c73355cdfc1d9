"""An island's coast, over a unit square: where the land ends, and how steeply it meets the sea."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, ramp
from ..kernels.noise import make_key
from .coarse import make_noise

#: The coast's mean distance from the middle, and the furthest that it may go along either axis.
_RADIUS, _FURTHEST = 0.28, 0.335
#: The spacing and the height of the bays and headlands, from the largest down.
_BAYS = (0.3, 0.16), (0.15, 0.15), (0.06, 0.035)
#: How far inland a gentle shore's plain goes, and how far to either side the waves smooth it.
_PLAIN, _STRAND = 0.13, 0.03
#: A beach rises at this slope, and the sea bed off it falls at the same.
_BEACH_SLOPE = 0.075
#: The height to which the waves heap a beach.
_BERM = 0.0035
#: Each use of the seed has its own key.
_SHELTER, _OUTLINE = range(2)


class Coast(NamedTuple):
    """Both arrays are (n, n)."""

    #: About how far each sample lies from the coast. It is negative at sea.
    inland: Floats
    #: From 0 where the shore is a beach to 1 where it is rocky.
    boldness: Floats

    @property
    def steepness(self) -> Floats:
        """The share of their usual slopes that the hills have. Behind a beach there is a plain."""
        rising = (self.inland / _PLAIN).clip(0, 1)
        return np.asarray(self.boldness + (1 - self.boldness) * (0.2 + 0.8 * rising * rising))

    @property
    def depths(self) -> Floats:
        """The sea's depth, as a share of the greatest. It shelves slowly off a beach."""
        out = (-self.inland).clip(0)
        shelf = 0.13 - 0.1 * self.boldness
        run = out / shelf * (0.35 + out / 0.03)
        return np.asarray(run / (1 + run))

    @property
    def strand(self) -> Floats:
        """How fully the waves have made a beach of each sample, from 0 to 1."""
        nearness = 1.5 - 1.5 * np.abs(self.inland) / _STRAND
        return np.asarray(ramp(nearness) * ramp(1.3 - 1.6 * self.boldness))

    @property
    def berm(self) -> Floats:
        """What lifts the plains clear of the tide. The shore itself is sunk a little."""
        return np.asarray(self.beach.clip(0, _BERM) - _BERM / 4)

    @property
    def beach(self) -> Floats:
        """The heights of an even beach all round the island."""
        return self.inland * _BEACH_SLOPE


def lay_coast(side: int, seed: int) -> Coast:
    """Return the coast of a seed on a grid. Every grid shows the same coast."""
    y, x = np.indices((side, side)) / (side - 1) - 0.5
    capes, headlands, points = (
        height * make_noise(side, size, make_key(seed, _OUTLINE, number)).astype(np.float64)
        for number, (size, height) in enumerate(_BAYS)
    )
    # Sand gathers in the bays, and the headlands stand bare.
    shelter = make_noise(side, 0.3, make_key(seed, _SHELTER))
    boldness = ramp(0.35 + 1.2 * shelter + 14 * headlands)
    inland = _RADIUS - np.sqrt(x * x + y * y) + capes + headlands
    # A rounded minimum keeps the land off the border, with no straight shore to show for it.
    room = _FURTHEST - np.sqrt(np.sqrt((x * x) ** 2 + (y * y) ** 2))
    overlap = (0.05 - np.abs(inland - room)).clip(0)
    inland = np.minimum(inland, room) - overlap * overlap / 0.2
    return Coast(inland + points * (0.3 + 0.7 * boldness), boldness)
