"""Change a terrain's size: resample it to other cells or a crop, or resize it by its root."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ....core.errors import EarthworksError
from ....core.field.grid import Grid
from ....core.geometry.region import Rect
from ...curves import facets
from ...data import palettes, patches, units
from ...data.grid_meshes import Place
from ...data.members import CURVE_TYPES, curves_of, tiles_of
from ...data.settings import edit_settings, read_options, terrain_settings, write_options
from ...data.transforms import to_blender, transform_points, world_matrix
from ...recovery.remodelled import inherit_modifiers
from ...slicing import Steps
from ...tiles.base import Tiles
from ...tiles.created import detail
from ...tiles.kinds import open_tiles
from ...update import state
from .. import queries, updates
from . import appearance, creation

#: An edit with any of these options is something built, and not a landform.
_BUILT = "protect", "wall_height", "cut_angle", "fill_angle"


def resample(
    root: Object, cell_size: queries.CellSize | None, crop: Rect | None
) -> Steps[list[str]]:
    """Put the ground on another grid. The cell size and the crop are in the terrain's frame.

    The new meshes are built on a donor terrain, so that cancelling leaves this one as it was.
    """
    with state.paused():
        terrain, tiles = yield from updates.update_fully_in_steps(root)
        tiles.take_hand_work(range(len(tiles.objects)), thorough=True)
        tiles.require_all_tiles()
        old, settings = tiles.grid, terrain_settings(root)
        window = old.window_of(crop or old.bounds)
        if min(window.shape) < 2:
            raise EarthworksError(f"The crop leaves not one cell of '{root.name}'. Move it over it")
        grid = Grid.cover(old.rect_of(window), cell_size or old.cell_size)
        palettes.require_size(grid.shape)
        paint, settled = tiles.baked, terrain.outcome.settled
        palette = yield from tiles.store_resampled(grid)
        donor = yield from creation.build_outside_scenes(
            palette, ".Resampled", settings.vertex_budget, terrain.outcome.masks
        )
        try:
            _copy_modifiers(tiles, tiles_of(donor), grid)
            notes = tiles.resample(palette, tiles_of(donor))
            terrain.forget_objects()
            detail.provide_tiles(root)
            _exchange_meshes(root, donor)
        finally:
            creation.remove_root(donor, tiles_of(donor))
        settings.region = 0, 0, 0, 0
        # These tiles are made without an update, which would grade before the curves are refined.
        resampled = open_tiles(root, None, state.current().journal)
        if paint or settled.results:
            resampled.keep_baked(paint, settled.resample(resampled.ground))
        _refine_rough_curves(resampled)
        yield from updates.refresh_in_steps(root)
        return notes


def find_bounds(tiles: Tiles, objects: Sequence[Object]) -> Rect:
    """The crop that holds the bounding boxes of some objects, in the terrain's frame."""
    boxes = [transform_points(world_matrix(obj), np.array(obj.bound_box)) for obj in objects]
    return Rect.around(transform_points(tiles.frame.from_world, np.concatenate(boxes)))


def _copy_modifiers(tiles: Tiles, new: Sequence[Object], grid: Grid) -> None:
    """Give each of the `new` tiles, which show `grid`, the modifiers of the old tiles under it."""
    for obj in new:
        if place := Place.of(obj.data, grid.shape):
            # Each old tile's bounds have a margin, by which a mere neighbour would count.
            span = grid.rect_of(place.tiling.span(place.node))
            inset = min(2 * tiles.grid.diagonal, min(span.size) / 2)
            under = sorted(tiles.find_concerned([span.grow(-inset)]))
            inherit_modifiers(obj, (tiles.objects[index] for index in under))


def _exchange_meshes(root: Object, donor: Object) -> None:
    """Give the tiles the donor's meshes. The objects stay, with all that the user set on them."""
    for obj, other in zip(tiles_of(root), tiles_of(donor), strict=True):
        old, new, name = obj.data, other.data, obj.data.name
        obj.data, other.data = new, old
        old.name = f".{name}"
        new.name = name
        if obj.modifiers.keys() != other.modifiers.keys():
            patches.remove([obj])
            obj.modifiers.clear()
            inherit_modifiers(obj, [other])


@state.paused()
def resize(
    root: Object, size: tuple[float, float] | None, heights: tuple[float, float] | None
) -> list[str]:
    """Scale a terrain about its middle, to a size on the plan and a range of heights.

    Only the objects' transforms change, so no detail is lost. The curves go along.
    """
    terrain, tiles = updates.update_fully(root)
    extent, (low, high) = tiles.extent, queries.find_height_range(tiles)
    if heights and (heights[0] >= heights[1] or low == high):
        raise EarthworksError("A height range runs from low to high, and level ground has none")
    scale, shift = np.ones(3), np.zeros(3)
    if size:
        scale[:2] = np.divide(size, extent.size)
        shift[:2] = np.add(extent[:2], extent[2:]) / 2 * (1 - scale[:2])
    if heights:
        scale[2] = (heights[1] - heights[0]) / (high - low)
        shift[2] = heights[0] - low * scale[2]
    in_frame = np.diag([*scale, 1])
    in_frame[:3, 3] = shift
    in_world = tiles.frame.to_world @ in_frame @ tiles.frame.from_world

    curves = curves_of(root)
    moved = {root, *tiles.objects, *curves}
    for obj in moved:
        if not _has_ancestor(obj, moved):
            to_parent = np.linalg.inv(world_matrix(obj) @ np.linalg.inv(obj.matrix_basis))
            obj.matrix_basis = to_blender(to_parent @ in_world @ world_matrix(obj))
    for curve in curves:
        if not curve.library:  # a stamp grows as other landforms do, by its offset alone
            edit_settings(curve).unit_height *= scale[2]
        if (height := read_options(curve)["height"]) is not None:
            write_options(curve, {"height": height * scale[2] + shift[2]})
    terrain.forget_objects()

    side = max(extent.size)
    growth = max(size) / side if size else 1.0
    appearance.resize_materials(root, side, side * growth)
    tiles = terrain.placed()
    count = _scale_edits(tiles, growth)
    _refine_rough_curves(tiles)
    updates.refresh(root)
    return [f"Scaled the sizes of {count} edit{'s' * (count != 1)}"] if count else []


def _has_ancestor(obj: Object, among: set[Object]) -> bool:
    return obj.parent is not None and (obj.parent in among or _has_ancestor(obj.parent, among))


def _scale_edits(tiles: Tiles, growth: float) -> int:
    """Scale the edits' lengths for a terrain that has grown. Return how many edits changed.

    Landforms grow with the land. What is built keeps its true size, as far as a new road would:
    on a terrain the size of a model, roads start narrower.
    """
    built_growth = queries.choose_road_width(tiles) / queries.choose_road_width(tiles, 1 / growth)
    count = 0
    for curve in curves_of(tiles.root):
        options = read_options(curve)
        is_built = options["surface"] != "ground" or any(options[name] for name in _BUILT)
        by = built_growth if is_built else growth
        if by != 1 and not curve.library:
            write_options(curve, units.scale_options(options, by) | {"height": options["height"]})
            count += 1
    return count


def _refine_rough_curves(tiles: Tiles) -> None:
    """Raise the resolution of the rough curves that Earthworks made, to suit the new cells."""
    for curve in curves_of(tiles.root):
        stored = edit_settings(curve)
        if stored.owned and stored.roughness and curve.type in CURVE_TYPES and not curve.library:
            facets.refine(curve, max(tiles.grid.cell_size))
