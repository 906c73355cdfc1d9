"""One try at a route, at one grade: search leg by leg, then make a curve of what was found."""

from itertools import islice, pairwise

import numpy as np

from ..arrays import Floats, Heights, Places
from ..geometry.edges import stations_of
from ..geometry.rect import Rect
from ..jobs import Job, Stage, as_part, staged
from ..resolve.grade_line import pinned, within_grade
from ..steps import Steps
from .alignment import Z, knots_along, track_of
from .easing import eased
from .faults import meets_itself
from .outlook import outlook
from .rules import Rules
from .search import Search
from .site import Lookup, Site, around


def elbow_room(points: Floats, rules: Rules) -> Rect:
    """The ground that is searched first, for a route between some (n, 3) points."""
    climb = float(np.ptp(points[:, Z])) / rules.grade
    rect = Rect.around(points)
    return rect.grown(max(0.75 * max(rect.size), 0.4 * climb, 25 * rules.radius))


def laid(
    site: Site, points: Floats, slack: float, rules: Rules, *, far: bool
) -> Job[Floats | None]:
    """The knots of a route through (n, 3) points, or within `slack` of the inner ones; or None.

    With `far`, every leg may use the whole site.
    """
    places, legs = points[:, 0] + 1j * points[:, 1], len(points) - 1
    stops = places[[0, -1]] if slack else places
    search, room = Search(site, rules, points), site.room
    for leg, (start, goal) in enumerate(pairwise(places)):
        last, bounds = leg == legs - 1, site.grid.bounds
        within = 0.0 if last else slack
        if leg:
            room = _after_best(search, site, room, rules)
        free = room.copy()
        for stop in stops:  # which a later leg has to get to
            if min(abs(stop - start), abs(stop - goal)) > 4 * rules.radius + slack:
                _keep_off(free, site, stop, 2 * rules.gap)
        rect = bounds if far else elbow_room(points[leg : leg + 2], rules).grown(slack)
        looking = outlook(site, free, rect.clipped(bounds), goal, within, rules)
        ahead = yield from staged(looking, Stage("Surveying"), 200)
        driving = search.reach(points[leg + 1], within, free, ahead, last=last)
        if not (yield from as_part(driving, "Searching", leg, legs)):
            return None
    roads = (road for road in islice(search.roads(), 40) if not meets_itself(road, rules))
    for road in islice(roads, 2):
        # Smoothing would cut every corner, so the road is held where it is nearest to each point.
        passed = road[:, 0] + 1j * road[:, 1]
        held = passed[np.abs(passed - places[:, None]).argmin(axis=1)]
        smoothing = _smoothed(road, points[[0, -1], Z], held, site, rules)
        if (knots := (yield from staged(smoothing, Stage("Smoothing"), 20))) is not None:
            return knots
    return None


def _keep_off(room: Heights, site: Site, place: complex, by: float) -> None:
    part, away = around(site.grid, place, by + 2 * site.grid.cell_size[0])
    room[part] = np.minimum(room[part], away - by)


def _after_best(search: Search, site: Site, room: Heights, rules: Rules) -> Heights:
    """Settle on the best road so far, but for its last stretch. Return the room that it leaves."""
    best, *_ = roads = [road[:, 0] + 1j * road[:, 1] for road in search.roads()]
    settled = best[: max(len(best) - round(20 * rules.radius / rules.step), 0)]
    search.keep(np.flatnonzero([np.array_equal(road[: len(settled)], settled) for road in roads]))
    room = room.copy()
    for place in settled:
        _keep_off(room, site, place, 1.5 * rules.gap + rules.step / 2)
    return room


def _smoothed(
    road: Floats, ends: Floats, stops: Places, site: Site, rules: Rules
) -> Steps[Floats | None]:
    stations, grade = stations_of(road), 0.96 * rules.grade
    ground = Lookup(site.grid, road[:, 0] + 1j * road[:, 1]).of(site.heights)
    road[:, Z] = pinned(stations, within_grade(stations, ground, grade, closed=False), ends, grade)
    road[[0, -1], Z] = ends
    close = yield from eased(knots_along(road, stops, grade, 0.6 * rules.width), stops, site, rules)
    if close is None:
        return None
    # Now that the search's jitter is gone, fewer knots will do.
    few = knots_along(track_of(close), stops, grade, 0.6 * rules.width)
    if len(few) < len(close) and (fewer := (yield from eased(few, stops, site, rules))) is not None:
        return fewer
    return close
