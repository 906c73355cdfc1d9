"""An even ramp across a narrow gap, to an earlier footprint or between the legs of a hairpin.

The gap is filled with links from one side to the other. On them a sample counts as being at the
very edge of the footprint, so the bank takes its target height there. And that height goes over
from the footprint's own to that of the far side. Each link has a weight, which fades out as the
gap widens, so no ramp is ever switched on or off.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Indices, Lanes, fingerprint
from ..field.samples import take_blocks
from ..geometry.region import Region
from ..kernels.banks import Bank
from ..kernels.blocks import Blocks
from ..kernels.links import Links, share_links
from ..kernels.scalars import ON_EDGE, ease
from .footprints import Footprint
from .junctions import Surface, share_by_nearness
from .marks import Marks

_F = np.float32
#: No sample within the widest gap of a link is further than so many times that from either side.
_SPAN = 2.5


@dataclass(frozen=True, eq=False)
class Infill:
    #: The far side. It is None in a hairpin.
    surface: Surface | None
    links: Links
    #: The widest gap. A ramp's open end has its bank within this distance of the links.
    width: float
    #: The far side has a say in the heights within this distance of itself and of the links.
    spread: float

    @cached_property
    def region(self) -> Region:
        """That of its links."""
        return Region(self.links.index.groups)

    @property
    def reach(self) -> float:
        """How far from the footprint a sample can be, and yet count as nearer."""
        return _SPAN * self.width

    def marks(self, place: int) -> Marks:
        """As the infill at that place among its edit's."""
        bounds = self.region.bounds.grown(self.spread)
        far_side = self.surface and self.surface.fingerprint_near(bounds, self.spread)
        whole = fingerprint(far_side, place, self.width, self.spread, self.links.step)
        own = Marks.of_rows(
            Region(self.links.index.boxes).grown(self.spread).boxes, self.links.table
        )
        return own._replace(hashes=own.hashes ^ np.frombuffer(whole[:8], np.uint64) << np.uint64(1))


class Ramps:
    """An edit's infill at some blocks, whose samples lie some distances `beside` its footprint."""

    def __init__(self, infills: Sequence[Infill], blocks: Blocks, beside: Lanes) -> None:
        self._blocks, self._beside = blocks, beside
        #: The distances from the footprint that the samples count as being at.
        self.distances = beside.copy()
        self._says: list[tuple[Infill, Indices, Lanes]] = []
        for infill in infills:
            if len(rows := infill.region.among(blocks.boxes, infill.spread)):
                own, some = beside[rows], take_blocks(blocks, rows)
                share, say = share_links(infill.links, some, own, infill.width, infill.spread)
                # The ramp is a bank and no part of the footprint, so it stays just off that.
                shortened = np.maximum(own * np.maximum(1 - share, _F(1e-9)), _F(2 * ON_EDGE))
                self.distances[rows] = np.minimum(self.distances[rows], shortened)
                self._says.append((infill, rows, ease(say)))

    def blend_in(self, own: Footprint, distances: Lanes, heights: Lanes) -> None:
        """Lead the `heights` over into those of the far sides, where `distances` are finite."""
        totals = np.zeros_like(heights)
        for infill, rows, say in self._says:
            blocks, spread = take_blocks(self._blocks, rows), infill.spread
            say = np.where(distances[rows] < np.inf, say, _F(0))
            beside = np.minimum(self._beside[rows], _F(spread))
            if surface := infill.surface:
                gap, total = surface.plan.measure(blocks, spread), totals[rows]
                say *= ease((2 - gap * _F(2 / spread)).clip(0, 1))
                weight, totals[rows] = share_by_nearness(say, gap, beside, total), total
                far_side, bank, reach = surface.shape, surface.bank, spread
            else:  # between two stretches of one line, the joins of a wide blend make an even ramp
                weight = say * np.minimum(beside * _F(8 / infill.width), 1)
                far_side, bank, reach = own.plain, Bank(2 * infill.width), infill.reach + spread
            theirs, _ = far_side.face(blocks, np.where(weight > 0, _F(0), _F(np.inf)), reach, bank)
            heights[rows] += weight * (theirs - heights[rows])
