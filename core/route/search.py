"""Search for a rough route, by driving many roads forward at once.

Each round, every road goes on by one step, straight or along one of a few arcs. Its height follows
the ground as closely as the grade allows, so the radius and the grade hold by construction, and
what it pays for is earthwork. Of the roads that come to much the same place, heading and depth,
only the cheapest lives. Of the rest, those with the best outlook go on. So the work grows with the
route's length, and not with the terrain's area.
"""

import math
from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Heights, Indices, Places, directions
from ..jobs import Job, Stage
from .outlook import Outlook
from .rules import (
    BEND_COST,
    CROSSING_COST,
    DEPTH_COST,
    HILLSIDE_COST,
    PAVED_COST,
    TURN_COST,
    Rules,
)
from .site import Lookup, Site

#: The tip of a road. `run` is its length, and `parent` the number of the tip before it.
_TIP = np.dtype(
    [("place", "c16"), *((name, "f8") for name in ("heading", "z", "cost", "run")), ("parent", int)]
)
Tips = NDArray[Any]

#: The roads that go on in each round, thrifty ones and bold ones: how many, what their cost so far
#: counts for, and how much they shun ground that others have tried.
_TEMPERS = (450, 0.7, 0.5), (250, 0.1, 1.0)
#: A road is marked down by this many widths for each better one in its neighbourhood.
_CROWDING = 4.0
#: The search leaves some of the grade and the radius unused, for smoothing to take up.
_GRADE_USED, _RADIUS_USED = 0.92, 1.06
_TURNS = np.array([0, -0.3, 0.3, -1, 1])
#: A road keeps clear of this many of its own earlier places, which lie about a radius apart.
_RECALLED = 32
#: Rounds without getting any nearer, after which the search gives up.
_PATIENCE = 250
_TABLE = 1_048_573


class _Tried(NamedTuple):
    """Where roads have been, on the way to one goal."""

    #: A hash table of the kinds of road that have gone on, and the least that each had cost.
    kinds: NDArray[np.int64]
    costs: Floats
    #: How many steps have been taken in each neighbourhood.
    visits: Indices


