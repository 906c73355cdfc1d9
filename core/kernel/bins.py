"""Samples in a coarse grid of bins, which the search hands its edges out to."""

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices, spans
from ..field.samples import Cloud, Lattice, Samples
from ..geometry.point_bins import PointBins

#: A lattice is searched in blocks of this many samples a side.
BLOCK = 8


class Bins(NamedTuple):
    """A coarse grid of boxes that hold the samples."""

    corner: tuple[float, float]
    step: tuple[float, float]
    #: From a box's first sample to its last, which is less than the step on a lattice.
    extent: tuple[float, float]
    wanted: Flags


class Group(NamedTuple):
    """Samples that are measured together: (row, column, unit). A unit's samples share edges."""

    x: Floats
    y: Floats
    samples: Indices


class Blocks:
    """A lattice in bins. A unit is a whole block, laid out so that x and y stay separate."""

    unit_size = BLOCK * BLOCK

    def __init__(self, lattice: Lattice, wanted: Flags | None) -> None:
        rows, cols = lattice.shape
        shape = -(-rows // BLOCK), -(-cols // BLOCK)
        self._lattice = lattice
        any_wanted = np.ones(shape, dtype=bool)
        if wanted is not None:
            padded = np.zeros((shape[0] * BLOCK, shape[1] * BLOCK), dtype=bool)
            padded[:rows, :cols] = wanted.reshape(rows, cols)
            words = padded.view(np.uint64).reshape(shape[0], BLOCK, -1)  # a block's row is a word
            any_wanted = np.bitwise_or.reduce(words, axis=1) != 0
        corner, step, extent = zip(self._axis(lattice.xs), self._axis(lattice.ys), strict=True)
        self.bins = Bins(corner, step, extent, any_wanted)

    @staticmethod
    def _axis(values: Floats) -> tuple[float, float, float]:
        """Where the boxes start, their step and their extent, with room for a short last step."""
        first, count = float(values[0]), len(values)
        cell = float(values[-2] - first) / (count - 2) if count > 2 else float(values[-1] - first)
        short = abs(first + cell * (count - 1) - float(values[-1]))
        return first - short, cell * BLOCK, cell * (BLOCK - 1) + short

    def units(self, rows: Indices, cols: Indices) -> tuple[Indices, Indices]:
        """The units in some bins, and for each, which of those bins it is in."""
        return rows * self.bins.wanted.shape[1] + cols, np.arange(len(rows))

    def group(self, units: Indices) -> Group:
        block_row, block_col = np.divmod(units, self.bins.wanted.shape[1])
        xs, ys, step = self._lattice.xs, self._lattice.ys, np.arange(BLOCK)[:, None]
        # A block on the lattice's border is filled up with its last row or column.
        row = np.minimum(block_row * BLOCK + step, len(ys) - 1)[:, None]
        col = np.minimum(block_col * BLOCK + step, len(xs) - 1)[None]
        return Group(xs.take(col), ys.take(row), row * len(xs) + col)


class Buckets:
    """A cloud in bins. A unit is one point."""

    unit_size = 1
    _POINTS_PER_BIN = 24

    def __init__(self, cloud: Cloud, wanted: Flags | None) -> None:
        index = np.arange(len(cloud.x)) if wanted is None else np.flatnonzero(wanted)
        count = len(cloud.x) / self._POINTS_PER_BIN
        self._points = points = PointBins(*cloud.positions(index), cloud.bounds, count, 1e-9)
        self._cloud, self._index = cloud, index[points.order]
        square = points.side, points.side
        self.bins = Bins(points.corner, square, square, points.counts.reshape(points.shape) > 0)

    def units(self, rows: Indices, cols: Indices) -> tuple[Indices, Indices]:
        """The units in some bins, and for each, which of those bins it is in."""
        place = rows * self._points.shape[1] + cols
        counts = self._points.counts[place]
        units = self._index[spans(self._points.starts[place], counts)]
        return units, np.repeat(np.arange(len(rows)), counts)

    def group(self, units: Indices) -> Group:
        index = units[None, None]
        return Group(self._cloud.x[index], self._cloud.y[index], index)


def in_bins(samples: Samples, wanted: Flags | None) -> Blocks | Buckets:
    return Blocks(samples, wanted) if isinstance(samples, Lattice) else Buckets(samples, wanted)
