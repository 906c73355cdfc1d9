"""Write one file of heights in each format, with the companions that go beside it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.arrays import Heights
from ...core.errors import EarthworksError
from ...core.field.grid import MapPosition, Window
from ...core.progress import report
from ...core.terrain.heightfield import Heightfield
from ..crs import (
    find_local_unit,
    format_local_crs,
    format_prj,
    get_map_unit,
    imply_height_unit,
    parse_crs,
    parse_length_unit,
)
from ..files import label_errors, provide_utf8_name, read_text
from ..placement import Mapped
from ..rasters.gdal import find_prj, open_dataset, use_rasterio
from ..rasters.images import write_image
from ..rasters.raster import BLOCK, Pixels, split_into_spans
from ..rasters.sidecar import Sidecar, hash_file
from ..rasters.text_grids import write_ascii_grid
from ..transaction import Transaction
from .engines import STEPS, Range, Settings
from .ownership import GEOTIFF_SUFFIXES, is_our_prj, remove_sidecar, seal_geotiff, write_sidecar

#: The formats that have 16 bits.
STEPPED_SUFFIXES = (".png", ".raw", ".r16")
#: The formats that take the size of their cells from their place on the map.
MAPPED_SUFFIXES = (*GEOTIFF_SUFFIXES, ".asc")

_GEOTIFF_UNITS = "m", "ft", "US survey foot", "mm", "cm", "dm", "km", "inch", "yard", "fathom"


@dataclass(frozen=True)
class Storage:
    """How one file of an export is to hold its heights."""

    #: The heights of the lowest and highest value that the file's type holds.
    height_range: Range
    settings: Settings
    south_first: bool
    for_engine: bool
    is_tile: bool
    is_mask: bool


def _write_pixels(
    field: Heightfield, path: Path, storage: Storage, transaction: Transaction
) -> None:
    suffix, file = path.suffix.lower(), transaction.reserve(path)
    heights = field.heights if storage.south_first else field.heights[::-1]
    pixels = quantize(heights, storage.height_range) if suffix in STEPPED_SUFFIXES else heights
    if suffix in (".png", ".exr"):
        # Terrain3D wants its EXR as RGB.
        write_image(file, pixels, "RGB" if storage.for_engine and suffix == ".exr" else "Y")
    else:
        file.write_bytes(np.ascontiguousarray(pixels, pixels.dtype.newbyteorder("<")).data)
    sidecar = Sidecar(
        field.grid, storage.height_range, storage.south_first, field.map_position, storage.is_mask
    )
    members = sidecar.to_json() | {"engine": storage.settings}
    write_sidecar(path, members, {suffix: hash_file(file)}, transaction)


def _write_geotiff(field: Heightfield, path: Path, _: Storage, transaction: Transaction) -> None:
    blocks = [each for span in split_into_spans(field.grid.shape) for each in span.pieces(BLOCK)]
    with create_geotiff(transaction.reserve(path), field) as write:
        for done, window in enumerate(blocks, 1):
            write(window, field.read(window))
            report("Writing", done / len(blocks))


def _write_ascii(
    field: Heightfield, path: Path, storage: Storage, transaction: Transaction
) -> None:
    position, unit = _find_position(field), choose_ascii_unit(field)
    crs = position.crs or (None if unit == 1 else format_local_crs(unit))
    prj, file = _write_prj(path, crs, transaction), transaction.reserve(path)
    write_ascii_grid(file, field.heights, position, unit)
    if prj or storage.is_tile:  # files that the user did not name need proof that they are ours
        hashes = {".asc": hash_file(file)} | ({".prj": hash_file(prj)} if prj else {})
        write_sidecar(path, {}, hashes, transaction)
    else:
        remove_sidecar(path, transaction)


#: The function that writes each format, by suffix. It writes to `transaction.reserve(path)`, and
#: calls `write_sidecar`. List a 16-bit format in `STEPPED_SUFFIXES`, one that is placed on a map in
#: `MAPPED_SUFFIXES`, and one that can hold masks in `_MASK_SUFFIXES` of heightmaps.py.
WRITERS: dict[str, Callable[[Heightfield, Path, Storage, Transaction], None]] = {
    **dict.fromkeys((*STEPPED_SUFFIXES, ".r32", ".exr"), _write_pixels),
    **dict.fromkeys(GEOTIFF_SUFFIXES, _write_geotiff),
    ".asc": _write_ascii,
}
WRITTEN_SUFFIXES = tuple(WRITERS)


def choose_ascii_unit(ground: Mapped) -> float:
    """An ASCII grid cannot name a unit of height, so it gets the one that a reader will assume."""
    position = _find_position(ground)
    if position.crs:
        return imply_height_unit(get_map_unit(position.crs))
    return find_local_unit(position, ground.grid.cell_size[0])


@contextmanager
def create_geotiff(path: Path, ground: Mapped) -> Iterator[Callable[[Window, Heights], None]]:
    """Give a function that writes a window's heights, in metres, to a new GeoTIFF.

    Call it for each of `split_into_spans` in order, with the whole span or block by block.
    """
    (rows, cols), position = ground.grid.shape, _find_position(ground)
    no_data = np.float32(math.nan if position.no_data is None else position.no_data)
    corner = position.flip(rows).regrid((-0.5, -0.5), (1, 1))
    if position.crs:
        crs = parse_crs(position.crs).to_wkt()
    else:  # with no CRS at all, a small grid could be taken for degrees
        crs = format_local_crs(find_local_unit(position, ground.grid.cell_size[0]))
    profile = {"width": cols, "height": rows, "count": 1, "dtype": "float32", "nodata": no_data}
    profile |= {"crs": crs, "tiled": True, "blockxsize": BLOCK, "blockysize": BLOCK}
    profile |= {"compress": "deflate", "zlevel": 1, "bigtiff": "yes" if rows * cols > 9e8 else "no"}

    def write(window: Window, heights: Heights) -> None:
        values = (heights[::-1].astype(np.float64) / position.height_unit).astype(np.float32)
        # Ground that was graded to the very value of the mark must not become a hole.
        values[values == no_data] = np.nextafter(no_data, np.float32(np.inf))
        values[np.isnan(values)] = no_data
        part = (rows - window.row_stop, rows - window.row_start), window[2:]
        with use_rasterio(OSError):
            file.write(values[None], window=part)

    with provide_utf8_name(path.absolute()) as name:
        with use_rasterio(OSError, GDAL_PAM_ENABLED="NO") as rasterio:
            transform = rasterio.Affine(*corner.transform)
            file = rasterio.open(name, "w", "GTiff", transform=transform, **profile)
            # Any other unit came from a vertical CRS, which still names it.
            for unit in _GEOTIFF_UNITS:
                if math.isclose(parse_length_unit(unit) or 0, abs(position.height_unit)):
                    file.units = [unit]
        try:
            yield write
        finally:
            with use_rasterio(OSError, GDAL_PAM_ENABLED="NO"):
                file.close()
    if not _ends_with_last_block(path):  # rasterio does not tell of a disk that fills up
        raise OSError("Only a part of it could be written")
    seal_geotiff(path)


def _ends_with_last_block(path: Path) -> bool:
    try:
        with open_dataset(path, ["GTiff"]) as file:
            last = f"{(file.width - 1) // BLOCK}_{(file.height - 1) // BLOCK}"
            tags = (f"BLOCK_OFFSET_{last}", f"BLOCK_SIZE_{last}")
            end = sum(int(file.get_tag_item(tag, "TIFF", 1) or 0) for tag in tags)
    except EarthworksError:  # the file was cut off before its directory
        return False
    return end == path.stat().st_size


def _find_position(ground: Mapped) -> MapPosition:
    """Return the ground's position on its map. If it has none, its own frame serves as the map."""
    (dx, dy), (x, y) = ground.grid.cell_size, ground.grid.origin
    return ground.map_position or MapPosition((dx, 0.0, x, 0.0, dy, y))


