"""Sort samples into the squares of a coarse grid."""

import numpy as np

from ..arrays import Floats, Indices, flagged, rows_and_cols
from .samples import Samples


class Squares:
    """The squares that hold some samples, of which there is at least one.

    The grid has a corner at `origin`, so a sample is in the same square among any others.
    """

    def __init__(
        self,
        samples: Samples,
        index: Indices,
        origin: tuple[float, float],
        side: tuple[float, float],
    ) -> None:
        self._on_axes = i, j = samples.on_axes(index)
        self._axes = [(samples.axes[axis] - origin[axis]) / side[axis] for axis in (0, 1)]
        col, row = (np.floor(axis).astype(np.intp) for axis in self._axes)
        west, south = col.min(), row.min()
        across = int(col.max() - west) + 1
        places, which = numbered(((row - south) * across).take(j) + (col - west).take(i))
        #: For each sample, which of the squares it is in.
        self.which = which
        row, col = rows_and_cols(places, across)
        #: For each square, its place in the grid.
        self.row, self.col = row + south, col + west

    def within(self, some: Indices) -> tuple[Floats, Floats]:
        """Where some of the samples lie in their squares, east and north, from 0 to 1."""
        u, v = (
            (axis - np.floor(axis)).take(index.take(some))
            for axis, index in zip(self._axes, self._on_axes, strict=True)
        )
        return u, v

    def between(self, corners: Floats, some: Indices) -> Floats:
        """Interpolate values with the axes (layer, row, column, square), at some of the samples."""
        (u, v), own = self.within(some), corners.take(self.which.take(some), axis=3)
        south, north = (own[:, row, 0] + u * (own[:, row, 1] - own[:, row, 0]) for row in (0, 1))
        return np.asarray(south + v * (north - south))

    def nodes(self, some: Indices, steps: int) -> tuple[Floats, Floats, Indices]:
        """Cut the sides of some squares into so many steps. Neighbours share their nodes.

        Return the nodes, as columns and rows of the grid, and the (row, column, square) of each.
        """
        col, row, step = self.col[some] * steps, self.row[some] * steps, np.arange(steps + 1)
        west, south = col.min(), row.min()
        across = int(col.max() - west) + steps + 1
        first = (row - south) * across + (col - west)
        places, which = numbered((step[:, None] * across + step)[:, :, None] + first)
        row, col = rows_and_cols(places, across)
        return (col + west) / steps, (row + south) / steps, which


def numbered(places: Indices) -> tuple[Indices, Indices]:
    """As `np.unique` with its inverse, but with no sorting if the places are near to zero."""
    size = int(places.max()) + 1
    if size > 64 * places.size:
        distinct, which = np.unique(places, return_inverse=True)
        return distinct, which.reshape(places.shape)
    distinct, numbers = np.flatnonzero(flagged(places, size)), np.empty(size, dtype=np.intp)
    numbers[distinct] = np.arange(len(distinct))
    return distinct, numbers.take(places)
