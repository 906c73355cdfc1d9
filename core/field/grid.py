"""Where a regular grid's samples lie, on the plan and on a map; and windows on the grid."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from ..arrays import Floats, Heights
from ..geometry.region import Rect
from ..kernels.grids import Placing
from .samples import Lattice

Coordinate = TypeVar("Coordinate", float, Floats)

#: The side of the windows that long jobs work in, in samples. It bounds their memory.
WORK_SIDE = 768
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
        """Return the slices that pick this window from an array that holds `outer`."""
        rows = slice(self.row_start - outer.row_start, self.row_stop - outer.row_start)
        return rows, slice(self.col_start - outer.col_start, self.col_stop - outer.col_start)

    def holds(self, other: "Window") -> bool:
        return other.clip(self) == other

    def meets(self, other: "Window") -> bool:
        rows = self.row_start < other.row_stop and other.row_start < self.row_stop
        return rows and self.col_start < other.col_stop and other.col_start < self.col_stop

    def grow(self, by: int) -> "Window":
        south, north, west, east = self
        return Window(south - by, north + by, west - by, east + by)

    def clip(self, to: "Window") -> "Window":
        rows = max(self.row_start, to.row_start), min(self.row_stop, to.row_stop)
        return Window(*rows, max(self.col_start, to.col_start), min(self.col_stop, to.col_stop))

    def pieces(self, side: int = WORK_SIDE) -> Iterator["Window"]:
        """Cover the window with smaller ones that do not overlap."""
        for row_start in range(self.row_start, self.row_stop, side):
            for col_start in range(self.col_start, self.col_stop, side):
                yield Window(row_start, row_start + side, col_start, col_start + side).clip(self)

    def cut(self, count: int) -> list["Window"]:
        """Cut the window's longer side into `count` parts of about one size."""
        south, north, west, east = self
        if north - south >= east - west:
            rows = (south + (north - south) * part // count for part in range(count + 1))
            return [Window(*span, west, east) for span in pairwise(rows)]
        cols = (west + (east - west) * part // count for part in range(count + 1))
        return [Window(south, north, *span) for span in pairwise(cols)]


def enclose_windows(windows: Iterable[Window]) -> Window:
    row_start, row_stop, col_start, col_stop = zip(*windows, strict=True)
    return Window(min(row_start), max(row_stop), min(col_start), max(col_stop))


@dataclass(frozen=True)
class Grid:
    """Sample [row, col] lies at `origin + (col, row) * cell_size`: row 0 is the south."""

    shape: tuple[int, int]
    cell_size: tuple[float, float]
    origin: tuple[float, float]

    @classmethod
    def cover(cls, rect: Rect, cell_size: tuple[float, float]) -> "Grid":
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
        """What to take off the vertices: zero, or the middle if that is too far out for float32."""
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
        """Return the samples that lie in `rect`, with any that rounding could put there."""
        if not rect.meets(self.bounds):
            return Window(0, 0, 0, 0)
        rect = rect.clip(self.bounds)
        (x, y), (dx, dy) = self.origin, self.cell_size
        return Window(
            math.ceil((rect.south - y) / dy - 1e-3),
            math.floor((rect.north - y) / dy + 1e-3) + 1,
            math.ceil((rect.west - x) / dx - 1e-3),
            math.floor((rect.east - x) / dx + 1e-3) + 1,
        ).clip(self.whole)

    def samples(self, window: Window) -> Lattice:
        """Return the positions in a window. A sample's has the same bits in every window."""
        return Lattice(
            self.origin[0] + np.arange(window.col_start, window.col_stop) * self.cell_size[0],
            self.origin[1] + np.arange(window.row_start, window.row_stop) * self.cell_size[1],
        )

    def assemble(self, window: Window, side: int, read: Callable[[Window], Heights]) -> Heights:
        """Put a window's heights together from each of `whole.pieces(side)` that it meets."""
        heights = np.empty(window.shape, dtype=np.float32)
        for row in range(window.row_start // side * side, window.row_stop, side):
            for col in range(window.col_start // side * side, window.col_stop, side):
                piece = Window(row, row + side, col, col + side).clip(self.whole)
                part = piece.clip(window)
                heights[part.within(window)] = read(piece)[part.within(piece)]
        return heights

    def areas(self, window: Window) -> Floats:
        """Return the area that each sample stands for: a cell, or half on the grid's border."""
        rows, cols = np.arange(*window[:2]), np.arange(*window[2:])
        dy = np.where((rows == 0) | (rows == self.shape[0] - 1), 0.5, 1.0) * self.cell_size[1]
        dx = np.where((cols == 0) | (cols == self.shape[1] - 1), 0.5, 1.0) * self.cell_size[0]
        return np.outer(dy, dx)


def fit_grid(points: Floats) -> tuple[Grid, bool]:
    """Return a grid about as dense as (n, 2+) points, and whether they all lie on its samples."""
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


@dataclass(frozen=True)
class MapPosition:
    """Ties a grid's samples to map coordinates, in float64.

    With `transform` = (a, b, c, d, e, f), sample [row, col] lies at the map's
    (a·col + b·row + c, d·col + e·row + f). Row 0 is the heightfield's first, the south.
    """

    transform: tuple[float, float, float, float, float, float]
    #: "EPSG:4326", WKT, or None if the file did not say.
    crs: str | None = None
    #: The metres in one unit of the file's heights.
    height_unit: float = 1.0
    #: The value that stood for no data in the file.
    no_data: float | None = None

    def at(self, col: Coordinate, row: Coordinate) -> tuple[Coordinate, Coordinate]:
        """The map coordinates of a place on the grid."""
        a, b, c, d, e, f = self.transform
        return a * col + b * row + c, d * col + e * row + f

    def place_of(self, x: Coordinate, y: Coordinate) -> tuple[Coordinate, Coordinate]:
        """The (col, row) of map coordinates."""
        a, b, c, d, e, f = self.transform
        determinant = a * e - b * d
        return (e * (x - c) - b * (y - f)) / determinant, (a * (y - f) - d * (x - c)) / determinant

    def flip(self, rows: int) -> "MapPosition":
        """The position of the same samples with their `rows` rows in the opposite order."""
        return self.regrid((0, rows - 1), (1, -1))

    def regrid(self, first: tuple[float, float], step: tuple[float, float]) -> "MapPosition":
        """The position of a grid from (col, row) `first`, with cells `step` times as large."""
        a, b, _, d, e, _ = self.transform
        x, y = self.at(*first)
        return replace(self, transform=(a * step[0], b * step[1], x, d * step[0], e * step[1], y))
