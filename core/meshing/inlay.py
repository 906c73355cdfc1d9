"""Inlay zones, such as painted lines and pavements, into triangles of paving.

A line that lay on top of the paving would flicker from afar, or else cast a shadow in a low sun.
So the triangles are cut along its edges, and the pieces within it get another material.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely

from ..arrays import Floats, Indices
from ..geometry.polygons import segments_of
from ..kernels.clipping import SMOOTH, clip_lines
from ..kernels.delaunay import POINTS, TRIANGLES
from ..kernels.segments import index_segments
from ..kernels.zones import interpolate_within, triangulate
from .colours import SLOTS
from .mesh import SurfaceMesh, open_edges, signed_areas, weld
from .true_terrain import Precision

#: Heights are rounded to this share of the tolerance, so that neighbours agree on shared points.
_GRAIN = 1e-5
#: Places are rounded to this many digits, so that those on the terrain's border stay on it.
_DIGITS = 9
#: The columns of a corner, after its x, y and z.
U, V = 3, 4


class Zone(NamedTuple):
    """A part of the plan that has its own material."""

    #: One of Shapely's polygons, or several. It may reach beyond the paving.
    shape: Any
    slot: int
    #: How far it stands above the paving.
    lift: float = 0.0
    #: For a material that fades across the zone: what gives (n, 3, 5) corners their u.
    measure: Callable[[Floats], Floats] | None = None


def inlay(
    corners: Floats, slots: Indices, edits: Indices, zones: Sequence[Zone], precision: Precision
) -> SurfaceMesh:
    """Cut triangles, whose (n, 3, 5) corners have x, y, z, u and v. Later zones cover earlier ones.

    Outside the zones each keeps its entry of `slots`. All its pieces keep that of `edits`.
    """
    borders = shapely.boundary([zone.shape for zone in zones] or [shapely.Polygon()])
    lines = shapely.segmentize(shapely.union_all(borders), precision.longest)
    corners, parents, middles = _cut(corners, segments_of(lines), precision)
    slots, edits, lifts = slots[parents], edits[parents], np.zeros(len(parents))
    chosen = np.full(len(parents), -1)
    for number, zone in enumerate(zones):
        chosen[shapely.contains_xy(zone.shape, *middles.T)] = number
    for number, zone in enumerate(zones):
        is_inside = chosen == number
        slots[is_inside], lifts[is_inside] = zone.slot, zone.lift
        if zone.measure and is_inside.any():
            corners[is_inside, :, U] = zone.measure(corners[is_inside])
    corners[..., 2] += lifts[:, None]
    parts = [SurfaceMesh.of_corners(corners[..., :3], corners[..., U:], slots, edits)]
    for lift in np.unique(lifts[lifts > 0]):
        parts.append(_close_sides(corners[lifts == lift, :, :3], edits[lifts == lift], lift))
    return SurfaceMesh.join(parts)


def _cut(corners: Floats, lines: Floats, precision: Precision) -> tuple[Floats, Indices, Floats]:
    """Return the pieces' corners, the row that each came from, and a place well inside its zone."""
    rows = np.flatnonzero(signed_areas(corners[..., :2].transpose(1, 0, 2)) > 0)
    corners, parents = corners[rows], np.zeros((len(rows), 3, SMOOTH + 1))
    parents[..., :2] = corners[..., :2]
    # The kernels part zones only along lines that have heights, though none is used here.
    index = index_segments(np.dstack([lines, np.zeros_like(lines)]), precision.longest)
    mesh, zones = triangulate(parents, *clip_lines(index, parents))
    kept = np.flatnonzero(mesh.zone[: mesh.counts[TRIANGLES]] >= 0)
    triangles, zone = mesh.origin.reshape(-1, 3)[kept], mesh.zone[kept]
    places, parent_of = mesh.points[: mesh.counts[POINTS], :2], np.zeros(mesh.counts[POINTS], int)
    parent_of[triangles] = zones.parent[zone, None]
    z, u, v = (interpolate_within(corners, parent_of, places, column) for column in (2, U, V))
    grain = _GRAIN * precision.tolerance
    points = np.column_stack([places.round(_DIGITS), np.rint(z / grain) * grain, u, v])
    return points[triangles], rows[zones.parent[zone]], zones.middles[zone]


def _close_sides(corners: Floats, edits: Indices, lift: float) -> SurfaceMesh:
    """The upright faces around some lifted triangles, which have (n, 3, 3) corners."""
    numbers, firsts = weld(points := corners.reshape(-1, 3))
    edges = open_edges(numbers.reshape(-1, 3))
    quads = points[firsts][edges[:, [0, 0, 1, 1]]]
    quads[:, 1:3, 2] -= lift
    vertices = quads.reshape(-1, 3)
    halves = np.arange(len(vertices)).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    uvs = np.column_stack([vertices[:, 0] + vertices[:, 1], vertices[:, 2]])[halves]
    owners = edits[firsts[edges[:, 0]] // 3].repeat(2)
    return SurfaceMesh(vertices, halves, uvs, np.full(len(halves), SLOTS["kerb"]), owners)
