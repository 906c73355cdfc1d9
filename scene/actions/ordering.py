"""Find a new edit its place in the stack, so that a level can be drawn in any order.

An edit meets or bridges only those before it. So water goes below roads, lakes go below rivers, and
a pad or a roundabout goes below the roads that end on it. A landform goes below all that is
built, which then gets its banks on it. Whatever else is new stays on top, but for the side roads
that end on it, which are lifted over it: each would hold it to a height.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from bpy.types import Object, ViewLayer

from ...core.apply.area import AreaFootprint
from ...core.arrays import Flags, Floats
from ...core.errors import EarthworksError
from ...core.field.samples import Cloud
from ...core.geometry import lines
from ...core.geometry.rect import NOWHERE, Rect
from ..curves.edits import is_area
from ..curves.read import plain_ends
from ..data.members import curves_of, layer_of, set_stack
from ..data.transforms import transformed, world_matrix
from ..update import state
from .reading import lines_now


class _Plan(NamedTuple):
    """A curve's lines in the world, by what they make."""

    rings: list[Floats]
    loops: list[Floats]
    open_lines: list[Floats]


def _is_landform(curve: Object) -> bool:
    stored = curve.earthworks
    return bool(stored.roughness and stored.bank_shape and not stored.protect)


class _Member:
    """A curve of the stack as it is now, which the terrain may not show yet."""

    def __init__(self, layer: ViewLayer, curve: Object) -> None:
        self._layer, self.curve, self._stored = layer, curve, curve.earthworks
        self._surface = self._stored.surface

    @cached_property
    def plan(self) -> _Plan:
        plan, matrix = _Plan([], [], []), world_matrix(self.curve)
        try:
            shape = lines_now(self.curve, self._layer)
        except EarthworksError:  # its row in the stack says why it is left out
            return plan
        for line in (line for line in shape if len(line.points) > 1):
            area = is_area(line, {"footprint": self._stored.footprint.lower()})
            kind = plan.rings if area else plan.loops if line.closed else plan.open_lines
            kind.append(transformed(matrix, line.points[:, :3]))
        return plan

    @cached_property
    def _bounds(self) -> Rect:
        return Rect.enclosing(map(Rect.around, self.plan.rings + self.plan.loops))

    @cached_property
    def _span(self) -> Rect:
        return Rect.enclosing(map(Rect.around, self.plan.open_lines))

    @cached_property
    def _ends(self) -> list[list[float]]:
        """Those of its open lines. Each new road asks all the others, so this avoids `plan`."""
        if self._stored.footprint == "AREA" or (ends := plain_ends(self.curve)) is None:
            return [line[index].tolist() for line in self.plan.open_lines for index in (0, -1)]
        matrix = world_matrix(self.curve)
        return list((ends @ matrix[:3, :3].T + matrix[:3, 3]).tolist())

    def belongs_below(self, other: "_Member") -> bool:
        if _is_landform(self.curve):
            return bool(other._stored.protect)
        if other._surface == "WATER":
            if self._surface != "WATER":
                return False
            if self.plan.rings and (other.plan.open_lines or other.plan.loops):
                return True
        elif self._surface == "WATER" and other._surface == "ROAD":
            return True
        if not (other._stored.meet and self._stored.protect and self._bounds != NOWHERE):
            return False
        reach = other._stored.width + other._stored.margin + self._stored.margin
        return any(self._is_at(end, reach) for end in other._ends)

    def ends_on(self, other: "_Member", *, or_continues: bool = False) -> bool:
        """Whether it ends on the side of another's open line, to meet it."""
        ours, theirs = self._stored, other._stored
        alike = (self._surface == "WATER") == (other._surface == "WATER")
        if not (alike and ours.meet and theirs.meet and theirs.protect):
            return False
        reach = ours.width + theirs.width / 2 + ours.margin + theirs.margin
        around = other._span.grown(reach)
        near = (np.array([x, y]) for x, y, _ in self._ends if around.meets(Rect(x, y, x, y)))
        return any(
            np.hypot(*(lines.nearest_on(line, end)[:2] - end)) <= reach
            and (or_continues or np.hypot(*(line[[0, -1], :2] - end).T).min() > reach)
            for end in near
            for line in other.plan.open_lines
        )

    def _is_at(self, end: list[float], reach: float) -> bool:
        """Whether an area or a loop lies within some distance of a point."""
        (x, y, _), point = end, np.array(end)
        half_width = self._stored.width / 2
        if not self._bounds.grown(reach + half_width).meets(Rect(x, y, x, y)):
            return False
        return bool(self._encloses(point[None])[0]) or any(
            np.hypot(*(lines.nearest_on(lines.looped(line), point) - point)[:2]) <= reach + more
            for closed, more in ((self.plan.rings, 0.0), (self.plan.loops, half_width))
            for line in closed
        )

    def _encloses(self, points: Floats) -> Flags:
        if not (self.plan.rings and self._bounds.meets(Rect.around(points))):
            return np.zeros(len(points), dtype=bool)
        return AreaFootprint(self.plan.rings).covers(Cloud.of(points))

    def hides(self, other: "_Member") -> bool:
        """Whether its area encloses most of another curve."""
        points = np.concatenate([np.empty((0, 3)), *chain(*other.plan)])
        return bool(2 * np.count_nonzero(self._encloses(points)) > len(points))


