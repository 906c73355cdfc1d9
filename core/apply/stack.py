"""Gradings in order: applying them to samples, and finding where two stacks differ."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Heights, Indices, Lanes, fingerprint, ramp
from ..field.grid import Grid, Window
from ..field.ground import Ground
from ..field.samples import Samples, take_blocks, take_rows
from ..geometry.region import NOTHING, NOWHERE, Rect, Region
from ..kernels.banks import EMPTY, shape_bank
from ..kernels.blocks import LANES, Blocks, gather, scatter
from ..parallel import map_on_cores
from ..progress import allow_pause
from .floods import Flood
from .grading import Grading, compare_gradings
from .marks import find_unmatched

#: The columns of the row that a stack keeps for each grading.
_BOUNDS, _BERTH = slice(4), 4


def make_row(grading: Grading | None) -> tuple[float, ...]:
    """Return a grading's bounds and berth, by which a stack finds it without a look at the rest."""
    return (*grading.bounds, grading.berth) if grading else (*NOWHERE, 0.0)


class Stack:
    """Gradings, each of which lies on top of those before it. None stands for an idle edit.

    `rows` holds each one's `make_row`, for a caller that has them already.
    """

    def __init__(self, gradings: Iterable[Grading | None] = (), rows: Floats | None = None) -> None:
        self.slots = list(gradings)
        if rows is None:
            rows = np.array([make_row(each) for each in self.slots], np.float64).reshape(-1, 5)
        self._rows = rows

    def apply(self, samples: Samples, heights: Heights) -> None:
        """Change `heights`, which have the samples' shape, in place."""
        for batch in self.batches(samples, heights):
            batch.apply()

    def batches(self, samples: Samples, heights: Heights, margin: float = 0.0) -> Iterator["Batch"]:
        """Yield the samples within `margin` of any grading, for the caller to apply those to.

        Each batch's heights are put back in `heights` when the caller asks for the next batch.
        """
        rect = samples.bounds.grow(margin) if self.slots else NOWHERE
        if not (reaching := self.find_reaching(rect)):
            return
        berth = max(each.berth for each in reaching)
        gradings = list(self._find_around(rect.grow(berth)))
        flat = np.ascontiguousarray(heights).ravel()
        for blocks in samples.batches(Region.join(it.region for it in reaching).grow(margin)):
            batch = Batch(blocks, gather(blocks, flat), gradings)
            yield batch
            scatter(blocks, batch.heights, flat)
        if not heights.flags.c_contiguous:
            heights[...] = flat.reshape(heights.shape)

    @cached_property
    def gradings(self) -> list[Grading]:
        return list(filter(None, self.slots))

    @cached_property
    def floods(self) -> list[Flood]:
        return [each.flood for each in self.gradings if each.flood]

    @property
    def depth(self) -> int:
        """How many edits the stack stands for, idle ones included."""
        return len(self.slots)

    def before(self, depth: int) -> "Stack":
        """Return the stack of the first `depth` edits."""
        return Stack(self.slots[:depth], self._rows[:depth])

    def put_on_top(self, grading: Grading | None) -> "Stack":
        """Return the stack with one more grading on top."""
        return Stack([*self.slots, grading], np.vstack([self._rows, make_row(grading)]))

    def count_around(self, rect: Rect) -> int:
        """Count the gradings whose bounds meet `rect`."""
        return len(rect.find_meeting(self._rows[:, _BOUNDS]))

    def find_reaching(self, rect: Rect) -> list[Grading]:
        """Return the gradings whose regions reach into `rect`, in order."""
        return [each for each in self._find_around(rect) if each.region.reaches(rect)]

    def _find_around(self, rect: Rect) -> Iterator[Grading]:
        near = rect.find_meeting(self._rows[:, _BOUNDS]).tolist() if self.slots else ()
        found = filter(None, (self.slots[index] for index in near))
        # A flood digs its bed in the bare ground, so it goes first.
        return iter(sorted(found, key=lambda each: each.flood is None))

    def near(self, region: Region, *, independent: bool = False, berth: float = 0.0) -> "Stack":
        """Return a stack that gives the same heights in `region`, with only what matters there.

        With `independent`, it is the stack as an independent edit sees it. `berth` is that of a
        bank that is to go on top.
        """
        if not self.slots:
            return self

        def find_seen(wanted: Region) -> Iterator[Grading]:
            for grading in self._find_around(wanted.bounds):
                if grading.protected or grading.spans or not grading.is_inert:
                    yield grading.seen_by_independent if independent else grading

        reaching = [each for each in find_seen(region) if each.region.meets(region)]
        if not (berth := max([berth, *(each.berth for each in reaching)])):
            return Stack(reaching)
        wider, known = region.grow(berth), set(reaching)
        return Stack(
            each
            for each in find_seen(wider)
            if each in known or (each.protected and each.footprint.region.meets(wider))
        )

    def fingerprint(self, rect: Rect) -> bytes:
        """Return a hash that is equal only for stacks that do the same within `rect`.

        It is empty if no grading reaches into `rect`. Otherwise a change to any part of a grading
        that reaches there, or that is near, may alter it.
        """
        if not any(each.region.reaches(rect) for each in self._find_around(rect)):
            return b""
        berth = self._rows[rect.find_meeting(self._rows[:, _BOUNDS]), _BERTH].max()
        around = self._find_around(rect.grow(float(berth)))
        return fingerprint(b"".join([each.fingerprint for each in around]))

    def compare(self, other: "Stack") -> Region:
        """Return a region outside which the two stacks give the same heights."""
        found = []
        for ours, theirs in find_unmatched(self.slots, other.slots):
            above = Stack(other.slots[theirs.start :], other._rows[theirs.start :])
            for one, two in _pair_up(self.slots[ours], other.slots[theirs]):
                found += [compare_gradings(one, two), above.find_deflected(one, two)]
        return Region.join(found)

    def find_deflected(self, one: Grading | None, two: Grading | None) -> Region:
        """Return where this stack's banks depend on which of two gradings, or none, lies below.

        A bank turns aside for a protected footprint, so it feels a change within its berth.
        """
        before, after = (each.protected if each else None for each in (one, two))
        berths = self._rows[:, _BERTH]
        if before is after or not (berth := float(berths.max(initial=0))):
            return NOTHING
        changes = Region.join(each.region for each in (before, after) if each)
        near = changes.bounds.grow(berth).find_meeting(self._rows[:, _BOUNDS]).tolist()
        banks = [each for at in near if berths[at] and (each := self.slots[at]) and each is not two]
        if not banks:
            return NOTHING
        if before and after:
            changes = changes.trim(before.compare(after)).grow(1e-5)
        reached = Region.join(each.region for each in banks)
        counts = [len(each.region.boxes) for each in banks]
        return reached.trim(changes, np.repeat([each.berth for each in banks], counts))


