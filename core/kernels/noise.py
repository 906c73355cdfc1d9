"""White noise, smooth noise and swells, as pure functions of a place.

All noise gives the same bits on every platform. It uses only whole numbers and the operations that
IEEE 754 rounds exactly: add, subtract, multiply, divide and square root. It has no sine, power or
complex product, and no sum along an array.

Each kernel adds one octave at all places. A hash is computed anew wherever it is needed, which in
vector registers is quicker than reading it from a table. numba widens 32-bit integers to 64 bits
in every operation, so each result is cut back with `U`; the compiler then keeps to 32 throughout.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .compiling import Doubles, F, Singles, SingleTable, helper, kernel

U = np.uint32
#: The x and y of some places as (2, n), in whole steps that wrap round.
NoisePlaces = Annotated[NDArray[np.uint32], 2]
#: A number for each corner of a square: (0, 0), (1, 0), (0, 1) and (1, 1) along its axes u and v.
Corners = tuple[np.uint32, np.uint32, np.uint32, np.uint32]

#: The number of steps in the size of a noise's features.
_STEPS = 2**19
#: A grid counts 2 ** 24 along the side of a square. The other 8 bits of the 32 number the squares,
#: so the pattern repeats after 256 of them.
_BITS, _SQUARE, _WITHIN = U(24), U(2**24), U(2**24 - 1)
_EAST, _NORTH, _STIR, _STIR_AGAIN = U(0x9E3779B1), U(0x85EBCA77), U(0x2C1B3C6D), U(0x297A2D39)

#: The octaves of swells. Each has a spacing as a share of the size, and a height against that.
_BROAD = (1.7, 0.3), (0.65, 0.3), (0.24, 0.28)
_CRAGS = (0.09, 0.9), (0.035, 1.1), (0.014, 1.1)
_SWIRL = (0.85, 0.3), (0.33, 0.3), (0.13, 0.27)
#: How far from zero the creases of a swell are rounded, and its mean once it is creased.
_BLUNT, _MEAN = 0.06, 0.2


@lru_cache(maxsize=1024)
def make_key(*numbers: int) -> int:
    """Mix some whole numbers of up to 64 bits, such as a seed and an octave, into 32 bits."""
    key = 0
    for number in numbers:
        key = (key + int(number) + 1) * 0x9E3779B97F4A7C15 % 2**64
        key = (key ^ key >> 31) * 0xD6E8FEB86659FD93 % 2**64
        key ^= key >> 32
    return key % 2**32


def flatten(values: ArrayLike, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Broadcast to a shape, and flatten for a kernel. A copy is made only if one is needed."""
    array = np.asarray(values, dtype)
    if array.shape == shape and array.flags.writeable:
        return array.ravel()
    return np.broadcast_to(array, shape).flatten()


@helper
def _hash(col: np.uint32, row: np.uint32, key: np.uint32) -> np.uint32:
    """Return 32 random bits, of which the high ones are the best."""
    bits = U(col * _EAST + row * _NORTH + key)
    bits = U((bits ^ bits >> U(15)) * _STIR)
    return U((bits ^ bits >> U(15)) * _STIR_AGAIN)


@helper
def as_signed(bits: np.uint32) -> np.float32:
    """Read the bits as a number from -2 ** 31 to 2 ** 31."""
    return F(np.int32(bits))


def make_white_noise(key: int, rows: slice, cols: slice) -> SingleTable:
    """Return part of an endless table of unrelated numbers from -1 to 1."""
    row, col = rows.start or 0, cols.start or 0
    values = np.empty((rows.stop - row, cols.stop - col), F)
    fill_white_noise(U(key), row, col, values)
    return values


@kernel
def fill_white_noise(key: np.uint32, first_row: int, first_col: int, values: SingleTable) -> None:
    for row in range(values.shape[0]):
        for col in range(values.shape[1]):
            bits = _hash(U((first_col + col) % 2**32), U((first_row + row) % 2**32), key)
            values[row, col] = as_signed(bits) * F(2**-31)


def quantise_places(x: Doubles, y: Doubles, size: float) -> NoisePlaces:
    """Turn positions into whole numbers, for a noise whose features have that size.

    These take half the time of float64, and unlike float32 are as precise far from zero as near it.
    """
    places = np.empty((2, len(x)), U)
    x, y = (flatten(each, x.shape, np.float64) for each in (x, y))
    count_steps(x, y, _STEPS / size, places)
    return places


@kernel
def count_steps(x: Doubles, y: Doubles, steps_per_unit: float, places: NoisePlaces) -> None:
    for i in range(len(x)):
        # Through int64, since processors differ on a float that does not fit.
        places[0, i] = U(np.int64(x[i] * steps_per_unit))
        places[1, i] = U(np.int64(y[i] * steps_per_unit))


class NoiseGrid(NamedTuple):
    """Squares that are turned and moved: u = a x + b y + u0, and v = a y - b x + v0."""

    a: np.uint32
    b: np.uint32
    u0: np.uint32
    v0: np.uint32


