"""How the curves of a stack lie to each other, for `order.py` to decide by.

A `StackCurve` reads one curve, which is slow. So a `StackTable` keeps a row of plain numbers for
each curve, to find the few that matter to a new one. Adding many edits then takes linear time.
"""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer
from numpy.typing import NDArray

from ....core.apply.areas import AreaFootprint
from ....core.arrays import Flags, Floats
from ....core.errors import EarthworksError
from ....core.field.samples import Cloud
from ....core.geometry.lines import close_loop, project_onto
from ....core.geometry.region import NOWHERE, Rect
from ...curves.edits import is_area
from ...curves.splines import read_plain_ends
from ...data.members import is_listed, layer_of
from ...data.settings import edit_settings, terrain_settings
from ...data.transforms import transform_points, world_matrix
from ...update import state
from ..queries import read_current_lines


class _Plan(NamedTuple):
    """A curve's (n, 3) lines in the world: those of its area, and its closed and open corridors."""

    rings: list[Floats]
    loops: list[Floats]
    open_lines: list[Floats]


class StackCurve:
    """A curve of the stack as it is now, which the terrain may not show yet."""

    def __init__(self, layer: ViewLayer, curve: Object) -> None:
        self._layer, self._curve, self.settings = layer, curve, edit_settings(curve)
        self.is_water = self.settings.surface == "WATER"
        #: Its rank in the stack among landforms: 2 for terraces, 1 for a cliff and 0 for the rest.
        self.finish = 2 if self.settings.terrace_height else int(self.settings.high_side != "BOTH")

    @cached_property
    def shape(self) -> _Plan:
        shape, matrix = _Plan([], [], []), world_matrix(self._curve)
        try:
            lines = read_current_lines(self._curve, self._layer)
        except EarthworksError:  # a broken curve is in nobody's way, and the panel shows its error
            return shape
        for line in (line for line in lines if len(line.points) > 1):
            area = is_area(line, {"footprint": self.settings.footprint.lower()})
            kind = shape.rings if area else shape.loops if line.closed else shape.open_lines
            kind.append(transform_points(matrix, line.points[:, :3]))
        return shape

    @cached_property
    def _ends(self) -> list[list[float]]:
        """The (x, y) ends of its open lines. Where it can, this does without the whole `shape`."""
        if self.settings.footprint == "AREA" or (ends := read_plain_ends(self._curve)) is None:
            return [line[end, :2].tolist() for line in self.shape.open_lines for end in (0, -1)]
        matrix = world_matrix(self._curve)
        return list((ends @ matrix[:2, :3].T + matrix[:2, 3]).tolist())

    @cached_property
    def bounds(self) -> Rect:
        """The bounding box of all its lines, with their width and margin."""
        bounds = Rect.enclose(map(Rect.around, chain(*self.shape)))
        return bounds.grow(self.settings.width / 2 + self.settings.margin)

    @property
    def end_bounds(self) -> Rect:
        """It can end only on the curves whose `bounds` meet this box."""
        if not self.settings.meet:
            return NOWHERE
        ends = Rect.enclose(Rect(x, y, x, y) for x, y in self._ends)
        return ends.grow(self.settings.width + self.settings.margin)

    def ends_on_outline(self, other: "StackCurve") -> bool:
        """Whether it ends in another's area, or at the edge of that or of a loop, to meet it."""
        ours, theirs = self.settings, other.settings
        if not (ours.meet and theirs.protect) or (self.is_water and not other.is_water):
            return False
        reach = ours.width + ours.margin + theirs.margin
        return any(
            other._encloses(end[None])[0]
            or _find_distance(end, map(close_loop, other.shape.rings)) <= reach
            or _find_distance(end, map(close_loop, other.shape.loops)) <= reach + theirs.width / 2
            for end in self._find_ends_near(other)
        )

    def ends_on_side(self, other: "StackCurve", *, or_continues: bool = False) -> bool:
        """Whether it ends on the side of another's open line, to meet it. Or else at its end."""
        ours, theirs = self.settings, other.settings
        if not (ours.meet and theirs.meet and theirs.protect) or self.is_water != other.is_water:
            return False
        reach = ours.width + theirs.width / 2 + ours.margin + theirs.margin
        return any(
            _find_distance(end, [line]) <= reach
            and (or_continues or np.hypot(*(line[[0, -1], :2] - end).T).min() > reach)
            for end in self._find_ends_near(other)
            for line in other.shape.open_lines
        )

    def hides(self, other: "StackCurve") -> bool:
        """Whether its area encloses most of another curve. Terraces follow what is below them."""
        if self.settings.terrace_height:
            return False
        points = np.concatenate([np.empty((0, 3)), *chain(*other.shape)])
        return bool(2 * np.count_nonzero(self._encloses(points)) > len(points))

    def _find_ends_near(self, other: "StackCurve") -> list[Floats]:
        around = other.bounds.grow(self.settings.width + self.settings.margin)
        return [np.array([x, y]) for x, y in self._ends if around.meets(Rect(x, y, x, y))]

    def _encloses(self, points: Floats) -> Flags:
        if not (self.shape.rings and self.bounds.meets(Rect.around(points))):
            return np.zeros(len(points), dtype=bool)
        return AreaFootprint(self.shape.rings).covers(Cloud.of(points))


