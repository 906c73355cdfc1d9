"""Rasters that GDAL reads, through rasterio, and the .prj files that go with any raster.

Left to itself, GDAL opens the overviews and masks that lie beside a file or that a file names. It
does so with any of its drivers, and some of those fetch URLs. So GDAL is given a folder in its own
memory, which holds links to the file and its harmless companions and nothing else.
"""

import html
import math
import os
import re
import secrets
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import EarthworksError
from ...core.field.grid import MapPosition, Window
from ..crs import HEIGHT_UNITS, get_map_unit, parse_length_unit, shorten_crs
from ..files import explain_damage, find_companion, label_errors, read_text
from ..libraries import import_library
from .images import open_image
from .raster import Pixels, Raster, require_memory

#: The only drivers that are used, by suffix. Add none whose files can point to other data.
DRIVERS = {
    **dict.fromkeys((".tif", ".tiff"), ("GTiff",)),
    **dict.fromkeys((".bil", ".flt"), ("EHdr", "ENVI")),
    **dict.fromkeys((".dt0", ".dt1", ".dt2"), ("DTED",)),
    ".img": ("HFA", "ENVI"),
    ".dem": ("USGSDEM", "EHdr"),
    ".grd": ("GSAG", "GSBG", "GS7BG"),
    ".ter": ("Terragen", "Leveller"),
    ".bt": ("BT",),
    ".hf2": ("HF2",),
    ".sdat": ("SAGA",),
}
WORLD_FILES = (".tfw", ".tifw", ".tiffw", ".pgw", ".pngw", ".blw", ".wld")
#: The files beside a raster, with its stem, that GDAL may see.
GDAL_COMPANIONS = (*WORLD_FILES, ".hdr", ".prj", ".sgrd", ".ige")

#: The stem that every file has in GDAL's folder.
_STEM = "raster"
_SETTINGS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",
    "GDAL_CACHEMAX": 32 << 20,  # by default GDAL keeps blocks until they fill 5% of the memory
}
#: What a band's unit may say that names no length, and is no cause for doubt.
_NO_UNIT = re.compile(r"(unknown|unspecified|none|undefined|elevation|height|\W|1)?", re.IGNORECASE)


def open_with_gdal(path: Path, drivers: Sequence[str]) -> Raster:
    with open_dataset(path, drivers) as file:
        raster = _describe(file, path)
        if file.driver != "GTiff":
            return raster
        is_packed = "NBITS" in file.tags(1, ns="IMAGE_STRUCTURE") and raster.dtype.kind == "u"
        has_palette = file.colorinterp[0].name == "palette"
    if not raster.is_elevation and (is_packed or has_palette):
        # GDAL gives such a picture's indices, where OpenImageIO gives its shades of grey.
        return replace(open_image(path), position=raster.position, map_unit=raster.map_unit)
    if raster.position and raster.position.crs:
        # The vertical CRS is asked for separately. With that setting GDAL also believes the scale
        # of heights in the tie points, which older files have wrong.
        with open_dataset(path, drivers, GTIFF_REPORT_COMPD_CS="YES") as file:
            return replace(raster, position=replace(raster.position, crs=_read_crs(file)[0]))
    return raster


def find_prj(path: Path) -> Path:
    """Return the .prj file beside `path`, or the name that one would have."""
    return find_companion(path.with_suffix(".prj")) or path.with_suffix(".prj")


def read_prj(path: Path) -> tuple[str | None, float | None]:
    """Return the CRS in the .prj beside `path`, and the unit of height if that is named apart."""
    prj = find_prj(path)
    with label_errors(prj):
        if not (prj.is_file() and (text := read_text(prj).strip())):
            return None, None
        if not text.lower().startswith("projection"):
            return shorten_crs(text), None
        # This is ArcInfo's older form, which GDAL reads only as the companion of a grid.
        grid = b"ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n0\n"
        with (
            use_rasterio() as rasterio,
            _hold_in_memory(rasterio, {"a.asc": grid, "a.prj": text.encode()}) as folder,
            rasterio.open(f"{folder}/a.asc", driver="AAIGrid") as file,
        ):
            crs = _read_crs(file)[0]
        if not crs:
            raise EarthworksError("Its projection is not known. Give the crs, such as EPSG:32632")
        units = re.search(r"zunits\s+(?:(meters)|feet)", text, re.IGNORECASE)
        return crs, units and (1.0 if units[1] else HEIGHT_UNITS["ft"])


