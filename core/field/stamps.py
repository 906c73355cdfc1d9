"""A stamp is a heightmap with no place and no scale, which an area presses into the ground.

Its *shares* are its heights as parts of its range, from 0 to 1. They are kept as tables for a
B-spline, which has no facets however far it is enlarged. Each *level* of those tables has half the
samples of the one before, so that a stamp which is made small does not alias.
"""

import math
from functools import cached_property
from typing import Literal

import numpy as np

from ..arrays import Heights, fingerprint
from ..progress import checkpoint
from .grid import Grid, Window
from .membrane import fill_membrane
from .resampling import Resampled, stretch_grid

#: A stamp with more samples than this on a side is averaged down, to keep files and undo small.
MOST_SIDE = 4097
#: A stamp with fewer samples than this on a side is refined first, or the spline would blunt it.
_FEWEST_SIDE = 129
#: Heights were rounded to steps if their range has a number of steps between these two.
_FEWEST_STEPS, _MOST_STEPS = 16, 4096
#: Steps are smoothed away by averaging over these radii in turn, in samples.
_SMOOTHING_RADII = 16, 8, 8, 4, 4, 4, 2, 2, 2, 1, 1, 1, 1
#: A stamp fades out towards a void by how much of the ground around has data. That is counted on
#: this many samples a side, within this radius.
_COVER_SIDE, _COVER_RADIUS = 65, 4
#: The stamp is at full strength where this share of the ground around has data.
_FULL_COVER = 0.9
#: In mountains, a tenth of the ground is steeper than this, when measured on so many cells a side.
_STEEP, _SLOPE_CELLS = 0.8, 96
#: No suggested height is more than this share of the stamp's narrow side.
_TALLEST = 0.25

_Border = Literal["odd", "even"]


class Stamp:
    """`heights` has row 0 in the south, and NaN for no data. Equal heights make equal stamps.

    It needs 2 x 2 samples, of which at least one has data.
    """

    def __init__(self, heights: Heights, name: str = "") -> None:
        # Adding zero makes a copy, in which there is no -0.0.
        self.heights = np.add(
            _resize(heights, limit_shape(heights.shape)), np.float32(0), order="C"
        )
        self.heights[np.isnan(self.heights)] = np.nan  # a NaN has many spellings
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

    @property
    def border_share(self) -> float:
        """The share of its range at which most of its border lies."""
        shares = self._shares
        return float(np.median(np.concatenate([*shares[[0, -1]], *shares[:, [0, -1]].T])))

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
        levels = np.log2(spans / np.clip([along, across], 2, spans)).round(3)
        (row, col), (up, right) = levels.astype(int).tolist(), (levels % 1).tolist()
        between = (row + 1, col) if up > right else (row, col + 1)
        weights = 1 - max(up, right), abs(up - right), min(up, right)
        corners = zip(weights, [(row, col), between, (row + 1, col + 1)], strict=True)
        return [(weight, self._get_table(level)) for weight, level in corners if weight > 1e-6]

    @cached_property
    def cover(self) -> Heights | None:
        """A table of the stamp's strength, which fades towards large voids. None if it has none."""
        if not (voids := np.isnan(self.heights)).any():
            return None
        known = _resize((~voids).astype(np.float32), (_COVER_SIDE, _COVER_SIDE))
        known = _blur(_blur(known, _COVER_RADIUS, "even"), _COVER_RADIUS, "even")
        # On the edge of a large void, half of the ground around has data.
        return np.pad((known - np.float32(0.5)) / np.float32(_FULL_COVER - 0.5), 1, "edge")

    @cached_property
    def _shares(self) -> Heights:
        """The finest level, with no voids and no steps. A level stamp is all at its top."""
        if self.low == self.high:
            return np.ones((_FEWEST_SIDE, _FEWEST_SIDE), np.float32)
        span = self.high - self.low
        shares = fill_membrane(((self.heights - np.float64(self.low)) / span).astype(np.float32))
        if _FEWEST_STEPS <= (steps := span / _find_step(self.heights)) <= _MOST_STEPS:
            shares = _smooth_steps(shares, 1 / steps)
        rows, cols = (_refine_count(count) for count in shares.shape)
        return _resize(shares, (rows, cols))

    def _get_table(self, level: tuple[int, int]) -> Heights:
        if level not in self._tables:
            self._tables[level] = _tabulate(_shrink(self._shares, level))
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


def _refine_count(count: int) -> int:
    """Return enough samples for a side, which has its `count` old ones among them."""
    return (count - 1) * math.ceil((_FEWEST_SIDE - 1) / (count - 1)) + 1


def _find_step(heights: Heights) -> float:
    """Return the least difference between two heights, but no more than a picture's one grey."""
    levels = np.unique(heights[:: max(heights.size >> 20, 1)])
    return float(np.nanmin(np.diff(levels), initial=1.0))


def _smooth_steps(shares: Heights, step: float) -> Heights:
    """Return a smooth surface that rounds to the same steps, so that no real detail is lost."""
    low, high = ((shares + np.float32(side * step)).clip(0, 1) for side in (-0.5, 0.5))
    for radius in _SMOOTHING_RADII:
        checkpoint()
        shares = _blur(shares, radius).clip(low, high)
    return shares


def _blur(values: Heights, radius: int, border: _Border = "odd") -> Heights:
    """Average over a square. An "odd" border keeps a slope as it is, and an "even" one a mean."""
    return _blur_rows(_blur_rows(values, radius, border).T, radius, border).T


def _blur_rows(values: Heights, radius: int, border: _Border = "odd") -> Heights:
    """Average each row with those within `radius` of it."""
    padded = np.pad(values, ((radius, radius), (0, 0)), "reflect", reflect_type=border)
    total = padded[: len(values)].copy("K")
    for start in range(1, 2 * radius + 1):
        total += padded[start : start + len(values)]
    return np.asarray(total / np.float32(2 * radius + 1))


def _shrink(shares: Heights, level: tuple[int, int]) -> Heights:
    """Halve the rows and the columns so many times."""
    for halvings in level:
        for _ in range(halvings):
            places = np.linspace(0, len(shares) - 1, len(shares) // 2 + 1)
            first = np.minimum(places.astype(np.intp), len(shares) - 2)
            blurred, part = _blur_rows(shares, 1), (places - first).astype(np.float32)[:, None]
            shares = blurred[first] * (1 - part) + blurred[first + 1] * part
        shares = shares.T
    return shares


def _tabulate(shares: Heights) -> Heights:
    """Return a table whose spline passes through the shares, and keeps within their range."""
    table = np.pad(shares, 2, "reflect", reflect_type="odd")
    # A B-spline blurs its table by an eighth of the second difference. Take that off first.
    for _ in range(2):
        table = (table[1:-1] - np.diff(table, 2, axis=0) / np.float32(8)).T
    return np.pad(table[1:-1, 1:-1].clip(0, 1), 1, "reflect", reflect_type="odd").copy("C")