def _find_distance(place: Floats, lines: Iterable[Floats]) -> float:
    """How far an (x, y) is from the nearest of some lines."""
    return min((math.dist(project_onto(line, place)[:2], place) for line in lines), default=np.inf)


_ROW = np.dtype(
    [
        ("uid", np.int64),  # zero for a curve that has been removed from the file
        ("arrival", np.int64),  # higher for a curve that was added later
        ("seed", np.int64),
        ("protect", bool),
        ("is_road", bool),
        ("is_water", bool),
        ("finish", np.int8),
        ("end_bounds", np.float64, 4),
        ("has_shape", bool),  # whether the next two, which are slow to read, are filled in
        ("has_corridor", bool),
        ("bounds", np.float64, 4),
    ],
    align=True,
)
#: Blender reports what a script has changed only at the next update. Until then, this many of the
#: curves that were added last are read again for each new one.
_RECENT = 8


class StackTable:
    """After `catch_up`, `rows` has one row for each member of the stack, in order.

    The rows are cached until the terrain's next update. The `StackCurve`s go with this object.
    """

    def __init__(self, root: Object) -> None:
        self._root, self._layer = root, layer_of(root)
        self._outcome = state.live_terrain_of(root).outcome
        self._curves: dict[int, StackCurve] = {}

    @property
    def rows(self) -> NDArray[np.void]:
        rows = self._outcome.stack_rows
        return np.empty(0, _ROW) if rows is None else rows

    def catch_up(self) -> None:
        """Read the curves that are new, and read the recent ones again.

        If the last known row is not where it was, the stack has been put in another order.
        """
        rows, stack = self.rows, terrain_settings(self._root).stack
        count, known = len(stack), len(rows)
        if known > count or (known and rows["uid"][-1] != self._get_uid(known - 1)):
            by_uid, blank = dict(zip(rows["uid"].tolist(), rows, strict=True)), np.zeros((), _ROW)
            rows = np.array([by_uid.get(_get_uid(each.object), blank) for each in stack], _ROW)
        else:
            rows = np.concatenate([rows, np.zeros(count - known, _ROW)])
        self._outcome.stack_rows = rows
        last, is_new = rows["arrival"].max(initial=0), rows["arrival"] == 0
        rows["arrival"][is_new] = last + 1 + np.arange(np.count_nonzero(is_new))
        for index in np.flatnonzero(rows["arrival"] > last - _RECENT).tolist():
            self._read_row(index, stack[index].object)

    def _read_row(self, index: int, curve: Object) -> None:
        uid, arrival = _get_uid(curve), self.rows["arrival"][index]
        if not is_listed(curve, self._root):
            self.rows[index] = uid, arrival, 0, 0, 0, 0, 0, NOWHERE, True, False, NOWHERE
            return
        self._curves[uid] = stack_curve = StackCurve(self._layer, curve)
        settings = stack_curve.settings
        options = settings.seed, settings.protect, settings.surface == "ROAD", stack_curve.is_water
        kind = *options, stack_curve.finish
        self.rows[index] = uid, arrival, *kind, stack_curve.end_bounds, False, False, NOWHERE

    def read_shapes(self, wanted: Flags) -> None:
        """Fill in `has_corridor` and `bounds` for those of the first rows that are flagged."""
        for index in np.flatnonzero(wanted & ~self.rows["has_shape"][: len(wanted)]).tolist():
            row = self.rows[index]
            row["has_shape"] = True
            if self._get_uid(index):
                stack_curve = self[index]
                row["has_corridor"] = bool(stack_curve.shape.open_lines or stack_curve.shape.loops)
                row["bounds"] = stack_curve.bounds

    def find_near(self, box: Literal["bounds", "end_bounds"], rect: Rect, count: int) -> list[int]:
        """The indices of those of the first `count` curves whose `box` meets a rectangle."""
        found = rect.find_meeting(np.ascontiguousarray(self.rows[box][:count])).tolist()
        return [index for index in found if self._get_uid(index)]

    def find_index(self, uid: int) -> int:
        return int(np.argmax(self.rows["uid"] == uid))

    def find_free_seed(self) -> int:
        """The lowest positive seed that no edit has."""
        self.catch_up()
        seeds = self.rows["seed"]
        is_taken = np.zeros(len(seeds) + 2, dtype=bool)
        is_taken[seeds[seeds < len(is_taken)]] = True
        return 1 + int(is_taken[1:].argmin())

    def move(self, index: int, to: int) -> None:
        """Give a curve another place in the stack, and its row too. The active edit stays so."""
        if index == to:
            return
        settings, rows = terrain_settings(self._root), self.rows
        active = self._get_uid(settings.active) if 0 <= settings.active < len(rows) else 0
        settings.stack.move(index, to)
        span = slice(min(index, to), max(index, to) + 1)
        rows[span] = np.roll(rows[span], 1 if to < index else -1)
        if active:
            settings.active = self.find_index(active)
        self._root.update_tag(refresh={"OBJECT"})
        state.live_terrain_of(self._root).mark_stale()

    def __getitem__(self, index: int) -> StackCurve:
        if (uid := int(self.rows["uid"][index])) not in self._curves:
            curve = terrain_settings(self._root).stack[index].object
            self._curves[uid] = StackCurve(self._layer, curve)
        return self._curves[uid]

    def _get_uid(self, index: int) -> int:
        return _get_uid(terrain_settings(self._root).stack[index].object)


def _get_uid(curve: Object | None) -> int:
    return curve.session_uid if curve else 0
