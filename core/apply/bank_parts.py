"""What resolving may add to a bank: a daylight line, infill, and the ground's own detail.

Each is plain numbers with marks, and `Grading.cover` applies them. `roughness` has the fourth part.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Heights, Indices, Lanes
from ..field.samples import Cloud, take_blocks
from ..geometry.region import Region
from ..kernels.banks import Bank
from ..kernels.blocks import Blocks
from ..kernels.boxes import GROUP
from ..kernels.compiling import F
from ..kernels.daylight import Discs
from ..kernels.grids import Placing, interpolate_spline
from ..kernels.links import Links, share_links
from ..kernels.scalars import ON_EDGE, ease
from .footprints import Footprint
from .junctions import EarlierFootprint, share_by_nearness
from .marks import Marks, mark_rows

#: A square of smoothed ground affects the bank for this many squares around it.
FELT = 4
#: A sample that is within the widest gap of a link is within this many such gaps of both sides.
_SPAN = 2.5


@dataclass(frozen=True, eq=False)
class Daylight:
    """The ground that a sloped bank may change: all between the footprint and its daylight line.

    Each cross-section claims the disc that it is the diameter of, with some to spare. Together the
    discs cover the bank. A deep cut on one side claims nothing on the other, nor further along, so
    whatever stands beyond the line is left alone, however steep.
    """

    #: The cross-sections, and how far out along each the slope meets the ground.
    sections: Floats
    toes: Floats
    discs: Discs
    #: For each disc, how far from the footprint it goes.
    disc_reaches: Floats
    #: Out to this distance, the bank is made whatever the discs say.
    always: float
    limit: float
    #: How far the line could move, with the discs still covering all of the bank.
    spare: float

    @cached_property
    def reach(self) -> float:
        return min(float(self.disc_reaches.max(initial=self.always)), self.limit)

    @cached_property
    def berth(self) -> float:
        """The limit, or else the reach rounded up, so that a change in one place stays there."""
        if not self.reach:
            return 0.0
        return self.limit if self.limit < math.inf else 2.0 ** math.ceil(math.log2(self.reach))

    @property
    def region(self) -> Region:
        return Region(self.discs.tree.groups)

    @property
    def reaches(self) -> Floats:
        """For each box of the region, how far from the footprint the bank goes there."""
        starts = np.arange(0, len(self.disc_reaches), GROUP)
        return np.minimum(np.maximum.reduceat(self.disc_reaches, starts), self.limit)

    @property
    def marks(self) -> Marks:
        return mark_rows(self.discs.tree.boxes, self.discs.table)


@dataclass(frozen=True, eq=False)
class Infill:
    """An even ramp across a narrow gap, to an earlier footprint or between the legs of a hairpin.

    The gap is filled with links from one side to the other. On them a sample counts as being at the
    very edge of the footprint, so the bank takes its target height there. That height goes over
    from the footprint's own to that of the far side. Each link has a weight, which fades out as the
    gap widens, so no ramp is ever switched on or off.
    """

    #: The far side. It is None in a hairpin.
    earlier: EarlierFootprint | None
    links: Links
    #: The widest gap. The bank of a ramp's open end lies within this distance of the links.
    width: float
    #: The far side affects the heights within this distance of itself and of the links.
    spread: float

    @cached_property
    def region(self) -> Region:
        """The region of the links."""
        return Region(self.links.tree.groups)

    @property
    def reach(self) -> float:
        """How far from the footprint a sample can be, and yet count as nearer."""
        return _SPAN * self.width

    def make_marks(self, place: int) -> Marks:
        """`place` is the infill's index among its edit's, since their order matters."""
        bounds = self.region.bounds.grow(self.spread)
        far_side = self.earlier and self.earlier.hash_near(bounds, self.spread)
        boxes = Region(self.links.tree.boxes).grow(self.spread).boxes
        sizes = place, self.width, self.spread, self.links.step
        return mark_rows(boxes, self.links.table, far_side, sizes)


class Ramps:
    """An edit's infills at some blocks, whose samples lie some distances `beside` its footprint."""

    def __init__(self, infills: Sequence[Infill], blocks: Blocks, beside: Lanes) -> None:
        self._blocks, self._beside = blocks, beside
        #: The distances from the footprint that the samples count as being at.
        self.distances = beside.copy()
        #: Each infill that is near, the rows of its blocks, and how much its far side counts there.
        self._says: list[tuple[Infill, Indices, Lanes]] = []
        for infill in infills:
            if len(rows := infill.region.find_meeting(blocks.boxes, infill.spread)):
                own, some = beside[rows], take_blocks(blocks, rows)
                share, say = share_links(infill.links, some, own, infill.width, infill.spread)
                # A ramp is a bank and no part of the footprint, so its distance stays above zero.
                shortened = np.maximum(own * np.maximum(1 - share, F(1e-9)), F(2 * ON_EDGE))
                self.distances[rows] = np.minimum(self.distances[rows], shortened)
                self._says.append((infill, rows, ease(say)))

    def blend_in(self, own: Footprint, distances: Lanes, heights: Lanes) -> None:
        """Lead the `heights` over into those of the far sides, where `distances` are finite."""
        totals = np.zeros_like(heights)
        for infill, rows, say in self._says:
            blocks, spread = take_blocks(self._blocks, rows), infill.spread
            say = np.where(distances[rows] < np.inf, say, F(0))
            beside = np.minimum(self._beside[rows], F(spread))
            if earlier := infill.earlier:
                gap, total = earlier.plan.measure(blocks, spread), totals[rows]
                say *= ease((2 - gap * F(2 / spread)).clip(0, 1))
                weight, totals[rows] = share_by_nearness(say, gap, beside, total), total
                far_side, bank, reach = earlier.shape, earlier.bank, spread
            else:  # between two stretches of one line, the joins of a wide blend make an even ramp
                weight = say * np.minimum(beside * F(8 / infill.width), 1)
                far_side, bank, reach = own.plain, Bank(2 * infill.width), infill.reach + spread
            theirs, _ = far_side.face(blocks, np.where(weight > 0, F(0), F(np.inf)), reach, bank)
            heights[rows] += weight * (theirs - heights[rows])


