"""Find where a corridor crosses, or closes on, an earlier stretch of itself."""

import numpy as np
import shapely

from ...arrays import Flags, Floats, Indices
from ...geometry.lines import swing
from .course import STEPS, Course
from .ends import NEAR

#: The shortest loop, in half-widths.
_SHORTEST = 10


def may_loop(line: Floats) -> bool:
    """A line whose headings all lie within a half circle never comes back to itself."""
    return swing(line) > np.pi


def returns_of(course: Course) -> list[tuple[Indices, Indices]]:
    """For each place that the line comes back to, the points of its first and second pass."""
    size, total = course.size, course.stations[-1]
    index = np.unique(course.stations.searchsorted(np.append(np.arange(0, total, size), total)))
    index = index[course.built[index]]
    if len(index) < _SHORTEST:
        return []
    places = course.points[index, :2]
    points = shapely.points(places)
    one, two = shapely.STRtree(points).query(points, "dwithin", (NEAR + 1) * size)
    run = course.stations[index[two]] - course.stations[index[one]]
    far = (np.minimum(run, total - run) if course.closed else run) > _SHORTEST * size
    ends = np.isin(index, [] if course.closed else [0, len(course.stations) - 1])
    close = ends[one] | ends[two] | (np.hypot(*(places[one] - places[two]).T) <= size)
    return _gathered(index[np.column_stack([one, two])[far & close]])


def _gathered(pairs: Indices) -> list[tuple[Indices, Indices]]:
    """Group the pairs of points that follow one another on both passes."""
    groups = [pairs] if len(pairs) else []
    for column in 1, 0:
        ordered = (group[np.argsort(group[:, column], kind="stable")] for group in groups)
        groups = [
            part
            for group in ordered
            for part in np.split(group, np.flatnonzero(np.diff(group[:, column]) > 4 * STEPS) + 1)
        ]
    return [(group[:, 0], group[:, 1]) for group in groups]


def within(course: Course, index: Indices, sizes: float) -> Flags:
    """The points from so many half-widths before some points to as far after them."""
    stations, by = course.stations, sizes * course.size
    start, end = stations[index.min()] - by, stations[index.max()] + by
    return np.asarray((stations >= start) & (stations <= end))
