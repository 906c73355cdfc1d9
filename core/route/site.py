"""The ground that a route may use, on square cells: its heights, and what is in the way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Flags, Floats, Heights, Places
from ..field.grid import Grid, Ground, Window
from ..geometry.rect import Rect
from ..resolve.edit import ResolvedEdit
from ..resolve.stack import stack_of
from ..steps import Steps
from .rules import Rules

#: A site has about this many samples at most.
_MOST_SAMPLES = 1_200_000


@dataclass(frozen=True)
class Site:
    grid: Grid
    #: Finite everywhere.
    heights: Heights
    #: The square of the slope.
    steepness: Heights
    #: How much nearer the centre line may come to an obstacle. Below zero it may not go.
    room: Heights
    #: 1 on the roads and pads that a route meets; and on the roads and rivers that it crosses.
    paved: Heights
    crossed: Heights


class Lookup:
    """Some places on a grid of square cells. Those off it read its border."""

    def __init__(self, grid: Grid, places: Places) -> None:
        (rows, self._cols), cell = grid.shape, grid.cell_size[0]
        x = ((places.real - grid.origin[0]) / cell).clip(0, self._cols - 1.000001)
        y = ((places.imag - grid.origin[1]) / cell).clip(0, rows - 1.000001)
        col, row = x.astype(np.intp), y.astype(np.intp)
        self._index, self._u, self._v = row * self._cols + col, x - col, y - row

    def of(self, values: Heights | Floats) -> Floats:
        flat, cols = values.ravel(), self._cols
        a, b, c, d = (flat[skip:].take(self._index) for skip in (0, 1, cols, cols + 1))
        south = a + (b - a) * self._u
        return np.asarray(south + (c + (d - c) * self._u - south) * self._v)

    def nearest(self, values: Heights) -> Heights:
        return np.asarray(values.take(self._index + (self._u > 0.5) + self._cols * (self._v > 0.5)))


def square_grid(rect: Rect, cell: float) -> Grid:
    """A grid that covers `rect`, and a cell more on every side."""
    cols, rows = (math.ceil(side / cell - 1e-6) + 3 for side in rect.size)
    return Grid((rows, cols), (cell, cell), (rect.west - cell, rect.south - cell))


def places_in(grid: Grid, window: Window) -> Places:
    lattice = grid.samples(window)
    return np.asarray(lattice.xs + 1j * lattice.ys[:, None])


def around(grid: Grid, place: complex, reach: float) -> tuple[tuple[slice, slice], Floats]:
    """The samples within `reach` of a place along each axis, and their distances from it."""
    window = grid.window_of(Rect(place.real, place.imag, place.real, place.imag).grown(reach))
    return window.slices, np.abs(places_in(grid, window) - place)


def surveyed(
    ground: Ground,
    edits: Sequence[ResolvedEdit],
    obstacles: Sequence[ResolvedEdit],
    rect: Rect,
    points: Places,
    rules: Rules,
) -> Steps[Site]:
    """The part `rect` of the ground as `edits` leave it, for a route through `points`."""
    cell = max(rules.step / 2, math.sqrt(math.prod(rect.size) / _MOST_SAMPLES))
    grid, stack = square_grid(rect, cell), stack_of(edits)
    heights = yield from _averaged(ground, grid)
    berth = max(rules.berth, cell)
    reach = berth + 3 * cell
    room = _distances_from(np.isnan(heights), math.ceil(reach / cell)) * np.float32(cell)
    for window in grid.whole.pieces(256):
        piece = heights[window.slices].copy()
        stack.apply(grid.samples(window), piece)
        heights[window.slices] = piece
        yield
    paved, crossed = np.zeros((2, *grid.shape), dtype=np.float32)
    for each in edits:
        if not each.grading:
            continue
        footprint, edit = each.grading.footprint, each.edit
        if (window := grid.window_of(footprint.bounds.grown(reach))).empty:
            continue
        part = window.slices
        away = footprint.distances(grid.samples(window), None, reach).reshape(window.shape)
        on = (1 - away / cell).clip(0, 1)
        if each in obstacles:
            room[part] = np.minimum(room[part], away)
        elif edit.surface == "water":
            crossed[part] = np.maximum(crossed[part], away < rules.width)
            heights[part] += on * (edit.depth + rules.width * 3 / 8)  # a bridge's deck
        elif edit.protect:
            paved[part] = np.maximum(paved[part], on)
            if edit.is_corridor:
                crossed[part] = np.maximum(crossed[part], away < rules.width)
        yield

    room -= berth
    lattice = grid.samples(grid.whole)
    for inside in (
        np.minimum(lattice.xs - rect.west, rect.east - lattice.xs),
        np.minimum(lattice.ys - rect.south, rect.north - lattice.ys)[:, None],
    ):
        np.minimum(room, (inside - rules.width / 2).astype(np.float32), out=room)
    # A point may lie on a shore or on the terrain's border. The route makes away from there.
    for point in points:
        if (lack := -float(Lookup(grid, np.array([point])).of(room)[0])) > 0:
            part, away = around(grid, point, 4 * lack + cell)
            room[part] += (lack - (away - cell).clip(0) / 4).clip(0)
    heights = np.ascontiguousarray(_filled(heights))
    north, east = np.gradient(heights, np.float32(cell))
    return Site(grid, heights, np.asarray(north**2 + east**2), room, paved, crossed)


def _averaged(ground: Ground, grid: Grid) -> Steps[Heights]:
    """The ground on another grid. A void, however small, leaves NaN."""
    own = ground.grid
    window = own.window_of(grid.bounds.grown(own.diagonal))
    across, down = (
        max(min(int(grid.cell_size[0] / cell + 1e-6), count // 2), 1)
        for cell, count in zip(own.cell_size, window.shape[::-1], strict=True)
    )
    rows, cols = window.shape[0] // down, window.shape[1] // across
    means = np.empty((rows, cols), dtype=np.float32)
    for piece in Window(0, rows, 0, cols).pieces(max(1024 // max(across, down), 1)):
        first, left = window.row_start, window.col_start
        block = ground.read(
            Window(
                *(first + row * down for row in piece[:2]),
                *(left + col * across for col in piece[2:]),
            )
        )
        block = block.reshape(piece.shape[0], down, -1).mean(axis=1)
        means[piece.slices] = sum(block[:, skip::across] for skip in range(across)) / across
        yield
    corner, wanted = own.rect_of(window), grid.samples(grid.whole)
    return _on_triangles(
        means,
        ((wanted.xs - corner.west) / own.cell_size[0] - (across - 1) / 2) / across,
        ((wanted.ys - corner.south) / own.cell_size[1] - (down - 1) / 2) / down,
    )


def _on_triangles(heights: Heights, cols: Floats, rows: Floats) -> Heights:
    """Heights at some columns and rows that need not be whole, on the triangles that tiles have."""
    cols, rows = cols.clip(-1, heights.shape[1]), rows.clip(-1, heights.shape[0])
    col = cols.astype(np.intp).clip(0, heights.shape[1] - 2)
    row = rows.astype(np.intp).clip(0, heights.shape[0] - 2)
    u, v = (cols - col).astype(np.float32), (rows - row).astype(np.float32)[:, None]
    a, b, c, d = (heights[row + up].take(col + on, axis=1) for up in (0, 1) for on in (0, 1))
    return np.asarray(a + (b - a) * u + (c - a) * v + (a - b - c + d) * np.minimum(u, v))


def _distances_from(marked: Flags, most: int) -> Heights:
    """The distance in cells to the nearest marked sample, up to `most`."""
    squared = np.where(marked, 0, most**2).astype(np.float32)
    for _ in range(2 * bool(marked.any())):
        before = squared.copy()
        for by in range(1, min(most, len(squared))):
            np.minimum(squared[by:], before[:-by] + by**2, out=squared[by:])
            np.minimum(squared[:-by], before[by:] + by**2, out=squared[:-by])
        squared = squared.T
    return np.ascontiguousarray(np.sqrt(squared))


def _filled(heights: Heights) -> Heights:
    """Give each void the heights of its rim, so that a line beside it sees no cliff."""
    for turn in range(8):
        if not np.isnan(heights).any():
            break
        view = np.rot90(heights, turn)
        for _ in range(2):
            np.copyto(view[1:], view[:-1].copy(), where=np.isnan(view[1:]))
    known = heights[~np.isnan(heights)]
    return np.nan_to_num(heights, nan=float(known.mean()) if len(known) else 0.0)
