"""Find a route, or else find out what would allow one.

An *attempt* is one search on one site, followed by smoothing. It may fail where a route exists, so
a failure is followed by others: from the other end on more ground, and nearer to the ground.
Those have the earlier roads *fenced* off but for gates, and the last leave some of the grade for
junctions to use. A route is handed out only once it has been built on trial.
"""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice, pairwise

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..checks import as_points
from ..edits.shapes import Edit, as_edits
from ..errors import EarthworksError
from ..field.ground import Ground
from ..geometry.lines import measure_stations
from ..geometry.region import Rect
from ..kernels.route_costs import RouteRules, RouteSite
from ..parallel import core_count
from ..progress import Stage, as_part, as_stage, checkpoint, report, watching
from ..resolve.edit import ResolvedEdit
from ..resolve.stack import resolve_stack, stack_of
from ..resolve.survey import Survey
from ..terrain.heightfield import Heightfield, require_heightfield
from .curve import draw_line, meets_itself, reverse_knots, smooth_path
from .road import MAX_GRADE, MIN_RADIUS, RoadSpec
from .search import BeamSearch, compute_outlook
from .site import fence_roads, grid_of, keep_off, read_site, sample_raster
from .trial import flag_covered, passes_trial

MOST_POINTS = 100
#: The grade that is tried to see if any would do.
_STEEPEST_GRADE = 10.0
#: The last attempts use this share of the grade.
_GENTLER = 0.8
#: Seconds between reports, while searches run side by side.
_REPORT_INTERVAL = 0.03

