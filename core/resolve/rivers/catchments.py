"""Find what feeds each river of a stack, and what it runs into, from the lines as they were drawn.

An edit otherwise sees only those below it. A river must also know of a tributary that was drawn
after it, and of a lake or a trunk that comes later in the stack.

A *flow* is the square of the width that it needs, so flows add up at a confluence.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from ...arrays import Floats, ramp, to_places
from ...edits.shapes import Area, Corridor, Edit, is_bedded
from ...geometry.lines import interpolate_line, measure_stations
from ...geometry.region import Rect
from .meanders import SWING

#: A spring has this share of a river's width. Most of the rest is gained over so many widths.
_TRICKLE, _GATHERING = 0.125, 20
#: In a river's widths: an end is on the river, or in a lake, within the first distance of it. From
#: the second on it is apart.
ON, APART = 1.0, 2.0
#: A branch is known by this many places along it.
_READINGS = 64
#: Water is traced up through at most this many rivers.
_LONGEST_CHAIN = 200


class Branch(NamedTuple):
    """Another river that has an end on this one. It is a tributary if its far end is higher."""

    #: Some places along it, from its end on this river to its far end.
    course: tuple[complex, ...]
    #: What it brings, if it is a tributary.
    flow: float
    #: An earlier branch cannot reach out to the river, so the river has to bend to it.
    is_earlier: bool


class Catchment(NamedTuple):
    branches: tuple[Branch, ...] = ()
    #: For each end: the share of its width that the river starts with, if that is its source. It is
    #: 1 in a lake or at the terrain's border, and 0 at a spring.
    heads: tuple[float, float] = (0.0, 0.0)
    #: The later waters that it has to meet, each with its own catchment.
    outlets: tuple[tuple[Edit, "Catchment"], ...] = ()


ALONE = Catchment()


def measure_size(distances: Floats, width: float, head: float) -> Floats:
    """Return a river's share of its `width`, at some straight distances from its source.

    Distances along the line would make all the widths downstream depend on each point.
    """
    return np.asarray(1 - (1 - _TRICKLE) * (1 - head) * np.exp(-distances / (_GATHERING * width)))


def find_catchments(edits: Sequence[Edit], bounds: Rect | None) -> dict[int, Catchment]:
    """Return the catchments that matter, by place in the stack, on a terrain with those bounds."""
    waters = {at: each for at, each in enumerate(edits) if each.surface == "water"}
    rivers = {at: it for at, it in waters.items() if isinstance(it, Corridor) and not it.closed}
    wanted = [at for at, it in rivers.items() if it.growth or it.meander or is_bedded(it)]
    if not wanted:
        return {}
    lakes = {at: each for at, each in waters.items() if isinstance(each, Area)}
    network, found = _Network(rivers, lakes, bounds), dict[int, Catchment]()
    for at in reversed(wanted):
        later = sorted(each for each in network.outlets[at] if each > at)
        outlets = tuple((edits[each], found.get(each, ALONE)) for each in later)
        found[at] = Catchment(network.list_branches(at), network.get_heads(at), outlets)
    return found


class _Network:
    """Open rivers and lakes, by place in the stack. An *end* is a river's place, and 0 or 1."""

    def __init__(
        self, rivers: dict[int, Corridor], lakes: dict[int, Area], bounds: Rect | None
    ) -> None:
        self._rivers, self._flows = rivers, dict[tuple[int, int], float]()
        self._ends = [(at, side) for at in rivers for side in (0, 1)]
        #: For each river: the ends that lie on it, and the trunks and lakes that it touches.
        self._joining: dict[int, list[tuple[int, int]]] = defaultdict(list)
        self.outlets: dict[int, set[int]] = defaultdict(set)
        plan = np.array([rivers[at].points[-side, :2] for at, side in self._ends])
        self._places = dict(zip(self._ends, (plan @ (1, 1j)).tolist(), strict=True))
        self._widths = np.repeat([each.breadth or 1.0 for each in rivers.values()], 2)
        self._lines = np.array([shapely.linestrings(it.points[:, :2]) for it in rivers.values()])
        points = shapely.points(plan)
        self._join_rivers(points)
        heads = self._join_lakes(points, lakes)
        if bounds:
            inside = np.minimum(plan - bounds[:2], bounds[2:] - plan).min(axis=1)
            heads = np.maximum(heads, ramp(inside / self._widths, APART, ON))
        self._heads = dict(zip(self._ends, heads.tolist(), strict=True))

    def get_heads(self, at: int) -> tuple[float, float]:
        return self._heads[at, 0], self._heads[at, 1]

    def list_branches(self, at: int) -> tuple[Branch, ...]:
        branches = []
        for other, side in self._joining[at]:
            line = self._rivers[other].points[:: -1 if side else 1, :2]
            stations = np.linspace(0, measure_stations(line)[-1], _READINGS)
            course = tuple(to_places(interpolate_line(line, stations)).tolist())
            branches.append(Branch(course, self._add_up(other, side), other < at))
        return tuple(branches)

    def _join_rivers(self, points: Any) -> None:
        """List the ends that may lie on other rivers, wherever those wind."""
        widths = self._widths[::2]
        swings = np.array([SWING * each.meander for each in self._rivers.values()])
        pairs = shapely.STRtree(points).query(self._lines, "dwithin", (APART + swings) * widths)
        for line, row in sorted(pairs.T.tolist()):
            end, trunk = self._ends[row], self._ends[2 * line][0]
            if end[0] == trunk:
                continue
            self._joining[trunk].append(end)
            to_tip = min(abs(self._places[trunk, side] - self._places[end]) for side in (0, 1))
            if to_tip > ON * widths[line]:
                self.outlets[end[0]].add(trunk)

    def _join_lakes(self, points: Any, lakes: dict[int, Area]) -> Floats:
        """List the lakes that each river touches. Return how surely each end is in one."""
        heads, places = np.zeros(len(points)), list(lakes)
        tree = shapely.STRtree([_outline(each) for each in lakes.values()])
        for line, lake in tree.query(self._lines, "dwithin", APART * self._widths[::2]).T.tolist():
            shape, rows = tree.geometries[lake], slice(2 * line, 2 * line + 2)
            self.outlets[self._ends[2 * line][0]].add(places[lake])
            # The outline of a sea holds its islands too, with all their springs.
            if not (lakes[places[lake]].flood and shape.intersects(points[rows]).all()):
                gaps = shape.distance(points[rows]) / self._widths[rows]
                heads[rows] = np.maximum(heads[rows], ramp(gaps, APART, ON))
        return heads

    def _add_up(self, at: int, side: int, chain: int = 0) -> float:
        """Return the flow that leaves a river by one end, if it runs that way."""
        if (at, side) not in self._flows:
            self._flows[at, side] = 0.0  # so that rivers which make a ring count each other once
            river, mouth = self._rivers[at], self._places[at, side]
            distance, width = abs(mouth - self._places[at, 1 - side]), river.breadth or 1.0
            size = measure_size(np.array(distance), width, self._heads[at, 1 - side])
            flow = float(width * size) ** 2
            for end in self._joining[at] if chain < _LONGEST_CHAIN else ():
                # One that ends at the same place runs into the trunk by itself.
                if abs(self._places[end] - mouth) > APART * width:
                    flow += self._add_up(*end, chain + 1)
            self._flows[at, side] = (width + river.growth * (flow**0.5 - width)) ** 2
        return self._flows[at, side]


def _outline(lake: Area) -> Any:
    """Return the ground within any of a lake's rings. An island in it hardly matters here."""
    rings = [shapely.polygons(ring[:, :2]) for ring in lake.rings]
    return shapely.union_all(shapely.make_valid(rings))
