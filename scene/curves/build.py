"""Make curve objects, and change their points."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Flags, Floats
from ...core.edits.shapes import Area, Edit
from ...core.errors import EarthworksError
from ...core.field.grid import Ground, heights_at
from ...core.geometry import lines as core_lines
from ...core.geometry.lines import stations_of
from ..data import meshes
from ..data.transforms import transformed
from .read import LEFT_OUT_ATTRIBUTE, LEFT_OUT_WEIGHT, MARK, RADIUS, TILT, Line


def lines_of(edit: Edit, ground: Ground) -> list[Line]:
    """An edit's shape. Points without z lie at the edit's height, or else on the ground."""

    def filled(points: Floats) -> Floats:
        if points.shape[1] == 3:
            return line_through(points, closed=False).points
        heights = np.full(len(points), edit.height or 0.0)
        if edit.height is None and not np.isnan(found := heights_at(ground, points)).all():
            heights = np.nan_to_num(found, nan=np.nanmean(found))
            if not edit.is_corridor:
                heights[:] = heights.mean()
        return line_through(np.column_stack([points, heights]), closed=False).points

    if isinstance(edit, Area):
        return [Line(filled(ring), closed=True) for ring in edit.rings]
    points = filled(edit.points)
    points[:, RADIUS], points[:, TILT] = edit.radius, np.radians(edit.tilt)
    if edit.gaps and edit.closed:
        points = _with_gaps(core_lines.looped(points), edit.gaps, closed=True)[:-1]
    elif edit.gaps:
        points = _with_gaps(points, edit.gaps, closed=False)
    return [Line(points, edit.closed)]


def _with_gaps(points: Floats, gaps: Sequence[tuple[float, float]], *, closed: bool) -> Floats:
    """A line with points at the ends of its gaps, and those and the ones between them marked."""

    def in_gap(stations: Floats) -> Flags:
        return np.any([(stations > a - 2e-4) & (stations < b + 2e-4) for a, b in gaps], axis=0)

    points = core_lines.with_points_at(points, [station for gap in gaps for station in gap])
    stations = stations_of(points)
    marked, middles = in_gap(stations), (stations[:-1] + stations[1:]) / 2
    if closed:
        marked[[0, -1]] = marked[0] or marked[-1]
    points[:, MARK] = marked
    # An edge that is kept between two gaps needs an unmarked point, or it would join them.
    kept = np.flatnonzero(marked[:-1] & marked[1:] & ~in_gap(middles))
    apart = (points[kept] + points[kept + 1]) / 2
    apart[:, MARK] = 0
    return np.insert(points, kept + 1, apart, axis=0)


def line_through(points: Floats, *, closed: bool) -> Line:
    """A line of (n, 3) points, with no radius, tilt or marks of its own."""
    return Line(np.column_stack([points, np.tile([1.0, 0.0, 0.0], (len(points), 1))]), closed)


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
    obj.data.splines.clear()
    spline = obj.data.splines.new("BEZIER")
    spline.bezier_points.add(control.shape[1] - 1)
    obj.data.resolution_u = spline.resolution_u = resolution
    for point in spline.bezier_points:
        point.handle_left_type = point.handle_right_type = "ALIGNED"
    for key, values in zip(("co", "handle_left", "handle_right"), control, strict=True):
        own = transformed(to_world, values) - np.array(obj.location)
        spline.bezier_points.foreach_set(key, own.astype(np.float32).ravel())
    return obj


def set_lines(obj: Object, lines: Sequence[Line], to_world: Floats) -> None:
    """Replace the splines of a curve that has no transform but its location."""
    every = transformed(to_world, np.concatenate([line.points[:, :3] for line in lines]))
    obj.location = (every.min(axis=0) + every.max(axis=0)) / 2
    matrix = to_world.copy()
    matrix[:3, 3] -= obj.location
    set_splines(obj.data, lines, matrix)


def set_splines(data: bpy.types.Curve, lines: Sequence[Line], matrix: Floats) -> None:
    """Replace a curve's splines with poly splines. `matrix` leads to the curve's own space."""
    data.splines.clear()
    points = np.concatenate([np.empty((0, MARK + 1)), *(line.points for line in lines)])
    columns = {
        "co": np.column_stack([transformed(matrix, points[:, :3]), np.ones(len(points))]),
        "radius": points[:, RADIUS],
        "tilt": np.sign(np.linalg.det(matrix)) * points[:, TILT],
        "weight_softbody": np.where(points[:, MARK] > 0.999, LEFT_OUT_WEIGHT, 1.0),
    }
    stored, end = {key: values.astype(np.float32) for key, values in columns.items()}, 0
    for line in lines:
        spline, start, end = data.splines.new("POLY"), end, end + len(line.points)
        spline.points.add(end - start - 1)
        spline.use_cyclic_u = line.closed
        for key, values in stored.items():
            spline.points.foreach_set(key, values[start:end].ravel())


def round_off(obj: Object) -> None:
    """Turn a curve's poly splines into Bézier splines through the same points."""
    for poly in obj.data.splines[:]:
        spline = obj.data.splines.new("BEZIER")
        spline.bezier_points.add(len(poly.points) - 1)
        spline.use_cyclic_u = poly.use_cyclic_u
        spline.bezier_points.foreach_set("co", meshes.gather(poly.points, "co", 4)[:, :3].ravel())
        for point in spline.bezier_points:
            point.handle_left_type = point.handle_right_type = "AUTO"
        obj.data.splines.remove(poly)


def mark_left_out(obj: Object, *, left_out: bool) -> None:
    """Mark or unmark a curve's selected points. Stretches between marks are left out."""
    if obj.type == "CURVES":
        data = obj.data
        chosen = meshes.read(data, ".selection") > 0 if ".selection" in data.attributes else True
        marks = np.zeros(len(data.points))
        if LEFT_OUT_ATTRIBUTE in data.attributes:
            marks = meshes.read(data, LEFT_OUT_ATTRIBUTE)
        meshes.write(data, LEFT_OUT_ATTRIBUTE, np.where(chosen, left_out, marks))
        data.update_tag()
        return
    selected = [point for spline in obj.data.splines for point in spline.points if point.select]
    selected += [p for s in obj.data.splines for p in s.bezier_points if p.select_control_point]
    if len(selected) < 1 + left_out:
        raise EarthworksError("Select the points at both ends of the stretch, and those between")
    for point in selected:
        point.weight_softbody = LEFT_OUT_WEIGHT if left_out else 1.0
