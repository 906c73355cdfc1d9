"""Tie the pattern of a rough bank to its curve.

A curve stores a point and a direction in its own space. So the pattern goes wherever the object
does, and stays where it is while any of the points is moved.
"""

import math

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.edits.shapes import Anchor
from ..data.transforms import transformed

#: What a few roundings to float32 do to a coordinate, as a share of its size.
_ROUNDING = 1e-5


def of(curve: Object, matrix: Floats) -> Anchor:
    """A curve's anchor, under the matrix that places its points."""
    stored = curve.earthworks
    x, y, _ = transformed(matrix, np.array([stored.anchor[:]]))[0].tolist()
    east, north = (matrix[:2, :3] * stored.anchor_axis[:]).sum(axis=1).tolist()
    return x, y, math.degrees(math.atan2(north, east))


def tie(curve: Object, matrix: Floats, anchor: Anchor) -> None:
    """Have `of` give that anchor."""
    back, turn = np.linalg.pinv(matrix[:3, :3]), math.radians(anchor[2])
    curve.earthworks.anchor = back @ (*(anchor[:2] - matrix[:2, 3]), 0.0)
    curve.earthworks.anchor_axis = back @ (math.cos(turn), math.sin(turn), 0.0)


def follow_applied_transform(curve: Object) -> None:
    """Note where a rough curve lies. If a transform has gone into its points, allow for that.

    Apply and Set Origin change the object and its points by opposite amounts, as nothing else does.
    """
    stored = curve.earthworks
    if curve.library or not stored.roughness or (points := _some_points(curve)) is None:
        return
    seen = np.vstack([curve.matrix_basis[:3], np.column_stack([points, np.ones(3)])])
    last = np.reshape(stored.last_placed[:], seen.shape)
    if np.array_equal(seen, last):
        return
    if (seen[:3] != last[:3]).any() and (seen[3:] != last[3:]).any() and last.any():
        now, before = (each[3:] @ each[:3].T for each in (seen, last))
        size = max((np.abs(each[3:]) @ np.abs(each[:3].T)).max() for each in (seen, last))
        if np.abs(now - before).max() <= _ROUNDING * size:
            back = np.linalg.pinv(seen[:3, :3])
            stored.anchor = back @ (last[:3] @ (*stored.anchor, 1.0) - seen[:3, 3])
            stored.anchor_axis = back @ (last[:3, :3] @ stored.anchor_axis[:])
    stored.last_placed = seen.ravel()


def _some_points(curve: Object) -> Floats | None:
    """The first, middle and last control points, if there are any."""
    if curve.type == "CURVES":
        points, name = curve.data.points, "position"
    elif curve.type == "MESH":
        points, name = curve.data.vertices, "co"
    elif curve.type == "FONT":
        return None
    else:
        spline = next(iter(curve.data.splines), None)
        points, name = (spline.bezier_points or spline.points) if spline else (), "co"
    some = (0, len(points) // 2, len(points) - 1)
    return np.array([getattr(points[at], name)[:3] for at in some]) if len(points) else None
