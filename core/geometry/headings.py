"""The way that a line heads, as the smooth curve that its points stand for would."""

import numpy as np

from ..arrays import Floats
from .lines import measure_stations

#: Edges that are shorter than this join repeated points, and have no heading.
_SHORTEST_EDGE = 1e-4


def measure_headings(points: Floats, wanted: Floats, reach: float, *, closed: bool) -> Floats:
    """Return a line's headings at the `wanted` stations, in radians anticlockwise from east.

    Each corner's turn is spread to the middles of its two edges, but no further than `reach`. So
    points on a circle turn at an even rate, however they are spaced. The headings never jump by a
    full turn. Past its ends an open line runs straight on, and a closed one goes round again.

    >>> corner = np.array([(0.0, 0), (10, 0), (10, 10)])
    >>> np.degrees(measure_headings(corner, np.array([5.0, 10, 15]), 2.0, closed=False)).tolist()
    [0.0, 45.0, 90.0]
    """
    stations, steps = measure_stations(points), np.diff(points[:, :2], axis=0)
    is_edge = np.diff(stations) >= min(_SHORTEST_EDGE, np.diff(stations).max())
    starts, ends, (east, north) = stations[:-1][is_edge], stations[1:][is_edge], steps[is_edge].T
    spreads = np.minimum((ends - starts) / 2, reach)
    knots = np.column_stack([starts + spreads, ends - spreads]).ravel()
    headings = np.arctan2(north, east).repeat(2)
    if not closed:
        return np.asarray(np.interp(wanted, knots, np.unwrap(headings)))
    lap = stations[-1]
    knots = np.concatenate([knots[-1:] - lap, knots, knots[:1] + lap])
    headings = np.unwrap(np.concatenate([headings[-1:], headings, headings[:1]]))
    laps, wanted = np.divmod(wanted, lap)
    return np.asarray(np.interp(wanted, knots, headings) + laps * (headings[-1] - headings[1]))
