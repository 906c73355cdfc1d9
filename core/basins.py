"""Find where water would stand: the level of a terrain's sea, and the lake that fills a hollow."""

import math
from typing import Any

import numpy as np
import shapely

from .arrays import Flags, Floats, Heights
from .contours import contours
from .edits.shapes import Area
from .errors import EarthworksError
from .field.grid import Window
from .field.ground import Coarse, Ground
from .kernels.basins import flood_from
from .resolve.floods import find_lowest
from .terrain.heightfield import Heightfield

#: A sea's outline lies this share of the terrain's size outside its border.
_OUTSIDE = 0.02
#: A sea's level is chosen from about this many samples a side.
_LEVEL_SAMPLES = 256
#: A sea that the heights themselves show takes this share of the border at least.
_LEAST_BORDER = 0.05
#: An island's border lies within this share of its heights, from the lowest up.
_ISLAND_BORDER = 0.3
#: The waves of a surveyed sea lie within this share of the terrain's heights.
_WAVE_BAND = 0.01
#: Where nothing shows a sea, it covers this share of the terrain.
_USUAL_COVER = 0.3
#: A hollow is sought in windows of this many squares a side, whose squares have so many samples.
_WINDOW, _STRIDES = 2048, (1, 4)
#: A lake stands this share of its depth under its sill, but by no more than this many tolerances.
_FREEBOARD, _MOST_FREEBOARD = 0.1, 3.0
#: A lake's outline lies this share of its size from its shore, where there is room.
_MARGIN = 0.06
_NO_HOLLOW = (
    "Water would run off from there, since it is in no hollow. Choose a lower place that has "
    "higher ground all round it, or draw a Lake"
)


def plan_sea(terrain: Ground, height: float | None = None, metre: float = 1.0) -> Area:
    """Return a sea that takes in all of a terrain, at a `height` or else at one that suits it."""
    bounds = terrain.grid.bounds
    west, south, east, north = bounds.grow(_OUTSIDE * max(bounds.size))
    ring = (west, south), (east, south), (east, north), (west, north)
    level = _choose_sea_level(terrain) if height is None else height
    return Area(ring, preset="sea", height=level, metre=metre)


