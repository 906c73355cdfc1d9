"""Guard rails, which stand at a road's edge wherever the ground falls far away from it."""

from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, find_runs
from ..edits.road_types import read_road_type
from ..field.ground import interpolate
from ..resolve.edit import ResolvedEdit
from .colours import SLOTS
from .mesh import EMPTY, SurfaceMesh
from .road_plans import measure_metre, plan_road
from .sweeps import Stretch
from .true_terrain import PAVING, TrueTerrain

# All these lengths are metres.
#: A rail is wanted where the ground at one of these distances is lower by the matching drop.
_DISTANCES, _DROPS = np.array([2.0, 5.0, 10.0]), np.array([3.0, 3.0, 4.2])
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
#: How far the ground that is looked at can be from the footprint.
REACH = float(_DISTANCES.max())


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


def build_rails(result: ResolvedEdit, terrain: TrueTerrain) -> SurfaceMesh:
    """The rails of a road. It has none in its gaps, where there are parapets or tunnel walls."""
    edit, road_type = result.edit, read_road_type(result.edit.road_type)
    if not (road_type and road_type.rail_height and edit.options.get("guard_rails")):
        return EMPTY
    if (whole := plan_road(result, terrain.precision).stretch) is None:
        return EMPTY
    metre, parts = measure_metre(edit, road_type), []
    bridges = [end for each in result.structures if each.kind == "bridge" for end in each[1:]]
    for start, end in _find_ground(result, whole.span[1]):
        stations = np.append(np.arange(start, end - _STEP * metre / 2, _STEP * metre), end)
        if len(stations) < 2:
            continue
        at_bridge = np.isclose([[start], [end]], bridges).any(axis=1)
        is_loop = edit.closed and (start, end) == whole.span
        for side in 1, -1:
            edge = _survey_edge(whole.at(stations), side, edit.margin, metre, terrain)
            is_railed = _choose_runs(edge, at_bridge, metre)
            runs_on = at_bridge | (is_loop and is_railed[0] and is_railed[-1])
            if is_railed.any():
                parts += _build_runs(edge, is_railed, runs_on, road_type.rail_height, metre)
    return SurfaceMesh.join(parts)


def _find_ground(result: ResolvedEdit, length: float) -> list[tuple[float, float]]:
    """The (from, to) stations of the stretches between a road's gaps, which may overlap."""
    found, start = [], 0.0
    for first, last in sorted([*result.gaps, (length, length)]):
        if start < min(first, length):
            found.append((start, min(first, length)))
        start = max(start, last)
    return found


def _survey_edge(
    stretch: Stretch, side: int, margin: float, metre: float, terrain: TrueTerrain
) -> _Edge:
    offsets, inside = stretch.half_widths + margin, 10 * terrain.precision.aside
    outward = np.r_[-margin - inside, _MOUTH * metre, _DISTANCES * metre]
    # The ends are looked at from a little way in, since the paving stops there.
    within = stretch.at(stretch.along[:, 0].clip(*np.add(stretch.span, (inside, -inside))))
    points = within.locate(side * (offsets + outward))
    found = terrain.probe(points.reshape(-1, 3))
    tops, covers, owners = (
        each.reshape(len(points), -1) for each in (found.tops, found.covers, found.owners)
    )
    has_ground = ~np.isnan(interpolate(terrain.ground, *points.reshape(-1, 3).T[:2]))
    has_ground = has_ground.reshape(tops.shape)
    drops = np.where(has_ground, tops[:, :1] - tops, 0)
    is_mouth = (owners[:, 1] >= 0) & (np.abs(drops[:, 1]) < metre)
    is_free = has_ground[:, 0] & (covers[:, 0] == PAVING) & ~is_mouth
    is_high = (drops[:, 2:] > _DROPS * metre).any(axis=1)
    return _Edge(stretch, side, offsets, tops[:, :1] - points[:, :1, 2], is_high, is_free)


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
    beam = stretch.sweep(
        across[:, ::side], up[:, ::side], _BEAM_DOWN[::side] * metre, SLOTS["rail"]
    )
    has_post = is_railed & (np.arange(len(stations)) % 2 == 0) & (to_tip[:, 0] > _STEP / 2)
    posts = edge.stretch.repeat(
        stations[has_post],
        (side * (edge.offsets + _POST_OUT * metre))[has_post, ::side],
        _POST_ALONG * metre,
        np.hstack([edge.rises - _POST_DEPTH * metre, tops - 0.03 * metre])[has_post],
        SLOTS["rail"],
    )
    return [beam, posts]