@contextmanager
def use_rasterio(
    failure: Callable[[str], Exception] = explain_damage, **settings: str
) -> Iterator[Any]:
    """Give the rasterio module, under GDAL `settings`. Its errors are raised as a `failure`."""
    rasterio = import_library("rasterio", "A GeoTIFF or other map raster")
    failures = rasterio.errors.RasterioError, rasterio._err.CPLE_BaseError
    try:
        with warnings.catch_warnings(), rasterio.Env(**_SETTINGS, **settings):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            _select_own_data(rasterio.env)
            yield rasterio
    except EarthworksError:
        raise
    except (*failures, ValueError, LookupError, ArithmeticError) as error:
        refusal = failure(re.sub(rf"(/vsi\S*/)?{_STEM}\.", "the .", str(error.__cause__ or error)))
        try:
            raise refusal from None
        finally:
            refusal.__context__ = None  # GDAL's errors cannot be pickled, as a Dask worker must


@contextmanager
def open_dataset(path: Path, drivers: Sequence[str], **settings: str) -> Iterator[Any]:
    """Give the rasterio dataset of a file, with its header, world file, .prj and .aux.xml."""
    name = _STEM + path.suffix.lower()
    wanted = {_STEM + each: path.with_suffix(each) for each in GDAL_COMPANIONS}
    wanted |= {name + each: Path(f"{path}{each}") for each in (".aux.xml", ".hdr")}
    found = {name: path} | {key: find_companion(each) for key, each in wanted.items()}
    links = {key: _make_link(file) for key, file in found.items() if file}
    with (
        use_rasterio(explain_damage, **settings) as rasterio,
        _hold_in_memory(rasterio, links) as folder,
    ):
        for driver in drivers:
            try:
                file = rasterio.open(f"/vsisparse/{folder}/{name}", driver=driver)
                break
            except rasterio.errors.RasterioIOError as error:
                if "not recognized" not in str(error):
                    raise
        else:
            lacking = " The .hdr that goes with it must lie beside it." * ("ENVI" in drivers)
            raise EarthworksError(
                f"GDAL does not find it to be {' or '.join(drivers)}.{lacking} "
                "Fetch it again, or convert it to GeoTIFF"
            )
        with file:
            if file.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
                raise EarthworksError(
                    "It or its .aux.xml points to overviews elsewhere, which are never fetched. "
                    "Remove the .aux.xml, or save it again in a GIS"
                )
            yield file


def _select_own_data(env: Any) -> None:
    """Make rasterio's wheel use the PROJ and GDAL data that it ships, as the other wheels do.

    rasterio prefers the folders that PostGIS, QGIS and others name in PROJ_LIB, PROJ_DATA and
    GDAL_DATA, and looks again in each `Env`. Data for another version leaves a file with no CRS.
    """
    if folder := env.PROJDataFinder().search_wheel():
        env.set_proj_data_search_path(folder)
    if folder := env.GDALDataFinder().search_wheel():
        env.set_gdal_config("GDAL_DATA", folder)


def _make_link(path: Path) -> bytes:
    """Return the XML that GDAL's /vsisparse/ reads as a file with the same bytes as `path`."""
    with label_errors(path), path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
    return os.fsencode(
        f"<VSISparseFile><Length>{size}</Length><SubfileRegion>"
        f"<Filename>{html.escape(str(path.absolute()), quote=False)}</Filename>"
        f"<RegionLength>{size}</RegionLength></SubfileRegion></VSISparseFile>"
    )


