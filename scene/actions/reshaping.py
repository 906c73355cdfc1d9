"""Change a terrain as a whole: bake, resample, resize, release and delete."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.field.grid import Grid
from ...core.geometry.rect import Rect
from ...core.geometry.region import NOTHING
from ...core.progress import Stage
from ...core.terrain.frozen import Frozen
from ...core.terrain.painting import baking
from ..data import ground, meshes, patches
from ..data.members import curves_of, tiles_of
from ..data.settings import read_options, write_options
from ..data.transforms import world_matrix
from ..slicing import Steps, finish, sliced
from ..tiles.adopted import handover
from ..tiles.base import Tiles
from ..tiles.created import detail
from ..tiles.created.layout import Place
from ..tiles.created.tiles import CreatedTiles
from ..tiles.keeping import inherit_modifiers
from ..update import state
from ..update.evaluation import Evaluation
from ..update.outcome import Outcome
from . import creating, painting, sculpting, sizing, stacking, surfacing, waiting

EVERYWHERE = Rect(-np.inf, -np.inf, np.inf, np.inf)


def whole(root: Object) -> tuple[Evaluation, Tiles]:
    """A terrain brought up to date, with all its hand work taken into the ground."""
    _require_not_sculpted(root)
    terrain = state.evaluation_of(root)
    return terrain, terrain.update_now(within=EVERYWHERE)


def making_whole(root: Object) -> Steps[tuple[Evaluation, Tiles]]:
    """`whole`, with what may be long done in steps first."""
    _require_not_sculpted(root)
    yield from waiting.updating(state.evaluation_of(root))
    return whole(root)


def _require_not_sculpted(root: Object) -> None:
    if sculpting.open_mesh(root):
        raise EarthworksError(f"'{root.name}' is open for sculpting. Finish that first")


def refresh(root: Object) -> None:
    """Update a terrain whose data has been changed other than by the live update."""
    terrain = state.evaluation_of(root)
    terrain.forget_objects()
    terrain.update_now()
    terrain.shade()


def _refreshing(root: Object) -> Steps[None]:
    """`refresh`, as the end of a job that has committed."""
    terrain = state.evaluation_of(root)
    terrain.forget_objects()
    yield from waiting.updating(terrain, committed=True)
    yield from waiting.shading(terrain)


def bake(root: Object) -> Steps[int]:
    """Make the edits a part of the ground, and return how many. Muted and broken ones stay."""
    with state.paused():
        terrain, tiles = yield from making_whole(root)
        tiles.require_all_tiles()
        outcome = terrain.outcome
        curves = [curve for curve in curves_of(root) if outcome.of(curve)]
        if not curves:
            return 0
        if outcome.frozen or _has_sharp_edits(outcome):
            yield Stage("Baking")
            earlier = outcome.settled.frozen
            frozen = Frozen.of(outcome.resolved[outcome.frozen :], tiles.ground, earlier)
            tiles.keep_baked(tiles.baked, [*earlier, frozen])
        else:
            paint = yield from sliced(baking, tiles.ground, outcome.stack, tiles.baked)
            yield from tiles.bake(outcome.stack)
            if paint.swatches or tiles.baked:
                tiles.keep_baked(paint, ())
            _show_no_edits(terrain, tiles)
        stacking.remove(root, curves)
        yield from _refreshing(root)
        return len(curves)


def _has_sharp_edits(outcome: Outcome) -> bool:
    """Whether it shows, or exports, more than its samples can hold."""
    edits = (each.edit for each in outcome.resolved)
    is_built = any(each.surface != "ground" or each.wall_height for each in edits)
    return is_built or bool(outcome.sharp and outcome.sharp.shown.cutting)


def _show_no_edits(terrain: Evaluation, tiles: Tiles) -> None:
    """Baked tiles have their heights already, and need only lose their masks."""
    had_masks = bool(terrain.outcome.masks)
    terrain.outcome = bare = Outcome([], {}, tiles)
    if bare.masks.brush or bare.masks.baked:
        return  # they are not all zeros, so the next update writes them
    for obj in tiles.objects if had_masks else ():
        meshes.keep_masks(obj.data, ())
        meshes.keep_masks(obj.data, bare.masks.names)
        obj.data.update()
    tiles.store_fingerprints(range(len(tiles.objects)), bare.stack, bare.masks)


def resample(
    root: Object, cell_size: tuple[float, float] | None, crop: Rect | None
) -> Steps[list[str]]:
    """Put the ground on another grid, given in the terrain's frame. Return what to tell."""
    with state.paused():
        terrain, tiles = yield from making_whole(root)
        tiles.take_hand_work(range(len(tiles.objects)), thorough=True)
        tiles.require_all_tiles()
        old, settings = tiles.grid, root.earthworks_terrain
        window = old.window_of(crop or old.bounds)
        if min(window.shape) < 2:
            raise EarthworksError(f"The crop leaves not one cell of '{root.name}'. Move it over it")
        grid = Grid.covering(old.rect_of(window), cell_size or old.cell_size)
        ground.require_size(grid.shape)
        paint, settled = tiles.baked, terrain.outcome.settled
        palette = yield from tiles.resampled(grid)
        donor = yield from creating.outside_scenes(
            palette, ".Resampled", settings.vertex_budget, terrain.outcome.masks
        )
        try:
            new = tiles_of(donor)
            _hand_modifiers_on(tiles, new, grid)
            notes = tiles.resample(palette, new)
            terrain.forget_objects()
            detail.provide_tiles(root)
            _exchange_meshes(root, donor)
        finally:
            creating.remove_root(donor, tiles_of(donor))
        settings.region = 0, 0, 0, 0
        # The edits' sizes come first, or the terrain would be graded twice.
        placed = CreatedTiles(root, None, state.current().journal)
        if paint or settled.results:
            placed.keep_baked(paint, settled.resampled(placed.ground))
        notes += sizing.choose_again(placed)
        yield from _refreshing(root)
        return notes