@dataclass(frozen=True, eq=False)
class Smoothed:
    """The terrain as mean heights of squares. A blend can put back the detail that this lacks."""

    #: The middle of the terrain's square (0, 0), and the sides of a square.
    placing: Placing
    #: The column and row of the first of `means`.
    first: tuple[int, int]
    #: This is NaN where a square is not whole, or not needed.
    means: Heights

    def at(self, places: Cloud) -> tuple[Heights, Heights]:
        """Return heights on a quadratic spline, and a trust in them that fades to 0 near a NaN."""
        # Counted from the terrain's own corner, so that the table's extent does not affect bits.
        x, y, dx, dy = self.placing
        cols, rows = (places.x - x) / dx, (places.y - y) / dy
        table = Placing(float(self.first[0]), float(self.first[1]), 1.0, 1.0)
        heights, trust = interpolate_spline(self._tables, table, cols, rows)
        return heights, trust

    @property
    def marks(self) -> Marks:
        row, col = np.nonzero(~np.isnan(self.means))
        table = np.column_stack([col + self.first[0], row + self.first[1], self.means[row, col]])
        middles = self.placing[:2] + table[:, :2] * self.placing[2:]
        felt = Region(np.hstack([middles, middles])).grow((FELT + 0.5) * max(self.placing[2:]))
        return mark_rows(felt.boxes, table)

    @cached_property
    def _tables(self) -> Heights:
        trusted = ~np.isnan(self.means)
        for axis in 0, 0, 1, 1:  # far enough in that no spline with any trust takes in a NaN
            trusted = trusted & np.roll(trusted, 1, axis) & np.roll(trusted, -1, axis)
        return np.array([np.nan_to_num(self.means), trusted], dtype=np.float32)
