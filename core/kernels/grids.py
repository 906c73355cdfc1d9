"""Loops over regular grids: interpolating between the nodes, and writing a tile's arrays."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from .compiling import (
    Doubles,
    DoubleView,
    F,
    Ints,
    IntTable,
    Records,
    Singles,
    SingleStack,
    SingleTable,
    SingleTableView,
    helper,
    kernel,
    record,
)
from .scalars import clamp


class Placing(NamedTuple):
    """Node [row, col] of a grid lies at (x + col * dx, y + row * dy)."""

    x: float
    y: float
    dx: float
    dy: float


class HeightWindow(NamedTuple):
    """Some rows and columns of a grid. Its heights in metres are `heights * scale + lift`."""

    first_row: int
    first_col: int
    #: The shape of the whole grid.
    rows: int
    cols: int
    scale: float
    lift: float


@kernel
def interpolate_triangles(
    heights: SingleTableView,
    window: HeightWindow,
    placing: Placing,
    x: DoubleView,
    y: DoubleView,
    found: Doubles,
) -> None:
    """Find the heights at places in the window's cells. They are NaN off the grid, and in voids.

    Each cell is two triangles that share its south-west to north-east diagonal. That is how
    Blender draws a tile, so an object stood at this height touches the mesh.
    """
    top, right = window.rows - 1, window.cols - 1
    per_dx, per_dy = 1 / placing.dx, 1 / placing.dy
    for at in range(len(found)):
        u, v = (x[at] - placing.x) * per_dx, (y[at] - placing.y) * per_dy
        found[at] = np.nan
        if (u > -1e-3) & (u < right + 1e-3) & (v > -1e-3) & (v < top + 1e-3):
            u, v = clamp(u, 0.0, float(right)), clamp(v, 0.0, float(top))
            col, row = min(int(u), max(right - 1, 0)), min(int(v), max(top - 1, 0))
            east, north, u, v = min(col + 1, right), min(row + 1, top), u - col, v - row
            upper = int(v > u)  # a number, since a branch here would often be mispredicted
            side_row, side_col = row + upper * (north - row), east - upper * (east - col)
            first = _weigh_corner(heights, window, row, col, 1 - max(u, v))
            second = _weigh_corner(heights, window, side_row, side_col, abs(u - v))
            found[at] = first + second + _weigh_corner(heights, window, north, east, min(u, v))


@helper
def _weigh_corner(heights: Any, window: HeightWindow, row: int, col: int, weight: float) -> float:
    stored = heights[np.uint64(row - window.first_row), np.uint64(col - window.first_col)]
    # A corner with no weight is left out, so that a void does not spread to the samples beside it.
    return np.float64(F(stored * window.scale + window.lift)) * weight if weight > 1e-9 else 0.0


def interpolate_spline(
    tables: SingleStack, placing: Placing, x: Doubles, y: Doubles, *, slopes: bool = False
) -> SingleTable:
    """Evaluate a quadratic B-spline over each of some tables of at least 3 x 3, as (tables, n).

    With `slopes` there is one table, and two more rows have its rise to the east and north. Places
    within half a spacing of the border, or beyond it, get nothing of use.
    """
    found = np.empty((3 if slopes else len(tables), len(x)), np.float32)
    _spline(tables, tables.reshape(-1), placing, x, y, slopes, np.empty(1, _SPLINE_LANES), found)
    return found


_RUN = 128
_SPLINE_LANES = record(first=(np.uint32, _RUN), u=(F, _RUN), v=(F, _RUN), nine=(F, 9 * _RUN))


@kernel
def _spline(
    tables: SingleStack,
    flat: Singles,
    placing: Placing,
    x: Doubles,
    y: Doubles,
    slopes: bool,
    scratch: Annotated[Records, _SPLINE_LANES],
    found: SingleTable,
) -> None:
    """Take `_RUN` places at a time, so that all but the look-ups is done in vector registers."""
    (count, rows, cols), lanes = tables.shape, scratch[0]
    per_dx, per_dy = 1 / placing.dx, 1 / placing.dy
    for start in range(0, len(x), _RUN):
        xs, ys, size = x[start:], y[start:], min(_RUN, len(x) - start)
        for at in range(size):
            u = clamp((xs[at] - placing.x) * per_dx - 0.5, 0.0, cols - 2.000001)
            v = clamp((ys[at] - placing.y) * per_dy - 0.5, 0.0, rows - 2.000001)
            lanes.first[at] = np.floor(v) * cols + np.floor(u)
            lanes.u[at], lanes.v[at] = u - np.floor(u), v - np.floor(v)
        for table in range(count):
            for node in range(9):
                values = flat[(table * rows + node // 3) * cols + node % 3 :]
                for at in range(size):
                    lanes.nine[node * _RUN + at] = values[lanes.first[at]]
            for at in range(size):
                low, low_rise = _evaluate_row(lanes, 0, at)
                middle, middle_rise = _evaluate_row(lanes, 3, at)
                high, high_rise = _evaluate_row(lanes, 6, at)
                east = _evaluate_parabola(low_rise, middle_rise, high_rise, lanes.v[at])[0]
                value, north = _evaluate_parabola(low, middle, high, lanes.v[at])
                lanes.nine[at] = value
                lanes.nine[_RUN + at] = east * F(per_dx)
                lanes.nine[2 * _RUN + at] = north * F(per_dy)
            for layer in range(3 if slopes else 1):
                out = found[table + layer][start:]
                for at in range(size):
                    out[at] = lanes.nine[layer * _RUN + at]


@helper
def _evaluate_row(lanes: Any, node: int, at: int) -> tuple[Any, Any]:
    nine, first = lanes.nine, node * _RUN + at
    return _evaluate_parabola(nine[first], nine[first + _RUN], nine[first + 2 * _RUN], lanes.u[at])


@helper
def _evaluate_parabola(first: Any, second: Any, third: Any, part: Any) -> tuple[Any, Any]:
    """Return a value and its slope, some `part` of the way across the span round `second`."""
    start = second - first
    slope = start + (third - second - start) * part
    return first + (start + (start + slope) * part) * F(0.5), slope


def number_squares(x: Doubles, y: Doubles, side: float) -> tuple[IntTable, Ints]:
    """Number the squares that hold some places, on an endless grid with a corner at the origin.

    Return each square's (column, row), in order of first appearance, and each place's square.
    """
    squares, which = np.empty((len(x), 2), np.int64), np.empty(len(x), np.int64)
    slots = np.zeros(1 << len(x).bit_length(), np.int64)
    return squares[: _number_squares(x, y, 1 / side, slots, squares, which)], which


@kernel
def _number_squares(
    x: Doubles, y: Doubles, per_side: float, slots: Ints, squares: IntTable, which: Ints
) -> int:
    """`slots` is a hash table, which holds one more than a square's number."""
    count = 0
    for at in range(len(x)):
        col, row = int(np.floor(x[at] * per_side)), int(np.floor(y[at] * per_side))
        slot = (col + row * 40503) & (len(slots) - 1)
        while slots[slot] and (
            squares[slots[slot] - 1, 0] != col or squares[slots[slot] - 1, 1] != row
        ):
            slot = (slot + 7919) & (len(slots) - 1)
        if not slots[slot]:
            squares[count, 0], squares[count, 1] = col, row
            count += 1
            slots[slot] = count
        which[at] = slots[slot] - 1
    return count


