"""Put right a terrain whose root or tiles were deleted, or whose tiles were remodelled."""

import bpy
import numpy as np
from bpy.types import Object

from ...core.geometry.triangles import heights_on
from ..data import meshes
from ..data.members import CURVE_TYPES, collection_of, in_scenes, is_orphan, set_members, tiles_of
from ..data.settings import require_editable
from ..tiles.created import detail, layout
from ..tiles.created.tiles import GridSurface
from ..update import evaluation
from . import adopting, creating, reshaping, sculpting, stacking


def is_damaged(root: Object) -> bool:
    """Whether `repair` has anything to do. It takes no time, so a panel may ask."""
    settings, surface = root.earthworks_terrain, evaluation.of(root).surface
    if surface is None:
        return False
    missing = settings.ground and len(surface.tiles) < settings.tile_count
    deleted = any(obj.users < 2 for obj in surface.tiles)  # the root's list is their one user
    lost = missing or deleted or not root.users_collection or sculpting.is_abandoned(root)
    return bool(lost or surface.refused)


def new_root_for(tile: Object) -> Object:
    """Gather a tile's fellows, and the curves that have lost their terrain, under a new root."""
    palette, objects = tile.earthworks_tile.ground, bpy.context.scene.objects[:]
    tiles = [obj for obj in objects if is_orphan(obj) and obj.earthworks_tile.ground == palette]
    root = creating.new_root("Terrain", tile.users_collection[0])
    for obj in tiles:
        adopting.enrol(obj, root)
        obj.earthworks_tile.ground = palette
    root.earthworks_terrain.ground, root.earthworks_terrain.tile_count = palette, len(tiles)
    set_members(root.earthworks_terrain.tiles, tiles)
    curves = (obj for obj in objects if obj.type in CURVE_TYPES)
    for curve in sorted(curves, key=lambda obj: obj.name):
        stored = curve.earthworks if curve.is_property_set("earthworks") else None
        if stored and stored.enlisted and stored.terrain is None:
            stacking.enlist(root, curve, {})
    return root


@evaluation.undisturbed()
def repair(root: Object) -> list[str]:
    """Return what the user should know. Nothing that they made is thrown away."""
    require_editable(root)
    present, notices = in_scenes(), []
    for obj in (root, *tiles_of(root)):
        if obj.session_uid not in present:
            collection_of(root).objects.link(obj)
    if sculpting.is_abandoned(root):
        sculpting.finish(root)
    terrain, surface = reshaping.whole(root)
    for index in sorted(surface.refused):
        if isinstance(surface, GridSurface):
            notices.append(_set_aside(surface, index))
        else:
            notices.append(_start_over(surface.tiles[index]))
    terrain.forget_objects()
    if isinstance(surface, GridSurface):
        detail.provide_tiles(root)
    reshaping.refresh(root)
    return notices


def _set_aside(surface: GridSurface, index: int) -> str:
    """Keep a remodelled tile as an object of its own, and take its heights into a fresh one."""
    obj, place = surface.tiles[index], surface.places[index]
    kept, changed = obj.copy(), obj.data
    kept.name = f"{obj.name[:50]} Remodelled"
    kept.property_unset("earthworks_tile")
    kept.lock_location = kept.lock_rotation = kept.lock_scale = False, False, False
    kept.hide_viewport = kept.hide_render = True
    collection_of(surface.root).objects.link(kept)
    obj.data = fresh = bpy.data.meshes.new(obj.name)
    for material in changed.materials:
        fresh.materials.append(material)
    laid = place and layout.lay_out(fresh, place, surface.stored)
    if laid and meshes.WRITTEN in changed.attributes and len(changed.polygons):
        work = meshes.read(changed, "position").astype(np.float64)
        work[:, 2] -= meshes.read(changed, meshes.WRITTEN)
        positions = meshes.read(fresh, "position")
        if np.isfinite(work).all():
            slack = 1e-6 * float(np.abs(positions).max())
            found = heights_on(work, meshes.triangles(changed), positions.astype(np.float64), slack)
            # Interpolation leaves a little noise on vertices that were added but not moved.
            positions[:, 2] += np.where(np.abs(found) > 4 * slack, found, 0)
            meshes.write_positions(fresh, positions)
    meshes.make_plain(changed)
    return f"Your changed mesh is kept, hidden, as '{kept.name}'"


def _start_over(obj: Object) -> str:
    """Take an adopted mesh's present shape as its ground, or let it go if it cannot be a tile."""
    mesh = obj.data
    heights = meshes.read(mesh, "position") if len(mesh.vertices) else np.full((1, 3), np.nan)
    if mesh.shape_keys or not np.isfinite(heights).all():
        adopting.give_back(obj, keep_result=True)
        return f"'{obj.name}' is no longer part of the terrain"
    meshes.make_plain(mesh)
    for attribute in (meshes.GROUND, meshes.WRITTEN):
        meshes.write(mesh, attribute, heights[:, 2])
    return f"The shape of '{obj.name}', with any edits that it showed, is now its ground"
