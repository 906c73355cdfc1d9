"""Make a terrain: from a heightfield, or through objects in the scene.

The tiles are built in a collection that is in no scene, and that collection is linked last. So a
job that is cancelled halfway has shown nothing, and only has to remove its own root.
"""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Collection, Object, Palette
from numpy.typing import ArrayLike

from ....core.apply.layers import Brush
from ....core.apply.masks import Masks
from ....core.apply.scheme import Scheme
from ....core.apply.stack import Stack
from ....core.arrays import Floats
from ....core.checks import require_text
from ....core.errors import EarthworksError
from ....core.field.grid import Grid
from ....core.fitting.ground import fit_ground
from ....core.fitting.scatter import NO_SEGMENTS, Scatter, split_into_segments
from ....core.geometry.lines import close_loop
from ....core.geometry.region import NOTHING
from ....core.progress import Stage
from ....core.terrain.heightfield import Heightfield
from ....formats.migration import FORMAT_VERSION
from ...curves.outlines import MeshArrays, evaluated_mesh
from ...curves.points import transform_places
from ...curves.splines import read_splines
from ...data import meshes, patches, units
from ...data.members import CURVE_TYPES, tiles_of
from ...data.meshes import UNSHADED
from ...data.palettes import store_ground
from ...data.settings import LEAST_BUDGET, terrain_settings
from ...data.transforms import unparent, world_matrix
from ...materials.ground import GROUP_NODES, is_ours, new_ground
from ...slicing import Steps, sliced
from ...tiles.created import detail
from ...tiles.kinds import kind_of, open_tiles
from ...update import handlers, state
from . import appearance, scene_map

#: The types of object that a terrain can be fitted to.
FITTED_TYPES = (*CURVE_TYPES, "MESH", "POINTCLOUD")


def create_terrain(
    field: Heightfield, name: str, vertex_budget: int | None = None, *, painted: bool = False
) -> Steps[Object]:
    """Make a terrain in the current scene, and return its root.

    A `painted` terrain shows its paint layers. Any other gets a plain material.
    """
    if not isinstance(field, Heightfield):
        raise EarthworksError(f"A terrain is made from a Heightfield, not a {type(field).__name__}")
    require_text(name, "A terrain's name")
    if vertex_budget is not None and not (
        isinstance(vertex_budget, int | np.integer) and LEAST_BUDGET <= vertex_budget < 2**31
    ):
        raise EarthworksError(
            f"vertex_budget must be a whole number from {LEAST_BUDGET:,} to 2 billion, "
            f"not {vertex_budget!r}"
        )
    metre, brush = 1 / units.metres_in(bpy.context.scene), Brush.for_grid(field.grid)
    scheme = Scheme.of((), field.grid, metre)
    masks = Masks.of(Stack(), standard=False, brush=brush if painted else None, scheme=scheme)
    root = yield from build_outside_scenes(store_ground(field), name, vertex_budget, masks)
    root.empty_display_size = max(field.grid.bounds.size) / 50
    terrain_settings(root).layers = painted
    if painted:
        material = new_ground(name, field.grid, metre)
    else:
        material = appearance.create_plain_material(name)
    for obj in tiles_of(root):
        obj.data.materials.append(material)
    bpy.context.scene.collection.children.link(terrain_settings(root).collection)
    handlers.objects_came_or_went()
    state.live_terrain_of(root).update_now()
    return root


def fit_terrain(
    objects: Sequence[Object], cell_size: ArrayLike | None, name: str, *, painted: bool = False
) -> Steps[tuple[Object, Grid]]:
    """Make a terrain through the lines and vertices of some objects. Return its root and grid."""
    with state.paused():
        bpy.context.view_layer.update()
    points: list[Floats] = [np.empty((0, 3))]
    segments: list[Floats] = [NO_SEGMENTS]
    for obj in objects:
        own_points, own_segments = _read_scatter(obj)
        points.append(transform_places(world_matrix(obj), own_points))
        segments.append(transform_places(world_matrix(obj), own_segments))
    scatter = Scatter(np.concatenate(points), np.concatenate(segments)).check()
    grid = scatter.grid(cell_size)
    field = Heightfield((yield from sliced(fit_ground, scatter, grid)), grid.cell_size, grid.origin)
    root = yield from create_terrain(field, name, painted=painted)
    scene_map.measure_stretch(root)
    return root, grid


