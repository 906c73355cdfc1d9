"""A file's samples as they are stored, before they are turned into heights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import EarthworksError
from ...core.field.grid import Window
from ...core.field.map_position import MapPosition

Pixels = NDArray[Any]

#: The most samples that are held in memory at once: 4 GB of heights.
MOST_SAMPLES = 32769**2
#: The longest side of a file, even of one that is only ever read in windows.
LONGEST_SIDE = 1_000_000


@dataclass(frozen=True)
class Raster:
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    #: Returns (rows, cols, channels), with rows in the file's order. It can be pickled.
    pixels: Callable[[Window], Pixels]
    #: Whether a window costs less to read than the whole.
    seekable: bool = True
    #: The channel that is zero where there is no data.
    alpha: int | None = None
    no_data: float | None = None
    #: Whether values such as -9999 stand for no data, even if the file does not say so.
    has_fillers: bool = True
    #: Here row 0 is the file's first.
    position: MapPosition | None = None
    #: The metres in a unit of the map, if the file says so apart from its CRS.
    map_unit: float | None = None
    #: The metres in a unit of height, if the file says.
    height_unit: float | None = None
    #: A stored value times the first, plus the second, is a height in that unit.
    scaling: tuple[float, float] = (1.0, 0.0)
    #: Whether the values are known to be elevations, not shades of grey.
    surveyed: bool = False
    #: What was assumed, for the user to check.
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        require_sides(self.shape)

    @property
    def full_range(self) -> tuple[float, float]:
        """The lowest and highest value that the type holds; 0 and 1 for floats."""
        if self.dtype.kind == "f":
            return 0.0, 1.0
        return float(np.iinfo(self.dtype).min), float(np.iinfo(self.dtype).max)


def require_sides(shape: tuple[int, int]) -> None:
    if not 0 < min(shape) <= max(shape) <= LONGEST_SIDE:
        raise EarthworksError(
            f"It claims {shape[1]:,} × {shape[0]:,} samples, but the limit for a side is 1 to "
            f"{LONGEST_SIDE:,}. Check the file, or split it"
        )


def require_room(shape: tuple[int, int]) -> None:
    """Refuse to hold an array of this shape, before it is allocated."""
    if shape[0] * shape[1] > MOST_SAMPLES:
        raise EarthworksError(
            f"{shape[1]:,} × {shape[0]:,} samples are over the limit of {MOST_SAMPLES:,} in "
            "memory. Split it into tiles, or crop or downsample a GeoTIFF"
        )


def window_of_array(values: Pixels, window: Window) -> Pixels:
    """The `pixels` of a raster with one channel that is decoded already."""
    return values[window.slices][..., None]
