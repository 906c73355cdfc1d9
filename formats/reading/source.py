"""One heightmap file, opened as ground in metres that is read a window at a time."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Heights
from ...core.checks import as_cell_size, as_height_range, require_choice, require_count
from ...core.errors import EarthworksError
from ...core.field.grid import Grid, Window
from ...core.field.map_position import MapPosition
from ...core.terrain.heightfield import Heightfield
from ..codecs import gdal
from ..codecs.ascii_grid import crs_beside, is_ascii_grid, open_ascii_grid
from ..codecs.images import open_image
from ..codecs.raster import Raster, require_room
from ..codecs.raw import open_hgt, open_raw
from ..codecs.sidecar import Sidecar, read_sidecar, sidecar_path
from ..codecs.values import ENCODINGS, FILLERS, Decoder
from ..codecs.xyz import open_xyz
from ..files import beside, holds, naming, require_true_suffix
from ..geo import maps, slippy

_RAW_SUFFIXES = (".raw", ".r8", ".r16", ".r32")
FILE_SUFFIXES = (".png", ".exr", *_RAW_SUFFIXES, ".hgt", ".asc", ".xyz", *gdal.DRIVERS)
BYTE_ORDERS = ("little", "big")

_SAMPLES_AT_ONCE = 1 << 20
#: Ground that comes down to this height may well reach the sea.
_SHORE = 20.0


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What the user knows of a file, which overrides what it says. See `read_heightmap`."""

    cell_size: ArrayLike | None = None
    height_range: ArrayLike | None = None
    encoding: str | None = None
    height_unit: str | None = None
    crs: str | None = None
    width: int | None = None
    byte_order: str | None = None
    columns: str | None = None
    layer: str | None = None

    def __post_init__(self) -> None:
        require_choice("encoding", self.encoding, ENCODINGS)
        require_choice("height_unit", self.height_unit, maps.HEIGHT_UNITS)
        require_choice("byte_order", self.byte_order, BYTE_ORDERS)
        require_count("width", self.width, 1)
        if self.crs is not None and not isinstance(self.crs, str):
            raise EarthworksError(f"crs must be text such as 'EPSG:32632', not {self.crs!r}")
        if self.height_range is not None and (self.encoding or self.height_unit):
            raise EarthworksError(
                "height_range and an encoding or height_unit both set the heights. Leave one out"
            )

    @property
    def give_heights(self) -> bool:
        return bool(self.encoding or self.height_unit) or self.height_range is not None


@dataclass(frozen=True)
class Source:
    """Ground that stays in its files. It holds none open, and can be sent to another process."""

    path: Path
    grid: Grid
    map_position: MapPosition | None
    heights: Callable[[Window], Heights]
    #: Whether a window costs less to read than the whole.
    seekable: bool
    #: Whether the cell size is known, and not just the default of 1.
    sized: bool
    #: Whether the grid is the one that a sidecar gives.
    exported: bool
    in_metres: bool
    full_range: tuple[float, float]
    #: The metres between one stored value and the next. Zero for floats.
    step: float
    #: What was assumed, for the user to check.
    notes: tuple[str, ...] = ()

    def read(self, window: Window) -> Heights:
        with naming(self.path):
            require_room(window.shape)
            return self.heights(window)

    def loaded(self) -> Heightfield:
        heights, grid = self.read(self.grid.whole), self.grid
        with naming(self.path):
            if np.isnan(np.fmax.reduce(heights, axis=None)):
                raise EarthworksError("Every sample is marked as no data. Choose another area")
            return Heightfield(heights, grid.cell_size, grid.origin, map_position=self.map_position)