def _choose_sea_level(terrain: Ground) -> float:
    coarse = Coarse(terrain, max(min(terrain.grid.shape) // _LEVEL_SAMPLES, 1))
    heights = coarse.read(coarse.grid.whole)
    border = np.concatenate([heights[0], heights[-1], heights[:, 0], heights[:, -1]])
    if not len(known := heights[~np.isnan(heights)]):
        raise EarthworksError("The terrain has no ground to make a shore. Fill its voids")
    low, high = float(known.min()), float(known.max())
    flat, usual = _find_flat(known, border), float(np.quantile(known, _USUAL_COVER))
    # Heights that count from the sea go under zero at the border, or stop there with no data.
    is_coastal = low < 0.02 * (high - low) and np.mean(known > 0) > 0.02
    is_coastal &= np.mean(~(border > 0)) >= _LEAST_BORDER
    if flat is not None and not (is_coastal and flat < 0):
        return flat
    if is_coastal:
        return 0.0
    highest = float(np.nan_to_num(border, nan=low).max())
    is_island = highest < low + _ISLAND_BORDER * (high - low)
    level = max(highest + 0.02 * (high - low), usual) if is_island else usual
    return _round_for(level, high - low)


def _find_flat(known: Heights, border: Heights) -> float | None:
    """Return the level of a sea that was surveyed from above, and so is a flat at the border."""
    least = _LEAST_BORDER * len(border)
    bottom, usual = np.quantile(known, (0.01, _USUAL_COVER))
    values, counts = np.unique(border[border <= usual], return_counts=True)
    if counts.max(initial=0) >= least:
        level = values[counts.argmax()]
        if (known == level).sum() >= max(2 * counts.max(), 0.01 * len(known)):
            return float(level)
    # Lidar has the waves too. They fill a thin band of heights, over which there is far less.
    relief = float(np.ptp(known))
    top = bottom + _WAVE_BAND * relief
    waves, over = known[known < top], (known >= top) & (known < 2 * top - bottom)
    if (border < top).sum() < least or len(waves) < max(0.05 * len(known), 5 * over.sum()):
        return None
    middle = np.median(waves)
    return _round_for(float(min(middle + 8 * np.median(np.abs(waves - middle)), top)), relief)


def _round_for(level: float, relief: float) -> float:
    """Round a level as a person would type it, on a terrain with that range of heights."""
    return round(level, 3 - math.floor(math.log10(relief or 1)))


def plan_lake(terrain: Ground, place: Floats, tolerance: float, flooded: float = -np.inf) -> Area:
    """Return the lake that would fill the hollow at an (x, y), to just under its sill.

    A hollow that is no deeper than the `tolerance` does not count, nor does one whose sill is under
    the level to which the place is `flooded` already.
    """
    grid = terrain.grid
    col, row = np.rint((place[:2] - grid.origin) / grid.cell_size).clip(-1, max(grid.shape))
    sample = Window(int(row), int(row) + 1, int(col), int(col) + 1)
    if not grid.whole.holds(sample) or np.isnan(terrain.read(sample)).all():
        raise EarthworksError("There is no ground there. Choose a place in a hollow of the terrain")
    for stride in _STRIDES:
        window = sample.grow(stride * _WINDOW // 2).clip(grid.whole)
        heights = find_lowest(terrain, window, stride)
        start = (sample.row_start - window.row_start, sample.col_start - window.col_start)
        level, is_hollow = _fill(heights, start[0] // stride, start[1] // stride, tolerance)
        # The window's edge stood in for an outlet. If the lake is held by that, look further.
        is_cut = np.not_equal(window, grid.whole)
        edges = is_hollow[0], is_hollow[-1], is_hollow[:, 0], is_hollow[:, -1]
        is_held = any(cut and edge.any() for cut, edge in zip(is_cut, edges, strict=True))
        is_lake = is_hollow & (heights < level)
        if is_lake.any() and level > flooded + tolerance and not is_held:
            cell = np.multiply(grid.cell_size, stride)
            origin = grid.rect_of(window)[:2] + (cell - grid.cell_size) / 2
            ring = _trace_outline(heights - np.float32(level), is_lake, cell) + origin
            return Area(ring, flood=True, spill=True, height=level, protect=False)
        if not is_cut.any():
            break
    if terrain.read(sample)[0, 0] < flooded:
        raise EarthworksError("That place is under water already. Change that water's height")
    if is_held:
        raise EarthworksError("That hollow is too large to fill. Draw a Lake and switch on Flood")
    raise EarthworksError(_NO_HOLLOW)


def _fill(heights: Heights, row: int, col: int, tolerance: float) -> tuple[float, Flags]:
    """Return the level of a lake that holds a sample, and flag its hollow and sill, if any."""
    ringed = np.pad(np.where(np.isnan(heights), -np.inf, heights), 1, constant_values=-np.inf)
    flat, cols = ringed.astype(np.float32).ravel(), ringed.shape[1]
    heap, order = np.empty((2, len(flat)), np.int64)
    start, is_hollow = (row + 1) * cols + col + 1, np.zeros(len(flat), bool)
    taken = order[: flood_from(flat, cols, start, heap, order, np.zeros(len(flat), bool))]
    # What the water takes after the sill lies outside the hollow.
    last, taken = taken[-2:][0], taken[: flat[taken].argmax() + 1]
    sill, depth = float(flat[taken[-1]]), float(np.ptp(flat[taken]))
    level = float(np.float32(sill - min(_FREEBOARD * depth, _MOST_FREEBOARD * tolerance)))
    is_hollow[taken] = depth > tolerance
    is_hollow[last] = depth > tolerance and flat[last] >= level  # a flat sill has many samples
    return level, is_hollow.reshape(ringed.shape)[1:-1, 1:-1]


def _trace_outline(above: Heights, is_lake: Flags, cell: Floats) -> Floats:
    """Return a ring of few points on dry land, round a lake and clear of all other low ground.

    `above` has the heights over the lake's level. The ring counts from its first sample.
    """
    rows, cols = (np.flatnonzero(is_lake.any(axis=axis)) for axis in (1, 0))
    margin = max(_MARGIN * max(np.ptp(cols) * cell[0], np.ptp(rows) * cell[1]), 1.5 * cell.max())
    own = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
    near = own.grow(math.ceil(2 * margin / cell.min()) + 1)
    near = near.clip(Window(0, above.shape[0], 0, above.shape[1]))
    above, is_lake = np.nan_to_num(above[near.slices], nan=-1.0), is_lake[near.slices]
    lake, others = (
        _trace_low(np.where(is_own, above, np.abs(above)), cell) for is_own in (is_lake, ~is_lake)
    )
    lake = shapely.union_all(shapely.polygons(shapely.get_exterior_ring(shapely.get_parts(lake))))
    outline = shapely.simplify(shapely.buffer(lake, margin), margin / 2)
    # Each piece of low ground is given only as wide a berth as the lake leaves it.
    for other in shapely.get_parts(shapely.difference(others, lake)):
        if (gap := shapely.distance(other, lake)) < 1.5 * margin:
            berth = shapely.simplify(shapely.buffer(other, gap / 2, quad_segs=2), gap / 4)
            outline = shapely.difference(outline, berth)
    largest = max(shapely.get_parts(outline), key=lambda it: shapely.intersection(it, lake).area)
    corner = np.multiply((near.col_start, near.row_start), cell)
    return np.asarray(shapely.get_coordinates(largest.exterior)[:-1] + corner)


def _trace_low(heights: Heights, cell: Floats) -> Any:
    """Return where some heights are under zero, as one of Shapely's shapes."""
    highest = float(np.abs(heights).max()) + 1
    field = Heightfield(np.pad(heights, 1, constant_values=highest), tuple(cell), tuple(-cell))
    rings = [shapely.LineString(it[:, :2]) for it in contours(field, interval=2 * highest)]
    return shapely.build_area(shapely.union_all(rings))
