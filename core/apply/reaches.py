"""A sloped bank's reach, for each stretch of a corridor.

A stretch is a square of the plan that the corridor's line runs through. Unlike a length along the
line, a square stays where it is when the line is changed elsewhere.

Each stretch gives its reach to the squares' corners around it, and places between corners are
interpolated. So a bank never ends in a wall, along the road or between the legs of a switchback.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, fingerprint, portions
from ..geometry.rect import Rect
from ..geometry.region import Region
from .banks import faded

_PAIRS_AT_ONCE = 1 << 17


@dataclass(frozen=True, eq=False)
class Reaches:
    #: A corner of the squares, and their sides.
    origin: tuple[float, float]
    side: tuple[float, float]
    #: How far from the middle of its square a stretch's footprint can lie.
    slack: float
    #: For each stretch: the x and y of that middle, how far its slopes are true, and their reach.
    table: Floats

    def share(self, x: Floats, y: Floats, distance: Floats) -> Floats:
        """How much of the bank is made at some places: 1 where it is true, 0 past its reach."""
        return faded(distance, *self.at(x, y))

    def at(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """At some places, how far the slopes are true, and their reach."""
        u, v = (x - self.origin[0]) / self.side[0], (y - self.origin[1]) / self.side[1]
        col, row = np.floor(u), np.floor(v)
        u, v, west, south = u - col, v - row, col.min(), row.min()
        cols = int(col.max() - west) + 2
        place = ((row - south) * cols + (col - west)).astype(np.intp)
        needed = np.zeros(place.max() + cols + 2, dtype=bool)
        needed[place] = True
        needed[1:] |= needed[:-1].copy()
        needed[cols:] |= needed[:-cols].copy()
        corners, tables = np.flatnonzero(needed), np.zeros((2, len(needed)))
        tables[:, corners] = self._at_corners(corners % cols + west, corners // cols + south)

        def between(table: Floats) -> Floats:
            rise = np.diff(table)
            low, high = (table[s:].take(place) + u * rise[s:].take(place) for s in (0, cols))
            return np.asarray(low + v * (high - low))

        return between(tables[0]), between(tables[1])

    def furthest_in(self, rect: Rect) -> float:
        """The greatest reach anywhere in a rectangle."""
        return float(self.table[rect.among(self._region.boxes), 3].max(initial=0))

    def around(self, footprint: Region) -> Region:
        """The region of a footprint, each part of it grown as far as its bank may reach."""
        boxes, reach = footprint.boxes[:, None], self.table[:, 3]
        ours = self._region.grown(reach).boxes
        meets = (boxes[..., 0] <= ours[:, 2]) & (boxes[..., 2] >= ours[:, 0])
        meets &= (boxes[..., 1] <= ours[:, 3]) & (boxes[..., 3] >= ours[:, 1])
        return footprint.grown((meets * reach).max(axis=1))

    def fingerprint_within(self, rect: Rect) -> bytes:
        return fingerprint(self._layout, self.table[rect.among(self._region.boxes)])

    def difference(self, other: "Reaches") -> Region:
        """Outside this, the two give the same shares."""
        if self._layout != other._layout:
            return Region.joining([self._region, other._region])
        ours, theirs = (each.table.view("V32").ravel().tolist() for each in (self, other))
        shared = set(ours).intersection(theirs)
        return Region.joining(
            Region(each._region.boxes[[row not in shared for row in rows]])
            for each, rows in ((self, ours), (other, theirs))
        )

    @property
    def _layout(self) -> tuple[object, ...]:
        return self.origin, self.side, self.slack

    @cached_property
    def _radii(self) -> tuple[Floats, Floats]:
        """How far from its middle each stretch keeps the slopes true, and lets them fade out."""
        diagonal, reach = math.hypot(*self.side), self.table[:, 3]
        true = self.slack + reach + diagonal
        return true, true + reach / 2 + diagonal / 2

    @cached_property
    def _region(self) -> Region:
        """For each stretch, where it makes any difference."""
        return Region(self.table[:, [0, 1, 0, 1]]).grown(self._radii[1] + max(self.side))

    def _at_corners(self, col: Floats, row: Floats) -> Floats:
        x, y = self.origin[0] + col * self.side[0], self.origin[1] + row * self.side[1]
        values = np.empty((2, len(x)))
        for part in portions(np.full(len(x), len(self.table)), _PAIRS_AT_ONCE):
            rect = Rect.around(np.column_stack([x[part], y[part]]))
            near = rect.among(self._region.boxes)[:, None]
            squared = (x[part] - self.table[near, 0]) ** 2 + (y[part] - self.table[near, 1]) ** 2
            for layer, radius in enumerate(self._radii):
                given = (squared <= radius[near] ** 2) * self.table[near, 2 + layer]
                values[layer, part] = given.max(axis=0, initial=0)
        return values
