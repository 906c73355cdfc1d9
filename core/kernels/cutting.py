"""Cut the triangles of a mesh along break lines, each by itself, and add points where they err.

The mesh's own triangles are the *bases*. What is left of a line within one is a *piece*, and so is
each stretch of a base's border between the lines that cross it. A border is always worked on from
its lesser end, so that the two bases which share it get the same bits.
"""

import math
from typing import Annotated, Any

import numpy as np

from .compiling import (
    Doubles,
    DoubleStack,
    DoubleTable,
    DoubleTableView,
    Ints,
    IntTable,
    Records,
    helper,
    kernel,
    record,
)
from .delaunay import (
    AWAY_X,
    AWAY_Y,
    CREASE,
    FREE,
    POINTS,
    STEPS,
    TRIANGLES,
    Triangles,
    U,
    V,
    X,
    Y,
    Z,
    add_point,
    add_triangle,
    before,
    connect,
    insert,
    locate,
    relax,
)
from .segments import Bins, find_segments

#: The columns of the end of a piece: its place, the heights on its left and right, and the ground.
#: A line has the first four. Its heights are NaN if it is only a crease.
LEFT, RIGHT, GROUND = range(2, 5)
END_COLUMNS = 5
#: A base's corner has one more: 1 if the ground is known to be smooth there, and else 0.
SMOOTH = 5
#: What a piece is of: its base, its line or else `BORDER`, and whether it has smooth corners.
SOURCE = record(triangle=np.int64, line=np.int64, is_smooth=np.int64)
Sources = Annotated[Records, SOURCE]
BORDER = -1
#: The columns of a table of regions: the base, and the middle and girth of its stoutest triangle.
BASE, MIDDLE_X, MIDDLE_Y, GIRTH = range(4)
#: The region of a triangle that is outside its base, and of one that has yet to be given any.
OUTSIDE, _UNSEEN = -1, -2


@kernel
def clip_lines(
    bases: DoubleStack,
    bins: Bins,
    scratch: Ints,
    crossings: DoubleTable,
    pieces: DoubleStack,
    sources: Sources,
) -> int:
    """List the pieces of some bases, whose corners have the columns of an end, and `SMOOTH`.

    Return how many they are, or -1 if there is no room. `scratch` starts as zeros, three for each
    line, and `crossings` has four rows for each.
    """
    lines, count = bins.segments, 0
    found, seen = scratch[: len(lines) + 1], scratch[len(lines) + 1 :]
    for base in range(len(bases)):
        corners = bases[base]
        west, east = _span(corners, X)
        south, north = _span(corners, Y)
        near = find_segments(bins, (west, south, east, north), found, seen, base + 1)
        if count + 3 * near + 3 > len(pieces):
            return -1
        first = count
        for slot in range(near):
            if _clip(corners, lines[found[slot]], pieces[count]):
                sources[count].line, sources[count].is_smooth = found[slot], 0
                count += 1
        lined = count
        for side in range(3):
            start, end = _ordered(corners, side)
            crossed = _list_crossings(start, end, lines, sources[first:lined], crossings)
            for span in range(crossed + 1):
                _put_border_end(start, crossings, span - 1, span > 0, RIGHT, pieces[count, 0])
                _put_border_end(end, crossings, span, span < crossed, LEFT, pieces[count, 1])
                sources[count].line = BORDER
                sources[count].is_smooth = start[SMOOTH] + end[SMOOTH] == 2
                count += 1
        for piece in range(first, count):
            sources[piece].triangle = base
    return count


@helper
def _span(corners: DoubleTable, column: int) -> tuple[float, float]:
    a, b, c = corners[0, column], corners[1, column], corners[2, column]
    return min(a, min(b, c)), max(a, max(b, c))


@helper
def _ordered(corners: DoubleTable, side: int) -> tuple[Any, Any]:
    """The ends of a base's side, the lesser first."""
    one, two = corners[side], corners[(side + 1) % 3]
    return (one, two) if one[X] < two[X] or (one[X] == two[X] and one[Y] < two[Y]) else (two, one)


