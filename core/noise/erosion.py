"""Gullies and spurs that run down a slope, with no simulation.

Each corner of a lattice sends out stripes that run downhill, at a phase of its own. Blended, they
give stripes that wander, fork and end. These tilt the ground sideways, and the next, finer octave
runs down the slope that is left, so its gullies branch off the first ones. It fades out on their
crests and floors, which so stay unbroken. Clay John, Felix Westin and Rune Skovbo Johansen have
published the idea.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Heights
from .hashing import BATCH, Lattice, key_of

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
_UNSEEN, _SEEN = 2.5, 5.0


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
    flat = [np.asarray(each, kind).ravel() for each, kind in zip(given, kinds, strict=True)]
    heights = np.zeros(len(flat[0]), dtype=_F)
    if seen := _octaves(size, cell_size, seed, octaves):
        for start in range(0, len(heights), BATCH):
            part = slice(start, start + BATCH)
            heights[part] = _carved(seen, *(each[part] for each in flat))
    return heights.reshape(given[0].shape)


def _octaves(size: float, cell_size: float, seed: int, most: int) -> list[_Octave]:
    octaves, sides = list[_Octave](), _SIDES
    while len(octaves) < most and (cells := size / cell_size) > _UNSEEN:
        seen = min((cells - _UNSEEN) / (_SEEN - _UNSEEN), 1.0)
        lattice = Lattice(size * _STRIPES, key_of(seed, len(octaves)))
        blunt = 0.004 + 5 / (cells * cells)
        octaves.append(_Octave(lattice, _F(sides), _F(seen * sides * size / 4), _F(blunt)))
        size, sides = size / _FINER, sides * _STEEPER
    return octaves


def _carved(
    octaves: list[_Octave], x: Floats, y: Floats, east: Heights, north: Heights, strength: Heights
) -> Heights:
    # `level` is 1 on a crest and -1 on a floor. `free` is 0 on both, and 1 on the sides between.
    heights, level, free = np.zeros(len(x), _F), np.zeros(len(x), _F), np.ones(len(x), _F)
    depth = np.sqrt(east * east + north * north) * strength
    for octave in octaves:
        per = 1 / np.sqrt(east * east + north * north + _F(1e-12))
        across = np.asarray(north * per, _F), np.asarray(-east * per, _F)
        cos, sin = _stripes(octave.lattice, x, y, across)
        # Nearly a zigzag, from 1 where the cosine is 1 to -1 where it is -1.
        half, middle = cos * _F(0.5), _F(0.5) + octave.blunt
        level += free * (np.sqrt(middle + half) - np.sqrt(middle - half) - level)
        heights += level * octave.height
        if octave is octaves[-1]:
            break
        lean = sin / np.sqrt(sin * sin * _F(0.6) + _F(0.4))
        tilt = lean * depth * free * octave.sides
        east, north = east + across[0] * tilt, north + across[1] * tilt
        free = free * (2 - free) * np.abs(lean)
    return heights * depth


def _stripes(lattice: Lattice, x: Floats, y: Floats, across: tuple[Heights, Heights]) -> Heights:
    """The cosine and sine of a phase that grows along `across`. Both shrink where stripes fork."""
    phases, u, v = lattice.squares_at(x, y)
    # A phase has 32 bits to the turn, so it wraps round by itself.
    cos, sin = _F(lattice.cos * _STRIPES * 2**28), _F(lattice.sin * _STRIPES * 2**28)
    du, dv = across[0] * cos + across[1] * sin, across[1] * cos - across[0] * sin
    steps = np.array([du * u + dv * v, du, dv]).astype(np.int32).view(np.uint32)
    steps <<= np.uint32(4)
    phases += steps[0]
    phases[1::2] -= steps[1]
    phases[2:] -= steps[2]
    waves = np.empty((4, 2, len(x)), dtype=_F)
    waves[:, 1] = phases.view(np.int32)
    phases += np.uint32(2**30)
    waves[:, 0] = phases.view(np.int32)
    # Two arcs of a parabola stand in for the sine. They reach 1/4.
    waves *= _F(2**-31)
    arcs = np.abs(waves)
    arcs *= waves
    waves -= arcs
    for low, high, t in (waves[:2], waves[2:], v), (waves[0], waves[1], u):
        high -= low
        high *= t * t * (3 - 2 * t)
        low += high
    blend = waves[0]
    blend /= np.sqrt(blend[0] * blend[0] + blend[1] * blend[1] + _F(0.006))
    return np.asarray(blend)
