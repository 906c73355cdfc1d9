"""Ground through scattered heights: loose points, contours and other lines.

A thin plate (see `plate`) is bent through them all. Two of its habits are then mended.

It knows no downhill, so a gully that crosses contours becomes a string of dimples. It is therefore
bent a second time, with a grain down the slopes of the first.

And it overshoots: past a wall's top and toe, and where a mountain meets a plain. So it is eased
back into the range that the data nearby allow.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Heights, counted_off
from ..checks import as_cell_size, require_finite
from ..errors import EarthworksError
from ..field.grid import Grid, grid_through
from ..geometry.rect import Rect
from ..progress import as_stage, checkpoint
from .contours import round_below
from .heightfield import Heightfield
from .plate import Plate, bending, doubled
from .voids import filled

#: The solver takes up to 400 bytes for each sample.
MOST_SAMPLES = 3001**2
#: With no cell size given, a grid has at least the first of these many samples if the data are
#: loose, and at most the second.
_USUAL_SAMPLES = 200**2, 1200**2
#: In gaps between the data: how far from them tension takes over.
_SLACK = 3.0
#: Between contours, bending down the slope costs this many times as much as across it.
_GRAIN = 30.0
#: The ground leaves a membrane over the contours by less than this share of their interval.
_SWING = 0.6
#: It leaves the range of the loose points around it by less than this share of that range.
_OVERSHOOT = 0.1
#: The share of the range of heights that counts as solved.
_TOLERANCE = 1e-4


NO_SEGMENTS = np.empty((0, 2, 3))


def segments_of(lines: Iterable[Floats]) -> Floats:
    """(n, 3) lines as `Scatter` takes them."""
    return np.concatenate([NO_SEGMENTS, *(np.stack([each[:-1], each[1:]], 1) for each in lines)])


@dataclass(frozen=True, eq=False)
class Scatter:
    """(n, 3) loose points, and (n, 2, 3) straight pieces of lines."""

    points: Floats
    segments: Floats

    @classmethod
    def of(cls, points: Floats, segments: Floats = NO_SEGMENTS) -> "Scatter":
        """Check that they span some ground. The order of the points will change no bit."""
        scatter = cls(points[np.lexsort(points.T)], segments)
        require_finite(scatter.corners, "the data")
        _require_spread(scatter.corners[:, :2])
        if len(segments) and not np.ptp(scatter.corners[:, 2]):
            raise EarthworksError(
                f"All the lines are at a height of {segments[0, 0, 2]:g}. Give each its own"
            )
        return scatter

    @cached_property
    def corners(self) -> Floats:
        """Every point, and the ends of every segment."""
        return np.concatenate([self.points, self.segments.reshape(-1, 3)])

    @cached_property
    def lengths(self) -> Floats:
        return np.asarray(np.hypot(*(self.segments[:, 1, :2] - self.segments[:, 0, :2]).T))

    @cached_property
    def gap(self) -> float:
        """The usual distance from one point or line to the next."""
        bounds = Rect.around(self.corners)
        area = bounds.size[0] * bounds.size[1]
        if (across := min(math.isqrt(len(self.points) // 8), 32)) > 1 and not len(self.segments):
            # Points along a winding road cover little of their bounds.
            area *= np.mean(np.histogramdd(self.points[:, :2], across)[0] > 0)
        # Each point stands for gap², and each line for its length × gap.
        half = self.lengths.sum() / 2
        return float(area / (half + math.sqrt(half**2 + len(self.points) * area)))

    @cached_property
    def interval(self) -> float | None:
        """The step between contours, if most of the data are contours."""
        start, end = self.segments[:, :, 2].T
        blur = 1e-5 * np.abs(self.corners[:, 2]).max()
        level = np.abs(start - end) <= blur
        if self.lengths[level].sum() <= self.lengths[~level].sum() + len(self.points) * self.gap:
            return None
        steps = np.diff(np.sort(start[level]))
        # Maps have half steps in their flats, which must not hold down the summits.
        return float(np.quantile(steps[steps > blur], 0.75)) if (steps > blur).any() else None

    def grid(self, cell_size: ArrayLike | None = None) -> Grid:
        """A grid that holds the data. Points that lie on one keep it, unless cells are given."""
        bounds = Rect.around(self.corners)
        if not len(self.segments):
            own, regular = grid_through(self.points)
            alike = cell_size is None or np.allclose(
                as_cell_size(cell_size), own.cell_size, 1e-6, 0
            )
            if regular and alike and 2 * len(self.points) >= math.prod(own.shape) >= 16:
                return own
        if cell_size is None:
            coarse, fine = (math.sqrt(math.prod(bounds.size) / each) for each in _USUAL_SAMPLES)
            wanted = self.gap / (5 if len(self.segments) else 1)  # lines crowd on steep ground
            cell_size = round_below(max(min(wanted, coarse), 2.5 * fine))
        cell = as_cell_size(cell_size)
        first = np.floor(np.divide(bounds[:2], cell) + 1e-6)
        cols, rows = np.maximum(np.ceil(np.divide(bounds[2:], cell) - 1e-6) - first, 1) + 1
        if rows * cols > MOST_SAMPLES:
            raise EarthworksError(
                f"Cells of {cell[0]:g} over {bounds.size[0]:g} x {bounds.size[1]:g} are "
                f"{rows * cols:,.0f} samples, and the limit is {MOST_SAMPLES:,}. Give a larger "
                "cell size, and resample the terrain afterwards"
            )
        return Grid((int(rows), int(cols)), cell, tuple((first * cell).tolist()))

    def sampled(self, spacing: float) -> Floats:
        """The points, and others no further than `spacing` apart along the segments."""
        counts = np.ceil(self.lengths / spacing).astype(np.intp) + 1
        own, rank = counted_off(counts)
        share = rank / np.maximum(counts - 1, 1)[own]
        start, end = self.segments[own, 0], self.segments[own, 1]
        return np.concatenate([self.points, start + share[:, None] * (end - start)])


def _require_spread(plan: Floats) -> None:
    if len(plan) < 3:
        raise EarthworksError(f"Ground needs three or more points, and there are {len(plan)}")
    low, high = np.quantile(plan, (0.05, 0.95), axis=0, method="nearest")
    away = np.maximum(low - plan, plan - high).max(axis=1)
    if away.max() > 100 * (high - low).max() > 0:
        x, y = plan[away.argmax()]
        raise EarthworksError(
            f"The point at ({x:.10g}, {y:.10g}) lies {away.max():,.0f} from the rest, which span "
            f"{(high - low).max():g}. Remove or correct it"
        )
    narrow, wide = np.linalg.eigvalsh(np.cov(plan.T))
    if narrow <= 1e-8 * wide:
        raise EarthworksError("The points lie in one line. Ground needs some to the side of it")


def fitting(scatter: Scatter, grid: Grid) -> Heights:
    """The ground's heights on a grid that holds the data."""
    points = scatter.sampled(min(grid.cell_size))
    places = np.clip((points[:, :2] - grid.origin) / grid.cell_size, 0, np.flip(grid.shape) - 1)
    nearest = np.rint(places).astype(np.intp)
    if np.abs(places - nearest).max() < 0.01 and 2 * len(points) >= math.prod(grid.shape):
        # A grid already. What it lacks is no data, as in any heightmap.
        heights = np.full(grid.shape, np.nan, np.float32)
        heights[nearest[:, 1], nearest[:, 0]] = points[:, 2]
        return heights
    gap = max(scatter.gap / math.sqrt(math.prod(grid.cell_size)), 1.0)
    plate = Plate(grid.shape, grid.cell_size[1] / grid.cell_size[0], _SLACK * gap)
    with as_stage("Fitting the ground", 120):
        if scatter.interval:
            fitted = _between_contours(plate, places, points[:, 2], gap, scatter.interval)
        else:
            fitted = _between_points(plate, places, points[:, 2], gap)
    return fitted.astype(np.float32)


