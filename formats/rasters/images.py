"""Read and write the pixels of PNG, TIFF and EXR images, through OpenImageIO."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import EarthworksError
from ...core.field.grid import Window
from ...core.progress import report
from ..files import contains_bytes, explain_damage, provide_utf8_name
from ..libraries import import_library
from .raster import Pixels, Raster, require_memory, require_sides

#: numpy's name for each of OpenImageIO's types.
_TYPES = {"half": "f2", "float": "f4", "double": "f8", "int": "i4", "uint": "u4"} | {
    name: name for name in ("uint8", "int8", "uint16", "int16")
}
_SIZE_LIMIT = "limits:imagesize_MB"
_SAMPLES_READ_AT_ONCE = 1 << 23
#: This is a multiple of the rows that EXR packs together.
_ROWS_WRITTEN_AT_ONCE = 64
_PNG_END = b"IEND\xaeB`\x82"


def open_image(path: Path) -> Raster:
    # If the decoder found this out by itself, it would print its own complaint beside ours.
    if path.suffix.lower() == ".png" and not contains_bytes(path, _PNG_END):
        raise explain_damage("it has no end mark")
    with _open_input(path) as image:
        spec = image.spec()
        if str(spec.format) not in _TYPES or spec.deep or spec.depth > 1:
            raise EarthworksError("Its samples are of an unusual type. Save it as 32-bit float")
        shape, seekable = (spec.height, spec.width), image.format_name() != "png"
        require_sides(shape)
        require_memory((spec.tile_height, spec.tile_width) if seekable else shape)
        dtype = np.dtype(_TYPES[str(spec.format)])
        alpha = spec.alpha_channel if 0 < spec.alpha_channel < 4 else None
        return Raster(shape, dtype, partial(_read_pixels, path, dtype), seekable, alpha)


def write_image(path: Path, pixels: Pixels, channels: Sequence[str]) -> None:
    """Write (rows, cols) or (rows, cols, channels) pixels, top row first, as a .png or .exr.

    `channels` are the channels' names, such as "Y" or "RGB". A single plane is repeated in each.
    """
    oiio = import_library("OpenImageIO", "Writing an image")
    rows, cols = pixels.shape[:2]
    sample = next(name for name, code in _TYPES.items() if pixels.dtype == code)
    spec = oiio.ImageSpec(cols, rows, len(channels), sample)
    spec.channelnames = tuple(channels)
    spec.attribute("oiio:UnassociatedAlpha", 1)
    spec.attribute("DateTime", "1970:01:01 00:00:00")  # so that equal heights give equal bytes
    shaped = np.broadcast_to(pixels.reshape(rows, cols, -1), (rows, cols, len(channels)))
    image = oiio.ImageOutput.create(path.suffix[1:].lower())
    with provide_utf8_name(path) as name:
        written = image.open(name, spec)
    try:
        for start in range(0, rows, _ROWS_WRITTEN_AT_ONCE):
            band = np.ascontiguousarray(shaped[start : start + _ROWS_WRITTEN_AT_ONCE])
            written = written and image.write_scanlines(start, start + len(band), 0, band)
            report("Writing", (start + len(band)) / rows)
    finally:
        closed = image.close()
    if not (closed and written):
        raise OSError(" ".join(image.geterror().split()))
    try:  # OpenImageIO does not notice a disk that fills up while the file is being closed
        _read_pixels(path, pixels.dtype, Window(rows - 1, rows, 0, cols))
    except EarthworksError as error:
        raise OSError("Only a part of it could be written") from error


@contextmanager
def _open_input(path: Path) -> Iterator[Any]:
    oiio = import_library("OpenImageIO", "Reading an image")
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)  # otherwise heights are multiplied by alpha
    # OpenImageIO refuses an image that is larger than memory, even to read one window of it.
    limit = oiio.get_int_attribute(_SIZE_LIMIT)
    with provide_utf8_name(path) as name:  # the name must last, for a decoder may open it again
        oiio.attribute(_SIZE_LIMIT, 0)
        try:
            image = oiio.ImageInput.open(name, config)
        finally:
            oiio.attribute(_SIZE_LIMIT, limit)
        try:
            if image is None:
                raise explain_damage(oiio.geterror())
            yield image
        except UnicodeDecodeError as error:  # the decoder's message quotes bytes of the file
            raise explain_damage("the decoder finds nonsense in it") from error
        finally:
            if image is not None:
                image.close()


def _read_pixels(path: Path, dtype: np.dtype[Any], window: Window) -> Pixels:
    with _open_input(path) as image:
        spec = image.spec()
        channels = min(spec.nchannels, 4)
        # Only whole tiles, or whole rows, can be decoded.
        tall, wide = spec.tile_height or 1, spec.tile_width or spec.width
        col_start = window.col_start // wide * wide
        col_stop = min(-(-window.col_stop // wide) * wide, spec.width)
        row_stop = min(-(-window.row_stop // tall) * tall, spec.height)
        step = max(_SAMPLES_READ_AT_ONCE // (col_stop - col_start) // tall, 1) * tall
        pixels = np.empty((*window.shape, channels), dtype)
        for row_start in range(window.row_start // tall * tall, row_stop, step):
            block = Window(row_start, min(row_start + step, row_stop), col_start, col_stop)
            part = block.clip(window)
            pixels[part.within(window)] = _read_block(image, block, channels)[part.within(block)]
        return pixels


def _read_block(image: Any, block: Window, channels: int) -> Pixels:
    spec = image.spec()
    rows = spec.y + block.row_start, spec.y + block.row_stop
    if spec.tile_width:
        # For other depths OpenImageIO returns uninitialised memory.
        if spec.get_int_attribute("oiio:BitsPerSample", 32) not in (8, 16, 32):
            raise EarthworksError("Tiles of this bit depth need rasterio. Save it as 32-bit float")
        cols = spec.x + block.col_start, spec.x + block.col_stop
        pixels = image.read_tiles(0, 0, *cols, *rows, 0, 1, 0, channels, spec.format)
    else:
        pixels = image.read_scanlines(0, 0, *rows, 0, 0, channels, spec.format)
    if pixels is None or image.has_error:
        raise explain_damage(image.geterror())
    return np.asarray(pixels).reshape(*block.shape, channels)
