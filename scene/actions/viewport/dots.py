"""Show the selected edit's control points as dots, to drag, add and remove in Object Mode."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Spline

from ....core.arrays import Floats
from ....core.errors import EarthworksError
from ....core.geometry import lines, splines
from ...curves import points
from ...data.members import edit_root
from ...data.settings import edit_settings
from ...data.transforms import world_matrix
from ...update import draping, state
from ...update.curve_cache import edits_now
from ...update.ties import tie_by_hand
from ..edits.options import refine_curve
from .scenery import Scenery, Sight

#: However long a line is, no more of its points are shown at once.
MOST_DOTS = 400
#: How finely a Bézier segment is sampled, to find the pointer on it.
_RESOLUTION = 16


class Grip(NamedTuple):
    """A place on a curve that the pointer can take hold of."""

    spline: int
    #: A point's index, or a number between two indices for a place on the line.
    at: float
    pixel: Floats


class Dots:
    """A curve's points in a view of `size` pixels, thinned out to about `spacing` pixels apart.

    `view` is the matrix from the world to clip space. Points and lines are kept as (n, 4) rows,
    each of a pixel's x and y, and a grip's `spline` and `at`.
    """

    def __init__(self, curve: Object, view: Floats, size: tuple[int, int], spacing: float) -> None:
        self._matrix, self._size = view @ world_matrix(curve), np.array(size)
        self._splines = [
            (points.places_of(each), each.type, each.use_cyclic_u) for each in curve.data.splines
        ]
        rows = [np.empty((0, 4))]
        for number, (places, _, _) in enumerate(self._splines):
            pixels, index = self._project(places[:, 1]), np.arange(len(places))
            steps = np.linalg.norm(np.diff(pixels, axis=0, prepend=pixels[:1]), axis=1)
            kept = np.diff(np.cumsum(np.fmin(steps, spacing)) // spacing, prepend=-1) > 0
            kept[-1:] = True
            kept &= ((pixels >= 0) & (pixels <= size)).all(axis=1)
            rows.append(np.column_stack([pixels, np.full(len(index), number), index])[kept])
        every = np.concatenate(rows)
        self._rows = every[np.linspace(0, len(every) - 1, min(len(every), MOST_DOTS)).astype(int)]
        self.pixels = self._rows[:, :2]

    def find_point(self, pixel: Floats, reach: float) -> Grip | None:
        return _find_nearest(self._rows, pixel, reach)

    def find_line(self, pixel: Floats, reach: float) -> Grip | None:
        nearest = [lines.project_onto(line, pixel) for line in self._lines]
        return _find_nearest(np.reshape(nearest, (-1, 4)), pixel, reach)

    @cached_property
    def _lines(self) -> list[Floats]:
        """Each spline as it is drawn. NURBS are left out, since they miss their own points."""
        found = []
        for number, (places, kind, closed) in enumerate(self._splines):
            if kind == "NURBS" or len(places) < 2:
                continue
            left, line, right = (lines.close_loop(places) if closed else places).swapaxes(0, 1)
            line = np.column_stack([line, np.full(len(line), number), np.arange(len(line))])
            if kind == "BEZIER":
                line = splines.sample_bezier(
                    line, left, right, _RESOLUTION, closed=False, straight=False
                )
            rows = np.column_stack([self._project(line[:, :3]), line[:, 3:]])
            found.append(rows[~np.isnan(rows[:, 0])])
        return [rows for rows in found if len(rows) > 1]

    def _project(self, own: Floats) -> Floats:
        """The pixels of (n, 3) points in the curve's own space. They are NaN behind the eye."""
        clip = own @ self._matrix[:, :3].T + self._matrix[:, 3]
        depth = np.where(clip[:, 3:] > 1e-9, clip[:, 3:], np.nan)
        return np.asarray((clip[:, :2] / depth + 1) / 2 * self._size)


def _find_nearest(rows: Floats, pixel: Floats, reach: float) -> Grip | None:
    misses = np.linalg.norm(rows[:, :2] - pixel, axis=1)
    if not (misses <= reach).any():
        return None
    row = rows[np.argmin(misses)]
    return Grip(round(row[2]), float(row[3]), row[:2])


