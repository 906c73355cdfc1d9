"""Adopted meshes as the core sees them: points on the plan, and ground on a grid."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from bpy.types import Mesh, Object
from mathutils.geometry import delaunay_2d_cdt

from ....core.arrays import Flags, Floats, Heights, Indices
from ....core.errors import EarthworksError
from ....core.field.grid import Grid, Window, grid_through
from ....core.field.samples import Cloud
from ....core.geometry.rect import Rect
from ....core.geometry.triangles import coincident, heights_on, outliers, strays
from ...data import meshes
from ...data.ground import require_size
from ...data.transforms import Upright, transformed

_POINTS_AT_ONCE = 1 << 19


class Sheet:
    """One mesh's plan. It holds until vertices are rearranged or moved sideways."""

    def __init__(self, obj: Object, transform: Upright) -> None:
        self.obj, self.transform = obj, transform
        self._counts = len(self.mesh.vertices), len(self.mesh.loops)
        self._topology = meshes.topology(self.mesh)
        positions = np.nan_to_num(self._positions(), nan=0.0, posinf=0.0, neginf=0.0)
        #: (n, 2), in the mesh's own coordinates.
        self.plan = positions[:, :2].copy()
        self.checksum = zlib.crc32(self.plan.data)
        world = transformed(transform.matrix, positions)
        self.cloud = Cloud(world[:, 0].copy(), world[:, 1].copy())
        self.bounds = self.cloud.bounds
        #: The vertices that are ground. The others are graded too, but say nothing of its size.
        self.surface = self._surface(world)
        ground = world if self.surface.all() else world[self.surface]
        self.extent = self.bounds if ground is world else Rect.around(ground)
        #: What float32 leaves uncertain of a position in the world.
        self.slack = 1e-6 * float(np.abs(ground).max(initial=1e-3))

    def _surface(self, world: Floats) -> Flags:
        if not meshes.has_faces(self.mesh):
            far = outliers(world)
            return ~far if far.sum() < 3 else np.ones(len(world), dtype=bool)
        used = meshes.in_faces(self.mesh)
        if (far := used & outliers(world)).any():
            used &= ~strays(world, self.triangles, far)
        return used

    @property
    def mesh(self) -> Mesh:
        return self.obj.data

    def _positions(self) -> Heights:
        return meshes.read(self.mesh, "position") if self._counts[0] else np.empty((0, 3), "f")

    def has_counts(self) -> bool:
        return self._counts == (len(self.mesh.vertices), len(self.mesh.loops))

    def has_topology(self) -> bool:
        """Whether indices still mean the same vertices. Unlike `has_counts`, it reads the faces."""
        return self._topology == meshes.topology(self.mesh)

    def ground(self) -> Heights:
        """The heights without the edits, in the mesh's own coordinates."""
        if meshes.GROUND in self.mesh.attributes:
            return meshes.read(self.mesh, meshes.GROUND)
        return self._positions()[:, 2].copy()

    def ground_points(self) -> Floats:
        """The vertices without the edits, in the world."""
        return np.column_stack([self.cloud.x, self.cloud.y, self.transform.to_world(self.ground())])

    def moves(self, positions: Heights, written: Heights) -> Floats:
        """How far hand work has taken each vertex of the plan, in the world."""
        if self.has_topology():
            local = positions.astype(np.float64) - np.column_stack([self.plan, written])
        else:  # a vertex is known by its place; of several there, the one that has moved least
            rises, count = positions[:, 2] - written.astype(np.float64), len(self.plan)
            labels = coincident(np.concatenate([self.plan, positions[:, :2]]).astype(float), 0.0)
            order, by_label = np.argsort(-np.abs(rises)), np.zeros((labels.max() + 1, 3))
            by_label[labels[count:][order], 2] = rises[order]
            local = by_label[labels[:count]]
        return np.asarray(local @ self.transform.matrix[:3, :3].T)

    @cached_property
    def triangles(self) -> Indices:
        """The mesh's own, or if it has no faces, those between its vertices on the plan."""
        if meshes.has_faces(self.mesh):
            return meshes.triangles(self.mesh)
        kept = np.flatnonzero(self.surface)
        _, _, faces, sources, _, _ = delaunay_2d_cdt(self.plan[kept].tolist(), [], [], 0, 1e-9)
        vertices = kept[[first for first, *_ in sources]]
        return np.asarray(vertices[np.array(faces, dtype=np.intp).reshape(-1, 3)])

    @cached_property
    def corners(self) -> tuple[Indices, Indices]:
        """For the mesh's own triangles: their (n, 3) face corners, and their faces."""
        found = self.mesh.loop_triangles
        faces = meshes.gather(found, "polygon_index", dtype=np.int32).astype(np.intp)
        return meshes.gather(found, "loops", 3, np.int32).astype(np.intp), faces

    @cached_property
    def triangle_bounds(self) -> Floats:
        """(n, 4): west, south, east and north."""
        plan = np.column_stack([self.cloud.x, self.cloud.y])[self.triangles.T]
        return np.hstack([plan.min(axis=0), plan.max(axis=0)])

    def triangles_at(self, points: Floats) -> Indices:
        """Those that meet the bounds of some points."""
        return self.triangles[Rect.around(points).grown(self.slack).among(self.triangle_bounds)]

    @cached_property
    def triangle_areas(self) -> Floats:
        """On the plan. Those of an underside have none, so that no ground counts twice."""
        x, y = self.cloud.x[self.triangles.T], self.cloud.y[self.triangles.T]
        areas = ((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])) / 2
        areas *= np.sign(np.linalg.det(self.transform.matrix))
        areas *= self.surface[self.triangles].all(axis=1)
        upside_down = areas.sum() < -1e-3 * np.abs(areas).sum()
        return np.asarray(np.maximum(-areas if upside_down else areas, 0))

    @cached_property
    def vertex_areas(self) -> Floats:
        """Each vertex has a third of each of its triangles."""
        thirds = np.repeat(self.triangle_areas / 3, 3)
        return np.asarray(np.bincount(self.triangles.ravel(), thirds, len(self.plan)), np.float64)

    def within(self, rect: Rect) -> Iterator[tuple[Cloud, Indices]]:
        """The vertices in a rectangle, some at a time, with their indices."""
        cloud, key = self.cloud.crop(rect)
        for start in range(0, len(key), _POINTS_AT_ONCE):
            part = slice(start, start + _POINTS_AT_ONCE)
            yield Cloud(cloud.x[part], cloud.y[part]), key[part]


