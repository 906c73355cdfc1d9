"""Find a route, or else find out what would allow one."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, directions
from ..checks import as_points
from ..edits.shapes import Edit, as_edits
from ..errors import EarthworksError
from ..field.grid import Ground
from ..field.samples import Cloud
from ..geometry.edges import stations_of
from ..geometry.rect import Rect
from ..jobs import Job, Stage, as_part, staged
from ..kernel.nearest import ON_EDGE
from ..resolve.edit import ResolvedEdit
from ..resolve.stack import resolve_stack, stack_of
from ..resolve.survey import Survey
from ..steps import finished
from ..terrain.heightfield import Heightfield
from .alignment import line_of, reversed_knots
from .laying import elbow_room, laid
from .road import MAX_GRADE, MIN_RADIUS, Road
from .rules import Rules
from .site import Lookup, surveyed

MOST_POINTS = 100
#: The grade that is tried to see if any would do.
_STEEPEST = 10.0


def find_route(
    ground: Heightfield,
    points: ArrayLike,
    *,
    max_grade: float = MAX_GRADE,
    min_radius: float = MIN_RADIUS,
    width: float | None = None,
    avoid: Edit | Iterable[Edit] = (),
) -> Floats:
    """Return an (n, 3) line for a road through two or more points, with little earthwork.

    It is nowhere steeper than `max_grade` nor tighter than `min_radius`, never meets itself, and
    starts and ends on the ground: a point's own z is not used. `width` is the road's; by default
    8 m, or half the radius if that is less. `avoid` lists edits that `ground` is yet to get. The
    line goes round their lakes and pads, as it does round voids, and may cross their corridors.
    If there is no route, the error names a grade at which there is one.

    >>> level = Heightfield(np.zeros((50, 50)), cell_size=10.0)
    >>> find_route(level, [(100, 100), (400, 300)]).tolist()
    [[100.0, 100.0, 0.0], [400.0, 300.0, 0.0]]
    """
    if not isinstance(ground, Heightfield):
        raise EarthworksError(f"ground must be a Heightfield, not a {type(ground).__name__}")
    road = Road.checked(max_grade, min_radius, width)
    edits = resolve_stack(as_edits(avoid), ground)
    return line_of(finished(finding(ground, edits, points, road)))


def finding(
    ground: Ground,
    edits: Sequence[ResolvedEdit],
    points: ArrayLike,
    road: Road,
    slack: float = 0.0,
) -> Job[Floats]:
    """The knots of a route over `ground` as `edits` leave it. Inner points have `slack`."""
    if min(ground.grid.shape) < 2:
        raise EarthworksError("A route needs ground of at least 2 x 2 samples")
    stops = _on_ground(points, ground, edits, rough=slack > 0)
    rules = Rules(*road, road.margin_on(ground.grid), float(stations_of(stops)[-1]))
    _require_apart(stops, rules)
    task = _Task(ground, edits, stops, slack)
    if (knots := (yield from task.tried(rules))) is not None:
        return knots
    raise EarthworksError((yield from task.way_out(rules)))


def _on_ground(
    given: ArrayLike, ground: Ground, edits: Sequence[ResolvedEdit], *, rough: bool
) -> Floats:
    """The points at the terrain's heights, without repeats."""
    plan = as_points(given, "the points")[:, :2]
    if len(plan) > MOST_POINTS:
        raise EarthworksError(
            f"A route takes up to {MOST_POINTS} points, not {len(plan)}. Give fewer"
        )
    new = np.abs(np.diff(plan, axis=0, prepend=np.inf)).max(axis=1) > 1e-3 * ground.grid.diagonal
    if new.sum() < 2:
        raise EarthworksError("A route needs at least two points that differ as seen from above")
    heights = Survey(ground, stack_of(edits)).heights_along(plan)
    wet = np.zeros(len(plan), dtype=bool)
    for each in edits:
        if each.edit.surface == "water" and not each.edit.is_corridor:
            wet |= _under(each, plan)
    for index in np.flatnonzero(wet | np.isnan(heights)).tolist():
        if rough and 0 < index < len(plan) - 1:
            new[index] = False
            continue
        name = {0: "The start", len(plan) - 1: "The end"}.get(index, f"Point {index}")
        where = "lies in a lake" if wet[index] else "has no ground under it"
        raise EarthworksError(f"{name} of the route {where}. Move it onto dry ground")
    return np.column_stack([plan, heights])[new]


