"""Normals for smooth shading that agree across the borders of tiles."""

import numpy as np

from ..arrays import Floats, Heights, Indices


def grid_normals(heights: Heights, xs: Floats, ys: Floats) -> Heights:
    """Unit normals as (3, rows, cols), by central differences; one-sided at borders and voids."""
    normals = np.empty((3, *heights.shape), dtype=np.float32)
    # numpy is twice as fast on one long row. What wraps round is put right in `_fall`.
    flat, (east, north, up) = heights.ravel(), normals.reshape(3, -1)
    for out, step in (east, 1), (north, heights.shape[1]):
        np.subtract(flat[: -2 * step], flat[2 * step :], out=out[step:-step])
    voids = bool(np.isnan(flat.min()))
    _fall(heights, xs, normals[0], voids)
    _fall(heights.T, ys, normals[1].T, voids)
    np.multiply(east, east, out=up)
    up += north * north
    up += 1
    np.sqrt(up, out=up)
    np.divide(np.float32(1), up, out=up)
    east *= up
    north *= up
    return normals


def _fall(heights: Heights, along: Floats, out: Heights, voids: bool) -> None:
    """Turn `out` from central differences into how steeply the heights fall along the rows."""
    out[:, 0], out[:, -1] = heights[:, 0] - heights[:, 1], heights[:, -2] - heights[:, -1]
    padded = np.concatenate([along[:1], along, along[-1:]])
    out *= (1 / (padded[2:] - padded[:-2])).astype(np.float32)
    if voids:
        steps = -np.diff(heights, axis=1) / np.diff(along)
        for side in (out[:, :-1], out[:, 1:]):
            np.copyto(side, steps, where=np.isnan(side), casting="same_kind")
        np.nan_to_num(out, copy=False)


def corner_normals(vertices: Floats, corners: Indices) -> Floats:
    """For (3, n) rows of vertex, next and previous: each corner's normal, times its angle."""
    ahead, behind = (vertices[corners[k]] - vertices[corners[0]] for k in (1, 2))
    normals = np.cross(ahead, behind)
    size = np.linalg.norm(normals, axis=1)
    angle = np.arctan2(size, (ahead * behind).sum(axis=1))
    return np.asarray(normals * (angle / np.maximum(size, 1e-300))[:, None])
