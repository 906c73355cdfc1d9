"""The site of one bridge or tunnel: the ground there, and the ways that it must keep clear of.

A *way* is the centre line of a road or a channel with its widths, on the ground or off it. One
measure of the room beside the ways places the piers, opens the parapets and shortens the wings.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices, fingerprint, to_points
from ..geometry import lines
from ..geometry.region import EVERYWHERE, Region
from ..resolve.edit import ResolvedEdit
from ..resolve.sizes import measure_metre
from .bores import measure_overlap
from .mesh import boxes_of
from .outlines import cached_per_object
from .prisms import Prisms, pair_boxes
from .roadways import crown_of, is_loop, kind_at, kind_of
from .sweeps import Stretch, tabulate_corridor
from .true_terrain import TrueTerrain, clamped_heights

#: In metres: nothing is built or looked at further than this beyond a road's margin.
REACH = 16.0
#: In metres: the levels of the ways that pass below a structure, and of those that join it.
BELOW, JOINING = (-np.inf, -2.0), (-1.5, 1.5)
#: In metres: how deep the foot of a wall or a pier lies in the ground.
FOOT = 1.0
#: In metres: more room than this is not measured.
_AMPLE = 6.0
#: Along its own line, a road is no obstacle to itself within this many times the reach.
_OWN = 2.0
#: The columns of each end of a way's segment, after x and y. The last two are the distances back
#: to the way's start and on to its end.
_Z, _HALF_WIDTH, _BEHIND, _AHEAD = range(2, 6)


class End(NamedTuple):
    station: float
    #: The sign of the way into the structure.
    inward: int
    #: As `measure_overlap` gives it, for a tunnel.
    overlap: float
    #: Whether the corridor's line ends there too.
    is_last: bool


class WayLine(NamedTuple):
    """Some segments of the centre line of a road or a river."""

    result: ResolvedEdit
    #: (n, 2, 6), and their (n, 4) bounds with their widths.
    segments: Floats
    boxes: Floats

    @property
    def span(self) -> tuple[float, float]:
        return float(self.segments[0, 0, _BEHIND]), float(self.segments[-1, 1, _BEHIND])

    def select(self, chosen: Flags | Indices) -> "WayLine":
        return WayLine(self.result, self.segments[chosen], self.boxes[chosen])


@cached_per_object
def _trace_way(result: ResolvedEdit) -> WayLine:
    points, stations = tabulate_corridor(result)
    table = np.column_stack([points[:, :_BEHIND], stations, stations[-1] - stations])
    segments = np.stack([table[:-1], table[1:]], axis=1)[np.diff(stations) > 0]
    return WayLine(result, segments, Region(boxes_of(segments)).grow(result.half_width).boxes)


def is_way(result: ResolvedEdit) -> bool:
    return bool(result.half_width) and result.edit.surface != "ground"


def surround(stretch: Stretch, result: ResolvedEdit) -> Region:
    """All the ground and the ways that a structure on a stretch depends on lie within this."""
    reach = result.half_width + result.edit.margin + REACH * measure_metre(result.edit)
    return Region.along(to_points(stretch.centres[:, 0]), 0.0, reach / 2).grow(reach)


class Site:
    """Its stations count from its own start, so that a change further back leaves it as it is."""

    def __init__(
        self,
        stretch: Stretch,
        result: ResolvedEdit,
        terrain: TrueTerrain,
        near: Sequence[ResolvedEdit],
    ) -> None:
        """`near` has the corridors that may come close, for which `is_way` holds."""
        self.result, self.terrain, self.kind = result, terrain, kind_of(stretch, result)
        self.metre, self.crown = measure_metre(result.edit), crown_of(result)
        self._span = stretch.span
        self.stretch = stretch._replace(along=stretch.along - self._span[0])
        self.region = surround(stretch, result)
        ways = (way.select(self.region.find_meeting(way.boxes)) for way in map(_trace_way, near))
        self.ways = [way for way in map(self._drop_own_stretch, ways) if len(way.boxes)]
        self.ends = self._list_ends()

    def _drop_own_stretch(self, way: WayLine) -> WayLine:
        """Only a stretch that turns far enough can pass over itself."""
        if way.result is not self.result:
            return way
        if lines.measure_swing(to_points(self.stretch.centres[:, 0])) > np.pi:
            return way
        (start, end), stations = self._span, way.segments[..., _BEHIND]
        own = _OWN * (self.result.half_width + REACH * self.metre)
        return way.select((stations[:, 1] < start - own) | (stations[:, 0] > end + own))

    def _list_ends(self) -> list[End]:
        """A structure that runs on past the start of a loop has no end there."""
        (start, end), lap = self._span, _trace_way(self.result).span[1]
        ends = [
            End(at - start, inward, measure_overlap(self.result, at, inward), room < 1e-3)
            for at, inward, room in ((start, 1, start), (end, -1, lap - end))
        ]
        if is_loop(self.result) and kind_at(self.result, 0.0) == kind_at(self.result, lap):
            return [each for each in ends if not each.is_last]
        return ends

    @property
    def fingerprint(self) -> bytes:
        """A hash of all that its structure depends on, but for the ground."""
        sizes = self.metre, self.crown, self.result.edit.margin, self.result.half_width
        ways = (way.segments[..., :_BEHIND].copy() for way in self.ways)
        surfaces = [way.result.edit.surface for way in self.ways]
        labels = self.kind, [end[1:] for end in self.ends], surfaces
        shape = (np.ascontiguousarray(each) for each in self.stretch._replace(along=np.zeros(0)))
        return fingerprint(sizes, labels, *shape, *ways)

    def follow(self, start: float, end: float) -> Stretch | None:
        """Any part of the corridor, between two of the site's own stations."""
        origin, longest = self._span[0], self.terrain.precision.longest
        bounds = self.terrain.ground.grid.bounds
        found = Stretch.of_corridor(self.result, origin + start, origin + end, bounds, longest)
        return found and found._replace(along=found.along - origin)

    @property
    def others(self) -> set[ResolvedEdit]:
        return {way.result for way in self.ways} - {self.result}

    def enclose_roads(self, chosen: Container[ResolvedEdit], levels: tuple[float, float]) -> Prisms:
        """The space between two `levels`, in metres, over the nearby paving of some roads."""
        up, found = np.array(levels)[[0, 1, 1, 0]] * self.metre, []
        for way in self.ways:
            if way.result not in chosen or way.result.edit.surface != "road":
                continue
            if road := Stretch.of_corridor(way.result, *way.span, EVERYWHERE, np.inf):
                found.append(Prisms.between(road.locate(road.half_widths * (-1, -1, 1, 1), up)))
        return Prisms.join(found).near(self.region)

    def measure_ground(self, stretch: Stretch, across: Floats) -> Floats:
        """(n, k): the ground's height above the plane of the paving. It is NaN in a void."""
        points = stretch.locate(across).reshape(-1, 3)
        x, y = points[:, :2].T.copy()
        heights = self.terrain.heights(x, y, clamped_heights(self.terrain.soft_ground, points))
        return np.asarray(heights - points[:, 2]).reshape(len(stretch.along), -1)

    def measure_room(
        self, stretch: Stretch, across: Floats, levels: tuple[float, float], surface: str = "road"
    ) -> Floats:
        """(n, k): how far the points of a section are from the ways with that `surface`.

        It is negative on a way. A way counts where its height above the point is within `levels`,
        which are metres.
        """
        points, ample = stretch.locate(across), _AMPLE * self.metre
        room = np.full(points.shape[:2], ample)
        for way in (each for each in self.ways if each.result.edit.surface == surface):
            flat = points.reshape(-1, 3)
            rows, own = pair_boxes(Region(flat[:, [0, 1, 0, 1]]).grow(ample).boxes, way.boxes)
            distances, feet = _measure_distances(flat[rows], way.segments[own])
            rises = (feet[:, _Z] - flat[rows, 2]) / self.metre
            counts = (rises >= levels[0]) & (rises <= levels[1])
            if way.result is self.result:
                stations = stretch.along[rows // room.shape[1], 0]
                apart = np.abs(feet[:, _BEHIND] - self._span[0] - stations)
                if is_loop(self.result):
                    apart = np.minimum(apart, feet[:, _BEHIND] + feet[:, _AHEAD] - apart)
                counts &= apart > _OWN * (self.result.half_width + REACH * self.metre)
            np.minimum.at(room.reshape(-1), rows[counts], distances[counts])
        return room


def _measure_distances(points: Floats, segments: Floats) -> tuple[Floats, Floats]:
    """How far each point is beyond the edge of its segment's way, and the way's nearest point."""
    starts, steps = segments[:, 0], segments[:, 1] - segments[:, 0]
    shares = ((points - starts[:, :3]) * steps[:, :3])[:, :2].sum(axis=1) / steps[:, _BEHIND] ** 2
    feet = starts + shares.clip(0, 1)[:, None] * steps
    beside = np.hypot(*(points - feet[:, :3])[:, :2].T) - feet[:, _HALF_WIDTH]
    # A way ends square, so one that stops on a deck does not reach the far parapet.
    beyond = -(starts + shares[:, None] * steps)[:, _BEHIND:].min(axis=1)
    return np.maximum(beside, beyond), feet
