"""Questions about meshes as plain arrays: (n, 3) vertices, (n, 2) edges and (n, 3) triangles."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import shapely

from ..arrays import Flags, Floats, Indices, join_ranges, split_by_budget
from .region import Rect

#: About this many pairs of a point and a triangle are tried at once, which bounds the memory.
_PAIRS_AT_ONCE = 1 << 18
#: A mesh that shows more triangles than this from above gets its convex hull for a silhouette.
_MOST_TRIANGLES = 4000
#: Cracks and kinks in a silhouette are ignored if they are under this share of its size.
_CRACK = 1e-5


def drop_onto(vertices: Floats, triangles: Indices, points: Floats, slack: float) -> Floats:
    """Return the height of the topmost triangle at each of (n, 2+) points, or NaN if there is none.

    A point up to `slack` outside a triangle counts as on it.
    """
    heights = np.full(len(points), np.nan)
    for point, _, _, z in _find_hits(vertices, triangles, points, slack):
        np.fmax.at(heights, point, z)
    return heights


def find_triangles(
    vertices: Floats, triangles: Indices, points: Floats, slack: float
) -> tuple[Indices, Floats]:
    """Return the triangle that `drop_onto` uses for each point, or -1, and its corners' weights."""
    heights, found = np.full(len(points), np.nan), np.full(len(points), -1)
    weights = np.zeros((len(points), 3))
    for point, triangle, shares, z in _find_hits(vertices, triangles, points, slack):
        np.fmax.at(heights, point, z)
        top = z == heights[point]
        found[point[top]], weights[point[top]] = triangle[top], (shares / shares.sum(axis=0)).T[top]
    return found, weights


def _find_hits(
    vertices: Floats, triangles: Indices, points: Floats, slack: float
) -> Iterator[tuple[Indices, Indices, Floats, Floats]]:
    """Yield in batches: points, triangles that they are on, (3, n) corners' shares, and heights."""
    if not len(points) or not len(triangles):
        return
    for point, triangle in _pair_up(vertices[:, :2][triangles.T], points, slack):
        corners = vertices[triangles[triangle].T]
        x, y = corners[..., 0] - points[point, 0], corners[..., 1] - points[point, 1]
        after, before = [1, 2, 0], [2, 0, 1]
        shares = x[after] * y[before] - x[before] * y[after]
        area = shares.sum(axis=0)
        sides = np.abs(x[after] - x[before]) + np.abs(y[after] - y[before])
        inside = (shares * np.sign(area) >= -slack * sides).all(axis=0)
        hit = np.flatnonzero(inside & (np.abs(area) > slack * sides.max(axis=0)))
        shares = np.maximum(shares[:, hit] / area[hit], 0)
        z = (shares * corners[:, hit, 2]).sum(axis=0) / shares.sum(axis=0)
        yield point[hit], triangle[hit], shares, z


def _pair_up(corners: Floats, points: Floats, slack: float) -> Iterator[tuple[Indices, Indices]]:
    """Yield pairs of a point and a triangle that it may be on, given (3, n, 2) corners.

    The points are sorted into about as many square bins, and each triangle takes those in the bins
    that its bounding box meets. Shapely's `STRtree` takes four times as long.
    """
    bounds, count = Rect.around(points), len(points)
    origin, (width, length) = np.array(bounds[:2]), bounds.size
    side = max(math.sqrt(width * length / count), max(width, length) / count, slack)
    shape = int(width / side) + 1, int(length / side) + 1
    col, row = (((points[:, axis] - bounds[axis]) / side).astype(np.intp) for axis in (0, 1))
    bins = row * shape[0] + col
    order = np.argsort(bins, kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(bins, minlength=math.prod(shape))))

    low = np.floor((corners.min(axis=0) - slack - origin) / side).clip(0, shape).astype(np.intp)
    high = (
        np.floor((corners.max(axis=0) + slack - origin) / side + 1).clip(0, shape).astype(np.intp)
    )
    cols, rows = (high - low).T
    met = np.flatnonzero(cols * rows)
    for part in split_by_budget((cols * rows)[met], _PAIRS_AT_ONCE):
        some = met[part]
        triangle = np.repeat(some, rows[some])
        row_start = join_ranges(low[some, 1], rows[some]) * shape[0]
        first, stop = starts[row_start + low[triangle, 0]], starts[row_start + high[triangle, 0]]
        yield order[join_ranges(first, stop - first)], np.repeat(triangle, stop - first)


