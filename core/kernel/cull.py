"""Pass over the ground that a sloped bank is sure to leave alone.

A bank's reach is set by its deepest cut or highest fill, so along most of a road it has met the
ground long before. One look from the middle of each unit of samples shows where.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Heights
from ..geometry.edges import Edges
from .search import Batch

#: Room for rounding, in metres.
_SURE = 1e-3

#: Given the least and greatest distances of some units, which of them a caller has no use for.
Skip = Callable[[Floats, Floats], Flags]


class Clamp(NamedTuple):
    """Flat heights, and the slopes between which a footprint, raised by `lift`, holds them."""

    ground: Heights
    lift: float
    cut: float
    fill: float
    skip: Skip | None = None


@dataclass(frozen=True)
class Cull:
    clamp: Clamp
    edges: Edges
    #: The height of each of the edges' points.
    z: Floats
    #: Whether edges count as if they ran on, which they do for smooth joins.
    run_on: bool
    #: How far from the edges' half-width the bank starts.
    margin: float = 0.0
    #: How far the footprint's rim may lie above or below `z`.
    swing: float = 0.0

    @cached_property
    def _grade(self) -> float:
        return self.edges.steepest(self.z)

    def __call__(self, batch: Batch) -> Flags:
        """Which of a batch's units may have a sample that is not between the slopes."""
        edges, edge, (xs, ys, index) = self.edges, batch.edge, batch.group
        west, east = xs[0, 0], np.fmax.reduce(xs[0])
        south, north = ys[0, 0], np.fmax.reduce(ys[:, 0])
        radius = np.hypot(east - west, north - south) / 2
        along, across = edges.project(edge, (west + east) / 2, (south + north) / 2)
        away = np.sqrt(edges.squared_distance(edge, along, across)) - self.margin
        distance = (away - edges.widest[edge]).min(axis=0) - radius
        heights_faced = edges.value_at(edges.facing(edge, along, run_on=self.run_on), self.z)
        spread = self._grade * radius + (self.swing + _SURE)

        ground, lift, cut, fill, skip = self.clamp
        heights = ground.take(index.reshape(-1, len(radius)), mode="clip")
        under = heights.max(axis=0) < heights_faced.min(axis=0) + lift - spread + distance * cut
        over = heights.min(axis=0) > heights_faced.max(axis=0) + lift + spread - distance * fill
        settled = under & over
        if skip:
            furthest = (away - edges.narrowest[edge]).min(axis=0) + radius
            settled |= skip(distance - _SURE, furthest + _SURE)
        return np.asarray(~settled)
