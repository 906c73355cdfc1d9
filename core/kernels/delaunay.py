"""Constrained Delaunay triangulations, built by adding points and flipping edges.

Triangle t has the half-edges 3t, 3t + 1 and 3t + 2, anticlockwise. Many separate triangulations
share one set of arrays. Each has its own lattice, on which every point has whole coordinates. So
which side of a line a point is on is known exactly, and rounding can never fold a triangle over.
"""

from typing import Any, NamedTuple

from .compiling import DoubleTable, Ints, helper

#: The columns of a point: its place, the same on its lattice, and its height. The last two point
#: away from the break line that it is on, to its own side. They are zero off the lines.
X, Y, U, V, Z, AWAY_X, AWAY_Y = range(7)
POINT_COLUMNS = 7
#: A lattice has so many steps across its points. Three times that, squared, is exact in float64.
STEPS = 2.0**23
#: What `fixed` has for an edge that may be flipped, and for one that had better not be.
FREE, CREASE = 0, -1
#: The places in `counts`. A triangle that changes gets the number at `STAMP` as its `fresh`.
POINTS, TRIANGLES, STAMP = range(3)
#: No search takes more steps than this. One that would is given up.
_MOST_STEPS = 100_000


class Triangles(NamedTuple):
    points: DoubleTable
    #: For each point, one of the half-edges that start at it.
    leaving: Ints
    #: For each half-edge: the point that it starts at, and the same edge seen from the other side.
    origin: Ints
    twin: Ints
    #: `FREE`, `CREASE`, or a number over zero for an edge that must stay.
    fixed: Ints
    #: For each triangle: what it is a part of, and whether it has changed since this was cleared.
    region: Ints
    fresh: Ints
    counts: Ints
    #: Scratch, for half-edges that wait their turn.
    queue: Ints


@helper
def after(edge: int) -> int:
    return edge - 2 if edge % 3 == 2 else edge + 1


@helper
def before(edge: int) -> int:
    return edge + 2 if edge % 3 == 0 else edge - 1


@helper
def turn_to(points: DoubleTable, a: int, b: int, u: float, v: float) -> Any:
    """Twice the area that a place makes with two points. It is over zero on their left."""
    along_u, along_v = points[b, U] - points[a, U], points[b, V] - points[a, V]
    return along_u * (v - points[a, V]) - along_v * (u - points[a, U])


@helper
def _turn(points: DoubleTable, a: int, b: int, c: int) -> Any:
    return turn_to(points, a, b, points[c, U], points[c, V])


@helper
def add_point(mesh: Triangles, x: float, y: float, u: float, v: float, z: float) -> int:
    point = mesh.counts[POINTS]
    mesh.counts[POINTS] += 1
    row = mesh.points[point]
    row[X], row[Y], row[U], row[V], row[Z], row[AWAY_X], row[AWAY_Y] = x, y, u, v, z, 0.0, 0.0
    return int(point)


@helper
def add_triangle(mesh: Triangles, a: int, b: int, c: int, region: int) -> int:
    """It has no neighbours as yet. Return its first half-edge."""
    triangle = mesh.counts[TRIANGLES]
    mesh.counts[TRIANGLES] += 1
    mesh.region[triangle], mesh.fresh[triangle], first = region, mesh.counts[STAMP], 3 * triangle
    mesh.origin[first], mesh.origin[first + 1], mesh.origin[first + 2] = a, b, c
    for edge in range(first, first + 3):
        mesh.twin[edge], mesh.fixed[edge] = -1, FREE
        mesh.leaving[mesh.origin[edge]] = edge
    return int(first)


@helper
def _link(mesh: Triangles, edge: int, twin: int, fixed: int) -> None:
    mesh.twin[edge], mesh.fixed[edge] = twin, fixed
    if twin >= 0:
        mesh.twin[twin] = edge


@helper
def locate(mesh: Triangles, triangle: int, u: float, v: float) -> int:
    """The triangle that holds a place, by a walk from another. It is -1 if there is none."""
    for step in range(_MOST_STEPS):
        crossed = -1
        for side in range(3):  # the first to be tried varies, or a walk could go round for ever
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
def insert(mesh: Triangles, triangle: int, point: int) -> None:
    """Split a triangle at a point that lies in it, or on a side of it that is free."""
    first, region = 3 * triangle, mesh.region[triangle]
    a, b, c = mesh.origin[first], mesh.origin[first + 1], mesh.origin[first + 2]
    second, third = add_triangle(mesh, b, c, point, region), add_triangle(mesh, c, a, point, region)
    _link(mesh, second, mesh.twin[first + 1], mesh.fixed[first + 1])
    _link(mesh, third, mesh.twin[first + 2], mesh.fixed[first + 2])
    _link(mesh, first + 1, second + 2, FREE)
    _link(mesh, second + 1, third + 2, FREE)
    _link(mesh, third + 1, first + 2, FREE)
    mesh.origin[first + 2], mesh.fresh[triangle] = point, mesh.counts[STAMP]
    mesh.fixed[first + 2] = FREE

    mesh.queue[0], mesh.queue[1], mesh.queue[2], waiting = first, second, third, 3
    while waiting:
        waiting -= 1
        edge = mesh.queue[waiting]
        if _is_better_flipped(mesh, edge):
            mesh.queue[waiting], mesh.queue[waiting + 1] = after(mesh.twin[edge]), edge
            waiting += 2
            flip(mesh, edge)


