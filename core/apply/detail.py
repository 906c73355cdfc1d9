"""The ground without its fine detail, so that a blend can put that detail back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Heights, fingerprint
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region

#: A block has a say in the ground so many blocks around it.
FELT = 4


@dataclass(frozen=True, eq=False)
class Smoothed:
    """The mean heights of blocks of the terrain. NaN where one is not whole, or not needed."""

    #: The middle of block (0, 0) of the terrain, and the sides of a block.
    origin: tuple[float, float]
    side: tuple[float, float]
    #: The column and row of the first of `means`.
    first: tuple[int, int]
    means: Heights

    def at(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Heights by a quadratic spline, and a trust in them that fades to 0 towards a NaN."""
        (col, east), (row, north) = (self._weights(axis, each) for axis, each in enumerate((x, y)))
        layers, across = self._layers.reshape(2, -1), self.means.shape[1]
        start = row * across + col
        values = np.zeros((2, len(x)))
        for down, by_row in enumerate(north):
            for right, by_col in enumerate(east):
                values += layers.take(start + (down * across + right), axis=1) * (by_row * by_col)
        return values[0], values[1]

    def fingerprint_within(self, rect: Rect) -> bytes:
        low, high = np.floor((np.reshape(rect, (2, 2)) - self.origin) / self.side).astype(int)
        start = np.maximum(low - FELT, self.first)
        return fingerprint(self.side, start, self._part(start, high + FELT + 2))

    def difference(self, other: "Smoothed") -> Region:
        """Where both are needed, they give the same outside this. Their blocks must be alike."""
        start = np.maximum(self.first, other.first)
        stop = np.minimum(*(np.add(each.first, each.means.shape[::-1]) for each in (self, other)))
        if (stop <= start).any():
            return NOTHING
        ours, theirs = (each._part(start, stop) for each in (self, other))
        corners = (np.array([start, stop]) - 0.5) * self.side + self.origin
        changed = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
        return Region.of_cells(Rect(*corners.ravel()), changed).grown(FELT * max(self.side))

    def _part(self, start: Floats, stop: Floats) -> Heights:
        (west, south), (east, north) = np.maximum(np.array([start, stop]) - self.first, 0)
        return self.means[south:north, west:east]

    @cached_property
    def _layers(self) -> Floats:
        trusted = ~np.isnan(self.means)
        for axis in 0, 0, 1, 1:  # far enough in that no spline with any trust takes in a NaN
            trusted = trusted & np.roll(trusted, 1, axis) & np.roll(trusted, -1, axis)
        return np.array([np.nan_to_num(self.means), trusted], dtype=np.float64)

    def _weights(self, axis: int, values: Floats) -> tuple[Floats, list[Floats]]:
        """The first of the three blocks along an axis that have a say, and their weights."""
        place = (values - self.origin[axis]) / self.side[axis] + 0.5
        whole = np.floor(place)
        part, first = place - whole, whole.astype(np.intp) - 1 - self.first[axis]
        weights = [(1 - part) ** 2 / 2, 0.5 + part * (1 - part), part * part / 2]
        return first.clip(0, self.means.shape[1 - axis] - 3), weights
