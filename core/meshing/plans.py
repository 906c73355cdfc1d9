"""The faces of each paved or flooded edit, before they are laid on the terrain or cut."""

from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from ..apply.junctions import Surface
from ..arrays import Flags, Places, flagged
from ..edits.shapes import Corridor
from ..field.grid import Ground
from ..geometry import lines
from ..geometry.ends import outward
from ..geometry.rect import NOWHERE, Rect
from ..geometry.region import Region
from ..kernels.edges import HALF_WIDTH, Z
from ..resolve.edit import ResolvedEdit
from ..resolve.meeting.contacts import levels_at
from ..resolve.stack import ResolvedStack
from ..resolve.survey import Survey
from . import areas
from .clearing import is_firm
from .convex import bounds_of, covering, unit
from .corners import LONGEST, corners_of
from .paving import EVEN, RINGS
from .ribbons import STATION, Ribbon, stationed
from .sheet import BARE, BODY, END, LAKE, Sheet
from .triangulating import Triangulate

#: Water lies below its rim by this share of its depth, or of a cell's diagonal if that is less.
_FREEBOARD = 1 / 12
#: An end feels for paving so many times in each half-width, and this many half-widths either way.
_STEPS, _FEELS = 4, 3
#: So it may be led on, and its cap reach, this many half-widths.
_LED_ON = 2.5
#: A corner's legs, and the rings of faces beyond it, are within so many sizes.
FELT = LONGEST + RINGS + 1


def has_surface(result: ResolvedEdit) -> bool:
    edit = result.edit
    return edit.surface != "ground" and bool(result.lines) and edit.strength > 0


def flows_back(result: ResolvedEdit) -> bool:
    """Whether it is water that was drawn uphill."""
    line = result.lines[0]
    return result.edit.surface == "water" and bool(line[0, Z] < line[-1, Z])


def region_of(result: ResolvedEdit) -> Region:
    """Holds its footprint, with its gaps and corners, and its ends as far as they may be led on."""
    if result.sections is None:
        return Region.of([result.extent])
    line, half = result.lines[0], result.half_width + result.edit.margin
    patches = result.grading.footprint.patches if result.grading else ()
    meets = isinstance(result.edit, Corridor) and result.edit.meet
    ends = Region(line[[0, -1]][:, [0, 1, 0, 1]]).grown(_LED_ON * half * meets)
    return Region.joining([Region.along(line, half), ends, *(each.region for each in patches)])


