"""Cliffs: tiers of rock with ledges between them, and scree at their foot.

A cliff is a corridor's blend that is made on one side only. Each *tier* is a polygon that holds all
of the high side, with a top at some share of the cliff's height and steep sides. The rock is the
highest of them at each place. Their outlines wander, so a lower tier stands out as a ledge here,
and is hidden there. A face is flat along each edge of an outline, and so takes few triangles.

Heights count in shares of the cliff's own, so that it stands on any ground.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Heights, Lanes, ramp
from ..field.samples import Cloud
from ..geometry.polygons import segments_of
from ..kernels.blocks import Blocks, list_places
from ..kernels.compiling import F
from .areas import AreaFootprint
from .footprints import Footprint, fill_lanes
from .marks import Marks, mark
from .patterns import Pattern
from .relief import Relief

#: How far a face runs on the plan for each metre of its height, and how far scree does.
FACE_RUN, SCREE_RUN = 0.22, 1.4
#: Scree curves into the ground over this share of the cliff's height.
_TOE = 0.05
#: Octaves of noise, as a spacing in feature sizes and a strength. Saddles lower all of the top, and
#: notches only the rim.
_SADDLES, _NOTCHES = ((3.3, 0.6),), ((1.1, 0.3), (0.35, 0.1))
#: At full roughness, they take away at most this share of the height.
_DIPS = 0.4
#: Scree is bare where it is this share of the height deep, give or take noise of these octaves.
_BARE, _TONGUES = 0.12, ((0.45, 1.3), (0.15, 0.7))
#: An end runs out over a length that grows by this much for each metre behind the line.
_SPLAY = 0.6
#: The rounded corners of a face's foot have this many segments to a quarter of a circle.
_ARC = 3


class Tier(NamedTuple):
    #: The height of its top, as a share of the cliff's.
    top: float
    #: One of Shapely's polygons, and the same to measure samples against.
    shape: Any
    area: AreaFootprint


@dataclass(frozen=True, eq=False)
class Cliff(Relief):
    line: Footprint
    #: The cliff's usual height, in metres.
    height: float
    #: From the lowest up.
    tiers: Sequence[Tier]
    #: (n, 3): the x, y and top of each cone of scree.
    cones: Floats
    #: (n, 3): the x and y of each end of the line, and the length over which the cliff grows there.
    ends: Floats
    #: One of Shapely's polygons, outside which the tiers have no faces that show.
    zone: Any
    pattern: Pattern
    roughness: float
    run_out: float = 0.0
    is_crowded: bool = False

    def shape(self, blocks: Blocks, distances: Lanes, heights: Lanes) -> tuple[Lanes, Lanes]:
        rock, scree = self._measure(blocks)
        share = rock + scree * (1 - rock)
        x, y, index = list_places(blocks, (share * (distances < np.inf)).ravel())
        places, away = Cloud(x, y), distances.take(index) + F(self.line.half_width)
        share.ravel()[index] *= self._dip_top(places, away) * fade_ends(self.ends, places, away)
        return heights, share

    def paint(self, blocks: Blocks) -> dict[str, Lanes]:
        """Faces need no paint, since all ground that is so steep is rock."""
        rock, scree = self._measure(blocks)
        x, y, index = list_places(blocks, (scree * (rock == 0)).ravel())
        places, shares = Cloud(x, y), fill_lanes(blocks, 0)
        away = self.line.measure(blocks, 4 * self.height).take(index) + F(self.line.half_width)
        depths = scree.take(index) * fade_ends(self.ends, places, away)
        # Grass creeps up it from the toe, in tongues.
        depths *= 1 + self.pattern.make_noise(places, _TONGUES, 5)
        shares.ravel()[index] = ramp(depths, 0, _BARE)
        return {"scree": shares}

    def _measure(self, blocks: Blocks) -> tuple[Lanes, Lanes]:
        """Return the heights of the rock and of the scree, which rests on it."""
        run, rock, scree = FACE_RUN * self.height, fill_lanes(blocks, 0), fill_lanes(blocks, 0)
        for top, _, area in self.tiers:
            np.maximum(rock, F(top) - area.measure(blocks, top * run) / F(run), out=rock)
        run = SCREE_RUN * self.height
        radii = (self.cones[:, 2:] + _TOE) * run
        boxes = np.hstack([self.cones[:, :2] - radii, self.cones[:, :2] + radii])
        x, y, index = list_places(blocks, (1 - rock).ravel())
        piles = np.full(len(index), -_TOE, F)
        for at in Cloud(x, y).bounds.find_meeting(boxes).tolist():
            east, north, top = self.cones[at].tolist()
            np.maximum(piles, top - _measure_from(east, north, x, y) / F(run), out=piles)
        eased = np.minimum(piles + F(_TOE), F(2 * _TOE))
        scree.ravel()[index] = np.maximum(piles, eased * eased / F(4 * _TOE)).clip(0, 1)
        return rock, scree

    def _dip_top(self, places: Cloud, away: Heights) -> Heights:
        """Return the share of its height that the cliff has, at places so far `away` from it."""
        pattern, away = self.pattern, away / F(self.pattern.size)
        swells = pattern.make_noise(places, _NOTCHES, 0) / (1 + away * away)
        swells += pattern.make_noise(places, _SADDLES, 1)
        return np.asarray(1 - F(_DIPS * self.roughness) * ramp(F(0.35) - swells))

    def trace_folds(self) -> Floats:
        """Each ledge is what the higher tiers leave bare of a tier's top. It folds all round."""
        ledges = [shapely.difference(shape, self._slice(top)) for top, shape, _ in self.tiers]
        rims = shapely.intersection(shapely.boundary([self._slice(0.0), *ledges]), self.zone)
        return segments_of(rims)

    def _slice(self, level: float) -> Any:
        """Return the polygon within which the rock is higher than some level."""
        run = FACE_RUN * self.height
        higher = (each for each in self.tiers if each.top > level)
        sides = [shapely.buffer(it.shape, (it.top - level) * run, quad_segs=_ARC) for it in higher]
        return shapely.union_all([shapely.Polygon(), *sides])

    @cached_property
    def marks(self) -> Marks:
        tiers = [(each.top, each.area.marks.total()) for each in self.tiers]
        settings = self.height, self.pattern, self.roughness
        return mark(tiers, self.cones, self.ends, settings)


def fade_ends(ends: Floats, places: Cloud, away: Heights | np.float32) -> Heights:
    """Return how far a cliff has grown from its `ends`, at places so far `away` from its line."""
    share = np.ones(places.size, F)
    for x, y, length in ends.tolist():
        # Beside a straight line this is the way along it. It is zero wherever the end is nearest.
        to_end = _measure_from(x, y, *places.axes)
        along = np.sqrt(np.maximum(to_end * to_end - away * away, 0))
        # Behind a line that curls, that way grows ever faster, and would leave a steep scar.
        share *= ramp(along / (F(length) + F(_SPLAY) * away))
    return share


def _measure_from(east: float, north: float, x: Floats, y: Floats) -> Heights:
    """`np.hypot` is slower, and its last bit differs between platforms."""
    across, along = (x - east).astype(F), (y - north).astype(F)
    return np.asarray(np.sqrt(across * across + along * along))
