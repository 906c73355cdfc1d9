"""Follow Blender's events, and update the terrains that they concern. A drag starts here."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import bpy
from bpy.types import Depsgraph, Object, Scene

from ...core.errors import EarthworksError
from .. import migration
from ..curves.outlines import is_evaluated
from ..data import callbacks, members, shape_widget
from ..data.members import InHandError
from ..data.settings import OPTION_PROPERTIES, is_editable, terrain_settings
from ..recovery import applied_transforms, duplicates
from . import draping, main_thread, pacing, state, warming
from .curve_cache import may_move
from .live_terrain import LiveTerrain, log

#: The scene's property that carries a driver for as long as a render runs.
_RENDER_PROPERTY = "earthworks_rendered"


def terrains_in(scene: Scene) -> list[LiveTerrain]:
    """A scene's terrains. Listing them afresh also migrates old ones, and sorts out copies."""
    now = state.current()
    if (terrains := now.in_scene.get(scene.session_uid)) is None:
        migration.migrate()
        duplicates.separate_terrains()
        objects = scene.objects[:]
        roots = members.roots_in(objects)
        terrains = now.in_scene[scene.session_uid] = [state.live_terrain_of(root) for root in roots]
        for root in roots:
            now.copies.enlist(root, objects)
    return terrains


def objects_came_or_went() -> None:
    """Tell the terrains that objects have come or gone, and forget those whose roots have gone."""
    state.current().in_scene.clear()
    if terrains := state.current().terrains:
        alive = {obj.session_uid: obj for obj in bpy.data.objects if obj.type == "EMPTY"}
        for uid, terrain in list(terrains.items()):
            if uid in alive and members.is_root(alive[uid]):
                state.live_terrain_of(alive[uid]).objects_came_or_went()
            else:
                terrain.forget_objects()
                del terrains[uid]


def run_and_report(terrain: LiveTerrain, work: Callable[[], object]) -> None:
    """Do work that has no caller to raise to. A failure shows in the panel, and is logged once."""
    try:
        work()
    except Exception as error:
        is_refusal = isinstance(error, EarthworksError)
        problem = str(error) if is_refusal else f"The update failed: {error!r}"
        is_ordinary = isinstance(error, InHandError) or (is_refusal and terrain.root.library)
        if problem != terrain.problem and not is_ordinary:
            log.warning(problem, exc_info=not is_refusal)
        terrain.problem = problem
        terrain.end_draft()


# A change in the scene


def _on_depsgraph_update(scene: Scene, depsgraph: Depsgraph) -> None:
    # A script may read the tiles as soon as its update returns, and so may an exporter with a
    # depsgraph of its own. Only the user's hand can be given a draft.
    is_event = main_thread.is_from_the_interface() and main_thread.is_here()
    if _may_listen():
        by_hand = is_event and depsgraph == bpy.context.view_layer.depsgraph
        main_thread.run(partial(_after_update, scene, depsgraph, by_hand=by_hand))


def _after_update(scene: Scene, depsgraph: Depsgraph, *, by_hand: bool) -> None:
    follow_hand = partial(pacing.follow_hand, started=time.perf_counter())
    _report_changes(scene, depsgraph)
    if state.current().rendering or (by_hand and warming.is_busy()):
        return
    _follow_selection(depsgraph.view_layer.objects.active)
    if by_hand and not state.current().pause.is_on:
        draping.follow(terrains_in(scene))
    _update(scene, depsgraph, follow_hand if by_hand else LiveTerrain.run)
    pacing.keep_handler_called_after_redraw()


def _may_listen() -> bool:
    """Another thread is not held up for a file with no terrain, nor in the middle of a render."""
    now = state.current()
    return main_thread.is_here() or (bool(now.terrains) and not now.rendering)


