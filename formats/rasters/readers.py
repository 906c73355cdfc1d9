"""Open one raster file of any format as ground in metres.

`READERS` opens the file as it is stored. The rest is the same for all formats: it settles the
place on the map, the size of the cells, the unit of height and the marks for no data. What the
user gives comes first, then the sidecar, then the file, and then a guess, which gets a note.
"""

import math
import struct
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np

from ...core.arrays import Heights
from ...core.checks import LARGEST, as_cell_size, as_height_range
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, MapPosition, Window
from ..crs import (
    DEGREES_NOTE,
    WGS84,
    choose_height_unit,
    fits_globe,
    get_map_unit,
    is_in_degrees,
    looks_like_degrees,
    measure_cell,
    parse_crs,
)
from ..files import contains_bytes, find_companion, label_errors, read_start, require_true_suffix
from .gdal import DRIVERS, GDAL_COMPANIONS, WORLD_FILES, open_with_gdal, read_prj
from .images import open_image
from .raster import FAR_OUT, FILLERS, Decoder, Hints, Pixels, Raster
from .raw import open_hgt, open_raw
from .sidecar import Sidecar, name_sidecar, read_sidecar
from .source import Source
from .text_grids import is_ascii_grid, open_ascii_grid, open_xyz
from .tile_names import parse_address

_SAMPLES_AT_ONCE = 1 << 20
#: Ground that comes down to this many metres may well reach the sea.
_SHORE = 20.0


def _open_picture(path: Path, hints: Hints) -> Raster:
    """Open an image, which a z/x/y path, a world file or an .aux.xml may place on a map."""
    raster = open_image(path)
    if hints.encoding and (address := parse_address(path)):
        return replace(raster, position=address.locate(raster.shape))
    companions = Path(f"{path}.aux.xml"), *map(path.with_suffix, WORLD_FILES)
    found = next(filter(find_companion, companions), None)
    if not found or path.suffix.lower() == ".exr" or read_sidecar(path):
        return raster
    if not find_spec("rasterio"):
        return replace(raster, notes=(f"Its {found.suffix} file needs rasterio, and is ignored",))
    mapped = open_with_gdal(path, ["PNG"])
    return replace(raster, position=mapped.position, map_unit=mapped.map_unit)


def _open_map_raster(path: Path, hints: Hints) -> Raster:
    """Open a file with GDAL. Without rasterio, a TIFF that has no map is opened as a picture."""
    drivers = DRIVERS[path.suffix.lower()]
    if "GTiff" in drivers and not (find_spec("rasterio") or _has_map_tags(path)):
        return _open_picture(path, hints)
    return open_with_gdal(path, drivers)


#: The function that opens each format, by suffix.
READERS: dict[str, Callable[[Path, Hints], Raster]] = {
    **dict.fromkeys((".png", ".exr"), _open_picture),
    **dict.fromkeys((".raw", ".r8", ".r16", ".r32"), open_raw),
    ".hgt": open_hgt,
    ".asc": open_ascii_grid,
    ".xyz": open_xyz,
    **dict.fromkeys(DRIVERS, _open_map_raster),
}
RASTER_SUFFIXES = tuple(READERS)
#: The endings of the files beside a raster that are read with it.
RASTER_COMPANIONS = (*GDAL_COMPANIONS, ".aux.xml", ".msk", ".json")


def open_raster(path: Path, hints: Hints) -> Source:
    with label_errors(path):
        reader = open_ascii_grid if is_ascii_grid(path) else READERS.get(path.suffix.lower())
        if reader is None:
            raise EarthworksError(
                f"This type of file is not read. Use {', '.join(READERS)}, or points in a .csv file"
            )
        require_true_suffix(path)
        sidecar, raster = read_sidecar(path), reader(path, hints)
        if not hints.crs:
            raster = _apply_prj(raster, path)
        if sidecar and sidecar.grid.shape != raster.shape:
            raise EarthworksError(
                f"{name_sidecar(path).name} beside it is for a file of another size. Remove that"
            )
        grid, position, south_first, map_notes = _place(raster, hints, sidecar)
        if not hints.replace_values:
            raster = _judge_zeros(raster)
        crs = position.crs if position and raster.position else None
        unit, unit_notes = choose_height_unit(
            hints.height_unit, raster.height_unit, crs, raster.map_unit
        )
        if hints.replace_values:
            unit, unit_notes = 1.0, ()
        decoder = _make_decoder(raster, hints, sidecar, unit)
        if position and not sidecar:
            position = replace(position, height_unit=unit, no_data=_round_mark(raster.no_data))
        return Source(
            path,
            grid,
            position,
            partial(_read_heights, raster, decoder, south_first),
            seekable=raster.seekable,
            has_cell_size=bool(sidecar or position or hints.cell_size is not None),
            has_sidecar=sidecar is not None,
            in_metres=bool(
                sidecar or raster.is_elevation or hints.replace_values or hints.height_unit
            ),
            full_range=raster.full_range,
            step=0.0 if raster.dtype.kind == "f" or hints.encoding else abs(decoder.scaling[0]),
            notes=raster.notes + map_notes + unit_notes,
        )


