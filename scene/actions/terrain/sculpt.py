"""Sculpt Ground: open tiles as one seamless mesh, since Blender sculpts one object at a time.

That *sculpt object* stores where each vertex began. When the user finishes, what has moved since is
put on the tiles as hand work, which the next update takes into the ground like any other.
"""

import json
from collections.abc import Sequence
from functools import cache

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ....core.arrays import Floats
from ....core.errors import EarthworksError
from ....core.geometry.meshes import drop_onto, number_coincident
from ....core.geometry.region import Rect
from ...data import meshes, paintwork
from ...data.members import collection_of, listed_objects, make_tile_of, set_members
from ...data.settings import terrain_settings
from ...data.transforms import transform_points, world_matrix
from ...tiles.base import Tiles
from ...tiles.created import detail
from ...update import state
from .split_join import weld, weld_distance

#: On the sculpt object's mesh, from when it was opened: its vertices, their count, and the
#: checksums of its paintwork.
_REST, _COUNT, _PAINTWORK = ".earthworks_rest", "earthworks_vertices", "earthworks_paintwork"
#: On a tile: its heights when the sculpting began. Edits may change them meanwhile.
_BEGUN = ".earthworks_begun"


def is_abandoned(root: Object) -> bool:
    """Whether the sculpt object has been removed from the file, which leaves its tiles hidden."""
    settings = terrain_settings(root)
    return bool(settings.sculpted) and settings.sculpt is None


def begin(root: Object, chosen: Sequence[Object]) -> Object:
    """Hide some tiles, or all if none is chosen, and return one object in their place."""
    settings, terrain = terrain_settings(root), state.live_terrain_of(root)
    if settings.sculpt:
        raise EarthworksError(f"'{root.name}' is open for sculpting already. Finish that first")
    if is_abandoned(root):
        finish(root)
    tiles = terrain.update_now()
    tiles.require_all_tiles()
    objects = [obj for obj in chosen if obj.session_uid in tiles.index]
    objects = _refine(tiles, objects) if tiles.has_levels else objects or tiles.objects
    obj = weld(objects, f"{root.name[:55]} Sculpt", weld_distance(tiles), with_patches=False)
    mesh = obj.data
    meshes.write(mesh, _REST, meshes.read_positions(mesh), "FLOAT_VECTOR")
    fullest = max((each.data for each in objects), key=lambda it: len(meshes.owned_masks(it)))
    meshes.claim_masks(mesh, meshes.owned_masks(fullest))
    meshes.note_colours(mesh, meshes.read_colours(fullest))
    mesh[_COUNT] = len(mesh.vertices)
    mesh[_PAINTWORK] = json.dumps(paintwork.hash_channels(paintwork.read(obj)))
    make_tile_of(root, obj)
    obj.lock_location = True, True, True
    collection_of(root).objects.link(obj)
    for tile in objects:
        tile.hide_viewport = True
        if len(tile.data.vertices):
            meshes.write(tile.data, _BEGUN, meshes.read_positions(tile.data)[:, 2])
    set_members(settings.sculpted, objects)
    settings.sculpt = obj
    return obj


def _refine(tiles: Tiles, objects: Sequence[Object]) -> list[Object]:
    """Show the ground under some tiles at full resolution, and return the tiles that then do."""
    region = detail.window_under(tiles, objects) if objects else None
    if region:
        terrain_settings(tiles.root).region = region
    state.live_terrain_of(tiles.root).update_now()
    wanted = tiles.grid.rect_of(region.grow(-4)) if region else tiles.extent
    fine = (
        i for i in sorted(tiles.find_concerned([wanted])) if detail.is_full_resolution(tiles, i)
    )
    if found := [tiles.objects[index] for index in fine]:
        return found
    raise EarthworksError("Those tiles could not be refined. Select fewer")


@state.paused()
def finish(root: Object) -> None:
    """Put the sculpting on the tiles, show them again, and remove the sculpt object."""
    settings, terrain = terrain_settings(root), state.live_terrain_of(root)
    obj, objects = settings.sculpt, listed_objects(settings.sculpted)
    if obj and obj.mode != "OBJECT":
        raise EarthworksError(f"'{obj.name}' is being sculpted. Go back to Object Mode")
    if obj and obj.users_collection and meshes.has_faces(obj.data):
        tiles = terrain.update_now()
        if _is_intact(obj.data):
            _copy_paintwork(obj, objects)
        _copy_shape(obj, objects, weld_distance(tiles), heights_only=tiles.is_grid)
    for tile in objects:
        tile.hide_viewport = False
        meshes.remove(tile.data, _BEGUN)
    settings.sculpted.clear()
    notes = _remove(obj) if obj else []
    tiles = terrain.update_now()
    tiles.notes += notes
    terrain.update_now(within=tiles.extent)


