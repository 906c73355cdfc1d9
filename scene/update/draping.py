"""While Blender moves an edit, keep it on the ground, and its side roads tied to it.

Only an edit that takes its heights from the ground is draped, and only the heights of its points
change, which it ignores. A script's curve stays at the heights that it is given.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Object, Operator
from mathutils import Vector

from ...core.arrays import Flags, Floats
from ...core.resolve.survey import Survey
from ..curves import points
from ..data.transforms import world_matrix
from ..tiles.base import Tiles
from . import state
from .curve_cache import is_free
from .evaluation import Evaluation
from .ties import tie_by_hand

#: More curves than this take too long even to read in a step of a drag.
MOST_CURVES = 8
#: The targets that are one level, which the curve then shows by lying level too.
LEVEL = "MEAN", "LOWEST", "HIGHEST", "BALANCED"


def takes_ground(curve: Object) -> bool:
    return bool(curve.earthworks.target != "CURVE")


def follow(terrains: Sequence[Evaluation]) -> None:
    """Hear that the hand has changed something."""
    if not is_transforming():
        let_go()
        return
    for terrain in terrains:
        if (tiles := terrain.tiles) is None:
            continue
        moved = terrain.curve_cache.stale & terrain.curve_cache.curves.keys()
        # A curve that moves with its terrain is on the ground as much as it was.
        selected = () if terrain.root.select_get() else bpy.context.view_layer.objects.selected
        held = [each for each in selected if each.session_uid in moved] if moved else []
        few = len(held) <= MOST_CURVES
        for curve in held:
            _grab(terrain, tiles, curve, tied=few)
        for curve in held if few else ():
            if curve.session_uid in state.current().grabbed:
                drape(terrain, curve)
            state.current().ties[curve.session_uid].follow()


def _running() -> Iterator[Operator]:
    windows = bpy.context.window_manager.windows
    return (each for window in windows for each in window.modal_operators if each)


def is_transforming() -> bool:
    parts = (part for each in _running() for part in (each, *each.macros))
    return any(part.bl_idname.startswith("TRANSFORM_OT_") for part in parts)


def _is_plain_move() -> bool:
    """As against one that follows a duplicate, which takes no ends along."""
    return any(each.bl_idname.startswith("TRANSFORM_OT_") for each in _running())


def _last_done() -> int:
    """Changes when an operator is confirmed, and not when it is cancelled."""
    done = bpy.context.window_manager.operators
    return int(done[-1].as_pointer()) if done else 0


def _grab(terrain: Evaluation, tiles: Tiles, curve: Object, *, tied: bool) -> None:
    now, uid = state.current(), curve.session_uid
    if not now.ties:
        now.done_before_grab = _last_done()
    if uid not in now.ties:
        before = terrain.curve_cache.read[uid].edits if tied and _is_plain_move() else ()
        now.ties[uid] = tie_by_hand(terrain.curve_cache, tiles, curve, before)
        if takes_ground(curve) and is_free(curve):
            now.grabbed[uid] = [points.places_of(each) for each in curve.data.splines]


def let_go() -> None:
    """Once a move is over, drape its curves for good, or as they were if it was cancelled."""
    now = state.current()
    if not now.ties or is_transforming():
        return
    for terrain in now.evaluations.values():
        for uid in now.grabbed.keys() & terrain.curve_cache.curves.keys():
            curve = terrain.curve_cache.curves[uid]
            if _last_done() != now.done_before_grab:
                drape(terrain, curve)
                _bring_origin(curve, now.grabbed[uid])
            elif curve.mode != "EDIT":  # where Blender puts the points back itself
                for spline, places in zip(curve.data.splines, now.grabbed[uid], strict=False):
                    points.set_places(spline, places)
    for ties in now.ties.values() if _last_done() == now.done_before_grab else ():
        ties.put_back()
    now.grabbed.clear()
    now.ties.clear()


def drape(terrain: Evaluation, curve: Object) -> None:
    """Put a curve's points on the terrain of the earlier edits. In Edit Mode, its selected ones."""
    if (tiles := terrain.tiles) is None:
        return
    earlier = terrain.outcome.stack.before(terrain.outcome.places_of(curve.session_uid).start)
    survey = Survey(tiles.ground, earlier)
    matrix = tiles.frame.from_world @ world_matrix(curve)
    up, editing = _upward(tuple(matrix[:3, :3].ravel().tolist())), curve.mode == "EDIT"
    # From the points as they were grabbed, or those of a tilted curve would creep at each step.
    grabbed = None if editing else state.current().grabbed.get(curve.session_uid)
    for number, spline in enumerate(curve.data.splines):
        places = grabbed[number] if grabbed else points.places_of(spline)
        moved = points.selected(spline) if editing else np.ones(len(places), dtype=bool)
        if moved.any():
            placed, level = points.mapped(matrix, places), curve.earthworks.target in LEVEL
            rises = _heights(placed, moved, survey, level=level) - placed[..., 2]
            points.set_places(spline, places + (rises * moved[:, None])[..., None] * up)
            if editing:  # Blender has just fitted them to a point in the air
                points.fit_handles(spline)


@lru_cache(MOST_CURVES)
def _upward(axes: tuple[float, ...]) -> Floats:
    """A metre up, in the space of a curve with those axes. A move leaves them as they are."""
    return np.linalg.pinv(np.reshape(axes, (3, 3)))[:, 2]


def _heights(places: Floats, moved: Flags, survey: Survey, *, level: bool) -> Floats:
    """For each point and its handles, which stay in line. Off the terrain, as its neighbours."""
    handled = not level and bool((places[:, 0] != places[:, 2]).any())
    probes = places if handled else places[:, 1:2]
    found = survey.heights_along(probes.reshape(-1, 3)).reshape(probes.shape[:2]).T
    ground = found[int(handled)]
    if not len(known := np.flatnonzero(~np.isnan(ground))):
        return places[..., 2]
    ground = np.interp(np.arange(len(ground)), known, ground[known])
    if level:
        height = ground.mean() if moved.all() else places[~moved, 1, 2].mean()
        return np.full(places.shape[:2], height)
    if not handled:
        return np.asarray(ground[:, None])
    runs = np.linalg.norm(places[..., :2] - places[:, 1:2, :2], axis=2) * (-1, 0, 1)
    slope = np.nan_to_num(found[2] - found[0]) / np.maximum(np.ptp(runs, axis=1), 1e-9)
    return np.asarray(ground[:, None] + slope[:, None] * runs)


def _bring_origin(curve: Object, grabbed: list[Floats]) -> None:
    """Raise or lower the object's origin as its points have been, unless it carries others."""
    if curve.mode == "EDIT" or curve.children:
        return
    draped = [points.places_of(spline) for spline in curve.data.splines]
    shift = (np.concatenate(draped) - np.concatenate(grabbed))[:, 1].mean(axis=0)
    curve.location += curve.matrix_basis.to_3x3() @ Vector(shift)
    for spline, places in zip(curve.data.splines, draped, strict=True):
        points.set_places(spline, places - shift)