def flag_outliers(points: Floats) -> Flags:
    """Flag the (n, 2+) points that lie further from nearly all the rest than those are wide."""
    if len(points) < 16:
        return np.zeros(len(points), dtype=bool)
    x, y = points[:, 0], points[:, 1]
    some = np.sort(points[np.linspace(0, len(x) - 1, min(len(x), 997)).astype(np.intp), :2], axis=0)
    (west, south), (east, north) = some[[len(some) // 50 + 1, -(len(some) // 50) - 2]]
    west, south, east, north = Rect(west, south, east, north).grow(max(east - west, north - south))
    return np.asarray((x < west) | (x > east) | (y < south) | (y > north))


def flag_spikes(vertices: Floats, triangles: Indices, far: Flags) -> Flags:
    """Flag the `far` vertices that are only tips of spikes, and not corners of coarse ground."""
    tips = far.copy()
    tips[triangles[far[triangles].all(axis=1)]] = False
    spikes = triangles[tips[triangles].any(axis=1)]
    a, b = (vertices[spikes[:, corner], :2] - vertices[spikes[:, 0], :2] for corner in (1, 2))
    area = np.abs(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]).sum() / 2
    # A spike is a sliver of the area that it adds to the bounds.
    whole, rest = (np.prod(Rect.around(each).size) for each in (vertices, vertices[~tips]))
    return np.asarray(tips & (area < (whole - rest) / 4))


def weigh_corner_normals(vertices: Floats, corners: Indices) -> Floats:
    """Return each corner's normal times its angle, for (3, n) rows of vertex, next and previous."""
    ahead, behind = (vertices[corners[k]] - vertices[corners[0]] for k in (1, 2))
    normals = np.cross(ahead, behind)
    size = np.linalg.norm(normals, axis=1)
    angle = np.arctan2(size, (ahead * behind).sum(axis=1))
    return np.asarray(normals * (angle / np.maximum(size, 1e-300))[:, None])


def number_coincident(points: Floats, tolerance: float) -> Indices:
    """Number (n, k) points so that those within `tolerance` on every axis share a number."""
    labels = np.zeros(len(points), dtype=np.intp)
    # Splitting at gaps, unlike rounding, never parts two near points. The second pass over x
    # undoes chains through points that the pass over y has since taken away.
    for axis in (*range(points.shape[1]), 0):
        order = np.lexsort((points[:, axis], labels))
        apart = (np.diff(labels[order]) > 0) | (np.diff(points[order, axis]) > tolerance)
        labels[order[1:]], labels[order[:1]] = np.cumsum(apart), 0
    return labels


class Seams:
    """Border vertices of several meshes, numbered so that those in one place share a number."""

    def __init__(self, vertices: Sequence[Indices], points: Sequence[Floats], near: float) -> None:
        """`vertices[i]` are mesh i's border vertices, in rising order, and lie at `points[i]`."""
        every = number_coincident(np.concatenate(points), near)
        labels = np.split(every, np.cumsum([len(each) for each in vertices])[:-1])
        self.count = int(every.max(initial=0)) + 1
        meshes = np.bincount(np.concatenate([np.unique(own) for own in labels]))
        shared = [meshes[own] > 1 for own in labels]
        #: For each mesh, the vertices that another mesh has too, and their numbers.
        self.vertices = [own[keep] for own, keep in zip(vertices, shared, strict=True)]
        self.labels = [own[keep] for own, keep in zip(labels, shared, strict=True)]


def label_islands(count: int, edges: Indices) -> Indices:
    """Label each of `count` vertices with the lowest vertex that edges connect it to.

    >>> label_islands(5, np.array([(4, 2), (0, 3), (1, 4)])).tolist()
    [0, 1, 1, 0, 1]
    """
    lowest = np.arange(count)
    while len(edges := edges[lowest[edges[:, 0]] != lowest[edges[:, 1]]]):
        ends = lowest[edges]
        lowest[ends.max(axis=1)] = ends.min(axis=1)
        while not np.array_equal(further := lowest[lowest], lowest):
            lowest = further
    return lowest


def spread_values(values: Floats, known: Flags, edges: Indices) -> Floats:
    """Give each vertex that is not `known` the mean of its neighbours that are, ring by ring.

    Vertices that no edge leads to keep their value.

    >>> known = np.array([True, False, True, False])
    >>> spread_values(np.array([1.0, 0, 3, 9]), known, np.array([(0, 1), (1, 2)])).tolist()
    [1.0, 2.0, 3.0, 9.0]
    """
    values, known = values.copy(), known.copy()
    steps = np.concatenate([edges, edges[:, ::-1]])
    while True:
        steps = steps[~known[steps[:, 1]]]
        source, target = steps[known[steps[:, 0]]].T
        if not len(target):
            return values
        reached, which = np.unique(target, return_inverse=True)
        values[reached] = np.bincount(which, values[source]) / np.bincount(which)
        known[reached] = True


def trace_borders(faces: Iterable[Sequence[int]]) -> list[list[int]]:
    """Return the loops of vertices round some faces that wind one way and do not overlap."""
    sides = {side for face in faces for side in pairwise([*face, face[0]])}
    onward: defaultdict[int, list[int]] = defaultdict(list)
    for start, end in sorted(sides):
        if (end, start) not in sides:
            onward[start].append(end)
    loops = []
    for start in list(onward):
        while onward[start]:
            loop = [start]
            while (end := onward[loop[-1]].pop()) != start:
                loop.append(end)
            loops.append(loop)
    return loops


def trace_silhouette(vertices: Floats, triangles: Indices) -> list[Floats]:
    """Return the (n, 3) rings round what a mesh covers from above, at the height of its base.

    There are none if it covers no ground. `scene/curves/outlines.py` traces a mesh that is an edit,
    and keeps its heights. That way is far too slow for the overlapping leaves of one tree.
    """
    size = float(np.ptp(vertices[:, :2], axis=0).max()) if len(vertices) else 0.0
    faces = shapely.polygons(vertices[triangles, :2])
    faces = faces[shapely.area(faces) > 5e-10 * size**2]  # which leaves out the upright ones
    if 0 < len(faces) <= _MOST_TRIANGLES:
        crack = _CRACK * size
        grown = shapely.union_all(faces).buffer(crack, join_style="mitre")
        outline = grown.buffer(-crack, join_style="mitre").simplify(crack)
    else:
        outline = shapely.multipoints(vertices[:, :2]).convex_hull
    if not outline.area:
        return []
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(outline)))
    return [np.array(ring.coords[:-1]) for ring in shapely.force_3d(rings, vertices[:, 2].min())]
