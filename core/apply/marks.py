"""The one way to know what is dirty.

Everything that heights are computed from is a *mark*: a hash of its numbers, and the box where it
lies. An edge is a mark, and so is a junction or a disc of a bank. Settings are a mark that lies
everywhere. Two versions of an edit can differ only near the marks that one has and the other lacks.
A fingerprint is a sum of the same marks, so it cannot disagree with that comparison.
"""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, fingerprint, make_flags
from ..geometry.region import EVERYWHERE, Rect, Region
from ..kernels.compiling import Hashes, SingleStack
from ..kernels.grids import Placing
from ..kernels.hashes import hash_rows, number_alike


class Marks(NamedTuple):
    #: (n, 4) and (n,).
    boxes: Floats
    hashes: Hashes

    def total(self, rect: Rect | None = None) -> int:
        """Return one hash of all the marks, or of those that meet a rectangle."""
        hashes = self.hashes if rect is None else self.hashes[rect.find_meeting(self.boxes)]
        return int(hashes.sum())

    def compare(self, other: "Marks") -> Region:
        """Return the boxes of the marks that only one of the two has."""
        both, split = join_marks(self, other), len(self.hashes)
        numbers, firsts = number_alike(both.hashes)
        ours, theirs = (make_flags(it, len(firsts)) for it in (numbers[:split], numbers[split:]))
        return Region(both.boxes.compress((ours != theirs)[numbers], axis=0))


def mark(*values: object, box: Rect = EVERYWHERE) -> Marks:
    """Make one mark of some arrays and plain values."""
    return Marks(np.array([box], np.float64), _hash_values(values))


def mark_rows(boxes: Floats, table: Floats, *shared: object) -> Marks:
    """Make a mark of each row of a table. The `shared` values count as part of every row."""
    hashes = hash_rows(table)
    return Marks(boxes, hashes ^ _hash_values(shared) if shared else hashes)


def mark_squares(tables: SingleStack, placing: Placing, side: int) -> Marks:
    """Make a mark of each square of `side` nodes of some tables, felt for two spacings round."""
    rows, cols = (-(-count // side) for count in tables.shape[1:])
    whole = np.zeros((len(tables), rows * side, cols * side))
    whole[:, : tables.shape[1], : tables.shape[2]] = tables
    squares = whole.reshape(-1, rows, side, cols, side).transpose(1, 3, 0, 2, 4)
    firsts = np.indices((rows, cols))[::-1].reshape(2, -1).T * side
    boxes = np.hstack([firsts - 2, firsts + side + 1]) * np.tile(placing[2:], 2)
    boxes += np.tile(placing[:2], 2)
    return mark_rows(boxes, np.hstack([boxes, squares.reshape(len(boxes), -1)]))


def join_marks(*several: Marks) -> Marks:
    boxes, hashes = zip(*several, strict=True)
    return Marks(np.concatenate(boxes), np.concatenate(hashes))


def _hash_values(values: Sequence[object]) -> Hashes:
    separated = [part for value in values for part in (value, b",")]
    return np.frombuffer(fingerprint(*separated), np.uint64, count=1)


def find_unmatched(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[slice, slice]]:
    """Compare two lists. Return each part of `old` to replace, with the part of `new` to put there.

    With one item changed, added or removed, no Python code runs for the others.
    """
    if len(old) == len(new):
        places = list(compress(count(), map(ne, old, new)))
        if {old[place] for place in places}.isdisjoint(new[place] for place in places):
            return [(slice(place, place + 1),) * 2 for place in places]
    shared = min(len(old), len(new))
    head = next(compress(count(), map(ne, old, new)), shared)
    tail = min(next(compress(count(), map(ne, old[::-1], new[::-1])), shared), shared - head)
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], False)
    return [
        (slice(head + a, head + b), slice(head + c, head + d))
        for kind, a, b, c, d in middle.get_opcodes()
        if kind != "equal"
    ]
