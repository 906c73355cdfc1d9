"""Work that waits until the user's hand is still, so that it never slows a drag."""

from functools import partial

import bpy
from bpy.types import Window

from .actions import sculpting
from .data.members import active_curve
from .update import guides, live, main_thread, quantities, state
from .update.evaluation import Evaluation

_SOON, _LATER = 0.02, 0.25


def _tick() -> float:
    windows = bpy.context.window_manager.windows
    if state.current().rendering or any(_in_hand(window) for window in windows):
        return _LATER
    main_thread.run(_work)
    terrains = (terrain for window in windows for terrain in live.terrains_in(window.scene))
    busy = any(each.tiles and not each.pending and each.tiles.unshaded() for each in terrains)
    return _SOON if busy else _LATER


def _work() -> None:
    seen = state.current().idle_outcomes
    last = seen.copy()
    seen.clear()
    for window in bpy.context.window_manager.windows:
        for terrain in list(live.terrains_in(window.scene)):
            uid = terrain.root.session_uid
            seen[uid] = terrain.outcome
            with bpy.context.temp_override(window=window):
                live.reporting(terrain, partial(_finish_sculpting, terrain))
                if last.get(uid) is terrain.outcome:
                    live.reporting(terrain, partial(_catch_up, terrain, window))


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
    if terrain.pending or terrain.shade(most=1):
        return
    if (curve := active_curve(root)) is None:
        return
    uncoloured = root.earthworks_terrain.show_cut_fill and not guides.cut_fill(terrain, curve)
    if uncoloured or not quantities.known(terrain, curve):
        quantities.of(terrain, curve)
        if uncoloured:
            guides.work_out_cut_fill(terrain, curve)
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(_tick, persistent=True)


def unregister() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
