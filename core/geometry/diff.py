"""Compare two versions of a list or a line, to find the little that changed."""

from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne

import numpy as np

from ..arrays import Flags, Floats


def unmatched(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[slice, slice]]:
    """The parts of `old` to replace, in order, and the parts of `new` that replace them.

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


def changed_points(old: Floats, new: Floats) -> tuple[Flags, Flags]:
    """For each of two lines, which points are the ends of an edge that the other does not have."""
    shared = min(len(old), len(new))
    differs = (old[:shared] != new[:shared]).any(axis=1)
    if len(old) == len(new):
        changed = np.convolve(differs, np.ones(3, dtype=bool))[1:-1].astype(bool)
        return changed, changed
    head = int(np.append(differs, True).argmax())
    from_end = (old[-shared:] != new[-shared:]).any(axis=1)[::-1]
    tail = min(int(np.append(from_end, True).argmax()), shared - head)
    in_old, in_new = np.zeros(len(old), dtype=bool), np.zeros(len(new), dtype=bool)
    for changed in in_old, in_new:
        changed[max(head - 1, 0) : len(changed) - tail + 1] = True
    return in_old, in_new
