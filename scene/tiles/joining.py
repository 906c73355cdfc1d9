"""Join tiles into one mesh, and split a mesh into tiles.

Both go through a passing Geometry Nodes tree, which carries UVs, materials, vertex groups and
every other attribute along.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Mesh, Object
from mathutils import Matrix

from ...core.errors import EarthworksError
from ...core.field.tiling import MOST_TILES
from ..data import meshes, patches
from ..data.geometry_nodes import add_node, new_tree
from ..data.transforms import world_matrix
from . import paintwork

_PART = "earthworks_part"
#: A tile of about this many vertices is quick to write, and few enough tiles are needed.
_VERTICES_PER_TILE = 20_000


@contextmanager
def _workshop(meshes_in: Sequence[Mesh]) -> Iterator[tuple[Any, list[Object]]]:
    """A node tree, and bare objects for some meshes, of which the first shows the tree's result."""
    tree = new_tree("Earthworks")
    objects = [bpy.data.objects.new("Earthworks", mesh) for mesh in meshes_in]
    try:
        objects[0].modifiers.new("Earthworks", "NODES").node_group = tree
        bpy.context.scene.collection.objects.link(objects[0])
        yield tree, objects
    finally:
        bpy.data.batch_remove([tree, *objects])


def joined(tiles: Sequence[Object], name: str, near: float, *, sharp: bool = False) -> Object:
    """One welded copy of some tiles, in no collection. Border vertices within `near` are merged.

    If it is `sharp`, it has their patches.
    """
    tiles = [obj for obj in tiles if meshes.has_faces(obj.data)]
    if not tiles:
        raise EarthworksError("The tiles have no faces to join")
    place = Matrix(world_matrix(tiles[0]).tolist())
    made = {obj: patches.shown_mesh(obj) for obj in tiles if sharp and patches.patch_of(obj)}
    with _workshop([made.get(obj, obj.data) for obj in tiles]) as (tree, objects):
        parts = [add_node(tree, "NodeGroupInput").outputs[0]]
        for tile, obj in zip(tiles[1:], objects[1:], strict=True):
            # Through a parent's inverse, the matrix keeps a shear that its channels would drop.
            obj.parent = objects[0]
            own = Matrix(world_matrix(tile).tolist())
            obj.matrix_parent_inverse = Matrix() if own == place else place.inverted() @ own
            info = add_node(tree, "GeometryNodeObjectInfo", obj)
            info.transform_space = "RELATIVE"
            parts.append(info.outputs["Geometry"])
        join = add_node(tree, "GeometryNodeJoinGeometry")
        for part in reversed(parts):
            tree.links.new(part, join.inputs[0])
        faces = add_node(tree, "GeometryNodeInputMeshEdgeNeighbors").outputs[0]
        single = add_node(tree, "ShaderNodeMath", faces, 1.5)
        single.operation = "LESS_THAN"
        border = add_node(tree, "GeometryNodeFieldOnDomain")
        border.domain, border.data_type = "EDGE", "BOOLEAN"
        tree.links.new(single.outputs[0], border.inputs[0])
        merge = add_node(tree, "GeometryNodeMergeByDistance", join.outputs[0], border.outputs[0])
        merge.inputs["Distance"].default_value = near / max(place.to_scale())
        add_node(tree, "NodeGroupOutput", merge.outputs[0])
        mesh = meshes.evaluated(objects[0])
    bpy.data.batch_remove(made.values())
    meshes.make_plain(mesh)
    if not made:  # the thin triangles of a patch need their own
        meshes.clear_normals(mesh)
    result = bpy.data.objects.new(name, mesh)
    mesh.name, result.matrix_world = name, place
    for group in dict.fromkeys(group.name for obj in tiles for group in obj.vertex_groups):
        if meshes.on_points(mesh)(group):  # as Blender 4.2 leaves them
            weights = meshes.read(mesh, group)
            meshes.remove(mesh, group)
            meshes.write_group(result, group, weights)
    paintwork.choose(mesh, paintwork.choices_of(tiles[0].data))
    return result


def parts_of(mesh: Mesh, across: int | None) -> Iterator[Mesh]:
    """Cut a mesh between its faces into a grid of meshes, `across` along its longer side."""
    centres = meshes.gather(mesh.polygons, "center", 3)[:, :2]
    size = np.maximum(np.ptp(centres, axis=0), 1e-30)
    if across is None:
        count = min(len(mesh.vertices) / _VERTICES_PER_TILE, MOST_TILES)
        across = max(round(math.sqrt(count * size.max() / max(size.min(), size.max() / 16))), 2)
    counts = np.maximum(np.rint(size / size.max() * across), 1)
    place = np.minimum((centres - centres.min(axis=0)) / size * counts, counts - 1).astype(np.int32)
    part = place[:, 1] * int(counts[0]) + place[:, 0]
    source = mesh.copy()
    meshes.write(source, _PART, part, "INT", "FACE")
    try:
        with _workshop([source]) as (tree, (obj,)):
            number = add_node(tree, "GeometryNodeInputNamedAttribute", _PART).outputs[0]
            wanted = add_node(tree, "ShaderNodeMath", number, 0.0, 0.5)
            wanted.operation = "COMPARE"
            whole = add_node(tree, "NodeGroupInput").outputs[0]
            separate = add_node(tree, "GeometryNodeSeparateGeometry", whole, wanted.outputs[0])
            separate.domain = "FACE"
            add_node(tree, "NodeGroupOutput", separate.outputs[0])
            for each in np.unique(part).tolist():
                wanted.inputs[1].default_value = each
                piece = meshes.evaluated(obj)
                meshes.remove(piece, _PART)
                # Generated texture coordinates stay as they were on the whole.
                piece.use_auto_texspace = False
                piece.texspace_location = mesh.texspace_location
                piece.texspace_size = mesh.texspace_size
                yield piece
    finally:
        bpy.data.meshes.remove(source)
