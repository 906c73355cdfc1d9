"""Keep the borders between adopted meshes closed, in position and in shading.

Border vertices that lie in one place share a *label*. Hand work on one of them moves the others,
and they all get the normal of the faces around the label, on whichever mesh those are.
"""

from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np
from bpy.types import Mesh

from ....core.arrays import Floats, Indices
from ....core.geometry.meshes import Seams, weigh_corner_normals
from ...data import meshes
from ...data.transforms import transform_points
from .ground import AdoptedMesh


class MeshSeams(Seams):
    """Meshes go by their index among the `parts`."""

    def __init__(self, parts: Sequence[AdoptedMesh]) -> None:
        self._parts = list(parts)
        self._corners = [
            _find_border_corners(part.mesh)
            if len(parts) > 1 and meshes.has_faces(part.mesh)
            else np.empty((3, 0), dtype=np.intp)
            for part in parts
        ]
        borders = [np.unique(corners[0]) for corners in self._corners]
        points = [part.read_ground_points()[own] for part, own in zip(parts, borders, strict=True)]
        super().__init__(borders, points, 4 * max(part.slack for part in parts))
        #: For each mesh, its own faces' share of the normals at its seam vertices, in the frame.
        self._shares: list[Floats] = []

    def find_followers(
        self, moves: Mapping[int, Floats], excepted: Container[int]
    ) -> dict[int, tuple[Indices, Floats]]:
        """The vertices that must go along with some meshes' (n, 3) moves in the frame.

        For each mesh that has any, give their indices, and their moves in its own coordinates.
        """
        by_label = np.zeros((self.count, 3))
        for index, move in sorted(moves.items()):
            own = move[self.vertices[index]]
            by_label[self.labels[index][own.any(axis=1)]] = own[own.any(axis=1)]
        followers = {}
        for index, part in enumerate(self._parts):
            lacking, slack = by_label[self.labels[index]], 0.0
            if index in moves:
                lacking, slack = lacking - moves[index][self.vertices[index]], part.slack
            behind = np.abs(lacking).max(axis=1, initial=0) > slack
            if behind.any() and index not in excepted and part.has_same_topology():
                local = lacking[behind] @ np.linalg.inv(part.transform.matrix[:3, :3]).T
                followers[index] = self.vertices[index][behind], local
        return followers

    def note_normals(self) -> None:
        """Call this before the meshes are written, so that `reshade` can tell what changed."""
        self._shares = self._shares or [self._compute_share(i) for i in range(len(self._parts))]

    def _compute_share(self, index: int) -> Floats:
        part, vertices = self._parts[index], self.vertices[index]
        share = np.zeros((len(vertices), 3))
        if len(vertices) and part.has_same_counts():
            corners = self._corners[index][:, np.isin(self._corners[index][0], vertices)]
            local = meshes.read_positions(part.mesh)[corners.ravel()]
            points = np.nan_to_num(transform_points(part.transform.matrix, local))
            normals = weigh_corner_normals(points, np.arange(corners.size).reshape(3, -1))
            np.add.at(share, vertices.searchsorted(corners[0]), normals * part.handedness)
        return share

    def reshade(self, written: Iterable[int], excepted: Container[int]) -> None:
        """Renew the normals of the meshes that were written, and of the neighbours concerned."""
        changed, stale = np.zeros(self.count, dtype=bool), set(written)
        for index in stale:
            before, self._shares[index] = self._shares[index], self._compute_share(index)
            changed[self.labels[index][(before != self._shares[index]).any(axis=1)]] = True
        stale |= {index for index, own in enumerate(self.labels) if changed[own].any()}
        for index in stale:
            if len(self.vertices[index]) and index not in excepted:
                self._parts[index].mesh[meshes.UNSHADED] = True
                if meshes.LIVE_NORMALS:
                    self.shade(index)

    def shade(self, index: int) -> None:
        self.note_normals()
        part = self._parts[index]
        if meshes.is_smooth(part.mesh):
            total = np.zeros((self.count, 3))
            for other, labels, share in zip(self._parts, self.labels, self._shares, strict=True):
                if other.bounds.grow(4 * part.slack).meets(part.bounds):
                    np.add.at(total, labels, share)
            local = total[self.labels[index]] @ part.transform.matrix[:3, :3]
            local /= np.maximum(np.linalg.norm(local, axis=1, keepdims=True), 1e-300)
            meshes.write_border_normals(part.mesh, self.vertices[index], local)
        else:
            meshes.clear_normals(part.mesh)
        del part.mesh[meshes.UNSHADED]
        part.mesh.update()


def _find_border_corners(mesh: Mesh) -> Indices:
    """The corners on a mesh's open border, as (3, n) vertices: own, next and previous."""
    vertex, edge = meshes.read(mesh, ".corner_vert"), meshes.read(mesh, ".corner_edge")
    on_border = np.zeros(len(mesh.vertices), dtype=bool)
    on_border[meshes.read_edges(mesh)[np.bincount(edge, minlength=len(mesh.edges)) == 1]] = True
    corner = np.flatnonzero(on_border[vertex])
    starts = np.append(meshes.gather(mesh.polygons, "loop_start", dtype=np.int32), [len(vertex)])
    face = starts.searchsorted(corner, "right") - 1
    first, size = starts[face], starts[face + 1] - starts[face]
    around = [vertex[first + (corner - first + step) % size] for step in (0, 1, -1)]
    return np.array(around, dtype=np.intp)