def open_file(path: Path, hints: Hints) -> Source:
    with naming(path):
        if path.suffix.lower() not in FILE_SUFFIXES and not is_ascii_grid(path):
            raise EarthworksError(
                f"This type of file is not read. Use {', '.join(FILE_SUFFIXES)}, "
                "or points in a .csv file"
            )
        require_true_suffix(path)
        sidecar = read_sidecar(path)
        raster = _raster(path, hints, sidecar)
        raster = raster if hints.crs else _with_prj(raster, path)
        if sidecar and sidecar.grid.shape != raster.shape:
            raise EarthworksError(
                f"{sidecar_path(path).name} beside it is for a file of another size. Remove that"
            )
        grid, position, south_first, notes = _placed(raster, hints, sidecar)
        if hints.height_range is None and not hints.encoding:
            raster = _with_zero_judged(raster)
        unit, unit_notes = _height_unit(raster, hints, position)
        decoder = _decoder(raster, hints, sidecar, unit)
        if position and not sidecar:
            with np.errstate(over="ignore"):
                mark = np.float32(np.nan if raster.no_data is None else raster.no_data)
            no_data = float(mark) if np.isfinite(mark) else None
            position = replace(position, height_unit=unit, no_data=no_data)
        return Source(
            path,
            grid,
            position,
            partial(_heights, raster, decoder, south_first),
            seekable=raster.seekable,
            sized=bool(sidecar or position or hints.cell_size is not None),
            exported=sidecar is not None,
            in_metres=bool(sidecar or raster.surveyed or hints.give_heights),
            full_range=raster.full_range,
            step=0.0 if raster.dtype.kind == "f" or hints.encoding else abs(decoder.scaling[0]),
            notes=raster.notes + notes + unit_notes,
        )


def _raster(path: Path, hints: Hints, sidecar: Sidecar | None) -> Raster:
    match path.suffix.lower():
        case ".tif" | ".tiff" if not (find_spec("rasterio") or _mentions_a_map(path)):
            pass
        case suffix if suffix in gdal.DRIVERS:
            return gdal.open_mapped(path, gdal.DRIVERS[suffix])
        case ".asc" | ".txt":
            return open_ascii_grid(path)
        case ".xyz":
            return open_xyz(path)
        case ".hgt":
            return open_hgt(path)
        case suffix if suffix in _RAW_SUFFIXES:
            if sidecar:
                return open_raw(path, sidecar.grid.shape[1], hints.byte_order or "little", own=True)
            return open_raw(path, hints.width, hints.byte_order)
    raster = open_image(path)
    if hints.encoding and (address := slippy.address_of(path)):
        return replace(raster, position=address.position(raster.shape))
    companions = Path(f"{path}.aux.xml"), *map(path.with_suffix, gdal.WORLD_FILES)
    if sidecar or path.suffix.lower() == ".exr" or not (found := [*filter(beside, companions)]):
        return raster
    if not find_spec("rasterio"):
        return replace(
            raster, notes=(f"Its {found[0].suffix} file needs rasterio, and is ignored",)
        )
    mapped = gdal.open_mapped(path, ["PNG"])
    return replace(raster, position=mapped.position, map_unit=mapped.map_unit)


def _mentions_a_map(path: Path) -> bool:
    """Whether the bytes that open a TIFF's tag for a pixel scale or a matrix occur."""
    with path.open("rb") as file:
        start = file.read(4)
    layout = ("<" if start[:2] == b"II" else ">") + ("HHQ" if b"+" in start else "HHI")
    return any(holds(path, struct.pack(layout, *tag)) for tag in [(33550, 12, 3), (34264, 12, 16)])


def _with_prj(raster: Raster, path: Path) -> Raster:
    """A file with coordinates but no word of their map takes that from its .prj."""
    # A .bt file's header has only a zone, and GDAL cannot open its .prj through a link.
    if raster.position is None or (
        (raster.position.crs or raster.map_unit) and path.suffix.lower() != ".bt"
    ):
        return raster
    crs, unit = crs_beside(path)
    if crs and maps.crs_of(crs).is_engineering:  # a site's own grid, which says only its unit
        return replace(raster, map_unit=maps.linear_unit(crs))
    position = replace(raster.position, crs=crs or raster.position.crs)
    return replace(raster, position=position, height_unit=raster.height_unit or unit)


