"""What is selected of a curve in Edit Mode."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ..data import meshes
from ..data.transforms import transformed, world_matrix


def with_handles(curve: Object) -> Floats:
    """The points in hand as (n, 3, 3) in the world: each between its two handles, or thrice."""
    found = [np.empty((0, 3, 3))]
    for spline in curve.data.splines if curve.type == "CURVE" and curve.mode == "EDIT" else ():
        if spline.type == "BEZIER":
            points, width = spline.bezier_points, 3
            names = "handle_left", "co", "handle_right"
            flags = ["select_left_handle", "select_control_point", "select_right_handle"]
        else:
            points, width, names, flags = spline.points, 4, ("co", "co", "co"), ["select"]
        chosen = np.any([meshes.gather(points, name, dtype=bool) for name in flags], axis=0)
        found.append(np.stack([meshes.gather(points, k, width)[chosen, :3] for k in names], axis=1))
    return transformed(world_matrix(curve), np.concatenate(found).reshape(-1, 3)).reshape(-1, 3, 3)
