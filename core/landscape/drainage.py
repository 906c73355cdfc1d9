"""Where water goes on a square grid of heights. Samples are numbered row by row."""

import math

import numpy as np

from ..arrays import Floats, Heights, Indices
from ..kernels.drainage import find_descents, sort_downstream, sum_to_outlets


class Drainage:
    """Each sample drains to one neighbour, and in the end to an outlet on the border.

    `leanings` is (8, n, n), and weighs the slope to each neighbour. Without it, streams would run
    straight along the grid.
    """

    def __init__(self, heights: Floats, leanings: Heights) -> None:
        side, own, onward = len(heights), np.arange(heights.size), np.empty(heights.size, np.int64)
        find_descents(heights.astype(np.float32, order="C"), leanings.reshape(8, -1), onward)
        self.onward = _without_pits(onward, heights)
        skip = np.abs(self.onward - own)
        #: How many cells away the next sample is. Zero at an outlet.
        self.runs = np.where((skip == 1) | (skip == side), 1.0, math.sqrt(2)) * (skip > 0)
        #: How many samples drain through each, with itself.
        self.catchments = np.ones(heights.size)
        self._order = np.empty_like(onward)
        sort_downstream(self.onward, np.zeros_like(onward), self._order, self.catchments)

    def summed(self, values: Floats) -> Floats:
        """Each sample's value, and those of all the samples down to its outlet."""
        sums = values.copy()
        sum_to_outlets(self.onward, self._order, sums)
        return sums


def _without_pits(onward: Indices, heights: Floats) -> Indices:
    """Drain each pit over the lowest pass round it, by turning back the stream from that pass."""
    side, own, flat = len(heights), np.arange(heights.size), heights.ravel()
    inner = np.pad(np.ones((side - 2, side - 2), dtype=bool), 1).ravel()
    numbers = own.reshape(side, side)
    while ((onward == own) & inner).any():
        ends = onward
        while ((further := ends[ends]) != ends).any():
            ends = further
        basins = np.where(inner[ends], ends, 0)  # all that reaches the border is basin 0
        grid = basins.reshape(side, side)
        west = numbers[:, :-1][grid[:, 1:] != grid[:, :-1]]
        south = numbers[:-1][grid[1:] != grid[:-1]]
        passes = np.column_stack([np.append(west, south), np.append(west + 1, south + side)])
        # Lowest first, and each twice: so `index ^ 1` is the sample across the pass.
        sides = passes[np.argsort(flat[passes].max(axis=1), kind="stable")].ravel()
        found, lowest = np.unique(basins[sides], return_index=True)
        lowest = lowest[found > 0]
        # Of two pits that would spill into each other, one waits for the next round.
        lowest = lowest[(lowest % 2 == 0) | ~np.isin(lowest - 1, lowest)]
        here, to = sides[lowest], sides[lowest ^ 1]
        while len(here):
            was = onward[here]
            onward[here] = to
            here, to = was[was != here], here[was != here]
    return onward
