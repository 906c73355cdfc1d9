"""Rectangles on the ground plan."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from ..arrays import Floats, Indices


class Rect(NamedTuple):
    """An axis-aligned rectangle in metres, border included."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, points: Floats) -> "Rect":
        """The bounds of (n, 2+) points; `NOWHERE` for none."""
        if not len(points):
            return NOWHERE
        x, y = points[:, 0], points[:, 1]
        return cls(float(x.min()), float(y.min()), float(x.max()), float(y.max()))

    @classmethod
    def enclosing(cls, rects: Iterable["Rect"]) -> "Rect":
        west, south, east, north = zip(NOWHERE, *rects, strict=True)
        return cls(min(west), min(south), max(east), max(north))

    @property
    def size(self) -> tuple[float, float]:
        return self.east - self.west, self.north - self.south

    def grown(self, by: float) -> "Rect":
        return Rect(self.west - by, self.south - by, self.east + by, self.north + by)

    def meets(self, other: "Rect") -> bool:
        return (
            self.west <= other.east
            and other.west <= self.east
            and self.south <= other.north
            and other.south <= self.north
        )

    def clipped(self, to: "Rect") -> "Rect":
        if not self.meets(to):
            return NOWHERE
        return Rect(
            max(self.west, to.west),
            max(self.south, to.south),
            min(self.east, to.east),
            min(self.north, to.north),
        )

    def among(self, rects: Floats) -> Indices:
        """Which rows of an (n, 4) array of rectangles meet this one."""
        meets = rects[:, 0] <= self.east
        meets &= rects[:, 1] <= self.north
        meets &= rects[:, 2] >= self.west
        meets &= rects[:, 3] >= self.south
        return meets.nonzero()[0]


NOWHERE = Rect(math.inf, math.inf, -math.inf, -math.inf)


def merged(rects: Iterable[Rect]) -> list[Rect]:
    """Replace rectangles that overlap with their bounds, so that no place is computed twice."""
    apart: list[Rect] = []
    for rect in rects:
        if rect == NOWHERE:
            continue
        while touching := [other for other in apart if other.meets(rect)]:
            apart = [other for other in apart if other not in touching]
            rect = Rect.enclosing([rect, *touching])
        apart.append(rect)
    return apart
