"""Add points to a triangulation where it is furthest from the true heights.

This is Garland and Heckbert's greedy insertion. The candidates are *probes*, which are either laid
on the triangles that have changed or given by the caller. The caller finds the true height at
each probe, and those that the triangles miss become points, the worst first.
"""

from typing import Any, NamedTuple

import numpy as np

from . import delaunay
from .clipping import GROUND
from .compiling import Doubles, DoubleTable, Ints, helper, kernel
from .delaunay import CREASE, FREE, TRIANGLES, Triangulation, U, V, X, Y, Z, after, before, turn_to
from .scalars import clamp
from .zones import Zones, distance, interpolate_column, to_grid

#: Of paint that goes from -1 in cut to 1 in fill, the triangles may miss this much.
PAINT_ERROR = 0.5
#: Besides its middle, an edge has probes at this many distances from each end.
_STEPS_ALONG = 4
_MOST_PROBES_IN_A_TRIANGLE = 3 * (2 * _STEPS_ALONG + 1) + 1
#: A crease gives way to a point that is nearer to it than this share of its triangle's height.
_ON_CREASE = 0.05


class Limits(NamedTuple):
    #: How far the triangles may be from a probe's true height.
    error: float
    #: No point is added within this distance of another.
    spacing: float
    #: Ground that is moved by this much is painted all bare. With zero, paint adds no points.
    paint_depth: float = 0.0


class Probes(NamedTuple):
    #: (n, 2).
    places: DoubleTable
    #: For each probe: the triangle that holds it, or -1 once it is used up.
    triangles: Ints


def lay_probes(mesh: Triangulation, spacing: float) -> Probes:
    """Spread probes over the triangles that have changed, but for the discarded ones."""
    room = np.count_nonzero(mesh.changed[: mesh.counts[TRIANGLES]]) * _MOST_PROBES_IN_A_TRIANGLE
    probes = Probes(np.empty((room, 2)), np.empty(room, np.int64))
    count = _lay_probes(mesh, spacing, probes)
    return Probes(probes.places[:count], probes.triangles[:count])


