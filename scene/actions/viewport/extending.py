"""Draw on from the free end of a road, which makes that road longer."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ....core.arrays import Floats
from ....core.geometry.lines import project_onto
from ....core.geometry.region import Rect
from ....core.resolve.edit import ResolvedEdit
from ...curves import points
from ...curves.copies import SplineCopy
from ...curves.splines import points_of
from ...data.settings import edit_settings
from ...data.transforms import transform_points, world_matrix
from ...update.curve_cache import is_free
from ...update.live_terrain import LiveTerrain
from ...update.ties import Ties

#: A point is on a road's end if it is off by less than this share of the road's width.
_ON_END = 0.01


class Extension:
    """A spline that is being drawn on from its start (`end` is 0) or from its end (-1)."""

    def __init__(self, terrain: LiveTerrain, curve: Object, number: int, end: int) -> None:
        self.curve, self._number, self._end = curve, number, end
        #: Whether any point has been added.
        self.is_longer = False
        self._cache, stored = terrain.curve_cache, edit_settings(curve)
        self._before, self._footprint = SplineCopy.of(curve.data.splines[number]), stored.footprint
        edits = [each.edit for each in terrain.outcome.of(curve)]
        self._has_side_roads = bool(Ties(self._cache, terrain.placed(), curve, edits))

    def show(self, drawn: Sequence[Floats]) -> None:
        """Add some points of the world to the road as it was. One on its other end makes a loop."""
        self.discard()
        self.is_longer = len(drawn) > 0
        if not self.is_longer:
            return
        data, to_world = self.curve.data, world_matrix(self.curve)
        spline = data.splines[self._number]
        if spline.type == "POLY":
            spline = points.convert_to_bezier(data, self._number)
        count, end = len(points_of(spline)), self._end
        far = points.read_world_points(self.curve)[self._number][-1 - end]
        may_close = len(data.splines) == 1 and count + len(drawn) > 3
        is_loop = may_close and _is_on(drawn[-1], far, edit_settings(self.curve).width)
        # An automatic handle would bend the last stretch, as if the road were drawn in one go.
        # That must not take the road away from its side roads.
        for joint in (end, -1 - end)[: 1 + is_loop]:
            if self._has_side_roads or points_of(spline)[joint].handle_left_type != "AUTO":
                points.fix_heading(spline, joint)
        added = transform_points(np.linalg.pinv(to_world), np.array(drawn))[: len(drawn) - is_loop]

        is_new = np.zeros(count + len(added), dtype=bool)
        is_new[slice(count, None) if end else slice(len(added))] = True
        order = np.full(len(is_new), end)
        order[~is_new] = np.arange(count)
        table = points.marks_of(spline)[order]
        table[is_new] = 0
        spline = SplineCopy.of(spline).take(order).replace_in(data, self._number)
        for index in np.flatnonzero(is_new).tolist():
            point = spline.bezier_points[index]
            point.handle_left_type = point.handle_right_type = "AUTO"
            point.tilt = 0.0
        places = points.places_of(spline)
        places[is_new] = (added if end else added[::-1])[:, None]
        if len(added):
            _lengthen_handle(places, count - 1 if end else len(added), 1 if end else -1)
        if is_loop:
            spline.use_cyclic_u, edit_settings(self.curve).footprint = True, "CORRIDOR"
        points.set_places(spline, places)
        points.set_marks(spline, table)
        points.fit_handles(spline)

    def discard(self) -> None:
        self._before.replace_in(self.curve.data, self._number)
        if edit_settings(self.curve).footprint != self._footprint:
            edit_settings(self.curve).footprint = self._footprint
        self._cache.in_hand.add(self.curve.session_uid)  # so that side roads stay where they are


def _lengthen_handle(places: Floats, joint: int, way: int) -> None:
    """Have the handle that leads on from the old end reach a third of the way to the next point."""
    heading = places[joint, 1] - places[joint, 1 - way]
    reach = np.linalg.norm(places[joint + way, 1] - places[joint, 1]) / 3
    places[joint, 1 + way] = places[joint, 1] + heading * reach / (np.linalg.norm(heading) or 1)


def find_extension(terrain: LiveTerrain, start: Floats, road_type: str | None) -> Extension | None:
    """The road that a line from a point of the world would go on from, if it has the type.

    An end that lies on another road is a junction, and a line from there is a branch.
    """
    place = transform_points(terrain.placed().frame.from_world, start[None])[0]
    roads = [each for each in terrain.outcome.resolved if each.edit.surface == "road"]
    roads = [each for each in roads if each.edit.is_corridor and _passes(each, place)]
    if len(roads) != 1 or road_type not in (None, roads[0].edit.road_type):
        return None
    curve = terrain.curve_cache.curves.get(terrain.outcome.curve_of(roads[0]))
    for number, spline in enumerate(curve.data.splines if curve and is_free(curve) else ()):
        own = transform_points(world_matrix(curve), points.places_of(spline)[:, 1])
        for end in () if spline.use_cyclic_u or spline.type == "NURBS" else (-1, 0):
            if _is_on(start, own[end], roads[0].edit.breadth):
                return Extension(terrain, curve, number, end)
    return None


def _passes(road: ResolvedEdit, place: Floats) -> bool:
    """Whether a road covers a place on the plan."""
    if not (road.lines and road.extent.meets(Rect.around(place[None]))):
        return False
    miss = project_onto(road.lines[0], place) - place
    return bool(np.hypot(*miss[:2]) <= road.half_width)


def _is_on(point: Floats, end: Floats, width: float) -> bool:
    return bool(np.hypot(*(point - end)[:2]) <= _ON_END * width)
