"""Lidar, as LAS or LAZ: its ground returns, thinned while the file streams past."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Flags, Floats
from ...core.checks import as_cell_size
from ...core.errors import EarthworksError
from ...core.fitting.clouds import find_ground, thin_cloud
from ...core.fitting.scatter import MOST_SAMPLES, Scatter, cover_with_cells
from ...core.geometry.meshes import flag_outliers
from ...core.geometry.region import Rect
from ...core.progress import report
from ..crs import HEIGHT_UNITS, find_height_unit, fits_globe, is_in_degrees, parse_crs
from ..files import explain_damage, read_start
from ..libraries import import_library
from ..rasters.gdal import read_prj
from ..rasters.raster import Hints
from .survey import SurveyFile, measure_unit_ratio, name_stated_crs, settle_map

LIDAR_SUFFIXES = (".las", ".laz")

#: The standard's classes for ground, its key points, water and paving.
_GROUND = (2, 8, 9, 11)
#: Its classes for plants, buildings, noise, wires, masts and bridges.
_NOT_GROUND = (3, 4, 5, 6, 7, 13, 14, 15, 16, 17, 18)
#: The record that has a file's map as text. Older files use GeoTIFF's keys: three for a CRS, and
#: two for the units of the plan and of heights.
_WKT_RECORD = 2112
_GEOGRAPHIC_KEY, _PROJECTED_KEY, _VERTICAL_KEY, _UNIT_KEYS = 2048, 3072, 4096, (3076, 4099)
#: The keys' values that are EPSG's codes. Vertical ones below this range name only a datum.
_EPSG_CODES, _VERTICAL_CODES = range(1024, 32767), range(5200, 32767)
#: The metres in a unit, by its EPSG code.
_UNITS = {9001: 1.0, 9002: HEIGHT_UNITS["ft"], 9003: HEIGHT_UNITS["us-ft"]}
_POINTS_AT_ONCE = 500_000
#: With no cell size given, all tiles together are thinned to at most this many points, and no
#: closer than this many metres.
_MOST_POINTS, _CLOSEST = 2_000_000, 1 / 32


def read_lidar(path: Path, hints: Hints, tiles: int) -> SurveyFile:
    """Read a file that is one of so many `tiles`, which share the memory. It may have no ground."""
    with _open(path) as file:
        header = file.header
    survey = _read_map(path, header, hints)
    to_map = measure_unit_ratio(survey, hints)
    ends = Scatter(np.array([header.mins, header.maxs]) * to_map)
    to_metres = settle_map(survey._replace(scatter=ends), hints).measure_scale()

    cell = None if hints.cell_size is None else as_cell_size(hints.cell_size)
    side = min(cell) / 2 if cell else _CLOSEST
    most = max((MOST_SAMPLES if cell else _MOST_POINTS) // tiles, 100)
    stream, classes = partial(_stream, path, to_map * to_metres, cell), set[int]()
    points = thin_cloud(stream(partial(_flag_ground, seen=classes)), side, most)
    if _GROUND[0] not in classes:
        points = thin_cloud(stream(_flag_possible_ground), side, most, lowest=True)
        points = points[find_ground(points)]
        note = "No point is classed as ground, so the ground was found by its shape"
        survey = survey._replace(notes=(*survey.notes, note))
    return survey._replace(scatter=Scatter(points / to_metres), is_filtered=True)


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    """Give laspy's reader. Its errors, and those of its decompressor, become refusals."""
    start = read_start(path, 105)
    if not start.startswith(b"LASF"):
        raise EarthworksError("This is not LAS or LAZ. Give it the suffix of its real format")
    if start[-1] & 0x80:  # the top bit of the points' format marks them as compressed
        import_library("lazrs", "A LAZ file")
    laspy = import_library("laspy", "A lidar file")
    try:
        with laspy.open(path) as file:
            header = file.header
            size = header.offset_to_point_data + header.point_count * header.point_format.size
            if not header.are_points_compressed and size > path.stat().st_size:
                raise explain_damage("it is shorter than it says")
            yield file
    except EarthworksError:
        raise
    except (laspy.LaspyException, RuntimeError, ValueError, OverflowError, struct.error) as error:
        raise explain_damage(error) from error


def _read_map(path: Path, header: Any, hints: Hints) -> SurveyFile:
    """Return what a file's records, or else its .prj, say of its CRS and its units."""
    records = [*header.vlrs, *(header.evlrs or ())]
    keys = {key.id: key.value_offset for it in records for key in getattr(it, "geo_keys", ())}
    map_unit, height_unit = (_UNITS.get(keys.get(key, 0)) for key in _UNIT_KEYS)
    if hints.crs:
        return SurveyFile(Scatter(), None, map_unit, height_unit)
    wkt = "".join(getattr(it, "string", "") for it in records if it.record_id == _WKT_RECORD)
    code = keys.get(_PROJECTED_KEY) or keys.get(_GEOGRAPHIC_KEY, 0)
    notes: tuple[str, ...] = ()
    if "[" in wkt:
        crs, notes = name_stated_crs(wkt)
    elif code in _EPSG_CODES:
        crs, notes = name_stated_crs(f"EPSG:{code}")
    else:
        crs, named = read_prj(path)
        height_unit = height_unit or named
    if is_in_degrees(crs) and not fits_globe([header.mins[:2], header.maxs[:2]], crs=crs):
        crs = None  # it names only the datum of a projection that has no code
    if not height_unit and (vertical := keys.get(_VERTICAL_KEY, 0)) in _VERTICAL_CODES:
        height_unit = find_height_unit(name_stated_crs(f"EPSG:{vertical}")[0])
    if not height_unit and map_unit and not (crs and parse_crs(crs).is_vertical):
        height_unit = map_unit
    return SurveyFile(Scatter(), crs, map_unit, height_unit, notes)


def _flag_ground(chunk: Any, seen: set[int]) -> Flags:
    """Flag the returns that are classed as ground, and add their classes to those `seen`."""
    classes = np.asarray(chunk.classification)
    seen.update(np.flatnonzero(np.bincount(classes)).tolist())
    return np.isin(classes, _GROUND)


def _flag_possible_ground(chunk: Any) -> Flags:
    """A pulse that went on to a further return had not reached the ground."""
    is_last = np.asarray(chunk.return_number) >= np.asarray(chunk.number_of_returns)
    is_unnumbered = np.asarray(chunk.return_number) == 0
    return np.asarray((is_last | is_unnumbered) & ~np.isin(chunk.classification, _NOT_GROUND))


def _stream(
    path: Path, scale: Floats, cell: tuple[float, float] | None, flag: Callable[[Any], Flags]
) -> Iterator[Floats]:
    """Yield the points that a function flags, times `scale`, but for those that are withheld."""
    bounds = []
    with _open(path) as file:
        for chunk in file.chunk_iterator(_POINTS_AT_ONCE):
            report("Reading", file.points_read / file.header.point_count)
            wanted = flag(chunk) & ~np.asarray(chunk.withheld, bool)
            points = np.column_stack([np.asarray(chunk[axis])[wanted] for axis in "xyz"]) * scale
            if cell and len(points):  # too many cells are refused before the rest is read
                bounds.append(Rect.around(points[~flag_outliers(points)]))
                cover_with_cells(Rect.enclose(bounds), cell)
            yield points
