"""A terrain's curves as the core's edits, read again only when they may have changed."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.arrays import Floats
from ...core.edits.shapes import Edit
from ...core.edits.stamps import as_stamp
from ...core.edits.transforms import MIRRORED_SIDES
from ...core.errors import EarthworksError
from ..curves import points
from ..curves.edits import (
    edits_from,
    is_mirrored,
    join_area_lines,
    measure_stamp_scale,
    read_anchor,
)
from ..curves.loops import require_no_loop
from ..curves.outlines import read_lines
from ..curves.splines import read_raw_points
from ..data import meshes, patches
from ..data.members import curves_of, layer_of
from ..data.settings import edit_settings, is_anchored, options_from, stored_options
from ..data.transforms import as_rendered, world_matrix
from ..data.units import metres_in
from ..recovery import applied_transforms
from ..slicing import Steps
from ..tiles.base import Tiles

#: Whether Blender reports a `foreach_set` on a curve's points. No version reports one on
#: `bpy.data.objects`.
_REPORTS_POINTS = bpy.app.version >= (4, 5)
_CHANNELS = "location", "rotation_euler", "scale"
_MOVERS = "animation_data", "shape_keys", "follow_curve"


class CachedCurve(NamedTuple):
    """What came of reading one curve. A muted or broken curve has no edits."""

    #: Everything that the edits were made from, to tell whether the curve has changed.
    source: object = None
    #: They stay the very same objects while the curve is unchanged, so their results are kept.
    edits: tuple[Edit, ...] = ()
    error: str | None = None
    #: The part of `source` that says where the curve's lines lie.
    place: object = None
    #: The (n, 3) points in the world of each spline of a legacy curve, to tell how they are moved.
    controls: Sequence[Floats] = ()


class CurveCache:
    """Curves go by their `session_uid`, which survives an undo."""

    def __init__(self) -> None:
        #: The stack's curves, in order. Emptied at an undo, when objects may be replaced.
        self.curves: dict[int, Object] = {}
        self.read: dict[int, CachedCurve] = {}
        #: The curves to read again, and those that a change of frame may alter.
        self.stale: set[int] = set()
        self.animated: set[int] = set()
        #: The edits of all the curves, in order.
        self.edits: list[Edit] = []
        #: For `ties`: each curve that has moved since its side roads were last brought along, with
        #: the edits that it had before.
        self.moves: dict[int, tuple[Edit, ...]] = {}
        #: The curves that the user is dragging, and the side roads whose ends go along with them.
        self.in_hand: set[int] = set()
        self.tied: set[int] = set()
        #: The curves that are new, or that an undo has put back. Neither counts as a move.
        self._fresh: set[int] = set()
        #: As last seen: the transforms of all objects, and each curve's points.
        self._placed = np.empty((0, 0), dtype=np.float32)
        self._points: dict[int, bytes] = {}
        #: How many of the scene's units make a metre.
        self._metre = 1.0

    def mark_all_stale(self) -> None:
        self.stale |= self.curves.keys()

    def follow_unit(self, scene: Scene) -> bool:
        """Mark all curves if the scene's unit of length has changed. Return whether it has."""
        before, self._metre = self._metre, 1 / metres_in(scene)
        if before != self._metre:
            self.mark_all_stale()
        return before != self._metre

    def relist(self, root: Object) -> None:
        """Take the list of curves from the root again."""
        known, self.curves = self.curves, {obj.session_uid: obj for obj in curves_of(root)}
        self.read = {uid: self.read.get(uid) or CachedCurve() for uid in self.curves}
        self._fresh |= self.curves.keys() - known.keys()
        self.stale = (self.stale | self._fresh) & self.curves.keys()
        self.animated &= self.curves.keys()

    def begin_drag(self, root: Object) -> None:
        """Forget the last drag's side roads. On a terrain that is not live, the list may be old."""
        self.relist(root)
        self.tied = set()

    def find_unreported(self) -> bool:
        """Mark the curves that a script has changed by `foreach_set`, which Blender may not report.

        Return whether any curve is stale.
        """
        placed = np.hstack([meshes.gather(bpy.data.objects, name, 3) for name in _CHANNELS])
        if placed.shape != self._placed.shape:
            self.mark_all_stale()
        else:
            for index in np.flatnonzero((placed != self._placed).any(axis=1)).tolist():
                obj = bpy.data.objects[index]
                moved = (obj, *obj.children_recursive)
                self.stale |= {each.session_uid for each in moved} & self.curves.keys()
        self._placed = placed
        if not _REPORTS_POINTS:
            known = self._points.get
            self.stale |= {
                uid for uid, obj in self.curves.items() if read_raw_points(obj) != known(uid)
            }
        return bool(self.stale)

    def read_stale(self, tiles: Tiles, depsgraph: Depsgraph) -> Steps[None]:
        """Read the stale curves, one in each step."""
        self.follow_unit(depsgraph.scene)
        for done, uid in enumerate(list(self.stale)):
            if done:
                yield None
            curve = self.curves[uid]
            (self.animated.add if may_move(curve) else self.animated.discard)(uid)
            last = self.read[uid]
            self.read[uid] = _read(curve, last, tiles, depsgraph, self._metre)
            # An undo in Edit Mode puts back only the one curve, so there it counts as a move.
            undone = uid in self._fresh and curve.mode != "EDIT"
            if last.edits and last.place != self.read[uid].place and not undone:
                self.moves.setdefault(uid, last.edits)
            self._fresh.discard(uid)
            if not _REPORTS_POINTS:
                self._points[uid] = read_raw_points(curve)
            self.stale.remove(uid)
        self.edits = [edit for cached in self.read.values() for edit in cached.edits]


