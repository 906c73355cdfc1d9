"""Clip lines to the triangles of a mesh, each triangle by itself.

The part of a line inside one *parent* triangle is a *piece*. So is each stretch of the parent's
border between the lines that cross it.
"""

from typing import Annotated, Any

import numpy as np

from .compiling import Doubles, DoubleStack, DoubleTable, Ints, Records, helper, kernel, record
from .delaunay import X, Y
from .segments import SegmentIndex, find_in_box

#: After x and y, each end of a line that is clipped has the heights on its left and its right.
#: They are NaN if the line is only a crease. The end of a piece also has the ground's height.
LEFT, RIGHT, GROUND = range(2, 5)
END_COLUMNS = 5
#: A triangle's corner has the columns of an end, and then 1 if the terrain is smooth there.
SMOOTH = 5
#: A crossing has the columns of an end, and then the share of the triangle's side that precedes it.
_ALONG = 5
#: Where a piece comes from: the row of its triangle, and the row of its line.
SOURCE = record(parent=np.int64, line=np.int64)
Sources = Annotated[Records, SOURCE]
#: In place of a line's row: a side of the triangle, and a side with two smooth corners.
BORDER, SMOOTH_BORDER = -1, -2


def clip_lines(index: SegmentIndex, parents: DoubleStack) -> tuple[DoubleStack, Sources]:
    """Return the (m, 2, 5) pieces of some (n, 3, 6) parents, in order, and their sources."""
    lines, count = len(index.segments), -1
    found, crossings = np.empty(lines + 1, np.int64), np.empty((lines + 1, _ALONG + 1))
    room = 6 * len(parents) + 4 * lines + 8
    while count < 0:
        pieces, sources = np.empty((room, 2, END_COLUMNS)), np.empty(room, SOURCE)
        count = _clip_lines(index, parents, found, crossings, pieces, sources)
        room *= 2
    return pieces[:count], sources[:count]


@kernel
def _clip_lines(
    index: SegmentIndex,
    parents: DoubleStack,
    found: Ints,
    crossings: DoubleTable,
    pieces: DoubleStack,
    sources: Sources,
) -> int:
    """Return the number of pieces, or -1 if there is no room for them."""
    lines, count = index.segments, 0
    for parent in range(len(parents)):
        corners, first = parents[parent], count
        near = find_in_box(index, bound_triangle(corners), found)
        if count + 3 * near + 3 > len(pieces):
            return -1
        for line in found[:near]:
            if _clip_line(corners, lines[line], pieces[count]):
                sources[count].parent, sources[count].line = parent, line
                count += 1
        inside = sources[first:count]
        for side in range(3):
            start, end = _ends_of_side(corners, side)
            crossed = _list_crossings(start, end, lines, inside, crossings)
            for span in range(crossed + 1):
                _copy_end(crossings[span - 1] if span else start, RIGHT, pieces[count, 0])
                _copy_end(crossings[span] if span < crossed else end, LEFT, pieces[count, 1])
                sources[count].parent = parent
                sources[count].line = SMOOTH_BORDER if start[SMOOTH] and end[SMOOTH] else BORDER
                count += 1
    return count


@helper
def bound_triangle(corners: DoubleTable) -> tuple[float, float, float, float]:
    a, b, c = corners[0], corners[1], corners[2]
    west, south = min(a[X], b[X], c[X]), min(a[Y], b[Y], c[Y])
    return west, south, max(a[X], b[X], c[X]), max(a[Y], b[Y], c[Y])


@helper
def _ends_of_side(corners: DoubleTable, side: int) -> tuple[Any, Any]:
    """The lesser end comes first, so the two triangles that share a side get the same bits."""
    one, two = corners[side], corners[(side + 1) % 3]
    return (one, two) if one[X] < two[X] or (one[X] == two[X] and one[Y] < two[Y]) else (two, one)


@helper
def cross(start: Doubles, end: Doubles, place: Doubles) -> Any:
    """Twice the area of a line with a place, which is positive on the line's left."""
    east, north = place[X] - start[X], place[Y] - start[Y]
    return (end[X] - start[X]) * north - (end[Y] - start[Y]) * east


@helper
def _intersect(start: Doubles, end: Doubles, line: DoubleTable) -> tuple[float, float]:
    """The shares of a line and of a triangle's side at which the two cross, or else -1."""
    one, two = cross(start, end, line[0]), cross(start, end, line[1])
    first, last = cross(line[0], line[1], start), cross(line[0], line[1], end)
    if (one > 0) == (two > 0) or (first > 0) == (last > 0):
        return -1.0, -1.0
    return one / (one - two), first / (first - last)


@helper
def _put_on_line(line: DoubleTable, share: float, end: Doubles) -> None:
    for column in range(GROUND):
        end[column] = line[0, column] * (1 - share) + line[1, column] * share


@helper
def _clip_line(corners: DoubleTable, line: DoubleTable, piece: DoubleTable) -> bool:
    """Put the part of a line that is inside a triangle in `piece`. Return whether there is any."""
    starts_inside = ends_inside = True
    low, high, crossed = 1.0, 0.0, 0
    for side in range(3):
        start, end = _ends_of_side(corners, side)
        inward = cross(start, end, corners[(side + 2) % 3]) > 0
        starts_inside &= (cross(start, end, line[0]) > 0) == inward
        ends_inside &= (cross(start, end, line[1]) > 0) == inward
        share = _intersect(start, end, line)[0]
        if share >= 0:
            low, high, crossed = min(low, share), max(high, share), crossed + 1
    _put_on_line(line, 0.0 if starts_inside else low, piece[0])
    _put_on_line(line, 1.0 if ends_inside else high, piece[1])
    piece[0, GROUND] = piece[1, GROUND] = 0.0
    return crossed > 0 or (starts_inside and ends_inside)


@helper
def _list_crossings(
    start: Doubles, end: Doubles, lines: DoubleStack, sources: Any, crossings: DoubleTable
) -> int:
    """List in order where lines cross a triangle's side, and return how many do.

    A crossing has the height just before it in `LEFT`, and the height just after it in `RIGHT`.
    """
    count = 0
    for source in sources:
        line = lines[source.line]
        share, along = _intersect(start, end, line)
        if share < 0:
            continue
        at = count
        while at and crossings[at - 1, _ALONG] > along:
            for column in range(_ALONG + 1):
                crossings[at, column] = crossings[at - 1, column]
            at -= 1
        row = crossings[at]
        _put_on_line(line, share, row)
        if cross(line[0], line[1], start) <= 0:
            row[LEFT], row[RIGHT] = row[RIGHT], row[LEFT]
        # A crease must not bend a smooth side, since the triangle beyond may be left whole.
        if np.isnan(row[LEFT]) and start[SMOOTH] and end[SMOOTH]:
            row[LEFT] = row[RIGHT] = start[LEFT] * (1 - along) + end[LEFT] * along
        row[GROUND], row[_ALONG] = start[GROUND] * (1 - along) + end[GROUND] * along, along
        count += 1
    return count


@helper
def _copy_end(source: Doubles, height_column: int, end: Doubles) -> None:
    end[X], end[Y], end[GROUND] = source[X], source[Y], source[GROUND]
    end[LEFT] = end[RIGHT] = source[height_column]