@helper
def _beside(start: Doubles, end: Doubles, place: Doubles) -> Any:
    """Over zero on the left."""
    east, north = place[X] - start[X], place[Y] - start[Y]
    return (end[X] - start[X]) * north - (end[Y] - start[Y]) * east


@helper
def _crossing(start: Doubles, end: Doubles, line: DoubleTable) -> tuple[float, float]:
    """How far along a line and along a border the two cross. Both are -1 if they do not."""
    one, two = _beside(start, end, line[0]), _beside(start, end, line[1])
    first, last = _beside(line[0], line[1], start), _beside(line[0], line[1], end)
    if (one > 0) == (two > 0) or (first > 0) == (last > 0):
        return -1.0, -1.0
    return one / (one - two), first / (first - last)


@helper
def _put_on_line(line: DoubleTable, part: float, place: Doubles) -> None:
    for column in range(GROUND):
        place[column] = line[0, column] * (1 - part) + line[1, column] * part


@helper
def _clip(corners: DoubleTable, line: DoubleTable, piece: DoubleTable) -> bool:
    """Put the part of a line that is within a base in `piece`, and say whether there is any."""
    starts_within = ends_within = True
    low, high, crossed = 1.0, 0.0, 0
    for side in range(3):
        start, end = _ordered(corners, side)
        inward = _beside(start, end, corners[(side + 2) % 3]) > 0
        starts_within &= (_beside(start, end, line[0]) > 0) == inward
        ends_within &= (_beside(start, end, line[1]) > 0) == inward
        part = _crossing(start, end, line)[0]
        if part >= 0:
            low, high, crossed = min(low, part), max(high, part), crossed + 1
    _put_on_line(line, 0.0 if starts_within else low, piece[0])
    _put_on_line(line, 1.0 if ends_within else high, piece[1])
    piece[0, GROUND] = piece[1, GROUND] = 0.0
    return crossed > 0 or (starts_within and ends_within)


@helper
def _list_crossings(
    start: Doubles, end: Doubles, lines: DoubleStack, sources: Any, crossings: DoubleTable
) -> int:
    """Where lines cross a border, in order, with the height before as left and after as right.

    The last column has how far along the border that is.
    """
    count = 0
    for slot in range(len(sources)):
        line = lines[sources[slot].line]
        part, along = _crossing(start, end, line)
        if part < 0:
            continue
        at = count
        while at and crossings[at - 1, END_COLUMNS] > along:
            for column in range(END_COLUMNS + 1):
                crossings[at, column] = crossings[at - 1, column]
            at -= 1
        row = crossings[at]
        _put_on_line(line, part, row)
        if _beside(line[0], line[1], start) <= 0:
            row[LEFT], row[RIGHT] = row[RIGHT], row[LEFT]
        if np.isnan(row[LEFT]) and start[SMOOTH] + end[SMOOTH] == 2:  # its neighbour may be whole
            row[LEFT] = row[RIGHT] = start[LEFT] * (1 - along) + end[LEFT] * along
        row[GROUND], row[END_COLUMNS] = start[GROUND] * (1 - along) + end[GROUND] * along, along
        count += 1
    return count


@helper
def _put_border_end(
    corner: Doubles, crossings: DoubleTable, row: int, crossed: bool, side: int, end: Doubles
) -> None:
    source = crossings[row] if crossed else corner
    end[X], end[Y], end[GROUND] = source[X], source[Y], source[GROUND]
    end[LEFT] = end[RIGHT] = source[side]


@helper
def on_lattice(corners: DoubleTable, x: float, y: float) -> tuple[float, float]:
    (west, east), (south, north) = _span(corners, X), _span(corners, Y)
    scale = STEPS / max(east - west, north - south)
    return np.rint((x - west) * scale), np.rint((y - south) * scale)


