"""A route as a smooth chain of cubic Béziers, and how to draw one through a line."""

import numpy as np

from ..arrays import Floats, Places, directions
from ..geometry import splines
from ..geometry.edges import stations_of

#: The columns of a knot. A handle's length is a third of its segment's chord, times e to the power
#: of the value in BACK or ON. Both handles of a knot share its heading and its grade.
X, Y, Z, HEADING, GRADE, BACK, ON = range(7)
#: The edges that each segment is drawn with.
RESOLUTION = 20
_T = np.linspace(0, 1, RESOLUTION + 1)
#: From the four control points to the place at each sample, and its first two derivatives.
_POWERS = np.array([[1, 0, 0, 0], [-3, 3, 0, 0], [3, -6, 3, 0], [-1, 3, -3, 1]], dtype=float)
_BASES = [
    np.array([np.polyval(np.polyder(column[::-1], order), _T) for column in _POWERS.T])
    for order in range(3)
]


def controls(start: Floats, end: Floats) -> tuple[Places, Floats]:
    """The four control points between knots, on the plan and in height, along a last axis."""
    here, there = start[..., X] + 1j * start[..., Y], end[..., X] + 1j * end[..., Y]
    third = np.abs(there - here) / 3
    on, back = third * np.exp(start[..., ON]), third * np.exp(end[..., BACK])
    out = here + on * directions(start[..., HEADING])
    home = there - back * directions(end[..., HEADING])
    low, high = start[..., Z], end[..., Z]
    heights = low, low + on * start[..., GRADE], high - back * end[..., GRADE], high
    return np.stack([here, out, home, there], axis=-1), np.stack(heights, axis=-1)


def sampled(control: Places | Floats, order: int = 0) -> Places:
    """Values along segments, or their derivatives, from control points along the last axis."""
    return np.asarray(sum(control[..., [k]] * _BASES[order][k] for k in range(4)))


def reversed_knots(knots: Floats) -> Floats:
    """The same curve from its other end."""
    back = knots[::-1, [X, Y, Z, HEADING, GRADE, ON, BACK]]
    back[:, HEADING] += np.pi
    back[:, GRADE] *= -1
    return back


def bezier_of(knots: Floats) -> Floats:
    """(3, n, 3): the control points, their left handles and their right handles."""
    plan, heights = controls(knots[:-1], knots[1:])
    control, points = np.stack([plan.real, plan.imag, heights], axis=-1), knots[:, : Z + 1]
    left = np.vstack([2 * points[0] - control[0, 1], control[:, 2]])
    right = np.vstack([control[:, 1], 2 * points[-1] - control[-1, 2]])
    return np.array([points, left, right])


def line_of(knots: Floats) -> Floats:
    """The (n, 3) line that Blender draws for the curve."""
    points, left, right = bezier_of(knots)
    return splines.bezier(points, left, right, RESOLUTION, closed=False, straight=True)


def track_of(knots: Floats) -> Floats:
    """Rows of x, y, z and heading along the curve."""
    plan, heights = controls(knots[:-1], knots[1:])
    places, headings = sampled(plan), np.angle(sampled(plan, 1))
    rows = np.stack([places.real, places.imag, sampled(heights).real, headings], axis=-1)
    track = np.vstack([rows[:, :-1].reshape(-1, 4), knots[-1, :GRADE]])
    track[:, HEADING] = np.unwrap(track[:, HEADING])
    return track


def knots_along(track: Floats, stops: Places, grade: float, tolerance: float) -> Floats:
    """Few knots whose curve stays within `tolerance` of a track, with one at each stop."""
    stations, places = stations_of(track), track[:, X] + 1j * track[:, Y]
    every = np.zeros((len(track), 7))
    every[:, :GRADE] = track
    every[:, GRADE] = np.gradient(track[:, Z], stations).clip(-grade, grade)
    held = np.flatnonzero(np.isin(places, stops))
    chosen = [0]
    while (first := chosen[-1]) < len(track) - 1:
        limit = min(int(held[held > first].min(initial=len(track) - 1)), first + 150)
        ends = np.arange(first + 1, limit + 1)
        pairs = every[np.array([np.full_like(ends, first), ends])]
        pairs[0, :, ON] = pairs[1, :, BACK] = _round_handles(*pairs)
        plan, heights = controls(*pairs)
        curve = sampled(plan)
        run = np.abs(np.diff(curve, prepend=curve[:, :1])).cumsum(axis=1)
        wanted = stations[first] + run / run[:, -1:] * (stations[ends, None] - stations[first])
        aside = np.abs(curve - np.interp(wanted, stations, places))
        above = np.abs(sampled(heights) - np.interp(wanted, stations, track[:, Z]))
        turned = np.abs(track[ends, HEADING] - track[first, HEADING])
        fits = ((aside + 2 * above).max(axis=1) < tolerance) & (turned < 2.1)
        end = int(ends[fits].max(initial=first + 1))
        # Leave no sliver before a knot that has to be there.
        if end < limit and stations[limit] - stations[end] < (stations[end] - stations[first]) / 4:
            end = max(
                int(stations.searchsorted((stations[first] + stations[limit]) / 2)), first + 1
            )
        chosen.append(end)
    knots = every[chosen]
    knots[:-1, ON] = knots[1:, BACK] = _round_handles(knots[:-1], knots[1:])
    return knots


def _round_handles(start: Floats, end: Floats) -> Floats:
    """The handles that make a segment an arc of a circle, if it can be one."""
    turn = (end[:, HEADING] - start[:, HEADING]).clip(-3, 3)
    return np.asarray(-2 * np.log(np.cos(turn / 4)))
