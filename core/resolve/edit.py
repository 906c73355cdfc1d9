"""Turn one edit into a grading, on the terrain that the edits before it leave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..apply.grading import Grading
from ..apply.stack import Stack
from ..arrays import Floats
from ..edits.shape_checks import Structure
from ..edits.shapes import Area, Corridor, Edit
from ..field.ground import Ground
from ..geometry.lines import cut_between, measure_stations
from ..geometry.region import NOTHING, NOWHERE, Rect, Region
from ..kernels.banks import Bank
from ..kernels.edges import CROSS_FALL, HALF_WIDTH, Z
from .balance import balance_lines
from .banks import make_grading, note_daylight
from .centre_line import note_spots
from .floods import make_flood
from .footprints import lay_out
from .grade_line import measure_grades
from .junctions.notes import Note
from .rivers.catchments import ALONE, Catchment
from .rivers.reshaping import reshape
from .spans import make_spans
from .survey import Survey
from .targets import aim_lines


@dataclass(frozen=True, eq=False)
class ResolvedEdit:
    """An edit, its grading, and what else was learned in resolving it."""

    edit: Edit
    #: None if the edit does nothing.
    grading: Grading | None = None
    #: The rings or the centre line at their finished heights, as (n, 3). A closed line repeats its
    #: first point. There are none if there was no ground to take a height from.
    lines: Sequence[Floats] = ()
    #: What the user should know, such as a limit that could not be met.
    notes: tuple[str, ...] = ()
    #: Where the real terrain was read, and where an independent edit's view of it was.
    surveyed: tuple[Region, Region] = NOTHING, NOTHING
    #: (n, 2): the half-width and the cross fall at each point of a centre line.
    sections: Floats | None = None
    #: The stretches of a centre line that are left out, bridges among them, as (from, to) stations.
    gaps: Sequence[tuple[float, float]] = ()
    #: Those of the gaps that are bridges or tunnels, in order, by the stations of `lines[0]`.
    structures: Sequence[Structure] = ()
    #: The stretches of a centre line that are held to an earlier edit, or to the line itself.
    joins: Sequence[tuple[float, float]] = ()
    #: What a river was told of the other waters in its stack.
    catchment: Catchment = ALONE

    @property
    def half_width(self) -> float:
        """A corridor's greatest half-width, without its margin. It is zero for an area."""
        return 0.0 if self.sections is None else float(self.sections[:, 0].max())

    @cached_property
    def extent(self) -> Rect:
        """The bounds of the lines with their width and margin, including any gaps."""
        bounds = Rect.enclose(map(Rect.around, self.lines))
        return bounds.grow(self.half_width + self.edit.margin)

    @property
    def bounds(self) -> Rect:
        """No height outside these bounds changes."""
        return self.grading.bounds if self.grading else NOWHERE

    @property
    def steepest_grade(self) -> float:
        grades = (measure_grades(measure_stations(line), line[:, Z]).max() for line in self.lines)
        return float(max(grades, default=0.0))

    @property
    def noted_stretches(self) -> list[Floats]:
        """The stretches of the centre line that the notes speak of, as (n, 3)."""
        stretches = (note.stretch for note in self.notes if isinstance(note, Note))
        return [cut_between(self.lines[0], *stretch) for stretch in stretches]


def resolve_edit(
    edit: Edit,
    ground: Ground | None,
    below: Stack,
    height_range: tuple[float, float] = (0.0, 0.0),
    catchment: Catchment = ALONE,
) -> ResolvedEdit:
    """Resolve an edit on the terrain that the gradings `below` make of `ground`.

    With no ground, a sloped bank gets a reach that suits any heights within `height_range`.
    """
    return _resolve(edit, Survey(ground, below, height_range), catchment)


def _resolve(drawn: Edit, survey: Survey, catchment: Catchment) -> ResolvedEdit:
    # A river must meet the lake or trunk that it runs into, even if that is later in the stack.
    # So those outlets are resolved first. In their own turn they ignore the river, and so get the
    # same heights again.
    for outlet, its_catchment in catchment.outlets:
        survey = survey.with_grading(_resolve(outlet, survey, its_catchment).grading)
    unfed = survey.without_feeders(drawn)
    edit, told = reshape(drawn, unfed, catchment)
    lines, notes = aim_lines(edit, unfed)
    notes = [*drawn.notes, *told, *notes]
    if not lines:
        return ResolvedEdit(drawn, notes=tuple(notes), surveyed=survey.regions, catchment=catchment)
    if isinstance(edit, Area) and edit.flood:
        flooding = make_flood(edit, lines, survey)
        rings = [run.points[:, : Z + 1] for run in flooding.footprint.runs]
        return ResolvedEdit(drawn, flooding, rings, tuple(notes), survey.regions)
    if edit.target == "balanced":
        lines = balance_lines(edit, lines, survey)
    layout = lay_out(edit, lines, survey)
    notes += layout.notes
    if isinstance(edit, Corridor):
        notes += note_spots(edit, layout.lines[0])
    grading = make_grading(edit, layout.footprint, survey) if layout.footprint else None
    if survey.has_ground and grading and grading.daylight:
        notes += note_daylight(grading.daylight, survey.ground.grid)
    if grading and grading.relief and grading.relief.is_crowded:
        notes.append("Its steps are too many to be sharp. Raise them, or make the outline smaller")
    if isinstance(edit, Corridor) and (
        spans := make_spans(edit, layout.lines[0], layout.structures)
    ):
        # A road that never touches the ground has a grading that does nothing but carry its spans.
        idle = Bank(cuts=False, fills=False)
        grading = replace(grading or Grading(spans[0].roadway, idle, strength=0.0), spans=spans)
    if grading and catchment.outlets:
        grading = replace(grading, feeds=[outlet for outlet, _ in catchment.outlets])
    return ResolvedEdit(
        drawn,
        grading,
        lines=[line[:, : Z + 1] for line in layout.lines],
        notes=tuple(notes),
        surveyed=survey.regions,
        sections=layout.lines[0][:, HALF_WIDTH : CROSS_FALL + 1] if edit.is_corridor else None,
        gaps=layout.gaps,
        structures=layout.structures,
        joins=layout.joins,
        catchment=catchment,
    )
