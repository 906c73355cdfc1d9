"""Smooth noise."""

import numpy as np

from ..arrays import Heights
from .hashing import Hashes, Lattice, blended, key_of

_F = np.float32


def gradient_noise(places: Hashes, share: float, seed: int) -> Heights:
    """Swells and hollows within ±1, about that share of the size apart that `counted` was given."""
    hashes, within = Lattice(share, key_of(seed)).squares_at(places)
    # Each corner has a plane through it, whose slopes are the two halves of its hash.
    planes = hashes.view(np.int32).astype(_F)
    hashes <<= np.uint32(16)
    across, back = hashes.view(np.int32).astype(_F), within - _F(1)
    planes[::2] *= within[0]
    planes[1::2] *= back[0]
    across[:2] *= within[1]
    across[2:] *= back[1]
    planes += across
    # From 0 to 1 with no slope or bend at either end.
    eased = within * _F(6)
    eased -= _F(15)
    eased *= within
    eased += _F(10)
    for _ in range(3):
        eased *= within
    return blended(planes, eased) * _F(2**-31)
