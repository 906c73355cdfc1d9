"""GeoTIFF's tags, through tifffile. OpenImageIO decodes the pixels."""

import json
import math
import struct
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ...core.arrays import Heights
from ...core.errors import EarthworksError
from ...core.field.grid import Window
from ...core.field.map_position import MapPosition
from ..files import holds
from ..geo import maps
from ..libraries import library
from .images import open_image
from .raster import Raster
from .tiff_blocks import mended, opened

GEOTIFF_SUFFIXES = (".tif", ".tiff")
#: The side of the tiles that are written.
TILE = 512

_SCALE, _TIE_POINTS, _MATRIX, _KEYS, _DOUBLES, _TEXTS = 33550, 33922, 34264, 34735, 34736, 34737
_METADATA, _NO_DATA = 42112, 42113
_MODEL, _RASTER_TYPE, _GEOGRAPHIC, _PROJECTED, _CITATION = 1024, 1025, 2048, 3072, 3073
_MAP_UNIT, _VERTICAL, _HEIGHT_UNIT = 3076, 4096, 4099
_PIXEL_IS_POINT, _USER_DEFINED = 2, 32767
_ESRI = "ESRI PE String = "
#: How the metadata that is written begins. GDAL, saving the file again, breaks it into lines.
_OWN_METADATA = '<GDALMetadata><Item name="UNITTYPE" sample="0" role="unittype">'
_UNITS = dict(zip((9001, 9002, 9003), maps.HEIGHT_UNITS.values(), strict=True))
_UNIT_NAMES = (
    dict.fromkeys(("m", "metre", "meter", "metres", "meters"), _UNITS[9001])
    | dict.fromkeys(("ft", "foot", "feet"), _UNITS[9002])
    | dict.fromkeys(("us survey foot", "ftus", "us-ft"), _UNITS[9003])
)


def open_tiff(path: Path) -> Raster:
    raster = open_image(path)
    if find_spec("tifffile") is None and not _mentions_a_map(path):
        return raster
    with opened(path) as tiff:
        codes = library("tifffile", "A GeoTIFF").TIFF.GEO_KEYS.__members__
        return mended(_with_tags(raster, tiff.pages.first, codes), path, tiff)


def spans_of(shape: tuple[int, int]) -> list[Window]:
    """The windows that `write_geotiff` takes, in its order: runs of tiles, from the north."""
    rows, cols = shape
    return [
        Window(max(row_stop - TILE, 0), row_stop, col_start, min(col_start + 16 * TILE, cols))
        for row_stop in range(rows, 0, -TILE)
        for col_start in range(0, cols, 16 * TILE)
    ]


def packed(span: Heights, position: MapPosition) -> list[bytes]:
    """The compressed tiles of one span. This is most of the work, and any process can do it."""
    no_data, tiles = _no_data(position), []
    for col_start in range(0, span.shape[1], TILE):
        metres = span[::-1, col_start : col_start + TILE].astype(np.float64)
        tile = (metres / position.height_unit).astype(np.float32)
        # Ground that was graded to the very value must not become a hole.
        tile[tile == no_data] = np.nextafter(no_data, np.float32(np.inf))
        tile[np.isnan(tile)] = no_data
        tiles.append(zlib.compress(np.pad(tile, [(0, TILE - n) for n in tile.shape]).data, 1))
    return tiles


def write_geotiff(
    path: Path, shape: tuple[int, int], position: MapPosition, spans: Iterable[list[bytes]]
) -> None:
    """Write float32, given each of `spans_of(shape)` as `packed`, one at a time."""
    keys = _keys_of(position)
    # Any other unit came from a vertical CRS, which the keys still name.
    unit = next(
        (name for name, size in _UNIT_NAMES.items() if _same(size, position.height_unit)), ""
    )
    tags = [
        *_placement_tags(position.flipped(shape[0]), keys),
        *_key_tags(keys),
        (_METADATA, "s", 0, f"{_OWN_METADATA}{unit}</Item></GDALMetadata>"),
        (_NO_DATA, "s", 0, repr(float(_no_data(position)))),
    ]
    library("tifffile", "A GeoTIFF").imwrite(
        path,
        (tile for span in spans for tile in span),
        shape=shape,
        dtype=np.float32,
        tile=(TILE, TILE),
        photometric="minisblack",
        compression="zlib",
        bigtiff=shape[0] * shape[1] > 9e8,
        metadata=None,
        extratags=tags,
    )


