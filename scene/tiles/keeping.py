"""Keep what the user has made of a tile, when the tile must go on without it."""

from bpy.types import Object

from ..data.members import collection_of


def keep_hidden(obj: Object) -> str:
    """Give a tile's mesh a hidden object of its own. Return a note."""
    kept = obj.copy()
    kept.name = f"{obj.name[:50]} Remodelled"
    kept.property_unset("earthworks_tile")
    kept.lock_location = kept.lock_rotation = kept.lock_scale = False, False, False
    kept.hide_viewport = kept.hide_render = True
    collection_of(obj.earthworks_tile.terrain).objects.link(kept)
    return f"Your changed mesh is kept, hidden, as '{kept.name}'"
