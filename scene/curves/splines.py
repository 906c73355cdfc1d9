"""Read the splines of curve objects as lines of points, as Blender draws them.

Blender's own conversions lose the radius and the tilt, are stale in Edit Mode, or give the bevel's
mesh. So the control points are read, from a legacy curve or from a Curves object's attributes, and
sampled by `core.geometry.splines`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Curve, Curves, Depsgraph, Modifier, Object, Spline

from ...core.arrays import Floats, Indices
from ...core.checks import require_finite
from ...core.errors import EarthworksError
from ...core.geometry import splines
from ..data import meshes
from . import marks

#: The columns that follow x, y and z. Tilt is in radians. The last three are a table of `marks`.
RADIUS, TILT, LEFT_OUT, HELD, KIND = range(3, 8)
MARKS = slice(LEFT_OUT, KIND + 1)

#: On a Curves object: 1 on a point that is left out.
LEFT_OUT_ATTRIBUTE = "earthworks_left_out"
#: What is read of a legacy curve's point, besides its place.
POINT_VALUES = "radius", "tilt", "weight_softbody"

#: The values of a Curves object's `curve_type`, in order.
_KINDS = "CATMULL_ROM", "POLY", "BEZIER", "NURBS"
#: The attributes of a Curves object's splines, with the values that a missing one stands for.
_DEFAULTS = {"curve_type": 0, "cyclic": False, "resolution": 12, "nurbs_order": 4, "knots_mode": 0}
#: Modifiers that deform a curve after it is sampled, unless they are set to Apply on Spline.
_LATE_DEFORMERS = {
    "ARMATURE", "CAST", "CURVE", "DISPLACE", "LATTICE", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH",
    "WARP", "WAVE",
}  # fmt: skip


class Line(NamedTuple):
    #: (n, 8): x, y, z, `RADIUS`, `TILT` and `MARKS`. A closed line does not repeat its first point.
    points: Floats
    closed: bool


def line_through(points: Floats, *, closed: bool) -> Line:
    """A line of (n, 3) points, with no radius, tilt or marks of its own."""
    plain = np.tile([1.0, 0.0, 0.0, 0.0, 0.0], (len(points), 1))
    return Line(np.column_stack([points, plain]), closed)


def points_of(spline: Spline) -> Any:
    """A spline's collection of control points, of whichever type."""
    return spline.bezier_points if spline.type == "BEZIER" else spline.points


class _Controls(NamedTuple):
    """What a spline of either kind of object is sampled from."""

    kind: str
    #: The control points, in the columns of a `Line`.
    points: Floats
    closed: bool
    resolution: int
    #: A Bézier spline's (n, 3) left and right handles.
    handles: list[Floats]
    #: A NURBS spline's (n,) weights, order and kind of knots.
    weights: Floats
    order: int
    to_ends: bool
    as_bezier: bool

    def sample(self, resolution: int, *, straight: bool) -> Line:
        """With `straight`, a straight Bézier segment is one edge. A zero resolution is its own."""
        if len(self.points) < 2 or self.kind == "POLY":
            return Line(self.points, self.closed)
        # Holds and structures cannot be interpolated. The points' indices show where they belong.
        numbered = np.column_stack([self.points[:, :HELD], np.arange(len(self.points))])
        sampled = self._interpolate(numbered, resolution or self.resolution, straight=straight)
        line = np.zeros((len(sampled), KIND + 1))
        line[:, :HELD] = sampled[:, :HELD]
        if self.points[:, HELD:].any():
            rows = self._find_rows(sampled)
            line[rows[self.points[:, HELD] > 0], HELD] = 1
            order = np.argsort(rows, kind="stable")
            last_passed = rows[order].searchsorted(np.arange(len(line)), "right") - 1
            line[:, KIND] = self.points[order[last_passed], KIND]
        return Line(line, self.closed)

    def _find_rows(self, sampled: Floats) -> Indices:
        """The sample that stands for each control point. The samples' last column is the index."""
        if self.kind == "NURBS":  # which misses its points
            misses = (np.square(sampled[:, :2] - point[:2]).sum(axis=1) for point in self.points)
            return np.array([each.argmin() for each in misses])
        # The indices fall again along the stretch that closes a loop.
        return np.maximum.accumulate(sampled[:, -1]).searchsorted(np.arange(len(self.points)))

    def _interpolate(self, points: Floats, resolution: int, *, straight: bool) -> Floats:
        closed = self.closed
        if self.kind == "CATMULL_ROM":
            points = splines.sample_catmull_rom(points, resolution, closed=closed)
        elif self.kind == "BEZIER":
            left, right = (each.astype(np.float64) for each in self.handles)
            points = splines.sample_bezier(
                points, left, right, resolution, closed=closed, straight=straight
            )
        elif self.kind == "NURBS":
            flags = {"closed": closed, "to_ends": self.to_ends, "as_bezier": self.as_bezier}
            by_span = bpy.app.version >= (5, 0)
            points = splines.sample_nurbs(
                points, self.weights, self.order, resolution, by_span=by_span, **flags
            )
        return points


