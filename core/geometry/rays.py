"""Where a line of sight meets the ground."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from .rect import Rect

_FIRST_STEPS, _STEPS = 2048, 256


def first_hit(
    origin: Floats,
    direction: Floats,
    heights_at: Callable[[Floats], Floats],
    extent: Rect,
    height_range: tuple[float, float],
) -> Floats | None:
    """The first point where a ray passes below ground that lies within the given bounds."""
    pad = 1e-3 * max(extent.size)
    low = np.array([extent.west, extent.south, height_range[0] - pad])
    high = np.array([extent.east, extent.north, height_range[1] + pad])
    step = np.where(np.abs(direction) < 1e-12, 1e-12, direction)
    ends = np.sort([(low - origin) / step, (high - origin) / step], axis=0)
    near, far = max(float(ends[0].max()), 0.0), float(ends[1].min())
    if near >= far:
        return None
    # Steps grow with the distance, so that a bank near the eye is not missed on a vast terrain.
    along = np.geomspace(max(near, 1e-6 * far), far, _FIRST_STEPS)
    for _ in range(3):  # each pass looks again within the step that the last one found
        points = origin + along[:, None] * direction
        over = points[:, 2] - heights_at(points)
        crossings = np.flatnonzero((over[:-1] >= 0) & (over[1:] <= 0))
        if not len(crossings):
            return None
        near, far = along[crossings[0] : crossings[0] + 2]
        along = np.linspace(near, far, _STEPS)
    return np.asarray(origin + near * direction)
