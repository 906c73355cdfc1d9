"""Keys, places and lattices, and the white and smooth noise that is made from them."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..arrays import Floats, Heights
from ..kernels.noise import BITS, Lattice, Places, add_gradient_noise, count_steps, fill_white_noise

#: A place is counted in so many steps for each `size`.
_STEPS = 2**19


@lru_cache(maxsize=1024)
def key_of(*numbers: int) -> int:
    """32 bits from some whole numbers of up to 64, such as a seed and an octave."""
    key = 0
    for number in numbers:
        key = (key + int(number) + 1) * 0x9E3779B97F4A7C15 % 2**64
        key = (key ^ key >> 31) * 0xD6E8FEB86659FD93 % 2**64
        key ^= key >> 32
    return key % 2**32


def white_noise(key: int, rows: slice, cols: slice) -> Heights:
    """Part of an endless table of numbers from -1 to 1 that have nothing to do with each other."""
    row, col = rows.start or 0, cols.start or 0
    values = np.empty((rows.stop - row, cols.stop - col), np.float32)
    fill_white_noise(np.uint32(key), row, col, values)
    return values


def counted(x: Floats, y: Floats, size: float) -> Places:
    """(2, n) places as whole numbers, for the lattices of a noise whose features have that size.

    They take half the time of float64, and unlike float32 are as fine far from zero as near it.
    """
    places = np.empty((2, len(x)), dtype=np.uint32)
    count_steps(flat(x, x.shape, np.float64), flat(y, x.shape, np.float64), _STEPS / size, places)
    return places


def flat(values: ArrayLike, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Broadcast to a shape, and flatten for a kernel. It makes a copy only if it must."""
    array = np.asarray(values, dtype)
    if array.shape == shape and array.flags.writeable:
        return array.ravel()
    return np.broadcast_to(array, shape).flatten()


@lru_cache(maxsize=1024)
def lattice_of(share: float, key: int) -> Lattice:
    """Squares of about a `share` of the size, turned and moved to line up with no grid."""
    half = 0.1 + 0.2 * (key % 1009) / 1009  # the tangent of half the turn
    scale = 2**BITS / _STEPS / share / (1 + half * half)
    a, b = round(scale * (1 - half * half)), round(scale * 2 * half)
    return Lattice(*map(np.uint32, (a, b, key_of(key, 0), key_of(key, 1))))


def add_noise(places: Places, share: float, seed: int, height: float, sums: Heights) -> None:
    """Add smooth noise within ± `height` to the (n,) `sums`.

    Its swells are about that `share` of the size apart that `counted` was given.
    """
    add_gradient_noise(places, lattice_of(share, key_of(seed)), np.float32(height), sums)
