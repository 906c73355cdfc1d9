"""Triangle meshes and line segments as plain arrays.

Triangles are (n, 3) rows of vertex numbers. Segments are (n, 2, k) arrays, in which each of the two
ends has an x, a y and maybe more columns.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Flags, Floats, Indices, count_off, make_flags
from ..kernels.hashes import hash_rows, number_alike

NO_SEGMENTS = np.empty((0, 2, 2))


class SurfaceMesh(NamedTuple):
    """Smooth triangles, anticlockwise from outside. Each side of a crease has its own vertices."""

    #: (n, 3).
    vertices: Floats
    triangles: Indices
    #: (triangles, 3, 2), in units of length.
    uvs: Floats
    #: For each triangle, the index of its material in `colours.MATERIALS`.
    slots: Indices
    #: For each triangle, the position of its edit in the stack. One number stands for them all.
    edits: Indices | int = -1
    #: For each vertex of water, the columns that `water` lists. Other meshes have no columns.
    water: Floats = np.empty((0, 0))

    @classmethod
    def of_corners(
        cls,
        corners: Floats,
        uvs: Floats,
        slot: Indices | int = 0,
        edits: Indices | int = -1,
        water: Floats | None = None,
    ) -> "SurfaceMesh":
        """Weld (n, 3, 3+) corners, each with any `water`. Drop the triangles that collapse."""
        points = corners[..., :3].reshape(-1, 3)
        numbers, firsts = weld(points)
        kept = find_whole(triangles := numbers.reshape(-1, 3))
        slots, edits = (np.full(len(corners), each)[kept] for each in (slot, edits))
        columns = EMPTY.water if water is None else water.reshape(-1, water.shape[2])[firsts]
        return cls(points[firsts], triangles[kept], uvs[kept], slots, edits, columns)

    @classmethod
    def join(cls, meshes: Iterable["SurfaceMesh"]) -> "SurfaceMesh":
        vertices, triangles, uvs, slots, edits, waters = zip(EMPTY, *meshes, strict=True)
        columns = max(each.shape[1] for each in waters)
        waters = tuple(
            water if water.size else np.zeros((len(own), columns))
            for own, water in zip(vertices, waters, strict=True)
        )
        edits = tuple(np.full(len(own), each) for own, each in zip(slots, edits, strict=True))
        joined = join_triangles(triangles, vertices)
        rest = map(np.concatenate, (uvs, slots, edits, waters))
        return cls(np.concatenate(vertices), joined, *rest)

    def select(self, chosen: Flags) -> "SurfaceMesh":
        """Keep some of the triangles, and the vertices that those use."""
        used, triangles = compact(self.triangles[chosen], len(self.vertices))
        edits = np.full(len(chosen), self.edits)[chosen]
        water = self.water[used] if self.water.size else self.water
        return SurfaceMesh(
            self.vertices[used], triangles, self.uvs[chosen], self.slots[chosen], edits, water
        )


EMPTY = SurfaceMesh(np.empty((0, 3)), np.empty((0, 3), int), np.empty((0, 3, 2)), np.empty(0, int))


def weld(rows: NDArray[Any]) -> tuple[Indices, Indices]:
    """Give equal rows of an (n, k) array one number, counting in the order that they first appear.

    Return the number of each row, and the first row of each number.
    """
    return number_alike(hash_rows(np.add(rows, 0.0, dtype=np.float64)))  # -0 + 0 is 0


def find_whole(triangles: Indices) -> Indices:
    """The rows of the triangles that have three different vertices."""
    a, b, c = triangles.T
    return np.flatnonzero((a != b) & (b != c) & (c != a))


def compact(triangles: Indices, vertex_count: int) -> tuple[Indices, Indices]:
    """Return the vertices that some triangles use, and the triangles renumbered for only those."""
    used = make_flags(triangles, vertex_count)
    return np.flatnonzero(used), (np.cumsum(used) - 1)[triangles]


def join_triangles(triangles: Sequence[Indices], vertices: Sequence[NDArray[Any]]) -> Indices:
    """The triangles of several meshes, renumbered for the concatenation of their vertices."""
    starts = np.cumsum([0, *map(len, vertices[:-1])])
    return np.concatenate([own + start for own, start in zip(triangles, starts, strict=True)])


def vertex_normals(vertices: Floats, triangles: Indices) -> Floats:
    """(n, 3) unit normals. Each triangle counts by its area, so a sliver has no say."""
    first, second, third = vertices.take(triangles.T, axis=0)
    own, corners = np.cross(second - first, third - first), triangles.ravel()
    sums = np.column_stack([np.bincount(corners, it.repeat(3), len(vertices)) for it in own.T])
    sums[~sums.any(axis=1)] = 0, 0, 1
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def signed_areas(plan: Floats) -> Floats:
    """Twice the areas of triangles with (3, n, 2) corners, which are positive if anticlockwise."""
    (east, north), (far_east, far_north) = (plan[1] - plan[0]).T, (plan[2] - plan[0]).T
    return np.asarray(east * far_north - north * far_east)


def number_edges(triangles: Indices) -> tuple[Indices, Indices]:
    """Return the (n, 2) edges of some triangles, and the number of the edge after each corner."""
    starts, ends = triangles.ravel(), triangles[:, [1, 2, 0]].ravel()
    pairs = np.minimum(starts, ends) * float(2**26) + np.maximum(starts, ends)
    numbers, firsts = weld(pairs[:, None])
    return np.column_stack([starts[firsts], ends[firsts]]), numbers


def open_edges(triangles: Indices) -> Indices:
    """The (n, 2) edges that only one triangle has. That triangle is on their left."""
    edges, numbers = number_edges(triangles)
    return np.asarray(edges[np.bincount(numbers, minlength=len(edges)) == 1])


def flag_cells(flags: Flags) -> Flags:
    """From a flag for each sample of a grid, flag the cells that have a flagged corner."""
    return flags[:-1, :-1] | flags[:-1, 1:] | flags[1:, :-1] | flags[1:, 1:]


def boxes_of(corners: Floats) -> Floats:
    """The (n, 4) bounds on the plan of segments or triangles, which have (n, k, 2+) corners."""
    plan = corners[..., :2].swapaxes(0, 1)
    return np.hstack([reduce(np.minimum, plan), reduce(np.maximum, plan)])


def lengths_of(segments: Floats) -> Floats:
    """Their lengths on the plan."""
    return np.asarray(np.hypot(*(segments[:, 1, :2] - segments[:, 0, :2]).T))


def middles_of(segments: Floats) -> Floats:
    """Their (n, 2) middles on the plan."""
    return (segments[:, 0, :2] + segments[:, 1, :2]) / 2


def split_segments(segments: Floats, longest: float) -> Floats:
    """Split each segment into equal parts that are no longer than `longest` on the plan."""
    counts = np.ceil(lengths_of(segments) / longest).astype(np.intp)
    row, part = count_off(counts)
    shares = ((part[:, None] + (0, 1)) / counts[row, None])[..., None]
    return np.asarray(segments[row, :1] * (1 - shares) + segments[row, 1:] * shares)
