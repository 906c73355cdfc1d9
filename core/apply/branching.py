"""The valleys of a very rough blend: a table for the whole bank, made when it is first read.

They run down to the footprint, as a canyon's do; or from a crest down to the toe.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from ..arrays import Heights, Indices
from ..field.samples import Cloud
from ..kernels.grids import Placing, interpolate_spline
from ..noise.branches import branched, widened
from ..noise.swells import Swells
from .footprints import Footprint
from .frames import Frame

#: A footprint that is only a "line" or a "point" has no ground to keep level. So the crest that it
#: makes may wander, and along a line it may rise and fall.
Crest = Literal["", "line", "point"]

_F = np.float32
#: Gullies give way to valleys between these strengths, and between these spacings in cells.
_STRENGTHS, _CELLS = (0.65, 0.75), (5.0, 10.0)
#: Grids are doubled until their spacing is under so many cells, or they would have so many nodes.
_FINEST, _MOST_NODES = 1.7, 400_000
#: The footprint is measured on the grid that has been doubled so often. Finer ones interpolate.
_MEASURED = 3
_FEWEST_DOUBLINGS = 2
#: Slopes against the plain bank's: of a canyon's trunks at its floor; and at full strength, what
#: its walls have more.
_MOUTH, _WALL = 0.2, 3.2
#: Those of a mountain's trunks and walls at its toe, and how much steeper they are at its crest.
_TRUNKS, _FLANKS = (0.15, 1.0), (2.3, 0.7)
#: A ridge's crest keeps this share of the dips that its valleys would give it.
_DIPS = 0.35
#: The half-width of a side canyon's floor, against the spacing of the largest.
_FLOORS = 0.02
#: How much of the broad swells the edge of a canyon's floor wanders by, and a mountain's toe.
_BAYS = 0.17, 0.5


class _Table(NamedTuple):
    #: That its nodes count as being at.
    distances: Heights
    placing: Placing


@dataclass(frozen=True)
class Branching:
    footprint: Footprint = field(compare=False, repr=False)
    #: A hash of the footprint's plan. Any part of it may have a say anywhere.
    plan: bytes
    reach: float
    crest: Crest
    strength: float
    #: Their size is the spacing of the largest valleys.
    swells: Swells
    frame: Frame

    @cached_property
    def share(self) -> float:
        """How much of the roughness it is. A line that is too long for a table has none."""
        ramps = (self.strength, _STRENGTHS), (self._spacing / self.swells.cell_size, _CELLS)
        share = min(1.0, *((value - low) / (high - low) for value, (low, high) in ramps))
        return share if share > 0 and self._levels >= _FEWEST_DOUBLINGS else 0.0

    @property
    def finest(self) -> float:
        """The table's spacing."""
        return self._spacing * 0.5**self._levels

    def at(self, places: Cloud) -> Heights:
        """(3, n): the distances that places of the frame count as being at, and their slope."""
        return interpolate_spline(*_table_of(self), *places.axes, slopes=True)

    def fitted(self, worn: Heights, distance: Heights) -> Heights:
        """Make what the table says agree with the footprint, which it knows only roughly."""
        part = distance / _F(self.reach)
        if self.crest == "point":
            return worn
        if self.crest:
            near = np.maximum(1 - 2 * part, 0)
            return np.asarray(worn * (1 - _F(1 - _DIPS) * near * near))
        trunk = distance * (_F(_MOUTH) + _F(1 - _MOUTH) * part * part)
        return np.asarray(np.minimum(np.maximum(worn, trunk), distance * self._wall))

    @property
    def _wall(self) -> np.float32:
        squared = self.strength * self.strength
        return _F(1 + _WALL * squared * squared)

    def _slopes(self, part: Heights) -> tuple[Heights, Heights]:
        """Of trunks and walls, some part of the way up from the shore."""
        if self.crest:
            trunk, wall = (_F(low) + _F(more) * part for low, more in (_TRUNKS, _FLANKS))
            return trunk, wall * _F(self.strength)
        return _F(_MOUTH) + _F(3 * (1 - _MOUTH)) * part * part, np.full_like(part, self._wall)

    @property
    def _spacing(self) -> float:
        return min(self.swells.size, self.reach)

    @cached_property
    def _squares(self) -> tuple[Indices, Indices]:
        """Of the coarsest grid: the first column and row, and how many there are."""
        footprint = self.footprint
        points = self.frame.local(*np.concatenate([run.points[:, :2] for run in footprint.runs]).T)
        beyond = footprint.half_width + self.reach - footprint.inset
        around = np.divide(points.bounds.grown(beyond), self._spacing)
        first = np.floor(around[:2]).astype(np.intp) - 1
        return first, np.ceil(around[2:]).astype(np.intp) + 1 - first

    @cached_property
    def _levels(self) -> int:
        """How often that grid is doubled."""
        levels, nodes = 0, math.prod(self._squares[1].tolist())
        while self._spacing * 0.5**levels > _FINEST * self.swells.cell_size:
            if (nodes := 4 * nodes) > _MOST_NODES:
                break
            levels += 1
        return levels

    def tabulated(self) -> _Table:
        (first, _), spacing = self._squares, self._spacing
        away, reach = self._distances(), _F(self.reach / spacing)
        if self.crest:
            away = [np.maximum(reach - each, 0) for each in away]
        slopes = [self._slopes(np.minimum(each / reach, 1)) for each in away]
        heights = branched(away, slopes, (int(first[1]), int(first[0])), self.swells.seed)
        if self.crest:
            heights = reach - heights * (reach / max(heights.max(), _F(1e-6)))
        else:
            heights = widened(heights, _FLOORS * 2**self._levels)
        west, south = (first * spacing).tolist()
        return _Table(heights[None] * _F(spacing), Placing(west, south, self.finest, self.finest))

    def _distances(self) -> list[Heights]:
        """From the nodes of each grid to the footprint, in spacings of the first."""
        (first, counts), spacing, levels = self._squares, self._spacing, self._levels
        measured, far = min(levels, _MEASURED), self.reach + spacing
        steps = (np.arange((count << measured) + 1) / 2**measured for count in counts)
        x, y = np.meshgrid(*((a + b) * spacing for a, b in zip(first, steps, strict=True)))
        found = self.footprint.distances(self.frame.world(x.ravel(), y.ravel()), far)
        bays = self.swells.heights(x.ravel(), y.ravel(), 2)[0] * _F(_BAYS[bool(self.crest)])
        if self.crest:  # the toe wanders, and the crest does not
            found += bays * np.minimum(found / self.reach, 1)
        else:
            found = np.maximum(found - bays, 0)
        grid = (np.minimum(found, far) / spacing).astype(_F).reshape(x.shape)
        grids = [grid[:: 2**each, :: 2**each] for each in range(measured, -1, -1)]
        for _ in range(levels - measured):
            for _ in range(2):
                grid = np.repeat(grid.T, 2, axis=0)
                grid = (grid[1:] + grid[:-1]) / 2
            grids.append(grid)
        return grids


#: A change of height or of shape leaves the table as it is.
_table_of = lru_cache(maxsize=8)(Branching.tabulated)
