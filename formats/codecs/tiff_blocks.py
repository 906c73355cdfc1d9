"""TIFF through tifffile: its tags, and the pixels that OpenImageIO would get wrong.

OpenImageIO returns uninitialised memory for tiles of 64-bit floats, and stray bytes for the blocks
that a sparse file leaves out. It stretches 12-bit heights to 16, and does not know GDAL's masks.
"""

import logging
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import EarthworksError
from ...core.field.grid import Window
from ..files import damaged
from ..libraries import library
from .raster import Pixels, Raster, require_room

_RARE_CODECS = {34887: "LERC", 34925: "LZMA", 50000: "ZSTD", 50001: "WebP", 50002: "JPEG XL"}
_NONSENSE = (ValueError, TypeError, LookupError, AttributeError, SyntaxError, ArithmeticError)
_MASK_OF_FULL_SIZE = 4


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A `TiffFile`. What goes wrong with it within becomes a refusal."""
    tifffile = library("tifffile", "A GeoTIFF")
    # It logs oddities of tags that we read as they should be.
    logger = logging.getLogger("tifffile")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with tifffile.TiffFile(path) as tiff:
            yield tiff
    except EarthworksError:
        raise
    except (*_NONSENSE, RuntimeError, ImportError, struct.error, zlib.error) as error:
        if isinstance(error, ImportError) or "imagecodecs" in str(error):
            raise EarthworksError(
                "Its packing needs the imagecodecs package. Run `pip install imagecodecs`, or save "
                "it as Float32 with DEFLATE and no sparse blocks"
            ) from error
        raise damaged(f"its tags or blocks make no sense: {error}") from error
    finally:
        logger.disabled = was_disabled


def mended(raster: Raster, path: Path, tiff: Any) -> Raster:
    """`raster`, with `pixels` that are right."""
    page = tiff.pages.first
    odd_depth = page.bitspersample not in (8, 16, 32) and page.is_tiled
    stretched = raster.surveyed and page.bitspersample not in (8, 16, 32, 64)
    if odd_depth or stretched or not all(page.databytecounts):
        with np.errstate(all="ignore"):  # the mark may be one that the type cannot hold
            blank = np.full(min(page.shaped[-1], 4), raster.no_data or 0).astype(raster.dtype)
        alpha = raster.alpha if (raster.alpha or 0) < len(blank) else None
        raster = replace(raster, pixels=partial(_pixels, path, 0, blank), alpha=alpha)
    elif page.compression in _RARE_CODECS:
        try:
            raster.pixels(Window(0, 1, 0, 1))
        except EarthworksError as error:
            raise EarthworksError(
                f"This OpenImageIO cannot unpack its {_RARE_CODECS[page.compression]} compression. "
                "Save it with DEFLATE or LZW"
            ) from error
    if page.samplesperpixel == 1:
        for index, other in enumerate(tiff.pages[:32]):
            if other.subfiletype == _MASK_OF_FULL_SIZE and other.shape == raster.shape:
                mask = partial(_pixels, path, index, np.array([False]))
                return replace(raster, pixels=partial(_with_alpha, raster.pixels, mask), alpha=1)
    return raster


def _with_alpha(
    values: Callable[[Window], Pixels], mask: Callable[[Window], Pixels], window: Window
) -> Pixels:
    return np.concatenate([values(window), mask(window)], axis=2)


def _pixels(path: Path, index: int, blank: Pixels, window: Window) -> Pixels:
    """A page's pixels, each like `blank`, which stands where the page has no block."""
    pixels = np.full((*window.shape, len(blank)), blank)
    with opened(path) as tiff:
        page = tiff.pages[index]
        tall, wide = page.tilelength or page.rowsperstrip, page.tilewidth or page.imagewidth
        require_room((tall, wide))
        for row in range(window.row_start // tall, -(-window.row_stop // tall)):
            for col in range(window.col_start // wide, -(-window.col_stop // wide)):
                number = row * -(-page.imagewidth // wide) + col
                if size := page.databytecounts[number]:
                    tiff.filehandle.seek(page.dataoffsets[number])
                    values = page.decode(tiff.filehandle.read(size), number)[0]
                    block = Window(row * tall, (row + 1) * tall, col * wide, (col + 1) * wide)
                    part = block.clipped(window)
                    pixels[part.within(window)] = values[0, ..., : len(blank)][part.within(block)]
    return pixels
