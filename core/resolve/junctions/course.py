"""A corridor's line in short steps, and the places where that line comes back to itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ...arrays import Flags, Floats, Indices, find_runs, to_directions, to_points
from ...edits.shape_checks import Structure
from ...geometry.lines import divide_with_stations
from ...kernels.edges import HALF_WIDTH

#: The rows of a course's `tracks`.
CENTRE, LEFT, RIGHT = range(3)
#: The number of steps in a half-width.
STEPS = 4
#: An end is brought onto a footprint that lies within this many half-widths.
NEAR = 2
#: The length of the shortest loop, in half-widths.
_SHORTEST_LOOP = 10


@dataclass(frozen=True, eq=False)
class Course:
    """A centre line, divided into n `points`. An *index* in this room is an array of those."""

    #: The undivided line, with all the columns of `kernels.edges`.
    line: Floats
    closed: bool
    margin: float
    #: The greatest half-width, with the margin. All the lengths of a junction are in proportion.
    half_width: float
    #: The stretches that are left out, as (from, to) stations.
    gaps: tuple[tuple[float, float], ...]
    #: The stretches that the user has marked, and the stations of the spot heights.
    structures: tuple[Structure, ...] = ()
    spots: tuple[float, ...] = ()

    @property
    def step(self) -> float:
        return self.half_width / STEPS

    @property
    def points(self) -> Floats:
        return self._divided[0]

    @property
    def stations(self) -> Floats:
        return self._divided[1]

    @cached_property
    def _divided(self) -> tuple[Floats, Floats]:
        return divide_with_stations(self.line, self.step)

    @cached_property
    def built(self) -> Flags:
        """Which points are in no gap."""
        built = np.ones(len(self.stations), bool)
        for start, end in self.gaps:
            built &= (self.stations < start) | (self.stations > end)
        return built

    @cached_property
    def headings(self) -> Floats:
        """(n, 2) unit vectors, each along the chord from a step back to a step ahead."""
        around = self.stations + np.array([[-self.step], [self.step]])
        around = around % self.stations[-1] if self.closed else around
        back, ahead = np.interp(around, self.stations, self.points[:, :2] @ (1, 1j))
        return to_points(to_directions(np.angle(ahead - back)))

    @cached_property
    def normals(self) -> Floats:
        """(n, 2) unit vectors to the left."""
        return np.asarray(self.headings[:, ::-1] * (-1, 1))

    @cached_property
    def half_widths(self) -> Floats:
        """The distance from each point to the footprint's edges."""
        return np.maximum(self.points[:, HALF_WIDTH] + self.margin, self.step / 2)

    @cached_property
    def tracks(self) -> Floats:
        """(3, n, 2): the places at which neighbours are measured, on the centre and both edges."""
        leftward = self.normals * self.half_widths[:, None]
        return np.asarray(self.points[:, :2] + np.array([0, 1, -1])[:, None, None] * leftward)

    def wrap(self, index: Indices) -> Indices:
        """Bring an index that goes past the ends into range: round a loop, or else to the end."""
        last = len(self.stations) - 1
        return index % last if self.closed else index.clip(0, last)

    def reaches_end(self, index: Indices) -> bool:
        return not self.closed and bool(index.min() == 0 or index.max() == len(self.stations) - 1)

    def find_marked(self, index: Indices) -> str:
        """Return the kind of the marked stretch that holds the most of some points, or else ""."""
        at = self.stations[index]
        counts = (
            (((at >= start) & (at <= end)).sum(), kind) for kind, start, end in self.structures
        )
        return max((each for each in counts if each[0]), default=(0, ""))[1]

    def list_stretches(self, index: Indices) -> list[tuple[float, float]]:
        """Return the (from, to) stations of an index: two pairs, if it passes a loop's start."""
        parts = np.split(self.stations[index], np.flatnonzero(np.diff(index) < 0) + 1)
        return [(float(part[0]), float(part[-1])) for part in parts]

    def split_stretches(self, flags: Flags) -> list[Indices]:
        """Return the index of each run of flagged points. On a loop, one may pass the start."""
        runs = [np.arange(start, stop) for start, stop in find_runs(flags)]
        if self.closed and len(runs) > 1 and flags[0] and flags[-1]:
            return [np.concatenate([runs[-1], runs[0]]), *runs[1:-1]]
        return runs

    def flag_around(self, index: Indices, half_widths: float) -> Flags:
        """Flag the points from so many half-widths before an index to as far after it."""
        stations = self.stations
        # A hair-thin line has fewer steps than it should, but even there a point is no stretch.
        by = max(half_widths * self.half_width, 1.01 * float(np.diff(stations).max()))
        start, end = stations[index.min()] - by, stations[index.max()] + by
        return np.asarray((stations >= start) & (stations <= end))

    def find_loops(self) -> list[tuple[Indices, Indices]]:
        """For each place that the line comes back to, return the indices of its two passes."""
        unit, stations, total = self.half_width, self.stations, self.stations[-1]
        index = np.unique(stations.searchsorted(np.append(np.arange(0, total, unit), total)))
        index = index[self.built[index]]
        if len(index) < _SHORTEST_LOOP:
            return []
        places = self.points[index, :2]
        points = shapely.points(places)
        one, two = shapely.STRtree(points).query(points, "dwithin", (NEAR + 1) * unit)
        run = stations[index[two]] - stations[index[one]]
        is_loop = (np.minimum(run, total - run) if self.closed else run) > _SHORTEST_LOOP * unit
        # An end counts from further away, because it will be brought onto the other pass.
        is_end = np.isin(index, [] if self.closed else [0, len(stations) - 1])
        touches = is_end[one] | is_end[two] | (np.hypot(*(places[one] - places[two]).T) <= unit)
        return _group_pairs(index[np.column_stack([one, two])[is_loop & touches]])


def _group_pairs(pairs: Indices) -> list[tuple[Indices, Indices]]:
    """Group those of (n, 2) pairs of points that follow one another on both passes."""
    groups = [pairs] if len(pairs) else []
    for column in 1, 0:
        ordered = (group[np.argsort(group[:, column], kind="stable")] for group in groups)
        groups = [
            part
            for group in ordered
            for part in np.split(group, np.flatnonzero(np.diff(group[:, column]) > 4 * STEPS) + 1)
        ]
    return [(group[:, 0], group[:, 1]) for group in groups]
