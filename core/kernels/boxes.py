"""Bounding boxes, as rows of (west, south, east, north). An empty one is inside out."""

from typing import Any, NamedTuple

import numpy as np

from .compiling import Doubles, DoubleTable, DoubleTableView, DoubleView, Ints, helper, kernel

#: How many neighbouring boxes of an index share a group.
GROUP = 16


class BoxIndex(NamedTuple):
    """Boxes that follow one another along a line, so that each group of them is compact."""

    boxes: DoubleTable
    groups: DoubleTable


def index_boxes(boxes: DoubleTable) -> BoxIndex:
    return BoxIndex(boxes, enclose(boxes, GROUP))


@helper
def find_boxes(index: BoxIndex, box: Any, reach: float, found: Ints) -> int:
    """List the boxes that come within `reach` of `box`, in order, and return how many they are."""
    west, south, east, north = box[0] - reach, box[1] - reach, box[2] + reach, box[3] + reach
    count = 0
    for group in range(len(index.groups)):
        if _meets(index.groups, group, west, south, east, north):
            for row in range(group * GROUP, min((group + 1) * GROUP, len(index.boxes))):
                found[count] = row
                count += _meets(index.boxes, row, west, south, east, north)
    return count


@helper
def _meets(boxes: Any, row: int, west: float, south: float, east: float, north: float) -> Any:
    across = (boxes[row, 0] <= east) & (boxes[row, 2] >= west)
    return across & (boxes[row, 1] <= north) & (boxes[row, 3] >= south)


@helper
def _empty(boxes: DoubleTable, row: int) -> None:
    boxes[row, 0] = boxes[row, 1] = np.inf
    boxes[row, 2] = boxes[row, 3] = -np.inf


@helper
def _take_in(
    boxes: DoubleTable, row: int, west: float, south: float, east: float, north: float
) -> None:
    boxes[row, 0], boxes[row, 1] = min(boxes[row, 0], west), min(boxes[row, 1], south)
    boxes[row, 2], boxes[row, 3] = max(boxes[row, 2], east), max(boxes[row, 3], north)


def enclose(boxes: DoubleTableView, size: int) -> DoubleTable:
    """The bounds of every `size` rows in turn."""
    return enclose_sides(boxes[:, 0], boxes[:, 1], boxes[:, 2], boxes[:, 3], size)


def enclose_sides(
    west: DoubleView, south: DoubleView, east: DoubleView, north: DoubleView, size: int
) -> DoubleTable:
    """As `enclose`, by columns. Points are boxes whose east is their west."""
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
        left, bottom, right, top = np.inf, np.inf, -np.inf, -np.inf
        for row in range(group * size, min((group + 1) * size, len(west))):
            left, bottom = min(left, west[row]), min(bottom, south[row])
            right, top = max(right, east[row]), max(top, north[row])
        _empty(bounds, group)
        _take_in(bounds, group, left, bottom, right, top)


def find_meeting(boxes: DoubleTableView, others: DoubleTableView, growth: float = 0.0) -> Ints:
    """Which boxes meet some of the `others`, if those are grown."""
    rows = np.empty(len(boxes) + len(others), np.int64)
    return rows[: _clip(boxes, others, growth, _NO_GROWTH, rows, _NO_PARTS)]


def clip_boxes(
    boxes: DoubleTableView, others: DoubleTableView, growth: Doubles | None = None
) -> DoubleTable:
    """For each box that meets some of the `others`, the bounds of the parts that do.

    For each box, the others count as grown by its `growth`.
    """
    rows, parts = np.empty(len(boxes) + len(others), np.int64), np.empty((len(boxes), 4))
    return parts[: _clip(boxes, others, 0.0, _NO_GROWTH if growth is None else growth, rows, parts)]


_NO_GROWTH, _NO_PARTS = np.empty(0), np.empty((0, 4))


@kernel
def _clip(
    boxes: DoubleTableView,
    others: DoubleTableView,
    common: float,
    growth: Doubles,
    rows: Ints,
    parts: DoubleTable,
) -> int:
    """`rows` has room for all the boxes, and then for a list of the others."""
    count, near = 0, rows[len(boxes) :]
    for first in range(0, len(boxes), GROUP):
        # Neighbouring boxes mostly lie close together, so few of the others are near a group.
        stop, listed = min(first + GROUP, len(boxes)), 0
        west, south, east, north = np.inf, np.inf, -np.inf, -np.inf
        for row in range(first, stop):
            by = growth[row] if len(growth) else common
            west, south = min(west, boxes[row, 0] - by), min(south, boxes[row, 1] - by)
            east, north = max(east, boxes[row, 2] + by), max(north, boxes[row, 3] + by)
        for other in range(len(others)):
            near[listed] = other
            listed += _meets(others, other, west, south, east, north)

        for row in range(first, stop if listed else first):
            by, found = growth[row] if len(growth) else common, False
            for each in range(listed):
                other = near[each]
                west = max(boxes[row, 0], others[other, 0] - by)
                south = max(boxes[row, 1], others[other, 1] - by)
                east = min(boxes[row, 2], others[other, 2] + by)
                north = min(boxes[row, 3], others[other, 3] + by)
                if (west <= east) & (south <= north):
                    if len(parts) and not found:
                        _empty(parts, count)
                    found = True
                    if not len(parts):
                        break
                    _take_in(parts, count, west, south, east, north)
            rows[count] = row
            count += found
    return count


@kernel
def bound_within(
    boxes: DoubleTableView, west: float, south: float, east: float, north: float
) -> tuple[float, float, float, float]:
    """The bounds of the parts of some boxes that lie in a rectangle."""
    left, bottom, right, top = np.inf, np.inf, -np.inf, -np.inf
    for row in range(len(boxes)):
        if _meets(boxes, row, west, south, east, north):
            left, bottom = (
                min(left, max(boxes[row, 0], west)),
                min(bottom, max(boxes[row, 1], south)),
            )
            right, top = max(right, min(boxes[row, 2], east)), max(top, min(boxes[row, 3], north))
    return left, bottom, right, top


def chain_boxes(points: DoubleTableView, stations: Doubles, link: float) -> DoubleTable:
    """The bounds of each length `link` of a line, whose (n, 2+) points are at those stations."""
    boxes = np.empty((int(stations[-1] / link) + 1, 4))
    _chain(points, stations, link, boxes)
    return boxes


@kernel
def _chain(points: DoubleTableView, stations: Doubles, link: float, boxes: DoubleTable) -> None:
    row = 0
    _empty(boxes, 0)
    for point in range(len(points)):
        x, y = points[point, 0], points[point, 1]
        while row < int(stations[point] / link):
            back = (stations[point] - (row + 1) * link) / (stations[point] - stations[point - 1])
            cut_x = x + back * (points[point - 1, 0] - x)
            cut_y = y + back * (points[point - 1, 1] - y)
            _take_in(boxes, row, cut_x, cut_y, cut_x, cut_y)
            row += 1
            _empty(boxes, row)
            _take_in(boxes, row, cut_x, cut_y, cut_x, cut_y)
        _take_in(boxes, row, x, y, x, y)
