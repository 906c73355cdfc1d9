"""Show the selected edit's control points as dots, to choose, drag, add and remove."""

from typing import NamedTuple

import numpy as np
from bpy.types import Context, Object, Spline

from ....core.arrays import Floats, find_runs
from ....core.errors import EarthworksError
from ....core.geometry import lines
from ...curves import marks, points
from ...curves.copies import SplineCopy
from ...curves.splines import points_of
from ...data.members import edit_root
from ...data.settings import edit_settings
from ...data.transforms import world_matrix
from ...update import draping, finished_lines, state
from ...update.curve_cache import edits_now
from ...update.ties import tie_by_hand
from .. import selection
from ..edits.options import refine_curve
from .scenery import Scenery, Sight

#: However long a line is, no more of its points are shown at once.
MOST_DOTS = 400
#: In pixels: the least spacing of dots, and how near the pointer must be to a dot and to the line.
_SPACING, ON_DOT, ON_LINE = 20, 10, 6


class Grip(NamedTuple):
    """A place on a curve that the pointer can take hold of."""

    spline: int
    #: A point's index, or a number between two indices for a place on the line.
    at: float


class Dots:
    """A curve's points in a view of `size` pixels, thinned out to about `spacing` pixels apart.

    `view` is the matrix from the world to clip space. Points and lines are kept as rows, each
    of a pixel's x and y, a grip's `spline` and `at`, and for a point whether it is held.
    """

    def __init__(self, curve: Object, view: Floats, size: tuple[int, int], spacing: float) -> None:
        self._view, self._size = view, np.array(size)
        finished = finished_lines.find_finished(
            selection.find_live_terrain(edit_root(curve)), curve
        )
        #: Each spline as `finished_lines.trace` gives it.
        self.traces: list[Floats] = []
        #: The (n, 3) lines in the world of the stretches that are forced, each with its kind.
        self.forced: list[tuple[str, Floats]] = []
        self._has_line = [each.type != "NURBS" for each in curve.data.splines]
        rows = [np.empty((0, 5))]
        for number, spline in enumerate(curve.data.splines):
            line = finished_lines.trace(curve, number, finished.get(number))
            table = points.marks_of(spline)
            self.traces.append(line)
            self.forced += _list_forced(line, table[:, marks.KIND])
            index = np.arange(len(table), dtype=np.float64)
            pixels = self.project(finished_lines.locate(line, index))
            steps = np.linalg.norm(np.diff(pixels, axis=0, prepend=pixels[:1]), axis=1)
            kept = np.diff(np.cumsum(np.fmin(steps, spacing)) // spacing, prepend=-1) > 0
            kept[-1:] = True
            kept |= table[:, marks.HELD] > 0
            kept &= ((pixels >= 0) & (pixels <= size)).all(axis=1)
            numbers = np.full(len(index), number)
            rows.append(np.column_stack([pixels, numbers, index, table[:, marks.HELD]])[kept])
        every = np.concatenate(rows)
        self._rows = every[np.linspace(0, len(every) - 1, min(len(every), MOST_DOTS)).astype(int)]
        self.pixels, self.are_held = self._rows[:, :2], self._rows[:, 4] > 0

    def find_point(self, pixel: Floats, reach: float) -> Grip | None:
        return _find_nearest(self._rows, pixel, reach)

    def find_line(self, pixel: Floats, reach: float) -> Grip | None:
        """NURBS are left out, since they miss their own points."""
        nearest = []
        for number, line in enumerate(self.traces):
            rows = np.column_stack(
                [self.project(line[:, :3]), np.full(len(line), number), line[:, 3]]
            )
            rows = rows[~np.isnan(rows[:, 0])]
            if len(rows) > 1 and self._has_line[number]:
                nearest.append(lines.project_onto(rows, pixel))
        return _find_nearest(np.reshape(nearest, (-1, 4)), pixel, reach)

    def find_grip(self, pixel: Floats, ui_scale: float) -> Grip | None:
        """The dot that is under the pointer, or else the place on the line."""
        on_dot = self.find_point(pixel, ON_DOT * ui_scale)
        return on_dot or self.find_line(pixel, ON_DOT * ui_scale)

    def project(self, world: Floats) -> Floats:
        """The pixels of (n, 3) points of the world. They are NaN behind the eye."""
        clip = world @ self._view[:, :3].T + self._view[:, 3]
        depth = np.where(clip[:, 3:] > 1e-9, clip[:, 3:], np.nan)
        return np.asarray((clip[:, :2] / depth + 1) / 2 * self._size)


def _list_forced(line: Floats, kinds: Floats) -> list[tuple[str, Floats]]:
    return [
        (name, line[(line[:, 3] >= start) & (line[:, 3] <= stop), :3])
        for kind, name in enumerate(marks.KINDS)
        if name and kind in kinds
        for start, stop in find_runs(kinds == kind).tolist()
    ]


def find_dots(curve: Object, context: Context) -> Dots | None:
    """A curve's dots in the context's 3D view, unless its points cannot be dragged."""
    if not points.are_plain(curve):
        return None
    region, view = context.region, np.array(context.region_data.perspective_matrix)
    spacing = _SPACING * context.preferences.system.ui_scale
    return Dots(curve, view, (region.width, region.height), spacing)


def _find_nearest(rows: Floats, pixel: Floats, reach: float) -> Grip | None:
    misses = np.linalg.norm(rows[:, :2] - pixel, axis=1)
    if not (misses <= reach).any():
        return None
    row = rows[np.argmin(misses)]
    return Grip(round(row[2]), float(row[3]))


class Drag:
    """A control point that is being dragged. If `at` lies between two points, it is a new one.

    A level line stays level, and so does a dot that is held, on a viaduct or in a tunnel. Any other
    rides on the terrain that the other edits leave. If the edit takes its heights from its curve,
    the point keeps its height above that terrain.
    """

    def __init__(self, curve: Object, spline: int, at: float) -> None:
        self._curve, self._number, self._root = curve, spline, edit_root(curve)
        terrain = state.live_terrain_of(self._root)
        self._scenery = Scenery(terrain.placed(), terrain.outcome.without(curve))

        finished = finished_lines.find_finished(terrain, curve).get(spline)
        shown = finished_lines.locate(finished_lines.trace(curve, spline, finished), at)
        self._before = SplineCopy.of(self._spline)
        index = points.insert(curve.data, spline, at) if at % 1 else int(at)
        self._places, self._matrix = points.places_of(self._spline), world_matrix(curve)
        self.index = index % len(self._places)
        tiles = terrain.placed()
        self._ties = tie_by_hand(terrain.curve_cache, tiles, curve, edits_now(curve, tiles))

        in_world = points.transform_places(self._matrix, self._places[:, 1])
        self._start = in_world[self.index]
        self._height = float(self._start[2])
        if draping.takes_ground(curve):
            is_level, clearance = edit_settings(curve).target in draping.LEVEL, 0.0
        else:
            is_level = bool(np.ptp(in_world[:, 2]) < 1e-4)
            clearance = np.nan_to_num(self._height - self._scenery.height_at(self._start))
        is_held = bool(points.marks_of(self._spline)[self.index, marks.HELD])
        self._is_level = is_level or is_held or curve.data.dimensions == "2D"
        self._lift = np.array([0.0, 0.0, clearance])
        #: From the point up to its dot, which is what follows the pointer.
        self._rise = np.array([0.0, 0.0, shown[2] - self._height])
        is_far = abs(self._rise[2]) > edit_settings(curve).width
        self._is_aloft = is_far and draping.takes_ground(curve)

    @property
    def _spline(self) -> Spline:
        """It is looked up at each use, since adding or removing a point replaces the spline."""
        return self._curve.data.splines[self._number]

    def move_to(self, sight: Sight, *, snapped: bool = True) -> state.Snap | None:
        """Move the point to where the pointer aims. Return what it has snapped to, if anything."""
        snap = self._snap(sight) if snapped else None
        if (place := self._find_place(sight, snap)) is not None:
            places, self._height = self._places.copy(), float(place[2])
            places[self.index] += np.linalg.pinv(self._matrix[:3, :3]) @ (place - self._start)
            points.set_places(self._spline, places)
            points.fit_handles(self._spline)
        if snapped:
            self._ties.follow()
        else:
            self._ties.put_back()
        return snap

    def _snap(self, sight: Sight) -> state.Snap | None:
        water = edit_settings(self._curve).surface == "WATER"
        corridor = finished_lines.is_corridor(self._curve, self._spline)
        return self._scenery.snap(sight, water=water, corridor=corridor)

    def _find_place(self, sight: Sight, snap: state.Snap | None) -> Floats | None:
        if snap:
            return np.append(snap.point[:2], self._height) if self._is_level else snap.point
        origin = sight.origin - self._rise
        if self._is_level:
            return self._scenery.hit_level(origin, sight.direction, self._height)
        if self._is_aloft:
            hit = self._scenery.hit_level(origin, sight.direction, self._start[2])
            if hit is not None:
                hit[2] = np.nan_to_num(self._scenery.height_at(hit), nan=self._height)
            return hit
        beyond = self._height - self._lift[2]
        hit = self._scenery.hit(origin - self._lift, sight.direction, beyond)
        return None if hit is None else hit + self._lift

    def finish(self) -> None:
        refine_drawn(self._root, self._curve)

    def cancel(self) -> None:
        self._before.replace_in(self._curve.data, self._number)
        self._ties.put_back()


def refine_drawn(root: Object, curve: Object) -> None:
    """Refine a rough curve for its new bends, as was done when it was drawn."""
    if edit_settings(curve).owned and edit_settings(curve).roughness:
        refine_curve(root, curve)


def remove_point(curve: Object, spline: int, index: int) -> None:
    own = curve.data.splines[spline]
    if len(points_of(own)) <= 2 + own.use_cyclic_u:
        least = "An outline needs three" if own.use_cyclic_u else "A line needs two"
        raise EarthworksError(f"{least} points. To remove the whole edit, press Delete")
    points.remove(curve.data, spline, index)
    state.current().chosen = None
