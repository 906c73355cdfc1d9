"""A mesh as plain arrays, laid out as Blender takes it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Indices, spans


@dataclass(frozen=True, eq=False)
class Mesh:
    """Faces of three or four corners, anticlockwise as seen from outside.

    All faces are smooth. Along a crease each side has vertices of its own.
    """

    #: (n, 3).
    vertices: Floats
    #: The vertex at each corner, face after face.
    corners: Indices
    #: How many corners each face has.
    sizes: Indices
    #: (corners, 2), in units of length.
    uvs: Floats
    #: For each face, whether it belongs to a skirt or to the sides and underside of a deck.
    sides: Flags

    def __len__(self) -> int:
        return len(self.sizes)

    @classmethod
    def of(cls, vertices: Floats, faces: Indices, uvs: Floats, *, side: bool = False) -> "Mesh":
        """From (m, 3) or (m, 4) faces, and a UV for each vertex."""
        corners, count = faces.ravel(), len(faces)
        sizes = np.full(count, faces.shape[1], dtype=np.intp)
        return cls(vertices, corners, sizes, uvs[corners], np.full(count, side))

    @classmethod
    def grid(cls, points: Floats, uvs: Floats, *, side: bool = False) -> "Mesh":
        """Quads from (rows, columns, 3) points. Seen from outside, rows go up and columns right."""
        index = np.arange(points[..., 0].size).reshape(points.shape[:2])
        quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
        return cls.of(points.reshape(-1, 3), quads.reshape(-1, 4), uvs.reshape(-1, 2), side=side)

    @classmethod
    def joining(cls, meshes: Iterable["Mesh"]) -> "Mesh":
        """One mesh with the vertices and faces of all, in order."""
        parts = [EMPTY, *meshes]
        firsts = np.cumsum([0, *(len(each.vertices) for each in parts)])
        return cls(
            np.concatenate([each.vertices for each in parts]),
            np.concatenate([each.corners + at for each, at in zip(parts, firsts, strict=False)]),
            np.concatenate([each.sizes for each in parts]),
            np.concatenate([each.uvs for each in parts]),
            np.concatenate([each.sides for each in parts]),
        )

    @property
    def starts(self) -> Indices:
        """Each face's first corner."""
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    @property
    def triangles(self) -> Indices:
        """(m, 3) indices into `corners` and `uvs`. A quad is split from its first corner."""
        first = np.repeat(self.starts, self.sizes - 2)
        second = spans(self.starts + 1, self.sizes - 2)
        return np.column_stack([first, second, second + 1])


EMPTY = Mesh(
    np.empty((0, 3)),
    np.empty(0, dtype=np.intp),
    np.empty(0, dtype=np.intp),
    np.empty((0, 2)),
    np.empty(0, dtype=bool),
)
