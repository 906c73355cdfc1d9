"""Decide how a terrain follows one step of a drag in the interface, so that it keeps up.

    exactly   if the whole update fits in a frame
    drafted   if not: a coarse likeness of the dragged edits stands in for the tiles
    postponed if even that would be too slow, as for the root or a crowd of curves: nothing moves

Once the hand is still, the exact update runs in slices behind the draft, and then replaces it.
"""

import time
from typing import Any

import bpy
from bpy.types import Depsgraph, ViewLayer

from ..data.members import active_curve
from ..slicing import advance, finish
from ..tiles.base import Tiles
from . import guides, state
from .changes import Status
from .drafts import Draft
from .draping import MOST_CURVES
from .live_terrain import LiveTerrain

#: Seconds of our own work in a step of a drag, and in a slice of what follows it. The rest of
#: a frame at 60 Hz is for Blender, to take the tiles that were written and to draw.
FRAME, SLICE = 0.010, 0.008
#: Seconds more for the active edit's guides.
_GUIDES = 0.003
#: The system may hold up any step, so a draft begins only after this many in a row overrun `FRAME`.
_OVERRUNS = 3
#: But a step that has run for this many times `FRAME` is dropped for a draft at once.
_GRACE = 1.6
#: Seconds without a change after which the hand is still.
STILL = 0.15
#: How many vertices are written at once, in a step of a drag and in a slice.
_IN_FRAME, _IN_SLICE = 300_000, 70_000


@state.paused()
def follow_hand(terrain: LiveTerrain, depsgraph: Depsgraph, started: float) -> None:
    """Follow one step, on which the add-on's work `started` at that `time.perf_counter()`."""
    draft, cache = terrain.draft, terrain.curve_cache
    if draft and terrain.tiles and terrain.changes.status is Status.UPDATING:
        # Nothing of this terrain has changed, so only keep the drafted tiles hidden.
        draft.hide(terrain.tiles, depsgraph)
        return
    if draft:
        draft.exact_update = None
    moved_root = _find_moved_root(terrain, depsgraph)
    is_much = moved_root or len(cache.stale - cache.tied) > MOST_CURVES
    if is_much and (
        draft or moved_root & terrain.drags.slow or not advance(terrain.read(depsgraph), FRAME)
    ):
        _postpone(terrain, moved_root, depsgraph)
        return

    tiles = finish(terrain.read(depsgraph))
    changed = terrain.moved_curves()
    # What is dragged: the root, or the changed curves that do not merely go along, or else all.
    moved = moved_root or changed - cache.tied or changed
    if not (moved or draft):  # no drag, but an undo or hand work, say
        finish(terrain.resolve_and_write(tiles, depsgraph, _IN_FRAME))
    elif draft or not _follow_exactly(terrain, tiles, moved, depsgraph, started):
        if moved_root or len(moved | (draft.curves if draft else moved)) > MOST_CURVES:
            _postpone(terrain, moved, depsgraph)
        else:
            _follow_with_draft(terrain, tiles, moved, depsgraph)
    # The guides of a curve with very many splines wait until the hand is still.
    curve = active_curve(terrain.root)
    if curve and curve.session_uid in (terrain.draft.results if terrain.draft else moved):
        advance(guides.work_out(terrain, curve), _GUIDES)


def _find_moved_root(terrain: LiveTerrain, depsgraph: Depsgraph) -> set[int]:
    """The root's `session_uid`, if the root has moved and taken the tiles along."""
    tiles = terrain.tiles
    has_moved = terrain.changes.of_root_position and tiles and tiles.is_outdated(depsgraph)
    return {terrain.root.session_uid} if has_moved else set()


