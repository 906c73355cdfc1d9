"""Keep Apply Scale from changing a corridor's width.

A point's radius scales the width, and the object's scale does not. But Apply Scale multiplies
every radius, so that a bevel keeps its size. The radii are the user's and are left so. Instead a
curve stores its `unit_radius`, the radius at which it has its plain width, and that is multiplied
along with them.
"""

import math

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ..data import meshes
from ..data.members import CURVE_TYPES
from . import points


def of(curve: Object) -> Floats:
    """The radius of each control point."""
    data = curve.data
    if curve.type not in CURVE_TYPES:
        return np.ones(1)
    if curve.type == "CURVES":
        stored = "radius" in data.attributes and len(data.points)
        return meshes.read(data, "radius").astype(np.float64) if stored else np.ones(1)
    found = [meshes.gather(points.of(spline), "radius") for spline in data.splines]
    return np.concatenate(found, dtype=np.float64) if found else np.ones(1)


def shared(curve: Object) -> float | None:
    """The radius that all points have, if they do."""
    radii = of(curve)
    return float(radii[0]) if radii[0] > 0 and np.ptp(radii) <= 1e-5 * radii[0] else None


def allow_for_earlier_scale(curve: Object) -> None:
    """For a curve that is about to be added, such as an SVG that was scaled up to fit.

    One radius on all points is all that an applied scale leaves behind. So it counts as 1.
    """
    radius, stored = shared(curve), curve.earthworks
    if radius and not stored.last_seen[3]:  # one that has been an edit knows its unit
        stored.unit_radius = radius


def follow_applied_scale(curve: Object, *, reshaped: bool = True) -> None:
    """Note a curve's scale and radii. If one has gone into the other since, allow for it."""
    if curve.library:
        return
    stored = curve.earthworks
    sizes, (*last_scale, last_radius) = curve.matrix_basis.to_scale(), stored.last_seen[:]
    if last_radius and not reshaped and list(map(abs, sizes[:])) == last_scale:
        return
    scale, radius = np.abs(sizes), float(of(curve).mean())
    if last_radius and scale.all() and not math.isclose(radius, last_radius, rel_tol=1e-5):
        factor = math.hypot(*(last_scale / scale)) / math.sqrt(3)  # Blender's, for any scale
        if math.isclose(radius, last_radius * factor, rel_tol=1e-4):
            stored.unit_radius *= radius / last_radius
    stored.last_seen = *scale, radius
