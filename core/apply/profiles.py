"""A bank's drawn and rounded profile, as a table."""

from functools import lru_cache

import numpy as np

from ..arrays import Floats
from ..edits.bank_shapes import Points

_STEPS = 1024


def shaped(part: Floats, points: Points, rounding: float) -> Floats:
    """How much of its height a bank has gained, some `part` of the way across it.

    With no points it is straight. Each corner is rounded over the share `rounding` of the way.
    """
    heights, rises = _table(points or ((0.0, 0.0), (1.0, 1.0)), min(rounding, 0.5))
    place = part.clip(0, 1) * _STEPS
    index = place.astype(np.intp)
    return np.asarray(heights.take(index) + rises.take(index) * (place - index))


@lru_cache(maxsize=64)
def _table(points: Points, rounding: float) -> tuple[Floats, Floats]:
    """The mean over a window, of a line that is drawn in to leave the window room at both ends."""
    x, y = np.array(points, dtype=np.float64).T
    half = round(rounding * _STEPS / 2)
    steps = np.arange(-half, _STEPS + half + 1)
    sums = np.cumsum(np.interp((steps - half) / (_STEPS - 2 * half), x, y))
    heights = (sums[2 * half :] - np.append(0, sums[:_STEPS])) / (2 * half + 1)
    heights[[0, -1]] = 0, 1
    return heights, np.append(np.diff(heights), 0)
