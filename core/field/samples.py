"""The places where heights are wanted: the nodes of a grid, or loose points.

Both kinds answer the same few questions, so one kernel serves them, and a position gets the same
bits from either. Samples are addressed by flat index.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, Mask, portions, spans
from ..geometry.edges import Edges
from ..geometry.rect import NOWHERE, Rect

#: A lattice is searched in blocks of this many samples a side.
BLOCK = 8

_CROSSINGS_AT_ONCE = 1 << 19


class Bins(NamedTuple):
    """A coarse grid of boxes that hold the samples."""

    corner: tuple[float, float]
    step: tuple[float, float]
    #: From a box's first sample to its last, which is less than the step on a lattice.
    extent: tuple[float, float]
    wanted: Mask


class Group(NamedTuple):
    """Samples that are measured together. The last axis runs over units, which share edges.

    Places that only fill up a unit are at NaN, and so never within reach.
    """

    x: Floats
    y: Floats
    samples: Indices


@dataclass(frozen=True, eq=False)
class Lattice:
    """Every combination of rising `xs` and `ys`, row by row.

    They are evenly spaced, but for a last step that may be shorter.
    """

    xs: Floats
    ys: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.ys), len(self.xs)

    @cached_property
    def bounds(self) -> Rect:
        if not all(self.shape):
            return NOWHERE
        return Rect(float(self.xs[0]), float(self.ys[0]), float(self.xs[-1]), float(self.ys[-1]))

    def positions(self, index: Indices) -> tuple[Floats, Floats]:
        row, col = np.divmod(index, len(self.xs))
        return self.xs[col], self.ys[row]

    def crop(self, rect: Rect) -> tuple["Lattice", tuple[slice, slice]]:
        """The samples in `rect`, and the key that picks them from an array of this shape."""
        rows = slice(self.ys.searchsorted(rect.south), self.ys.searchsorted(rect.north, "right"))
        cols = slice(self.xs.searchsorted(rect.west), self.xs.searchsorted(rect.east, "right"))
        return Lattice(self.xs[cols], self.ys[rows]), (rows, cols)

    def inside(self, edges: Edges) -> Mask:
        """Which samples lie inside closed rings, by the even-odd rule: a scanline fill."""
        size = len(self.ys) * len(self.xs)
        inside = np.zeros(size, dtype=bool)
        first, counts = edges.rows_crossed(self.ys)
        for part in portions(counts, _CROSSINGS_AT_ONCE):
            row = spans(first[part], counts[part])
            edge = np.repeat(np.arange(part.start, part.stop), counts[part])
            flips = row * len(self.xs) + self.xs.searchsorted(edges.crossing(edge, self.ys[row]))
            # Every row is crossed an even number of times, so one run may go on into the next.
            ends = np.concatenate([[0], np.sort(flips), [size]])
            inside ^= np.repeat(np.arange(len(ends) - 1) % 2 == 1, ends[1:] - ends[:-1])
        return inside

    def binned(self, wanted: Mask | None) -> "Blocks":
        return Blocks(self, wanted)


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points in no order."""

    x: Floats
    y: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.x),)

    @cached_property
    def bounds(self) -> Rect:
        if not len(self.x):
            return NOWHERE
        return Rect(*(float(v) for v in (self.x.min(), self.y.min(), self.x.max(), self.y.max())))

    def positions(self, index: Indices) -> tuple[Floats, Floats]:
        return self.x[index], self.y[index]

    def crop(self, rect: Rect) -> tuple["Cloud", Indices]:
        """The samples in `rect`, and the key that picks them from an array of this shape."""
        x, y = self.x, self.y
        index = np.flatnonzero(
            (x >= rect.west) & (x <= rect.east) & (y >= rect.south) & (y <= rect.north)
        )
        return Cloud(x[index], y[index]), index

    def inside(self, edges: Edges) -> Mask:
        """Which samples lie inside closed rings, by the even-odd rule."""
        order = np.argsort(self.y, kind="stable")
        x, y = self.x[order], self.y[order]
        crossings = np.zeros(len(x), dtype=np.intp)
        first, counts = edges.rows_crossed(y)
        for part in portions(counts, _CROSSINGS_AT_ONCE):
            point = spans(first[part], counts[part])
            edge = np.repeat(np.arange(part.start, part.stop), counts[part])
            passed = edges.crossing(edge, y[point]) <= x[point]
            crossings += np.bincount(point[passed], minlength=len(x))
        inside = np.empty(len(x), dtype=bool)
        inside[order] = crossings % 2 == 1
        return inside

    def binned(self, wanted: Mask | None) -> "Buckets":
        return Buckets(self, wanted)


Samples = Lattice | Cloud


class Blocks:
    """A lattice in bins. A unit is a whole block, laid out so that x and y stay separate."""

    unit_size = BLOCK * BLOCK

    def __init__(self, lattice: Lattice, wanted: Mask | None) -> None:
        rows, cols = lattice.shape
        shape = -(-rows // BLOCK), -(-cols // BLOCK)
        self._cols = cols
        self._xs, self._ys = np.full(shape[1] * BLOCK, np.nan), np.full(shape[0] * BLOCK, np.nan)
        self._xs[:cols], self._ys[:rows] = lattice.xs, lattice.ys
        any_wanted = np.ones(shape, dtype=bool)
        if wanted is not None:
            padded = np.zeros((len(self._ys), len(self._xs)), dtype=bool)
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
        step = np.arange(BLOCK)[:, None]
        row, col = (block_row * BLOCK + step)[:, None], (block_col * BLOCK + step)[None]
        return Group(self._xs.take(col), self._ys.take(row), row * self._cols + col)


class Buckets:
    """A cloud in bins. A unit is one point."""

    unit_size = 1
    _POINTS_PER_BIN = 24

    def __init__(self, cloud: Cloud, wanted: Mask | None) -> None:
        self._cloud = cloud
        self._index = np.arange(len(cloud.x)) if wanted is None else np.flatnonzero(wanted)
        bounds = cloud.bounds
        width, height = bounds.size
        count = len(cloud.x) / self._POINTS_PER_BIN
        side = max(math.sqrt(width * height / count), max(width, height) / count, 1e-9)
        shape = int(height / side) + 1, int(width / side) + 1
        row = ((cloud.y[self._index] - bounds.south) / side).astype(np.intp)
        col = ((cloud.x[self._index] - bounds.west) / side).astype(np.intp)
        place = row * shape[1] + col
        self._index = self._index[np.argsort(place, kind="stable")]
        self._counts = np.bincount(place, minlength=shape[0] * shape[1]).reshape(shape)
        self._starts = np.cumsum(self._counts).reshape(shape) - self._counts
        self.bins = Bins((bounds.west, bounds.south), (side, side), (side, side), self._counts > 0)

    def units(self, rows: Indices, cols: Indices) -> tuple[Indices, Indices]:
        """The units in some bins, and for each, which of those bins it is in."""
        counts = self._counts[rows, cols]
        units = self._index[spans(self._starts[rows, cols], counts)]
        return units, np.repeat(np.arange(len(rows)), counts)

    def group(self, units: Indices) -> Group:
        index = units[None, None]
        return Group(self._cloud.x[index], self._cloud.y[index], index)
