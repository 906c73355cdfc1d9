"""A quick likeness of a terrain while some of its edits are dragged.

It is the same edits, resolved and applied on every so many samples. The other edits are applied
once, as if they all lay below, so a step costs the same however many they are.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..apply.stack import Graded, Stack
from ..arrays import Heights, Indices
from ..edits.shapes import Edit
from ..field.coarse import Coarse
from ..field.grid import Grid, Ground, Window
from ..field.tiling import enclosing
from ..geometry.rect import Rect
from ..resolve.stack import ResolvedStack, resolve_stack

#: The side of a block in samples, and how many are kept for each stride: 16 MB.
_SIDE, _MOST_BLOCKS = 64, 1024
#: The bounds of what is drawn may hold this many times the samples that are.
_SPARSE = 6


class DraftMesh(NamedTuple):
    #: (n, 3) each. Positions count from the origin of the grid, to suit float32.
    positions: Heights
    normals: Heights
    #: (m, 3). The same array, for as long as the same cells are drawn.
    triangles: NDArray[np.int32]


class _Still:
    """Coarse ground with the edits that do not move."""

    def __init__(self, ground: Ground, others: Stack, stride: int) -> None:
        coarse = Coarse(ground, stride)
        self.grid, self._block = coarse.grid, lru_cache(_MOST_BLOCKS)(Graded(coarse, others).read)

    def read(self, window: Window) -> Heights:
        return self.grid.stitched(window, _SIDE, self._block)


class Drafter:
    def __init__(self, ground: Ground, others: Stack) -> None:
        self._grid = ground.grid
        self._still = cache(lambda stride: _Still(ground, others, stride))
        self._cells = lru_cache(1)(_Cells)
        self._last: tuple[int, ResolvedStack] = 0, ResolvedStack()

    def resolve(self, edits: Sequence[Edit], samples: float) -> ResolvedStack:
        """Resolve the edits that move, on about so many samples of the ground under them."""
        stride, previous = self._last
        area = sum(each.grading.region.area for each in previous if each.grading)
        wanted = self._stride(area or sum(map(_likely_area, edits)), samples)
        if not stride <= 2 * wanted <= 2 * stride:  # a stride is kept unless it is well off
            stride, previous = wanted, ResolvedStack()
        self._last = stride, resolve_stack(edits, self._still(stride), previous=previous)
        return self._last[1]

    def mesh(self, stack: Stack, rects: Sequence[Rect], samples: float) -> DraftMesh:
        """The terrain over some rectangles, with about so many vertices."""
        area = sum(math.prod(rect.size) for rect in rects)
        stride = self._stride(max(area, math.prod(Rect.enclosing(rects).size) / _SPARSE), samples)
        still = self._still(stride)
        cells = self._cells(still.grid, tuple(rects))
        heights = Graded(still, stack).read(cells.window).ravel()
        west, east, south, north = heights.take(cells.around)
        positions, normals = cells.plan.copy(), np.empty_like(cells.plan)
        positions[:, 2] = heights.take(cells.vertices)
        rises = np.nan_to_num([(west - east) / cells.runs[0], (south - north) / cells.runs[1]])
        normals[:, 2] = up = 1 / np.sqrt(1 + (rises * rises).sum(axis=0))
        normals[:, 0], normals[:, 1] = rises * up
        return DraftMesh(positions, normals, cells.triangles)

    def _stride(self, area: float, samples: float) -> int:
        """The power of two that leaves an area at most so many samples, and the grid a few."""
        area = min(area, math.prod(self._grid.bounds.size))
        wanted = math.sqrt(area / math.prod(self._grid.cell_size) / samples)
        most = int(math.log2(max((min(self._grid.shape) - 1) // 8, 1)))
        return 1 << min(math.ceil(math.log2(max(wanted, 1))), most)


class _Cells:
    """The cells of a grid that meet some rectangles, as a mesh on the plan."""

    def __init__(self, grid: Grid, rects: tuple[Rect, ...]) -> None:
        windows = [grid.window_of(rect.grown(0.99 * max(grid.cell_size))) for rect in rects]
        self.window = enclosing(windows).grown(1).clipped(grid.whole)
        rows, cols = self.window.shape
        used = np.zeros((rows, cols), dtype=bool)
        for window in windows:
            used[window.within(self.window)] = True
        self.vertices: Indices = np.flatnonzero(used)
        row, col = np.divmod(self.vertices, cols)
        steps = np.array([col > 0, col < cols - 1, row > 0, row < rows - 1])
        #: Each vertex's neighbours to the west, east, south and north, and how far apart they lie.
        self.around = self.vertices + steps * np.array([[-1], [1], [-cols], [cols]])
        self.runs = (steps.reshape(2, 2, -1).sum(axis=1).T * grid.cell_size).T.astype(np.float32)
        x, y = grid.samples(self.window).positions(self.vertices)
        plan = x - grid.origin[0], y - grid.origin[1], np.zeros(len(x))
        self.plan = np.stack(plan, axis=1, dtype=np.float32)
        number = np.empty(used.shape, dtype=np.int32)
        number[used] = np.arange(len(self.vertices))
        whole = used[:-1, :-1] & used[:-1, 1:] & used[1:, 1:] & used[1:, :-1]
        a, b = number[:-1, :-1][whole], number[1:, :-1][whole]
        self.triangles = np.column_stack([a, a + 1, b + 1, a, b + 1, b]).reshape(-1, 3)


def _likely_area(edit: Edit) -> float:
    reach = edit.margin + float(np.max(edit.half_widths)) + (edit.limit or edit.blend_width)
    if not edit.is_corridor:
        return math.prod(Rect.enclosing(map(Rect.around, edit.lines)).grown(reach).size)
    return 4 * reach * float(np.hypot(*np.diff(edit.lines[0][:, :2], axis=0).T).sum() + reach)
