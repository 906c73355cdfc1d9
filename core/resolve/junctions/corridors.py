"""Fit a corridor's line to the earlier footprints that it touches, and to its own loops.

Its ends are first brought onto its neighbours. Each place where it then touches one is handed to
a `Joiner`, which solves the line.
"""

import math

from ...arrays import Floats
from ...edits.shape_checks import Structure
from ...edits.shapes import Corridor
from ...geometry.lines import measure_stations, measure_swing
from ...geometry.region import Region
from ...kernels.edges import HALF_WIDTH
from ..shores import find_shores
from ..structures import find_spot_stations, is_plain, select, subtract
from ..survey import Survey
from . import plan
from .course import NEAR, Course
from .joiner import JoinedLine, Joiner, has_junctions, make_own_neighbour
from .neighbours import Neighbour, find_contacts


def join_corridor(edit: Corridor, line: Floats, survey: Survey) -> JoinedLine:
    """Fit a centre line, which has all the columns of `kernels.edges`, to its neighbours."""
    half_width = float(line[:, HALF_WIDTH].max()) + edit.margin
    half_width = half_width or edit.blend_width / 4 or float(measure_stations(line)[-1]) / 100
    marked = tuple(map(Structure._make, edit.structures))
    gaps = tuple(subtract(edit.gaps, select(marked, "bridge", "tunnel")))
    spots = find_spot_stations(edit)
    course = Course(line, edit.closed, edit.margin, half_width, gaps, marked, spots)
    if not has_junctions(edit):
        return Joiner(edit, course, survey).finish()
    is_river, is_built = edit.surface == "water", not is_plain(edit)
    around = Region.along(line, (2 * NEAR + 1) * half_width)
    near = survey.find_protected(around) + find_shores(edit, line, survey)
    neighbours = list(map(Neighbour.of, near))
    to_bridge = [it for it in neighbours if it.is_water and edit.clearance is not None]
    # Water joins only water.
    to_join = [it for it in neighbours if it not in to_bridge and (it.is_water or not is_river)]
    spanning = survey.find_spanning(around) if edit.surface == "road" else ()
    off_ground = [Neighbour.of_span(span, each) for each in spanning for span in each.spans]

    sides = (0, 1) if edit.meet and not edit.closed else ()
    for side in sides if is_built else ():
        course = plan.meet_tip(course, side, to_join)
    to_join = [plan.open_ends(each, course) for each in to_join if edit.meet or is_built]
    decks = [each for each in off_ground if each.span and each.span.kind == "bridge"]
    for side in sides:
        course = plan.snap_end(course, side, [*to_join, *decks])
    for side in sides if is_river else ():
        course = plan.extend_mouth(course, side, to_join, edit.depth)
    # A line whose headings all lie within a half circle never comes back to itself.
    may_loop = (edit.meet or is_built) and not is_river and measure_swing(course.line) > math.pi
    if may_loop and sides:
        course = _snap_ends_to_itself(course)

    joiner = Joiner(edit, course, survey)
    for each in *to_join, *off_ground:
        for contact in find_contacts(each, course, course.built):
            joiner.meet(contact)
    for first, second in course.find_loops() if may_loop else ():
        joiner.meet_loop(first, second)
    joiner.cross(to_bridge)
    return joiner.finish()


def _snap_ends_to_itself(drawn: Course) -> Course:
    course = drawn
    for first, second in drawn.find_loops():
        if second.max() == len(drawn.stations) - 1:
            earlier = plan.open_ends(make_own_neighbour(drawn, drawn.points, first), drawn, [1])
            course = plan.snap_end(course, 1, [earlier])
        elif first.min() == 0:
            course = plan.snap_end(course, 0, [make_own_neighbour(drawn, drawn.points, second)])
    return course
