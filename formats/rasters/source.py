"""Ground that stays in its files and is read a window at a time, so that it may have any size."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Heights
from ...core.checks import as_numbers, require_count
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, MapPosition, Window
from ...core.field.ground import Ground, read_in_pieces
from ...core.field.resampling import Resampled, move_position, pad_ground
from ...core.geometry.region import Rect
from ...core.progress import report
from ...core.terrain.heightfield import Heightfield
from ..crs import measure_cell
from ..files import label_errors
from ..placement import LazyGround, MappedGround
from .raster import BLOCK, require_memory, split_into_spans

ALL_VOID = "Every sample is marked as no data. Choose another area"

#: A part keeps the cell size of the whole if its own differs by less than this share.
_CELL_TOLERANCE = 0.01
_BLOCKS_CACHED = 96


@dataclass(frozen=True)
class Source:
    """Ground in metres, with row 0 in the south. It holds no file open, and can be pickled."""

    #: The file or folder that refusals name.
    path: Path
    grid: Grid
    map_position: MapPosition | None
    heights: Callable[[Window], Heights]
    #: Whether a window costs less to read than the whole.
    seekable: bool = False
    #: Whether the cell size is known, and is not just the default of 1.
    has_cell_size: bool = True
    #: Whether the grid is the one that a sidecar gives.
    has_sidecar: bool = False
    #: Whether the values are known to be real heights.
    in_metres: bool = True
    #: The lowest and highest value that the file's type holds.
    full_range: tuple[float, float] = (0.0, 1.0)
    #: The metres between one stored value and the next, or zero for floats.
    step: float = 0.0
    #: What was assumed, for the user to check.
    notes: tuple[str, ...] = ()

    def read(self, window: Window) -> Heights:
        with label_errors(self.path):
            require_memory(window.shape)
            return self.heights(window)

    def load(self, *, stepwise: bool = False) -> Heightfield:
        """Read all the ground. Doing so `stepwise` reports progress, but may decode tiles again."""
        grid = self.grid
        with label_errors(self.path):
            require_memory(grid.shape)
            if stepwise and self.seekable:
                heights = read_in_pieces(self, grid.whole, "Reading", split_into_spans(grid.shape))
            else:
                heights = self.read(grid.whole)
            if np.isnan(np.fmax.reduce(heights, axis=None)):
                raise EarthworksError(ALL_VOID)
            return Heightfield(heights, grid.cell_size, grid.origin, map_position=self.map_position)

    def resample(self, grid: Grid) -> "Source":
        """Return the ground on another grid of the same frame."""
        view = resample_lazily(self if self.seekable else CachedGround(self), grid)
        return replace(
            self, grid=grid, map_position=view.map_position, heights=view.heights, seekable=True
        )

    def reduce(self, crop: ArrayLike | None, downsample: int) -> "Source":
        """Return a part, or a coarser grid, in the same frame. See `read_heightmap`."""
        require_count("downsample", downsample, 1)
        if crop is None and downsample == 1:
            return self
        old, window = self.grid, self.grid.whole
        with label_errors(self.path):
            if crop is not None:
                sides = as_numbers(crop, "crop")
                if sides.shape != (4,) or not (sides[:2] < sides[2:]).all():
                    raise EarthworksError(f"crop must be (west, south, east, north), not {crop!r}")
                window = old.window_of(Rect(*sides.tolist()))
            rows, cols = ((count - 1) // downsample + 1 for count in window.shape)
            if min(rows, cols) < 2:
                raise EarthworksError(
                    "Not one cell is left. Downsample less, or keep the crop within "
                    "({:g}, {:g}, {:g}, {:g})".format(*old.bounds)
                )
        cell_size = old.cell_size[0] * downsample, old.cell_size[1] * downsample
        return self.resample(Grid((rows, cols), cell_size, old.rect_of(window)[:2]))

    def rescale_for(self, region: Rect) -> "Source":
        """Return the same samples, with cells of the size that they have in a region's middle.

        On a wide map in degrees or Mercator, that is far from their size in the middle of the
        whole. If it is not, this source itself is returned.
        """
        grid, position = self.grid, self.map_position
        if self.has_sidecar or not (position and position.crs):
            return self
        col, row = (np.add(region[:2], region[2:]) / 2 - grid.origin) / grid.cell_size
        cell_size = measure_cell(position, col, row)
        if np.allclose(cell_size, grid.cell_size, rtol=_CELL_TOLERANCE, atol=0):
            return self
        return replace(self, grid=replace(grid, cell_size=cell_size))


class CachedGround:
    """A source that keeps the blocks last decoded. A road asks for thousands of small windows."""

    def __init__(self, source: Source) -> None:
        self._source, self.grid, self.map_position = source, source.grid, source.map_position
        self._side = BLOCK if source.seekable else max(source.grid.shape)
        self._read_block = lru_cache(_BLOCKS_CACHED)(source.read)

    def __reduce__(self) -> tuple[Any, ...]:
        return CachedGround, (self._source,)

    def read(self, window: Window) -> Heights:
        side, (rows, cols) = self._side, window.shape
        if rows * cols > 4 * side * side:
            return self._source.read(window)
        return self.grid.assemble(window, side, self._read_block)


class HeightStats(NamedTuple):
    """The lowest and highest height, which are NaN if there is none, and the count of voids."""

    low: float
    high: float
    no_data: int


def scan_heights(ground: Ground) -> HeightStats:
    low, high, no_data = np.nan, np.nan, 0
    spans = split_into_spans(ground.grid.shape)
    for done, window in enumerate(spans, 1):
        heights = ground.read(window)
        low = np.fmin(low, np.fmin.reduce(heights, axis=None))
        high = np.fmax(high, np.fmax.reduce(heights, axis=None))
        no_data += int(np.count_nonzero(np.isnan(heights)))
        report("Finding the range of heights", done / len(spans))
    return HeightStats(float(low), float(high), no_data)


def resample_lazily(ground: MappedGround, grid: Grid, *, smooth: bool = True) -> LazyGround:
    """Return a view on another grid of the same frame, which may go on past the edges."""
    view = pad_ground(partial(Resampled, ground, smooth=smooth), ground.grid, grid)
    return LazyGround(grid, move_position(ground.map_position, ground.grid, grid), view.read)


def load_window(ground: MappedGround, window: Window, stage: str) -> Heightfield:
    """Return a window as a heightfield that keeps its place. Progress is reported as `stage`."""
    require_memory(window.shape)
    grid, position = ground.grid, ground.map_position
    if isinstance(ground, Heightfield):
        heights = ground.heights[window.slices]
    else:
        heights = read_in_pieces(ground, window, stage)
    position = position and position.regrid((window.col_start, window.row_start), (1, 1))
    return Heightfield(heights, grid.cell_size, grid.rect_of(window)[:2], map_position=position)
