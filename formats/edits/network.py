"""Make a map's lines into whole roads and rivers, in the order in which they must meet.

Each chain of lines becomes one corridor, with gaps for its bridges and tunnels and a taper wherever
its width changes. A way's hosts are the ways that it ends on, and they must lie below it in the
stack.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.arrays import Floats, find_runs
from ...core.edits.shapes import Corridor
from ...core.geometry import lines
from ...core.geometry.lines import measure_stations
from ...core.geometry.region import Rect
from ...core.progress import checkpoint
from .chains import (
    Chain,
    Leg,
    MapLine,
    NodeKey,
    find_chains,
    list_neighbours,
    round_to_nodes,
    trace_plan,
)

#: At a junction, a bridge or tunnel keeps so many metres of ground for the other roads to meet.
_LANDING = 1.0
#: A taper is this many times as long as its change of width.
_TAPER = 5.0
#: A ring that is shorter than so many metres is a roundabout.
_ROUNDABOUT = 500.0


class Way(NamedTuple):
    """A whole road or river: its corridor, and the lines that it was made of."""

    edit: Corridor
    members: list[MapLine]

    @property
    def first_index(self) -> int:
        return min(line.index for line in self.members)

    @property
    def rank(self) -> int:
        return min(line.tags.rank for line in self.members)

    @property
    def length(self) -> float:
        return sum(line.length for line in self.members)

    @property
    def name(self) -> str:
        """The name that most of the way's length has, or "" if no part has one."""
        lengths: Counter[str] = Counter()
        for line in (line for line in self.members if line.tags.name):
            lengths[line.tags.name] += round(line.length)
        return max(lengths, key=lambda name: lengths[name], default="")


def build_ways(map_lines: Sequence[MapLine]) -> list[Way]:
    """Return ways in the order for the stack, without bridges and tunnels that lead nowhere."""
    on_ground = (line for line in map_lines if not line.tags.off_ground)
    ground = {node for line in on_ground for node in round_to_nodes(line.plan)}
    ways = []
    for chain in find_chains(map_lines):
        if (trimmed := _trim(chain, ground)).legs:
            ways.append(Way(_make_corridor(trimmed, ground), [leg.line for leg in trimmed.legs]))
        checkpoint()
    hosts = _find_hosts(ways)
    ranks = _rank_ways(ways, hosts)
    equals = [[host for host in own if ranks[host] == ranks[k]] for k, own in enumerate(hosts)]
    return [ways[index] for index in sorted(_sort_hosts_first(ways, equals), key=ranks.__getitem__)]


def _is_on_ground(point: Floats, ground: set[NodeKey]) -> bool:
    """Whether a point is also one of a line that is neither a bridge nor a tunnel."""
    return not ground.isdisjoint(list_neighbours(round_to_nodes(point[None])[0]))


def _trim(chain: Chain, ground: set[NodeKey]) -> Chain:
    """Make a chain start and end on the ground. An end in the air or in a hill has no height."""
    legs = chain.legs
    starts = [index for index, leg in enumerate(legs) if _is_on_ground(leg.plan[0], ground)]
    if not starts:
        return Chain([], closed=False)
    if chain.closed:
        start = min(starts, key=lambda index: legs[index].line.tags.off_ground)
        return Chain(legs[start:] + legs[:start], closed=True)
    stop = len(legs) if _is_on_ground(legs[-1].plan[-1], ground) else starts[-1]
    return Chain(legs[starts[0] : stop], closed=False)


def _make_corridor(chain: Chain, ground: set[NodeKey]) -> Corridor:
    legs, closed = chain
    first = legs[0].line
    if len(legs) == 1 and not first.tags.off_ground:
        return first.edit
    plan = np.concatenate([legs[0].plan[:1], *(leg.plan[1:] for leg in legs)])
    if closed:
        plan[-1] = plan[0]
    stations = measure_stations(plan)
    joints = np.cumsum([0, *(len(leg.plan) - 1 for leg in legs)]).tolist()
    off_ground = np.repeat([leg.line.tags.off_ground for leg in legs], np.diff(joints))
    gaps = []
    for start, stop in find_runs(off_ground):
        inner = range(start + (start > 0), stop + (stop == len(off_ground) and not closed))
        landings = [stations[index] for index in inner if _is_on_ground(plan[index], ground)]
        gaps += _split_gap(stations[start], stations[stop], landings)
    # The width of a deck has no bearing on the ground.
    graded = [leg.line for leg in legs if not leg.line.tags.off_ground] or [it.line for it in legs]
    knots, widths = _taper_widths(legs, set(graded), stations[joints], closed=closed)
    if np.ptp(widths):
        plan = lines.insert_points(plan, knots.tolist())
    width = _find_commonest_width(graded)
    along = np.interp(
        measure_stations(plan), knots, widths, period=stations[-1] if closed else None
    )
    count = len(plan) - closed
    radius = along[:count] / width if np.ptp(widths) else 1.0
    shape = {"line": plan[:count], "closed": closed, "radius": radius, "tilt": 0.0, "gaps": gaps}
    return replace(first.edit, width=width, **shape)  # type: ignore[arg-type]


