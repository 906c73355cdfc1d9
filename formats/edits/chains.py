"""Find the pieces of a map's lines that continue one another.

A map cuts a road wherever its name, its lanes or its bridge changes, and at many junctions.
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
from ...core.edits.shapes import Corridor
from ...core.geometry import lines
from ...core.geometry.lines import stations_of
from ...core.progress import checkpoint
from .shapes import SAME_PLACE
from .tags import Tags

#: In metres: a heading is taken over this length.
_HEADING_LENGTH = 5.0
#: In degrees: the sharpest turn by which a line runs on through a junction, and one of one name.
_SHARPEST, _SHARPEST_BY_NAME = 50.0, 100.0
#: More ends than this in one node are no junction, and would take long to pair.
_MOST_ENDS = 32

Node = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Piece:
    """One line of a file, as the corridor that it would be alone."""

    edit: Corridor
    tags: Tags
    #: Its place among the file's edits.
    place: int
    #: Only pieces for which this is equal can be one corridor.
    settings: object

    @cached_property
    def plan(self) -> Floats:
        points = self.edit.points[:, :2]
        return lines.looped(points) if self.edit.closed else points

    @cached_property
    def length(self) -> float:
        return float(stations_of(self.plan)[-1])


class Leg(NamedTuple):
    """A piece, as it is entered by one of its ends."""

    piece: Piece
    backward: bool

    @property
    def plan(self) -> Floats:
        return self.piece.plan[:: -1 if self.backward else 1]

    @property
    def reversed(self) -> "Leg":
        return Leg(self.piece, not self.backward)


class Chain(NamedTuple):
    legs: list[Leg]
    closed: bool


def node_at(point: Floats) -> Node:
    return round(point[0] / SAME_PLACE), round(point[1] / SAME_PLACE)


def nodes_along(plan: Floats) -> list[Node]:
    return list(map(tuple, np.rint(plan / SAME_PLACE).astype(np.int64).tolist()))


def around(node: Node) -> Iterator[Node]:
    """The node and those beside it, to which rounding may have sent a point in the same place."""
    return ((node[0] + east, node[1] + north) for east in (0, -1, 1) for north in (0, -1, 1))


def chained(pieces: Sequence[Piece]) -> list[Chain]:
    """Put each piece in one chain, which runs the way that its first piece in the file does."""
    leaving: defaultdict[Node, list[Leg]] = defaultdict(list)
    passed: set[Node] = set()
    for piece in pieces:
        nodes = nodes_along(piece.plan)
        passed.update(nodes if piece.edit.closed else set(nodes) - {nodes[0], nodes[-1]})
        if not piece.edit.closed:
            for node, backward in (nodes[0], False), (nodes[-1], True):
                known = next((each for each in around(node) if each in leaving), node)
                leaving[known].append(Leg(piece, backward))
        checkpoint()
    partners: dict[Leg, Leg] = {}
    for node, legs in leaving.items():
        for one, other in _pairs(legs, junction=len(legs) > 2 or node in passed):
            if one not in partners and other not in partners:
                partners[one], partners[other] = other, one
        checkpoint()
    chains: list[Chain] = []
    used: set[Piece] = set()
    for piece in pieces:
        if piece not in used:
            chains.append(_chain_through(piece, partners))
            used.update(leg.piece for leg in chains[-1].legs)
    return chains


def _pairs(legs: Sequence[Leg], *, junction: bool) -> list[tuple[Leg, Leg]]:
    """The pairs among the legs that leave a node which could be one line, the likeliest first."""
    if len(legs) > _MOST_ENDS:
        return []
    pairs = [(a, b) for a, b in combinations(legs, 2) if a.piece.settings == b.piece.settings]
    if not junction:
        return pairs
    headings, found = {leg: _heading(leg) for leg in legs}, []
    for one, other in pairs:
        a, b = one.piece.tags, other.piece.tags
        turn = abs((headings[one] - headings[other]) % 360 - 180)
        named = bool(a.name) and a.name == b.name
        runs_on = turn <= _SHARPEST_BY_NAME if named else a.rank == b.rank and turn <= _SHARPEST
        if a.roundabout == b.roundabout and (a.roundabout or runs_on):
            found.append(((not a.roundabout, max(a.rank, b.rank), turn), (one, other)))
    return [pair for _, pair in sorted(found, key=lambda each: each[0])]


def _heading(leg: Leg) -> float:
    east, north = lines.at_stations(leg.plan, np.array([_HEADING_LENGTH]))[0] - leg.plan[0]
    return math.degrees(math.atan2(north, east))


def _chain_through(piece: Piece, partners: dict[Leg, Leg]) -> Chain:
    def onward(start: Leg) -> list[Leg]:
        legs = [start]
        while (leg := partners.get(legs[-1].reversed)) and leg != start:
            legs.append(leg)
        return legs

    ahead = onward(Leg(piece, backward=False))
    if piece.edit.closed or ahead[-1].reversed in partners:
        return Chain(ahead, closed=True)
    behind = onward(Leg(piece, backward=True))[1:]
    return Chain([leg.reversed for leg in behind[::-1]] + ahead, closed=False)
