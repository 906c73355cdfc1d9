"""Work that waits until the user's hand is still, so that it never slows a drag."""

from functools import partial

import bpy
from bpy.types import Window

from .actions import sculpting
from .data.members import active_curve
from .tiles.created import detail
from .tiles.created.tiles import GridSurface
from .update import guides, live, quantities
from .update.evaluation import Evaluation, Outcome

_SOON, _LATER = 0.02, 0.25

#: Each terrain's outcome at the last tick, by its root's `session_uid`.
_seen: dict[int, Outcome] = {}
#: The sculpting meshes that were in Sculpt Mode at the last tick.
_sculpting: set[int] = set()


def _tick() -> float:
    windows = bpy.context.window_manager.windows
    if live.watch.rendering or any(_in_hand(window) for window in windows):
        return _LATER
    last, busy = _seen.copy(), False
    _seen.clear()
    for window in windows:
        for terrain in list(live.terrains_in(window.scene)):
            uid = terrain.root.session_uid
            _seen[uid] = terrain.outcome
            with bpy.context.temp_override(window=window):
                live.reporting(terrain, partial(_finish_sculpting, terrain))
                if last.get(uid) is terrain.outcome:
                    live.reporting(terrain, partial(_catch_up, terrain, window))
            busy |= bool(terrain.surface and not terrain.pending and terrain.surface.unshaded())
    return _SOON if busy else _LATER


def _in_hand(window: Window) -> bool:
    running = (operator.bl_idname for operator in window.modal_operators if operator)
    return any(name.startswith(("TRANSFORM", "EARTHWORKS", "GIZMO", "VIEW3D")) for name in running)


def _finish_sculpting(terrain: Evaluation) -> None:
    """Only leaving Sculpt Mode counts: undo also brings the mesh back, in Object Mode."""
    if obj := sculpting.open_mesh(terrain.root):
        uid = obj.session_uid
        left = uid in _sculpting and obj.mode == "OBJECT"
        (_sculpting.discard if obj.mode == "OBJECT" else _sculpting.add)(uid)
        if left:
            sculpting.finish(terrain.root)
            bpy.ops.ed.undo_push(message="Finish Sculpting")


def _catch_up(terrain: Evaluation, window: Window) -> None:
    root, surface = terrain.root, terrain.surface
    if isinstance(surface, GridSurface) and detail.follow_focus(surface, window):
        terrain.pending = True
    if terrain.pending and root.earthworks_terrain.live and not terrain.problem:
        terrain.run(window.view_layer.depsgraph)
    if terrain.pending or terrain.shade(most=1):
        return
    curve = active_curve(root)
    coloured = root.earthworks_terrain.show_cut_fill
    figures = len(terrain.outcome.figures)
    if curve:
        quantities.of(terrain, curve)
    if curve and coloured:
        guides.work_out_cut_fill(terrain, curve)
    if len(terrain.outcome.figures) > figures:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def _after_undo(*_: object) -> None:
    _sculpting.clear()


def register() -> None:
    if not bpy.app.background:
        bpy.app.timers.register(_tick, persistent=True)
        bpy.app.handlers.undo_post.append(bpy.app.handlers.persistent(_after_undo))


def unregister() -> None:
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    if _after_undo in bpy.app.handlers.undo_post:
        bpy.app.handlers.undo_post.remove(_after_undo)
    _seen.clear()