@helper
def can_flip(mesh: Triangles, edge: int) -> Any:
    """Whether the two triangles at an edge make a convex shape."""
    points, a, b = mesh.points, mesh.origin[edge], mesh.origin[after(edge)]
    c, d = mesh.origin[before(edge)], mesh.origin[before(mesh.twin[edge])]
    return _turn(points, d, b, c) > 0 and _turn(points, c, a, d) > 0


@helper
def _is_better_flipped(mesh: Triangles, edge: int) -> Any:
    """Whether the point across an edge is clearly within the circle through its own triangle."""
    if mesh.fixed[edge] != FREE or mesh.twin[edge] < 0:
        return False
    points, d = mesh.points, mesh.origin[before(mesh.twin[edge])]
    a, b, c = mesh.origin[edge], mesh.origin[after(edge)], mesh.origin[before(edge)]
    au, av = points[a, U] - points[d, U], points[a, V] - points[d, V]
    bu, bv = points[b, U] - points[d, U], points[b, V] - points[d, V]
    cu, cv = points[c, U] - points[d, U], points[c, V] - points[d, V]
    one = (au * au + av * av) * (bu * cv - bv * cu)
    two = (bu * bu + bv * bv) * (cu * av - cv * au)
    three = (cu * cu + cv * cv) * (au * bv - av * bu)
    within = one + two + three > 1e-13 * (abs(one) + abs(two) + abs(three))
    # A point on a very short edge makes a triangle of no area, for which rounding hides that.
    return (within or _turn(points, a, b, c) == 0) and can_flip(mesh, edge)


@helper
def flip(mesh: Triangles, edge: int) -> None:
    """Put the other diagonal in an edge's place. That is then the half-edge before it."""
    twin = mesh.twin[edge]
    ours, theirs = before(edge), before(twin)
    c, d, fixed = mesh.origin[ours], mesh.origin[theirs], mesh.fixed[ours]
    mesh.leaving[mesh.origin[edge]], mesh.leaving[mesh.origin[twin]] = after(twin), after(edge)
    mesh.origin[edge], mesh.origin[twin], beyond = d, c, mesh.twin[ours]
    _link(mesh, edge, mesh.twin[theirs], mesh.fixed[theirs])
    _link(mesh, twin, beyond, fixed)
    _link(mesh, ours, theirs, FREE)
    mesh.fixed[theirs] = FREE
    mesh.fresh[edge // 3] = mesh.fresh[twin // 3] = mesh.counts[STAMP]


@helper
def relax(mesh: Triangles, first: int) -> None:
    """Make the triangles from `first` on Delaunay again, as far as their fixed edges allow."""
    flipped = True
    while flipped:
        flipped = False
        for edge in range(3 * first, 3 * mesh.counts[TRIANGLES]):
            if edge < mesh.twin[edge] and _is_better_flipped(mesh, edge):
                flip(mesh, edge)
                flipped = True


@helper
def _facing(mesh: Triangles, a: int, b: int) -> int:
    """The half-edge from point a that heads for b, or else the last on the right of that way.

    It is -1 if there is none, as for two points in one place.
    """
    edge = mesh.leaving[a]
    for _ in range(_MOST_STEPS):
        right = _turn(mesh.points, a, mesh.origin[after(edge)], b) >= 0
        if right and _turn(mesh.points, a, mesh.origin[before(edge)], b) < 0:
            return int(edge)
        edge = mesh.twin[before(edge)]
    return -1


@helper
def connect(mesh: Triangles, a: int, b: int, forward: int, backward: int) -> int:
    """Join two points by edges, whose halves get those marks. No edge that is fixed is crossed.

    Return how many edges were flipped on the way. Neither point may be on the outermost triangle.
    """
    flips = 0
    while a != b:
        edge = _facing(mesh, a, b)
        if edge < 0:
            break
        if _turn(mesh.points, a, mesh.origin[after(edge)], b) == 0:
            if mesh.fixed[edge] <= FREE:
                mesh.fixed[edge], mesh.fixed[mesh.twin[edge]] = forward, backward
            a = mesh.origin[after(edge)]
        elif flips < _MOST_STEPS and _clear_some(mesh, after(edge), a, b, flips):
            flips += 1
        else:
            break
    return flips


@helper
def _clear_some(mesh: Triangles, edge: int, a: int, b: int, turn: int) -> bool:
    """Flip one of the edges that the way from a to b crosses, of which `edge` is the first.

    One that then no longer crosses it is best. Else they take turns, which opens such a one up.
    """
    points, count = mesh.points, 0
    while mesh.fixed[edge] == FREE:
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
                flip(mesh, mesh.queue[(turn * 7919 + turn // 3) % count])
            return count > 0
        edge = after(twin) if ahead > 0 else before(twin)
    return False
