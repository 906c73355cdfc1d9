"""Gradings in order: applying them, and finding where two stacks differ."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Heights, Indices, Lanes, fingerprint
from ..field.grid import Grid, Ground, Window
from ..field.samples import Samples, take_blocks, take_rows
from ..geometry.diff import unmatched
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import NOTHING, Region
from ..kernels.banks import EMPTY, shape_bank
from ..kernels.blocks import LANES, Blocks, gather, scatter
from ..parallel import map_on_cores
from .grading import Grading

#: A stack keeps a row of numbers for each grading: its bounds, and then its berth.
_BOUNDS, _BERTH = slice(4), 4


class Effect(NamedTuple):
    """What a grading has done to some rows of a batch."""

    rows: Indices
    before: Lanes
    after: Lanes
    #: From 1 on the footprint to 0 where the bank ends.
    weight: Lanes
    #: From the footprint: zero on it.
    distance: Lanes


class Batch:
    """Some blocks and their heights, as some gradings are applied to them in order.

    Each sample keeps its distance to the nearest protected footprint so far. So a footprint is
    measured once however many later banks keep off it, and only where some bank will ask.
    """

    def __init__(self, blocks: Blocks, heights: Lanes, gradings: Sequence[Grading]) -> None:
        self.blocks, self.heights, self._gradings = blocks, heights, gradings
        self._rows = [each.region.among(blocks.boxes) for each in gradings]
        self._room: Lanes | None = None
        #: How many of the gradings have been applied, and how many have been measured for `_room`.
        self._applied = self._measured = 0

    def effects(self, count: int | None = None) -> Iterator[tuple[Grading, Effect | None]]:
        """Apply the gradings, or so many of them. One that misses the batch has no effect."""
        for grading in self._gradings[self._applied : count]:
            effect = self._apply(grading, rows) if len(rows := self._rows[self._applied]) else None
            self._applied += 1
            yield grading, effect

    def apply(self, count: int | None = None) -> Effect | None:
        """As `effects`, at once. Return that of the last."""
        last = deque(self.effects(count), maxlen=1)
        return last[0][1] if last else None

    def room(self, rows: Indices) -> Heights:
        """For the lanes of some rows, the distance to a protected footprint that has been applied.

        It is empty if there is none. It holds only where a later bank reaches, and to its berth.
        """
        for place in range(self._measured, self._applied):
            if footprint := self._gradings[place].protected:
                last_banks, berth = self._banks
                near = footprint.region.among(self.blocks.boxes, berth)
                if len(near := near[last_banks[near] > place]):
                    if self._room is None:
                        self._room = np.full(self.heights.shape, np.inf, np.float32)
                    found = footprint.measure(take_blocks(self.blocks, near), berth)
                    self._room[near] = np.minimum(self._room[near], found)
        self._measured = self._applied
        return EMPTY if self._room is None else take_rows(self._room, rows).ravel()

    @cached_property
    def _banks(self) -> tuple[Indices, float]:
        """For each block, the place of the last grading with a bank there; and the widest berth."""
        last, berth = np.full(len(self.heights), -1), 0.0
        for place, (grading, rows) in enumerate(zip(self._gradings, self._rows, strict=True)):
            if len(rows) and grading.berth:
                last[rows], berth = place, max(berth, grading.berth)
        return last, berth

    def _apply(self, grading: Grading, rows: Indices) -> Effect:
        before = take_rows(self.heights, rows)
        cover = grading.cover(take_blocks(self.blocks, rows), before.ravel())
        room = self.room(rows) if grading.berth else EMPTY
        shaped = shape_bank(grading.bank, cover, before.ravel(), room, grading.berth)
        after, weight, distance = (each.reshape(-1, LANES) for each in (*shaped, cover.distance))
        if before is self.heights:
            self.heights = after
        else:
            self.heights[rows] = after
        return Effect(rows, before, after, weight, distance)


def row_of(grading: Grading | None) -> tuple[float, ...]:
    """What a stack keeps of a grading, to find those near a place without a look at the others."""
    return (*grading.bounds, grading.berth) if grading else (*NOWHERE, 0.0)


class Stack:
    """Gradings, each of which lies on top of those before it. None stands for an idle edit.

    `rows` holds each one's `row_of`, for a caller that has them already.
    """

    def __init__(self, gradings: Iterable[Grading | None] = (), rows: Floats | None = None) -> None:
        self.slots = list(gradings)
        if rows is None:
            rows = np.array([row_of(each) for each in self.slots], np.float64).reshape(-1, 5)
        self._rows = rows

    @cached_property
    def gradings(self) -> list[Grading]:
        return list(filter(None, self.slots))

    @property
    def depth(self) -> int:
        """How many edits it stands for, idle ones included."""
        return len(self.slots)

    def before(self, depth: int) -> "Stack":
        return Stack(self.slots[:depth], self._rows[:depth])

    def after(self, depth: int) -> "Stack":
        return Stack(self.slots[depth:], self._rows[depth:])

    def topped(self, grading: Grading | None) -> "Stack":
        """With one more on top."""
        return Stack([*self.slots, grading], np.vstack([self._rows, row_of(grading)]))

    def count_around(self, rect: Rect) -> int:
        """How many gradings have bounds that meet `rect`."""
        return len(rect.among(self._rows[:, _BOUNDS]))

    def meeting(self, rect: Rect) -> list[Grading]:
        """The gradings that reach into `rect`, in order."""
        return [each for each in self._around(rect) if each.region.reaches(rect)]

    def near(self, region: Region, *, independent: bool = False, berth: float = 0.0) -> "Stack":
        """A stack that does the same within `region`, with only the gradings that matter there.

        With `independent`, it is the stack as an independent edit sees it. `berth` is that of a
        bank that is to go on top.
        """

        if not self.slots:
            return self

        def seen_in(wanted: Region) -> Iterator[Grading]:
            for grading in self._around(wanted.bounds):
                yield grading.seen_by_independent if independent else grading

        reaching = [each for each in seen_in(region) if each.region.meets(region)]
        if not (berth := max([berth, *(each.berth for each in reaching)])):
            return Stack(reaching)
        wider, known = region.grown(berth), set(reaching)
        return Stack(
            each
            for each in seen_in(wider)
            if each in known or (each.protected and each.footprint.region.meets(wider))
        )

    def batches(self, samples: Samples, heights: Heights, margin: float = 0.0) -> Iterator[Batch]:
        """Yield the samples within `margin` of any grading, for the caller to apply those to.

        Each batch's heights are put back in `heights`, of the samples' shape, when it is left.
        """
        rect = samples.bounds.grown(margin) if self.slots else NOWHERE
        if not (reaching := self.meeting(rect)):
            return
        berth = max(each.berth for each in reaching)
        gradings = list(self._around(rect.grown(berth)))
        flat = np.ascontiguousarray(heights).ravel()
        for blocks in samples.batches(Region.joining(it.region for it in reaching).grown(margin)):
            batch = Batch(blocks, gather(blocks, flat), gradings)
            yield batch
            scatter(blocks, batch.heights, flat)
        if not heights.flags.c_contiguous:
            heights[...] = flat.reshape(heights.shape)

    def apply(self, samples: Samples, heights: Heights) -> None:
        """Change `heights`, of the samples' shape, in place."""
        for batch in self.batches(samples, heights):
            batch.apply()

    def fingerprint(self, rect: Rect) -> bytes:
        """Stacks with the same fingerprint do the same within `rect`.

        It is empty if no grading reaches into `rect`. Otherwise a change to any part of a grading
        that does, or that is near, may alter it.
        """
        if not any(each.region.reaches(rect) for each in self._around(rect)):
            return b""
        berth = self._rows[rect.among(self._rows[:, _BOUNDS]), _BERTH].max()
        around = self._around(rect.grown(float(berth)))
        return fingerprint(b"".join([each.fingerprint for each in around]))

    def differences(self, other: "Stack") -> Region:
        """Outside this, the two stacks give the same heights."""
        found = []
        for ours, theirs in unmatched(self.slots, other.slots):
            for one, two in _paired(self.slots[ours], other.slots[theirs]):
                found += [difference(one, two), other.after(theirs.start).turned_aside(one, two)]
        return Region.joining(found)

    def turned_aside(self, one: Grading | None, two: Grading | None) -> Region:
        """Where its banks differ, by which of two gradings, if any, lies below them."""
        before, after = (each.protected if each else None for each in (one, two))
        both = Region.joining(each.region for each in (before, after) if each)
        berths = self._rows[:, _BERTH]
        if before is after or not (berth := float(berths.max(initial=0))):
            return NOTHING
        near = both.bounds.grown(berth).among(self._rows[:, _BOUNDS]).tolist()
        banks = [each for at in near if berths[at] and (each := self.slots[at]) and each is not two]
        if not banks:
            return NOTHING
        changes = before.changes(after).grown(1e-5) if before and after else both
        reached = Region.joining(each.region for each in banks)
        counts = [len(each.region.boxes) for each in banks]
        return reached.trimmed(changes, np.repeat([each.berth for each in banks], counts))

    def _around(self, rect: Rect) -> Iterator[Grading]:
        near = rect.among(self._rows[:, _BOUNDS]).tolist() if self.slots else ()
        return filter(None, (self.slots[index] for index in near))


