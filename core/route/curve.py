"""A route as a chain of cubic Béziers, and how a coarse path is smoothed into one.

The chain is an (n, 7) array of *knots*. A *path* is rows of x, y, z and heading. A *stop* is a
point that the route has to pass through.

A few knots are laid along the path, and then moved until the curve is smooth, lies close to the
ground and keeps to the rules. The cost is a sum of squares, which damped Gauss-Newton steps bring
down. A segment depends on its two knots alone, so each step takes time in proportion to their
number. A broken rule is a cost too, which is raised round by round where it is still broken (an
augmented Lagrangian).
"""

import numpy as np
import shapely
from numpy.polynomial.polynomial import polyder, polyval

from ..arrays import Flags, Floats, Indices
from ..geometry import lines, splines
from ..geometry.lines import measure_stations
from ..kernels.route_costs import (
    COSTS,
    HEADING,
    LIMITS,
    PAVED_COST,
    RouteRaster,
    RouteRules,
    RouteSite,
    X,
    Y,
    Z,
    measure_segments,
    solve_chain,
)
from ..progress import checkpoint
from ..resolve.grade_line import limit_grade, measure_grades, pin_ends
from .site import sample_raster

#: A knot's columns are X, Y, Z, HEADING and these. A handle's length is a third of its segment's
#: chord, times e to the power of the value in BACK or ON. Both handles of a knot share its heading
#: and its grade.
GRADE, BACK, ON = range(4, 7)
#: The edges that each segment is drawn with.
RESOLUTION = 20
_SAMPLES = RESOLUTION + 1
_T = np.linspace(0, 1, _SAMPLES)
#: The coefficients of 1, t, t² and t³, from the four control points.
_POWERS = np.array([[1, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]], dtype=float)
#: From the four control points to the position of each sample, and then its first two derivatives.
_BASES = np.vstack([polyval(_T, polyder(_POWERS, order)).T for order in range(3)])

#: Smoothing takes from the first to the second number of rounds, each of this many steps.
_LEAST_ROUNDS, _MOST_ROUNDS, _STEPS = 3, 12, 7


def _make_controls(start: Floats, end: Floats) -> Floats:
    """Return the (..., 4, 3) control points of the segments between (..., 7) knots."""
    third = np.hypot(end[..., X] - start[..., X], end[..., Y] - start[..., Y]) / 3
    here, there = start[..., : Z + 1], end[..., : Z + 1]
    # numpy rounds `exp` and `arctan2` of a strided array one way or another, by where it lies in
    # memory. Smoothing would turn that last bit into metres, so they are given copies.
    out = here + _make_handle(start, third * np.exp(start[..., ON].copy()))
    home = there - _make_handle(end, third * np.exp(end[..., BACK].copy()))
    return np.stack([here, out, home, there], axis=-2)


def _make_handle(knots: Floats, length: Floats) -> Floats:
    heading = knots[..., HEADING]
    direction = np.stack([np.cos(heading), np.sin(heading), knots[..., GRADE]], axis=-1)
    return np.asarray(length[..., None] * direction)


def _sample_segments(start: Floats, end: Floats, orders: int = 1) -> Floats:
    """Return (..., orders * _SAMPLES, 3): positions between knots, then any derivatives."""
    return _BASES[: orders * _SAMPLES] @ _make_controls(start, end)


def reverse_knots(knots: Floats) -> Floats:
    """Return the same curve from its other end."""
    back = knots[::-1, [X, Y, Z, HEADING, GRADE, ON, BACK]]
    back[:, HEADING] += np.pi
    back[:, GRADE] *= -1
    return back


def make_bezier(knots: Floats) -> Floats:
    """Return the control points, their left handles and their right handles, as (3, n, 3)."""
    control, points = _make_controls(knots[:-1], knots[1:]), knots[:, : Z + 1]
    left = np.vstack([2 * points[0] - control[0, 1], control[:, 2]])
    right = np.vstack([control[:, 1], 2 * points[-1] - control[-1, 2]])
    return np.array([points, left, right])


def draw_line(knots: Floats) -> Floats:
    """Return the (n, 3) line that Blender draws for the curve."""
    points, left, right = make_bezier(knots)
    return splines.sample_bezier(points, left, right, RESOLUTION, closed=False, straight=True)


