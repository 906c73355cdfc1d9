"""Look at rings around a footprint, one cell diagonal wide, for ground that its slopes would move.

A corridor is looked at stretch by stretch. A stretch's part of a ring is what lies no further from
the stretch than the ring does, give or take a square.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..apply.banks import Slopes
from ..apply.footprints import Footprint
from ..apply.grading import Grading
from ..arrays import Flags, Floats, Heights, Indices, spans
from ..field.grid import Grid, Window
from ..geometry.lines import divided
from ..geometry.region import Region
from ..steps import Steps
from .survey import Survey

#: The side of a stretch's square, in cells.
SQUARE = 8
#: Ground this near a slope, in metres, has met it.
_MET = 1e-4


@dataclass(frozen=True, eq=False)
class Stretches:
    #: (n, 2). An area is all one stretch.
    middles: Floats
    #: How far from its middle a stretch's footprint can lie.
    slack: float

    @classmethod
    def of(cls, footprint: Footprint, grid: Grid) -> "Stretches":
        if not footprint.has_stretches:
            corners = np.reshape(footprint.bounds, (2, 2))
            return cls(corners.mean(axis=0)[None], float(np.hypot(*footprint.bounds.size)) / 2)
        side = np.multiply(grid.cell_size, SQUARE)
        lines = [divided(run.points[:, :2], grid.diagonal) for run in footprint.edges.runs]
        # A very long line is divided more coarsely than it was asked to be.
        step = max(float(np.hypot(*np.diff(line, axis=0).T).max()) for line in lines)
        squares = np.floor((np.concatenate(lines) - grid.origin) / side)
        squares = squares[:, 0] + 1j * squares[:, 1]
        squares = np.unique(squares[np.append(True, squares[1:] != squares[:-1])])
        middles = (np.column_stack([squares.real, squares.imag]) + 0.5) * side + grid.origin
        rings = SQUARE / 2 + np.ceil(step / grid.diagonal / 2)
        return cls(middles, footprint.half_width + float(rings) * grid.diagonal)

    def only(self, index: Indices) -> "Stretches":
        return Stretches(self.middles[index], self.slack)

    def radii(self, counts: Indices, grid: Grid) -> Floats:
        """How far from a stretch's middle the squares of its first so many rings can lie."""
        return np.asarray(self.slack + (counts + SQUARE / 2) * grid.diagonal)

    def region(self, counts: Indices, grid: Grid) -> Region:
        """For each stretch, where the samples of its first so many rings can lie."""
        radii = self.radii(counts + SQUARE // 2, grid)
        return Region(self.middles[:, [0, 1, 0, 1]]).grown(radii)


class Rings(NamedTuple):
    """For each stretch and ring: whether it has ground, a void, and ground that would move."""

    ground: Flags
    void: Flags
    moved: Flags


def looked_at(
    grading: Grading, bank: Slopes, stretches: Stretches, counts: Indices, survey: Survey
) -> Steps[Rings]:
    """The first so many rings of each stretch. The rest of its row is False."""
    grid, footprint = survey.ground.grid, grading.footprint
    rings = Rings(*np.zeros((3, len(counts), counts.max()), dtype=bool))
    each = stretches.region(counts, grid)
    region = footprint.region.grown(counts.max() * grid.diagonal)
    for window, heights in survey.windows(region.trimmed(each)):
        near = grid.rect_of(window).among(each.boxes)
        if len(near):
            found = _in_window(
                grading, bank, stretches.only(near), counts[near], grid, window, heights
            )
            for table, part in zip(rings, found, strict=True):
                table[near, : part.shape[1]] |= part
        yield
    return rings


def _in_window(
    grading: Grading,
    bank: Slopes,
    stretches: Stretches,
    counts: Indices,
    grid: Grid,
    window: Window,
    heights: Heights,
) -> Flags:
    footprint, lattice, most = grading.footprint, grid.samples(window), int(counts.max())
    found = np.zeros((3, len(counts), most), dtype=bool)
    distances = grading.measures.distances(footprint, lattice, most * grid.diagonal)
    wanted = distances < most * grid.diagonal
    if not footprint.half_width:  # the inside of an outline is no part of its first ring
        wanted &= distances > 0
    index = np.flatnonzero(wanted)
    distance = distances.take(index)
    ring = np.minimum((distance / grid.diagonal).astype(np.intp), most - 1)
    if footprint.has_stretches and len(index):
        group, stretch, member, member_ring = _grouped(index, ring, stretches, counts, grid, window)
        used = np.zeros(group.max() + 1, dtype=bool)
        used[member] = True
        kept = np.flatnonzero(used.take(group))
        index, distance, group = index.take(kept), distance.take(kept), group.take(kept)
    else:
        group, stretch, member = ring, np.zeros(most, dtype=np.intp), np.arange(most)
        member_ring = member
    if not len(index):
        return found

    ground = heights.take(index).astype(np.float64)
    target = grading.cover(lattice, index, distance).height + grading.lift
    change = bank.clamp(ground, target + ground if grading.relative else target, distance) - ground
    moved = {"both": np.abs, "cut": np.negative, "fill": np.positive}[grading.mode](change) > _MET
    void = np.isnan(ground)
    groups = (
        (group[~void], group[void], group[moved]) if void.any() else (group, ring[:0], group[moved])
    )
    for table, some in zip(found, groups, strict=True):
        has = np.zeros(member.max() + 1, dtype=bool)
        has[some] = True
        hit = has.take(member)
        table[stretch[hit], member_ring[hit]] = True
    return found


def _grouped(
    index: Indices, ring: Indices, stretches: Stretches, counts: Indices, grid: Grid, window: Window
) -> tuple[Indices, Indices, Indices, Indices]:
    """Group samples by square and ring, since there are far fewer groups than samples.

    Return each sample's group, and for each group that a stretch has: both, and the group's ring.
    """
    rows = np.arange(window.row_start, window.row_stop) // SQUARE
    cols = np.arange(window.col_start, window.col_stop) // SQUARE
    across, nearest = cols[-1] - cols[0] + 1, ring.min()
    depth = ring.max() - nearest + 1
    row, col = np.divmod(index, len(cols))
    group = ((rows - rows[0]) * across).take(row) + (cols - cols[0]).take(col)
    group = group * depth + (ring - nearest)
    present = np.zeros(group.max() + 1, dtype=bool)
    present[group] = True
    groups = np.flatnonzero(present)
    rings = groups % depth + nearest
    square, starts, sizes = np.unique(groups // depth, return_index=True, return_counts=True)
    x = grid.origin[0] + (square % across + cols[0] + 0.5) * (SQUARE * grid.cell_size[0])
    y = grid.origin[1] + (square // across + rows[0] + 0.5) * (SQUARE * grid.cell_size[1])
    middle_x, middle_y = stretches.middles.T[:, :, None]
    squared = (x - middle_x) ** 2 + (y - middle_y) ** 2
    stretch, near = np.nonzero(squared <= stretches.radii(counts, grid)[:, None] ** 2)
    which, apart = spans(starts[near], sizes[near]), squared[stretch, near].repeat(sizes[near])
    stretch, rings = stretch.repeat(sizes[near]), rings[which]
    has = (rings < counts[stretch]) & (apart <= stretches.radii(rings + 1, grid) ** 2)
    return group, stretch[has], groups[which[has]], rings[has]
