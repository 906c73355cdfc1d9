"""A corridor's line in short steps, each with three probes that feel for other footprints."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Flags, Floats, Indices, directions, flagged_runs
from ...geometry import lines
from ...geometry.lines import stations_of
from ...kernels.edges import HALF_WIDTH

#: The probes of a cross-section.
CENTRE, LEFT, RIGHT = range(3)
#: How many steps make a half-width.
STEPS = 4


@dataclass(frozen=True, eq=False)
class Course:
    #: With all of a corridor's columns. A closed line repeats its first point.
    line: Floats
    closed: bool
    margin: float
    #: The half-width with the margin, where it is greatest. All other lengths go by it.
    size: float
    gaps: tuple[tuple[float, float], ...]

    @property
    def step(self) -> float:
        return self.size / STEPS

    @property
    def points(self) -> Floats:
        return self._divided[0]

    @property
    def stations(self) -> Floats:
        return self._divided[1]

    @cached_property
    def _divided(self) -> tuple[Floats, Floats]:
        return lines.divided_with_stations(self.line, self.step)

    @cached_property
    def ranks(self) -> Indices:
        """For each point, how many steps back the last point of the line lies."""
        own = stations_of(self.line)
        index = np.arange(len(self.stations))
        return index - np.maximum.accumulate(index * np.isin(self.stations, own))

    @cached_property
    def built(self) -> Flags:
        """Which points are not left out."""
        built = np.ones(len(self.stations), dtype=bool)
        for start, end in self.gaps:
            built &= (self.stations < start) | (self.stations > end)
        return built

    @cached_property
    def headings(self) -> Floats:
        """(n, 2) unit vectors, along the chord from a step back to a step on."""
        stations, total = self.stations, self.stations[-1]
        around = stations + np.array([[-self.step], [self.step]])
        around = around % total if self.closed else around
        back, ahead = (np.interp(each, stations, self.points[:, :2] @ (1, 1j)) for each in around)
        heading = directions(np.angle(ahead - back))
        return np.column_stack([heading.real, heading.imag])

    @cached_property
    def normals(self) -> Floats:
        """To the left."""
        return np.asarray(self.headings[:, ::-1] * (-1, 1))

    @cached_property
    def halves(self) -> Floats:
        return np.maximum(self.points[:, HALF_WIDTH] + self.margin, self.step / 2)

    @cached_property
    def probes(self) -> Floats:
        """(3, n, 2): the centre, and the edges of the footprint."""
        out = self.normals * self.halves[:, None]
        return np.asarray(self.points[:, :2] + np.array([0, 1, -1])[:, None, None] * out)

    def around(self, index: Indices) -> Indices:
        """Indices that may lie past the ends: round again on a loop, or else at the end."""
        last = len(self.stations) - 1
        return index % last if self.closed else index.clip(0, last)

    def stretches(self, marked: Flags) -> list[Indices]:
        """Each run of marked points. On a loop, one may go on through the start."""
        runs = [np.arange(start, stop) for start, stop in flagged_runs(marked)]
        if self.closed and len(runs) > 1 and marked[0] and marked[-1]:
            return [np.concatenate([runs[-1], runs[0]]), *runs[1:-1]]
        return runs
