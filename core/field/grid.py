"""Where a regular grid's samples lie, and windows on it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Floats, Heights
from ..geometry.rect import Rect
from ..kernels.grids import HeightWindow, Placing, interpolate_triangles
from .samples import Lattice

#: The side of the windows that long jobs work in, in samples. It bounds their memory.
WORK_SIDE = 768
#: Loose samples are read in windows of up to so many cells a side.
_STRIP = 256
#: Viewports and their tools lose their precision beyond this many metres from the origin.
_FAR = 100_000.0


class Window(NamedTuple):
    """Some rows and columns of an array, the stops excluded. A grid's first row is its south."""

    row_start: int
    row_stop: int
    col_start: int
    col_stop: int

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.row_stop - self.row_start, 0), max(self.col_stop - self.col_start, 0)

    @property
    def empty(self) -> bool:
        return self.row_stop <= self.row_start or self.col_stop <= self.col_start

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.row_start, self.row_stop), slice(self.col_start, self.col_stop)

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """The slices that pick this window from an array that holds `outer`."""
        return (
            slice(self.row_start - outer.row_start, self.row_stop - outer.row_start),
            slice(self.col_start - outer.col_start, self.col_stop - outer.col_start),
        )

    def holds(self, other: "Window") -> bool:
        return other.clipped(self) == other

    def meets(self, other: "Window") -> bool:
        rows = self.row_start < other.row_stop and other.row_start < self.row_stop
        return rows and self.col_start < other.col_stop and other.col_start < self.col_stop

    def grown(self, by: int) -> "Window":
        return Window(
            self.row_start - by, self.row_stop + by, self.col_start - by, self.col_stop + by
        )

    def clipped(self, to: "Window") -> "Window":
        return Window(
            max(self.row_start, to.row_start),
            min(self.row_stop, to.row_stop),
            max(self.col_start, to.col_start),
            min(self.col_stop, to.col_stop),
        )

    def pieces(self, side: int = WORK_SIDE) -> Iterator["Window"]:
        """Cover the window with smaller ones that do not overlap."""
        for row_start in range(self.row_start, self.row_stop, side):
            for col_start in range(self.col_start, self.col_stop, side):
                yield Window(row_start, row_start + side, col_start, col_start + side).clipped(self)

    def cut(self, count: int) -> list["Window"]:
        """So many windows of about one size, side by side along its longer side."""
        south, north, west, east = self
        if north - south >= east - west:
            rows = (south + (north - south) * part // count for part in range(count + 1))
            return [Window(*span, west, east) for span in pairwise(rows)]
        cols = (west + (east - west) * part // count for part in range(count + 1))
        return [Window(south, north, *span) for span in pairwise(cols)]


@dataclass(frozen=True)
class Grid:
    """Sample [row, col] lies at `origin + (col, row) * cell_size`: row 0 is the south."""

    shape: tuple[int, int]
    cell_size: tuple[float, float]
    origin: tuple[float, float]

    @classmethod
    def covering(cls, rect: Rect, cell_size: tuple[float, float]) -> "Grid":
        """The grid that starts at the south-west corner of `rect` and stays within it."""
        # A thousandth of a cell forgives extents that were measured on float32 vertices.
        cols, rows = (
            int(span / cell + 1e-3) + 1 for span, cell in zip(rect.size, cell_size, strict=True)
        )
        return cls((rows, cols), cell_size, (rect.west, rect.south))

    @cached_property
    def whole(self) -> Window:
        return Window(0, self.shape[0], 0, self.shape[1])

    @cached_property
    def bounds(self) -> Rect:
        return self.rect_of(self.whole)

    @cached_property
    def placing(self) -> Placing:
        return Placing(*map(float, self.origin), *map(float, self.cell_size))

    @property
    def diagonal(self) -> float:
        """The length of a cell's diagonal."""
        return math.hypot(*self.cell_size)

    @property
    def offset(self) -> tuple[float, float]:
        """Nothing, unless it lies too far out for float32 vertices; then its middle."""
        west, south, east, north = self.bounds
        x, y = (west + east) / 2, (south + north) / 2
        furthest = max(abs(x), abs(y))
        coarse = np.spacing(np.float32(furthest)) > min(self.cell_size) / 128
        return (float(round(x)), float(round(y))) if furthest > _FAR or coarse else (0.0, 0.0)

    def rect_of(self, window: Window) -> Rect:
        (x, y), (dx, dy) = self.origin, self.cell_size
        return Rect(
            x + window.col_start * dx,
            y + window.row_start * dy,
            x + (window.col_stop - 1) * dx,
            y + (window.row_stop - 1) * dy,
        )

    def window_of(self, rect: Rect) -> Window:
        """The samples that lie in `rect`, with any that rounding could put there."""
        if not rect.meets(self.bounds):
            return Window(0, 0, 0, 0)
        rect = rect.clipped(self.bounds)
        (x, y), (dx, dy) = self.origin, self.cell_size
        return Window(
            math.ceil((rect.south - y) / dy - 1e-3),
            math.floor((rect.north - y) / dy + 1e-3) + 1,
            math.ceil((rect.west - x) / dx - 1e-3),
            math.floor((rect.east - x) / dx + 1e-3) + 1,
        ).clipped(self.whole)

    def samples(self, window: Window) -> Lattice:
        """The positions in a window. A sample gets the same bits in every window that holds it."""
        return Lattice(
            self.origin[0] + np.arange(window.col_start, window.col_stop) * self.cell_size[0],
            self.origin[1] + np.arange(window.row_start, window.row_stop) * self.cell_size[1],
        )

    def stitched(self, window: Window, side: int, read: Callable[[Window], Heights]) -> Heights:
        """A window's heights, from those of `whole.pieces(side)` that it meets."""
        heights = np.empty(window.shape, dtype=np.float32)
        for row_start in range(window.row_start // side * side, window.row_stop, side):
            for col_start in range(window.col_start // side * side, window.col_stop, side):
                block = Window(row_start, row_start + side, col_start, col_start + side).clipped(
                    self.whole
                )
                part = block.clipped(window)
                heights[part.within(window)] = read(block)[part.within(block)]
        return heights

    def areas(self, window: Window) -> Floats:
        """The ground that each sample stands for: a cell, or half of one on the grid's border."""
        rows, cols = (
            np.arange(window.row_start, window.row_stop),
            np.arange(window.col_start, window.col_stop),
        )
        dy = np.where((rows == 0) | (rows == self.shape[0] - 1), 0.5, 1.0) * self.cell_size[1]
        dx = np.where((cols == 0) | (cols == self.shape[1] - 1), 0.5, 1.0) * self.cell_size[0]
        return np.outer(dy, dx)


class Ground(Protocol):
    """Heights on a grid that can be read a window at a time, wherever they are kept."""

    @property
    def grid(self) -> Grid: ...

    def read(self, window: Window) -> Heights:
        """Return a new array, which the caller may change."""


class AtHand(ABC):
    """Ground in memory, which can be looked at without a copy."""

    @abstractmethod
    def view(self) -> tuple[Heights, float, float]:
        """All of it, as an array, a scale and a lift: a height is `array * scale + lift`."""


def heights_at(ground: Ground, points: Floats) -> Floats:
    """Heights on the cells' triangles, at (n, 2+) points. NaN off the grid and in voids."""
    points = np.asarray(points, np.float64)
    return interpolate(ground, points[:, 0], points[:, 1])


def interpolate(ground: Ground, x: Floats, y: Floats) -> Floats:
    """As `heights_at`."""
    grid, found = ground.grid, np.full(len(x), np.nan)
    if isinstance(ground, AtHand):
        heights, scale, lift = ground.view()
        whole = HeightWindow(0, 0, *grid.shape, float(scale), float(lift))
        interpolate_triangles(heights, whole, grid.placing, x, y, found)
        return found
    # It is read strip by strip, so that a long road does not read all within its bounds.
    col, row = ((each - grid.origin[at]) / grid.cell_size[at] for at, each in enumerate((x, y)))
    near = np.flatnonzero((col > -1) & (col < grid.shape[1]) & (row > -1) & (row < grid.shape[0]))
    strip = row[near] // _STRIP * (grid.shape[1] + 2) + col[near] // _STRIP
    order = np.argsort(strip, kind="stable")
    groups = np.split(near[order], np.flatnonzero(np.diff(strip[order])) + 1)
    for group in groups if len(near) else ():
        cols, rows, part = col[group].astype(int), row[group].astype(int), found[group]
        window = Window(int(rows.min()), int(rows.max()) + 1, int(cols.min()), int(cols.max()) + 1)
        window = window.grown(1).clipped(grid.whole)
        placed = HeightWindow(window.row_start, window.col_start, *grid.shape, 1.0, 0.0)
        interpolate_triangles(ground.read(window), placed, grid.placing, x[group], y[group], part)
        found[group] = part
    return found


def grid_through(points: Floats) -> tuple[Grid, bool]:
    """A grid about as dense as (n, 2+) points, and whether they all lie on its samples."""
    bounds = Rect.around(points)
    typical = math.sqrt(bounds.size[0] * bounds.size[1] / len(points))
    counts, regular = [], True
    for axis, (start, span) in enumerate(zip(bounds[:2], bounds.size, strict=True)):
        count = int((np.diff(np.sort(points[:, axis])) > typical / 20).sum())
        steps = (points[:, axis] - start) * (count / span)
        regular &= count > 0 and bool(np.abs(steps - np.round(steps)).max() < 0.01)
        counts.append(count)
    regular &= counts[0] * counts[1] <= 16 * len(points)
    if not regular:
        counts = [max(round(span / typical), 1) for span in bounds.size]
    cell = bounds.size[0] / counts[0], bounds.size[1] / counts[1]
    return Grid((counts[1] + 1, counts[0] + 1), cell, (bounds.west, bounds.south)), regular