def _remove(obj: Object) -> list[str]:
    """Remove the sculpt object. Its mesh stays if it has what the tiles cannot take."""
    mesh = obj.data
    if _is_intact(mesh):
        bpy.data.batch_remove([obj, mesh])
        return []
    bpy.data.batch_remove([obj])
    meshes.make_plain(mesh)
    mesh.use_fake_user = True
    return [f"The tiles take only its shape. Its new faces are kept in the mesh '{mesh.name}'"]


def _is_intact(mesh: Mesh) -> bool:
    """Whether the mesh has the vertices that it was opened with."""
    return bool(_REST in mesh.attributes and mesh.get(_COUNT) == len(mesh.vertices))


def _copy_paintwork(obj: Object, tiles: Sequence[Object]) -> None:
    """Give the tiles the channels that have been painted, and the materials that were assigned."""
    mesh, paint = obj.data, paintwork.read(obj)
    before, now = json.loads(mesh.get(_PAINTWORK, "{}")), paintwork.hash_channels(paint)
    paint = {it: values for it, values in paint.items() if now[it.key] != before.get(it.key)}
    rest = transform_points(world_matrix(obj), meshes.read(mesh, _REST))
    for tile in (tile for tile in tiles if paint and meshes.has_faces(tile.data)):
        slots = {}
        if paintwork.SLOT in paint:
            had = paintwork.materials_of([tile])
            new = [it for it in dict.fromkeys(paintwork.materials_of([obj])) if it not in had]
            paintwork.append_materials(tile.data, new)
            slots = paintwork.renumber_slots(obj, had + new)
        points = transform_points(world_matrix(tile), meshes.read_positions(tile.data))
        paintwork.Transfer(paint | slots, mesh, rest).lay_on(tile, points)
        paintwork.set_active(tile.data, paintwork.read_active(mesh))


def _copy_shape(obj: Object, tiles: Sequence[Object], near: float, *, heights_only: bool) -> None:
    """Move the tiles' vertices as the sculpt object's have moved, within `near` of them."""
    mesh, matrix = obj.data, world_matrix(obj)
    now = transform_points(matrix, meshes.read_positions(mesh))
    if not np.isfinite(now).all():
        raise EarthworksError(f"'{obj.name}' has a vertex that is not at a finite position")
    is_intact = _is_intact(mesh)
    rest = transform_points(matrix, meshes.read(mesh, _REST)) if is_intact else now
    moved = (now != rest).any(axis=1)
    starts, steps, triangles = rest[moved], (now - rest)[moved], cache(meshes.read_triangles)
    for tile in (tile for tile in tiles if _BEGUN in tile.data.attributes):
        to_world, positions = world_matrix(tile), meshes.read_positions(tile.data)
        begun = np.column_stack([positions[:, :2], meshes.read(tile.data, _BEGUN)])
        points = transform_points(to_world, begun)
        moves = _match_moves(points, starts, steps, near)
        # A vertex that was remeshed away, or cannot slide, takes the new surface's height instead.
        lost = moves[:, :2].any(axis=1) & heights_only if is_intact else np.ones(len(points), bool)
        if lost.any():
            rises = drop_onto(now, triangles(mesh), points[lost], near) - points[lost, 2]
            moves[lost] = 0
            moves[lost, 2] = np.where(np.abs(rises) > near, rises, 0)
        if moves.any():
            positions += moves @ np.linalg.inv(to_world[:3, :3]).T
            meshes.write_positions(tile.data, positions)


def _match_moves(points: Floats, starts: Floats, moves: Floats, near: float) -> Floats:
    """For each of (n, 3) points, the move that starts at its place on the plan, or else zero."""
    within = Rect.around(points).grow(near).find_meeting(starts[:, [0, 1, 0, 1]])
    if not len(within):
        return np.zeros_like(points)
    labels = number_coincident(np.concatenate([points[:, :2], starts[within, :2]]), near)
    by_label = np.zeros((labels.max() + 1, 3))
    by_label[labels[len(points) :]] = moves[within]
    return by_label[labels[: len(points)]]
