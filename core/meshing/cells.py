"""The cells of a grid as faces to cut, and the outline of the cells that have no ground."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ..arrays import Flags, Floats, Heights, Indices
from ..field.grid import Grid, Window
from ..field.ground import Ground
from ..geometry.region import Rect, Region
from ..progress import checkpoint
from .cutter import Parents
from .mesh import compact, flag_cells
from .true_terrain import Precision

#: Cells are cut in batches of this many a side, or of this many longest segments if that is less.
_MOST_CELLS, _MOST_SEGMENTS = 160, 128


@dataclass(frozen=True, eq=False)
class CellGrid:
    """The cells between some rising xs and ys. They are numbered row by row."""

    xs: Floats
    ys: Floats

    @classmethod
    def of_blocks(cls, grid: Grid, side: int) -> "CellGrid":
        """Each is a block of `side` by `side` of a grid's cells. The last may be narrower."""
        rows, cols = (np.append(np.arange(0, count - 1, side), count - 1) for count in grid.shape)
        (x, y), (dx, dy) = grid.origin, grid.cell_size
        return cls(x + cols * dx, y + rows * dy)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1

    @property
    def bounds(self) -> Rect:
        return Rect(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])

    def flag_meeting(self, region: Region) -> Flags:
        """Flag the cells that meet a region, in an array of their shape."""
        xs, ys, flags = self.xs, self.ys, np.zeros(self.shape, bool)
        west, south, east, north = region.boxes[self.bounds.find_meeting(region.boxes)].T
        rows = ys[1:].searchsorted(south), ys[:-1].searchsorted(north, "right")
        cols = xs[1:].searchsorted(west), xs[:-1].searchsorted(east, "right")
        for south, north, west, east in np.column_stack([*rows, *cols]).tolist():
            flags[south:north, west:east] = True
        return flags

    def locate(self, places: Floats) -> Indices:
        """The number of the cell that holds each of (n, 2) places, or of the nearest cell."""
        rows = self.ys[1:-1].searchsorted(places[:, 1])
        return np.asarray(rows * self.shape[1] + self.xs[1:-1].searchsorted(places[:, 0]))

    def batches(self, wanted: Flags, precision: Precision) -> Iterator[Window]:
        """Windows of cells that together hold the wanted ones, each as small as it can be."""
        cells = math.ceil(_MOST_SEGMENTS * precision.longest / (self.xs[1] - self.xs[0]))
        whole = _shrink(Window(0, self.shape[0], 0, self.shape[1]), wanted)
        for piece in whole.pieces(min(max(cells, 8), _MOST_CELLS)):
            if not (window := _shrink(piece, wanted)).empty:
                yield window

    def parents(
        self,
        window: Window,
        wanted: Flags,
        ground: Floats | Heights | float = 0.0,
        forced: Flags | bool = True,
    ) -> tuple[Parents, Indices, tuple[Indices, Indices]]:
        """Two triangles for each `wanted` cell of a window.

        `ground` and `forced` are given for the corners of all the window's cells. Return also the
        number of each face's cell, and the rows and columns of the points among those corners.
        """
        rows, cols = np.nonzero(wanted)
        _, across = shape = window.shape[0] + 1, window.shape[1] + 1
        corners = (rows * across + cols)[:, None] + (0, 1, across + 1, 0, across + 1, across)
        used, triangles = compact(corners.reshape(-1, 3), math.prod(shape))
        row, col = np.divmod(used, across)
        parents = Parents(
            np.column_stack([self.xs[col + window.col_start], self.ys[row + window.row_start]]),
            np.broadcast_to(ground, shape)[row, col].astype(np.float64),
            triangles,
            np.arange(len(rows)).repeat(2),
            np.broadcast_to(forced, shape)[row, col],
            np.zeros(len(used), bool),
        )
        cells = (rows + window.row_start) * self.shape[1] + cols + window.col_start
        return parents, cells, (row, col)

    def region_of(self, window: Window, wanted: Flags) -> Region:
        """A few boxes that hold the `wanted` cells of a window: one for each run in each band."""
        band = max(1, window.shape[0] // 12)
        starts = np.arange(0, window.shape[0], band)
        edges = np.diff(np.logical_or.reduceat(wanted, starts), prepend=False, append=False)
        row, col = (each.reshape(-1, 2) for each in np.nonzero(edges))
        south = starts[row[:, 0]] + window.row_start
        north, (west, east) = np.minimum(south + band, window.row_stop), col.T + window.col_start
        sides = self.xs[west], self.ys[south], self.xs[east], self.ys[north]
        return Region(np.column_stack(sides))


def _shrink(window: Window, wanted: Flags) -> Window:
    """The smallest window that has all the wanted cells of another."""
    part = wanted[window.slices]
    rows = (np.flatnonzero(part.any(axis=1)) + window.row_start).tolist()
    cols = (np.flatnonzero(part.any(axis=0)) + window.col_start).tolist()
    return Window(rows[0], rows[-1] + 1, cols[0], cols[-1] + 1) if rows else Window(0, 0, 0, 0)


def find_voids(ground: Ground, samples: Window) -> Any:
    """The cells among some samples that lack a corner, as one of Shapely's shapes."""
    grid, runs = ground.grid, []
    for piece in samples.pieces():
        window = piece.grow(1).clip(grid.whole)
        is_void = flag_cells(np.isnan(ground.read(window)))
        row, col = np.nonzero(np.diff(is_void, prepend=False, append=False))
        row, col = row[::2] + window.row_start, col + window.col_start
        runs.append(shapely.union_all(shapely.box(col[::2], row, col[1::2], row + 1)))
        checkpoint()
    cells = shapely.simplify(shapely.union_all(runs), 0)
    return shapely.transform(cells, lambda places: places * grid.cell_size + grid.origin)
