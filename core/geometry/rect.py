"""Rectangles on the ground plan."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices
from ..kernels.boxes import enclose_sides, find_meeting


class Rect(NamedTuple):
    """An axis-aligned rectangle in metres, border included."""

    west: float
    south: float
    east: float
    north: float

    @classmethod
    def around(cls, points: Floats) -> "Rect":
        """The bounds of (n, 2+) points; `NOWHERE` for none."""
        return cls.around_places(points[:, 0], points[:, 1])

    @classmethod
    def around_places(cls, x: Floats, y: Floats) -> "Rect":
        x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
        return cls(*enclose_sides(x, y, x, y, len(x))[0].tolist()) if len(x) else NOWHERE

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
        return find_meeting(rects, np.array([self], np.float64))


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
