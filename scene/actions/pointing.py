"""The selected edit's points as the viewport offers them, and what the hand does to one."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from bpy.types import Object, Spline

from ...core.arrays import Floats
from ...core.errors import EarthworksError
from ...core.geometry import lines, splines
from ..curves import points
from ..data.members import edit_root
from ..data.transforms import world_matrix
from ..update import draping, state
from ..update.curve_cache import edits_now
from ..update.ties import tie_by_hand
from . import stacking
from .snapping import Scenery, Sight

#: However long a line is, no more of its points are offered at once.
MOST_DOTS = 400
#: How finely a Bézier segment is sampled, to find the pointer on it.
_RESOLUTION = 16


class Grip(NamedTuple):
    """A place on a curve that the hand can take."""

    spline: int
    #: A point's index, or a number between two for a place on the line.
    at: float
    pixel: Floats


class Dots:
    """A curve's points in a view of `size` pixels. Those within `spacing` of the last are left out.

    `view` leads from the world to clip space.
    """

    def __init__(self, curve: Object, view: Floats, size: tuple[int, int], spacing: float) -> None:
        self._matrix, self._size = view @ world_matrix(curve), np.array(size)
        self._splines = [
            (points.places_of(each), each.type, each.use_cyclic_u) for each in curve.data.splines
        ]
        rows = [np.empty((0, 4))]
        for number, (places, _, _) in enumerate(self._splines):
            pixels, index = self._seen(places[:, 1]), np.arange(len(places))
            steps = np.linalg.norm(np.diff(pixels, axis=0, prepend=pixels[:1]), axis=1)
            kept = np.diff(np.cumsum(np.fmin(steps, spacing)) // spacing, prepend=-1) > 0
            kept[-1:] = True
            kept &= ((pixels >= 0) & (pixels <= size)).all(axis=1)
            rows.append(np.column_stack([pixels, np.full(len(index), number), index])[kept])
        every = np.concatenate(rows)
        self._rows = every[np.linspace(0, len(every) - 1, min(len(every), MOST_DOTS)).astype(int)]
        self.pixels = self._rows[:, :2]

    def _seen(self, own: Floats) -> Floats:
        """The pixels of some points. NaN behind the eye."""
        clip = own @ self._matrix[:, :3].T + self._matrix[:, 3]
        depth = np.where(clip[:, 3:] > 1e-9, clip[:, 3:], np.nan)
        return np.asarray((clip[:, :2] / depth + 1) / 2 * self._size)

    def point_near(self, pixel: Floats, reach: float) -> Grip | None:
        return _nearest(self._rows, pixel, reach)

    def line_near(self, pixel: Floats, reach: float) -> Grip | None:
        found = [lines.nearest_on(line, pixel) for line in self._lines]
        return _nearest(np.reshape(found, (-1, 4)), pixel, reach)

    @cached_property
    def _lines(self) -> list[Floats]:
        """As rows like those of the points. A NURBS spline does not run through its own."""
        found = []
        for number, (places, kind, closed) in enumerate(self._splines):
            if kind == "NURBS" or len(places) < 2:
                continue
            left, line, right = (lines.looped(places) if closed else places).swapaxes(0, 1)
            line = np.column_stack([line, np.full(len(line), number), np.arange(len(line))])
            if kind == "BEZIER":
                line = splines.bezier(line, left, right, _RESOLUTION, closed=False, straight=False)
            rows = np.column_stack([self._seen(line[:, :3]), line[:, 3:]])
            found.append(rows[~np.isnan(rows[:, 0])])
        return [rows for rows in found if len(rows) > 1]


def _nearest(rows: Floats, pixel: Floats, reach: float) -> Grip | None:
    misses = np.linalg.norm(rows[:, :2] - pixel, axis=1)
    if not (misses <= reach).any():
        return None
    row = rows[np.argmin(misses)]
    return Grip(round(row[2]), float(row[3]), row[:2])


class Drag:
    """A point in hand, which is new if `at` lies between two.

    A level line stays level. Otherwise the point rides on the terrain that the other edits leave,
    as high above it as it was if that height counts.
    """

    def __init__(self, curve: Object, spline: int, at: float) -> None:
        self._curve, self._number, self._root = curve, spline, edit_root(curve)
        terrain = state.evaluation_of(self._root)
        self._scenery = Scenery(terrain.placed(), terrain.outcome.without(curve))
        self._before, self._added = points.places_of(self._spline), bool(at % 1)
        self._index = points.insert(curve.data, spline, at) if self._added else int(at)
        self._places, self._matrix = points.places_of(self._spline), world_matrix(curve)
        self._index %= len(self._places)
        tiles = terrain.placed()
        self._ties = tie_by_hand(terrain.curve_cache, tiles, curve, edits_now(curve, tiles))
        placed, stored = points.mapped(self._matrix, self._places[:, 1]), curve.earthworks
        start = placed[self._index]
        grounded, flat = draping.takes_ground(curve), curve.data.dimensions == "2D"
        self._level = flat or (
            stored.target in draping.LEVEL if grounded else np.ptp(placed[:, 2]) < 1e-4
        )
        above = 0.0 if grounded else np.nan_to_num(start[2] - self._scenery.height_at(start))
        self._height, self._lift = float(start[2]), np.array([0.0, 0.0, above])
        line = stored.footprint == "CORRIDOR" or (
            stored.footprint == "AUTO" and not self._spline.use_cyclic_u
        )
        preset = "lake" if stored.surface == "WATER" else None
        self._snaps_as = "LINE" if line else "POLYGON", preset

    @property
    def _spline(self) -> Spline:
        return self._curve.data.splines[self._number]

    def to(self, sight: Sight, *, snapped: bool = True) -> state.Snap | None:
        """Put the point where the hand aims. Return what it has snapped to, if anything."""
        snap = self._scenery.snap(sight, *self._snaps_as) if snapped else None
        place: Floats | None
        if snap:
            place = np.append(snap.point[:2], self._height) if self._level else snap.point
        elif self._level:
            place = self._scenery.level_hit(sight.origin, sight.direction, self._height)
        else:
            origin, beyond = sight.origin - self._lift, self._height - self._lift[2]
            place = self._scenery.hit(origin, sight.direction, beyond)
            place = None if place is None else place + self._lift
        if place is not None:
            places, self._height = self._places.copy(), float(place[2])
            away = place - points.mapped(self._matrix, places[self._index, 1])
            places[self._index] += np.linalg.pinv(self._matrix[:3, :3]) @ away
            points.set_places(self._spline, places)
            points.fit_handles(self._spline)
        (self._ties.follow if snapped else self._ties.put_back)()
        return snap

    def finish(self) -> None:
        stored = self._curve.earthworks
        if stored.owned and stored.roughness:  # as when it was drawn, for its new bends
            stacking.refine(self._root, self._curve)

    def cancel(self) -> None:
        if self._added:
            points.remove(self._curve.data, self._number, self._index)
        points.set_places(self._spline, self._before)
        self._ties.put_back()


def remove_point(curve: Object, spline: int, index: int) -> None:
    own = curve.data.splines[spline]
    if len(points.of(own)) <= 2 + own.use_cyclic_u:
        least = "An outline needs three" if own.use_cyclic_u else "A line needs two"
        raise EarthworksError(f"{least} points. To remove the whole edit, press Delete")
    points.remove(curve.data, spline, index)
