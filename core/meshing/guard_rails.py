"""Guard rails, which stand at a road's edge wherever the ground falls far away from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, find_runs
from ..edits.road_types import read_road_type
from ..edits.shapes import Corridor, Edit
from ..field.ground import interpolate
from ..geometry.region import Rect, Region
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit
from ..resolve.structures import subtract
from .colours import SLOTS
from .mesh import EMPTY, SurfaceMesh
from .road_plans import flag_level, is_paved, plan_road
from .sweeps import Stretch
from .true_terrain import PAVING, TrueTerrain

# All these lengths are metres.
#: A rail is wanted where the ground at one of these distances is lower by the matching drop.
_DISTANCES, _DROPS = np.array([5.0, 10.0]), np.array([3.0, 4.2])
#: How far from the edge a rail looks for a road or a pad that it must not shut off.
_MOUTH = 0.4
#: The ground is looked at this often, and every second place has a post.
_STEP = 2.0
#: The length of an end that dips, of the shortest rail, of the shortest break between two rails,
#: and of the rail that leads up to a bridge.
_DIP, _SHORTEST, _BREAK, _APPROACH = 4.0, 12.0, 20.0, 14.0
#: The beam's section, clockwise for the right side: out from the edge, and down from its top.
_BEAM_OUT = np.array([0.08, 0.0, 0.06, 0.0, 0.08])
_BEAM_DOWN = np.array([0.31, 0.24, 0.155, 0.07, 0.0])
#: A post's bounds out from the edge and along it, and how deep it goes.
_POST_OUT, _POST_ALONG, _POST_DEPTH = np.array([0.08, 0.2]), np.array([-0.04, 0.04]), 0.8


class _Edge(NamedTuple):
    """One side of a stretch of road on the ground, at even steps."""

    stretch: Stretch
    #: 1 for the right and -1 for the left.
    side: int
    #: (n, 1): how far out the edge is, and how high above the plane of the paving.
    offsets: Floats
    rises: Floats
    is_high: Flags
    #: Whether a rail may stand there.
    is_free: Flags


class _Readings(NamedTuple):
    """The terrain beside a road."""

    #: (n, 2). A place where the terrain has since changed is NaN.
    places: Floats
    #: (n, 3): the top, which is NaN in a void; whether it is paved; and whether on a footprint.
    values: Floats


class GuardRails:
    """The rails of a stack's roads. After a change, the terrain is probed only where it changed."""

    def __init__(self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit]) -> None:
        self._terrain, self._resolved = terrain, resolved
        self._meshes: dict[ResolvedEdit, SurfaceMesh] = {}
        self._readings: dict[Edit, _Readings] = {}

    def follow(
        self, terrain: TrueTerrain, resolved: Sequence[ResolvedEdit], changed: Region
    ) -> None:
        """Take a new stack on the same grid, whose terrain differs only where it has `changed`."""
        meshes, readings, self._meshes, self._readings = self._meshes, self._readings, {}, {}
        self._terrain, self._resolved = terrain, resolved
        for result in (each for each in resolved if each.edit in readings):
            places, _ = self._readings[result.edit] = readings[result.edit]
            if changed.reaches(result.extent.grow(_DISTANCES.max() * result.edit.metre)):
                known = np.flatnonzero(~np.isnan(places[:, 0]))
                places[known[changed.find_meeting(np.tile(places[known], 2))]] = np.nan
            if result in meshes and not np.isnan(places).any():
                self._meshes[result] = meshes[result]

    def mesh_of(self, result: ResolvedEdit) -> SurfaceMesh:
        """A road has no rails in its gaps, where there are parapets or the walls of a tunnel."""
        edit, road_type = result.edit, read_road_type(result.edit.road_type)
        is_wanted = isinstance(edit, Corridor) and edit.guard_rails and is_paved(result)
        if not (is_wanted and road_type and road_type.rail_height):
            return EMPTY
        if result not in self._meshes:
            checkpoint()
            self._meshes[result] = SurfaceMesh.join(self._build(result, road_type.rail_height))
        return self._meshes[result]

    def _build(self, result: ResolvedEdit, height: float) -> Iterator[SurfaceMesh]:
        edit, plan = result.edit, plan_road(result, self._terrain.precision)
        if (whole := plan.stretch) is None:
            return
        step, metre = _STEP * plan.metre, plan.metre
        sides = [
            (whole.at(np.append(np.arange(start, end - step / 2, step), end)), side)
            for start, end in subtract([whole.span], result.gaps)
            for side in (1, -1)
            if end - start > step
        ]
        if not sides:
            return
        points = [self._lay_probes(*each, edit.margin, metre) for each in sides]
        values = self._read(edit, np.concatenate(points)[..., :2].reshape(-1, 2))
        values = values.reshape(-1, points[0].shape[1], 3)
        bridges = [end for each in result.structures if each.kind == "bridge" for end in each[1:]]
        found = np.split(values, np.cumsum([len(each) for each in points[:-1]], dtype=np.intp))
        for (stretch, side), own_points, own_values in zip(sides, points, found, strict=True):
            edge = _judge_edge(stretch, side, edit.margin, metre, own_points, own_values)
            at_bridge = np.isclose(np.c_[list(stretch.span)], bridges).any(axis=1)
            if not (edge.is_high.any() or at_bridge.any()):
                continue
            edge.is_free[self._flag_decks(result, own_points[:, 1], metre)] = False
            is_railed = _choose_runs(edge, at_bridge, metre)
            is_loop = edit.closed and stretch.span == whole.span
            runs_on = at_bridge | (is_loop and is_railed[0] and is_railed[-1])
            if is_railed.any():
                yield from _build_runs(edge, is_railed, runs_on, height, metre)

    def _lay_probes(self, stretch: Stretch, side: int, margin: float, metre: float) -> Floats:
        """(n, k, 3) points: just on the paving, in any mouth beside it, and at the `_DISTANCES`."""
        inside = 10 * self._terrain.precision.aside
        outward = np.r_[-margin - inside, _MOUTH * metre, _DISTANCES * metre]
        # The ends are looked at from a little way in, since the paving stops there.
        within = stretch.at(stretch.along[:, 0].clip(*np.add(stretch.span, (inside, -inside))))
        return within.locate(side * (stretch.half_widths + margin + outward))

    def _read(self, edit: Edit, places: Floats) -> Floats:
        """Return the `values` of the readings at (n, 2) places, and keep them for the next time."""
        old = self._readings.get(edit)
        if old is None or old.places.shape != places.shape:
            old = _Readings(np.full(places.shape, np.nan), np.empty((len(places), 3)))
        values, stale = old.values.copy(), np.flatnonzero((old.places != places).any(axis=1))
        if len(stale):
            found = self._terrain.probe(places[stale])
            is_void = np.isnan(interpolate(self._terrain.ground, *places[stale].T.copy()))
            tops = np.where(is_void, np.nan, found.tops)
            values[stale] = np.column_stack([tops, found.covers == PAVING, found.owners >= 0])
        self._readings[edit] = _Readings(places.copy(), values)
        return values

    def _flag_decks(self, own: ResolvedEdit, points: Floats, metre: float) -> Flags:
        """Flag (n, 3) points that are on another road's deck, which is no part of the terrain."""
        is_on, around = np.zeros(len(points), bool), Region.of([Rect.around(points)])
        for each in self._resolved:
            if each.gaps and each is not own and is_paved(each) and around.reaches(each.extent):
                stretch = plan_road(each, self._terrain.precision).stretch
                if stretch is not None:
                    is_on |= flag_level(points, stretch, each.edit.margin + 2 * metre, metre)
        return is_on


