"""The triangles that show a draft."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Heights, Indices, rows_and_cols
from ..field.grid import Grid
from ..field.tiling import enclosing
from ..geometry.rect import Rect
from .draft_paint import unpacked


class DraftMesh(NamedTuple):
    #: (n, 3) each. Positions count from the origin of the grid, to suit float32.
    positions: Heights
    normals: Heights
    #: (m, 3). The same array, for as long as the same cells are drawn.
    triangles: NDArray[np.int32]
    #: (n, 3), in linear RGB, if the terrain is painted.
    colours: Heights | None = None


class Cells:
    """The cells of a grid that meet some rectangles."""

    def __init__(self, grid: Grid, rects: tuple[Rect, ...]) -> None:
        windows = [grid.window_of(rect.grown(0.99 * max(grid.cell_size))) for rect in rects]
        #: Where heights are needed.
        self.window = enclosing(windows).grown(1).clipped(grid.whole)
        used = np.zeros(self.window.shape, dtype=bool)
        for window in windows:
            used[window.within(self.window)] = True
        self._cell_size = grid.cell_size
        self._vertices: Indices = np.flatnonzero(used)
        self._heights = np.full(used.shape, np.inf, dtype=np.float32)
        self._colours = np.full(len(self._vertices), -1, dtype=np.float32)
        x, y = grid.samples(self.window).positions(self._vertices)
        plan = x - grid.origin[0], y - grid.origin[1], np.zeros(len(x))
        positions = np.stack(plan, axis=1, dtype=np.float32)
        number = np.empty(used.shape, dtype=np.int32)
        number[used] = np.arange(len(self._vertices))
        whole = used[:-1, :-1] & used[:-1, 1:] & used[1:, 1:] & used[1:, :-1]
        a, b = number[:-1, :-1][whole], number[1:, :-1][whole]
        triangles = np.column_stack([a, a + 1, b + 1, a, b + 1, b]).reshape(-1, 3)
        self._mesh = DraftMesh(positions, np.empty_like(positions), triangles)

    def mesh(self, heights: Heights, colours: Heights | None = None) -> DraftMesh:
        """Give the mesh, which keeps its arrays, the heights and packed colours of `window`."""
        if colours is not None:
            self._paint(colours.take(self._vertices))
        rows, cols = heights.shape
        moved, self._heights = heights != self._heights, heights
        near = moved.copy()
        for step in 1, cols:
            near.ravel()[step:] |= moved.ravel()[:-step]
            near.ravel()[:-step] |= moved.ravel()[step:]
        some = np.flatnonzero(near.take(self._vertices))
        index = self._vertices.take(some)
        row, col = rows_and_cols(index, cols)
        falls = []
        for at, count, step, cell in zip(
            (col, row), (cols, rows), (1, cols), self._cell_size, strict=True
        ):
            before, after = index - step * (at > 0), index + step * (at < count - 1)
            run = (after - before).astype(np.float32) * np.float32(cell / step)
            falls.append((heights.take(before) - heights.take(after)) / run)
        east, north = np.nan_to_num(falls) if np.isnan(heights.min()) else falls
        up = 1 / np.sqrt(1 + east * east + north * north)
        self._mesh.positions[:, 2][some] = heights.take(index)
        for column, values in zip(self._mesh.normals.T, (east * up, north * up, up), strict=True):
            column[some] = values
        return self._mesh

    def _paint(self, colours: Heights) -> None:
        if (painted := self._mesh.colours) is None:
            painted = np.empty_like(self._mesh.positions, order="F")  # it is lit channel by channel
            self._mesh = self._mesh._replace(colours=painted)
        some, self._colours = np.flatnonzero(colours != self._colours), colours
        painted[some] = unpacked(colours.take(some))
