"""Make a rough road into a curve that is smooth, lies close to the ground and keeps to the rules.

The cost is a sum of squares, which damped Gauss-Newton steps bring down. A segment depends on its
two knots alone, so each step takes time in proportion to their number. A broken rule is a cost
too, which is raised round by round where it is still broken (an augmented Lagrangian).
"""

import numpy as np
import shapely

from ..arrays import Floats, Indices
from ..geometry import lines
from ..geometry.lines import stations_of
from ..kernels.route_easing import COSTS, LIMITS, measure_segments, solve_chain
from ..kernels.route_search import HEADING, X, Y, Z
from ..kernels.route_site import Rules, Site
from ..progress import checkpoint
from ..resolve.grade_line import pinned, steepest, within_grade
from .alignment import (
    BACK,
    GRADE,
    ON,
    SAMPLES,
    at_stops,
    knots_along,
    least_radius,
    line_of,
    sampled,
    track_of,
)
from .site import values_at

_LEAST_ROUNDS, _MOST_ROUNDS, _STEPS = 3, 12, 7


def smoothed(road: Floats, points: Floats, site: Site, rules: Rules) -> Floats | None:
    """The knots of a curve that keeps to the rules, or None.

    `road` is rows of x, y, z and heading, which lead from the first of (n, 3) `points` to the last.
    """
    # Smoothing would cut every corner, so the road is held where it is nearest to each point.
    stops = road[np.linalg.norm(road[:, :Z] - points[:, None, :Z], axis=2).argmin(axis=1)]
    stations, grade, ends = stations_of(road), 0.96 * rules.grade, points[[0, -1], Z]
    ground = values_at(site.heights, road)
    road[:, Z] = pinned(stations, within_grade(stations, ground, grade, closed=False), ends, grade)
    road[[0, -1], Z] = ends
    many = knots_along(road, stops, grade, 0.6 * rules.width, site.paved)
    if (close := _eased(many, stops, site, rules)) is None:
        return None
    # Now that the search's jitter is gone, fewer knots will do.
    few = knots_along(track_of(close), stops, grade, 0.6 * rules.width, site.paved)
    fewer = _eased(few, stops, site, rules) if len(few) < len(close) else None
    return close if fewer is None else fewer


def meets_itself(line: Floats, rules: Rules) -> bool:
    """Whether two legs of an (n, 2+) line come nearer than the rules allow."""
    return bool(len(_other_legs(lines.divided(line[:, :2], rules.gap / 3), rules, rules.gap)[0]))


def _other_legs(points: Floats, rules: Rules, reach: float) -> tuple[Indices, Indices]:
    """Which (n, 2) points of a line are within `reach` of another leg, and its nearest points."""
    boxes = shapely.box(*(points - reach).T, *(points + reach).T)
    own, other = shapely.STRtree(shapely.points(points)).query(boxes)
    stations, places = stations_of(points), points[:, X] + 1j * points[:, Y]
    apart, along = np.abs(places[own] - places[other]), np.abs(stations[own] - stations[other])
    # Its own leg is about as far by road as it is straight. A half circle is 1.57 times as far.
    pairs = np.flatnonzero((apart < reach) & (along >= 1.5 * apart + rules.gap))
    pairs = pairs[np.argsort(apart[pairs], kind="stable")]
    found, nearest = np.unique(own[pairs], return_index=True)
    return found, other[pairs[nearest]]


def _keeps_to_rules(line: Floats, site: Site, rules: Rules) -> bool:
    """Measure a finished (n, 3) line. No route is handed out that has not passed."""
    fine = lines.divided(line, site.heights.cell / 2)
    return bool(
        # A curve is stored in float32, which must not take it over a limit.
        steepest(stations_of(line), line[:, Z]) <= 0.998 * rules.grade
        and least_radius(line) >= 1.002 * rules.radius
        and np.abs(fine[:, Z] - values_at(site.heights, fine)).max() <= rules.depth
        and values_at(site.room, fine).min() >= -rules.width / 4
        and not meets_itself(line, rules)
    )