#: An attempt returns the knots of a route, or None. It may run on any thread.
Attempt = Callable[[], Floats | None]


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
    A point may lie on a pad or a road, from which the route then branches off.
    If there is no route, the error names a grade at which there is one.

    >>> level = Heightfield(np.zeros((50, 50)), cell_size=10.0)
    >>> find_route(level, [(100, 100), (400, 300)]).tolist()
    [[100.0, 100.0, 0.0], [400.0, 300.0, 0.0]]
    """
    require_heightfield(ground)
    road = RoadSpec.check(max_grade, min_radius, width)
    edits = resolve_stack(as_edits(avoid), ground)
    return draw_line(find_knots(ground, edits, points, road))


def find_knots(
    ground: Ground,
    edits: Sequence[ResolvedEdit],
    points: ArrayLike,
    road: RoadSpec,
    slack: float = 0.0,
) -> Floats:
    """Return the knots of a route over `ground` as `edits` leave it, or refuse with a way out.

    The route may miss the inner points by `slack`.
    """
    if min(ground.grid.shape) < 2:
        raise EarthworksError("A route needs ground of at least 2 x 2 samples")
    stops = _place_on_ground(points, ground, edits, is_sketch=slack > 0)
    rules = road.make_rules(float(measure_stations(stops)[-1]))
    _require_apart(stops, rules)
    finder = _RouteFinder(ground, edits, stops, slack)
    if (knots := finder.find(rules)) is not None:
        return knots
    raise EarthworksError(finder.explain_failure(rules))


def _place_on_ground(
    given: ArrayLike, ground: Ground, edits: Sequence[ResolvedEdit], *, is_sketch: bool
) -> Floats:
    """Return the points at the terrain's heights, without repeats.

    A point in a lake or a void is refused, but a sketch just does without such an inner point.
    """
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
            wet |= flag_covered(each, plan, heights)
    for index in np.flatnonzero(wet | np.isnan(heights)).tolist():
        if is_sketch and 0 < index < len(plan) - 1:
            new[index] = False
            continue
        name = {0: "The start", len(plan) - 1: "The end"}.get(index, f"Point {index}")
        where = "lies in a lake" if wet[index] else "has no ground under it"
        raise EarthworksError(f"{name} of the route {where}. Move it onto dry ground")
    return np.column_stack([plan, heights])[new]


def _require_apart(points: Floats, rules: RouteRules) -> None:
    stations = measure_stations(points)
    apart = np.linalg.norm(points[:, None, :2] - points[:, :2], axis=2)
    if ((apart < rules.gap) & (stations - stations[:, None] > 3 * rules.gap)).any():
        raise EarthworksError(
            "The route comes back to one of its own points, and may not meet itself. "
            "Find a loop in two parts"
        )


class _RouteFinder:
    """Joins some points on a terrain, under one set of rules or another."""

    def __init__(
        self, ground: Ground, edits: Sequence[ResolvedEdit], points: Floats, slack: float
    ) -> None:
        self._ground, self._edits, self._points, self._slack = ground, edits, points, slack
        self._stops = points[[0, -1]] if slack else points
        self._sites: dict[Rect, RouteSite] = {}
        self._obstacles = [
            each
            for each in edits
            if not (each.edit.is_corridor or each.edit.flood)
            and (each.edit.protect or each.edit.surface == "water")
            and not flag_covered(each, self._stops, self._stops[:, 2]).any()
        ]

    def find(self, rules: RouteRules) -> Floats | None:
        """Return the knots of a route. If the first attempt fails, more run side by side."""
        passes = partial(passes_trial, self._ground, self._edits, rules)
        if (knots := self._prepare(rules, far=False)()) is not None and passes(knots):
            return knots
        # Keeping nearer the ground leads to other roads, and leaves room for what a site blurs.
        near = self._prepare(rules._replace(depth=0.85 * rules.depth), far=False, fenced=True)
        attempts = [self._prepare(rules, far=True, fenced=True), near]
        if any(each.edit.protect for each in self._edits):
            gentle = rules._replace(grade=_GENTLER * rules.grade)
            attempts += (self._prepare(gentle, far=far, fenced=True) for far in (False, True))
        return run_until_found(attempts, passes)

    def _allows(self, rules: RouteRules) -> bool:
        """Whether the first or the far attempt of `find` succeeds, so that `find` does."""
        attempts = self._prepare(rules, far=False), self._prepare(rules, far=True, fenced=True)
        passes = partial(passes_trial, self._ground, self._edits, rules)
        return run_until_found(attempts, passes) is not None

    def _prepare(self, rules: RouteRules, *, far: bool, fenced: bool = False) -> Attempt:
        """Read the ground for one attempt, and return the rest of it, which any thread may run.

        Setting out from a hard place is easier than arriving at it, so it starts from the end where
        the ground is dearer. A `far` one starts from the other end, and may use more ground.
        """
        bounds = self._ground.grid.bounds
        rect = _choose_search_area(self._points, rules).clip(bounds)
        site = self._get_site(rect, rules)
        angles = np.arange(19.0)  # three turns, in steps that do not repeat
        ring = 3 * rules.radius * np.column_stack([np.cos(angles), np.sin(angles)])
        prices = sample_raster(site.price, self._points[[0, -1], None, :2] + ring)
        first, last = prices.mean(axis=1) - 1
        backward = bool(last > 1.2 * first + 2e-3) != far
        if far:
            site = self._get_site(rect.grow(2 * max(rect.size)).clip(bounds), rules)
        if fenced:
            site = fence_roads(site, self._edits, self._stops, rules)
        return partial(
            _run_attempt, site, self._points, self._slack, rules, far=far, backward=backward
        )

    def _get_site(self, rect: Rect, rules: RouteRules) -> RouteSite:
        """A site does not depend on the grade, so the last two are cached for other grades."""
        if (site := self._sites.pop(rect, None)) is None:
            with as_stage("Surveying", 20):
                site = read_site(
                    self._ground, self._edits, self._obstacles, rect, self._stops, rules
                )
        self._sites = dict([*self._sites.items(), (rect, site)][-2:])
        return site

    def explain_failure(self, rules: RouteRules) -> str:
        """Say why there is no route. A grade is named only once a route is found with it."""
        stage, tries = "Looking for a grade that would do", 6
        low, high = rules.grade, _STEEPEST_GRADE
        with as_part(stage, 0, tries):
            is_possible = low < high and self._allows(rules._replace(grade=high))
        if not is_possible:
            return (
                "No route was found at any grade: lakes, pads, voids, cliffs or the terrain's edge "
                "are in the way, or the points lie too close for the radius. "
                "Move them, or lower the radius"
            )
        climb = np.abs(np.diff(self._points[:, 2])).sum()
        for done in range(1, tries):
            # Most often a little more will do, so the guess leans to the low side.
            guess = float(f"{min(math.sqrt(low * high), low * 2**done):.2g}")
            # A try that fails searches everywhere, so a long route gets a coarser answer.
            enough = 2.0 if climb / high > 200 * rules.radius else 1.2
            if not low < guess < high or high <= enough * low * 1.01:
                break
            with as_part(stage, done, tries):
                found = self._allows(rules._replace(grade=guess))
            low, high = (low, guess) if found else (guess, high)
        return (
            f"No route was found that keeps to a grade of {100 * rules.grade:.3g}% and stays near "
            f"the ground. A grade of {100 * high:.4g}% ({high:g}) would do"
        )


def run_until_found(attempts: Sequence[Attempt], passes: Callable[[Floats], bool]) -> Floats | None:
    """Return the knots of the first attempt in the list that pass. Later ones use spare cores.

    `passes` runs on the caller's thread. The answer never depends on which attempt ends first.
    """
    shares, is_decided = [0.0] * len(attempts), threading.Event()

    def run(index: int) -> Floats | None:
        def watch(stage: Stage | None) -> None:
            if is_decided.is_set():
                raise CancelledError
            shares[index] = stage.share if stage else shares[index]

        with watching(watch):
            checkpoint()
            knots = attempts[index]()
        shares[index] = 1.0
        return knots

    with ThreadPoolExecutor(core_count()) as pool:
        try:
            for running in [pool.submit(run, index) for index in range(len(attempts))]:
                while wait([running], _REPORT_INTERVAL).not_done:
                    report("Searching", sum(shares) / len(attempts))
                if (knots := running.result()) is not None and passes(knots):
                    return knots
            return None
        finally:
            is_decided.set()


def _choose_search_area(points: Floats, rules: RouteRules) -> Rect:
    """Return the ground that is searched first, for a route between some (n, 3) points."""
    climb = float(np.ptp(points[:, 2])) / rules.grade
    rect = Rect.around(points)
    return rect.grow(max(0.75 * max(rect.size), 0.4 * climb, 25 * rules.radius))


def _run_attempt(
    site: RouteSite, points: Floats, slack: float, rules: RouteRules, *, far: bool, backward: bool
) -> Floats | None:
    """Return the knots of a route through (n, 3) points, or within `slack` of the inner ones.

    It is searched for leg by leg, from the last point if `backward`, and then made into a curve.
    With `far`, every leg may use the whole site. If there is no route, return None.
    """
    points, legs = points[::-1] if backward else points, len(points) - 1
    stops, bounds = points[[0, -1]] if slack else points, grid_of(site.room).bounds
    search, room = BeamSearch(rules, points), site.room._replace(values=site.room.values.copy())
    for leg, ends in enumerate(map(np.array, pairwise(points))):
        last = leg == legs - 1
        within = 0.0 if last else slack
        # A leg keeps off the road so far, and off the points that other legs have to get to.
        keep_off(room, search.settle(), 1.5 * rules.gap + rules.step / 2)
        free = site._replace(room=room._replace(values=room.values.copy()))
        away = np.linalg.norm(stops[:, None, :2] - ends[:, :2], axis=2).min(axis=1)
        keep_off(free.room, stops[away > 4 * rules.radius + slack], 2 * rules.gap)
        rect = bounds if far else _choose_search_area(ends, rules).grow(slack).clip(bounds)
        with as_stage("Surveying", 20):
            outlook = compute_outlook(free, rect, ends[1], within, rules)
        with as_part("Searching", leg, legs):
            if not search.drive_to(free, outlook, ends[1], within, last=last):
                return None
    tries = 2  # roads that arrive together are much alike, so more would fail in the same way
    for path in islice(search.list_paths(), 40):
        report("Smoothing")
        if tries and not meets_itself(path, rules):
            with as_stage("Smoothing", 20):
                knots = smooth_path(path, points, site, rules)
            if knots is not None:
                return reverse_knots(knots) if backward else knots
            tries -= 1
    return None