class MeshGround:
    """The meshes' ground on a grid, sampled when it is first read. Most edits never read it."""

    def __init__(self, sheets: Sequence[Sheet], grid: Grid | None = None) -> None:
        self._sheets, self._given = list(sheets), grid

    @cached_property
    def _fit(self) -> tuple[Grid, bool]:
        if self._given:
            return self._given, False
        plans = (
            np.column_stack([each.cloud.x, each.cloud.y])[each.surface] for each in self._sheets
        )
        points = np.concatenate(list(plans))
        slack = max(sheet.slack for sheet in self._sheets)
        if not len(points) or min(Rect.around(points).size) <= slack:
            name = self._sheets[0].obj.name
            raise EarthworksError(f"'{name}' covers no ground as seen from above. Lay it flat")
        return grid_through(points)

    @property
    def grid(self) -> Grid:
        return self._fit[0]

    @cached_property
    def _heights(self) -> Heights:
        grid, regular = self._fit
        require_size(grid.shape)
        heights = np.full(grid.shape, np.nan, dtype=np.float32)
        for sheet in self._sheets:
            vertices = sheet.ground_points()
            if regular:
                vertices = vertices[sheet.surface]
                order = np.argsort(vertices[:, 2])  # the topmost is written last
                places = np.rint((vertices[order, :2] - grid.origin) / grid.cell_size)
                heights[tuple(places.astype(np.intp).T[::-1])] = vertices[order, 2]
                continue
            for window in grid.window_of(sheet.bounds).pieces(1024):
                lattice = grid.samples(window)
                points = np.stack(np.meshgrid(lattice.xs, lattice.ys), axis=-1).reshape(-1, 2)
                found = heights_on(vertices, sheet.triangles, points, sheet.slack)
                part = heights[window.slices]
                part[:] = np.fmax(part, found.reshape(window.shape))
        return heights

    def read(self, window: Window) -> Heights:
        return self._heights[window.slices].copy()
