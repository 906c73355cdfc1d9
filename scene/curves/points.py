"""Make curve objects, and move, add, remove and mark their control points without Edit Mode.

A spline's *places* are (n, 3, 3), in the object's own space: each point between its two handles,
or three times over if it has none.
"""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Curve, Object, Spline

from ...core.arrays import Flags, Floats, Indices
from ...core.errors import EarthworksError
from ..data import meshes
from ..data.transforms import transform_points, world_matrix
from . import marks
from .copies import SplineCopy
from .splines import KIND, LEFT_OUT_ATTRIBUTE, MARKS, RADIUS, TILT, Line, line_through, points_of

_PLACES = "handle_left", "co", "handle_right"
#: The number of the handle type "VECTOR", for `foreach_set`.
_VECTOR = 2


def new_curve(name: str, lines: Sequence[Line], to_world: Floats) -> Object:
    """A curve object of poly splines, in no collection yet, with its origin in their middle."""
    data = bpy.data.curves.new(name, "CURVE")
    # With Blender's usual twist, what is swept along a line that climbs and turns rolls over.
    data.dimensions, data.twist_mode = "3D", "Z_UP"
    obj = bpy.data.objects.new(name, data)
    set_lines(obj, lines, to_world)
    obj.matrix_world = obj.matrix_basis  # or it would be stale until the next update
    return obj


def new_bezier(name: str, control: Floats, to_world: Floats, resolution: int) -> Object:
    """As `new_curve`, of one smooth spline: (3, n, 3) points, left handles and right handles."""
    obj = new_curve(name, [line_through(control[0], closed=False)], to_world)
    data = obj.data
    data.splines.clear()
    spline = data.splines.new("BEZIER")
    spline.bezier_points.add(control.shape[1] - 1)
    data.resolution_u = spline.resolution_u = resolution
    for point in spline.bezier_points:
        point.handle_left_type = point.handle_right_type = "ALIGNED"
    places = transform_places(to_world, control[[1, 0, 2]].swapaxes(0, 1))
    set_places(spline, places - np.array(obj.location))
    return obj


def set_lines(obj: Object, lines: Sequence[Line], to_world: Floats) -> None:
    """Replace the splines of a curve that has no transform but its location, and centre it."""
    every = transform_points(to_world, np.concatenate([line.points[:, :3] for line in lines]))
    obj.location = (every.min(axis=0) + every.max(axis=0)) / 2
    matrix = to_world.copy()
    matrix[:3, 3] -= obj.location
    set_splines(obj.data, lines, matrix)


def set_splines(data: Curve, lines: Sequence[Line], matrix: Floats) -> None:
    """Replace a curve's splines with poly splines. `matrix` leads to the curve's own space."""
    data.splines.clear()
    points = np.concatenate([np.empty((0, KIND + 1)), *(line.points for line in lines)])
    columns = {
        "co": np.column_stack([transform_points(matrix, points[:, :3]), np.ones(len(points))]),
        "radius": points[:, RADIUS],
        "tilt": np.sign(np.linalg.det(matrix)) * points[:, TILT],
        "weight_softbody": np.ones(len(points)),
    }
    stored, end = {key: values.astype(np.float32) for key, values in columns.items()}, 0
    for line in lines:
        spline, start, end = data.splines.new("POLY"), end, end + len(line.points)
        spline.points.add(end - start - 1)
        spline.use_cyclic_u = line.closed
        for key, values in stored.items():
            spline.points.foreach_set(key, values[start:end].ravel())
        if line.points[:, MARKS].any():
            set_marks(spline, line.points[:, MARKS])


def round_off(obj: Object) -> None:
    """Turn a curve's poly splines into Bézier splines through the same points."""
    splines = obj.data.splines
    for poly in splines[:]:
        spline = splines.new("BEZIER")
        spline.bezier_points.add(len(poly.points) - 1)
        spline.use_cyclic_u = poly.use_cyclic_u
        spline.bezier_points.foreach_set("co", meshes.gather(poly.points, "co", 4)[:, :3].ravel())
        for point in spline.bezier_points:
            point.handle_left_type = point.handle_right_type = "AUTO"
        splines.remove(poly)


