"""Contours of a terrain with surfaces, which bend round its banks and run along its walls.

The cells that sharp edits reach are cut as the tiles' are, and traced triangle by triangle. The
rest are traced as a grid, and the pieces are joined.
"""

from collections.abc import Iterator

import numpy as np
import shapely

from ..arrays import Floats
from ..field.grid import Window
from ..meshing.breaklines import tracing as tracing_edges
from ..meshing.cells import Cells
from ..meshing.cutting import Aim, Cutter
from ..meshing.outlines import NO_SEGMENTS
from ..meshing.shown import BARE, PAVING, SHALLOWS, WATER, Shown
from ..progress import as_part, report
from .contours import height_of, require_few, tracing
from .heightfield import Heightfield

_STAGE = "Tracing contours"


def tracing_sharp(shown: Shown, field: Heightfield, interval: float) -> list[Floats]:
    """As `tracing`. `field` has the heights that are shown at the samples."""
    grid, precision = field.grid, shown.precision
    lattice = grid.samples(grid.whole)
    cells, known = Cells(lattice.xs, lattice.ys), ~np.isnan(field.heights)
    wanted = cells.meeting(shown.region.grown(precision.spacing))
    wanted &= known[:-1, :-1] & known[:-1, 1:] & known[1:, :-1] & known[1:, 1:]
    windows, is_cut = list(cells.batches(wanted, precision)), np.zeros(wanted.size, bool)
    found, aim = [np.empty((0, 2, 3))], Aim((BARE, PAVING, WATER, SHALLOWS))
    for done, window in enumerate(windows):
        some, (south, north, west, east) = wanted[window.slices], window
        soft = shown.soft_ground.read(Window(south, north + 1, west, east + 1))
        base, numbers, _ = cells.base(window, some, soft, np.zeros(soft.shape, bool))
        around = cells.region_of(window, some).grown(2 * precision.spacing)
        edges = tracing_edges(shown, around)
        cut = Cutter(shown, edges, NO_SEGMENTS, aim).cutting(base)
        is_cut[numbers[cut.faces]] = True
        found.append(_segments(cut.points[cut.triangles], interval))
        require_few(sum(map(len, found)), interval)
        report(_STAGE, (done + 1) / len(windows) / 2)
    with as_part(_STAGE, 1, 2):
        lines = tracing(field, interval, is_cut.reshape(wanted.shape))
    joined: list[Floats] = []
    for level in _by_level(lines, np.concatenate(found), precision.lattice / 10):
        merged = shapely.line_merge(shapely.multilinestrings(level), directed=True)
        joined += (shapely.get_coordinates(it, include_z=True) for it in shapely.get_parts(merged))
        report(_STAGE, 1.0)
    return joined


def _segments(triangles: Floats, interval: float) -> Floats:
    """Where levels cross (n, 3, 3) triangles, as (m, 2, 3), with the higher ground on the left."""
    # Heights are compared in float32, as the grid's are.
    heights = triangles[..., 2].astype(np.float32)
    low, high = (each(axis=1).astype(np.float64) / interval for each in (heights.min, heights.max))
    first, last = np.ceil(low - 1e-6 * np.abs(low)), np.floor(high + 1e-6 * np.abs(high))
    require_few(float((last - first + 1).sum()), interval)
    counts = (last - first + 1).astype(np.intp)
    which = np.arange(len(counts)).repeat(counts)
    numbers = first[which] + np.arange(len(which)) - (np.cumsum(counts) - counts)[which]
    numbers, inverse = np.unique(numbers, return_inverse=True)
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


def _by_level(lines: list[Floats], segments: Floats, step: float) -> Iterator[np.ndarray]:
    """Shapely's lines for each level, from the lowest up. Rounded to `step`, their ends meet."""
    lengths = np.array([*map(len, lines), *[2] * len(segments)], np.intp)
    if not len(lengths):
        return
    points = np.concatenate([*lines, segments.reshape(-1, 3)])
    points[:, :2] = np.rint(points[:, :2] / step) * step
    pieces = shapely.linestrings(points, indices=np.arange(len(lengths)).repeat(lengths))
    heights = points[np.cumsum(lengths) - 1, 2]
    order = np.argsort(heights, kind="stable")
    yield from np.split(pieces[order], np.flatnonzero(np.diff(heights[order])) + 1)
