"""Turn one edit into a grading, on the terrain that the edits before it leave."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..apply.banks import Blend, Slopes
from ..apply.grading import Grading
from ..apply.stack import Stack
from ..arrays import Floats
from ..edits.shapes import Edit
from ..geometry.edges import stations_of
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import NOTHING, Region
from . import daylight, grade_line
from .balance import balanced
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

    @property
    def bounds(self) -> Rect:
        return self.grading.bounds if self.grading else NOWHERE

    @property
    def steepest_grade(self) -> float:
        grades = (grade_line.steepest(stations_of(line), line[:, 2]) for line in self.lines)
        return max(grades, default=0.0)


def resolve_edit(
    edit: Edit,
    blocks: GradedBlocks | None,
    below: Stack,
    height_range: tuple[float, float],
    last: Grading | None,
) -> ResolvedEdit:
    """`last` is only a hint of how far the bank will reach. It has no say in the result."""
    ground = blocks.ground if blocks else None
    survey, independent = (
        Survey(ground, below, blocks=blocks),
        Survey(ground, below, independent=True),
    )
    footprint, lines, notes = targeted(edit, independent if edit.independent else survey)
    notes = edit.notes + notes
    if footprint is None:
        return ResolvedEdit(edit, None, lines, notes, survey.region, independent.region)
    grading = Grading(
        footprint,
        Blend(edit.blend_width, smooth=edit.profile == "smooth"),
        relative=edit.target == "relative",
        mode=edit.mode,
        strength=edit.strength,
        protect=edit.protect,
        independent=edit.independent,
        mask=edit.mask,
    )

    def banked(grading: Grading, like: Grading | None) -> tuple[Grading, tuple[str, ...]]:
        said: tuple[str, ...] = ()
        if angles := [angle for angle in (edit.cut_angle, edit.fill_angle) if angle is not None]:
            cut, fill = (math.tan(math.radians(angle)) for angle in (angles[0], angles[-1]))
            likely = like.bank.reach if like else 0.0
            bank = Slopes(cut, fill, likely, likely)
            if survey.has_ground:
                bank, said = daylight.daylighted(grading, bank, edit.limit, survey)
            else:
                bank = daylight.unsurveyed(grading, bank, edit.limit, height_range)
            grading = replace(grading, bank=bank)
        return keeping_off(grading, below), said

    grading, bank_notes = banked(grading, last)
    if edit.target == "balanced":
        grading, bank_notes = balanced(grading, edit.offset, lambda g: banked(g, g), survey)
        lines = [line + np.array([0, 0, grading.lift]) for line in lines]
    return ResolvedEdit(edit, grading, lines, notes + bank_notes, survey.region, independent.region)


def keeping_off(grading: Grading, below: Stack) -> Grading:
    """Give `grading` the footprints that its bank keeps off."""
    keep_off = below.protected_in(grading.region) if grading.bank.reach else ()
    return grading if keep_off == grading.keep_off else replace(grading, keep_off=keep_off)
