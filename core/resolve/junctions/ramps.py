"""Find the ramps between an edit and its neighbours: infill, and the aprons of pads.

Where two banks run into one another they leave a sharp rib of ground, or a notch. *Infill* spans
such a gap evenly. A pad leaves earlier paving as it is, and a paved pad slopes to that paving over
an *apron*.
"""

import numpy as np

from ...apply.bank_parts import Infill
from ...apply.footprints import Footprint
from ...apply.junctions import Junction
from ...arrays import Floats
from ...edits.shapes import Area, Edit
from ...field.samples import Cloud
from ...geometry.lines import MOST_PIECES, divide_line, measure_swing
from ...kernels.banks import Bank
from ...kernels.links import find_links, index_links
from ...kernels.scalars import ON_EDGE
from ..survey import Survey
from .neighbours import Neighbour

#: Edges are compared at this many steps in the widest gap, or across the narrower footprint.
_STEPS = 8
#: Infill is whole up to this share of the widest gap. A gap beside a corridor mostly opens out by
#: degrees, and the ramp tapers with it.
_CORRIDOR_WHOLE, _AREA_WHOLE = 0.6, 0.85
#: Infill has faded out at this share of the widest gap.
_FADED = 1.05
#: Beyond a gap, the far side has a say in the heights for this many of the widest gaps. An area's
#: bank goes over into its neighbour's well beyond, or it would leave a fin by a shared wall.
_CORRIDOR_SPREAD, _AREA_SPREAD = 1.0, 4.0
#: A line that turns by less than this cannot face itself.
_HAIRPIN = np.radians(115)
#: The mean grade of an apron, if the pad has room for it.
_APRON_GRADE = 0.08


def find_infill(edit: Edit, footprint: Footprint, survey: Survey) -> list[Infill]:
    """Return the infill to each neighbour, and that inside a corridor's own hairpins.

    There is none to water or to landforms, and none inside the bays of an area.
    """
    if not edit.infill or edit.target == "relative" or footprint.inset:
        return []
    own, width, step = footprint.plain, edit.infill, edit.infill / _STEPS
    near = map(Neighbour.of, survey.find_protected(own.region.grow(_FADED * width)))
    neighbours = [it for it in near if it.is_true and not (it.is_water or it.plan.inset)]
    has_hairpin = (
        edit.is_corridor and measure_swing(np.vstack([it.points for it in own.runs])) > _HAIRPIN
    )
    if not (neighbours or has_hairpin):
        return []
    spread = width * (_CORRIDOR_SPREAD if edit.is_corridor else _AREA_SPREAD)
    widths = width * (_CORRIDOR_WHOLE if edit.is_corridor else _AREA_WHOLE), width * _FADED
    ours, infills = _lay_sections(own, step), []
    for neighbour in neighbours:
        theirs = _lay_sections(neighbour.plan.plain, step)
        # Link from both sides, or a bay in the far one would be left out.
        both = find_links(ours, theirs, widths, step), find_links(theirs, ours, widths, step)
        if len(links := np.vstack(both)):
            infills.append(Infill(neighbour.surface, index_links(links, step), width, spread))
            neighbour.record(infills[-1].region.bounds.grow(spread), spread, survey)
    if has_hairpin and len(links := find_links(ours, ours, widths, step)):
        infills.append(Infill(None, index_links(links, step), width, spread))
    return infills


def _lay_sections(footprint: Footprint, step: float) -> Floats:
    length = float(footprint.edges.table["length"].sum())
    return footprint.sections(max(step, length / MOST_PIECES), capped=False)


def find_aprons(edit: Area, footprint: Footprint, survey: Survey) -> list[Junction]:
    """Return a junction for each paved neighbour that a pad touches, but does not lie wholly on.

    Water, landforms and whatever else is not protected are not pads.
    """
    if not edit.protect or edit.surface == "water" or edit.target == "relative" or footprint.inset:
        return []
    paved = (each for each in survey.find_protected(footprint.region) if each.surface == "road")
    aprons = (_make_apron(edit, footprint, Neighbour.of(each), survey) for each in paved)
    return list(filter(None, aprons))


def _make_apron(edit: Area, pad: Footprint, paving: Neighbour, survey: Survey) -> Junction | None:
    if not paving.is_true:
        return None
    step = min(edit.breadth, 2 * paving.plan.half_width or np.inf) / _STEPS
    outline = np.concatenate([divide_line(run.points[:, :2], step) for run in pad.runs])
    distances = paving.plan.distances(Cloud.of(outline), edit.margin + step)
    near, blend = distances < np.inf, 0.0
    if (distances == 0).all():
        return None
    if not (near.any() or pad.covers(Cloud.of(paving.plan.runs[0].points)).any()):
        return None
    if edit.surface == "road" and near.any():
        touching, reach = Cloud.of(outline[near]), edit.margin + 2 * step
        rises = paving.surface.heights(touching, reach) - pad.heights(touching, reach, Bank())
        # The apron comes by degrees, as the last of the gap between the two closes.
        closeness = 1 - np.maximum(distances[near] - edit.margin, 0) / step
        blend = min(float((np.abs(rises) * closeness).max()) / _APRON_GRADE, edit.breadth)
    core = pad.bounds.clip(paving.plan.bounds.grow(step + blend))
    apron = Junction(paving.surface, core, blend=blend if blend > ON_EDGE else 0.0, is_apron=True)
    paving.record(apron.region.bounds, apron.reach, survey)
    return apron
