"""Fit a corridor to its neighbours on the plan: bring its ends onto them, and round its corners.

An end is named by its *side*, which is 0 for the start and 1 for the end. So `line[-side]` is its
point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Flags, Floats, ramp, to_directions, to_points
from ...field.samples import Cloud
from ...geometry.lines import (
    cut_between,
    insert_points,
    interpolate_line,
    measure_end_rates,
    measure_stations,
)
from ...kernels.scalars import ON_EDGE
from .course import CENTRE, LEFT, NEAR, RIGHT, STEPS, Course
from .neighbours import Contact, Neighbour

#: An end turns aside for a neighbour that it does not point at, by an angle with this cosine.
_MOST_ASIDE = np.cos(np.radians(70))
#: A square corner's radius, in half-widths. A sharper corner has less, down to this share.
CORNER_RADIUS, _SHARPEST = 1.5, 0.2
#: An arc starts no further from its corner than this many half-widths.
_FURTHEST_ARC = 8
#: Edges that meet more bluntly than this make no corner.
_BLUNT = np.radians(160)
_ARC_STEP = np.radians(10)
#: A line bends over this many half-widths to bring its end to another's.
_BEND = 8


class Corner(NamedTuple):
    centre: Floats
    #: (n, 2): from the corridor's edge to the neighbour's, and then back inside the two.
    arc: Floats
    inside: Floats


def open_ends(neighbour: Neighbour, course: Course, sides: Sequence[int] = (0, 1)) -> Neighbour:
    """Return the neighbour without the round cap of any end that the corridor goes on from.

    A cap is level, so a climbing road would have a shelf there. The corridor takes its place.
    """
    surface = neighbour.surface
    for side in () if course.closed or neighbour.is_water else sides:
        end = (
            course.line[-side, :2],
            measure_end_rates(course.line, side)[:2],
            NEAR * course.half_width,
        )
        if (square := surface.plan.continue_end(*end)) and (
            longer := surface.shape.continue_end(*end)
        ):
            surface = replace(surface, plan=square[0], shape=longer[1])
    return replace(neighbour, surface=surface)


def meet_tip(course: Course, side: int, neighbours: Sequence[Neighbour]) -> Course:
    """Bend a line so that its end lies on the very end of a road that it goes on from.

    Its own round cap then fills the outside of the turn. Anywhere else the cap would jut out.
    """
    line, unit = course.line, course.half_width
    end, heading = line[-side, :2], measure_end_rates(line, side)[:2]
    total = float(measure_stations(line)[-1])
    for each in neighbours:
        found = not each.is_water and each.plan.continue_end(end, heading, NEAR * unit)
        if not found:
            continue
        steps = np.concatenate([run.points[[0, -1], :2] for run in each.plan.runs]) - end
        step = steps[np.hypot(*steps.T).argmin()]
        # An end that lies well back on the other road makes a side road of this one.
        furthest = unit if found[0].covers(Cloud.of(end[None]))[0] else NEAR * unit
        if (bend := min(_BEND * unit, total / 2)) > 2 * np.hypot(*step) and np.hypot(
            *step
        ) < furthest:
            runs = np.linspace(0, bend, _BEND + 1)
            bent = insert_points(line, (total - runs if side else runs).tolist()).copy()
            inward = np.abs(measure_stations(bent) - side * total)
            bent[:, :2] += step * ramp(inward, bend, 0)[:, None]
            added = 0.0 if side else float(measure_stations(bent)[-1]) - total
            return _move_start(course, bent, added)
    return course


def snap_end(course: Course, side: int, neighbours: Sequence[Neighbour]) -> Course:
    """Bring an end onto a neighbour that it stops just short of, or just past."""
    line, reach = course.line, NEAR * course.half_width
    end, around = line[-side, :2], (NEAR + 1) * course.half_width
    box = np.concatenate([end, end])[None]
    if not (
        near := [it for it in neighbours if len(it.plan.region.grow(around).find_meeting(box))]
    ):
        return course
    total = float(measure_stations(line)[-1])
    station, sign = (total, 1) if side else (0.0, -1)
    if any(first <= station + ON_EDGE and station - ON_EDGE <= last for first, last in course.gaps):
        return course

    # Measure back along the line, and on past its end.
    back = np.arange(0, min(2 * reach, total / 2), course.step)
    ahead: Floats = np.arange(1.0, 2 * NEAR * STEPS + 1, dtype=np.float64) * course.step
    heading, behind = (
        measure_end_rates(line, side)[:2],
        interpolate_line(line[:, :2], station - sign * back),
    )
    points = np.concatenate([behind, end + ahead[:, None] * heading])
    distances = np.array([each.measure(points, reach) for each in near])
    was_on, will_be_on = np.split(distances.min(axis=0) < ON_EDGE, [len(back)])
    if was_on[0] or not distances[:, 0].min() < reach:
        return course
    if was_on.any() and back[was_on.argmax()] <= reach:
        return _shorten(course, side, station - sign * _choose_run(back, was_on, course))
    if will_be_on.any():
        return _extend(course, side, heading * _choose_run(ahead, will_be_on, course))
    (distance,), (away,) = near[int(distances[:, 0].argmin())].measure_away(end[None], 2 * reach)
    if -away @ heading < _MOST_ASIDE:
        return course
    return _extend(course, side, -away * (distance + course.step))


def extend_mouth(course: Course, side: int, waters: Sequence[Neighbour], depth: float) -> Course:
    """Lead a channel that ends in shallow water on, until that is as deep or gets no deeper."""
    runs, heading = (
        np.arange(2 * NEAR * STEPS + 1) * course.step,
        measure_end_rates(course.line, side)[:2],
    )
    points, depths = course.line[-side, :2] + runs[:, None] * heading, np.zeros(len(runs))
    for water in waters:
        if (on := np.logical_and.accumulate(water.measure(points, ON_EDGE) < ON_EDGE)).any():
            own = water.levels_at(points[on], ON_EDGE) - water.heights_at(points[on], ON_EDGE)
            depths[on] = np.maximum(depths[on], own)
    run = runs[np.minimum(depths, depth).round(3).argmax()]
    return _extend(course, side, heading * run) if run else course


def _choose_run(runs: Floats, on: Flags, course: Course) -> float:
    """Return the run to the middle of the first stretch `on` a neighbour, or a half-width in."""
    first = int(on.argmax())
    count = int(np.append(on[first:], False).argmin())
    return float(runs[first] + min((count - 1) * course.step / 2, course.half_width))


def _shorten(course: Course, side: int, station: float) -> Course:
    if side:
        return replace(course, line=cut_between(course.line, 0.0, station))
    return _move_start(course, cut_between(course.line, station, np.inf), -station)


def _extend(course: Course, side: int, step: Floats) -> Course:
    point = course.line[-side].copy()
    point[:2] += step
    if side:
        return replace(course, line=np.vstack([course.line, point]))
    return _move_start(course, np.vstack([point, course.line]), float(np.hypot(*step)))


def _move_start(course: Course, line: Floats, added: float) -> Course:
    gaps = tuple((start + added, end + added) for start, end in course.gaps)
    marked = (it._replace(start=it.start + added, end=it.end + added) for it in course.structures)
    spots = tuple(each + added for each in course.spots)
    return replace(course, line=line, gaps=gaps, structures=tuple(marked), spots=spots)


def round_corners(contact: Contact, course: Course) -> list[Floats]:
    """Return an (n, 2) ring for the ground that is added in each corner of a contact."""
    return [np.vstack(each[1:]) for each in find_corners(contact, course, course.half_width)]


def find_corners(contact: Contact, course: Course, half_width: float) -> list[Corner]:
    """Give each corner of a contact the arc that touches both edges, to suit a half-width.

    Its centre is the place that lies one radius from the corridor's edge, and as far from the
    neighbour.
    """
    if not (exits := list(_find_exits(contact))):
        return []
    neighbour, unit = contact.neighbour, course.half_width
    track, first, way = np.array(exits, np.intp).T
    out, off = np.where(track == LEFT, 1, -1)[:, None], course.wrap(first + way)
    _, away = neighbour.measure_away(course.tracks[track, off], 2 * unit)
    along, across = course.headings[off] * way[:, None], course.normals[off] * out
    angle = np.arctan2(np.abs((away * along).sum(axis=1)), -(away * across).sum(axis=1))
    radius = CORNER_RADIUS * half_width * np.tan(angle / 2).clip(_SHARPEST, 1)

    # Walk away from each corner, one radius out from the corridor's edge, until the neighbour is
    # as far. The walk starts a half-width before the corner.
    index = course.wrap(first[:, None] + way[:, None] * np.arange(-STEPS, _FURTHEST_ARC * STEPS))
    edge = course.tracks[track[:, None], index]
    walk = edge + course.normals[index] * (out * radius[:, None])[..., None]
    spare = np.minimum(neighbour.measure(walk, 3 * unit), 3 * unit) - radius[:, None]
    passes = (spare[:, :-1] < 0) & (spare[:, 1:] >= 0)
    passes &= np.logical_and.accumulate(course.built[index], axis=1)[:, 1:]
    if not len(corners := np.flatnonzero(passes.any(axis=1) & (angle < _BLUNT))):
        return []
    last = passes.argmax(axis=1)[corners]
    before, after = spare[corners, last], spare[corners, last + 1]
    share = (before / (before - after))[:, None]
    centres, starts = (
        each[corners, last] * (1 - share) + each[corners, last + 1] * share for each in (walk, edge)
    )
    distances, aways = neighbour.measure_away(centres, 3 * unit)
    ends = centres - aways * distances[:, None]
    inset = (unit if neighbour.plan.edges.filled else min(unit, neighbour.plan.half_width)) / 2

    found = []
    for row, corner in enumerate(corners):
        arc = _draw_arc(centres[row], starts[row], ends[row])
        middle = course.tracks[CENTRE, index[corner, STEPS : max(last[row], STEPS) + 2]]
        inside = ends[row] - aways[row] * inset, edge[corner, STEPS], middle[:-1:STEPS], middle[-1]
        found.append(Corner(centres[row], arc, np.vstack(inside)))
    return found


def _find_exits(contact: Contact) -> Iterator[tuple[int, int, int]]:
    """Yield where an edge leaves the neighbour: its track, its last point on it, and the way on."""
    for track in LEFT, RIGHT:
        on = contact.distances[track] < ON_EDGE
        for place in np.flatnonzero(on[:-1] != on[1:]):
            last, way = (place, 1) if on[place] else (place + 1, -1)
            yield track, contact.index[last], way


def _draw_arc(centre: Floats, start: Floats, end: Floats) -> Floats:
    """Return the (n, 2) points from `start` to `end`, the shorter way round `centre`."""
    first, last = (complex(*(each - centre)) for each in (start, end))
    turn = float(np.angle(last / first))
    share = np.linspace(0, 1, int(abs(turn) / _ARC_STEP) + 3)
    points = first * abs(last / first) ** share * to_directions(turn * share)
    return np.asarray(centre + to_points(points))
