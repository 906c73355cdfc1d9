"""Find *strays*: points whose heights are placeholders or blunders, and would dig pits.

Instruments write 0 for a point with no height, and so does CAD for a vertex that snapped to a flat
plan, but so does the sea. And a height far from all others may be a slip of the pen, or a quarry.
What tells them apart is where the points lie: the foot of a cliff is a row of them, while strays
are strewn among the good points.
"""

import numpy as np
import shapely

from ..arrays import Flags, Floats, Indices, make_flags
from ..geometry.meshes import label_islands
from .scatter import Scatter

#: A suspect is compared with this many good points around it.
_NEIGHBOURS = 12
#: Of more suspects than this, a sample is looked at, and speaks for them all.
_MOST_EXAMINED = 300
#: In metres: a step that is too high for a kerb, and one that is too high for a quay or a bank.
_STEP, _CLIFF = 2.0, 20.0


def drop_strays(scatter: Scatter) -> tuple[Scatter, Floats]:
    """Return data in metres without its strays, and their heights.

    A segment or a triangle goes with its stray corner. A segment's other end stays, as a point.
    """
    points, segments, surfaces = scatter.points, scatter.segments, scatter.surfaces
    if scatter.has_only_points:
        wrong = find_strays(points)
        return Scatter(points[~wrong]), points[wrong, 2]
    vertices, numbers = _weld(scatter.corners)
    sizes = [len(points), 2 * len(segments), *(3 * len(each) for each in surfaces)]
    loose, ends, *corners, _ = np.split(numbers, np.cumsum(sizes))
    wrong = _find_stray_vertices(vertices, ends.reshape(-1, 2), scatter.gap)
    broken = wrong[ends].reshape(-1, 2).any(axis=1)
    kept = np.concatenate([loose, ends[broken.repeat(2)]])
    whole = (
        surface[~wrong[own].reshape(-1, 3).any(axis=1)]
        for surface, own in zip(surfaces, corners, strict=True)
    )
    rest = Scatter(vertices[kept[~wrong[kept]]], segments[~broken], tuple(filter(len, whole)))
    return rest, vertices[wrong, 2]


def find_strays(points: Floats) -> Flags:
    """Flag those of (n, 3) points, in metres, that should be left out."""
    heights = points[:, 2]
    found = np.zeros(len(points), dtype=bool)
    if np.count_nonzero(heights) <= _NEIGHBOURS:
        return found
    zero = heights == 0
    low, high = np.quantile(heights[~zero], (0.1, 0.9), method="nearest")
    far = ~zero & (np.maximum(low - heights, heights - high) > max(2 * (high - low), _CLIFF))
    if len(good := points[~(zero | far)]) >= _NEIGHBOURS:
        # A measured height is believed unless it would take a sheer wall to reach it.
        for suspect, least_slope in (zero, 0.0), (far, 5.0):
            found[suspect] = _judge(points[suspect], good, least_slope)
    return found


def note_strays(heights: Floats) -> tuple[str, ...]:
    """Return a note on the strays that have these heights, if there are any."""
    return tuple(
        f"Left out {len(heights):,} with a height far from those around, such as {height:g}"
        for height in heights[:1]
    )


def _weld(corners: Floats) -> tuple[Floats, Indices]:
    """Return the different ones of (n, 3) corners, and the index of each corner among them."""
    order, numbers = np.lexsort(corners.T), np.empty(len(corners), np.intp)
    is_new = np.append(True, np.diff(corners[order], axis=0).any(axis=1))
    numbers[order] = np.cumsum(is_new) - 1
    return corners[order[is_new]], numbers


def _find_stray_vertices(vertices: Floats, edges: Indices, gap: float) -> Flags:
    """Flag the strays among vertices, some of which (n, 2) edges join into lines.

    A line that is level all along is a contour or a shore, and is always believed.
    """
    heights, line = vertices[:, 2], label_islands(len(vertices), edges)
    on_line = make_flags(edges.ravel(), len(vertices))
    slopes = make_flags(line[heights != heights[line]], len(vertices))[line]
    on_contour, zero = on_line & ~slopes, heights == 0
    # A contour's vertices are thinned, or all of a suspect's neighbours would be on one side of it.
    judged, others = ~on_contour, np.flatnonzero(on_contour & ~zero)
    squares = np.floor(vertices[others, :2] / gap) @ (1, 1j)
    judged[others[np.unique(squares, return_index=True)[1]]] = True
    wrong = np.zeros(len(vertices), dtype=bool)
    wrong[judged] = find_strays(vertices[judged])
    # A line's zeros may lie in a row, as a shore's do. But a site so high above them has no shore.
    if not zero.all() and np.abs(heights[~zero]).min() > _CLIFF:
        wrong |= zero & slopes
    return np.asarray(wrong & ~on_contour)


def _judge(suspects: Floats, good: Floats, least_slope: float) -> Flags:
    """Flag the suspects that lie a step away from the good points around them, as pits."""
    steps, pits = np.zeros(len(suspects)), np.zeros(len(suspects), dtype=bool)
    examined = np.arange(0, len(suspects), len(suspects) // _MOST_EXAMINED + 1)
    for index in examined:
        point = suspects[index]
        around, distances = _find_nearest(good, point, 10 * _NEIGHBOURS)
        near = around[:_NEIGHBOURS]
        step = np.abs(near[:, 2] - point[2]).min()
        if step > max(_STEP, 2 * np.ptp(near[:, 2]), least_slope * distances[0]):
            # Good ground lies between strays, but not across a bay or a quarry's floor.
            fellows = _find_nearest(suspects, point, 5)[0]
            apart = len(fellows) < 4 or _lie_within(fellows, around).any()
            steps[index] = step
            pits[index] = apart and _lie_within(around[: 2 * _NEIGHBOURS], point[None])[0]
    if pits.any() and pits.sum() >= len(examined) / 5:
        return np.asarray(steps > 0) | (len(examined) < len(suspects))
    # At the edge of the data no good points enclose a stray. But strays are too few to be a shore.
    if (high := steps > _CLIFF).any() and (steps > 0).all():
        span = np.ptp(suspects[:, :2], axis=0).max()
        if len(suspects) < 3 or 3 * span < steps.min():
            return high | pits
    return pits


def _lie_within(corners: Floats, points: Floats) -> Flags:
    """Flag the points that lie inside the convex hull of some corners, on the plan."""
    hull = shapely.multipoints(corners[:, :2]).convex_hull
    return np.asarray(shapely.contains_xy(hull, points[:, 0], points[:, 1]))


def _find_nearest(points: Floats, to: Floats, count: int) -> tuple[Floats, Floats]:
    """Return up to `count` points that are nearest on the plan, in order, with distances."""
    squares = (points[:, 0] - to[0]) ** 2 + (points[:, 1] - to[1]) ** 2
    chosen = np.argpartition(squares, min(count, len(points)) - 1)[:count]
    chosen = chosen[np.argsort(squares[chosen])]
    return points[chosen], np.sqrt(squares[chosen])
