"""Gradings in order: applying them, and finding where two stacks differ."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from .arrays import Heights, fingerprint
from .grading import Grading
from .grid import Grid, Ground, Window
from .rect import Rect
from .samples import Samples


class Stack:
    """Gradings, each of which lies on top of those before it."""

    def __init__(self, gradings: Iterable[Grading] = ()) -> None:
        #: It may be appended to.
        self.gradings = list(gradings)
        self._bounds = np.empty((16, 4))
        self._indexed = 0

    def meeting(self, rect: Rect) -> list[Grading]:
        """The gradings that reach into `rect`, in order."""
        count = len(self.gradings)
        if self._indexed < count:
            if count > len(self._bounds):
                self._bounds = np.resize(self._bounds, (2 * count, 4))
            self._bounds[self._indexed : count] = [g.bounds for g in self.gradings[self._indexed :]]
            self._indexed = count
        return [self.gradings[index] for index in rect.among(self._bounds[:count])]

    def apply(self, samples: Samples, heights: Heights) -> None:
        """Change `heights`, of the samples' shape, in place."""
        for grading in self.meeting(samples.bounds):
            grading.apply(samples, heights)

    def fingerprint(self, rect: Rect) -> bytes:
        """Equal for stacks that do the same within `rect`."""
        return fingerprint(
            *(
                part.fingerprint
                for grading in self.meeting(rect)
                for part in (grading, *grading.guards_near(rect))
            )
        )

    def differences(self, other: "Stack") -> Iterator[Rect]:
        """Rectangles outside which the two stacks give the same heights."""
        pairs = matches(*([g.fingerprint for g in stack.gradings] for stack in (self, other)))
        for stack, same in ((self, set(pairs.values())), (other, pairs.keys())):
            yield from (g.bounds for index, g in enumerate(stack.gradings) if index not in same)
        for theirs, ours in pairs.items():
            one, two = self.gradings[ours], other.gradings[theirs]
            if one is not two:
                first, second = ({g.fingerprint: g.bounds for g in s.guards} for s in (one, two))
                for key in first.keys() ^ second.keys():
                    yield (first | second)[key].grown(one.bank.reach).clipped(one.bounds)


@dataclass(frozen=True)
class Graded:
    """Ground under a stack, computed as it is read."""

    ground: Ground
    stack: Stack

    @property
    def grid(self) -> Grid:
        return self.ground.grid

    def read(self, window: Window) -> Heights:
        heights = self.ground.read(window)
        for piece in window.pieces():
            self.stack.apply(self.grid.samples(piece), heights[piece.within(window)])
        return heights


def matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """Map places in `new` to places in `old`, for equal items that keep their order."""
    shared = min(len(old), len(new))
    head = next((i for i in range(shared) if old[i] != new[i]), shared)
    tail = next((i for i in range(shared - head) if old[-1 - i] != new[-1 - i]), shared - head)
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail], False)
    blocks = [(head + a, head + b, size) for a, b, size in middle.get_matching_blocks()]
    pairs: dict[int, int] = {}
    for a, b, size in [(0, 0, head), *blocks, (len(old) - tail, len(new) - tail, tail)]:
        pairs.update(zip(range(b, b + size), range(a, a + size), strict=True))
    return pairs
