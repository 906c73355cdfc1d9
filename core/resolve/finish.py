"""An edit's bank as plain numbers: its walls, slopes or blend, roughness and detail."""

import math

import numpy as np

from ..apply.branching import Crest
from ..apply.detail import FELT, Smoothed
from ..apply.footprints import Footprint
from ..apply.frames import Frame
from ..apply.grading import Paint
from ..apply.layers import BED, ROAD
from ..apply.profiles import tabulate_profile
from ..apply.roughness import Roughness
from ..edits.bank_shapes import points_of
from ..edits.options import in_effect
from ..edits.shapes import Area, Edit, anchor_of, is_landform
from ..field.grid import Grid
from ..field.subdivided import Triangulated
from ..geometry.region import Region
from ..kernels.banks import EMPTY, Bank
from ..kernels.grids import Placing
from .survey import Survey

#: Detail is what is finer than about this share of the blend's width.
_FINE = 1 / 4
#: There are no more squares than this along a side, however long the edit.
_MOST_SQUARES = 2048
#: A square is the mean of so many places a side, unless it is one of whole cells.
_PLACES = 4
#: Roughness leaves out what is finer than about three cells. What is built does not go by the
#: terrain's, but by this share of its feature size; and with no ground, a landform by that.
_BUILT_CELLS, _NO_CELLS = 1 / 32, 1 / 64
#: A sloped bank has no one width. With any rounding, its drawn corners take this share of it.
_CORNERS = 0.06


def bank_of(edit: Edit, footprint: Footprint) -> Bank:
    wall = edit.wall_height if edit.wall_height and in_effect("wall_height", edit.options) else 0.0
    bank = Bank(
        cut_wall=wall * (edit.wall_side != "fill"),
        fill_wall=wall * (edit.wall_side != "cut"),
        cuts=edit.mode != "fill",
        fills=edit.mode != "cut",
    )
    points = points_of(edit.bank_shape)
    if angles := [angle for angle in (edit.cut_angle, edit.fill_angle) if angle is not None]:
        cut, fill = (math.tan(math.radians(angle)) for angle in (angles[0], angles[-1]))
        profile = tabulate_profile(points, _CORNERS * bool(edit.rounding)) if points else EMPTY
        limit = math.inf if edit.limit is None else edit.limit
        return bank._replace(
            cut=cut, fill=fill, limit=limit, rounding=edit.rounding, profile=profile
        )
    width = footprint.inset or edit.blend_width
    shaped = width and (points or edit.rounding)
    profile = tabulate_profile(points, edit.rounding / width) if shaped else EMPTY
    return bank._replace(width=width, smooth=edit.profile == "smooth", profile=profile)


def paint_of(edit: Edit) -> Paint:
    usual = {"road": ROAD, "water": BED}.get(edit.surface, edit.bank_paint)
    return Paint(edit.paint or usual, edit.bank_paint, not isinstance(edit, Area) and edit.meet)


def roughness_of(edit: Edit, footprint: Footprint, bank: Bank, cell: float) -> Roughness | None:
    if not edit.roughness:
        return None
    # In whole powers of two, so that the pattern holds still while a width or a point is dragged.
    suited = ((edit.limit or 0.0) / 4 or edit.breadth / 2) if edit.sloped else bank.width * 0.7
    size = edit.feature_size or 2.0 ** math.floor(math.log2(max(suited, 1e-3)) + 0.5)
    crest: Crest = ""
    if isinstance(edit, Area):
        crest = "point" if edit.inward and not edit.blend_width else ""
    elif not (np.any(edit.half_widths) or edit.margin):
        crest = "line"
    cell = (cell or _NO_CELLS * size) if is_landform(edit) else _BUILT_CELLS * size
    rounding = edit.rounding if crest else 0.0
    frame = Frame.at(anchor_of(edit))
    rough = Roughness(edit.roughness, size, edit.seed, cell, frame, crest, rounding)
    return rough if edit.sloped else rough.branching_from(footprint.plain, bank.width)


def smoothed_under(edit: Edit, region: Region, width: float, survey: Survey) -> Smoothed:
    """The terrain in and around the region of a blend of that width."""
    grid = survey.ground.grid
    if is_landform(edit):
        longest = max(grid.window_of(region.bounds).shape)
        count = max(2, round(_FINE * width / max(grid.cell_size)), -(-longest // _MOST_SQUARES))
    else:
        # In half powers of two, so that the squares hold still while a width is dragged.
        side = max(_FINE * width, max(region.bounds.size) / _MOST_SQUARES)
        spacing, count = 2 ** (round(2 * math.log2(side)) / 2) / _PLACES, _PLACES
        grid = Grid.covering(grid.bounds, (spacing, spacing))
        survey = survey.on(Triangulated(survey.ground, grid))
    dx, dy = grid.cell_size
    region = region.grown((FELT + 2) * count * max(dx, dy))
    whole = grid.window_of(region.bounds)
    # A ring of empty squares lies around them.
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
    means = np.where(counts == count**2, sums / count**2, np.nan).astype(np.float32)
    origin = grid.origin[0] + (count - 1) / 2 * dx, grid.origin[1] + (count - 1) / 2 * dy
    return Smoothed(Placing(*origin, count * dx, count * dy), (west, south), means)
