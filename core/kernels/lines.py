"""Loops along a line of points. A *station* is a distance along it, on the plan.

What is found at a point depends only on the line near it, to the bit. So moving one point of a
long road changes a short stretch of ground.
"""

import numpy as np

from .compiling import Doubles, DoubleTable, DoubleTableView, DoubleView, helper, kernel

#: Lengths are rounded to multiples of this, which add up exactly. So the length between two points
#: keeps its bits when the line grows before them.
_GRAIN = 2.0**-25
#: Repeated points are this far apart in station, so that each keeps its own height.
_REPEAT = 1e-6


@helper
def _round_to_grain(length: float) -> float:
    return float(np.rint(length * (1 / _GRAIN)) * _GRAIN)


def measure_stations(points: DoubleTableView) -> Doubles:
    """Return the station of each of (n, 2+) points. Stations start at zero, and strictly rise."""
    stations = np.zeros(max(len(points), 1))
    _add_up_stations(np.asarray(points, np.float64), stations)
    return stations


@kernel
def _add_up_stations(points: DoubleTableView, stations: Doubles) -> None:
    for at in range(1, len(points)):
        east, north = points[at, 0] - points[at - 1, 0], points[at, 1] - points[at - 1, 1]
        length = np.sqrt(east * east + north * north)
        stations[at] = stations[at - 1] + _round_to_grain(max(length, _REPEAT))


def divide_edges(
    points: DoubleTableView, stations: Doubles, spacing: float
) -> tuple[DoubleTable, Doubles]:
    """Cut each edge into equal pieces of at most `spacing`. Return points and stations."""
    most = int(stations[-1] / spacing) + len(points) + 1
    divided, divided_stations = np.empty((most, points.shape[1])), np.empty(most)
    count = _divide(points, stations, spacing, divided, divided_stations)
    return divided[:count], divided_stations[:count]


@kernel
def _divide(
    points: DoubleTableView, stations: Doubles, spacing: float, divided: DoubleTable, along: Doubles
) -> int:
    count = 0
    for at in range(len(points)):
        ahead = min(at + 1, len(points) - 1)
        length = stations[ahead] - stations[at]
        pieces = max(int(np.ceil(length / spacing)), 1)
        for piece in range(pieces):
            part = piece / pieces
            for column in range(points.shape[1]):
                start = points[at, column]
                divided[count, column] = start + part * (points[ahead, column] - start)
            along[count] = stations[at] + _round_to_grain(part * length)
            count += 1
    return count


def smooth_heights(
    stations: Doubles, heights: DoubleView, length: float, *, closed: bool
) -> Doubles:
    """Average heights over `length`, weighted towards the middle. A constant grade is kept.

    The line runs on past its ends: round again if it is closed, or else turned over about the end
    point, which therefore keeps its height. `length` counts as no more than twice the line's.
    """
    smoothed = np.array(heights, np.float64)
    if reach := min(length / 2, float(stations[-1] - stations[0])):
        _round_bends(stations, heights, reach, closed, smoothed)
    return smoothed


@kernel
def _round_bends(
    stations: Doubles, heights: DoubleView, reach: float, closed: bool, smoothed: Doubles
) -> None:
    """The weights form a triangle. Under it, a change of grade adds a cubic to the line."""
    last, first, stop = len(stations) - 1, 0, 0
    start, end = stations[0], stations[last]
    for at in range(0 if closed else 1, last):
        before = at if at else last
        behind = stations[before] - stations[before - 1]
        arriving = (heights[before] - heights[before - 1]) / behind
        leaving = (heights[at + 1] - heights[at]) / (stations[at + 1] - stations[at])
        bend, station = (leaving - arriving) / (6 * reach * reach), stations[at]
        while station - stations[first] >= reach:
            first += 1
        while stop <= last and stations[stop] - station < reach:
            stop += 1
        _add_cubic(stations[first:stop], station, reach, bend, smoothed[first:stop])
        # The bend has an image beyond each end: a lap away, or else mirrored and turned over.
        if end - station < reach:
            beyond = station - (end - start) if closed else 2 * end - station
            _add_cubic(stations, beyond, reach, bend if closed else -bend, smoothed)
        if station - start < reach:
            beyond = station + (end - start) if closed else 2 * start - station
            _add_cubic(stations, beyond, reach, bend if closed else -bend, smoothed)
    smoothed[0] = smoothed[0] if closed else heights[0]
    smoothed[last] = smoothed[0] if closed else heights[last]


@helper
def _add_cubic(
    stations: Doubles, centre: float, reach: float, bend: float, heights: Doubles
) -> None:
    for at in range(len(stations)):
        within = max(reach - abs(stations[at] - centre), 0.0)
        heights[at] += bend * within * within * within


def cut_to_grade(stations: DoubleView, heights: DoubleView, grade: float) -> Doubles:
    """Return the highest line that is nowhere above `heights`, and no steeper than `grade`."""
    cut = np.array(heights, np.float64)
    _cut_to_grade(stations, heights, float(grade), cut)
    return cut


@kernel
def _cut_to_grade(stations: DoubleView, heights: DoubleView, grade: float, cut: Doubles) -> None:
    last = len(stations) - 1
    for back in range(2):
        # Each height is counted from the point that holds it down, and not from its neighbour's.
        source = back * last
        for step in range(last + 1):
            at = last - step if back else step
            held = heights[source] + abs(stations[at] - stations[source]) * grade
            if held < heights[at]:
                cut[at] = min(cut[at], held)
            else:
                source = at
