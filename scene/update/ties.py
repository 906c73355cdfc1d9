"""While the hand moves a curve, the ends of the side roads that meet it go along.

Nothing is stored: an end is tied if it lies on the curve when the move starts. No script ever sets
this off.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.edits.shapes import Corridor, Edit
from ...core.geometry import lines
from ...core.geometry.lines import stations_of
from ...core.geometry.rect import Rect
from ..curves import points
from ..data.members import curves_of
from ..data.transforms import world_matrix
from ..tiles.base import Tiles
from .curve_cache import CachedCurve, edits_now, is_free
from .evaluation import Evaluation

#: An end stays where it is for a shift of less than this, so that its road is not graded again.
_STILL = 1e-3


class _Tie(NamedTuple):
    side: Object
    spline: int
    #: 0 for its start and -1 for its end, and that point's places before the move.
    end: int
    places: Floats
    #: Turns a shift in the terrain's frame into one of its own points.
    to_own: Floats
    #: Which of the moved curve's lines it lies on, and how far through that line's points.
    line: int
    share: float


class Ties:
    """The ends that lie on a curve's `edits`, which are those from before the move."""

    def __init__(self, terrain: Evaluation, curve: Object, edits: Sequence[Edit]) -> None:
        self._terrain, self._curve, self._tiles = terrain, curve, terrain.tiles
        self._lines, terrain.tied = _lines_of(edits), set()
        self._ties: list[_Tie] = []
        if self._tiles and edits and edits[0].protect:
            self._ties += self._find(edits[0], self._tiles)

    def follow(self) -> None:
        if self._ties and self._tiles:
            now = _lines_of(edits_now(self._curve, self._tiles))
            for tie in self._ties if len(now) == len(self._lines) else ():
                shift = _shift(self._lines[tie.line], now[tie.line], tie.share)
                self._put(tie, tie.to_own @ shift)

    def put_back(self) -> None:
        for tie in self._ties:
            self._put(tie, np.zeros(3))

    def _put(self, tie: _Tie, shift: Floats) -> None:
        spline = tie.side.data.splines[tie.spline]
        places, wanted = points.places_of(spline), tie.places + shift * (abs(shift).max() > _STILL)
        if (places[tie.end, 1] != wanted[1].astype(np.float32)).any():
            places[tie.end] = wanted
            points.set_places(spline, places)
            points.fit_handles(spline)
            self._terrain.tied.add(tie.side.session_uid)
            # Blender does not report what is changed during its own update.
            self._terrain.object_changed(tie.side.session_uid, geometry=True, transform=False)

    def _find(self, main: Edit, tiles: Tiles) -> Iterator[_Tie]:
        read, bounds = self._terrain.curve_cache.read, Rect.enclosing(map(Rect.around, self._lines))
        # A paused terrain's cache lacks the curves that have come, and holds those that have gone.
        stack = curves_of(self._terrain.root)
        carried = set(self._curve.children_recursive)
        for side in stack[stack.index(self._curve) + 1 :] if self._curve in stack else ():
            edit = next(reversed(read.get(side.session_uid, CachedCurve()).edits), None)
            if isinstance(edit, Corridor) and edit.meet and _is_water(edit) == _is_water(main):
                # As far out as an end is still brought onto a footprint.
                reach = np.max(main.half_widths) + main.margin + edit.width + 2 * edit.margin
                if is_free(side) and not (side.select_get() or side in carried):
                    matrix = tiles.frame.from_world @ world_matrix(side)
                    yield from self._ends_of(side, matrix, reach, bounds.grown(reach))

    def _ends_of(self, side: Object, matrix: Floats, reach: float, near: Rect) -> Iterator[_Tie]:
        for number, spline in enumerate(side.data.splines):
            places = points.places_of(spline)
            for end in () if spline.use_cyclic_u or len(places) < 2 else (0, -1):
                place = points.mapped(matrix, places[end, 1])[:2]
                if near.meets(Rect.around(place[None])):
                    feet = np.array([lines.nearest_on(line, place) for line in self._lines])
                    gaps = np.hypot(*(feet[:, :2] - place).T)
                    if gaps[line := int(gaps.argmin())] <= reach:
                        to_own = np.linalg.pinv(matrix[:3, :3])
                        yield _Tie(side, number, end, places[end], to_own, line, feet[line, 3])


def _is_water(edit: Edit) -> bool:
    return edit.surface == "water"


def _lines_of(edits: Sequence[Edit]) -> list[Floats]:
    """With a fourth column that goes from 0 to 1 in equal steps, and so stays with its point."""
    found = [lines.looped(line) if edit.closed else line for edit in edits for line in edit.lines]
    return [np.column_stack([line, np.linspace(0, 1, len(line))]) for line in found]


def _shift(before: Floats, now: Floats, share: float) -> Floats:
    """How far a place on a line has moved."""
    start = _at(before, share)
    # A straight Bézier segment is one edge until it bends. The place then goes by length.
    if len(now) != len(before):
        old, new = stations_of(before), stations_of(now)
        station = np.interp(share, before[:, 3], old) * new[-1] / old[-1]
        share = float(np.interp(station, new, now[:, 3]))
    return _at(now, share) - start


def _at(line: Floats, share: float) -> Floats:
    return np.array([np.interp(share, line[:, 3], values) for values in line[:, :3].T])
