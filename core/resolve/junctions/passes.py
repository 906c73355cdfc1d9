"""Lead a road over or under what it crosses, with headroom.

A *way* is 1 for over, -1 for under, and 0 for a junction. The later road is the one that climbs or
dips. It gets a structure of its own, unless it passes under a deck or over a bore.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ...arrays import Floats, Indices
from ...edits.shape_checks import Structure
from ...edits.shapes import Corridor
from ...kernels.edges import CROSS_FALL, Z
from ...kernels.scalars import ON_EDGE
from ..sizes import HEADROOM, measure_metre, measure_shell
from ..structures import is_plain
from ..survey import Survey
from .bridges import Crossing, place_ends, read_highest
from .course import CENTRE, Course
from .holds import Holds
from .neighbours import Contact
from .notes import Note, note_at

#: The way that each choice of `crossing`, and each kind of marked stretch, asks for.
_WAYS = {"meet": 0, "over": 1, "under": -1, "ground": 0, "bridge": 1, "tunnel": -1}
#: The slopes of an abutment or a portal end this many half-widths short of the other road.
_VERGE = 0.25
#: A hold that is missed by less than this, in metres, counts as met.
_SLACK = 0.01


def choose_way(edit: Corridor, course: Course, contact: Contact, rise: float) -> int:
    """Return the way for a contact at which the course lies `rise` above its neighbour."""
    neighbour, headroom = contact.neighbour, HEADROOM * measure_metre(edit)
    span = neighbour.span and neighbour.span.kind
    if not (contact.crosses and neighbour.is_true) or (is_plain(edit) and not span):
        return 0
    marked = course.find_marked(contact.index[contact.distances[CENTRE] < ON_EDGE])
    if course.reaches_end(contact.index):  # an end joins, unless it lies on the hill over a tunnel
        return int(span == "tunnel" and marked != "tunnel" and rise > headroom)
    if abs(rise) < course.half_width and _runs_alongside(contact, course):
        return 0
    is_road = not (neighbour.is_water or neighbour.plan.edges.filled)
    if way := _WAYS[marked or (edit.crossing if is_road else "meet")]:
        return way
    if span:
        usual = -_WAYS[span]
        return -usual if usual * rise < -headroom and not marked else usual
    return 0 if marked else _choose_by_rise(edit, rise)


def _choose_by_rise(edit: Corridor, rise: float) -> int:
    """Return the way of a road that would be on a viaduct, or in a tunnel, in any case."""
    for way, limit in (1, edit.bridge_height), (-1, edit.tunnel_depth):
        if limit is not None and way * rise > max(limit, HEADROOM * measure_metre(edit)):
            return way
    return 0


def _runs_alongside(contact: Contact, course: Course) -> bool:
    """Whether a course strays onto a corridor, but never crosses its centre line."""
    if (plan := contact.neighbour.plan).edges.filled or len(contact.index) < 2:
        return False
    theirs = [shapely.LineString(run.points[:, :2]) for run in plan.runs]
    return not shapely.intersects(
        shapely.LineString(course.points[contact.index, :2]), theirs
    ).any()


def choose_loop_way(
    edit: Corridor, course: Course, points: Floats, loop: tuple[Indices, Indices], survey: Survey
) -> tuple[int, int]:
    """Return the way where a line crosses itself, and which of its two passes takes it: 0 or 1."""
    if is_plain(edit) or any(map(course.reaches_end, loop)):
        return 0, 1
    marked = [course.find_marked(each) for each in loop]
    for taker in 1, 0:
        if marked[taker] in ("bridge", "tunnel"):
            return _WAYS[marked[taker]], taker
    first, second = (float(points[each, Z].mean()) for each in loop)
    upper, is_clear = int(second > first), abs(second - first) > HEADROOM * measure_metre(edit)
    if not (way := _WAYS[edit.crossing]) and is_clear and survey.has_ground:
        # Build whichever is further from the ground: a bridge above, or a tunnel below.
        way = 1 if (first + second) / 2 > read_highest(loop[1], course, survey).mean() else -1
    taker = (upper if way > 0 else 1 - upper) if is_clear else 1
    return (0, 1) if marked[taker] else (way, taker)


def find_room(edit: Corridor, course: Course, contact: Contact, way: int, holds: Holds) -> Crossing:
    """Return the crossing by a `way`. Unless the user chose that, lack of room may turn it."""
    crossing = Crossing.at(contact, course, way)
    if edit.crossing != "meet" or course.find_marked(contact.index) or not contact.neighbour.span:
        return crossing
    for each in crossing, Crossing.at(contact, course, -way):
        spare = holds.find_limit(each.index, each.way) - _find_clear_height(edit, course, each)
        if each.way * spare >= 0:
            return each
    return crossing


def hold_clear(edit: Corridor, course: Course, crossings: Sequence[Crossing], holds: Holds) -> None:
    """Hold the line clear of each neighbour that it would otherwise come too near."""
    wanted = [(_find_clear_height(edit, course, each), each) for each in crossings]
    # The furthest holds go first, since their ramps may clear the others. One hold can also undo
    # a pass that needed none, so all are looked at twice.
    wanted.sort(key=lambda pair: -pair[1].way * pair[0])
    heights = holds.solve()[:, Z]
    for clear, crossing in 2 * wanted:
        way, index = crossing.way, crossing.index
        clear = min(way * clear, way * holds.find_limit(index, way))
        if (own := way * heights[index]).min() < clear - _SLACK / 10:
            ends = np.maximum(own[[0, -1]], clear)
            holds.fix(index, way * np.linspace(ends[0], ends[1], len(index)))
            heights = holds.solve()[:, Z]


def finish_pass(
    edit: Corridor, course: Course, crossing: Crossing, heights: Floats, survey: Survey
) -> tuple[list[Structure], list[Note]]:
    """Return the structure that a pass needs at the line's finished `heights`, and any note."""
    way, index, notes = crossing.way, crossing.index, []
    crossing.record(course, survey)
    lack = float((way * (_find_clear_height(edit, course, crossing) - heights[index])).max())
    if lack > _SLACK:
        room = "climb" if way > 0 else "dip"
        wording = f"It lacks {{}} of headroom, {{}} along. It has no room to {room}"
        notes.append(note_at(course, index, wording, lack))
    if _is_roofed(crossing):
        return [], notes
    ends = place_ends(edit, crossing, heights, course, survey, _VERGE * course.half_width)
    return [Structure("bridge" if way > 0 else "tunnel", *ends)], notes