@lru_cache(maxsize=1024)
def make_grid(share: float, key: int) -> NoiseGrid:
    """Make squares of about a `share` of the size, turned and moved to line up with no others."""
    half = 0.1 + 0.2 * (key % 1009) / 1009  # the tangent of half the turn
    scale = int(_SQUARE) / _STEPS / share / (1 + half * half)
    a, b = round(scale * (1 - half * half)), round(scale * 2 * half)
    return NoiseGrid(*map(U, (a, b, make_key(key, 0), make_key(key, 1))))


@helper
def locate(grid: NoiseGrid, x: np.uint32, y: np.uint32) -> tuple[Corners, np.float32, np.float32]:
    """Return the hashes of the corners round a place, and its u and v in their square, 0 to 1."""
    u = U(grid.a * x + grid.b * y + grid.u0)
    v = U(grid.a * y - grid.b * x + grid.v0)
    col, next_col = U(u >> _BITS), U(U(u + _SQUARE) >> _BITS)
    row, next_row = U(v >> _BITS), U(U(v + _SQUARE) >> _BITS)
    hashes = (
        _hash(col, row, _STIR),
        _hash(next_col, row, _STIR),
        _hash(col, next_row, _STIR),
        _hash(next_col, next_row, _STIR),
    )
    return hashes, as_signed(U(u & _WITHIN)) / F(_SQUARE), as_signed(U(v & _WITHIN)) / F(_SQUARE)


@helper
def blend_corners(corners: tuple[np.float32, ...], u: np.float32, v: np.float32) -> np.float32:
    """Interpolate between the four corners of a square."""
    first = (corners[2] - corners[0]) * v + corners[0]
    second = (corners[3] - corners[1]) * v + corners[1]
    return (second - first) * u + first


def add_noise(places: NoisePlaces, share: float, seed: int, height: float, sums: Singles) -> None:
    """Add smooth noise within ± `height` to the (n,) `sums`.

    The distance between its bumps is about that `share` of the size that the places were made for.
    """
    add_gradient_noise(places, make_grid(share, make_key(seed)), F(height), sums)


@kernel
def add_gradient_noise(
    places: NoisePlaces, grid: NoiseGrid, height: np.float32, sums: Singles
) -> None:
    for i in range(len(sums)):
        hashes, u, v = locate(grid, places[0, i], places[1, i])
        planes = (
            _tilt(hashes[0], u, v),
            _tilt(hashes[1], u - F(1), v),
            _tilt(hashes[2], u, v - F(1)),
            _tilt(hashes[3], u - F(1), v - F(1)),
        )
        sums[i] += blend_corners(planes, _ease(u), _ease(v)) * F(2**-31) * height


@helper
def _tilt(bits: np.uint32, u: np.float32, v: np.float32) -> np.float32:
    """Return the height of a plane through a corner, whose slopes are the halves of its hash."""
    return as_signed(bits) * u + as_signed(U(bits << U(16))) * v


@helper
def _ease(share: np.float32) -> np.float32:
    """Go from 0 to 1 with no slope or bend at either end."""
    return ((share * F(6) - F(15)) * share + F(10)) * share * share * share


@dataclass(frozen=True)
class Swells:
    """Noise that has no direction: bays and saddles with sharp heads between them, and crags."""

    size: float
    #: Octaves whose spacing is under three cells are left out.
    cell_size: float
    seed: int
    #: The strength of every octave but the first, from 0 to 1.
    fine: float

    def make_heights(self, x: Doubles, y: Doubles, octaves: int = 6) -> SingleTable:
        """Return (2, n): broad swells, which are never negative; and crags, whose mean is zero."""
        places = quantise_places(x, y, self.size)
        heights, patches = np.zeros((2, len(x)), F), np.ones(len(x), F)
        for number, (share, height) in enumerate((_BROAD + _CRAGS)[:octaves]):
            if (seen := self._fade_in(share) * (self.fine if number else 1)) <= 0:
                break
            noise, rise = np.zeros(len(x), F), F(seen * height * share)
            add_noise(places, share, make_key(self.seed, 100 + number), 1, noise)
            if number < len(_BROAD):
                add_swells(noise, rise, F(1.5 * seen), patches, heights[0])
            else:
                add_crags(noise, rise, patches, heights[1])
        heights *= F(self.size)
        return heights

    def swirl(self, x: Doubles, y: Doubles) -> SingleTable:
        """Return (2, n): how far to push each place east and north, so that straight lines wind."""
        places, swirl = quantise_places(x, y, self.size), np.zeros((2, len(x)), F)
        for number, (share, push) in enumerate(_SWIRL):
            for axis in (0, 1) if (seen := self._fade_in(share)) > 0 else ():
                seed = make_key(self.seed, 200 + number, axis)
                add_noise(places, share, seed, seen * push * share * self.size, swirl[axis])
        return swirl

    def _fade_in(self, share: float) -> float:
        """How well the cells show an octave: not at all at zero or below, and in full at 1."""
        return min(share * self.size / self.cell_size / 2 - 1.5, 1)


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
def _crease(value: np.float32) -> np.float32:
    """Return the absolute value, with its corner rounded."""
    return F(np.sqrt(value * value + F(_BLUNT * _BLUNT)))