@kernel
def triangulate(
    bases: DoubleStack,
    pieces: DoubleStack,
    sources: Sources,
    ends: Ints,
    mesh: Triangles,
    regions: DoubleTable,
) -> int:
    """Triangulate each base with its pieces, which are in order. Return how many regions there are.

    A *region* is a part of a base that lines enclose. No two share a point, so that each can have
    its own height there. `ends` is scratch, with two places for each piece.
    """
    first = count = 0
    while first < len(pieces):
        stop, base, start = first, sources[first].triangle, mesh.counts[TRIANGLES]
        while stop < len(pieces) and sources[stop].triangle == base:
            stop += 1
        if stop - first == 3:
            _add_whole(bases[base], mesh)
        else:
            _add_ends(bases[base], pieces[first:stop], ends[2 * first :], mesh)
            if _add_edges(pieces, sources, first, stop, ends, mesh):
                relax(mesh, start)
            _clear_outside(sources, start, mesh)
            _part_sides(pieces, sources, start, mesh)
        for triangle in range(start, mesh.counts[TRIANGLES]):
            if mesh.region[triangle] == _UNSEEN:
                regions[count, BASE], regions[count, GIRTH] = base, -1.0
                _fill_region(mesh, triangle, count, regions[count])
                count += 1
        first = stop
    return count


@helper
def _add_whole(corners: DoubleTable, mesh: Triangles) -> None:
    for corner in range(3):
        x, y = corners[corner, X], corners[corner, Y]
        u, v = on_lattice(corners, x, y)
        add_point(mesh, x, y, u, v, corners[corner, LEFT])
    last = mesh.counts[POINTS] - 1
    edge = add_triangle(mesh, last - 2, last - 1, last, _UNSEEN)
    mesh.fixed[edge] = mesh.fixed[edge + 1] = mesh.fixed[edge + 2] = 1