def _exchange_meshes(root: Object, donor: Object) -> None:
    """The tiles' objects stay, with all that the user has set on them."""
    for obj, other in zip(tiles_of(root), tiles_of(donor), strict=True):
        old, new, name = obj.data, other.data, obj.data.name
        obj.data, other.data = new, old
        old.name = f".{name}"
        new.name = name
        if obj.modifiers.keys() != other.modifiers.keys():
            patches.remove([obj])
            obj.modifiers.clear()
            inherit_modifiers(obj, [other])


def _hand_modifiers_on(tiles: Tiles, new: Sequence[Object], grid: Grid) -> None:
    """Give each of the new tiles, which show `grid`, the modifiers of those that it replaces."""
    for obj in new:
        if place := Place.of(obj.data, grid.shape):
            # Each tile's bounds have a margin, and its neighbours are not to count.
            span = grid.rect_of(place.tiling.span(place.node))
            inset = min(2 * tiles.grid.diagonal, min(span.size) / 2)
            under = sorted(tiles.meeting([span.grown(-inset)]))
            inherit_modifiers(obj, (tiles.objects[index] for index in under))


def height_range(tiles: Tiles) -> tuple[float, float]:
    """The ground's lowest and highest."""
    low = high = np.nan
    for heights in map(tiles.ground.read, tiles.grid.whole.pieces()):
        low = np.fmin(low, np.fmin.reduce(heights, axis=None))
        high = np.fmax(high, np.fmax.reduce(heights, axis=None))
    return float(low), float(high)


@state.paused()
def resize(
    root: Object, size: tuple[float, float] | None, heights: tuple[float, float] | None
) -> list[str]:
    """Scale a terrain about its middle by its root, which loses nothing. Its curves go along."""
    _, tiles = whole(root)
    extent, (low, high) = tiles.extent, height_range(tiles)
    if heights and (heights[0] >= heights[1] or low == high):
        raise EarthworksError("A height range runs from low to high, and level ground has none")
    stretch = np.eye(4)
    if size:
        middle = np.add(extent[:2], extent[2:]) / 2
        scale = np.divide(size, extent.size)
        stretch[[0, 1], [0, 1]], stretch[:2, 3] = scale, middle * (1 - scale)
    if heights:
        stretch[2, 2] = (heights[1] - heights[0]) / (high - low)
        stretch[2, 3] = heights[0] - low * stretch[2, 2]
    change = tiles.frame.to_world @ stretch @ tiles.frame.from_world
    curves = curves_of(root)
    moved = {root, *tiles.objects, *curves}
    for obj in moved:
        if not _has_ancestor(obj, moved):
            _transform(obj, change)
    for curve in curves:
        if (height := read_options(curve)["height"]) is not None:
            write_options(curve, {"height": height * stretch[2, 2] + stretch[2, 3]})
    state.evaluation_of(root).forget_objects()
    grown = max(size) / max(extent.size) if size else 1.0
    painting.resize_materials(root, max(extent.size), max(extent.size) * grown)
    notes = sizing.choose_again(state.evaluation_of(root).placed(), grown)
    refresh(root)
    return notes


def _has_ancestor(obj: Object, among: set[Object]) -> bool:
    return obj.parent is not None and (obj.parent in among or _has_ancestor(obj.parent, among))


def _transform(obj: Object, change: Floats) -> None:
    above = world_matrix(obj) @ np.linalg.inv(obj.matrix_basis)
    obj.matrix_basis = Matrix((np.linalg.inv(above) @ change @ world_matrix(obj)).tolist())


@state.paused()
def release(root: Object, *, keep_result: bool) -> list[str]:
    """End a terrain, and leave its meshes. A created terrain's keep the edits."""
    terrain, tiles = whole(root)
    terrain.shade()
    if not (keep_result or tiles.created):
        _fold_frozen(terrain, tiles)
    notes = tiles.release(keep_result=keep_result)
    for curve in curves_of(root):
        curve.earthworks.owned = False
    surfacing.end(root, keep=keep_result or tiles.created)
    _end(root, [])
    return notes


@state.paused()
def delete(root: Object) -> list[str]:
    """Remove what Earthworks made. The user's curves stay, and their meshes are given back."""
    tiles = tiles_of(root)
    if root.earthworks_terrain.ground:
        _end(root, [*tiles, *filter(None, [sculpting.open_mesh(root)])])
        return []
    if tiles:
        _fold_frozen(*whole(root))
    notes = [note for obj in tiles for note in handover.give_back(obj, keep_result=False)]
    _end(root, [])
    return notes


def _fold_frozen(terrain: Evaluation, tiles: Tiles) -> None:
    """Meshes that are given back keep what was baked, as far as their vertices can."""
    if stack := terrain.outcome.frozen and terrain.outcome.settled.stack:
        tiles.unwritten = set(range(len(tiles.objects)))
        tiles.write(tiles.unwritten, stack, NOTHING, terrain.outcome.masks)
        finish(tiles.bake(stack))


def _end(root: Object, doomed: list[Object]) -> None:
    surfacing.end(root, keep=False)
    stacking.remove(root, curves_of(root))
    creating.remove_root(root, doomed)
