"""Where water goes on a square grid of heights. Samples are numbered row by row."""

import math

import numpy as np

from ..arrays import Floats, Heights, Indices

#: The eight neighbours, as rows and columns.
_STEPS = (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)


class Drainage:
    """Each sample drains to one neighbour, and in the end to an outlet on the border.

    `leanings` is (8, n, n), and weighs the slope to each neighbour. Without it, streams would run
    straight along the grid.
    """

    def __init__(self, heights: Floats, leanings: Heights) -> None:
        side, own = len(heights), np.arange(heights.size)
        self.onward = _without_pits(_steepest(heights, leanings), heights)
        skip = np.abs(self.onward - own)
        #: How many cells away the next sample is. Zero at an outlet.
        self.runs = np.where((skip == 1) | (skip == side), 1.0, math.sqrt(2)) * (skip > 0)
        # The samples that lie 1, 2, 4... steps downstream. One more stands for all that is beyond.
        self._leaps = [np.append(np.where(skip > 0, self.onward, heights.size), heights.size)]
        while (leap := self._leaps[-1][self._leaps[-1]]).min() < heights.size:
            self._leaps.append(leap)

    def catchments(self) -> Floats:
        """How many samples drain through each, with itself."""
        counts = np.ones(len(self.onward) + 1)
        for leap in self._leaps:
            counts += np.bincount(leap, counts, len(counts))
        return counts[:-1]

    def summed(self, values: Floats) -> Floats:
        """Each sample's value, and those of all the samples down to its outlet."""
        sums = np.append(values, 0.0)
        for leap in self._leaps:
            sums += sums[leap]
        return sums[:-1]


def _steepest(heights: Floats, leanings: Heights) -> Indices:
    """The neighbour that each sample falls to. One that has none lower gets itself."""
    side, padded = len(heights), np.pad(heights.astype(np.float32), 1, constant_values=np.inf)
    best, skips = np.zeros(heights.shape, np.float32), np.zeros(heights.shape, np.intp)
    for (row, col), leaning in zip(_STEPS, leanings, strict=True):
        fall = padded[1:-1, 1:-1] - padded[1 + row :, 1 + col :][:side, :side]
        fall *= leaning / np.float32(math.sqrt(row * row + col * col))
        skips += (fall > best) * (row * side + col - skips)
        np.maximum(best, fall, out=best)
    return skips.ravel() + np.arange(heights.size)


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
