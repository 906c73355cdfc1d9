"""Find the line segments near a place or in a box, and simplify lines.

Segments are (n, 2, k) arrays. Each has two ends, and each end has an x, a y and maybe more columns.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .compiling import Bools, DoubleStack, DoubleTable, Ints, helper, kernel
from .delaunay import X, Y
from .scalars import clamp


class SegmentIndex(NamedTuple):
    """A spatial hash. Each segment is listed in the bin of every square that its box meets."""

    segments: DoubleStack
    #: The side of a square.
    size: float
    #: Where each bin starts in `listed`, and where the last one stops.
    starts: Ints
    listed: Ints


def index_segments(segments: DoubleStack, size: float) -> SegmentIndex:
    squares = np.abs(np.floor(segments[:, 1, :2] / size) - np.floor(segments[:, 0, :2] / size)) + 1
    total = int(squares.prod(axis=1).sum())
    starts = np.zeros((1 << (2 * total).bit_length()) + 1, np.int64)
    index = SegmentIndex(segments, size, starts, np.empty(total, np.int64))
    _fill_bins(index)
    return index


@kernel
def _fill_bins(index: SegmentIndex) -> None:
    """A counting sort. The first pass sizes the bins, and the second fills each from its end."""
    ends, starts = index.segments, index.starts
    for is_filling in range(2):
        for at in range(len(ends)):
            for row in _squares(index, ends[at, 0, Y], ends[at, 1, Y]):
                for col in _squares(index, ends[at, 0, X], ends[at, 1, X]):
                    starts[_bin_of(index, col, row)] += -1 if is_filling else 1
                    if is_filling:
                        index.listed[starts[_bin_of(index, col, row)]] = at
        for each in range(1, 0 if is_filling else len(starts)):
            starts[each] += starts[each - 1]


@helper
def _bin_of(index: SegmentIndex, col: int, row: int) -> int:
    return (col * 73_856_093 + row * 19_349_663) & (len(index.starts) - 2)


@helper
def _squares(index: SegmentIndex, one: float, two: float) -> Any:
    """The range of the columns, or the rows, of squares between two coordinates."""
    return range(math.floor(min(one, two) / index.size), math.floor(max(one, two) / index.size) + 1)


@helper
def find_in_box(index: SegmentIndex, box: Any, found: Ints) -> int:
    """List in order the segments whose boxes meet (west, south, east, north). Return how many."""
    (west, south, east, north), ends, count = box, index.segments, 0
    if (east - west) * (north - south) > len(ends) * index.size**2:  # trying them all is quicker
        for at in range(len(ends)):
            found[count] = at
            count += _meets(ends, at, box)
        return count
    for row in _squares(index, south, north):
        for col in _squares(index, west, east):
            own = _bin_of(index, col, row)
            for at in index.listed[index.starts[own] : index.starts[own + 1]]:
                if _meets(ends, at, box):
                    count = _add_in_order(found, count, at)
    return count


@helper
def _add_in_order(values: Ints, count: int, value: int) -> int:
    """Put a value among `count` rising ones, unless it is there already. Return the new count."""
    place = count
    while place and values[place - 1] > value:
        place -= 1
    if place and values[place - 1] == value:
        return count
    for later in range(count, place, -1):
        values[later] = values[later - 1]
    values[place] = value
    return count + 1


@helper
def _meets(ends: DoubleStack, at: int, box: Any) -> Any:
    x0, y0, x1, y1 = ends[at, 0, X], ends[at, 0, Y], ends[at, 1, X], ends[at, 1, Y]
    across = (min(x0, x1) <= box[2]) & (max(x0, x1) >= box[0])
    return across & (min(y0, y1) <= box[3]) & (max(y0, y1) >= box[1])


@helper
def _nearest(index: SegmentIndex, x: float, y: float, reach: float) -> tuple[float, float, int]:
    """The x and y of the step from the nearest segment to a place, and its row or -1."""
    ends, best, away_x, away_y, nearest = index.segments, reach * reach, 0.0, 0.0, -1
    for row in _squares(index, y - reach, y + reach):
        for col in _squares(index, x - reach, x + reach):
            own = _bin_of(index, col, row)
            for at in index.listed[index.starts[own] : index.starts[own + 1]]:
                east, north = x - ends[at, 0, X], y - ends[at, 0, Y]
                dx, dy = ends[at, 1, X] - ends[at, 0, X], ends[at, 1, Y] - ends[at, 0, Y]
                share = clamp((east * dx + north * dy) / (dx * dx + dy * dy), 0.0, 1.0)
                east, north = east - share * dx, north - share * dy
                square = east * east + north * north
                if square < best or (square == best and at < nearest):
                    best, away_x, away_y, nearest = square, east, north, at
    return away_x, away_y, nearest


def find_nearest(index: SegmentIndex, places: DoubleTable, reach: float) -> Ints:
    """For (n, 2) places, the row of the nearest segment, or -1 if none is within `reach`."""
    rows = np.empty(len(places), np.int64)
    _find_nearest(index, places, reach, rows)
    return rows


@kernel
def _find_nearest(index: SegmentIndex, places: DoubleTable, reach: float, rows: Ints) -> None:
    for at in range(len(rows)):
        rows[at] = _nearest(index, places[at, X], places[at, Y], reach)[2]


def push_away(index: SegmentIndex, places: DoubleTable, reach: float) -> DoubleTable:
    """Return (n, 2+) places as (n, 2), with those near a segment moved to `reach` away from it."""
    _push_away(index, pushed := places[:, :2].copy(), reach)
    return pushed


@kernel
def _push_away(index: SegmentIndex, places: DoubleTable, reach: float) -> None:
    for at in range(len(places)):
        for _ in range(3):  # in a corner, a push from one segment leads towards the other
            away_x, away_y, _ = _nearest(index, places[at, X], places[at, Y], 0.99 * reach)
            distance = math.sqrt(away_x * away_x + away_y * away_y)
            if distance == 0:
                break
            places[at, X] += away_x * (reach / distance - 1)
            places[at, Y] += away_y * (reach / distance - 1)


def simplify(values: DoubleTable, allowed: DoubleTable, counts: Ints) -> Bools:
    """Flag the points that Douglas and Peucker's method keeps, of runs of evenly spaced points.

    The runs have `counts` rows of `values` each. A point is kept if the simplified line would miss
    any of its values by more than the matching entry of `allowed`.
    """
    keep = np.zeros(len(values), np.bool_)
    _simplify(values, allowed, np.cumsum(counts[counts > 0], dtype=np.int64), keep)
    return keep


@kernel
def _simplify(values: DoubleTable, allowed: DoubleTable, stops: Ints, keep: Bools) -> None:
    first = 0
    for stop in stops:
        keep[first] = keep[stop - 1] = True
        last = stop - 1
        while first < stop - 1:
            worst, greatest = -1, 1.0
            for at in range(first + 1, last):
                share = (at - first) / (last - first)
                for column in range(values.shape[1]):
                    line = values[first, column] * (1 - share) + values[last, column] * share
                    error = abs(values[at, column] - line) / allowed[at, column]
                    if error > greatest:
                        worst, greatest = at, error
            if worst >= 0:
                keep[worst], last = True, worst
            else:
                first, last = last, last + 1
                while last < stop and not keep[last]:
                    last += 1
        first = stop
