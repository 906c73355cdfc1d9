"""Find which objects belong to which terrain, and keep a root's lists of them.

An object is a member only if the root lists it and it points back. Reading one of our groups of
properties would store an empty one on the object, so each test asks `is_property_set` first.
"""

from collections.abc import Iterable
from typing import Any, cast

import bpy
from bpy.types import ID, Object, ViewLayer

from ...core.errors import EarthworksError
from ...formats.migration import FORMAT_VERSION
from .meshes import WRITTEN
from .settings import edit_settings, surface_settings, terrain_settings, tile_settings

CURVE_TYPES = ("CURVE", "CURVES")
#: The other types that can be an edit. The code calls any edit's object its curve.
OUTLINE_TYPES = ("FONT", "MESH")
#: The kinds of surface, and the type of object that each is.
SURFACE_TYPES = {"roads": "MESH", "water": "MESH", "walls": "MESH", "centre_lines": "CURVE"}
#: On a deleted tile that Join has made part of another, which now has its ground.
JOINED = "earthworks_joined"


class InHandError(EarthworksError):
    """A tile is open in a mode where Blender holds its vertices, so the update has to wait."""


def is_root(obj: Object) -> bool:
    return bool(obj.is_property_set("earthworks_terrain") and terrain_settings(obj).version)


def edit_root(obj: Object) -> Object | None:
    """The root of the terrain that `obj` is an edit of."""
    return edit_settings(obj).terrain if has_options(obj) else None


def has_options(obj: Object) -> bool:
    """Whether an object has been an edit. A curve that is converted to a mesh ceases to be one."""
    if obj.type in CURVE_TYPES:
        return bool(obj.is_property_set("earthworks"))
    may_be = obj.type in OUTLINE_TYPES and obj.is_property_set("earthworks")
    return bool(may_be and edit_settings(obj).added_as in OUTLINE_TYPES)


def tile_root(obj: Object) -> Object | None:
    """The root that `obj` names as its terrain. A copy of a tile names one too."""
    if obj.type == "MESH" and obj.is_property_set("earthworks_tile"):
        return tile_settings(obj).terrain
    return None


def make_tile_of(root: Object, obj: Object) -> None:
    tile_settings(obj).terrain, tile_settings(obj).version = root, FORMAT_VERSION


def unmake_tile(obj: Object) -> None:
    obj.property_unset("earthworks_tile")
    obj.property_unset("earthworks_member")


def set_locks(obj: Object, *, locked: bool) -> None:
    obj.lock_location = obj.lock_rotation = obj.lock_scale = locked, locked, locked


def surface_root(obj: Object) -> Object | None:
    """The root of the terrain that `obj` is a surface of. A copy of a surface is none."""
    root = surface_settings(obj).terrain if obj.is_property_set("earthworks_surface") else None
    return root if root and obj in surfaces_of(root).values() else None


def surfaces_of(root: Object) -> dict[str, Object]:
    """A terrain's surfaces by kind, without those that were deleted or converted."""
    listed = ((member.name, member.object) for member in terrain_settings(root).surfaces)
    return {
        kind: obj
        for kind, obj in listed
        if obj and obj.type == SURFACE_TYPES.get(kind) and surface_settings(obj).terrain == root
        if obj.users_collection
    }


def root_of(obj: Object) -> Object | None:
    """The terrain that a root, an edit's curve, a tile or a surface belongs to."""
    if is_root(obj):
        return obj
    root = tile_root(obj)
    if root is None:
        return edit_root(obj) or surface_root(obj)
    listed = obj == terrain_settings(root).sculpt or obj in tiles_of(root)
    return root if listed else None


def is_orphan(obj: Object) -> bool:
    """Whether `obj` is a tile whose root has been removed from the file."""
    if obj.type != "MESH" or not obj.is_property_set("earthworks_tile"):
        return False
    return tile_settings(obj).terrain is None and WRITTEN in obj.data.attributes


def roots_in(objects: Iterable[Object]) -> list[Object]:
    """The terrains whose root or tiles are among `objects`."""
    roots = dict.fromkeys(obj if is_root(obj) else tile_root(obj) for obj in objects)
    return [root for root in roots if root is not None and is_root(root)]


def in_scenes() -> set[int]:
    """The `session_uid` of each object in a scene. A deleted one lives on while we point to it."""
    return {obj.session_uid for scene in bpy.data.scenes for obj in scene.objects}