@kernel
def interpolate_squares(
    corners: SingleTable, which: Ints, x: Doubles, y: Doubles, side: float, found: Singles
) -> None:
    """Interpolate within the squares of `number_squares`. `corners` has rows SW, SE, NW and NE."""
    per_side = 1 / side
    for at in range(len(found)):
        square, u, v = which[at], x[at] * per_side, y[at] * per_side
        east, north = F(u - np.floor(u)), F(v - np.floor(v))
        left = corners[0, square] + (corners[2, square] - corners[0, square]) * north
        right = corners[1, square] + (corners[3, square] - corners[1, square]) * north
        found[at] = left + (right - left) * east


class Overlap(NamedTuple):
    """A rectangle of samples that two arrays share, and where it starts in each of them."""

    rows: int
    cols: int
    source_row: int
    source_col: int
    target_row: int
    target_col: int


@kernel
def write_normals(
    heights: SingleTable, xs: Doubles, ys: Doubles, part: Overlap, normals: SingleTable
) -> bool:
    """Write unit normals for a part of `heights`, and return whether any has changed.

    They come from central differences, or one-sided ones beside a NaN. `heights` must have a ring
    of samples round the part, which is NaN off the grid. `xs` and `ys` are the positions of its
    columns and rows. Each row of `normals` has three numbers for each sample.
    """
    first, cols, changed = part.source_col, part.cols, False
    x = xs[first - 1 : first + cols + 1]
    for down in range(part.rows):
        row = part.source_row + down
        own = heights[row][first - 1 : first + cols + 1]
        below, above = heights[row - 1][first:], heights[row + 1][first:]
        to_below, to_above = F(ys[row] - ys[row - 1]), F(ys[row + 1] - ys[row])
        out = normals[part.target_row + down][3 * part.target_col :]
        for col in range(cols):
            to_west, to_east = F(x[col + 1] - x[col]), F(x[col + 2] - x[col + 1])
            east = _measure_fall(own[col], own[col + 1], own[col + 2], to_west, to_east)
            north = _measure_fall(below[col], own[col + 1], above[col], to_below, to_above)
            up = F(1) / np.sqrt(east * east + north * north + F(1))
            east, north = east * up, north * up
            changed |= (out[3 * col] != east) | (out[3 * col + 1] != north)
            changed |= out[3 * col + 2] != up
            out[3 * col], out[3 * col + 1], out[3 * col + 2] = east, north, up
    return changed


@helper
def _measure_fall(before: Any, own: Any, after: Any, back: Any, ahead: Any) -> Any:
    run = (F(0) if np.isnan(before) else back) + (F(0) if np.isnan(after) else ahead)
    fall = ((own if np.isnan(before) else before) - (own if np.isnan(after) else after)) / run
    return F(0) if np.isnan(fall) else fall


@kernel
def write_heights(
    source: SingleTable, part: Overlap, heights: SingleTable, positions: SingleTable
) -> bool:
    """Copy a part of `source` to `heights` and to the z of `positions`. Return if any changed."""
    changed = False
    for down in range(part.rows):
        new = source[part.source_row + down][part.source_col :]
        old = heights[part.target_row + down][part.target_col :]
        out = positions[part.target_row + down][3 * part.target_col :]
        for col in range(part.cols):
            changed |= old[col] != new[col]
            old[col] = out[3 * col + 2] = new[col]
    return changed
