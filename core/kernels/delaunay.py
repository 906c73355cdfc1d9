"""Constrained Delaunay triangulations, built by adding points and flipping edges.

Triangle t has the half-edges 3t, 3t + 1 and 3t + 2, anticlockwise. Many separate triangulations
share one set of arrays. Each is scaled to an integer grid of its own, so which side of a line a
point is on is known exactly, and rounding can never fold a triangle over.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiling import DoubleTable, Ints, helper

#: The columns of a point: its place, the same place on the integer grid, and its height. The last
#: two are a direction from the break line that the point is on to its own side, or else zero.
X, Y, U, V, Z, AWAY_X, AWAY_Y = range(7)
#: The width of an integer grid. Three times this, squared, is still exact in float64.
GRID_STEPS = 2.0**23
#: The marks of an edge that may be flipped, and of one that gives way only to a point beside it.
#: An edge with a mark over zero is fixed.
FREE, CREASE = 0, -1
#: The indices of `Triangulation.counts`.
POINTS, TRIANGLES, STAMP = range(3)
#: A search that would take more steps than this is given up.
_MOST_STEPS = 100_000


class Triangulation(NamedTuple):
    """The arrays have spare room. `counts` says how many of their rows are in use."""

    points: DoubleTable
    #: For each point, one of the half-edges that start at it.
    leaving: Ints
    #: For each half-edge: the point that it starts at, its opposite half or -1, and its mark.
    origin: Ints
    twin: Ints
    mark: Ints
    #: For each triangle, a label that its parts inherit when it is split.
    zone: Ints
    #: For each triangle, the value of `counts[STAMP]` when it was last changed.
    changed: Ints
    counts: Ints
    #: Scratch space, for half-edges or triangles that wait their turn.
    queue: Ints


def new_triangulation(points: int, triangles: int) -> Triangulation:
    """An empty one, with room for that many points and triangles."""
    return Triangulation(
        points=np.empty((points, AWAY_Y + 1)),
        leaving=np.empty(points, np.int64),
        origin=np.empty(3 * triangles, np.int64),
        twin=np.empty(3 * triangles, np.int64),
        mark=np.empty(3 * triangles, np.int64),
        zone=np.empty(triangles, np.int64),
        changed=np.empty(triangles, np.int64),
        counts=np.array([0, 0, 1], np.int64),
        queue=np.empty(triangles + 8, np.int64),
    )


def reserve(mesh: Triangulation, more: int) -> Triangulation:
    """Return `mesh` if it has room for `more` points, or else a copy that has."""
    points, triangles = mesh.counts[POINTS] + more, mesh.counts[TRIANGLES] + 2 * more
    if points <= len(mesh.points) and triangles <= len(mesh.zone):
        return mesh
    grown = new_triangulation(max(points, len(mesh.points)), max(triangles, len(mesh.zone)))
    # Most of the room is never used, and costs nothing for as long as it is left untouched.
    points, triangles = mesh.counts[POINTS], mesh.counts[TRIANGLES]
    used = points, points, *[3 * triangles] * 3, triangles, triangles, len(mesh.counts), 0
    for old, new, rows in zip(mesh, grown, used, strict=True):
        new[:rows] = old[:rows]
    return grown


@helper
def after(edge: int) -> int:
    return edge - 2 if edge % 3 == 2 else edge + 1


@helper
def before(edge: int) -> int:
    return edge + 2 if edge % 3 == 0 else edge - 1


@helper
def turn_to(points: DoubleTable, a: int, b: int, u: float, v: float) -> Any:
    """Twice the area of points a and b with the place (u, v), which is positive on their left."""
    along_u, along_v = points[b, U] - points[a, U], points[b, V] - points[a, V]
    return along_u * (v - points[a, V]) - along_v * (u - points[a, U])


@helper
def _turn(points: DoubleTable, a: int, b: int, c: int) -> Any:
    return turn_to(points, a, b, points[c, U], points[c, V])


@helper
def add_point(mesh: Triangulation, x: float, y: float, u: float, v: float, z: float) -> int:
    point = mesh.counts[POINTS]
    mesh.counts[POINTS] += 1
    row = mesh.points[point]
    row[X], row[Y], row[U], row[V], row[Z], row[AWAY_X], row[AWAY_Y] = x, y, u, v, z, 0.0, 0.0
    return int(point)


@helper
def add_triangle(mesh: Triangulation, a: int, b: int, c: int, zone: int) -> int:
    """Add a triangle with no neighbours, and return its first half-edge."""
    triangle = mesh.counts[TRIANGLES]
    mesh.counts[TRIANGLES] += 1
    mesh.zone[triangle], mesh.changed[triangle], first = zone, mesh.counts[STAMP], 3 * triangle
    mesh.origin[first], mesh.origin[first + 1], mesh.origin[first + 2] = a, b, c
    for edge in range(first, first + 3):
        mesh.twin[edge], mesh.mark[edge] = -1, FREE
        mesh.leaving[mesh.origin[edge]] = edge
    return int(first)


@helper
def _link(mesh: Triangulation, edge: int, twin: int, mark: int) -> None:
    mesh.twin[edge], mesh.mark[edge] = twin, mark
    if twin >= 0:
        mesh.twin[twin] = edge


@helper
def locate(mesh: Triangulation, triangle: int, u: float, v: float) -> int:
    """Walk from a triangle to the one that holds (u, v). Return -1 if there is none."""
    for step in range(_MOST_STEPS):
        crossed = -1
        for side in range(3):  # the first side to be tried varies, or a walk could circle for ever
            edge = 3 * triangle + (side + step + step // 5) % 3
            if turn_to(mesh.points, mesh.origin[edge], mesh.origin[after(edge)], u, v) < 0:
                crossed = edge
                break
        if crossed < 0:
            return triangle
        if mesh.twin[crossed] < 0:
            break
        triangle = mesh.twin[crossed] // 3
    return -1


@helper
def insert(mesh: Triangulation, triangle: int, point: int) -> None:
    """Split a triangle at a point inside it or on a free side, and restore Delaunay's rule."""
    first, zone = 3 * triangle, mesh.zone[triangle]
    a, b, c = mesh.origin[first], mesh.origin[first + 1], mesh.origin[first + 2]
    second, third = add_triangle(mesh, b, c, point, zone), add_triangle(mesh, c, a, point, zone)
    _link(mesh, second, mesh.twin[first + 1], mesh.mark[first + 1])
    _link(mesh, third, mesh.twin[first + 2], mesh.mark[first + 2])
    _link(mesh, first + 1, second + 2, FREE)
    _link(mesh, second + 1, third + 2, FREE)
    _link(mesh, third + 1, first + 2, FREE)
    mesh.origin[first + 2], mesh.mark[first + 2] = point, FREE
    mesh.changed[triangle] = mesh.counts[STAMP]

    mesh.queue[0], mesh.queue[1], mesh.queue[2], waiting = first, second, third, 3
    while waiting:
        waiting -= 1
        edge = mesh.queue[waiting]
        if _should_flip(mesh, edge):
            mesh.queue[waiting], mesh.queue[waiting + 1] = after(mesh.twin[edge]), edge
            waiting += 2
            flip(mesh, edge)


