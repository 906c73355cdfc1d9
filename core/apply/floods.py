"""Floods: water at one level, wherever the terrain inside an outline is lower.

A flood has no shore of its own. Whoever needs the shore compares the finished terrain with the
level, so the shore follows every edit. All that a flood does to heights is to dig a bed, which a
heightmap needs if its sea is flat. The bed is dug in the bare ground, before any other edit,
wherever the flood is in the stack. So what is built in the water stands on the bed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Heights
from ..geometry.region import Region
from ..kernels.banks import Cover
from ..kernels.blocks import Blocks, list_places
from ..kernels.compiling import F
from ..kernels.grids import Placing, interpolate_spline
from .footprints import Footprint
from .marks import Marks, join_marks, mark, mark_squares

#: A bed is marked in squares of this many of its nodes a side.
_SQUARE = 16


@dataclass(frozen=True, eq=False)
class Bed:
    """The least depths of a flood, at the nodes of a grid."""

    placing: Placing
    #: Its outermost nodes lie beyond all the ground that is dug.
    depths: Heights
    #: Ground that is no further than this above the water's level counts as flooded.
    awash: float

    @property
    def marks(self) -> Marks:
        return join_marks(mark(self.awash), mark_squares(self.depths[None], self.placing, _SQUARE))


@dataclass(frozen=True, eq=False)
class Hinterland:
    """How far the bare ground is from a flood's open water, at the nodes of a grid."""

    placing: Placing
    distances: Heights

    def measure(self, x: Floats, y: Floats) -> Heights:
        """Return the distances at some places. Beyond the grid they are those at its border."""
        (west, south, dx, dy), (rows, cols) = self.placing, self.distances.shape
        x = x.clip(west + dx, west + (cols - 2) * dx)
        y = y.clip(south + dy, south + (rows - 2) * dy)
        return np.asarray(interpolate_spline(self.distances[None], self.placing, x, y)[0])

    @property
    def marks(self) -> Marks:
        return mark_squares(self.distances[None], self.placing, _SQUARE)


@dataclass(frozen=True, eq=False)
class Flood:
    level: float
    #: The water lies within this.
    outline: Footprint
    bed: Bed | None = None
    #: Only paint needs this, to keep beaches near the shore.
    hinterland: Hinterland | None = None

    def cover(self, blocks: Blocks, ground: Heights | None) -> Cover:
        """Its footprint is the flooded `ground`, and has the heights of the bed."""
        distance = self.outline.measure(blocks, 0.0).ravel()
        height = np.full(distance.size, self.level, F)
        if ground is not None:
            distance[~(ground <= F(self.level + (self.bed.awash if self.bed else 0)))] = np.inf
        if self.bed:
            x, y, index = list_places(blocks, (distance == 0).astype(F))
            height[index] -= interpolate_spline(self.bed.depths[None], self.bed.placing, x, y)[0]
        return Cover(distance, height)

    @property
    def region(self) -> Region:
        return self.outline.region

    @cached_property
    def identity(self) -> tuple[float, int, bool]:
        """It is equal for floods that differ only by the ground that they lie on."""
        return self.level, self.outline.marks.total(), self.bed is None

    @cached_property
    def marks(self) -> Marks:
        parts = self.bed, self.hinterland
        return join_marks(mark("flood", self.level), *(each.marks for each in parts if each))