@kernel
def _lay_probes(mesh: Triangulation, spacing: float, probes: Probes) -> int:
    points, places, count = mesh.points, probes.places, 0
    for triangle in range(mesh.counts[TRIANGLES]):
        if not mesh.changed[triangle] or mesh.zone[triangle] < 0:
            continue
        start, longest = count, 0.0
        for edge in range(3 * triangle, 3 * triangle + 3):
            a, b = points[mesh.origin[edge]], points[mesh.origin[after(edge)]]
            c, length = points[mesh.origin[before(edge)]], distance(a, b)
            longest = max(longest, length)
            if length < 3 * spacing:
                continue
            if mesh.mark[edge] > FREE:  # a fixed edge has been probed along, but not beside
                _put_between(a, b, 0.5, places, count)
                share = min(0.25, 8 * spacing / distance(places[count], c))
                count = _put_between(places[count], c, share, places, count)
            elif edge < mesh.twin[edge] or not mesh.changed[mesh.twin[edge] // 3]:
                count = _probe_edge(a, b, length, spacing, places, count)
        if longest > 3 * spacing:  # the centroid
            _put_between(a, b, 0.5, places, count)
            count = _put_between(places[count], c, 1 / 3, places, count)
        for at in range(start, count):
            probes.triangles[at] = triangle
    return count


@helper
def _put_between(a: Doubles, b: Doubles, share: float, places: DoubleTable, row: int) -> int:
    """Put a place on the way from a to b in a row of `places`. Return the next row."""
    places[row, X], places[row, Y] = a[X] + share * (b[X] - a[X]), a[Y] + share * (b[Y] - a[Y])
    return row + 1


@helper
def _probe_edge(
    a: Doubles, b: Doubles, length: float, spacing: float, places: DoubleTable, row: int
) -> int:
    """The probes are closer together towards the ends, which is where a narrow bank would be."""
    row, share = _put_between(a, b, 0.5, places, row), 0.5
    for _ in range(_STEPS_ALONG):
        share *= 0.42
        if share * length < 3 * spacing:
            break
        row = _put_between(b, a, share, places, _put_between(a, b, share, places, row))
    return row


def locate_probes(mesh: Triangulation, zones: Zones, places: DoubleTable) -> Probes:
    """Make probes of those (n, 2) places that are in a zone. Near ones should follow each other."""
    kept = np.flatnonzero(mesh.zone[: mesh.counts[TRIANGLES]] >= 0)
    starts = kept[np.unique(zones.parent[mesh.zone[kept]], return_index=True)[1]]
    triangles = np.full(len(places), -1, np.int64)
    _locate_probes(mesh, zones, starts.astype(np.int64), Probes(places, triangles))
    return Probes(places[triangles >= 0], triangles[triangles >= 0])


@kernel
def _locate_probes(mesh: Triangulation, zones: Zones, starts: Ints, probes: Probes) -> None:
    """`starts` has one triangle of each parent, from which the walk through that parent starts."""
    for last in starts:
        corners = zones.corners[zones.parent[mesh.zone[last]]]
        for at in range(len(probes.places)):
            u, v = to_grid(corners, probes.places[at, X], probes.places[at, Y])
            triangle = delaunay.locate(mesh, last, u, v)
            if triangle >= 0:
                last = triangle
                if mesh.zone[triangle] >= 0:
                    probes.triangles[at] = triangle


def insert_worst(
    mesh: Triangulation, zones: Zones, probes: Probes, heights: Doubles, limits: Limits
) -> Triangulation:
    """Make points of probes, at their true `heights`, until the triangles miss none.

    Return the mesh, or a larger copy of it, in which only the new triangles count as changed.
    """
    mesh = delaunay.reserve(mesh, int(np.count_nonzero(probes.triangles >= 0)))
    mesh.changed[:] = 0
    errors, worst = np.empty(len(heights)), np.empty(len(mesh.zone), np.int64)
    _insert_worst(mesh, zones, probes, heights, limits, errors, worst)
    return mesh


@kernel
def _insert_worst(
    mesh: Triangulation,
    zones: Zones,
    probes: Probes,
    heights: Doubles,
    limits: Limits,
    errors: Doubles,
    worst: Ints,
) -> None:
    """Each sweep adds the worst probe of each triangle, unless that triangle has changed first."""
    (places, homes), sweep, is_done = probes, 1, False
    while not is_done:
        for at in range(len(homes)):
            home = homes[at]
            if home >= 0 and (sweep == 1 or mesh.changed[home] == sweep):
                zone = mesh.zone[home]
                corners = zones.corners[zones.parent[zone]]
                u, v = to_grid(corners, places[at, X], places[at, Y])
                home = delaunay.locate(mesh, home, u, v)
                homes[at] = home = home if home >= 0 and mesh.zone[home] == zone else -1
                if home >= 0:
                    errors[at] = _measure(mesh, home, corners, places[at], heights[at], limits)
                    worst[home] = at
        for at in range(len(homes)):
            if homes[at] >= 0 and errors[at] > errors[worst[homes[at]]]:
                worst[homes[at]] = at
        sweep, is_done = sweep + 1, True
        mesh.counts[delaunay.STAMP] = sweep
        for at in range(len(homes)):
            home = homes[at]
            if home >= 0 and errors[at] > 1 and worst[home] == at and mesh.changed[home] != sweep:
                corners = zones.corners[zones.parent[mesh.zone[home]]]
                _insert_probe(mesh, home, corners, places[at], heights[at])
                homes[at], is_done = -1, False


@helper
def _measure(
    mesh: Triangulation, triangle: int, corners: Any, place: Doubles, true: float, limits: Limits
) -> float:
    """How far a triangle is from a probe's `true` height, as a multiple of what is allowed.

    It is zero if the probe is too near to a point or a fixed edge to become a point itself.
    """
    points, (u, v), depth = mesh.points, to_grid(corners, place[X], place[Y]), limits.paint_depth
    whole = height = paint = 0.0
    room = np.inf
    for edge in range(3 * triangle, 3 * triangle + 3):
        weight = turn_to(points, mesh.origin[edge], mesh.origin[after(edge)], u, v)
        point = points[mesh.origin[before(edge)]]
        room = min(room, distance(point, place)) if weight or mesh.mark[edge] <= FREE else 0.0
        whole, height = whole + weight, height + weight * point[Z]
        if depth:
            paint += weight * _paint_at(corners, point, point[Z], depth)
    error = abs(height / whole - true) / limits.error
    if depth and room > 4 * limits.spacing:
        missed = paint / whole - _paint_at(corners, place, true, depth)
        error = max(error, abs(missed) / PAINT_ERROR)
    return float(error) if room > limits.spacing else 0.0


@helper
def _paint_at(corners: DoubleTable, place: Doubles, height: float, depth: float) -> Any:
    return clamp((height - interpolate_column(corners, GROUND, place)) / depth, -1.0, 1.0)


@helper
def _insert_probe(
    mesh: Triangulation, triangle: int, corners: DoubleTable, place: Doubles, height: float
) -> None:
    points, (u, v) = mesh.points, to_grid(corners, place[X], place[Y])
    for edge in range(3 * triangle, 3 * triangle + 3):
        a, b, c = mesh.origin[edge], mesh.origin[after(edge)], points[mesh.origin[before(edge)]]
        whole = turn_to(points, a, b, c[U], c[V])
        if mesh.mark[edge] == CREASE and turn_to(points, a, b, u, v) < _ON_CREASE * whole:
            mesh.mark[edge] = mesh.mark[mesh.twin[edge]] = FREE
    delaunay.insert(mesh, triangle, delaunay.add_point(mesh, place[X], place[Y], u, v, height))


@kernel
def align_diagonals(mesh: Triangulation, dx: float, dy: float) -> None:
    """Where two triangles make one grid cell of that size, give them the cell's own diagonal.

    A cell's corners lie on one circle, so Delaunay's rule would take either diagonal.
    """
    points, slack = mesh.points, 1e-4 * (dx + dy)
    for edge in range(3 * mesh.counts[TRIANGLES]):
        if mesh.mark[edge] != FREE or mesh.twin[edge] < 0 or mesh.zone[edge // 3] < 0:
            continue
        start, end = points[mesh.origin[before(edge)]], points[mesh.origin[before(mesh.twin[edge])]]
        off = abs(end[X] - start[X] - dx) + abs(end[Y] - start[Y] - dy)
        if off < slack and delaunay.can_flip(mesh, edge):
            delaunay.flip(mesh, edge)
            mesh.mark[before(edge)] = mesh.mark[mesh.twin[before(edge)]] = CREASE
