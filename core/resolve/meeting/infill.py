"""Find the narrow gaps between footprints, and within hairpins, that infill is to span.

Where two banks run into one another they leave a sharp rib of ground between them, or a notch.
"""

import numpy as np

from ...apply.footprints import Footprint
from ...apply.infill import Infill
from ...apply.junctions import Surface
from ...arrays import Floats
from ...edits.shapes import Edit
from ...geometry.lines import MOST_PIECES, swing
from ...kernels.links import find_links, index_links
from ..survey import Survey
from .contacts import Other, watch

#: So many cross-sections make up the widest gap.
_STEPS = 8
#: A ramp is whole up to this share of the widest gap, and has faded out at the last. Beside a
#: corridor a gap mostly opens out by degrees, and the ramp tapers with it.
_CORRIDOR_NARROW, _AREA_NARROW, _WIDE = 0.6, 0.85, 1.05
#: A line that turns by less than this cannot face itself.
_TURNS_BACK = np.radians(115)
#: Beyond a gap, the far side has a say in the heights for so many of the widest. An area's bank
#: goes over into its neighbour's well beyond, or it would leave a fin by a wall that they share.
_CORRIDOR_SPREAD, _AREA_SPREAD = 1.0, 4.0


def find_infill(edit: Edit, footprint: Footprint, survey: Survey) -> list[Infill]:
    """Water and landforms are left alone, and so is the inside of an area's own bays."""
    if not edit.infill or edit.target == "relative" or footprint.inset:
        return []
    own, width = footprint.plain, edit.infill
    others = map(Other.of, survey.protected_in(own.region.grown(_WIDE * width)))
    far_sides: list[Surface | None] = [
        each.surface
        for each in others
        if each.is_true and not (each.is_water or each.surface.plan.inset)
    ]
    if edit.is_corridor and swing(np.concatenate([run.points for run in own.runs])) > _TURNS_BACK:
        far_sides.append(None)
    if not far_sides:
        return []
    step = width / _STEPS
    ours, infills = _sides(own, step), []
    spread = width * (_CORRIDOR_SPREAD if edit.is_corridor else _AREA_SPREAD)
    widths = width * (_CORRIDOR_NARROW if edit.is_corridor else _AREA_NARROW), width * _WIDE
    for surface in far_sides:
        theirs = _sides(surface.plan.plain, step) if surface else ours
        table = find_links(ours, theirs, widths, step)
        if surface:  # from both sides, or a bay in the far one would be left out
            table = np.vstack([table, find_links(theirs, ours, widths, step)])
        if len(table):
            infills.append(infill := Infill(surface, index_links(table, step), width, spread))
            if surface:
                watch(surface, infill.region.bounds.grown(spread), spread, survey)
    return infills


def _sides(footprint: Footprint, step: float) -> Floats:
    length = float(footprint.edges.table["length"].sum())
    return footprint.sections(max(step, length / MOST_PIECES), capped=False)
