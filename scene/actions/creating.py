"""Make a terrain from a heightfield, and delete one."""

import bpy
import numpy as np
from bpy.types import Object, Palette

from ...core.apply.layers import Brush
from ...core.apply.masks import NO_MASKS, Masks
from ...core.apply.stack import Stack
from ...core.checks import require_text
from ...core.errors import EarthworksError
from ...core.geometry.region import NOTHING
from ...core.progress import Stage
from ...core.terrain.heightfield import Heightfield
from ...formats.migration import FORMAT_VERSION
from ..data import ground, patches, units
from ..data.members import tiles_of
from ..data.settings import LEAST_BUDGET
from ..data.transforms import unparent
from ..materials.ground import GROUP_NODES, is_ours, new_ground
from ..materials.nodes import new_material
from ..slicing import Steps
from ..tiles.base import UNSHADED
from ..tiles.created import detail
from ..tiles.created.tiles import CreatedTiles
from ..update import live, state

EARTH = 0.36, 0.33, 0.26


def new_root(name: str, collection: bpy.types.Collection) -> Object:
    root = bpy.data.objects.new(name, None)
    root.earthworks_terrain.version = FORMAT_VERSION
    if not collection.is_embedded_data:  # nothing may point to a scene's own collection
        root.earthworks_terrain.collection = collection
    collection.objects.link(root)
    live.restructured()
    return root


def create(
    field: Heightfield, name: str, vertex_budget: int | None = None, *, painted: bool = False
) -> Steps[Object]:
    """Return the root of a new terrain in the current scene: plain, or with its layers shown."""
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
    masks = Masks.of(Stack(), standard=False, brush=Brush.suiting(field.grid) if painted else None)
    root = yield from outside_scenes(ground.store(field), name, vertex_budget, masks)
    side, metre = max(field.grid.bounds.size), 1 / units.metres_in(bpy.context.scene)
    root.empty_display_size, root.earthworks_terrain.layers = side / 50, painted
    material = new_ground(name, field.grid, metre) if painted else new_material(name, EARTH, 0.9)[0]
    for obj in tiles_of(root):
        obj.data.materials.append(material)
    bpy.context.scene.collection.children.link(root.earthworks_terrain.collection)
    live.restructured()
    state.evaluation_of(root).update_now()
    return root


def outside_scenes(
    palette: Palette, name: str, vertex_budget: int | None, masks: Masks = NO_MASKS
) -> Steps[Object]:
    """Make a terrain whose collection is in no scene. If the job is closed, the palette goes."""
    collection = bpy.data.collections.new(name)
    root = new_root(name, collection)
    try:
        root.earthworks_terrain.ground = palette
        if vertex_budget is not None:
            root.earthworks_terrain.vertex_budget = vertex_budget
        detail.provide_tiles(root, collection)
        yield from detail.laying_out(root)
        yield from _showing_ground(CreatedTiles(root, None, state.current().journal), masks)
    except BaseException:
        remove_root(root, tiles_of(root))
        raise
    return root


def _showing_ground(tiles: CreatedTiles, masks: Masks) -> Steps[None]:
    """Finish new tiles. Their fingerprints tell the first update to leave them alone."""
    for index, obj in enumerate(tiles.objects):
        tiles.unwritten.add(index)
        tiles.write([index], Stack(), NOTHING, masks)
        if UNSHADED in obj.data:
            tiles.shade(index, Stack())
        yield Stage("Shading tiles", (index + 1) / len(tiles.objects))


def remove_root(root: Object, doomed: list[Object]) -> None:
    """Remove a root and some objects, with the data that only they used."""
    settings = root.earthworks_terrain
    collection, palette, paint = settings.collection, settings.ground, settings.baked_paint
    patches.remove(doomed)
    data = {obj.data for obj in doomed}
    materials = {material for block in data for material in block.materials if material}
    nodes = (node for each in filter(is_ours, materials) for node in each.node_tree.nodes)
    groups = {node.node_tree for node in nodes if node.name in GROUP_NODES} - {None}
    for child in set(root.children) - set(doomed):
        unparent(child)
    state.current().evaluations.pop(root.session_uid, None)
    bpy.data.batch_remove([root, *doomed])
    for blocks in (data, materials, groups, list(filter(None, [palette, paint]))):
        bpy.data.batch_remove([block for block in blocks if not block.users])
    if palette is not None and collection and not (collection.all_objects or collection.children):
        bpy.data.collections.remove(collection)
    live.restructured()