@helper
def _add_ends(corners: DoubleTable, pieces: DoubleStack, ends: Ints, mesh: Triangles) -> None:
    """Start with a triangle that is well around the base, and put the pieces' ends in it."""
    outer = add_point(mesh, 0.0, 0.0, -STEPS, -STEPS, 0.0)
    add_point(mesh, 0.0, 0.0, 4 * STEPS, -STEPS, 0.0)
    add_point(mesh, 0.0, 0.0, -STEPS, 4 * STEPS, 0.0)
    triangle = add_triangle(mesh, outer, outer + 1, outer + 2, _UNSEEN) // 3
    for at in range(2 * len(pieces)):
        x, y = pieces[at // 2, at % 2, X], pieces[at // 2, at % 2, Y]
        u, v = on_lattice(corners, x, y)
        triangle, ends[at] = locate(mesh, triangle, u, v), -1
        for edge in range(3 * triangle, 3 * triangle + 3):
            if mesh.points[mesh.origin[edge], U] == u and mesh.points[mesh.origin[edge], V] == v:
                ends[at] = mesh.origin[edge]
        if ends[at] < 0:
            ends[at] = add_point(mesh, x, y, u, v, np.nan)
            insert(mesh, triangle, ends[at])


@helper
def _add_edges(
    pieces: DoubleStack, sources: Any, first: int, stop: int, ends: Ints, mesh: Triangles
) -> int:
    """The border goes first and the creases last, since no edge can cross an earlier one.

    A half-edge is marked with 1 + 2 * its piece, and 1 more on the right. Return the flips made.
    """
    flips = 0
    for turn in range(3):
        for at in range(first, stop):
            is_crease = np.isnan(pieces[at, 0, LEFT])
            if turn == (0 if sources[at].line == BORDER else 2 if is_crease else 1):
                left, right = (CREASE, CREASE) if turn == 2 else (1 + 2 * at, 2 + 2 * at)
                flips += connect(mesh, ends[2 * at], ends[2 * at + 1], left, right)
    return flips


@helper
def _clear_outside(sources: Any, start: int, mesh: Triangles) -> None:
    """Mark all that can be reached from the outermost edges without crossing the border."""
    waiting = 0
    for edge in range(3 * start, 3 * mesh.counts[TRIANGLES]):
        if mesh.twin[edge] < 0 and mesh.region[edge // 3] != OUTSIDE:
            mesh.region[edge // 3], mesh.queue[waiting] = OUTSIDE, edge // 3
            waiting += 1
    while waiting:
        waiting -= 1
        triangle = mesh.queue[waiting]
        for edge in range(3 * triangle, 3 * triangle + 3):
            fixed, twin = mesh.fixed[edge], mesh.twin[edge]
            is_open = twin >= 0 and (fixed <= FREE or sources[(fixed - 1) // 2].line != BORDER)
            if is_open and mesh.region[twin // 3] != OUTSIDE:
                mesh.region[twin // 3], mesh.queue[waiting] = OUTSIDE, twin // 3
                waiting += 1


@helper
def _part_sides(pieces: DoubleStack, sources: Any, start: int, mesh: Triangles) -> None:
    """Give each fan of triangles between two fixed edges a point of its own, at their height."""
    points = mesh.points
    for edge in range(3 * start, 3 * mesh.counts[TRIANGLES]):
        if mesh.fixed[edge] <= FREE or mesh.region[edge // 3] == OUTSIDE:
            continue
        old = points[mesh.origin[edge]]
        own, last = add_point(mesh, old[X], old[Y], old[U], old[V], 0.0), edge
        mesh.origin[last] = own
        while mesh.fixed[before(last)] <= FREE:
            last = mesh.twin[before(last)]
            mesh.origin[last] = own
        for fixed in mesh.fixed[edge], mesh.fixed[before(last)]:
            piece, side = pieces[(fixed - 1) // 2], (fixed - 1) % 2
            dx, dy = piece[1, X] - piece[0, X], piece[1, Y] - piece[0, Y]
            square = dx * dx + dy * dy
            part = ((old[X] - piece[0, X]) * dx + (old[Y] - piece[0, Y]) * dy) / square
            points[own, Z] = piece[0, LEFT + side] * (1 - part) + piece[1, LEFT + side] * part
            if sources[(fixed - 1) // 2].line != BORDER:
                points[own, AWAY_X] -= dy * (1 - 2 * side) / math.sqrt(square)
                points[own, AWAY_Y] += dx * (1 - 2 * side) / math.sqrt(square)


@helper
def _fill_region(mesh: Triangles, triangle: int, number: int, region: Doubles) -> None:
    mesh.region[triangle], mesh.queue[0], waiting = number, triangle, 1
    while waiting:
        waiting -= 1
        first = 3 * mesh.queue[waiting]
        a, b = mesh.points[mesh.origin[first]], mesh.points[mesh.origin[first + 1]]
        c = mesh.points[mesh.origin[first + 2]]
        girth = _beside(a, b, c) / max(apart(a, b), max(apart(b, c), apart(c, a)))
        if girth > region[GIRTH]:
            region[MIDDLE_X], region[MIDDLE_Y] = (a[X] + b[X] + c[X]) / 3, (a[Y] + b[Y] + c[Y]) / 3
            region[GIRTH] = girth
        for edge in range(first, first + 3):
            if mesh.fixed[edge] <= FREE and mesh.region[mesh.twin[edge] // 3] == _UNSEEN:
                mesh.region[mesh.twin[edge] // 3], mesh.queue[waiting] = (
                    number,
                    mesh.twin[edge] // 3,
                )
                waiting += 1


@helper
def apart(a: Doubles, b: Doubles) -> float:
    return math.sqrt((a[X] - b[X]) * (a[X] - b[X]) + (a[Y] - b[Y]) * (a[Y] - b[Y]))


def interpolate_within(
    points: DoubleTable, triangles: IntTable, places: DoubleTableView
) -> DoubleTable:
    """All the columns of some points, which start with x and y, at a place in each triangle."""
    found = np.empty((len(places), points.shape[1]))
    _interpolate_within(points, triangles.astype(np.int64, copy=False), places, found)
    return found


@kernel
def _interpolate_within(
    points: DoubleTable, triangles: IntTable, places: DoubleTableView, found: DoubleTable
) -> None:
    for at in range(len(found)):
        a, b, c = points[triangles[at, 0]], points[triangles[at, 1]], points[triangles[at, 2]]
        whole = _beside(a, b, c)
        second, third = _beside(c, a, places[at]) / whole, _beside(a, b, places[at]) / whole
        for column in range(points.shape[1]):
            rise = second * (b[column] - a[column]) + third * (c[column] - a[column])
            found[at, column] = a[column] + rise
