"""Ground on a map that is read a window at a time, so that its size does not matter."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...core.arrays import Heights
from ...core.field.gathering import gathering
from ...core.field.grid import Grid, Ground, Window
from ...core.field.map_position import MapPosition
from ...core.progress import report
from ...core.terrain.heightfield import Heightfield
from ...core.terrain.resample import Resampled, moved_to, padded
from ..codecs.geotiff import spans_of
from ..codecs.raster import require_room
from ..geo.placing import Mapped
from .source import Source

_BLOCK = 512
_BLOCKS_KEPT = 96


class MappedGround(Mapped, Ground, Protocol):
    """A `Heightfield`, a `Source`, or one of the views here."""


class Extent(NamedTuple):
    """The lowest and highest height, NaN if there is none, and the count of samples with none."""

    low: float
    high: float
    no_data: int


def finding_extent(ground: Ground) -> Extent:
    low, high, no_data = np.nan, np.nan, 0
    spans = spans_of(ground.grid.shape)
    for done, window in enumerate(spans, 1):
        heights = ground.read(window)
        low = np.fmin(low, np.fmin.reduce(heights, axis=None))
        high = np.fmax(high, np.fmax.reduce(heights, axis=None))
        no_data += int(np.count_nonzero(np.isnan(heights)))
        report("Finding the range of heights", done / len(spans))
    return Extent(float(low), float(high), no_data)


def part_of(ground: MappedGround, window: Window, stage: str) -> Heightfield:
    """A window, in memory and in its place."""
    require_room(window.shape)
    grid, position = ground.grid, ground.map_position
    if isinstance(ground, Heightfield):
        heights = ground.heights[window.slices]
    else:
        heights = gathering(ground, window, stage)
    return Heightfield(
        heights,
        grid.cell_size,
        grid.rect_of(window)[:2],
        map_position=position and position.regridded((window.col_start, window.row_start), (1, 1)),
    )


@dataclass(frozen=True)
class Regridded:
    """Ground on another grid of the same frame, which may go on past its north and east."""

    ground: MappedGround
    grid: Grid
    smooth: bool = True

    @property
    def map_position(self) -> MapPosition | None:
        return moved_to(self.ground.map_position, self.ground.grid, self.grid)

    def read(self, window: Window) -> Heights:
        resampled = partial(Resampled, self.ground, smooth=self.smooth)
        return padded(resampled, self.ground.grid, self.grid).read(window)


class Cached:
    """A source that keeps what it last decoded: a road asks for thousands of small windows."""

    def __init__(self, source: Source) -> None:
        self._source, self.grid, self.map_position = source, source.grid, source.map_position
        self._side = _BLOCK if source.seekable else max(source.grid.shape)
        self._block = lru_cache(_BLOCKS_KEPT)(source.read)

    def __reduce__(self) -> tuple[Any, ...]:
        return Cached, (self._source,)

    def read(self, window: Window) -> Heights:
        side, (rows, cols) = self._side, window.shape
        if rows * cols > 4 * side * side:
            return self._source.read(window)
        return self.grid.stitched(window, side, self._block)
