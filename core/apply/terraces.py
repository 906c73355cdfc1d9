"""Terraces: level treads, and the risers between them, along the contours of smoothed ground.

The smoothed ground is counted in steps, and kept as two tables. A riser's toe lies wherever the
first has a whole number, and its crest wherever the second has. The tables are read as flat
triangles, so their contours are polylines that the heights keep to exactly.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Heights, Lanes, ramp
from ..field.grid import Grid
from ..field.levels import trace_levels
from ..field.samples import Cloud
from ..kernels.blocks import Blocks, list_places
from ..kernels.compiling import F
from ..kernels.grids import HeightWindow, interpolate_triangles
from .footprints import Footprint
from .marks import Marks, join_marks, mark, mark_squares
from .relief import Relief

#: A table is made of whole squares of this many nodes a side. Each square is one mark.
SQUARE = 8
#: A tread's paint gains evenly up its riser, to this share. It prevails where it is over a half.
_LIP = 0.65


@dataclass(frozen=True, eq=False)
class Terraces(Relief):
    footprint: Footprint
    #: The nodes of the tables, which are NaN where there is no ground. Their spacing is a power
    #: of two, so a place is read with the same bits however far the tables extend.
    grid: Grid
    toes: Heights
    crests: Heights
    #: At the same nodes: the share of the run-out by which the terraces stop short of the outline.
    #: They grow to their full height over the share `onset`.
    setbacks: Heights
    onset: float
    #: The height of tread 0, the height of a step, and how much of that is an upright wall.
    datum: float
    step: float
    wall: float
    #: The paint layers of the treads and of the risers.
    layers: tuple[str, str]
    run_out: float
    is_crowded: bool

    def shape(self, blocks: Blocks, distances: Lanes, heights: Lanes) -> tuple[Lanes, Lanes]:
        treads, climbed, share = self._locate(blocks)
        stepped = self.datum + self.step * treads - (self.step - self.wall) * (1 - climbed)
        return stepped.astype(F), share

    def paint(self, blocks: Blocks) -> dict[str, Lanes]:
        _, climbed, share = self._locate(blocks)
        tread, riser = self.layers
        if tread == riser:
            return {tread: share}
        # A tread that is running out is no longer level, and soon loses its paint.
        # Its paint comes over the lip, so that the steps still show from below.
        topped = np.where(climbed < 1, climbed * _LIP, 1).astype(F)
        return {tread: topped * share * share * share, riser: (1 - topped) * ramp(share, 0, 0.5)}

    def _locate(self, blocks: Blocks) -> tuple[Floats, Floats, Lanes]:
        """Return three arrays of lanes, which say where samples lie.

        They are the number of the tread that a sample is on or leads up to, the share of that
        tread's riser that it has climbed, and how fully the terraces are made there.
        """
        inside = -self.footprint.measure(blocks, 0.0, inner=self.run_out)
        x, y, index = list_places(blocks, inside.ravel())
        toe, crest, setback = (self._read(table, x, y) for table in self._tables)
        treads, climbed = np.zeros(inside.shape), np.ones(inside.shape)
        treads.ravel()[index] = number = np.floor(np.nan_to_num(toe))
        on_riser = crest < number
        climbed.ravel()[index[on_riser]] = (toe - number)[on_riser] / (toe - crest)[on_riser]
        grown, share = inside.take(index) / self.run_out - setback, np.zeros(inside.shape, F)
        share.ravel()[index] = ramp((grown / self.onset).astype(F)) * ~np.isnan(toe)
        return treads, climbed, share

    @property
    def _tables(self) -> tuple[Heights, ...]:
        return self.toes, self.crests, self.setbacks

    def _read(self, table: Heights, x: Floats, y: Floats) -> Floats:
        found, whole = np.empty(len(x)), HeightWindow(0, 0, *self.grid.shape, 1.0, 0.0)
        interpolate_triangles(table, whole, self.grid.placing, x, y, found)
        return found

    def trace_folds(self) -> Floats:
        tables = [self.toes, self.crests] if self.wall < self.step else [self.toes]
        levels = (lines for table in tables for lines, _ in trace_levels(table, self.grid, 1.0))
        parts = (np.stack([it[:-1, :2], it[1:, :2]], axis=1) for lines in levels for it in lines)
        segments = np.concatenate([np.empty((0, 2, 2)), *parts])
        return segments[self.footprint.covers(Cloud.of(segments)).reshape(-1, 2).any(axis=1)]

    @cached_property
    def marks(self) -> Marks:
        tables = mark_squares(np.array(self._tables), self.grid.placing, SQUARE)
        settings = self.datum, self.step, self.wall, self.layers, self.run_out, self.is_crowded
        return join_marks(mark(self.grid.cell_size, self.onset, settings), tables)
