"""Search for a coarse path, by driving many roads forward at once (a beam search).

Each round, every road goes on by one step, straight or along one of a few arcs. Its height follows
the ground as closely as the grade allows, so the radius and the grade hold by construction, and
what it pays for is earthwork. Of the roads that come to much the same place, heading and depth,
only the cheapest lives. Of the rest, those with the best outlook go on. So the work grows with the
route's length, and not with the terrain's area.

The *outlook* estimates the cost from anywhere to the goal, as that of the cheapest path over a
coarse grid. It knows nothing of bends. A move that is too steep just costs the length of the
switchbacks that it would take.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Flags, Floats, Indices, make_flags
from ..geometry.region import Rect
from ..kernels import route_costs, route_search
from ..kernels.route_costs import HEADING, RouteRaster, RouteRules, RouteSite, X, Y, Z
from ..kernels.route_search import COST, MILEPOST, PARENT, RUN
from ..progress import checkpoint, report
from .site import make_raster, make_square_grid, sample_raster

#: Two of `Beam.tempers` pick the roads that go on: a thrifty one and a bold one. Without the bold
#: one, roads that dawdle on easy ground would crowd out those that have taken on a cliff.
_TEMPERS = np.array([(450, 0.7, 0.5), (250, 0.1, 1.0)])
_MOST_ROADS = int(_TEMPERS[:, 0].sum())
#: The search leaves some of the grade and the radius unused, for smoothing to take up.
_GRADE_USED, _RADIUS_USED = 0.92, 1.06
#: The arcs that a road may take, as shares of the tightest bend.
_BENDS = np.array([0, -0.3, 0.3, -1, 1])
#: Rounds without getting any nearer, after which the search gives up.
_PATIENCE = 250
#: The rounds between two looks at which roads have arrived.
_ROUNDS = 8

#: The outlook's grid has about this many nodes at most.
_MOST_NODES = 20_000
#: Half of its sixteen moves, as columns and rows. The rest are these, backwards.
_MOVES = np.array([(1, 0), (2, 1), (1, 1), (1, 2), (0, 1), (-1, 2), (-1, 1), (-2, 1)], np.int64)
#: Switchbacks cost this much more than their length, for their hairpins.
_HAIRPINS = 1.25
#: A blocked move costs this many times its length. The grid may have missed a narrow way through.
_BLOCKED = 200.0


def compute_outlook(
    site: RouteSite, rect: Rect, goal: Floats, slack: float, rules: RouteRules
) -> RouteRaster:
    """Return the outlook over `rect`, for a route that has to come within `slack` of `goal`."""
    cell = max(2 * rules.step, math.sqrt(math.prod(rect.size) / _MOST_NODES))
    grid = make_square_grid(rect, cell)
    (rows, cols), nodes = grid.shape, grid.samples(grid.whole).points
    prices = np.full((rows, cols, len(_MOVES)), np.inf)
    for number, (east, north) in enumerate(_MOVES):
        starts = np.s_[: rows - north, max(-east, 0) : cols - max(east, 0)]
        prices[*starts, number] = _price_move(site, nodes[starts], cell * _MOVES[number], rules)
        checkpoint()
    away = np.linalg.norm(nodes - goal[:2], axis=2) - slack
    costs = np.where(away < 1.5 * cell, away.clip(0), np.inf)
    while route_costs.relax(costs.reshape(-1), prices.reshape(rows * cols, -1), _MOVES @ (1, cols)):
        checkpoint()
    # A node inside an obstacle must not make the free ground beside it look dear.
    padded = np.pad(costs, 1, mode="edge")
    beside = np.min([padded[r : r + rows, c : c + cols] for r, c in np.ndindex(3, 3)], axis=0)
    blocked = sample_raster(site.room, nodes) < 0
    return make_raster(grid, np.where(blocked, np.minimum(costs, beside + 4 * cell), costs))


def _price_move(site: RouteSite, nodes: Floats, move: Floats, rules: RouteRules) -> Floats:
    """Return what one move costs from each of (rows, cols, 2) nodes."""
    length = math.hypot(*move)
    parts = min(math.ceil(length / rules.standoff / 1.5), 8)
    points = nodes + np.linspace(0, move, parts + 1)[:, None, None]
    heights = sample_raster(site.heights, points)
    # Small ups and downs are cut through, but a rise over the whole move has to be climbed.
    climb = (np.abs(heights[-1] - heights[0]) + np.abs(np.diff(heights, axis=0)).sum(axis=0)) / 2
    needed = length + _HAIRPINS * (climb / rules.grade - length).clip(0)
    blocked = (sample_raster(site.room, points) < 0).any(axis=0)
    price = needed * sample_raster(site.price, points).mean(axis=0)
    return np.asarray(price + length * _BLOCKED * blocked)


class BeamSearch:
    """Roads from one start, which `drive_to` takes to each goal in turn.

    They form a tree, whose nodes are *tips*: rows with the columns that `route_search` names.
    """

    def __init__(self, rules: RouteRules, points: Floats) -> None:
        """Start from the first of some (n, 3) points, in every direction."""
        self._rules = rules._replace(
            grade=rules.grade * _GRADE_USED, radius=rules.radius * _RADIUS_USED
        )
        self._ends = np.ascontiguousarray(points[[0, -1], :Z])
        #: The length that it takes to climb from the first point to the last.
        self._least_run = abs(points[-1, Z] - points[0, Z]) / (0.96 * rules.grade)
        #: The tree is in the rows before `_stop`, and the roads still under way from `_first` on.
        self._tips, self._first, self._stop = np.empty((0, MILEPOST + 1)), 0, 0
        #: How many tips from the start all roads share for good.
        self._settled = 0
        count = min(math.ceil(4 * math.tau * self._rules.radius / rules.step), 500)
        #: The tips of the roads that have reached the latest goal, best first. They are not in the
        #: tree. At first they all lie at the start.
        self._arrived = np.tile([*points[0], 0, 0, 0, -1, -1], (count, 1))
        east, north = points[1, :Z] - points[0, :Z]
        self._arrived[:, HEADING] = math.atan2(north, east) + np.arange(count) * math.tau / count

    def list_paths(self) -> Iterator[Floats]:
        """Yield the roads that have arrived, best first, as rows of x, y, z and heading."""
        for tip in self._arrived:
            trail = self._tips[: self._stop][self._flag_ancestors(tip[None, PARENT])]
            yield np.vstack([trail, tip])[:, :COST]

    def settle(self) -> Floats:
        """Settle on the best road so far, but for its last stretch. Return the tips newly fixed."""
        trail = np.flatnonzero(self._flag_ancestors(self._arrived[:1, PARENT]))
        fixed = trail[self._settled : -round(20 * self._rules.radius / self._rules.step)]
        if len(fixed):
            trails = map(self._flag_ancestors, self._arrived[:, PARENT, None])
            self._arrived = self._arrived[[flags[fixed[-1]] for flags in trails]]
            self._settled += len(fixed)
        return self._tips[fixed]

    def drive_to(
        self, site: RouteSite, outlook: RouteRaster, goal: Floats, slack: float, *, last: bool
    ) -> bool:
        """Drive on to within `slack` of (x, y, z). Return whether any road gets there."""
        rules = self._rules
        turns = _BENDS * (rules.step / rules.radius)
        chords = rules.step * np.sinc(turns / math.tau)
        arcs = np.column_stack([chords * np.cos(turns / 2), chords * np.sin(turns / 2), turns])
        beam = route_search.make_beam(site, outlook, rules, self._ends, arcs, _TEMPERS)
        stride = round(rules.radius / rules.step)
        self._make_room()
        self._first, self._stop = self._stop, self._stop + len(self._arrived)
        self._tips[self._first : self._stop] = self._arrived
        self._arrived, scores, unseen = self._arrived[:0], np.empty(0), self._first
        furthest = nearest = self._find_best_outlook(outlook) + rules.step
        rounds, stalled, overtime = 0, 0, 0
        while True:
            scores = self._collect_arrivals(site, unseen, goal, slack, scores, last=last)
            # Once a road has arrived, the others get a while longer to do better.
            late = overtime >= 20 * stride + rounds / 4 if len(scores) else stalled >= _PATIENCE
            if late or self._first == self._stop:
                break
            self._make_room()
            unseen = self._stop
            bound = scores.min(initial=np.inf) + rules.radius * (3 if last else 30)
            for _ in range(_ROUNDS):
                tips, first, stop = self._tips, self._first, self._stop
                count = route_search.extend_roads(beam, tips[:stop], first, rounds % stride == 0)
                self._first = stop
                self._stop = route_search.choose_roads(beam, count, bound, tips, stop)
                rounds, overtime, stalled = rounds + 1, overtime + bool(len(scores)), stalled + 1
            if (least := self._find_best_outlook(outlook)) < nearest - rules.step:
                nearest, stalled = least, 0
            report("Searching", 1 - nearest / furthest)
        self._first = self._stop
        self._make_room(prune=True)
        return bool(len(scores))

    def _find_best_outlook(self, outlook: RouteRaster) -> float:
        """Return the best outlook of the roads that are under way."""
        live = self._tips[self._first : self._stop]
        return float(sample_raster(outlook, live).min(initial=np.inf))

    def _flag_ancestors(self, rows: Floats) -> Flags:
        """Flag some rows of the tree, and all that lead to them. A row of -1 is none."""
        flags = make_flags(rows[rows >= 0].astype(np.intp), self._stop)
        route_search.flag_ancestors(self._tips, flags)
        return flags

    def _make_room(self, *, prune: bool = False) -> None:
        """Make room in the tree for `_ROUNDS` more rounds. If it is full, drop dead branches."""
        wanted, live = _ROUNDS * _MOST_ROADS, self._stop - self._first
        if self._stop + wanted <= len(self._tips) and not prune:
            return
        kept = self._flag_ancestors(np.r_[self._first : self._stop, self._arrived[:, PARENT]])
        tips, numbers = self._tips[: self._stop][kept], np.append(kept.cumsum() - 1, -1)
        for table in tips, self._arrived:
            table[:, PARENT:] = numbers[table[:, PARENT:].astype(np.intp)]
        if len(self._tips) < 2 * len(tips) + wanted:
            self._tips = np.empty((3 * len(tips) + 8 * wanted, MILEPOST + 1))
        self._tips[: len(tips)] = tips
        self._first, self._stop = len(tips) - live, len(tips)

    def _collect_arrivals(
        self, site: RouteSite, start: int, goal: Floats, slack: float, scores: Floats, *, last: bool
    ) -> Floats:
        """Add the tips from row `start` on that arrive. Return `scores`, brought up to date."""
        rules, tips = self._rules, self._tips[start : self._stop]
        squared = (tips[:, X] - goal[X]) ** 2 + (tips[:, Y] - goal[Y]) ** 2
        rows = start + np.flatnonzero(squared <= (slack or 4 * rules.step) ** 2)
        if not len(rows):
            return scores
        new = self._tips[rows] if slack else self._finish_at_goal(site, rows, goal, last=last)
        missed = np.abs(new[:, Z] - goal[Z]) * (0 if slack else 1)
        owed = route_search.price_return_to_ground(missed, rules.grade, rules.width)
        scores = np.append(scores, new[:, COST] + owed * (8 if last else 1))
        order = np.argsort(scores, kind="stable")
        ends = np.vstack([self._arrived, new])[order]
        # The best of each kind stays, so that the next leg has a choice of ways to set out.
        x, y, depth = (ends[:, : Z + 1] - goal).T
        kinds = route_search.classify_road(x, y, ends[:, HEADING], depth, rules)
        best = np.sort(np.unique(kinds, return_index=True)[1])[:200]
        self._arrived = ends[best]
        return np.asarray(scores[order[best]])

    def _finish_at_goal(
        self, site: RouteSite, rows: Indices, goal: Floats, *, last: bool
    ) -> Floats:
        """Return new tips at the goal itself, for those rows that one more arc takes there."""
        rules, tips = self._rules, self._tips[rows]
        east, north = goal[X] - tips[:, X], goal[Y] - tips[:, Y]
        length = np.hypot(east, north)
        bearing = (np.arctan2(north, east) - tips[:, HEADING] + math.pi) % math.tau - math.pi
        is_valid = (np.abs(bearing) < 1) & (2 * np.abs(np.sin(bearing)) * rules.radius <= length)
        is_valid &= sample_raster(site.room, (tips[:, :Z] + goal[:Z]) / 2) > -rules.width / 4
        tips[:, :Z], tips[:, PARENT] = goal[:Z], rows
        tips[:, Z] += (goal[Z] - tips[:, Z]).clip(-rules.grade * length, rules.grade * length)
        tips[:, HEADING] += 2 * bearing
        tips[:, COST] += length + route_costs.TURN_COST * rules.width * np.abs(2 * bearing)
        tips[:, RUN] += length
        is_valid &= np.abs(tips[:, Z] - goal[Z]) < rules.depth
        if last:  # where the height is fixed, smoothing can make up for a miss only with length
            is_valid &= tips[:, RUN] > self._least_run
        return np.asarray(tips[is_valid])
