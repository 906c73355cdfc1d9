"""Where a tile's sharp ground is stored, and how the tile comes to show it.

The tile's own mesh stays a whole grid, which hand work, undo and Release hold on to. A hidden
object has the triangles that replace some of its faces: its *patch*. A modifier deletes those faces
and joins the patch in, so all that reads the tile sees one surface.
"""

from collections.abc import Iterable

import bpy
from bpy.types import Mesh, Modifier, NodeTree, Object

from . import meshes
from .geometry_nodes import add_node, new_tree
from .meshes import CUT, SEAM

#: On a patch's faces: one more than the index of their material among the tile's.
SLOT = ".earthworks_slot"
#: On both meshes: a fingerprint of all that the patch was made from. Undo may restore only one.
_STAMP = "earthworks_patch"
#: On the node group, with the kind of Blender that it is for.
_NODES = "earthworks_sharp_ground"
_NAME = "Sharp Ground"


def is_ours(modifier: Modifier) -> bool:
    return bool(modifier.type == "NODES" and modifier.node_group and _NODES in modifier.node_group)


def _modifier_of(tile: Object) -> Modifier | None:
    return next(filter(is_ours, tile.modifiers), None)


def patch_of(tile: Object) -> Object | None:
    if (modifier := _modifier_of(tile)) is None:
        return None
    name = _socket(modifier)
    if bpy.app.version < (5, 2):
        return modifier.get(name)
    return getattr(modifier.properties.inputs, name).value


def _point(modifier: Modifier, patch: Object | None) -> None:
    if bpy.app.version < (5, 2):
        modifier[_socket(modifier)] = patch
    else:
        getattr(modifier.properties.inputs, _socket(modifier)).value = patch
    modifier.node_group = modifier.node_group  # which has Blender note what it now depends on


def _socket(modifier: Modifier) -> str:
    return str(modifier.node_group.interface.items_tree["Patch"].identifier)


def stamp_of(tile: Object) -> str | None:
    """It is None if the tile and its patch do not belong together."""
    stamp, is_cut = str(tile.data.get(_STAMP, "")), CUT in tile.data.attributes
    if not (is_cut or _modifier_of(tile)):
        return stamp
    patch = patch_of(tile)
    return stamp if is_cut and patch and patch.data.get(_STAMP) == stamp else None


def store_stamp(tile: Object, stamp: str) -> None:
    if patch := patch_of(tile):
        patch.data[_STAMP] = stamp
    if stamp:
        tile.data[_STAMP] = stamp
    else:
        tile.data.pop(_STAMP, None)


def provide(tile: Object) -> tuple[Object, bool]:
    """A patch that is the tile's alone, and whether it is new. Copies of the tile keep the old."""
    patch, modifier = patch_of(tile), _modifier_of(tile)
    if not patch or patch.users > 1:
        purge()
    if patch and patch.users == patch.data.users == 1 and not (patch.library or patch.data.library):
        return patch, False
    name = f".{tile.name[:55]} Patch"
    patch = bpy.data.objects.new(name, patch.data.copy() if patch else bpy.data.meshes.new(name))
    patch.hide_viewport = patch.hide_render = True  # Append puts what it brings along in the scene
    if modifier is None:
        modifier = tile.modifiers.new(_NAME, "NODES")
        tile.modifiers.move(len(tile.modifiers) - 1, 0)
        modifier.show_in_editmode = modifier.show_expanded = modifier.show_group_selector = False
    modifier.node_group = _nodes()
    _point(modifier, patch)
    return patch, True


def take_off(tile: Object) -> Object | None:
    """Remove the modifier. Return the patch, which is left in the file."""
    patch = patch_of(tile)
    if modifier := _modifier_of(tile):
        _point(modifier, None)  # or Blender 5.2 goes on counting it as a user
        tile.modifiers.remove(modifier)
    return patch


def remove(tiles: Iterable[Object]) -> None:
    """Make some tiles plain grids again."""
    unused = set()
    for tile in (each for each in tiles if each.type == "MESH"):
        unused.add(take_off(tile))
        if CUT in tile.data.attributes and not tile.data.is_editmode:
            meshes.remove(tile.data, CUT, SEAM)
            tile.data.update()
        tile.data.pop(_STAMP, None)
    if any(unused):
        purge()


