"""Put right a terrain whose root or tiles were deleted, or whose tiles were remodelled."""

from bpy.types import Object

from ..data import patches, roster
from ..data.members import (
    add_member,
    collection_of,
    has_options,
    in_scenes,
    is_orphan,
    make_tile_of,
    set_members,
    tiles_of,
)
from ..data.settings import require_editable
from ..data.transforms import set_parent
from ..tiles.created import detail
from ..update import state
from . import creating, reshaping, sculpting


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
    """Make a tile's root again, as it was, with all the members that it had."""
    own, fellows = tile.earthworks_tile, roster.fellows_of(tile)
    tiles = [obj for obj in fellows if is_orphan(obj) and roster.had_one_root(obj, tile)]
    root = creating.new_root("Terrain", tile.users_collection[0])
    settings = root.earthworks_terrain
    roster.restore(root, tile)
    settings.ground, settings.baked_paint = own.ground, own.baked_paint
    settings.tile_count = settings.tile_count or len(tiles)
    set_members(settings.tiles, tiles)
    for obj in fellows:
        noted = obj.is_property_set("earthworks_member")
        kind = obj.earthworks_member.kind if noted else ""
        if obj.parent is None and (obj.earthworks_member.child if noted else obj in tiles):
            set_parent(obj, root, obj.matrix_parent_inverse)
        if obj in tiles:
            make_tile_of(root, obj)
        elif has_options(obj) and obj.earthworks.enlisted and obj.earthworks.terrain is None:
            obj.earthworks.terrain = root
            add_member(settings.stack, "", obj)
        elif kind and obj.is_property_set("earthworks_surface"):
            obj.earthworks_surface.terrain = root
            add_member(settings.surfaces, kind, obj)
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
    notes = [tiles.repair(index, terrain.outcome.written) for index in sorted(tiles.refused)]
    terrain.forget_objects()
    if tiles.created:
        detail.provide_tiles(root)
    else:
        set_members(root.earthworks_terrain.tiles, tiles_of(root))
    reshaping.refresh(root)
    patches.purge()
    return notes
