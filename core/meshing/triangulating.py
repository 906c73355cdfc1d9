"""Constrained triangulation, by a function that the caller gives, in single precision."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Indices, Places
from ..geometry.triangles import coincident

#: Takes (n, 2) points and (m, 2) edges between them. Gives points, among which are those where
#: edges cross, and anticlockwise (k, 3) triangles that fill their hull and cross no edge.
Triangulate = Callable[[Floats, Indices], tuple[Floats, Indices]]

#: Places are scaled to lie within so much of the origin, and are true to this share of that.
_WITHIN, PRECISION = 32, 1e-6


def triangulated(
    places: Places, edges: Indices, slack: float, triangulate: Triangulate
) -> tuple[Places, Indices, Indices]:
    """Vertices, triangles, and the vertex that each place has become.

    Places within `slack` become one. They keep their precision, though crossings do not.
    """
    points = np.column_stack([places.real, places.imag])
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    scale = _WITHIN / np.abs(points - middle).max()
    slack = max(slack, PRECISION * _WITHIN / scale)
    _, first, label = np.unique(coincident(points, slack), return_index=True, return_inverse=True)
    ends = np.sort(label[edges], axis=1)
    keys = np.unique((ends[:, 0] * len(first) + ends[:, 1])[ends[:, 0] != ends[:, 1]])
    edges = np.column_stack(np.divmod(keys, len(first)))
    found, triangles = triangulate((points[first] - middle) * scale, edges)
    both = np.concatenate([points[first], found / scale + middle])
    _, kept, vertex = np.unique(coincident(both, slack), return_index=True, return_inverse=True)
    triangles = vertex[len(first) + triangles]
    whole = (triangles != triangles[:, [1, 2, 0]]).all(axis=1)
    return both[kept, 0] + 1j * both[kept, 1], triangles[whole], vertex[label]


def as_faces(triangles: Indices) -> Indices:
    return triangles[:, [0, 1, 2, 2]]


def solid(corners: Places, slack: float) -> Indices:
    """Which of (n, 3) triangles are no slivers: higher than a small part of `slack`."""
    sides = corners[:, [1, 2, 0]] - corners
    twice = (sides[:, 0].conj() * sides[:, 1]).imag
    return np.flatnonzero(twice > slack / 16 * np.abs(sides).max(axis=1))
