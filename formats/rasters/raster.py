"""A raster file's samples as they are stored, and the way from those values to heights.

Each format's module opens a file as a `Raster`, which describes the file and reads its pixels on
demand. A `Decoder` then turns pixels into metres: it handles channels, colour encodings, ranges
and the marks for no data.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.arrays import Floats, Heights
from ...core.checks import require_choice, require_count
from ...core.errors import EarthworksError
from ...core.field.grid import MapPosition, Window
from ..crs import HEIGHT_UNITS, require_crs_text

Pixels = NDArray[Any]

#: The most samples that are held in memory at once: 4 GB of heights.
MOST_SAMPLES = 32769**2
#: The longest side of a file, even of one that is only ever read in windows.
LONGEST_SIDE = 1_000_000
#: The side of the blocks in the GeoTIFFs that Earthworks writes, and in its caches.
BLOCK = 512
BYTE_ORDERS = ("little", "big")
#: A height is 65536 R + 256 G + B times the first number, plus the second.
ENCODINGS = {"terrain-rgb": (0.1, -10000.0), "terrarium": (1 / 256, -32768.0)}
#: Files use these values for no data without saying so. No survey gives them as heights.
FILLERS = (-9999.0, -32767.0, -32768.0, -99999.0, -999999.0)
#: Files also use the largest numbers that a float holds, which lie beyond this.
FAR_OUT = 1e30

#: Grey that was saved as RGB has channels that differ by a step or two of 255.
_GREY_TOLERANCE = 3 / 255
_HEIGHTS_ON_EARTH = -12000, 10000


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What the user knows of a file, which overrides what the file says. See `read_heightmap`."""

    cell_size: ArrayLike | None = None
    height_range: ArrayLike | None = None
    encoding: str | None = None
    height_unit: str | None = None
    crs: str | None = None
    width: int | None = None
    byte_order: str | None = None
    columns: str | None = None
    layer: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        require_choice("encoding", self.encoding, ENCODINGS)
        require_choice("height_unit", self.height_unit, HEIGHT_UNITS)
        require_choice("byte_order", self.byte_order, BYTE_ORDERS)
        require_count("width", self.width, 1)
        require_crs_text(self.crs)
        if self.height_range is not None and (self.encoding or self.height_unit):
            raise EarthworksError(
                "height_range and an encoding or height_unit both set the heights. Leave one out"
            )

    @property
    def replace_values(self) -> bool:
        """Whether heights are worked out from the stored values, which then have no unit."""
        return self.height_range is not None or self.encoding is not None


