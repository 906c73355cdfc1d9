"""A table of a stack's curves, to find the few that matter to a new one without reading the rest.

It lasts until the terrain's next update, so that adding many edits takes linear time.
"""

import numpy as np
from bpy.types import Object
from numpy.typing import NDArray

from ...core.arrays import Flags
from ...core.geometry.rect import NOWHERE, Rect
from ..data.members import is_listed, layer_of
from ..update import state
from .neighbours import Neighbour

_ROW = np.dtype(
    [
        ("uid", np.int64),
        ("arrival", np.int64),  # higher for a curve that was added later
        ("seed", np.int64),
        ("protect", bool),
        ("is_road", bool),
        ("is_water", bool),
        ("ends", np.float64, 4),
        ("traced", bool),  # whether the next two, which take longer to read, are filled in
        ("has_lines", bool),
        ("outline", np.float64, 4),
    ],
    align=True,
)
#: Blender reports what a script has changed only at the next update. Until then, so many of the
#: curves that were added last are read again for each new one.
_RECENT = 8


def drop(root: Object) -> None:
    """Forget the table, when the stack is put in another order without it."""
    state.evaluation_of(root).outcome.stack_rows = None


class StackIndex:
    """`rows` has one row for each member of the stack, in order, after `catch_up`."""

    def __init__(self, root: Object) -> None:
        self._root, self._layer = root, layer_of(root)
        self._outcome = state.evaluation_of(root).outcome
        self._neighbours: dict[int, Neighbour] = {}

    @property
    def rows(self) -> NDArray[np.void]:
        rows = self._outcome.stack_rows
        return np.empty(0, _ROW) if rows is None else rows

    def catch_up(self, *, reordered: bool = False) -> None:
        """Read the curves that are new, and the recent ones again."""
        rows, stack = self.rows, self._root.earthworks_terrain.stack
        count, known = len(stack), len(rows)
        if reordered or known > count or (known and rows["uid"][-1] != self._uid(known - 1)):
            by_uid, blank = dict(zip(rows["uid"].tolist(), rows, strict=True)), np.zeros((), _ROW)
            rows = np.array([by_uid.get(_uid_of(each.object), blank) for each in stack], _ROW)
        else:
            rows = np.concatenate([rows, np.zeros(count - known, _ROW)])
        self._outcome.stack_rows = rows
        last, new = rows["arrival"].max(initial=0), rows["arrival"] == 0
        rows["arrival"][new] = last + 1 + np.arange(np.count_nonzero(new))
        for index in np.flatnonzero(new | (rows["arrival"] > last - _RECENT)).tolist():
            self._read(index, stack[index].object)

    def _read(self, index: int, curve: Object) -> None:
        uid, arrival = _uid_of(curve), self.rows["arrival"][index]
        if not is_listed(curve, self._root):
            self.rows[index] = uid, arrival, 0, False, False, False, NOWHERE, True, False, NOWHERE
            return
        self._neighbours[uid] = neighbour = Neighbour(self._layer, curve)
        stored, ends = curve.earthworks, neighbour.end_bounds
        kind = stored.protect, stored.surface == "ROAD", stored.surface == "WATER"
        self.rows[index] = uid, arrival, stored.seed, *kind, ends, False, False, NOWHERE

    def trace(self, wanted: Flags) -> None:
        """Fill in `has_lines` and `outline` for some of the first rows."""
        rows = self.rows
        for index in np.flatnonzero(wanted & ~rows["traced"][: len(wanted)]).tolist():
            row = rows[index]
            row["traced"] = True
            if self._uid(index):
                neighbour = self.at(index)
                row["has_lines"] = bool(neighbour.plan.open_lines or neighbour.plan.loops)
                row["outline"] = neighbour.outline_bounds

    def near(self, column: str, rect: Rect, count: int) -> list[int]:
        """Which of the first `count` curves have their "ends" or "outline" in a rectangle."""
        found = rect.among(np.ascontiguousarray(self.rows[column][:count])).tolist()
        return [index for index in found if self._uid(index)]

    def at(self, index: int) -> Neighbour:
        if (uid := int(self.rows["uid"][index])) not in self._neighbours:
            curve = self._root.earthworks_terrain.stack[index].object
            self._neighbours[uid] = Neighbour(self._layer, curve)
        return self._neighbours[uid]

    def index_of(self, uid: int) -> int:
        return int(np.argmax(self.rows["uid"] == uid))

    def move(self, index: int, to: int) -> None:
        """Give a curve another place in the stack. The active one stays active."""
        if index == to:
            return
        settings, rows = self._root.earthworks_terrain, self.rows
        active = self._uid(settings.active) if 0 <= settings.active < len(rows) else 0
        settings.stack.move(index, to)
        span = slice(min(index, to), max(index, to) + 1)
        rows[span] = np.roll(rows[span], 1 if to < index else -1)
        if active:
            settings.active = self.index_of(active)
        self._root.update_tag(refresh={"OBJECT"})
        state.evaluation_of(self._root).mark_stale()

    def free_seed(self) -> int:
        """The first that no edit has."""
        self.catch_up()
        seeds = self.rows["seed"]
        taken = np.zeros(len(seeds) + 2, dtype=bool)
        taken[seeds[seeds < len(taken)]] = True
        return 1 + int(taken[1:].argmin())

    def _uid(self, index: int) -> int:
        return _uid_of(self._root.earthworks_terrain.stack[index].object)


def _uid_of(curve: Object | None) -> int:
    """A member of the stack has no curve once that has been removed from the file."""
    return int(curve.session_uid) if curve else 0