def _with_zero_judged(raster: Raster) -> Raster:
    """Unsigned heights that name no mark often use 0. It is the sea if the ground comes near it."""
    unsigned = raster.surveyed and raster.dtype.kind == "u" and raster.dtype.itemsize > 1
    if not unsigned or raster.no_data is not None:
        return raster
    (rows, cols), whole = raster.shape, Window(0, raster.shape[0], 0, raster.shape[1])
    probes = [whole]
    if rows * cols > _SAMPLES_AT_ONCE and raster.seekable:
        places = product((0, rows // 2, rows - 1), (0, cols // 2, cols - 1))
        probes = [Window(row, row, col, col).grown(256).clipped(whole) for row, col in places]
    values = np.concatenate([raster.pixels(probe)[..., 0].ravel() for probe in probes])
    land = values[(values > 0) & (values < raster.full_range[1])]
    if not land.size or land.min() * raster.scaling[0] <= _SHORE:
        return raster
    note = "Its zeros lie far below all other heights. They are taken as no data"
    return replace(raster, no_data=0, notes=raster.notes + (note,) * (not values.all()))


def _placed(
    raster: Raster, hints: Hints, sidecar: Sidecar | None
) -> tuple[Grid, MapPosition | None, bool, tuple[str, ...]]:
    """The grid, its place on the map, whether the file's first row is the south, and notes."""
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
        position = position if south_first else position.flipped(raster.shape[0])
        position, cell_size, notes = maps.measured(position, raster.shape, raster.map_unit)
        grid = replace(grid, cell_size=as_cell_size(cell_size))
    if hints.cell_size is not None:
        grid = replace(grid, cell_size=as_cell_size(hints.cell_size))
    return grid, position, south_first, notes


def _height_unit(
    raster: Raster, hints: Hints, position: MapPosition | None
) -> tuple[float, tuple[str, ...]]:
    if hints.height_unit:
        return maps.HEIGHT_UNITS[hints.height_unit], ()
    if hints.height_range is not None or hints.encoding:
        return 1.0, ()
    crs = position.crs if position and raster.position else None
    if stated := raster.height_unit or maps.vertical_unit(crs):
        return stated, ()
    unit = maps.implied_height_unit(maps.linear_unit(crs) if crs else raster.map_unit or 1.0)
    return unit, () if unit == 1 else ("Its map is in feet, so its heights are taken as feet too",)


def _decoder(raster: Raster, hints: Hints, sidecar: Sidecar | None, unit: float) -> Decoder:
    voids: tuple[float, ...] = () if raster.no_data is None else (raster.no_data,)
    height_range = sidecar.height_range if sidecar else None
    if hints.height_range is not None:
        height_range = as_height_range(hints.height_range)
    lowest, highest = raster.full_range
    kind = raster.dtype.kind if raster.has_fillers else None
    if kind == "f" or (kind == "i" and height_range is None):
        voids += FILLERS
    if height_range is None:
        if raster.surveyed and kind in ("i", "u") and raster.dtype.itemsize > 1:
            voids += (lowest, highest) if kind == "i" else (highest,)
        scaling = raster.scaling[0] * unit, raster.scaling[1] * unit
    else:
        step = (height_range[1] - height_range[0]) / (highest - lowest)
        scaling = step, height_range[0] - lowest * step
    return Decoder(scaling, () if hints.encoding else voids, hints.encoding, raster.alpha)


def _heights(raster: Raster, decoder: Decoder, south_first: bool, window: Window) -> Heights:
    if south_first:
        pixels = raster.pixels(window)
    else:
        rows = raster.shape[0]
        pixels = raster.pixels(
            window._replace(row_start=rows - window.row_stop, row_stop=rows - window.row_start)
        )
        pixels = pixels[::-1]
    heights = np.empty(window.shape, np.float32)
    step = max(_SAMPLES_AT_ONCE // window.shape[1], 1)
    for row in range(0, len(heights), step):
        heights[row : row + step] = decoder.heights(pixels[row : row + step])
    return heights
