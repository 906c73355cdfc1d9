"""Heights on another grid: cropped, refined or coarsened, one axis after the other.

Refining uses a monotone cubic. Linear interpolation would leave a crease along every old grid
line, and an ordinary cubic would ring beside a cliff, a shore or a pad. Coarsening averages the
surface over each new cell, so that fine detail does not alias. Both give a plane back exactly.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats, Heights
from ..field.grid import Grid, Ground, Window
from ..field.map_position import MapPosition

#: Cells are averaged from this many times the old size. Below it that would only blur.
_AVERAGED_FROM = 1.5
#: A new sample this near an old one, in cells, is that sample.
_SNAP = 1e-6
_SIDE = 1024


def resampled(field: Any, grid: Grid, *, smooth: bool = True) -> Any:
    """A `Heightfield` at the samples of `grid`, which is in its frame.

    Where a new sample meets an old one, and cells do not grow, it keeps its bits. It is NaN off
    the old grid, in a cell with a corner that is NaN, or if half of what it averages is NaN.
    With `smooth=False` refining is linear.

    >>> from earthworks import Heightfield
    >>> resampled(Heightfield([[0, 2], [0, 2]], 2.0), Grid((1, 3), (1.0, 1.0), (0, 0))).heights
    array([[0., 1., 2.]], dtype=float32)
    """
    return replace(
        field,
        heights=Resampled(field, grid, smooth).read(grid.whole),
        cell_size=grid.cell_size,
        origin=grid.origin,
        map_position=moved_to(field.map_position, field.grid, grid),
    )


def moved_to(position: MapPosition | None, old: Grid, new: Grid) -> MapPosition | None:
    """The map position of another grid in the same frame."""
    col, row = (np.subtract(new.origin, old.origin) / old.cell_size).tolist()
    across, along = np.divide(new.cell_size, old.cell_size).tolist()
    return position and position.regridded((col, row), (across, along))


def stretched(grid: Grid, shape: tuple[int, int]) -> Grid:
    """The grid with `shape` samples between the same corners."""
    (rows, cols), (dx, dy) = grid.shape, grid.cell_size
    cell_size = dx * ((cols - 1) / (shape[1] - 1)), dy * ((rows - 1) / (shape[0] - 1))
    return Grid(shape, cell_size, grid.origin)


@dataclass(frozen=True)
class Resampled:
    """Ground on another grid, computed as it is read."""

    ground: Ground
    grid: Grid
    smooth: bool = True

    def read(self, window: Window) -> Heights:
        old = self.ground.grid
        heights = np.empty(window.shape, np.float32)
        growth = max(*np.divide(self.grid.cell_size, old.cell_size), 2)
        for piece in window.pieces(max(int(2 * _SIDE / growth), 1)):
            cols = _Axis.between(old, self.grid, 0, range(piece.col_start, piece.col_stop))
            rows = _Axis.between(old, self.grid, 1, range(piece.row_start, piece.row_stop))
            values = self.ground.read(Window(*rows.needed, *cols.needed))
            across = cols.sampled(np.ascontiguousarray(values.T, np.float64), self.smooth)
            heights[piece.within(window)] = rows.sampled(across.T.copy(), self.smooth)
        return heights


def sampled_at(ground: Ground, cols: Floats, rows: Floats) -> Floats:
    """The heights at places that lie close together on a grid, but not in its rows and columns.

    The ground runs straight on for half a cell, into a void and off the grid.
    """
    cols, rows = _snapped(cols), _snapped(rows)
    col, row = np.floor(cols).astype(np.intp), np.floor(rows).astype(np.intp)
    around = Window(int(row.min()) - 1, int(row.max()) + 3, int(col.min()) - 1, int(col.max()) + 3)
    inside, values = around.clipped(ground.grid.whole), np.full(around.shape, np.nan)
    if around.meets(ground.grid.whole):
        values[inside.within(around)] = ground.read(inside)
    stride = around.shape[1]
    first = (row - row.min()) * stride + col - col.min()
    lines = [
        _between(values.take(np.add.outer(np.arange(4) + up * stride, first)), cols - col)
        for up in range(4)
    ]
    return _between(np.array(lines), rows - row)


def _snapped(places: Floats) -> Floats:
    return np.where(np.abs(places - np.rint(places)) < _SNAP, np.rint(places), places)


def _between(four: Floats, t: Floats) -> Floats:
    """The monotone cubic, a share `t` of the way from the second of four samples to the third."""
    before, rise, after = np.diff(four, axis=0)
    change = _change(t, rise, _slope(before, rise), _slope(rise, after))
    on, back = np.nan_to_num(before) * t, np.nan_to_num(after) * (1 - t)
    nearest = np.where(t < 0.5, four[1] + on, four[2] - back)
    return np.asarray(np.where(np.isnan(rise), nearest, four[1] + change))


def padded(ground_on: Callable[[Grid], Ground], old: Grid, grid: Grid) -> Ground:
    """Ground on a grid that may go on past the `old` one's north and east, at its last heights."""
    ends = np.subtract(old.bounds[2:], grid.origin) / grid.cell_size
    cols, rows = np.minimum((ends + 1e-3).astype(np.intp) + 1, grid.shape[::-1]).tolist()
    within = ground_on(replace(grid, shape=(rows, cols)))
    return within if (rows, cols) == grid.shape else _Padded(within, grid)


