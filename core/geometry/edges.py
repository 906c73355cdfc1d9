"""The straight pieces of outlines and centre lines, as columns of numbers."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices
from .rect import Rect

#: A turn sharper than this ends a stretch: the line is not thought to run on around it.
_CORNER = math.cos(math.radians(30.5))

#: The distance in station between repeated points, so that each keeps its own height.
_REPEAT = 1e-6

#: Lengthening a line at one place shifts all the stations after it. That must change no bit of the
#: heights there, or a whole road would be recomputed for one point. So lengths are rounded to
#: multiples of `_TICK`, which add up exactly, and `Edges` counts from `_ZERO`: every float64 from
#: there to twice that has the same precision, so a position between two points rounds the same way
#: wherever its stretch has been shifted to.
_TICK, _ZERO = 2.0**-25, 2.0**26

#: An edge shorter than this, in metres, is not nearer than its neighbour by more than rounding.
_SPECK = 1e-5


class Run(NamedTuple):
    """An unbroken line of (n, 2+) points. A closed one repeats its first point at the end."""

    points: Floats
    closed: bool
    #: Whether the line is cut off square at its start, and at its end.
    square: tuple[bool, bool] = (False, False)


def stations_of(points: Floats) -> Floats:
    """The horizontal distance along a line to each of its points, strictly rising."""
    stations = np.zeros(max(len(points), 1))
    np.add.accumulate(in_ticks(np.maximum(_steps(points)[2], _REPEAT)), out=stations[1:])
    return stations


def in_ticks(lengths: Floats | float) -> Floats:
    """Lengths rounded so that they add up exactly, as stations do."""
    return np.asarray(np.rint(lengths * (1 / _TICK)) * _TICK)


def _steps(points: Floats) -> tuple[Floats, Floats, Floats]:
    """From each point to the next: east, north and the distance."""
    east, north = points[1:, 0] - points[:-1, 0], points[1:, 1] - points[:-1, 1]
    return east, north, np.sqrt(east * east + north * north)


class Edges:
    """The edges of some runs, each with a half-width at either end (zero for an outline).

    A *station* is a distance along the runs, which are numbered on from one to the next.
    """

    def __init__(self, runs: Sequence[Run], half_widths: Floats | None = None) -> None:
        self.runs = runs
        self.points = np.concatenate([run.points for run in runs])
        self._run_starts = np.cumsum([0, *(len(run.points) for run in runs)])
        east, north, length = _steps(self.points)
        length[self._run_starts[1:-1] - 1] = 0
        #: The point that each edge starts from. Repeated points make no edge.
        self.first = np.flatnonzero(length)
        self.length = length[self.first]
        self.x, self.y = self.points[self.first, 0], self.points[self.first, 1]
        self.ux, self.uy = east[self.first] / self.length, north[self.first] / self.length
        half = np.zeros(len(self.points)) if half_widths is None else half_widths
        self.half_start, self.half_end = half[self.first], half[self.first + 1]
        self.widest = np.maximum(self.half_start, self.half_end)
        self.greatest_half = float(self.widest.max(initial=0))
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
        """From positions that have been projected, in their precision."""
        length = self.length[edge].astype(along.dtype, copy=False)
        past: Floats = np.minimum(along, length)
        np.maximum(past, np.zeros_like(length), out=past)  # twice as fast as with a scalar
        past -= along
        past *= past
        past += across * across
        return past

    def half_width(self, edge: Indices, along: Floats) -> Floats:
        """Each edge's half-width beside those positions."""
        if self.even:
            return self.widest[:1].astype(along.dtype)
        start, end = self.half_start[edge], self.half_end[edge]
        half = start + np.clip(along / self.length[edge], 0, 1) * (end - start)
        return np.asarray(half, dtype=along.dtype)

    def outdone(self, edge: Indices, along: Floats, across: Floats, by: float) -> Flags:
        """Whether a neighbour is nearer than each edge, for all within `by` of the positions.

        That is so past the edge's end and past the start of the next, and likewise backwards.
        """
        ahead_cos, ahead_sin, back_cos, back_sin = self._turns.take(edge, axis=1)
        past = along - self.length[edge]
        ahead = np.minimum(past, past * ahead_cos + across * ahead_sin)
        back = np.maximum(along, along * back_cos + across * back_sin)
        return np.asarray((ahead > by) | (back < -by))

    def rows_crossed(self, ys: Floats) -> tuple[Indices, Indices]:
        """The first of the rising `ys` that each edge crosses, and how many it does."""
        start, end = ys.searchsorted(self.y), ys.searchsorted(self.points[self.first + 1, 1])
        return np.minimum(start, end), np.abs(end - start)

    def crossing(self, edge: Indices, y: Floats) -> Floats:
        """The x at which each edge crosses its `y`."""
        return np.asarray(self.x[edge] + (y - self.y[edge]) / self.uy[edge] * self.ux[edge])

    @cached_property
    def bounds(self) -> Rect:
        return Rect.around(self.points)

    @cached_property
    def narrowest(self) -> Floats:
        """A half-width that each edge is sure to have all round."""
        half: Floats = np.minimum(self.half_start, self.half_end)
        if self.squared_off:
            half[np.isfinite(self.square_ends[:, 2]).any(axis=0)] = 0
        return half

    @cached_property
    def _turns(self) -> Floats:
        """The cosine and sine from each edge to the next, then to the last. Zero with none."""
        own = np.arange(len(self))
        beside = np.array([own + 1, own - 1])
        for run, part in self._edges_by_run:
            first, last = part.start, part.stop - 1
            beside[0, last], beside[1, first] = (first, last) if run.closed else (last, first)
        real = (beside != own) & (self.length[beside] > _SPECK)
        cos, sin = self._turn(own, self.ux[beside] * real, self.uy[beside] * real)
        return np.array([cos[0], sin[0], cos[1], sin[1]])

    @cached_property
    def _point_stations(self) -> Floats:
        """Each point's station, with room for a lap before and after every run."""
        stations, start = [], _ZERO
        for run in self.runs:
            own = stations_of(run.points)
            stations.append(start + own[-1] + own)
            start += 3 * own[-1] + 1
        return np.concatenate(stations)

    @cached_property
    def _station(self) -> Floats:
        """The station at which each edge starts."""
        return self._point_stations[self.first]

    @cached_property
    def _end_station(self) -> Floats:
        return self._point_stations[self.first + 1]

    @property
    def rounds_alike(self) -> bool:
        """Whether all stations do. Only lines of thousands of kilometres in all fail."""
        return bool(self._point_stations[-1] < 1.5 * _ZERO)

    @cached_property
    def marked(self) -> Floats:
        """The points, with a last column that tells where runs start and end, and how."""
        marks = np.zeros(len(self.points))
        marks[self._run_starts[:-1]] = [1 + run.closed + 2 * run.square[0] for run in self.runs]
        marks[self._run_starts[1:] - 1] = [5 + run.closed + 2 * run.square[1] for run in self.runs]
        return np.column_stack([self.points, marks])

    def meeting(self, rect: Rect) -> Indices:
        """The edges whose bounds meet `rect`."""
        return np.flatnonzero(self._steps_meeting(rect)[self.first])

    def points_near(self, rect: Rect) -> Indices:
        """The ends of those edges, and any repeats of them."""
        meets = self._steps_meeting(rect)
        return np.flatnonzero(np.append(meets, False) | np.append(False, meets))

    def _steps_meeting(self, rect: Rect) -> Flags:
        x, y = self.points[:, 0], self.points[:, 1]
        beyond = np.array([x < rect.west, y < rect.south, x > rect.east, y > rect.north])
        return np.asarray(~(beyond[:, :-1] & beyond[:, 1:]).any(axis=0))

    def drift(self, marked: Flags, within: float) -> float:
        """How far an edge, run on straight to a marked point's station, can be from that point.

        Only edges that are `within` of the point along the line count, and not marked ones.
        """
        stations, points = self._table
        stations, points = stations[marked[points]], points[marked[points]]
        edge = np.flatnonzero(~(marked[self.first] & marked[self.first + 1]))
        start, end, drift = self._station[edge], self._end_station[edge], 0.0
        for found in stations.searchsorted(end), stations.searchsorted(start, "right") - 1:
            found = found.clip(0, len(stations) - 1)
            close = np.maximum(stations[found] - end, start - stations[found]) < within
            along, across = self.project(edge[close], *self.points[points[found[close]], :2].T)
            run_on = stations[found[close]] - start[close]
            drift = max(drift, float(np.hypot(along - run_on, across).max(initial=0)))
        return drift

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

    def facing(self, edge: Indices, along: Floats, *, run_on: bool) -> Floats:
        """The station beside each position: on the edge, or on its stretch if it is to `run_on`."""
        if run_on:
            back, ahead = (ends[edge] for ends in self._stretch)
        else:
            back, ahead = np.zeros(edge.shape), self.length[edge]
        station: Floats = along.astype(np.float64)
        if float(along.min()) < back.max() or float(along.max()) > ahead.min():
            np.minimum(np.maximum(station, back, out=station), ahead, out=station)
        station += self._station[edge]
        return station

    def tabulated(self, values: Floats) -> Floats:
        """Values that are given at the points, along the last axis, laid out for `value_at`."""
        return values.take(self._table[1], axis=-1)

    def value_at(self, station: Floats, tabulated: Floats) -> Floats:
        return np.asarray(np.interp(station, self._table[0], tabulated))

    @cached_property
    def _edges_by_run(self) -> list[tuple[Run, slice]]:
        cuts = self.first.searchsorted(self._run_starts)
        own = zip(self.runs, cuts, cuts[1:], strict=False)
        return [(run, slice(start, stop)) for run, start, stop in own if stop > start]

    @cached_property
    def _stretch(self) -> tuple[Floats, Floats]:
        """Where each edge's stretch begins and ends, measured along the edge from its start."""
        back, ahead = np.empty(len(self)), np.empty(len(self))
        for run, own in self._edges_by_run:
            station = self._station[own]
            end = self._end_station[own][-1]
            corners = station[self._turns[2, own] < _CORNER]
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
    def square_ends(self) -> Floats:
        """The square cuts that each edge's round caps would poke through, at its start and end.

        Each is (cos, sin, offset): a position lies `along * cos + across * sin - offset` beyond it.
        The offset is infinite with none.
        """
        cuts = np.zeros((2, 3, len(self)))
        cuts[:, 2] = np.inf
        for run, own in self._edges_by_run:
            start, end = self._station[own], self._end_station[own]
            for side in np.flatnonzero(run.square):
                way = end[-1] - end if side else start - start[0]
                edge = own.start + np.flatnonzero(way <= self.widest[own])
                final, outward = (own.stop - 1, 1) if side else (own.start, -1)
                cos, sin = self._turn(edge, outward * self.ux[final], outward * self.uy[final])
                along, across = self.project(edge, *run.points[-side, :2])
                cuts[side][:, edge] = cos, sin, along * cos + across * sin
        return cuts

    def _turn(self, edge: Indices, ux: Floats, uy: Floats) -> tuple[Floats, Floats]:
        """The cosine and sine of the angle from each edge to a direction."""
        return self.ux[edge] * ux + self.uy[edge] * uy, self.ux[edge] * uy - self.uy[edge] * ux
