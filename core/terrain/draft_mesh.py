"""The triangles that show a draft."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Heights, Indices
from ..field.grid import Grid
from ..field.normals import grid_normals
from ..field.tiling import enclosing
from ..geometry.rect import Rect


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
        self._samples = grid.samples(self.window)
        self._vertices: Indices = np.flatnonzero(used)
        x, y = self._samples.positions(self._vertices)
        plan = x - grid.origin[0], y - grid.origin[1], np.zeros(len(x))
        positions = np.stack(plan, axis=1, dtype=np.float32)
        number = np.empty(used.shape, dtype=np.int32)
        number[used] = np.arange(len(self._vertices))
        whole = used[:-1, :-1] & used[:-1, 1:] & used[1:, 1:] & used[1:, :-1]
        a, b = number[:-1, :-1][whole], number[1:, :-1][whole]
        triangles = np.column_stack([a, a + 1, b + 1, a, b + 1, b]).reshape(-1, 3)
        self._mesh = DraftMesh(positions, np.empty_like(positions), triangles)

    def mesh(self, heights: Heights, *channels: Heights) -> DraftMesh:
        """Give the mesh, which keeps its triangles, the heights and colours of `window`."""
        normals = grid_normals(heights, self._samples.xs, self._samples.ys).reshape(-1, 3)
        self._mesh.positions[:, 2] = heights.take(self._vertices)
        # It is lit channel by channel, so each lies in one piece.
        colours = np.array([each.take(self._vertices) for each in channels]).T if channels else None
        return self._mesh._replace(normals=normals.take(self._vertices, axis=0), colours=colours)
