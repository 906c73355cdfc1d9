"""Write GeoTIFFs, and know them again. `gdal` reads them."""

import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...core.arrays import Heights
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Window
from ...core.field.map_position import MapPosition
from ..files import holds, utf8_name
from ..geo import maps
from . import gdal

GEOTIFF_SUFFIXES = (".tif", ".tiff")
#: The side of the tiles that are written.
TILE = 512

_LAYOUT = {"tiled": True, "blockxsize": TILE, "blockysize": TILE, "compress": "deflate"}
_UNIT_NAMES = {"m": "m", "ft": "ft", "us-ft": "US survey foot"}
#: A file ends with this and a checksum of the rest, which no TIFF reader looks at.
_SEAL = b"Earthworks"


def spans_of(shape: tuple[int, int]) -> list[Window]:
    """Runs of tiles, in the order of a file: from the north."""
    rows, cols = shape
    return [
        Window(max(row_stop - TILE, 0), row_stop, col_start, min(col_start + 16 * TILE, cols))
        for row_stop in range(rows, 0, -TILE)
        for col_start in range(0, cols, 16 * TILE)
    ]


@contextmanager
def geotiff_writer(
    path: Path, grid: Grid, position: MapPosition
) -> Iterator[Callable[[Window, Heights], None]]:
    """A function to give the heights of each of `spans_of`, whole or tile by tile, in order."""
    rows, cols = grid.shape
    no_data = np.float32(math.nan if position.no_data is None else position.no_data)
    corner = position.flipped(rows).regridded((-0.5, -0.5), (1, 1))
    crs = _crs_of(position, grid)

    def write(window: Window, heights: Heights) -> None:
        values = (heights[::-1].astype(np.float64) / position.height_unit).astype(np.float32)
        # Ground that was graded to the very value must not become a hole.
        values[values == no_data] = np.nextafter(no_data, np.float32(np.inf))
        values[np.isnan(values)] = no_data
        part = (rows - window.row_stop, rows - window.row_start), window[2:]
        with gdal.using(OSError):
            file.write(values[None], window=part)

    with utf8_name(path.absolute()) as name:
        with gdal.using(OSError, GDAL_PAM_ENABLED="NO") as rasterio:
            place = {"crs": crs, "transform": rasterio.Affine(*corner.transform)}
            packing = _LAYOUT | {"zlevel": 1, "bigtiff": "yes" if rows * cols > 9e8 else "no"}
            file = rasterio.open(
                name,
                "w",
                "GTiff",
                cols,
                rows,
                1,
                dtype="float32",
                nodata=no_data,
                **place,
                **packing,
            )
            # Any other unit came from a vertical CRS, which still names it.
            for unit, size in maps.HEIGHT_UNITS.items():
                if math.isclose(size, position.height_unit, rel_tol=1e-7):
                    file.units = [_UNIT_NAMES[unit]]
        try:
            yield write
        finally:
            with gdal.using(OSError, GDAL_PAM_ENABLED="NO"):
                file.close()
    if not _ends_with_last_tile(path):  # the library does not tell of a disk that fills up
        raise OSError("Only a part of it could be written")
    with path.open("ab") as sealed:
        sealed.write(_seal(path, path.stat().st_size))


def is_own_geotiff(path: Path) -> bool:
    """Whether it is as `geotiff_writer` left it."""
    size = path.stat().st_size - len(_SEAL) - 4
    return size > 0 and holds(path, _seal(path, size), start=size)


def _seal(path: Path, size: int) -> bytes:
    checksum = 0
    with path.open("rb") as file:
        for start in range(0, size, 1 << 22):
            checksum = zlib.crc32(file.read(min(1 << 22, size - start)), checksum)
    return _SEAL + checksum.to_bytes(4)


def _ends_with_last_tile(path: Path) -> bool:
    try:
        with gdal.opened(path, ["GTiff"]) as file:
            last = f"{(file.width - 1) // TILE}_{(file.height - 1) // TILE}"
            end = [
                file.get_tag_item(f"BLOCK_{key}_{last}", "TIFF", 1) for key in ("OFFSET", "SIZE")
            ]
    except EarthworksError:  # what cannot be read proves nothing
        return False
    return sum(int(each or 0) for each in end) == path.stat().st_size


def _crs_of(position: MapPosition, grid: Grid) -> str:
    """What to write. Ground on no map gets a site's grid, so that it is not taken for degrees."""
    if position.crs:
        return str(maps.crs_of(position.crs).to_wkt())
    return maps.site_grid(maps.site_unit(position, grid.cell_size[0]))
