"""Find a new edit its place in the stack, so that a level can be drawn in any order.

An edit meets or bridges only those before it. So water goes below roads, lakes go below rivers, and
a pad or a roundabout goes below the roads that end on it. A landform goes below all that is
built, which then gets its banks on it. Whatever else is new stays on top, but for the side roads
that end on it, which are lifted over it: each would hold it to a height.
"""

from collections.abc import Sequence

import numpy as np
from bpy.types import Object

from ...core.arrays import Flags
from ..data.members import curves_of, set_stack
from ..update import state
from . import stack_index
from .neighbours import Neighbour


class Order:
    """It reads the other curves once, so it serves for as long as they stay as they are."""

    def __init__(self, root: Object) -> None:
        self._root, self._index = root, stack_index.StackIndex(root)

    def settle(self, curve: Object, *, onto: Sequence[Object] | None = None) -> None:
        """Put a new curve below all that it belongs below. With `onto`, start atop that stack."""
        if onto is not None:
            self.store([*onto, curve])
        self._index.catch_up()
        self._sink(np.ones(self._index.index_of(curve.session_uid), dtype=bool))

    def settle_around(self, curve: Object) -> None:
        """For a curve that has become another kind of thing: later ones may belong below it."""
        set_stack(self._root, curves_of(self._root))
        stack_index.drop(self._root)
        index, uid = self._index, curve.session_uid
        index.catch_up()
        for later in range(index.index_of(uid) + 1, len(index.rows)):
            self._sink(index.rows["uid"][:later] == uid)
        self._sink(np.ones(index.index_of(uid), dtype=bool))

    def store(self, curves: list[Object]) -> None:
        if curves != curves_of(self._root):
            set_stack(self._root, curves)
            self._index.catch_up(reordered=True)
            state.evaluation_of(self._root).mark_stale()

    def _sink(self, tried: Flags) -> None:
        """Sort a curve among the earlier ones that are `tried`, which has a flag for each."""
        if not tried.any():
            return
        new = self._index.at(len(tried))
        place = self._place(new, tried)
        lifted = self._side_roads(new, tried[:place])
        self._index.move(len(tried), place)
        for count, side in enumerate(sorted(lifted, reverse=True)):
            self._index.move(side, place - count)

    def _place(self, new: Neighbour, tried: Flags) -> int:
        """It never goes below an area that would hide it, as a plateau would the pond on it."""
        index, count = self._index, len(tried)
        above = self._belonging_above(new, count) & tried
        if above.any():
            index.trace(np.arange(count) >= above.argmax())
            for other in index.near("outline", new.outline_bounds, count):
                if above[: other + 1].any() and index.at(other).hides(new):
                    above[: other + 1] = False
        return int(above.argmax()) if above.any() else count

    def _belonging_above(self, new: Neighbour, count: int) -> Flags:
        index, stored = self._index, new.curve.earthworks
        rows = index.rows[:count]
        if stored.roughness and stored.bank_shape and not stored.protect:  # a landform
            return np.array(rows["protect"])
        above = np.array(rows["is_road"] & (stored.surface == "WATER"))
        if stored.surface == "WATER" and new.plan.rings:
            index.trace(rows["is_water"])
            above |= rows["is_water"] & rows["has_lines"]
        for other in self._ending_near(new, count):
            above[other] |= new.is_end_of(index.at(other))
        return above

    def _side_roads(self, new: Neighbour, tried: Flags) -> set[int]:
        """Those that end on a curve, with all that end on them, unless the curve does so too."""
        at, found = self._index.at, set[int]()
        for side in self._ending_near(new, len(tried)):
            if tried[side] and side not in found and at(side).ends_on(new):
                branch = self._branch(side, len(tried))
                if not any(new.ends_on(at(each)) for each in branch):
                    found.update(branch)
        return found

    def _branch(self, first: int, count: int) -> list[int]:
        """A curve, and the later ones that end on it or on one of those."""
        at, branch = self._index.at, [first]
        for trunk in branch:
            for later in self._ending_near(at(trunk), count):
                is_new = later > trunk and later not in branch
                if is_new and at(later).ends_on(at(trunk), or_continues=True):
                    branch.append(later)
        return branch

    def _ending_near(self, neighbour: Neighbour, count: int) -> list[int]:
        return self._index.near("ends", neighbour.outline_bounds, count)