def _read_scatter(obj: Object) -> tuple[Floats, Floats]:
    """An object's (n, 3) loose points and (m, 2, 3) segments. A mesh's loose edges are segments."""
    if not isinstance(obj, Object) or obj.type not in FITTED_TYPES:
        name = getattr(obj, "name", obj)
        raise EarthworksError(f"{name!r} is not a curve, mesh or point cloud object")
    depsgraph = bpy.context.view_layer.depsgraph
    if obj.type == "POINTCLOUD":
        return meshes.read(obj.evaluated_get(depsgraph).data, "position"), NO_SEGMENTS
    if obj.type in CURVE_TYPES:
        lines = [
            (close_loop(points) if closed else points)[:, :3]
            for points, closed in read_splines(obj, depsgraph)
        ]
        dots = (line for line in lines if len(line) == 1)
        return np.concatenate([np.empty((0, 3)), *dots]), split_into_segments(lines)
    with evaluated_mesh(obj, depsgraph) as mesh:
        vertices, _, edges = MeshArrays.of(mesh)
    return np.delete(vertices, edges.ravel(), axis=0), vertices[edges]


def build_outside_scenes(
    palette: Palette, name: str, vertex_budget: int | None, masks: Masks
) -> Steps[Object]:
    """Make a terrain of the ground in a palette, in a collection that is in no scene.

    Return its root. If the steps are closed halfway, the palette is removed with all the rest.
    """
    collection = bpy.data.collections.new(name)
    root = create_root(name, collection)
    try:
        terrain_settings(root).ground = palette
        if vertex_budget is not None:
            terrain_settings(root).vertex_budget = vertex_budget
        detail.provide_tiles(root, collection)
        yield from detail.lay_out_tiles(root)
        # Writing stores the tiles' fingerprints, which tell the first update to leave them alone.
        tiles = open_tiles(root, None, state.current().journal)
        for index, obj in enumerate(tiles.objects):
            tiles.unwritten.add(index)
            tiles.write([index], Stack(), NOTHING, masks)
            if UNSHADED in obj.data:
                tiles.shade(index, Stack())
            yield Stage("Shading tiles", (index + 1) / len(tiles.objects))
    except BaseException:
        remove_root(root, tiles_of(root))
        raise
    return root


def create_root(name: str, collection: Collection) -> Object:
    """Make the empty that holds a terrain's settings, with no tiles yet."""
    root = bpy.data.objects.new(name, None)
    terrain_settings(root).version = FORMAT_VERSION
    if not collection.is_embedded_data:  # nothing may point to a scene's own collection
        terrain_settings(root).collection = collection
    collection.objects.link(root)
    handlers.objects_came_or_went()
    return root


def remove_root(root: Object, tiles: list[Object]) -> None:
    """Remove a root and some of its tiles from the file, with the data that only they used."""
    settings = terrain_settings(root)
    collection = None if kind_of(root).can_give_back else settings.collection  # not the user's
    palettes = {settings.ground, settings.baked_paint} - {None}
    patches.remove(tiles)
    data = {obj.data for obj in tiles}
    materials = {material for block in data for material in block.materials if material}
    nodes = (node for each in filter(is_ours, materials) for node in each.node_tree.nodes)
    groups = {node.node_tree for node in nodes if node.name in GROUP_NODES} - {None}
    for child in set(root.children) - set(tiles):
        unparent(child)
    state.current().terrains.pop(root.session_uid, None)
    bpy.data.batch_remove([root, *tiles])
    for blocks in data, materials, groups, palettes:
        bpy.data.batch_remove([block for block in blocks if not block.users])
    if collection and not (collection.all_objects or collection.children):
        bpy.data.collections.remove(collection)
    handlers.objects_came_or_went()
