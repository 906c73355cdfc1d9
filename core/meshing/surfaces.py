"""The meshes of a stack's roads and water, and which of them a change touches.

An edit is meshed along with the faces of its neighbours that come near it. Both sides of a seam
thus work out the same vertices, and neither needs the other's finished mesh.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import zip_longest

import numpy as np

from ..apply.stack import Graded
from ..arrays import Floats, fingerprint, flagged
from ..field.grid import Ground
from ..geometry.diff import changed_points, unmatched
from ..geometry.rect import Rect
from ..geometry.region import NOTHING, Region
from ..kernels.edges import HALF_WIDTH
from ..resolve.edit import ResolvedEdit
from ..resolve.stack import ResolvedStack
from ..steps import Steps, finished
from . import paving
from .clearing import lowest_around
from .convex import NEXT, near
from .cutting import cut
from .mesh import Mesh
from .plans import FELT, Plans, flows_back, has_surface, region_of
from .ribbons import STATION, stationed
from .sheet import LAKE, WELD, Sheet
from .triangulating import Triangulate

#: The rim of water is this share of a cell's diagonal below the terrain.
_UNDER = 1 / 100
#: Two shores' tucks, or a tuck and the cell that its rim is in, are so many diagonals wide.
_CELLS = 2
#: The options that shape a mesh other than through the lines and the terrain.
_SHAPING = "surface", "margin", "depth", "section", "ends", "meet", "target"


class Surfaces:
    """Meshes for the edits of `resolved`, which lies on `ground`. It keeps none of them."""

    def __init__(self, resolved: ResolvedStack, ground: Ground, triangulate: Triangulate) -> None:
        self._resolved, self._ground, self._triangulate = resolved, ground, triangulate

    def meshes(self, index: int) -> dict[str, Mesh]:
        """Those of one edit, under "road" or "water". Most edits have none."""
        return finished(self.meshing(index))

    def meshing(self, index: int) -> Steps[dict[str, Mesh]]:
        """As `meshes`, in steps."""
        own, surface = self._plans.sheet(index), self._resolved[index].edit.surface
        if not len(own):
            return {}
        sheets = []  # in the stack's order, so that both sides of a seam weld it alike
        for each in sorted([index, *self._neighbours(index)]):
            yield
            sheets.append(own if each == index else _beside(own, self._plans.sheet(each)))
        sheet, terrain = Sheet.joining(sheets), Graded(self._ground, self._resolved.stack)
        if paved := surface == "road":
            sheet = yield from paving.laid(sheet, terrain)
        yield
        sheet = yield from cut(sheet, index, self._triangulate, paving=paved)
        if not (ours := sheet.edits == index).any():
            return {}
        yield
        if not paved:
            # A lake's long faces get vertices of their own, or the rim's normals would streak them.
            sheet, open_water = _tucked(sheet, terrain), sheet.ranks == LAKE
            parts = (sheet.only(ours & each).mesh() for each in (open_water, ~open_water))
            return {surface: Mesh.joining(parts)}
        return {surface: Mesh.joining([sheet.only(ours).mesh(), *paving.sides_of(sheet, index)])}

    def fingerprint(self, index: int) -> bytes:
        """Equal, in any process, for edits that have the same meshes on the same ground."""
        if not has_surface(self._resolved[index]):
            return b""
        reach = self._reach(index)
        gradings = self._resolved.stack.near(self._plans.region(index).grown(reach)).gradings
        near = sorted([index, *self._plans.around(index, reach)])
        plans = (_pieces(self._resolved[each]) for each in near)
        return fingerprint(near.index(index), *plans, *(each.fingerprint for each in gradings))

    def touched(self, previous: ResolvedStack, changed: Iterable[Rect] = ()) -> list[int]:
        """The edits whose meshes may differ from those that they had in `previous`.

        `changed` is where the ground has since then. All other edits are the same objects in both.
        """
        resolved, plans = self._resolved, self._plans
        touched, regions = (
            set(),
            [Region.of([*resolved.stack.differences(previous.stack), *changed])],
        )
        for old, new in unmatched(list(previous), list(resolved)):
            places = range(new.start, new.stop)
            for index, before in zip_longest(places, previous[old]):
                after = None if index is None else resolved[index]
                regions.append(moved := _moved(before, after))
                if after and (len(moved.boxes) or not before or before.edit is not after.edit):
                    touched.add(index)
        region = Region.joining(regions)
        furthest = 2 * FELT * plans.greatest_size + _CELLS * self._ground.grid.diagonal
        for index in set(region.grown(furthest).among(plans.extents).tolist()) - touched:
            if region.grown(self._reach(index)).meets(plans.region(index)):
                touched.add(index)
        return sorted(touched)

    @cached_property
    def _plans(self) -> Plans:
        return Plans(self._resolved, self._ground, self._triangulate)

    def _neighbours(self, index: int) -> list[int]:
        return self._plans.around(index, _CELLS * self._ground.grid.diagonal)

    def _reach(self, index: int) -> float:
        """Nothing further from an edit's region has a say in its mesh."""
        cells, near = _CELLS * self._ground.grid.diagonal, self._neighbours(index)
        return cells + (FELT * max(map(self._plans.size, [index, *near])) if near else 0.0)


