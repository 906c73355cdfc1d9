"""What sets the bank of a river or a lake apart from any other: how it fills."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Heights
from ..kernels.banks import Cover
from ..kernels.blocks import Blocks
from ..kernels.compiling import F
from ..kernels.scalars import ease
from .floods import Flood
from .marks import Marks, mark

#: A shoulder rises above the water by at most this share of its width.
_RISE = 1 / 8


@dataclass(frozen=True, eq=False)
class Waterside:
    #: The floods that the water runs into. None of the ground that they cover is raised.
    floods: Sequence[Flood]
    #: Where the ground lies below the water, the bank has a shoulder of this width. Otherwise it
    #: would fall away from the water's very edge.
    shoulder: float

    def adjust(self, cover: Cover, blocks: Blocks, ground: Heights) -> Cover:
        """Return the cover of some samples, given their flat `ground` heights."""
        height, distance = cover.height, cover.distance
        for flood in self.floods:
            if (is_raised := (ground <= F(flood.level)) & (height > ground)).any():
                is_raised &= flood.outline.measure(blocks, 0.0).ravel() == 0
                height = np.where(is_raised, ground, height)
        # A shoulder holds the bank back near the water, and lifts it into a low hump.
        is_low = (distance > 0) & (distance < F(self.shoulder)) & (height > ground)
        if not len(at := np.flatnonzero(is_low)):
            return cover._replace(height=height)
        height, worn = height.copy(), (cover.worn if len(cover.worn) else distance).copy()
        out = distance[at] / F(self.shoulder)
        worn[at] *= ease(out)
        hump = F(6.75) * out * (1 - out) * (1 - out)  # which peaks at 1, a third of the way out
        height[at] += hump * np.minimum(height[at] - ground[at], F(_RISE * self.shoulder))
        return cover._replace(height=height, worn=worn)

    @property
    def marks(self) -> Marks:
        return mark(self.shoulder, *(each.identity for each in self.floods))