@dataclass(frozen=True)
class Graded:
    """Ground under a stack, computed as it is read."""

    ground: Ground
    stack: Stack

    @property
    def grid(self) -> Grid:
        return self.ground.grid

    def read(self, window: Window) -> Heights:
        heights, grid = self.ground.read(window), self.grid
        pieces = [each for each in window.pieces() if self.stack.count_around(grid.rect_of(each))]

        def grade(piece: Window) -> None:
            self.stack.apply(grid.samples(piece), heights[piece.within(window)])

        list(map_on_cores(grade, pieces, worth_it=len(pieces) > 1))
        return heights

    def read_each(self, windows: Iterable[Window]) -> Iterator[Heights]:
        """As `read`, for many small windows."""
        grid = self.grid

        def graded(read: tuple[Window, Heights]) -> Heights:
            self.stack.apply(grid.samples(read[0]), read[1])
            return read[1]

        return map_on_cores(graded, ((each, self.ground.read(each)) for each in windows))


def difference(one: Grading | None, two: Grading | None) -> Region:
    """Where the heights differ by which of two gradings, if any, is on top of a stack."""
    if one and two:
        return one.difference(two)
    return Region.joining(each.region for each in (one, two) if each)


def _paired(
    ours: list[Grading | None], theirs: list[Grading | None]
) -> Iterator[tuple[Grading | None, Grading | None]]:
    """Pair gradings off in order, leaving out each that has its equal."""
    if len(ours) + len(theirs) <= 2:
        yield from zip_longest(ours, theirs)
        return
    keys = ([each and each.fingerprint for each in side] for side in (ours, theirs))
    for one, two in unmatched(*keys):
        yield from zip_longest(ours[one], theirs[two])
