"""Measure objects against the terrain: find the terrain under them, and stand them on it."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Vector

from ....core.arrays import Floats, Indices
from ....core.errors import EarthworksError
from ....core.geometry.meshes import trace_silhouette
from ....core.geometry.region import Rect
from ...data import meshes
from ...data.members import curves_of, layer_of
from ...data.settings import edit_settings
from ...data.transforms import transform_points, world_matrix
from ...update import handlers, state
from .. import queries


def read_points(curve: Object) -> Floats:
    """A curve's points, as (n, 3) in the world."""
    lines = queries.read_current_lines(curve, bpy.context.view_layer)
    return queries.gather_world_points(curve, lines)


def find_root_under(points: Floats) -> Object | None:
    """The scene's only terrain, or else the nearest in height of those under (n, 3) points."""
    terrains = handlers.terrains_in(bpy.context.scene)
    if len(terrains) == 1:
        return terrains[0].root
    found = []
    for terrain in (each for each in terrains if not each.root.library):
        tiles = terrain.placed()
        if Rect.around(transform_points(tiles.frame.from_world, points)).meets(tiles.extent):
            gaps = np.abs(_measure_gaps(terrain.root, points))
            found.append((np.nan_to_num(gaps, nan=np.inf).min(), terrain.root.name, terrain.root))
    return min(found)[-1] if found else None


def read_origins(objects: Sequence[Object]) -> Floats:
    """Where some objects stand, as (n, 3) in the world."""
    return np.array([world_matrix(obj)[:3, 3] for obj in objects])


def _measure_gaps(root: Object, points: Floats) -> Floats:
    """How far the terrain is above each of (n, 3) points. It is NaN off the terrain."""
    return queries.read_heights(root, points) - points[:, 2]


def measure_lift(root: Object, curve: Object) -> float:
    """How far to raise a curve onto the terrain, if it is wholly above or below all the ground."""
    low, high = queries.find_height_range(state.live_terrain_of(root).placed())
    points = read_points(curve)
    if points[:, 2].max() >= low and points[:, 2].min() <= high:
        return 0.0
    gaps = _measure_gaps(root, points)
    known = gaps[~np.isnan(gaps)]
    return float(known.mean() if len(known) else (low + high) / 2 - points[:, 2].mean())


def move_up(obj: Object, by: float) -> None:
    """Raise an object in the world, whatever its parent."""
    above = world_matrix(obj)[:3, :3] @ np.linalg.pinv(np.array(obj.matrix_basis)[:3, :3])
    obj.location += Vector(np.linalg.pinv(above) @ (0, 0, by) if obj.parent else (0, 0, by))


def drop_to_ground(root: Object, objects: Sequence[Object]) -> list[Object]:
    """Stand objects on the terrain by the middle of their base. Return those that are off it.

    An object's own pad would hold it where it is, so such pads are muted meanwhile.
    """
    chosen = set(objects)
    own = (curve for curve in curves_of(root) if curve in chosen or curve.parent in chosen)
    pads = [curve for curve in own if not edit_settings(curve).mute]
    feet = np.array([_find_foot(obj) for obj in objects])
    for pad in pads:
        edit_settings(pad).mute = True
    try:
        gaps = _measure_gaps(root, feet)
    finally:
        for pad in pads:
            edit_settings(pad).mute = False
    for obj, gap in zip(objects, gaps.tolist(), strict=True):
        if not np.isnan(gap) and obj.parent not in chosen:
            move_up(obj, gap)
    layer_of(root).update()
    return [obj for obj, gap in zip(objects, gaps, strict=True) if np.isnan(gap)]


def _find_foot(obj: Object) -> Floats:
    """The middle of the underside of an object's bounding box. With no geometry, its origin."""
    vertices = read_points(obj) if obj.type == "CURVE" else _read_triangles(obj)[0]
    vertices = vertices if len(vertices) else read_origins([obj])
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    return np.append((low + high)[:2] / 2, low[2])


def trace_outline(obj: Object) -> list[Floats]:
    """The (n, 3) rings round what an object covers from above, at the height of its base."""
    vertices, triangles = _read_triangles(obj)
    if not (rings := trace_silhouette(vertices, triangles)):
        raise EarthworksError(f"'{obj.name}' covers no ground as seen from above")
    return rings


def _read_triangles(obj: Object) -> tuple[Floats, Indices]:
    """What an object shows, with its instances: (n, 3) vertices in the world, and triangles."""
    vertices, triangles = [np.empty((0, 3))], [np.empty((0, 3), dtype=np.intp)]
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        owner = instance.parent if instance.is_instance else instance.object
        data = instance.object.data
        if owner.original == obj and isinstance(data, Mesh) and len(data.vertices):
            triangles.append(meshes.read_triangles(data) + sum(map(len, vertices)))
            matrix = np.array(instance.matrix_world)
            vertices.append(transform_points(matrix, meshes.read(data, "position")))
    return np.concatenate(vertices), np.concatenate(triangles)
