"""Questions about meshes as plain arrays."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..arrays import Flags, Floats, Indices, portions, spans
from .point_bins import PointBins
from .rect import Rect

_PAIRS_AT_ONCE = 1 << 18


def heights_on(vertices: Floats, triangles: Indices, points: Floats, slack: float) -> Floats:
    """The height of the topmost triangle over each of (n, 2+) points; NaN where there is none.

    A point up to `slack` outside a triangle counts as on it.
    """
    heights = np.full(len(points), np.nan)
    for point, _, _, z in _hits(vertices, triangles, points, slack):
        np.fmax.at(heights, point, z)
    return heights


def triangles_under(
    vertices: Floats, triangles: Indices, points: Floats, slack: float
) -> tuple[Indices, Floats]:
    """As `heights_on`: the number of each point's triangle, or -1, and its corners' weights."""
    heights, found = np.full(len(points), np.nan), np.full(len(points), -1)
    weights = np.zeros((len(points), 3))
    for point, triangle, shares, z in _hits(vertices, triangles, points, slack):
        np.fmax.at(heights, point, z)
        top = z == heights[point]
        found[point[top]], weights[point[top]] = triangle[top], (shares / shares.sum(axis=0)).T[top]
    return found, weights


def _hits(
    vertices: Floats, triangles: Indices, points: Floats, slack: float
) -> Iterator[tuple[Indices, Indices, Floats, Floats]]:
    """Some at a time: points, triangles that they are on, (3, n) shares of those, and heights."""
    if not len(points) or not len(triangles):
        return
    # Points go in square bins, and each triangle tries those in the bins that its bounds meet.
    bins = PointBins(points[:, 0], points[:, 1], Rect.around(points), len(points), slack)
    corner, side, order, starts = np.array(bins.corner), bins.side, bins.order, bins.starts
    shape = bins.shape[::-1]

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
        triangle = np.repeat(triangle, stop - first)
        corners = vertices[triangles[triangle].T]
        hit, shares = _shares(corners, points[point], slack)
        z = (shares * corners[:, hit, 2]).sum(axis=0) / shares.sum(axis=0)
        yield point[hit], triangle[hit], shares, z


def _shares(corners: Floats, points: Floats, slack: float) -> tuple[Indices, Floats]:
    """For (3, n, 3) corners and n points: which are on their triangle, and its corners' shares."""
    x, y = corners[..., 0] - points[:, 0], corners[..., 1] - points[:, 1]
    after, before = [1, 2, 0], [2, 0, 1]
    shares = x[after] * y[before] - x[before] * y[after]
    area = shares.sum(axis=0)
    sides = np.abs(x[after] - x[before]) + np.abs(y[after] - y[before])
    inside = (shares * np.sign(area) >= -slack * sides).all(axis=0)
    hit = np.flatnonzero(inside & (np.abs(area) > slack * sides.max(axis=0)))
    return hit, np.maximum(shares[:, hit] / area[hit], 0)


def outliers(points: Floats) -> Flags:
    """Which of (n, 2+) points lie further from nearly all the others than those are wide."""
    if len(points) < 16:
        return np.zeros(len(points), dtype=bool)
    x, y = points[:, 0], points[:, 1]
    some = np.sort(points[np.linspace(0, len(x) - 1, min(len(x), 997)).astype(np.intp), :2], axis=0)
    (west, south), (east, north) = some[[len(some) // 50 + 1, -(len(some) // 50) - 2]]
    reach = max(east - west, north - south)
    return np.asarray(
        (x < west - reach) | (x > east + reach) | (y < south - reach) | (y > north + reach)
    )


def strays(vertices: Floats, triangles: Indices, far: Flags) -> Flags:
    """Which of some far vertices are only the tips of spikes, and not corners of coarse ground."""
    corners = far[triangles]
    tips = far.copy()
    tips[triangles[corners.all(axis=1)]] = False
    spikes = triangles[tips[triangles].any(axis=1)]
    a, b = (vertices[spikes[:, corner], :2] - vertices[spikes[:, 0], :2] for corner in (1, 2))
    area = np.abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]).sum() / 2
    # A spike is a sliver of the area that it adds to the bounds.
    whole, rest = (np.prod(Rect.around(each).size) for each in (vertices, vertices[~tips]))
    return np.asarray(tips & (area < (whole - rest) / 4))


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


def boundary_rings(points: Floats, faces: Iterable[Sequence[int]]) -> list[Floats]:
    """The rings around some faces that wind one way and do not overlap, without needless points."""
    return [_corners(points[loop]) for loop in boundary_loops(faces)]


def boundary_loops(faces: Iterable[Sequence[int]]) -> list[list[int]]:
    """The same rings, as the numbers of all their vertices."""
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
            rings.append(ring)
    return rings


def _corners(ring: Floats) -> Floats:
    ahead, behind = np.roll(ring, -1, axis=0) - ring, ring - np.roll(ring, 1, axis=0)
    turn = behind[:, 0] * ahead[:, 1] - behind[:, 1] * ahead[:, 0]
    return np.asarray(ring[np.abs(turn) > 1e-5 * np.hypot(*ahead.T) * np.hypot(*behind.T)])
