"""Questions about meshes as plain arrays."""

import math

import numpy as np

from ..arrays import Floats, Indices, portions, spans
from ..field.grid import Grid
from .rect import Rect

_PAIRS_AT_ONCE = 1 << 18


def heights_on(vertices: Floats, triangles: Indices, points: Floats, slack: float) -> Floats:
    """The height of the topmost triangle over each of (n, 2+) points; NaN where there is none.

    A point up to `slack` outside a triangle counts as on it.
    """
    heights = np.full(len(points), np.nan)
    if not len(points) or not len(triangles):
        return heights
    # Points go in square bins, and each triangle tries those in the bins that its bounds meet.
    bounds = Rect.around(points)
    corner, (width, height) = np.array(bounds[:2]), bounds.size
    side = max(math.sqrt(width * height / len(points)), max(width, height) / len(points), slack)
    bins = ((points[:, :2] - corner) / side).astype(np.intp)
    shape = bins.max(axis=0) + 1
    place = bins[:, 1] * shape[0] + bins[:, 0]
    order = np.argsort(place)
    starts = place[order].searchsorted(np.arange(shape.prod() + 1))

    plan = vertices[:, :2][triangles.T]
    low = np.floor((plan.min(axis=0) - slack - corner) / side).clip(0, shape).astype(np.intp)
    high = np.floor((plan.max(axis=0) + slack - corner) / side + 1).clip(0, shape).astype(np.intp)
    cols, rows = (high - low).T
    met = np.flatnonzero(cols * rows)
    for part in portions((cols * rows)[met], _PAIRS_AT_ONCE):
        some = met[part]
        triangle = np.repeat(some, rows[some])
        row_start = spans(low[some, 1], rows[some]) * shape[0]
        first, stop = starts[row_start + low[triangle, 0]], starts[row_start + high[triangle, 0]]
        point = order[spans(first, stop - first)]
        corners = vertices[triangles[np.repeat(triangle, stop - first)].T]
        hit, z = _interpolated(corners, points[point], slack)
        np.fmax.at(heights, point[hit], z)
    return heights


def _interpolated(corners: Floats, points: Floats, slack: float) -> tuple[Indices, Floats]:
    """For (3, n, 3) corners and n points: which points are on their triangle, and how high."""
    x, y = corners[..., 0] - points[:, 0], corners[..., 1] - points[:, 1]
    after, before = [1, 2, 0], [2, 0, 1]
    shares = x[after] * y[before] - x[before] * y[after]
    area = shares.sum(axis=0)
    sides = np.abs(x[after] - x[before]) + np.abs(y[after] - y[before])
    inside = (shares * np.sign(area) >= -slack * sides).all(axis=0)
    hit = np.flatnonzero(inside & (np.abs(area) > slack * sides.max(axis=0)))
    shares = np.maximum(shares[:, hit] / area[hit], 0)
    return hit, (shares * corners[:, hit, 2]).sum(axis=0) / shares.sum(axis=0)


def coincident(points: Floats, tolerance: float) -> Indices:
    """Number (n, k) points so that those within `tolerance` on every axis share a number."""
    labels = np.zeros(len(points), dtype=np.intp)
    # Splitting at gaps, unlike rounding, never parts two near points. The second pass over x
    # undoes chains through points that the pass over y has since taken away.
    for axis in (*range(points.shape[1]), 0):
        order = np.lexsort((points[:, axis], labels))
        apart = (np.diff(labels[order]) > 0) | (np.diff(points[order, axis]) > tolerance)
        labels[order[1:]], labels[order[:1]] = np.cumsum(apart), 0
    return labels


def grid_through(points: Floats) -> tuple[Grid, bool]:
    """A grid about as dense as (n, 2+) points, and whether they all lie on its samples."""
    bounds = Rect.around(points)
    typical = math.sqrt(bounds.size[0] * bounds.size[1] / len(points))
    counts, regular = [], True
    for axis, (start, span) in enumerate(zip(bounds[:2], bounds.size, strict=True)):
        count = int((np.diff(np.sort(points[:, axis])) > typical / 20).sum())
        steps = (points[:, axis] - start) * (count / span)
        regular &= count > 0 and bool(np.abs(steps - np.round(steps)).max() < 0.01)
        counts.append(count)
    regular &= counts[0] * counts[1] <= 16 * len(points)
    if not regular:
        counts = [max(round(span / typical), 1) for span in bounds.size]
    cell = bounds.size[0] / counts[0], bounds.size[1] / counts[1]
    return Grid((counts[1] + 1, counts[0] + 1), cell, (bounds.west, bounds.south)), regular