@dataclass(frozen=True)
class Raster:
    """What a file says of itself. Rows are in the file's own order throughout."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    #: Reads a window as (rows, cols, channels). It must be picklable, for Dask's workers.
    pixels: Callable[[Window], Pixels]
    #: Whether a window costs less to read than the whole.
    seekable: bool = True
    #: The channel that is zero where there is no data.
    alpha: int | None = None
    no_data: float | None = None
    #: Whether the `FILLERS` stand for no data, even if the file does not say so.
    has_fillers: bool = True
    position: MapPosition | None = None
    #: The metres in a unit of the map, if the file says so apart from its CRS.
    map_unit: float | None = None
    #: The metres in a unit of height, if the file says.
    height_unit: float | None = None
    #: A stored value times the first number, plus the second, is a height in that unit.
    scaling: tuple[float, float] = (1.0, 0.0)
    #: Whether the values are known to be elevations, and not shades of grey.
    is_elevation: bool = False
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


@dataclass(frozen=True)
class Decoder:
    #: A stored value times the first number, plus the second, is a height in metres.
    scaling: tuple[float, float] = (1.0, 0.0)
    #: The stored values that stand for no data.
    voids: tuple[float, ...] = ()
    encoding: str | None = None
    alpha: int | None = None

    def decode(self, pixels: Pixels) -> Heights:
        """Turn (rows, cols, channels) pixels into (rows, cols) metres, with NaN for no data."""
        with np.errstate(over="ignore", invalid="ignore"):  # such values become NaN below
            values = self._decode_colours(pixels) if self.encoding else _take_grey(pixels)
            void = ~(np.abs(values) < FAR_OUT)
            for mark in self.voids:
                void |= values == (pixels.dtype.type(mark) if pixels.dtype.kind == "f" else mark)
            if self.alpha:
                void |= pixels[..., self.alpha] == 0
            heights = (values * self.scaling[0] + self.scaling[1]).astype(np.float32)
        heights[void | np.isinf(heights)] = np.nan
        return heights

    def _decode_colours(self, pixels: Pixels) -> Floats:
        if pixels.dtype != np.uint8 or pixels.shape[2] < 3:
            raise EarthworksError(
                f"The {self.encoding} encoding needs 8-bit RGB, which this is not. Leave it out"
            )
        step, lowest = ENCODINGS[str(self.encoding)]
        counts = pixels[..., :3] @ np.array([65536.0, 256.0, 1.0])
        heights = np.where(counts > 0, counts * step + lowest, np.nan)  # black is no data
        if self.alpha:
            heights[pixels[..., self.alpha] == 0] = np.nan
        low, high = _HEIGHTS_ON_EARTH
        absurd = np.count_nonzero((heights < low) | (heights > high))
        if absurd > max(np.count_nonzero(~np.isnan(heights)) / 2, 16):
            other = next(name for name in ENCODINGS if name != self.encoding)
            raise EarthworksError(
                f"As {self.encoding} its heights are around {np.nanmedian(heights):,.0f} m. "
                f"Try the encoding {other!r}, unless it is a picture"
            )
        return heights


def encode_colours(heights: Heights, encoding: str) -> Pixels:
    """Return the nearest (..., 3) colours to heights in metres, which must have no NaN."""
    step, lowest = ENCODINGS[encoding]
    counts = np.rint((heights.astype(np.float64) - lowest) / step)
    if not ((counts > 0) & (counts < 1 << 24)).all():
        raise EarthworksError(f"The heights are beyond what {encoding} holds. Check the edits")
    return (counts.astype(np.uint32)[..., None] >> np.array([16, 8, 0], np.uint32)).astype(np.uint8)


def slice_pixels(values: Pixels, window: Window) -> Pixels:
    """Serve as the `pixels` of a raster whose (rows, cols) values are in memory."""
    return values[window.slices][..., None]


def split_into_spans(shape: tuple[int, int]) -> list[Window]:
    """Cover a grid with rows of up to 16 blocks, from the north as a GeoTIFF has them.

    A span is the piece in which large ground is streamed.
    """
    rows, cols = shape
    return [
        Window(max(row_stop - BLOCK, 0), row_stop, col_start, min(col_start + 16 * BLOCK, cols))
        for row_stop in range(rows, 0, -BLOCK)
        for col_start in range(0, cols, 16 * BLOCK)
    ]


def require_sides(shape: tuple[int, int]) -> None:
    if not 0 < min(shape) <= max(shape) <= LONGEST_SIDE:
        raise EarthworksError(
            f"It claims {shape[1]:,} × {shape[0]:,} samples, but the limit for a side is 1 to "
            f"{LONGEST_SIDE:,}. Check the file, or split it"
        )


def require_memory(shape: tuple[int, int]) -> None:
    """Refuse an array of this shape before it is allocated, if it is too large to hold."""
    if shape[0] * shape[1] > MOST_SAMPLES:
        raise EarthworksError(
            f"{shape[1]:,} × {shape[0]:,} samples are over the limit of {MOST_SAMPLES:,} in "
            "memory. Split it into tiles, or crop or downsample a GeoTIFF"
        )


def _take_grey(pixels: Pixels) -> Floats:
    """Return the first channel. The next two must repeat it, or be empty."""
    red = pixels[..., 0]
    if pixels.shape[2] >= 3 and pixels[..., 1:3].any():
        full = np.maximum(np.abs(red), 1) if red.dtype.kind == "f" else np.iinfo(red.dtype).max
        apart = np.abs(pixels[..., 1:3] - red[..., None].astype(np.float32)).max(axis=2)
        if (apart > full * _GREY_TOLERANCE).any():
            raise EarthworksError(
                "It is a colour picture, and a heightmap is grey. If its colours encode heights, "
                f"give the encoding: {' or '.join(map(repr, ENCODINGS))}"
            )
    return red.astype(np.float64)
