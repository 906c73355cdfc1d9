"""Read the splines of curve objects as lines of points."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Modifier, Object

from ...core.arrays import Floats
from ...core.checks import require_finite
from ...core.errors import EarthworksError
from ...core.geometry import splines
from ..data import meshes

#: The columns that follow x, y and z. Tilt is in radians; a mark is 1 on a point that is left out.
RADIUS, TILT, MARK = 3, 4, 5

#: Points of a legacy curve have no attributes, so this soft-body weight marks them as left out.
LEFT_OUT_WEIGHT = 100.0
LEFT_OUT_ATTRIBUTE = "earthworks_left_out"

_nurbs = partial(splines.nurbs, by_span=bpy.app.version >= (5, 0))


class Line(NamedTuple):
    #: (n, 6), in the object's own coordinates. A closed line does not repeat its first point.
    points: Floats
    closed: bool


def read_splines(obj: Object, depsgraph: Depsgraph | None) -> list[Line]:
    """The splines of a curve, as drawn but for bevels. Modifiers count if there is a depsgraph."""
    deformed = any(modifier.show_viewport for modifier in obj.modifiers)
    if obj.type == "CURVES":
        data = obj.evaluated_get(depsgraph).data if deformed and depsgraph else obj.data
        return list(_attribute_lines(data, obj.name))
    if not (depsgraph and (deformed or obj.data.shape_keys)):
        return list(spline_lines(obj.data, obj.name, straight=True))
    return _deformed_lines(obj.evaluated_get(depsgraph), depsgraph)


def lines_at(obj: Object, resolution: int) -> list[Line]:
    """The splines as they would be at another resolution, straight stretches too, unmodified."""
    if obj.type == "CURVES":
        return list(_attribute_lines(obj.data, obj.name, resolution))
    return list(spline_lines(obj.data, obj.name, resolution, straight=False))


def plain_ends(obj: Object) -> Floats | None:
    """The (n, 3) ends of a curve's open splines. None if only `read_splines` can tell."""
    if obj.type != "CURVE" or obj.modifiers or obj.data.shape_keys or obj.data.dimensions == "2D":
        return None
    ends = []
    for spline in (spline for spline in obj.data.splines if not spline.use_cyclic_u):
        if spline.type == "NURBS":
            return None
        if len(points := spline.bezier_points or spline.points) > 1:
            ends += [points[0].co[:3], points[-1].co[:3]]
    return np.array(ends, dtype=np.float64).reshape(-1, 3)


def line_modifiers(obj: Object) -> list[Modifier]:
    """The modifiers that have a say in `read_splines`, unlike those that build a mesh on it."""
    if obj.type == "CURVES" or _late_deformers(obj):
        return list(obj.modifiers)
    return [each for each in obj.modifiers if each.type != "NODES"]


def _late_deformers(obj: Object) -> list[Modifier]:
    late = (m for m in obj.modifiers if m.show_viewport and not m.use_apply_on_spline)
    return [m for m in late if m.type in _LATE_DEFORMERS]


def _deformed_lines(obj: Object, depsgraph: Depsgraph) -> list[Line]:
    """`to_curve` has what moves control points; only the mesh has what moves the drawn line."""
    original = obj.original
    if original.mode == "EDIT":  # where `to_curve` is stale
        lines = list(spline_lines(original.data, obj.name, straight=False))
    else:
        try:
            curve = obj.to_curve(depsgraph, apply_modifiers=True)
            lines = list(spline_lines(curve, obj.name, straight=False))
        finally:
            obj.to_curve_clear()
    late = _late_deformers(original)
    built_on = any(m.show_viewport and m.type == "NODES" for m in original.modifiers)
    if not late and (original.mode != "EDIT" or built_on):
        return lines
    try:
        mesh = obj.to_mesh()
        drawn = meshes.read(mesh, "position") if mesh and len(mesh.vertices) else np.empty((0, 3))
    finally:
        obj.to_mesh_clear()
    counts = np.cumsum([len(line.points) for line in lines])
    if lines and len(drawn) == counts[-1]:
        for line, positions in zip(lines, np.split(drawn, counts[:-1]), strict=True):
            line.points[:, :3] = positions
    elif late:
        raise EarthworksError(
            f"Modifier '{late[0].name}' acts on the curve's mesh, not on its line. "
            "Turn on its Apply on Spline, or take the bevel and other modifiers off"
        )
    return lines


#: Modifiers that deform a curve after it is sampled, unless they are set to Apply on Spline.
_LATE_DEFORMERS = {
    "ARMATURE", "CAST", "CURVE", "DISPLACE", "LATTICE", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH",
    "WARP", "WAVE",
}  # fmt: skip