def measure_grid(
    position: MapPosition, shape: tuple[int, int], raster: Raster | None = None
) -> tuple[MapPosition, tuple[float, float], tuple[str, ...]]:
    """Return the position as it must be meant, the metres of a cell in the middle, and notes.

    Real files often lack a CRS, or have one that their coordinates contradict. A missing one is
    guessed only for a `raster` that has just been opened.
    """
    a, b, _, d, e, _ = position.transform
    sides = math.hypot(a, d), math.hypot(b, e)
    if not (all(abs(each) < LARGEST for each in position.transform) and a * e - b * d):
        raise EarthworksError("Its cells have no size, or no finite place. Export it again")
    if abs(a * b + d * e) > 1e-3 * sides[0] * sides[1]:
        raise EarthworksError("Its grid is sheared. Warp it to a north-up grid in a GIS first")
    (rows, cols), cell = shape, max(sides)
    corners = [position.at(col, row) for col in (0, cols - 1) for row in (0, rows - 1)]
    slack = 1.0, cell / 2  # a grid of the whole globe may go a little past its edges
    unit = raster.map_unit if raster else None
    notes: tuple[str, ...] = ()
    if position.crs is None:
        if raster and not unit and looks_like_degrees(corners, cell, partial(_find_relief, raster)):
            position, notes = replace(position, crs=WGS84), (DEGREES_NOTE,)
    elif is_in_degrees(position.crs):
        if cell >= 1 or not fits_globe(corners, slack, position.crs):
            position = replace(position, crs=None)
            notes = (
                "Its CRS is in degrees, but its coordinates cannot be. They are taken as metres",
            )
    elif cell < 0.01 and fits_globe(corners, slack):
        position = replace(position, crs=WGS84)
        notes = ("Its CRS is projected, but its coordinates are degrees. They are taken as such",)
    return position, measure_cell(position, (cols - 1) / 2, (rows - 1) / 2, unit), notes


def _has_map_tags(path: Path) -> bool:
    """Whether a TIFF holds the bytes that open a GeoTIFF's tag for a pixel scale or a matrix."""
    start = read_start(path, 4)
    layout = ("<" if start[:2] == b"II" else ">") + ("HHQ" if b"+" in start else "HHI")
    tags = (33550, 12, 3), (34264, 12, 16)
    return any(contains_bytes(path, struct.pack(layout, *tag)) for tag in tags)


def _apply_prj(raster: Raster, path: Path) -> Raster:
    """Take the CRS from the .prj beside a file that has coordinates but does not name their map."""
    if raster.position is None:
        return raster
    # A .bt file's header has only a zone, and GDAL cannot open its .prj through a link.
    if (raster.position.crs or raster.map_unit) and path.suffix.lower() != ".bt":
        return raster
    crs, unit = read_prj(path)
    if crs and parse_crs(crs).is_engineering:  # a site's own grid, which gives only its unit
        return replace(raster, map_unit=get_map_unit(crs))
    position = replace(raster.position, crs=crs or raster.position.crs)
    return replace(raster, position=position, height_unit=raster.height_unit or unit)


