"""Measure a finished line against the rules. No route is handed out that has not passed."""

import numpy as np

from ..arrays import Floats, Places
from ..geometry import lines
from ..geometry.edges import stations_of
from ..resolve.grade_line import steepest
from .rules import Rules
from .site import Lookup, Site


def least_radius(line: Floats) -> float:
    """That of the smallest circle through three points in a row, on the plan."""
    edges = np.diff(line[:, 0] + 1j * line[:, 1])
    turns, chords = np.angle(edges[1:] * edges[:-1].conj()), np.abs(edges[1:] + edges[:-1])
    bend = (2 * np.sin(np.minimum(np.abs(turns), np.pi / 2)) / chords).max(initial=0)
    return float(1 / bend) if bend else np.inf


def other_legs(places: Places, rules: Rules, within: float) -> Places:
    """For each place along a line, the nearest one `within` reach on another leg, or NaN."""
    stations = np.abs(np.diff(places, prepend=places[0])).cumsum()
    found = np.full(len(places), np.nan, dtype=np.complex128)
    for start in range(0, len(places), 128):
        own = slice(start, start + 128)
        middle = places[own].mean()
        reach = np.abs(places[own] - middle).max() + within
        near = np.flatnonzero(np.abs(places - middle) <= reach)
        apart = np.abs(places[own, None] - places[near])
        # Its own leg is about as far by road as it is straight. A half circle is 1.57 times as far.
        along = np.abs(stations[own, None] - stations[near])
        apart[along < 1.5 * apart + rules.gap] = np.inf
        found[own] = np.where(
            apart.min(axis=1) < within, places[near[apart.argmin(axis=1)]], np.nan
        )
    return found


def meets_itself(line: Floats, rules: Rules) -> bool:
    places = lines.divided(line[:, :2], rules.gap / 3) @ np.array([1, 1j])
    return not np.isnan(other_legs(places, rules, rules.gap)).all()


def fault_in(line: Floats, site: Site, rules: Rules) -> str | None:
    """Which rule an (n, 3) line breaks, if any."""
    fine = lines.divided(line, site.grid.cell_size[0] / 2)
    lookup = Lookup(site.grid, fine[:, 0] + 1j * fine[:, 1])
    # A curve is stored in float32, which must not take it over a limit.
    if steepest(stations_of(line), line[:, 2]) > 0.998 * rules.grade:
        return "grade"
    if least_radius(line) < 1.002 * rules.radius:
        return "radius"
    if np.abs(fine[:, 2] - lookup.of(site.heights)).max() > rules.depth:
        return "depth"
    if lookup.of(site.room).min() < -rules.width / 4:
        return "obstacle"
    return "gap" if meets_itself(line, rules) else None
