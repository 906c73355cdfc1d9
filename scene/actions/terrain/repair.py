"""Repair Terrain: put right a terrain whose root or tiles were deleted, or tiles remodelled.

`scene/recovery` has the means.
"""

from bpy.types import Object

from ...data import patches
from ...data.members import collection_of, in_scenes, tiles_of
from ...data.settings import require_editable
from ...recovery import roster
from ...update import state
from .. import updates
from . import sculpt
from .creation import create_root


def is_damaged(root: Object) -> bool:
    """Whether `repair` has anything to do. It is quick enough for a panel to ask."""
    if (tiles := state.live_terrain_of(root).tiles) is None:
        return False
    # A deleted tile's only user is the root's list.
    is_deleted = not root.users_collection or any(obj.users < 2 for obj in tiles.objects)
    return bool(is_deleted or tiles.lacks_tiles or tiles.refused or sculpt.is_abandoned(root))


def restore_root(tile: Object) -> Object:
    """Make a tile's root again, as it was, with all the members that it had."""
    root = create_root("Terrain", tile.users_collection[0])
    roster.restore(root, tile)
    return root


@state.paused()
def repair(root: Object) -> list[str]:
    """Return notes for the user. Nothing that they made is thrown away."""
    require_editable(root)
    present = in_scenes()
    for obj in (root, *tiles_of(root)):
        if obj.session_uid not in present:
            collection_of(root).objects.link(obj)
    if sculpt.is_abandoned(root):
        sculpt.finish(root)
    terrain, tiles = updates.update_fully(root)
    notes = [tiles.repair(index, terrain.outcome.tile_stack) for index in sorted(tiles.refused)]
    terrain.forget_objects()
    tiles.relist()
    updates.refresh(root)
    patches.purge()
    return notes
