"""Rasters that GDAL reads, through rasterio. GDAL sees only the files that it is handed.

Left to itself it opens the overviews and masks that lie beside a file, or that a file names, with
any of its drivers, some of which fetch URLs. So it works in a folder in its own memory, which holds
links to the file and its harmless companions, and nothing else.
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
from ...core.field.grid import Window
from ...core.field.map_position import MapPosition
from ..files import beside, damaged, naming
from ..geo import maps
from ..libraries import library
from .images import open_image
from .raster import Pixels, Raster, require_room

#: The only drivers that are used, by suffix. None of these formats can point to other data.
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
_COMPANIONS = (*WORLD_FILES, ".hdr", ".prj", ".sgrd", ".ige")
_STEM = "raster"
_SETTINGS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "TRUE",
    "GDAL_CACHEMAX": 32 << 20,  # or it keeps blocks until they fill a twentieth of the memory
}
_UNITS = {
    "m|met(er|re)s?": maps.HEIGHT_UNITS["m"],
    "ft|foot|feet": maps.HEIGHT_UNITS["ft"],
    "us survey f(oo|ee)t|ftus|us-ft|foot_us": maps.HEIGHT_UNITS["us-ft"],
    "cm|centimet(er|re)s?": 0.01,
    "mm|millimet(er|re)s?": 0.001,
}


@contextmanager
def using(failure: Callable[[str], Exception] = damaged, **settings: str) -> Iterator[Any]:
    """The rasterio module. What goes wrong with it within is raised as a `failure`."""
    rasterio = library("rasterio", "A GeoTIFF or other map raster")
    failures = rasterio.errors.RasterioError, rasterio._err.CPLE_BaseError
    try:
        with warnings.catch_warnings(), rasterio.Env(**_SETTINGS, **settings):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            _use_own_data(rasterio.env)
            yield rasterio
    except EarthworksError:
        raise
    except (*failures, ValueError, LookupError, ArithmeticError) as error:
        refusal = failure(re.sub(rf"(/vsi\S*/)?{_STEM}\.", "the .", str(error.__cause__ or error)))
        try:
            raise refusal from None
        finally:
            refusal.__context__ = None  # GDAL's errors cannot be sent back from a worker


def _use_own_data(env: Any) -> None:
    """Keep rasterio's wheel to the data that it ships, as those of pyproj and pyogrio keep.

    It prefers the folders that PostGIS, QGIS and others name in PROJ_LIB, PROJ_DATA and GDAL_DATA.
    Those are for other versions, and with them a file has no CRS. Each `Env` reads them anew.
    """
    if folder := env.PROJDataFinder().search_wheel():
        env.set_proj_data_search_path(folder)
    if folder := env.GDALDataFinder().search_wheel():
        env.set_gdal_config("GDAL_DATA", folder)


@contextmanager
def opened(path: Path, drivers: Sequence[str], **settings: str) -> Iterator[Any]:
    """A rasterio dataset of a file, with its header, world file, .prj and .aux.xml."""
    name = _STEM + path.suffix.lower()
    wanted = {_STEM + each: path.with_suffix(each) for each in _COMPANIONS}
    wanted |= {name + each: Path(f"{path}{each}") for each in (".aux.xml", ".hdr")}
    found = {name: path} | {key: file for key, each in wanted.items() if (file := beside(each))}
    links = {key: _link_to(file) for key, file in found.items()}
    with using(damaged, **settings) as rasterio, _in_memory(rasterio, links) as folder:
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


def _link_to(path: Path) -> bytes:
    """What GDAL's /vsisparse/ takes for a file with the same bytes."""
    with naming(path), path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
    return os.fsencode(
        f"<VSISparseFile><Length>{size}</Length><SubfileRegion>"
        f"<Filename>{html.escape(str(path.absolute()), quote=False)}</Filename>"
        f"<RegionLength>{size}</RegionLength></SubfileRegion></VSISparseFile>"
    )


@contextmanager
def _in_memory(rasterio: Any, files: Mapping[str, bytes]) -> Iterator[str]:
    folder = secrets.token_hex()
    with ExitStack() as stack:
        for name, content in files.items():
            stack.enter_context(rasterio.MemoryFile(content, folder, name))
        yield f"/vsimem/{folder}"


def crs_in(driver: str, files: Mapping[str, bytes]) -> str | None:
    """The CRS that GDAL finds in the first of some files, which are given by name."""
    with (
        using(GTIFF_REPORT_COMPD_CS="YES") as rasterio,
        _in_memory(rasterio, files) as folder,
        rasterio.open(f"{folder}/{next(iter(files))}", driver=driver) as file,
    ):
        return _map_of(file)[0]


