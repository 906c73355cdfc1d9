"""Put things in their places: find a curve's terrain, lift it, pad buildings, drop objects."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector, geometry

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ...core.geometry.triangles import boundary_rings
from ..curves import build
from ..data import meshes
from ..data.members import collection_of, curves_of, layer_of
from ..data.transforms import transformed, world_matrix
from ..update import live, state
from . import furnishing, querying, reshaping, stacking
from .ordering import Order
from .reading import lines_now

#: A mesh with more faces than this gets its convex hull for a footprint.
_MOST_TRIANGLES = 4000


def points_of(curve: Object) -> Floats:
    """A curve's points in the world, as (n, 3)."""
    lines = lines_now(curve, bpy.context.view_layer)
    own = np.concatenate([np.empty((0, 3)), *(line.points[:, :3] for line in lines)])
    return transformed(world_matrix(curve), own)


def root_under(points: Floats) -> Object | None:
    """The scene's terrain under some points of the world, or its only one."""
    terrains = live.terrains_in(bpy.context.scene)
    if len(terrains) == 1:
        return terrains[0].root
    found = []
    for terrain in (each for each in terrains if not each.root.library):
        tiles = terrain.placed()
        if Rect.around(transformed(tiles.frame.from_world, points)).meets(tiles.extent):
            gaps = np.abs(querying.heights_at(terrain.root, points) - points[:, 2])
            found.append((np.nan_to_num(gaps, nan=1e30).min(), terrain.root.name, terrain.root))
    return min(found)[-1] if found else None


def root_for(objects: Sequence[Object]) -> Object | None:
    return root_under(np.array([world_matrix(obj)[:3, 3] for obj in objects]))


def move_up(obj: Object, by: float) -> None:
    """Raise an object in the world, whatever its parent."""
    above = world_matrix(obj)[:3, :3] @ np.linalg.pinv(np.array(obj.matrix_basis)[:3, :3])
    obj.location += Vector(np.linalg.pinv(above) @ (0, 0, by) if obj.parent else (0, 0, by))


def lifts_needed(root: Object, curves: Sequence[Object]) -> list[float]:
    """How far to raise each curve that lies wholly outside the ground's range of heights."""
    low, high = reshaping.height_range(state.evaluation_of(root).placed())
    lifts = []
    for points in map(points_of, curves):
        if points[:, 2].max() >= low and points[:, 2].min() <= high:
            lifts.append(0.0)
            continue
        gaps = querying.heights_at(root, points) - points[:, 2]
        known = gaps[~np.isnan(gaps)]
        lifts.append(float(known.mean() if len(known) else (low + high) / 2 - points[:, 2].mean()))
    return lifts


def _shape(obj: Object) -> tuple[Floats, Any]:
    """What an object shows, as vertices in the world and triangles. For an empty, its origin."""
    vertices: list[Floats] = []
    triangles = [np.empty((0, 3), dtype=np.intp)]
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        owner = instance.parent if instance.is_instance else instance.object
        data = instance.object.data
        if owner.original == obj and isinstance(data, bpy.types.Mesh) and len(data.vertices):
            triangles.append(meshes.triangles(data) + sum(len(each) for each in vertices))
            matrix = np.array(instance.matrix_world)
            vertices.append(transformed(matrix, meshes.read(data, "position")))
    return np.concatenate(vertices or [world_matrix(obj)[None, :3, 3]]), np.concatenate(triangles)


def footprint(obj: Object) -> list[Floats]:
    """The rings of an object's outline as seen from above, at the height of its base."""
    vertices, triangles = _shape(obj)
    middle = vertices[:, :2].mean(axis=0)
    plan = vertices[:, :2] - middle
    size = float(np.ptp(plan, axis=0).max())
    first, second = (plan[triangles[:, k]] - plan[triangles[:, 0]] for k in (1, 2))
    turn = first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
    flat = np.where((turn < 0)[:, None], triangles[:, ::-1], triangles)[
        np.abs(turn) > 1e-9 * size**2
    ]
    if 0 < len(flat) <= _MOST_TRIANGLES:
        used, faces = np.unique(flat, return_inverse=True)
        listed: Any = plan[used].tolist(), [], faces.reshape(-1, 3).tolist()
        points, _, faces, _, _, sources = geometry.delaunay_2d_cdt(*listed, 0, 1e-5 * size, True)
        covered = [face for face, source in zip(faces, sources, strict=True) if source]
        rings = boundary_rings(np.array(points, dtype=np.float64), covered)
    else:
        rings = [plan[geometry.convex_hull_2d(plan.tolist())]] if size else []
    base = vertices[:, 2].min()
    rings = [np.column_stack([r + middle, np.full(len(r), base)]) for r in rings if len(r) > 2]
    if not rings:
        raise EarthworksError(f"'{obj.name}' covers no ground as seen from above")
    return rings


def pad_under(root: Object, objects: Sequence[Object], given: dict[str, Any]) -> list[Object]:
    """Give each object a pad that follows it. If one cannot have a pad, none gets one."""
    tiles, curves = state.evaluation_of(root).placed(), []
    try:
        for obj in objects:
            lines = [build.line_through(ring, closed=True) for ring in footprint(obj)]
            curves.append(build.new_curve(f"{obj.name[:55]} Pad", lines, np.eye(4)))
        options = [stacking.options_for(tiles, curve, None, given) for curve in curves]
        for curve, own in zip(curves, options, strict=True):
            stacking.require_addable(tiles, curve, own)
    except EarthworksError:
        bpy.data.batch_remove([block for curve in curves for block in (curve, curve.data)])
        raise
    order = Order(root)
    for obj, curve, own in zip(objects, curves, options, strict=True):
        curve.parent = obj
        curve.matrix_parent_inverse = Matrix(np.linalg.pinv(world_matrix(obj)).tolist())
        curve.earthworks.owned = True
        collection_of(root).objects.link(curve)
        stacking.enlist(root, curve, own)
        order.settle(curve)
    furnishing.provide_surfaces(root, curves, exact_edges=True)
    return curves


def drop(root: Object, objects: Sequence[Object]) -> list[Object]:
    """Stand objects on the terrain by the middle of their base. Return those that are off it.

    An object's own pad would hold it where it is, so pads are muted meanwhile.
    """
    chosen = set(objects)
    pads = [
        c for c in curves_of(root) if (c in chosen or c.parent in chosen) and not c.earthworks.mute
    ]
    feet = np.array([_foot(obj) for obj in objects])
    for pad in pads:
        pad.earthworks.mute = True
    try:
        gaps = querying.heights_at(root, feet) - feet[:, 2]
    finally:
        for pad in pads:
            pad.earthworks.mute = False
    for obj, gap in zip(objects, gaps.tolist(), strict=True):
        if not np.isnan(gap) and obj.parent not in chosen:
            move_up(obj, gap)
    layer_of(root).update()
    return [obj for obj, gap in zip(objects, gaps, strict=True) if np.isnan(gap)]


def _foot(obj: Object) -> Floats:
    vertices = points_of(obj) if obj.type == "CURVE" else _shape(obj)[0]
    vertices = vertices if len(vertices) else world_matrix(obj)[None, :3, 3]
    return np.append((vertices.min(axis=0) + vertices.max(axis=0))[:2] / 2, vertices[:, 2].min())
