"""Turn edits into gradings: whatever depends on the terrain becomes plain numbers, in order."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from . import daylight, profiles
from .arrays import Floats
from .banks import Blend, Slopes
from .edges import stations_of
from .edits import Edit
from .grading import Grading
from .grid import Ground
from .rect import NOWHERE, Rect, merged
from .stack import Stack, matches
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
    #: Changes to the ground or to earlier edits within this make the result stale.
    depends_on: Rect

    @property
    def bounds(self) -> Rect:
        return self.grading.bounds if self.grading else NOWHERE

    @property
    def steepest_grade(self) -> float:
        grades = (profiles.steepest(stations_of(line), line[:, 2]) for line in self.lines)
        return max(grades, default=0.0)


def resolve(
    edits: Sequence[Edit],
    ground: Ground | None,
    *,
    previous: Sequence[Resolved] = (),
    changed: Iterable[Rect] = (),
    height_range: tuple[float, float] = (0.0, 0.0),
) -> list[Resolved]:
    """Resolve each edit on the terrain that those before it leave.

    Results in `previous` are used again unless something under them has changed; `changed` is
    where the ground has since then. With no `ground`, sloped banks get a reach that suits any
    heights within `height_range`.
    """
    kept = matches([each.edit for each in previous], edits)
    gone = set(range(len(previous))) - set(kept.values())
    stale = merged([*changed, *(previous[index].bounds for index in gone)])
    stack, results = Stack(), []
    for index, edit in enumerate(edits):
        old = previous[kept[index]] if index in kept else None
        result = old
        if result is None or any(map(result.depends_on.meets, stale)):
            result = _resolve_one(edit, Survey(ground, stack), height_range)
            if old is None or not _alike(old.grading, result.grading):
                stale = merged([*stale, result.bounds, old.bounds if old else NOWHERE])
        results.append(result)
        if result.grading:
            stack.gradings.append(result.grading)
            low, high = result.grading.footprint.height_range
            if ground is None and result.grading.relative:
                height_range = height_range[0] + min(low, 0), height_range[1] + max(high, 0)
            elif ground is None:
                height_range = min(height_range[0], low), max(height_range[1], high)
    return results


def stack_of(resolved: Iterable[Resolved]) -> Stack:
    return Stack(each.grading for each in resolved if each.grading)


def _alike(old: Grading | None, new: Grading | None) -> bool:
    if old is None or new is None:
        return old is new
    return not any(Stack([old]).differences(Stack([new])))


def _resolve_one(edit: Edit, survey: Survey, height_range: tuple[float, float]) -> Resolved:
    footprint, lines, notes = shape_of(edit, survey)
    if footprint is None:
        return Resolved(edit, None, lines, notes, survey.read_within)
    grading = Grading(
        footprint,
        Blend(edit.blend_width, smooth=edit.profile == "smooth"),
        relative=edit.target == "relative",
        mode=edit.mode,
        strength=edit.strength,
        protected=edit.protect,
        mask=edit.mask,
    )
    grading, bank_notes = _banked(edit, grading, survey, height_range)
    if edit.target == "balanced":
        # A sloped bank's reach depends on the height and the height on the bank: go round again.
        for _ in range(4):
            grading = replace(grading, lift=daylight.balancing_lift(grading, survey))
            last = grading.bank
            grading, bank_notes = _banked(edit, grading, survey, height_range)
            if grading.bank == last:
                break
        lifted = replace(grading, lift=grading.lift + edit.offset)
        grading, bank_notes = _banked(edit, lifted, survey, height_range)
        lines = [line + np.array([0, 0, grading.lift]) for line in lines]
    depends_on = Rect.enclosing([grading.bounds, survey.read_within])
    return Resolved(edit, grading, lines, notes + bank_notes, depends_on)


def _banked(
    edit: Edit, grading: Grading, survey: Survey, height_range: tuple[float, float]
) -> tuple[Grading, tuple[str, ...]]:
    """Give `grading` its bank's reach, and the footprints that the bank keeps off."""
    notes: tuple[str, ...] = ()
    if angles := [angle for angle in (edit.cut_angle, edit.fill_angle) if angle is not None]:
        cut, fill = (math.tan(math.radians(angle)) for angle in (angles[0], angles[-1]))
        bank = Slopes(cut, fill, 0.0, 0.0)
        if survey.has_ground:
            bank, notes = daylight.daylighted(grading, bank, edit.limit, survey)
        else:
            bank = daylight.unsurveyed(grading, bank, edit.limit, height_range)
        grading = replace(grading, bank=bank)
    below = survey.stack.meeting(grading.bounds) if grading.bank.reach else []
    guards = (each.footprint for each in below if each.protected and each.strength)
    near = tuple(guard for guard in guards if guard.bounds.meets(grading.bounds))
    return replace(grading, guards=near), notes
