"""Trace lines of equal value across the two triangles of each cell of a grid.

A *level* is a whole number, and its lines lie at that multiple of the interval.
"""

from collections.abc import Iterator

import numpy as np

from ..arrays import Flags, Floats, Heights, Indices
from ..errors import EarthworksError
from .grid import Grid

#: More points than this come of a mistyped interval, and would fill the memory.
_MOST_POINTS = 20_000_000


def trace_levels(
    heights: Heights, grid: Grid, interval: float, left_out: Flags | None = None
) -> Iterator[tuple[list[Floats], float]]:
    """Yield each level's (n, 3) lines, from the lowest up, and the share of the work that is done.

    A line has the higher ground on its left. `left_out` has a flag for each cell.
    """
    cells, first, last = _find_crossed_cells(heights, interval, left_out)
    # A cell waits for its first level, and is dropped after its last.
    active, taken, level = np.empty(0, np.intp), 0, 0
    while taken < len(cells) or len(active):
        level = level + 1 if len(active) else int(first[taken])
        taken, before = int(first.searchsorted(level, "right")), taken
        active = np.concatenate([active, np.arange(before, taken)])
        height = height_of(level, interval)
        edges, lengths = _chain_edges(*_find_crossed_edges(heights, cells[active], height))
        points = _locate_crossings(edges, heights, height)
        points[:, :2] = points[:, :2] * grid.cell_size + grid.origin
        lines = []
        for line in np.split(points, np.cumsum(lengths)[:-1]) if lengths else ():
            # Several edges meet at a sample that lies just at the level.
            distinct = line[np.append(True, np.diff(line, axis=0).any(axis=1))]
            if len(distinct) > 1:
                lines.append(distinct)
        active = active[last[active] > level]
        yield lines, taken / len(cells)


def height_of(level: float, interval: float) -> float:
    """Return a level's height, without the noise in its last digits."""
    return float(f"{level * interval:.14g}")


def require_few(points: float, interval: float) -> None:
    if points > _MOST_POINTS:
        raise EarthworksError(
            f"Contours every {interval:g} would have over {_MOST_POINTS:,} points. "
            "Give a larger interval"
        )


def find_levels(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Return the first and last level within ranges of height / interval, allowing for rounding."""
    return np.ceil(low - 1e-6 * np.abs(low)), np.floor(high + 1e-6 * np.abs(high))


def _find_crossed_cells(
    heights: Heights, interval: float, left_out: Flags | None
) -> tuple[Indices, Indices, Indices]:
    """Return the cells that a contour may cross, and the first and last level of each.

    A cell is the flat index of its south-west sample. They are sorted by their first level.
    """
    rows, cols = heights.shape
    found, count = [np.empty((3, 0), np.intp)], 0.0
    for row in range(0, rows - 1, 256):
        part = heights[row : row + 257].astype(np.float64) / interval
        corners = np.stack([part[:-1, :-1], part[:-1, 1:], part[1:, :-1], part[1:, 1:]])
        low, high = np.fmin.reduce(corners), np.fmax.reduce(corners)
        first, last = find_levels(low, high)
        crossed = (first <= last) & (low < high)
        if left_out is not None:
            crossed &= ~left_out[row : row + 256]
        count += 2 * float((last - first + 1)[crossed].sum())
        require_few(count, interval)
        down, across = np.nonzero(crossed)
        found.append(
            np.array([(row + down) * cols + across, first[crossed], last[crossed]], np.intp)
        )
    every = np.concatenate(found, axis=1)
    cells, firsts, lasts = every[:, np.argsort(every[1], kind="stable")]
    return cells, firsts, lasts


def _find_crossed_edges(heights: Heights, cells: Indices, height: float) -> tuple[Indices, Indices]:
    """Return the edges by which a contour enters and leaves each triangle of some cells.

    An edge is 3 × the index of its first sample, plus 0 if it runs east, 1 north, 2 north-east.
    """
    cols = heights.shape[1]
    # Anticlockwise. Edge k runs from corner k to the next.
    corners = cells[:, None, None] + np.array([(0, 1, cols + 1), (0, cols + 1, cols)])
    edges = 3 * cells[:, None, None] + np.array([(0, 4, 2), (2, 3 * cols, 1)])
    values = heights[np.divmod(corners, cols)]
    whole = ~np.isnan(values).any(axis=2)
    # In float32, so that a pad which is made at a level counts as lying just at it.
    high, edges = values[whole] >= np.float32(height), edges[whole]
    following = np.roll(high, -1, axis=1)
    return edges[high & ~following], edges[~high & following]


def _chain_edges(entries: Indices, exits: Indices) -> tuple[Indices, list[int]]:
    """Return the edges in order, line by line, and how many each line has."""
    onward = dict(zip(entries.tolist(), exits.tolist(), strict=True))
    edges: list[int] = []
    lengths = []
    for edge in (*np.setdiff1d(entries, exits, True).tolist(), *onward):  # open lines first
        if edge in onward:
            before, at = len(edges), edge
            while at is not None:
                edges.append(at)
                at = onward.pop(at, None)
            lengths.append(len(edges) - before)
    return np.array(edges, np.intp), lengths


def _locate_crossings(edges: Indices, heights: Heights, height: float) -> Floats:
    """Return where a contour crosses some edges, as rows of (col, row, height)."""
    sample, kind = np.divmod(edges, 3)
    row, col = np.divmod(sample, heights.shape[1])
    east, north = kind != 1, kind != 0
    start, end = heights[row, col].astype(np.float64), heights[row + north, col + east]
    share = (float(np.float32(height)) - start) / (end - start)
    return np.column_stack([col + share * east, row + share * north, np.full(len(row), height)])
