"""Parts of the plan that one rectangle would cover badly, such as a long diagonal road."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

import numpy as np

from ..arrays import Flags, Floats, Indices, rows_and_cols
from .edges import stations_of
from .lines import divided
from .rect import NOWHERE, Rect

#: A line gets about this many rectangles at most.
_MOST_LINKS = 128
#: So many rectangles are sooner gone through in Python than handed to numpy.
_FEW = 32
_OUTWARD = np.array([-1.0, -1.0, 1.0, 1.0])


class Region:
    """The union of some rectangles: the rows of `boxes`, as (west, south, east, north)."""

    def __init__(self, boxes: Floats) -> None:
        self.boxes = boxes

    @classmethod
    def of(cls, rects: Iterable[Rect]) -> "Region":
        return cls(
            np.fromiter(chain.from_iterable(r for r in rects if r != NOWHERE), float).reshape(-1, 4)
        )

    @classmethod
    def joining(cls, regions: Iterable["Region"]) -> "Region":
        return cls(np.concatenate([np.empty((0, 4)), *(region.boxes for region in regions)]))

    @classmethod
    def along(cls, points: Floats, within: float, link: float = 0.0) -> "Region":
        """A chain of rectangles, no shorter than `link`, with all that is `within` of a line."""
        if len(points) == 1:
            return cls.of([Rect.around(points).grown(within)])
        points, stations = points[:, :2], stations_of(points)
        link = max(link, 2 * within, stations[-1] / _MOST_LINKS)
        if (stations[1:] - stations[:-1]).max() > link:
            points = divided(points, link)
            stations = stations_of(points)
        links = np.floor(stations[:-1] / link)
        starts = np.concatenate([[True], links[1:] != links[:-1]]).nonzero()[0]
        # By x and by y, since numpy is slow on rows as short as a point.
        plan = np.ascontiguousarray(points.T)
        low = np.minimum.reduceat(np.minimum(plan[:, :-1], plan[:, 1:]), starts, axis=1)
        high = np.maximum.reduceat(np.maximum(plan[:, :-1], plan[:, 1:]), starts, axis=1)
        return cls(np.concatenate([low - within, high + within]).T)

    @classmethod
    def of_cells(cls, rect: Rect, marked: Flags) -> "Region":
        """The marked cells of a grid over `rect`, whose row 0 is the south."""
        row, col = np.nonzero(np.diff(marked, axis=1, prepend=False, append=False))
        runs = np.column_stack([col[::2], row[::2], col[1::2], row[::2] + 1])
        return cls(runs * np.tile(np.divide(rect.size, marked.shape[::-1]), 2) + rect[:2] * 2)

    def __iter__(self) -> Iterator[Rect]:
        return map(Rect._make, self.boxes.tolist())

    @cached_property
    def bounds(self) -> Rect:
        return _bounds(self.boxes)

    @property
    def area(self) -> float:
        """That of all its rectangles, overlaps and all."""
        return float((self.boxes[:, 2:] - self.boxes[:, :2]).prod(axis=1).sum())

    def grown(self, by: Floats | float) -> "Region":
        """Grow every rectangle by one length, or each by its own."""
        return Region(self.boxes + np.multiply.outer(by, _OUTWARD))

    def within(self, rect: Rect) -> Rect:
        """The bounds of the part that lies in `rect`; `NOWHERE` if none does."""
        clipped = self.bounds.clipped(rect)
        if len(self.boxes) == 1 or clipped == self.bounds:
            return clipped
        return _bounds(self.boxes[rect.among(self.boxes)]).clipped(rect)

    def trimmed(self, to: "Region") -> "Region":
        """Each rectangle cut down to the bounds of the part of `to` that lies in it."""
        own, other = rows_and_cols(np.flatnonzero(self.meetings(to)), len(to.boxes))
        ours, theirs = self.boxes[own], to.boxes[other]
        starts = np.flatnonzero(np.diff(own, prepend=-1))
        low = np.minimum.reduceat(np.maximum(ours, theirs)[:, :2], starts)
        high = np.maximum.reduceat(np.minimum(ours, theirs)[:, 2:], starts)
        return Region(np.hstack([low, high]))

    def reaches(self, rect: Rect) -> bool:
        return rect.meets(self.bounds) and (len(self.boxes) == 1 or len(rect.among(self.boxes)) > 0)

    def among(self, rects: Floats) -> Indices:
        """Which rows of an (n, 4) array of rectangles meet it."""
        near = self.bounds.among(rects)
        return near[self.meetings(Region(rects[near])).any(axis=0)]

    def meetings(self, other: "Region") -> Flags:
        """Whether each of its rectangles, by row, meets each of the other's, by column."""
        ours, theirs = self.boxes.T[:, :, None], np.ascontiguousarray(other.boxes.T)
        east_west = (ours[0] <= theirs[2]) & (ours[2] >= theirs[0])
        return np.asarray(east_west & (ours[1] <= theirs[3]) & (ours[3] >= theirs[1]))

    def meets(self, other: "Region") -> bool:
        if not self.bounds.meets(other.bounds):
            return False
        if len(self.boxes) == len(other.boxes) == 1:
            return True
        return len(self.among(other.boxes)) > 0


NOTHING = Region.of([])


def _bounds(boxes: Floats) -> Rect:
    if not len(boxes):
        return NOWHERE
    if len(boxes) > _FEW:
        sides = np.ascontiguousarray(boxes.T)
        return Rect(*sides[:2].min(axis=1).tolist(), *sides[2:].max(axis=1).tolist())
    west, south, east, north = boxes.T.tolist()
    return Rect(min(west), min(south), max(east), max(north))
