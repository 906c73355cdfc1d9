"""An edit's bank as plain numbers: its walls, slopes or blend, roughness and detail."""

import math

import numpy as np

from ..apply.banks import Blend, Slopes, Walls
from ..apply.branching import Crest
from ..apply.detail import FELT, Smoothed
from ..apply.footprints import Footprint
from ..apply.frames import Frame
from ..apply.grading import Paint
from ..apply.inward import InwardFootprint
from ..apply.layers import BED, ROAD
from ..apply.roughness import Roughness
from ..edits.bank_shapes import points_of
from ..edits.options import in_effect
from ..edits.shapes import Area, Edit, anchor_of
from ..geometry.region import Region
from ..steps import Steps
from .survey import Survey

#: Detail is what is finer than about this share of the blend's width.
_FINE = 1 / 4
#: There are no more blocks than this along a side, however long the edit.
_MOST_BLOCKS = 2048
#: With no ground to go by, the cells count as this share of the feature size.
_NO_CELLS = 1 / 64


def blend_of(edit: Edit, footprint: Footprint, cell: float) -> Blend:
    width = footprint.inset if isinstance(footprint, InwardFootprint) else edit.blend_width
    return Blend(width, edit.profile == "smooth", cell, edit.rounding, points_of(edit.bank_shape))


def slopes_of(edit: Edit, cell: float) -> Slopes | None:
    """They have no reach as yet."""
    angles = [angle for angle in (edit.cut_angle, edit.fill_angle) if angle is not None]
    if not angles:
        return None
    cut, fill = (math.tan(math.radians(angle)) for angle in (angles[0], angles[-1]))
    return Slopes(cut, fill, 0.0, 0.0, cell, edit.rounding, points_of(edit.bank_shape))


def paint_of(edit: Edit) -> Paint:
    usual = {"road": ROAD, "water": BED}.get(edit.surface, edit.bank_paint)
    return Paint(edit.paint or usual, edit.bank_paint, not isinstance(edit, Area) and edit.meet)


def walls_of(edit: Edit) -> Walls | None:
    if not (edit.wall_height and in_effect("wall_height", edit.options)):
        return None
    sides = Walls._fields if edit.wall_side == "both" else [edit.wall_side]
    return Walls(**dict.fromkeys(sides, edit.wall_height))


def roughness_of(edit: Edit, footprint: Footprint, blend: Blend, cell: float) -> Roughness | None:
    if not edit.roughness:
        return None
    # In whole powers of two, so that the pattern holds still while a width or a point is dragged.
    suited = ((edit.limit or 0.0) / 4 or edit.breadth / 2) if edit.sloped else blend.reach * 0.7
    size = edit.feature_size or 2.0 ** math.floor(math.log2(max(suited, 1e-3)) + 0.5)
    crest: Crest = ""
    if isinstance(edit, Area):
        crest = "point" if edit.inward and not edit.blend_width else ""
    elif not (np.any(edit.half_widths) or edit.margin):
        crest = "line"
    cell = cell or _NO_CELLS * size
    rounding = edit.rounding if crest else 0.0
    frame = Frame.at(anchor_of(edit))
    rough = Roughness(edit.roughness, size, edit.seed, cell, frame, crest, rounding)
    return rough if edit.sloped else rough.branching_from(footprint.plain, blend.reach)


def smoothed_under(region: Region, width: float, survey: Survey) -> Steps[Smoothed]:
    """The terrain in and around the region of a blend of that width."""
    grid = survey.ground.grid
    whole = grid.window_of(region.bounds)
    count = max(2, round(_FINE * width / max(grid.cell_size)), -(-max(whole.shape) // _MOST_BLOCKS))
    dx, dy = grid.cell_size
    region = region.grown((FELT + 2) * count * max(dx, dy))
    whole = grid.window_of(region.bounds)
    # A ring of empty blocks lies around them.
    west, south = whole.col_start // count - 1, whole.row_start // count - 1
    shape = max(whole.row_stop // count + 2 - south, 3), max(whole.col_stop // count + 2 - west, 3)
    sums, counts = np.zeros((2, *shape))
    for window, heights in survey.windows(region):
        rows = np.arange(window.row_start, window.row_stop) // count - south
        cols = np.arange(window.col_start, window.col_stop) // count - west
        starts = [np.flatnonzero(np.diff(each, prepend=-1)) for each in (rows, cols)]
        key = slice(rows[0], rows[-1] + 1), slice(cols[0], cols[-1] + 1)
        sums[key] += np.add.reduceat(np.add.reduceat(heights, starts[1], 1, np.float64), starts[0])
        counts[key] += np.outer(np.bincount(rows - rows[0]), np.bincount(cols - cols[0]))
        yield
    means = np.where(counts == count**2, sums / count**2, np.nan).astype(np.float32)
    origin = grid.origin[0] + (count - 1) / 2 * dx, grid.origin[1] + (count - 1) / 2 * dy
    return Smoothed(origin, (count * dx, count * dy), (west, south), means)
