"""Ground: heights on a grid, wherever they are kept. Ways to read it, and other views of it.

Between its samples, the ground is the two triangles of each cell, as a tile shows them.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ..arrays import Floats, Heights, Lanes, fingerprint, group_equal
from ..geometry.region import Rect
from ..kernels.blocks import LANES, Blocks, list_places
from ..kernels.grids import HeightWindow, Overlap, interpolate_triangles, write_normals
from ..progress import report
from .grid import Grid, Window

#: For loose points, ground is read in windows of up to this many cells a side.
_SQUARE = 256
#: From this stride on, it is quicker to read only the rows that are kept.
_BY_ROWS = 8
#: The number of steps in the first search along a ray, and in each closer one.
_FIRST_STEPS, _STEPS = 2048, 256


class Ground(Protocol):
    """Heights on a grid that can be read a window at a time."""

    @property
    def grid(self) -> Grid: ...

    def read(self, window: Window) -> Heights:
        """Return a new array, which the caller may change."""


class InMemory(ABC):
    """Ground that can also be looked at whole, without a copy."""

    @abstractmethod
    def view(self) -> tuple[Heights, float, float]:
        """Return an array, a scale and a lift. A height in metres is `array * scale + lift`."""


def read_in_pieces(
    ground: Ground,
    window: Window,
    stage: str,
    pieces: Iterable[Window] = (),
    *,
    read_each: Callable[[list[Window]], Iterable[Heights]] | None = None,
) -> Heights:
    """Do as `ground.read(window)`, and report progress under the name `stage`.

    Give the `pieces` that cover the window if some are quicker to read than others. `read_each` is
    for ground that can read several at once.
    """
    heights, pieces = np.empty(window.shape, np.float32), list(pieces or window.pieces())
    parts = read_each(pieces) if read_each else map(ground.read, pieces)
    for done, (piece, part) in enumerate(zip(pieces, parts, strict=True), 1):
        heights[piece.within(window)] = part
        report(stage, done / len(pieces))
    return heights


def interpolate_points(ground: Ground, points: Floats) -> Floats:
    """Do as `interpolate`, for (n, 2+) points."""
    points = np.asarray(points, np.float64)
    return interpolate(ground, points[:, 0], points[:, 1])


def interpolate(ground: Ground, x: Floats, y: Floats) -> Floats:
    """Return the heights at some places. They are NaN off the grid and in voids."""
    grid, found = ground.grid, np.full(len(x), np.nan)
    if isinstance(ground, InMemory):
        heights, scale, lift = ground.view()
        whole = HeightWindow(0, 0, *grid.shape, float(scale), float(lift))
        interpolate_triangles(heights, whole, grid.placing, x, y, found)
        return found
    # The places are taken square by square, so that a long road does not read its whole bounds.
    col, row = ((each - grid.origin[at]) / grid.cell_size[at] for at, each in enumerate((x, y)))
    near = np.flatnonzero((col > -1) & (col < grid.shape[1]) & (row > -1) & (row < grid.shape[0]))
    square = row[near] // _SQUARE * (grid.shape[1] + 2) + col[near] // _SQUARE
    for group in map(near.take, group_equal(square)):
        cols, rows, part = col[group].astype(int), row[group].astype(int), found[group]
        window = Window(int(rows.min()), int(rows.max()) + 1, int(cols.min()), int(cols.max()) + 1)
        window = window.grow(1).clip(grid.whole)
        placed = HeightWindow(window.row_start, window.col_start, *grid.shape, 1.0, 0.0)
        interpolate_triangles(ground.read(window), placed, grid.placing, x[group], y[group], part)
        found[group] = part
    return found


def cast_ray(
    origin: Floats,
    direction: Floats,
    heights_at: Callable[[Floats], Floats],
    extent: Rect,
    height_range: tuple[float, float],
) -> Floats | None:
    """Find the first point where a ray passes below ground that lies within the given bounds."""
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


def compute_normals(heights: Heights, xs: Floats, ys: Floats) -> Heights:
    """Return (rows, cols, 3) unit normals, which agree across the borders of tiles."""
    rows, cols = heights.shape
    normals = np.zeros((rows, 3 * cols), dtype=np.float32)
    ringed = np.pad(heights, 1, constant_values=np.nan), np.pad(xs, 1), np.pad(ys, 1)
    write_normals(*ringed, Overlap(rows, cols, 1, 1, 0, 0), normals)
    return normals.reshape(rows, cols, 3)


@dataclass(frozen=True)
class Coarse:
    """Every `stride`-th row and column of some ground, for a quick look at a wide area."""

    ground: Ground
    stride: int

    @cached_property
    def grid(self) -> Grid:
        fine, stride = self.ground.grid, self.stride
        rows, cols = ((count - 1) // stride + 1 for count in fine.shape)
        dx, dy = fine.cell_size
        return Grid((rows, cols), (dx * stride, dy * stride), fine.origin)

    def read(self, window: Window) -> Heights:
        stride = self.stride
        first, last = window.row_start * stride, (window.row_stop - 1) * stride
        cols = window.col_start * stride, (window.col_stop - 1) * stride + 1
        if isinstance(self.ground, InMemory):
            heights, scale, lift = self.ground.view()
            kept = heights[first : last + 1 : stride, slice(*cols, stride)]
            return (kept.astype(np.float64) * scale + lift).astype(np.float32)
        if stride < _BY_ROWS:
            return self.ground.read(Window(first, last + 1, *cols))[::stride, ::stride].copy()
        rows = (Window(row, row + 1, *cols) for row in range(first, last + 1, stride))
        return np.array([self.ground.read(row)[0, ::stride] for row in rows])


@dataclass(frozen=True, eq=False)
class Triangulated:
    """The heights that the triangles of `ground` have at the samples of another `grid`."""

    ground: Ground
    grid: Grid

    def read(self, window: Window) -> Heights:
        lattice = self.grid.samples(window)
        x, y = (each.ravel() for each in np.meshgrid(lattice.xs, lattice.ys))
        return interpolate(self.ground, x, y).astype(np.float32).reshape(window.shape)


def subdivide(ground: Ground, spacing: float) -> Ground:
    """Return the same surface, with its cells halved until they are no larger than `spacing`."""
    grid = ground.grid
    if not 0 < spacing < max(grid.cell_size):
        return ground
    parts = 2 ** math.ceil(math.log2(max(grid.cell_size) / spacing))
    (rows, cols), (dx, dy) = ((count - 1) * parts + 1 for count in grid.shape), grid.cell_size
    return Triangulated(ground, Grid((rows, cols), (dx / parts, dy / parts), grid.origin))


@dataclass(frozen=True, eq=False)
class HandWork:
    """What has been sculpted over an edit since the edit was baked."""

    #: How far the ground has risen, on a plan of its own.
    rises: Ground
    #: The upright 4 x 4 matrix from the terrain's frame to that plan.
    placement: Floats

    def at(self, x: Floats, y: Floats) -> Heights:
        """Return the rise at some places. It is zero off the grid, and in voids."""
        own_x, own_y = (row[0] * x + row[1] * y + row[3] for row in self.placement[:2])
        return np.nan_to_num(interpolate(self.rises, own_x, own_y)).astype(np.float32)

    def on(self, blocks: Blocks) -> Lanes:
        return self.at(*list_places(blocks)[:2]).reshape(-1, LANES)

    @cached_property
    def fingerprint(self) -> bytes:
        grid = self.rises.grid
        return fingerprint(self.rises.read(grid.whole), grid, self.placement)
