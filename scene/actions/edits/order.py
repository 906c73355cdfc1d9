"""Find a new edit its place in the stack, so that a level can be drawn in any order.

An edit meets or bridges only the edits below it. So:

- Water goes below roads, and lakes go below rivers.
- A pad or a roundabout goes below the roads that end on it.
- A landform goes below all that is built, which then gets its banks on the landform.
- Among landforms, cliffs go on top of the rest, and terraces on top of those.
- Side roads that end on a new road are lifted over it, or each would hold it to a height.

Anything else stays on top.
"""

import numpy as np
from bpy.types import Object

from ....core.arrays import Flags
from ...data.members import curves_of, set_stack
from ...update import state
from .. import stack
from .neighbours import StackCurve, StackTable


class StackOrder:
    """Sorts new curves into a stack. It reads each older curve once, so those must not change."""

    def __init__(self, root: Object) -> None:
        self._root, self._table = root, StackTable(root)

    def sort_in(self, curve: Object) -> None:
        """Move a curve that has just been put on top below all that it belongs below."""
        self._table.catch_up()
        self._sink(np.ones(self._table.find_index(curve.session_uid), dtype=bool))

    def sort_again(self, curve: Object) -> None:
        """Sort a curve that has become another kind of thing. Later ones may now go below it."""
        stack.store(self._root, curves_of(self._root))
        table, uid = self._table, curve.session_uid
        table.catch_up()
        for later in range(table.find_index(uid) + 1, len(table.rows)):
            self._sink(table.rows["uid"][:later] == uid)
        self._sink(np.ones(table.find_index(uid), dtype=bool))

    def restore(self, curves: list[Object]) -> None:
        """Put the stack back in an earlier order, and keep what has been read of its curves."""
        if curves != curves_of(self._root):
            set_stack(self._root, curves)
            state.live_terrain_of(self._root).mark_stale()

    def _sink(self, considered: Flags) -> None:
        """Sort the curve at index `len(considered)` among those below it that are flagged."""
        if not considered.any():
            return
        new = self._table[len(considered)]
        place = self._find_place(new, considered)
        side_roads = self._find_side_roads(new, considered[:place])
        self._table.move(len(considered), place)
        for count, side_road in enumerate(sorted(side_roads, reverse=True)):
            self._table.move(side_road, place - count)

    def _find_place(self, new: StackCurve, considered: Flags) -> int:
        """The index of the first curve that belongs above `new`, or else the index that it has.

        It never goes below an area that would hide it, as a plateau would hide the pond on it.
        """
        table, count = self._table, len(considered)
        above = self._find_belonging_above(new, count) & considered
        if above.any():
            table.read_shapes(np.arange(count) >= above.argmax())
            for other in table.find_near("bounds", new.bounds, count):
                if above[: other + 1].any() and table[other].hides(new):
                    above[: other + 1] = False
        return int(above.argmax()) if above.any() else count

    def _find_belonging_above(self, new: StackCurve, count: int) -> Flags:
        """Flag those of the first `count` curves that ought to come after `new`."""
        rows, settings = self._table.rows[:count], new.settings
        is_shaped = settings.use_stamp or (settings.roughness and settings.bank_shape)
        if (is_shaped or new.finish) and not settings.protect:  # a landform
            return np.array(rows["protect"] | (rows["finish"] > new.finish))
        above = np.array(rows["is_road"] & new.is_water)
        if new.is_water and new.shape.rings:
            self._table.read_shapes(rows["is_water"])
            above |= rows["is_water"] & rows["has_corridor"]
        for other in self._find_ending_near(new, count):
            above[other] |= self._table[other].ends_on_outline(new)
        return above

    def _find_side_roads(self, new: StackCurve, considered: Flags) -> set[int]:
        """The curves that end on `new`, with their branches, unless `new` ends on one of those."""
        table, found = self._table, set[int]()
        for side in self._find_ending_near(new, len(considered)):
            if considered[side] and side not in found and table[side].ends_on_side(new):
                branch = self._find_branch(side, len(considered))
                if not any(new.ends_on_side(table[each]) for each in branch):
                    found.update(branch)
        return found

    def _find_branch(self, first: int, count: int) -> list[int]:
        """A curve, and the later ones that end on it or on one of those."""
        table, branch = self._table, [first]
        for trunk in branch:
            for later in self._find_ending_near(table[trunk], count):
                is_new = later > trunk and later not in branch
                if is_new and table[later].ends_on_side(table[trunk], or_continues=True):
                    branch.append(later)
        return branch

    def _find_ending_near(self, curve: StackCurve, count: int) -> list[int]:
        return self._table.find_near("end_bounds", curve.bounds, count)
