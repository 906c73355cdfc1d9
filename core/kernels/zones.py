"""Triangulate *parent* triangles along the pieces of the lines that were clipped to them.

The lines divide a parent into *zones*. No two zones share a point, so that each can have its own
height along a line. Each parent is triangulated by itself, on its own integer grid.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from . import delaunay
from .clipping import LEFT, Sources, bound_triangle, cross
from .compiling import Doubles, DoubleStack, DoubleTable, Ints, IntTable, helper, kernel
from .delaunay import AWAY_X, AWAY_Y, FREE, GRID_STEPS, TRIANGLES, Triangulation, U, V, X, Y, Z

#: In place of a zone: a triangle that is no part of the result, and one that has no zone as yet.
DISCARDED, _UNSEEN = -1, -2


class Zones(NamedTuple):
    #: (parents, 3, 6): the corners of the parents, as `clip_lines` takes them.
    corners: DoubleStack
    #: For each zone: the row of its parent, and the middle of its fattest triangle.
    parent: Ints
    middles: DoubleTable


def triangulate(
    parents: DoubleStack, pieces: DoubleStack, sources: Sources
) -> tuple[Triangulation, Zones]:
    """`pieces` and `sources` are as `clip_lines` gives them. A point on a crease has no z yet."""
    count = len(pieces)
    # A piece has two ends, and each end needs a point for itself and one for either side.
    mesh = delaunay.new_triangulation(6 * count + 3 * len(parents), 4 * count + len(parents))
    zones = Zones(parents, np.empty(count, np.int64), np.empty((count, 2)))
    found = _triangulate(pieces, sources, np.empty((count, 2), np.int64), mesh, zones)
    return mesh, Zones(parents, zones.parent[:found], zones.middles[:found])


@kernel
def _triangulate(
    pieces: DoubleStack, sources: Sources, ends: IntTable, mesh: Triangulation, zones: Zones
) -> int:
    """Return the number of zones. `ends` is scratch space for the two points of each piece."""
    first = count = 0
    while first < len(pieces):
        stop, parent, start = first, sources[first].parent, mesh.counts[TRIANGLES]
        while stop < len(pieces) and sources[stop].parent == parent:
            stop += 1
        if stop - first == 3:
            _add_whole(mesh, zones.corners[parent])
        else:
            own = pieces[first:stop]
            _add_ends(mesh, zones.corners[parent], own, ends)
            if _add_edges(mesh, own, sources[first:stop], ends):
                delaunay.relax(mesh, start)
            _discard_outside(mesh, start, sources[first:stop])
            _split_points(mesh, start, own, sources[first:stop])
        for triangle in range(start, mesh.counts[TRIANGLES]):
            if mesh.zone[triangle] == _UNSEEN:
                zones.parent[count] = parent
                _flood_zone(mesh, triangle, count, zones.middles[count])
                count += 1
        first = stop
    return count


@helper
def to_grid(corners: DoubleTable, x: float, y: float) -> tuple[float, float]:
    """A place's coordinates on the integer grid of the parent that has those corners."""
    west, south, east, north = bound_triangle(corners)
    scale = GRID_STEPS / max(east - west, north - south)
    return np.rint((x - west) * scale), np.rint((y - south) * scale)


@helper
def _add_whole(mesh: Triangulation, corners: DoubleTable) -> None:
    for corner in range(3):
        x, y = corners[corner, X], corners[corner, Y]
        u, v = to_grid(corners, x, y)
        last = delaunay.add_point(mesh, x, y, u, v, corners[corner, LEFT])
    edge = delaunay.add_triangle(mesh, last - 2, last - 1, last, _UNSEEN)
    mesh.mark[edge] = mesh.mark[edge + 1] = mesh.mark[edge + 2] = 1


@helper
def _add_ends(mesh: Triangulation, corners: Any, pieces: DoubleStack, ends: IntTable) -> None:
    """Start with a triangle that lies well around the parent, and insert the pieces' ends."""
    outer = delaunay.add_point(mesh, 0.0, 0.0, -GRID_STEPS, -GRID_STEPS, 0.0)
    delaunay.add_point(mesh, 0.0, 0.0, 4 * GRID_STEPS, -GRID_STEPS, 0.0)
    delaunay.add_point(mesh, 0.0, 0.0, -GRID_STEPS, 4 * GRID_STEPS, 0.0)
    triangle = delaunay.add_triangle(mesh, outer, outer + 1, outer + 2, _UNSEEN) // 3
    for piece in range(len(pieces)):
        for end in range(2):
            x, y = pieces[piece, end, X], pieces[piece, end, Y]
            u, v = to_grid(corners, x, y)
            triangle, point = delaunay.locate(mesh, triangle, u, v), -1
            for corner in mesh.origin[3 * triangle : 3 * triangle + 3]:
                if mesh.points[corner, U] == u and mesh.points[corner, V] == v:
                    point = corner
            if point < 0:
                point = delaunay.add_point(mesh, x, y, u, v, np.nan)
                delaunay.insert(mesh, triangle, point)
            ends[piece, end] = point


