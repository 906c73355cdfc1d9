"""Lines as (n, k) arrays: x, y, and whatever else varies along them.

A *station* is a distance along a line, on the plan. Side 0 of a line is its start, and 1 its end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, find_runs
from ..kernels.lines import divide_edges
from ..kernels.lines import measure_stations as measure_stations

#: A line is never divided into more pieces than this, however fine the grid.
MOST_PIECES = 20_000


class Run(NamedTuple):
    """An unbroken line of (n, 2+) points. A closed one repeats its first point at the end."""

    points: Floats
    closed: bool
    #: Whether the line is cut off square at its start, and at its end.
    square: tuple[bool, bool] = (False, False)


def close_loop(points: Floats) -> Floats:
    """Return the line with its first point again at the end."""
    return np.concatenate([points, points[:1]])


def interpolate_line(points: Floats, wanted: Floats) -> Floats:
    """Interpolate every column at the `wanted` stations."""
    stations = measure_stations(points)
    return np.column_stack([np.interp(wanted, stations, column) for column in points.T])


def project_onto(points: Floats, place: Floats) -> Floats:
    """Return the point of a line that is nearest to a place on the plan, with all its columns.

    >>> project_onto(np.array([(0.0, 0, 10), (8, 0, 14)]), np.array([2.0, 5])).tolist()
    [2.0, 0.0, 11.0]
    """
    steps, away = np.diff(points, axis=0), place[:2] - points[:-1, :2]
    plan = steps[:, :2]
    part = ((away * plan).sum(axis=1) / np.maximum((plan * plan).sum(axis=1), 1e-300)).clip(0, 1)
    edge = np.argmin(np.square(away - part[:, None] * plan).sum(axis=1))
    return np.asarray(points[edge] + part[edge] * steps[edge])


def divide_line(points: Floats, spacing: float) -> Floats:
    """Add points to a line, so that none is further than `spacing` from the next."""
    return divide_with_stations(points, spacing)[0]


def divide_with_stations(points: Floats, spacing: float) -> tuple[Floats, Floats]:
    """Do as `divide_line`, and also return the stations. The line's own points keep theirs."""
    points = np.asarray(points, np.float64)
    stations = measure_stations(points)
    return divide_edges(points, stations, max(spacing, stations[-1] / MOST_PIECES))


def insert_points(points: Floats, wanted: Sequence[float]) -> Floats:
    """Return the line with a point at each of the `wanted` stations that lies on it."""
    if not len(wanted):
        return points
    stations = measure_stations(points)
    new = np.array([s for s in sorted(set(wanted)) if 0 < s < stations[-1]])
    new = new[np.abs(new[:, None] - stations).min(axis=1) > 1e-4]
    return np.insert(points, stations.searchsorted(new), interpolate_line(points, new), axis=0)


def cut_between(points: Floats, start: float, end: float) -> Floats:
    """Return the part of a line between two stations."""
    if start <= 0 and end == np.inf:
        return points
    points = insert_points(points, [start, end])
    stations = measure_stations(points)
    return points[(stations >= start - 2e-4) & (stations <= end + 2e-4)]


def flag_gaps(stations: Floats, gaps: Sequence[tuple[float, float]]) -> Flags:
    """Flag the stations that lie inside any of some (from, to) gaps."""
    starts, ends = np.reshape(gaps, (-1, 2, 1)).swapaxes(0, 1)
    return np.asarray(((stations > starts) & (stations < ends)).any(axis=0))


def split_at_gaps(line: Run, gaps: Sequence[tuple[float, float]]) -> list[Run]:
    """Return the parts of a line outside some (from, to) stations, cut off square at each gap."""
    if not gaps:
        return [line]
    points = insert_points(line.points, [station for gap in gaps for station in gap])
    stations = measure_stations(points)
    kept = ~flag_gaps((stations[:-1] + stations[1:]) / 2, gaps)
    if kept.all():
        return [line]
    if line.closed:  # start in a gap, so that no run is cut where the loop closes
        turn = int(np.argmin(kept))
        points, kept = close_loop(np.roll(points[:-1], -turn, axis=0)), np.roll(kept, -turn)
    runs = []
    for start, stop in find_runs(kept).tolist():
        square = start > 0 or line.square[0], stop < len(kept) or line.closed or line.square[1]
        runs.append(Run(points[start : stop + 1], False, (bool(square[0]), bool(square[1]))))
    return [run for run in runs if np.ptp(run.points[:, :2], axis=0).any()]


def measure_end_rates(points: Floats, side: int) -> Floats:
    """Return how each column changes for each metre past an end. The first two are the heading."""
    inward = points[::-1] if side else points
    step = inward[0] - inward[(inward[:, :2] != inward[0, :2]).any(axis=1).argmax()]
    return np.asarray(step / np.hypot(*step[:2]))


def measure_swing(points: Floats) -> float:
    """Return the angle that holds all of a line's headings, in radians. A spiral's is over 2π.

    >>> round(np.degrees(measure_swing(np.array([(0.0, 0), (9, 0), (9, 9), (0, 18)]))).item())
    135
    """
    steps = (points[1:, 0] - points[:-1, 0]) + 1j * (points[1:, 1] - points[:-1, 1])
    steps = steps[steps != 0]
    headings = np.angle(steps[1:] * steps[:-1].conj()).cumsum()
    return float(headings.max(initial=0) - headings.min(initial=0))


def flag_bends(points: Floats, tolerance: float = 1e-8) -> Flags:
    """Flag the ends, and each point where some column's rate changes by more than `tolerance`."""
    stations, columns = measure_stations(points), points.T.copy()
    rates = (columns[:, 1:] - columns[:, :-1]) * (1 / (stations[1:] - stations[:-1]))
    bent = np.ones(len(points), bool)
    bent[1:-1] = (np.abs(rates[:, 1:] - rates[:, :-1]) > tolerance).any(axis=0)
    return bent
