"""Noise and blur on the coarse grids that a landscape is laid out on."""

import numpy as np

from ..arrays import Floats, Heights
from ..kernels.noise import add_noise, quantise_places


def make_noise(side: int, size: float, seed: int) -> Heights:
    """Return (side, side) smooth noise over a unit square, with features of that `size`."""
    along, noise = np.arange(side) / (side - 1), np.zeros((side, side), np.float32)
    add_noise(
        quantise_places(np.tile(along, side), along.repeat(side), size), 1.0, seed, 1, noise.ravel()
    )
    return noise


def smooth(values: Floats, times: int) -> Floats:
    """Blur with the weights (1, 2, 1) along each axis. An even slope stays as it is."""
    for _ in range(2 * times):
        padded = np.vstack([2 * values[0] - values[1], values, 2 * values[-1] - values[-2]])
        values = ((padded[:-2] + padded[2:]) / 4 + values / 2).T
    return values
