"""A route's site: the ground that it may use, on square cells, with prices and obstacles."""

import math
from collections.abc import Sequence

import numpy as np

from ..arrays import Flags, Floats, Heights
from ..field.grid import Grid, Window
from ..field.ground import Ground
from ..geometry.lines import interpolate_line, measure_stations
from ..geometry.region import Rect
from ..kernels.route_costs import RouteRaster, RouteRules, RouteSite, interpolate, resample
from ..progress import checkpoint
from ..resolve.edit import ResolvedEdit
from ..resolve.stack import stack_of

#: A site has about this many samples at most.
_MOST_SAMPLES = 1_200_000
#: A stretch along a slope of 45° costs this many more of its length.
_HILLSIDE_COST = 2.0
#: One along a river or a road costs this many more, which keeps crossings short.
_CROSSING_COST = 6.0
#: Within this many widths of a road or a pad, a route has to be at its level.
_LANDING = 1.0
#: In units of a fence's distance from its road's centre line: a gate's radius, and their spacing.
_GATE, _GATE_SPACING = 1.6, 7.0


def make_raster(grid: Grid, values: Heights | Floats) -> RouteRaster:
    """Return the values of a grid of square cells, as the kernels take them."""
    west, south, cell = map(float, (*grid.origin, grid.cell_size[0]))
    return RouteRaster(np.ascontiguousarray(values, dtype=np.float32), west, south, cell)


def grid_of(raster: RouteRaster) -> Grid:
    rows, cols = raster.values.shape
    return Grid((rows, cols), (raster.cell, raster.cell), (raster.west, raster.south))


def sample_raster(raster: RouteRaster, points: Floats) -> Floats:
    """Interpolate at (..., 2+) points. Those off the raster read its border."""
    values = np.empty(points.shape[:-1])
    interpolate(raster, points.reshape(-1, points.shape[-1]), values.reshape(-1))
    return values


def make_square_grid(rect: Rect, cell: float) -> Grid:
    """Return a grid that covers `rect`, and a cell more on every side."""
    cols, rows = (math.ceil(side / cell - 1e-6) + 3 for side in rect.size)
    return Grid((rows, cols), (cell, cell), (rect.west - cell, rect.south - cell))


def keep_off(room: RouteRaster, points: Floats, by: float) -> None:
    """Take from `room` a disc of radius `by` round each of some (n, 2+) points."""
    grid = grid_of(room)
    for point in points:
        part, away = _measure_around(grid, point, by + 2 * room.cell)
        room.values[part] = np.minimum(room.values[part], away - by)


def _measure_around(grid: Grid, point: Floats, reach: float) -> tuple[tuple[slice, slice], Floats]:
    """Return the samples within `reach` of a point along each axis, and their distances."""
    x, y = point[:2].tolist()
    window = grid.window_of(Rect(x, y, x, y).grow(reach))
    samples = grid.samples(window)
    return window.slices, np.hypot(samples.xs - x, samples.ys[:, None] - y)


def read_site(
    ground: Ground,
    edits: Sequence[ResolvedEdit],
    obstacles: Sequence[ResolvedEdit],
    rect: Rect,
    stops: Floats,
    rules: RouteRules,
) -> RouteSite:
    """Read the part `rect` of the terrain, for a route that has to reach (n, 2+) `stops`."""
    cell = max(rules.step / 2, math.sqrt(math.prod(rect.size) / _MOST_SAMPLES))
    grid, stack = make_square_grid(rect, cell), stack_of(edits)
    heights, standoff = _average_ground(ground, grid), max(rules.standoff, cell)
    reach = standoff + 3 * cell
    room = _measure_distances(np.isnan(heights), math.ceil(reach / cell)) * np.float32(cell)
    for window in grid.whole.pieces(256):
        stack.apply(grid.samples(window), heights[window.slices])
        checkpoint()

    paved, crossed = np.zeros((2, *grid.shape), dtype=np.float32)
    nearest = np.full(grid.shape, np.inf, np.float32)
    for each in edits:
        if not each.grading:
            continue
        footprint, edit = each.grading.footprint, each.edit
        if (window := grid.window_of(footprint.bounds.grow(reach))).empty:
            continue
        part = window.slices
        samples = grid.samples(window)
        away = footprint.distances(samples, reach).reshape(window.shape)
        if flood := each.grading.flood:
            # Its water can only be bridged, and its dry land is as free as any other.
            is_wet = (away == 0) & (heights[part] < flood.level)
            crossed[part] = np.maximum(crossed[part], is_wet)
            heights[part] = np.where(is_wet, flood.level + rules.width * 3 / 8, heights[part])
        elif each in obstacles:
            room[part] = np.minimum(room[part], away)
        elif edit.surface == "water":
            crossed[part] = np.maximum(crossed[part], away < rules.width)
            on = (1 - away / cell).clip(0, 1)
            heights[part] += on * (edit.depth + rules.width * 3 / 8)  # a bridge's deck
        elif edit.protect:
            # A road touches a footprint well before its centre line is on it, and from there on
            # it has to lie at that footprint's level.
            near = (1 - (away - _LANDING * rules.width) / cell).clip(0, 1)
            paved[part] = np.maximum(paved[part], near)
            if each.grading.is_full and not each.grading.relative:
                levels = footprint.heights(samples, reach, each.grading.bank).reshape(away.shape)
                is_nearest = (near > 0) & (away > 0) & (away < nearest[part])
                heights[part] += np.where(is_nearest, near * (levels - heights[part]), 0)
                nearest[part] = np.minimum(nearest[part], away)
            if edit.is_corridor:
                crossed[part] = np.maximum(crossed[part], away < rules.width)
        checkpoint()
    room -= standoff
    _bound_room(room, grid, rect, stops, rules.width)

    heights = _fill_voids(heights)
    checkpoint()
    north, east = np.gradient(heights, np.float32(cell))
    price = 1 + _HILLSIDE_COST * (north**2 + east**2) + _CROSSING_COST * crossed
    return RouteSite(*(make_raster(grid, values) for values in (heights, price, paved, room)))