def edits_now(curve: Object, tiles: Tiles) -> tuple[Edit, ...]:
    """A curve's edits, ahead of the next update. It has none if it is muted or broken."""
    layer = layer_of(tiles.root)
    return _read(curve, CachedCurve(), tiles, layer.depsgraph, 1 / metres_in(layer.id_data)).edits


def _read(
    curve: Object, last: CachedCurve, tiles: Tiles, depsgraph: Depsgraph, metre: float
) -> CachedCurve:
    applied_transforms.keep_width(curve)
    applied_transforms.keep_anchor(curve)
    obj, unit_radius = as_rendered(curve, depsgraph), edit_settings(curve).unit_radius
    stored = edit_settings(obj)
    if stored.mute:
        return last if last == CachedCurve() else CachedCurve()
    try:
        if curve.parent or may_move(curve):
            require_no_loop(curve, tiles.root)
        lines = read_lines(obj, depsgraph)
        matrix = tiles.frame.from_world @ world_matrix(obj)
        shape = [(line.points.tobytes(), line.closed) for line in lines]
        anchor = read_anchor(curve, matrix) if is_anchored(stored) else None
        higher = measure_stamp_scale(obj)
        sizes = unit_radius, higher, metre
        source = stored_options(stored), *sizes, anchor, matrix.tobytes(), shape
        if source == last.source:
            return last
        options = {**options_from(source[0]), "metre": metre}
        options["offset"] *= higher
        if options["stamp"] and is_mirrored(curve, matrix):
            options["stamp"] = as_stamp(options["stamp"]).mirrored
        if options["high_side"] in MIRRORED_SIDES and is_mirrored(curve, matrix):
            options["high_side"] = MIRRORED_SIDES[options["high_side"]]
        if options["mask"]:
            tiles.require_free(options["mask"])
        edits = edits_from(join_area_lines(lines, options), matrix, options, unit_radius, anchor)
        controls = points.read_world_points(curve) if curve.type == "CURVE" else []
        return CachedCurve(source, tuple(edits), place=source[-2:], controls=controls)
    except EarthworksError as error:
        return CachedCurve(error=str(error))


def is_free(curve: Object) -> bool:
    """Whether we may move a curve's points: they are its own, and show where they are."""
    if not points.are_plain(curve):
        return False
    return curve.data.users == 1 and curve.data.dimensions == "3D" and not may_move(curve)


def may_move(obj: Object) -> bool:
    """Whether a change of frame can alter an object."""
    data = obj.data
    modified = not all(map(patches.is_ours, obj.modifiers))
    if obj.animation_data or obj.constraints or modified or obj.rigid_body:
        return True
    if data and any(getattr(data, name, None) for name in _MOVERS):
        return True
    return obj.parent is not None and may_move(obj.parent)
