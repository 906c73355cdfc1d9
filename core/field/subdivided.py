"""The triangles of a ground, read at other samples than its own."""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Heights
from .grid import Grid, Ground, Window, interpolate


@dataclass(frozen=True, eq=False)
class Triangulated:
    """The heights that the triangles of `ground` have at the samples of `grid`."""

    ground: Ground
    grid: Grid

    def read(self, window: Window) -> Heights:
        lattice = self.grid.samples(window)
        x, y = (each.ravel() for each in np.meshgrid(lattice.xs, lattice.ys))
        return interpolate(self.ground, x, y).astype(np.float32).reshape(window.shape)


def subdivided(ground: Ground, spacing: float) -> Ground:
    """The same surface, with its cells halved until they are no larger than `spacing`."""
    grid = ground.grid
    if not 0 < spacing < max(grid.cell_size):
        return ground
    parts = 2 ** math.ceil(math.log2(max(grid.cell_size) / spacing))
    (rows, cols), (dx, dy) = ((count - 1) * parts + 1 for count in grid.shape), grid.cell_size
    return Triangulated(ground, Grid((rows, cols), (dx / parts, dy / parts), grid.origin))
