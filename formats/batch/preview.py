"""Draw a shaded picture of the ground before and after, to check a batch job by eye."""

import numpy as np

from ...core.apply.stack import Graded, Stack
from ...core.arrays import Floats, Heights
from ...core.field.grid import Grid
from ...core.field.ground import Ground, compute_normals
from ...core.field.resampling import Resampled
from ...core.geometry.region import Rect
from ..rasters.raster import Pixels

#: In pixels: the longer side of each picture, and the gap between the two.
_SIDE = 800
_GAP = 8
#: The light comes from the north-west and 45° up, as on maps.
_SUN = np.array([-0.5, 0.5, 0.5**0.5])
_CUT, _FILL, _NO_DATA = (1.0, 0.45, 0.35), (0.4, 0.65, 1.0), (0.15, 0.0, 0.2)


def draw_before_and_after(ground: Ground, stack: Stack) -> Pixels:
    """Return (rows, cols, 3) bytes of the part that the edits reach, north up and side by side.

    In the picture on the right, cut is tinted red and fill blue.
    """
    grid = _frame_edits(ground.grid, stack)
    before, after = (
        Resampled(each, grid).read(grid.whole) for each in (ground, Graded(ground, stack))
    )
    change = np.nan_to_num(after - before)[..., None]
    # The square root shows a shallow edit beside a deep one.
    share = np.sqrt(np.abs(change) / (np.abs(change).max() or 1))
    tint = 1 + share * (np.where(change < 0, _CUT, _FILL) - 1)
    gap = np.ones((grid.shape[0], _GAP, 3))
    picture = np.hstack([_shade(before, grid), gap, _shade(after, grid) * tint])
    return np.asarray(np.rint(255 * picture[::-1]), np.uint8)


def _frame_edits(grid: Grid, stack: Stack) -> Grid:
    reach = Rect.enclose(each.bounds for each in stack.find_reaching(grid.bounds)).clip(grid.bounds)
    view = grid.bounds
    if reach.meets(view):
        view = reach.grow(max(reach.size) / 8 + 8 * grid.diagonal).clip(view)
    cell = (max(view.size) or 1) / (_SIDE - 1)
    rows, cols = Grid.cover(view, (cell, cell)).shape
    return Grid((max(rows, 2), max(cols, 2)), (cell, cell), (view.west, view.south))


def _shade(heights: Heights, grid: Grid) -> Floats:
    samples = grid.samples(grid.whole)
    light = (compute_normals(heights, samples.xs, samples.ys) @ _SUN).clip(0, 1)
    return np.where(np.isnan(heights)[..., None], _NO_DATA, 0.15 + 0.85 * light[..., None])
