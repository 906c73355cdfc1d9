"""Turn edits into gradings: whatever depends on the terrain becomes plain numbers, in order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from operator import is_not
from typing import Any, overload

import numpy as np

from ..apply.grading import Grading
from ..apply.stack import Stack, difference, row_of
from ..arrays import Floats
from ..edits.shapes import Edit
from ..field.grid import Ground
from ..geometry.diff import unmatched
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..progress import checkpoint
from .edit import ResolvedEdit, resolve_edit

#: A result's row has its grading's `row_of`, the same as an independent edit sees it, and then the
#: bounds of where it read the terrain in those two ways.
_GRADED, _SEEN, _SURVEYED, _SURVEYED_INDEPENDENTLY = (
    slice(5),
    slice(5, 10),
    slice(10, 14),
    slice(14, 18),
)
_PLACED_A_STEP = 128


class ResolvedStack(Sequence[ResolvedEdit]):
    """The result of each edit, indexed so that an update need not look at those it leaves alone.

    Only `resolving` changes one, while it makes it.
    """

    def __init__(self, results: Iterable[ResolvedEdit] = ()) -> None:
        self._results = list(results)
        self._edits = [each.edit for each in self._results]
        self._gradings = [each.grading for each in self._results]
        self._rows = _rows_of(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __iter__(self) -> Iterator[ResolvedEdit]:
        return iter(self._results)

    @overload
    def __getitem__(self, index: int) -> ResolvedEdit: ...
    @overload
    def __getitem__(self, index: slice) -> "ResolvedStack": ...
    def __getitem__(self, index: int | slice) -> "ResolvedEdit | ResolvedStack":
        if not isinstance(index, slice):
            return self._results[index]
        part = ResolvedStack()
        part._results, part._edits = self._results[index], self._edits[index]
        part._gradings, part._rows = self._gradings[index], self._rows[index].copy()
        return part

    @cached_property
    def stack(self) -> Stack:
        return self.below(len(self))

    def below(self, index: int) -> Stack:
        """The stack that the edit at `index` lies on."""
        return Stack(self._gradings[:index], self._rows[:index, _GRADED])

    def _splice(self, place: slice, results: list[ResolvedEdit]) -> None:
        self._results[place], self._edits[place] = results, [each.edit for each in results]
        self._gradings[place] = [each.grading for each in results]
        rows = _rows_of(results)
        if len(results) == place.stop - place.start:
            self._rows[place] = rows
        else:
            before, after = self._rows[: place.start], self._rows[place.stop :]
            self._rows = np.concatenate([before, rows, after])

    def _put(self, index: int, result: ResolvedEdit) -> None:
        self._results[index], self._gradings[index] = result, result.grading
        self._rows[index] = _rows_of([result])

    def _near(self, columns: slice, rect: Rect, start: int) -> list[int]:
        """The results from `start` on whose bounds in those columns meet `rect`."""
        return [start + index for index in rect.among(self._rows[start:, columns]).tolist()]


def resolve_stack(edits: Sequence[Edit], ground: Ground | None, **more: Any) -> ResolvedStack:
    """Do all of `resolving` at once."""
    return resolving(edits, ground, **more)


def resolving(
    edits: Sequence[Edit],
    ground: Ground | None,
    *,
    settled: Sequence[ResolvedEdit] = (),
    previous: Sequence[ResolvedEdit] = (),
    changed: Iterable[Rect] = (),
    height_range: tuple[float, float] = (0.0, 0.0),
    progress: Callable[[int, int], None] | None = None,
) -> ResolvedStack:
    """Resolve each edit on the terrain that those before it leave.

    Results in `previous` are used again, for the same edit objects, unless something under them
    has changed; `changed` is where the ground has since then. With no `ground`, sloped banks get a
    reach that suits any heights within `height_range`. `progress` hears how many of all are done.
    The `settled` results go beneath all the edits, as they are.
    """
    edits = [*(each.edit for each in settled), *edits]
    last = previous if isinstance(previous, ResolvedStack) else ResolvedStack(previous)
    update = _Update(last, ground, len(edits))
    update.placing(list(edits))
    update.stale[: len(settled)] |= np.array(list(map(is_not, settled, update.results)), bool)
    if ground is None:  # the range of heights depends on all the edits below
        update.stale |= np.array([edit.sloped for edit in edits], dtype=bool)
    else:  # a sample counts in all the cells around it
        update.ground_changed(Region.of(changed).grown(ground.grid.diagonal))
    ranged = 0
    for index in update.due():
        if ground is None and edits[index].sloped:
            height_range = _widened(height_range, update.results[ranged:index].stack)
            ranged = index
        update.redo(index, height_range, settled[index] if index < len(settled) else None)
        checkpoint()
        if progress:
            progress(index + 1, len(edits))
    return update.results


def stack_of(resolved: Iterable[ResolvedEdit]) -> Stack:
    if isinstance(resolved, ResolvedStack):
        return resolved.stack
    return Stack(each.grading for each in resolved)


class _Update:
    """Brings results up to date. Each stale one that is redone may make later ones stale."""

    def __init__(self, previous: ResolvedStack, ground: Ground | None, count: int) -> None:
        self.results, self._ground = previous[:], ground
        #: Which results must be resolved again.
        self.stale = np.zeros(count, dtype=bool)

    def placing(self, edits: list[Edit]) -> None:
        """Make a place for each edit. A new one starts from the result that had its place."""
        gone: list[tuple[Grading, int]] = []
        for done, (old, new) in enumerate(unmatched(self.results._edits, edits), 1):
            if not done % _PLACED_A_STEP:
                checkpoint()
            place = slice(new.start, new.start + old.stop - old.start)
            results, count = self.results._results[place], new.stop - new.start
            gone += [(each.grading, new.stop) for each in results[count:] if each.grading]
            kept = [
                replace(each, edit=edit) for each, edit in zip(results, edits[new], strict=False)
            ]
            added = [ResolvedEdit(edit, None, (), ()) for edit in edits[new][len(kept) :]]
            self.results._splice(place, kept + added)
            self.stale[new] = True
        for grading, start in gone:
            self._pass_on(grading, None, start)

    def due(self) -> Iterator[int]:
        """The results to redo, in order, with those that redoing them adds."""
        while self.stale.any():
            yield int(self.stale.argmax())

    def redo(
        self, index: int, height_range: tuple[float, float], known: ResolvedEdit | None
    ) -> None:
        old = self.results[index]
        new = known or resolve_edit(old.edit, self._ground, self.results.below(index), height_range)
        self.results._put(index, new)
        self.stale[index] = False
        self._pass_on(old.grading, new.grading, index + 1)

    def ground_changed(self, region: Region) -> None:
        if len(region.boxes):
            self._mark_stale(region, 0, independent=False)
            self._mark_stale(region, 0, independent=True)

    def _pass_on(self, old: Grading | None, new: Grading | None, start: int) -> None:
        """Mark the results from `start` on that one grading in place of another matters to."""
        if self.stale[start:].all():
            return
        rows = self.results._rows[start:]
        for independent in False, True:
            one, two = (
                each.seen_by_independent if each and independent else each for each in (old, new)
            )
            above = rows[:, _SEEN if independent else _GRADED]
            around = Rect.enclosing(each.bounds for each in (one, two) if each)
            columns = _SURVEYED_INDEPENDENTLY if independent else _SURVEYED
            if self.results._near(columns, around.grown(above[:, -1].max()), start):
                turned = Stack(self.results._gradings[start:], above).turned_aside(one, two)
                self._mark_stale(
                    Region.joining([difference(one, two), turned]), start, independent=independent
                )

    def _mark_stale(self, changed: Region, start: int, *, independent: bool) -> None:
        """Mark the results from `start` on that have read the terrain in a region."""
        columns = _SURVEYED_INDEPENDENTLY if independent else _SURVEYED
        for index in self.results._near(columns, changed.bounds, start):
            result = self.results[index]
            read = result.surveyed_independently if independent else result.surveyed
            self.stale[index] = self.stale[index] or read.meets(changed)


def _rows_of(results: Iterable[ResolvedEdit]) -> Floats:
    def row(result: ResolvedEdit) -> tuple[float, ...]:
        seen = result.grading and result.grading.seen_by_independent
        read = *result.surveyed.bounds, *result.surveyed_independently.bounds
        return *row_of(result.grading), *row_of(seen), *read

    return np.array([row(each) for each in results], np.float64).reshape(-1, 18)


def _widened(height_range: tuple[float, float], stack: Stack) -> tuple[float, float]:
    """The range that heights within `height_range` can have after `stack`."""
    lowest, highest = height_range
    for grading in stack.gradings:
        low, high = grading.footprint.height_range
        if grading.relative:
            low, high = lowest + low, highest + high
        lowest, highest = min(lowest, low), max(highest, high)
    return lowest, highest
