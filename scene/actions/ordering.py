"""Find a new edit its place in the stack, so that a level can be drawn in any order.

An edit meets or bridges only those before it. So water goes below roads, lakes go below rivers, and
a pad or a roundabout goes below the roads that end on it. Whatever else is new stays on top.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from bpy.types import Object

from ...core.apply.area import AreaFootprint
from ...core.arrays import Flags, Floats
from ...core.edits.shapes import Edit
from ...core.errors import EarthworksError
from ...core.field.samples import Cloud
from ...core.geometry import lines
from ...core.geometry.rect import Rect
from ..curves.edits import edits_from
from ..data.members import curves_of, layer_of, set_stack
from ..data.settings import read_options
from ..data.transforms import world_matrix
from ..tiles.base import Tiles
from ..update import state
from .reading import lines_now


class _Member:
    """A curve of the stack as it is now, which the terrain may not show yet."""

    def __init__(self, tiles: Tiles, curve: Object) -> None:
        self._tiles, self.curve = tiles, curve
        self.surface, self.meet = curve.earthworks.surface.lower(), curve.earthworks.meet

    @cached_property
    def edits(self) -> list[Edit]:
        curve, tiles = self.curve, self._tiles
        try:
            shape = lines_now(curve, layer_of(tiles.root))
            matrix = tiles.frame.from_world @ world_matrix(curve)
            return edits_from(shape, matrix, read_options(curve), curve.earthworks.unit_radius)
        except EarthworksError:  # its row in the stack says why it is left out
            return []

    def belongs_below(self, other: "_Member") -> bool:
        if self.surface == "water" and other.surface == "road":
            return True
        if other.surface == "water":
            if self.surface != "water":
                return False
            is_lake = not all(edit.is_corridor for edit in self.edits)
            if is_lake and any(edit.is_corridor for edit in other.edits):
                return True
        closed = [edit for edit in self.edits if edit.closed and edit.protect] if other.meet else []
        return any(_ends_on(line, edit) for edit in closed for line in other.edits)

    def is_hidden_by(self, other: "_Member") -> bool:
        points = np.concatenate([line for edit in self.edits for line in edit.lines])
        return any(_inside(edit, points).mean() > 0.5 for edit in other.edits)


class Order:
    """It reads the other curves once, so it serves for as long as they stay as they are."""

    def __init__(self, tiles: Tiles) -> None:
        self._tiles = tiles
        self._members: dict[Object, _Member] = {}

    def settle(self, curve: Object, *, from_top: bool = False) -> None:
        """Move a curve down to just below the first that it belongs below, if there is one."""
        root = self._tiles.root
        stored = (each.object.earthworks for each in root.earthworks_terrain.stack if each.object)
        if any(each.meet or each.surface != "GROUND" for each in stored):
            self._members.pop(curve, None)
            curves = curves_of(root)
            earlier = curves if from_top else curves[: curves.index(curve)]
            earlier = [each for each in earlier if each != curve]
            self._move(curves, curve, self._place(curve, earlier, earlier))

    def settle_around(self, curve: Object) -> None:
        """For a curve that has become another kind of thing: later ones may belong below it."""
        curves = curves_of(self._tiles.root)
        for later in curves[curves.index(curve) + 1 :]:
            self._move(curves, later, self._place(later, curves[: curves.index(later)], [curve]))
        self.settle(curve)

    def _place(self, curve: Object, earlier: Sequence[Object], tried: Iterable[Object]) -> int:
        """It never goes below an area that would hide it, as a plateau would the pond on it."""
        new, place, wanted = self._member(curve), len(earlier), set(tried)
        members = [self._member(each) for each in earlier]
        above = [each.curve in wanted and new.belongs_below(each) for each in members]
        if any(above) and new.edits:
            for index in reversed(range(above.index(True), len(members))):
                if new.is_hidden_by(members[index]):
                    break
                if above[index]:
                    place = index
        return place

    def _member(self, curve: Object) -> _Member:
        if curve not in self._members:
            self._members[curve] = _Member(self._tiles, curve)
        return self._members[curve]

    def _move(self, curves: list[Object], curve: Object, place: int) -> None:
        if curves.index(curve) != place:
            curves.remove(curve)
            curves.insert(place, curve)
            set_stack(self._tiles.root, curves)
            state.evaluation_of(self._tiles.root).mark_stale()


def _ends_on(line: Edit, other: Edit) -> bool:
    """Whether a corridor ends on a closed edit, or within its own width of it."""
    if line.closed:
        return False
    ends = line.lines[0][[0, -1]]
    reach = line.breadth + line.margin + other.margin + float(np.max(other.half_widths))
    near = [
        np.hypot(*(lines.nearest_on(lines.looped(ring), end) - end)[:2]) <= reach
        for ring in other.lines
        for end in ends
        if Rect.around(ring).grown(reach).meets(Rect.around(end[None]))
    ]
    return any(near) or bool(_inside(other, ends).any())


def _inside(edit: Edit, points: Floats) -> Flags:
    """Which points an area's outline encloses. A corridor has none."""
    if edit.is_corridor or not any(Rect.around(r).meets(Rect.around(points)) for r in edit.lines):
        return np.zeros(len(points), dtype=bool)
    return Cloud(points[:, 0], points[:, 1]).inside(AreaFootprint(edit.lines).edges)