def _report_changes(scene: Scene, depsgraph: Depsgraph) -> None:
    now = state.current()
    # Moving an object updates its collections too. Linking or unlinking one also updates the scene.
    is_relinked = depsgraph.id_type_updated("COLLECTION") and depsgraph.id_type_updated("SCENE")
    # Only the count gives away an object that was removed from another scene.
    if is_relinked or now.object_count != len(bpy.data.objects):
        now.object_count = len(bpy.data.objects)
        objects_came_or_went()
    if not terrains_in(scene) and not now.terrains:
        return
    for terrain in terrains_in(scene):
        if terrain.curve_cache.follow_unit(scene):
            terrain.changes.request_update()
    for update in depsgraph.updates:
        if isinstance(block := update.id, Object):
            obj = block.original
            moved, reshaped = update.is_updated_transform, update.is_updated_geometry
            if members.edit_root(obj):  # even while its terrain is not live
                applied_transforms.keep_width(obj, reshaped=reshaped)
                applied_transforms.keep_anchor(obj)
            for terrain in now.terrains.values():
                terrain.changes.object_changed(
                    terrain.root, obj.session_uid, geometry=reshaped, transform=moved
                )


def _follow_selection(active: Object | None) -> None:
    uid = active.session_uid if active else 0
    if uid != state.current().active_object:
        state.current().active_object = uid
        if active and (root := members.edit_root(active)) and is_editable(root):
            members.activate(root, active)
            # The levels of detail follow the active edit.
            state.live_terrain_of(root).changes.request_update()


def _update(
    scene: Scene, depsgraph: Depsgraph, update: Callable[..., object] = LiveTerrain.run
) -> None:
    """Call `update` with each of the scene's live terrains that is behind, and the depsgraph."""
    if state.current().pause.is_on:
        return
    for terrain in terrains_in(scene):
        if terrain.pending and (state.current().rendering or terrain_settings(terrain.root).live):
            run_and_report(terrain, partial(update, terrain, depsgraph))
            if terrain.curve_cache.animated and not bpy.app.background:
                _lock_interface(scene, terrain)


def _after_budget_change(root: Object) -> None:
    """Tiles must come and go before Blender records the undo step, not in the update after it."""
    terrain = state.live_terrain_of(root)
    run_and_report(terrain, terrain.update_now)


# Animation and rendering


def _lock_interface(scene: Scene, terrain: LiveTerrain) -> None:
    """Blender may crash if meshes change during a render while its interface draws them."""
    if not scene.render.use_lock_interface and not scene.library:
        scene.render.use_lock_interface = True
        log.info("Turned on Render > Lock Interface, since '%s' may be animated", terrain.root.name)


def _on_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    """A render poses the terrain once a frame, and not again for motion blur.

    Tiles that changed while the shutter is open would streak. EEVEE also holds the graphics card
    by then, which the main thread may be waiting for, so the render must not wait in turn.
    """
    now = state.current()
    is_new_frame = depsgraph.mode == "RENDER" and scene.session_uid not in now.posed_scenes
    if is_new_frame if now.rendering else _may_listen():
        main_thread.run(partial(_after_frame_change, scene, depsgraph))


def _after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    is_rendering = state.current().rendering
    if is_rendering:
        state.current().posed_scenes.add(scene.session_uid)
    _report_changes(scene, depsgraph)  # a script's changes before `frame_set` come only here
    for terrain in terrains_in(scene):
        terrain.changes.frame_changed(terrain.root, is_rendering=is_rendering)
    _update(scene, depsgraph)
    for terrain in terrains_in(scene) if is_rendering else ():
        run_and_report(terrain, terrain.shade)


def _before_render(scene: Scene) -> None:
    state.current().rendering = True
    curves = (curve for each in terrains_in(scene) for curve in members.curves_of(each.root))
    if (animated := list(filter(may_move, curves))) and not scene.library:
        _make_render_evaluate(scene, animated)


def _make_render_evaluate(scene: Scene, curves: Sequence[Object]) -> None:
    """Give the scene a driver that reads the curves.

    A render does not show them, and Blender evaluates only what something visible depends on.
    """
    scene[_RENDER_PROPERTY] = 0.0
    driver = scene.driver_add(f'["{_RENDER_PROPERTY}"]').driver
    driver.type = "SUM"  # which, unlike an expression, needs no permission to run
    for curve in curves:
        place = driver.variables.new()
        place.type, place.targets[0].id = "TRANSFORMS", curve
        # Reading anything of a curve's data has its modifiers run.
        paths = ["data.users"] if is_evaluated(curve) else []
        if curve.animation_data:
            paths += [f"earthworks.{name}" for name in OPTION_PROPERTIES]
        for path in paths:
            target = driver.variables.new().targets[0]
            target.id, target.data_path = curve, path


