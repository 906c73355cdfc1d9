"""Make a map's lines into corridors that meet: whole roads, in their order of precedence."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, flagged_runs
from ...core.edits.shapes import Corridor
from ...core.geometry import lines
from ...core.geometry.lines import stations_of
from ...core.geometry.rect import Rect
from ...core.progress import checkpoint
from .chains import Chain, Leg, Node, Piece, around, chained, node_at, nodes_along

#: A bridge or tunnel keeps this many metres of ground at a junction, for the others to meet.
_LANDING = 1.0
#: A change of width takes this many times its size.
_TAPER = 5.0
#: In metres: a ring that is shorter than this is a roundabout.
_ROUNDABOUT = 500.0


class Way(NamedTuple):
    """A corridor, and the pieces that it was made of."""

    edit: Corridor
    pieces: list[Piece]

    @property
    def first(self) -> Piece:
        return min(self.pieces, key=lambda piece: piece.place)

    @property
    def rank(self) -> int:
        return min(piece.tags.rank for piece in self.pieces)

    @property
    def length(self) -> float:
        return sum(piece.length for piece in self.pieces)

    @property
    def name(self) -> str:
        """The name that most of it has, if any has one."""
        lengths: Counter[str] = Counter()
        for piece in (piece for piece in self.pieces if piece.tags.name):
            lengths[piece.tags.name] += round(piece.length)
        return max(lengths, key=lambda name: lengths[name], default="")


def ways_of(pieces: Sequence[Piece]) -> list[Way]:
    """In the order for the stack. Bridges and tunnels that lead to no ground are left out."""
    on_ground = (piece for piece in pieces if not piece.tags.off_ground)
    ground = {node for piece in on_ground for node in nodes_along(piece.plan)}
    ways = []
    for chain in chained(pieces):
        if (trimmed := _trimmed(chain, ground)).legs:
            ways.append(Way(_corridor(trimmed, ground), [leg.piece for leg in trimmed.legs]))
        checkpoint()
    hosts = _hosts(ways)
    ranks = _ranks(ways, hosts)
    equals = [[host for host in own if ranks[host] == ranks[k]] for k, own in enumerate(hosts)]
    return [ways[index] for index in sorted(_hosts_first(ways, equals), key=ranks.__getitem__)]


def _is_on(ground: set[Node], point: Floats) -> bool:
    return not ground.isdisjoint(around(node_at(point)))


def _trimmed(chain: Chain, ground: set[Node]) -> Chain:
    """From ground to ground. An end in the air, or inside a hill, has no height to go by."""
    legs = chain.legs
    starts = [index for index, leg in enumerate(legs) if _is_on(ground, leg.plan[0])]
    if not starts:
        return Chain([], closed=False)
    if chain.closed:
        start = min(starts, key=lambda index: legs[index].piece.tags.off_ground)
        return Chain(legs[start:] + legs[:start], closed=True)
    stop = len(legs) if _is_on(ground, legs[-1].plan[-1]) else starts[-1]
    return Chain(legs[starts[0] : stop], closed=False)


def _corridor(chain: Chain, ground: set[Node]) -> Corridor:
    legs, closed = chain
    first = legs[0].piece
    if len(legs) == 1 and not first.tags.off_ground:
        return first.edit
    plan = np.concatenate([legs[0].plan[:1], *(leg.plan[1:] for leg in legs)])
    if closed:
        plan[-1] = plan[0]
    stations = stations_of(plan)
    joints = np.cumsum([0, *(len(leg.plan) - 1 for leg in legs)]).tolist()
    aloft = np.repeat([leg.piece.tags.off_ground for leg in legs], np.diff(joints))
    gaps = []
    for start, stop in flagged_runs(aloft):
        inner = range(start + (start > 0), stop + (stop == len(aloft) and not closed))
        landings = [stations[index] for index in inner if _is_on(ground, plan[index])]
        gaps += _between(stations[start], stations[stop], landings)
    knots, widths = _widths(legs, stations[joints], closed=closed)
    if np.ptp(widths):
        plan = lines.with_points_at(plan, knots.tolist())
    width = _commonest_width(leg.piece for leg in legs)
    along = np.interp(stations_of(plan), knots, widths, period=stations[-1] if closed else None)
    count = len(plan) - closed
    radius = along[:count] / width if np.ptp(widths) else 1.0
    shape = {"line": plan[:count], "closed": closed, "radius": radius, "tilt": 0.0, "gaps": gaps}
    return replace(first.edit, width=width, **shape)  # type: ignore[arg-type]


def _between(start: float, stop: float, landings: Iterable[float]) -> list[tuple[float, float]]:
    """What some landings leave of a gap."""
    ends = [start, *(each + side for each in landings for side in (-_LANDING, _LANDING)), stop]
    return [(a, b) for a, b in zip(ends[::2], ends[1::2], strict=True) if a < b]


def _graded(pieces: Iterable[Piece]) -> list[Piece]:
    """The pieces whose widths count. A deck's has no bearing on the ground."""
    listed = list(pieces)
    return [piece for piece in listed if not piece.tags.off_ground] or listed


