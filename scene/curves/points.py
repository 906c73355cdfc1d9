"""Move, add and remove the control points of a curve, without Edit Mode.

A spline's *places* are (n, 3, 3), in the object's own space: each point between its two handles,
or thrice if it has none.
"""

from typing import Any

import numpy as np
from bpy.types import Curve, Object, Spline

from ...core.arrays import Flags, Floats, Indices
from ..data import meshes
from ..data.transforms import transformed
from .read import LEFT_OUT_WEIGHT

_PLACES = "handle_left", "co", "handle_right"
_VALUES = "radius", "tilt", "weight_softbody"
_SETTINGS = (
    "use_cyclic_u", "use_endpoint_u", "use_bezier_u", "order_u", "resolution_u", "use_smooth",
    "tilt_interpolation", "radius_interpolation", "material_index", "hide",
)  # fmt: skip


def are_plain(curve: Object) -> bool:
    """Whether a curve's points lie where they show, and nothing else goes by their numbers."""
    if curve.type != "CURVE" or curve.library or curve.data.library:
        return False
    deformed = any(each.type != "NODES" for each in curve.modifiers) or curve.data.shape_keys
    return not (deformed or curve.data.animation_data)


def of(spline: Spline) -> Any:
    return spline.bezier_points if spline.type == "BEZIER" else spline.points


def selected(spline: Spline) -> Flags:
    name = "select_control_point" if spline.type == "BEZIER" else "select"
    return meshes.gather(of(spline), name, dtype=bool)


def places_of(spline: Spline) -> Floats:
    if spline.type == "BEZIER":
        found = [meshes.gather(spline.bezier_points, name, 3) for name in _PLACES]
    else:
        found = 3 * [meshes.gather(spline.points, "co", 4)[:, :3]]
    return np.stack(found, axis=1, dtype=np.float64)


def mapped(matrix: Floats, places: Floats) -> Floats:
    return transformed(matrix, places.reshape(-1, 3)).reshape(places.shape)


def set_places(spline: Spline, places: Floats) -> None:
    """Handles stay just as they are given, whatever their types."""
    if spline.type == "BEZIER":
        for name, values in zip(_PLACES, places.swapaxes(0, 1), strict=True):
            spline.bezier_points.foreach_set(name, values.astype(np.float32).ravel())
    else:
        weighted = meshes.gather(spline.points, "co", 4)
        weighted[:, :3] = places[:, 1]
        spline.points.foreach_set("co", weighted.ravel())
    spline.id_data.update_tag()


def fit_handles(spline: Spline) -> None:
    """Have Blender work out the automatic handles again, as it does when any point is set."""
    for point in spline.bezier_points[:1]:
        point.co = point.co


def insert(data: Curve, number: int, at: float) -> int:
    """Add a point to a spline, such as 2.5 halfway from point 2 to point 3. Return its index."""
    places, part = places_of(data.splines[number]), at % 1
    before, index = int(at), int(at) + 1
    order = np.insert(np.arange(len(places)), index, before)
    spline, places, after = _rebuilt(data, number, order), places[order], (index + 1) % len(order)
    first, new, last = (of(spline)[each] for each in (before, index, after))
    new.radius += part * (last.radius - first.radius)
    new.tilt += part * (last.tilt - first.tilt)
    if first.weight_softbody == LEFT_OUT_WEIGHT:
        new.weight_softbody = last.weight_softbody
    if spline.type == "BEZIER":
        kinds = {first.handle_right_type, last.handle_left_type}
        kind = kinds.pop() if kinds in ({"AUTO"}, {"VECTOR"}) else "ALIGNED"
        new.handle_left_type = new.handle_right_type = kind
        # De Casteljau's construction splits the segment and keeps its shape.
        outer = _between(np.concatenate([places[before, 1:], places[after, :2]]), part)
        inner = _between(outer, part)
        places[before, 2], places[after, 0] = outer[0], outer[2]
        places[index] = inner[0], _between(inner, part)[0], inner[1]
    else:
        places[index] += part * (places[after] - places[before])
    set_places(spline, places)
    return index


def _between(line: Floats, part: float) -> Floats:
    return np.asarray(line[:-1] + part * np.diff(line, axis=0))


def remove(data: Curve, number: int, index: int) -> None:
    kept = np.delete(np.arange(len(of(data.splines[number]))), index)
    fit_handles(_rebuilt(data, number, kept))
    data.update_tag()


def _rebuilt(data: Curve, number: int, order: Indices) -> Spline:
    """Give a spline those of its points that `order` lists.

    Blender can neither take a point out nor insert a spline, so the later ones are made anew too.
    """
    for later, old in enumerate(data.splines[number:]):
        _copy(old, data.splines.new(old.type), np.arange(len(of(old))) if later else order)
        data.splines.remove(old)
    return data.splines[number]


def _copy(old: Spline, new: Spline, order: Indices) -> None:
    columns: list[tuple[str, int, Any]] = [(name, 1, np.float32) for name in _VALUES]
    if old.type == "BEZIER":
        columns += [(name, 3, np.float32) for name in _PLACES]
        columns += [(f"handle_{side}_type", 1, np.int32) for side in ("left", "right")]
    else:
        columns += [("co", 4, np.float32)]
    of(new).add(len(order) - 1)
    for name in _SETTINGS:
        setattr(new, name, getattr(old, name))
    for name, *form in columns:
        of(new).foreach_set(name, meshes.gather(of(old), name, *form)[order].ravel())
