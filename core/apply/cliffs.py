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
from .footprints import fill_lanes
from .marks import Marks, join_marks, mark
from .relief import Relief

#: Octaves of noise, each as a spacing and a strength: for the height of the rim, and of the scree.
_SADDLES, _NOTCHES = ((3.3, 0.7),), ((1.1, 0.4), (0.4, 0.12))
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


class End(NamedTuple):
    """An end of the line, and the length over which the cliff grows from there."""

    x: float
    y: float
    ramp: float


@dataclass(frozen=True, eq=False)
class Cliff(Relief):
    #: From the lowest up.
    tiers: Sequence[Tier]
    #: One of Shapely's polygons, outside which the tiers have no faces that show.
    zone: Any
    ends: Sequence[End]
    #: How far the footprint's edge is from the line.
    half_width: float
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
        places, away = Cloud(x, y), distances.take(index)
        # The rim dips here and there. Behind it, the top is calm.
        near = F(self.size) / (F(self.size) + away * away / F(self.size))
        dips = self._make_noise(places, _SADDLES, 0) + near * self._make_noise(places, _NOTCHES, 4)
        made = 1 - F(0.5 * self.roughness) * ease((F(0.4) - dips).clip(0, 1))
        for end in self.ends:
            # This is zero wherever the end is the nearest place of the line.
            along = np.hypot(x - end.x, y - end.y).astype(F) - away - F(self.half_width)
            made *= ease((along / F(end.ramp)).clip(0, 1))
        share.ravel()[index] *= made
        return heights, share

    def paint(self, blocks: Blocks) -> dict[str, Lanes]:
        return {}

    def _measure(self, blocks: Blocks) -> tuple[Lanes, Lanes]:
        """Return the shares of the cliff's height that the rock and the scree have."""
        apron = F(_SCREE_RUN * self.scree * self.height)
        reach = self.run + 2.5 * float(apron)
        rock, away = fill_lanes(blocks, 0), fill_lanes(blocks, np.inf)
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
        ledges = [shapely.boundary(self._slice(0.0))]
        for top, shape, _ in self.tiers:
            ledges.append(shapely.boundary(shapely.difference(shape, self._slice(top))))
        lines = shapely.get_parts(shapely.intersection(ledges, self.zone))
        points, line = shapely.get_coordinates(lines, return_index=True)
        return np.asarray(np.stack([points[:-1], points[1:]], axis=1)[line[:-1] == line[1:]])

    def _slice(self, level: float) -> Any:
        """Return the polygon within which the rock is higher than some share of its height."""
        return shapely.union_all(
            [
                shapely.buffer(shape, (top - level) * self.run, quad_segs=_ARC)
                for top, shape, _ in self.tiers
                if top > level
            ]
        )

    @cached_property
    def marks(self) -> Marks:
        tiers = [(each.top, each.area.marks.total()) for each in self.tiers]
        sizes = (
            self.ends,
            self.half_width,
            self.height,
            self.run,
            self.scree,
            self.roughness,
            self.size,
        )
        return join_marks(mark(tiers, sizes, self.seed, self.frame))
