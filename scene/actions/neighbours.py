"""How one curve of a stack lies to another: whether it ends on it, or would hide it."""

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
from ..data.transforms import transformed, world_matrix
from .reading import lines_now


class _Plan(NamedTuple):
    """A curve's lines in the world, by what they make."""

    rings: list[Floats]
    loops: list[Floats]
    open_lines: list[Floats]


class Neighbour:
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
        """Those of its open lines. Every road in a stack is asked, so this avoids `plan`."""
        if self._stored.footprint == "AREA" or (ends := plain_ends(self.curve)) is None:
            return [line[index].tolist() for line in self.plan.open_lines for index in (0, -1)]
        matrix = world_matrix(self.curve)
        return list((ends @ matrix[:3, :3].T + matrix[:3, 3]).tolist())

    @property
    def outline_bounds(self) -> Rect:
        """Of all its lines, with their width and margin."""
        bounds = Rect.enclosing([self._bounds, self._span])
        return bounds.grown(self._stored.width / 2 + self._stored.margin)

    @property
    def end_bounds(self) -> Rect:
        """It ends only on curves whose `outline_bounds` meet these."""
        if not self._stored.meet:
            return NOWHERE
        ends = Rect.enclosing(Rect(x, y, x, y) for x, y, _ in self._ends)
        return ends.grown(self._stored.width + self._stored.margin)

    def is_end_of(self, other: "Neighbour") -> bool:
        """Whether another ends on its area or its loop, to meet it."""
        if other._surface == "WATER" and self._surface != "WATER":
            return False
        if not (other._stored.meet and self._stored.protect):
            return False
        reach = other._stored.width + other._stored.margin + self._stored.margin
        return any(self._is_at(end, reach) for end in other._ends)

    def ends_on(self, other: "Neighbour", *, or_continues: bool = False) -> bool:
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

    def hides(self, other: "Neighbour") -> bool:
        """Whether its area encloses most of another curve."""
        points = np.concatenate([np.empty((0, 3)), *chain(*other.plan)])
        return bool(2 * np.count_nonzero(self._encloses(points)) > len(points))
