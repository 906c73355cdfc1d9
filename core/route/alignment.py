"""A route as a smooth chain of cubic Béziers, and how to draw one through a line."""

import numpy as np
from numpy.polynomial.polynomial import polyder, polyval

from ..arrays import Flags, Floats
from ..geometry import splines
from ..geometry.lines import stations_of
from ..kernels.route_search import HEADING, X, Y, Z
from ..kernels.route_site import PAVED_COST, Raster
from ..progress import checkpoint
from .site import values_at

#: A knot's columns are X, Y, Z, HEADING and these. A handle's length is a third of its segment's
#: chord, times e to the power of the value in BACK or ON. Both handles of a knot share its heading
#: and its grade.
GRADE, BACK, ON = range(4, 7)
#: The edges that each segment is drawn with.
RESOLUTION = 20
SAMPLES = RESOLUTION + 1
_T = np.linspace(0, 1, SAMPLES)
#: The coefficients of 1, t, t² and t³, from the four control points.
_POWERS = np.array([[1, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]], dtype=float)
#: From the four control points to the position of each sample, and then its first two derivatives.
_BASES = np.vstack([polyval(_T, polyder(_POWERS, order)).T for order in range(3)])


def controls(start: Floats, end: Floats) -> Floats:
    """(..., 4, 3): the control points of the segments between (..., 7) knots."""
    third = np.hypot(end[..., X] - start[..., X], end[..., Y] - start[..., Y]) / 3
    here, there = start[..., : Z + 1], end[..., : Z + 1]
    out = here + _handle(start, third * np.exp(start[..., ON]))
    home = there - _handle(end, third * np.exp(end[..., BACK]))
    return np.stack([here, out, home, there], axis=-2)


def _handle(knots: Floats, length: Floats) -> Floats:
    heading = knots[..., HEADING]
    direction = np.stack([np.cos(heading), np.sin(heading), knots[..., GRADE]], axis=-1)
    return np.asarray(length[..., None] * direction)


def sampled(start: Floats, end: Floats, orders: int = 1) -> Floats:
    """(..., orders * SAMPLES, 3): positions between knots, followed by up to two derivatives."""
    return _BASES[: orders * SAMPLES] @ controls(start, end)


def reversed_knots(knots: Floats) -> Floats:
    """The same curve from its other end."""
    back = knots[::-1, [X, Y, Z, HEADING, GRADE, ON, BACK]]
    back[:, HEADING] += np.pi
    back[:, GRADE] *= -1
    return back


def bezier_of(knots: Floats) -> Floats:
    """(3, n, 3): the control points, their left handles and their right handles."""
    control, points = controls(knots[:-1], knots[1:]), knots[:, : Z + 1]
    left = np.vstack([2 * points[0] - control[0, 1], control[:, 2]])
    right = np.vstack([control[:, 1], 2 * points[-1] - control[-1, 2]])
    return np.array([points, left, right])


def line_of(knots: Floats) -> Floats:
    """The (n, 3) line that Blender draws for the curve."""
    points, left, right = bezier_of(knots)
    return splines.bezier(points, left, right, RESOLUTION, closed=False, straight=True)


def track_of(knots: Floats) -> Floats:
    """Rows of x, y, z and heading along the curve."""
    positions, velocities = np.split(sampled(knots[:-1], knots[1:], 2), 2, axis=1)
    rows = np.dstack([positions, np.arctan2(velocities[..., Y], velocities[..., X])])
    track = np.vstack([rows[:, :-1].reshape(-1, 4), knots[-1, :GRADE]])
    track[:, HEADING] = np.unwrap(track[:, HEADING])
    return track


def least_radius(line: Floats) -> float:
    """That of the smallest circle through three points in a row, on the plan."""
    edges = np.diff(line[:, X] + 1j * line[:, Y])
    turns, chords = np.angle(edges[1:] * edges[:-1].conj()), np.abs(edges[1:] + edges[:-1])
    bend = (2 * np.sin(np.minimum(np.abs(turns), np.pi / 2)) / chords).max(initial=0)
    return float(1 / bend) if bend else np.inf


def at_stops(rows: Floats, stops: Floats) -> Flags:
    """Which rows of a track, or which knots, lie exactly on one of some (n, 2+) stops."""
    return np.isin(rows[:, X] + 1j * rows[:, Y], stops[:, X] + 1j * stops[:, Y])


def knots_along(
    track: Floats, stops: Floats, grade: float, tolerance: float, paved: Raster
) -> Floats:
    """Few knots whose curve stays within `tolerance` of a track, with one at each stop.

    Heights are followed more closely where the ground is `paved`, since a road has to meet it.
    """
    stations, held = stations_of(track), np.flatnonzero(at_stops(track, stops))
    every = np.zeros((len(track), 7))
    every[:, :GRADE] = track
    every[:, GRADE] = np.gradient(track[:, Z], stations).clip(-grade, grade)
    chosen = [0]
    while (first := chosen[-1]) < len(track) - 1:
        limit = min(int(held[held > first].min(initial=len(track) - 1)), first + 150)
        stretch = slice(first, limit + 1)
        end = first + _longest_fit(
            every[stretch], stations[stretch] - stations[first], tolerance, paved
        )
        # Leave no sliver before a knot that has to be there.
        if end < limit and stations[limit] - stations[end] < (stations[end] - stations[first]) / 4:
            end = max(
                int(stations.searchsorted((stations[first] + stations[limit]) / 2)), first + 1
            )
        chosen.append(end)
        checkpoint()
    knots = every[chosen]
    knots[:-1, ON] = knots[1:, BACK] = _round_handles(knots[:-1], knots[1:])
    return knots


def _longest_fit(knots: Floats, stations: Floats, tolerance: float, paved: Raster) -> int:
    """The furthest of some knots that one segment from the first reaches without straying."""
    ends = np.flatnonzero(np.abs(knots[:, HEADING] - knots[0, HEADING]) < 2.1)[1:]
    pairs = knots[np.array([0 * ends, ends])]
    pairs[0, :, ON] = pairs[1, :, BACK] = _round_handles(*pairs)
    curves = sampled(pairs[0], pairs[1])
    # Each sample is compared with the place that lies the same share of the way along the track.
    places = curves[..., X] + 1j * curves[..., Y]
    run = np.abs(np.diff(places, prepend=places[:, :1])).cumsum(axis=1)
    wanted = run / run[:, -1:] * stations[ends, None]
    aside = np.abs(places - np.interp(wanted, stations, knots[:, X] + 1j * knots[:, Y]))
    above = np.abs(curves[..., Z] - np.interp(wanted, stations, knots[:, Z]))
    above *= np.sqrt(1 + PAVED_COST * values_at(paved, curves))
    return int(ends[(aside + 2 * above).max(axis=1) < tolerance].max(initial=1))


def _round_handles(start: Floats, end: Floats) -> Floats:
    """The handles that make a segment an arc of a circle, if it can be one."""
    turn = (end[:, HEADING] - start[:, HEADING]).clip(-3, 3)
    return np.asarray(-2 * np.log(np.cos(turn / 4)))
