"""A stack as a grid must hold it, if paving is to lie on that grid without being cut into it.

The samples beside paving take its level, as a *shoulder*, and all lie a little below it. Where a
triangle would still come through, its corners are *lowered*. `meshing.clearance` finds how far.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Heights, Lanes, fingerprint
from ..field.grid import Grid, Window
from ..field.ground import interpolate
from ..field.samples import Lattice, Samples, take_blocks
from ..geometry.region import Rect, Region
from ..kernels.blocks import Blocks
from .grading import Grading
from .stack import Batch, Stack

#: A shoulder is a cell's diagonal wide, but no more than this share of the paving's breadth.
_WIDEST = 0.75
#: A shoulder has faded into the bank at this many times its width.
_FADED = 3
#: A lowering is kept in pieces of this many samples a side.
PIECE = 128


def measure_breadth(grading: Grading) -> float:
    """Return how wide a grading's footprint is the narrow way."""
    footprint = grading.footprint.plain
    return min(footprint.bounds.size) if footprint.edges.filled else 2 * footprint.half_width


def measure_reach(grid: Grid) -> float:
    """Return how far a shoulder or a lowering can lie from paving, or from a changed height."""
    return (_FADED + 2) * grid.diagonal


def is_paved(grading: Grading) -> bool:
    return grading.surface == "road" and bool(grading.strength)


@dataclass(frozen=True, eq=False)
class Lowering:
    """How far each sample of a grid is lowered. Pieces that are all zero are left out."""

    grid: Grid
    pieces: Mapping[Window, Heights]

    def read(self, window: Window) -> Heights:
        return self.grid.assemble(window, PIECE, self._read_piece)

    def at(self, samples: Samples) -> Heights | float:
        """Return the lowering at some samples. A lattice must be of the grid's own samples."""
        if not len(near := samples.bounds.find_meeting(self._boxes)):
            return 0.0
        if not isinstance(samples, Lattice):
            return np.nan_to_num(interpolate(self, *samples.axes)).astype(np.float32)
        (x, y), (dx, dy) = self.grid.origin, self.grid.cell_size
        rows = np.rint((samples.ys - y) / dy).astype(np.intp)
        cols = np.rint((samples.xs - x) / dx).astype(np.intp)
        found, windows = np.zeros(samples.shape, np.float32), list(self.pieces)
        for window in (windows[at] for at in near):
            down = slice(*rows.searchsorted(window[:2]))
            across = slice(*cols.searchsorted(window[2:]))
            own = np.ix_(rows[down] - window.row_start, cols[across] - window.col_start)
            found[down, across] = self.pieces[window][own]
        return found

    def _read_piece(self, window: Window) -> Heights:
        return self.pieces[window] if window in self.pieces else np.zeros(window.shape, np.float32)

    @cached_property
    def _boxes(self) -> np.ndarray:
        return Region.of(self.grid.rect_of(each.grow(1)) for each in self.pieces).boxes


class LoweredStack(Stack):
    """A stack with shoulders and a lowering. Its masks and its parts are the plain stack's."""

    def __init__(self, stack: Stack, dips: Lowering, clearance: float) -> None:
        super().__init__(stack.slots, stack._rows)
        self.dips, self.clearance, self.reach = dips, clearance, measure_reach(dips.grid)

    def count_around(self, rect: Rect) -> int:
        return super().count_around(rect.grow(self.reach))

    def batches(self, samples: Samples, heights: Heights, margin: float = 0.0) -> Iterator[Batch]:
        near = self.find_reaching(samples.bounds.grow(self.reach)) if samples.size else []
        if not any(map(is_paved, near)):
            yield from super().batches(samples, heights, margin)
        else:
            for batch in super().batches(samples, heights, max(margin, self.reach)):
                yield batch
                self._lay_shoulders(near, batch.blocks, batch.heights)
        heights -= self.dips.at(samples)

    def fingerprint(self, rect: Rect) -> bytes:
        wider = rect.grow(self.reach)
        if not any(map(is_paved, self.find_reaching(wider))):
            return super().fingerprint(rect)
        return fingerprint(super().fingerprint(wider), self.clearance)

    def _lay_shoulders(self, gradings: list[Grading], blocks: Blocks, heights: Lanes) -> None:
        """Level each sample with the nearest paving, unless it is on some other footprint."""
        nearest, change = np.full(heights.shape, np.inf, np.float32), np.zeros_like(heights)
        paving = Region.join(each.footprint.region for each in gradings if is_paved(each))
        beside = paving.find_meeting(blocks.boxes, self.reach)
        for grading in gradings:
            footprint, width = grading.footprint, self._measure_shoulder(grading)
            rows = beside[footprint.region.find_meeting(blocks.boxes[beside], _FADED * width)]
            if not (len(rows) and grading.strength):
                continue
            some = take_blocks(blocks, rows)
            distance = footprint.measure(some, _FADED * width)
            own = np.full(distance.shape, -self.clearance * is_paved(grading), np.float32)
            if width:
                level, strength = footprint.face(some, distance, _FADED * width, grading.bank)
                if grading.hand_work:
                    level = level + grading.hand_work.on(some)
                rise = np.where((distance > 0) & (distance < np.inf), level - heights[rows], 0)
                if grading.bank.fill_wall:  # a raised shoulder would bury the wall
                    rise = np.minimum(rise, 0)
                own += np.nan_to_num(rise if strength is None else rise * strength)
                own *= ((_FADED - distance / np.float32(width)) / (_FADED - 1)).clip(0, 1)
            is_nearer = (distance < nearest[rows]) | (distance == 0)
            nearest[rows] = np.where(is_nearer, distance, nearest[rows])
            change[rows] = np.where(is_nearer, own, change[rows])
        heights += change

    def holds_down(self, paving: Grading) -> bool:
        """Whether some paving's shoulder takes in every corner of the cells that it lies on."""
        width = self._measure_shoulder(paving) + paving.footprint.margin
        return width > 0.999 * self.dips.grid.diagonal

    def _measure_shoulder(self, grading: Grading) -> float:
        """Return a shoulder's width. Paving that follows the ground has no level to carry on."""
        if not (is_paved(grading) and grading.is_full) or grading.relative:
            return 0.0
        wanted = min(self.dips.grid.diagonal, _WIDEST * measure_breadth(grading))
        return max(wanted - grading.footprint.margin, 0.0)