def _judge_edge(
    stretch: Stretch, side: int, margin: float, metre: float, points: Floats, values: Floats
) -> _Edge:
    """`values` has the readings at the `points` of `_lay_probes`."""
    tops, is_paving, is_footprint = np.moveaxis(values, 2, 0)
    drops = np.nan_to_num(tops[:, :1] - tops)
    is_mouth = (is_footprint[:, 1] > 0) & (np.abs(drops[:, 1]) < metre)
    is_free = ~np.isnan(tops[:, 0]) & (is_paving[:, 0] > 0) & ~is_mouth
    is_high = (drops[:, 2:] > _DROPS * metre).any(axis=1)
    rises = np.nan_to_num(tops[:, :1] - points[:, :1, 2])
    return _Edge(stretch, side, stretch.half_widths + margin, rises, is_high, is_free)


def _choose_runs(edge: _Edge, at_bridge: Flags, metre: float) -> Flags:
    """Flag the places that have a rail. `at_bridge` says which ends of the edge meet a bridge."""
    stations = edge.stretch.along[:, 0] / metre
    to_bridge = np.abs(stations[:, None] - stations[[0, -1]][at_bridge]).min(axis=1, initial=np.inf)
    is_railed = (edge.is_high & edge.is_free) | (to_bridge < _APPROACH - _DIP)
    for start, stop in find_runs(is_railed):  # a rail dips beyond the drop, and not along it
        first, last = stations[start] - _DIP, stations[stop - 1] + _DIP
        is_railed[stations.searchsorted(first) : stations.searchsorted(last, "right")] = True
    for start, stop in find_runs(~is_railed):
        if start > 0 and stop < len(stations) and stations[stop] - stations[start - 1] < _BREAK:
            is_railed[start:stop] = edge.is_free[start:stop].all()
    is_railed &= edge.is_free
    for start, stop in find_runs(is_railed):
        shortest = _DIP if to_bridge[start:stop].min() == 0 else _SHORTEST
        is_railed[start:stop] = stations[stop - 1] - stations[start] >= shortest - 0.01
    return is_railed


def _build_runs(
    edge: _Edge, is_railed: Flags, runs_on: Flags, height: float, metre: float
) -> list[SurfaceMesh]:
    """Each end of a run dips into the ground, unless it is an end of the edge that `runs_on`."""
    stretch, side = edge.stretch.keep(is_railed[:-1] & is_railed[1:]), edge.side
    stations, runs = stretch.along[:, 0], find_runs(is_railed) - (0, 1)
    tips = stations[runs[~((runs == (0, len(stations) - 1)) & runs_on)]]
    tips = np.r_[-np.inf, tips, np.inf]
    after = tips.searchsorted(stations)
    to_tip = np.minimum(stations - tips[after - 1], tips[after] - stations)[:, None] / metre
    tops = edge.rises + np.interp(to_tip, (0, _DIP), (-0.05, height)) * metre
    across, up = side * (edge.offsets + _BEAM_OUT * metre), tops - _BEAM_DOWN * metre
    beam = stretch.extrude(across[:, ::side], up[:, ::side], SLOTS["rail"], capped=False)
    has_post = is_railed & (np.arange(len(stations)) % 2 == 0) & (to_tip[:, 0] > _STEP / 2)
    posts = edge.stretch.repeat(
        stations[has_post],
        (side * (edge.offsets + _POST_OUT * metre))[has_post, ::side],
        _POST_ALONG * metre,
        np.hstack([edge.rises - _POST_DEPTH * metre, tops - 0.03 * metre])[has_post],
        SLOTS["rail"],
    )
    return [beam, posts]
