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
from ..geometry.region import Rect
from ..progress import checkpoint
from ..terrain.heightfield import Heightfield
from .voids import fill_voids

#: In metres: half the width of the widest roof, and the roughness that still counts as ground.
_WIDEST, _ROUGHNESS = 24.0, 0.3
#: What a window shaves off the ground may grow by this share of its reach, as a knoll's top does.
_KNOLL = 0.1
#: A point that lies so many metres below all those around it is an echo.
_ECHO = 1.0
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


def find_ground(points: Floats, gap: float) -> Flags:
    """Flag those of (n, 3) points, in metres and about `gap` apart, that lie on the ground."""
    bounds = Rect.around(points)
    cell = max(1.0, 1.5 * gap, math.sqrt(math.prod(bounds.size) / _MOST_CELLS))
    col, row = ((points[:, :2] - bounds[:2]) / cell).astype(np.intp).T
    heights = points[:, 2].astype(np.float32)
    floor = np.full((row.max() + 1, col.max() + 1), np.inf, np.float32)
    np.minimum.at(floor, (row, col), heights)
    floor[np.isinf(floor)] = np.nan
    # The ground's own pits are left, such as the gaps between crowns. An echo lies below them too.
    wide = _open(fill_voids(Heightfield(floor)).heights, 1)
    floor[floor < -_open(-wide, 2) - _ECHO] = np.nan
    surface = fill_voids(Heightfield(floor)).heights

    reaches = range(1, math.ceil(_WIDEST / cell) + 1)
    fall = _measure_fall(_open(surface, len(reaches)), len(reaches))
    raised = np.zeros(floor.shape, dtype=bool)
    for reach in reaches:
        checkpoint()
        opened = _open(surface, reach)
        raised |= surface - opened > _ROUGHNESS + _KNOLL * reach * cell + fall
        surface = opened
    # The openings take some ground too, such as the rims of cliffs. It lies close to what is left.
    rest = fill_voids(Heightfield(np.where(raised, np.nan, floor))).heights
    above = heights - rest[row, col]
    return np.asarray((above > -_ECHO) & (above < _ROUGHNESS + _measure_fall(rest, 0)[row, col]))


def _measure_fall(surface: Heights, reach: int) -> Heights:
    """Return the most that a surface falls across a cell, within `reach` cells of each."""
    fall = (_spread(surface, 1, np.maximum) - _spread(surface, 1, np.minimum)) / 2
    return _spread(fall, reach, np.maximum)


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
