"""Parts of the plan that one rectangle would cover badly, such as a long diagonal road."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from ..arrays import Floats, Indices
from ..kernels.boxes import bound_within, chain_boxes, clip_boxes, enclose_sides, find_meeting
from .lines import stations_of
from .rect import NOWHERE, Rect

#: A line gets about this many rectangles at most.
_MOST_LINKS = 128
#: Loose points get a rectangle for no fewer than so many.
_FEWEST_POINTS = 64
_EVERYWHERE = -math.inf, -math.inf, math.inf, math.inf
_OUTWARD = np.array([-1.0, -1.0, 1.0, 1.0])


class Region:
    """The union of some rectangles: the rows of `boxes`, as (west, south, east, north)."""

    def __init__(self, boxes: Floats) -> None:
        self.boxes = boxes
        self._bounds: Rect | None = None

    @classmethod
    def of(cls, rects: Iterable[Rect]) -> "Region":
        return cls(
            np.fromiter(chain.from_iterable(r for r in rects if r != NOWHERE), float).reshape(-1, 4)
        )

    @classmethod
    def joining(cls, regions: Iterable["Region"]) -> "Region":
        listed = [each for each in regions if len(each.boxes)] or [NOTHING]
        return listed[0] if len(listed) == 1 else cls(np.concatenate([r.boxes for r in listed]))

    @classmethod
    def along(cls, points: Floats, within: float, link: float = 0.0) -> "Region":
        """A chain of rectangles, no shorter than `link`, with all that is `within` of a line."""
        if not len(points):
            return NOTHING
        stations = stations_of(points)
        link = max(link, 2 * within, stations[-1] / _MOST_LINKS, 1e-6)
        return cls(chain_boxes(points, stations, link)).grown(within)

    @classmethod
    def around(cls, x: Floats, y: Floats) -> "Region":
        """Rectangles that hold some places, of which neighbours lie close together."""
        return cls(enclose_sides(x, y, x, y, max(len(x) // _MOST_LINKS, _FEWEST_POINTS)))

    def __iter__(self) -> Iterator[Rect]:
        return map(Rect._make, self.boxes.tolist())

    @property
    def bounds(self) -> Rect:
        self._bounds = self._bounds or Rect(*bound_within(self.boxes, *_EVERYWHERE))
        return self._bounds

    @property
    def area(self) -> float:
        """That of all its rectangles, overlaps and all."""
        return float((self.boxes[:, 2:] - self.boxes[:, :2]).prod(axis=1).sum())

    def grown(self, by: float) -> "Region":
        return Region(self.boxes + by * _OUTWARD) if by else self

    def within(self, rect: Rect) -> Rect:
        """The bounds of the part that lies in `rect`; `NOWHERE` if none does."""
        clipped = self.bounds.clipped(rect)
        if len(self.boxes) == 1 or clipped in (self.bounds, NOWHERE):
            return clipped
        return Rect(*bound_within(self.boxes, *rect))

    def trimmed(self, to: "Region", growth: Floats | None = None) -> "Region":
        """Each rectangle cut down to the bounds of the part of `to` that lies in it.

        For each rectangle, `to` counts as grown by its `growth`.
        """
        return Region(clip_boxes(self.boxes, to.boxes, growth))

    def reaches(self, rect: Rect) -> bool:
        return self.within(rect) != NOWHERE

    def among(self, rects: Floats, growth: float = 0.0) -> Indices:
        """Which rows of an (n, 4) array of rectangles meet it, if it is grown."""
        return find_meeting(rects, self.boxes, growth)

    def meets(self, other: "Region") -> bool:
        if not self.bounds.meets(other.bounds):
            return False
        return len(self.boxes) == len(other.boxes) == 1 or len(self.among(other.boxes)) > 0


NOTHING = Region(np.empty((0, 4)))