def _before_rendered_frame(*_: Any) -> None:
    state.current().posed_scenes.clear()


def _after_render(_: Scene) -> None:
    state.current().rendering = False
    for scene in bpy.data.scenes:  # the one that was rendered may have gone with its file
        if _RENDER_PROPERTY in scene:
            scene.driver_remove(f'["{_RENDER_PROPERTY}"]')
            del scene[_RENDER_PROPERTY]
            animation = scene.animation_data
            if animation and not (animation.action or animation.drivers or animation.nla_tracks):
                scene.animation_data_clear()
    for terrain in state.current().terrains.values():
        terrain.changes.frame_changed(terrain.root, is_rendering=True)


# Saving, undo and opening


def _before_save(_: str) -> None:
    for scene in bpy.data.scenes:
        for terrain in terrains_in(scene):
            if terrain.pending and terrain_settings(terrain.root).live:
                run_and_report(terrain, terrain.update_now)
            run_and_report(terrain, terrain.store_fingerprints)
            run_and_report(terrain, terrain.shade)


def _before_undo(_: Scene) -> None:
    now = state.current()
    now.grab = None
    now.in_scene.clear()
    for terrain in now.terrains.values():
        terrain.before_undo()
    now.copies.before_undo()


def _after_undo(_: Scene) -> None:
    now = state.current()
    _forget_objects()
    now.copies.after_undo()
    now.journal.follow_undo()
    now.idle.in_sculpt_mode.clear()
    if change := now.idle.widget_change:
        shape_widget.follow_undo(change)
        now.idle.widget_change = None
    objects_came_or_went()
    _check_tiles()


def _after_load(_: str) -> None:
    state.drop()
    for curve in filter(members.edit_root, bpy.data.objects):
        applied_transforms.keep_width(curve)
    _check_tiles()


def _forget_objects() -> None:
    state.current().in_scene.clear()
    for terrain in state.current().terrains.values():
        terrain.forget_objects()


def _check_tiles() -> None:
    """Blender reports no change if it has restored a tile and its curves from different times."""
    scene = bpy.context.scene
    if scene and terrains_in(scene) and not warming.is_busy():
        _update(scene, bpy.context.evaluated_depsgraph_get())


def _on_main_thread(handler: Callable[[Any], None], *, wait: bool = True) -> Callable[..., None]:
    return lambda first, _: main_thread.run(partial(handler, first), wait=wait)


_HANDLERS = (
    ("depsgraph_update_post", _on_depsgraph_update),
    ("frame_change_post", _on_frame_change),
    ("render_init", _on_main_thread(_before_render)),
    ("render_pre", _before_rendered_frame),
    # To quit or to open a file, the main thread cancels a render and waits for it.
    ("render_complete", _on_main_thread(_after_render, wait=False)),
    ("render_cancel", _on_main_thread(_after_render, wait=False)),
    ("save_pre", _on_main_thread(_before_save)),
    ("undo_pre", _on_main_thread(_before_undo)),
    ("redo_pre", _on_main_thread(_before_undo)),
    ("undo_post", _on_main_thread(_after_undo)),
    ("redo_post", _on_main_thread(_after_undo)),
    ("load_pre", _on_main_thread(lambda _: state.drop())),
    ("load_post", _on_main_thread(_after_load)),
)


def register() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))
    callbacks.budget_listeners.add(_after_budget_change)
    main_thread.register()
    pacing.register()


def unregister() -> None:
    warming.unregister()
    pacing.unregister()
    main_thread.unregister()
    for event, handler in _HANDLERS:
        if handler in (listed := getattr(bpy.app.handlers, event)):
            listed.remove(handler)
    callbacks.budget_listeners.clear()
    _forget_objects()
    state.drop()
