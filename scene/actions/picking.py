"""Find the edit that a click on the terrain means, and select it."""

from collections.abc import Mapping, Sequence

import numpy as np
from bpy.types import Context, Object

from ...core.arrays import Floats
from ...core.field.grid import heights_at
from ...core.field.samples import Cloud
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.stack import stack_of
from ..data.members import activate, edit_root, surface_root, tile_root
from ..data.settings import is_editable
from ..data.transforms import transformed
from ..tiles.base import Tiles
from ..update import state
from ..update.evaluation import Evaluation
from . import selection
from .snapping import Scenery, Sight

#: A bank counts where its weight is over this.
_FAINT = 0.02


def edit_under(terrain: Evaluation, sight: Sight) -> Object | None:
    """The curve of the bridge that is seen, or of the last edit to shape the ground there."""
    tiles, outcome = terrain.tiles, terrain.outcome
    if tiles is None:
        return None
    scenery = Scenery(tiles, outcome)
    found = scenery.bridge(sight)
    if found is None and (hit := scenery.hit(sight.origin, sight.direction)) is not None:
        found = _last_at(transformed(tiles.frame.from_world, hit[None]), tiles, outcome.resolved)
    return terrain.curve_cache.curves.get(outcome.curve_of(found)) if found else None


def _last_at(point: Floats, tiles: Tiles, results: Sequence[ResolvedEdit]) -> ResolvedEdit | None:
    height, found = heights_at(tiles.ground, point).astype(np.float32), None
    for batch in stack_of(results).batches(Cloud.of(point), height):
        for grading, effect in batch.effects():
            if effect:
                before, after, weight, distance = (each[0, 0] for each in effect[1:])
                if distance == 0 or (weight > _FAINT and (after != before or not found)):
                    found = grading
    return next((each for each in results if found and each.grading is found), None)


def edits_under(context: Context, sight: Sight) -> dict[Object, Object]:
    """For each terrain's root, the edit that is seen on it, if that can be selected."""
    terrains = state.current().in_scene.get(context.scene.session_uid, ())
    found = ((each.root, edit_under(each, sight)) for each in terrains if is_editable(each.root))
    return {
        root: curve
        for root, curve in found
        if curve and not curve.hide_select
        if curve.visible_get() or selection.is_excluded(context, curve)
    }


def meant(clicked: Object | None, edits: Mapping[Object, Object]) -> Object:
    """The edit in place of a tile or a surface, or of nothing, where those cannot be selected."""
    if clicked is None:
        return next(iter(edits.values()))
    return edits.get(tile_root(clicked) or surface_root(clicked), clicked)


def select(context: Context, obj: Object, kept: list[Object], active: Object | None) -> None:
    """Select an object beside those `kept`, or take it out if it was the active one of them."""
    if selection.is_excluded(context, obj):
        # Bringing out every road that is clicked would undo what the exclusion is for.
        activate(edit_root(obj), obj)
    selection.select_only(context, [*kept, obj])
    if obj == active and obj in kept:
        obj.select_set(False)
