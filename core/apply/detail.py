"""The ground without its fine detail, so that a blend can put that detail back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Heights
from ..field.samples import Cloud
from ..geometry.region import Region
from ..kernels.grids import Placing, interpolate_spline
from .marks import Marks

#: A square has a say in the ground so many squares around it.
FELT = 4


@dataclass(frozen=True, eq=False)
class Smoothed:
    """The mean heights of squares of the terrain. NaN where one is not whole, or not needed."""

    #: The middle of square (0, 0) of the terrain, and the sides of a square.
    placing: Placing
    #: The column and row of the first of `means`.
    first: tuple[int, int]
    means: Heights

    def at(self, places: Cloud) -> tuple[Heights, Heights]:
        """Heights by a quadratic spline, and a trust in them that fades to 0 towards a NaN."""
        # Counted from the terrain's own corner, so that the table's extent has no say in the bits.
        x, y, dx, dy = self.placing
        cols, rows = (places.x - x) / dx, (places.y - y) / dy
        table = Placing(float(self.first[0]), float(self.first[1]), 1.0, 1.0)
        heights, trust = interpolate_spline(self._layers, table, cols, rows)
        return heights, trust

    @property
    def marks(self) -> Marks:
        row, col = np.nonzero(~np.isnan(self.means))
        table = np.column_stack([col + self.first[0], row + self.first[1], self.means[row, col]])
        middles = self.placing[:2] + table[:, :2] * self.placing[2:]
        felt = Region(np.hstack([middles, middles])).grown((FELT + 0.5) * max(self.placing[2:]))
        return Marks.of_rows(felt.boxes, table)

    @cached_property
    def _layers(self) -> Heights:
        trusted = ~np.isnan(self.means)
        for axis in 0, 0, 1, 1:  # far enough in that no spline with any trust takes in a NaN
            trusted = trusted & np.roll(trusted, 1, axis) & np.roll(trusted, -1, axis)
        return np.array([np.nan_to_num(self.means), trusted], dtype=np.float32)
