"""Look at rings around a footprint, one cell diagonal wide, for ground that its slopes would move.

A corridor is looked at stretch by stretch. A stretch's part of a ring is what lies no further from
the stretch than the ring does, give or take a square.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..apply.banks import Slopes, Walls
from ..apply.footprints import Footprint
from ..apply.grading import Grading
from ..arrays import Flags, Floats, Heights, Indices, flagged, rows_and_cols, spans
from ..field.grid import Grid, Window
from ..field.samples import Lattice
from ..geometry.lines import divided
from ..geometry.region import NOTHING, Region
from ..steps import Steps
from .survey import Survey

#: The side of a stretch's square, in cells.
SQUARE = 8
#: Ground this near a slope, in metres, has met it.
_MET = 1e-4
#: The most that is kept of one edit's rings.
MOST_BYTES = 16 << 20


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
        lines += [_middles_on(patch, grid.origin, side) for patch in footprint.patches]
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


def _middles_on(patch: Footprint, origin: tuple[float, float], side: Floats) -> Floats:
    """The middles of the squares that a patch may lie in."""
    first, last = np.floor((np.reshape(patch.bounds, (2, 2)) - origin) / side)
    middles = Lattice(
        *(
            origin[axis] + np.arange(first[axis] + 0.5, last[axis] + 1) * side[axis]
            for axis in (0, 1)
        )
    )
    near = patch.distances(middles, None, float(np.hypot(*side)) / 2) < np.inf
    return np.column_stack(middles.positions(np.flatnonzero(near)))


class Rings(NamedTuple):
    """For each stretch and ring: whether it has ground, a void, and ground that would move."""

    ground: Flags
    void: Flags
    moved: Flags


class _Seen(NamedTuple):
    """The samples of a window that lie in rings, in groups that share a square and a ring."""

    distance: Floats
    #: Of the ground over the footprint's height, before any lift.
    rise: Floats
    group: Indices
    #: Pairs of a group and a place that it counts in, in a table of stretches and rings.
    member: Indices
    place: Indices

    def mark(self, table: Flags, samples: Flags) -> None:
        """Set the stretches and rings that some samples are in."""
        groups = flagged(self.group[samples], int(self.member.max()) + 1)
        table.ravel()[self.place[groups.take(self.member)]] = True

    def moved(self, grading: Grading, bank: Slopes) -> Flags:
        run, walls = bank.clear_run(self.distance), grading.walls or Walls()
        cut = self.rise - run * bank.cut > grading.lift + walls.cut + _MET
        fill = self.rise + run * bank.fill < grading.lift - walls.fill - _MET
        return {"both": cut | fill, "cut": cut, "fill": fill}[grading.mode]


class Look:
    """The first so many rings of some stretches. Once made, it serves any slopes, lift and mode."""

    def __init__(self, stretches: Stretches, which: Indices, counts: Indices, grid: Grid) -> None:
        self.which, self.stretches, self.counts = which, stretches.only(which), counts
        self._grid = grid
        self._ground, self._void = np.zeros((2, len(counts), counts.max()), dtype=bool)
        self._seen: list[_Seen] = []
        #: What it takes to keep. Past `MOST_BYTES` it is not kept, and cannot be used again.
        self.bytes = 0
        self.region = NOTHING

    def first(self, grading: Grading, bank: Slopes, survey: Survey) -> Steps[Rings]:
        """Make it. The rest of a stretch's row is False."""
        grid, moved = self._grid, np.zeros_like(self._ground)
        each = self.stretches.region(self.counts, grid)
        widest = grading.footprint.region.grown(self.counts.max() * grid.diagonal)
        self.region = widest.trimmed(each)
        for window, heights in survey.windows(self.region):
            near = grid.rect_of(window).among(each.boxes)
            if len(near) and (seen := (yield from self._in_window(grading, near, window, heights))):
                void = np.isnan(seen.rise)
                if void.any():
                    seen.mark(self._void, void)
                    seen.mark(self._ground, ~void)
                else:
                    self._ground.ravel()[seen.place] = True
                seen.mark(moved, seen.moved(grading, bank))
                self.bytes += sum(column.nbytes for column in seen)
                self._seen = [*self._seen, seen] if self.bytes <= MOST_BYTES else []
            yield
        return Rings(self._ground, self._void, moved)

    def again(self, grading: Grading, bank: Slopes) -> Rings:
        """For the same footprint on the same terrain."""
        moved = np.zeros_like(self._ground)
        for seen in self._seen:
            seen.mark(moved, seen.moved(grading, bank))
        return Rings(self._ground, self._void, moved)

    def _in_window(
        self, grading: Grading, near: Indices, window: Window, heights: Heights
    ) -> Steps[_Seen | None]:
        footprint, grid, most = grading.footprint, self._grid, int(self.counts[near].max())
        lattice = grid.samples(window)
        distances = grading.measures.distances(footprint, lattice, most * grid.diagonal)
        wanted = distances < most * grid.diagonal
        if not footprint.half_width:  # the inside of an outline is no part of its first ring
            wanted &= distances > 0
        if not len(index := np.flatnonzero(wanted)):
            return None
        distance = distances.take(index)
        ring = np.minimum((distance / grid.diagonal).astype(np.intp), most - 1)
        if footprint.has_stretches:
            group, member, place = self._grouped(index, ring, near, window)
            kept = np.flatnonzero(flagged(member, int(group.max()) + 1).take(group))
            if not len(kept):
                return None
            index, distance, group = index.take(kept), distance.take(kept), group.take(kept)
        else:
            group, member = ring, np.flatnonzero(flagged(ring, most))
            place = member
        yield
        ground = heights.take(index).astype(np.float64)
        rise = 0 * ground if grading.relative else ground
        rise -= grading.cover(lattice, index, distance).height
        return _Seen(distance, rise, group, member, place)

    def _grouped(
        self, index: Indices, ring: Indices, near: Indices, window: Window
    ) -> tuple[Indices, Indices, Indices]:
        """The groups of `_Seen`, of which there are far fewer than samples."""
        grid, counts, width = self._grid, self.counts[near], self._ground.shape[1]
        rows = np.arange(window.row_start, window.row_stop) // SQUARE
        cols = np.arange(window.col_start, window.col_stop) // SQUARE
        across, nearest = int(cols[-1] - cols[0]) + 1, int(ring.min())
        depth = int(ring.max()) - nearest + 1
        row, col = rows_and_cols(index, len(cols))
        group = ((rows - rows[0]) * (across * depth) - nearest).take(row) + ring
        group += ((cols - cols[0]) * depth).take(col)
        groups = np.flatnonzero(flagged(group, group.max() + 1))
        square, rings = rows_and_cols(groups, depth)
        bounds = np.flatnonzero(np.concatenate([[True], square[1:] != square[:-1], [True]]))
        starts, sizes = bounds[:-1], bounds[1:] - bounds[:-1]
        row, col = rows_and_cols(square[starts], across)
        x = grid.origin[0] + (col + (cols[0] + 0.5)) * (SQUARE * grid.cell_size[0])
        y = grid.origin[1] + (row + (rows[0] + 0.5)) * (SQUARE * grid.cell_size[1])
        middle_x, middle_y = self.stretches.middles[near].T[:, :, None]
        squared = (x - middle_x) ** 2 + (y - middle_y) ** 2
        radii_squared = self.stretches.radii(np.arange(width + 1), grid) ** 2
        pairs = np.flatnonzero(squared <= radii_squared[counts, None])
        stretch, square = rows_and_cols(pairs, len(x))
        sizes = sizes[square]
        which, apart = spans(starts[square], sizes), squared.take(pairs).repeat(sizes)
        stretch, rings = stretch.repeat(sizes), rings[which] + nearest
        has = np.flatnonzero((rings < counts[stretch]) & (apart <= radii_squared[rings + 1]))
        return group, groups[which[has]], (near[stretch] * width + rings)[has]