@dataclass(frozen=True)
class _Padded:
    ground: Ground
    grid: Grid

    def read(self, window: Window) -> Heights:
        rows, cols = (
            np.arange(part.start, part.stop).clip(0, count - 1)
            for part, count in zip(window.slices, self.ground.grid.shape, strict=True)
        )
        heights = self.ground.read(
            Window(*np.add([*rows[[0, -1]], *cols[[0, -1]]], (0, 1, 0, 1)).tolist())
        )
        return heights[np.ix_(rows - rows[0], cols - cols[0])]


@dataclass(frozen=True)
class _Axis:
    #: The new samples, and the length of a new cell, counted in old cells.
    places: Floats
    step: float
    last: int

    @classmethod
    def between(cls, old: Grid, new: Grid, axis: int, indices: range) -> "_Axis":
        step = new.cell_size[axis] / old.cell_size[axis]
        start = (new.origin[axis] - old.origin[axis]) / old.cell_size[axis]
        places = _snapped(start + np.array(indices) * step)
        return cls(places, step, old.shape[1 - axis] - 1)

    @property
    def needed(self) -> tuple[int, int]:
        """The old samples to read, the end excluded."""
        first, last = np.clip(self.places[[0, -1]], 0, self.last).tolist()
        reach = self.step / 2 + 2
        return max(math.floor(first - reach), 0), min(math.ceil(last + reach), self.last) + 1

    def sampled(self, values: Floats, smooth: bool) -> Floats:
        """Resample the rows of `values`, which are the `needed` ones."""
        places = np.clip(self.places, 0, self.last)
        if self.step < _AVERAGED_FROM:
            result = _interpolated(values, places - self.needed[0], smooth)
        else:
            # The span narrows at the border, so that it stays centred on its sample.
            half = np.clip(np.minimum(places, self.last - places), _SNAP, self.step / 2)
            result = _averaged(values, places - self.needed[0], half)
            on_border = np.flatnonzero(half == _SNAP)
            result[on_border] = values[places[on_border].astype(np.intp) - self.needed[0]]
        result[np.abs(places - self.places) > 1e-3 * max(self.step, 1)] = np.nan
        return result


def _interpolated(values: Floats, places: Floats, smooth: bool) -> Floats:
    index = places.astype(np.intp)
    result = values[index]
    between = np.flatnonzero(places > index)
    if len(between):
        index, t = index[between], (places - index)[between, None]
        rises = np.diff(values, axis=0)
        if smooth:
            padded = np.pad(rises, ((1, 1), (0, 0)), constant_values=np.nan)
            slopes = _slope(padded[:-1], padded[1:])
            result[between] += _change(t, rises[index], slopes[index], slopes[index + 1])
        else:
            result[between] += rises[index] * t
    return result


def _change(t: Floats, rise: Floats, first: Floats, last: Floats) -> Floats:
    """How far a cubic with those slopes at its ends has risen, a share `t` of the way along."""
    return np.asarray(rise * t + t * (1 - t) * ((1 - t) * (first - rise) - t * (last - rise)))


def _slope(before: Floats, after: Floats) -> Floats:
    """The slope at a sample between two rises, limited so that the cubic stays between its ends."""
    before, after = (
        np.where(np.isnan(before), after, before),
        np.where(np.isnan(after), before, after),
    )
    most = 3 * np.minimum(np.abs(before), np.abs(after)) * (before * after > 0)
    return np.clip((before + after) / 2, -most, most)


def _averaged(values: Floats, places: Floats, half: Floats) -> Floats:
    """The mean of the line through the samples, within `half` of each place."""
    known = ~np.isnan(values)
    values = np.where(known, values, 0)
    total, weights = np.zeros((2, len(places), values.shape[1]))
    first = np.floor(places - half).astype(np.intp)
    for offset in range(math.ceil(2 * half.max()) + 2):
        index = first + offset
        share = _under_hat(places + half - index) - _under_hat(places - half - index)
        weight = (share / (2 * half))[:, None] * known.take(index, axis=0, mode="clip")
        total += weight * values.take(index, axis=0, mode="clip")
        weights += weight
    return np.asarray(total / np.where(weights > 0.5, weights, np.nan))


def _under_hat(x: Floats) -> Floats:
    """The integral, from 0 to `x`, of a sample's weight in linear interpolation."""
    x = np.clip(x, -1, 1)
    return np.asarray(x - x * np.abs(x) / 2)
