"""Bring a corridor's ends onto the footprints that they stop just short of, or just past."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Flags, Floats
from ...geometry import lines
from ...geometry.ends import outward
from ...geometry.lines import stations_of
from ...kernels.scalars import ON_EDGE
from .contacts import Other, away_from, distances_at, heights_at, levels_at
from .course import STEPS, Course

#: "Just" is within so many half-widths.
NEAR = 2
#: An end turns aside for a footprint that it does not point at, up to this cosine.
_ASIDE = np.cos(np.radians(70))


def continuing(other: Other, course: Course, sides: Sequence[int] = (0, 1)) -> Other:
    """`other`, as the corridor meets it if it goes on from one of its ends.

    A round end is level. The corridor takes its place, or a climbing road would have a shelf there.
    """
    surface = other.surface
    for side in () if course.closed or other.is_water else sides:
        end = course.line[-side, :2], outward(course.line, side)[:2], NEAR * course.size
        if (square := surface.plan.continued(*end)) and (longer := surface.shape.continued(*end)):
            surface = replace(surface, plan=square[0], shape=longer[1])
    return replace(other, surface=surface)


def brought_to(others: Sequence[Other], course: Course, sides: Sequence[int] = (0, 1)) -> Course:
    for side in () if course.closed else sides:
        end = course.line[-side, :2]
        around = np.concatenate([end, end])[None]
        reach = (NEAR + 1) * course.size
        if near := [
            each for each in others if len(each.surface.plan.region.grown(reach).among(around))
        ]:
            course = _brought(near, course, side)
    return course


def run_out(waters: Sequence[Other], course: Course, depth: float) -> Course:
    """Lead a channel that ends in shallow water on, until that is as deep or gets no deeper."""
    runs = np.arange(2 * NEAR * STEPS + 1) * course.step
    for side in () if course.closed else (0, 1):
        heading = outward(course.line, side)[:2]
        points, depths = course.line[-side, :2] + runs[:, None] * heading, np.zeros(len(runs))
        for surface in (each.surface for each in waters):
            on = np.logical_and.accumulate(distances_at(surface.plan, points, ON_EDGE) < ON_EDGE)
            if on.any():
                level, bed = (
                    each(surface, points[on], ON_EDGE) for each in (levels_at, heights_at)
                )
                depths[on] = np.maximum(depths[on], level - bed)
        if run := runs[np.minimum(depths, depth).round(3).argmax()]:
            course = _extended(course, side, heading * run)
    return course


def _brought(others: Sequence[Other], course: Course, side: int) -> Course:
    line, total = course.line, float(stations_of(course.line)[-1])
    station, sign = (total, 1) if side else (0.0, -1)
    if any(start <= station + ON_EDGE and station - ON_EDGE <= end for start, end in course.gaps):
        return course
    # Feel back along the line, and on past its end.
    back = np.arange(0, min(2 * NEAR * course.size, total / 2), course.step)
    ahead: Floats = np.arange(1.0, 2 * NEAR * STEPS + 1, dtype=np.float64) * course.step
    end, heading = line[-side, :2], outward(line, side)[:2]
    behind = lines.at_stations(line[:, :2], station - sign * back)
    points = np.concatenate([behind, end + ahead[:, None] * heading])
    reach = NEAR * course.size
    distances = np.array([distances_at(each.surface.plan, points, reach) for each in others])
    was_on, will_be_on = np.split(distances.min(axis=0) < ON_EDGE, [len(back)])
    if was_on[0] or not distances[:, 0].min() < reach:
        return course
    if was_on.any() and back[was_on.argmax()] <= reach:
        return _cut(course, side, station - sign * _into(back, was_on, course))
    if will_be_on.any():
        return _extended(course, side, heading * _into(ahead, will_be_on, course))
    nearest = others[int(distances[:, 0].argmin())].surface.plan
    (distance,), (away,) = away_from(nearest, end[None], 2 * reach)
    if -away @ heading < _ASIDE:
        return course
    return _extended(course, side, -away * (distance + course.step))


def _into(runs: Floats, on: Flags, course: Course) -> float:
    """The run to the middle of the first stretch on a footprint, or a half-width into it."""
    first = int(on.argmax())
    count = int(np.append(on[first:], False).argmin())
    return float(runs[first] + min((count - 1) * course.step / 2, course.size))


def _cut(course: Course, side: int, station: float) -> Course:
    if side:
        return replace(course, line=lines.between(course.line, 0.0, station))
    return _shifted(course, lines.between(course.line, station, np.inf), -station)


def _extended(course: Course, side: int, step: Floats) -> Course:
    point = course.line[-side].copy()
    point[:2] += step
    if side:
        return replace(course, line=np.vstack([course.line, point]))
    return _shifted(course, np.vstack([point, course.line]), float(np.hypot(*step)))


def _shifted(course: Course, line: Floats, by: float) -> Course:
    return replace(course, line=line, gaps=tuple((a + by, b + by) for a, b in course.gaps))
