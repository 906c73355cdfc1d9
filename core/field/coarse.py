"""Every so many samples of some ground, for a quick look at a wide area."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Heights
from .grid import AtHand, Grid, Ground, Window

#: From this stride on, it is quicker to read only the rows that are kept.
_BY_ROWS = 8


@dataclass(frozen=True)
class Coarse:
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
        if isinstance(self.ground, AtHand):
            heights, scale, lift = self.ground.view()
            kept = heights[first : last + 1 : stride, slice(*cols, stride)]
            return (kept.astype(np.float64) * scale + lift).astype(np.float32)
        if stride < _BY_ROWS:
            return self.ground.read(Window(first, last + 1, *cols))[::stride, ::stride].copy()
        rows = (Window(row, row + 1, *cols) for row in range(first, last + 1, stride))
        return np.array([self.ground.read(row)[0, ::stride] for row in rows])
