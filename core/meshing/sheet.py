"""A surface while it is being made: convex faces, which may overlap until they are cut."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from ..arrays import Flags, Floats, Indices, Places, flagged
from .convex import NEXT, areas
from .mesh import Mesh

#: Where faces overlap, the lowest rank stays; and within a rank, the earliest edit.
LAKE, BODY, END, CORNER = range(4)
#: Places are one if they are within this share of a face's size.
WELD = 2.5e-4


@dataclass(frozen=True, eq=False)
class Sheet:
    #: For each vertex.
    places: Places
    heights: Floats
    #: (n, 4) vertices, anticlockwise. A triangle repeats its last.
    faces: Indices
    #: (n, 4), as u + iv.
    uvs: Places
    #: For each face: its edit's place in the stack, and its rank.
    edits: Indices
    ranks: Indices
    #: Whether it spans a gap.
    aloft: Flags
    #: Whether the terrain can only be smooth under it, if its corners are at their own heights.
    even: Flags
    #: Its corridor's greatest half-width, or the like for an area. All other lengths go by it.
    sizes: Floats
    #: How far the terrain lies below it at most, once it has been laid.
    drops: Floats

    def __len__(self) -> int:
        return len(self.faces)

    @classmethod
    def of(
        cls, places: Places, heights: Floats, uvs: Places, faces: Indices, size: float, rank: int
    ) -> "Sheet":
        """From a UV for each vertex. Its faces are on the ground, and of edit 0."""
        none = np.zeros(len(faces), dtype=np.intp)
        more = (
            none,
            none + rank,
            none.astype(bool),
            none.astype(bool),
            np.full(len(faces), size),
            np.zeros(len(faces)),
        )
        return cls(places, heights, faces, uvs[faces], *more)

    @classmethod
    def joining(cls, sheets: Iterable["Sheet"]) -> "Sheet":
        parts = [BARE, *sheets]
        arrays = {
            each.name: np.concatenate([getattr(part, each.name) for part in parts])
            for each in fields(cls)
        }
        counts = np.array([len(part.places) for part in parts])
        firsts = np.repeat(np.cumsum(counts) - counts, [len(part) for part in parts])
        arrays["faces"] += firsts[:, None]
        return cls(**arrays)

    @cached_property
    def corners(self) -> Places:
        return self.places[self.faces]

    @property
    def is_triangle(self) -> Flags:
        return np.asarray(self.faces[:, 2] == self.faces[:, 3])

    def mesh(self, *, side: bool = False) -> Mesh:
        real = np.ones(self.faces.shape, dtype=bool)
        real[:, 3] = ~self.is_triangle
        return Mesh(
            np.column_stack([self.places.real, self.places.imag, self.heights]),
            self.faces[real],
            4 - self.is_triangle.astype(np.intp),
            np.column_stack([self.uvs.real[real], self.uvs.imag[real]]),
            np.full(len(self), side),
        )

    def taken(self, chosen: Flags | Indices) -> "Sheet":
        """Some of its faces, with all its vertices."""
        arrays = (getattr(self, each.name)[chosen] for each in fields(self)[2:])
        return Sheet(self.places, self.heights, *arrays)

    def only(self, chosen: Flags | Indices) -> "Sheet":
        """Some of its faces, with their vertices alone."""
        part = self.taken(chosen)
        used = flagged(part.faces, len(self.places))
        faces = (np.cumsum(used) - 1)[part.faces]
        return replace(part, places=self.places[used], heights=self.heights[used], faces=faces)

    def reordered(self, order: Indices) -> "Sheet":
        """With the (n, 4) corners that `order` picks from each face."""
        faces, uvs = (
            np.take_along_axis(self.faces, order, 1),
            np.take_along_axis(self.uvs, order, 1),
        )
        return replace(self, faces=faces, uvs=uvs)

    def without_specks(self) -> "Sheet":
        """Without faces that have no area, or are upside down."""
        return self.taken(areas(self.corners) > (WELD * self.sizes) ** 2)

    def greatest_around(self, values: Floats) -> Floats:
        """For each vertex, the greatest value of its faces, and at least zero."""
        greatest = np.zeros(len(self.places))
        np.maximum.at(greatest, self.faces.ravel(), values.repeat(4))
        return greatest

    def border(self) -> tuple[Indices, Indices]:
        """The sides that no other face shares: the face of each, and the corner it starts at."""
        starts, ends, count = self.faces, self.faces[:, NEXT], len(self.places)
        face, corner = np.nonzero(~among(ends * count + starts, starts * count + ends))
        return face, corner


def among(wanted: Indices, keys: Indices) -> Flags:
    """As `np.isin`, which is slow for a few keys that lie far apart."""
    ordered = np.append(np.sort(keys, axis=None), -1)
    return np.asarray(ordered[ordered[:-1].searchsorted(wanted)] == wanted)


_NOWHERE = np.empty(0, dtype=np.complex128)
BARE = Sheet.of(_NOWHERE, np.empty(0), _NOWHERE, np.empty((0, 4), dtype=np.intp), 0.0, BODY)
