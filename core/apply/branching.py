"""The branching valleys of a very rough blend, as one table of distances for the whole bank.

The valleys run down to the footprint, as a canyon's do, or from a crest down to the toe, as a
mountain's do. `kernels.valleys` grows them, and the table is made when it is first read.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from ..arrays import Heights, Indices
from ..field.samples import Cloud
from ..kernels.compiling import F
from ..kernels.grids import Placing, interpolate_spline
from ..kernels.noise import Swells
from ..kernels.valleys import grow_valleys, widen_valleys
from .footprints import Footprint
from .patterns import PatternFrame

#: A footprint that is only a "line" or a "point" has no ground to keep level. So the crest that it
#: makes may wander, and along a line it may rise and fall. Any other footprint has "".
Crest = Literal["", "line", "point"]

#: Gullies give way to valleys between these strengths, and between these spacings in cells.
_STRENGTHS, _CELLS = (0.65, 0.75), (5.0, 10.0)
#: Grids are doubled until the spacing is under this many cells, or the nodes would be too many.
_FINEST, _MOST_NODES = 1.7, 400_000
#: With fewer doublings than the first, there are no valleys. The footprint is measured after the
#: second number of doublings, and finer grids interpolate.
_FEWEST_DOUBLINGS, _MEASURED = 2, 3
#: Slopes are multiples of the plain bank's. These are the slope of a canyon's trunks at its floor,
#: and what its walls add at full strength.
_MOUTH, _WALL = 0.2, 3.2
#: For a mountain's trunks and for its walls: the slope at the toe, and what the crest adds.
_TRUNKS, _FLANKS = (0.15, 1.0), (2.3, 0.7)
#: A ridge's crest keeps this share of the dips that its valleys would give it.
_DIPS = 0.35
#: The half-width of a side canyon's floor, as a share of the spacing of the largest.
_FLOORS = 0.02
#: The share of the broad swells by which a canyon's floor wanders, and a mountain's toe.
_BAYS = 0.17, 0.5


@dataclass(frozen=True)
class Branching:
    """All that the table depends on. Equal ones share a table, whatever the footprint's heights."""

    footprint: Footprint = field(compare=False, repr=False)
    #: A hash of the footprint's plan, any part of which may affect the whole table.
    plan: bytes
    #: The blend's width.
    reach: float
    crest: Crest
    strength: float
    #: Their size is the spacing of the largest valleys.
    swells: Swells
    frame: PatternFrame

    @cached_property
    def share(self) -> float:
        """The valleys' share of the roughness. A line that is too long for a table has none."""
        ramps = (self.strength, _STRENGTHS), (self._spacing / self.swells.cell_size, _CELLS)
        share = min(1.0, *((value - low) / (high - low) for value, (low, high) in ramps))
        return share if share > 0 and self._doublings >= _FEWEST_DOUBLINGS else 0.0

    @property
    def finest(self) -> float:
        """The table's spacing."""
        return self._spacing * 0.5**self._doublings

    def at(self, places: Cloud) -> Heights:
        """Return (3, n): the distances that places in the frame count as, and their gradient."""
        return interpolate_spline(*_get_table(self), *places.axes, slopes=True)

    def fit(self, worn: Heights, distance: Heights) -> Heights:
        """Make the table's distances agree with the footprint, which it knows only roughly."""
        part = distance / F(self.reach)
        if self.crest == "point":
            return worn
        if self.crest:
            near = np.maximum(1 - 2 * part, 0)
            return np.asarray(worn * (1 - F(1 - _DIPS) * near * near))
        trunk = distance * (F(_MOUTH) + F(1 - _MOUTH) * part * part)
        return np.asarray(np.minimum(np.maximum(worn, trunk), distance * self._wall))

    def tabulate(self) -> tuple[Heights, Placing]:
        """Make the (1, rows, cols) distances that the nodes count as being at."""
        (first, _), spacing = self._squares, self._spacing
        away, reach = self._measure_grids(), F(self.reach / spacing)
        if self.crest:  # a mountain drains to its toe
            away = [np.maximum(reach - each, 0) for each in away]
        slopes = [self._choose_slopes(np.minimum(each / reach, 1)) for each in away]
        heights = grow_valleys(away, slopes, (int(first[1]), int(first[0])), self.swells.seed)
        if self.crest:
            heights = reach - heights * (reach / max(heights.max(), F(1e-6)))
        else:
            heights = widen_valleys(heights, _FLOORS * 2**self._doublings)
        west, south = (first * spacing).tolist()
        return heights[None] * F(spacing), Placing(west, south, self.finest, self.finest)

    def _measure_grids(self) -> list[Heights]:
        """Measure from the nodes of each grid to the footprint, in spacings of the first grid."""
        (first, counts), spacing = self._squares, self._spacing
        measured, far = min(self._doublings, _MEASURED), self.reach + spacing
        steps = (np.arange((count << measured) + 1) / 2**measured for count in counts)
        x, y = np.meshgrid(*((a + b) * spacing for a, b in zip(first, steps, strict=True)))
        found = self.footprint.distances(self.frame.to_world(x.ravel(), y.ravel()), far)
        bays = self.swells.make_heights(x.ravel(), y.ravel(), 2)[0] * F(_BAYS[bool(self.crest)])
        if self.crest:  # the toe wanders, and the crest does not
            found += bays * np.minimum(found / self.reach, 1)
        else:
            found = np.maximum(found - bays, 0)
        grid = (np.minimum(found, far) / spacing).astype(F).reshape(x.shape)
        grids = [grid[:: 2**each, :: 2**each] for each in range(measured, -1, -1)]
        for _ in range(self._doublings - measured):
            for _ in range(2):
                grid = np.repeat(grid.T, 2, axis=0)
                grid = (grid[1:] + grid[:-1]) / 2
            grids.append(grid)
        return grids

    def _choose_slopes(self, part: Heights) -> tuple[Heights, Heights]:
        """Return the slopes of trunks and of walls, some `part` of the way up from the shore."""
        if self.crest:
            trunk, wall = (F(low) + F(more) * part for low, more in (_TRUNKS, _FLANKS))
            return trunk, wall * F(self.strength)
        return F(_MOUTH) + F(3 * (1 - _MOUTH)) * part * part, np.full_like(part, self._wall)

    @property
    def _wall(self) -> np.float32:
        """The slope of a canyon's walls."""
        squared = self.strength * self.strength
        return F(1 + _WALL * squared * squared)

    @property
    def _spacing(self) -> float:
        """The spacing of the first, coarsest grid."""
        return min(self.swells.size, self.reach)

    @cached_property
    def _squares(self) -> tuple[Indices, Indices]:
        """The first grid's first column and row, and how many squares it has each way."""
        footprint = self.footprint
        points = np.concatenate([run.points[:, :2] for run in footprint.runs])
        beyond = footprint.half_width + self.reach - footprint.inset
        around = np.divide(self.frame.to_local(*points.T).bounds.grow(beyond), self._spacing)
        first = np.floor(around[:2]).astype(np.intp) - 1
        return first, np.ceil(around[2:]).astype(np.intp) + 1 - first

    @cached_property
    def _doublings(self) -> int:
        doublings, nodes = 0, math.prod(self._squares[1].tolist())
        while self._spacing * 0.5**doublings > _FINEST * self.swells.cell_size:
            if (nodes := 4 * nodes) > _MOST_NODES:
                break
            doublings += 1
        return doublings


_get_table = lru_cache(maxsize=8)(Branching.tabulate)