@helper
def _add_edges(mesh: Triangulation, pieces: DoubleStack, sources: Any, ends: IntTable) -> int:
    """Join the ends of each piece, and return the number of flips that took.

    The border goes first and the creases last, since no edge can cross an earlier one. The
    half-edge on the left of piece n is marked 2n + 1, and the one on its right 2n + 2.
    """
    flips = 0
    for turn in range(3):
        for at in range(len(pieces)):
            is_crease = np.isnan(pieces[at, 0, LEFT])
            if turn == (0 if sources[at].line < 0 else 2 if is_crease else 1):
                left = delaunay.CREASE if turn == 2 else 2 * at + 1
                right = delaunay.CREASE if turn == 2 else 2 * at + 2
                flips += delaunay.connect(mesh, ends[at, 0], ends[at, 1], left, right)
    return flips


@helper
def _discard_outside(mesh: Triangulation, start: int, sources: Any) -> None:
    """Discard the triangles that can be reached from outside without crossing the border."""
    waiting = 0
    for edge in range(3 * start, 3 * mesh.counts[TRIANGLES]):
        if mesh.twin[edge] < 0:
            waiting = _claim(mesh, edge // 3, DISCARDED, waiting)
    while waiting:
        waiting -= 1
        triangle = mesh.queue[waiting]
        for edge in range(3 * triangle, 3 * triangle + 3):
            mark, twin = mesh.mark[edge], mesh.twin[edge]
            if twin >= 0 and (mark <= FREE or sources[(mark - 1) // 2].line >= 0):
                waiting = _claim(mesh, twin // 3, DISCARDED, waiting)


@helper
def _claim(mesh: Triangulation, triangle: int, zone: int, waiting: int) -> int:
    """Put a triangle in a zone and in the queue, if it is unseen. Return the queue's length."""
    if mesh.zone[triangle] != _UNSEEN:
        return waiting
    mesh.zone[triangle], mesh.queue[waiting] = zone, triangle
    return waiting + 1


@helper
def _split_points(mesh: Triangulation, start: int, pieces: DoubleStack, sources: Any) -> None:
    """Give each fan of triangles between two fixed edges its own point, at its side's height."""
    points = mesh.points
    for edge in range(3 * start, 3 * mesh.counts[TRIANGLES]):
        if mesh.mark[edge] <= FREE or mesh.zone[edge // 3] == DISCARDED:
            continue
        old = points[mesh.origin[edge]]
        own, last = delaunay.add_point(mesh, old[X], old[Y], old[U], old[V], 0.0), edge
        mesh.origin[last] = own
        while mesh.mark[delaunay.before(last)] <= FREE:
            last = mesh.twin[delaunay.before(last)]
            mesh.origin[last] = own
        for mark in mesh.mark[edge], mesh.mark[delaunay.before(last)]:
            piece, side = pieces[(mark - 1) // 2], (mark - 1) % 2
            dx, dy = piece[1, X] - piece[0, X], piece[1, Y] - piece[0, Y]
            square = dx * dx + dy * dy
            share = ((old[X] - piece[0, X]) * dx + (old[Y] - piece[0, Y]) * dy) / square
            points[own, Z] = piece[0, LEFT + side] * (1 - share) + piece[1, LEFT + side] * share
            if sources[(mark - 1) // 2].line >= 0:
                points[own, AWAY_X] -= dy * (1 - 2 * side) / math.sqrt(square)
                points[own, AWAY_Y] += dx * (1 - 2 * side) / math.sqrt(square)


@helper
def _flood_zone(mesh: Triangulation, triangle: int, zone: int, middle: Doubles) -> None:
    """Spread a zone from one triangle up to the fixed edges, and find its `middle`."""
    waiting, widest = _claim(mesh, triangle, zone, 0), -1.0
    while waiting:
        waiting -= 1
        first = 3 * mesh.queue[waiting]
        a, b = mesh.points[mesh.origin[first]], mesh.points[mesh.origin[first + 1]]
        c = mesh.points[mesh.origin[first + 2]]
        width = cross(a, b, c) / max(distance(a, b), distance(b, c), distance(c, a))
        if width > widest:
            middle[X], middle[Y], widest = (a[X] + b[X] + c[X]) / 3, (a[Y] + b[Y] + c[Y]) / 3, width
        for edge in range(first, first + 3):
            if mesh.mark[edge] <= FREE:
                waiting = _claim(mesh, mesh.twin[edge] // 3, zone, waiting)


@helper
def distance(a: Doubles, b: Doubles) -> float:
    return math.sqrt((a[X] - b[X]) * (a[X] - b[X]) + (a[Y] - b[Y]) * (a[Y] - b[Y]))


@helper
def interpolate_column(corners: DoubleTable, column: int, place: Doubles) -> Any:
    """One column of a triangle's three corners, interpolated linearly at a place."""
    a, b, c = corners[0], corners[1], corners[2]
    whole = cross(a, b, c)
    second, third = cross(c, a, place) / whole, cross(a, b, place) / whole
    return a[column] + (second * (b[column] - a[column]) + third * (c[column] - a[column]))


def interpolate_within(
    corners: DoubleStack, rows: Ints, places: DoubleTable, column: int
) -> Doubles:
    """Interpolate one column of (n, 3, k) triangles, whose corners start with x and y.

    `rows` gives the triangle that each of the (m, 2+) places lies in.
    """
    found, rows = np.empty(len(places)), rows.astype(np.int64, copy=False)
    _interpolate_within(corners, rows, np.ascontiguousarray(places, float), column, found)
    return found


@kernel
def _interpolate_within(
    corners: DoubleStack, rows: Ints, places: DoubleTable, column: int, found: Doubles
) -> None:
    for at in range(len(found)):
        found[at] = interpolate_column(corners[rows[at]], column, places[at])
