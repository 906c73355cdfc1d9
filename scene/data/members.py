"""Which objects belong to which terrain."""

from collections.abc import Iterable

import bpy
from bpy.types import ID, Object, ViewLayer

from ...core.errors import EarthworksError
from ...formats.migration import FORMAT_VERSION
from .meshes import WRITTEN

CURVE_TYPES = ("CURVE", "CURVES")
#: What else can be an edit. The code calls any edit's object its curve.
OUTLINE_TYPES = ("FONT", "MESH")
#: The kinds of surface, and the type of object that each is.
SURFACE_TYPES = {"roads": "MESH", "water": "MESH", "walls": "MESH", "centre_lines": "CURVE"}
#: On a tile that was joined into another, which has its ground for as long as it stays deleted.
JOINED = "earthworks_joined"


def is_root(obj: Object) -> bool:
    # Merely reading a group of properties would store an empty one on the object.
    return bool(obj.is_property_set("earthworks_terrain") and obj.earthworks_terrain.version)


def edit_root(obj: Object) -> Object | None:
    """The root of the terrain that `obj` is an edit of."""
    return obj.earthworks.terrain if has_options(obj) else None


def has_options(obj: Object) -> bool:
    """Whether an object has been an edit. A curve that is converted to a mesh ceases to be one."""
    if obj.type in CURVE_TYPES:
        return bool(obj.is_property_set("earthworks"))
    may_be = obj.type in OUTLINE_TYPES and obj.is_property_set("earthworks")
    return bool(may_be and obj.earthworks.added_as in OUTLINE_TYPES)


def tile_root(obj: Object) -> Object | None:
    """The root that `obj` names as its terrain. A copy of a tile names one too."""
    if obj.type == "MESH" and obj.is_property_set("earthworks_tile"):
        return obj.earthworks_tile.terrain
    return None


def make_tile_of(root: Object, obj: Object) -> None:
    obj.earthworks_tile.terrain, obj.earthworks_tile.version = root, FORMAT_VERSION


def surface_root(obj: Object) -> Object | None:
    """The root of the terrain that `obj` is a surface of. A copy of a surface is none."""
    root = obj.earthworks_surface.terrain if obj.is_property_set("earthworks_surface") else None
    return root if root and obj in surfaces_of(root).values() else None


def surfaces_of(root: Object) -> dict[str, Object]:
    """A terrain's surfaces by kind, without those that were deleted or converted."""
    listed = ((member.name, member.object) for member in root.earthworks_terrain.surfaces)
    return {
        kind: obj
        for kind, obj in listed
        if obj and obj.type == SURFACE_TYPES.get(kind) and obj.earthworks_surface.terrain == root
        if obj.users_collection
    }


def root_of(obj: Object) -> Object | None:
    """The terrain that a root, an edit's curve, a tile or a surface belongs to."""
    if is_root(obj):
        return obj
    root = tile_root(obj)
    if root is None:
        return edit_root(obj) or surface_root(obj)
    listed = obj == root.earthworks_terrain.sculpt or obj in tiles_of(root)
    return root if listed else None


def is_orphan(obj: Object) -> bool:
    """Whether `obj` is a tile whose root has been removed from the file."""
    if obj.type != "MESH" or not obj.is_property_set("earthworks_tile"):
        return False
    return obj.earthworks_tile.terrain is None and WRITTEN in obj.data.attributes


def roots_in(objects: Iterable[Object]) -> list[Object]:
    """The terrains whose root or tiles are among `objects`."""
    roots = dict.fromkeys(obj if is_root(obj) else tile_root(obj) for obj in objects)
    return [root for root in roots if root is not None and is_root(root)]


def in_scenes() -> set[int]:
    """The objects that are in some scene. One deleted by hand lives on while we point to it."""
    return {obj.session_uid for scene in bpy.data.scenes for obj in scene.objects}


def tiles_of(root: Object) -> list[Object]:
    """A terrain's tiles, deleted ones that live on included."""
    listed = (member.object for member in root.earthworks_terrain.tiles)
    tiles = (obj for obj in listed if obj is not None and tile_root(obj) == root)
    return [obj for obj in tiles if JOINED not in obj or obj.users_collection]


def converted(root: Object) -> list[Object]:
    """The objects that were tiles until they were converted to curves or the like."""
    listed = (member.object for member in root.earthworks_terrain.tiles)
    return [obj for obj in listed if obj is not None and obj.type != "MESH"]


def require_found(block: ID | None) -> None:
    """Refuse what only stands in for a data-block of a library that could not be read."""
    if block is not None and block.is_missing:
        raise EarthworksError(
            f"'{block.name}' is linked from '{block.library.filepath}', which is missing or no "
            "longer has it. Relocate the library in the Outliner's Blender File view"
        )


def require_local(root: Object) -> None:
    """Refuse a terrain of which Make Local has left a part in a library, where it cannot change."""
    settings = root.earthworks_terrain
    tiles = [member.object for member in settings.tiles if member.object]
    curves = [member.object for member in settings.stack if member.object]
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
    """A terrain's edits, in order."""
    present = in_scenes()
    listed = (member.object for member in root.earthworks_terrain.stack)
    curves = (obj for obj in listed if obj and obj.session_uid in present)
    return [obj for obj in dict.fromkeys(curves) if edit_root(obj) == root]


def set_members(members: bpy.types.bpy_prop_collection, objects: Iterable[Object]) -> None:
    members.clear()
    for obj in objects:
        members.add().object = obj


def add_member(members: bpy.types.bpy_prop_collection, kind: str, obj: Object) -> None:
    member = members.add()
    member.name, member.object = kind, obj


def set_stack(root: Object, curves: list[Object], active: Object | None = None) -> None:
    """Store the stack anew, which also lets go of curves that were deleted."""
    settings = root.earthworks_terrain
    active = active or active_curve(root)
    set_members(settings.stack, curves)
    last = min(settings.active, len(curves) - 1)
    settings.active = curves.index(active) if active in curves else last
    root.update_tag(refresh={"OBJECT"})


def activate(root: Object, curve: Object) -> None:
    """Highlight a curve's row."""
    for index, member in enumerate(root.earthworks_terrain.stack):
        if member.object == curve:
            root.earthworks_terrain.active = index


def active_curve(root: Object) -> Object | None:
    settings = root.earthworks_terrain
    if not 0 <= settings.active < len(settings.stack):
        return None
    curve = settings.stack[settings.active].object
    return curve if is_listed(curve, root) else None


def is_listed(curve: Object | None, root: Object) -> bool:
    """A quick test of a stack's member. One that was deleted by hand has no user but the stack."""
    return curve is not None and edit_root(curve) == root and bool(curve.users > 1)


def layer_of(root: Object) -> ViewLayer:
    """The view layer to evaluate a terrain in: the current one, unless it lives elsewhere."""
    tiles = root.earthworks_terrain.tiles
    here = bpy.context.scene
    for obj in filter(None, [root, *(member.object for member in tiles[:1])]):
        for scene in (here, *bpy.data.scenes):
            if scene.objects.get(obj.name) == obj:
                return bpy.context.view_layer if scene == here else scene.view_layers[0]
    return bpy.context.view_layer


def collection_of(root: Object) -> bpy.types.Collection:
    """The collection that a terrain's new objects go in."""
    own = root.earthworks_terrain.collection
    if own and any(own in scene.collection.children_recursive for scene in bpy.data.scenes):
        return own
    return layer_of(root).id_data.collection
