"""Bounding boxes, as rows of (west, south, east, north). An empty box is inside out.

Shapely's `STRtree` takes longer to build than these loops take to run, and kernels cannot call it.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiling import Doubles, DoubleTable, DoubleTableView, DoubleView, Ints, helper, kernel

Box = tuple[float, float, float, float]

#: How many neighbouring boxes share a group.
GROUP = 16
_EMPTY: Box = np.inf, np.inf, -np.inf, -np.inf
_NO_GROWTHS, _NO_PARTS = np.empty(0), np.empty((0, 4))


@helper
def _read(boxes: Any, row: int) -> Box:
    return boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3]


@helper
def _write(boxes: Any, row: int, box: Box) -> None:
    boxes[row, 0], boxes[row, 1], boxes[row, 2], boxes[row, 3] = box


@helper
def _grow(box: Any, by: float) -> Box:
    return box[0] - by, box[1] - by, box[2] + by, box[3] + by


@helper
def _unite(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


@helper
def _intersect(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


@helper
def _meets(a: Box, b: Box) -> bool:
    return (a[0] <= b[2]) & (a[2] >= b[0]) & (a[1] <= b[3]) & (a[3] >= b[1])


class BoxTree(NamedTuple):
    """Boxes that follow one another along a line, and the bounds of every `GROUP` of them."""

    boxes: DoubleTable
    groups: DoubleTable


def build_tree(boxes: DoubleTable) -> BoxTree:
    return BoxTree(boxes, enclose(boxes, GROUP))


@helper
def find_boxes(tree: BoxTree, box: Any, reach: float, found: Ints) -> int:
    """List in `found` the rows that come within `reach` of `box`, in order. Return their count."""
    wanted, count = _grow(box, reach), 0
    for group in range(len(tree.groups)):
        if _meets(_read(tree.groups, group), wanted):
            for row in range(group * GROUP, min((group + 1) * GROUP, len(tree.boxes))):
                found[count] = row
                count += _meets(_read(tree.boxes, row), wanted)
    return count


def enclose(boxes: DoubleTableView, size: int) -> DoubleTable:
    """Return the bounds of every `size` rows in turn."""
    return enclose_sides(boxes[:, 0], boxes[:, 1], boxes[:, 2], boxes[:, 3], size)


def enclose_sides(
    west: DoubleView, south: DoubleView, east: DoubleView, north: DoubleView, size: int
) -> DoubleTable:
    """Do as `enclose`, given the columns. For points, pass x, y, x and y."""
    bounds = np.empty((-(-len(west) // size), 4))
    _enclose(west, south, east, north, size, bounds)
    return bounds


@kernel
def _enclose(
    west: DoubleView,
    south: DoubleView,
    east: DoubleView,
    north: DoubleView,
    size: int,
    bounds: DoubleTable,
) -> None:
    for group in range(len(bounds)):
        box = _EMPTY
        for row in range(group * size, min((group + 1) * size, len(west))):
            box = _unite(box, (west[row], south[row], east[row], north[row]))
        _write(bounds, group, box)


@kernel
def enclose_within(
    boxes: DoubleTableView, west: float, south: float, east: float, north: float
) -> Box:
    """Return the bounds of those parts of the boxes that lie in a rectangle."""
    limits, bounds = (west, south, east, north), _EMPTY
    for row in range(len(boxes)):
        if _meets(_read(boxes, row), limits):
            bounds = _unite(bounds, _intersect(_read(boxes, row), limits))
    return bounds


def find_meeting(boxes: DoubleTableView, others: DoubleTableView, growth: float = 0.0) -> Ints:
    """Return the rows of `boxes` that come within `growth` of any of the `others`."""
    rows = np.empty(len(boxes) + len(others), np.int64)
    return rows[: _clip(boxes, others, growth, _NO_GROWTHS, rows, _NO_PARTS)]


def clip_boxes(
    boxes: DoubleTableView, others: DoubleTableView, growths: Doubles | None = None
) -> DoubleTable:
    """Cut each box down to the bounds of its overlaps with the `others`. Drop those with none.

    `growths` has a length for each box, by which the others count as grown for that box.
    """
    rows, parts = np.empty(len(boxes) + len(others), np.int64), np.empty((len(boxes), 4))
    count = _clip(boxes, others, 0.0, _NO_GROWTHS if growths is None else growths, rows, parts)
    return parts[:count]


@kernel
def _clip(
    boxes: DoubleTableView,
    others: DoubleTableView,
    growth: float,
    growths: Doubles,
    rows: Ints,
    parts: DoubleTable,
) -> int:
    """`rows` has room for all the boxes, and after that for a scratch list of the others."""
    count, near = 0, rows[len(boxes) :]
    for first in range(0, len(boxes), GROUP):
        # Neighbouring boxes mostly lie close together, so few of the others are near a group.
        stop, group, listed = min(first + GROUP, len(boxes)), _EMPTY, 0
        for row in range(first, stop):
            by = growths[row] if len(growths) else growth
            group = _unite(group, _grow(_read(boxes, row), by))
        for other in range(len(others)):
            near[listed] = other
            listed += _meets(_read(others, other), group)

        for row in range(first, stop if listed else first):
            by, part = growths[row] if len(growths) else growth, _EMPTY
            for each in range(listed):
                overlap = _intersect(_read(boxes, row), _grow(_read(others, near[each]), by))
                if (overlap[0] <= overlap[2]) & (overlap[1] <= overlap[3]):
                    part = _unite(part, overlap)
                    if not len(parts):
                        break
            if len(parts):
                _write(parts, count, part)
            rows[count] = row
            count += part[0] <= part[2]
    return count


def chain_boxes(points: DoubleTableView, stations: Doubles, length: float) -> DoubleTable:
    """Return the bounds of each `length` of a line, whose (n, 2+) points are at those stations."""
    boxes = np.empty((int(stations[-1] / length) + 1, 4))
    _chain(points, stations, length, boxes)
    return boxes


@kernel
def _chain(points: DoubleTableView, stations: Doubles, length: float, boxes: DoubleTable) -> None:
    row, box = 0, _EMPTY
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        while row < int(stations[point] / length):  # a box ends on the edge before this point
            back = (stations[point] - (row + 1) * length) / (stations[point] - stations[point - 1])
            cut_x = x + back * (points[point - 1, 0] - x)
            cut_y = y + back * (points[point - 1, 1] - y)
            _write(boxes, row, _unite(box, (cut_x, cut_y, cut_x, cut_y)))
            row, box = row + 1, (cut_x, cut_y, cut_x, cut_y)
        box = _unite(box, (x, y, x, y))
    _write(boxes, row, box)