def _require_apart(points: Floats, rules: Rules) -> None:
    if np.triu(
        (np.linalg.norm(points[:, None, :2] - points[:, :2], axis=2) < rules.gap)
        & (stations_of(points) - stations_of(points)[:, None] > 3 * rules.gap)
    ).any():
        raise EarthworksError(
            "The route comes back to one of its own points, and may not meet itself. "
            "Find a loop in two parts"
        )


def _under(edit: ResolvedEdit, points: Floats) -> Flags:
    """Which points lie on an edit's footprint."""
    if not (edit.grading and edit.bounds.meets(Rect.around(points))):
        return np.zeros(len(points), dtype=bool)
    cloud = Cloud(points[:, 0], points[:, 1])
    return edit.grading.footprint.distances(cloud, None, ON_EDGE) < ON_EDGE


class _Task:
    """Some points on a terrain, to be joined under one set of rules or another."""

    def __init__(
        self, ground: Ground, edits: Sequence[ResolvedEdit], points: Floats, slack: float
    ) -> None:
        self._ground, self._edits, self._points, self._slack = ground, edits, points, slack
        held = points[[0, -1]] if slack else points
        self._stops = held[:, 0] + 1j * held[:, 1]
        self._obstacles = [
            each
            for each in edits
            if not each.edit.is_corridor
            and (each.edit.protect or each.edit.surface == "water")
            and not _under(each, held).any()
        ]

    def tried(self, rules: Rules) -> Job[Floats | None]:
        """Near the points first, and then further afield and from the other end.

        Setting out from a hard place is easier than arriving at it, so the steeper end is first.
        """
        bounds, points = self._ground.grid.bounds, self._points
        near = elbow_room(points, rules).clipped(bounds)
        backward = False
        for far, rect in (False, near), (True, near.grown(2 * max(near.size)).clipped(bounds)):
            survey = surveyed(self._ground, self._edits, self._obstacles, rect, self._stops, rules)
            site = yield from staged(survey, Stage("Surveying"), 20)
            ring = self._stops[[0, -1], None] + 3 * rules.radius * directions(np.arange(19.0))
            first, last = (
                Lookup(site.grid, np.asarray(ring, complex)).of(site.steepness).mean(axis=1)
            )
            backward = not backward if far else bool(last > 1.2 * first + 1e-3)
            way = points[::-1] if backward else points
            if (knots := (yield from laid(site, way, self._slack, rules, far=far))) is not None:
                return reversed_knots(knots) if backward else knots
        return None

    def way_out(self, rules: Rules) -> Job[str]:
        """Why there is no route. A grade is named only once a route has been found with it."""
        stage, tries = "Looking for a grade that would do", 6
        low, high = rules.grade, _STEEPEST
        steepest = as_part(self.tried(replace(rules, grade=high)), stage, 0, tries)
        if low >= high or (yield from steepest) is None:
            return (
                "No route was found at any grade: lakes, pads, voids or the terrain's edge are in "
                "the way, or the points lie too close for the radius. "
                "Move them, or lower the radius"
            )
        climb = np.abs(np.diff(self._points[:, 2])).sum()
        for done in range(1, tries):
            # Most often a little more will do, so the guess leans to the low side.
            guess = float(f"{min(math.sqrt(low * high), low * 2**done):.2g}")
            # A try that fails searches everywhere, so a long route gets a rougher answer.
            enough = 2.0 if climb / high > 200 * rules.radius else 1.2
            if not low < guess < high or high <= enough * low * 1.01:
                break
            found = yield from as_part(self.tried(replace(rules, grade=guess)), stage, done, tries)
            low, high = (guess, high) if found is None else (low, guess)
        return (
            f"No route was found that keeps to a grade of {100 * rules.grade:.3g}% and stays near "
            f"the ground. A grade of {100 * high:.4g}% ({high:g}) would do"
        )