class _Cost:
    """What a chain of segments costs, with the penalties for broken rules as they now stand."""

    def __init__(self, site: Site, rules: Rules, knots: Floats) -> None:
        self._site, self._rules = site, rules
        self._raised, self._weight = np.zeros((len(knots) - 1, SAMPLES, LIMITS)), 12.0
        self._fence_in(knots)

    def _fence_in(self, knots: Floats) -> None:
        """Keep each sample on its own side of the line halfway to the nearest other leg."""
        points, gap = sampled(knots[:-1], knots[1:])[..., :Z].reshape(-1, 2), self._rules.gap
        own, other = _other_legs(points, self._rules, 4 * gap)
        away = points[own] - points[other]
        inward = away / np.maximum(np.linalg.norm(away, axis=1, keepdims=True), 1e-9 * gap)
        offsets = (inward * (points[own] - away / 2)).sum(axis=1) + 0.7 * gap
        self._fences = np.full((len(knots) - 1, SAMPLES, 3), np.nan)
        self._fences.reshape(-1, 3)[own] = np.column_stack([inward, -offsets])

    def tighten(self, knots: Floats) -> None:
        """Raise the penalties where `knots` still break a rule."""
        terms = self.residuals(knots[:-1], knots[1:])[:, :-2].reshape(-1, SAMPLES, COSTS + LIMITS)
        self._raised = terms[..., COSTS:] / (self._weight * 1.5**2)
        self._weight *= 1.5
        self._fence_in(knots)

    def residuals(self, start: Floats, end: Floats) -> Floats:
        """The numbers whose squares add up to each segment's cost in widths, along a last axis.

        `start` and `end` are (..., n, 7): the segments' knots, in any number of versions.
        """
        curves = sampled(start, end, 3).reshape(-1, 3 * SAMPLES, 3)
        out = np.empty((len(curves), SAMPLES * (COSTS + LIMITS) + 2))
        measure_segments(
            self._site, self._rules, curves, self._fences, self._raised, self._weight, out
        )
        # Handles should stay about a third of their chord.
        out[:, -2], out[:, -1] = 2 * start[..., ON].ravel(), 2 * end[..., BACK].ravel()
        return out.reshape(*start.shape[:-1], -1)


def _eased(knots: Floats, stops: Floats, site: Site, rules: Rules) -> Floats | None:
    """Better knots that keep to the rules, or None. Those at `stops` stay, and so do the ends."""
    free = np.ones(knots.shape, dtype=bool)
    free[at_stops(knots, stops), :Z] = False
    free[[0, -1], : Z + 1] = free[0, BACK] = free[-1, ON] = False
    # What counts as a move of one, in each column.
    units = np.ones(7)
    units[[X, Y, Z, HEADING, GRADE]] = rules.width, rules.width, rules.width / 4, 0.2, 0.05
    cost, damping = _Cost(site, rules, knots), np.ones(len(knots))
    for done in range(1, _MOST_ROUNDS + 1):
        for _ in range(_STEPS):
            knots, damping = _stepped(knots, damping, units * free, cost)
            checkpoint()
        if done >= _LEAST_ROUNDS and _keeps_to_rules(line_of(knots), site, rules):
            return knots
        cost.tighten(knots)
    return None


def _stepped(knots: Floats, damping: Floats, units: Floats, cost: _Cost) -> tuple[Floats, Floats]:
    """One step downhill. Each knot has its own damping, so that a hard place holds up no other.

    `units` has the shape of `knots`, and is zero for the values that have to stay.
    """
    # Each segment is measured as it is, and then with each of its 14 values nudged in turn.
    nudge = 1e-4
    pairs = _paired(knots) + nudge * np.eye(15, 14, -1)[:, None] * _paired(units)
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
        moved, both = knots + move * units, _paired(move)
        after = (cost.residuals(moved[:-1], moved[1:]) ** 2).sum(axis=1)
        # This is what each segment would cost if its residuals were linear.
        hoped = before + (both * (2 * pulls + (squares @ both[..., None])[..., 0])).sum(axis=1)
        gain = max((before - hoped).mean(), 0)
        let_down = np.convolve(after - hoped > 0.75 * gain, [1, 1]) > 0
        if after.sum() < before.sum():
            return moved, (damping * np.where(let_down, 2, 0.4)).clip(1e-2, 1e6)
        damping = (damping * np.where(let_down, 8, 1)).clip(1e-2, 1e6)
    return knots, damping


def _paired(rows: Floats) -> Floats:
    """From a row for each knot to one for each segment, with those of its two knots."""
    return np.hstack([rows[:-1], rows[1:]])
