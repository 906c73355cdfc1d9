"""Smooth noise, with its slope."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Heights
from .hashing import Lattice, key_of, signed

_U = np.array([[0], [1], [0], [1]], dtype=np.float32)
_V = np.array([[0], [0], [1], [1]], dtype=np.float32)


class Noise(NamedTuple):
    value: Heights
    #: The rise for each unit of x and of y.
    east: Heights
    north: Heights


def gradient_noise(x: Floats, y: Floats, size: float, seed: int) -> Noise:
    """Swells and hollows about `size` apart, within ±1, at places given as flat arrays."""
    lattice = Lattice(size, key_of(seed))
    hashes, u, v = lattice.squares_at(x, y)
    along, across = signed(hashes), signed(hashes << np.uint32(10))
    planes = along * (u - _U) + across * (v - _V)
    (s, ds), (t, dt) = _eased(u), _eased(v)

    def blended(corners: Heights) -> Heights:
        south = corners[0] + (corners[1] - corners[0]) * s
        return np.asarray(south + (corners[2] + (corners[3] - corners[2]) * s - south) * t)

    twist = planes[0] - planes[1] - planes[2] + planes[3]
    du = blended(along) + ds * (planes[1] - planes[0] + twist * t)
    dv = blended(across) + dt * (planes[2] - planes[0] + twist * s)
    a, b = np.float32(lattice.cos / size), np.float32(lattice.sin / size)
    return Noise(blended(planes), du * a - dv * b, du * b + dv * a)


def _eased(t: Heights) -> tuple[Heights, Heights]:
    """From 0 to 1 with no slope or bend at either end; and its slope."""
    hump = t * (1 - t)
    return t * t * t * (10 + t * (6 * t - 15)), 30 * hump * hump
