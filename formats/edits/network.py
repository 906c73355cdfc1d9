"""Make a map's lines into whole roads and rivers, on their levels and in the order for the stack.

Lines are chained into ways. Where ways cross, `levels` keeps them apart, and `order` sorts them.
Last, each way has its corners rounded and becomes a corridor.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from ...core.arrays import Floats
from ...core.edits.shapes import Corridor
from ...core.geometry.corners import Rounded
from ...core.progress import checkpoint
from . import levels
from .chains import MOST_ENDS, Chain, MapLine, NodeKey, find_chains, list_neighbours, round_to_nodes
from .levels import Crossing, Pass
from .order import sort_ways
from .ways import LANDING, Way


class Network(NamedTuple):
    #: In the order for the stack. Bridges and tunnels that lead nowhere are left out.
    corridors: dict[Way, Corridor]
    #: How many crossings got a bridge or a tunnel that the map does not have.
    added: int


def build_network(map_lines: Sequence[MapLine]) -> Network:
    ways = _make_ways(map_lines)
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
        corridors[way] = way.make_corridor(rounded[way])
        checkpoint()
    return Network(corridors, added)


def _make_ways(map_lines: Sequence[MapLine]) -> list[Way]:
    """A way must start and end on the ground, or on another way. Elsewhere it has no height."""
    on_ground = (line for line in map_lines if not line.tags.off_ground)
    footing = {node for line in on_ground for node in round_to_nodes(line.plan)}
    chains = find_chains(map_lines)
    # A slip road may end on a bridge, and another on that slip road.
    unsure = [chain for chain in chains if any(leg.line.tags.off_ground for leg in chain.legs)]
    count = -1
    while count < (count := len(footing)):
        for leg in (leg for chain in unsure for leg in _trim(chain, footing).legs):
            footing.update(round_to_nodes(leg.plan))
    trimmed = filter(lambda chain: chain.legs, (_trim(chain, footing) for chain in chains))
    return [Way(part) for chain in trimmed for part in _split_by_type(chain)]


def _trim(chain: Chain, footing: set[NodeKey]) -> Chain:
    """Make a chain start and end on some nodes."""

    def has_footing(point: Floats) -> bool:
        return not footing.isdisjoint(list_neighbours(round_to_nodes(point[None])[0]))

    legs = chain.legs
    starts = [index for index, leg in enumerate(legs) if has_footing(leg.plan[0])]
    if not starts:
        return Chain([], closed=False)
    if chain.closed:
        start = min(starts, key=lambda index: legs[index].line.tags.off_ground)
        return Chain(legs[start:] + legs[:start], closed=True)
    stop = len(legs) if has_footing(legs[-1].plan[-1]) else starts[-1]
    return Chain(legs[starts[0] : stop], closed=False)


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
    ways: Sequence[Way], meetings: Iterable[tuple[Pass, Pass]], crossings: Iterable[Crossing]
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