def is_road(result: ResolvedEdit) -> bool:
    """Whether a route meets an edit on the level, as it does a road, and not by a bridge."""
    edit = result.edit
    return edit.is_corridor and bool(edit.protect) and edit.surface != "water"


def fence_roads(
    site: RouteSite, edits: Sequence[ResolvedEdit], stops: Floats, rules: RouteRules
) -> RouteSite:
    """Return a site on which the roads are obstacles, but for gates at (n, 2+) `stops` and between.

    A road is often the easiest way up a hill, so a price alone does not keep a route off it.
    """
    room = site.room._replace(values=site.room.values.copy())
    grid, standoff = grid_of(room), max(rules.standoff, room.cell)
    for each in filter(is_road, edits):
        reach = standoff + 3 * room.cell
        if not each.grading or (window := grid.window_of(each.extent.grow(reach))).empty:
            continue
        fence = np.full(grid.shape, np.inf, np.float32)
        away = each.grading.footprint.distances(grid.samples(window), reach)
        fence[window.slices] = away.reshape(window.shape) - standoff
        (line,), unit = each.lines, each.half_width + each.edit.margin + standoff
        crossings = np.arange(0, measure_stations(line)[-1], _GATE_SPACING * unit)[1:]
        crossings = interpolate_line(line[:, :2], crossings)
        is_apart = np.linalg.norm(crossings[:, None] - stops[:, :2], axis=2) > 3 * _GATE * unit
        for gate in [*stops, *crossings[is_apart.all(axis=1)]]:
            part, apart = _measure_around(grid, gate, (_GATE + 1) * unit)
            fence[part] = np.maximum(fence[part], _GATE * unit - apart)
        np.minimum(room.values, fence, out=room.values)
        checkpoint()
    return site._replace(room=room)


def _bound_room(room: Heights, grid: Grid, rect: Rect, stops: Floats, width: float) -> None:
    """Keep a road of that width within `rect`, but open a way out from each stop."""
    samples, cell = grid.samples(grid.whole), grid.cell_size[0]
    for inside in (
        np.minimum(samples.xs - rect.west, rect.east - samples.xs),
        np.minimum(samples.ys - rect.south, rect.north - samples.ys)[:, None],
    ):
        np.minimum(room, (inside - width / 2).astype(np.float32), out=room)
    for stop in stops:  # it may lie on a shore, or on the terrain's border
        if (lack := -float(sample_raster(make_raster(grid, room), stop))) > 0:
            part, apart = _measure_around(grid, stop, 4 * lack + cell)
            room[part] += (lack - (apart - cell).clip(0) / 4).clip(0)


def _average_ground(ground: Ground, grid: Grid) -> Heights:
    """Average the ground in blocks, and resample those. A void, however small, leaves NaN."""
    own = ground.grid
    window = own.window_of(grid.bounds.grow(own.diagonal))
    across, down = (
        max(min(int(grid.cell_size[0] / cell + 1e-6), count // 2), 1)
        for cell, count in zip(own.cell_size, window.shape[::-1], strict=True)
    )
    rows, cols = window.shape[0] // down, window.shape[1] // across
    means = np.empty((rows, cols), dtype=np.float32)
    for piece in Window(0, rows, 0, cols).pieces(max(1024 // max(across, down), 1)):
        south, north = (window.row_start + row * down for row in piece[:2])
        west, east = (window.col_start + col * across for col in piece[2:])
        block = ground.read(Window(south, north, west, east))
        block = block.reshape(piece.shape[0], down, -1).mean(axis=1)
        means[piece.slices] = sum(block[:, skip::across] for skip in range(across)) / across
        checkpoint()
    corner, wanted = own.rect_of(window), grid.samples(grid.whole)
    wanted_cols = ((wanted.xs - corner.west) / own.cell_size[0] - (across - 1) / 2) / across
    wanted_rows = ((wanted.ys - corner.south) / own.cell_size[1] - (down - 1) / 2) / down
    heights = np.empty(grid.shape, dtype=np.float32)
    resample(means, wanted_rows, wanted_cols, heights)
    return heights


def _measure_distances(flags: Flags, most: int) -> Heights:
    """Return the distance in cells to the nearest flagged sample, up to `most`."""
    squared = np.where(flags, 0, most**2).astype(np.float32)
    for _ in range(2 * bool(flags.any())):
        before = squared.copy()
        for by in range(1, min(most, len(squared))):
            np.minimum(squared[by:], before[:-by] + by**2, out=squared[by:])
            np.minimum(squared[:-by], before[by:] + by**2, out=squared[:-by])
        squared = squared.T
    return np.ascontiguousarray(np.sqrt(squared))


def _fill_voids(heights: Heights) -> Heights:
    """Give each void the heights of its rim, so that a line beside it sees no cliff."""
    for turn in range(8):
        if not np.isnan(heights).any():
            break
        view = np.rot90(heights, turn)
        for _ in range(2):
            np.copyto(view[1:], view[:-1].copy(), where=np.isnan(view[1:]))
    known = heights[~np.isnan(heights)]
    return np.nan_to_num(heights, nan=float(known.mean()) if len(known) else 0.0)
