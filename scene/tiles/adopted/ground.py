"""Adopted meshes as the core sees them: points on the plan, ground on a grid, and their figures.

Their vertices need not be the samples of a grid. Edits are applied to the vertices themselves, and
resolved on a grid that is fitted to them.
"""

import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from bpy.types import Mesh, Object
from mathutils.geometry import delaunay_2d_cdt

from ....core.apply.grading import Grading
from ....core.apply.stack import Stack
from ....core.arrays import Flags, Floats, Heights, Indices, make_flags
from ....core.errors import EarthworksError
from ....core.field.grid import Grid, Window, fit_grid
from ....core.field.samples import Cloud
from ....core.geometry.meshes import drop_onto, flag_outliers, flag_spikes, number_coincident
from ....core.geometry.region import Rect
from ....core.meshing.true_terrain import TrueTerrain
from ....core.progress import checkpoint
from ....core.resolve.edit import ResolvedEdit
from ....core.terrain.figures import Measurer, Volumes, sum_volumes
from ...data import meshes
from ...data.palettes import require_size
from ...data.transforms import Upright, transform_points

_POINTS_AT_ONCE = 1 << 19


class AdoptedMesh:
    """One mesh's plan in the frame. It holds until vertices are rearranged or moved sideways."""

    def __init__(self, obj: Object, transform: Upright) -> None:
        """`transform` leads from the mesh's own coordinates to the frame."""
        self.obj, self.transform = obj, transform
        self._counts = len(self.mesh.vertices), len(self.mesh.loops)
        self._topology = meshes.hash_topology(self.mesh)
        positions = np.nan_to_num(meshes.read_positions(self.mesh), posinf=0.0, neginf=0.0)
        #: (n, 2), in the mesh's own coordinates.
        self.plan = positions[:, :2].copy()
        self.checksum = zlib.crc32(self.plan.data)
        points = transform_points(transform.matrix, positions)
        self.cloud = Cloud(points[:, 0].copy(), points[:, 1].copy())
        self.bounds = self.cloud.bounds
        #: Which vertices are ground. Stray ones are graded too, but do not count for its size.
        self.is_ground = self._flag_ground(points)
        ground = points if self.is_ground.all() else points[self.is_ground]
        self.extent = self.bounds if ground is points else Rect.around(ground)
        #: How far float32 may have rounded a position.
        self.slack = 1e-6 * float(np.abs(ground).max(initial=1e-3))

    def _flag_ground(self, points: Floats) -> Flags:
        if not meshes.has_faces(self.mesh):
            far = flag_outliers(points)
            return ~far if far.sum() < 3 else np.ones(len(points), dtype=bool)
        used = meshes.flag_face_vertices(self.mesh)
        if (far := used & flag_outliers(points)).any():
            used &= ~flag_spikes(points, self.triangles, far)
        return used

    @property
    def mesh(self) -> Mesh:
        return self.obj.data

    @property
    def handedness(self) -> float:
        """It is -1 for a mirrored object, whose faces wind the other way round in the frame."""
        return float(np.sign(np.linalg.det(self.transform.matrix)))

    def has_same_counts(self) -> bool:
        return self._counts == (len(self.mesh.vertices), len(self.mesh.loops))

    def has_same_topology(self) -> bool:
        """Whether indices still mean the same vertices. This reads all the faces."""
        return self._topology == meshes.hash_topology(self.mesh)

    def read_ground(self) -> Heights:
        """The (n,) heights without the edits, in the mesh's own coordinates."""
        if meshes.GROUND in self.mesh.attributes:
            return meshes.read(self.mesh, meshes.GROUND)
        return meshes.read_positions(self.mesh)[:, 2].copy()

    def read_ground_points(self) -> Floats:
        """The (n, 3) vertices without the edits, in the frame."""
        return np.column_stack([*self.cloud.axes, self.transform.to_world(self.read_ground())])

    def measure_moves(self) -> Floats:
        """How far hand work has taken each vertex of the plan, as (n, 3) in the frame."""
        positions = meshes.read_positions(self.mesh)
        written = meshes.read(self.mesh, meshes.WRITTEN)
        if self.has_same_topology():
            local = positions.astype(np.float64) - np.column_stack([self.plan, written])
        else:  # a vertex is known by its place; of several there, the one that has moved least
            rises, count = positions[:, 2] - written.astype(np.float64), len(self.plan)
            labels = number_coincident(
                np.concatenate([self.plan, positions[:, :2]]).astype(float), 0.0
            )
            order, by_label = np.argsort(-np.abs(rises)), np.zeros((labels.max() + 1, 3))
            by_label[labels[count:][order], 2] = rises[order]
            local = by_label[labels[:count]]
        return np.asarray(local @ self.transform.matrix[:3, :3].T)

    @cached_property
    def triangles(self) -> Indices:
        """(n, 3): the mesh's own, or if it has no faces, Delaunay's between its vertices."""
        if meshes.has_faces(self.mesh):
            return meshes.read_triangles(self.mesh)
        kept = np.flatnonzero(self.is_ground)
        _, _, faces, sources, _, _ = delaunay_2d_cdt(self.plan[kept].tolist(), [], [], 0, 1e-9)
        vertices = kept[[first for first, *_ in sources]]
        return np.asarray(vertices[np.array(faces, dtype=np.intp).reshape(-1, 3)])

    @cached_property
    def corners(self) -> tuple[Indices, Indices]:
        """For the mesh's own triangles: their (n, 3) face corners, and their (n,) faces."""
        found = self.mesh.loop_triangles
        faces = meshes.gather(found, "polygon_index", dtype=np.int32).astype(np.intp)
        return meshes.gather(found, "loops", 3, np.int32).astype(np.intp), faces

    @cached_property
    def triangle_bounds(self) -> Floats:
        """(n, 4): west, south, east and north."""
        plan = np.column_stack(self.cloud.axes)[self.triangles.T]
        return np.hstack([plan.min(axis=0), plan.max(axis=0)])

    @cached_property
    def triangle_areas(self) -> Floats:
        """The areas on the plan. An underside has none, so that no ground counts twice."""
        x, y = self.cloud.x[self.triangles.T], self.cloud.y[self.triangles.T]
        areas = ((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / 2
        areas *= self.handedness * self.is_ground[self.triangles].all(axis=1)
        is_upside_down = areas.sum() < -1e-3 * np.abs(areas).sum()
        return np.asarray(np.maximum(-areas if is_upside_down else areas, 0))

    @cached_property
    def vertex_areas(self) -> Floats:
        """Each vertex has a third of each of its triangles."""
        thirds = np.repeat(self.triangle_areas / 3, 3)
        return np.asarray(np.bincount(self.triangles.ravel(), thirds, len(self.plan)), np.float64)

    def vertices_in(self, rect: Rect) -> Iterator[tuple[Cloud, Indices]]:
        """The vertices in a rectangle, some at a time, with their indices."""
        cloud, indices = self.cloud.crop(rect)
        for start in range(0, len(indices), _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            yield Cloud(cloud.x[part], cloud.y[part]), indices[part]


class MeshGround:
    """Some meshes' ground on a grid. It is sampled when first read, which most edits never do."""

    def __init__(self, parts: Sequence[AdoptedMesh], grid: Grid | None = None) -> None:
        self._parts, self._given = list(parts), grid

    def parts_in(self, rect: Rect) -> list[AdoptedMesh]:
        return [part for part in self._parts if part.bounds.meets(rect)]

    @cached_property
    def _fit(self) -> tuple[Grid, bool]:
        """The grid, and whether the vertices are its samples."""
        if self._given:
            return self._given, False
        points = np.concatenate(
            [np.column_stack(it.cloud.axes)[it.is_ground] for it in self._parts]
        )
        slack = max(part.slack for part in self._parts)
        if not len(points) or min(Rect.around(points).size) <= slack:
            name = self._parts[0].obj.name
            raise EarthworksError(f"'{name}' covers no ground as seen from above. Lay it flat")
        return fit_grid(points)

    @property
    def grid(self) -> Grid:
        return self._fit[0]

    @cached_property
    def _heights(self) -> Heights:
        grid, is_regular = self._fit
        require_size(grid.shape)
        heights = np.full(grid.shape, np.nan, dtype=np.float32)
        for part in self._parts:
            vertices = part.read_ground_points()
            if is_regular:
                vertices = vertices[part.is_ground]
                order = np.argsort(vertices[:, 2])  # the topmost is written last
                places = np.rint((vertices[order, :2] - grid.origin) / grid.cell_size)
                heights[tuple(places.astype(np.intp).T[::-1])] = vertices[order, 2]
                continue
            for window in grid.window_of(part.bounds).pieces(1024):
                lattice = grid.samples(window)
                points = np.stack(np.meshgrid(lattice.xs, lattice.ys), axis=-1).reshape(-1, 2)
                found = drop_onto(vertices, part.triangles, points, part.slack)
                heights[window.slices] = np.fmax(
                    heights[window.slices], found.reshape(window.shape)
                )
        return heights

    def read(self, window: Window) -> Heights:
        return self._heights[window.slices].copy()

    def heights_at(self, points: Floats, stack: Stack) -> Floats:
        """The heights at (n, 2+) points of the meshes' own triangles, with the vertices graded."""
        heights, rect = np.full(len(points), np.nan), Rect.around(points)
        for part in self.parts_in(rect):
            vertices = part.read_ground_points()
            triangles = part.triangles[rect.grow(part.slack).find_meeting(part.triangle_bounds)]
            near = np.flatnonzero(make_flags(triangles, len(vertices)))
            graded = vertices[near, 2].astype(np.float32)
            stack.apply(Cloud.of(vertices[near]), graded)
            vertices[near, 2] = graded
            heights = np.fmax(heights, drop_onto(vertices, part.triangles, points, part.slack))
        return heights


class MeshMeasurer(Measurer):
    """Measures edits on the meshes' own vertices and triangles, and not on the grid."""

    def __init__(
        self,
        ground: MeshGround,
        resolved: Sequence[ResolvedEdit],
        shown: TrueTerrain | None,
        start: int,
    ) -> None:
        super().__init__(ground, resolved, shown, start)
        self._meshes = ground

    def _soft_heights(self, shown: TrueTerrain, probes: Cloud) -> Heights:
        return self._meshes.heights_at(np.column_stack(probes.axes), shown.soft).astype(np.float32)

    def _moved_by(self, grading: Grading, below: Stack) -> Volumes:
        return self._moved_within(below, below.put_on_top(grading), grading.bounds)

    def _moved_between(self, below: Stack, above: Stack) -> Volumes:
        bounds = Rect.enclose(each.bounds for each in above.gradings)
        return self._moved_within(below, above, bounds)

    def _moved_within(self, below: Stack, above: Stack, bounds: Rect) -> Volumes:
        moved = Volumes()
        for part in self._meshes.parts_in(bounds):
            ground = part.transform.to_world(part.read_ground())
            for cloud, key in part.vertices_in(bounds):
                before, after = ground[key], ground[key]
                below.apply(cloud, before)
                above.apply(cloud, after)
                moved += sum_volumes(before, after, part.vertex_areas[key])
                checkpoint()
        return moved

    def _cell_under(self, result: ResolvedEdit) -> float:
        """The long side of a typical cell under an edit, since a survey's triangles vary."""
        long, short = max(self._meshes.grid.cell_size), min(self._meshes.grid.cell_size)
        if not result.grading:
            return long
        region, found = result.grading.footprint.region, [np.empty(0)]
        for part in self._meshes.parts_in(region.bounds):
            found.append(part.triangle_areas[region.find_meeting(part.triangle_bounds)])
        areas = np.sort(np.concatenate(found))
        if not areas.any():
            return long
        # The size of triangle that half of the ground lies in. Two of them make a cell.
        typical = areas[np.cumsum(areas).searchsorted(areas.sum() / 2)]
        return float(np.sqrt(2 * typical * long / short))