def is_own_geotiff(path: Path) -> bool:
    """Whether it has the tags of `write_geotiff`, and ends where that left off."""
    try:
        with opened(path) as tiff:
            page = tiff.pages.first
            end = page.dataoffsets[-1] + page.databytecounts[-1]
            marked = str(page.tags.valueof(_METADATA)).startswith(_OWN_METADATA)
            return marked and page.software == "tifffile.py" and end == path.stat().st_size
    except EarthworksError:  # what cannot be read proves nothing
        return False


def _no_data(position: MapPosition) -> np.float32:
    return np.float32(math.nan if position.no_data is None else position.no_data)


def _same(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=1e-7)


def _mentions_a_map(path: Path) -> bool:
    """Whether the bytes that open a pixel scale or a matrix tag occur, to know what to ask for."""
    with path.open("rb") as file:
        start = file.read(4)
    layout = ("<" if start[:2] == b"II" else ">") + ("HHQ" if b"+" in start else "HHI")
    return any(
        holds(path, struct.pack(layout, *tag)) for tag in [(_SCALE, 12, 3), (_MATRIX, 12, 16)]
    )


def _with_tags(raster: Raster, page: Any, key_codes: Mapping[str, int]) -> Raster:
    named = page.geotiff_tags or {}
    keys = {int(key_codes[name]): value for name, value in named.items() if name in key_codes}
    items = ElementTree.fromstring(page.tags.valueof(_METADATA) or "<none/>")
    band = {item.get("role"): item.text or "" for item in items if item.get("sample") == "0"}
    no_data = page.tags.valueof(_NO_DATA)
    position = _position(page.tags, keys)
    parsed_keys(json.dumps(keys))
    height_unit = _UNITS.get(keys.get(_HEIGHT_UNIT, 0))
    height_unit = height_unit or _UNIT_NAMES.get(band.get("unittype", "").lower())
    if height_unit is None and 5700 <= keys.get(_VERTICAL, 0) < _USER_DEFINED:  # an EPSG code
        height_unit = maps.vertical_unit(f"EPSG:{keys[_VERTICAL]:d}")
    return replace(
        raster,
        no_data=float(no_data.replace(",", ".")) if no_data else None,
        position=position,
        map_unit=_UNITS.get(keys.get(_MAP_UNIT, 0)),
        height_unit=height_unit,
        scaling=(float(band.get("scale", 1)), float(band.get("offset", 0))),
        surveyed=raster.dtype.kind == "i" or (position is not None and raster.dtype != np.uint8),
    )


def _position(tags: Any, keys: Mapping[int, Any]) -> MapPosition | None:
    scale, ties, matrix = (tags.valueof(code) for code in (_SCALE, _TIE_POINTS, _MATRIX))
    if scale is not None and ties is not None:
        col, row, _, x, y = map(float, ties[:5])
        dx, dy = map(float, scale[:2])
        position = MapPosition((dx, 0.0, x - col * dx, 0.0, -dy, y + row * dy))
    elif matrix is not None:
        a, b, _, c, d, e, _, f = map(float, matrix[:8])
        position = MapPosition((a, b, c, d, e, f))
    elif ties is not None:
        raise EarthworksError("It has control points but no cell size. Warp it in a GIS first")
    else:
        return None
    if keys.get(_RASTER_TYPE) != _PIXEL_IS_POINT:
        position = position.regridded((0.5, 0.5), (1, 1))
    return replace(position, crs=_crs(keys), geo_keys=json.dumps(keys) if keys else None)


