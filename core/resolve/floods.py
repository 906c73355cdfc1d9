"""Resolve an area that floods: its level, and its bed and hinterland in the bare ground."""

import math
from collections.abc import Sequence

import numpy as np

from ..apply.areas import AreaFootprint
from ..apply.floods import Bed, Flood, Hinterland
from ..apply.grading import Grading, Paint
from ..apply.layers import GROUND
from ..arrays import Flags, Floats, Heights, ramp
from ..edits.shapes import Area
from ..field.grid import Grid, Window
from ..field.ground import Ground
from ..field.samples import Lattice
from ..kernels.banks import Bank
from ..kernels.edges import Z
from ..kernels.grids import Placing
from ..progress import checkpoint
from .survey import Survey

#: A bed has at most this many nodes along a side, and this many across its shore.
_MOST_NODES, _SHORE_NODES = 1024, 24
#: Ground counts as flooded up to this share of the depth above the level. That forgives rounding.
_AWASH = 1e-4
#: A bed has this many more nodes on each side, for its spline.
_BORDER = 2
#: In metres: open water is at least this far from land. The distance to it is found at nodes of
#: this spacing, and up to this limit. They shrink with a flood under `_FULL_SIZE` across.
_WAVE_ROOM, _INLAND_SPACING, _FAR_INLAND, _FULL_SIZE = 15.0, 12.0, 160.0, 250.0


def make_flood(edit: Area, rings: Sequence[Floats], survey: Survey) -> Grading:
    """Return the grading of a flood, whose level is the mean height of its `rings`."""
    heights = np.concatenate([ring[:-1, Z] for ring in rings])
    if edit.target == "relative":
        heights = heights + survey.heights_along(np.concatenate([it[:-1] for it in rings]))
    known = heights[~np.isnan(heights)]
    level = float(np.float32(known.mean() if len(known) else edit.offset))
    plans = [np.insert(ring[:-1, :Z], Z, level, axis=1) for ring in rings]
    outline = AreaFootprint(plans, margin=edit.margin)
    bed = hinterland = None
    if survey.has_ground and not survey.ground.grid.window_of(outline.bounds).empty:
        metre = min(edit.metre, max(outline.bounds.size) / _FULL_SIZE)
        spacing = edit.shore_width / _SHORE_NODES if edit.depth else _INLAND_SPACING * metre
        nodes, is_dry = _find_dry(edit, outline, level, spacing, survey)
        bed = _dig_bed(edit, nodes, is_dry) if edit.depth else None
        hinterland = _measure_inland(nodes, is_dry, metre)
    return Grading(
        outline,
        Bank(cuts=bed is not None, fills=False),
        flood=Flood(level, outline, bed, hinterland),
        protect=False,
        mask=edit.mask,
        paint=Paint(GROUND, GROUND),
    )


def _find_dry(
    edit: Area, outline: AreaFootprint, level: float, spacing: float, survey: Survey
) -> tuple[Grid, Flags]:
    """Return a grid over the outline, with nodes about `spacing` apart, and flag its dry ones."""
    grid = survey.ground.grid
    window = grid.window_of(outline.bounds)
    survey.record(outline.region)
    stride = max(math.ceil(max(window.shape) / _MOST_NODES), int(spacing / min(grid.cell_size)), 1)
    window = window.grow(stride).clip(grid.whole)  # to take in the dry land outside the outline
    (dx, dy), (west, south, _, _) = grid.cell_size, grid.rect_of(window)
    lowest = find_lowest(survey.ground, window, stride)
    origin = west + (stride - 1) / 2 * dx, south + (stride - 1) / 2 * dy
    nodes = Grid(lowest.shape, (stride * dx, stride * dy), origin)
    # Where there is no data there is no shore either.
    is_dry = lowest > np.float32(level + _AWASH * edit.depth)
    # The middles of the last squares may lie past the terrain's border.
    middles, (_, _, east, north) = nodes.samples(nodes.whole), grid.rect_of(window)
    middles = Lattice(np.minimum(middles.xs, east), np.minimum(middles.ys, north))
    return nodes, is_dry | ~outline.covers(middles).reshape(nodes.shape)


def _dig_bed(edit: Area, nodes: Grid, is_dry: Flags) -> Bed:
    """The bed reaches its depth at the edit's shore width from the bare ground's shore."""
    shore = max(edit.shore_width, min(nodes.cell_size))
    offshore = measure_from(is_dry, nodes.cell_size, shore) - min(nodes.cell_size) / 2
    share = (offshore / (shore - min(nodes.cell_size) / 2)).astype(np.float32)
    return Bed(*_add_border(nodes, np.float32(edit.depth) * ramp(share)), _AWASH * edit.depth)


def _measure_inland(nodes: Grid, is_dry: Flags, metre: float) -> Hinterland:
    """Waves need room, so puddles and creeks do not count as water here."""
    step = max(int(_INLAND_SPACING * metre / max(nodes.cell_size)), 1)
    is_dry, (dx, dy) = is_dry[::step, ::step], nodes.cell_size
    nodes, room = Grid(is_dry.shape, (step * dx, step * dy), nodes.origin), _WAVE_ROOM * metre
    is_open = measure_from(is_dry, nodes.cell_size, 2 * room) > room
    shore = room + max(nodes.cell_size)
    inland = measure_from(is_open, nodes.cell_size, shore + _FAR_INLAND * metre) - shore
    return Hinterland(*_add_border(nodes, inland.clip(0).astype(np.float32)))


def _add_border(nodes: Grid, values: Heights) -> tuple[Placing, Heights]:
    x, y, dx, dy = nodes.placing
    placing = nodes.placing._replace(x=x - _BORDER * dx, y=y - _BORDER * dy)
    return placing, np.pad(values, _BORDER, mode="edge")


def find_lowest(ground: Ground, window: Window, stride: int) -> Heights:
    """Return the lowest height in each square of `stride` samples a side, so no gap is missed."""
    lowest = np.empty([-(-count // stride) for count in window.shape], np.float32)
    for piece in window.pieces(stride * math.ceil(512 / stride)):
        checkpoint()
        heights, (rows, cols) = ground.read(piece), piece.within(window)
        for axis in 0, 1:
            heights = np.fmin.reduceat(heights, np.arange(0, piece.shape[axis], stride), axis)
        row, col = rows.start // stride, cols.start // stride
        lowest[row : row + heights.shape[0], col : col + heights.shape[1]] = heights
    return lowest


def measure_from(flags: Flags, cell_size: tuple[float, float], reach: float) -> Floats:
    """Return each node's distance to the nearest flagged one, or `reach` if that is further."""
    squares = np.where(flags, np.float32(0), np.float32(reach**2))
    # Squared distances can be found one axis at a time.
    for cell in cell_size[::-1]:  # along the columns, and then along the rows
        before = squares.copy()
        for step in range(1, min(int(reach / cell) + 1, len(squares))):
            further = before + np.float32((step * cell) ** 2)
            np.minimum(squares[step:], further[:-step], out=squares[step:])
            np.minimum(squares[:-step], further[step:], out=squares[:-step])
        squares = squares.T.copy()
    return np.asarray(np.sqrt(squares))
