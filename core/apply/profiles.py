"""A bank's drawn and rounded profile, as a table."""

from functools import lru_cache

import numpy as np

from ..arrays import Heights
from ..edits.bank_shapes import Points

_STEPS = 1024


@lru_cache(maxsize=64)
def tabulate_profile(points: Points, rounding: float) -> Heights:
    """How much of its height a bank has gained, at even steps of the way across it.

    With no points it is straight. Each corner is rounded over the share `rounding` of the way: the
    table is the mean over a window, of a line that is drawn in to leave that room at both ends.
    """
    x, y = np.array(points or ((0, 0), (1, 1)), dtype=np.float64).T
    half = round(min(rounding, 0.5) * _STEPS / 2)
    steps = np.arange(-half, _STEPS + half + 1)
    sums = np.cumsum(np.interp((steps - half) / (_STEPS - 2 * half), x, y))
    heights = (sums[2 * half :] - np.append(0, sums[:_STEPS])) / (2 * half + 1)
    heights[[0, -1]] = 0, 1
    return np.asarray(heights, np.float32)
