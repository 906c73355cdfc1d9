"""Where a tile's sharp ground is stored, and how the tile comes to show it.

The tile's own mesh stays a whole grid, which hand work, undo and Release rely on. A hidden object,
the tile's *patch*, has the triangles that replace some of its faces. A modifier deletes those faces
and joins the patch in, so everything that reads the tile sees one surface.
"""

from collections.abc import Iterable
from typing import Any, cast

import bpy
from bpy.types import Mesh, Modifier, NodesModifier, NodeSocket, NodeTree, Object

from . import meshes
from .node_trees import add_node, new_geometry_tree
from .vertex_groups import restore_groups

#: On a patch's faces: one more than the index of their material among the tile's.
SLOT = ".earthworks_slot"
#: On both meshes, since undo may restore only one: a hash of all that the patch was made from.
_FINGERPRINT = "earthworks_patch"
#: On the node group: which of its two variants it is.
_VARIANT = "earthworks_sharp_ground"
_NAME = "Sharp Ground"


def is_ours(modifier: Modifier) -> bool:
    tree = isinstance(modifier, NodesModifier) and modifier.node_group
    return bool(tree and _VARIANT in tree)


def _modifier_of(tile: Object) -> NodesModifier | None:
    return next(filter(is_ours, tile.modifiers), None)


def _input_of(modifier: NodesModifier) -> str:
    socket: bpy.types.NodeTreeInterfaceSocket = modifier.node_group.interface.items_tree["Patch"]
    return str(socket.identifier)


def patch_of(tile: Object) -> Object | None:
    if (modifier := _modifier_of(tile)) is None:
        return None
    if bpy.app.version < (5, 2):
        return modifier.get(_input_of(modifier))
    return getattr(cast(Any, modifier).properties.inputs, _input_of(modifier)).value


def _set_input(modifier: NodesModifier, patch: Object | None) -> None:
    if bpy.app.version < (5, 2):
        modifier[_input_of(modifier)] = patch
    else:
        getattr(cast(Any, modifier).properties.inputs, _input_of(modifier)).value = patch
    modifier.node_group = modifier.node_group  # this makes Blender note what it now depends on


def _attach(tile: Object, patch: Object) -> None:
    if (modifier := _modifier_of(tile)) is None:
        modifier = cast(NodesModifier, tile.modifiers.new(_NAME, "NODES"))
        tile.modifiers.move(len(tile.modifiers) - 1, 0)
        modifier.show_in_editmode = modifier.show_expanded = modifier.show_group_selector = False
    modifier.node_group = _provide_nodes()
    _set_input(modifier, patch)


def detach(tile: Object) -> Object | None:
    """Remove a tile's modifier. Return its patch, which is left in the file."""
    patch = patch_of(tile)
    if modifier := _modifier_of(tile):
        _set_input(modifier, None)  # or Blender 5.2 goes on counting the modifier as a user
        tile.modifiers.remove(modifier)
    return patch


def read_fingerprint(tile: Object) -> str | None:
    """Return None if the tile and its patch do not belong together."""
    own, is_cut = str(tile.data.get(_FINGERPRINT, "")), meshes.CUT in tile.data.attributes
    if not (is_cut or _modifier_of(tile)):
        return own
    patch = patch_of(tile)
    return own if is_cut and patch and patch.data.get(_FINGERPRINT) == own else None


def store_fingerprint(tile: Object, fingerprint: str) -> None:
    if patch := patch_of(tile):
        patch.data[_FINGERPRINT] = fingerprint
    if fingerprint:
        tile.data[_FINGERPRINT] = fingerprint
    else:
        tile.data.pop(_FINGERPRINT, None)


def provide(tile: Object) -> tuple[Object, bool]:
    """Return a patch that is the tile's alone, and whether it is new. Its copies keep the old."""
    patch = patch_of(tile)
    if not patch or patch.users > 1:
        purge()
    if patch and patch.users == patch.data.users == 1 and not (patch.library or patch.data.library):
        return patch, False
    name = f".{tile.name[:55]} Patch"
    patch = bpy.data.objects.new(name, patch.data.copy() if patch else bpy.data.meshes.new(name))
    patch.hide_viewport = patch.hide_render = True  # Append puts what it brings along in the scene
    _attach(tile, patch)
    return patch, True


def remove(tiles: Iterable[Object]) -> None:
    """Make some tiles plain grids again."""
    detached = set()
    for tile in (each for each in tiles if each.type == "MESH"):
        detached.add(detach(tile))
        if meshes.CUT in tile.data.attributes and not tile.data.is_editmode:
            meshes.remove(tile.data, meshes.CUT, meshes.SEAM)
            tile.data.update()
        tile.data.pop(_FINGERPRINT, None)
    if any(detached):
        purge()


