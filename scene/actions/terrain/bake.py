"""Bake a terrain's edits into its ground, or end the terrain by releasing or deleting it."""

from bpy.types import Object

from ....core.frozen import Frozen
from ....core.geometry.region import NOTHING
from ....core.progress import Stage
from ....core.terrain.painting import bake_paint
from ...data import meshes
from ...data.members import curves_of, tiles_of
from ...data.settings import edit_settings, terrain_settings
from ...slicing import Steps, finish, sliced
from ...tiles.adopted import handover
from ...tiles.base import Tiles
from ...tiles.kinds import kind_of
from ...update import state
from ...update.live_terrain import LiveTerrain
from ...update.outcome import Outcome
from .. import stack, updates
from . import appearance, creation


def bake(root: Object) -> Steps[int]:
    """Make the edits a part of the ground, and return how many. Muted and broken ones stay.

    If the samples can hold the result, the edits are folded into the heights. Otherwise they are
    frozen: kept beneath the stack with no curves, so that roads and walls stay sharp.
    """
    with state.paused():
        terrain, tiles = yield from updates.update_fully_in_steps(root)
        tiles.require_all_tiles()
        outcome = terrain.outcome
        curves = [curve for curve in curves_of(root) if outcome.of(curve)]
        if not curves:
            return 0
        if _fits_samples(outcome):
            paint = yield from sliced(bake_paint, tiles.ground, outcome.stack, tiles.baked)
            yield from tiles.bake(outcome.stack)
            if paint.swatches or tiles.baked:
                tiles.keep_baked(paint, ())
            _clear_masks(terrain, tiles)
        else:
            yield Stage("Baking")
            earlier = outcome.settled.frozen
            frozen = Frozen.of(outcome.resolved[outcome.frozen_count :], tiles.ground, earlier)
            tiles.keep_baked(tiles.baked, [*earlier, frozen])
        stack.remove(root, curves)
        yield from updates.refresh_in_steps(root)
        return len(curves)


def _fits_samples(outcome: Outcome) -> bool:
    """Whether the heights of the samples hold all that a terrain shows and exports."""
    edits = (each.edit for each in outcome.resolved)
    has_surfaces = any(edit.surface != "ground" or edit.wall_height for edit in edits)
    is_cut = outcome.sharp and outcome.sharp.terrain.sharp_gradings
    return not (outcome.frozen_count or has_surfaces or is_cut)


def _clear_masks(terrain: LiveTerrain, tiles: Tiles) -> None:
    """Spare the next update from writing baked tiles, which have their heights already."""
    had_masks = bool(terrain.outcome.masks)
    terrain.outcome = bare = Outcome([], {}, tiles)
    if bare.masks.brush or bare.masks.baked:
        return  # such masks are not all zeros, so the update has to write them
    if had_masks:
        for obj in tiles.objects:
            meshes.keep_masks(obj.data, ())
            meshes.keep_masks(obj.data, bare.masks.names)
            obj.data.update()
    tiles.store_fingerprints(range(len(tiles.objects)), bare.stack, bare.masks)


@state.paused()
def release(root: Object, *, keep_result: bool) -> list[str]:
    """End a terrain, and leave its meshes and curves. Created tiles always keep the result."""
    terrain, tiles = updates.update_fully(root)
    terrain.shade()
    keeps_edits = keep_result or not tiles.can_give_back
    if not keeps_edits:
        _fold_frozen_edits(terrain, tiles)
    notes = tiles.release(keep_result=keep_result)
    for curve in curves_of(root):
        edit_settings(curve).owned = False
    appearance.remove_surfaces(root, keep=keeps_edits)
    stack.remove(root, curves_of(root))
    creation.remove_root(root, [])
    return notes


@state.paused()
def delete(root: Object) -> list[str]:
    """Remove what Earthworks made. The user's curves stay, and their meshes are given back."""
    settings, tiles = terrain_settings(root), tiles_of(root)
    notes, doomed = [], []
    if not kind_of(root).can_give_back:
        doomed = [*tiles, settings.sculpt] if settings.sculpt else tiles
    elif tiles:
        _fold_frozen_edits(*updates.update_fully(root))
        notes = [note for obj in tiles for note in handover.give_back(obj, keep_result=False)]
    appearance.remove_surfaces(root, keep=False)
    stack.remove(root, curves_of(root))
    creation.remove_root(root, doomed)
    return notes


def _fold_frozen_edits(terrain: LiveTerrain, tiles: Tiles) -> None:
    """Let meshes that are to be given back keep what was baked, as far as their vertices can."""
    if frozen := terrain.outcome.frozen_count and terrain.outcome.settled.stack:
        tiles.unwritten = set(range(len(tiles.objects)))
        tiles.write(tiles.unwritten, frozen, NOTHING, terrain.outcome.masks)
        finish(tiles.bake(frozen))
