"""The loops of `core.noise`: white noise, gradient noise, swells and gullies.

Each call adds one octave at all places. A hash is computed anew wherever it is needed, which in
vector registers is quicker than reading it from a table. numba widens 32-bit integers to 64 bits
in every operation, so each result is cut back with `U`; the compiler then keeps to 32 throughout.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .compiling import Doubles, F, Singles, SingleTable, helper, kernel

U = np.uint32
#: (2, n): the x and y of places, in whole steps that wrap round.
Places = Annotated[NDArray[np.uint32], 2]

#: A lattice counts 2 ** BITS steps along the side of a square. The other 8 bits of the 32 number
#: the squares, so the pattern repeats after 256 of them.
BITS = 24
_BITS, _SQUARE, _WITHIN = U(BITS), U(2**BITS), U(2**BITS - 1)
_EAST, _NORTH, _STIR, _STIR_AGAIN = U(0x9E3779B1), U(0x85EBCA77), U(0x2C1B3C6D), U(0x297A2D39)
#: A phase has 32 bits to the turn, so it wraps round by itself.
_QUARTER_TURN = U(2**30)
#: How far from zero the creases of a swell are rounded, and its mean once it is creased.
_BLUNT, _MEAN = 0.06, 0.2

#: A number for each corner of a square: (0, 0), (1, 0), (0, 1) and (1, 1) along its axes u and v.
Corners = tuple[np.uint32, np.uint32, np.uint32, np.uint32]


class Lattice(NamedTuple):
    """Squares that are turned and moved: u = a x + b y + u0, and v = a y - b x + v0."""

    a: np.uint32
    b: np.uint32
    u0: np.uint32
    v0: np.uint32


class GullyOctave(NamedTuple):
    #: The cosine and sine of the lattice's turn, times the stripes across a square, times 2 ** 28.
    cos: np.float32
    sin: np.float32
    #: The slope of its sides, and the height of its spurs, for each unit of the ground's slope.
    sides: np.float32
    height: np.float32
    #: Rounds its creases, so that they are no sharper than the cells can show.
    blunt: np.float32


class Carving(NamedTuple):
    """What one octave of gullies hands on to the next. Each array has a value for every place."""

    #: The way down the slope, with the sides of the gullies so far.
    east: Singles
    north: Singles
    #: The plain slope times the strength.
    depth: Singles
    #: It is 1 on a crest and -1 on a floor.
    level: Singles
    #: It is 0 on a crest or a floor, and 1 on the sides between, where finer gullies may form.
    free: Singles
    #: For each unit of `depth`, as shares of the first octave's spacing.
    heights: Singles


@helper
def _hash(col: np.uint32, row: np.uint32, key: np.uint32) -> np.uint32:
    """32 random bits, of which the high ones are the best."""
    bits = U(col * _EAST + row * _NORTH + key)
    bits = U((bits ^ bits >> U(15)) * _STIR)
    return U((bits ^ bits >> U(15)) * _STIR_AGAIN)


@helper
def _signed(bits: np.uint32) -> np.float32:
    """The bits as a number from -2 ** 31 to 2 ** 31."""
    return F(np.int32(bits))


@helper
def _locate(lattice: Lattice, x: np.uint32, y: np.uint32) -> tuple[Corners, np.float32, np.float32]:
    """The hashes of the corners round a place, and its u and v in their square, from 0 to 1."""
    u = U(lattice.a * x + lattice.b * y + lattice.u0)
    v = U(lattice.a * y - lattice.b * x + lattice.v0)
    col, next_col = U(u >> _BITS), U(U(u + _SQUARE) >> _BITS)
    row, next_row = U(v >> _BITS), U(U(v + _SQUARE) >> _BITS)
    hashes = (
        _hash(col, row, _STIR),
        _hash(next_col, row, _STIR),
        _hash(col, next_row, _STIR),
        _hash(next_col, next_row, _STIR),
    )
    return hashes, _signed(U(u & _WITHIN)) / F(_SQUARE), _signed(U(v & _WITHIN)) / F(_SQUARE)


@helper
def _blend(corners: tuple[np.float32, ...], u: np.float32, v: np.float32) -> np.float32:
    """Interpolate between the four corners of a square."""
    first = (corners[2] - corners[0]) * v + corners[0]
    second = (corners[3] - corners[1]) * v + corners[1]
    return (second - first) * u + first


@kernel
def count_steps(x: Doubles, y: Doubles, steps_per_unit: float, places: Places) -> None:
    for i in range(len(x)):
        # Through int64, since processors differ on a float that does not fit.
        places[0, i] = U(np.int64(x[i] * steps_per_unit))
        places[1, i] = U(np.int64(y[i] * steps_per_unit))


@kernel
def fill_white_noise(key: np.uint32, first_row: int, first_col: int, values: SingleTable) -> None:
    """Fill in part of an endless table of unrelated numbers from -1 to 1."""
    for row in range(values.shape[0]):
        for col in range(values.shape[1]):
            bits = _hash(U((first_col + col) % 2**32), U((first_row + row) % 2**32), key)
            values[row, col] = _signed(bits) * F(2**-31)


@helper
def _plane(bits: np.uint32, u: np.float32, v: np.float32) -> np.float32:
    """The height of a plane through a corner, whose slopes are the two halves of its hash."""
    return _signed(bits) * u + _signed(U(bits << U(16))) * v


@helper
def _ease(share: np.float32) -> np.float32:
    """Go from 0 to 1 with no slope or bend at either end."""
    return ((share * F(6) - F(15)) * share + F(10)) * share * share * share


@kernel
def add_gradient_noise(places: Places, lattice: Lattice, height: np.float32, sums: Singles) -> None:
    """Add smooth swells and hollows, which stay within ± `height`."""
    for i in range(len(sums)):
        hashes, u, v = _locate(lattice, places[0, i], places[1, i])
        planes = (
            _plane(hashes[0], u, v),
            _plane(hashes[1], u - F(1), v),
            _plane(hashes[2], u, v - F(1)),
            _plane(hashes[3], u - F(1), v - F(1)),
        )
        sums[i] += _blend(planes, _ease(u), _ease(v)) * F(2**-31) * height


@helper
def _crease(value: np.float32) -> np.float32:
    """The absolute value, with its corner rounded."""
    return F(np.sqrt(value * value + F(_BLUNT * _BLUNT)))


@kernel
def add_swells(
    noise: Singles, height: np.float32, patchiness: np.float32, patches: Singles, sums: Singles
) -> None:
    """Add creased noise that is never negative. The plain noise also adds to the `patches`."""
    for i in range(len(sums)):
        sums[i] += (_crease(noise[i]) - F(_BLUNT)) * height
        patches[i] += noise[i] * patchiness


@kernel
def add_crags(noise: Singles, height: np.float32, patches: Singles, sums: Singles) -> None:
    """Add creased noise whose mean is about zero, and which is strong where `patches` is high."""
    for i in range(len(sums)):
        sums[i] += (_crease(noise[i]) - F(_MEAN)) * min(max(patches[i], F(0.15)), F(1.7)) * height


@helper
def _phase(turns: np.float32) -> np.uint32:
    """From 2 ** 28 to the turn, at which a few turns fit in an int32, to 2 ** 32."""
    return U(U(np.int32(turns)) << U(4))


@helper
def _sine(phase: np.uint32) -> np.float32:
    """Two arcs of a parabola stand in for the sine. They reach ± 2 ** 60."""
    angle = _signed(phase)
    return (F(2**31) - abs(angle)) * angle


@helper
def _wave(phases: Corners, lag: np.uint32, u: np.float32, v: np.float32) -> np.float32:
    """Blend the waves of four corners."""
    a, b, c, d = phases
    waves = _sine(U(a - lag)), _sine(U(b - lag)), _sine(U(c - lag)), _sine(U(d - lag))
    return _blend(waves, (F(3) - F(2) * u) * u * u, (F(3) - F(2) * v) * v * v)


@kernel
def carve_gullies(places: Places, lattice: Lattice, octave: GullyOctave, carving: Carving) -> None:
    """Add one octave of gullies, and turn the way down by their sides."""
    for i in range(len(carving.heights)):
        east, north, free = carving.east[i], carving.north[i], carving.free[i]
        slope = np.sqrt(north * north + east * east + F(1e-12))
        contour_x, contour_y = north / slope, -east / slope

        # Each corner's phase starts at its hash, and grows along the contour.
        hashes, u, v = _locate(lattice, places[0, i], places[1, i])
        along_u = contour_x * octave.cos + contour_y * octave.sin
        along_v = contour_y * octave.cos - contour_x * octave.sin
        here, back_u, back_v = _phase(along_u * u + along_v * v), _phase(along_u), _phase(along_v)
        phases = (
            U(hashes[0] + here),
            U(hashes[1] + here - back_u),
            U(hashes[2] + here - back_v),
            U(hashes[3] + here - back_u - back_v),
        )
        # The two waves make a unit vector, except that both shrink where stripes fork.
        cos, sin = _wave(phases, U(0), u, v), _wave(phases, _QUARTER_TURN, u, v)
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