def _between_points(plate: Plate, places: Floats, heights: Floats, gap: float) -> Floats:
    # Tension and limits act on what an even slope leaves over, so that such a slope stays even.
    middle = places.mean(axis=0)
    slope = np.linalg.lstsq(places - middle, heights - heights.mean(), rcond=None)[0]
    explained = ((places - middle) @ slope).var() / (heights.var() or 1.0)
    slope *= explained**8  # a step has a best slope too, which its two sides must not get
    row, col = np.ogrid[: plate.shape[0], : plate.shape[1]]
    even = heights.mean() + (col - middle[0]) * slope[0] + (row - middle[1]) * slope[1]
    over = heights - heights.mean() - (places - middle) @ slope
    bent = bending(plate, places, over, _TOLERANCE * np.ptp(heights))
    side = 2 * math.ceil(gap * 0.6)
    low, high = (way * _highest_near(places, way * over, plate.shape, side) for way in (-1, 1))
    held = np.clip(bent, low, high)
    return np.asarray(even + held + _eased(bent - held, _OVERSHOOT * (high - low)))


def _highest_near(places: Floats, heights: Floats, shape: tuple[int, int], side: int) -> Floats:
    """A smooth ceiling over the points that lie within a block or two of each sample."""
    blocks = np.full((shape[0] // side + 1, shape[1] // side + 1), -np.inf)
    np.maximum.at(blocks, tuple((places[:, ::-1] // side).astype(np.intp).T), heights)
    stepped = _highest_around(blocks).repeat(side, axis=0).repeat(side, axis=1)
    return _blurred(stepped[: shape[0], : shape[1]], side // 2)


def _highest_around(blocks: Floats) -> Floats:
    """The highest of each block and its neighbours, or of larger ones where too many are empty."""
    rows, cols = blocks.shape
    if max(rows, cols) == 1:
        return blocks
    padded = np.pad(blocks, 1, constant_values=-np.inf)
    around = np.stack([padded[i : i + rows, j : j + cols] for i in range(3) for j in range(3)])
    larger = _highest_around(around[[4, 5, 7, 8], ::2, ::2].max(axis=0))
    wider = larger.repeat(2, axis=0).repeat(2, axis=1)[:rows, :cols]
    return np.where(np.isfinite(around).sum(axis=0) >= 5, around.max(axis=0), wider)


def _between_contours(
    plate: Plate, places: Floats, heights: Floats, gap: float, interval: float
) -> Floats:
    middle, tolerance = heights.mean(), interval / 200

    def held(plate: Plate, places: Floats, tolerance: float) -> tuple[Floats, Floats]:
        """The ground, and how far it lies from the membrane."""
        bent = bending(plate, places, heights - middle, tolerance)
        pinned = np.full(plate.shape, np.nan, np.float32)
        for col, row in product(*((np.floor(each), np.ceil(each)) for each in places.T)):
            at = row.astype(np.intp), col.astype(np.intp)
            pinned[at] = bent[at]
        membrane = filled(Heightfield(pinned, (1, plate.aspect))).heights
        checkpoint()
        swing = _eased(bent - membrane, _SWING * interval)
        return membrane + swing, swing

    # The first plate gives only directions, so half the detail will do.
    rough = plate._replace(pull=30.0).coarser()
    first, swing = held(rough, places / 2, 10 * tolerance)
    north, east = np.array(np.gradient(first, plate.aspect, 1))
    reach = math.ceil(0.6 * gap)
    steepness = np.sqrt(np.maximum(_blurred(east**2 + north**2, reach), 1e-18))
    # There is no grain where slopes cancel out, as on a summit, nor on a valley's floor.
    sure = 1 - _blurred(np.abs(swing), reach // 2) / (_SWING * interval)
    scale = _GRAIN**0.25 * sure / steepness
    grain = np.array(
        [doubled(_blurred(each, reach) * scale, plate.shape) for each in (east, north)]
    )
    plate = plate._replace(grain=grain.reshape(2, *plate.shape).astype(np.float64))
    second, _ = held(plate, places, tolerance)
    return np.asarray(middle + second)


def _eased(values: Floats, limit: Floats | float) -> Floats:
    """Small values as they are, and none beyond the limit."""
    return np.asarray(limit * np.tanh(values / np.maximum(limit, 1e-12)))


def _blurred(values: Floats, radius: int) -> Floats:
    """The mean over a square, twice."""
    side = 2 * radius + 1
    for _ in range(4):
        sums = np.pad(values, ((radius + 1, radius), (0, 0)), mode="edge").cumsum(axis=0)
        values = ((sums[side:] - sums[:-side]) / side).T
    return values
