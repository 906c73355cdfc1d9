"""Files with no header: RAW, .r8, .r16, .r32 and SRTM's .hgt."""

import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import EarthworksError
from ...core.field.grid import Window
from ...core.field.map_position import MapPosition
from ..files import damaged
from ..geo.maps import WGS84
from .raster import Pixels, Raster
from .raw_depth import raw_type

_RAW_TYPES = {".r8": "u1", ".r16": "u2", ".r32": "f4"}
#: Rows and columns by bytes. Far from the equator, a tile may have half as many columns.
_HGT_SHAPES = {
    2 * rows * cols: (rows, cols) for rows in (1201, 3601, 7201) for cols in (rows, rows // 2 + 1)
}
_HGT_TYPE = np.dtype(">i2")


def open_raw(path: Path, width: int | None, byte_order: str | None, *, own: bool = False) -> Raster:
    """A file that is Earthworks' `own` is known to have 16 bits, unless its suffix says more."""
    stated = _RAW_TYPES.get(path.suffix.lower(), "u2" if own else None)
    dtype = np.dtype(stated) if stated else raw_type(path)
    dtype = dtype.newbyteorder(">" if byte_order == "big" else "<")
    size = path.stat().st_size
    cols = width or max(math.isqrt(size // dtype.itemsize), 1)
    rows, spare = divmod(size, cols * dtype.itemsize)
    could_be_8_bit = not stated and dtype.itemsize > 1 and size == (width or math.isqrt(size)) ** 2
    if spare or (width is None and rows != cols):
        way_out = "Check its width, and" if width else "Give its width, or check"
        if could_be_8_bit:
            way_out = f"If it has 8 bits, rename it to .r8. If not: {way_out.lower()}"
        raise EarthworksError(
            f"{size:,} bytes are not {f'rows of {width}' if width else 'a square of'} "
            f"{8 * dtype.itemsize}-bit samples. {way_out} that it is not cut short"
        )
    raster = Raster((rows, cols), dtype, partial(raw_pixels, path, dtype, cols))
    if byte_order is None and _looks_swapped(raster):
        raise EarthworksError(
            "It is noise when read as little-endian, and smooth as big-endian. "
            "Give its byte_order, 'big' or 'little'"
        )
    if could_be_8_bit:
        return replace(raster, notes=("It is taken as 16-bit. If it has 8 bits, rename it to .r8",))
    if not stated and dtype.itemsize == 1:
        return replace(raster, notes=("It is taken as 8-bit. If it has 16, rename it to .r16",))
    return raster


def open_hgt(path: Path) -> Raster:
    size = path.stat().st_size
    if size not in _HGT_SHAPES:
        raise EarthworksError(
            f"An .hgt tile has 1201² or 3601² samples of 2 bytes, but this has {size:,} bytes. "
            "It is cut short or another format: fetch it again"
        )
    (rows, cols), position = _HGT_SHAPES[size], None
    if found := re.search(r"([NS])([0-8]\d|90)_?([EW])([01]\d\d)", path.name.upper()):
        south = int(found[2]) * (1 if found[1] == "N" else -1)
        west = float(found[4]) * (1 if found[3] == "E" else -1)
        position = MapPosition(
            (1 / (cols - 1), 0.0, west, 0.0, -1 / (rows - 1), south + 1.0), WGS84
        )
    pixels = partial(raw_pixels, path, _HGT_TYPE, cols)
    return Raster((rows, cols), _HGT_TYPE, pixels, no_data=-32768, position=position, surveyed=True)


def raw_pixels(path: Path, dtype: np.dtype[Any], cols: int, window: Window) -> Pixels:
    pixels = np.empty((*window.shape, 1), dtype)
    with path.open("rb") as file:
        for row, into in enumerate(pixels.view(np.uint8), start=window.row_start):
            file.seek((row * cols + window.col_start) * dtype.itemsize)
            if file.readinto(into.data) != into.size:
                raise damaged(f"it ends in row {row}")
    return pixels


def _looks_swapped(raster: Raster) -> bool:
    """Whether neighbours differ as random numbers do, but not with their bytes the other way."""
    rows, cols = raster.shape
    middle = raster.pixels(Window(rows // 2, min(rows // 2 + 8, rows), 0, cols))[..., 0]
    if middle.size < 256 or cols < 2:
        return False
    words = middle.view(f"u{middle.itemsize}")
    read, swapped = (
        np.abs(np.diff(each / np.iinfo(words.dtype).max)).mean()
        for each in (words, words.byteswap())
    )
    return bool(read > 0.1 and swapped < read / 8)
