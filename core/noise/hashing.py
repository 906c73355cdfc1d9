"""Random numbers that belong to the corners of a lattice."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Heights

Hashes = NDArray[np.uint32]

#: Places are best taken this many at a time, so that the work stays in the processor's cache.
_BATCH = 16384

_EAST, _NORTH, _STIR, _STIR_AGAIN = np.array(
    [0x9E3779B1, 0x85EBCA77, 0x2C1B3C6D, 0x297A2D39], dtype=np.uint32
)
_SHIFT = np.uint32(15)
#: A place is counted in so many steps for each `size`, and along a lattice in so many bits for each
#: square. The other bits of the 32 number the squares, which so come round again after `_SQUARES`.
_STEPS, _BITS, _SQUARES = 2**19, 24, 256


def key_of(*numbers: int) -> int:
    """32 bits from some whole numbers of up to 64, such as a seed and an octave."""
    key = 0
    for number in numbers:
        key = (key + int(number) + 1) * 0x9E3779B97F4A7C15 % 2**64
        key = (key ^ key >> 31) * 0xD6E8FEB86659FD93 % 2**64
        key ^= key >> 32
    return key % 2**32


def _stirred(numbers: Hashes) -> Hashes:
    """Scramble an array in place. The high bits are the best."""
    numbers ^= numbers >> _SHIFT
    numbers *= _STIR
    numbers ^= numbers >> _SHIFT
    numbers *= _STIR_AGAIN
    return numbers


def signed(hashes: Hashes) -> Heights:
    """From -1 to 1."""
    values = hashes.view(np.int32).astype(np.float32)
    values *= np.float32(2**-31)
    return values


def white_noise(key: int, rows: slice, cols: slice) -> Heights:
    """Part of an endless table of numbers from -1 to 1 that have nothing to do with each other."""
    row, col = (np.arange(each.start or 0, each.stop).astype(np.uint32) for each in (rows, cols))
    return signed(_stirred(col * _EAST + (row[:, None] * _NORTH + np.uint32(key))))


def in_batches(work: Callable[..., Heights], *arrays: NDArray[Any]) -> Heights:
    """Call `work` on parts of the arrays' last axis, and join what it gives."""
    count = arrays[0].shape[-1]
    parts = max(-(-count // _BATCH), 1)
    cuts = (slice(count * part // parts, count * (part + 1) // parts) for part in range(parts))
    return np.concatenate([work(*(each[..., cut] for each in arrays)) for cut in cuts], axis=-1)


def counted(x: Floats, y: Floats, size: float) -> Hashes:
    """(2, n) places as whole numbers, for the lattices of a noise whose features have that size.

    They take half the time of float64, and unlike float32 are as fine far from zero as near it.
    """
    places = np.empty((2, len(x)), dtype=np.uint32)
    # Through int64, since platforms differ on a float that does not fit.
    places[0], places[1] = ((each * (_STEPS / size)).astype(np.int64) for each in (x, y))
    return places


class Lattice:
    """Squares of about a `share` of the size, turned and moved to line up with no grid."""

    def __init__(self, share: float, key: int) -> None:
        half = 0.1 + 0.2 * (key % 1009) / 1009  # the tangent of half the turn
        scale = 2**_BITS / _STEPS / share / (1 + half * half)
        a, b = round(scale * (1 - half * half)), round(scale * 2 * half)
        self.cos, self.sin = (each / math.sqrt(a * a + b * b) for each in (a, b))
        self._a, self._b = np.uint32(a), np.uint32(b)
        self._start = np.array([[key_of(key, 0)], [key_of(key, 1)]], dtype=np.uint32)

    def squares_at(self, places: Hashes) -> tuple[Hashes, Heights]:
        """The (4, n) hashes of the corners round some places, and (2, n) how far in they lie.

        The corners are (0, 0), (1, 0), (0, 1) and (1, 1), along the lattice's own axes u and v.
        """
        own, aside = places * self._a, places * self._b
        own[0] += aside[1]
        own[1] -= aside[0]
        own += self._start
        col, row = np.right_shift(own, np.uint32(_BITS), out=aside)
        row *= np.uint32(_SQUARES + 1)
        row += col
        first, hashes = row.astype(np.intp), np.empty((4, len(row)), dtype=np.uint32)
        for corner, step in zip(hashes, (0, 1, _SQUARES + 1, _SQUARES + 2), strict=True):
            _corners()[step:].take(first, out=corner, mode="wrap")  # which spares it a copy
        own &= np.uint32(2**_BITS - 1)
        within = own.view(np.int32).astype(np.float32)
        within *= np.float32(2**-_BITS)
        return hashes, within


def blended(corners: Heights, shares: Heights) -> Heights:
    """Mix the four corners of the first axis, by (2, n) shares along u and v."""
    # Not in place: numpy 1.26 takes three times as long to write right next to what it reads.
    sides = corners[2:] - corners[:2]
    sides *= shares[1]
    sides += corners[:2]
    mixed: Heights = sides[1] - sides[0]
    mixed *= shares[0]
    mixed += sides[0]
    return mixed


@cache
def _corners() -> Hashes:
    index = np.arange(_SQUARES + 1, dtype=np.uint32) % np.uint32(_SQUARES)
    return _stirred(index * _EAST + index[:, None] * _NORTH + _STIR).ravel()