def _draw_path(knots: Floats) -> Floats:
    """Return the path that runs along the curve."""
    positions, velocities = np.split(_sample_segments(knots[:-1], knots[1:], 2), 2, axis=1)
    headings = np.arctan2(velocities[..., Y].copy(), velocities[..., X].copy())
    rows = np.dstack([positions, headings])
    path = np.vstack([rows[:, :-1].reshape(-1, 4), knots[-1, :GRADE]])
    path[:, HEADING] = np.unwrap(path[:, HEADING])
    return path


def measure_least_radius(line: Floats) -> float:
    """Return the radius of the smallest circle through three points in a row, on the plan."""
    edges = np.diff(line[:, X] + 1j * line[:, Y])
    turns, chords = np.angle(edges[1:] * edges[:-1].conj()), np.abs(edges[1:] + edges[:-1])
    bend = (2 * np.sin(np.minimum(np.abs(turns), np.pi / 2)) / chords).max(initial=0)
    return float(1 / bend) if bend else np.inf


def _flag_stops(rows: Floats, stops: Floats) -> Flags:
    """Flag the rows of a path, or the knots, that lie exactly on one of (n, 2+) stops."""
    return np.isin(rows[:, X] + 1j * rows[:, Y], stops[:, X] + 1j * stops[:, Y])


def _lay_knots(
    path: Floats, stops: Floats, grade: float, tolerance: float, paved: RouteRaster
) -> Floats:
    """Return a few knots whose curve stays within `tolerance` of a path, with one at each stop.

    Heights are followed more closely where the ground is `paved`, since a road has to meet it.
    """
    stations, held = measure_stations(path), np.flatnonzero(_flag_stops(path, stops))
    every = np.zeros((len(path), 7))
    every[:, :GRADE] = path
    every[:, GRADE] = np.gradient(path[:, Z], stations).clip(-grade, grade)
    chosen = [0]
    while (first := chosen[-1]) < len(path) - 1:
        limit = min(int(held[held > first].min(initial=len(path) - 1)), first + 150)
        stretch = slice(first, limit + 1)
        end = first + _find_longest_fit(
            every[stretch], stations[stretch] - stations[first], tolerance, paved
        )
        # Leave no sliver before a knot that has to be there.
        if end < limit and stations[limit] - stations[end] < (stations[end] - stations[first]) / 4:
            halfway = (stations[first] + stations[limit]) / 2
            end = max(int(stations.searchsorted(halfway)), first + 1)
        chosen.append(end)
        checkpoint()
    knots = every[chosen]
    knots[:-1, ON] = knots[1:, BACK] = _round_handles(knots[:-1], knots[1:])
    return knots


def _find_longest_fit(knots: Floats, stations: Floats, tolerance: float, paved: RouteRaster) -> int:
    """Return the furthest knot that one segment from the first reaches without straying."""
    ends = np.flatnonzero(np.abs(knots[:, HEADING] - knots[0, HEADING]) < 2.1)[1:]
    pairs = knots[np.array([0 * ends, ends])]
    pairs[0, :, ON] = pairs[1, :, BACK] = _round_handles(*pairs)
    curves = _sample_segments(pairs[0], pairs[1])
    # Each sample is compared with the place that lies the same share of the way along the path.
    places = curves[..., X] + 1j * curves[..., Y]
    run = np.abs(np.diff(places, prepend=places[:, :1])).cumsum(axis=1)
    wanted = run / run[:, -1:] * stations[ends, None]
    aside = np.abs(places - np.interp(wanted, stations, knots[:, X] + 1j * knots[:, Y]))
    above = np.abs(curves[..., Z] - np.interp(wanted, stations, knots[:, Z]))
    above *= np.sqrt(1 + PAVED_COST * sample_raster(paved, curves))
    return int(ends[(aside + 2 * above).max(axis=1) < tolerance].max(initial=1))


def _round_handles(start: Floats, end: Floats) -> Floats:
    """Return the handles that make each segment an arc of a circle, if it can be one."""
    turn = (end[:, HEADING] - start[:, HEADING]).clip(-3, 3)
    return np.asarray(-2 * np.log(np.cos(turn / 4)))


