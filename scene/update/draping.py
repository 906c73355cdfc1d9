"""While Blender moves an edit, keep it on the ground, and its side roads tied to it.

To *drape* a curve is to put its points on the terrain. That is only done to an edit that takes its
heights from the ground, and so ignores its points' heights: the curve merely stays in sight. A
script's curve stays at the heights that it is given. A held point is never draped: see `holding`.
"""

from collections.abc import Iterator, Sequence

import bpy
import numpy as np
from bpy.types import Object, Operator, Spline
from mathutils import Vector

from ...core.arrays import Flags, Floats
from ...core.resolve.survey import Survey
from ..curves import marks, points
from ..data.settings import edit_settings
from ..data.transforms import world_matrix
from ..tiles.base import Tiles
from . import state
from .curve_cache import is_free
from .holding import Holding
from .live_terrain import LiveTerrain
from .ties import Ties, tie_by_hand

#: More curves than this take too long even to read in a step of a drag.
MOST_CURVES = 8
#: The targets that are one level, which the curve then shows by lying level too.
LEVEL = "MEAN", "LOWEST", "HIGHEST", "BALANCED"


def takes_ground(curve: Object) -> bool:
    return bool(edit_settings(curve).target != "CURVE")


def follow(terrains: Sequence[LiveTerrain]) -> None:
    """Call this at each change that the user makes in the interface."""
    if not is_transforming():
        let_go()
        return
    for terrain in terrains:
        if (tiles := terrain.tiles) is None:
            continue
        moved = terrain.curve_cache.stale & terrain.curve_cache.curves.keys()
        # A curve that moves with its terrain is on the ground as much as it was.
        selected = () if terrain.root.select_get() else bpy.context.view_layer.objects.selected
        dragged = [each for each in selected if each.session_uid in moved] if moved else []
        if dragged:
            _follow_curves(terrain, tiles, dragged)


def _follow_curves(terrain: LiveTerrain, tiles: Tiles, curves: Sequence[Object]) -> None:
    grab = state.current().grab = state.current().grab or state.Grab(last_operator=_last_done())
    are_few, cache = len(curves) <= MOST_CURVES, terrain.curve_cache
    if not (are_few or grab.ties):
        cache.begin_drag(tiles.root)
    for curve in curves:
        if (uid := curve.session_uid) not in grab.ties:
            if are_few:
                before = cache.read[uid].edits if _is_plain_move() else ()
                grab.ties[uid] = tie_by_hand(cache, tiles, curve, before)
            else:  # a crowd takes no ends along, so the stack need not be listed for each curve
                grab.ties[uid] = Ties(cache, tiles, curve, ())
            if takes_ground(curve) and is_free(curve):
                grab.points[uid] = [points.places_of(each) for each in curve.data.splines]
                grab.holds[uid] = Holding(terrain, curve)
    for curve in curves if are_few else ():
        if curve.session_uid in grab.points:
            _settle(terrain, curve, grab)
        grab.ties[curve.session_uid].follow()


def _settle(terrain: LiveTerrain, curve: Object, grab: state.Grab) -> None:
    """Give a curve that is being moved its heights: its held points', and the ground's."""
    uid = curve.session_uid
    if curve.mode != "EDIT":
        # Start from the points as they were grabbed, or a tilted curve would creep at each step.
        for spline, places in zip(curve.data.splines, grab.points[uid], strict=True):
            points.set_places(spline, places)
    grab.holds[uid].follow()
    drape(terrain, curve)
    grab.holds[uid].note_places()


def running_operators() -> Iterator[Operator]:
    windows = bpy.context.window_manager.windows
    return (each for window in windows for each in window.modal_operators if each)


def is_transforming() -> bool:
    parts = (part for each in running_operators() for part in (each, *each.macros))
    return any(part.bl_idname.startswith("TRANSFORM_OT_") for part in parts)


def _is_plain_move() -> bool:
    """Whether the move is not part of a macro such as Duplicate, which takes no ends along."""
    return any(each.bl_idname.startswith("TRANSFORM_OT_") for each in running_operators())


def _last_done() -> int:
    """A number that changes when an operator is confirmed, and not when one is cancelled."""
    done = bpy.context.window_manager.operators
    return int(done[-1].as_pointer()) if done else 0


def let_go() -> None:
    """Once a move is over, drape its curves for good, or put them back if it was cancelled."""
    grab = state.current().grab
    if grab is None or is_transforming():
        return
    is_cancelled = _last_done() == grab.last_operator
    for terrain in state.current().terrains.values():
        for uid in grab.points.keys() & terrain.curve_cache.curves.keys():
            curve = terrain.curve_cache.curves[uid]
            if not is_cancelled:
                _settle(terrain, curve, grab)
                _bring_origin(curve, grab.points[uid])
            elif curve.mode == "EDIT":  # where Blender puts the points back itself
                grab.holds[uid].put_back()
            else:
                for spline, places in zip(curve.data.splines, grab.points[uid], strict=False):
                    points.set_places(spline, places)
    for ties in grab.ties.values() if is_cancelled else ():
        ties.put_back()
    state.current().grab = None


def drape(terrain: LiveTerrain, curve: Object) -> None:
    """Put a curve's free points on the terrain. In Edit Mode, only its selected ones."""
    editing = curve.mode == "EDIT"
    for spline in curve.data.splines:
        moved = points.marks_of(spline)[:, marks.HELD] == 0
        if editing:
            moved &= points.flag_selected(spline)
        if moved.any():
            drape_spline(terrain, curve, spline, moved)
            if editing:  # Blender has just fitted them to a point in the air
                points.fit_handles(spline)


def drape_spline(terrain: LiveTerrain, curve: Object, spline: Spline, moved: Flags) -> None:
    """Put the `moved` points of a spline on the terrain of the earlier edits."""
    if (tiles := terrain.tiles) is None:
        return
    earlier = terrain.outcome.stack.before(terrain.outcome.places_of(curve.session_uid).start)
    matrix, places = tiles.frame.from_world @ world_matrix(curve), points.places_of(spline)
    placed, level = points.transform_places(matrix, places), edit_settings(curve).target in LEVEL
    rises = _heights(placed, moved, Survey(tiles.ground, earlier), level=level) - placed[..., 2]
    up = np.linalg.pinv(matrix[:3, :3])[:, 2]
    points.set_places(spline, places + (rises * moved[:, None])[..., None] * up)


def _heights(places: Floats, moved: Flags, survey: Survey, *, level: bool) -> Floats:
    """The new heights for (n, 3, 3) points between their handles, which stay in line.

    A point that lies off the terrain takes its height from its neighbours.
    """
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
    """Raise or lower the object's origin as its points have been, unless it has children."""
    if curve.mode == "EDIT" or curve.children:
        return
    draped = [points.places_of(spline) for spline in curve.data.splines]
    shift = (np.concatenate(draped) - np.concatenate(grabbed))[:, 1].mean(axis=0)
    curve.location += curve.matrix_basis.to_3x3() @ Vector(shift)
    for spline, places in zip(curve.data.splines, draped, strict=True):
        points.set_places(spline, places - shift)
