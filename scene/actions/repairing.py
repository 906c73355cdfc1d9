"""Put right a terrain whose root or tiles were deleted, or whose tiles were remodelled."""

import bpy
from bpy.types import Object

from ..data.members import collection_of, has_options, in_scenes, is_orphan, set_members, tiles_of
from ..data.settings import require_editable
from ..tiles.adopted import handover
from ..tiles.created import detail
from ..update import state
from . import creating, reshaping, sculpting, stacking


def is_damaged(root: Object) -> bool:
    """Whether `repair` has anything to do. It takes no time, so a panel may ask."""
    settings, tiles = root.earthworks_terrain, state.evaluation_of(root).tiles
    if tiles is None:
        return False
    missing = settings.ground and len(tiles.objects) < settings.tile_count
    deleted = any(obj.users < 2 for obj in tiles.objects)  # the root's list is their one user
    lost = missing or deleted or not root.users_collection or sculpting.is_abandoned(root)
    return bool(lost or tiles.refused)


def new_root_for(tile: Object) -> Object:
    """Gather a tile's fellows, and the curves that have lost their terrain, under a new root."""
    palette, objects = tile.earthworks_tile.ground, bpy.context.scene.objects[:]
    tiles = [obj for obj in objects if is_orphan(obj) and obj.earthworks_tile.ground == palette]
    root = creating.new_root("Terrain", tile.users_collection[0])
    for obj in tiles:
        handover.enrol(obj, root)
        obj.earthworks_tile.ground = palette
    root.earthworks_terrain.ground, root.earthworks_terrain.tile_count = palette, len(tiles)
    set_members(root.earthworks_terrain.tiles, tiles)
    for curve in sorted(filter(has_options, objects), key=lambda obj: obj.name):
        if curve.earthworks.enlisted and curve.earthworks.terrain is None:
            stacking.enlist(root, curve, {})
    return root


@state.paused()
def repair(root: Object) -> list[str]:
    """Return what the user should know. Nothing that they made is thrown away."""
    require_editable(root)
    present = in_scenes()
    for obj in (root, *tiles_of(root)):
        if obj.session_uid not in present:
            collection_of(root).objects.link(obj)
    if sculpting.is_abandoned(root):
        sculpting.finish(root)
    terrain, tiles = reshaping.whole(root)
    notes = [tiles.repair(index, terrain.outcome.stack) for index in sorted(tiles.refused)]
    terrain.forget_objects()
    if tiles.created:
        detail.provide_tiles(root)
    else:
        set_members(root.earthworks_terrain.tiles, tiles_of(root))
    reshaping.refresh(root)
    return notes