def _write_prj(grid: Path, crs: str | None, transaction: Transaction) -> Path | None:
    """Make the .prj beside a grid say `crs`, and return its temporary file if one was written.

    Other files may depend on a .prj that is not ours, so such a one must say the same already.
    """
    prj, wkt = find_prj(grid), crs and format_prj(crs)
    with label_errors(prj):
        old = read_text(prj).strip() if prj.exists() else ""
        if old and not is_our_prj(grid):
            if not (wkt and parse_crs(old).equals(parse_crs(wkt), ignore_axis_order=True)):
                raise EarthworksError(
                    f"It would put {grid.name} on a map that is not its own, and other files may "
                    "need it as it is. Move it away, or export under another name"
                )
        elif wkt:
            file = transaction.reserve(prj)
            file.write_text(wkt, encoding="utf-8")
            return file
        elif old:
            transaction.remove(prj)
        return None


def quantize(heights: Heights, height_range: Range) -> Pixels:
    """Return the nearest 16-bit steps. Rows go one by one, so that no float64 copy is held."""
    (low, high), steps = height_range, np.empty(heights.shape, np.uint16)
    for into, row in zip(steps, heights, strict=True):
        into[:] = np.rint((row.astype(np.float64) - low) * (STEPS / (high - low))).clip(0, STEPS)
    return steps