def _split_gap(start: float, stop: float, landings: Iterable[float]) -> list[tuple[float, float]]:
    """Return the stretches of a gap that are left between some landings, all given as stations."""
    ends = [start, *(each + side for each in landings for side in (-_LANDING, _LANDING)), stop]
    return [(a, b) for a, b in zip(ends[::2], ends[1::2], strict=True) if a < b]


def _find_commonest_width(map_lines: Iterable[MapLine]) -> float:
    lengths: dict[float, float] = {}
    for line in (line for line in map_lines if line.edit.width):
        lengths[line.edit.width] = lengths.get(line.edit.width, 0.0) + line.length
    return max(lengths, key=lambda width: lengths[width], default=0.0)


def _taper_widths(
    legs: Sequence[Leg], graded: set[MapLine], joints: Floats, *, closed: bool
) -> tuple[Floats, Floats]:
    """Return stations, and the widths there. `joints` are the stations of the legs' ends.

    A taper lies in the wider of two lines, so that neither becomes wider than the map says.
    """
    spans: list[list[float]] = []
    for leg, (start, stop) in zip(legs, pairwise(joints.tolist()), strict=True):
        if leg.line in graded:
            if spans and spans[-1][2] == leg.line.edit.width:
                start = spans.pop()[0]
            spans.append([start, stop, leg.line.edit.width])
    knots = []
    for index, (start, stop, width) in enumerate(spans):
        before = spans[index - 1][2] if index or closed else width
        after = spans[(index + 1) % len(spans)][2] if index + 1 < len(spans) or closed else width
        into, out = np.clip(_TAPER * (width - np.array([before, after])), 0, (stop - start) / 3)
        knots += [(start + into, width), (stop - out, width)]
    stations, widths = np.array(knots).T
    return stations, widths


def _find_hosts(ways: Sequence[Way]) -> list[list[int]]:
    """Return, for each way, the indices of the ways with the same surface that it ends on."""
    bounds = np.reshape([Rect.around(way.edit.points) for way in ways], (-1, 4))
    surfaces, hosts = [way.edit.surface for way in ways], []
    for index, way in enumerate(ways):
        reach, found = way.edit.breadth, []
        for end in () if way.edit.closed else way.edit.points[[0, -1], :2]:
            near = Rect.around(end[None]).grow(reach).find_meeting(bounds).tolist()
            alike = (each for each in near if each != index and surfaces[each] == surfaces[index])
            found += [other for other in alike if _lies_along(end, ways[other].edit, reach)]
        hosts.append(found)
        checkpoint()
    return hosts


def _lies_along(point: Floats, edit: Corridor, reach: float) -> bool:
    """Whether a point is within `reach` of a corridor's line, other than at one of its ends."""
    plan = trace_plan(edit)
    nearest = lines.project_onto(plan, point)
    at_end = not edit.closed and np.hypot(*(plan[[0, -1]] - nearest).T).min() < _LANDING
    return bool(np.hypot(*(nearest - point)) <= reach and not at_end)


def _rank_ways(ways: Sequence[Way], hosts: Sequence[Sequence[int]]) -> list[int]:
    """A roundabout is too small to join roads of different heights, so it takes their best rank."""
    ranks = [way.rank for way in ways]
    for way, own in zip(ways, hosts, strict=True):
        for host in own:
            if ways[host].edit.closed and ways[host].length < _ROUNDABOUT:
                ranks[host] = min(ranks[host], way.rank)
    return ranks


def _sort_hosts_first(ways: Sequence[Way], hosts: Sequence[Sequence[int]]) -> Iterator[int]:
    """Yield indices in the file's order, but with each way after its hosts.

    Of ways that end on one another in a cycle, the longest comes first.
    """
    done: set[int] = set()
    for start in range(len(ways)):
        path = [start]
        while start not in done:
            host = next((each for each in hosts[path[-1]] if each not in done), None)
            if host is not None and host not in path:
                path.append(host)
                continue
            cycle = path[-1:] if host is None else path[path.index(host) :]
            chosen = max(cycle, key=lambda index: ways[index].length)
            del path[path.index(chosen) :]
            done.add(chosen)
            yield chosen