def smooth_path(path: Floats, points: Floats, site: RouteSite, rules: RouteRules) -> Floats | None:
    """Return the knots of a curve that keeps to the rules, or None.

    `path` leads from the first of (n, 3) `points` to the last. Its heights are overwritten.
    """
    # Smoothing would cut every corner, so the curve is held where it is nearest to each point.
    stops = path[np.linalg.norm(path[:, :Z] - points[:, None, :Z], axis=2).argmin(axis=1)]
    stations, grade, ends = measure_stations(path), 0.96 * rules.grade, points[[0, -1], Z]
    ground = sample_raster(site.heights, path)
    path[:, Z] = pin_ends(stations, limit_grade(stations, ground, grade, closed=False), ends, grade)
    path[[0, -1], Z] = ends
    many = _lay_knots(path, stops, grade, 0.6 * rules.width, site.paved)
    if (close := _optimise(many, stops, site, rules)) is None:
        return None
    # Now that the search's jitter is gone, fewer knots will do.
    few = _lay_knots(_draw_path(close), stops, grade, 0.6 * rules.width, site.paved)
    fewer = _optimise(few, stops, site, rules) if len(few) < len(close) else None
    return close if fewer is None else fewer


def meets_itself(line: Floats, rules: RouteRules) -> bool:
    """Whether two legs of an (n, 2+) line come nearer than the rules allow."""
    near, _ = _find_other_legs(lines.divide_line(line[:, :2], rules.gap / 3), rules, rules.gap)
    return len(near) > 0


def _find_other_legs(points: Floats, rules: RouteRules, reach: float) -> tuple[Indices, Indices]:
    """Return those (n, 2) points of a line within `reach` of another leg, and the nearest."""
    boxes = shapely.box(*(points - reach).T, *(points + reach).T)
    own, other = shapely.STRtree(shapely.points(points)).query(boxes)
    stations, places = measure_stations(points), points[:, X] + 1j * points[:, Y]
    apart, along = np.abs(places[own] - places[other]), np.abs(stations[own] - stations[other])
    # Its own leg is about as far by road as it is straight. A half circle is 1.57 times as far.
    pairs = np.flatnonzero((apart < reach) & (along >= 1.5 * apart + rules.gap))
    pairs = pairs[np.argsort(apart[pairs], kind="stable")]
    found, nearest = np.unique(own[pairs], return_index=True)
    return found, other[pairs[nearest]]


def _keeps_to_rules(line: Floats, site: RouteSite, rules: RouteRules) -> bool:
    """Measure a finished (n, 3) line. No route is handed out that has not passed."""
    fine = lines.divide_line(line, site.heights.cell / 2)
    return bool(
        # A curve is stored in float32, which must not take it over a limit.
        measure_grades(measure_stations(line), line[:, Z]).max() <= 0.998 * rules.grade
        and measure_least_radius(line) >= 1.002 * rules.radius
        and np.abs(fine[:, Z] - sample_raster(site.heights, fine)).max() <= rules.depth
        and sample_raster(site.room, fine).min() >= -rules.width / 4
        and not meets_itself(line, rules)
    )


class _Objective:
    """What a chain of segments costs, with the penalties for broken rules as they now stand."""

    def __init__(self, site: RouteSite, rules: RouteRules, knots: Floats) -> None:
        self._site, self._rules = site, rules
        self._raised, self._weight = np.zeros((len(knots) - 1, _SAMPLES, LIMITS)), 12.0
        self._fence_in(knots)

    def _fence_in(self, knots: Floats) -> None:
        """Keep each sample on its own side of the line halfway to the nearest other leg."""
        gap = self._rules.gap
        points = _sample_segments(knots[:-1], knots[1:])[..., :Z].reshape(-1, 2)
        own, other = _find_other_legs(points, self._rules, 4 * gap)
        away = points[own] - points[other]
        inward = away / np.maximum(np.linalg.norm(away, axis=1, keepdims=True), 1e-9 * gap)
        offsets = (inward * (points[own] - away / 2)).sum(axis=1) + 0.7 * gap
        self._fences = np.full((len(knots) - 1, _SAMPLES, 3), np.nan)
        self._fences.reshape(-1, 3)[own] = np.column_stack([inward, -offsets])

    def tighten(self, knots: Floats) -> None:
        """Raise the penalties where `knots` still break a rule."""
        terms = self.residuals(knots[:-1], knots[1:])[:, :-2].reshape(-1, _SAMPLES, COSTS + LIMITS)
        self._raised = terms[..., COSTS:] / (self._weight * 1.5**2)
        self._weight *= 1.5
        self._fence_in(knots)

    def residuals(self, start: Floats, end: Floats) -> Floats:
        """Return the numbers whose squares add up to each segment's cost, along a last axis.

        `start` and `end` are (..., n, 7): the segments' knots, in any number of versions.
        """
        curves = _sample_segments(start, end, 3).reshape(-1, 3 * _SAMPLES, 3)
        out = np.empty((len(curves), _SAMPLES * (COSTS + LIMITS) + 2))
        measure_segments(
            self._site, self._rules, curves, self._fences, self._raised, self._weight, out
        )
        # Handles should stay about a third of their chord.
        out[:, -2], out[:, -1] = 2 * start[..., ON].ravel(), 2 * end[..., BACK].ravel()
        return out.reshape(*start.shape[:-1], -1)


