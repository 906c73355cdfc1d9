"""Cliffs: tiers of rock with ledges between them, and scree at their foot.

A cliff is a corridor's blend that is made on one side only. Each *tier* is a polygon that holds all
of the high side, with a top at some share of the cliff's height and steep sides. The rock is the
highest of them at each place. Their outlines wander, so a lower tier stands out as a ledge here,
and is hidden there. A face is flat along each edge of an outline, and so takes few triangles.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Heights, Lanes
from ..field.samples import Cloud
from ..kernels.blocks import Blocks, list_places
from ..kernels.compiling import F
from ..kernels.noise import add_noise, make_key, quantise_places
from ..kernels.scalars import ease
from .areas import AreaFootprint
from .branching import PatternFrame
from .marks import Marks, join_marks, mark
from .relief import Relief

#: Octaves of noise, each as a spacing and a strength: for the height of the rim, and of the scree.
_RIM = (2.7, 0.5), (0.9, 0.2), (0.3, 0.05)
_FANS = (1.1, 1.5), (0.37, 0.45)
#: On average, the scree runs out over this many times its height.
_SCREE_RUN = 2.4
#: The rounded corners of a face's foot have this many segments to a quarter of a circle.
_ARC = 4


class Tier(NamedTuple):
    #: The share of the cliff's height that its top lies at.
    top: float
    #: One of Shapely's polygons, and the same to measure samples against.
    shape: Any
    area: AreaFootprint


@dataclass(frozen=True, eq=False)
class Cliff(Relief):
    #: From the lowest up.
    tiers: Sequence[Tier]
    #: One of Shapely's polygons, outside which the tiers have no faces that show.
    zone: Any
    #: The cliff's usual height, and how far a face of that height runs on the plan.
    height: float
    run: float
    #: The share of the height that the scree usually hides.
    scree: float
    roughness: float
    size: float
    seed: int
    frame: PatternFrame

    def shape(self, blocks: Blocks, distances: Lanes, heights: Lanes) -> tuple[Lanes, Lanes]:
        rock, scree = self._measure(blocks)
        share = rock + scree * (1 - rock)
        x, y, index = list_places(blocks, (share * (distances < np.inf)).ravel())
        dips = F(0.5) - self._make_noise(Cloud(x, y), _RIM, 0)
        share.ravel()[index] *= 1 - F(0.5 * self.roughness) * dips.clip(0, 1)
        return heights, share

    def paint(self, blocks: Blocks) -> dict[str, Lanes]:
        return {}

    def _measure(self, blocks: Blocks) -> tuple[Lanes, Lanes]:
        """Return the shares of the cliff's height that the rock and the scree have."""
        apron = F(_SCREE_RUN * self.scree * self.height)
        reach = self.run + 2.5 * float(apron)
        rock, away = np.zeros(1, F), np.full(1, np.inf, F)
        for top, _, area in self.tiers:
            distance = area.measure(blocks, reach)
            rock = np.maximum(rock, F(top) - distance / F(self.run))
            away = np.minimum(away, distance - F(top * self.run))
        scree = np.zeros_like(rock)
        if self.scree:
            x, y, index = list_places(blocks, ((away < 2 * apron) & (rock < 1)).astype(F).ravel())
            fans = 2 * ease((F(0.5) + self._make_noise(Cloud(x, y), _FANS, 1) / 2).clip(0, 1))
            left = np.maximum(fans - np.maximum(away.take(index), 0) / apron, 0)
            # The slope is straight under the rock, and curves into the ground at its toe.
            scree.ravel()[index] = F(1.5 * self.scree) * left * left / (left + F(0.5))
        return rock, np.minimum(scree, 1)

    def _make_noise(
        self, places: Cloud, octaves: Sequence[tuple[float, float]], key: int
    ) -> Heights:
        steps = quantise_places(*self.frame.to_local(*places.axes).axes, self.size)
        noise = np.zeros(places.size, F)
        for octave, (share, strength) in enumerate(octaves):
            add_noise(steps, share, make_key(self.seed, key, octave), strength, noise)
        return noise

    def trace_folds(self) -> Floats:
        """Each ledge is what the higher tiers leave bare of a tier's top. It folds all round."""
        ledges = []
        for at, (top, shape, _) in enumerate(
            [Tier(0.0, self.zone, self.tiers[0].area), *self.tiers]
        ):
            above = [
                shapely.buffer(each.shape, (each.top - top) * self.run, quad_segs=_ARC)
                for each in self.tiers[at:]
            ]
            bare = shapely.union_all(above)
            ledges.append(shapely.boundary(shapely.difference(shape, bare) if top else bare))
        lines = shapely.get_parts(shapely.intersection(ledges, self.zone))
        points, line = shapely.get_coordinates(lines, return_index=True)
        return np.asarray(np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]])

    @cached_property
    def marks(self) -> Marks:
        tiers = [(each.top, each.area.marks.total()) for each in self.tiers]
        sizes = self.height, self.run, self.scree, self.roughness, self.size
        return join_marks(mark(tiers, sizes, self.seed, self.frame))
