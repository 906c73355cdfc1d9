"""Lines of equal height.

They are traced across the same two triangles a cell that Blender draws, so they lie on the mesh.
On a terrain with surfaces, the cells that sharp edits reach are cut as the tiles' are, and traced
triangle by triangle. So there the contours bend round banks and run along walls.

A *level* is a whole number, and its contour lies at that multiple of the interval.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from .arrays import Flags, Floats, Heights, Indices, count_off, round_down
from .checks import LARGEST, as_numbers
from .errors import EarthworksError
from .field.grid import Window
from .meshing.breaklines import trace_lines
from .meshing.cells import CellGrid
from .meshing.cutter import CutOptions, Cutter
from .meshing.mesh import NO_SEGMENTS, flag_cells
from .meshing.true_terrain import BARE, PAVING, SHALLOWS, WATER, TrueTerrain
from .progress import as_part, report
from .terrain.heightfield import Heightfield

#: More points than this come of a mistyped interval, and would fill the memory.
_MOST_POINTS = 20_000_000
#: With no interval given, there are at most this many levels.
_USUAL_LEVELS = 40
_STAGE = "Tracing contours"


def contours(field: Heightfield, *, interval: float | None = None) -> list[Floats]:
    """The contours at each multiple of `interval`, as (n, 3) lines, from the lowest up.

    Each has the higher ground on its left. A closed one ends with its first point; the others end
    at the border, or where there is no data. With no `interval`, a round one is chosen.

    >>> contours(Heightfield([[1, 1], [5, 5]], cell_size=4.0), interval=4)[0].tolist()
    [[0.0, 3.0, 4.0], [3.0, 3.0, 4.0], [4.0, 3.0, 4.0]]
    """
    return trace_grid(field, interval)


def choose_interval(field: Heightfield, interval: float | None, unit: float = 1.0) -> float:
    """Check a given interval. With none, choose one that is round when multiplied by `unit`."""
    if not isinstance(field, Heightfield):
        raise EarthworksError(f"Contours need a Heightfield, not a {type(field).__name__}")
    if interval is None:
        low, high = (float(each.reduce(field.heights, axis=None)) for each in (np.fmin, np.fmax))
        return round_down(2.5 * (high - low) * unit / _USUAL_LEVELS) / unit if high > low else 1.0
    given = as_numbers(interval, "interval")
    if given.shape or not 1 / LARGEST < given < LARGEST:
        raise EarthworksError(f"interval must be a length above zero, not {interval!r}")
    return float(given)


def trace_grid(
    field: Heightfield, interval: float | None, left_out: Flags | None = None
) -> list[Floats]:
    """As `contours`. `left_out` has a flag for each cell, as (rows - 1, cols - 1)."""
    interval = choose_interval(field, interval)
    heights = field.heights
    cells, first, last = _find_crossed_cells(heights, interval, left_out)
    lines: list[Floats] = []
    # A cell waits for its first level, and is dropped after its last.
    active, taken, level = np.empty(0, np.intp), 0, 0
    while taken < len(cells) or len(active):
        level = level + 1 if len(active) else int(first[taken])
        taken, before = int(first.searchsorted(level, "right")), taken
        active = np.concatenate([active, np.arange(before, taken)])
        height = _height_of(level, interval)
        edges, lengths = _chain_edges(*_find_crossed_edges(heights, cells[active], height))
        points = _locate_crossings(edges, heights, height)
        points[:, :2] = points[:, :2] * field.cell_size + field.origin
        for line in np.split(points, np.cumsum(lengths)[:-1]) if lengths else ():
            # Several edges meet at a sample that lies just at the level.
            distinct = line[np.append(True, np.diff(line, axis=0).any(axis=1))]
            if len(distinct) > 1:
                lines.append(distinct)
        active = active[last[active] > level]
        report(_STAGE, taken / len(cells))
    return lines


def _height_of(level: float, interval: float) -> float:
    """Return a level's height, without the noise in its last digits."""
    return float(f"{level * interval:.14g}")


def _require_few(points: float, interval: float) -> None:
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


