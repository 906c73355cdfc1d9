"""Resolve a stack of edits in order, and redo only those that a change touches.

A result is *stale* if its edit is new, or if the terrain has changed where it was read. Redoing a
stale result changes the terrain in turn, which may make later ones stale. The bounds of all the
results are kept in one table, so that an update runs no Python for those that it leaves alone.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from operator import is_not
from types import MappingProxyType

import numpy as np

from ..apply.grading import Grading, compare_gradings
from ..apply.marks import find_unmatched
from ..apply.stack import Stack, make_row
from ..arrays import Floats
from ..edits.shapes import Edit
from ..field.ground import Ground
from ..geometry.region import Rect, Region
from ..progress import checkpoint
from .edit import ResolvedEdit, resolve_edit
from .rivers.catchments import ALONE, Catchment, find_catchments
from .spills import Spill, find_spills

#: The terrain has two views: the real one, and the one that an independent edit sees.
_VIEWS = _REAL, _INDEPENDENT = range(2)
#: In each view, a result has its grading's row from `make_row`, and then the bounds of
#: where it read the view.
_GRADING, _BERTH, _SURVEYED = slice(5), 4, slice(5, 9)


class ResolvedStack(tuple[ResolvedEdit, ...]):
    """The result of each edit of a stack, in order.

    An update hands over the properties that it has kept up to date, so that they cost nothing.
    """

    #: The floods that had to be lowered, and if there are any, the results before that was done.
    spills: Mapping[Edit, Spill] = MappingProxyType({})
    unspilled: "ResolvedStack | None" = None

    @cached_property
    def edits(self) -> list[Edit]:
        return [each.edit for each in self]

    @cached_property
    def table(self) -> Floats:
        return _tabulate(self)

    @cached_property
    def stack(self) -> Stack:
        return Stack([each.grading for each in self], self.table[:, _REAL, _GRADING])


def resolve_stack(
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

    The `settled` results go beneath all the edits, as they are. A result in `previous` is used
    again for the same edit object, unless the terrain under it differs. `changed` is where the
    ground has changed since then. With no `ground`, sloped banks get a reach that suits any heights
    within `height_range`. `progress` is told how many edits are done, and how many there are.
    """
    previous = _as_resolved_stack(previous)
    redo = partial(_redo_stale, ground, settled, Region.of(changed), height_range)
    resolved = redo(edits, previous.unspilled or previous, progress)
    if ground and (spills := dict(find_spills(resolved, len(settled), ground, previous.spills))):
        lowered = [spills[edit].lowered if edit in spills else edit for edit in edits]
        unspilled, resolved = resolved, redo(lowered, previous or resolved, None)
        resolved.spills, resolved.unspilled = spills, unspilled
    return resolved


def _redo_stale(
    ground: Ground | None,
    settled: Sequence[ResolvedEdit],
    changed: Region,
    height_range: tuple[float, float],
    edits: Sequence[Edit],
    previous: ResolvedStack,
    progress: Callable[[int, int], None] | None,
) -> ResolvedStack:
    edits = [*(each.edit for each in settled), *edits]
    update = _StackUpdate(previous, edits)
    update.stale[: len(settled)] |= np.array(list(map(is_not, settled, update.results)), bool)
    if ground is None:  # the range of heights depends on all the edits below
        update.stale |= np.array([edit.sloped for edit in edits], bool)
    elif len(changed.boxes):
        for view in _VIEWS:  # a sample counts in all the cells around it
            update.flag_readers(changed.grow(ground.grid.diagonal), view, start=0)
    if update.changes_water:
        found = find_catchments(edits, ground.grid.bounds if ground else None)
        update.set_catchments({at: it for at, it in found.items() if at >= len(settled)})
    in_range = 0  # the number of gradings that `height_range` allows for
    while update.stale.any():
        index = int(update.stale.argmax())
        if ground is None and edits[index].sloped:
            height_range = _widen_range(height_range, update.gradings[in_range:index])
            in_range = index
        if index < len(settled):
            update.put(index, settled[index])
        else:
            below, catchment = update.below(index), update.get_catchment(index)
            update.put(index, resolve_edit(edits[index], ground, below, height_range, catchment))
        checkpoint()
        if progress:
            progress(index + 1, len(edits))
    resolved = ResolvedStack(update.results)
    resolved.edits, resolved.table, resolved.stack = edits, update.table, update.below(len(edits))
    return resolved


def stack_of(resolved: Iterable[ResolvedEdit]) -> Stack:
    """Return the gradings of some results, ready to apply."""
    return _as_resolved_stack(resolved).stack


def _as_resolved_stack(results: Iterable[ResolvedEdit]) -> ResolvedStack:
    return results if isinstance(results, ResolvedStack) else ResolvedStack(results)


