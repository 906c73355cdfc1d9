"""The places where heights are wanted: the nodes of a grid, or loose points.

Both kinds answer the same few questions, so one kernel serves them, and a position gets the same
bits from either. Samples are addressed by flat index.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Indices, Places, portions, rows_and_cols, spans
from ..geometry.edges import Edges
from ..geometry.rect import NOWHERE, Rect

_CROSSINGS_AT_ONCE = 1 << 19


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

    @property
    def size(self) -> int:
        return len(self.ys) * len(self.xs)

    @cached_property
    def bounds(self) -> Rect:
        if not all(self.shape):
            return NOWHERE
        return Rect(float(self.xs[0]), float(self.ys[0]), float(self.xs[-1]), float(self.ys[-1]))

    @property
    def axes(self) -> tuple[Floats, Floats]:
        """The x and y that its samples have. What depends on one alone is worked out on these."""
        return self.xs, self.ys

    def on_axes(self, index: Indices) -> tuple[Indices, Indices]:
        """Which of each of its `axes` some samples have."""
        return rows_and_cols(index, len(self.xs))[::-1]

    def positions(self, index: Indices) -> tuple[Floats, Floats]:
        col, row = self.on_axes(index)
        return self.xs.take(col), self.ys.take(row)

    def crop(self, rect: Rect) -> tuple["Lattice", tuple[slice, slice]]:
        """The samples in `rect`, and the key that picks them from an array of this shape."""
        rows = slice(self.ys.searchsorted(rect.south), self.ys.searchsorted(rect.north, "right"))
        cols = slice(self.xs.searchsorted(rect.west), self.xs.searchsorted(rect.east, "right"))
        return Lattice(self.xs[cols], self.ys[rows]), (rows, cols)

    def inside(self, edges: Edges) -> Flags:
        """Which samples lie inside closed rings, by the even-odd rule: a scanline fill."""
        size = self.size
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


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points in no order."""

    x: Floats
    y: Floats

    @classmethod
    def at(cls, places: Places) -> "Cloud":
        """From places of any shape, row by row."""
        return cls(places.real.flatten(), places.imag.flatten())

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.x),)

    @property
    def size(self) -> int:
        return len(self.x)

    @cached_property
    def bounds(self) -> Rect:
        if not len(self.x):
            return NOWHERE
        return Rect(*(float(v) for v in (self.x.min(), self.y.min(), self.x.max(), self.y.max())))

    @property
    def axes(self) -> tuple[Floats, Floats]:
        return self.x, self.y

    def on_axes(self, index: Indices) -> tuple[Indices, Indices]:
        return index, index

    def positions(self, index: Indices) -> tuple[Floats, Floats]:
        return self.x[index], self.y[index]

    def crop(self, rect: Rect) -> tuple["Cloud", Indices]:
        """The samples in `rect`, and the key that picks them from an array of this shape."""
        x, y = self.x, self.y
        index = np.flatnonzero(
            (x >= rect.west) & (x <= rect.east) & (y >= rect.south) & (y <= rect.north)
        )
        return Cloud(x[index], y[index]), index

    def inside(self, edges: Edges) -> Flags:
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


Samples = Lattice | Cloud
