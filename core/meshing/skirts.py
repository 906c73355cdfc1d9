"""Strips that close the gap between paving or water and a grid that is not cut to it."""

import numpy as np

from ..arrays import Floats, counted_off
from ..field.grid import Ground, interpolate
from .mesh import EMPTY, Mesh, number_edges
from .shown import Shown

#: A bank runs so far outward for each metre that it falls.
_RUN = 1.5
#: In tolerances: how far a skirt ends below the grid, and how long its quads may be on any grid.
_BURIED, _SHORTEST, _LONGEST = 2, 10, 40


def _feet(tops: Floats, ways: Floats, shown: Shown, ground: Ground) -> Floats:
    """For (n, 3) points of an edge and their (n, 2) ways outward. A wall hides a sheer skirt."""
    buried = _BURIED * shown.precision.tolerance
    fall = np.maximum(tops[:, 2] - _heights(ground, tops[:, :2]), 0) + buried
    beside = shown.heights_at(*(tops[:, :2] + ways * buried / 2).T.copy())
    run = np.where(tops[:, 2] - beside > 2 * buried, 0, _RUN * fall)
    plan = tops[:, :2] + ways * run[:, None]
    return np.column_stack([plan, np.fmin(tops[:, 2] - fall, _heights(ground, plan) - buried)])


def _heights(ground: Ground, plan: Floats) -> Floats:
    west, south, east, north = ground.grid.bounds
    return interpolate(ground, plan[:, 0].clip(west, east), plan[:, 1].clip(south, north))


def skirt_of(mesh: Mesh, shown: Shown, ground: Ground) -> Mesh:
    """A bank down into the ground from each open edge that lies on the true ground.

    Those of a bridge do not, nor those of the user's own things on a surface.
    """
    precision = shown.precision
    _, numbers = number_edges(mesh.triangles)
    pairs = np.column_stack([mesh.triangles.ravel(), mesh.triangles[:, [1, 2, 0]].ravel()])
    pairs = pairs[np.bincount(numbers)[numbers] == 1]
    ends = mesh.vertices[pairs]
    steps = ends[:, 1, :2] - ends[:, 0, :2]
    lengths = np.hypot(*steps.T)
    rights = steps[:, ::-1] * (1, -1) / np.maximum(lengths, 1e-12)[:, None]
    middles = ends.mean(axis=1)
    x, y = (middles[:, :2] - rights * precision.aside).T.copy()
    level = shown.sample(x, y, shown.ground_under(x, y)).tops
    kept = (np.abs(level - middles[:, 2]) < 3 * precision.tolerance) & (lengths > 0)
    if not kept.any():
        return EMPTY
    pairs, ends, lengths, rights = pairs[kept], ends[kept], lengths[kept], rights[kept]

    # Two edges share their way outward at a vertex, so their skirts leave no gap.
    ways = np.zeros((len(mesh.vertices), 2))
    np.add.at(ways, pairs, rights[:, None])
    ways /= np.maximum(np.hypot(*ways.T), 1e-12)[:, None]
    limits = np.multiply((_SHORTEST, _LONGEST), precision.tolerance)
    counts = np.ceil(lengths / np.clip(min(ground.grid.cell_size), *limits)).astype(np.intp)
    at, index = counted_off(counts)
    shares = ((index[:, None] + (0, 1)) / counts[at, None])[..., None]
    tops, out = (it[at, :1] * (1 - shares) + it[at, 1:] * shares for it in (ends, ways[pairs]))
    feet = _feet(tops.reshape(-1, 3), out.reshape(-1, 2), shown, ground).reshape(tops.shape)
    feet[..., :2] = feet[..., :2].clip(ground.grid.bounds[:2], ground.grid.bounds[2:])
    corners = np.concatenate([feet, tops[:, ::-1]], axis=1)
    return Mesh.of_quads(corners, corners[..., :2])