class Plans:
    """Each is made when it is first asked for."""

    def __init__(self, resolved: ResolvedStack, ground: Ground, triangulate: Triangulate) -> None:
        self._resolved, self._ground, self._triangulate = resolved, ground, triangulate
        extents = (each.extent if has_surface(each) else NOWHERE for each in resolved)
        self.extents = np.fromiter((side for each in extents for side in each), float).reshape(
            -1, 4
        )
        self.sheet, self.region = (
            cache(self._sheet),
            cache(lambda index: region_of(resolved[index])),
        )
        self._drawn, self._fitted = cache(self._as_drawn), cache(self._as_fitted)
        self._filled, self.size = cache(self._as_filled), cache(self._size)

    @cached_property
    def greatest_size(self) -> float:
        return max(map(self._size, np.flatnonzero(self.extents[:, 0] < np.inf).tolist()), default=0)

    def around(self, index: int, reach: float) -> list[int]:
        """The other edits with the same surface that may come within `reach` of one."""
        region, surface = self.region(index).grown(reach), self._resolved[index].edit.surface
        return [
            other
            for other in region.grown(FELT * self.greatest_size).among(self.extents).tolist()
            if other != index
            and self._resolved[other].edit.surface == surface
            and self.region(other).meets(region)
        ]

    def _size(self, index: int) -> float:
        result = self._resolved[index]
        if result.sections is not None:
            return result.half_width
        return min(min(result.extent.size) / 8, 8 * max(self._ground.grid.cell_size))

    def _sheet(self, index: int) -> Sheet:
        result = self._resolved[index]
        edit, grading = result.edit, result.grading
        if not has_surface(result) or not self.size(index):
            return BARE
        if edit.surface == "water":
            sheet = self._water(index)
        elif not edit.is_corridor:
            sheet = self._filled(index)
        else:
            ribbon, corners = self._fitted(index), []
            if grading and grading.footprint.patches:
                sides = [side for each in self._earlier(index) for side in self._sides(each)]
                corners = corners_of(ribbon, sides, grading.footprint, edit.margin)
            sheet = Sheet.joining([replace(ribbon.sheet, even=self._even(index)), *corners])
        if edit.target == "relative" and len(sheet):  # whose heights count from the ground
            points = np.column_stack([sheet.places.real, sheet.places.imag])
            under = Survey(self._ground, self._resolved.below(index)).heights_along(points)
            sheet = replace(sheet, heights=sheet.heights + np.nan_to_num(under))
        return replace(sheet, edits=np.full(len(sheet), index))

    def _even(self, index: int) -> Flags:
        """The faces of a road whose samples are all on its own footprint, where that is smooth."""
        result, ribbon = self._resolved[index], self._fitted(index)
        diagonal = self._ground.grid.diagonal
        roomy = (1 - 1e-6) * diagonal <= min(result.edit.margin, ribbon.size)
        if not (roomy and result.grading and is_firm(result.grading) and len(ribbon.sheet)):
            return ribbon.sheet.even
        even = ribbon.even(diagonal, EVEN * ribbon.size)
        later = self._resolved.stack.after(index + 1).near(self.region(index)).gradings
        covered = Region.joining(each.footprint.region for each in later).grown(diagonal)
        even[covered.among(bounds_of(ribbon.sheet.corners, 0.0).T)] = False
        return even

    def _water(self, index: int) -> Sheet:
        """It goes on under the shore for a cell's diagonal, where the grid's shore may lie."""
        result, diagonal = self._resolved[index], self._ground.grid.diagonal
        edit, grading = result.edit, result.grading
        if isinstance(edit, Corridor):
            ribbon = replace(self._drawn(index), lanes=1, crown=0.0, tuck=diagonal)
            ribbon = ribbon.reversed() if flows_back(result) else ribbon
            sheet, depth = ribbon.sheet, edit.depth * (edit.section not in ("flat", "crown"))
        else:
            assert grading  # only a corridor can be left out whole
            inside, depth, size = self._filled(index), edit.depth, self.size(index)
            shores = Sheet.joining(
                Ribbon(stationed(ring, np.tile([diagonal, 0], (len(ring), 1))), True, size).sheet
                for ring in result.lines
            )
            shores.ranks[:], shores.uvs[:] = END, shores.corners
            sheet = Sheet.joining([replace(inside, ranks=np.full(len(inside), LAKE)), shores])
            if not _is_level(result):
                rim = grading.footprint.plain
                points = np.column_stack([sheet.places.real, sheet.places.imag])
                surface = Surface(rim, rim, grading.bank)
                sheet.heights[:] = levels_at(surface, points, 2 * diagonal + size)
        # With no depth there is no bed, and it lies on the ground like a puddle.
        below = _FREEBOARD * (min(depth, diagonal) or -diagonal / 3)
        return replace(sheet, heights=sheet.heights - below)

    def _as_filled(self, index: int) -> Sheet:
        result = self._resolved[index]
        bare = result.edit.surface == "water" and _is_level(result)
        bare &= result.edit.target != "relative"
        return areas.filled(result.lines, self.size(index), self._triangulate, bare=bare)

    def _as_drawn(self, index: int) -> Ribbon:
        result = self._resolved[index]
        edit, capped = result.edit, not result.edit.closed
        assert isinstance(edit, Corridor) and result.sections is not None
        capped &= edit.ends == "round"
        shaped = bool(edit.depth and edit.section != "flat") or edit.target == "relative"
        return Ribbon(
            stationed(result.lines[0], result.sections),
            edit.closed,
            self.size(index),
            result.gaps,
            (capped, capped),
            lanes=3 if shaped else 1,
            crown=edit.depth * (edit.section == "crown"),
        )

    def _as_fitted(self, index: int) -> Ribbon:
        """A road, with each end that meets earlier paving cut off square just within that."""
        ribbon, edit = self._drawn(index), self._resolved[index].edit
        assert isinstance(edit, Corridor)
        if edit.closed or not edit.meet or not (earlier := self._earlier(index)):
            return ribbon
        sheets = [
            self._drawn(each).sheet if self._resolved[each].edit.is_corridor else self._filled(each)
            for each in earlier
        ]
        faces = np.concatenate(
            [each.corners[(each.ranks == BODY) & ~each.aloft] for each in sheets]
        )
        margin = max(self._resolved[each].edit.margin for each in earlier)
        for side in 0, 1:
            ribbon = _ended(ribbon, side, faces, margin)
        return ribbon

    def _earlier(self, index: int) -> list[int]:
        return [each for each in self.around(index, 0.0) if each < index and self.size(each)]

    def _sides(self, index: int) -> list[Places]:
        result = self._resolved[index]
        if result.edit.is_corridor:
            return self._fitted(index).sides
        return areas.sides_of(result.lines, self.size(index))


def _is_level(result: ResolvedEdit) -> bool:
    return not np.ptp(np.concatenate(result.lines)[:, Z])


def _ended(ribbon: Ribbon, side: int, faces: Places, margin: float) -> Ribbon:
    """A round end could stick out at the far side of `faces`, or stop in their `margin`."""
    line, size, way = ribbon.line, ribbon.size, 1 if side else -1
    end, step = line[-side], size / _STEPS
    back = min(_FEELS * _STEPS, int((line[-1, STATION] - line[0, STATION]) / 3 / step))
    runs = np.arange(-back, _STEPS + int(margin / step) + 2) * step
    rates = outward(line, side) * [1, 1, 1, 0, 0, 1]
    points = lines.at_stations(line, end[STATION] - line[0, STATION] + way * runs)
    points += runs.clip(0)[:, None] * rates
    centres = points[:, 0] + 1j * points[:, 1]
    out = 1j * unit(np.gradient(centres)) * points[:, HALF_WIDTH]
    probes = np.concatenate([centres, centres + out, centres - out])
    faces = faces[Rect.around(points).grown(size).among(bounds_of(faces, 0.0).T)]
    on = flagged(covering(probes, faces, 0.0)[0], len(probes)).reshape(3, -1)
    if not on[0, back:].any():
        return ribbon
    # The stretch on the paving that the end is in, or comes to first.
    first = back + int(on[0, back:].argmax())
    stretch = np.cumsum(~on[0])
    within = np.flatnonzero(on.all(axis=0) & (stretch == stretch[first]))
    last = points[within[0] if len(within) else first]
    kept = line[way * line[:, STATION] < way * last[STATION]]
    caps = list(ribbon.caps)
    caps[side] &= not len(within)
    line = np.vstack([kept, last] if side else [last, kept])
    return replace(ribbon, line=line, caps=(caps[0], caps[1]))
