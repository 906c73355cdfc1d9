"""A stamp is a heightmap with no place and no scale, which an area presses into the ground.

Its *shares* are its heights as parts of its range, from 0 to 1. They are kept as tables for a
B-spline, which has no facets however far it is enlarged. Each *level* of those tables has half the
samples of the one before, so that a stamp which is made small does not alias.
"""

from functools import cached_property

import numpy as np

from ..arrays import Heights, fingerprint
from . import filters
from .grid import Grid, Window
from .membrane import fill_membrane
from .resampling import Resampled, stretch_grid

#: A stamp with more samples than this on a side is averaged down, to keep files and undo small.
MOST_SIDE = 4097
#: Heights were rounded to steps if their range has a number of steps between these two.
_FEWEST_STEPS, _MOST_STEPS = 16, 4096
#: A border is level if it keeps within this share of the range.
_LEVEL = 0.05
#: In mountains, a tenth of the ground is steeper than this, when measured on so many cells a side.
_STEEP, _SLOPE_CELLS = 0.8, 96
#: No suggested height is more than this share of the stamp's narrow side.
_TALLEST = 0.25


class Stamp:
    """`heights` has row 0 in the south, and NaN for no data. Equal heights make equal stamps.

    It needs 2 x 2 samples, of which at least one has data.
    """

    def __init__(self, heights: Heights, name: str = "") -> None:
        heights = _resize(heights, limit_shape(heights.shape))
        # Adding zero makes a copy, in which there is no -0.0.
        self.heights = np.add(heights, np.float32(0), order="C")
        self.heights[np.isnan(self.heights)] = np.nan  # NaNs may differ in their bits
        self.heights.flags.writeable = False
        #: What the user calls it, which is usually the name of its file.
        self.name = name or "Stamp"
        #: A hash of the heights.
        self.key = fingerprint(self.heights).hex()
        self.low, self.high = float(np.nanmin(self.heights)), float(np.nanmax(self.heights))
        self._tables: dict[tuple[int, int], Heights] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stamp) and other.key == self.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        rows, cols = self.heights.shape
        return f"<Stamp {self.name!r}, {cols} x {rows}>"

    @cached_property
    def mirrored(self) -> "Stamp":
        """The same stamp with its north and south exchanged."""
        return Stamp(self.heights[::-1], self.name)

    def measure_border(self) -> tuple[float, bool]:
        """Return the share at which most of its border lies, and whether all of that is level.

        A level border tells a single landform from a piece that is cut out of a landscape.
        """
        shares = self._shares
        border = np.concatenate([*shares[[0, -1]], *shares[:, [0, -1]].T])
        low, middle, high = np.percentile(border, [2, 50, 98]).tolist()
        if self.low == self.high:
            return 0.0, False
        return middle, high - low < _LEVEL

    def suggest_height(self, width: float, length: float) -> float:
        """Return a height at which the stamp's slopes are those of real mountains, at that size."""
        (_, table), *_ = self.choose_tables(_SLOPE_CELLS, _SLOPE_CELLS)
        rises = np.gradient(table, *np.divide((length, width), np.subtract(table.shape, 3)))
        steep, tallest = np.percentile(np.hypot(*rises), 90), _TALLEST * min(width, length)
        return float(_STEEP / max(steep, _STEEP / tallest))

    def prepare(self) -> None:
        """Do the work now that the first use would do, which may take seconds."""
        self._get_table((0, 0))

    def choose_tables(self, across: float, along: float) -> list[tuple[float, Heights]]:
        """Return the tables that suit so many cells across and along the stamp, with their weights.

        The levels are blended, so that a stamp changes smoothly as it is scaled. Each table has a
        ring of samples beyond the stamp's border, for the spline.
        """
        spans = np.subtract(self._shares.shape, 1)
        levels = np.log2(spans / np.maximum([along, across], 2)).clip(0).round(3)
        (row, col), (up, right) = levels.astype(int).tolist(), (levels % 1).tolist()
        # Blend three levels round the wanted one, by its weights in their triangle.
        between = (row + 1, col) if up > right else (row, col + 1)
        weights = 1 - max(up, right), abs(up - right), min(up, right)
        corners = zip(weights, [(row, col), between, (row + 1, col + 1)], strict=True)
        return [(weight, self._get_table(level)) for weight, level in corners if weight > 1e-6]

    @cached_property
    def cover(self) -> Heights | None:
        """A table of its strength, which fades out in large voids. None if it has no void."""
        known = ~np.isnan(self.heights)
        return None if known.all() else filters.tabulate(filters.feather(known))

    @cached_property
    def _shares(self) -> Heights:
        """The finest level, with no voids and no steps. A level stamp is all at its top."""
        if self.low == self.high:
            return np.ones((3, 3), np.float32)
        span = self.high - self.low
        shares = fill_membrane(((self.heights - np.float64(self.low)) / span).astype(np.float32))
        if _FEWEST_STEPS <= (steps := span / _find_step(self.heights)) <= _MOST_STEPS:
            shares = filters.smooth_steps(shares, 1 / steps)
        return shares.clip(0, 1)

    def _get_table(self, level: tuple[int, int]) -> Heights:
        if level not in self._tables:
            shares = filters.refine(filters.shrink(self._shares, level))
            self._tables[level] = filters.tabulate(shares)
        return self._tables[level]


def limit_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Return the shape at which a stamp of so many rows and columns is kept."""
    return min(shape[0], MOST_SIDE), min(shape[1], MOST_SIDE)


class _Samples:
    """An array as ground that can be resampled."""

    def __init__(self, values: Heights) -> None:
        rows, cols = values.shape
        self._values, self.grid = values, Grid((rows, cols), (1.0, 1.0), (0.0, 0.0))

    def read(self, window: Window) -> Heights:
        return self._values[window.slices]


def _resize(values: Heights, shape: tuple[int, int]) -> Heights:
    """Return so many samples between the same corners."""
    if values.shape == shape:
        return values
    samples = _Samples(values)
    grid = stretch_grid(samples.grid, shape)
    return Resampled(samples, grid).read(grid.whole)


def _find_step(heights: Heights) -> float:
    """Return the least difference between two heights, but no more than a picture's one grey."""
    levels = np.unique(heights[:: max(heights.size >> 20, 1)])
    return float(np.nanmin(np.diff(levels), initial=1.0))
