"""Split into Tiles and Join Tiles.

Both go through a temporary Geometry Nodes tree, which carries UVs, materials, vertex groups and
every other attribute along.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy
import numpy as np
from bpy.types import Mesh, NodeTree, Object
from mathutils import Matrix

from ....core.arrays import Indices
from ....core.errors import EarthworksError
from ....core.field.tiling import MOST_TILES
from ...data import meshes, paintwork, patches
from ...data.members import collection_of, set_members
from ...data.node_trees import add_node, feed, new_geometry_tree
from ...data.settings import terrain_settings
from ...data.transforms import to_blender, world_matrix
from ...data.vertex_groups import restore_groups
from ...recovery.duplicates import make_piece
from ...recovery.remodelled import inherit_modifiers
from ...tiles.adopted import handover
from ...tiles.base import Tiles
from ...update import state
from .. import updates

_PART = "earthworks_part"
#: A tile of about this many vertices is quick to write, and few enough tiles are needed.
_VERTICES_PER_TILE = 20_000


def require_faces(obj: Object) -> None:
    if len(obj.data.polygons) < 2 and not any(each.show_viewport for each in obj.modifiers):
        raise EarthworksError(f"'{obj.name}' has too few faces to split. Subdivide it first")


@state.paused()
def split(root: Object, across: int | None) -> list[str]:
    """Replace an adopted terrain's one mesh with tiles, `across` along its longer side.

    The mesh is given back, and hidden. Return notes for the user.
    """
    terrain, tiles = updates.update_fully(root)
    tiles.require_all_tiles()
    if tiles.is_grid or len(tiles.objects) > 1:
        raise EarthworksError(f"'{root.name}' is in tiles already")
    (source,) = tiles.objects
    require_faces(source)
    patches.remove([source])
    objects = []
    for number, mesh in enumerate(_split_mesh(source.data, across), 1):
        tile = source.copy()
        tile.data = mesh
        tile.name = mesh.name = f"{source.name[:48]} Tile {number:03}"
        make_piece(tile)
        meshes.claim_masks(mesh, meshes.owned_masks(source.data))
        meshes.note_colours(mesh, meshes.read_colours(source.data))
        for collection in source.users_collection:
            collection.objects.link(tile)
        objects.append(tile)
    terrain.forget_objects()
    notes = handover.give_back_hidden(source, root)
    set_members(terrain_settings(root).tiles, objects)
    updates.refresh(root)
    return [f"Split into {len(objects)} tiles. '{source.name}' is kept, hidden", *notes]


def _number_faces(mesh: Mesh, across: int | None) -> Indices:
    """For each face, the cell of a grid over the mesh that its centre lies in."""
    centres = meshes.gather(mesh.polygons, "center", 3)[:, :2]
    size = np.maximum(np.ptp(centres, axis=0), 1e-30)
    if across is None:
        count = min(len(mesh.vertices) / _VERTICES_PER_TILE, MOST_TILES)
        across = max(round(math.sqrt(count * size.max() / max(size.min(), size.max() / 16))), 2)
    counts = np.maximum(np.rint(size / size.max() * across), 1)
    cells = np.minimum((centres - centres.min(axis=0)) / size * counts, counts - 1).astype(np.intp)
    return np.asarray(cells[:, 1] * int(counts[0]) + cells[:, 0])


def _split_mesh(mesh: Mesh, across: int | None) -> list[Mesh]:
    numbers, source, pieces = _number_faces(mesh, across), mesh.copy(), []
    meshes.write(source, _PART, numbers, "INT", "FACE")
    try:
        with _temporary_nodes([source]) as (tree, (obj,)):
            number = add_node(tree, "GeometryNodeInputNamedAttribute", _PART).outputs[0]
            wanted = add_node(tree, "ShaderNodeMath", number, 0.0, 0.5, operation="COMPARE")
            whole = add_node(tree, "NodeGroupInput").outputs[0]
            separate = add_node(
                tree, "GeometryNodeSeparateGeometry", whole, wanted.outputs[0], domain="FACE"
            )
            add_node(tree, "NodeGroupOutput", separate.outputs[0])
            for each in np.unique(numbers).tolist():
                feed(wanted, {1: each})
                pieces.append(meshes.copy_evaluated(obj))
    finally:
        bpy.data.meshes.remove(source)
    for piece in pieces:
        meshes.remove(piece, _PART)
        # Generated texture coordinates stay as they were on the whole.
        piece.use_auto_texspace = False
        piece.texspace_location, piece.texspace_size = mesh.texspace_location, mesh.texspace_size
    return pieces


def join(root: Object) -> Object:
    """A welded copy of the graded terrain, which is no part of the terrain."""
    _, tiles = updates.update_fully(root)
    if tiles.has_levels:
        raise EarthworksError(
            f"'{root.name}' has levels of detail, which do not weld. Raise its vertex budget, "
            "resample it, or export a heightmap"
        )
    obj = weld(tiles.objects, f"{root.name[:55]} Joined", weld_distance(tiles), with_patches=True)
    if tiles.is_grid:
        meshes.delete_loose_vertices(obj.data)  # those of the voids
    collection_of(root).objects.link(obj)
    inherit_modifiers(obj, tiles.objects)
    return obj


def weld_distance(tiles: Tiles) -> float:
    """The distance within which the border vertices of tiles are one."""
    return 4e-6 * float(np.abs(np.subtract(tiles.extent, tiles.frame.offset * 2)).max())


def weld(tiles: Sequence[Object], name: str, distance: float, *, with_patches: bool) -> Object:
    """One copy of some tiles, in no collection, with border vertices within `distance` merged."""
    tiles = [obj for obj in tiles if meshes.has_faces(obj.data)]
    if not tiles:
        raise EarthworksError("The tiles have no faces to join")
    first, *others = (to_blender(world_matrix(obj)) for obj in tiles)
    patched = filter(patches.patch_of, tiles if with_patches else ())
    cut = {obj: patches.copy_patched_mesh(obj) for obj in patched}
    with _temporary_nodes([cut.get(obj, obj.data) for obj in tiles]) as (tree, objects):
        for obj, matrix in zip(objects[1:], others, strict=True):
            # Through a parent's inverse, the matrix keeps a shear that its channels would drop.
            obj.parent = objects[0]
            obj.matrix_parent_inverse = Matrix() if matrix == first else first.inverted() @ matrix
        _build_weld(tree, objects[1:], distance / max(first.to_scale()))
        mesh = meshes.copy_evaluated(objects[0])
    bpy.data.batch_remove(cut.values())
    meshes.make_plain(mesh)
    if not cut:  # the thin triangles of a patch need their own normals
        meshes.clear_normals(mesh)
    result = bpy.data.objects.new(name, mesh)
    mesh.name, result.matrix_world = name, first
    restore_groups(result, dict.fromkeys(it.name for obj in tiles for it in obj.vertex_groups))
    paintwork.set_active(mesh, paintwork.read_active(tiles[0].data))
    return result


def _build_weld(tree: NodeTree, others: Sequence[Object], distance: float) -> None:
    """Have a tree join other objects to its own, and merge the vertices on their open borders."""
    parts = [add_node(tree, "NodeGroupInput").outputs[0]]
    for obj in others:
        info = add_node(tree, "GeometryNodeObjectInfo", obj, transform_space="RELATIVE")
        parts.append(info.outputs["Geometry"])
    joined = add_node(tree, "GeometryNodeJoinGeometry")
    for part in reversed(parts):
        tree.links.new(part, joined.inputs[0])
    face_count = add_node(tree, "GeometryNodeInputMeshEdgeNeighbors").outputs[0]
    is_open = add_node(tree, "ShaderNodeMath", face_count, 1.5, operation="LESS_THAN")
    border = add_node(tree, "GeometryNodeFieldOnDomain", domain="EDGE", data_type="BOOLEAN")
    tree.links.new(is_open.outputs[0], border.inputs[0])
    merge = add_node(tree, "GeometryNodeMergeByDistance", joined.outputs[0], border.outputs[0])
    feed(merge, {"Distance": distance})
    add_node(tree, "NodeGroupOutput", merge.outputs[0])


@contextmanager
def _temporary_nodes(inputs: Sequence[Mesh]) -> Iterator[tuple[NodeTree, list[Object]]]:
    """A node tree, and bare objects for some meshes, of which the first shows the tree's result."""
    tree = new_geometry_tree("Earthworks")
    objects = [bpy.data.objects.new("Earthworks", mesh) for mesh in inputs]
    try:
        modifier: bpy.types.NodesModifier = objects[0].modifiers.new("Earthworks", "NODES")
        modifier.node_group = tree
        bpy.context.scene.collection.objects.link(objects[0])
        yield tree, objects
    finally:
        bpy.data.batch_remove([tree, *objects])
