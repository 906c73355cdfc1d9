"""Lines of equal height.

They are traced across the same two triangles a cell that Blender draws, so they lie on the mesh.
"""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, Heights, Indices
from ..checks import LARGEST, as_numbers
from ..errors import EarthworksError
from ..progress import report
from .heightfield import Heightfield

#: More points than this are a slip of the interval, and would fill the memory.
_MOST_POINTS = 20_000_000
#: With no interval given, there are at most so many levels.
_USUAL_LEVELS = 40


def contours(field: Heightfield, *, interval: float | None = None) -> list[Floats]:
    """The contours at each multiple of `interval`, as (n, 3) lines, from the lowest up.

    Each has the higher ground on its left. A closed one ends with its first point; the others end
    at the border, or where there is no data. With no `interval`, a round one is chosen.

    >>> contours(Heightfield([[1, 1], [5, 5]], cell_size=4.0), interval=4)[0].tolist()
    [[0.0, 3.0, 4.0], [3.0, 3.0, 4.0], [4.0, 3.0, 4.0]]
    """
    return tracing(field, interval)


def round_below(length: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is no more than a length.

    >>> round_below(0.34), round_below(50)
    (0.2, 50.0)
    """
    power = math.floor(math.log10(length) + 1e-9)
    steps = (float(f"{digit}e{power}") for digit in (5, 2, 1))
    return next(step for step in steps if step <= length * (1 + 1e-8))


def interval_for(field: Heightfield, interval: float | None, unit: float = 1.0) -> float:
    """The interval that was given, checked, or else one that suits, and is round × `unit`."""
    if not isinstance(field, Heightfield):
        raise EarthworksError(f"Contours need a Heightfield, not a {type(field).__name__}")
    if interval is None:
        low, high = _range_of(field.heights)
        return round_below(2.5 * (high - low) * unit / _USUAL_LEVELS) / unit if high > low else 1.0
    given = as_numbers(interval, "interval")
    if given.shape or not 1 / LARGEST < given < LARGEST:
        raise EarthworksError(f"interval must be a length above zero, not {interval!r}")
    return float(given)


def tracing(
    field: Heightfield, interval: float | None, left_out: Flags | None = None
) -> list[Floats]:
    """`left_out` has a flag for each cell, in rows."""
    interval = interval_for(field, interval)
    heights = field.heights
    cells, first, last = _crossed_cells(heights, interval, left_out)
    lines: list[Floats] = []
    # A cell waits for its first level, and is dropped after its last.
    active, taken, level = np.empty(0, np.intp), 0, 0
    while taken < len(cells) or len(active):
        level = level + 1 if len(active) else int(first[taken])
        taken, before = int(first.searchsorted(level, "right")), taken
        active = np.concatenate([active, np.arange(before, taken)])
        height = height_of(level, interval)
        edges, lengths = _chained(*_crossings(heights, cells[active], height))
        points = _points_on(edges, heights, height)
        points[:, :2] = points[:, :2] * field.cell_size + field.origin
        for line in np.split(points, np.cumsum(lengths)[:-1]) if lengths else ():
            # Several edges meet at a sample that lies just at the level.
            distinct = line[np.append(True, np.diff(line, axis=0).any(axis=1))]
            if len(distinct) > 1:
                lines.append(distinct)
        active = active[last[active] > level]
        report("Tracing contours", taken / len(cells))
    return lines


def height_of(level: float, interval: float) -> float:
    """That multiple of the interval, without the noise in its last digits."""
    return float(f"{level * interval:.14g}")


def require_few(points: float, interval: float) -> None:
    if points > _MOST_POINTS:
        raise EarthworksError(
            f"Contours every {interval:g} would have over {_MOST_POINTS:,} points. "
            "Give a larger interval"
        )


def require_some(lines: Sequence[Floats], interval: float) -> None:
    if not lines:
        raise EarthworksError(
            f"The ground crosses no multiple of {interval:g}. Give a smaller interval"
        )


def _range_of(heights: Heights) -> tuple[float, float]:
    return float(np.fmin.reduce(heights, axis=None)), float(np.fmax.reduce(heights, axis=None))


def _crossed_cells(
    heights: Heights, interval: float, left_out: Flags | None
) -> tuple[Indices, Indices, Indices]:
    """The cells that a level may cross, by their south-west samples, with the first and last such
    level of each. They are in order of the first.
    """
    rows, cols = heights.shape
    found, count = [np.empty((3, 0), np.intp)], 0.0
    for row in range(0, rows - 1, 256):
        part = heights[row : row + 257].astype(np.float64) / interval
        corners = np.stack([part[:-1, :-1], part[:-1, 1:], part[1:, :-1], part[1:, 1:]])
        low, high = np.fmin.reduce(corners), np.fmax.reduce(corners)
        first, last = np.ceil(low - 1e-6 * np.abs(low)), np.floor(high + 1e-6 * np.abs(high))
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


def _crossings(heights: Heights, cells: Indices, height: float) -> tuple[Indices, Indices]:
    """The edges by which a level enters and leaves each triangle of some cells.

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


def _chained(entries: Indices, exits: Indices) -> tuple[Indices, list[int]]:
    """The edges line by line, and how many each line has."""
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


def _points_on(edges: Indices, heights: Heights, height: float) -> Floats:
    """Where a level crosses some edges, as (col, row, height)."""
    sample, kind = np.divmod(edges, 3)
    row, col = np.divmod(sample, heights.shape[1])
    east, north = kind != 1, kind != 0
    start, end = heights[row, col].astype(np.float64), heights[row + north, col + east]
    share = (float(np.float32(height)) - start) / (end - start)
    return np.column_stack([col + share * east, row + share * north, np.full(len(row), height)])