def spline_lines(
    curve: bpy.types.Curve, name: str, forced: int = 0, *, straight: bool
) -> Iterator[Line]:
    for number, spline in enumerate(curve.splines):
        items = spline.bezier_points if spline.type == "BEZIER" else spline.points
        co = meshes.gather(items, "co", 3 if spline.type == "BEZIER" else 4).astype(np.float64)
        radius, tilt, weight = (
            meshes.gather(items, k) for k in ("radius", "tilt", "weight_softbody")
        )
        points = np.column_stack([co[:, :3], radius, tilt, weight == LEFT_OUT_WEIGHT])
        require_finite(points[:, :3], f"spline {number} of '{name}'")
        closed, resolution = spline.use_cyclic_u, forced or spline.resolution_u
        if len(points) < 2:
            pass
        elif spline.type == "BEZIER":
            left, right = (meshes.gather(items, k, 3) for k in ("handle_left", "handle_right"))
            points = _bezier(points, left, right, resolution, closed=closed, straight=straight)
        elif spline.type == "NURBS":
            flags = {"to_ends": spline.use_endpoint_u, "as_bezier": spline.use_bezier_u}
            points = _nurbs(points, co[:, 3], spline.order_u, resolution, closed=closed, **flags)
        if curve.dimensions == "2D":
            points[:, 2] = 0
        yield Line(points, closed)


def _attribute_lines(data: bpy.types.Curves, name: str, forced: int = 0) -> Iterator[Line]:
    def attribute(key: str, default: Any, count: int) -> Any:
        return meshes.read(data, key) if key in data.attributes else np.full(count, default)

    size, count = len(data.points), len(data.curves)
    if not size:
        return
    values = (("radius", 1.0), ("tilt", 0.0), (LEFT_OUT_ATTRIBUTE, 0.0))
    columns = [meshes.read(data, "position"), *(attribute(*value, size) for value in values)]
    every = np.column_stack(columns).astype(np.float64)
    require_finite(every[:, :3], f"'{name}'")
    left, right = (attribute(key, 0.0, size) for key in ("handle_left", "handle_right"))
    weights = attribute("nurbs_weight", 1.0, size)
    defaults = {
        "curve_type": 0,
        "cyclic": False,
        "resolution": 12,
        "nurbs_order": 4,
        "knots_mode": 0,
    }
    settings = zip(*(attribute(*item, count).tolist() for item in defaults.items()), strict=True)
    offsets = meshes.gather(data.curve_offset_data, "value", dtype=np.int32)
    for index, (kind, closed, stored, order, knots) in enumerate(settings):
        own, resolution = slice(offsets[index], offsets[index + 1]), forced or stored
        points, kind = every[own], ("CATMULL_ROM", "POLY", "BEZIER", "NURBS")[kind]
        if len(points) < 2:
            pass
        elif kind == "CATMULL_ROM":
            points = splines.catmull_rom(points, resolution, closed=closed)
        elif kind == "BEZIER":
            points = _bezier(
                points, left[own], right[own], resolution, closed=closed, straight=not forced
            )
        elif kind == "NURBS":
            flags = {"to_ends": knots in (1, 3), "as_bezier": knots in (2, 3)}
            points = _nurbs(points, weights[own], order, resolution, closed=closed, **flags)
        yield Line(points, closed)


def _bezier(points: Floats, left: Any, right: Any, resolution: int, **flags: bool) -> Floats:
    return splines.bezier(
        points, left.astype(np.float64), right.astype(np.float64), resolution, **flags
    )


def raw_points(curve: Object) -> bytes:
    """A curve's control points as they are stored, which is far quicker than reading its lines."""
    if curve.type == "FONT":
        return b""
    if curve.type == "MESH":
        stored = len(curve.data.vertices) and not curve.data.is_editmode  # which hides attributes
        return bytes(meshes.position_bytes(curve.data)) if stored else b""
    if curve.type == "CURVES":
        names = (each.name for each in curve.data.attributes if each.data_type.startswith("FLOAT"))
        return b"".join(meshes.read(curve.data, name).tobytes() for name in names)
    columns = []
    for spline in curve.data.splines:
        bezier = spline.type == "BEZIER"
        points = spline.bezier_points if bezier else spline.points
        widths = {"co": 3, "handle_left": 3, "handle_right": 3} if bezier else {"co": 4}
        for name, width in (widths | {"radius": 1, "tilt": 1, "weight_softbody": 1}).items():
            columns.append(meshes.gather(points, name, width).tobytes())
    return b"".join(columns)
