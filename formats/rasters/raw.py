"""Files with no header: .raw, .r8, .r16, .r32 and SRTM's .hgt. They need no library.

Nothing in a .raw file says what a sample is, but only one reading of its bytes gives smooth ground.
"""

import math
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import EarthworksError
from ...core.field.grid import MapPosition, Window
from ..crs import WGS84
from ..files import explain_damage
from .raster import Hints, Pixels, Raster
from .sidecar import read_sidecar

_RAW_TYPES = {".r8": "u1", ".r16": "u2", ".r32": "f4"}
#: An .hgt tile's rows and columns, by its bytes. Far from the equator it may have half the columns.
_HGT_SHAPES = {
    2 * rows * cols: (rows, cols) for rows in (1201, 3601, 7201) for cols in (rows, rows // 2 + 1)
}
_HGT_TYPE = np.dtype(">i2")
#: A .raw file's type is guessed from this many excerpts, each of this many bytes. Twelve bytes are
#: a whole number of samples, whether a sample has 1, 2, 3 or 4.
_EXCERPTS, _EXCERPT_SIZE = 16, 12 * 512


def open_raw(path: Path, hints: Hints) -> Raster:
    width, byte_order, stated = hints.width, hints.byte_order, _RAW_TYPES.get(path.suffix.lower())
    if sidecar := read_sidecar(path):  # Earthworks wrote the file, so nothing has to be guessed
        width, byte_order, stated = sidecar.grid.shape[1], byte_order or "little", stated or "u2"
    dtype = np.dtype(stated or _guess_type(path)).newbyteorder(">" if byte_order == "big" else "<")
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
    raster = Raster((rows, cols), dtype, partial(read_raw_pixels, path, dtype, cols))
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


def open_hgt(path: Path, _: Hints) -> Raster:
    """Open an SRTM tile. A name such as N42E001 gives the place of its south-west sample."""
    size = path.stat().st_size
    if size not in _HGT_SHAPES:
        raise EarthworksError(
            f"An .hgt tile has 1201² or 3601² samples of 2 bytes, but this has {size:,} bytes. "
            "It is cut short or another format: fetch it again"
        )
    (rows, cols), position = _HGT_SHAPES[size], None
    if found := re.search(r"([NS])([0-8]\d|90)_?([EW])([01]\d\d)", path.name.upper()):
        north = int(found[2]) * (1 if found[1] == "N" else -1) + 1.0
        west = float(found[4]) * (1 if found[3] == "E" else -1)
        position = MapPosition((1 / (cols - 1), 0.0, west, 0.0, -1 / (rows - 1), north), WGS84)
    pixels = partial(read_raw_pixels, path, _HGT_TYPE, cols)
    return Raster(
        (rows, cols), _HGT_TYPE, pixels, no_data=-32768, position=position, is_elevation=True
    )


def read_raw_pixels(path: Path, dtype: np.dtype[Any], cols: int, window: Window) -> Pixels:
    """Read a window, as (rows, cols, 1), of a file that is nothing but rows of `cols` samples."""
    pixels = np.empty((*window.shape, 1), dtype)
    with path.open("rb") as file:
        for row, into in enumerate(pixels.view(np.uint8), start=window.row_start):
            file.seek((row * cols + window.col_start) * dtype.itemsize)
            if file.readinto(into.data) != into.size:
                raise explain_damage(f"it ends in row {row}")
    return pixels


def _guess_type(path: Path) -> str:
    """Return 16 bits, as is usual, unless the bytes show otherwise."""
    data = _read_excerpts(path)
    if len(data) < 48:
        return "u2"
    if _looks_like_floats(data):
        raise EarthworksError("It holds 32-bit floats, not 16-bit samples. Rename it to .r32")
    if not _looks_like_bytes(data):
        return "u2"
    if path.stat().st_size % 3 == 0 and not np.ptp(data.reshape(-1, 3), axis=1).any():
        raise EarthworksError(
            "It holds each byte three times, as RGB does. Save it as grey, or if it is grey "
            "rename it to .r8"
        )
    return "u1"


def _read_excerpts(path: Path) -> Pixels:
    """Return bytes from all over the file, since much of the ground may be a flat sea."""
    size, excerpts = path.stat().st_size, []
    with path.open("rb") as file:
        for start in range(0, size, _EXCERPT_SIZE * max(size // (_EXCERPTS * _EXCERPT_SIZE), 1)):
            file.seek(start)
            excerpts.append(file.read(_EXCERPT_SIZE))
    data = np.frombuffer(b"".join(excerpts), np.uint8)
    return data[: len(data) // 12 * 12]


def _looks_like_bytes(data: Pixels) -> bool:
    """Whether a byte is usually more like the next one than like the one after that.

    With 16 bits it is the other way round, since high and low bytes take turns. The exception is
    8 bits that were stretched to 16. Their two bytes are equal, so every other step is zero.
    """
    values = data.astype(np.int16)
    steps, double_steps = np.abs(np.diff(values)), np.abs(values[2:] - values[:-2])
    stretched = np.count_nonzero(steps[::2]) < np.count_nonzero(steps[1::2]) / 2
    return bool(steps.mean() < min(0.95 * double_steps.mean(), 32) and not stretched)


def _looks_like_floats(data: Pixels) -> bool:
    """Whether nearly all values are heights as floats, and their 16-bit halves lie far apart."""
    low, high = data.view("<u2").reshape(-1, 2).T.astype(np.int32)
    low, high = low[high > 0], high[high > 0]
    # The upper half holds the exponent. These bounds are those of 1e-6 and 1e6.
    sizes = high & 0x7FFF
    if not len(high) or ((sizes > 0x3586) & (sizes < 0x4974)).mean() < 0.99:
        return False
    return bool(np.median(np.abs(high - low)) > 8192)


def _looks_swapped(raster: Raster) -> bool:
    """Whether neighbouring samples differ as random numbers do, until their bytes are swapped."""
    rows, cols = raster.shape
    middle = raster.pixels(Window(rows // 2, min(rows // 2 + 8, rows), 0, cols))[..., 0]
    if middle.size < 256 or cols < 2:
        return False
    words = middle.view(f"u{middle.itemsize}")
    as_read, swapped = (
        np.abs(np.diff(each / np.iinfo(words.dtype).max)).mean()
        for each in (words, words.byteswap())
    )
    return bool(as_read > 0.1 and swapped < as_read / 8)
