"""Noise on the coarse grids that a landscape is laid out on."""

import numpy as np

from ..arrays import Heights
from ..kernels.noise import add_noise, quantise_places


def make_noise(side: int, size: float, seed: int) -> Heights:
    """Return (side, side) smooth noise over a unit square, with features of that `size`."""
    along, noise = np.arange(side) / (side - 1), np.zeros((side, side), np.float32)
    places = quantise_places(np.tile(along, side), along.repeat(side), size)
    add_noise(places, 1.0, seed, 1, noise.ravel())
    return noise
