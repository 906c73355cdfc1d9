"""Gullies and spurs that run down a slope, with no simulation.

Each corner of a lattice sends out stripes that run downhill, at a phase of its own. Blended, they
give stripes that wander, fork and end. These tilt the ground sideways, and the next, finer octave
runs down the slope that is left, so its gullies branch off the first ones. It fades out on their
crests and floors, which so stay unbroken. Clay John, Felix Westin and Rune Skovbo Johansen have
published the idea.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Heights
from ..kernels.noise import Carving, GullyOctave, Lattice, carve_gullies
from .hashing import counted, flat, key_of, lattice_of

_F = np.float32
#: Each octave is this much finer than the last, and its sides are this much as steep.
_FINER, _STEEPER = 2.2, 0.8
#: The sides of the first gullies, against the slope that they run down.
_SIDES = 0.75
#: No gully is deeper, and no spur higher, than this times size, strength and the slope.
DEEPEST = _SIDES / 4 / (1 - _STEEPER / _FINER)
#: Stripes across one square of the lattice. With more, they would be long and parallel.
_STRIPES = 0.8
#: An octave fades in between these spacings, in cells.
_UNSEEN, _SEEN = 3.1, 4.2


def gullies(
    x: ArrayLike,
    y: ArrayLike,
    downhill: tuple[ArrayLike, ArrayLike],
    *,
    size: float,
    cell_size: float,
    seed: int,
    strength: ArrayLike = 1.0,
    octaves: int = 4,
) -> Heights:
    """What to add to a smooth slope's heights. The arrays broadcast, and must be finite.

    `downhill` points down the slope, and its length is the fall over the run. `size` is the
    spacing of the largest gullies. Their depth is in proportion to that, to the slope and to
    `strength`, of which 1 is rugged: so level ground is left alone, and the mean is about zero.
    Where `downhill` jumps, as on a sharp crest, take `strength` to zero. Fewer `octaves` leave out
    the finest, and change no others; those too fine for `cell_size` are left out anyway.
    """
    shape = np.broadcast(x, y, *downhill, strength).shape
    places = counted(flat(x, shape, np.float64), flat(y, shape, np.float64), size)
    east, north, depth, level, free, heights = np.zeros((6, math.prod(shape)), _F)
    east.reshape(shape)[...], north.reshape(shape)[...] = downhill
    np.multiply(np.sqrt(north * north + east * east), flat(strength, shape, _F), out=depth)
    free.fill(1)
    carving = Carving(east, north, depth, level, free, heights)
    for lattice, octave in _octaves(size / cell_size, seed, octaves):
        carve_gullies(places, lattice, octave, carving)
    return (heights * depth * _F(size)).reshape(shape)


@lru_cache(maxsize=256)
def _octaves(cells: float, seed: int, most: int) -> list[tuple[Lattice, GullyOctave]]:
    """The first has a spacing of so many cells. Lengths are against that."""
    octaves, share, sides = list[tuple[Lattice, GullyOctave]](), 1.0, _SIDES
    while len(octaves) < most and cells > _UNSEEN:
        seen = min((cells - _UNSEEN) / (_SEEN - _UNSEEN), 1.0)
        lattice = lattice_of(share * _STRIPES, key_of(seed, len(octaves)))
        a, b = int(lattice.a), int(lattice.b)
        cos, sin = (_F(each / math.sqrt(a * a + b * b) * _STRIPES * 2**28) for each in (a, b))
        height, blunt = seen * sides * share / 4, 0.004 + 5 / (cells * cells)
        octaves.append((lattice, GullyOctave(cos, sin, _F(sides), _F(height), _F(blunt))))
        cells, share, sides = cells / _FINER, share / _FINER, sides * _STEEPER
    return octaves
