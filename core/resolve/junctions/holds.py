"""The heights that a corridor has to take, and the grade line and cross fall that follow."""

import numpy as np

from ...arrays import Floats, Indices, ramp
from ...edits.shapes import Corridor, find_pinned_ends
from ...geometry.lines import measure_stations
from ...kernels.edges import CROSS_FALL, Z
from ..grade_line import ease_through, fall_through, measure_to_nearest
from ..spot_heights import GradeLimits, pass_through
from .course import CENTRE, LEFT, RIGHT, Course

#: In half-widths: the length of a vertical curve, and that over which the cross fall changes.
_CURVE_LENGTH, _TWIST_LENGTH = 5, 4
#: A bridge is left low sooner than have its approach climb more steeply than this, on average.
_STEEPEST_APPROACH = 0.35


class Holds:
    """Gathers the held points of a course, and solves its line through them.

    A point is laid on a neighbour's surface, which also gives its cross fall, or it is fixed at a
    height, as a pinned end and a bridge's deck are. A surface wins over a fixed height.
    """

    def __init__(self, edit: Corridor, course: Course) -> None:
        self._edit, self._course = edit, course
        #: (3, n): on each track, the height of the nearest surface or NaN, and its distance.
        self._surfaces = np.full(course.tracks.shape[:2], np.nan)
        self._distances = np.full(course.tracks.shape[:2], np.inf)
        self._fixed = np.full(len(course.stations), np.nan)
        pinned = find_pinned_ends(edit)
        self._fixed[pinned] = course.points[pinned, Z]

    @property
    def heights(self) -> Floats:
        """The height that each point is held at, or NaN where it is free."""
        return np.where(np.isnan(self._surfaces[CENTRE]), self._fixed, self._surfaces[CENTRE])

    def lay_on(self, index: Indices, heights: Floats, distances: Floats) -> None:
        """Hold some points to a surface, given its (3, n) heights and distances on their tracks."""
        nearer = (distances <= self._distances[:, index]) & ~np.isnan(heights).any(axis=0)
        for ours, theirs in (self._surfaces, heights), (self._distances, distances):
            ours[:, index] = np.where(nearer, theirs, ours[:, index])

    def fix(self, index: Indices, heights: Floats) -> None:
        self._fixed[index] = heights

    def is_laid(self, index: Indices) -> bool:
        """Whether any of some points is laid on a surface."""
        return not np.isnan(self._surfaces[CENTRE, index]).all()

    def find_limit(self, index: Indices, way: int) -> float:
        """Return how high some points can climb from the held ones. The grade may give way.

        With a `way` of -1, return how low they can dip.
        """
        held, stations = way * self.heights, self._course.stations
        known = ~np.isnan(held)
        first, last = stations[index].min(), stations[index].max()
        runs = np.maximum(first - stations[known], stations[known] - last)
        runs = np.maximum(runs - self._course.half_width, 0)
        grade = max(self._edit.max_grade or 0.0, _STEEPEST_APPROACH)
        return way * float((held[known] + runs * grade).min(initial=np.inf))

    def solve(self) -> Floats:
        """Return the course's points, with the heights and cross falls that meet all the holds."""
        course, held = self._course, self.heights
        points = course.points.copy()
        if np.isnan(held).all():
            return points
        points[:, Z] = ease_through(
            course.stations,
            points[:, Z],
            held,
            grade=self._edit.max_grade,
            curve=_CURVE_LENGTH * course.half_width,
            closed=course.closed,
        )
        if self._edit.target == "downhill" and not course.closed:
            way = 1 if course.line[0, Z] >= course.line[-1, Z] else -1
            points[::way, Z] = fall_through(points[::way, Z], held[::way])
        if course.spots:  # a spot is no hold, since a landing would flatten its crest
            at = np.rint(np.interp(course.spots, course.stations, np.arange(len(held)))).astype(int)
            spots = np.full(len(held), np.nan)
            limits = GradeLimits.of(self._edit, course.points[:, Z])
            spots[at] = course.points[at, Z]
            points[:, Z] = pass_through(
                course.stations, points[:, Z], spots, ~np.isnan(held), limits, closed=course.closed
            )
        points[:, CROSS_FALL] += self._solve_twist()
        return points

    def thin(self, solved: Floats) -> Floats:
        """Return the line's own points among the `solved` ones, and enough to show the changes."""
        course, free = self._course, np.isnan(self.heights)
        changed = (solved != course.points).any(axis=1)
        index = np.arange(len(solved))
        is_own = np.isin(course.stations, measure_stations(course.line))
        since_own = index - np.maximum.accumulate(index * is_own)
        needed = (since_own == 0) | (changed & (since_own % 2 == 0))
        # Keep the last unchanged point beside a change, and the last held point beside a free one.
        needed[:-1] |= ~changed[:-1] & changed[1:] | ~free[:-1] & free[1:]
        needed[1:] |= ~changed[1:] & changed[:-1] | ~free[1:] & free[:-1]
        return np.asarray(solved[needed])

    def _solve_twist(self) -> Floats:
        """Return what to add to the cross fall, to lie in the surfaces and fade out beside them."""
        course, stations = self._course, self._course.stations
        falls = (self._surfaces[LEFT] - self._surfaces[RIGHT]) / (2 * course.half_widths)
        twists = falls - course.points[:, CROSS_FALL]
        if np.isnan(twists).all():
            return np.zeros(len(twists))
        known = stations
        if course.closed:  # add a lap on each side
            known = np.concatenate([stations - stations[-1], stations, stations + stations[-1]])
            twists = np.tile(twists, 3)
        is_laid = ~np.isnan(twists)
        is_far = measure_to_nearest(known, is_laid) >= _TWIST_LENGTH * course.half_width
        if course.closed:
            is_far = np.tile(is_far.reshape(3, -1)[1], 3)
        known, twists = known[is_laid | is_far], np.nan_to_num(twists[is_laid | is_far])
        # This is `np.interp`, but with no slope at the known stations.
        before = (known.searchsorted(stations, "right") - 1).clip(0, len(known) - 1)
        after = np.minimum(before + 1, len(known) - 1)
        share = (stations - known[before]) / np.maximum(known[after] - known[before], 1e-9)
        return np.asarray(twists[before] + (twists[after] - twists[before]) * ramp(share))
