"""A timer for the work that waits until the user's hand is still, so that it never slows a drag.

Each tick does one short piece of the most urgent work: the exact update behind a draft, then slow
normals, then the active edit's figures, and last whatever would make the next drag start sooner.
"""

from collections.abc import Sequence
from functools import partial

import bpy
from bpy.types import Object, Window

from .actions import selection
from .actions.terrain import sculpt
from .data import shape_widget
from .data.members import active_curve
from .data.settings import is_editable, terrain_settings
from .slicing import Steps, advance
from .update import draping, guides, handlers, main_thread, pacing, quantities, state, warming
from .update.live_terrain import LiveTerrain

#: Seconds until the next tick: with work left, while an edit is changing, and otherwise.
_AT_ONCE, _SOON, _LATER = 0.001, 0.05, 0.2


def tick() -> float:
    if state.current().rendering:
        return _LATER
    idle = state.current().idle
    idle.seconds_to_next_tick = _LATER
    is_compiling = warming.is_busy()
    if is_compiling or idle.was_compiling:  # to show the progress, and its end
        _redraw(*bpy.context.window_manager.windows)
    idle.was_compiling = is_compiling
    if not is_compiling:
        main_thread.run(_work)
    return idle.seconds_to_next_tick


def wake() -> None:
    """Have the next tick come at once."""
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
        register()


def _work() -> None:
    windows, idle = bpy.context.window_manager.windows, state.current().idle
    last_outcomes, idle.outcomes = idle.outcomes, {}
    is_dragging = any(_is_a_drag(each.bl_idname) for each in draping.running_operators())
    if windows:
        _follow_widget(windows)
        draping.let_go()
    for window in windows:
        for terrain in list(handlers.terrains_in(window.scene)):
            uid, run = terrain.root.session_uid, partial(handlers.run_and_report, terrain)
            idle.outcomes[uid] = terrain.outcome
            with bpy.context.temp_override(window=window):
                if terrain.draft:
                    run(partial(_finish_draft, terrain, window))
                elif last_outcomes.get(uid) is not terrain.outcome:
                    _tick_within(_SOON)
                elif not is_dragging:
                    run(partial(_finish_sculpting, terrain))
                    run(partial(_catch_up, terrain, window))


def _tick_within(seconds: float) -> None:
    idle = state.current().idle
    idle.seconds_to_next_tick = min(idle.seconds_to_next_tick, seconds)


def _is_a_drag(operator: str) -> bool:
    """Only our operators count, and Blender's own. Other add-ons keep theirs running for hours."""
    if bpy.types.Operator.bl_rna_get_subclass_py(operator):
        return operator.startswith("EARTHWORKS_OT_")
    return operator.startswith(("TRANSFORM_OT_", "GIZMOGROUP_OT_", "VIEW3D_OT_"))


def _follow_widget(windows: Sequence[Window]) -> None:
    """Keep the bank shape's widget and the active edit alike."""
    with bpy.context.temp_override(window=windows[0]):
        root, curve = selection.find_root(bpy.context), selection.find_curve(bpy.context)
    shown_before = shape_widget.read_shown()
    if change := shape_widget.follow(curve if root and is_editable(root) else None):
        state.current().idle.widget_change = change
    if shape_widget.read_shown() != shown_before:
        _redraw(*windows)


def _finish_draft(terrain: LiveTerrain, window: Window) -> None:
    pacing.finish_slice(terrain, window.view_layer)
    pacing.keep_handler_called()
    _tick_within(_AT_ONCE if terrain.draft and terrain.draft.exact_update else _SOON)
    if not terrain.draft:
        _redraw(window)


def _finish_sculpting(terrain: LiveTerrain) -> None:
    """Write the sculpted mesh back to the tiles when the user leaves Sculpt Mode.

    Finding the mesh in Object Mode is not enough, since an undo also brings it back so.
    """
    if obj := terrain_settings(terrain.root).sculpt:
        in_sculpt_mode = state.current().idle.in_sculpt_mode
        if obj.mode != "OBJECT":
            in_sculpt_mode.add(obj.session_uid)
        elif obj.session_uid in in_sculpt_mode:
            in_sculpt_mode.remove(obj.session_uid)
            sculpt.finish(terrain.root)
            bpy.ops.ed.undo_push(message="Finish Sculpting")


def _catch_up(terrain: LiveTerrain, window: Window) -> None:
    if terrain.tiles and terrain.tiles.follow_focus(window):
        terrain.changes.request_update()
    if terrain.pending and terrain_settings(terrain.root).live and not terrain.problem:
        terrain.run(window.view_layer.depsgraph)
    if terrain.pending:
        return
    if (
        terrain.shade(most=1)
        or not _measure_a_slice(terrain)
        or (terrain.tiles and not advance(terrain.surfaces.prepare(), pacing.SLICE))
        or warming.load_one()
    ):
        _tick_within(_AT_ONCE)


def _measure_a_slice(terrain: LiveTerrain) -> bool:
    """Go on with the active edit's figures. Return whether they are all done."""
    if not (curve := active_curve(terrain.root)):
        return True
    measuring, uid = state.current().idle.measuring, terrain.root.session_uid
    wanted = terrain.outcome, curve.session_uid, terrain_settings(terrain.root).show_cut_fill
    if uid not in measuring or measuring[uid][0] != wanted:
        measuring[uid] = wanted, _measure(terrain, curve)
    return advance(measuring[uid][1], pacing.SLICE)


def _measure(terrain: LiveTerrain, curve: Object) -> Steps[None]:
    """Work out what the overlay and the panel show of an edit."""
    if not guides.known(terrain, curve):
        yield from guides.work_out(terrain, curve)
        _redraw(bpy.context.window)
    if not quantities.known(terrain, curve):
        yield from quantities.work_out(terrain, curve)
    if terrain_settings(terrain.root).show_cut_fill and not guides.cut_fill(terrain, curve):
        yield from guides.work_out_cut_fill(terrain, curve)
    _redraw(bpy.context.window)


def _redraw(*windows: Window) -> None:
    for area in (area for window in windows for area in window.screen.areas):
        if area.type == "VIEW_3D":
            area.tag_redraw()


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(tick, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
        shape_widget.remove()
