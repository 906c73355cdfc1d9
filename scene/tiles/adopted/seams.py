"""Keep the borders between adopted meshes closed, in position and in shading."""

from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np

from ....core.arrays import Floats, Indices
from ....core.field.normals import corner_normals
from ....core.geometry.seams import Seams
from ...data import meshes
from ...data.transforms import transformed
from ..base import UNSHADED
from .ground import Sheet


class MeshSeams:
    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._sheets = list(sheets)
        none = np.empty((3, 0), dtype=np.intp)
        self._corners = [
            meshes.border_corners(sheet.mesh)
            if len(sheets) > 1 and meshes.has_faces(sheet.mesh)
            else none
            for sheet in sheets
        ]
        borders = [np.unique(corners[0]) for corners in self._corners]
        points = [sheet.ground_points()[own] for sheet, own in zip(sheets, borders, strict=True)]
        self.seams = Seams(borders, points, 4 * max(sheet.slack for sheet in sheets))
        #: For each mesh, its faces' part of the normals at its seam vertices, in the world.
        self._shares: list[Floats] = []

    def followers(
        self, moves: Mapping[int, Floats], excepted: Container[int]
    ) -> dict[int, tuple[Indices, Floats]]:
        """Given some meshes' moves, the vertices that must go along, and by how much locally."""
        seams = self.seams
        by_label = np.zeros((seams.count, 3))
        for index, move in sorted(moves.items()):
            own = move[seams.vertices[index]]
            by_label[seams.labels[index][own.any(axis=1)]] = own[own.any(axis=1)]
        followers = {}
        for index, sheet in enumerate(self._sheets):
            lacking = by_label[seams.labels[index]]
            if index in moves:
                lacking = lacking - moves[index][seams.vertices[index]]
            behind = np.abs(lacking).max(axis=1, initial=0) > (sheet.slack if index in moves else 0)
            if behind.any() and index not in excepted and sheet.has_topology():
                local = lacking[behind] @ np.linalg.inv(sheet.transform.matrix[:3, :3]).T
                followers[index] = seams.vertices[index][behind], local
        return followers

    def prepare(self) -> None:
        """Note the normals as they are, before meshes are written."""
        self._shares = self._shares or [self._share(i) for i in range(len(self._sheets))]

    def _share(self, index: int) -> Floats:
        sheet, vertices = self._sheets[index], self.seams.vertices[index]
        share = np.zeros((len(vertices), 3))
        if len(vertices) and sheet.has_counts():
            corners = self._corners[index][:, np.isin(self._corners[index][0], vertices)]
            points = transformed(
                sheet.transform.matrix, meshes.read(sheet.mesh, "position")[corners.ravel()]
            )
            normals = corner_normals(np.nan_to_num(points), np.arange(corners.size).reshape(3, -1))
            np.add.at(share, vertices.searchsorted(corners[0]), normals * _handedness(sheet))
        return share

    def reshade(self, written: Iterable[int], excepted: Container[int]) -> None:
        """Renew the normals of the meshes that were written, and of those that this concerns."""
        changed, stale = np.zeros(self.seams.count, dtype=bool), set(written)
        for index in stale:
            before, self._shares[index] = self._shares[index], self._share(index)
            changed[self.seams.labels[index][(before != self._shares[index]).any(axis=1)]] = True
        stale |= {index for index, own in enumerate(self.seams.labels) if changed[own].any()}
        for index in stale:
            if len(self.seams.vertices[index]) and index not in excepted:
                self._sheets[index].mesh[UNSHADED] = True
                if meshes.LIVE_NORMALS:
                    self.shade(index)

    def shade(self, index: int) -> None:
        self.prepare()
        sheet, seams = self._sheets[index], self.seams
        if meshes.is_smooth(sheet.mesh):
            total = np.zeros((seams.count, 3))
            for other, (labels, share) in enumerate(zip(seams.labels, self._shares, strict=True)):
                if self._sheets[other].bounds.grown(4 * sheet.slack).meets(sheet.bounds):
                    np.add.at(total, labels, share)
            local = total[seams.labels[index]] @ sheet.transform.matrix[:3, :3]
            local /= np.maximum(np.linalg.norm(local, axis=1, keepdims=True), 1e-300)
            meshes.write_border_normals(sheet.mesh, seams.vertices[index], local)
        else:
            meshes.clear_normals(sheet.mesh)
        del sheet.mesh[UNSHADED]
        sheet.mesh.update()


def _handedness(sheet: Sheet) -> float:
    """A mirrored object's faces wind the other way round in the world."""
    return float(np.sign(np.linalg.det(sheet.transform.matrix)))
