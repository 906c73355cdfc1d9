"""Scattered heights, as a surveyor gives them: loose points, contours and other lines.

Some points are *strays*, whose heights are placeholders or blunders and would dig pits. Instruments
write 0 for a point with no height, but so does the sea. And a height far from all others may be a
slip of the pen, or a quarry. What tells them apart is where the points lie: the foot of a cliff is
a row of them, while strays are strewn among the good points.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike

from ..arrays import Flags, Floats, count_off, round_down
from ..checks import as_cell_size, require_finite
from ..errors import EarthworksError
from ..field.grid import Grid, fit_grid
from ..geometry.region import Rect

#: The solver takes up to 400 bytes for each sample.
MOST_SAMPLES = 3001**2
#: With no cell size given, a grid has about this many samples at least, and this many at most.
_USUAL_SAMPLES = 200**2, 1200**2
NO_SEGMENTS = np.empty((0, 2, 3))

#: A suspect is compared with this many good points around it.
_NEIGHBOURS = 12
#: Of more suspects than this, a sample is looked at, and speaks for them all.
_MOST_EXAMINED = 300
#: In metres: a step that is too high for a kerb, and one that is too high for a quay or a bank.
_STEP, _CLIFF = 2.0, 20.0


def split_into_segments(lines: Iterable[Floats]) -> Floats:
    """Return the edges of some (n, 3) lines, as `Scatter` takes them."""
    return np.concatenate([NO_SEGMENTS, *(np.stack([each[:-1], each[1:]], 1) for each in lines)])


@dataclass(frozen=True, eq=False)
class Scatter:
    """(n, 3) loose points, and (n, 2, 3) straight pieces of lines."""

    points: Floats
    segments: Floats

    @classmethod
    def of(cls, points: Floats, segments: Floats = NO_SEGMENTS) -> "Scatter":
        """Check that the data span some ground. The order of the points changes no bit of it."""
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
        """Return a grid that holds the data. Points on a grid keep it, unless cells are given."""
        bounds = Rect.around(self.corners)
        if not len(self.segments):
            own, regular = fit_grid(self.points)
            alike = cell_size is None or np.allclose(
                as_cell_size(cell_size), own.cell_size, 1e-6, 0
            )
            if regular and alike and 2 * len(self.points) >= math.prod(own.shape) >= 16:
                return own
        if cell_size is None:
            coarse, fine = (math.sqrt(math.prod(bounds.size) / each) for each in _USUAL_SAMPLES)
            wanted = self.gap / (5 if len(self.segments) else 1)  # lines crowd on steep ground
            cell_size = round_down(max(min(wanted, coarse), 2.5 * fine))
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

    def sample(self, spacing: float) -> Floats:
        """Return the points, and others no further than `spacing` apart along the segments."""
        counts = np.ceil(self.lengths / spacing).astype(np.intp) + 1
        own, rank = count_off(counts)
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


def find_strays(points: Floats) -> Flags:
    """Flag those of (n, 3) points, in metres, that should be left out."""
    heights = points[:, 2]
    found = np.zeros(len(points), dtype=bool)
    if np.count_nonzero(heights) <= _NEIGHBOURS:
        return found
    zero = heights == 0
    low, high = np.quantile(heights[~zero], (0.1, 0.9), method="nearest")
    far = ~zero & (np.maximum(low - heights, heights - high) > max(2 * (high - low), _CLIFF))
    if len(good := points[~(zero | far)]) >= _NEIGHBOURS:
        # A measured height is believed unless it would take a sheer wall to reach it.
        for suspect, least_slope in (zero, 0.0), (far, 5.0):
            found[suspect] = _judge(points[suspect], good, least_slope)
    return found


def note_strays(heights: Floats) -> tuple[str, ...]:
    """Return a note on the strays that have these heights, if there are any."""
    return tuple(
        f"Left out {len(heights):,} with a height far from those around, such as {height:g}"
        for height in heights[:1]
    )


def _judge(suspects: Floats, good: Floats, least_slope: float) -> Flags:
    """Flag the suspects that lie a step away from the good points around them, as pits."""
    steps, pits = np.zeros(len(suspects)), np.zeros(len(suspects), dtype=bool)
    examined = np.arange(0, len(suspects), len(suspects) // _MOST_EXAMINED + 1)
    for index in examined:
        point = suspects[index]
        around, distances = _find_nearest(good, point, 10 * _NEIGHBOURS)
        near = around[:_NEIGHBOURS]
        step = np.abs(near[:, 2] - point[2]).min()
        if step > max(_STEP, 2 * np.ptp(near[:, 2]), least_slope * distances[0]):
            # Good ground lies between strays, but not across a bay or a quarry's floor.
            fellows = _find_nearest(suspects, point, 5)[0]
            apart = len(fellows) < 4 or _lie_within(fellows, around).any()
            steps[index] = step
            pits[index] = apart and _lie_within(around[: 2 * _NEIGHBOURS], point[None])[0]
    if pits.any() and pits.sum() >= len(examined) / 5:
        return np.asarray(steps > 0) | (len(examined) < len(suspects))
    # At the edge of the data no good points enclose a stray. But strays are too few to be a shore.
    if (high := steps > _CLIFF).any() and (steps > 0).all():
        span = np.ptp(suspects[:, :2], axis=0).max()
        if len(suspects) < 3 or 3 * span < steps.min():
            return high | pits
    return pits


def _lie_within(corners: Floats, points: Floats) -> Flags:
    """Flag the points that lie inside the convex hull of some corners, on the plan."""
    hull = shapely.multipoints(corners[:, :2]).convex_hull
    return np.asarray(shapely.contains_xy(hull, points[:, 0], points[:, 1]))


def _find_nearest(points: Floats, to: Floats, count: int) -> tuple[Floats, Floats]:
    """Return up to `count` points that are nearest on the plan, in order, with distances."""
    squares = (points[:, 0] - to[0]) ** 2 + (points[:, 1] - to[1]) ** 2
    chosen = np.argpartition(squares, min(count, len(points)) - 1)[:count]
    chosen = chosen[np.argsort(squares[chosen])]
    return points[chosen], np.sqrt(squares[chosen])