def _place(
    raster: Raster, hints: Hints, sidecar: Sidecar | None
) -> tuple[Grid, MapPosition | None, bool, tuple[str, ...]]:
    """Return the grid, its map position, whether the file's first row is the south, and notes."""
    grid, south_first = Grid(raster.shape, (1.0, 1.0), (0.0, 0.0)), False
    position = sidecar.map_position if sidecar else raster.position
    notes: tuple[str, ...] = ()
    if hints.crs is not None:
        if position is None:
            raise EarthworksError("It has no map coordinates for a crs to explain. Leave that out")
        position = replace(position, crs=hints.crs)
    if sidecar:
        grid, south_first = sidecar.grid, sidecar.south_first
    elif position:
        a, b, _, d, e, _ = position.transform
        south_first = a * e - b * d > 0
        position = position if south_first else position.flip(raster.shape[0])
        position, cell_size, notes = measure_grid(position, raster.shape, raster)
        grid = replace(grid, cell_size=as_cell_size(cell_size))
    if hints.cell_size is not None:
        grid = replace(grid, cell_size=as_cell_size(hints.cell_size))
    return grid, position, south_first, notes


def _sample_values(raster: Raster) -> Pixels:
    """Return a raster's stored values in a row. Of a large one, nine patches are read."""
    (rows, cols), whole = raster.shape, Window(0, raster.shape[0], 0, raster.shape[1])
    patches = [whole]
    if rows * cols > _SAMPLES_AT_ONCE and raster.seekable:
        places = product((0, rows // 2, rows - 1), (0, cols // 2, cols - 1))
        patches = [Window(row, row, col, col).grow(256).clip(whole) for row, col in places]
    return np.concatenate([raster.pixels(patch)[..., 0].ravel() for patch in patches])


def _find_relief(raster: Raster) -> float:
    """Return about how far a raster's heights range, or zero if it has only shades of grey."""
    values = _sample_values(raster).astype(np.float64) if raster.is_elevation else np.empty(0)
    values = values[
        (np.abs(values) < FAR_OUT) & ~np.isin(values, FILLERS) & (values != raster.no_data)
    ]
    return float(np.ptp(values) * abs(raster.scaling[0])) if len(values) else 0.0


def _judge_zeros(raster: Raster) -> Raster:
    """Take 0 as the mark for no data in unsigned heights that name none, unless it is the sea."""
    is_unsigned = raster.is_elevation and raster.dtype.kind == "u" and raster.dtype.itemsize > 1
    if not is_unsigned or raster.no_data is not None:
        return raster
    values = _sample_values(raster)
    land = values[(values > 0) & (values < raster.full_range[1])]
    if not land.size or land.min() * raster.scaling[0] <= _SHORE:
        return raster
    note = "Its zeros lie far below all other heights. They are taken as no data"
    return replace(raster, no_data=0, notes=raster.notes + (note,) * (not values.all()))


def _make_decoder(raster: Raster, hints: Hints, sidecar: Sidecar | None, unit: float) -> Decoder:
    voids: tuple[float, ...] = () if raster.no_data is None else (raster.no_data,)
    height_range = sidecar.height_range if sidecar else None
    if hints.height_range is not None:
        height_range = as_height_range(hints.height_range)
    lowest, highest = raster.full_range
    kind = raster.dtype.kind if raster.has_fillers else None
    if kind == "f" or (kind == "i" and height_range is None):
        voids += FILLERS
    if height_range is None:
        if raster.is_elevation and kind in ("i", "u") and raster.dtype.itemsize > 1:
            voids += (lowest, highest) if kind == "i" else (highest,)
        scaling = raster.scaling[0] * unit, raster.scaling[1] * unit
    else:
        step = (height_range[1] - height_range[0]) / (highest - lowest)
        scaling = step, height_range[0] - lowest * step
    return Decoder(scaling, () if hints.encoding else voids, hints.encoding, raster.alpha)


def _round_mark(no_data: float | None) -> float | None:
    """Return a file's mark for no data as a float32, for exports, or None if that overflows."""
    with np.errstate(over="ignore"):
        mark = np.float32(np.nan if no_data is None else no_data)
    return float(mark) if np.isfinite(mark) else None


def _read_heights(raster: Raster, decoder: Decoder, south_first: bool, window: Window) -> Heights:
    if south_first:
        pixels = raster.pixels(window)
    else:
        rows = raster.shape[0]
        pixels = raster.pixels(Window(rows - window.row_stop, rows - window.row_start, *window[2:]))
        pixels = pixels[::-1]
    # Decoding goes through float64, so it is done in strips to bound the memory.
    heights = np.empty(window.shape, np.float32)
    step = max(_SAMPLES_AT_ONCE // window.shape[1], 1)
    for row in range(0, len(heights), step):
        heights[row : row + step] = decoder.decode(pixels[row : row + step])
    return heights