def _legacy_controls(curve: Curve, name: str) -> Iterator[_Controls]:
    for number, spline in enumerate(curve.splines):
        is_bezier = spline.type == "BEZIER"
        items = points_of(spline)
        co = meshes.gather(items, "co", 3 if is_bezier else 4).astype(np.float64)
        radius, tilt, weight = (meshes.gather(items, key) for key in POINT_VALUES)
        marked = marks.decode(weight, closed=spline.use_cyclic_u)
        points = np.column_stack([co[:, :3], radius, tilt, marked])
        require_finite(points[:, :3], f"spline {number} of '{name}'")
        handles = [
            meshes.gather(items, key, 3) for key in ("handle_left", "handle_right") if is_bezier
        ]
        knots = spline.order_u, spline.use_endpoint_u, spline.use_bezier_u
        yield _Controls(
            spline.type,
            points,
            spline.use_cyclic_u,
            spline.resolution_u,
            handles,
            co[:, -1],
            *knots,
        )


def _read_or(data: Curves, name: str, default: Any, count: int) -> Any:
    return meshes.read(data, name) if count and name in data.attributes else np.full(count, default)


def _attribute_controls(data: Curves, name: str) -> Iterator[_Controls]:
    if not (size := len(data.points)):
        return
    values = {"position": 0.0, "radius": 1.0, "tilt": 0.0, LEFT_OUT_ATTRIBUTE: 0.0}
    points = np.zeros((size, KIND + 1))
    points[:, :HELD] = np.column_stack([_read_or(data, *it, size) for it in values.items()])
    require_finite(points[:, :3], f"'{name}'")
    handles = [_read_or(data, key, 0.0, size) for key in ("handle_left", "handle_right")]
    weights = _read_or(data, "nurbs_weight", 1.0, size)
    columns = (_read_or(data, *item, len(data.curves)).tolist() for item in _DEFAULTS.items())
    offsets = meshes.gather(data.curve_offset_data, "value", dtype=np.int32)
    for index, (kind, closed, resolution, order, mode) in enumerate(zip(*columns, strict=True)):
        own, knots = slice(*offsets[index : index + 2]), (order, mode in (1, 3), mode in (2, 3))
        sides = [each[own] for each in handles]
        yield _Controls(_KINDS[kind], points[own], closed, resolution, sides, weights[own], *knots)


def sample_splines(
    data: Curve | Curves, name: str, resolution: int = 0, *, straight: bool = True
) -> list[Line]:
    """A line for each spline, at its own resolution or at the one given. `name` is for errors.

    With `straight`, a Bézier segment that is straight gives one edge.
    """
    if isinstance(data, Curves):
        return [it.sample(resolution, straight=straight) for it in _attribute_controls(data, name)]
    lines = [it.sample(resolution, straight=straight) for it in _legacy_controls(data, name)]
    for line in lines if data.dimensions == "2D" else ():
        line.points[:, 2] = 0
    return lines


def read_resolutions(data: Curve | Curves) -> list[tuple[int, bool]]:
    """Each spline's resolution, and whether the spline is smooth, so that it makes use of one."""
    if isinstance(data, Curve):
        return [(spline.resolution_u, spline.type != "POLY") for spline in data.splines]
    count = len(data.curves)
    resolutions, kinds = (
        _read_or(data, it, _DEFAULTS[it], count) for it in ("resolution", "curve_type")
    )
    return list(zip(resolutions.tolist(), (kinds != _KINDS.index("POLY")).tolist(), strict=True))


