"""Where a river meets other water: its rounded corners, and its end in the sea."""

import math

import numpy as np

from ...arrays import Floats, ramp
from ...edits.shapes import Corridor, find_pinned_ends, is_bedded
from ...field.samples import Cloud
from ...geometry.lines import (
    Run,
    divide_with_stations,
    insert_points,
    measure_stations,
    project_onto,
)
from ...geometry.region import Region
from ...kernels.edges import HALF_WIDTH, STRENGTH, Z
from ..survey import Survey
from .course import Course
from .neighbours import Contact
from .plan import find_corners

#: In the river's half-widths there: the size of a corner, and the half-width of its fillet.
_CORNER, _FILLET = 1.3, 0.8
#: A river's bed fades out under the sea over this many widths.
_OFFSHORE = 2.5


def is_laid(edit: Corridor) -> bool:
    """Whether a river is at the level of the waters that it meets, with nothing to move it off."""
    is_free = edit.max_grade is None and edit.spot_heights is None and not find_pinned_ends(edit)
    return is_bedded(edit) and is_free and edit.surface == "water"


def make_fillets(contact: Contact, course: Course) -> list[Run]:
    """Return a short channel for each corner of a contact, whose outer edge is the corner's arc.

    A patch, such as a road has, would have no bed.
    """
    fillets, around = list[Run](), course.points[course.flag_around(contact.index, 4)]
    half_width = float(course.half_widths[contact.index].min())
    for centre, arc, inside in find_corners(contact, course, _CORNER * half_width):
        outward = (arc - centre) / np.hypot(*(arc - centre).T)[:, None]
        points = np.tile(project_onto(around, arc[0]), (len(arc), 1))
        points[:, :2] = arc + outward * _FILLET * half_width
        points[:, HALF_WIDTH] = max(_FILLET * half_width - course.margin, 0)
        level = contact.neighbour.levels_at(arc[-1:], 3 * course.half_width)[0]
        points[:, Z] = np.linspace(points[0, Z], level, len(arc))
        # In a sharp corner, an island would be left between the arc and the corner's tip.
        wedge = points[[len(arc) // 2] * 2]
        wedge[1, :2], wedge[1, Z] = inside[1], level
        fillets += Run(points, closed=False), Run(wedge, closed=False)
    return fillets


def fade_offshore(edit: Corridor, line: Floats, survey: Survey) -> tuple[Floats, float, float]:
    """Let a river's bed fade out where it runs on into a flood, as a bar does at a real mouth.

    Return the line, and the stations between which it needs a footprint.
    """
    span, length = [0.0, math.inf], _OFFSHORE * edit.width
    is_river = edit.target == "downhill" and edit.surface == "water" and not edit.closed
    for flood in survey.find_floods(Region.along(line, 0.0)) if is_river and length else ():
        for side in (it for it in (0, 1) if line[-it, Z] <= flood.level + length / 1000):
            points, stations = divide_with_stations(line[:, :2], edit.width / 4)
            is_wet = survey.heights_along(points) <= flood.level
            is_wet &= flood.outline.covers(Cloud.of(points))
            if is_wet[-side] and not is_wet.all():
                shore, way = stations[~is_wet][-side], 1 if side else -1
                line = insert_points(line, [shore, shore + way * length]).copy()
                offshore = (measure_stations(line) - shore) * way / length
                line[:, STRENGTH] *= ramp(offshore, 1, 0)
                span[side] = max(shore + way * length, 0.0)
    return line, span[0], span[1]
