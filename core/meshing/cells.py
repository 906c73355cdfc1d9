"""The cells of a grid, as faces to cut."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Flags, Floats, Heights, Indices, flagged
from ..field.grid import Grid, Ground, Window
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..progress import checkpoint
from .cutting import Base
from .shown import Precision

#: Faces are cut in batches of about so many cells a side, or so many longest segments if fewer.
_MOST_CELLS, _MOST_SEGMENTS = 160, 128


class Cells(NamedTuple):
    """Those between some rising xs and ys. They are numbered row by row, and have two triangles."""

    xs: Floats
    ys: Floats

    @classmethod
    def blocks(cls, grid: Grid, side: int) -> "Cells":
        """Those of `side` by `side` of a grid's cells. The last each way may be narrower."""
        rows, cols = (np.append(np.arange(0, count - 1, side), count - 1) for count in grid.shape)
        (x, y), (dx, dy) = grid.origin, grid.cell_size
        return cls(x + cols * dx, y + rows * dy)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.ys) - 1, len(self.xs) - 1

    def meeting(self, region: Region) -> Flags:
        """A flag for each cell, in rows."""
        bounds = Rect(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])
        west, south, east, north = region.boxes[bounds.among(region.boxes)].T
        cols = np.array([self.xs[1:].searchsorted(west), self.xs[:-1].searchsorted(east, "right")])
        rows = np.array(
            [self.ys[1:].searchsorted(south), self.ys[:-1].searchsorted(north, "right")]
        )
        flags = np.zeros(self.shape, bool)
        for south, north, west, east in np.vstack([rows, cols]).T.tolist():
            flags[south:north, west:east] = True
        return flags

    def batches(self, wanted: Flags, precision: Precision) -> Iterator[Window]:
        """Windows of cells that hold all the wanted ones, each as small as it can be."""
        longest = _MOST_SEGMENTS * precision.longest / (self.xs[1] - self.xs[0])
        rows, cols = self.shape
        for piece in _around(wanted, Window(0, rows, 0, cols)).pieces(
            min(max(math.ceil(longest), 8), _MOST_CELLS)
        ):
            if not (window := _around(wanted, piece)).empty:
                yield window

    def base(
        self, window: Window, wanted: Flags, ground: Floats | Heights, spoilt: Flags
    ) -> "CellBase":
        """The `wanted` cells of a window. The other arrays are for the corners of all its cells."""
        rows, cols = np.nonzero(wanted)
        across = window.shape[1] + 1
        corners = (rows * across + cols)[:, None] + (0, 1, across + 1, 0, across + 1, across)
        used = flagged(corners, ground.size)
        row, col = np.divmod(index := np.flatnonzero(used), across)
        points = np.column_stack([self.xs[col + window.col_start], self.ys[row + window.row_start]])
        triangles, faces = (np.cumsum(used) - 1)[corners].reshape(-1, 3), np.arange(len(rows))
        base = Base(
            points,
            ground.ravel()[index].astype(np.float64),
            triangles,
            faces.repeat(2),
            spoilt.ravel()[index],
        )
        cells = (rows + window.row_start) * self.shape[1] + cols + window.col_start
        return CellBase(base, cells, index)

    def region_of(self, window: Window, wanted: Flags) -> Region:
        """Boxes that hold the `wanted` cells of a window: one for each run of them, in bands."""
        band = max(1, window.shape[0] // 12)
        starts = np.arange(0, window.shape[0], band)
        edges = np.diff(np.logical_or.reduceat(wanted, starts), prepend=False, append=False)
        row, col = (each.reshape(-1, 2) for each in np.nonzero(edges))
        south = starts[row[:, 0]] + window.row_start
        north, (west, east) = np.minimum(south + band, window.row_stop), col.T + window.col_start
        return Region(
            np.column_stack([self.xs[west], self.ys[south], self.xs[east], self.ys[north]])
        )


class CellBase(NamedTuple):
    base: Base
    #: The number of the cell that each face is.
    cells: Indices
    #: Which of the window's corners each point is, row by row.
    corners: Indices


def _around(wanted: Flags, window: Window) -> Window:
    part = wanted[window.slices]
    rows, cols = (np.flatnonzero(part.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return Window(0, 0, 0, 0)
    south, west = window.row_start, window.col_start
    return Window(
        *map(int, (south + rows[0], south + rows[-1] + 1, west + cols[0], west + cols[-1] + 1))
    )


def finding_voids(ground: Ground, samples: Window) -> Any:
    """The cells among some samples that lack a corner, as one of Shapely's shapes."""
    grid, runs = ground.grid, []
    for piece in samples.pieces():
        window = piece.grown(1).clipped(grid.whole)
        none = np.isnan(ground.read(window))
        cells = none[:-1, :-1] | none[:-1, 1:] | none[1:, :-1] | none[1:, 1:]
        row, col = np.nonzero(np.diff(cells, prepend=False, append=False))
        row, col = row[::2] + window.row_start, col + window.col_start
        runs.append(shapely.union_all(shapely.box(col[::2], row, col[1::2], row + 1)))
        checkpoint()
    cells = shapely.simplify(shapely.union_all(runs), 0)
    return shapely.transform(cells, lambda places: places * grid.cell_size + grid.origin)
