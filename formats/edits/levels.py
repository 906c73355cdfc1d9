"""Find where a map's ways cross without a shared node, and keep them apart there.

Heights are not solved here. A road's bridge passes over any earlier road and its tunnel under, and
a road on the ground passes under an earlier bridge and over an earlier tunnel. So it is enough to
give each crossing a structure, and to stack two bridges or two tunnels by their layers.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import shapely

from .shapes import SAME_PLACE
from .ways import Way

#: In metres: how far from the other way's edge a new bridge or tunnel ends, and a culvert or ford.
#: The first leaves room for the slope of a bank that is as high as the headroom and a deck.
_SETBACK, _VERGE = 9.0, 2.0
#: Ways that cross more flatly than this sine are given a stretch as if they did not.
_FLATTEST = 0.25
_KINDS = {"tunnel": -1, "": 0, "ground": 0, "bridge": 1}


class Pass(NamedTuple):
    """A way, at a place along it."""

    way: Way
    station: float

    @property
    def kind(self) -> str:
        return self.way.get_kind(self.station)

    @property
    def level(self) -> tuple[float, ...]:
        """Of two that the map puts on one level, the lesser way is taken to be above."""
        layer = self.way.get_member(self.station).tags.layer
        return layer, _KINDS[self.kind], self.way.rank, self.way.first_index, self.station

    @property
    def to_end(self) -> float:
        """The distance to the way's nearer end."""
        return math.inf if self.way.closed else min(self.station, self.way.length - self.station)


class MapCrossing(NamedTuple):
    upper: Pass
    lower: Pass
    #: Of the angle between the ways.
    sine: float = 1.0

    def mark(self, own: Pass, kind: str, setback: float = _SETBACK) -> None:
        """Make one of the two a structure, or none, to `setback` beyond the other's edges."""
        other = self.lower if own is self.upper else self.upper
        skew = own.way.width / 2 * math.sqrt(max(1 - self.sine**2, 0))
        reach = (other.way.width / 2 + setback + skew) / max(self.sine, _FLATTEST)
        own.way.mark(kind, own.station - reach, own.station + reach)


def find_crossings(ways: Sequence[Way]) -> Iterator[MapCrossing]:
    """Yield each place where two ways with a class, or two parts of one, cross between nodes."""
    if not (ways := [way for way in ways if way.model.tags.line_class]):
        return
    edges = np.concatenate([np.stack([way.plan[:-1], way.plan[1:]], axis=1) for way in ways])
    owners = np.repeat(np.arange(len(ways)), [len(way.plan) - 1 for way in ways])
    stations = np.concatenate([way.stations[:-1] for way in ways])
    shapes = shapely.linestrings(edges)
    pairs = shapely.STRtree(shapes).query(shapes, "intersects")
    one, two = pairs[:, pairs[0] < pairs[1]]
    apart = np.linalg.norm(edges[one, :, None] - edges[two, None], axis=3).min(axis=(1, 2))
    for pair in np.column_stack([one, two])[apart > 2 * SAME_PLACE]:
        place = shapely.intersection(*shapes[pair]).centroid
        along = stations[pair] + shapely.line_locate_point(shapes[pair], place)
        passes = map(Pass, (ways[owner] for owner in owners[pair]), along.tolist())
        lower, upper = sorted(passes, key=lambda each: each.level)
        steps = edges[pair, 1] - edges[pair, 0]
        yield MapCrossing(
            upper, lower, float(abs(np.linalg.det(steps)) / np.hypot(*steps.T).prod())
        )


def cross_water(road: Pass, water: Pass, sine: float = 1.0, *, shared: bool = False) -> None:
    """Keep a road on the ground at a culvert or a ford. Elsewhere its `clearance` bridges water.

    A node that is `shared` by a road and a stream is a ford.
    """
    crossing = MapCrossing(road, water, sine)
    if road.kind in ("bridge", "tunnel"):
        return
    if water.kind == "tunnel" or road.way.get_member(road.station).tags.culvert:
        crossing.mark(water, "tunnel", _VERGE)  # maps often draw it shorter than the road is wide
    elif water.kind != "bridge" and (shared or "ground" in (road.kind, water.kind)):
        crossing.mark(road, "ground", _VERGE)


def is_overshoot(crossing: MapCrossing) -> bool:
    """Whether a way on the ground only runs a little past another that it is meant to end on."""
    upper, lower, _ = crossing
    reach = upper.way.width + lower.way.width
    return upper.level[:2] == lower.level[:2] and min(upper.to_end, lower.to_end) < reach


def provide_structure(crossing: MapCrossing) -> bool:
    """Give a crossing of roads a bridge or a tunnel if it has none. Return whether it had none."""
    upper, lower, _ = crossing
    if upper.kind == "bridge" or lower.kind == "tunnel":
        return False
    is_sunk = upper.kind == "tunnel" or lower.level[0] < 0 >= upper.level[0]
    crossing.mark(*((lower, "tunnel") if is_sunk else (upper, "bridge")))
    return True


def choose_later(crossing: MapCrossing) -> tuple[Pass, Pass]:
    """Return the pass that should give way, by rising or sinking, and then the other."""
    upper, lower, _ = crossing
    return (upper, lower) if upper.kind == "bridge" else (lower, upper)