def leave_span(
    edit: Corridor, course: Course, contact: Contact, heights: Floats, survey: Survey
) -> Structure:
    """Return the structure on which a road that joins a deck or a bore gets clear of that."""
    assert contact.neighbour.span
    kind = contact.neighbour.span.kind
    crossing = Crossing.at(contact, course, _WAYS[kind])
    crossing.record(course, survey)
    # Its banks would have to reach the ground, and not the other road's level.
    if len(ground := (found := read_highest(contact.index, course, survey))[found > -np.inf]):
        crossing = replace(crossing, highest=float(ground.max()), lowest=float(ground.min()))
    return Structure(kind, *place_ends(edit, crossing, heights, course, survey))


def _is_roofed(crossing: Crossing) -> bool:
    """Whether the neighbour's own structure keeps the two apart."""
    return bool((span := crossing.neighbour.span) and _WAYS[span.kind] == -crossing.way)


def _find_clear_height(edit: Corridor, course: Course, crossing: Crossing) -> float:
    """Return the height of the centre line at which it just clears its neighbour."""
    neighbour, way, points = crossing.neighbour, crossing.way, course.points[crossing.index]
    span = neighbour.span if _is_roofed(crossing) else None
    kind = span.kind if span else "bridge" if way > 0 else "tunnel"
    apart = span.shell if span else measure_shell(edit, kind)
    if kind == "bridge" and not neighbour.is_water:
        apart += HEADROOM * measure_metre(edit)
    # An edge lies off the centre's height by its cross fall.
    tilt = float((np.abs(points[:, CROSS_FALL]) * course.half_widths[crossing.index]).max())
    return (crossing.highest if way > 0 else crossing.lowest) + way * (apart + tilt)
