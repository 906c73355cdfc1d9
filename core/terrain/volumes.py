"""Cut and fill."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..apply.grading import Grading
from ..arrays import Floats, Heights
from ..errors import EarthworksError
from ..field.samples import Cloud
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..kernels.banks import sum_changes
from ..progress import checkpoint
from ..resolve.probes import probes_over
from ..resolve.survey import Survey
from .heightfield import Heightfield

#: A sharp edit gets so many probes, or more if fewer than two would span it; but no more than that.
_PROBES, _MOST_PROBES = 160**2, 2000**2


@dataclass(frozen=True)
class Volumes:
    """Earth taken away and brought in, in cubic metres, and the plan area where any was."""

    cut: float = 0.0
    fill: float = 0.0
    area: float = 0.0

    @property
    def net(self) -> float:
        """Fill less cut: what must be brought in."""
        return self.fill - self.cut

    def __add__(self, other: "Volumes") -> "Volumes":
        return Volumes(self.cut + other.cut, self.fill + other.fill, self.area + other.area)

    def __sub__(self, other: "Volumes") -> "Volumes":
        return Volumes(self.cut - other.cut, self.fill - other.fill, self.area - other.area)


def volumes(before: Heightfield, after: Heightfield) -> Volumes:
    """The earth moved between two heightfields on one grid. Samples with no data count nothing.

    >>> volumes(Heightfield(np.zeros((3, 3)), 2.0), Heightfield(np.ones((3, 3)), 2.0))
    Volumes(cut=0.0, fill=16.0, area=16.0)
    """
    grid = before.grid
    if grid != after.grid:
        raise EarthworksError(f"Volumes need heightfields on one grid, not {grid} and {after.grid}")
    total = Volumes()
    for window in grid.whole.pieces():
        total += summed(before.read(window), after.read(window), grid.areas(window))
    return total


def volumes_of(grading: Grading, survey: Survey) -> Volumes:
    """The earth that one grading moves, on the terrain that `survey` reads."""
    total = Volumes()
    for batch, areas in survey.batches(grading.region, grading):
        if effect := batch.apply():
            total += summed(effect.before, effect.after, areas[effect.rows])
        checkpoint()
    return total


def probes_of(grading: Grading, breadth: float, bounds: Rect) -> Iterator[tuple[Cloud, Floats]]:
    """Places over all that a grading may change within `bounds`, and the area of each."""
    region = grading.region.trimmed(Region.of([bounds]))
    spacing = min(math.sqrt(region.area / _PROBES), breadth / 2 or math.inf)
    spacing = max(spacing, math.sqrt(region.area / _MOST_PROBES))
    return ((each, np.full(each.size, spacing**2)) for each in probes_over(region, spacing))


def summed(before: Heights, after: Heights, areas: Floats | Heights) -> Volumes:
    """The earth moved between two heights of some samples, which stand for some areas."""
    return Volumes(*sum_changes(before.ravel(), after.ravel(), areas.astype(np.float32).ravel()))
