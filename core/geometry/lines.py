"""Lines as (n, k) arrays: x, y, and whatever else varies along them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, flagged_runs
from ..kernels.lines import divide_line, flag_bends, measure_swing
from ..kernels.lines import stations_of as stations_of

#: A line is never divided into more pieces than this, however fine the grid.
MOST_PIECES = 20_000


class Run(NamedTuple):
    """An unbroken line of (n, 2+) points. A closed one repeats its first point at the end."""

    points: Floats
    closed: bool
    #: Whether the line is cut off square at its start, and at its end.
    square: tuple[bool, bool] = (False, False)


def looped(points: Floats) -> Floats:
    """The line with its first point again at the end."""
    return np.concatenate([points, points[:1]])


def at_stations(points: Floats, wanted: Floats) -> Floats:
    """Interpolate every column at some distances along the line."""
    stations = stations_of(points)
    return np.column_stack([np.interp(wanted, stations, column) for column in points.T])


def nearest_on(points: Floats, place: Floats) -> Floats:
    """The point of a line that is nearest to a place on the plan, with all its columns.

    >>> nearest_on(np.array([(0.0, 0, 10), (8, 0, 14)]), np.array([2.0, 5])).tolist()
    [2.0, 0.0, 11.0]
    """
    steps, away = np.diff(points, axis=0), place[:2] - points[:-1, :2]
    plan = steps[:, :2]
    part = ((away * plan).sum(axis=1) / np.maximum((plan * plan).sum(axis=1), 1e-300)).clip(0, 1)
    edge = np.argmin(np.square(away - part[:, None] * plan).sum(axis=1))
    return np.asarray(points[edge] + part[edge] * steps[edge])


def divided(points: Floats, spacing: float) -> Floats:
    """The same line with points added, so that none is further than `spacing` from the next."""
    return divided_with_stations(points, spacing)[0]


def divided_with_stations(points: Floats, spacing: float) -> tuple[Floats, Floats]:
    """As `divided`, and their stations. The line's own points keep theirs to the bit."""
    points = np.asarray(points, np.float64)
    stations = stations_of(points)
    return divide_line(points, stations, max(spacing, stations[-1] / MOST_PIECES))


def with_points_at(points: Floats, wanted: Sequence[float]) -> Floats:
    """The same line with a point at each of some distances along it."""
    if not len(wanted):
        return points
    stations = stations_of(points)
    new = np.array([s for s in sorted(set(wanted)) if 0 < s < stations[-1]])
    new = new[np.abs(new[:, None] - stations).min(axis=1) > 1e-4]
    return np.insert(points, stations.searchsorted(new), at_stations(points, new), axis=0)


def between(points: Floats, start: float, end: float) -> Floats:
    """The part of a line between two distances along it."""
    if start <= 0 and end == np.inf:
        return points
    points = with_points_at(points, [start, end])
    stations = stations_of(points)
    return points[(stations >= start - 2e-4) & (stations <= end + 2e-4)]


def swing(points: Floats) -> float:
    """The angle that holds all of a line's headings, in radians. A spiral's is over a full turn.

    >>> round(np.degrees(swing(np.array([(0.0, 0), (9, 0), (9, 9), (0, 18)]))).item())
    135
    """
    return measure_swing(np.asarray(points, np.float64))


def bends(points: Floats, tolerance: float = 1e-8) -> Flags:
    """Which points do not lie on a straight line between their neighbours, in every column.

    One does if no column's rate of change differs by more than `tolerance` there.
    """
    stations, bent = stations_of(points), np.ones(len(points), bool)
    flag_bends(points, stations, tolerance, bent)
    return bent


def runs_between(line: Run, gaps: Sequence[tuple[float, float]]) -> list[Run]:
    """The parts of a line that `gaps` leave, cut off square at each gap."""
    if not gaps:
        return [line]
    points = with_points_at(line.points, [station for gap in gaps for station in gap])
    stations = stations_of(points)
    middles = (stations[:-1] + stations[1:]) / 2
    kept = ~np.any([(middles > start) & (middles < end) for start, end in gaps], axis=0)
    if kept.all():
        return [line]
    if line.closed:  # start in a gap, so that no run is cut where the loop closes
        turn = int(np.argmin(kept))
        points, kept = looped(np.roll(points[:-1], -turn, axis=0)), np.roll(kept, -turn)
    return [
        Run(
            points[start : stop + 1],
            closed=False,
            square=(
                bool(start > 0 or line.square[0]),
                bool(stop < len(kept) or line.closed or line.square[1]),
            ),
        )
        for start, stop in flagged_runs(kept)
        if np.ptp(points[start : stop + 1, :2], axis=0).any()
    ]