def _optimise(knots: Floats, stops: Floats, site: RouteSite, rules: RouteRules) -> Floats | None:
    """Return better knots that keep to the rules, or None. The stops and the ends stay."""
    free = np.ones(knots.shape, dtype=bool)
    free[_flag_stops(knots, stops), :Z] = False
    free[[0, -1], : Z + 1] = free[0, BACK] = free[-1, ON] = False
    # What counts as a move of one, in each column.
    units = np.ones(7)
    units[[X, Y, Z, HEADING, GRADE]] = rules.width, rules.width, rules.width / 4, 0.2, 0.05
    cost, damping = _Objective(site, rules, knots), np.ones(len(knots))
    for done in range(1, _MOST_ROUNDS + 1):
        for _ in range(_STEPS):
            knots, damping = _step_downhill(knots, damping, units * free, cost)
            checkpoint()
        if done >= _LEAST_ROUNDS and _keeps_to_rules(draw_line(knots), site, rules):
            return knots
        cost.tighten(knots)
    return None


def _step_downhill(
    knots: Floats, damping: Floats, units: Floats, cost: _Objective
) -> tuple[Floats, Floats]:
    """Take one step. Each knot has its own damping, so that a hard place holds up no other.

    `units` has the shape of `knots`, and is zero for the values that have to stay.
    """
    # Each segment is measured as it is, and then with each of its 14 values nudged in turn.
    nudge = 1e-4
    pairs = _pair_up(knots) + nudge * np.eye(15, 14, -1)[:, None] * _pair_up(units)
    every = cost.residuals(pairs[..., :7], pairs[..., 7:])
    now, changes = every[0], every[1:]
    changes -= now
    changes = changes.transpose(1, 0, 2)
    squares = changes @ changes.transpose(0, 2, 1) / nudge**2
    pulls = (changes @ now[..., None])[..., 0] / nudge
    before, downhill = (now**2).sum(axis=1), np.zeros(knots.shape)
    downhill[:-1] -= pulls[:, :7]
    downhill[1:] -= pulls[:, 7:]
    for _ in range(6):
        move = downhill.copy()
        solve_chain(squares, damping.repeat(7), np.zeros((move.size, 14)), move.reshape(-1))
        move /= np.maximum(np.abs(move).max(axis=1, keepdims=True) / 2, 1)
        moved, both = knots + move * units, _pair_up(move)
        after = (cost.residuals(moved[:-1], moved[1:]) ** 2).sum(axis=1)
        # This is what each segment would cost if its residuals were linear.
        hoped = before + (both * (2 * pulls + (squares @ both[..., None])[..., 0])).sum(axis=1)
        gain = max((before - hoped).mean(), 0)
        fell_short = np.convolve(after - hoped > 0.75 * gain, [1, 1]) > 0
        if after.sum() < before.sum():
            return moved, (damping * np.where(fell_short, 2, 0.4)).clip(1e-2, 1e6)
        damping = (damping * np.where(fell_short, 8, 1)).clip(1e-2, 1e6)
    return knots, damping


def _pair_up(rows: Floats) -> Floats:
    """Turn a row for each knot into one for each segment, with the rows of its two knots."""
    return np.hstack([rows[:-1], rows[1:]])
