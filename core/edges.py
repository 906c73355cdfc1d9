"""The straight pieces of outlines and centre lines, as columns of numbers."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import Floats, Indices

#: A turn sharper than this ends a stretch: the line is not thought to run on around it.
_CORNER = math.cos(math.radians(30.5))

#: The distance in station between repeated points, so that each keeps its own height.
_REPEAT = 1e-6


class Run(NamedTuple):
    """An unbroken line of (n, 2+) points. A closed one repeats its first point at the end."""

    points: Floats
    closed: bool
    #: Whether the line is cut off square at its start, and at its end.
    square: tuple[bool, bool] = (False, False)


def stations_of(points: Floats) -> Floats:
    """The horizontal distance along a line to each of its points, strictly rising."""
    step = np.diff(points[:, :2], axis=0)
    return np.concatenate([[0.0], np.cumsum(np.maximum(np.hypot(*step.T), _REPEAT))])


class Edges:
    """The edges of some runs, each with a half-width at either end (zero for an outline).

    A *station* is a distance along the runs, which are numbered on from one to the next.
    """

    def __init__(self, runs: Sequence[Run], half_widths: Floats | None = None) -> None:
        self.runs = runs
        self.points = np.concatenate([run.points for run in runs])
        self._run_starts = np.cumsum([0, *(len(run.points) for run in runs)])
        step = np.diff(self.points[:, :2], axis=0)
        length = np.hypot(*step.T)
        length[self._run_starts[1:-1] - 1] = 0
        #: The point that each edge starts from. Repeated points make no edge.
        self.first = np.flatnonzero(length)
        self.length = length[self.first]
        self.x, self.y = self.points[self.first, 0], self.points[self.first, 1]
        self.ux, self.uy = (step[self.first, axis] / self.length for axis in (0, 1))
        half = np.zeros(len(self.points)) if half_widths is None else half_widths
        self.half_start, self.half_end = half[self.first], half[self.first + 1]
        self.widest = np.maximum(self.half_start, self.half_end)
        self.even = bool(half.min() == half.max())
        self.squared_off = any(any(run.square) for run in runs)

    def __len__(self) -> int:
        return len(self.first)

    def project(self, edge: Indices, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """How far positions lie along each edge from its start, and to the left of it."""
        dx, dy = x - self.x[edge], y - self.y[edge]
        ux, uy = self.ux[edge], self.uy[edge]
        return dx * ux + dy * uy, dy * ux - dx * uy

    def squared_distance(self, edge: Indices, along: Floats, across: Floats) -> Floats:
        past: Floats = np.maximum(along, 0.0)
        np.minimum(past, self.length[edge], out=past)
        past -= along
        past *= past
        past += across * across
        return past

    def rows_crossed(self, ys: Floats) -> tuple[Indices, Indices]:
        """The first of the rising `ys` that each edge crosses, and how many it does."""
        start, end = ys.searchsorted(self.y), ys.searchsorted(self.points[self.first + 1, 1])
        return np.minimum(start, end), np.abs(end - start)

    def crossing(self, edge: Indices, y: Floats) -> Floats:
        """The x at which each edge crosses its `y`."""
        return np.asarray(self.x[edge] + (y - self.y[edge]) / self.uy[edge] * self.ux[edge])

    @cached_property
    def narrowest(self) -> Floats:
        """A half-width that each edge is sure to have all round."""
        half: Floats = np.minimum(self.half_start, self.half_end)
        if self.squared_off:
            start, end = self.square_ends
            half[(-start < self.widest) | (end - self.length < self.widest)] = 0
        return half

    @cached_property
    def _point_stations(self) -> Floats:
        """Each point's station, with room for a lap before and after every run."""
        stations, start = [], 0.0
        for run in self.runs:
            own = stations_of(run.points)
            stations.append(start + own[-1] + own)
            start += 3 * own[-1] + 1
        return np.concatenate(stations)

    @cached_property
    def station(self) -> Floats:
        """The station at which each edge starts."""
        return self._point_stations[self.first]

    @cached_property
    def _table(self) -> tuple[Floats, Indices]:
        """Stations and the points that stand at them. A closed run goes round three times."""
        stations: list[Floats] = []
        points: list[Indices] = []
        for run, start, stop in zip(
            self.runs, self._run_starts, self._run_starts[1:], strict=False
        ):
            own, index = self._point_stations[start:stop], np.arange(start, stop)
            lap = own[-1] - own[0]
            stations += [own[:-1] - lap, own, own[1:] + lap] if run.closed else [own]
            points += [index[:-1], index, index[1:]] if run.closed else [index]
        return np.concatenate(stations), np.concatenate(points)

    def value_at(self, station: Floats, values: Floats) -> Floats:
        """Interpolate values that are given at the points."""
        stations, points = self._table
        result: Floats = np.interp(station, stations, values[points])
        return result

    @cached_property
    def _edges_by_run(self) -> list[tuple[Run, slice]]:
        cuts = self.first.searchsorted(self._run_starts)
        own = zip(self.runs, cuts, cuts[1:], strict=False)
        return [(run, slice(start, stop)) for run, start, stop in own if stop > start]

    @cached_property
    def stretch(self) -> tuple[Floats, Floats]:
        """Where each edge's stretch begins and ends, measured along the edge from its start."""
        back, ahead = np.empty(len(self)), np.empty(len(self))
        for run, own in self._edges_by_run:
            ux, uy, station = self.ux[own], self.uy[own], self.station[own]
            end = station[-1] + self.length[own][-1]
            corners = station[ux * np.roll(ux, 1) + uy * np.roll(uy, 1) < _CORNER]
            lap = end - station[0]
            if run.closed:
                stops = [[station[0] - lap], corners - lap, corners, corners + lap, [end + lap]]
            else:
                stops = [station[:1], corners, [end]]
            ordered = np.concatenate(stops)
            after = ordered.searchsorted(station, "right").clip(max=len(ordered) - 1)
            back[own], ahead[own] = ordered[after - 1] - station, ordered[after] - station
        return back, ahead

    @cached_property
    def square_ends(self) -> tuple[Floats, Floats]:
        """Where each edge's run is cut off square, measured along the edge; else infinitely far."""
        start, end = np.full(len(self), -np.inf), np.full(len(self), np.inf)
        for run, own in self._edges_by_run:
            station = self.station[own]
            if run.square[0]:
                start[own] = station[0] - station
            if run.square[1]:
                end[own] = station[-1] + self.length[own][-1] - station
        return start, end
