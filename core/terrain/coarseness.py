"""Whether the cells are too large to keep two edits apart."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from ..apply.stack import Stack
from ..arrays import Flags, Floats
from ..edits.shapes import Area, Corridor, Edit
from ..field.grid import Ground
from ..geometry import lines
from ..geometry.rect import Rect
from ..resolve.edit import ResolvedEdit
from ..resolve.survey import Survey
from .heightfield import apply_to_points

#: A surface is buried where the mesh leaves it by this share of a cell.
_BURIED = 0.05
#: An area is probed at this many places along each side.
_PROBES = 12


def buried(
    ground: Ground,
    shown: Callable[[Stack, Floats], Floats],
    result: ResolvedEdit,
    earlier: Sequence[ResolvedEdit],
    below: Stack,
    cell: float,
) -> list[ResolvedEdit]:
    """Those of the `earlier` protected surfaces that an edit spoils, and was not drawn over.

    Its bank keeps off such a surface at every vertex, but not the triangles between them. And a
    margin that is there to keep the triangles off its own surface may cover the other.
    `shown` gives the mesh's heights at some points, under a stack.
    """
    if not (grading := result.grading):
        return []
    reach, edit = grading.region.grown(2 * cell), result.edit
    probed = {
        each: probes
        for each in earlier
        if each.grading and each.grading.protected and reach.meets(each.grading.footprint.region)
        if len(probes := _probes(each.edit, cell))
    }
    if not probed:
        return []
    points = np.concatenate(list(probed.values()))
    meant = edit.margin if edit.margin > 1.001 * ground.grid.diagonal else 0.0
    wanted = Survey(ground, below).heights_along(points)
    before, after = (
        np.abs(shown(each, points) - wanted) for each in (below, below.topped(grading))
    )
    flags = np.array([_covered(edit, points, meant), after > before + _BURIED * cell])
    parts = np.split(flags, np.cumsum([len(each) for each in probed.values()])[:-1], axis=1)
    return [
        each
        for each, (drawn_over, spoilt) in zip(probed, parts, strict=True)
        # Any bank tips the triangles along an area's edge.
        if not drawn_over.any() and spoilt.mean() > (0 if each.edit.is_corridor else 1 / 3)
    ]


@lru_cache(maxsize=1024)  # each of an edit's neighbours asks for the same
def _probes(edit: Edit, cell: float) -> Floats:
    """Points along a corridor's middle, or all over an area."""
    if isinstance(edit, Corridor):
        line = lines.looped(edit.points) if edit.closed else edit.points
        points = lines.divided(line[:, :2], cell / 2)
    else:
        west, south, east, north = Rect.enclosing(map(Rect.around, edit.rings))
        shares = (np.arange(_PROBES) + 0.5) / _PROBES
        axes = west + shares * (east - west), south + shares * (north - south)
        points = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    return points[_covered(edit, points, 0.0)]


def _covered(edit: Edit, points: Floats, margin: float) -> Flags:
    """Which points lie on an edit's footprint, if that had another margin."""
    shape: Edit
    if isinstance(edit, Area):
        shape = Area(edit.rings, height=1.0, margin=margin)
    else:
        line = {name: getattr(edit, name) for name in ("closed", "radius", "gaps", "ends")}
        width = edit.width or edit.breadth or edit.margin or 1.0
        shape = Corridor(edit.points, width=width, height=1.0, margin=margin, **line)
    return np.asarray(apply_to_points(np.column_stack([points, 0 * points[:, 0]]), [shape]) > 0)
