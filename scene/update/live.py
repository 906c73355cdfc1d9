"""Follow Blender's events, and update the terrains that they concern."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import bpy
from bpy.app import handlers
from bpy.types import Depsgraph, Object, Scene

from ...core.errors import EarthworksError
from .. import migration
from ..curves import anchors, radii
from ..data import callbacks, duplicates, members, shape_widget
from ..data.settings import is_editable
from ..tiles.base import InHandError
from . import draping, main_thread, pacing, rendering, state, tripwire, warming
from .curve_cache import may_move
from .evaluation import Evaluation, log


def terrains_in(scene: Scene) -> list[Evaluation]:
    if (terrains := state.current().in_scene.get(scene.session_uid)) is None:
        migration.migrate()
        duplicates.separate_terrains()
        objects = scene.objects[:]
        roots = members.roots_in(objects)
        terrains = state.current().in_scene[scene.session_uid] = [
            state.evaluation_of(root) for root in roots
        ]
        for root in roots:
            state.current().copies.enlist(root, objects)
    return terrains


def restructured() -> None:
    """Objects have come or gone."""
    state.current().in_scene.clear()
    if evaluations := state.current().evaluations:
        alive = {obj.session_uid: obj for obj in bpy.data.objects if obj.type == "EMPTY"}
        for uid, terrain in list(evaluations.items()):
            if uid in alive and members.is_root(alive[uid]):
                state.evaluation_of(alive[uid]).restructured()
            else:
                terrain.forget_objects()
                del evaluations[uid]


def _run(scene: Scene, depsgraph: Depsgraph, work: Callable[..., object] = Evaluation.run) -> None:
    if state.current().pause.is_on:
        return
    for terrain in terrains_in(scene):
        if terrain.pending and (state.current().rendering or terrain.root.earthworks_terrain.live):
            reporting(terrain, partial(work, terrain, depsgraph))
            if terrain.curve_cache.animated and not bpy.app.background:
                _lock_interface(scene, terrain)


def _lock_interface(scene: Scene, terrain: Evaluation) -> None:
    """Blender may crash if meshes change during a render while its interface draws them."""
    if not scene.render.use_lock_interface and not scene.library:
        scene.render.use_lock_interface = True
        log.info("Turned on Render > Lock Interface, since '%s' may be animated", terrain.root.name)


def reporting(terrain: Evaluation, work: Callable[[], object]) -> None:
    """Do work that has no caller to raise to. A failure shows in the panel, and is logged once."""
    try:
        work()
    except Exception as error:
        expected = isinstance(error, EarthworksError)
        problem = str(error) if expected else f"The update failed: {error!r}"
        ordinary = isinstance(error, InHandError) or (expected and terrain.root.library)
        if problem != terrain.problem and not ordinary:
            log.warning(problem, exc_info=not expected)
        terrain.problem, terrain.job = problem, None
        terrain.end_draft()


def _listen(scene: Scene, depsgraph: Depsgraph) -> None:
    """Tell the terrains what has changed."""
    # Moving an object updates its collections too. Linking or unlinking one also updates the scene.
    relinked = depsgraph.id_type_updated("COLLECTION") and depsgraph.id_type_updated("SCENE")
    # Only the count gives away an object that was removed from another scene.
    if relinked or state.current().object_count != len(bpy.data.objects):
        state.current().object_count = len(bpy.data.objects)
        restructured()
    if not terrains_in(scene) and not state.current().evaluations:
        return
    terrains = state.current().evaluations.values()
    for update in depsgraph.updates:
        if isinstance(block := update.id, Object):
            obj, moved = block.original, update.is_updated_transform
            uid, reshaped = obj.session_uid, update.is_updated_geometry
            if members.edit_root(obj):  # even while its terrain is paused
                radii.follow_applied_scale(obj, reshaped=reshaped)
                anchors.follow_applied_transform(obj)
            for terrain in terrains:
                terrain.object_changed(uid, geometry=reshaped, transform=moved)


def _hear_update(scene: Scene, depsgraph: Depsgraph) -> None:
    # A script may read the tiles as soon as its update returns; so may an exporter with a depsgraph
    # of its own. Only the interface can be kept waiting for them.
    from_events = main_thread.is_from_the_interface()
    if _may_listen():
        here = from_events and main_thread.is_here()
        by_hand = here and depsgraph == bpy.context.view_layer.depsgraph
        main_thread.run(partial(_after_update, scene, depsgraph, by_hand=by_hand))


def _after_update(scene: Scene, depsgraph: Depsgraph, *, by_hand: bool) -> None:
    follow_hand = partial(pacing.follow_hand, started=time.perf_counter())
    _listen(scene, depsgraph)
    if not (state.current().rendering or (by_hand and warming.is_busy())):
        _follow_selection(depsgraph.view_layer.objects.active)
        if by_hand and not state.current().pause.is_on:
            draping.follow(terrains_in(scene))
        _run(scene, depsgraph, follow_hand if by_hand else Evaluation.run)
        tripwire.arm_when_drawn()


def _follow_selection(active: Object | None) -> None:
    uid = active.session_uid if active else 0
    if uid != state.current().active_object:
        state.current().active_object = uid
        if active and (root := members.edit_root(active)) and is_editable(root):
            members.activate(root, active)
            state.evaluation_of(root).start_over()  # levels of detail follow the active edit


def _after_budget_change(root: Object) -> None:
    """Tiles must come and go before Blender records the undo step, not in the update after it."""
    terrain = state.evaluation_of(root)
    reporting(terrain, terrain.update_now)


def _after_frame_change(scene: Scene, depsgraph: Depsgraph) -> None:
    if state.current().rendering:
        state.current().posed_scenes.add(scene.session_uid)
    _listen(scene, depsgraph)  # what a script changed before `frame_set` is reported only here
    for terrain in terrains_in(scene):
        terrain.frame_changed(rendering=state.current().rendering)
    _run(scene, depsgraph)
    if state.current().rendering:
        _finish(scene)


def _may_listen() -> bool:
    """Another thread is not held up for a file with no terrain, nor in the midst of a render."""
    now = state.current()
    return main_thread.is_here() or (bool(now.evaluations) and not now.rendering)


def _concerns_us(scene: Scene, depsgraph: Depsgraph) -> bool:
    """A render poses the terrain once a frame, and not again for motion blur.

    Tiles that changed places while the shutter is open would streak. And EEVEE holds the graphics
    card by then, which the main thread may be waiting for, so it must not wait in turn.
    """
    if state.current().rendering:
        return depsgraph.mode == "RENDER" and scene.session_uid not in state.current().posed_scenes
    return _may_listen()


def _before_rendered_frame(*_: Any) -> None:
    state.current().posed_scenes.clear()


def _finish(scene: Scene) -> None:
    for terrain in terrains_in(scene):
        reporting(terrain, terrain.shade)


def _before_render(scene: Scene, *_: Any) -> None:
    state.current().rendering = True
    curves = (curve for each in terrains_in(scene) for curve in members.curves_of(each.root))
    rendering.depend_on(scene, list(filter(may_move, curves)))


def _after_render(*_: Any) -> None:
    state.current().rendering = False
    for scene in bpy.data.scenes:  # the one that was rendered may have gone with its file
        rendering.let_go(scene)
    for terrain in state.current().evaluations.values():
        terrain.frame_changed(rendering=True)


def _before_save(*_: Any) -> None:
    for scene in bpy.data.scenes:
        for terrain in terrains_in(scene):
            if terrain.pending and terrain.root.earthworks_terrain.live:
                reporting(terrain, terrain.update_now)
            reporting(terrain, terrain.store_fingerprints)
        _finish(scene)


def _forget_objects() -> None:
    state.current().in_scene.clear()
    for terrain in state.current().evaluations.values():
        terrain.forget_objects()


def _before_undo(*_: Any) -> None:
    state.current().grabbed.clear()
    state.current().ties.clear()
    state.current().in_scene.clear()
    for terrain in state.current().evaluations.values():
        terrain.before_undo()
    state.current().copies.before_undo()


def _after_undo(*_: Any) -> None:
    _forget_objects()
    state.current().copies.after_undo()
    state.current().journal.follow_undo()
    state.current().in_sculpt_mode.clear()
    if last := state.current().reshaped:
        shape_widget.follow_undo(last)
        state.current().reshaped = None
    restructured()
    _catch_up()


def _before_load(*_: Any) -> None:
    state.drop()


def _after_load(*_: Any) -> None:
    state.drop()
    for curve in filter(members.edit_root, bpy.data.objects):
        radii.follow_applied_scale(curve)
    _catch_up()


def _catch_up() -> None:
    """Blender reports no change if it has restored a tile and its curves from different times."""
    scene = bpy.context.scene
    if scene and terrains_in(scene) and not warming.is_busy():
        _run(scene, bpy.context.evaluated_depsgraph_get())


def _on_main_thread(
    handler: Callable[..., None], *, when: Callable[..., bool] | None = None, wait: bool = True
) -> Callable[..., None]:
    def relay(first: Any, second: Any) -> None:
        if when is None or when(first, second):
            main_thread.run(partial(handler, first, second), wait=wait)

    return relay


_HANDLERS = (
    ("depsgraph_update_post", _hear_update),
    ("frame_change_post", _on_main_thread(_after_frame_change, when=_concerns_us)),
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
    ("load_pre", _on_main_thread(_before_load)),
    ("load_post", _on_main_thread(_after_load)),
)


def register() -> None:
    for event, handler in _HANDLERS:
        getattr(handlers, event).append(handlers.persistent(handler))
    callbacks.budget_listeners.add(_after_budget_change)
    main_thread.register()
    tripwire.register()


def unregister() -> None:
    warming.unregister()
    tripwire.unregister()
    main_thread.unregister()
    for event, handler in _HANDLERS:
        if handler in (listed := getattr(handlers, event)):
            listed.remove(handler)
    callbacks.budget_listeners.clear()
    _forget_objects()
    state.drop()
