"""How well a terrain's vertices can show an edit."""

import numpy as np

from ...core.apply.stack import Graded, Stack
from ...core.arrays import Flags, Floats
from ...core.edits.shapes import Area, Corridor, Edit
from ...core.field.grid import heights_at
from ...core.field.samples import Cloud
from ...core.geometry import lines as core_lines
from ...core.geometry.rect import Rect
from ...core.geometry.region import Region
from ...core.geometry.triangles import heights_on
from ...core.resolve.edit import ResolvedEdit
from ...core.resolve.survey import Survey
from ...core.terrain.heightfield import apply_to_points
from ..tiles.adopted.tiles import AdoptedTiles
from ..tiles.base import Tiles

#: A surface is buried where the mesh leaves it by this share of a cell.
_BURIED = 0.05
#: An area is probed at this many places along each side.
_PROBES = 12


def cell_under(tiles: Tiles, result: ResolvedEdit) -> float:
    """The distance between the vertices at an edit. On a survey that varies from place to place."""
    long, short = max(tiles.grid.cell_size), min(tiles.grid.cell_size)
    if not isinstance(tiles, AdoptedTiles) or not result.grading:
        return long
    region, found = result.grading.footprint.region, [np.empty(0)]
    for sheet in (tiles.sheets[index] for index in tiles.meeting([region.bounds])):
        found.append(sheet.triangle_areas[region.among(sheet.triangle_bounds)])
    areas = np.sort(np.concatenate(found))
    if not areas.any():
        return long
    # The size of triangle that half of the ground lies in. Two of them make a cell.
    typical = areas[np.cumsum(areas).searchsorted(areas.sum() / 2)]
    return float(np.sqrt(2 * typical * long / short))


def buries(
    tiles: Tiles, result: ResolvedEdit, earlier: ResolvedEdit, below: Stack, cell: float
) -> bool:
    """Whether an edit spoils a protected surface that it was not drawn over.

    Its bank keeps off that surface at every vertex, but not the triangles between them. And a
    margin that is there to keep the triangles off its own surface may cover the other.
    """
    grading, other = result.grading, earlier.grading
    if not (grading and other and other.protected):
        return False
    if not grading.region.grown(2 * cell).meets(other.footprint.region):
        return False
    probes, edit = _probes(earlier.edit, cell), result.edit
    meant = edit.margin if edit.margin > 1.001 * tiles.grid.diagonal else 0.0
    if not len(probes) or _covered(edit, probes, meant).any():
        return False
    wanted = Survey(tiles.ground, below).heights_along(probes)
    before, after = (
        np.abs(_shown(tiles, stack, probes) - wanted)
        for stack in (below, Stack([*below.gradings, grading]))
    )
    spoilt = after > before + _BURIED * cell
    # Any bank tips the triangles along a neighbour's edge.
    return bool(spoilt.any() if earlier.edit.is_corridor else spoilt.mean() > 1 / 3)


def _probes(edit: Edit, cell: float) -> Floats:
    """Points along a corridor's middle, or all over an area."""
    if isinstance(edit, Corridor):
        line = core_lines.looped(edit.points) if edit.closed else edit.points
        points = core_lines.divided(line[:, :2], cell / 2)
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


def _shown(tiles: Tiles, stack: Stack, points: Floats) -> Floats:
    """The heights that the mesh would have at some points, if it showed `stack`."""
    if not isinstance(tiles, AdoptedTiles):
        return heights_at(Graded(tiles.ground, stack), points)
    heights, around = np.full(len(points), np.nan), Rect.around(points)
    for sheet in (tiles.sheets[index] for index in tiles.meeting([around])):
        met = Region.of([around]).among(sheet.triangle_bounds)
        used, triangles = np.unique(sheet.triangles[met], return_inverse=True)
        vertices = sheet.ground_points()[used]
        graded = vertices[:, 2].astype(np.float32)
        stack.apply(Cloud(vertices[:, 0], vertices[:, 1]), graded)
        vertices[:, 2] = graded
        found = heights_on(vertices, triangles.reshape(-1, 3), points, sheet.slack)
        heights = np.fmax(heights, found)
    return heights