def listed_objects(members: Iterable[Any]) -> list[Object]:
    """The objects in one of a root's lists. An entry is empty if its object left the file."""
    return [obj for member in members if (obj := member.object) is not None]


def tiles_of(root: Object) -> list[Object]:
    """A terrain's tiles, with the deleted ones that Repair can bring back."""
    tiles = (obj for obj in listed_objects(terrain_settings(root).tiles) if tile_root(obj) == root)
    return [obj for obj in tiles if JOINED not in obj or obj.users_collection]


def require_out_of_hand(tile: Object) -> None:
    if tile.mode in ("EDIT", "SCULPT") or tile.data.is_editmode:
        raise InHandError(f"'{tile.name}' is being edited. Go back to Object Mode")


def require_found(block: ID | None) -> None:
    """Refuse the placeholder that Blender makes for a data-block of a library it cannot read."""
    if block is not None and block.is_missing:
        raise EarthworksError(
            f"'{block.name}' is linked from '{block.library.filepath}', which is missing or no "
            "longer has it. Relocate the library in the Outliner's Blender File view"
        )


def require_local(root: Object) -> None:
    """Refuse a terrain of which Make Local has left a part in a library, where it cannot change."""
    settings = terrain_settings(root)
    tiles, curves = listed_objects(settings.tiles), listed_objects(settings.stack)
    parts: list[ID | None] = [*tiles, *curves, *(obj.data for obj in tiles), settings.ground]
    for part in filter(None, parts):
        require_found(part)
        if part.library or part.override_library:
            raise EarthworksError(
                f"'{root.name}' is partly linked: '{part.name}' is in a library. Select its root, "
                "tiles and curves, and use Object > Relations > Make Local > Selected Objects and "
                "Data"
            )


def curves_of(root: Object) -> list[Object]:
    """The objects of a terrain's edits, from the bottom of the stack to the top."""
    present = in_scenes()
    listed = dict.fromkeys(listed_objects(terrain_settings(root).stack))
    return [obj for obj in listed if obj.session_uid in present and edit_root(obj) == root]


def set_members(members: Any, objects: Iterable[Object]) -> None:
    members.clear()
    for obj in objects:
        members.add().object = obj


def add_member(members: Any, kind: str, obj: Object) -> None:
    member = members.add()
    member.name, member.object = kind, obj


def set_stack(root: Object, curves: list[Object], active: Object | None = None) -> None:
    """Store the stack anew, which also lets go of curves that were deleted."""
    settings = terrain_settings(root)
    active = active or active_curve(root)
    set_members(settings.stack, curves)
    last = min(settings.active, len(curves) - 1)
    settings.active = curves.index(active) if active in curves else last
    root.update_tag(refresh={"OBJECT"})


def activate(root: Object, curve: Object) -> None:
    """Make a curve the active edit, whose row is highlighted."""
    for index, member in enumerate(terrain_settings(root).stack):
        if member.object == curve:
            terrain_settings(root).active = index


def active_curve(root: Object) -> Object | None:
    settings = terrain_settings(root)
    if not 0 <= settings.active < len(settings.stack):
        return None
    curve = settings.stack[settings.active].object
    return curve if is_listed(curve, root) else None


def is_listed(curve: Object | None, root: Object) -> bool:
    """Whether an entry of the stack is a live edit. A deleted one has no user but the stack."""
    return curve is not None and edit_root(curve) == root and bool(curve.users > 1)


def layer_of(root: Object) -> ViewLayer:
    """The view layer to evaluate a terrain in: the current one, unless it lives elsewhere."""
    tiles = terrain_settings(root).tiles
    here = bpy.context.scene
    for obj in filter(None, [root, *(member.object for member in tiles[:1])]):
        for scene in (here, *bpy.data.scenes):
            if scene.objects.get(obj.name) == obj:
                return bpy.context.view_layer if scene == here else scene.view_layers[0]
    return bpy.context.view_layer


def collection_of(root: Object) -> bpy.types.Collection:
    """The collection that a terrain's new objects go in."""
    own = terrain_settings(root).collection
    if own and any(own in scene.collection.children_recursive for scene in bpy.data.scenes):
        return own
    return cast(bpy.types.Scene, layer_of(root).id_data).collection