def _crs(keys: Mapping[int, Any]) -> str | None:
    geographic = keys.get(_MODEL) == 2 or not keys.keys() & {_MODEL, _PROJECTED}
    code = keys.get(_GEOGRAPHIC if geographic else _PROJECTED, 0)
    if 0 < code < _USER_DEFINED:
        unit = _UNITS.get(keys.get(_MAP_UNIT, 0))
        crs = f"EPSG:{code:d}"
        if geographic or unit is None or _same(unit, maps.linear_unit(crs)):
            return crs
        # Lidar often names a CRS in metres, and then says that its coordinates are feet.
        described = maps.crs_of(crs).to_json_dict()
        described.pop("id")
        for axis in described["coordinate_system"]["axis"]:
            axis["unit"] = {"type": "LinearUnit", "name": "unit", "conversion_factor": unit}
        return str(maps.crs_of(json.dumps(described)).to_wkt())
    for value in keys.values():
        if isinstance(value, str) and value.startswith(_ESRI):
            return value.removeprefix(_ESRI)
    return maps.WGS84 if keys.get(_MODEL) == 2 else None


def parsed_keys(geo_keys: str) -> dict[int, Any]:
    """A position's keys by their codes. ValueError or TypeError if a file cannot hold them."""
    keys = {int(code): value for code, value in dict(json.loads(geo_keys)).items()}
    for code, value in keys.items():
        numbers = np.ravel(0 if isinstance(value, str) else value).astype(float)
        short = not isinstance(value, int) or 0 <= value < 1 << 16
        if not (0 <= code < 1 << 16 and short and np.isfinite(numbers).all()):
            raise ValueError(f"GeoTIFF key {code} cannot be {value!r}")
    return keys


def _keys_of(position: MapPosition) -> dict[int, Any]:
    if position.geo_keys:
        keys = parsed_keys(position.geo_keys)
        if not _same(_UNITS.get(keys.get(_HEIGHT_UNIT, 0), 0), position.height_unit):
            keys.pop(_HEIGHT_UNIT, None)
        return keys
    if position.crs is None:
        return {_RASTER_TYPE: 1, _MAP_UNIT: 9001}
    crs = maps.crs_of(position.crs).to_2d()
    if code := crs.to_epsg():
        model, key = (2, _GEOGRAPHIC) if crs.is_geographic else (1, _PROJECTED)
        return {_MODEL: model, _RASTER_TYPE: 1, key: code}
    return {_MODEL: _USER_DEFINED, _RASTER_TYPE: 1, _CITATION: _ESRI + maps.esri_wkt(position.crs)}


def _placement_tags(position: MapPosition, keys: Mapping[int, Any]) -> list[tuple[Any, ...]]:
    if keys.get(_RASTER_TYPE) != _PIXEL_IS_POINT:
        position = position.regridded((-0.5, -0.5), (1, 1))
    a, b, c, d, e, f = position.transform
    if b == d == 0 and a > 0 > e:
        return [(_SCALE, "d", 3, (a, -e, 0)), (_TIE_POINTS, "d", 6, (0, 0, 0, c, f, 0))]
    return [(_MATRIX, "d", 16, (a, b, 0, c, d, e, 0, f, 0, 0, 0, 0, 0, 0, 0, 1))]


def _key_tags(keys: Mapping[int, Any]) -> list[tuple[Any, ...]]:
    """The three tags that hold the keys, which tifffile reads but does not write."""
    directory, texts = [1, 1, 0, len(keys)], b""
    doubles: list[float] = []
    for code, value in sorted(keys.items()):
        if isinstance(value, int):
            directory += [code, 0, 1, value]
        elif isinstance(value, str):
            text = value.encode("ascii", "replace") + b"|"
            directory += [code, _TEXTS, len(text), len(texts)]
            texts += text
        else:
            numbers = np.ravel(value).tolist()
            directory += [code, _DOUBLES, len(numbers), len(doubles)]
            doubles += numbers
    tags = (_KEYS, "H", directory), (_DOUBLES, "d", doubles), (_TEXTS, "s", texts)
    return [(code, kind, len(values), values) for code, kind, values in tags if values]
