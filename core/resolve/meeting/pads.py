"""Keep a pad off the paving that was there before it."""

import numpy as np

from ...apply.footprints import Footprint
from ...apply.junctions import Junction
from ...edits.shapes import Area
from ...field.samples import Cloud
from ...geometry import lines
from ...kernels.banks import Bank
from ...kernels.scalars import ON_EDGE
from ..survey import Survey
from .contacts import Other, watch

#: A paved pad goes over into the paving that it touches at this mean grade, if it has room.
_APRON_GRADE = 0.08
#: An outline is tried at so many places across the narrower of the two footprints.
_PROBES = 8


def find_junctions(edit: Area, own: Footprint, survey: Survey) -> list[Junction]:
    """One for each earlier paved footprint that a pad touches, unless it lies wholly on that.

    Water, landforms and whatever else is not protected are no pads.
    """
    if not edit.protect or edit.surface == "water" or edit.target == "relative" or own.inset:
        return []
    paved = [each for each in survey.protected_in(own.region) if each.surface == "road"]
    junctions = (_junction(edit, own, other, survey) for other in map(Other.of, paved))
    return list(filter(None, junctions))


def _junction(edit: Area, own: Footprint, other: Other, survey: Survey) -> Junction | None:
    paving = other.surface
    step = min(edit.breadth, 2 * paving.plan.half_width or np.inf) / _PROBES
    outline = np.concatenate([lines.divided(run.points[:, :2], step) for run in own.runs])
    distances = paving.plan.distances(Cloud.of(outline), edit.margin + step)
    if not other.is_true or (distances == 0).all():
        return None
    near, blend = distances < np.inf, 0.0
    if not (near.any() or own.covers(Cloud.of(paving.plan.runs[0].points)).any()):
        return None
    touching = Cloud.of(outline[near])
    if edit.surface == "road" and near.any():
        reach = edit.margin + 2 * step
        apart = np.abs(paving.heights(touching, reach) - own.heights(touching, reach, Bank()))
        # The apron comes by degrees, as the last of the gap between the two closes.
        closed = 1 - np.maximum(distances[near] - edit.margin, 0) / step
        blend = min(float((apart * closed).max()) / _APRON_GRADE, edit.breadth)
    core = own.bounds.clipped(paving.plan.bounds.grown(step + blend))
    junction = Junction(paving, core, blend=blend if blend > ON_EDGE else 0.0, is_apron=True)
    watch(paving, junction.region.bounds, junction.reach, survey)
    return junction