def _follow_exactly(
    terrain: LiveTerrain, tiles: Tiles, moved: set[int], depsgraph: Depsgraph, started: float
) -> bool:
    """Try the exact update, unless it is known to be slow. Return whether it came to its end."""
    drags = terrain.drags
    if moved <= drags.slow:
        return False
    if not advance(terrain.resolve_and_write(tiles, depsgraph, _IN_FRAME), _GRACE * FRAME):
        return False
    drags.overruns = drags.overruns + 1 if time.perf_counter() - started > FRAME else 0
    drags.slow = moved if drags.overruns >= _OVERRUNS else set()
    return True


def _follow_with_draft(
    terrain: LiveTerrain, tiles: Tiles, moved: set[int], depsgraph: Depsgraph
) -> None:
    draft = terrain.draft = terrain.draft or Draft()
    behind = terrain.tracker.backlog.indices | terrain.sharp_ground.dirty_tiles
    changed = draft.update(tiles, terrain.outcome, behind, terrain.curve_cache, moved, depsgraph)
    dragged = [result for results in draft.results.values() for result in results]
    draft.hidden_surfaces |= terrain.surfaces.find_concerned(changed, dragged)
    draft.hide(tiles, depsgraph)


def _postpone(terrain: LiveTerrain, moved: set[int], depsgraph: Depsgraph) -> None:
    """Put the update off with an empty draft, so that the tiles stay as they are."""
    draft = terrain.draft = terrain.draft or Draft()
    draft.clear()
    draft.curves, draft.changed_at = moved, time.monotonic()
    terrain.changes.status = Status.UPDATING
    if terrain.tiles and terrain.root.session_uid in moved:  # which leaves the surfaces behind
        draft.hidden_surfaces = set(terrain.surfaces.uids)
        draft.hide(terrain.tiles, depsgraph)


@state.paused()
def finish_slice(terrain: LiveTerrain, layer: ViewLayer) -> None:
    """Do a slice of the exact update behind a draft, if the hand is still."""
    layer.update()  # so that all that Blender reports next is our own doing
    draft = terrain.draft
    if draft is None or time.monotonic() - draft.changed_at < STILL:
        return
    if draft.exact_update is None or terrain.changes.status is Status.CHANGED:
        draft.exact_update, draft.exact_seconds = terrain.steps(layer.depsgraph, _IN_SLICE), 0.0
    started = time.perf_counter()
    is_done = advance(draft.exact_update, SLICE)
    draft.exact_seconds += time.perf_counter() - started
    if is_done:
        terrain.drags.slow = draft.curves if draft.exact_seconds > FRAME else set()
        terrain.end_draft()
    with terrain.changes.ignoring_own_writes():
        layer.update()
        if terrain.draft and terrain.tiles:
            terrain.draft.hide(terrain.tiles, layer.depsgraph)
            layer.update()


def keep_handler_called() -> None:
    """While a draft is up, have a script's `view_layer.update()` reach us, to finish the ground.

    Blender calls no handler unless something is tagged. Nothing depends on the window manager, so
    tagging that costs nothing.
    """
    if _has_draft():
        bpy.context.window_manager.update_tag()


def keep_handler_called_after_redraw() -> None:
    """The event loop clears all tags just before it draws, so have a header's redraw tag again."""
    for window in bpy.context.window_manager.windows if _has_draft() else ():
        for area in (each for each in window.screen.areas if each.type == "VIEW_3D"):
            kind = "HEADER" if area.spaces[0].show_region_header else "WINDOW"
            next(region for region in area.regions if region.type == kind).tag_redraw()


def _has_draft() -> bool:
    return any(terrain.draft for terrain in state.current().terrains.values())


_draw_handlers: list[tuple[Any, str]] = []


def register() -> None:
    view = bpy.types.SpaceView3D
    for kind in () if bpy.app.background else ("HEADER", "WINDOW"):
        handler = view.draw_handler_add(keep_handler_called, (), kind, "POST_PIXEL")
        _draw_handlers.append((handler, kind))


def unregister() -> None:
    while _draw_handlers:
        bpy.types.SpaceView3D.draw_handler_remove(*_draw_handlers.pop())
