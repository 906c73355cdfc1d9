"""While Blender moves a road's points, decide which are held, and at what heights.

Only a move straight up or down changes a held height. In Edit Mode such a move also holds the free
points that it takes, starting from the road's finished heights. A grab in perspective, whose
heights are an accident of the view, does neither.
"""

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ..curves import marks, points
from ..data.settings import terrain_settings
from ..data.transforms import world_matrix
from . import finished_lines
from .live_terrain import LiveTerrain

#: A move is vertical if no point goes further on the plan than this share of the greatest rise.
_PLUMB = 1e-3


class Holding:
    """Make this at the first step of a move, before the curve has been read again."""

    def __init__(self, terrain: LiveTerrain, curve: Object) -> None:
        self._curve = curve
        splines = curve.data.splines
        self._marks = [points.marks_of(spline) for spline in splines]
        self._before = points.read_world_points(curve)
        self._has_new_points = False
        known = terrain.curve_cache.read[curve.session_uid].controls
        if known and terrain_settings(terrain.root).live:
            self._has_new_points = list(map(len, known)) != list(map(len, self._before))
            self._before = self._before if self._has_new_points else list(known)
        #: By spline: how far the finished line was above each point.
        self._rises: dict[int, Floats] = {}
        for number, finished in finished_lines.find_finished(terrain, curve).items():
            line, before = finished_lines.trace(curve, number, finished), self._before[number]
            shown = finished_lines.locate(line, np.arange(len(before), dtype=np.float64))
            self._rises[number] = shown[:, 2] - before[:, 2]
        self._last: list[Floats] = []

    def follow(self) -> None:
        """Set the holds for where Blender has put the points. Call `note_places` after draping."""
        curve, now = self._curve, points.read_world_points(self._curve)
        if curve.mode == "EDIT" and self._last and all(map(np.array_equal, now, self._last)):
            return  # Blender has not moved them since, so these are our own heights
        shifts = np.abs(np.concatenate(now) - np.concatenate(self._before))
        is_vertical = shifts[:, :2].max() < _PLUMB * shifts[:, 2].max()
        for number, rises in self._rises.items():
            spline, table = curve.data.splines[number], self._marks[number].copy()
            chosen = points.flag_selected(spline) & (curve.mode == "EDIT")
            if self._has_new_points:  # an extruded point is a copy, which is not held on purpose
                table[chosen, marks.HELD] = 0
            was_held = table[:, marks.HELD] > 0
            if is_vertical and not self._has_new_points:
                lifted = chosen & (now[number][:, 2] != self._before[number][:, 2])
                table[lifted, marks.HELD] = 1
                lifts = rises * (lifted & ~was_held)
            else:
                lifts = (self._before[number] - now[number])[:, 2] * was_held
            if not np.array_equal(table, points.marks_of(spline)):
                points.set_marks(spline, table)
            if lifts.any():
                points.lift(spline, world_matrix(curve), lifts)

    def note_places(self) -> None:
        self._last = points.read_world_points(self._curve)

    def put_back(self) -> None:
        for spline, table in zip(self._curve.data.splines, self._marks, strict=False):
            if not np.array_equal(table, points.marks_of(spline)):
                points.set_marks(spline, table)