def purge() -> None:
    """Remove the patches and the node groups that no tile uses, as after a modifier is deleted."""
    hidden = (obj for obj in bpy.data.objects if obj.name[0] == "." and obj.type == "MESH")
    patches = [obj for obj in hidden if _FINGERPRINT in obj.data and not obj.library]
    for patch in patches:
        for collection in patch.users_collection:  # Append has put it there
            collection.objects.unlink(patch)
    unused = [each for each in patches if not each.users]
    data = {each.data for each in unused}
    bpy.data.batch_remove(unused)
    trees = (tree for tree in bpy.data.node_groups if _VARIANT in tree)
    bpy.data.batch_remove([each for each in (*data, *trees) if not each.users])


def copy_patched_mesh(tile: Object) -> Mesh:
    """Make a new mesh of a tile with its patch, but without the user's modifiers."""
    if (patch := patch_of(tile)) is None:
        return tile.data.copy()
    bare = bpy.data.objects.new(_NAME, tile.data)
    try:
        _attach(bare, patch)
        bpy.context.scene.collection.objects.link(bare)
        mesh = meshes.copy_evaluated(bare)
    finally:
        bpy.data.objects.remove(bare)
    while len(mesh.materials) > len(tile.data.materials):  # the patch's own empty slot
        mesh.materials.pop()
    meshes.remove(mesh, *(it.name for it in mesh.attributes if it.name.startswith(".earthworks_")))
    return mesh


def apply(tile: Object) -> None:
    """Make the patch a part of the tile's mesh, for good."""
    if patch_of(tile):
        groups, old, tile.data = tile.vertex_groups.keys(), tile.data, copy_patched_mesh(tile)
        restore_groups(tile, groups)
        name, old.name = old.name, f".{old.name}"
        tile.data.name = name
        if not old.users:
            bpy.data.meshes.remove(old)
    remove([tile])


def _provide_nodes() -> NodeTree:
    """Before Blender 4.5 a patch has no normals, so it is welded on for Blender's own to run on."""
    variant = "with normals" if meshes.LIVE_NORMALS else "welded"
    for tree in bpy.data.node_groups:
        if tree.get(_VARIANT) == variant and not tree.library:
            return tree
    tree = new_geometry_tree(f".Earthworks {_NAME}")
    tree[_VARIANT] = variant
    tree.interface.new_socket("Patch", socket_type="NodeSocketObject").hide_in_modifier = True

    def add(kind: str, *inputs: object, **settings: object) -> NodeSocket:
        return add_node(tree, f"GeometryNode{kind}", *inputs, **settings).outputs[0]

    tile, patch = add_node(tree, "NodeGroupInput").outputs[:2]
    joined = add("JoinGeometry", add("ObjectInfo", patch).node.outputs["Geometry"])
    tree.links.new(tile, joined.node.inputs[0])
    # The patch has no materials of its own, since the user may change the tile's at any time.
    slot = add("InputNamedAttribute", SLOT, data_type="INT")
    index = add_node(tree, "ShaderNodeMath", slot, -1.0).outputs[0]
    joined = add("SetMaterialIndex", joined, slot, index)
    is_cut = add("InputNamedAttribute", meshes.CUT, data_type="BOOLEAN")
    result = add("DeleteGeometry", joined, is_cut, domain="FACE")
    if not meshes.LIVE_NORMALS:
        is_on_seam = add("InputNamedAttribute", meshes.SEAM, data_type="BOOLEAN")
        result = add("MergeByDistance", result, is_on_seam)
    add_node(tree, "NodeGroupOutput", result)
    return tree


class GltfHooks:
    """Has Blender's glTF exporter apply the modifiers of each tile that has a patch.

    The exporter applies none unless it is told to. It finds this class on each enabled add-on, and
    calls the first hook just before it reads an object's mesh, and the second afterwards.
    """

    def __init__(self) -> None:
        self._users_choice: bool | None = None

    def gather_node_mesh_hook(self, _: Any, obj: Object | None, settings: dict[str, Any]) -> None:
        if self._users_choice is None:
            self._users_choice = settings["gltf_apply"]
        settings["gltf_apply"] = self._users_choice or bool(obj and patch_of(obj))

    def gather_node_hook(self, _: Any, obj: Object | None, settings: dict[str, Any]) -> None:
        if self._users_choice is not None:
            settings["gltf_apply"] = self._users_choice
