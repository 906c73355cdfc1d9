"""The ground that a route may use, on square cells: its heights, and what is in the way."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, Heights
from ..field.grid import Grid, Ground, Window
from ..geometry.rect import Rect
from ..kernels.route_site import Raster, Rules, Site, interpolate, resample
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit
from ..resolve.stack import stack_of

#: A site has about this many samples at most.
_MOST_SAMPLES = 1_200_000
#: A stretch along a slope of 45° costs this many more of its length.
_HILLSIDE_COST = 2.0
#: So does one along a river or a road, which keeps crossings short.
_CROSSING_COST = 6.0


def raster_on(grid: Grid, values: Heights | Floats) -> Raster:
    """The values of a grid of square cells, as kernels take them."""
    west, south, cell = map(float, (*grid.origin, grid.cell_size[0]))
    return Raster(np.ascontiguousarray(values, dtype=np.float32), west, south, cell)


def grid_of(raster: Raster) -> Grid:
    rows, cols = raster.values.shape
    return Grid((rows, cols), (raster.cell, raster.cell), (raster.west, raster.south))


def values_at(raster: Raster, points: Floats) -> Floats:
    """Interpolate at (..., 2+) points. Those off the raster read its border."""
    values = np.empty(points.shape[:-1])
    interpolate(raster, points.reshape(-1, points.shape[-1]), values.reshape(-1))
    return values


def square_grid(rect: Rect, cell: float) -> Grid:
    """A grid that covers `rect`, and a cell more on every side."""
    cols, rows = (math.ceil(side / cell - 1e-6) + 3 for side in rect.size)
    return Grid((rows, cols), (cell, cell), (rect.west - cell, rect.south - cell))


def keep_off(room: Raster, points: Floats, by: float) -> None:
    """Take from `room` a disc of radius `by` round each of some (n, 2+) points."""
    grid = grid_of(room)
    for point in points:
        part, away = _around(grid, point, by + 2 * room.cell)
        room.values[part] = np.minimum(room.values[part], away - by)


def _around(grid: Grid, point: Floats, reach: float) -> tuple[tuple[slice, slice], Floats]:
    """The samples within `reach` of a point along each axis, and their distances from it."""
    x, y = point[:2].tolist()
    window = grid.window_of(Rect(x, y, x, y).grown(reach))
    lattice = grid.samples(window)
    return window.slices, np.hypot(lattice.xs - x, lattice.ys[:, None] - y)


def surveyed(
    ground: Ground,
    edits: Sequence[ResolvedEdit],
    obstacles: Sequence[ResolvedEdit],
    rect: Rect,
    points: Floats,
    rules: Rules,
) -> Site:
    """The part `rect` of the ground as `edits` leave it, for a route through (n, 2+) `points`."""
    cell = max(rules.step / 2, math.sqrt(math.prod(rect.size) / _MOST_SAMPLES))
    grid, stack = square_grid(rect, cell), stack_of(edits)
    heights = _averaged(ground, grid)
    berth = max(rules.berth, cell)
    reach = berth + 3 * cell
    room = _distances_from(np.isnan(heights), math.ceil(reach / cell)) * np.float32(cell)
    for window in grid.whole.pieces(256):
        piece = heights[window.slices].copy()
        stack.apply(grid.samples(window), piece)
        heights[window.slices] = piece
        checkpoint()
    paved, crossed = np.zeros((2, *grid.shape), dtype=np.float32)
    for each in edits:
        if not each.grading:
            continue
        footprint, edit = each.grading.footprint, each.edit
        if (window := grid.window_of(footprint.bounds.grown(reach))).empty:
            continue
        part = window.slices
        away = footprint.distances(grid.samples(window), reach).reshape(window.shape)
        on = (1 - away / cell).clip(0, 1)
        if each in obstacles:
            room[part] = np.minimum(room[part], away)
        elif edit.surface == "water":
            crossed[part] = np.maximum(crossed[part], away < rules.width)
            heights[part] += on * (edit.depth + rules.width * 3 / 8)  # a bridge's deck
        elif edit.protect:
            paved[part] = np.maximum(paved[part], on)
            if edit.is_corridor:
                crossed[part] = np.maximum(crossed[part], away < rules.width)
        checkpoint()

    room -= berth
    lattice = grid.samples(grid.whole)
    for inside in (
        np.minimum(lattice.xs - rect.west, rect.east - lattice.xs),
        np.minimum(lattice.ys - rect.south, rect.north - lattice.ys)[:, None],
    ):
        np.minimum(room, (inside - rules.width / 2).astype(np.float32), out=room)
    # A point may lie on a shore or on the terrain's border. The route makes away from there.
    for point in points:
        if (lack := -float(values_at(raster_on(grid, room), point))) > 0:
            part, apart = _around(grid, point, 4 * lack + cell)
            room[part] += (lack - (apart - cell).clip(0) / 4).clip(0)
    filled = _filled(heights)
    checkpoint()
    north, east = np.gradient(filled, np.float32(cell))
    price = 1 + _HILLSIDE_COST * (north**2 + east**2) + _CROSSING_COST * crossed
    return Site(*(raster_on(grid, values) for values in (filled, price, paved, room)))


def _averaged(ground: Ground, grid: Grid) -> Heights:
    """The ground on another grid. A void, however small, leaves NaN."""
    own = ground.grid
    window = own.window_of(grid.bounds.grown(own.diagonal))
    across, down = (
        max(min(int(grid.cell_size[0] / cell + 1e-6), count // 2), 1)
        for cell, count in zip(own.cell_size, window.shape[::-1], strict=True)
    )
    rows, cols = window.shape[0] // down, window.shape[1] // across
    means = np.empty((rows, cols), dtype=np.float32)
    for piece in Window(0, rows, 0, cols).pieces(max(1024 // max(across, down), 1)):
        first, left = window.row_start, window.col_start
        block = ground.read(
            Window(
                *(first + row * down for row in piece[:2]),
                *(left + col * across for col in piece[2:]),
            )
        )
        block = block.reshape(piece.shape[0], down, -1).mean(axis=1)
        means[piece.slices] = sum(block[:, skip::across] for skip in range(across)) / across
        checkpoint()
    corner, wanted = own.rect_of(window), grid.samples(grid.whole)
    wanted_cols = ((wanted.xs - corner.west) / own.cell_size[0] - (across - 1) / 2) / across
    wanted_rows = ((wanted.ys - corner.south) / own.cell_size[1] - (down - 1) / 2) / down
    heights = np.empty(grid.shape, dtype=np.float32)
    resample(means, wanted_rows, wanted_cols, heights)
    return heights


def _distances_from(marked: Flags, most: int) -> Heights:
    """The distance in cells to the nearest marked sample, up to `most`."""
    squared = np.where(marked, 0, most**2).astype(np.float32)
    for _ in range(2 * bool(marked.any())):
        before = squared.copy()
        for by in range(1, min(most, len(squared))):
            np.minimum(squared[by:], before[:-by] + by**2, out=squared[by:])
            np.minimum(squared[:-by], before[by:] + by**2, out=squared[:-by])
        squared = squared.T
    return np.ascontiguousarray(np.sqrt(squared))


def _filled(heights: Heights) -> Heights:
    """Give each void the heights of its rim, so that a line beside it sees no cliff."""
    for turn in range(8):
        if not np.isnan(heights).any():
            break
        view = np.rot90(heights, turn)
        for _ in range(2):
            np.copyto(view[1:], view[:-1].copy(), where=np.isnan(view[1:]))
    known = heights[~np.isnan(heights)]
    return np.nan_to_num(heights, nan=float(known.mean()) if len(known) else 0.0)
