"""Measure faces against the triangles of the graded grid.

Both are flat between their sides. So one is furthest above the other at a corner, at a sample of
the grid, or where two sides cross, and those are all that need be looked at.
"""

from typing import NamedTuple

import numpy as np

from ..apply.grading import Grading
from ..apply.stack import Graded
from ..arrays import Floats, Indices, Places, portions, spans
from ..field.samples import Cloud
from ..resolve.survey import Survey
from ..steps import Steps
from .sheet import Sheet

#: A face's sides, and the diagonal along which it is split.
_STARTS, _ENDS = [0, 1, 2, 3, 0], [1, 2, 3, 0, 2]
#: Samples are listed by square blocks of 2 to the power of this, and about so many in a step.
_BLOCK, _A_STEP = 4, 1 << 13


class _Probes(NamedTuple):
    """Places on faces, counted in cells from the grid's origin."""

    face: Indices
    x: Floats
    y: Floats
    z: Floats


def graded_at(terrain: Graded, places: Places) -> Floats:
    """Edits count at the very place, however coarse the grid. NaN where there is no ground."""
    return Survey(terrain.ground, terrain.stack).heights_at(Cloud.at(places)).astype(np.float64)


def is_firm(grading: Grading) -> bool:
    """Whether the terrain on its footprint is at its heights, until a later one covers that."""
    return grading.is_full and not grading.relative and grading.protect


def on_triangles(terrain: Graded, places: Places) -> Floats:
    """The heights that the grid's own faces have. NaN where there is no ground."""
    return _ground(terrain, *_in_cells(terrain, places))


def lowest_around(terrain: Graded, places: Places) -> Floats:
    """The lowest corner of the cell that each place is in. NaN where there is no ground."""
    x, y = _in_cells(terrain, places)
    cols, rows = np.floor([x, y]).astype(np.intp)
    found = _samples(terrain, np.add.outer([0, 1, 0, 1], cols), np.add.outer([0, 0, 1, 1], rows))
    return np.asarray(np.fmin.reduce(found))


def gaps_under(sheet: Sheet, terrain: Graded) -> Steps[tuple[Floats, Floats]]:
    """The least and the most that each face is above the terrain. Infinite with none under it."""
    least, most = np.full(len(sheet), np.inf), np.full(len(sheet), -np.inf)
    x, y = _in_cells(terrain, sheet.corners.T)
    z, (rows, cols) = sheet.heights[sheet.faces.T], terrain.grid.shape
    wide, long = np.ptp(x.clip(0, cols), axis=0), np.ptp(y.clip(0, rows), axis=0)
    for part in portions(((wide + 4) * (long + 4)).astype(np.intp), _A_STEP):
        yield
        probes = _probes(x[:, part], y[:, part], z[:, part], cols, rows)
        gaps = probes.z - _ground(terrain, probes.x, probes.y)
        known = np.flatnonzero(~np.isnan(gaps))
        np.minimum.at(least[part], probes.face[known], gaps[known])
        np.maximum.at(most[part], probes.face[known], gaps[known])
    return least, most


def _in_cells(terrain: Graded, places: Places) -> tuple[Floats, Floats]:
    (west, south), (dx, dy) = terrain.grid.origin, terrain.grid.cell_size
    return (places.real - west) / dx, (places.imag - south) / dy


