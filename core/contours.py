"""Lines of equal height.

They are traced across the same two triangles a cell that Blender draws, so they lie on the mesh.
On a terrain with surfaces, the cells that sharp edits reach are cut as the tiles' are, and traced
triangle by triangle. So there the contours bend round banks and run along walls.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from .arrays import Flags, Floats, count_off, group_equal, round_down
from .checks import LARGEST, as_numbers
from .errors import EarthworksError
from .field.grid import Window
from .field.levels import find_levels, height_of, require_few, trace_levels
from .meshing.breaklines import trace_lines
from .meshing.cells import CellGrid
from .meshing.cutter import CutOptions, Cutter
from .meshing.mesh import NO_SEGMENTS, flag_cells
from .meshing.true_terrain import BARE, PAVING, SHALLOWS, WATER, TrueTerrain
from .progress import as_part, report
from .terrain.heightfield import Heightfield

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
    lines: list[Floats] = []
    for level, done in trace_levels(field.heights, field.grid, interval, left_out):
        lines += level
        report(_STAGE, done)
    return lines


def require_some(lines: Sequence[Floats], interval: float) -> None:
    if not lines:
        raise EarthworksError(
            f"The ground crosses no multiple of {interval:g}. Give a smaller interval"
        )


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
        require_few(sum(map(len, found)), interval)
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
    first, last = find_levels(low, high)
    require_few(float((last - first + 1).sum()), interval)
    which, rank = count_off((last - first + 1).astype(np.intp))
    numbers, inverse = np.unique(first[which] + rank, return_inverse=True)
    levels = np.array([height_of(each, interval) for each in numbers.tolist()])[inverse]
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
    yield from map(pieces.take, group_equal(heights))