def read_splines(obj: Object, depsgraph: Depsgraph | None) -> list[Line]:
    """A curve object's lines, in its own coordinates. Modifiers count if there is a depsgraph."""
    is_modified = any(modifier.show_viewport for modifier in obj.modifiers)
    if depsgraph and obj.type == "CURVES" and is_modified:
        return sample_splines(obj.evaluated_get(depsgraph).data, obj.name)
    if depsgraph and obj.type != "CURVES" and (is_modified or obj.data.shape_keys):
        return _read_deformed(obj.evaluated_get(depsgraph), depsgraph)
    return sample_splines(obj.data, obj.name)


def _read_deformed(obj: Object, depsgraph: Depsgraph) -> list[Line]:
    """`to_curve` has what moves the control points, but only the mesh has what moves the line."""
    original = obj.original
    if original.mode == "EDIT":  # where `to_curve` is stale
        lines = sample_splines(original.data, obj.name, straight=False)
    else:
        try:
            curve = obj.to_curve(depsgraph, apply_modifiers=True)
            lines = sample_splines(curve, obj.name, straight=False)
        finally:
            obj.to_curve_clear()
    late = _late_deformers(original)
    has_nodes = any(each.show_viewport and each.type == "NODES" for each in original.modifiers)
    if not late and (original.mode != "EDIT" or has_nodes):
        return lines
    try:
        drawn = meshes.read_positions(mesh) if (mesh := obj.to_mesh()) else np.empty((0, 3))
    finally:
        obj.to_mesh_clear()
    ends = np.cumsum([len(line.points) for line in lines])
    if lines and len(drawn) == ends[-1]:
        for line, positions in zip(lines, np.split(drawn, ends[:-1]), strict=True):
            line.points[:, :3] = positions
    elif late:
        raise EarthworksError(
            f"Modifier '{late[0].name}' acts on the curve's mesh, not on its line. "
            "Turn on its Apply on Spline, or take the bevel and other modifiers off"
        )
    return lines


def _late_deformers(obj: Object) -> list[Modifier]:
    late = (each for each in obj.modifiers if each.show_viewport and not each.use_apply_on_spline)
    return [each for each in late if each.type in _LATE_DEFORMERS]


def line_modifiers(obj: Object) -> list[Modifier]:
    """The modifiers that affect `read_splines`, unlike those that only build a mesh on the line."""
    if obj.type == "CURVES" or _late_deformers(obj):
        return list(obj.modifiers)
    return [each for each in obj.modifiers if each.type != "NODES"]


def read_plain_ends(obj: Object) -> Floats | None:
    """The (n, 3) ends of a curve's open splines, quickly. None if only `read_splines` can tell."""
    if obj.type != "CURVE" or obj.modifiers or obj.data.shape_keys or obj.data.dimensions == "2D":
        return None
    ends = []
    for spline in (spline for spline in obj.data.splines if not spline.use_cyclic_u):
        if spline.type == "NURBS":
            return None
        if len(points := spline.bezier_points or spline.points) > 1:
            ends += [points[0].co[:3], points[-1].co[:3]]
    return np.array(ends, dtype=np.float64).reshape(-1, 3)


def read_raw_points(curve: Object) -> bytes:
    """An object's control points as they are stored, to tell a change without reading its lines."""
    data = curve.data
    if curve.type == "FONT":
        return b""
    if curve.type == "MESH":  # whose attributes are out of reach in Edit Mode
        return b"" if data.is_editmode else meshes.read_positions(data).tobytes()
    if curve.type == "CURVES":
        names = (each.name for each in data.attributes if each.data_type.startswith("FLOAT"))
        return b"".join(meshes.read(data, name).tobytes() for name in names)
    columns = []
    for spline in data.splines:
        is_bezier = spline.type == "BEZIER"
        points = points_of(spline)
        widths = {"co": 3, "handle_left": 3, "handle_right": 3} if is_bezier else {"co": 4}
        for name, width in (widths | dict.fromkeys(POINT_VALUES, 1)).items():
            columns.append(meshes.gather(points, name, width).tobytes())
    return b"".join(columns)
