"""Straight pieces of lines in no order: finding those near a place, and thinning out their points.

Segments are (n, 2, 2 or more) arrays: each has two ends, and each end an x, a y and maybe more.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .compiling import Bools, Doubles, DoubleStack, DoubleTable, Ints, helper, kernel
from .scalars import clamp


class Bins(NamedTuple):
    """Segments by the squares of a lattice that their bounds meet. Far squares share a bin."""

    segments: DoubleStack
    size: float
    #: Where each bin's segments start in `listed`, and where the last one's stop.
    starts: Ints
    listed: Ints


def bin_segments(segments: DoubleStack, size: float) -> Bins:
    squares = np.abs(np.floor(segments[:, 1, :2] / size) - np.floor(segments[:, 0, :2] / size)) + 1
    total = int(squares.prod(axis=1).sum())
    starts = np.zeros((1 << (2 * total).bit_length()) + 1, np.int64)
    bins = Bins(segments, size, starts, np.empty(total, np.int64))
    _fill(bins)
    return bins


@helper
def _bin_of(bins: Bins, col: int, row: int) -> int:
    return (col * 73_856_093 + row * 19_349_663) & (len(bins.starts) - 2)


@helper
def _squares(bins: Bins, one: float, two: float, reach: float) -> Any:
    """The columns, or the rows, that lie between two coordinates or within `reach` of them."""
    first = math.floor((min(one, two) - reach) / bins.size)
    return range(first, math.floor((max(one, two) + reach) / bins.size) + 1)


@kernel
def _fill(bins: Bins) -> None:
    """The first pass counts, and the second lists each bin from its end."""
    ends, starts = bins.segments, bins.starts
    for listing in range(2):
        for at in range(len(ends)):
            for row in _squares(bins, ends[at, 0, 1], ends[at, 1, 1], 0.0):
                for col in _squares(bins, ends[at, 0, 0], ends[at, 1, 0], 0.0):
                    starts[_bin_of(bins, col, row)] += -1 if listing else 1
                    if listing:
                        bins.listed[starts[_bin_of(bins, col, row)]] = at
        for each in range(1, 0 if listing else len(starts)):
            starts[each] += starts[each - 1]


@helper
def find_segments(bins: Bins, box: Any, found: Ints, seen: Ints, stamp: int) -> int:
    """List those whose bounds meet a box, in order. Each call needs a new `stamp` for `seen`."""
    (west, south, east, north), ends, count = box, bins.segments, 0
    if (east - west) * (north - south) > len(ends) * bins.size**2:  # it is quicker to try them all
        for at in range(len(ends)):
            found[count] = at
            count += _meets(ends, at, box)
        return count
    for row in _squares(bins, south, north, 0.0):
        for col in _squares(bins, west, east, 0.0):
            own = _bin_of(bins, col, row)
            for slot in range(bins.starts[own], bins.starts[own + 1]):
                at = bins.listed[slot]
                if seen[at] != stamp and _meets(ends, at, box):
                    seen[at], place = stamp, count
                    while place and found[place - 1] > at:
                        found[place] = found[place - 1]
                        place -= 1
                    found[place] = at
                    count += 1
    return count


@helper
def _meets(ends: DoubleStack, at: int, box: Any) -> Any:
    x0, y0, x1, y1 = ends[at, 0, 0], ends[at, 0, 1], ends[at, 1, 0], ends[at, 1, 1]
    across = (min(x0, x1) <= box[2]) & (max(x0, x1) >= box[0])
    return across & (min(y0, y1) <= box[3]) & (max(y0, y1) >= box[1])


@helper
def _nearest(bins: Bins, x: float, y: float, reach: float) -> tuple[float, float, float, int]:
    """How far the nearest segment is, the way from it, and its row. That is -1 beyond `reach`."""
    ends, best, away_x, away_y, nearest = bins.segments, reach * reach, 0.0, 0.0, -1
    for row in _squares(bins, y, y, reach):
        for col in _squares(bins, x, x, reach):
            own = _bin_of(bins, col, row)
            for slot in range(bins.starts[own], bins.starts[own + 1]):
                at = bins.listed[slot]
                east, north = x - ends[at, 0, 0], y - ends[at, 0, 1]
                dx, dy = ends[at, 1, 0] - ends[at, 0, 0], ends[at, 1, 1] - ends[at, 0, 1]
                part = clamp((east * dx + north * dy) / (dx * dx + dy * dy), 0.0, 1.0)
                east, north = east - part * dx, north - part * dy
                square = east * east + north * north
                if square < best or (square == best and at < nearest):
                    best, away_x, away_y, nearest = square, east, north, at
    return math.sqrt(best), away_x, away_y, nearest


def find_nearest(bins: Bins, places: DoubleTable, reach: float) -> Ints:
    """For (n, 2) places, the row of the nearest segment, or -1 if none is within `reach`."""
    rows = np.empty(len(places), np.int64)
    _find_nearest(bins, places, reach, rows)
    return rows


@kernel
def _find_nearest(bins: Bins, places: DoubleTable, reach: float, rows: Ints) -> None:
    for at in range(len(rows)):
        rows[at] = _nearest(bins, places[at, 0], places[at, 1], reach)[3]


@kernel
def push_off(bins: Bins, x: Doubles, y: Doubles, reach: float) -> None:
    """Move the places that are within `reach` of a segment straight away from it, to that reach."""
    for at in range(len(x)):
        for _ in range(3):  # in a corner, one push leads to the other side
            distance, away_x, away_y, nearest = _nearest(bins, x[at], y[at], 0.99 * reach)
            if nearest < 0 or distance == 0:
                break
            x[at] += away_x * (reach / distance - 1)
            y[at] += away_y * (reach / distance - 1)


@kernel
def thin_out(values: DoubleTable, allowed: DoubleTable, stops: Ints, keep: Bools) -> None:
    """Douglas and Peucker's thinning, of runs of evenly spaced points that stop at those rows.

    A point is kept if any of its `values` is further from the line than is `allowed` for that.
    """
    first = 0
    for stop in stops:
        keep[first] = keep[stop - 1] = True
        last = stop - 1
        while first < stop - 1:
            worst, greatest = -1, 1.0
            for at in range(first + 1, last):
                part = (at - first) / (last - first)
                for column in range(values.shape[1]):
                    line = values[first, column] * (1 - part) + values[last, column] * part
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
