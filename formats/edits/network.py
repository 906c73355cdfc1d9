"""Make a map's lines into whole roads and rivers, on their levels and in the order for the stack.

Lines are chained into ways. Where ways cross, `levels` keeps them apart, and `order` sorts them.
Last, each way has its corners rounded and becomes a corridor.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from ...core.edits.shapes import Corridor
from ...core.field.ground import Ground, interpolate_points
from ...core.geometry.corners import Rounded
from ...core.geometry.lines import interpolate_line
from ...core.progress import checkpoint
from . import levels
from .chains import MOST_ENDS, Chain, MapLine, NodeKey, find_chains, is_among, round_to_nodes
from .levels import MapCrossing, Pass
from .order import sort_ways
from .ways import LANDING, Way

#: A bridge or tunnel is not taken to climb more steeply than this to a loose end.
_STEEPEST_SPAN = 0.07


class Network(NamedTuple):
    #: In the order for the stack. Bridges and tunnels that never reach the ground are left out.
    corridors: dict[Way, Corridor]
    #: How many crossings got a bridge or a tunnel that the map does not have.
    added: int


def build_network(map_lines: Sequence[MapLine], ground: Ground) -> Network:
    on_ground = (line for line in map_lines if not line.tags.off_ground)
    footing = {node for line in on_ground for node in round_to_nodes(line.plan)}
    ways = _make_ways(map_lines, footing)
    meetings = list(_find_meetings(ways))
    for own, other in meetings:
        if own.way.surface == "road" and other.way.surface == "water":
            levels.cross_water(own, other, shared=True)
    crossings = []
    for crossing in levels.find_crossings(ways):
        road, other = sorted(crossing[:2], key=lambda each: each.way.surface != "road")
        if road.way.surface == "road" and other.way.surface == "water":
            levels.cross_water(road, other, crossing.sine)
        elif other.way.surface == "road" and not levels.is_overshoot(crossing):
            crossings.append(crossing)
    added = sum(map(levels.provide_structure, crossings))
    ways = sort_ways(ways, ((own.way, other.way) for own, other in meetings), crossings)
    _make_room(ways, meetings, crossings)
    rounded = _round_ways(ways)
    corridors = {}
    for way in ways:
        corridors[way] = way.make_corridor(rounded[way], _find_landings(way, footing, ground))
        checkpoint()
    return Network(corridors, added)


def _make_ways(map_lines: Sequence[MapLine], footing: set[NodeKey]) -> list[Way]:
    """Return the ways that have heights: from the nodes that have `footing`, or from other ways."""
    on_hold, kept, reached = find_chains(map_lines), [], set(footing)
    # A slip road may lead off a bridge, and another off that slip road.
    while found := [chain for chain in on_hold if _is_reached(chain, reached)]:
        on_hold = [chain for chain in on_hold if not _is_reached(chain, reached)]
        reached.update(
            it for chain in found for leg in chain.legs for it in round_to_nodes(leg.plan)
        )
        kept += found
    trimmed = (chain for each in kept if (chain := _trim(each, footing)).legs)
    ways = (Way(part) for chain in trimmed for part in _split_by_type(chain))
    return sorted(ways, key=lambda way: way.first_index)


def _is_reached(chain: Chain, nodes: set[NodeKey]) -> bool:
    return any(is_among(node, nodes) for leg in chain.legs for node in round_to_nodes(leg.plan))


def _trim(chain: Chain, footing: set[NodeKey]) -> Chain:
    """Start a ring on the ground. Cut off a bridge or tunnel that would be only a gap at an end."""
    legs = chain.legs
    ends = round_to_nodes(np.array([*(leg.plan[0] for leg in legs), legs[-1].plan[-1]]))
    grounded = [index for index, node in enumerate(ends) if is_among(node, footing)]
    if chain.closed:
        start = min(grounded[:-1], key=lambda index: legs[index].line.tags.off_ground, default=0)
        return Chain(legs[start:] + legs[:start], closed=True)
    if legs[0].line.edit.surface == "road":
        return chain
    return Chain(legs[grounded[0] : grounded[-1]] if grounded else [], closed=False)


def _find_landings(way: Way, footing: set[NodeKey], ground: Ground) -> list[bool]:
    """Return whether each end of a way takes its height from the ground.

    A bridge or tunnel that leads to no line on the ground may end at an abutment or a portal. But
    it may also have been cut short, or fork, and then the ground is far below it or far above.
    """
    landings = [way.closed or is_among(way.nodes[end], footing) for end in (0, -1)]
    for end in (end for end in (0, -1) if not landings[end] and way.structures):
        span = np.array(way.structures[end][1:])
        rise = np.ptp(interpolate_points(ground, interpolate_line(way.plan, span)))
        landings[end] = bool(rise <= _STEEPEST_SPAN * np.ptp(span))
    return landings


def _split_by_type(chain: Chain) -> list[Chain]:
    """Cut a chain where a road turns into a track, or the like. A bridge goes with its approach."""
    parts, present = [Chain([], closed=False)], None
    for leg in chain.legs:
        if not leg.line.tags.off_ground:
            if present not in (None, leg.line.look):
                parts.append(Chain([], closed=False))
            present = leg.line.look
        parts[-1].legs.append(leg)
    return parts if len(parts) > 1 else [chain]


def _find_meetings(ways: Iterable[Way]) -> Iterator[tuple[Pass, Pass]]:
    """Yield each two ways that share a node, each way round."""
    passes: defaultdict[NodeKey, list[tuple[Way, int]]] = defaultdict(list)
    for way in ways:
        for index, node in enumerate(way.nodes[way.closed :], way.closed):
            passes[node].append((way, index))
    for found in (each for each in passes.values() if 1 < len(each) <= MOST_ENDS):
        here = [Pass(way, float(way.stations[index])) for way, index in found]
        yield from (pair for pair in permutations(here, 2) if pair[0].way is not pair[1].way)


def _make_room(
    ways: Sequence[Way], meetings: Iterable[tuple[Pass, Pass]], crossings: Iterable[MapCrossing]
) -> None:
    """Take out the parts of structures that would pass a way wrongly, in this order of `ways`."""
    places = {way: place for place, way in enumerate(ways)}
    for crossing in crossings:
        later, earlier = levels.choose_later(crossing)
        # Two ways on bridges may each pass over the other. One then passes under on a bank.
        if later.kind == earlier.kind and places[later.way] < places[earlier.way]:
            crossing.mark(earlier, "")
    for own, other in meetings:
        if own.way.surface == other.way.surface == "road":
            # A road can end on a deck, but two that run on would pass one another.
            is_passed = other.to_end or places[other.way] < places[own.way]
            reach = (own.way.width + other.way.width) / 2 if own.to_end and is_passed else 0.0
        else:
            reach = LANDING if own.way.surface == other.way.surface else 0.0
        own.way.mark("", own.station - reach, own.station + reach)


def _round_ways(ways: Sequence[Way]) -> dict[Way, Rounded]:
    """Round all corners. An end that lies on a corner of another way goes along with that."""
    rounded = {way: way.round(way.plan) for way in ways}
    hosts = {
        way.nodes[index]: (way, index)
        for way in reversed(ways)
        for index in range(not way.closed, len(way.nodes) - 1)
    }
    # Moving an end changes the next corner a little, on which a further way may end.
    for way in (way for way in ways if not way.closed and way.model.tags.line_class):
        plan = way.plan.copy()
        for end in (end for end in (0, -1) if way.nodes[end] in hosts):
            host, index = hosts[way.nodes[end]]
            plan[end] = rounded[host].apexes[index]
        if (plan != way.plan).any() and (plan != plan[0]).any():
            rounded[way] = way.round(plan)
        checkpoint()
    return rounded
