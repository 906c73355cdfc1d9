"""Where a curve's splines have ended up: at their own places on the plan, and finished heights.

A road that follows the ground ignores the heights of its free points. The user takes hold of it
where it is seen, which may be on a viaduct far above the curve.
"""

import numpy as np
from bpy.types import Object, Spline

from ...core.arrays import Floats
from ...core.edits.shapes import is_landform
from ...core.geometry import splines
from ...core.geometry.lines import close_loop, measure_stations
from ..curves import marks, points
from ..data.settings import edit_settings
from ..data.transforms import transform_points, world_matrix
from .live_terrain import LiveTerrain

#: How finely a Bézier segment is traced.
_RESOLUTION = 16


def is_corridor(curve: Object, spline: Spline) -> bool:
    footprint = edit_settings(curve).footprint
    return bool(not spline.use_cyclic_u if footprint == "AUTO" else footprint == "CORRIDOR")


def find_finished(terrain: LiveTerrain | None, curve: Object) -> dict[int, Floats]:
    """The (n, 3) centre line in the world, by the number of each spline that has a grade line.

    It is the draft's, if there is one. Nothing is computed, so a gizmo may ask while it draws.
    """
    if terrain is None or terrain.tiles is None:
        return {}
    drafted = terrain.draft.results.get(curve.session_uid) if terrain.draft else None
    results = [each for each in drafted or terrain.outcome.of(curve) if each.edit.is_corridor]
    numbers = [at for at, spline in enumerate(curve.data.splines) if is_corridor(curve, spline)]
    return {
        number: transform_points(terrain.tiles.frame.to_world, result.lines[0])
        for number, result in zip(numbers, results, strict=False)
        if curve.data.splines[number].type != "NURBS"  # whose points lie off the line
        if result.lines and result.edit.target != "relative"
        if result.edit.target != "curve" or not is_landform(result.edit)
    }


def trace(curve: Object, number: int, finished: Floats | None) -> Floats:
    """A spline in the world, as (n, 4): x, y, z, and a place among its points, such as 2.5.

    It has the heights of the `finished` line, but for its held points, which keep their own.
    A NURBS spline gives only its control points.
    """
    spline = curve.data.splines[number]
    places = points.transform_places(world_matrix(curve), points.places_of(spline))
    left, own, right = (close_loop(places) if spline.use_cyclic_u else places).swapaxes(0, 1)
    line: Floats = np.column_stack([own, np.arange(len(own))])
    if len(places) < 2:
        return line
    if spline.type == "BEZIER":
        line = splines.sample_bezier(line, left, right, _RESOLUTION, closed=False, straight=False)
    if finished is not None:
        stations, along = measure_stations(line), measure_stations(finished)
        line[:, 2] = np.interp(stations * along[-1] / (stations[-1] or 1), along, finished[:, 2])
        held = np.flatnonzero(points.marks_of(spline)[:, marks.HELD])
        line[line[:, 3].searchsorted(held), 2] = own[held, 2]
    return line


def locate(line: Floats, at: Floats | float) -> Floats:
    """The x, y and z at one place among the points of a traced line, or (n, 3) at several."""
    return np.stack([np.interp(at, line[:, 3], values) for values in line[:, :3].T], axis=-1)
