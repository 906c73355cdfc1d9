"""Sample splines as Blender draws them. Control points are (n, k): x, y, z and other values."""

import numpy as np

from ..arrays import Floats, count_off


def sample_bezier(
    points: Floats, left: Floats, right: Floats, resolution: int, *, closed: bool, straight: bool
) -> Floats:
    """Sample cubic segments. `left` and `right` are the (n, 3) handles; other values go linearly.

    With `straight`, a segment whose handles lie on its chord is one edge, not `resolution`.
    """
    count = len(points) - (not closed)
    here = np.arange(count)
    there = (here + 1) % len(points)
    start, out, back, end = points[here], right[here], left[there], points[there]
    steps = np.full(count, resolution)
    if straight:
        chord = end[:, :3] - start[:, :3]
        squared = (chord * chord).sum(axis=1)
        lined = np.ones(count, dtype=bool)
        for handle in (out - start[:, :3], back - start[:, :3]):
            part = np.clip((handle * chord).sum(axis=1) / np.maximum(squared, 1e-30), 0, 1)
            lined &= ((handle - part[:, None] * chord) ** 2).sum(axis=1) <= 1e-12 * squared
        steps[lined] = 1
    segment, rank = count_off(steps)
    t = (rank / steps[segment])[:, None]
    first = start[segment]
    samples = first + t * (end[segment] - first)
    # Counted from the segment's start, so that a level spline stays level to the last bit.
    a, b, c = (p[segment, :3] - first[:, :3] for p in (out, back, end))
    samples[:, :3] = first[:, :3] + t * (3 * (1 - t) * ((1 - t) * a + t * b) + t * t * c)
    return samples if closed else np.concatenate([samples, points[-1:]])


def sample_catmull_rom(points: Floats, resolution: int, *, closed: bool) -> Floats:
    """Sample a spline that runs through its points."""
    around = np.pad(points[:, :3], ((1, 1), (0, 0)), mode="wrap" if closed else "edge")
    reach = (around[2:] - around[:-2]) / 6
    left, right = points[:, :3] - reach, points[:, :3] + reach
    return sample_bezier(points, left, right, resolution, closed=closed, straight=False)


def sample_nurbs(
    points: Floats,
    weights: Floats,
    order: int,
    resolution: int,
    *,
    closed: bool,
    to_ends: bool,
    as_bezier: bool,
    by_span: bool,
) -> Floats:
    """Sample a rational B-spline. The flags are Blender's Cyclic, Endpoint and Bezier.

    Where the count of points does not suit the order, Blender draws straight lines between them.
    `resolution` is the count of samples for each point, or `by_span` for each span between knots.
    """
    degree = order - 1
    odd = (closed and len(points) % degree) or (len(points) == order and not to_ends)
    if len(points) < order or (as_bezier and odd):
        return points
    count = len(points) + degree * closed
    knots = _make_knots(count, order, closed=closed, to_ends=to_ends, as_bezier=as_bezier)
    start, end = knots[degree], knots[count]
    steps = resolution * (len(points) - (not closed))
    if by_span:  # every span is one long
        steps = resolution * int(end - start) + (not closed)
    u = np.linspace(start, end, max(steps, 2), endpoint=not closed)
    last = knots.searchsorted(end) - 1
    span = np.clip(knots.searchsorted(u, "right") - 1, degree, max(last, degree))

    # De Boor's algorithm, on points counted from the first so that constant values stay exact.
    weighted = np.column_stack([(points - points[0]) * weights[:, None], weights])
    local = [weighted[(span - degree + rank) % len(points)] for rank in range(order)]
    for level in range(1, order):
        for rank in range(degree, level - 1, -1):
            low, high = knots[span - degree + rank], knots[span + 1 + rank - level]
            part = ((u - low) / np.maximum(high - low, 1e-30))[:, None]
            local[rank] = local[rank - 1] + part * (local[rank] - local[rank - 1])
    return np.asarray(points[0] + local[-1][:, :-1] / np.maximum(local[-1][:, -1:], 1e-30))


def _make_knots(count: int, order: int, *, closed: bool, to_ends: bool, as_bezier: bool) -> Floats:
    """Make the knots for `count` points, which include those that a closed spline repeats."""
    repeats = order - 1 if as_bezier else 1
    head = order if to_ends else min(2, repeats)
    knots = np.maximum(np.arange(count + order) - head + repeats, 0) // repeats
    if closed:
        if to_ends:
            knots[1:] += 1
        period = count - order + 1
        for place in range(period + 1, len(knots)):
            knots[place] = knots[period] + knots[place - period]
    elif to_ends:
        knots[count:] = knots[count]
    return knots.astype(np.float64)