def are_plain(curve: Object) -> bool:
    """Whether a curve's points lie where they show, and nothing else refers to them by index."""
    if curve.type != "CURVE" or curve.library or curve.data.library:
        return False
    is_deformed = any(each.type != "NODES" for each in curve.modifiers) or curve.data.shape_keys
    return not (is_deformed or curve.data.animation_data)


def places_of(spline: Spline) -> Floats:
    if spline.type == "BEZIER":
        found = [meshes.gather(spline.bezier_points, name, 3) for name in _PLACES]
    else:
        found = 3 * [meshes.gather(spline.points, "co", 4)[:, :3]]
    return np.stack(found, axis=1, dtype=np.float64)


def transform_places(matrix: Floats, places: Floats) -> Floats:
    return transform_points(matrix, places.reshape(-1, 3)).reshape(places.shape)


def set_places(spline: Spline, places: Floats) -> None:
    """Move a spline's points. Handles go just where they are given, whatever their types."""
    if spline.type == "BEZIER":
        for name, values in zip(_PLACES, places.swapaxes(0, 1), strict=True):
            spline.bezier_points.foreach_set(name, values.astype(np.float32).ravel())
    else:
        weighted = meshes.gather(spline.points, "co", 4)
        weighted[:, :3] = places[:, 1]
        spline.points.foreach_set("co", weighted.ravel())
    spline.id_data.update_tag()


def read_world_points(curve: Object) -> list[Floats]:
    """Each spline's (n, 3) control points, in the world."""
    matrix = world_matrix(curve)
    return [transform_points(matrix, places_of(spline)[:, 1]) for spline in curve.data.splines]


def lift(spline: Spline, to_world: Floats, lifts: Floats) -> None:
    """Raise each point with its handles by one of (n,) heights in the world."""
    up = np.linalg.pinv(to_world[:3, :3])[:, 2]
    set_places(spline, places_of(spline) + lifts[:, None, None] * up)
    fit_handles(spline)


def marks_of(spline: Spline) -> Floats:
    """A spline's (n, 3) table of `marks`."""
    weights = meshes.gather(points_of(spline), "weight_softbody")
    return marks.decode(weights, closed=spline.use_cyclic_u)


def set_marks(spline: Spline, table: Floats) -> None:
    before = meshes.gather(points_of(spline), "weight_softbody")
    weights = marks.encode(table, before, closed=spline.use_cyclic_u)
    points_of(spline).foreach_set("weight_softbody", weights.astype(np.float32))
    spline.id_data.update_tag()


def fit_handles(spline: Spline) -> None:
    """Have Blender work out the automatic handles again, as it does when any point is set."""
    for point in spline.bezier_points[:1]:
        point.co = point.co


def flag_selected(spline: Spline, *, or_handles: bool = False) -> Flags:
    """Which of a spline's points are selected, or else have a handle that is."""
    names = ["select_control_point" if spline.type == "BEZIER" else "select"]
    if or_handles and spline.type == "BEZIER":
        names += ["select_left_handle", "select_right_handle"]
    return np.any([meshes.gather(points_of(spline), name, dtype=bool) for name in names], axis=0)


def selected_places(curve: Object) -> Floats:
    """The places, in the world, of the points that a move in Edit Mode would take or turn."""
    splines = curve.data.splines if curve.type == "CURVE" and curve.mode == "EDIT" else ()
    found = (places_of(spline)[flag_selected(spline, or_handles=True)] for spline in splines)
    return transform_places(world_matrix(curve), np.concatenate([np.empty((0, 3, 3)), *found]))