@contextmanager
def _hold_in_memory(rasterio: Any, files: Mapping[str, bytes]) -> Iterator[str]:
    """Give the name of a folder in GDAL's memory that holds some files."""
    folder = secrets.token_hex()
    with ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(rasterio.MemoryFile(content, folder, name))
        yield f"/vsimem/{folder}"


def _describe(file: Any, path: Path) -> Raster:
    if "complex" in file.dtypes[0]:
        raise EarthworksError("Its samples are complex numbers. Give a file of heights")
    require_memory(file.block_shapes[0])
    dtype, position = np.dtype(file.dtypes[0]), _read_position(file)
    crs, map_unit = _read_crs(file)
    size = math.prod(file.shape) * file.count * dtype.itemsize
    if file.driver in ("EHdr", "ENVI") and path.stat().st_size < size:  # GDAL would pad with zeros
        raise explain_damage(f"its header promises {size:,} bytes")
    colours = [each.name for each in file.colorinterp]
    is_picture = file.count > 2 and (colours[0] == "red" or dtype == np.uint8)
    bands = [1, 2, 3] if is_picture else [1]
    notes: tuple[str, ...] = ()
    if file.count > len(bands) + ("alpha" in colours):
        notes = (f"It has {file.count} bands. The first is taken as the heights",)
    if has_alpha := "alpha" in colours[1:]:
        bands.append(colours.index("alpha") + 1)
    flags = [each.name for each in file.mask_flag_enums[0]]
    mask = path if flags == ["per_dataset"] else find_companion(Path(f"{path}.msk"))
    unit = parse_length_unit(named := (file.units[0] or "").strip())
    if not (unit or _NO_UNIT.fullmatch(named)):
        notes += (f"Its unit of height, {named[:40]!r}, is not known. Check the heights",)
    return Raster(
        file.shape,
        dtype,
        partial(_read_pixels, path, file.driver, bands, mask),
        seekable=file.block_shapes[0] != file.shape,
        alpha=-1 if mask or has_alpha else None,
        no_data=file.nodata,
        has_fillers=file.driver not in DRIVERS[".ter"],  # those formats use every value
        position=position and replace(position, crs=crs),
        map_unit=map_unit,
        height_unit=unit,
        scaling=(file.scales[0], file.offsets[0]),
        is_elevation=dtype.kind == "i" or (position is not None and dtype != np.uint8),
        notes=notes,
    )


def _read_position(file: Any) -> MapPosition | None:
    if file.transform.is_identity and file.driver not in DRIVERS[".ter"]:
        if file.gcps[0]:
            raise EarthworksError("It has control points but no cell size. Warp it in a GIS first")
        return None
    corner = MapPosition(tuple(file.transform)[:6])
    if file.driver == "Terragen":  # GDAL gives the north row first, but says that it is the south
        return corner.flip(file.height)
    return corner.regrid((0.5, 0.5), (1, 1))


def _read_crs(file: Any) -> tuple[str | None, float | None]:
    """Return the CRS; or for a site's own grid, which lies nowhere on Earth, None and its unit."""
    if not file.crs:
        return None, None
    wkt = file.crs.to_wkt(version="WKT2_2019")
    if "ENGCRS[" not in wkt:
        return shorten_crs(wkt), None
    unit = get_map_unit(wkt)
    return None, unit if math.isfinite(unit) and 'LENGTHUNIT["unknown"' not in wkt else None


def _read_pixels(
    path: Path, driver: str, bands: list[int], mask: Path | None, window: Window
) -> Pixels:
    """Read some bands. A `mask`, in the file itself or in another, becomes a last channel."""
    part = window[:2], window[2:]
    with open_dataset(path, [driver]) as file:
        planes, shape = list(file.read(bands, window=part)), file.shape
        if mask == path:
            planes.append(file.read_masks(1, window=part) > 0)
    if mask and mask != path:
        with label_errors(mask), open_dataset(mask, ["GTiff"]) as file:
            if file.shape != shape:
                raise EarthworksError("It is the mask of a file of another size. Remove it")
            planes.append(file.read(1, window=part) > 0)
    return np.stack(planes, axis=2) if len(planes) > 1 else np.asarray(planes[0][..., None])
