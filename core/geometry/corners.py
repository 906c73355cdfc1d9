"""Round the corners of a line that was drawn as straight pieces.

A corner is cut by an arc that touches both of its edges. The line gets the polygon that encloses
that arc, and not points on it. So a gentle corner stays the one point that it was, and two arcs
that meet on an edge need no point between them.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, count_off

#: The most that a rounded line turns at one point.
_STEP = math.radians(7.5)
#: A line that turns back on itself more sharply than this has no room for an arc.
_REVERSAL = math.radians(179.99)


class Rounded(NamedTuple):
    #: (m, 2). A closed line ends with its first point.
    plan: Floats
    #: (n, 2): for each point of the old line, the middle of its arc.
    apexes: Floats
    #: (n,): the stations of those on the new line.
    stations: Floats


def round_corners(plan: Floats, leeway: float, *, closed: bool) -> Rounded:
    """Round an (n, 2) line as widely as its edges allow, but pass no corner by over `leeway`.

    A closed line ends with its first point, and starts afterwards at that corner's apex.

    >>> corner = np.array([(0.0, 0), (50, 0), (50, 50)])
    >>> round_corners(corner, 2**0.5, closed=False).apexes.round(1).tolist()
    [[0.0, 0.0], [49.0, 1.0], [50.0, 50.0]]
    """
    is_new = np.append(True, np.diff(plan, axis=0).any(axis=1))
    corners = plan[is_new]
    steps = np.diff(corners, axis=0)
    lengths, headings = np.hypot(*steps.T), np.arctan2(steps[:, 1], steps[:, 0])
    before, after = (-1, 0) if closed else (0, -1)
    arriving = np.append(headings[before], headings)
    turns = (np.append(headings, headings[after]) - arriving + np.pi) % (2 * np.pi) - np.pi
    turns[np.abs(turns) > _REVERSAL] = 0

    # Two corners share the edge between them so that their arcs have the same radius.
    tangents = np.tan(np.abs(turns) / 2)
    fitting = lengths / np.maximum(tangents[:-1] + tangents[1:], 1e-9)
    radii = np.minimum(np.append(fitting[before], fitting), np.append(fitting, fitting[after]))
    radii = np.minimum(radii, leeway / np.maximum(np.hypot(1, tangents) - 1, 1e-9))

    counts = np.maximum(np.ceil(np.abs(turns) / _STEP), 1).astype(np.intp)
    owner, rank = count_off(counts)
    turn, radius, heading = turns[owner], radii[owner], arriving[owner]
    swept, outer = np.abs(turn) * (rank + 0.5) / counts[owner], 1 / np.cos(turn / counts[owner] / 2)
    ahead = radius * (outer * np.sin(swept) - tangents[owner])
    aside = radius * (1 - outer * np.cos(swept)) * np.sign(turn)
    cos, sin = np.cos(heading), np.sin(heading)
    moves = np.column_stack([ahead * cos - aside * sin, ahead * sin + aside * cos])
    points = corners[owner] + moves * (counts[owner] > 1)[:, None]

    # An apex is the middle point of its corner, or lies halfway between the middle two.
    first = counts.cumsum() - counts
    middle = np.array([first + (counts - 1) // 2, first + counts // 2])
    along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    apexes, stations = points[middle].mean(axis=0), along[middle].mean(axis=0)
    points = np.vstack([apexes[0], points[middle[0, 0] + 1 : middle[1, -1]], apexes[-1]])
    old = is_new.cumsum() - 1
    return Rounded(points, apexes[old], stations[old] - stations[0])
