"""Find the pieces of a map's lines that continue one another.

A map cuts a road wherever its name, its lanes or its bridge changes, and at many junctions. At each
node the ends are paired, the straightest first, and chains are then followed from pair to pair.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats
from ...core.edits.road_types import read_road_type
from ...core.edits.shapes import Corridor
from ...core.geometry import lines
from ...core.geometry.lines import measure_stations
from ...core.progress import checkpoint
from .shapes import SAME_PLACE
from .tags import Tags

#: The heading of a line's end is taken over this many metres.
_HEADING_LENGTH = 5.0
#: In degrees: the sharpest turn by which a road runs on through a junction, and the same for a
#: road that keeps its name.
_SHARPEST, _SHARPEST_BY_NAME = 50.0, 100.0
#: Where only two lines meet, a sharper turn than this is the tip of a dual carriageway.
_SHARPEST_ALONE = 150.0
#: A node with more ends than this is no real junction, and its ends would take long to pair.
MOST_ENDS = 32

#: A place on the plan, rounded to steps of `SAME_PLACE`.
NodeKey = tuple[int, int]


@dataclass(frozen=True, eq=False)
class MapLine:
    """One line of a file, as the corridor that it would be by itself."""

    edit: Corridor
    tags: Tags
    #: The line's index among the file's edits.
    index: int
    #: Only lines for which this is equal can be one corridor.
    settings: object

    @cached_property
    def plan(self) -> Floats:
        """The (n, 2) points. Those of a closed line end with the first."""
        points = self.edit.points[:, :2]
        return lines.close_loop(points) if self.edit.closed else points

    @property
    def look(self) -> object:
        """What a corridor cannot change along its length: its type of road, and its paving."""
        road_type = read_road_type(self.edit.road_type)
        return (road_type.name, road_type.paving) if road_type else ""

    @cached_property
    def length(self) -> float:
        return float(measure_stations(self.plan)[-1])


class Leg(NamedTuple):
    """A line, travelled from one of its ends."""

    line: MapLine
    backward: bool

    @property
    def plan(self) -> Floats:
        return self.line.plan[:: -1 if self.backward else 1]

    @property
    def reversed(self) -> "Leg":
        return Leg(self.line, not self.backward)


class Chain(NamedTuple):
    legs: list[Leg]
    closed: bool


def round_to_nodes(plan: Floats) -> list[NodeKey]:
    return list(map(tuple, np.rint(plan / SAME_PLACE).astype(np.int64).tolist()))


def list_neighbours(node: NodeKey) -> Iterator[NodeKey]:
    """Yield a node and the eight around it, to which rounding may send the same place."""
    return ((node[0] + east, node[1] + north) for east in (0, -1, 1) for north in (0, -1, 1))


def is_among(node: NodeKey, nodes: set[NodeKey]) -> bool:
    return not nodes.isdisjoint(list_neighbours(node))


def find_chains(map_lines: Sequence[MapLine]) -> list[Chain]:
    """Put each line in one chain, which runs the way that its first line in the file does."""
    leaving: defaultdict[NodeKey, list[Leg]] = defaultdict(list)
    passed: set[NodeKey] = set()
    for line in map_lines:
        nodes = round_to_nodes(line.plan)
        passed.update(nodes if line.edit.closed else set(nodes) - {nodes[0], nodes[-1]})
        if not line.edit.closed:
            for node, backward in (nodes[0], False), (nodes[-1], True):
                known = next((each for each in list_neighbours(node) if each in leaving), node)
                leaving[known].append(Leg(line, backward))
        checkpoint()
    partners: dict[Leg, Leg] = {}
    for node, legs in leaving.items():
        for one, other in _pair_legs(legs, is_junction=len(legs) > 2 or node in passed):
            if one not in partners and other not in partners:
                partners[one], partners[other] = other, one
        checkpoint()
    chains: list[Chain] = []
    used: set[MapLine] = set()
    for line in map_lines:
        if line not in used:
            chains.append(_follow_chain(line, partners))
            used.update(leg.line for leg in chains[-1].legs)
    return chains


def _pair_legs(legs: Sequence[Leg], *, is_junction: bool) -> list[tuple[Leg, Leg]]:
    """Of the legs that leave a node, return the pairs that could be one road, the best first."""
    if len(legs) > MOST_ENDS:
        return []
    pairs = [(a, b) for a, b in combinations(legs, 2) if a.line.settings == b.line.settings]
    headings, found = {leg: _measure_heading(leg) for leg in legs}, []
    for one, other in pairs:
        a, b = one.line.tags, other.line.tags
        turn = abs((headings[one] - headings[other]) % 360 - 180)
        if not is_junction:
            found += [((False, 0, turn), (one, other))] * (turn <= _SHARPEST_ALONE)
            continue
        named = bool(a.name) and a.name == b.name
        runs_on = turn <= _SHARPEST_BY_NAME if named else a.rank == b.rank and turn <= _SHARPEST
        if a.roundabout == b.roundabout and (a.roundabout or runs_on):
            found.append(((not a.roundabout, max(a.rank, b.rank), turn), (one, other)))
    return [pair for _, pair in sorted(found, key=lambda each: each[0])]


def _measure_heading(leg: Leg) -> float:
    east, north = lines.interpolate_line(leg.plan, np.array([_HEADING_LENGTH]))[0] - leg.plan[0]
    return math.degrees(math.atan2(north, east))


def _follow_chain(line: MapLine, partners: dict[Leg, Leg]) -> Chain:
    def follow(start: Leg) -> list[Leg]:
        legs = [start]
        while (leg := partners.get(legs[-1].reversed)) and leg != start:
            legs.append(leg)
        return legs

    ahead = follow(Leg(line, backward=False))
    if line.edit.closed or ahead[-1].reversed in partners:
        return Chain(ahead, closed=True)
    behind = follow(Leg(line, backward=True))[1:]
    return Chain([leg.reversed for leg in behind[::-1]] + ahead, closed=False)