def _probes(x: Floats, y: Floats, z: Floats, cols: int, rows: int) -> _Probes:
    """From the (4, n) corners of faces."""
    count = x.shape[1]
    starts = [each[_STARTS].ravel() for each in (x, y, z)]
    steps = [each[_ENDS].ravel() - start for each, start in zip((x, y, z), starts, strict=True)]

    def crossings(start: Floats, step: Floats, low: int, high: int) -> _Probes:
        line, side = _whole_numbers(start, start + step, low, high)
        part = (line - start[side]) / step[side]
        pairs = zip(starts, steps, strict=True)
        return _Probes(side % count, *(one[side] + part * two[side] for one, two in pairs))

    on_rows = crossings(starts[1], steps[1], 0, rows)
    found = [
        _Probes(np.tile(np.arange(count), 4), x.ravel(), y.ravel(), z.ravel()),
        crossings(starts[0], steps[0], 0, cols),
        crossings(starts[0] - starts[1], steps[0] - steps[1], -rows, cols),
        on_rows,
        _between(on_rows, cols, rows),
    ]
    return _Probes(*map(np.concatenate, zip(*found, strict=True)))


def _between(crossings: _Probes, cols: int, rows: int) -> _Probes:
    """The samples that lie between the places where faces' sides cross the rows."""
    row = crossings.face * (rows + 1) + np.rint(crossings.y).astype(np.intp)
    order = np.lexsort((crossings.x, row))
    face, x, y, z = _Probes._make(each[order] for each in crossings)
    first = np.flatnonzero(np.diff(row[order]) == 0)
    col, span = _whole_numbers(x[first], x[first + 1], 0, cols)
    one = first[span]
    part = (col - x[one]) / (x[one + 1] - x[one])
    return _Probes(face[one], col.astype(np.float64), y[one], z[one] + part * (z[one + 1] - z[one]))


def _whole_numbers(one: Floats, two: Floats, low: int, high: int) -> tuple[Indices, Indices]:
    """Those between each pair of numbers and between the limits, and the pair of each."""
    first, stop = (
        np.ceil(each.clip(low, high)).astype(np.intp)
        for each in (np.minimum(one, two), np.maximum(one, two))
    )
    return spans(first, stop - first), np.arange(len(one)).repeat(stop - first)


def _ground(terrain: Graded, x: Floats, y: Floats) -> Floats:
    """As `heights_at`, but only the samples that count are graded."""
    rows, cols = terrain.grid.shape
    col, row = (
        np.floor(each + 1e-9).clip(0, count - 2).astype(np.intp)
        for each, count in ((x, cols), (y, rows))
    )
    u, v = x - col, y - row
    upper = v > u
    a, b, c = _samples(
        terrain, np.array([col, col + ~upper, col + 1]), np.array([row, row + upper, row + 1])
    )
    low, high = np.minimum(u, v), np.maximum(u, v)
    heights = a + high * (b - a) + low * (c - b)
    return np.where((low > -1e-6) & (high < 1 + 1e-6), heights, np.nan)


def _samples(terrain: Graded, cols: Indices, rows: Indices) -> Floats:
    """Each is graded once, however often it is asked for. Off the grid they are NaN."""
    if not cols.size:
        return np.empty(cols.shape)
    cols, rows = cols.clip(-1, terrain.grid.shape[1]), rows.clip(-1, terrain.grid.shape[0])
    west, south, side = int(cols.min()), int(rows.min()), 1 << _BLOCK
    cols, rows = cols - west, rows - south
    across = (int(cols.max()) >> _BLOCK) + 1
    block = (rows >> _BLOCK) * across + (cols >> _BLOCK)
    used = np.bincount(block.ravel()) > 0
    slot = ((np.cumsum(used) - 1)[block] * side + (rows & (side - 1))) * side + (cols & (side - 1))
    heights = np.zeros(int(used.sum()) * side * side)
    heights[slot] = 1
    wanted = np.flatnonzero(heights)
    block_row, block_col = np.divmod(np.flatnonzero(used)[wanted >> 2 * _BLOCK], across)
    (x, y), (dx, dy) = terrain.grid.origin, terrain.grid.cell_size
    col = west + block_col * side + (wanted & (side - 1))
    row = south + block_row * side + ((wanted >> _BLOCK) & (side - 1))
    heights[wanted] = graded_at(terrain, (x + col * dx) + 1j * (y + row * dy))
    return np.asarray(heights[slot])
