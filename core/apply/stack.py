"""Gradings in order: applying them, and finding where two stacks differ."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

import numpy as np

from ..arrays import Floats, Heights, fingerprint
from ..field.grid import Grid, Ground, Window
from ..field.samples import Samples
from ..geometry.diff import unmatched
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import Region
from .footprints import Footprint
from .grading import Grading
from .protection import Protection


class Stack:
    """Gradings, each of which lies on top of those before it. None stands for an idle edit.

    `bounds` holds each one's bounds as a row, for a caller that has them already.
    """

    def __init__(
        self, gradings: Iterable[Grading | None] = (), bounds: Floats | None = None
    ) -> None:
        self._slots = list(gradings)
        if bounds is None:
            sides = (side for each in self._slots for side in (each.bounds if each else NOWHERE))
            bounds = np.fromiter(sides, np.float64)
        self._bounds = bounds.reshape(-1, 4)

    @cached_property
    def gradings(self) -> list[Grading]:
        return list(filter(None, self._slots))

    @property
    def depth(self) -> int:
        """How many edits it stands for, idle ones included."""
        return len(self._slots)

    def before(self, depth: int) -> "Stack":
        return Stack(self._slots[:depth], self._bounds[:depth])

    def after(self, depth: int) -> "Stack":
        return Stack(self._slots[depth:], self._bounds[depth:])

    def count_around(self, rect: Rect) -> int:
        """How many gradings have bounds that meet `rect`."""
        return len(rect.among(self._bounds))

    def meeting(self, rect: Rect) -> list[Grading]:
        """The gradings that reach into `rect`, in order."""
        return [each for each in self._around(rect) if each.region.reaches(rect)]

    def near(self, region: Region, *, independent: bool = False) -> "Stack":
        """A stack that does the same within `region`, with only the gradings that reach into it.

        With `independent`, it is the stack as an independent edit sees it.
        """
        seen = (
            each.seen_by_independent if independent else each
            for each in self._around(region.bounds)
        )
        return Stack(each for each in seen if each.region.meets(region))

    def protected_in(self, region: Region) -> tuple[Footprint, ...]:
        """The protected footprints that reach into `region`."""
        protected = (each.protected for each in self._around(region.bounds))
        return tuple(each for each in protected if each and each.region.meets(region))

    def apply(
        self, samples: Samples, heights: Heights, protection: Protection | None = None
    ) -> None:
        """Change `heights`, of the samples' shape, in place.

        To go on from the edits below this stack, give the `protection` that they were applied with.
        """
        protection = protection or Protection(samples)
        for grading in self._around(samples.bounds):
            grading.apply(samples, heights, protection)

    def fingerprint(self, rect: Rect) -> bytes:
        """Stacks with the same fingerprint do the same within `rect`.

        Changes far from `rect` leave it alone. One just outside may alter it, to no effect.
        It is empty if no grading reaches into `rect`.
        """
        own = b"".join([each.fingerprint_within(rect) for each in self._around(rect)])
        return own and fingerprint(own)

    def differences(self, other: "Stack") -> Iterator[Rect]:
        """Rectangles outside which the two stacks give the same heights. They may overlap."""
        for ours, theirs in unmatched(self.gradings, other.gradings):
            for one, two in _paired(self.gradings[ours], other.gradings[theirs]):
                yield from difference(one, two)

    def _around(self, rect: Rect) -> Iterator[Grading]:
        return filter(None, (self._slots[index] for index in rect.among(self._bounds).tolist()))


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


def difference(one: Grading | None, two: Grading | None) -> Region:
    """Where it matters which of two gradings, if any, has a place in a stack."""
    if one and two:
        return one.difference(two)
    return Region.joining(each.region for each in (one, two) if each)


def _paired(
    ours: list[Grading], theirs: list[Grading]
) -> Iterator[tuple[Grading | None, Grading | None]]:
    """Pair gradings off in order, each with its equal if it has one."""
    done = 0, 0
    if len(ours) + len(theirs) > 2:
        for one, two in unmatched(*([g.fingerprint for g in side] for side in (ours, theirs))):
            yield from zip_longest(ours[done[0] : one.stop], theirs[done[1] : two.stop])
            done = one.stop, two.stop
    yield from zip_longest(ours[done[0] :], theirs[done[1] :])
