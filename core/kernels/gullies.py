"""Gullies and spurs that run down a slope, with no simulation.

Each corner of a noise grid sends out stripes that run downhill, at a phase of its own. Blended,
they give stripes that wander, fork and end. These tilt the ground sideways, and the next, finer
octave runs down the tilted slope, so its gullies branch off the first ones. That octave fades out
on their crests and floors, which therefore stay unbroken. Clay John, Felix Westin and Rune Skovbo
Johansen have published the idea. The rules in `noise` for getting the same bits hold here too.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .compiling import F, Singles, helper, kernel
from .noise import (
    Corners,
    NoiseGrid,
    NoisePlaces,
    U,
    as_signed,
    blend_corners,
    flatten,
    locate,
    make_grid,
    make_key,
    quantise_places,
)

#: Each octave is this many times as fine as the last, and its sides this many times as steep.
_FINER, _STEEPER = 2.2, 0.8
#: The slope of the first gullies' sides, as a share of the slope that they run down.
_SIDES = 0.75
#: The number of stripes across one square of the grid. With more, they would be long and parallel.
_STRIPES = 0.8
#: An octave fades in between these spacings, in cells.
_UNSEEN, _SEEN = 3.1, 4.2
#: A phase has 32 bits to the turn, so it wraps round by itself.
_QUARTER_TURN = U(2**30)


class GullyOctave(NamedTuple):
    #: The cosine and sine of the grid's turn, times the stripes across a square, times 2 ** 28.
    cos: np.float32
    sin: np.float32
    #: The slope of the gullies' sides, and the spurs' height, for each unit of the ground's slope.
    sides: np.float32
    height: np.float32
    #: Rounds the creases, so that they are no sharper than the cells can show.
    blunt: np.float32


class Carving(NamedTuple):
    """What one octave of gullies hands on to the next. Each array has a value for every place."""

    #: The way down the slope, with the sides of the gullies so far.
    east: Singles
    north: Singles
    #: The plain slope times the strength.
    depth: Singles
    #: This is 1 on a crest and -1 on a floor.
    level: Singles
    #: This is 0 on a crest or a floor, and 1 on the sides between, where finer gullies may form.
    free: Singles
    #: The result so far for each unit of `depth`, as a share of the first octave's spacing.
    heights: Singles


def make_gullies(
    x: ArrayLike,
    y: ArrayLike,
    downhill: tuple[ArrayLike, ArrayLike],
    *,
    size: float,
    cell_size: float,
    seed: int,
    strength: ArrayLike = 1.0,
    octaves: int = 4,
) -> Singles:
    """Return what to add to a smooth slope's heights. The arrays broadcast, and must be finite.

    `downhill` points down the slope, and its length is the fall over the run. `size` is the
    spacing of the largest gullies. No gully is deeper, and no spur higher, than 0.3 times the
    product of size, slope and `strength`, of which 1 is rugged. So level ground is left alone.
    Where `downhill` jumps, as on a sharp crest, take `strength` to zero. Fewer `octaves` leave out
    the finest, and change no others. Those too fine for `cell_size` are left out anyway.
    """
    shape = np.broadcast(x, y, *downhill, strength).shape
    places = quantise_places(flatten(x, shape, np.float64), flatten(y, shape, np.float64), size)
    east, north, depth, level, free, heights = np.zeros((6, math.prod(shape)), F)
    east.reshape(shape)[...], north.reshape(shape)[...] = downhill
    np.multiply(np.sqrt(north * north + east * east), flatten(strength, shape, F), out=depth)
    free.fill(1)
    carving = Carving(east, north, depth, level, free, heights)
    for grid, octave in _plan_octaves(size / cell_size, seed, octaves):
        carve_octave(places, grid, octave, carving)
    return (heights * depth * F(size)).reshape(shape)


@lru_cache(maxsize=256)
def _plan_octaves(cells: float, seed: int, most: int) -> list[tuple[NoiseGrid, GullyOctave]]:
    """The first octave has a spacing of that many `cells`. Lengths are shares of that spacing."""
    octaves, share, sides = list[tuple[NoiseGrid, GullyOctave]](), 1.0, _SIDES
    while len(octaves) < most and cells > _UNSEEN:
        seen = min((cells - _UNSEEN) / (_SEEN - _UNSEEN), 1.0)
        grid = make_grid(share * _STRIPES, make_key(seed, len(octaves)))
        a, b = int(grid.a), int(grid.b)
        cos, sin = (F(each / math.sqrt(a * a + b * b) * _STRIPES * 2**28) for each in (a, b))
        height, blunt = seen * sides * share / 4, 0.004 + 5 / (cells * cells)
        octaves.append((grid, GullyOctave(cos, sin, F(sides), F(height), F(blunt))))
        cells, share, sides = cells / _FINER, share / _FINER, sides * _STEEPER
    return octaves


@helper
def _to_phase(turns: np.float32) -> np.uint32:
    """Convert from 2 ** 28 to the turn, at which a few turns fit in an int32, to 2 ** 32."""
    return U(U(np.int32(turns)) << U(4))


@helper
def _sine(phase: np.uint32) -> np.float32:
    """Two arcs of a parabola stand in for the sine. They reach ± 2 ** 60."""
    angle = as_signed(phase)
    return (F(2**31) - abs(angle)) * angle


@helper
def _blend_waves(phases: Corners, lag: np.uint32, u: np.float32, v: np.float32) -> np.float32:
    """Blend the sines of four corners, each of whose phases is put back by `lag`."""
    a, b, c, d = phases
    waves = _sine(U(a - lag)), _sine(U(b - lag)), _sine(U(c - lag)), _sine(U(d - lag))
    return blend_corners(waves, (F(3) - F(2) * u) * u * u, (F(3) - F(2) * v) * v * v)


@kernel
def carve_octave(
    places: NoisePlaces, grid: NoiseGrid, octave: GullyOctave, carving: Carving
) -> None:
    """Add one octave of gullies, and turn the way down by their sides."""
    for i in range(len(carving.heights)):
        east, north, free = carving.east[i], carving.north[i], carving.free[i]
        slope = np.sqrt(north * north + east * east + F(1e-12))
        contour_x, contour_y = north / slope, -east / slope

        # Each corner's phase starts at its hash, and grows along the contour.
        hashes, u, v = locate(grid, places[0, i], places[1, i])
        along_u = contour_x * octave.cos + contour_y * octave.sin
        along_v = contour_y * octave.cos - contour_x * octave.sin
        here, back_u, back_v = (
            _to_phase(along_u * u + along_v * v),
            _to_phase(along_u),
            _to_phase(along_v),
        )
        phases = (
            U(hashes[0] + here),
            U(hashes[1] + here - back_u),
            U(hashes[2] + here - back_v),
            U(hashes[3] + here - back_u - back_v),
        )
        # The two waves make a unit vector, except that both shrink where stripes fork.
        cos, sin = _blend_waves(phases, U(0), u, v), _blend_waves(phases, _QUARTER_TURN, u, v)
        length = np.sqrt(cos * cos + sin * sin + F(0.096 * 2.0**120))
        cos, sin = cos / length, sin / length

        # This is nearly a zigzag, from 1 where the cosine is 1 to -1 where it is -1.
        middle = F(0.5) + octave.blunt
        zigzag = np.sqrt(middle + cos * F(0.5)) - np.sqrt(middle - cos * F(0.5))
        level = carving.level[i] + (zigzag - carving.level[i]) * free
        carving.level[i] = level
        carving.heights[i] += level * octave.height

        # The zigzag's slope is a sine that is pressed toward a square wave.
        side = sin / np.sqrt(sin * sin * F(0.6) + F(0.4)) * free
        tilt = side * carving.depth[i] * octave.sides
        carving.east[i], carving.north[i] = east + contour_x * tilt, north + contour_y * tilt
        carving.free[i] = (F(2) - free) * abs(side)