@helper
def can_flip(mesh: Triangulation, edge: int) -> Any:
    """Whether the two triangles at an edge make a convex quadrilateral."""
    points, a, b = mesh.points, mesh.origin[edge], mesh.origin[after(edge)]
    c, d = mesh.origin[before(edge)], mesh.origin[before(mesh.twin[edge])]
    return _turn(points, d, b, c) > 0 and _turn(points, c, a, d) > 0


@helper
def _should_flip(mesh: Triangulation, edge: int) -> Any:
    """Whether the point across a free edge is clearly inside its triangle's circumcircle."""
    if mesh.mark[edge] != FREE or mesh.twin[edge] < 0:
        return False
    points, d = mesh.points, mesh.origin[before(mesh.twin[edge])]
    a, b, c = mesh.origin[edge], mesh.origin[after(edge)], mesh.origin[before(edge)]
    au, av = points[a, U] - points[d, U], points[a, V] - points[d, V]
    bu, bv = points[b, U] - points[d, U], points[b, V] - points[d, V]
    cu, cv = points[c, U] - points[d, U], points[c, V] - points[d, V]
    one = (au * au + av * av) * (bu * cv - bv * cu)
    two = (bu * bu + bv * bv) * (cu * av - cv * au)
    three = (cu * cu + cv * cv) * (au * bv - av * bu)
    is_inside = one + two + three > 1e-13 * (abs(one) + abs(two) + abs(three))
    # A point on a very short edge makes a triangle of no area, which rounding hides from that test.
    return (is_inside or _turn(points, a, b, c) == 0) and can_flip(mesh, edge)


