"""Clouds of points, as lidar and drones make them: thin them, and tell the ground from the rest.

A cloud is thinned as it streams past, to one point in each square of the plan. Whenever there are
too many squares, their side is doubled. So the memory is bounded, and no extent need be known.

The ground is found by opening the cloud's lowest surface with ever wider windows. A roof or a crown
drops at once when the window no longer fits on it, whereas a ridge is only shaved a little each
time.
"""

import math
from collections.abc import Callable, Iterable

import numpy as np

from ..arrays import Flags, Floats, Heights
from ..geometry.meshes import flag_outliers
from ..geometry.region import Rect
from ..progress import checkpoint
from ..terrain.heightfield import Heightfield
from .ground import blur
from .scatter import Scatter
from .voids import fill_voids

#: In metres: half the width of the widest roof, and the roughness that still counts as ground.
_WIDEST, _ROUGHNESS = 24.0, 0.3
#: Each window may shave ground by this share of a cell, as on a ridge; and by this share of its
#: reach, as on a knoll.
_RIDGE, _KNOLL = 0.6, 0.1
#: A point that lies so many metres below all those around it is an echo.
_ECHO = 1.0
#: The ground is found this many times, each with the trend of the last.
_ROUNDS = 3
#: The lowest surface has at most this many cells.
_MOST_CELLS = 2_000_000


def thin_cloud(chunks: Iterable[Floats], side: float, most: int, *, lowest: bool = False) -> Floats:
    """Return a point for each square that holds some of the (n, 3) chunks: their mean, or lowest.

    The squares' side is the least of `side` times 1, 2, 4 and so on that gives at most `most`.
    """
    kept, counts = np.empty((0, 3)), np.empty(0)
    for chunk in filter(len, chunks):
        kept, counts = np.concatenate([kept, chunk]), np.append(counts, np.ones(len(chunk)))
        kept, counts = _merge(kept, counts, side, lowest)
        while len(kept) > most:
            side *= 2
            kept, counts = _merge(kept, counts, side, lowest)
    return kept


def _merge(points: Floats, counts: Floats, side: float, lowest: bool) -> tuple[Floats, Floats]:
    """Merge the points of each square, where each stands for `counts` of the cloud's."""
    checkpoint()
    col, row = (np.floor(points[:, axis] / side).astype(np.int64) for axis in (0, 1))
    squares = (row << 32) + col
    order = np.argsort(squares, kind="stable")  # which is quick on the part that is sorted already
    squares, counts = squares[order], counts[order]
    starts = np.flatnonzero(np.append(True, squares[1:] != squares[:-1]))
    totals = np.add.reduceat(counts, starts)
    if lowest:
        heights = points[order, 2]
        least = np.minimum.reduceat(heights, starts).repeat(np.diff(starts, append=len(order)))
        found = np.flatnonzero(heights == least)
        return points[order[found[np.searchsorted(found, starts)]]], totals
    sums = [np.add.reduceat(points[order, axis] * counts, starts) for axis in range(3)]
    return np.column_stack(sums) / totals[:, None], totals


def find_ground(points: Floats) -> Flags:
    """Flag those of (n, 3) points, in metres, that lie on the ground."""
    found = ~flag_outliers(points)
    if len(points) and min(Rect.around(points[found]).size):
        found[found] = _flag_low(points[found])
    return found


def _flag_low(points: Floats) -> Flags:
    bounds = Rect.around(points)
    cell = max(1.0, 1.5 * Scatter(points).gap, math.sqrt(math.prod(bounds.size) / _MOST_CELLS))
    col, row = ((points[:, :2] - bounds[:2]) / cell).astype(np.intp).T
    heights = points[:, 2].astype(np.float32)
    floor = np.full((row.max() + 1, col.max() + 1), np.inf, np.float32)
    np.minimum.at(floor, (row, col), heights)
    floor[np.isinf(floor)] = np.nan
    # An echo lies below the ground's own pits too, such as the gaps between crowns.
    surface = _fill(floor)
    trend = _find_trend(surface, cell)
    floor[floor - trend < -_open(-_open(surface - trend, 1), 2) - _ECHO] = np.nan
    rest = surface = _fill(floor)
    for _ in range(_ROUNDS):
        trend = _find_trend(rest, cell)
        rest = _fill(np.where(_flag_raised(surface - trend, cell), np.nan, floor - trend)) + trend
    # The openings take some ground too, such as the rims of cliffs. It lies close to what is left.
    above, fall = heights - rest[row, col], _open(_measure_fall(rest), 2)[row, col]
    return np.asarray((above > -_ECHO) & (above < _ROUGHNESS + fall))


def _fill(surface: Heights) -> Heights:
    return fill_voids(Heightfield(surface)).heights


def _find_trend(surface: Heights, cell: float) -> Heights:
    """Return the lie of the land. With that taken off, a house on a hillside stands on the flat."""
    reach = math.ceil(_WIDEST / 2 / cell)
    padded = np.pad(surface.astype(np.float64), 2 * reach, mode="reflect", reflect_type="odd")
    return blur(padded, reach)[2 * reach : -2 * reach, 2 * reach : -2 * reach].astype(np.float32)


def _flag_raised(surface: Heights, cell: float) -> Flags:
    """Flag the cells that one of the openings lowers at once."""
    widest, raised = math.ceil(_WIDEST / cell), np.zeros(surface.shape, dtype=bool)
    for reach in range(1, widest + 1):
        checkpoint()
        opened = _open(surface, reach)
        raised |= surface - opened > _ROUGHNESS + (_KNOLL * reach + _RIDGE) * cell
        surface = opened
    return raised


def _measure_fall(surface: Heights) -> Heights:
    """Return how far a surface falls across each cell."""
    return (_spread(surface, 1, np.maximum) - _spread(surface, 1, np.minimum)) / 2


def _open(surface: Heights, reach: int) -> Heights:
    """Cut off whatever is too narrow to hold a square of 2 * `reach` + 1 cells."""
    return _spread(_spread(surface, reach, np.minimum), reach, np.maximum)


def _spread(values: Heights, reach: int, pick: Callable[[Heights, Heights], Heights]) -> Heights:
    """Return the least or the greatest value within `reach` rows and columns of each."""
    values = np.pad(values, reach, mode="edge")
    for _ in range(2):
        width = 1
        while step := min(width, 2 * reach + 1 - width):
            values, width = pick(values[step:], values[:-step]), width + step
        values = values.T
    return values
