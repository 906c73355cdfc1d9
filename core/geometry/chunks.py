"""Compare the points of two lines with one another, but only where they lie near."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Indices, Places, portions

#: The points in a chunk.
SIZE = 16
_PAIRS_AT_ONCE = 1 << 17


class Chunks:
    """Some of a line's points, in order and in runs, each with a circle that holds it."""

    def __init__(self, points: Places, index: Indices) -> None:
        #: (chunks, SIZE). The last is filled up with its last point.
        self.members = np.pad(index, (0, -len(index) % SIZE), mode="edge").reshape(-1, SIZE)
        own = points[self.members]
        self._middles = own.mean(axis=1)
        self._radii = np.abs(own - self._middles[:, None]).max(axis=1)

    def near(self, other: "Chunks", gap: float) -> tuple[Indices, Indices]:
        """The pairs of its chunks and the other's that may have points within `gap`."""
        pairs = []
        for part in portions(np.full(len(self._radii), len(other._radii)), _PAIRS_AT_ONCE):
            apart = np.abs(self._middles[part, None] - other._middles) - other._radii
            ours, theirs = np.nonzero(apart <= self._radii[part, None] + gap)
            pairs.append((ours + part.start, theirs))
        ours, theirs = np.concatenate(pairs, axis=1)
        return ours, theirs

    def point_pairs(
        self, other: "Chunks", ours: Indices, theirs: Indices
    ) -> Iterator[tuple[Indices, Indices]]:
        """Every pair of points in some pairs of chunks, a portion at a time."""
        for part in portions(np.full(len(ours), SIZE**2), _PAIRS_AT_ONCE):
            one, two = self.members[ours[part], :, None], other.members[theirs[part], None, :]
            one, two = np.broadcast_arrays(one, two)
            yield one, two
