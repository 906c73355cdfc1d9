"""Judge the meshes of roads and water, by Shapely and by the graded grid."""

import numpy as np
import shapely

import earthworks as ew
from earthworks.core.apply.stack import Graded
from earthworks.core.meshing.mesh import Mesh
from earthworks.core.meshing.surfaces import Surfaces
from earthworks.core.resolve.stack import resolve_stack
from earthworks.scene.outputs.parts import _triangulate
from support import positions


def surfaces_of(resolved, ground):
    return Surfaces(resolved, ground, _triangulate)


class Meshed:
    """The meshes of some edits, which have one kind of surface or else are the last to have it."""

    def __init__(self, ground, *edits):
        self.ground, self.resolved = ground, resolve_stack(edits, ground)
        surfaces, kind = surfaces_of(self.resolved, ground), edits[-1].surface
        self.meshes = [
            surfaces.meshes(index)[kind] for index, edit in enumerate(edits) if edit.surface == kind
        ]
        self.mesh = Mesh.joining(self.meshes)
        corners = self.mesh.triangles
        sides = self.mesh.sides.repeat(self.mesh.sizes - 2)
        triangles = self.mesh.vertices[self.mesh.corners[corners]]
        #: (n, 3, 3) corners, and the (n, 3, 2) UVs of the tops.
        self.tops, self.sides, self.uvs = (
            triangles[~sides],
            triangles[sides],
            self.mesh.uvs[corners[~sides]],
        )

    @property
    def terrain(self):
        heights = Graded(self.ground, self.resolved.stack).read(self.ground.grid.whole)
        return ew.Heightfield(heights, self.ground.cell_size, self.ground.origin)

    @property
    def plan(self):
        return shapely.union_all(shapely.polygons(self.tops[..., :2])).buffer(1e-4, quad_segs=1)

    def under(self, points):
        """Which of some (x, y) are under a top, once for each, and the height of that top."""
        tree = shapely.STRtree(shapely.polygons(self.tops[..., :2]))
        point, top = tree.query(shapely.points(points), "intersects")
        up = normals(self.tops[top])
        away = np.asarray(points)[point] - self.tops[top, 0, :2]
        return point, self.tops[top, 0, 2] - (away * up[:, :2]).sum(axis=1) / up[:, 2]

    def above_terrain(self):
        """How far the tops are above it: at all its samples, and at many places on each."""
        terrain, rng = self.terrain, np.random.default_rng(1)
        spread = np.einsum("kc,tcx->tkx", rng.dirichlet([0.4] * 3, 40), self.tops).reshape(-1, 3)
        samples = np.column_stack([each.ravel() for each in positions(terrain)])
        samples = samples[shapely.contains_xy(self.plan, *samples.T)]
        point, heights = self.under(samples)
        points = np.vstack([spread, np.column_stack([samples[point], heights])])
        gaps = points[:, 2] - terrain.height_at(points[:, :2])
        return gaps[~np.isnan(gaps)]

    def assert_is_one_layer(self):
        """No face is upside down or on another, and each side is shared or is on the outline."""
        areas, plan = normals(self.tops)[:, 2] / 2, self.plan
        assert areas.min() > 0
        assert areas.sum() < plan.area + 1e-4
        middles = free_sides(self.tops).mean(axis=1)
        assert shapely.distance(plan.boundary, shapely.points(middles[:, :2])).max() < 2e-3
        rings = [ring for part in shapely.get_parts(plan) for ring in part.interiors]
        assert all(shapely.Polygon(ring).area > 1 for ring in rings)


def normals(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def free_sides(triangles):
    """(n, 2, 3): the sides that no other triangle runs back along, to a tenth of a millimetre."""
    sides = np.stack([triangles, triangles[:, [1, 2, 0]]], axis=2).reshape(-1, 2, 3)
    middles = shapely.points(sides[..., :2].mean(axis=1))
    one, two = shapely.STRtree(middles).query(middles, "dwithin", 1e-4)
    matched = np.abs(sides[one] - sides[two, ::-1]).max(axis=(1, 2)) < 1e-4
    return np.delete(sides, one[matched], axis=0)