def mark_left_out(obj: Object, *, left_out: bool) -> None:
    """Mark or unmark a curve's selected points. Stretches between marks are left out."""
    data = obj.data
    if obj.type == "CURVES":
        chosen = meshes.read(data, ".selection") > 0 if ".selection" in data.attributes else True
        before = np.zeros(len(data.points))
        if LEFT_OUT_ATTRIBUTE in data.attributes:
            before = meshes.read(data, LEFT_OUT_ATTRIBUTE)
        meshes.write(data, LEFT_OUT_ATTRIBUTE, np.where(chosen, left_out, before))
        data.update_tag()
        return
    if sum(flag_selected(each).sum() for each in data.splines) < 1 + left_out:
        raise EarthworksError("Select the points at both ends of the stretch, and those between")
    for spline in data.splines:
        table = marks_of(spline)
        table[flag_selected(spline), marks.LEFT_OUT] = left_out
        set_marks(spline, table)


def insert(data: Curve, number: int, at: float) -> int:
    """Add a point to a spline, such as 2.5 halfway from point 2 to point 3. Return its index."""
    places, share = places_of(data.splines[number]), at % 1
    before, index, table = int(at), int(at) + 1, marks_of(data.splines[number])
    order = np.insert(np.arange(len(places)), index, before)
    spline, places, after = _rebuild(data, number, order), places[order], (index + 1) % len(order)
    first, new, last = (points_of(spline)[each] for each in (before, index, after))
    new.radius += share * (last.radius - first.radius)
    new.tilt += share * (last.tilt - first.tilt)
    table = table[order]
    table[index, marks.HELD] = 0
    table[index, marks.LEFT_OUT] *= table[after, marks.LEFT_OUT]
    set_marks(spline, table)
    if spline.type == "BEZIER":
        kinds = {first.handle_right_type, last.handle_left_type}
        kind = kinds.pop() if kinds in ({"AUTO"}, {"VECTOR"}) else "ALIGNED"
        new.handle_left_type = new.handle_right_type = kind
        # De Casteljau's construction splits the segment and keeps its shape.
        outer = _divide_edges(np.concatenate([places[before, 1:], places[after, :2]]), share)
        inner = _divide_edges(outer, share)
        places[before, 2], places[after, 0] = outer[0], outer[2]
        places[index] = inner[0], _divide_edges(inner, share)[0], inner[1]
    else:
        places[index] += share * (places[after] - places[before])
    set_places(spline, places)
    return index


def _divide_edges(line: Floats, share: float) -> Floats:
    """The point that lies that share of the way along each edge of a line."""
    return np.asarray(line[:-1] + share * np.diff(line, axis=0))


def remove(data: Curve, number: int, index: int) -> None:
    """Take the point `index` out of the spline `number`."""
    table = marks_of(data.splines[number])
    if table[index - 1, marks.KIND] != table[index, marks.KIND]:  # a structure loses its end
        table[index - 1, marks.KIND] = 0
    kept = np.delete(np.arange(len(table)), index)
    spline = _rebuild(data, number, kept)
    set_marks(spline, table[kept])
    fit_handles(spline)


def _rebuild(data: Curve, number: int, order: Indices) -> Spline:
    """Give a spline those of its points that `order` lists."""
    return SplineCopy.of(data.splines[number]).take(order).replace_in(data, number)


def fix_heading(spline: Spline, index: int) -> None:
    """Have a Bézier point keep its handles, whichever neighbours it gets."""
    if spline.type == "BEZIER":
        places, point = places_of(spline), spline.bezier_points[index]
        is_corner = point.handle_left_type in ("VECTOR", "FREE")
        point.handle_left_type = point.handle_right_type = "FREE" if is_corner else "ALIGNED"
        set_places(spline, places)


def convert_to_bezier(data: Curve, number: int) -> Spline:
    """Turn a poly spline into a Bézier spline with the same straight edges."""
    poly = SplineCopy.of(data.splines[number])
    columns = poly.columns | dict.fromkeys(_PLACES, poly.columns["co"][:, :3])
    for side in "left", "right":
        columns[f"handle_{side}_type"] = np.full(len(columns["co"]), _VECTOR, dtype=np.int32)
    spline = SplineCopy("BEZIER", poly.settings, columns).replace_in(data, number)
    fit_handles(spline)
    return spline
