"""Put a map's ways in the order for the stack, in which each fits itself to those before it.

Water comes first, and then the roads from the largest down. But a way *needs* some others before
it: its hosts, which are the ways that it ends on, and those that it must rise over or sink under.
Where needs form a cycle, the weakest is dropped.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...core.arrays import Floats
from ...core.geometry import lines
from ...core.geometry.region import Rect
from ...core.progress import checkpoint
from .levels import MapCrossing, choose_later
from .ways import LANDING, Way

#: Needs from the weakest up. A road can dip under an earlier bridge, and be met by the road that it
#: should have ended on. But of two bridges, the later one is on top.
_PASSES, _MEETS, _STACKS = range(3)
#: A ring that is shorter than so many metres is a roundabout.
_ROUNDABOUT = 500.0

#: For each way, those that it needs and how strongly.
_Needs = dict[Way, dict[Way, int]]


def sort_ways(
    ways: Sequence[Way], meetings: Iterable[tuple[Way, Way]], crossings: Iterable[MapCrossing]
) -> list[Way]:
    """`meetings` are the pairs of ways that share a node, each way round."""
    hosts = _find_hosts(ways)
    ranks = _rank_ways(hosts)
    needs: _Needs = {
        way: {host: _MEETS for host in hosts[way] if ranks[host] <= ranks[way]} for way in ways
    }
    for way, other in meetings:
        if ranks[other] < ranks[way]:
            needs[way][other] = _MEETS
    for later, earlier in map(choose_later, crossings):
        if later.way is not earlier.way:
            own, need = needs[later.way], _STACKS if later.kind == earlier.kind else _PASSES
            own[earlier.way] = max(own.get(earlier.way, need), need)
    return list(_sort_needs_first(sorted(ways, key=ranks.__getitem__), needs))


def _find_hosts(ways: Sequence[Way]) -> dict[Way, list[Way]]:
    """Return, for each way, the ways with the same surface that it ends on."""
    bounds = np.reshape([Rect.around(way.plan) for way in ways], (-1, 4))
    hosts: dict[Way, list[Way]] = {way: [] for way in ways}
    for way in ways:
        reach = way.model.edit.breadth
        for end in () if way.closed else way.plan[[0, -1]]:
            near = (ways[at] for at in Rect.around(end[None]).grow(reach).find_meeting(bounds))
            alike = (other for other in near if other is not way and other.surface == way.surface)
            hosts[way] += [other for other in alike if _lies_along(end, other, reach)]
        checkpoint()
    return hosts


def _lies_along(point: Floats, way: Way, reach: float) -> bool:
    """Whether a point is within `reach` of a way's line, other than at one of its ends."""
    nearest = lines.project_onto(way.plan, point)
    at_end = not way.closed and np.hypot(*(way.plan[[0, -1]] - nearest).T).min() < LANDING
    return bool(np.hypot(*(nearest - point)) <= reach and not at_end)


def _rank_ways(hosts: dict[Way, list[Way]]) -> dict[Way, int]:
    """A roundabout is too small to join roads of different heights, so it takes their best rank."""
    ranks = {way: way.rank for way in hosts}
    for way, own in hosts.items():
        for host in own:
            if host.closed and host.length < _ROUNDABOUT:
                ranks[host] = min(ranks[host], way.rank)
    return ranks


def _sort_needs_first(ways: Sequence[Way], needs: _Needs) -> Iterator[Way]:
    """Yield ways in their order, but each after those that it needs.

    Of ways that need one another equally, the longest comes first.
    """
    done: set[Way] = set()
    for start in ways:
        path = [start]
        while start not in done:
            needed = next((each for each in needs[path[-1]] if each not in done), None)
            if needed is None:
                done.add(path[-1])
                yield path.pop()
            elif needed not in path:
                path.append(needed)
            else:
                cycle = path[path.index(needed) :]
                links = zip(cycle, [*cycle[1:], needed], strict=True)
                way, other = min(links, key=lambda it: (needs[it[0]][it[1]], -it[0].length))
                del needs[way][other], path[path.index(way) + 1 :]