class Order:
    """It reads the other curves once, so it serves for as long as they stay as they are."""

    def __init__(self, root: Object) -> None:
        self._root, self._layer = root, layer_of(root)
        self._members: dict[Object, _Member] = {}

    def settle(self, curve: Object, *, onto: Sequence[Object] | None = None) -> None:
        """Put a curve below all that it belongs below. With `onto`, start on top of that stack."""
        listed = filter(None, (each.object for each in self._root.earthworks_terrain.stack))
        sinks = curve.earthworks.surface == "WATER" or _is_landform(curve)
        if sinks or any(each.earthworks.meet for each in listed):
            self._members.pop(curve, None)
            curves = curves_of(self._root) if onto is None else [*onto, curve]
            self.store(self._sorted(curves, curve, curves))

    def settle_around(self, curve: Object) -> None:
        """For a curve that has become another kind of thing: later ones may belong below it."""
        curves = curves_of(self._root)
        for later in curves[curves.index(curve) + 1 :]:
            curves = self._sorted(curves, later, [curve])
        self.store(self._sorted(curves, curve, curves))

    def store(self, curves: list[Object]) -> None:
        if curves != curves_of(self._root):
            set_stack(self._root, curves)
            state.evaluation_of(self._root).mark_stale()

    def _sorted(self, curves: list[Object], curve: Object, tried: Sequence[Object]) -> list[Object]:
        """The stack, with a curve below those of `tried` that it belongs below."""
        index = curves.index(curve)
        place = self._place(curve, curves[:index], tried)
        lifted = self._side_roads(curve, curves[:place], tried)
        below = [each for each in curves[:place] if each not in lifted]
        above = [each for each in curves[:place] if each in lifted] + curves[place:index]
        return [*below, curve, *above, *curves[index + 1 :]]

    def _side_roads(
        self, curve: Object, earlier: Sequence[Object], tried: Iterable[Object]
    ) -> set[Object]:
        """Those that end on a curve, with all that end on them, unless the curve does so too."""
        new, wanted, found = self._member(curve), set(tried), set[Object]()
        members = [self._member(each) for each in earlier]
        for index, side in enumerate(members):
            if side.curve in wanted and side.curve not in found and side.ends_on(new):
                branch = [side]
                for later in members[index + 1 :]:
                    if any(later.ends_on(each, or_continues=True) for each in branch):
                        branch.append(later)
                if not any(map(new.ends_on, branch)):
                    found.update(each.curve for each in branch)
        return found

    def _place(self, curve: Object, earlier: Sequence[Object], tried: Iterable[Object]) -> int:
        """It never goes below an area that would hide it, as a plateau would the pond on it."""
        new, place, wanted = self._member(curve), len(earlier), set(tried)
        members = [self._member(each) for each in earlier]
        above = [each.curve in wanted and new.belongs_below(each) for each in members]
        if any(above):
            for index in reversed(range(above.index(True), len(members))):
                if members[index].hides(new):
                    break
                if above[index]:
                    place = index
        return place

    def _member(self, curve: Object) -> _Member:
        if curve not in self._members:
            self._members[curve] = _Member(self._layer, curve)
        return self._members[curve]