def _commonest_width(pieces: Iterable[Piece]) -> float:
    lengths: dict[float, float] = {}
    for piece in (piece for piece in _graded(pieces) if piece.edit.width):
        lengths[piece.edit.width] = lengths.get(piece.edit.width, 0.0) + piece.length
    return max(lengths, key=lambda width: lengths[width], default=0.0)


def _widths(legs: Sequence[Leg], joints: Floats, *, closed: bool) -> tuple[Floats, Floats]:
    """Stations, and the widths there. A taper lies in the wider piece, so none is too wide."""
    graded = set(_graded(leg.piece for leg in legs))
    spans: list[list[float]] = []
    for leg, (start, stop) in zip(legs, pairwise(joints.tolist()), strict=True):
        if leg.piece in graded:
            if spans and spans[-1][2] == leg.piece.edit.width:
                start = spans.pop()[0]
            spans.append([start, stop, leg.piece.edit.width])
    knots = []
    for index, (start, stop, width) in enumerate(spans):
        before = spans[index - 1][2] if index or closed else width
        after = spans[(index + 1) % len(spans)][2] if index + 1 < len(spans) or closed else width
        into, out = np.clip(_TAPER * (width - np.array([before, after])), 0, (stop - start) / 3)
        knots += [(start + into, width), (stop - out, width)]
    stations, widths = np.array(knots).T
    return stations, widths


def _hosts(ways: Sequence[Way]) -> list[list[int]]:
    """For each way, those of its surface that it ends on. One that only touches its end is none."""
    bounds = np.reshape([Rect.around(way.edit.points) for way in ways], (-1, 4))
    surfaces, hosts = [way.edit.surface for way in ways], []
    for index, way in enumerate(ways):
        reach, found = way.edit.breadth, []
        for end in () if way.edit.closed else way.edit.points[[0, -1], :2]:
            near = Rect.around(end[None]).grown(reach).among(bounds).tolist()
            alike = (each for each in near if each != index and surfaces[each] == surfaces[index])
            found += [other for other in alike if _lies_along(ways[other].edit, end, reach)]
        hosts.append(found)
        checkpoint()
    return hosts


def _ranks(ways: Sequence[Way], hosts: Sequence[Sequence[int]]) -> list[int]:
    """A roundabout is too small to join roads of different heights, so it ranks with the best."""
    ranks = [way.rank for way in ways]
    for way, own in zip(ways, hosts, strict=True):
        for host in (host for host in own if ways[host].edit.closed):
            if ways[host].length < _ROUNDABOUT:
                ranks[host] = min(ranks[host], way.rank)
    return ranks


def _lies_along(edit: Corridor, point: Floats, reach: float) -> bool:
    plan = lines.looped(edit.points[:, :2]) if edit.closed else edit.points[:, :2]
    nearest = lines.nearest_on(plan, point)
    at_end = not edit.closed and np.hypot(*(plan[[0, -1]] - nearest).T).min() < _LANDING
    return bool(np.hypot(*(nearest - point)) <= reach and not at_end)


def _hosts_first(ways: Sequence[Way], hosts: Sequence[Sequence[int]]) -> Iterator[int]:
    """In the file's order, but for hosts. Of ways that end on one another the longest leads."""
    done: set[int] = set()
    for start in range(len(ways)):
        path = [start]
        while start not in done:
            host = next((each for each in hosts[path[-1]] if each not in done), None)
            if host is not None and host not in path:
                path.append(host)
                continue
            ring = path[-1:] if host is None else path[path.index(host) :]
            chosen = max(ring, key=lambda index: ways[index].length)
            del path[path.index(chosen) :]
            done.add(chosen)
            yield chosen
