"""Turn one edit into a grading, on the terrain that the edits before it leave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..apply.grading import Grading
from ..apply.stack import Stack
from ..arrays import Floats
from ..edits.shapes import Edit
from ..field.grid import Ground
from ..geometry.lines import stations_of
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import NOTHING, Region
from . import grade_line
from .balance import find_balance
from .daylight import assume_daylight, find_daylight, notes_on
from .finish import bank_of, paint_of, roughness_of, smoothed_under
from .meeting.infill import find_infill
from .survey import Survey
from .targets import Targeted, aim_lines, place_lines


@dataclass(frozen=True, eq=False)
class ResolvedEdit:
    """What came of one edit."""

    edit: Edit
    #: None if the edit does nothing.
    grading: Grading | None
    #: The rings or the centre line as resolved, with (x, y, z) points.
    lines: Sequence[Floats]
    #: What the user should know, such as a limit that could not be met.
    notes: tuple[str, ...]
    #: Where the terrain was read to get this.
    surveyed: Region = NOTHING
    #: Where it was read as an independent edit sees it.
    surveyed_independently: Region = NOTHING
    #: The stretches of the centre line that the notes speak of, with (x, y, z) points.
    marks: Sequence[Floats] = ()
    #: For each point of a centre line: its half-width and cross fall.
    sections: Floats | None = None
    #: The stretches of a centre line that are left out, bridges among them, as (from, to) along it.
    gaps: Sequence[tuple[float, float]] = ()

    @cached_property
    def half_width(self) -> float:
        """A corridor's greatest, without its margin."""
        return 0.0 if self.sections is None else float(self.sections[:, 0].max())

    @cached_property
    def extent(self) -> Rect:
        """The bounds of its lines, with their width and margin, and with what is left out."""
        return Rect.enclosing(map(Rect.around, self.lines)).grown(
            self.half_width + self.edit.margin
        )

    @property
    def bounds(self) -> Rect:
        return self.grading.bounds if self.grading else NOWHERE

    @property
    def steepest_grade(self) -> float:
        grades = (grade_line.steepest(stations_of(line), line[:, 2]) for line in self.lines)
        return max(grades, default=0.0)


def resolve_edit(
    edit: Edit, ground: Ground | None, below: Stack, height_range: tuple[float, float] = (0.0, 0.0)
) -> ResolvedEdit:
    """With no `ground`, a sloped bank gets a reach that suits any heights within `height_range`."""
    survey, independent = Survey(ground, below), Survey(ground, below, independent=True)
    # An independent edit takes its heights from the one, but still grades the real terrain.
    seen = independent if edit.independent else survey
    lines, notes = aim_lines(edit, seen)

    def graded(edit: Edit, lift: float) -> tuple[Targeted, Grading | None]:
        target = place_lines(edit, lines, lift, seen)
        return target, _grade(edit, target, survey, height_range)

    lift = 0.0
    if edit.target == "balanced" and lines:
        free = (
            edit
            if edit.mode == "both" and edit.strength == 1
            else replace(edit, mode="both", strength=1.0)
        )
        lift = find_balance(edit, lambda lift: graded(free, lift)[1], survey) + edit.offset
    target, grading = graded(edit, lift)
    notes = edit.notes + notes + target.notes
    if ground and grading and grading.daylight:
        notes += notes_on(grading.daylight, ground.grid)
    regions, course = (survey.region, independent.region), (target.sections, target.gaps)
    return ResolvedEdit(edit, grading, target.lines, notes, *regions, target.marks, *course)


def _grade(
    edit: Edit, target: Targeted, survey: Survey, height_range: tuple[float, float]
) -> Grading | None:
    """Give a footprint its bank."""
    if (footprint := target.footprint) is None:
        return None
    bank, relative = bank_of(edit, footprint), edit.target == "relative"
    infills, daylight, smoothed = find_infill(edit, footprint, survey), None, None
    if edit.sloped and survey.has_ground:
        daylight = find_daylight(footprint, bank, infills, survey, relative=relative)
    elif edit.sloped:
        daylight = assume_daylight(footprint, bank, (0.0, 0.0) if relative else height_range)
    elif edit.detail and bank.width and not relative:
        reached = [
            footprint.region.grown(bank.width),
            *(it.region.grown(it.width) for it in infills),
        ]
        smoothed = smoothed_under(edit, Region.joining(reached), bank.width, survey)
    cell = min(survey.ground.grid.cell_size) if survey.has_ground else 0.0
    return Grading(
        footprint,
        bank,
        daylight,
        infills,
        roughness_of(edit, footprint, bank, cell),
        edit.detail if smoothed else 0.0,
        smoothed,
        relative=relative,
        strength=edit.strength,
        protect=edit.protect,
        independent=edit.independent,
        mask=edit.mask,
        surface=edit.surface,
        paint=paint_of(edit),
    )
