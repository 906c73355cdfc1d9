"""Turn edits into gradings: whatever depends on the terrain becomes plain numbers, in order."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, overload

import numpy as np

from ..apply.grading import Grading
from ..apply.layers import outline_key
from ..apply.measures import Measures
from ..apply.stack import Stack, difference
from ..edits.shapes import Edit
from ..field.grid import Ground
from ..geometry.diff import unmatched
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region
from ..steps import Steps, finished
from .edit import ResolvedEdit, Site, keeping_off, resolve_edit
from .graded_blocks import GradedBlocks

#: The places that a result has: the one that it changes, and the two that it was read from.
_GRADED, _SURVEYED, _SURVEYED_INDEPENDENTLY = _PLACES = range(3)
_PLACED_A_STEP = 128


class ResolvedStack(Sequence[ResolvedEdit]):
    """The result of each edit, indexed so that an update need not look at those it leaves alone.

    Only `resolving` changes one, while it makes it.
    """

    def __init__(self, results: Iterable[ResolvedEdit] = ()) -> None:
        self._results = list(results)
        self._edits = [each.edit for each in self._results]
        self.measures = Measures()
        self._gradings = [each.grading for each in self._results]
        #: For each result, the bounds of its places.
        self._rects = np.reshape([_rects(each) for each in self._results], (-1, len(_PLACES), 4))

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
        part.measures = self.measures
        part._results, part._edits = self._results[index], self._edits[index]
        part._gradings, part._rects = self._gradings[index], self._rects[index].copy()
        return part

    @cached_property
    def stack(self) -> Stack:
        return self.below(len(self))

    def below(self, index: int) -> Stack:
        """The stack that the edit at `index` lies on."""
        return Stack(self._gradings[:index], self._rects[:index, _GRADED])

    def _splice(self, place: slice, results: list[ResolvedEdit]) -> None:
        self._results[place], self._edits[place] = results, [each.edit for each in results]
        self._gradings[place] = [each.grading for each in results]
        rects = np.reshape([_rects(each) for each in results], (-1, len(_PLACES), 4))
        if len(results) == place.stop - place.start:
            self._rects[place] = rects
        else:
            before, after = self._rects[: place.start], self._rects[place.stop :]
            self._rects = np.concatenate([before, rects, after])

    def _put(self, index: int, result: ResolvedEdit) -> None:
        self._results[index], self._gradings[index] = result, result.grading
        self._rects[index] = _rects(result)

    def _near(self, place: int, rect: Rect, start: int) -> list[int]:
        """The results from `start` on whose `place` may meet `rect`."""
        return [start + index for index in rect.among(self._rects[start:, place]).tolist()]


def resolve_stack(edits: Sequence[Edit], ground: Ground | None, **more: Any) -> ResolvedStack:
    """Do all of `resolving` at once."""
    return finished(resolving(edits, ground, **more))


def resolving(
    edits: Sequence[Edit],
    ground: Ground | None,
    *,
    previous: Sequence[ResolvedEdit] = (),
    changed: Iterable[Rect] = (),
    height_range: tuple[float, float] = (0.0, 0.0),
    progress: Callable[[int, int], None] | None = None,
) -> Steps[ResolvedStack]:
    """Resolve each edit on the terrain that those before it leave.

    Results in `previous` are used again, for the same edit objects, unless something under them
    has changed; `changed` is where the ground has since then. With no `ground`, sloped banks get a
    reach that suits any heights within `height_range`. `progress` hears how many of all are done.
    """
    last = previous if isinstance(previous, ResolvedStack) else ResolvedStack(previous)
    update = _Update(last, ground, len(edits))
    yield from update.placing(list(edits))
    if ground is None:  # the range of heights depends on all the edits below
        update.stale |= np.array([edit.sloped for edit in edits], dtype=bool)
    else:  # a sample counts in all the cells around it
        update.ground_changed(Region.of(changed).grown(ground.grid.diagonal))
    ranged = 0
    for index in update.due():
        if ground is None and edits[index].sloped:
            height_range = _widened(height_range, update.results[ranged:index].stack)
            ranged = index
        yield from update.redo(index, height_range)
        yield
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
        self.results, grid = previous[:], ground.grid if ground else None
        if self.results.measures.grid != grid:
            self.results.measures = Measures(grid)
        self._site = Site(GradedBlocks(ground) if ground else None, self.results.measures)
        #: For each result, where the terrain that it has read has changed.
        self._disturbed: defaultdict[int, list[Region]] = defaultdict(list)
        #: The results near which anything below has changed.
        self._unsettled: set[int] = set()
        #: Which results must be resolved again, and which only need `keep_off` listed again.
        self.stale, self._relist = np.zeros((2, count), dtype=bool)
        # `_pass_on` asks about the same two gradings for each kind of place.
        self._difference = lru_cache(2)(difference)

    def placing(self, edits: list[Edit]) -> Steps[None]:
        """Make a place for each edit. A new one starts from the result that had its place."""
        gone: list[tuple[Grading, int]] = []
        for done, (old, new) in enumerate(unmatched(self.results._edits, edits), 1):
            if not done % _PLACED_A_STEP:
                yield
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
        while (due := self.stale | self._relist).any():
            yield int(due.argmax())

    def redo(self, index: int, height_range: tuple[float, float]) -> Steps[None]:
        old, below = self.results[index], self.results.below(index)
        if self.stale[index]:
            same_grid = old.grading and old.grading.measures is self._site.measures
            known = old.daylight if same_grid else None, Region.joining(self._disturbed[index])
            aim = old.aim if same_grid and index not in self._unsettled else None
            new = yield from resolve_edit(old.edit, self._site, below, height_range, *known, aim)
            self._site.measures.supersede(*(_measured(each.grading) for each in (old, new)))
        else:
            new = replace(old, grading=old.grading and keeping_off(old.grading, below))
        self.results._put(index, new)
        self.stale[index] = self._relist[index] = False
        self._pass_on(old.grading, new.grading, index + 1)

    def ground_changed(self, region: Region) -> None:
        for place in _SURVEYED, _SURVEYED_INDEPENDENTLY:
            for index in self.results._near(place, region.bounds, 0):
                self.stale[index] |= _places(self.results[index])[place].meets(region)
                self._disturbed[index].append(region)
                self._unsettled.add(index)

    def _pass_on(self, old: Grading | None, new: Grading | None, start: int) -> None:
        """Mark the results from `start` on that one grading in place of another matters to."""
        if old is new:
            return
        self._mark_stale(_SURVEYED, old, new, start)
        seen, now_seen = (each.seen_by_independent if each else None for each in (old, new))
        self._mark_stale(_SURVEYED_INDEPENDENTLY, seen, now_seen, start)
        before, after = (each.protected if each else None for each in (old, new))
        if before is not after:
            # Even banks far from what changed must let go of the old one: see `Protection`.
            region = Region.joining(each.region for each in (before, after) if each)
            for index in self.results._near(_GRADED, region.bounds, start):
                self._relist[index] |= _places(self.results[index])[_GRADED].meets(region)

    def _mark_stale(self, place: int, old: Grading | None, new: Grading | None, start: int) -> None:
        """Mark the results whose `place` meets the difference between two gradings."""
        bounds = Rect.enclosing(each.bounds for each in (old, new) if each)
        for index in self.results._near(place, bounds, start):
            result = self.results[index]
            self._unsettled.add(index)
            if place == _SURVEYED and result.daylight:
                self._disturbed[index].append(self._difference(old, new))
            if not self.stale[index]:
                self.stale[index] = _places(result)[place].meets(self._difference(old, new))


def _measured(grading: Grading | None) -> set[bytes]:
    """What a grading's measures are kept under."""
    return grading.measured | {outline_key(grading.footprint)} if grading else set()


def _places(result: ResolvedEdit) -> tuple[Region, Region, Region]:
    graded = result.grading.region if result.grading else NOTHING
    return graded, result.surveyed, result.surveyed_independently


def _rects(result: ResolvedEdit) -> list[Rect]:
    return [region.bounds for region in _places(result)]


def _widened(height_range: tuple[float, float], stack: Stack) -> tuple[float, float]:
    """The range that heights within `height_range` can have after `stack`."""
    lowest, highest = height_range
    for grading in stack.gradings:
        low, high = grading.footprint.height_range
        if grading.relative:
            low, high = lowest + low, highest + high
        lowest, highest = min(lowest, low), max(highest, high)
    return lowest, highest
