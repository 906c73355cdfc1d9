"""Fit ground through scattered heights.

A thin plate (see `plate`) is bent through them all. Two of its habits are then mended.

A plate knows no downhill, so a gully that crosses contours becomes a string of dimples. It is
therefore bent a second time, with a grain down the slopes of the first.

A plate also overshoots: past a wall's top and toe, and where a mountain meets a plain. So it is
eased back into the range that the data nearby allow.

A triangulated surface is ground that someone has fitted already. It is taken as it is, and the
plate only carries it on to the data beyond it.
"""

import math
from itertools import product

import numpy as np

from ..arrays import Floats, Heights, Indices
from ..field.grid import Grid
from ..progress import as_stage, checkpoint
from ..terrain.heightfield import Heightfield
from .plate import Plate, bend_plate, prolong
from .scatter import Scatter
from .triangles import sample_surfaces
from .voids import fill_voids

#: Tension takes over this far from the data, counted in the usual gaps between them.
_SLACK = 3.0
#: Between contours, bending down the slope costs this many times as much as across it.
_GRAIN = 30.0
#: The ground leaves a membrane over the contours by less than this share of their interval.
_SWING = 0.6
#: The ground leaves the range of the loose points around it by less than this share of that range.
_OVERSHOOT = 0.1
#: The plate is solved to this share of the range of heights.
_TOLERANCE = 1e-4


def fit_ground(scatter: Scatter, grid: Grid) -> Heights:
    """Return the ground's heights, on a grid that holds the data."""
    points = scatter.sample(min(grid.cell_size))
    if scatter.surfaces:
        return _fit_around_surfaces(scatter, grid, points)
    places = _locate(points, grid)
    nearest = np.rint(places).astype(np.intp)
    if np.abs(places - nearest).max() < 0.01 and 2 * len(points) >= math.prod(grid.shape):
        # The points are a grid already. Any that it lacks are voids, as in a heightmap.
        heights = np.full(grid.shape, np.nan, np.float32)
        heights[nearest[:, 1], nearest[:, 0]] = points[:, 2]
        return heights
    return _fit_plate(scatter, grid, places, points[:, 2])


def _locate(points: Floats, grid: Grid) -> Floats:
    """Return the (n, 2) places of some points on a grid, as (col, row)."""
    return np.clip((points[:, :2] - grid.origin) / grid.cell_size, 0, np.flip(grid.shape) - 1)


def _fit_around_surfaces(scatter: Scatter, grid: Grid, points: Floats) -> Heights:
    exact = sample_surfaces(scatter.surfaces, grid)
    covered = ~np.isnan(exact)
    if not covered.any():  # the triangles all lie between the samples
        points = scatter.corners
    places = _locate(points, grid)
    beyond = ~np.any([covered[at] for at in _list_cell_corners(places)], axis=0)
    if covered.all() or not beyond.any():
        return fill_voids(Heightfield(exact, grid.cell_size)).heights
    places = np.concatenate([places[beyond], np.argwhere(covered)[:, ::-1]])
    heights = np.concatenate([points[beyond, 2], exact[covered]])
    return np.where(covered, exact, _fit_plate(scatter, grid, places, heights))


def _list_cell_corners(places: Floats) -> list[tuple[Indices, Indices]]:
    """Return the rows and columns of the samples at each corner of the cells that hold `places`."""
    sides = ((np.floor(each).astype(np.intp), np.ceil(each).astype(np.intp)) for each in places.T)
    return [(row, col) for col, row in product(*sides)]


def _fit_plate(scatter: Scatter, grid: Grid, places: Floats, heights: Floats) -> Heights:
    gap = max(scatter.gap / math.sqrt(math.prod(grid.cell_size)), 1.0)
    plate = Plate(grid.shape, grid.cell_size[1] / grid.cell_size[0], _SLACK * gap)
    with as_stage("Fitting the ground", 120):
        if scatter.interval:
            fitted = _fit_contours(plate, places, heights, gap, scatter.interval)
        else:
            fitted = _fit_points(plate, places, heights, gap)
    return fitted.astype(np.float32)