def _pair_up(
    ours: list[Grading | None], theirs: list[Grading | None]
) -> Iterator[tuple[Grading | None, Grading | None]]:
    """Pair gradings off in order, leaving out each that has its equal on the other side."""
    keys = ([each and each.fingerprint for each in side] for side in (ours, theirs))
    for one, two in find_unmatched(*keys):
        yield from zip_longest(ours[one], theirs[two])


class Effect(NamedTuple):
    """What a grading has done to the blocks at some `rows` of a batch."""

    rows: Indices
    before: Lanes
    after: Lanes
    #: This goes from 1 on the footprint to 0 where the bank ends.
    weight: Lanes
    #: The distance to the footprint, which is zero on it.
    distance: Lanes


class Batch:
    """Some blocks and their heights, as some gradings are applied to them in order.

    Each sample keeps its *room*: its distance to the nearest protected footprint so far. So a
    footprint is measured once however many later banks keep off it, and only where a bank will ask.
    """

    def __init__(self, blocks: Blocks, heights: Lanes, gradings: Sequence[Grading]) -> None:
        self.blocks, self.heights, self._gradings = blocks, heights, gradings
        #: For each grading, the blocks that it reaches.
        self._rows = [each.region.find_meeting(blocks.boxes) for each in gradings]
        self._room: Lanes | None = None
        #: How many of the gradings have been applied, and how many have been measured for `_room`.
        self._applied = self._measured = 0

    def apply(self, count: int | None = None) -> Effect | None:
        """Apply all the gradings, or the first `count`. Return the effect of the last."""
        effect = None
        for grading in self._gradings[self._applied : count]:
            effect = self._apply_next(grading)
        return effect

    def effects(self) -> Iterator[tuple[Grading, Effect | None]]:
        """Apply the gradings one by one. One that misses the batch has no effect."""
        for grading in self._gradings[self._applied :]:
            yield grading, self._apply_next(grading)

    def _apply_next(self, grading: Grading) -> Effect | None:
        effect = None
        if len(rows := self._rows[self._applied]):
            allow_pause()
            before, blocks = take_rows(self.heights, rows), take_blocks(self.blocks, rows)
            cover = grading.cover(blocks, before.ravel())
            room = self.room(rows) if grading.berth else EMPTY
            if grading.run_out and len(room):
                spared = ramp(room / np.float32(grading.run_out))
                cover = cover._replace(strength=cover.strength * spared)
            shaped = shape_bank(grading.bank, cover, before.ravel(), room, grading.berth)
            effect = Effect(
                rows, before, *(it.reshape(-1, LANES) for it in (*shaped, cover.distance))
            )
            grading.trim(blocks, effect.after, effect.weight, effect.distance, room)
            if grading.berth:
                self._spare_spans(blocks, effect)
            if before is self.heights:
                self.heights = effect.after
            else:
                self.heights[rows] = effect.after
        self._applied += 1
        return effect

    def _spare_spans(self, blocks: Blocks, effect: Effect) -> None:
        """Take back whatever of a bank's change would bury an earlier deck, or bare a bore."""
        before, after = effect.before, effect.after
        for place in (each for each in self._spanning if each < self._applied):
            low, high = np.minimum(before, after), np.maximum(before, after)
            self._gradings[place].trim(blocks, after, effect.weight.copy(), effect.distance, EMPTY)
            after.clip(low, high, out=after)

    @cached_property
    def _spanning(self) -> list[int]:
        """The places of the gradings that have spans, and reach the batch."""
        return [at for at, each in enumerate(self._gradings) if each.spans and len(self._rows[at])]

    def room(self, rows: Indices) -> Heights:
        """Return the room of the samples in some blocks, flat. It is empty if none is protected.

        It is right only where a later bank reaches, and only up to that bank's berth.
        """
        for place in range(self._measured, self._applied):
            if footprint := self._gradings[place].protected:
                last_banks, berth = self._banks
                near = footprint.region.find_meeting(self.blocks.boxes, berth)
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
        parts = ((piece, heights[piece.within(window)]) for piece in pieces)
        list(map_on_cores(self._grade, parts, worth_it=len(pieces) > 1))
        return heights

    def read_each(self, windows: Iterable[Window]) -> Iterator[Heights]:
        """Do as `read` for many small windows, on all cores."""
        return map_on_cores(self._grade, ((each, self.ground.read(each)) for each in windows))

    def _grade(self, part: tuple[Window, Heights]) -> Heights:
        window, heights = part
        self.stack.apply(self.grid.samples(window), heights)
        return heights
