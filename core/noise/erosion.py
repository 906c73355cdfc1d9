"""Gullies and spurs that run down a slope, with no simulation.

Each corner of a lattice sends out stripes that run downhill, at a phase of its own. Blended, they
give stripes that wander, fork and end. These tilt the ground sideways, and the next, finer octave
runs down the slope that is left, so its gullies branch off the first ones. It fades out on their
crests and floors, which so stay unbroken. Clay John, Felix Westin and Rune Skovbo Johansen have
published the idea.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Heights
from .hashing import Hashes, Lattice, blended, counted, in_batches, key_of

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


class _Octave(NamedTuple):
    lattice: Lattice
    #: Its sides against the slope, and its spurs' height for each unit of the slope.
    sides: np.float32
    height: np.float32
    #: Rounds its creases, so that they are no sharper than the cells can show.
    blunt: np.float32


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
    given = np.broadcast_arrays(x, y, *downhill, strength)
    kinds = np.float64, np.float64, _F, _F, _F
    x, y, *slope = (np.asarray(each, kind).ravel() for each, kind in zip(given, kinds, strict=True))
    if not (seen := _octaves(size / cell_size, seed, octaves)):
        return np.zeros(given[0].shape, dtype=_F)
    heights = in_batches(partial(_carved, seen), counted(x, y, size), *slope)
    return heights.reshape(given[0].shape) * _F(size)


def _octaves(cells: float, seed: int, most: int) -> list[_Octave]:
    """The first has a spacing of so many cells. Lengths are against that."""
    octaves, share, sides = list[_Octave](), 1.0, _SIDES
    while len(octaves) < most and cells > _UNSEEN:
        seen = min((cells - _UNSEEN) / (_SEEN - _UNSEEN), 1.0)
        lattice = Lattice(share * _STRIPES, key_of(seed, len(octaves)))
        blunt = 0.004 + 5 / (cells * cells)
        octaves.append(_Octave(lattice, _F(sides), _F(seen * sides * share / 4), _F(blunt)))
        cells, share, sides = cells / _FINER, share / _FINER, sides * _STEEPER
    return octaves


def _carved(
    octaves: list[_Octave], places: Hashes, east: Heights, north: Heights, strength: Heights
) -> Heights:
    # `level` is 1 on a crest and -1 on a floor. `free` is 0 on both, and 1 on the sides between.
    (heights, level), free = np.zeros((2, len(east)), _F), np.ones(len(east), _F)
    # Along the contour, and as long as the slope is steep.
    contour = np.array([north, -east])
    depth = _length(contour, 0.0) * strength
    for octave in octaves:
        across = np.asarray(contour / _length(contour, 1e-12), _F)
        cos, sin = _stripes(octave.lattice, places, across)
        # Nearly a zigzag, from 1 where the cosine is 1 to -1 where it is -1.
        cos *= _F(0.5)
        middle = _F(0.5) + octave.blunt
        zigzag = np.sqrt(middle + cos)
        zigzag -= np.sqrt(middle - cos)
        zigzag -= level
        zigzag *= free
        level += zigzag
        heights += level * octave.height
        if octave is octaves[-1]:
            break
        sin /= np.sqrt(sin * sin * _F(0.6) + _F(0.4))
        sin *= free
        across *= sin * depth * octave.sides
        contour[0] += across[1]
        contour[1] -= across[0]
        free = (2 - free) * np.abs(sin)
    return np.asarray(heights * depth)


def _length(vectors: Heights, more: float) -> Heights:
    squares = vectors * vectors
    total: Heights = squares[0] + squares[1]
    total += _F(more)
    return np.sqrt(total, out=total)


def _stripes(lattice: Lattice, places: Hashes, across: Heights) -> Heights:
    """The cosine and sine of a phase that grows along `across`. Both shrink where stripes fork."""
    phases, within = lattice.squares_at(places)
    # How much it grows along u, along v, and from the first corner to the place.
    grows = np.empty((3, places.shape[1]), dtype=_F)
    np.multiply(across, _F(lattice.cos * _STRIPES * 2**28), out=grows[:2])
    aside = across * _F(lattice.sin * _STRIPES * 2**28)
    grows[0] += aside[1]
    grows[1] -= aside[0]
    np.multiply(grows[:2], within, out=aside)
    np.add(aside[0], aside[1], out=grows[2])
    # A phase has 32 bits to the turn, so it wraps round by itself.
    steps = grows.astype(np.int32).view(np.uint32)
    steps <<= np.uint32(4)
    phases += steps[2]
    phases[1::2] -= steps[0]
    phases[2:] -= steps[1]
    eased = within * _F(-2)
    eased += _F(3)
    eased *= within
    eased *= within
    blend = np.empty_like(within)
    for wave in blend:
        # Two arcs of a parabola stand in for the sine. They reach 2 ** 60.
        angles = phases.view(np.int32).astype(_F)
        arcs = np.abs(angles)
        np.subtract(_F(2**31), arcs, out=arcs)
        arcs *= angles
        wave[:] = blended(arcs, eased)
        phases -= np.uint32(2**30)
    blend /= _length(blend, 0.096 * 2**120)
    return blend
