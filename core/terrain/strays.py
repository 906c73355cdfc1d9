"""Find the points of a survey whose heights are marks or blunders, and would dig pits.

Instruments write 0 for a point with no height, but so does the sea. And a height far from all
others may be a slip of the pen, or a quarry. What tells them apart is where the points lie: the
foot of a cliff is a row of them, while marks are strewn among the good points.
"""

import numpy as np
import shapely

from ..arrays import Flags, Floats

#: A suspect is compared with so many good points around it.
_NEIGHBOURS = 12
#: Of more suspects than this, a sample is looked at, and speaks for them all.
_MOST_EXAMINED = 300
#: In metres: a step that is too high for a kerb, and one that is too high for a quay or a bank.
_STEP, _CLIFF = 2.0, 20.0


def strays(points: Floats) -> Flags:
    """Which of (n, 3) points, in metres, to leave out."""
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
            found[suspect] = _judged(points[suspect], good, least_slope)
    return found


def stray_notes(heights: Floats) -> tuple[str, ...]:
    """What to tell of the strays that have these heights."""
    return tuple(
        f"Left out {len(heights):,} with a height far from those around, such as {height:g}"
        for height in heights[:1]
    )


def _judged(suspects: Floats, good: Floats, least_slope: float) -> Flags:
    steps, pits = np.zeros(len(suspects)), np.zeros(len(suspects), dtype=bool)
    examined = np.arange(0, len(suspects), len(suspects) // _MOST_EXAMINED + 1)
    for index in examined:
        point = suspects[index]
        around, distances = _nearest(good, point, 10 * _NEIGHBOURS)
        near = around[:_NEIGHBOURS]
        step = np.abs(near[:, 2] - point[2]).min()
        if step > max(_STEP, 2 * np.ptp(near[:, 2]), least_slope * distances[0]):
            # Good ground lies between marks, but not across a bay or a quarry's floor.
            fellows = _nearest(suspects, point, 5)[0]
            apart = len(fellows) < 4 or _within(fellows, around).any()
            steps[index], pits[index] = (
                step,
                apart and _within(around[: 2 * _NEIGHBOURS], point[None])[0],
            )
    if pits.any() and pits.sum() >= len(examined) / 5:
        return np.asarray(steps > 0) | (len(examined) < len(suspects))
    # At the edge of a survey nothing closes round them. There they are too few to be a shore.
    if (high := steps > _CLIFF).any() and (steps > 0).all():
        span = np.ptp(suspects[:, :2], axis=0).max()
        if len(suspects) < 3 or 3 * span < steps.min():
            return high | pits
    return pits


def _within(corners: Floats, points: Floats) -> Flags:
    """Which points lie inside the convex hull of some corners, on the plan."""
    hull = shapely.multipoints(corners[:, :2]).convex_hull
    return np.asarray(shapely.contains_xy(hull, points[:, 0], points[:, 1]))


def _nearest(points: Floats, to: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` points that are nearest on the plan, in order, and their distances."""
    squares = (points[:, 0] - to[0]) ** 2 + (points[:, 1] - to[1]) ** 2
    chosen = np.argpartition(squares, min(count, len(points)) - 1)[:count]
    chosen = chosen[np.argsort(squares[chosen])]
    return points[chosen], np.sqrt(squares[chosen])
