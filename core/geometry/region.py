"""Bounds on the plan: one rectangle, or a region of many where one would cover a shape badly."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..kernels.boxes import chain_boxes, clip_boxes, enclose_sides, enclose_within, find_meeting
from ..kernels.lines import measure_stations

#: A line or a set of points gets about this many rectangles at most.
_MOST_BOXES = 128
#: Each rectangle round loose points holds at least this many.
_FEWEST_POINTS = 64
_OUTWARD = np.array([-1.0, -1.0, 1.0, 1.0])


class Rect(NamedTuple):
    """An axis-aligned rectangle in metres, border included. The empty one is `NOWHERE`."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, points: Floats) -> "Rect":
        """The bounding box of (n, 2+) points."""
        return cls.around_places(points[:, 0], points[:, 1])

    @classmethod
    def around_places(cls, x: Floats, y: Floats) -> "Rect":
        x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
        return cls(*enclose_sides(x, y, x, y, len(x))[0].tolist()) if len(x) else NOWHERE

    @classmethod
    def enclose(cls, rects: Iterable["Rect"]) -> "Rect":
        west, south, east, north = zip(NOWHERE, *rects, strict=True)
        return cls(min(west), min(south), max(east), max(north))

    @property
    def size(self) -> tuple[float, float]:
        return self.east - self.west, self.north - self.south

    def grow(self, by: float) -> "Rect":
        return Rect(self.west - by, self.south - by, self.east + by, self.north + by)

    def meets(self, other: "Rect") -> bool:
        across = self.west <= other.east and other.west <= self.east
        return across and self.south <= other.north and other.south <= self.north

    def clip(self, to: "Rect") -> "Rect":
        if not self.meets(to):
            return NOWHERE
        west, south = max(self.west, to.west), max(self.south, to.south)
        return Rect(west, south, min(self.east, to.east), min(self.north, to.north))

    def find_meeting(self, rects: Floats) -> Indices:
        """Return the rows of an (n, 4) array of rectangles that meet this one."""
        return find_meeting(rects, np.array([self], np.float64))


NOWHERE = Rect(math.inf, math.inf, -math.inf, -math.inf)
EVERYWHERE = Rect(-math.inf, -math.inf, math.inf, math.inf)


def merge_rects(rects: Iterable[Rect]) -> list[Rect]:
    """Replace rectangles that overlap with their bounds, so that no place is computed twice."""
    apart: list[Rect] = []
    for rect in rects:
        if rect == NOWHERE:
            continue
        while touching := [other for other in apart if other.meets(rect)]:
            apart = [other for other in apart if other not in touching]
            rect = Rect.enclose([rect, *touching])
        apart.append(rect)
    return apart


class Region:
    """The union of some rectangles: the rows of `boxes`. The empty one is `NOTHING`."""

    def __init__(self, boxes: Floats) -> None:
        self.boxes = boxes
        self._bounds: Rect | None = None

    @classmethod
    def of(cls, rects: Iterable[Rect]) -> "Region":
        sides = chain.from_iterable(rect for rect in rects if rect != NOWHERE)
        return cls(np.fromiter(sides, float).reshape(-1, 4))

    @classmethod
    def join(cls, regions: Iterable["Region"]) -> "Region":
        listed = [each for each in regions if len(each.boxes)] or [NOTHING]
        return listed[0] if len(listed) == 1 else cls(np.concatenate([r.boxes for r in listed]))

    @classmethod
    def along(cls, points: Floats, within: float, link: float = 0.0) -> "Region":
        """A chain of rectangles, no shorter than `link`, that holds all `within` a line's reach."""
        if not len(points):
            return NOTHING
        stations = measure_stations(points)
        link = max(link, 2 * within, stations[-1] / _MOST_BOXES, 1e-6)
        return cls(chain_boxes(points, stations, link)).grow(within)

    @classmethod
    def around(cls, x: Floats, y: Floats) -> "Region":
        """Rectangles that hold some places. They are tight if neighbouring places lie close."""
        return cls(enclose_sides(x, y, x, y, max(len(x) // _MOST_BOXES, _FEWEST_POINTS)))

    def __iter__(self) -> Iterator[Rect]:
        return map(Rect._make, self.boxes.tolist())

    @property
    def bounds(self) -> Rect:
        self._bounds = self._bounds or Rect(*enclose_within(self.boxes, *EVERYWHERE))
        return self._bounds

    @property
    def area(self) -> float:
        """The sum of the rectangles' areas, in which overlaps count more than once."""
        return float((self.boxes[:, 2:] - self.boxes[:, :2]).prod(axis=1).sum())

    def grow(self, by: float) -> "Region":
        return Region(self.boxes + by * _OUTWARD) if by else self

    def within(self, rect: Rect) -> Rect:
        """Return the bounds of the part that lies in `rect`, or `NOWHERE` if no part does."""
        clipped = self.bounds.clip(rect)
        if len(self.boxes) == 1 or clipped in (self.bounds, NOWHERE):
            return clipped
        return Rect(*enclose_within(self.boxes, *rect))

    def trim(self, to: "Region", growths: Floats | None = None) -> "Region":
        """Cut each rectangle down to the bounds of the part of `to` that lies in it.

        `growths` has a length for each rectangle, by which `to` counts as grown for that one.
        """
        return Region(clip_boxes(self.boxes, to.boxes, growths))

    def reaches(self, rect: Rect) -> bool:
        return self.within(rect) != NOWHERE

    def find_meeting(self, rects: Floats, growth: float = 0.0) -> Indices:
        """Return the rows of an (n, 4) array of rectangles that come within `growth` of this."""
        return find_meeting(rects, self.boxes, growth)

    def meets(self, other: "Region") -> bool:
        if not self.bounds.meets(other.bounds):
            return False
        return len(self.boxes) == len(other.boxes) == 1 or len(self.find_meeting(other.boxes)) > 0


NOTHING = Region(np.empty((0, 4)))
