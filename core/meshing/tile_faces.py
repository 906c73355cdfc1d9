"""Find the faces of a tile that may need cutting, for a grid's tile and for any other mesh.

Both kinds of tile have `find_faces(sharp, dirty)`. It returns a flag for each face that a change in
the `dirty` region concerns, or for all faces if that is None, and those of them that may be cut.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import Flags, Floats, Heights, Indices, make_flags, split_by_budget
from ..field.grid import Window
from ..field.ground import Ground, InMemory
from ..field.samples import Cloud, Lattice, evaluate
from ..field.tiling import Node, Tiling
from ..geometry.region import Region
from ..kernels.boxes import enclose
from ..kernels.segments import find_nearest, index_segments
from ..progress import checkpoint
from .cells import CellGrid
from .cutter import Parents
from .mesh import boxes_of, compact, flag_cells, signed_areas, vertex_normals
from .outlines import folds_of
from .sharp_ground import SharpGround, TileFaces

#: The corners of the two triangles of a cell.
_HALVES = np.array([(0, 1, 2), (0, 2, 3)])
#: The cells show an edit where its second difference is less than this many tolerances.
_BEND = 2.0
#: About the most cells of a grid, and triangles of another mesh, that must be cut in one piece.
_CELLS_AT_ONCE, _TRIANGLES_AT_ONCE = 1_500, 20_000


@dataclass(frozen=True, eq=False)
class GridTile:
    """A tile of a grid, at some level of detail. Cell n has the face corners 4n to 4n + 3."""

    tiling: Tiling
    node: Node
    #: How many times coarser each neighbour is, as `Tiling.stitch` takes them.
    ratios: Sequence[int] = (1, 1, 1, 1)
    #: Whether its neighbours may be at other levels, and so cut their shared border differently.
    skirted: bool = False

    def find_faces(self, sharp: SharpGround, dirty: Region | None) -> tuple[Flags, list[TileFaces]]:
        grid, level, ratio = sharp.terrain.ground.grid, self.node.level, max(self.ratios)
        rows, cols = self.tiling.indices(level, self.tiling.window(self.node))
        (x, y), (dx, dy) = grid.origin, grid.cell_size
        cells, size = CellGrid(x + cols * dx, y + rows * dy), max(dx, dy) * 2**level
        concerned = np.ones(cells.shape, bool)
        if dirty is not None:  # coarse cells and stitched borders follow samples further off
            reach = sharp.reach + (1.5 * size * ratio if level or ratio > 1 else 0)
            concerned = cells.flag_meeting(dirty.grow(reach))
        region = sharp.region(size * ratio).trim(Region.of([cells.bounds]))
        wanted, found = concerned & cells.flag_meeting(region), list[TileFaces]()
        for window in cells.batches(wanted, sharp.terrain.precision):
            checkpoint()
            found += self._read_faces(sharp, cells, window, wanted[window.slices])
        return concerned.ravel(), [each for each in found if len(each.faces)]

    def _read_faces(
        self, sharp: SharpGround, cells: CellGrid, window: Window, wanted: Flags
    ) -> Iterator[TileFaces]:
        """Read the `wanted` cells of a window, less the voids and those that need no cutting."""
        own, level, terrain = self.tiling.window(self.node), self.node.level, sharp.terrain
        south, west = own.row_start + window.row_start, own.col_start + window.col_start
        corners = Window(south, south + window.shape[0] + 1, west, west + window.shape[1] + 1)
        is_stitched = max(self.ratios) > 1
        read = (own if is_stitched else corners).grow(1).clip(self.tiling.whole(level))
        rows, cols = self.tiling.indices(level, read)
        (x, y), (dx, dy) = terrain.ground.grid.origin, terrain.ground.grid.cell_size
        lattice, size = Lattice(x + cols * dx, y + rows * dy), max(dx, dy) * 2**level
        bare = _read_samples(terrain.ground, rows, cols)
        terrain.soft.apply(lattice, soft := bare.copy())
        terrain.sharp.apply(lattice, heights := soft.copy())
        unstitched = soft.copy()
        # On large cells, a single sample that has moved makes the normals around it lean.
        forced = _dilate(heights != soft) if size > sharp.near else np.zeros(soft.shape, bool)
        if is_stitched:
            for each in soft, bare, heights:
                self.tiling.stitch(self.node, each[own.within(read)], self.ratios)
            terrain.sharp.apply(lattice, true := soft.copy())
            forced |= np.abs(true - heights) > terrain.precision.snap

        part = corners.within(read)
        wanted = wanted & ~flag_cells(np.isnan(soft[part]))
        # Cells that are finer than any bank can be judged by their samples, which saves most of
        # the time of a large edit.
        if size <= terrain.precision.brush and not (level or is_stitched):
            smooth = _measure_bends(heights - soft) < _BEND * terrain.precision.tolerance
            is_rough = flag_cells((~smooth | forced | _flag_near_footprints(sharp, lattice))[part])
            wanted &= is_rough | cells.flag_meeting(sharp.bores.region)[window.slices]
        else:  # a small cell that nothing moves stays whole, so others must not bend its sides
            smooth = (heights == soft) & ~forced & (size <= sharp.near)
        for band in split_by_budget(wanted.sum(axis=1), _CELLS_AT_ONCE):
            some = np.zeros_like(wanted)
            some[band] = wanted[band]
            parents, numbers, (row, col) = cells.parents(window, some, soft[part], forced[part])
            at = row + part[0].start, col + part[1].start
            yield TileFaces(
                parents._replace(smooth=smooth[at]),
                bare[at].astype(np.float64),
                _measure_slopes(unstitched, lattice, *at),
                numbers,
                (4 * numbers[:, None, None] + _HALVES).reshape(-1, 3),
                cells.region_of(window, some),
                level,
                cells.bounds if self.skirted else None,
            )


def _read_samples(ground: Ground, rows: Indices, cols: Indices) -> Heights:
    if isinstance(ground, InMemory):  # a coarse tile needs few of the samples that it lies over
        heights, scale, lift = ground.view()
        return np.asarray(heights[np.ix_(rows, cols)].astype(np.float64) * scale + lift, np.float32)
    window = Window(int(rows[0]), int(rows[-1]) + 1, int(cols[0]), int(cols[-1]) + 1)
    return ground.read(window)[np.ix_(rows - rows[0], cols - cols[0])]


def _dilate(flags: Flags) -> Flags:
    """Flag also the four neighbours of each flagged sample."""
    padded = np.pad(flags, 1)
    beside = padded[2:, 1:-1] | padded[:-2, 1:-1] | padded[1:-1, 2:] | padded[1:-1, :-2]
    return np.asarray(flags | beside)


def _measure_bends(change: Heights) -> Heights:
    """The greatest second difference at each sample. Cells miss a crease by a quarter of it."""
    padded, bends = np.pad(change, 1, "edge"), np.zeros_like(change)
    for one, other in (
        (padded[2:, 1:-1], padded[:-2, 1:-1]),
        (padded[1:-1, 2:], padded[1:-1, :-2]),
        (padded[2:, 2:], padded[:-2, :-2]),
    ):
        np.maximum(bends, np.abs(one + other - 2 * change), out=bends)
    return bends


def _flag_near_footprints(sharp: SharpGround, lattice: Lattice) -> Flags:
    """Flag the samples that may be near a break line, or under a surface that replaces ground."""
    precision = sharp.terrain.precision
    near, found = sharp.near + precision.spacing, np.zeros(lattice.size, bool)
    for grading in sharp.terrain.find_outlined(Region.of([lattice.bounds.grow(near)])):
        footprint, surface = grading.footprint, grading.surface
        inner = near + footprint.margin
        measure = partial(footprint.measure, reach=near, inner=2 * inner)
        distances = evaluate(lattice, footprint.region.grow(near), measure, np.inf)
        is_covered = surface == "road" or (surface == "water" and not footprint.depth)
        found |= (distances < np.inf) & ((distances > -inner) | is_covered)
        if grading.relief:
            folds = folds_of(grading, precision)
            folds = folds[lattice.bounds.grow(near).find_meeting(boxes_of(folds))]
            places = lattice.points.reshape(-1, 2)
            found |= find_nearest(index_segments(folds, precision.longest), places, near) >= 0
    return found.reshape(lattice.shape)


def _measure_slopes(heights: Heights, lattice: Lattice, rows: Indices, cols: Indices) -> Floats:
    """The (n, 2) slopes at some samples. Beside a void or the border, they are one-sided."""
    found = []
    for table, lines, index, places in (
        (heights, rows, cols, lattice.xs),
        (heights.T, cols, rows, lattice.ys),
    ):
        starts = np.clip([index - 1, index], 0, len(places) - 2)
        before, after = (table[lines, starts + 1] - table[lines, starts]) / np.diff(places)[starts]
        found.append((np.fmin(before, after) + np.fmax(before, after)) / 2)
    return np.asarray(np.nan_to_num(np.column_stack(found)))


@dataclass(frozen=True, eq=False)
class MeshTile:
    """Any mesh. Only the faces that show from above are cut, whichever way the mesh is wound."""

    #: (n, 3), with no edits.
    vertices: Floats
    #: For each triangle: its three vertices, its three face corners, and its face.
    triangles: Indices
    corners: Indices
    faces: Indices

    def find_faces(self, sharp: SharpGround, dirty: Region | None) -> tuple[Flags, list[TileFaces]]:
        triangles, corners, faces = self.triangles, self.corners, self.faces
        count, plan = int(faces.max(initial=-1)) + 1, self.vertices[:, :2][triangles.T]
        boxes = np.hstack([plan.min(axis=0), plan.max(axis=0)])
        sizes, concerned = (boxes[:, 2:] - boxes[:, :2]).max(axis=1), np.ones(count, bool)
        if dirty is not None:
            reach = max(sharp.reach, 2 * sizes.max(initial=0))
            concerned = make_flags(faces[dirty.find_meeting(boxes, reach)], count)
        areas = signed_areas(plan)
        if areas.sum() < -1e-3 * np.abs(areas).sum():
            triangles, corners, areas = triangles[:, ::-1], corners[:, ::-1], -areas
        is_upward = areas > 1e-6 * sizes**2
        wanted = concerned & make_flags(faces[sharp.region(0.0).find_meeting(boxes)], count)
        wanted &= ~make_flags(faces[~is_upward], count)
        chosen, found = np.flatnonzero(wanted[faces]), []
        # Each batch starts with the first triangle of a face, so that no face is split.
        starts = faces[chosen].searchsorted(faces[chosen[::_TRIANGLES_AT_ONCE]])
        for part in filter(len, np.split(chosen, starts)):
            checkpoint()
            numbers, own = np.unique(faces[part], return_inverse=True)
            read = self._read_parents(sharp, triangles[is_upward], triangles[part], own)
            # Neighbouring triangles mostly lie close together, so they can share a box.
            region = Region(enclose(boxes[part], max(len(part) // 128, 1)))
            found.append(TileFaces(*read, numbers, corners[part], region))
        return concerned, found

    def _read_parents(
        self, sharp: SharpGround, every: Indices, chosen: Indices, faces: Indices
    ) -> tuple[Parents, Floats, Floats]:
        """Return the `chosen` triangles, and their points' bare heights and smooth slopes."""
        count = len(self.vertices)
        used, around = compact(every[make_flags(chosen, count)[every].any(axis=1)], count)
        points, soft = self.vertices[used], self.vertices[used, 2].astype(np.float32)
        sharp.terrain.soft.apply(Cloud.of(points), soft)
        plan, none = points[:, :2].copy(), np.zeros(len(points), bool)
        normals = vertex_normals(np.column_stack([plan, soft]), around)
        triangles = used.searchsorted(chosen)
        parents = Parents(plan, soft.astype(np.float64), triangles, faces, forced=none, smooth=none)
        return parents, points[:, 2], -normals[:, :2] / normals[:, 2:]