class Drag:
    """A control point that is being dragged. If `at` lies between two points, it is a new one.

    A level line stays level. Any other point rides on the terrain that the other edits leave. If
    the edit takes its heights from its curve, the point keeps its height above that terrain.
    """

    def __init__(self, curve: Object, spline: int, at: float) -> None:
        self._curve, self._number, self._root = curve, spline, edit_root(curve)
        terrain = state.evaluation_of(self._root)
        self._scenery = Scenery(terrain.placed(), terrain.outcome.without(curve))

        self._places_before, self._is_new = points.places_of(self._spline), bool(at % 1)
        index = points.insert(curve.data, spline, at) if self._is_new else int(at)
        self._places, self._matrix = points.places_of(self._spline), world_matrix(curve)
        self._index = index % len(self._places)
        tiles = terrain.placed()
        self._ties = tie_by_hand(terrain.curve_cache, tiles, curve, edits_now(curve, tiles))

        in_world = points.transform_places(self._matrix, self._places[:, 1])
        self._start = in_world[self._index]
        self._height = float(self._start[2])
        if draping.takes_ground(curve):
            is_level, clearance = edit_settings(curve).target in draping.LEVEL, 0.0
        else:
            is_level = bool(np.ptp(in_world[:, 2]) < 1e-4)
            clearance = np.nan_to_num(self._height - self._scenery.height_at(self._start))
        self._is_level = is_level or curve.data.dimensions == "2D"
        self._lift = np.array([0.0, 0.0, clearance])

    @property
    def _spline(self) -> Spline:
        """It is looked up at each use, since adding or removing a point replaces the spline."""
        return self._curve.data.splines[self._number]

    def move_to(self, sight: Sight, *, snapped: bool = True) -> state.Snap | None:
        """Move the point to where the pointer aims. Return what it has snapped to, if anything."""
        snap = self._snap(sight) if snapped else None
        if (place := self._find_place(sight, snap)) is not None:
            places, self._height = self._places.copy(), float(place[2])
            places[self._index] += np.linalg.pinv(self._matrix[:3, :3]) @ (place - self._start)
            points.set_places(self._spline, places)
            points.fit_handles(self._spline)
        if snapped:
            self._ties.follow()
        else:
            self._ties.put_back()
        return snap

    def _snap(self, sight: Sight) -> state.Snap | None:
        footprint, surface = (
            edit_settings(self._curve).footprint,
            edit_settings(self._curve).surface,
        )
        corridor = not self._spline.use_cyclic_u if footprint == "AUTO" else footprint == "CORRIDOR"
        return self._scenery.snap(sight, water=surface == "WATER", corridor=corridor)

    def _find_place(self, sight: Sight, snap: state.Snap | None) -> Floats | None:
        if snap:
            return np.append(snap.point[:2], self._height) if self._is_level else snap.point
        if self._is_level:
            return self._scenery.hit_level(sight.origin, sight.direction, self._height)
        beyond = self._height - self._lift[2]
        hit = self._scenery.hit(sight.origin - self._lift, sight.direction, beyond)
        return None if hit is None else hit + self._lift

    def finish(self) -> None:
        """Refine a rough curve for its new bends, as was done when it was drawn."""
        if edit_settings(self._curve).owned and edit_settings(self._curve).roughness:
            refine_curve(self._root, self._curve)

    def cancel(self) -> None:
        if self._is_new:
            points.remove(self._curve.data, self._number, self._index)
        points.set_places(self._spline, self._places_before)
        self._ties.put_back()


def remove_point(curve: Object, spline: int, index: int) -> None:
    own = curve.data.splines[spline]
    if len(points.points_of(own)) <= 2 + own.use_cyclic_u:
        least = "An outline needs three" if own.use_cyclic_u else "A line needs two"
        raise EarthworksError(f"{least} points. To remove the whole edit, press Delete")
    points.remove(curve.data, spline, index)
