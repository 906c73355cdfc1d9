"""Scattered heights, as a surveyor gives them: loose points, lines and triangulated surfaces."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, count_off, round_down
from ..checks import as_cell_size, require_finite
from ..errors import EarthworksError
from ..field.grid import Grid, fit_grid
from ..geometry.region import Rect

#: The solver takes up to 400 bytes for each sample.
MOST_SAMPLES = 3001**2
#: With no cell size given, a grid has about this many samples at least, and this many at most.
_USUAL_SAMPLES = 200**2, 1200**2
NO_POINTS, NO_SEGMENTS = np.empty((0, 3)), np.empty((0, 2, 3))


def split_into_segments(lines: Iterable[Floats]) -> Floats:
    """Return the edges of some (n, 3) lines, as `Scatter` takes them."""
    return np.concatenate([NO_SEGMENTS, *(np.stack([each[:-1], each[1:]], 1) for each in lines)])


@dataclass(frozen=True, eq=False)
class Scatter:
    #: (n, 3) loose points.
    points: Floats = field(default_factory=NO_POINTS.copy)
    #: (n, 2, 3) straight pieces of contours and break lines.
    segments: Floats = field(default_factory=NO_SEGMENTS.copy)
    #: The (n, 3, 3) triangles of each surface. Where there is one, nothing else counts.
    surfaces: tuple[Floats, ...] = ()

    @classmethod
    def join(cls, parts: Sequence["Scatter"]) -> "Scatter":
        return cls(
            np.concatenate([NO_POINTS, *(each.points for each in parts)]),
            np.concatenate([NO_SEGMENTS, *(each.segments for each in parts)]),
            tuple(surface for each in parts for surface in each.surfaces),
        )

    def check(self) -> "Scatter":
        """Require the data to span some ground. Return them with the points sorted.

        The order in which the points came then changes no bit of the fit.
        """
        require_finite(self.corners, "the data")
        _require_spread(self.corners[:, :2])
        if len(self.segments) and not (self.surfaces or np.ptp(self.corners[:, 2])):
            raise EarthworksError(
                f"All the lines are at a height of {self.segments[0, 0, 2]:g}. Give each its own"
            )
        return replace(self, points=self.points[np.lexsort(self.points.T)])

    def transform(self, change: Callable[[Floats], Floats]) -> "Scatter":
        """`change` takes (n, 3) points, of which there is at least one, and returns as many."""
        points, segments, *surfaces = (
            change(each.reshape(-1, 3)).reshape(each.shape) if len(each) else each
            for each in (self.points, self.segments, *self.surfaces)
        )
        return Scatter(points, segments, tuple(surfaces))

    @property
    def has_only_points(self) -> bool:
        return not (len(self.segments) or self.surfaces)

    @cached_property
    def corners(self) -> Floats:
        """Every point, then the ends of every segment, and then the corners of every triangle."""
        if self.has_only_points:
            return self.points
        parts = self.points, self.segments, *self.surfaces
        return np.concatenate([each.reshape(-1, 3) for each in parts])

    @cached_property
    def lengths(self) -> Floats:
        return np.asarray(np.hypot(*(self.segments[:, 1, :2] - self.segments[:, 0, :2]).T))

    @cached_property
    def gap(self) -> float:
        """The usual distance from one point or line to the next."""
        bounds = Rect.around(self.corners)
        area = bounds.size[0] * bounds.size[1]
        if (across := min(math.isqrt(len(self.points) // 8), 32)) > 1 and self.has_only_points:
            # Points along a winding road cover little of their bounds.
            area *= np.mean(np.histogramdd(self.points[:, :2], across)[0] > 0)
        # Each point stands for gap², and each line for its length × gap.
        count = len(self.points) + sum(map(len, self.surfaces)) / 2
        half = self.lengths.sum() / 2
        return float(area / (half + math.sqrt(half**2 + count * area)))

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
        if self.has_only_points:
            own, regular = fit_grid(self.points)
            alike = cell_size is None or np.allclose(
                as_cell_size(cell_size), own.cell_size, 1e-6, 0
            )
            if regular and alike and 2 * len(self.points) >= math.prod(own.shape) >= 16:
                return own
        if cell_size is None:
            coarse, fine = (math.sqrt(math.prod(bounds.size) / each) for each in _USUAL_SAMPLES)
            # Lines and triangles crowd on steep ground.
            wanted = self.gap / (1 if self.has_only_points else 5)
            cell_size = round_down(max(min(wanted, coarse), 2.5 * fine))
        return cover_with_cells(bounds, as_cell_size(cell_size))

    def sample(self, spacing: float) -> Floats:
        """Return the points, and others no further than `spacing` apart along the segments."""
        counts = np.ceil(self.lengths / spacing).astype(np.intp) + 1
        own, rank = count_off(counts)
        share = rank / np.maximum(counts - 1, 1)[own]
        start, end = self.segments[own, 0], self.segments[own, 1]
        return np.concatenate([self.points, start + share[:, None] * (end - start)])


def cover_with_cells(bounds: Rect, cell: tuple[float, float]) -> Grid:
    """Return a grid over some bounds, whose samples lie at whole multiples of the cell."""
    first = np.floor(np.divide(bounds[:2], cell) + 1e-6)
    cols, rows = np.maximum(np.ceil(np.divide(bounds[2:], cell) - 1e-6) - first, 1) + 1
    if rows * cols > MOST_SAMPLES:
        raise EarthworksError(
            f"Cells of {cell[0]:g} over {bounds.size[0]:g} x {bounds.size[1]:g} are "
            f"{rows * cols:,.0f} samples, and the limit is {MOST_SAMPLES:,}. Give a larger "
            "cell size, and resample the terrain afterwards"
        )
    return Grid((int(rows), int(cols)), cell, tuple((first * cell).tolist()))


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
