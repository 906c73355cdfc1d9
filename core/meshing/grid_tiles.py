"""Find the cells of a grid's tile that may need cutting, at any level of detail."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Flags, Floats, Heights, Indices
from ..field.grid import AtHand, Ground, Window
from ..field.samples import Lattice, evaluate
from ..field.tiling import Node, Tiling
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..progress import checkpoint
from .cells import Cells
from .ground import Faces, SharpGround
from .shown import Precision

#: The corners of the two triangles of a cell.
_HALVES = np.array([(0, 1, 2), (0, 2, 3)])
#: Where the change bends by less than so many tolerances at a sample, the cells show it.
_BEND = 2.0


@dataclass(frozen=True, eq=False)
class GridTile:
    """A tile of a grid, at some level of detail. Cell n has the corners 4n to 4n + 3."""

    tiling: Tiling
    node: Node
    #: As `Tiling.stitch` takes them.
    ratios: Sequence[int] = (1, 1, 1, 1)
    #: Whether its neighbours may be at other levels, which cut the border in other places.
    skirted: bool = False

    def finding(self, ground: SharpGround, dirty: Region | None) -> tuple[Flags, list[Faces]]:
        """Flag the cells that a change concerns, or all, and give those that may need cutting."""
        grid, level = ground.shown.ground.grid, self.node.level
        rows, cols = self.tiling.indices(level, self.tiling.window(self.node))
        (x, y), (dx, dy) = grid.origin, grid.cell_size
        cells, size = Cells(x + cols * dx, y + rows * dy), max(dx, dy) * 2**level
        concerned = np.ones(cells.shape, bool)
        if dirty is not None:  # a stitched border follows samples that lie further off
            felt = ground.felt + (1.5 * size * max(self.ratios) if level or self.is_stitched else 0)
            concerned = cells.meeting(dirty.grown(felt))
        bounds = Rect(cells.xs[0], cells.ys[0], cells.xs[-1], cells.ys[-1])
        region = ground.region(size * max(self.ratios)).trimmed(Region.of([bounds]))
        wanted, found = concerned & cells.meeting(region), []
        for window in cells.batches(wanted, ground.shown.precision):
            checkpoint()
            faces = self._faces(ground, cells, window, wanted[window.slices])
            if len(faces.faces):
                found.append(faces._replace(level=level, border=bounds if self.skirted else None))
        return concerned.ravel(), found

    @property
    def is_stitched(self) -> bool:
        return max(self.ratios) > 1

    def _faces(self, ground: SharpGround, cells: Cells, window: Window, wanted: Flags) -> Faces:
        """Those of some cells of a window that have ground at all their corners."""
        own, level, shown = self.tiling.window(self.node), self.node.level, ground.shown
        south, west = own.row_start + window.row_start, own.col_start + window.col_start
        corners = Window(south, south + window.shape[0] + 1, west, west + window.shape[1] + 1)
        read = (own if self.is_stitched else corners).grown(1).clipped(self.tiling.whole(level))
        rows, cols = self.tiling.indices(level, read)
        (x, y), (dx, dy) = shown.ground.grid.origin, shown.ground.grid.cell_size
        lattice, bare = Lattice(x + cols * dx, y + rows * dy), _read(shown.ground, rows, cols)
        shown.soft.apply(lattice, soft := bare.copy())
        unstitched, size = soft.copy(), max(dx, dy) * 2**level
        shown.sharp.apply(lattice, heights := soft.copy())
        spoilt = np.zeros(soft.shape, bool)
        if size > ground.near:
            spoilt = _beside(heights != soft)  # where the tile's normals lean for a single sample
        if self.is_stitched:
            for each in soft, bare, heights:
                self.tiling.stitch(self.node, each[own.within(read)], self.ratios)
            shown.sharp.apply(lattice, true := soft.copy())
            spoilt |= np.abs(true - heights) > shown.precision.lattice

        part = corners.within(read)
        wanted = wanted & ~_corners(np.isnan(soft[part])).any(axis=0)
        # A small cell that nothing moves is left whole, so its neighbours must not bend its sides.
        smooth = (heights == soft) & ~spoilt & (size <= ground.near)
        # Only cells that are finer than any bank can be judged by their samples.
        if size <= shown.precision.brush and not (level or self.is_stitched):
            smooth = _is_smooth(heights - soft, shown.precision)
            doubtful = ~smooth | spoilt | _near_footprints(ground, lattice)
            wanted &= _corners(doubtful[part]).any(axis=0)
        base, numbers, index = cells.base(window, wanted, soft[part], spoilt[part])
        row, col = np.divmod(index, corners.shape[1])
        at = row + part[0].start, col + part[1].start
        return Faces(
            base._replace(smooth=smooth[at]),
            bare[at].astype(np.float64),
            _slopes(unstitched, lattice, *at),
            numbers,
            (4 * numbers[:, None, None] + _HALVES).reshape(-1, 3),
            cells.region_of(window, wanted),
        )


def _is_smooth(change: Heights, precision: Precision) -> Flags:
    """By sample. A crease is missed by a quarter of its second difference, a curve by less."""
    rimmed, bend = np.pad(change, 1, "edge"), np.zeros_like(change)
    for one, other in (
        (rimmed[2:, 1:-1], rimmed[:-2, 1:-1]),
        (rimmed[1:-1, 2:], rimmed[1:-1, :-2]),
        (rimmed[2:, 2:], rimmed[:-2, :-2]),
    ):
        np.maximum(bend, np.abs(one + other - 2 * change), out=bend)
    return np.asarray(bend < _BEND * precision.tolerance)


def _near_footprints(ground: SharpGround, lattice: Lattice) -> Flags:
    """The samples that may be near a break line, or under a surface that replaces the ground."""
    near, found = ground.near + ground.shown.precision.spacing, np.zeros(lattice.size, bool)
    for grading in ground.shown.outlined_near(Region.of([lattice.bounds.grown(near)])):
        footprint = grading.footprint
        inner = near + footprint.margin
        measure = partial(footprint.measure, reach=near, inner=2 * inner)
        distances = evaluate(lattice, footprint.region.grown(near), measure, np.inf)
        is_covered = grading.surface == "road" or (
            grading.surface == "water" and not footprint.depth
        )
        found |= (distances < np.inf) & ((distances > -inner) | is_covered)
    return found.reshape(lattice.shape)


def _corners(flags: Flags) -> Flags:
    """The four flags at the corners of each cell, on a first axis."""
    return np.array([flags[:-1, :-1], flags[:-1, 1:], flags[1:, :-1], flags[1:, 1:]])


def _read(ground: Ground, rows: Indices, cols: Indices) -> Heights:
    if isinstance(ground, AtHand):  # a coarse tile takes few of the samples that it lies over
        heights, scale, lift = ground.view()
        return np.asarray(heights[np.ix_(rows, cols)].astype(np.float64) * scale + lift, np.float32)
    window = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
    return ground.read(window)[np.ix_(rows - rows[0], cols - cols[0])]


def _slopes(heights: Heights, lattice: Lattice, rows: Indices, cols: Indices) -> Floats:
    """The (n, 2) slopes at some samples. Beside a void or the border they go by the one side."""
    found = []
    for table, lines, index, places in (
        (heights, rows, cols, lattice.xs),
        (heights.T, cols, rows, lattice.ys),
    ):
        starts = np.clip([index - 1, index], 0, len(places) - 2)
        before, after = (table[lines, starts + 1] - table[lines, starts]) / np.diff(places)[starts]
        found.append((np.fmin(before, after) + np.fmax(before, after)) / 2)
    return np.asarray(np.nan_to_num(np.column_stack(found)))


def _beside(flags: Flags) -> Flags:
    """The samples that are flagged, and their four neighbours."""
    padded = np.pad(flags, 1)
    return np.asarray(
        flags | padded[2:, 1:-1] | padded[:-2, 1:-1] | padded[1:-1, 2:] | padded[1:-1, :-2]
    )
