"""Sort loose points into square bins, to find those near a place without looking at all."""

import math

import numpy as np

from ..arrays import Floats, Indices
from .rect import Rect


class PointBins:
    """Bin [row, col] has its south-west corner at `corner + (col, row) * side`."""

    def __init__(self, x: Floats, y: Floats, bounds: Rect, count: float, least_side: float) -> None:
        """Make about `count` bins over `bounds`, which must hold the points."""
        width, length = bounds.size
        self.corner = bounds.west, bounds.south
        self.side = max(math.sqrt(width * length / count), max(width, length) / count, least_side)
        self.shape = int(length / self.side) + 1, int(width / self.side) + 1
        row = ((y - bounds.south) / self.side).astype(np.intp)
        col = ((x - bounds.west) / self.side).astype(np.intp)
        place = row * self.shape[1] + col
        #: The points' indices, bin by bin and row by row.
        self.order: Indices = np.argsort(place, kind="stable")
        self.counts = np.bincount(place, minlength=math.prod(self.shape))
        #: Where each bin begins in `order`, and then where the last one ends.
        self.starts = np.append(0, np.cumsum(self.counts))
