"""When a curve moves, the ends of the side roads that meet it go along.

Nothing is stored: an end is *tied* to a curve if it lies on that curve before the move. A drag
finds its `Ties` once, and has them `follow` at each step. Any other move, such as a script's, is
found afterwards when the curves are read, and the ends that it has left behind then `rejoin`.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import dropwhile, islice
from typing import NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.arrays import Floats
from ...core.edits.shapes import Corridor, Edit
from ...core.geometry import lines
from ...core.geometry.lines import measure_stations
from ...core.geometry.region import Rect
from ..curves import points
from ..data.members import layer_of
from ..data.transforms import world_matrix
from ..slicing import Steps
from ..tiles.base import Tiles
from .curve_cache import CurveCache, edits_now, is_free, may_move

#: An end stays where it is for a shift of less than this, so that its road is not graded again.
_STILL = 1e-3
_PARTED = "An end cannot go along if either is animated, or if its own curve is 2D, shared or bent"


class _Tie(NamedTuple):
    """One end of a side road, as it lay before the move."""

    side: Object
    spline: int
    #: 0 for the spline's start and -1 for its end; and that point with its handles, as (3, 3).
    end: int
    places: Floats
    #: Where the end was in the terrain's frame, as (x, y).
    place: Floats
    #: Which of the moved curve's lines the end lies on, and how far through that line's points.
    line: int
    share: float
    #: How far the end was from that line, and how far it may be and still make a junction.
    gap: float
    reach: float


class Ties:
    """The ends that lie on a curve's `edits`, which are those from before the move.

    The curves in `moved` keep their ends, since those have gone where the user wants them.
    """

    def __init__(
        self,
        cache: CurveCache,
        tiles: Tiles,
        curve: Object,
        edits: Sequence[Edit],
        moved: Container[int] = (),
    ) -> None:
        self._cache, self._tiles, self._curve = cache, tiles, curve
        self._lines = _lines_of(edits)
        self._ties = list(self._find(edits[0], moved)) if edits and edits[0].protect else []

    def __len__(self) -> int:
        return len(self._ties)

    def follow(self) -> None:
        """Move each end as far as its place on the curve has moved."""
        self._cache.in_hand.add(self._curve.session_uid)
        now = _lines_of(edits_now(self._curve, self._tiles)) if self._ties else []
        for tie in self._ties if len(now) == len(self._lines) else ():
            self._put(tie, _shift(self._lines[tie.line], now[tie.line], tie.share))

    def put_back(self) -> None:
        self._cache.in_hand.add(self._curve.session_uid)
        for tie in self._ties:
            self._put(tie, np.zeros(3))

    def rejoin(self, edits: Sequence[Edit]) -> list[str]:
        """Move the ends that are off the curve's new `edits`. Return notes on those that cannot go.

        An end that still lies on the curve stays, so adding a point or reversing moves no end.
        """
        now, notes = _lines_of(edits), []
        half_width = float(np.max(edits[0].half_widths)) + edits[0].margin
        for tie in self._ties if len(now) == len(self._lines) else ():
            gap = _nearest(now, tie.place)[0]
            if gap <= max(tie.gap, half_width) + _STILL:
                continue
            if is_free(tie.side) and not may_move(self._curve):
                self._put(tie, _shift(self._lines[tie.line], now[tie.line], tie.share))
            elif gap > tie.reach:
                notes.append(f"'{tie.side.name}' no longer meets '{self._curve.name}'. {_PARTED}")
        return notes

    def _put(self, tie: _Tie, shift: Floats) -> None:
        if not is_free(tie.side):
            return
        matrix = self._tiles.frame.from_world @ world_matrix(tie.side)
        spline = tie.side.data.splines[tie.spline]
        shift = np.linalg.pinv(matrix[:3, :3]) @ shift
        places, wanted = points.places_of(spline), tie.places + shift * (abs(shift).max() > _STILL)
        if (places[tie.end, 1] != wanted[1].astype(np.float32)).any():
            places[tie.end] = wanted
            points.set_places(spline, places)
            points.fit_handles(spline)
            # Blender does not report what is changed during its own update.
            self._cache.stale.add(tie.side.session_uid)
            self._cache.tied.add(tie.side.session_uid)

    def _find(self, main: Edit, moved: Container[int]) -> Iterator[_Tie]:
        bounds = Rect.enclose(map(Rect.around, self._lines))
        half_width = float(np.max(main.half_widths)) + main.margin
        later = dropwhile(lambda uid: uid != self._curve.session_uid, self._cache.curves)
        for uid in islice(later, 1, None):
            edit = next(reversed(self._cache.read[uid].edits), None)
            if uid in moved or not (isinstance(edit, Corridor) and edit.meet):
                continue
            if _is_water(edit) == _is_water(main):
                # As far out as an end is still brought onto a footprint.
                reach = half_width + edit.width + 2 * edit.margin
                near = bounds.grow(reach)
                if any(near.meets(Rect.around(it.lines[0])) for it in self._cache.read[uid].edits):
                    yield from self._ends_of(self._cache.curves[uid], reach)

    def _ends_of(self, side: Object, reach: float) -> Iterator[_Tie]:
        matrix = self._tiles.frame.from_world @ world_matrix(side)
        for number, spline in enumerate(side.data.splines if side.type == "CURVE" else ()):
            places = points.places_of(spline)
            for end in () if spline.use_cyclic_u or len(places) < 2 else (0, -1):
                place = points.transform_places(matrix, places[end, 1])[:2]
                gap, line, share = _nearest(self._lines, place)
                if gap <= reach:
                    yield _Tie(side, number, end, places[end], place, line, share, gap, reach)


def tie_by_hand(cache: CurveCache, tiles: Tiles, curve: Object, edits: Sequence[Edit]) -> Ties:
    """The ties for a drag that is about to start. Selected curves and children move anyway."""
    cache.begin_drag(tiles.root)
    moving = (*curve.children_recursive, *layer_of(tiles.root).objects.selected)
    return Ties(cache, tiles, curve, edits, {each.session_uid for each in moving})


def read_curves(cache: CurveCache, tiles: Tiles, depsgraph: Depsgraph) -> Steps[None]:
    """Read the curves that have changed, and bring along the ends that those have left behind."""
    while True:
        yield from cache.read_stale(tiles, depsgraph)
        before, cache.moves = cache.moves, {}
        loose, cache.in_hand = before.keys() & cache.curves.keys() - cache.in_hand, set()
        if loose and any(isinstance(edit, Corridor) and edit.meet for edit in cache.edits):
            for uid in filter(loose.__contains__, cache.curves):
                if now := cache.read[uid].edits:
                    ties = Ties(cache, tiles, cache.curves[uid], before[uid], moved=before)
                    tiles.notes += ties.rejoin(now)
        if not cache.stale:
            return


def _nearest(among: Sequence[Floats], place: Floats) -> tuple[float, int, float]:
    """How far a place is from some lines, which is nearest, and how far through its points."""
    feet = np.array([lines.project_onto(line, place) for line in among])
    gaps = np.hypot(*(feet[:, :2] - place).T)
    line = int(gaps.argmin())
    return float(gaps[line]), line, float(feet[line, 3])


def _is_water(edit: Edit) -> bool:
    return edit.surface == "water"


def _lines_of(edits: Sequence[Edit]) -> list[Floats]:
    """The edits' lines as (n, 4). The last column counts the points from 0 to 1."""
    found = [
        lines.close_loop(line) if edit.closed else line for edit in edits for line in edit.lines
    ]
    return [np.column_stack([line, np.linspace(0, 1, len(line))]) for line in found]


def _shift(before: Floats, now: Floats, share: float) -> Floats:
    """How far a place on a line has moved."""
    start = _at(before, share)
    # A straight Bézier segment is one edge until it bends. The place then goes by length.
    if len(now) != len(before):
        old, new = measure_stations(before), measure_stations(now)
        station = np.interp(share, before[:, 3], old) * new[-1] / old[-1]
        share = float(np.interp(station, new, now[:, 3]))
    return _at(now, share) - start


def _at(line: Floats, share: float) -> Floats:
    return np.array([np.interp(share, line[:, 3], values) for values in line[:, :3].T])
