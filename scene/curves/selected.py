"""What is selected of a curve in Edit Mode."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ..data import meshes
from ..data.transforms import world_matrix
from . import points

_BEZIER_FLAGS = ["select_left_handle", "select_control_point", "select_right_handle"]


def with_handles(curve: Object) -> Floats:
    """The points in hand as (n, 3, 3) in the world: each between its two handles, or thrice."""
    found = [np.empty((0, 3, 3))]
    for spline in curve.data.splines if curve.type == "CURVE" and curve.mode == "EDIT" else ():
        flags = _BEZIER_FLAGS if spline.type == "BEZIER" else ["select"]
        chosen = [meshes.gather(points.of(spline), name, dtype=bool) for name in flags]
        found.append(points.places_of(spline)[np.any(chosen, axis=0)])
    return points.mapped(world_matrix(curve), np.concatenate(found))