class _StackUpdate:
    """A working copy of the `previous` results, with a place for each of the new `edits`.

    A changed edit holds the result that had its place until it is redone, so that the two can be
    compared. An added edit holds a result that does nothing.
    """

    def __init__(self, previous: ResolvedStack, edits: Sequence[Edit]) -> None:
        self.results, self.gradings = list(previous), list(previous.stack.slots)
        self.table, self.stale = previous.table.copy(), np.zeros(len(edits), bool)
        #: Whether any water has come, gone or changed, so that the catchments may have too.
        self.changes_water = False
        self._catchments: dict[int, Catchment] | None = None
        removed: list[tuple[Grading, int]] = []
        for old, new in find_unmatched(previous.edits, edits):
            checkpoint()
            self.stale[new] = True
            differing = (*previous.edits[old], *edits[new])
            self.changes_water |= any(each.surface == "water" for each in differing)
            old_stop = new.start + old.stop - old.start
            if old_stop != new.stop:
                surplus = slice(min(old_stop, new.stop), old_stop)
                removed += ((each, new.stop) for each in self.gradings[surplus] if each)
                self._splice(surplus, [ResolvedEdit(edit) for edit in edits[old_stop : new.stop]])
        for grading, start in removed:
            self._propagate(grading, None, start)

    def set_catchments(self, catchments: dict[int, Catchment]) -> None:
        """Take the rivers' catchments by their places, and flag the results that had others."""
        self._catchments = catchments
        for index, catchment in catchments.items():
            self.stale[index] |= self.results[index].catchment != catchment

    def get_catchment(self, index: int) -> Catchment:
        if self._catchments is None:
            return self.results[index].catchment
        return self._catchments.get(index, ALONE)

    def below(self, index: int) -> Stack:
        return Stack(self.gradings[:index], self.table[:index, _REAL, _GRADING])

    def put(self, index: int, result: ResolvedEdit) -> None:
        """Replace a stale result, and flag the later ones that the difference touches."""
        old, self.stale[index] = self.gradings[index], False
        self.results[index], self.gradings[index] = result, result.grading
        self.table[index] = _tabulate([result])[0]
        self._propagate(old, result.grading, index + 1)

    def flag_readers(
        self, changed: Region, view: int, start: int, *, by_edit: bool = False
    ) -> None:
        """Flag the results from `start` on that read a view of the terrain within a region.

        A flood at its own height reads only the bare ground, so no change `by_edit` touches it.
        """
        for index in (
            start + changed.bounds.find_meeting(self.table[start:, view, _SURVEYED])
        ).tolist():
            edit = self.results[index].edit
            if not (self.stale[index] or (by_edit and edit.flood and edit.target == "curve")):
                self.stale[index] = self.results[index].surveyed[view].meets(changed)

    def _splice(self, place: slice, results: list[ResolvedEdit]) -> None:
        self.results[place], self.gradings[place] = results, [each.grading for each in results]
        before, after = self.table[: place.start], self.table[place.stop :]
        self.table = np.concatenate([before, _tabulate(results), after])

    def _propagate(self, old: Grading | None, new: Grading | None, start: int) -> None:
        """Flag the results from `start` on that are touched if `new` takes the place of `old`."""
        if self.stale[start:].all():
            return
        for view in _VIEWS:
            one, two, later = _see(old, view), _see(new, view), self.table[start:, view]
            bounds = Rect.enclose(each.bounds for each in (one, two) if each)
            if len(bounds.grow(later[:, _BERTH].max()).find_meeting(later[:, _SURVEYED])):
                # Later banks keep off the footprint, so they change with it.
                banks = Stack(self.gradings[start:], later[:, _GRADING]).find_deflected(one, two)
                changed = Region.join([compare_gradings(one, two), banks])
                self.flag_readers(changed, view, start, by_edit=True)


def _see(grading: Grading | None, view: int) -> Grading | None:
    return grading.seen_by_independent if grading and view == _INDEPENDENT else grading


def _tabulate(results: Iterable[ResolvedEdit]) -> Floats:
    """Return the table of some results, as (results, views, columns)."""
    rows = [
        (*make_row(_see(result.grading, view)), *result.surveyed[view].bounds)
        for result in results
        for view in _VIEWS
    ]
    return np.array(rows, np.float64).reshape(-1, len(_VIEWS), _SURVEYED.stop)


def _widen_range(
    height_range: tuple[float, float], gradings: Iterable[Grading | None]
) -> tuple[float, float]:
    """Return the range that heights within `height_range` can have after some gradings."""
    lowest, highest = height_range
    for grading in filter(None, gradings):
        low, high = grading.footprint.height_range
        if grading.relative:
            low, high = lowest + low, highest + high
        lowest, highest = min(lowest, low), max(highest, high)
    return lowest, highest
