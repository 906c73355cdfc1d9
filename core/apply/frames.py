"""The frame that an edit's pattern is drawn in."""

import math
from typing import NamedTuple

from ..arrays import Floats
from ..edits.shapes import Anchor
from ..field.samples import Cloud

#: It is turned from the anchor by these degrees, so that its grids do not line up with the cells.
_ASKEW = 26.0


class Frame(NamedTuple):
    x: float
    y: float
    cos: float
    sin: float

    @classmethod
    def at(cls, anchor: Anchor) -> "Frame":
        angle = math.radians(anchor[2] + _ASKEW)
        # Rounded, so that the last bit of a platform's sine has no say.
        return cls(*anchor[:2], round(math.cos(angle), 12), round(math.sin(angle), 12))

    def local(self, x: Floats, y: Floats) -> Cloud:
        x, y = x - self.x, y - self.y
        return Cloud(x * self.cos + y * self.sin, y * self.cos - x * self.sin)

    def world(self, x: Floats, y: Floats) -> Cloud:
        cos, sin = self.cos, self.sin
        return Cloud(self.x + (x * cos - y * sin), self.y + (y * cos + x * sin))
