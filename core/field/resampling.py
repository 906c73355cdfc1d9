"""Heights on another grid: cropped, refined or coarsened, one axis after the other.

Refining uses a monotone cubic. Linear interpolation would leave a crease along every old grid
line, and an ordinary cubic would ring beside a cliff, a shore or a pad. Coarsening averages the
surface over each new cell, so that fine detail does not alias. Both give a plane back exactly.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Heights
from .grid import Grid, MapPosition, Window
from .ground import Ground

#: Cells are averaged from this many times the old size. For smaller ones that would only blur.
_AVERAGED_FROM = 1.5
#: A new sample this near an old one, in cells, is that sample.
_SNAP = 1e-6
#: About how many old samples a side are read at once.
_READ_SIDE = 2048


def move_position(position: MapPosition | None, old: Grid, new: Grid) -> MapPosition | None:
    """Return the map position of a `new` grid in the same frame as the `old` one."""
    col, row = (np.subtract(new.origin, old.origin) / old.cell_size).tolist()
    across, along = np.divide(new.cell_size, old.cell_size).tolist()
    return position and position.regrid((col, row), (across, along))


def stretch_grid(grid: Grid, shape: tuple[int, int]) -> Grid:
    """Return the grid with `shape` samples between the same corners."""
    (rows, cols), (dx, dy) = grid.shape, grid.cell_size
    cell_size = dx * ((cols - 1) / (shape[1] - 1)), dy * ((rows - 1) / (shape[0] - 1))
    return Grid(shape, cell_size, grid.origin)


@dataclass(frozen=True)
class Resampled:
    """Ground on another grid in the same frame, computed as it is read.

    Where a new sample meets an old one, and cells do not grow, it keeps its bits. It is NaN off the
    old grid, in a cell with a corner that is NaN, or if half of what it averages is NaN. Unless it
    is `smooth`, refining is linear.
    """

    ground: Ground
    grid: Grid
    smooth: bool = True

    def read(self, window: Window) -> Heights:
        old = self.ground.grid
        heights = np.empty(window.shape, np.float32)
        growth = max(*np.divide(self.grid.cell_size, old.cell_size), 2)
        for piece in window.pieces(max(int(_READ_SIDE / growth), 1)):
            cols = _Axis.between(old, self.grid, 0, range(piece.col_start, piece.col_stop))
            rows = _Axis.between(old, self.grid, 1, range(piece.row_start, piece.row_stop))
            values = self.ground.read(Window(*rows.needed, *cols.needed))
            across = cols.resample(np.ascontiguousarray(values.T, np.float64), self.smooth)
            heights[piece.within(window)] = rows.resample(across.T.copy(), self.smooth)
        return heights


def sample_at(ground: Ground, cols: Floats, rows: Floats) -> Floats:
    """Return the heights at (n,) fractional columns and rows, which should lie close together.

    The ground runs straight on for half a cell, into a void and off the grid.
    """
    cols, rows = _snap(cols), _snap(rows)
    col, row = np.floor(cols).astype(np.intp), np.floor(rows).astype(np.intp)
    around = Window(int(row.min()) - 1, int(row.max()) + 3, int(col.min()) - 1, int(col.max()) + 3)
    inside, values = around.clip(ground.grid.whole), np.full(around.shape, np.nan)
    if around.meets(ground.grid.whole):
        values[inside.within(around)] = ground.read(inside)
    stride = around.shape[1]
    first = (row - row.min()) * stride + col - col.min()
    lines = [
        _interpolate_four(values.take(np.add.outer(np.arange(4) + up * stride, first)), cols - col)
        for up in range(4)
    ]
    return _interpolate_four(np.array(lines), rows - row)


def _snap(places: Floats) -> Floats:
    return np.where(np.abs(places - np.rint(places)) < _SNAP, np.rint(places), places)


def _interpolate_four(four: Floats, t: Floats) -> Floats:
    """Evaluate the cubic a share `t` of the way from the second of (4, n) samples to the third."""
    before, rise, after = np.diff(four, axis=0)
    change = _evaluate_cubic(t, rise, _limit_slope(before, rise), _limit_slope(rise, after))
    on, back = np.nan_to_num(before) * t, np.nan_to_num(after) * (1 - t)
    nearest = np.where(t < 0.5, four[1] + on, four[2] - back)
    return np.asarray(np.where(np.isnan(rise), nearest, four[1] + change))


def pad_ground(ground_on: Callable[[Grid], Ground], old: Grid, grid: Grid) -> Ground:
    """Return ground on a grid that may go on past the edges of the `old` one.

    `ground_on` gives the part that lies within, and the rest repeats its outer rows and columns.
    """
    window = find_within(old, grid)
    if window == grid.whole:
        return ground_on(grid)
    within = Grid(window.shape, grid.cell_size, grid.rect_of(window)[:2])
    return _Padded(ground_on(within), grid, (window.row_start, window.col_start))


def find_within(old: Grid, grid: Grid) -> Window:
    """Return the samples of a grid that lie within the bounds of an `old` one."""
    first, last = (np.reshape(old.bounds, (2, 2)) - grid.origin) / grid.cell_size
    (west, south), (east, north) = np.ceil(first - 1e-3), np.floor(last + 1e-3) + 1
    return Window(int(south), int(north), int(west), int(east)).clip(grid.whole)


@dataclass(frozen=True)
class _Padded:
    ground: Ground
    grid: Grid
    #: The row and the column at which the ground starts.
    first: tuple[int, int]

    def read(self, window: Window) -> Heights:
        sides = zip(window.slices, self.first, self.ground.grid.shape, strict=True)
        rows, cols = (
            (np.arange(part.start, part.stop) - first).clip(0, count - 1)
            for part, first, count in sides
        )
        (south, north), (west, east) = rows[[0, -1]].tolist(), cols[[0, -1]].tolist()
        heights = self.ground.read(Window(south, north + 1, west, east + 1))
        return heights[np.ix_(rows - rows[0], cols - cols[0])]


@dataclass(frozen=True)
class _Axis:
    """The new samples along one axis."""

    #: The new samples, and the length of a new cell, counted in old cells.
    places: Floats
    step: float
    #: The index of the last old sample.
    last: int

    @classmethod
    def between(cls, old: Grid, new: Grid, axis: int, indices: range) -> "_Axis":
        step = new.cell_size[axis] / old.cell_size[axis]
        start = (new.origin[axis] - old.origin[axis]) / old.cell_size[axis]
        places = _snap(start + np.array(indices) * step)
        return cls(places, step, old.shape[1 - axis] - 1)

    @property
    def needed(self) -> tuple[int, int]:
        """The old samples to read, the end excluded."""
        first, last = np.clip(self.places[[0, -1]], 0, self.last).tolist()
        reach = self.step / 2 + 2
        return max(math.floor(first - reach), 0), min(math.ceil(last + reach), self.last) + 1

    def resample(self, values: Floats, smooth: bool) -> Floats:
        """Resample the rows of `values`, which are the `needed` ones."""
        places = np.clip(self.places, 0, self.last)
        if self.step < _AVERAGED_FROM:
            result = _interpolate(values, places - self.needed[0], smooth)
        else:
            # The span narrows at the border, so that it stays centred on its sample.
            half = np.clip(np.minimum(places, self.last - places), _SNAP, self.step / 2)
            result = _average(values, places - self.needed[0], half)
            on_border = np.flatnonzero(half == _SNAP)
            result[on_border] = values[places[on_border].astype(np.intp) - self.needed[0]]
        result[np.abs(places - self.places) > 1e-3 * max(self.step, 1)] = np.nan
        return result


def _interpolate(values: Floats, places: Floats, smooth: bool) -> Floats:
    index = places.astype(np.intp)
    result = values[index]
    between = np.flatnonzero(places > index)
    if len(between):
        index, t = index[between], (places - index)[between, None]
        rises = np.diff(values, axis=0)
        if smooth:
            around = np.pad(rises, ((1, 1), (0, 0)), constant_values=np.nan)
            slopes = _limit_slope(around[:-1], around[1:])
            result[between] += _evaluate_cubic(t, rises[index], slopes[index], slopes[index + 1])
        else:
            result[between] += rises[index] * t
    return result


def _evaluate_cubic(t: Floats, rise: Floats, first: Floats, last: Floats) -> Floats:
    """Return how far a cubic with those end slopes has risen, a share `t` of the way along."""
    return np.asarray(rise * t + t * (1 - t) * ((1 - t) * (first - rise) - t * (last - rise)))


def _limit_slope(before: Floats, after: Floats) -> Floats:
    """Return the slope between two rises, limited so that the cubic does not overshoot."""
    before = np.where(np.isnan(before), after, before)
    after = np.where(np.isnan(after), before, after)
    most = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    return np.clip((before + after) / 2, -most, most)


def _average(values: Floats, places: Floats, half: Floats) -> Floats:
    """Return the mean of the line through the samples, within `half` of each place."""
    known = ~np.isnan(values)
    values = np.where(known, values, 0)
    total, weights = np.zeros((2, len(places), values.shape[1]))
    first = np.floor(places - half).astype(np.intp)
    for offset in range(math.ceil(2 * half.max()) + 2):
        index = first + offset
        share = _integrate_hat(places + half - index) - _integrate_hat(places - half - index)
        weight = (share / (2 * half))[:, None] * known.take(index, axis=0, mode="clip")
        total += weight * values.take(index, axis=0, mode="clip")
        weights += weight
    return np.asarray(total / np.where(weights > 0.5, weights, np.nan))


def _integrate_hat(x: Floats) -> Floats:
    """Integrate a sample's weight in linear interpolation, from 0 to `x`."""
    x = np.clip(x, -1, 1)
    return np.asarray(x - x * np.abs(x) / 2)
