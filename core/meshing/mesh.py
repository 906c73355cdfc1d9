"""A mesh as plain arrays, laid out as Blender takes it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Flags, Floats, Indices
from ..kernels.hashes import hash_rows, number_alike


class Mesh(NamedTuple):
    """Triangles that are anticlockwise as seen from outside.

    All are smooth. Along a crease each side has vertices of its own.
    """

    #: (n, 3).
    vertices: Floats
    triangles: Indices
    #: (triangles, 3, 2), in units of length.
    uvs: Floats
    #: For each triangle, whether it belongs to the sides and underside of a deck.
    sides: Flags

    @classmethod
    def welded(cls, corners: Floats, uvs: Floats) -> "Mesh":
        """From the (n, 3, 3) corners of triangles. Those in one place become one vertex."""
        points = corners.reshape(-1, 3)
        numbers, firsts = number_alike(hash_rows(points))
        return cls(points[firsts], numbers.reshape(-1, 3), uvs, np.zeros(len(corners), bool))

    @classmethod
    def of_quads(cls, corners: Floats, uvs: Floats, *, side: bool = False) -> "Mesh":
        """As `welded`, from (n, 4, 3) corners. A quad may have shrunk to a triangle, or less."""
        halves = [0, 1, 2, 0, 2, 3]
        mesh = cls.welded(corners[:, halves].reshape(-1, 3, 3), uvs[:, halves].reshape(-1, 3, 2))
        whole = (mesh.triangles != np.roll(mesh.triangles, 1, axis=1)).all(axis=1)
        return cls(
            mesh.vertices, mesh.triangles[whole], mesh.uvs[whole], np.full(whole.sum(), side)
        )

    @classmethod
    def joining(cls, meshes: Iterable["Mesh"]) -> "Mesh":
        """One mesh with the vertices and triangles of all, in order."""
        vertices, triangles, uvs, sides = zip(EMPTY, *meshes, strict=True)
        firsts = np.cumsum([0, *map(len, vertices[:-1])])
        triangles = tuple(own + first for own, first in zip(triangles, firsts, strict=True))
        return cls(*map(np.concatenate, (vertices, triangles, uvs, sides)))


EMPTY = Mesh(np.empty((0, 3)), np.empty((0, 3), np.intp), np.empty((0, 3, 2)), np.empty(0, bool))


def vertex_normals(vertices: Floats, triangles: Indices) -> Floats:
    """Each triangle counts by its area, so a thin one has no say however it leans."""
    first, second, third = vertices[triangles.T]
    own, corners = np.cross(second - first, third - first).repeat(3, axis=0), triangles.ravel()
    sums = np.column_stack([np.bincount(corners, each, len(vertices)) for each in own.T])
    sums[~sums.any(axis=1)] = 0, 0, 1
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def number_edges(triangles: Indices) -> tuple[Indices, Indices]:
    """The (n, 2) edges of some triangles, and the one that follows each corner."""
    starts, ends = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    pairs = np.minimum(starts, ends) * float(2**26) + np.maximum(starts, ends)
    numbers, firsts = number_alike(hash_rows(pairs[:, None]))
    return np.column_stack([starts[firsts], ends[firsts]]), numbers