def open_mapped(path: Path, drivers: Sequence[str]) -> Raster:
    with opened(path, drivers) as file:
        if "complex" in file.dtypes[0]:
            raise EarthworksError("Its samples are complex numbers. Give a file of heights")
        require_room(file.block_shapes[0])
        dtype, position, (crs, map_unit) = np.dtype(file.dtypes[0]), _position(file), _map_of(file)
        # GDAL would pad these with zeros.
        size = math.prod(file.shape) * file.count * dtype.itemsize
        if file.driver in ("EHdr", "ENVI") and path.stat().st_size < size:
            raise damaged(f"its header promises {size:,} bytes")
        colours = [each.name for each in file.colorinterp]
        picture = file.count > 2 and (colours[0] == "red" or dtype == np.uint8)
        bands = [1, 2, 3] if picture else [1]
        notes: tuple[str, ...] = ()
        if file.count > len(bands) + ("alpha" in colours):
            notes = (f"It has {file.count} bands. The first is taken as the heights",)
        bands += [colours.index("alpha") + 1] if "alpha" in colours[1:] else []
        flags = [each.name for each in file.mask_flag_enums[0]]
        mask = path if flags == ["per_dataset"] else beside(Path(f"{path}.msk"))
        unit = (file.units[0] or "").lower()
        landscape = file.driver in DRIVERS[".ter"]
        raster = Raster(
            file.shape,
            dtype,
            partial(_pixels, path, file.driver, bands, mask),
            seekable=file.block_shapes[0] != file.shape,
            alpha=-1 if mask or len(bands) % 2 == 0 else None,
            no_data=file.nodata,
            has_fillers=not landscape,
            position=position and replace(position, crs=crs),
            map_unit=map_unit,
            height_unit=next((_UNITS[each] for each in _UNITS if re.fullmatch(each, unit)), None),
            scaling=(file.scales[0], file.offsets[0]),
            surveyed=dtype.kind == "i" or (position is not None and dtype != np.uint8),
            notes=notes,
        )
        if file.driver != "GTiff":
            return raster
        shades = "NBITS" in file.tags(1, ns="IMAGE_STRUCTURE") and dtype.kind == "u"
    if not raster.surveyed and (shades or colours[0] == "palette"):  # GDAL gives only indices
        return replace(open_image(path), position=raster.position, map_unit=map_unit)
    if position and crs:
        # Asked at first, GDAL would also believe the scale of heights in older files' tie points.
        with opened(path, drivers, GTIFF_REPORT_COMPD_CS="YES") as file:
            return replace(raster, position=replace(position, crs=_map_of(file)[0]))
    return raster


def _position(file: Any) -> MapPosition | None:
    if file.transform.is_identity and file.driver not in DRIVERS[".ter"]:
        if file.gcps[0]:
            raise EarthworksError("It has control points but no cell size. Warp it in a GIS first")
        return None
    corner = MapPosition(tuple(file.transform)[:6])
    if file.driver == "Terragen":  # GDAL gives the north row first, but says that it is the south
        return corner.flipped(file.height)
    return corner.regridded((0.5, 0.5), (1, 1))


def _map_of(file: Any) -> tuple[str | None, float | None]:
    """The CRS, or else the metres in a unit of a site's own grid, which lies nowhere on Earth."""
    if not file.crs:
        return None, None
    wkt = file.crs.to_wkt(version="WKT2_2019")
    if "ENGCRS[" not in wkt:
        return maps.shortest(wkt), None
    unit = maps.linear_unit(wkt)
    return None, unit if math.isfinite(unit) and 'LENGTHUNIT["unknown"' not in wkt else None


def _pixels(path: Path, driver: str, bands: list[int], mask: Path | None, window: Window) -> Pixels:
    part = window[:2], window[2:]
    with opened(path, [driver]) as file:
        planes = list(file.read(bands, window=part))
        known = file.read_masks(1, window=part) if mask == path else None
        shape = file.shape
    if mask and mask != path:
        with naming(mask), opened(mask, ["GTiff"]) as file:
            if file.shape != shape:
                raise EarthworksError("It is the mask of a file of another size. Remove it")
            known = file.read(1, window=part)
    if known is not None:
        planes.append(known > 0)
    return np.stack(planes, axis=2) if len(planes) > 1 else np.asarray(planes[0][..., None])