def _fit_points(plate: Plate, places: Floats, heights: Floats, gap: float) -> Floats:
    """`places` are (n, 2) of (col, row), and the usual `gap` between them is in cells."""
    # Take out the even slope first, so that tension and limits leave such a slope as it is.
    middle = places.mean(axis=0)
    slope = np.linalg.lstsq(places - middle, heights - heights.mean(), rcond=None)[0]
    explained = ((places - middle) @ slope).var() / (heights.var() or 1.0)
    slope *= explained**8  # a step has a best slope too, which its two sides must not get
    row, col = np.ogrid[: plate.shape[0], : plate.shape[1]]
    even = heights.mean() + (col - middle[0]) * slope[0] + (row - middle[1]) * slope[1]
    over = heights - heights.mean() - (places - middle) @ slope
    bent = bend_plate(plate, places, over, _TOLERANCE * np.ptp(heights))
    side = 2 * math.ceil(gap * 0.6)
    low, high = (way * _find_ceiling(places, way * over, plate.shape, side) for way in (-1, 1))
    held = np.clip(bent, low, high)
    return np.asarray(even + held + _soft_clip(bent - held, _OVERSHOOT * (high - low)))


def _find_ceiling(places: Floats, heights: Floats, shape: tuple[int, int], side: int) -> Floats:
    """Return a smooth ceiling over the points within a block or two of each sample."""
    blocks = np.full((shape[0] // side + 1, shape[1] // side + 1), -np.inf)
    np.maximum.at(blocks, tuple((places[:, ::-1] // side).astype(np.intp).T), heights)
    stepped = _dilate(blocks).repeat(side, axis=0).repeat(side, axis=1)
    return blur(stepped[: shape[0], : shape[1]], side // 2)


def _dilate(blocks: Floats) -> Floats:
    """Return the highest of each block and its neighbours, or of more where most are empty."""
    rows, cols = blocks.shape
    if max(rows, cols) == 1:
        return blocks
    padded = np.pad(blocks, 1, constant_values=-np.inf)
    around = np.stack([padded[i : i + rows, j : j + cols] for i in range(3) for j in range(3)])
    larger = _dilate(around[[4, 5, 7, 8], ::2, ::2].max(axis=0))
    wider = larger.repeat(2, axis=0).repeat(2, axis=1)[:rows, :cols]
    return np.where(np.isfinite(around).sum(axis=0) >= 5, around.max(axis=0), wider)


def _fit_contours(
    plate: Plate, places: Floats, heights: Floats, gap: float, interval: float
) -> Floats:
    middle, tolerance = heights.mean(), interval / 200

    def bend_near_membrane(plate: Plate, places: Floats, tolerance: float) -> tuple[Floats, Floats]:
        """Return the ground, and how far it lies from a membrane over the contours."""
        bent = bend_plate(plate, places, heights - middle, tolerance)
        pinned = np.full(plate.shape, np.nan, np.float32)
        for at in _list_cell_corners(places):
            pinned[at] = bent[at]
        membrane = fill_voids(Heightfield(pinned, (1, plate.aspect))).heights
        checkpoint()
        swing = _soft_clip(bent - membrane, _SWING * interval)
        return membrane + swing, swing

    # The first plate gives only directions, so half the detail will do.
    coarse = plate._replace(pull=30.0).coarsen()
    first, swing = bend_near_membrane(coarse, places / 2, 10 * tolerance)
    north, east = np.array(np.gradient(first, plate.aspect, 1))
    reach = math.ceil(0.6 * gap)
    steepness = np.sqrt(np.maximum(blur(east**2 + north**2, reach), 1e-18))
    # There is no grain where slopes cancel out, as on a summit, nor on a valley's floor.
    sure = 1 - blur(np.abs(swing), reach // 2) / (_SWING * interval)
    scale = _GRAIN**0.25 * sure / steepness
    grain = np.array([prolong(blur(each, reach) * scale, plate.shape) for each in (east, north)])
    plate = plate._replace(grain=grain.reshape(2, *plate.shape).astype(np.float64))
    second, _ = bend_near_membrane(plate, places, tolerance)
    return np.asarray(middle + second)


def _soft_clip(values: Floats, limit: Floats | float) -> Floats:
    """Leave small values as they are, and let none go beyond the limit."""
    return np.asarray(limit * np.tanh(values / np.maximum(limit, 1e-12)))


def blur(values: Floats, radius: int) -> Floats:
    """Take the mean over a square, twice."""
    side = 2 * radius + 1
    for _ in range(4):
        sums = np.pad(values, ((radius + 1, radius), (0, 0)), mode="edge").cumsum(axis=0)
        values = ((sums[side:] - sums[:-side]) / side).T
    return values