def purge() -> None:
    """Remove the patches and the nodes that no tile has, as after a modifier was deleted."""
    hidden = (obj for obj in bpy.data.objects if obj.name[0] == "." and obj.type == "MESH")
    patches = [obj for obj in hidden if _STAMP in obj.data and not obj.library]
    for patch in patches:
        for collection in patch.users_collection:  # Append has put it there
            collection.objects.unlink(patch)
    unused = [each for each in patches if not each.users]
    data = {each.data for each in unused}
    bpy.data.batch_remove(unused)
    nodes = (tree for tree in bpy.data.node_groups if _NODES in tree)
    bpy.data.batch_remove([each for each in (*data, *nodes) if not each.users])


def shown_mesh(tile: Object) -> Mesh:
    """A new mesh of a tile with its patch, and without the user's modifiers."""
    if (patch := patch_of(tile)) is None:
        return tile.data.copy()
    bare = bpy.data.objects.new(_NAME, tile.data)
    try:
        modifier = bare.modifiers.new(_NAME, "NODES")
        modifier.node_group = _nodes()
        _point(modifier, patch)
        bpy.context.scene.collection.objects.link(bare)
        mesh = meshes.evaluated(bare)
    finally:
        bpy.data.objects.remove(bare)
    while len(mesh.materials) > len(tile.data.materials):  # the patch's own empty slot
        mesh.materials.pop()
    ours = (name for name in mesh.attributes.keys() if name.startswith(".earthworks_"))  # noqa: SIM118
    meshes.remove(mesh, *ours)
    return mesh


def apply(tile: Object) -> None:
    """Make the patch a part of the tile's mesh, for good."""
    if patch_of(tile):
        groups, old, tile.data = tile.vertex_groups.keys(), tile.data, shown_mesh(tile)
        for group in filter(meshes.on_points(tile.data), groups):  # as Blender 4.2 leaves them
            weights = meshes.read(tile.data, group)
            meshes.remove(tile.data, group)
            meshes.write_group(tile, group, weights)
        name, old.name = old.name, f".{old.name}"
        tile.data.name = name
        if not old.users:
            bpy.data.meshes.remove(old)
    remove([tile])


def _nodes() -> NodeTree:
    """Where the patch cannot have normals of its own, it is welded on so that Blender's run on."""
    kind = "with normals" if meshes.LIVE_NORMALS else "welded"
    for tree in bpy.data.node_groups:
        if tree.get(_NODES) == kind and not tree.library:
            return tree
    tree = new_tree(f".Earthworks {_NAME}")
    tree[_NODES] = kind
    tree.interface.new_socket("Patch", socket_type="NodeSocketObject").hide_in_modifier = True

    def named(name: str, data_type: str) -> bpy.types.NodeSocket:
        node = add_node(tree, "GeometryNodeInputNamedAttribute", name)
        node.data_type = data_type
        return node.outputs[0]

    tile, patch = add_node(tree, "NodeGroupInput").outputs[:2]
    join = add_node(tree, "GeometryNodeJoinGeometry")
    for part in add_node(tree, "GeometryNodeObjectInfo", patch).outputs["Geometry"], tile:
        tree.links.new(part, join.inputs[0])
    # The patch has no materials, since the user may change the tile's at any time.
    slot = named(SLOT, "INT")
    index = add_node(tree, "ShaderNodeMath", slot, -1.0).outputs[0]
    whole = add_node(tree, "GeometryNodeSetMaterialIndex", join.outputs[0], slot, index)
    result = add_node(tree, "GeometryNodeDeleteGeometry", whole.outputs[0], named(CUT, "BOOLEAN"))
    result.domain = "FACE"
    if not meshes.LIVE_NORMALS:
        seam = named(SEAM, "BOOLEAN")
        result = add_node(tree, "GeometryNodeMergeByDistance", result.outputs[0], seam)
    add_node(tree, "NodeGroupOutput", result.outputs[0])
    return tree
