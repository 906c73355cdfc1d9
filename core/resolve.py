"""Turn edits into gradings: whatever depends on the terrain becomes plain numbers, in order."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import overload

import numpy as np

from . import daylight, profiles
from .arrays import Floats
from .banks import Blend, Slopes
from .changes import unmatched
from .edges import stations_of
from .edits import Edit
from .grading import Grading
from .grid import Ground
from .rect import NOWHERE, Rect
from .region import Region
from .stack import Stack, difference
from .survey import Survey
from .targets import shape_of


@dataclass(frozen=True, eq=False)
class Resolved:
    """What came of one edit."""

    edit: Edit
    #: None if the edit does nothing.
    grading: Grading | None
    #: The rings or the centre line as solved, with (x, y, z) points.
    lines: Sequence[Floats]
    #: What the user should know, such as a limit that could not be met.
    notes: tuple[str, ...]
    #: Where the terrain was read to get this.
    surveyed: tuple[Region, ...] = ()

    @property
    def bounds(self) -> Rect:
        return self.grading.bounds if self.grading else NOWHERE

    @cached_property
    def depends_on(self) -> Region:
        """Changes to the ground or to earlier edits within this make the result stale."""
        own = [self.grading.region] if self.grading else []
        return Region.joining([*own, *self.surveyed])

    @property
    def steepest_grade(self) -> float:
        grades = (profiles.steepest(stations_of(line), line[:, 2]) for line in self.lines)
        return max(grades, default=0.0)


class Resolution(Sequence[Resolved]):
    """The result of each edit, indexed so that an update need not look at those it leaves alone.

    Only `resolve` changes one, while it makes it.
    """

    def __init__(self, results: Iterable[Resolved] = ()) -> None:
        self._results = list(results)
        self._edits = [each.edit for each in self._results]
        self._gradings = [each.grading for each in self._results]
        #: For each result, its bounds and those of what it depends on.
        self._rects = np.array([_rects(each) for each in self._results]).reshape(-1, 2, 4)

    def __len__(self) -> int:
        return len(self._results)

    def __iter__(self) -> Iterator[Resolved]:
        return iter(self._results)

    @overload
    def __getitem__(self, index: int) -> Resolved: ...
    @overload
    def __getitem__(self, index: slice) -> "Resolution": ...
    def __getitem__(self, index: int | slice) -> "Resolved | Resolution":
        if not isinstance(index, slice):
            return self._results[index]
        part = Resolution()
        part._results, part._edits = self._results[index], self._edits[index]
        part._gradings, part._rects = self._gradings[index], self._rects[index].copy()
        return part

    @cached_property
    def stack(self) -> Stack:
        return self.below(len(self))

    def below(self, index: int) -> Stack:
        """The stack that the edit at `index` lies on."""
        return Stack(self._gradings[:index], self._rects[:index, 0])

    def _splice(self, place: slice, results: list[Resolved]) -> None:
        self._results[place], self._edits[place] = results, [each.edit for each in results]
        self._gradings[place] = [each.grading for each in results]
        rects = np.full((len(results), 2, 4), NOWHERE)
        self._rects = np.concatenate([self._rects[: place.start], rects, self._rects[place.stop :]])

    def _put(self, index: int, result: Resolved) -> None:
        self._results[index], self._gradings[index] = result, result.grading
        self._rects[index] = _rects(result)

    def _near(self, rect: Rect, start: int) -> list[int]:
        """The results from `start` on that may depend on something in `rect`."""
        return [start + index for index in rect.among(self._rects[start:, 1]).tolist()]


def resolve(
    edits: Sequence[Edit],
    ground: Ground | None,
    *,
    previous: Sequence[Resolved] = (),
    changed: Iterable[Rect] = (),
    height_range: tuple[float, float] = (0.0, 0.0),
) -> Resolution:
    """Resolve each edit on the terrain that those before it leave.

    Results in `previous` are used again, for the same edit objects, unless something under them
    has changed; `changed` is where the ground has since then. With no `ground`, sloped banks get a
    reach that suits any heights within `height_range`.
    """
    last = previous if isinstance(previous, Resolution) else Resolution(previous)
    update = _Update(last, list(edits))
    update.disturb(Region.of(changed), 0)
    if ground is None:  # the range of heights depends on all the edits below
        update.due |= np.array([edit.sloped for edit in edits], dtype=bool)
    ranged = 0
    while update.due.any():
        index = int(update.due.argmax())
        if ground is None and edits[index].sloped:
            height_range = _widened(height_range, update.results[ranged:index].stack)
            ranged = index
        update.redo(index, Survey(ground, update.results.below(index)), height_range)
    return update.results


def stack_of(resolved: Iterable[Resolved]) -> Stack:
    if isinstance(resolved, Resolution):
        return resolved.stack
    return Stack(each.grading for each in resolved)


class _Update:
    """Brings results up to date. Each stale one that is redone may make later ones stale."""

    def __init__(self, previous: Resolution, edits: list[Edit]) -> None:
        """Make a place for each edit. A new one starts from the grading that had its place."""
        self.results = previous[:]
        self._new = np.zeros(len(edits), dtype=bool)
        gone: list[tuple[Grading, int]] = []
        for old, new in unmatched(self.results._edits, edits):
            place = slice(new.start, new.start + old.stop - old.start)
            gradings, count = self.results._gradings[place], new.stop - new.start
            gone += [(grading, new.stop) for grading in gradings[count:] if grading]
            pairs = zip(edits[new], gradings + [None] * count, strict=False)
            self.results._splice(place, [Resolved(*pair, (), ()) for pair in pairs])
            self._new[new] = True
        #: Which results are stale.
        self.due = self._new.copy()
        for grading, start in gone:
            self.disturb(grading.region, start)

    def disturb(self, region: Region, start: int) -> None:
        """Note that the terrain has changed in `region`, for the results from `start` on."""
        for index in self.results._near(region.bounds, start):
            self.due[index] = self.due[index] or self.results[index].depends_on.meets(region)

    def redo(self, index: int, survey: Survey, height_range: tuple[float, float]) -> None:
        old = self.results[index]
        if self._new[index] or old.surveyed or old.edit.sloped:
            new = _resolve_one(old.edit, survey, height_range, old.grading)
        else:  # it takes nothing from the terrain but the footprints to keep off
            new = replace(old, grading=old.grading and _guarded(old.grading, survey.stack))
        self.results._put(index, new)
        self.due[index] = False
        if self.results._near(Rect.enclosing([old.bounds, new.bounds]), index + 1):
            self.disturb(difference(old.grading, new.grading), index + 1)


def _rects(result: Resolved) -> tuple[Rect, Rect]:
    return result.bounds, result.depends_on.bounds if result.surveyed else result.bounds


def _widened(height_range: tuple[float, float], stack: Stack) -> tuple[float, float]:
    """The range that heights within `height_range` can have after `stack`."""
    lowest, highest = height_range
    for grading in stack.gradings:
        low, high = grading.footprint.height_range
        if grading.relative:
            low, high = lowest + low, highest + high
        lowest, highest = min(lowest, low), max(highest, high)
    return lowest, highest


def _resolve_one(
    edit: Edit, survey: Survey, height_range: tuple[float, float], last: Grading | None
) -> Resolved:
    """`last` is only a hint of how far the bank will reach. It has no say in the result."""
    footprint, lines, notes = shape_of(edit, survey)
    if footprint is None:
        return Resolved(edit, None, lines, notes, tuple(survey.regions))
    grading = Grading(
        footprint,
        Blend(edit.blend_width, smooth=edit.profile == "smooth"),
        relative=edit.target == "relative",
        mode=edit.mode,
        strength=edit.strength,
        protected=edit.protect,
        mask=edit.mask,
    )

    def banked(grading: Grading, likely: float) -> tuple[Grading, tuple[str, ...]]:
        said: tuple[str, ...] = ()
        if angles := [angle for angle in (edit.cut_angle, edit.fill_angle) if angle is not None]:
            cut, fill = (math.tan(math.radians(angle)) for angle in (angles[0], angles[-1]))
            bank = Slopes(cut, fill, likely, likely)
            if survey.has_ground:
                bank, said = daylight.daylighted(grading, bank, edit.limit, survey)
            else:
                bank = daylight.unsurveyed(grading, bank, edit.limit, height_range)
            grading = replace(grading, bank=bank)
        return _guarded(grading, survey.stack), said

    grading, bank_notes = banked(grading, last.bank.reach if last else 0.0)
    if edit.target == "balanced":
        # A sloped bank's reach depends on the height and the height on the bank: go round again.
        for _ in range(4):
            bank = grading.bank
            lifted = replace(grading, lift=daylight.balancing_lift(grading, survey))
            grading, bank_notes = banked(lifted, bank.reach)
            if grading.bank == bank:
                break
        if edit.offset:
            lifted = replace(grading, lift=grading.lift + edit.offset)
            grading, bank_notes = banked(lifted, grading.bank.reach)
        lines = [line + np.array([0, 0, grading.lift]) for line in lines]
    return Resolved(edit, grading, lines, notes + bank_notes, tuple(survey.regions))


def _guarded(grading: Grading, below: Stack) -> Grading:
    """Give `grading` the footprints that its bank keeps off."""
    near = below.near(grading.region).gradings if grading.bank.reach else []
    footprints = (each.footprint for each in near if each.protected and each.strength)
    guards = tuple(each for each in footprints if each.region.meets(grading.region))
    return grading if guards == grading.guards else replace(grading, guards=guards)