@helper
def flip(mesh: Triangulation, edge: int) -> None:
    """Replace an edge with the other diagonal of its two triangles, which is `before(edge)`."""
    twin = mesh.twin[edge]
    ours, theirs = before(edge), before(twin)
    c, d, mark = mesh.origin[ours], mesh.origin[theirs], mesh.mark[ours]
    mesh.leaving[mesh.origin[edge]], mesh.leaving[mesh.origin[twin]] = after(twin), after(edge)
    mesh.origin[edge], mesh.origin[twin], beyond = d, c, mesh.twin[ours]
    _link(mesh, edge, mesh.twin[theirs], mesh.mark[theirs])
    _link(mesh, twin, beyond, mark)
    _link(mesh, ours, theirs, FREE)
    mesh.mark[theirs] = FREE
    mesh.changed[edge // 3] = mesh.changed[twin // 3] = mesh.counts[STAMP]


@helper
def relax(mesh: Triangulation, first: int) -> None:
    """Make the triangles from `first` on Delaunay again, as far as their fixed edges allow."""
    flipped = True
    while flipped:
        flipped = False
        for edge in range(3 * first, 3 * mesh.counts[TRIANGLES]):
            if edge < mesh.twin[edge] and _should_flip(mesh, edge):
                flip(mesh, edge)
                flipped = True


@helper
def connect(mesh: Triangulation, a: int, b: int, forward: int, backward: int) -> int:
    """Join points a and b by edges whose halves get those marks. Return the number of flips.

    The line stops short at any marked edge that lies across it. Neither point may be a corner of
    the outermost triangle.
    """
    flips = 0
    while a != b:
        edge = _edge_towards(mesh, a, b)
        if edge < 0:
            break
        if _turn(mesh.points, a, mesh.origin[after(edge)], b) == 0:
            if mesh.mark[edge] <= FREE:
                mesh.mark[edge], mesh.mark[mesh.twin[edge]] = forward, backward
            a = mesh.origin[after(edge)]
        elif flips < _MOST_STEPS and _flip_in_the_way(mesh, after(edge), a, b, flips):
            flips += 1
        else:
            break
    return flips


@helper
def _edge_towards(mesh: Triangulation, a: int, b: int) -> int:
    """The half-edge from point a that heads for point b, or else the nearest one to its right.

    Return -1 if there is none, as for two points in one place.
    """
    edge = mesh.leaving[a]
    for _ in range(_MOST_STEPS):
        is_right = _turn(mesh.points, a, mesh.origin[after(edge)], b) >= 0
        if is_right and _turn(mesh.points, a, mesh.origin[before(edge)], b) < 0:
            return int(edge)
        edge = mesh.twin[before(edge)]
    return -1


@helper
def _flip_in_the_way(mesh: Triangulation, edge: int, a: int, b: int, attempt: int) -> bool:
    """Flip one of the edges that cross the line from a to b, of which `edge` is the first.

    The best one no longer crosses the line once it is flipped. If there is no such edge, each
    `attempt` flips a different one, which sooner or later makes one. Return whether any flipped.
    """
    points, count = mesh.points, 0
    while mesh.mark[edge] == FREE:
        twin = mesh.twin[edge]
        behind = _turn(points, a, b, mesh.origin[before(edge)])
        ahead = _turn(points, a, b, mesh.origin[before(twin)])
        if can_flip(mesh, edge):
            if behind * ahead >= 0:
                flip(mesh, edge)
                return True
            mesh.queue[count] = edge
            count += 1
        if ahead == 0:
            if count:
                flip(mesh, mesh.queue[(attempt * 7919 + attempt // 3) % count])
            return count > 0
        edge = after(twin) if ahead > 0 else before(twin)
    return False
