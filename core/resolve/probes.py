"""Places spread evenly over a region, for averages and volumes that owe nothing to the cells.

There is one in each square of a lattice, shifted by multiples of the golden ratio. So no two lie
on one line along an axis, and a straight edge that moves takes them in one by one.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats, Indices
from ..field.grid import Grid
from ..field.samples import Cloud
from ..geometry.rect import Rect
from ..geometry.region import Region
from .survey import windows_over

_GOLDEN = (math.sqrt(5) - 1) / 2


def probes_over(region: Region, spacing: float) -> Iterator[Cloud]:
    """Each stands for `spacing` squared. They move with the region, and some lie just outside."""
    if not (spacing > 0 and len(region.boxes)):
        return
    west, south, east, north = region.bounds
    x, y = (west + east) / 2, (south + north) / 2
    cols, rows = (math.ceil(side / 2 / spacing) + 1 for side in region.bounds.size)
    corner = x - cols * spacing, y - rows * spacing
    grid = Grid((2 * rows + 1, 2 * cols + 1), (spacing, spacing), corner)
    region = region.grown(spacing / 2)
    for window in windows_over(region, grid):
        inside = np.zeros(window.shape, bool)
        for box in region.boxes[Region.of([grid.rect_of(window)]).among(region.boxes)].tolist():
            inside[grid.window_of(Rect(*box)).clipped(window).within(window)] = True
        row, col = np.nonzero(inside)
        row, col = row + (window.row_start - rows), col + (window.col_start - cols)
        if len(row):
            yield Cloud(x + (col + _shift(row)) * spacing, y + (row + _shift(col)) * spacing)


def _shift(numbers: Indices) -> Floats:
    """It is an odd function, so a symmetric shape has its probes' centre at its own."""
    turns = numbers * _GOLDEN
    return np.asarray(turns - np.rint(turns))
