"""Add points to cut triangles where they are furthest from the true heights.

Each round lays *probes* on the triangles that are new. The caller finds the true height at each,
and those that the mesh misses become its points, the worst first.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiling import Bools, Doubles, DoubleStack, DoubleTable, Ints, helper, kernel
from .cutting import BASE, GROUND, apart, on_lattice
from .delaunay import (
    CREASE,
    FREE,
    STAMP,
    TRIANGLES,
    Triangles,
    U,
    V,
    X,
    Y,
    Z,
    add_point,
    after,
    before,
    insert,
    locate,
    turn_to,
)
from .scalars import clamp

#: The columns of a probe after its place: the ground under it, and its true height.
PROBE_GROUND, PROBE_Z = 2, 3
PROBE_COLUMNS = 4
#: An edge has probes at so many distances from each end, besides its middle.
_STEPS_ALONG = 4
#: A triangle has no more than this many.
MOST_PROBES = 3 * (2 * _STEPS_ALONG + 1) + 1
#: A crease gives way to a point that is within this share of its triangle's height from it.
_ON_CREASE = 0.05
#: Of paint that goes from -1 in cut to 1 in fill, the mesh may miss this much.
PAINT_ERROR = 0.5


class Fineness(NamedTuple):
    #: How far the mesh may be from a probe.
    error: float
    #: No point is added within this distance of another.
    spacing: float
    #: Ground that is moved by this much is all bare. With zero, paint has no say.
    depth: float


@helper
def _ground_at(corners: DoubleTable, x: float, y: float) -> Any:
    a, b, c = corners[0], corners[1], corners[2]
    bx, by, cx, cy = b[X] - a[X], b[Y] - a[Y], c[X] - a[X], c[Y] - a[Y]
    one, two = (x - a[X]) * cy - (y - a[Y]) * cx, (y - a[Y]) * bx - (x - a[X]) * by
    rise = one * (b[GROUND] - a[GROUND]) + two * (c[GROUND] - a[GROUND])
    return a[GROUND] + rise / (bx * cy - by * cx)


@kernel
def lay_probes(
    mesh: Triangles,
    bases: DoubleStack,
    regions: DoubleTable,
    wanted: Bools,
    spacing: float,
    probes: DoubleTable,
    homes: Ints,
) -> int:
    """Probe the fresh triangles of the `wanted` regions, which are then no longer fresh.

    `homes` gets the triangle of each probe. Return how many they are.
    """
    points, count = mesh.points, 0
    for triangle in range(mesh.counts[TRIANGLES]):
        region, first, start = mesh.region[triangle], 3 * triangle, count
        if not (mesh.fresh[triangle] and region >= 0 and wanted[region]):
            continue
        longest = 0.0
        for edge in range(first, first + 3):
            a, b = points[mesh.origin[edge]], points[mesh.origin[after(edge)]]
            c, length = points[mesh.origin[before(edge)]], apart(a, b)
            longest = max(longest, length)
            if length < 3 * spacing:
                continue
            if mesh.fixed[edge] > FREE:  # which has been probed already, but not beside it
                count = _put_between(a, b, 0.5, probes, count)
                part = min(0.25, 8 * spacing / apart(probes[count - 1], c))
                count = _put_between(probes[count - 1], c, part, probes, count - 1)
            elif edge < mesh.twin[edge] or not mesh.fresh[mesh.twin[edge] // 3]:
                count = _probe_edge(a, b, length, spacing, probes, count)
        if longest > 3 * spacing:
            count = _put_between(a, b, 0.5, probes, count)
            count = _put_between(probes[count - 1], c, 1 / 3, probes, count - 1)
        corners = bases[int(regions[region, BASE])]
        for at in range(start, count):
            probes[at, PROBE_GROUND] = _ground_at(corners, probes[at, X], probes[at, Y])
            homes[at] = triangle
    for triangle in range(mesh.counts[TRIANGLES]):
        mesh.fresh[triangle] = 0
    return count


@helper
def _put_between(a: Doubles, b: Doubles, part: float, probes: DoubleTable, count: int) -> int:
    probes[count, X], probes[count, Y] = a[X] + part * (b[X] - a[X]), a[Y] + part * (b[Y] - a[Y])
    return count + 1


@helper
def _probe_edge(
    a: Doubles, b: Doubles, length: float, spacing: float, probes: DoubleTable, count: int
) -> int:
    """Closer together towards its ends, since that is where a narrow bank would be."""
    count, part = _put_between(a, b, 0.5, probes, count), 0.5
    for _ in range(_STEPS_ALONG):
        part *= 0.42
        if part * length < 3 * spacing:
            break
        count = _put_between(b, a, part, probes, _put_between(a, b, part, probes, count))
    return count


@helper
def _error(mesh: Triangles, home: int, probe: Doubles, corners: Any, fine: Fineness) -> float:
    """How many times further than it may be the mesh is from a probe in the triangle `home`.

    It is zero if the probe is too near to a corner or a fixed edge to become a point.
    """
    points, (u, v) = mesh.points, on_lattice(corners, probe[X], probe[Y])
    whole = height = paint = 0.0
    room = np.inf
    for edge in range(3 * home, 3 * home + 3):
        share = turn_to(points, mesh.origin[edge], mesh.origin[after(edge)], u, v)
        corner = points[mesh.origin[before(edge)]]
        room = min(room, apart(corner, probe)) if share or mesh.fixed[edge] <= FREE else 0.0
        whole, height = whole + share, height + share * corner[Z]
        if fine.depth:
            change = corner[Z] - _ground_at(corners, corner[X], corner[Y])
            paint += share * clamp(change / fine.depth, -1.0, 1.0)
    error = abs(height / whole - probe[PROBE_Z]) / fine.error
    if fine.depth and room > 4 * fine.spacing:
        true = clamp((probe[PROBE_Z] - probe[PROBE_GROUND]) / fine.depth, -1.0, 1.0)
        error = max(error, abs(paint / whole - true) / PAINT_ERROR)
    return float(error) if room > fine.spacing else 0.0


@kernel
def add_worst(
    mesh: Triangles,
    bases: DoubleStack,
    regions: DoubleTable,
    fine: Fineness,
    probes: DoubleTable,
    homes: Ints,
    errors: Doubles,
    worst: Ints,
) -> int:
    """Make points of probes until the mesh misses none. Return how many were added.

    Each sweep takes the worst probe of each triangle, unless another has changed that first.
    `errors` is scratch for each probe, and `worst` for each triangle that there is room for.
    """
    added, sweep = 0, 1
    while True:
        for at in range(len(probes)):
            home = homes[at]
            if home >= 0 and (sweep == 1 or mesh.fresh[home] == sweep):
                region = mesh.region[home]
                corners = bases[int(regions[region, BASE])]
                u, v = on_lattice(corners, probes[at, X], probes[at, Y])
                home = locate(mesh, home, u, v)
                homes[at] = home = home if home >= 0 and mesh.region[home] == region else -1
                if home >= 0:
                    errors[at], worst[home] = _error(mesh, home, probes[at], corners, fine), at
        for at in range(len(probes)):
            if homes[at] >= 0 and errors[at] > errors[worst[homes[at]]]:
                worst[homes[at]] = at
        sweep, before_sweep = sweep + 1, added
        mesh.counts[STAMP] = sweep
        for at in range(len(probes)):
            home = homes[at]
            if home >= 0 and errors[at] > 1 and worst[home] == at and mesh.fresh[home] != sweep:
                _add_probe(mesh, home, probes[at], bases[int(regions[mesh.region[home], BASE])])
                homes[at], added = -1, added + 1
        if added == before_sweep:
            return added


@helper
def _add_probe(mesh: Triangles, home: int, probe: Doubles, corners: DoubleTable) -> None:
    points, (u, v) = mesh.points, on_lattice(corners, probe[X], probe[Y])
    for edge in range(3 * home, 3 * home + 3):
        a, b, c = mesh.origin[edge], mesh.origin[after(edge)], points[mesh.origin[before(edge)]]
        whole = turn_to(points, a, b, c[U], c[V])
        if mesh.fixed[edge] == CREASE and turn_to(points, a, b, u, v) < _ON_CREASE * whole:
            mesh.fixed[edge] = mesh.fixed[mesh.twin[edge]] = FREE
    insert(mesh, home, add_point(mesh, probe[X], probe[Y], u, v, probe[PROBE_Z]))
