"""Turn one edit into a grading, on the terrain that the edits before it leave."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..apply.grading import Grading
from ..apply.measures import Measures
from ..apply.stack import Stack
from ..arrays import Floats
from ..edits.shapes import Edit
from ..geometry.edges import stations_of
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import NOTHING, Region
from ..kernel.nearest import ON_EDGE
from ..steps import Steps
from . import grade_line
from .aim import Aim
from .balance import balanced
from .daylight import Daylight, daylighted, unsurveyed
from .finish import blend_of, paint_of, roughness_of, slopes_of, smoothed_under, walls_of
from .graded_blocks import GradedBlocks
from .survey import Survey
from .targets import targeted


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
    #: How a sloped bank's reach was found.
    daylight: Daylight | None = None
    #: The stretches of the centre line that the notes speak of, with (x, y, z) points.
    marks: Sequence[Floats] = ()
    aim: Aim | None = None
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


@dataclass(frozen=True)
class Site:
    """What all the edits of a stack are resolved with."""

    #: None if there is no ground.
    blocks: GradedBlocks | None
    measures: Measures
    #: Whether they are resolved for a draft.
    rough: bool = False


def resolve_edit(
    edit: Edit,
    site: Site,
    below: Stack,
    height_range: tuple[float, float],
    last: Daylight | None = None,
    disturbed: Region = NOTHING,
    aim: Aim | None = None,
) -> Steps[ResolvedEdit]:
    """The last three only save work. For `last` and `disturbed`, see `daylighted`.

    `aim` is that of the edit's last version, if the terrain under it has not changed since.
    """
    ground = site.blocks.ground if site.blocks else None
    survey = Survey(ground, below, blocks=site.blocks, rough=site.rough)
    independent = Survey(ground, below, independent=True, rough=site.rough)
    read = independent if edit.independent else survey
    likely = last.next_look if last and edit.sloped else edit.blend_width
    likely = max(likely, ON_EDGE)
    if aim and aim.serves(edit, below):
        target = aim.target
        read.include(aim.surveyed)
    else:
        target = yield from targeted(edit, read, site.measures, likely)
        aim = Aim(edit, target._replace(lifted=None), read.region)
        yield
    if target.footprint is None:
        notes = edit.notes + target.notes
        idle = ResolvedEdit(edit, None, target.lines, notes, survey.region, independent.region)
        return replace(idle, sections=target.sections, gaps=target.gaps)
    cell = min(ground.grid.cell_size) if ground else 0.0
    blend, bank = blend_of(edit, target.footprint, cell), slopes_of(edit, cell)
    daylight = None

    def banked(grading: Grading) -> Steps[Grading]:
        nonlocal daylight
        if bank:
            if ground is None:
                grading = replace(grading, bank=unsurveyed(grading, bank, edit.limit, height_range))
            else:
                known = (daylight, NOTHING) if daylight else (last, disturbed)
                found = yield from daylighted(grading, bank, edit.limit, survey, *known)
                # Balancing looks at several heights, and the next time will do so again.
                next_look = max(found.next_look, daylight.next_look if daylight else 0.0)
                daylight = replace(found, next_look=next_look)
                grading = daylight.grading
        elif edit.detail and blend.reach and not grading.relative:
            smoothed = yield from smoothed_under(grading.region, blend.reach, survey)
            grading = replace(grading, detail=edit.detail, smoothed=smoothed)
        return keeping_off(grading, below)

    grading = yield from banked(
        Grading(
            target.footprint,
            blend,
            relative=edit.target == "relative",
            mode=edit.mode,
            strength=edit.strength,
            protect=edit.protect,
            independent=edit.independent,
            mask=edit.mask,
            surface=edit.surface,
            paint=paint_of(edit),
            walls=walls_of(edit),
            roughness=roughness_of(edit, target.footprint, blend, cell),
            measures=site.measures,
        )
    )
    if edit.target == "balanced":
        # A lift takes the junctions along, away from what they meet. So make them again.
        for _ in range(2 if target.lifted else 1):
            grading = yield from balanced(grading, edit.offset, banked, survey)
            if target.lifted and (again := target.lifted(grading.lift)).footprint:
                target = again
                grading = yield from banked(replace(grading, footprint=again.footprint, lift=0.0))
    lines = [line + np.array([0, 0, grading.lift]) for line in target.lines]
    notes = edit.notes + target.notes + (daylight.notes if daylight else ())
    regions = survey.region, independent.region
    course = target.sections, target.gaps
    return ResolvedEdit(edit, grading, lines, notes, *regions, daylight, target.marks, aim, *course)


def keeping_off(grading: Grading, below: Stack) -> Grading:
    """Give `grading` the footprints that its bank keeps off."""
    keep_off = below.protected_in(grading.region) if grading.bank.reach else ()
    return grading if keep_off == grading.keep_off else replace(grading, keep_off=keep_off)