def _find_levels(low: Floats, high: Floats) -> tuple[Floats, Floats]:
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
        first, last = _find_levels(low, high)
        crossed = (first <= last) & (low < high)
        if left_out is not None:
            crossed &= ~left_out[row : row + 256]
        count += 2 * float((last - first + 1)[crossed].sum())
        _require_few(count, interval)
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


def trace_sharp(terrain: TrueTerrain, field: Heightfield, interval: float) -> list[Floats]:
    """As `contours`, for a terrain with surfaces. `field` has the heights at its samples."""
    grid, precision = field.grid, terrain.precision
    samples = grid.samples(grid.whole)
    cells = CellGrid(samples.xs, samples.ys)
    wanted = cells.flag_meeting(terrain.region.grow(precision.spacing))
    wanted &= ~flag_cells(np.isnan(field.heights))
    windows, is_cut = list(cells.batches(wanted, precision)), np.zeros(wanted.size, bool)
    found, options = [np.empty((0, 2, 3))], CutOptions((BARE, PAVING, WATER, SHALLOWS))
    for done, window in enumerate(windows):
        some, (south, north, west, east) = wanted[window.slices], window
        soft = terrain.soft_ground.read(Window(south, north + 1, west, east + 1))
        parents, numbers, _ = cells.parents(window, some, soft, np.zeros(soft.shape, bool))
        around = cells.region_of(window, some).grow(2 * precision.spacing)
        cut = Cutter(terrain, trace_lines(terrain, around), NO_SEGMENTS, options).cut(parents)
        is_cut[numbers[cut.faces]] = True
        found.append(_cross_triangles(cut.points[cut.triangles], interval))
        _require_few(sum(map(len, found)), interval)
        report(_STAGE, (done + 1) / len(windows) / 2)
    with as_part(_STAGE, 1, 2):
        lines = trace_grid(field, interval, is_cut.reshape(wanted.shape))
    joined: list[Floats] = []
    for level in _group_by_level(lines, np.concatenate(found), precision.snap / 10):
        merged = shapely.line_merge(shapely.multilinestrings(level), directed=True)
        joined += (shapely.get_coordinates(it, include_z=True) for it in shapely.get_parts(merged))
        report(_STAGE, 1.0)
    return joined


def _cross_triangles(triangles: Floats, interval: float) -> Floats:
    """Return the (m, 2, 3) contours across (n, 3, 3) triangles, higher ground on the left."""
    # Heights are compared in float32, as the grid's are.
    heights = triangles[..., 2].astype(np.float32)
    low, high = (each(axis=1).astype(np.float64) / interval for each in (heights.min, heights.max))
    first, last = _find_levels(low, high)
    _require_few(float((last - first + 1).sum()), interval)
    which, rank = count_off((last - first + 1).astype(np.intp))
    numbers, inverse = np.unique(first[which] + rank, return_inverse=True)
    levels = np.array([_height_of(each, interval) for each in numbers.tolist()])[inverse]
    above = heights[which] >= levels.astype(np.float32)[:, None]
    following, ends = np.roll(above, -1, axis=1), []
    for crossed in above & ~following, ~above & following:
        row, corner = np.nonzero(crossed)
        corners, level = (corner, (corner + 1) % 3), levels[row]
        start, end = (triangles[which[row], each, :2] for each in corners)
        one, two = (heights[which[row], each].astype(np.float64) for each in corners)
        share = (level.astype(np.float32) - one) / (two - one)
        ends.append(np.column_stack([start + (end - start) * share[:, None], level]))
    return np.stack(ends, axis=1)


def _group_by_level(lines: list[Floats], segments: Floats, step: float) -> Iterator[np.ndarray]:
    """Yield each level's Shapely lines, from the lowest up, rounded so that their ends meet."""
    lengths = np.array([*map(len, lines), *[2] * len(segments)], np.intp)
    if not len(lengths):
        return
    points = np.concatenate([*lines, segments.reshape(-1, 3)])
    points[:, :2] = np.rint(points[:, :2] / step) * step
    pieces = shapely.linestrings(points, indices=np.arange(len(lengths)).repeat(lengths))
    heights = points[np.cumsum(lengths) - 1, 2]
    order = np.argsort(heights, kind="stable")
    yield from np.split(pieces[order], np.flatnonzero(np.diff(heights[order])) + 1)
