"""The heights that a corridor must take where it meets others, and the line that comes of them."""

import numpy as np

from ...arrays import Floats, Indices
from ...edits.shapes import Corridor
from ...kernels.edges import CROSS_FALL, Z
from ...kernels.scalars import ease
from .course import CENTRE, LEFT, RIGHT, Course
from .easing import distances_along, eased

#: In half-widths: the length of a vertical curve, and that over which a cross-section twists.
_CURVE, _TWIST = 5, 4
#: A bridge would sooner be low than climb more steeply than this, on average.
_STEEPEST = 0.35


class Holds:
    def __init__(self, edit: Corridor, course: Course) -> None:
        self._edit, self._course = edit, course
        #: For each probe: the height of the nearest surface, or NaN, and how far away that is.
        self._heights = np.full(course.probes.shape[:2], np.nan)
        self._distances = np.full(course.probes.shape[:2], np.inf)
        #: The heights of the centre line that are held without a cross fall: pins and decks.
        self._fixed = np.full(len(course.stations), np.nan)
        if not course.closed:
            pinned = np.array([0, -1])[[edit.pin in ("start", "both"), edit.pin in ("end", "both")]]
            self._fixed[pinned] = course.points[pinned, Z]

    @property
    def held(self) -> Floats:
        """The centre line's heights. NaN where it is free."""
        return np.where(np.isnan(self._heights[CENTRE]), self._fixed, self._heights[CENTRE])

    def lay_on(self, index: Indices, heights: Floats, distances: Floats) -> None:
        """Hold some points to a surface, with (3, n) values for their probes."""
        nearer = (distances <= self._distances[:, index]) & ~np.isnan(heights).any(axis=0)
        for ours, theirs in (self._heights, heights), (self._distances, distances):
            ours[:, index] = np.where(nearer, theirs, ours[:, index])

    def fix(self, index: Indices, heights: Floats) -> None:
        self._fixed[index] = heights

    def highest_at(self, index: Indices) -> float:
        """How high some points can be raised from what is held. The grade limit may give way."""
        held, stations = self.held, self._course.stations
        known = np.flatnonzero(~np.isnan(held))
        runs = np.maximum(
            stations[index].min() - stations[known], stations[known] - stations[index].max()
        )
        runs = np.maximum(runs - self._course.size, 0)
        return float(
            (held[known] + runs * max(self._edit.max_grade or 0.0, _STEEPEST)).min(initial=np.inf)
        )

    def line(self) -> Floats:
        """The course's points, with the heights and cross falls that meet all that is held."""
        course, held = self._course, self.held
        points = course.points.copy()
        if np.isnan(held).all():
            return points
        points[:, Z] = eased(
            course.stations,
            points[:, Z],
            held,
            grade=self._edit.max_grade,
            curve=_CURVE * course.size,
            closed=course.closed,
        )
        if self._edit.target == "downhill" and not course.closed:
            way = 1 if course.line[0, Z] >= course.line[-1, Z] else -1
            heights, levels = points[::way, Z], held[::way]
            coming = np.fmax.accumulate(levels[::-1])[::-1]
            heights[:] = np.minimum.accumulate(
                np.where(np.isnan(levels), np.fmax(heights, coming), levels)
            )
        points[:, CROSS_FALL] += self._twist()
        return points

    def _twist(self) -> Floats:
        course = self._course
        falls = (self._heights[LEFT] - self._heights[RIGHT]) / (2 * course.halves)
        twist, stations = falls - course.points[:, CROSS_FALL], course.stations
        known = ~np.isnan(twist)
        if not known.any():
            return np.zeros(len(known))
        if course.closed:
            lap = stations[-1]
            thrice = np.concatenate([stations - lap, stations, stations + lap])
            away = distances_along(thrice, np.tile(known, 3)).reshape(3, -1)[1]
        else:
            lap, away = None, distances_along(stations, known)
        length = _TWIST * course.size
        # Each held stretch keeps its own cross fall until that has faded out.
        edges = np.flatnonzero(known | (away >= length))
        values = np.nan_to_num(twist[edges])
        return np.asarray(_eased_between(stations, stations[edges], values, lap))

    def thinned(self, points: Floats) -> Floats:
        """A `line` without the points that it can do without."""
        course, free = self._course, np.isnan(self.held)
        changed = (points != course.points).any(axis=1)
        needed = (course.ranks == 0) | (changed & (course.ranks % 2 == 0))
        needed[:-1] |= ~changed[:-1] & changed[1:] | ~free[:-1] & free[1:]
        needed[1:] |= ~changed[1:] & changed[:-1] | ~free[1:] & free[:-1]
        return np.asarray(points[needed])


def _eased_between(stations: Floats, known: Floats, values: Floats, lap: float | None) -> Floats:
    """As `np.interp`, but with no slope at the known stations."""
    if lap:
        known, values = np.concatenate([known - lap, known, known + lap]), np.tile(values, 3)
    before = (known.searchsorted(stations, "right") - 1).clip(0, len(known) - 1)
    after = np.minimum(before + 1, len(known) - 1)
    part = (stations - known[before]) / np.maximum(known[after] - known[before], 1e-9)
    return np.asarray(values[before] + (values[after] - values[before]) * ease(part.clip(0, 1)))