class Search:
    """Roads from one start, which `reach` takes to each goal in turn."""

    def __init__(self, site: Site, rules: Rules, points: Floats) -> None:
        """It starts from the first of some (n, 3) points, in every direction."""
        start, toward = points[0], complex(*points[1, :2])
        self._start_z = start[2]
        self._ends = points[[0, -1], :1] + 1j * points[[0, -1], 1:2]
        self._site, self._rules = site, rules
        self._grade, self._radius = rules.grade * _GRADE_USED, rules.radius * _RADIUS_USED
        self._stride = round(self._radius / rules.step)
        count = math.ceil(4 * math.tau * self._radius / rules.step)
        tips = np.zeros(min(count, 500), _TIP)
        tips["place"], tips["z"], tips["parent"] = complex(*start[:2]), start[2], -1
        tips["heading"] = np.linspace(0, math.tau, len(tips), endpoint=False)
        tips["heading"] += np.angle(toward - tips["place"])
        self._tips, self._count, self._start = [tips], len(tips), complex(*start[:2])
        #: The numbers of the tips that have reached the last goal, best first, and their recall.
        self._arrived = np.arange(len(tips))
        self._recall = np.full((len(tips), _RECALLED), np.inf, np.complex64)

    def roads(self) -> Generator[Floats, None, None]:
        """The roads that have arrived, best first, as rows of x, y, z and heading."""
        self._tips = [every := np.concatenate(self._tips)]
        parents = every["parent"]
        for number in self._arrived:
            trail = []
            while number >= 0:
                trail.append(number)
                number = parents[number]
            tips = every[trail[::-1]]
            yield np.column_stack(
                [tips["place"].real, tips["place"].imag, tips["z"], tips["heading"]]
            )

    def keep(self, which: Indices) -> None:
        """Go on with only some of the roads that have arrived."""
        self._arrived, self._recall = self._arrived[which], self._recall[which]

    def reach(
        self, goal: Floats, slack: float, room: Heights, outlook: Outlook, *, last: bool
    ) -> Job[bool]:
        """Drive on to within `slack` of (x, y, z). Return whether any road gets there."""
        numbers, recall = self._arrived, self._recall
        tips = np.concatenate(self._tips)[numbers]
        tried = _Tried(np.full(_TABLE, -1, np.int64), np.zeros(_TABLE), np.zeros(1 << 16, np.intp))
        arrivals: list[tuple[Tips, Floats, NDArray[np.complex64]]] = []
        first = nearest = float(outlook.at(tips["place"]).min()) + self._rules.step
        rounds, stalled, best, overtime = 0, 0, np.inf, 0
        while (
            len(tips)
            and (arrivals or stalled < _PATIENCE)
            and overtime < 20 * self._stride + rounds / 4
        ):
            index, ends, scores = self._arriving(tips, goal, slack, room, last=last)
            if len(index):
                ends["parent"] = tips["parent"][index] if slack else numbers[index]
                arrivals.append((ends, scores, recall[index]))
                best = min(best, scores.min())
            if rounds % self._stride == 0:
                recall = np.column_stack([tips["place"] - self._start, recall[:, :-1]])
                recall = recall.astype(np.complex64)
            index, tips, ahead = self._advanced(tips, room, outlook, tried)
            tips["parent"], recall = numbers[index], recall[index]
            # The last few places are near because they were only just passed.
            apart = recall[:, 3:] - (tips["place"] - self._start).astype(np.complex64)[:, None]
            clear = np.abs(apart).min(axis=1) > max(1.15 * self._radius, 1.5 * self._rules.gap)
            clear &= tips["cost"] + ahead < best + self._radius * (3 if last else 30)
            tips, recall = tips[clear], recall[clear]
            numbers = self._recorded(tips)
            least = ahead[clear].min(initial=np.inf)
            rounds, overtime = rounds + 1, overtime + bool(arrivals)
            stalled = 0 if least < nearest - self._rules.step else stalled + 1
            nearest = nearest if stalled else least
            yield Stage("Searching", 1 - nearest / first)
        if arrivals:
            ends, scores, recall = map(np.concatenate, zip(*arrivals, strict=True))
            order = np.argsort(scores, kind="stable")
            # The best of each kind, so that the next leg has a choice of ways to set out.
            kinds = self._kinds(ends[order], ends["z"][order] - goal[2])
            order = order[np.sort(np.unique(kinds, return_index=True)[1])][:200]
            self._arrived, self._recall = self._recorded(ends[order]), recall[order]
        return bool(arrivals)

    def _recorded(self, tips: Tips) -> Indices:
        self._tips.append(tips)
        self._count += len(tips)
        return np.arange(self._count - len(tips), self._count)

    def _advanced(
        self, tips: Tips, room: Heights, outlook: Outlook, tried: _Tried
    ) -> tuple[Indices, Tips, Floats]:
        """The roads that go on: which tip each comes from, its new tip, and its outlook."""
        site, rules, step = self._site, self._rules, self._rules.step
        turns = _TURNS[:, None] * (step / self._radius)
        chords = step * np.sinc(turns / math.tau) * directions(turns / 2)
        places = tips["place"] + directions(tips["heading"]) * chords
        lookup = Lookup(site.grid, places)
        ground = lookup.of(site.heights)
        z = ground.clip(tips["z"] - self._grade * step, tips["z"] + self._grade * step)
        depth = z - ground
        earth = DEPTH_COST * (depth / rules.width) ** 2
        price = 1 + BEND_COST * _TURNS[:, None] ** 2 + earth / 2
        price += HILLSIDE_COST * lookup.nearest(site.steepness)
        price += PAVED_COST * earth * lookup.nearest(site.paved)
        price += CROSSING_COST * lookup.nearest(site.crossed)
        # A hook just before an end saves next to nothing, and looks a mistake.
        at_end = np.abs(tips["place"] - self._ends).min(axis=0) < 5 * self._radius
        turning = TURN_COST * rules.width * np.abs(turns) * (1 + 3 * at_end)
        cost = tips["cost"] + step * price + turning
        # Heights only ever lag behind the ground here. Smoothing shares that out, before and after.
        sound = (np.abs(depth) < 2 * rules.depth) & (lookup.of(room) > -rules.width / 8)
        index = np.flatnonzero(sound)
        made = {"place": places, "heading": tips["heading"] + turns, "z": z, "cost": cost}
        made = {name: values.take(index) for name, values in made.items()}
        depth = depth.take(index)
        worth = made["cost"] + self._owed(depth)

        kinds = self._kinds(made, depth)
        slots, (owners, worths, visits) = kinds % _TABLE, tried
        fresh = np.flatnonzero((owners[slots] != kinds) | (worth < worths[slots]))
        fresh = fresh[np.argsort(worth[fresh], kind="stable")]
        fresh = fresh[np.unique(kinds[fresh], return_index=True)[1]]
        places = made["place"][fresh]
        ahead = outlook.at(places)
        lag = 2 * np.abs(depth[fresh]) / self._grade  # the outlook is that of a road on the ground
        order = self._chosen(places, worth[fresh], ahead + lag, visits)
        chosen = fresh[order]
        owners[slots[chosen]], worths[slots[chosen]] = kinds[chosen], worth[chosen]
        new = np.empty(len(chosen), _TIP)
        for name, values in made.items():
            new[name] = values[chosen]
        source = index[chosen] % len(tips)
        new["run"] = tips["run"][source] + step
        return source, new, ahead[order]

    def _owed(self, depth: Floats) -> Floats:
        """What it will cost to get back to the ground."""
        size = np.abs(depth)
        return np.asarray(
            size / self._grade * (1 + DEPTH_COST / 12 * (size / self._rules.width) ** 2)
        )

    def _kinds(self, tips: Any, depth: Floats) -> NDArray[np.int64]:
        """One number for roads that have much the same place, heading and depth."""
        step, places = self._rules.step, tips["place"] - self._start
        headings = math.ceil(1.25 * math.tau * self._radius / step)
        kinds = np.rint(places.real / (0.7 * step)).astype(np.int64) * 100_003
        kinds += np.rint(places.imag / (0.7 * step)).astype(np.int64)
        kinds *= headings
        kinds += np.rint(tips["heading"] * (headings / math.tau)).astype(np.int64) % headings
        return np.asarray(kinds * 31 + np.rint(depth * (3 / self._rules.depth)).astype(np.int64))

    def _chosen(self, places: Places, spent: Floats, ahead: Floats, visits: Indices) -> Indices:
        """Which roads go on, given what each has cost and is likely to cost yet.

        No neighbourhood gets them all, and one that many have tried gets ever fewer, so that a
        dead end fills up. Some go on for being furthest ahead, at almost any cost: otherwise roads
        that dawdle on easy ground would crowd out those that have taken on a cliff.
        """
        blocks = (places - self._start) / (3 * self._radius)
        block = np.floor(blocks.real) * 251 + np.floor(blocks.imag)
        block = block.astype(np.int64).astype(np.uint16)
        wear = visits[block] / self._stride * (ahead > 10 * self._radius)  # all must near the goal
        taken = np.zeros(len(places), dtype=bool)
        for count, thrift, worn in _TEMPERS:
            scores = ahead + thrift * spent
            order = np.argsort(scores, kind="stable")
            order = order[np.argsort(block[order], kind="stable")]
            rank = np.empty(len(order))
            rank[order] = np.arange(len(order)) - block[order].searchsorted(block[order])
            crowding = _CROWDING * rank + worn * wear
            scores = np.where(taken, np.inf, scores + self._rules.width * crowding)
            taken[np.argpartition(scores, min(count, len(scores) - 1))[:count]] = True
        np.add.at(visits, block[taken], 1)
        return np.flatnonzero(taken)

    def _arriving(
        self, tips: Tips, goal: Floats, slack: float, room: Heights, *, last: bool
    ) -> tuple[Indices, Tips, Floats]:
        """The roads that are within `slack`, or that one more arc takes to the very goal."""
        rules, place = self._rules, complex(*goal[:2])
        away = place - tips["place"]
        index = np.flatnonzero(np.abs(away) <= (slack or 4 * rules.step))
        ends, away = tips[index], away[index]
        if slack or not len(index):
            return index, ends, ends["cost"]
        bearing, length = np.angle(away * directions(-ends["heading"])), np.abs(away)
        sound = (np.abs(bearing) < 1) & (2 * np.abs(np.sin(bearing)) * self._radius <= length)
        sound &= Lookup(self._site.grid, place - away / 2).of(room) > -rules.width / 4
        ends["place"], ends["heading"] = place, ends["heading"] + 2 * bearing
        ends["z"] += (goal[2] - ends["z"]).clip(-self._grade * length, self._grade * length)
        ends["cost"] += length + TURN_COST * rules.width * np.abs(2 * bearing)
        missed = np.abs(ends["z"] - goal[2])
        ends["run"] += length
        sound &= missed < rules.depth
        if last:  # where the height is fixed, smoothing can make up for a miss only with length
            sound &= abs(goal[2] - self._start_z) < 0.96 * rules.grade * ends["run"]
        scores = ends["cost"] + self._owed(missed) * (8 if last else 1)
        return index[sound], ends[sound], scores[sound]
