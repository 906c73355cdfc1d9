"""Random numbers that belong to the corners of a lattice."""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Heights

Hashes = NDArray[np.uint32]

#: Places are best taken this many at a time, so that the work stays in the processor's cache.
BATCH = 16384

_EAST, _NORTH, _STIR, _STIR_AGAIN = np.array(
    [0x9E3779B1, 0x85EBCA77, 0x2C1B3C6D, 0x297A2D39], dtype=np.uint32
)
#: What the four corners of a square add: south-west, south-east, north-west and north-east.
_CORNERS = np.array([[0], [_EAST], [_NORTH], [(int(_EAST) + int(_NORTH)) % 2**32]], np.uint32)
_SHIFT = np.uint32(15)


def key_of(*numbers: int) -> int:
    """32 bits from some whole numbers of up to 64, such as a seed and an octave."""
    key = 0
    for number in numbers:
        key = (key + int(number) + 1) * 0x9E3779B97F4A7C15 % 2**64
        key = (key ^ key >> 31) * 0xD6E8FEB86659FD93 % 2**64
        key ^= key >> 32
    return key % 2**32


def stirred(numbers: Hashes) -> Hashes:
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
    return signed(stirred(col * _EAST + (row[:, None] * _NORTH + np.uint32(key))))


class Lattice:
    """Squares of one size, turned and moved so that they line up with no grid and no other."""

    def __init__(self, size: float, key: int) -> None:
        half = 0.1 + 0.2 * (key % 1009) / 1009  # the tangent of half the turn
        self.cos, self.sin = (1 - half * half) / (1 + half * half), 2 * half / (1 + half * half)
        self._size, self._key = size, key

    def squares_at(self, x: Floats, y: Floats) -> tuple[Hashes, Heights, Heights]:
        """For n places: the (4, n) hashes of the corners round each, and how far in it lies.

        The corners are (0, 0), (1, 0), (0, 1) and (1, 1), along the lattice's own axes u and v.
        """
        cos, sin, key = self.cos / self._size, self.sin / self._size, self._key
        places = np.array([x * cos + y * sin, y * cos - x * sin])
        places += key % 251 / 251
        whole = np.floor(places)
        places -= whole
        # Through int64, since platforms differ on a float that does not fit.
        col, row = whole.astype(np.int64).astype(np.uint32)
        u, v = places.astype(np.float32)
        return stirred(col * _EAST + row * _NORTH + (_CORNERS + np.uint32(key))), u, v
