"""Trace outlines: around faces, and along a level of values on a grid."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from .arrays import Floats


def boundary_rings(points: Floats, faces: Iterable[Sequence[int]]) -> list[Floats]:
    """The rings around some faces that wind one way and do not overlap, without needless points."""
    sides = {side for face in faces for side in pairwise([*face, face[0]])}
    onward: defaultdict[int, list[int]] = defaultdict(list)
    for start, end in sorted(sides):
        if (end, start) not in sides:
            onward[start].append(end)
    rings = []
    for start in list(onward):
        while onward[start]:
            ring = [start]
            while (end := onward[ring[-1]].pop()) != start:
                ring.append(end)
            rings.append(_corners(points[ring]))
    return rings


def _corners(ring: Floats) -> Floats:
    ahead, behind = np.roll(ring, -1, axis=0) - ring, ring - np.roll(ring, 1, axis=0)
    turn = behind[:, 0] * ahead[:, 1] - behind[:, 1] * ahead[:, 0]
    return np.asarray(ring[np.abs(turn) > 1e-5 * np.hypot(*ahead.T) * np.hypot(*behind.T)])


def contour(points: Floats, values: Floats, level: float) -> Floats:
    """Where (rows, cols) `values` cross a level, as (n, 2, k) segments among (rows, cols, k) points."""
    index = np.arange(values.size).reshape(values.shape)
    low, high = index[:-1, :-1].ravel(), index[1:, 1:].ravel()
    triangles = np.concatenate([[low, low + 1, high], [low, high, high - 1]], axis=1).T
    flat, places = values.ravel() - level, points.reshape(values.size, -1)
    above = flat[triangles] > 0
    crossed = above != np.roll(above, -1, axis=1)
    start, end = triangles[crossed], np.roll(triangles, -1, axis=1)[crossed]
    part = (flat[start] / (flat[start] - flat[end]))[:, None]
    return (places[start] + part * (places[end] - places[start])).reshape(-1, 2, places.shape[1])
