"""Lines as (n, k) arrays: x, y, and whatever else varies along them."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, Indices, counted_off, flagged_runs
from .edges import Run, in_ticks, stations_of

#: A line is never divided into more pieces than this, however fine the grid.
_MOST_PIECES = 20_000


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
    edge, part = _divisions(np.diff(stations_of(points)), spacing)
    start = points.take(edge, axis=0)
    between = start + part[:, None] * (points.take(edge + 1, axis=0) - start)
    return np.concatenate([between, points[-1:]])


def divided_stations(stations: Floats, spacing: float) -> Floats:
    """The stations of a line once it is `divided`. Its own points keep theirs to the bit."""
    lengths = np.diff(stations)
    edge, part = _divisions(lengths, spacing)
    return np.append(stations[edge] + in_ticks(part * lengths[edge]), stations[-1])


def _divisions(lengths: Floats, spacing: float) -> tuple[Indices, Floats]:
    """For each new point, its edge and how far along that it lies, from 0 to 1."""
    counts = np.ceil(lengths / max(spacing, lengths.sum() / _MOST_PIECES)).astype(np.intp)
    edge, rank = counted_off(counts)
    return edge, rank / counts[edge]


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
    points = with_points_at(points, [start, end])
    stations = stations_of(points)
    return points[(stations >= start - 2e-4) & (stations <= end + 2e-4)]


def thinned(points: Floats, spacing: float, tolerance: float) -> Floats:
    """The line with about one point in each `spacing`, where no column moves over `tolerance`."""
    stations = stations_of(points)
    kept = np.diff(np.floor(stations / spacing), prepend=-1) > 0
    kept[-1] = True
    chords = np.column_stack([np.interp(stations, stations[kept], each[kept]) for each in points.T])
    off = np.maximum.reduceat(np.abs(chords - points).max(axis=1), np.flatnonzero(kept))
    return np.asarray(points[kept | (off > tolerance)[np.cumsum(kept) - 1]])


def swing(points: Floats) -> float:
    """The angle that holds all of a line's headings, in radians. A spiral's is over a full turn.

    >>> round(np.degrees(swing(np.array([(0.0, 0), (9, 0), (9, 9), (0, 18)]))).item())
    135
    """
    steps = np.diff(points[:, 0] + 1j * points[:, 1])
    steps = steps[steps != 0]
    headings = np.cumsum(np.angle(steps[1:] * steps[:-1].conj()))
    return float(headings.max(initial=0) - headings.min(initial=0))


def bends(points: Floats, tolerance: float = 1e-6) -> Flags:
    """Which points do not lie on a straight line between their neighbours, in every column."""
    stations = stations_of(points)
    rates = np.diff(points, axis=0) / np.diff(stations)[:, None]
    bent = np.abs(np.diff(rates, axis=0)).max(axis=1, initial=0) * stations[-1] > tolerance
    return np.concatenate([[True], bent, [True]])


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