def _pieces(result: ResolvedEdit | None) -> Floats:
    """A row for each edge of an edit's lines, with all that shapes its faces there."""
    if result is None or not has_surface(result):
        return np.empty((0, 12))
    edit, sections, pieces = result.edit, result.sections, []
    size = result.half_width
    whole = fingerprint(
        size, edit.closed, flows_back(result), *(edit.options.get(name) for name in _SHAPING)
    )
    if sections is None:  # an outline is triangulated as a whole
        whole = fingerprint(whole, *result.lines)
    for line in result.lines:
        table = stationed(line, np.zeros((len(line), 2)) if sections is None else sections)
        starts, ends = table[:-1, STATION, None], table[1:, STATION, None]
        gaps = np.clip(np.ravel(result.gaps), starts, ends) - starts
        inner = (gaps * (gaps < ends - starts)).sum(axis=1)
        aloft = (gaps[:, 1::2] - gaps[:, ::2]).sum(axis=1)
        tag = np.full(len(aloft), int.from_bytes(whole[:6], "little"))
        pieces.append(
            np.column_stack([table[:-1, :STATION], table[1:, :STATION], aloft + np.pi * inner, tag])
        )
    return np.concatenate(pieces)


def _moved(before: ResolvedEdit | None, after: ResolvedEdit | None) -> Region:
    """Where the faces of two versions of an edit differ on the plan, or in their own heights."""
    old, new = _pieces(before), _pieces(after)
    both = [each for each in (before, after) if each and has_surface(each)]
    if not (len(old) and len(new)):
        return Region.joining(map(region_of, both))
    ours, theirs = changed_points(old, new)
    if not (ours.any() or theirs.any()):
        return NOTHING
    if not all(each.edit.is_corridor for each in both):
        return Region.joining(map(region_of, both))
    changed = np.concatenate([old[ours], new[theirs]])
    ends = changed[:, [0, 1, STATION, STATION + 1]].reshape(-1, 2, 2)
    half = changed[:, [HALF_WIDTH, STATION + HALF_WIDTH]].max() + max(
        each.edit.margin for each in both
    )
    return Region(np.hstack([ends.min(axis=1), ends.max(axis=1)])).grown(half)


def _beside(own: Sheet, other: Sheet) -> Sheet:
    """The faces of `other` that may touch `own`, and those that their heights depend on."""
    if not len(other):
        return other
    slack = WELD * max(own.sizes.max(), other.sizes.max())
    chosen = flagged(near(own.corners, other.corners, slack)[1], len(other))
    for _ in range(paving.RINGS):
        chosen = flagged(other.faces[chosen], len(other.places))[other.faces.T].any(axis=0)
    return other.only(chosen)


def _tucked(sheet: Sheet, terrain: Graded) -> Sheet:
    """Water, with its rim turned down wherever the terrain would not hide it."""
    face, corner = sheet.border()
    face, corner = face[~sheet.aloft[face]], corner[~sheet.aloft[face]]
    rim = np.union1d(sheet.faces[face, corner], sheet.faces[face, np.take(NEXT, corner)])
    heights = sheet.heights.copy()
    under = lowest_around(terrain, sheet.places[rim]) - _UNDER * terrain.grid.diagonal
    heights[rim] = np.fmin(heights[rim], under)
    return replace(sheet, heights=heights)
