"""The one way to know what is dirty.

Everything that heights are computed from is a *mark*: a hash of its numbers, and a box where it
lies. An edge is one, and so is a junction or a disc of a bank. Two versions of an edit can differ
only near the marks that one has and the other lacks.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.compiling import Hashes
from ..kernels.hashes import flag_missing, hash_rows


class Marks(NamedTuple):
    boxes: Floats
    hashes: Hashes

    @classmethod
    def of_rows(cls, boxes: Floats, table: Floats) -> "Marks":
        return cls(boxes, hash_rows(table))

    @classmethod
    def of_one(cls, rect: Rect, fingerprint: bytes) -> "Marks":
        return cls(np.array([rect], np.float64), np.frombuffer(fingerprint[:8], np.uint64) | _ONE)

    @classmethod
    def joining(cls, several: Iterable["Marks"]) -> "Marks":
        boxes, hashes = zip(NO_MARKS, *several, strict=True)
        return cls(np.concatenate(boxes), np.concatenate(hashes))

    def total(self, rect: Rect | None = None) -> int:
        """One hash of them all, or of those that meet a rectangle."""
        hashes = self.hashes if rect is None else self.hashes[rect.among(self.boxes)]
        return int(hashes.sum())

    def difference(self, other: "Marks") -> Region:
        """The boxes of the marks that only one of the two has."""
        pairs = (self, other), (other, self)
        return Region.joining(
            Region(one.boxes.compress(flag_missing(one.hashes, two.hashes), axis=0))
            for one, two in pairs
            if len(one.hashes)
        )


_ONE = np.uint64(1)
NO_MARKS = Marks(np.empty((0, 4)), np.empty(0, np.uint64))
