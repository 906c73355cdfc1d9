"""Keep what the user has made of a tile's object, when the tile must go on without it."""

from collections.abc import Iterable

import bpy
from bpy.types import Object

from ..data import patches
from ..data.members import collection_of


def keep_hidden(obj: Object) -> str:
    """Give a tile's mesh a hidden object of its own. Return a note."""
    kept = obj.copy()
    kept.name = f"{obj.name[:50]} Remodelled"
    kept.property_unset("earthworks_tile")
    patches.take_off(kept)
    kept.lock_location = kept.lock_rotation = kept.lock_scale = False, False, False
    kept.hide_viewport = kept.hide_render = True
    collection_of(obj.earthworks_tile.terrain).objects.link(kept)
    return f"Your changed mesh is kept, hidden, as '{kept.name}'"


def inherit_modifiers(heir: Object, sources: Iterable[Object]) -> None:
    """Copy the modifiers of some tiles that `heir` lacks, but for those that are in the ground."""
    for source in sources:
        for name in (each.name for each in source.modifiers[:] if not patches.is_ours(each)):
            if name not in heir.modifiers and name not in source.earthworks_tile.modifiers:
                chosen = {"selected_objects": [heir], "selected_editable_objects": [heir]}
                with bpy.context.temp_override(object=source, active_object=source, **chosen):
                    bpy.ops.object.modifier_copy_to_selected(modifier=name)
                heir.modifiers[-1].name = name
