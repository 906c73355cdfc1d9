"""Normals for smooth shading that agree across the borders of tiles."""

import numpy as np

from ..arrays import Floats, Heights, Indices
from ..kernels.grids import Part, write_normals


def grid_normals(heights: Heights, xs: Floats, ys: Floats) -> Heights:
    """Unit normals as (rows, cols, 3), by central differences; one-sided at borders and voids."""
    rows, cols = heights.shape
    normals = np.zeros((rows, 3 * cols), dtype=np.float32)
    ringed = np.pad(heights, 1, constant_values=np.nan), np.pad(xs, 1), np.pad(ys, 1)
    write_normals(*ringed, Part(rows, cols, 1, 1, 0, 0), normals)
    return normals.reshape(rows, cols, 3)


def corner_normals(vertices: Floats, corners: Indices) -> Floats:
    """For (3, n) rows of vertex, next and previous: each corner's normal, times its angle."""
    ahead, behind = (vertices[corners[k]] - vertices[corners[0]] for k in (1, 2))
    normals = np.cross(ahead, behind)
    size = np.linalg.norm(normals, axis=1)
    angle = np.arctan2(size, (ahead * behind).sum(axis=1))
    return np.asarray(normals * (angle / np.maximum(size, 1e-300))[:, None])
