"""Find the cells of a grid's tile that may need cutting, at any level of detail."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Heights, Indices
from ..field.grid import AtHand, Ground, Window
from ..field.samples import Lattice
from ..field.tiling import Node, Tiling
from ..geometry.rect import Rect
from ..geometry.region import Region
from ..steps import Steps
from .cells import Cells
from .ground import Faces, Patch, SharpGround

#: In tolerances. It is more than the coarsest tile and its neighbour can be apart.
_SKIRT = 16


@dataclass(frozen=True, eq=False)
class GridTile:
    """A tile of a grid, at some level of detail. Cell n has the triangles 2n and 2n + 1."""

    tiling: Tiling
    node: Node
    #: As `Tiling.stitch` takes them.
    ratios: Sequence[int] = (1, 1, 1, 1)
    #: Whether its neighbours may be at other levels, which cut the border in other places.
    skirted: bool = False

    def cutting(
        self, ground: SharpGround, dirty: Region | None
    ) -> Steps[tuple[Flags, list[Patch]]]:
        """Cut the cells that a change concerns, or all. Return a flag for each that it does."""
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
        wanted, patches = concerned & cells.meeting(region), []
        for window in cells.batches(wanted, ground.shown.precision):
            yield
            faces = self._faces(ground, cells, window, wanted[window.slices])
            if len(faces.faces):
                patch = yield from ground.cutting(faces, level)
                patches.append(_skirted(patch, bounds, ground) if self.skirted else patch)
        return concerned.ravel(), patches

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
        slopes = _slopes(soft, lattice)
        shown.sharp.apply(lattice, heights := soft.copy())
        spoilt = np.zeros(soft.shape, bool)
        if max(dx, dy) * 2**level > ground.near:
            spoilt = _beside(heights != soft)  # where the tile's normals lean for a single sample
        if self.is_stitched:
            for each in soft, bare, heights:
                self.tiling.stitch(self.node, each[own.within(read)], self.ratios)
            shown.sharp.apply(lattice, true := soft.copy())
            spoilt |= np.abs(true - heights) > shown.precision.lattice

        part = corners.within(read)
        known = ~np.isnan(soft[part])
        wanted = wanted & known[:-1, :-1] & known[:-1, 1:] & known[1:, :-1] & known[1:, 1:]
        base, numbers, index = cells.base(
            window, wanted, soft[part].astype(np.float64), spoilt[part]
        )
        bare, slopes = bare[part].ravel()[index], slopes[part].reshape(-1, 2)[index]
        triangles, region = (2 * numbers[:, None] + (0, 1)).ravel(), cells.region_of(window, wanted)
        return Faces(base, bare.astype(np.float64), slopes, numbers, triangles, region)


def _skirted(patch: Patch, bounds: Rect, ground: SharpGround) -> Patch:
    """With a strip that hangs from each edge on the tile's border, unless that is the terrain's."""
    precision, outer = ground.shown.precision, ground.shown.ground.grid.bounds
    inner = np.where(np.isclose(bounds, outer, rtol=0, atol=precision.lattice), np.inf, bounds)
    on = np.abs(patch.points[:, [0, 1, 0, 1]] - inner) < precision.lattice / 100
    starts, ends = patch.triangles, np.roll(patch.triangles, -1, axis=1)
    triangle, corner = np.nonzero((on[starts] & on[ends]).any(axis=2))
    tops = np.column_stack([starts[triangle, corner], ends[triangle, corner]])
    feet = len(patch.points) + np.arange(tops.size).reshape(-1, 2)
    strips = np.hstack([tops, feet])[:, [1, 0, 2, 1, 2, 3]].reshape(-1, 3)
    vertex = np.append(np.arange(len(patch.points)), tops)
    face = np.append(np.arange(len(starts)), triangle.repeat(2))
    points = patch.points[vertex]
    points[len(patch.points) :, 2] -= _SKIRT * precision.tolerance
    return Patch(
        patch.faces,
        points,
        patch.normals[vertex],
        patch.sides[vertex],
        {name: values[vertex] for name, values in patch.masks.items()},
        np.concatenate([starts, strips]),
        patch.homes[face],
        patch.bases[face],
    )


def _read(ground: Ground, rows: Indices, cols: Indices) -> Heights:
    if isinstance(ground, AtHand):  # a coarse tile takes few of the samples that it lies over
        heights, scale, lift = ground.view()
        return np.asarray(heights[np.ix_(rows, cols)].astype(np.float64) * scale + lift, np.float32)
    window = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
    return ground.read(window)[np.ix_(rows - rows[0], cols - cols[0])]


def _slopes(heights: Heights, lattice: Lattice) -> Floats:
    """To the east and to the north, on a last axis. Beside a void they go by the one side."""
    found = []
    for axis, places in (1, lattice.xs), (0, lattice.ys[:, None]):
        rises = np.moveaxis(np.diff(heights, axis=axis) / np.diff(places, axis=0), axis, 0)
        before, after = np.concatenate([rises[:1], rises]), np.concatenate([rises, rises[-1:]])
        both = np.fmin(before, after) + np.fmax(before, after)
        found.append(np.moveaxis(np.nan_to_num(both / 2), 0, axis))
    return np.stack(found, axis=2)


def _beside(flags: Flags) -> Flags:
    """The samples that are flagged, and their four neighbours."""
    padded = np.pad(flags, 1)
    return np.asarray(
        flags | padded[2:, 1:-1] | padded[:-2, 1:-1] | padded[1:-1, 2:] | padded[1:-1, :-2]
    )
