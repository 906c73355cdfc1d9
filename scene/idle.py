"""Work that waits until the user's hand is still, so that it never slows a drag."""

from collections.abc import Sequence
from functools import partial

import bpy
from bpy.types import Object, Window

from .actions import sculpting, selection
from .data import shape_widget
from .data.members import active_curve
from .data.settings import is_editable
from .slicing import Steps
from .update import draping, guides, live, main_thread, pacing, quantities, state, tripwire, warming
from .update.evaluation import Evaluation

#: Seconds until the next tick: with work left, while an edit is changing, and otherwise.
_AT_ONCE, _SOON, _LATER = 0.001, 0.05, 0.2


def tick() -> float:
    now = state.current()
    if now.rendering:
        return _LATER
    now.next_tick = _LATER
    was_warming, now.warming = now.warming, warming.is_busy()
    if was_warming or now.warming:
        for window in bpy.context.window_manager.windows:
            _redraw(window)
    if not now.warming:
        main_thread.run(_work)
    return now.next_tick


def _work() -> None:
    windows, seen = bpy.context.window_manager.windows, state.current().idle_outcomes
    last, in_hand = seen.copy(), any(map(_in_hand, windows))
    seen.clear()
    if windows:
        _follow_widget(windows)
        draping.let_go()
    for window in windows:
        for terrain in list(live.terrains_in(window.scene)):
            uid = terrain.root.session_uid
            seen[uid] = terrain.outcome
            with bpy.context.temp_override(window=window):
                if terrain.draft:
                    live.reporting(terrain, partial(_finish_draft, terrain, window))
                elif last.get(uid) is not terrain.outcome:
                    _tick_within(_SOON)
                elif not in_hand:
                    live.reporting(terrain, partial(_finish_sculpting, terrain))
                    live.reporting(terrain, partial(_catch_up, terrain, window))


def _follow_widget(windows: Sequence[Window]) -> None:
    """Blender tells nobody when a point of a curve widget is dragged."""
    with bpy.context.temp_override(window=windows[0]):
        root, curve = selection.root(bpy.context), selection.curve(bpy.context)
    before = shape_widget.showing()
    if change := shape_widget.follow(curve if root and is_editable(root) else None):
        state.current().reshaped = change
    if shape_widget.showing() != before:
        for window in windows:
            _redraw(window)
    if shape_widget.showing():
        _tick_within(_SOON)


def _tick_within(seconds: float) -> None:
    state.current().next_tick = min(state.current().next_tick, seconds)


def _finish_draft(terrain: Evaluation, window: Window) -> None:
    pacing.finish_slice(terrain, window.view_layer)
    tripwire.arm()
    _tick_within(_AT_ONCE if terrain.job else _SOON)
    if not terrain.draft:
        _redraw(window)


def _in_hand(window: Window) -> bool:
    return any(_is_a_drag(operator.bl_idname) for operator in window.modal_operators if operator)


def _is_a_drag(name: str) -> bool:
    """Only our operators count, and Blender's own. Other add-ons keep theirs running for hours."""
    if bpy.types.Operator.bl_rna_get_subclass_py(name):
        return name.startswith("EARTHWORKS_OT_")
    return name.startswith(("TRANSFORM_OT_", "GIZMOGROUP_OT_", "VIEW3D_OT_"))


def _finish_sculpting(terrain: Evaluation) -> None:
    """Only leaving Sculpt Mode counts: undo also brings the mesh back, in Object Mode."""
    if obj := sculpting.open_mesh(terrain.root):
        uid, in_mode = obj.session_uid, state.current().in_sculpt_mode
        left = uid in in_mode and obj.mode == "OBJECT"
        (in_mode.discard if obj.mode == "OBJECT" else in_mode.add)(uid)
        if left:
            sculpting.finish(terrain.root)
            bpy.ops.ed.undo_push(message="Finish Sculpting")


def _catch_up(terrain: Evaluation, window: Window) -> None:
    root, tiles = terrain.root, terrain.tiles
    if tiles and tiles.follow_focus(window):
        terrain.pending = True
    if terrain.pending and root.earthworks_terrain.live and not terrain.problem:
        terrain.run(window.view_layer.depsgraph)
    if terrain.pending:
        return
    if (
        terrain.shade(most=1)
        or not (_figured(terrain) and _prepared(terrain))
        or warming.load_one()
    ):
        _tick_within(_AT_ONCE)


def _figured(terrain: Evaluation) -> bool:
    """Do a slice of the work on the active edit's figures. Say if it is all done."""
    if not (curve := active_curve(terrain.root)):
        return True
    wanted = terrain.outcome, curve.session_uid, terrain.root.earthworks_terrain.show_cut_fill
    if terrain.figuring is None or terrain.figuring[0] != wanted:
        terrain.figuring = wanted, _figures(terrain, curve)
    return pacing.advance(terrain.figuring[1], pacing.SLICE)


def _prepared(terrain: Evaluation) -> bool:
    return not terrain.tiles or pacing.advance(terrain.surfaces.preparing(), pacing.SLICE)


def _figures(terrain: Evaluation, curve: Object) -> Steps[None]:
    """Work out what the overlay and the panel show of an edit."""
    if not guides.known(terrain, curve):
        yield from guides.work_out(terrain, curve)
        _redraw(bpy.context.window)
    if not quantities.known(terrain, curve):
        yield from quantities.work_out(terrain, curve)
    if terrain.root.earthworks_terrain.show_cut_fill and not guides.cut_fill(terrain, curve):
        yield from guides.work_out_cut_fill(terrain, curve)
    _redraw(bpy.context.window)


def _redraw(window: Window) -> None:
    for area in window.screen.areas:
        if area.type == "VIEW_3D":
            area.tag_redraw()


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(tick, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
        shape_widget.remove()
