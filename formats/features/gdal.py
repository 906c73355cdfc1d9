"""Vector files that GDAL reads, through pyogrio.

GDAL picks a driver by what a file holds, and some of its drivers fetch URLs. pyogrio cannot name
the one to use, so a file must begin as its format does, and GDAL's way to the network is barred.
"""

import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import Any, NamedTuple

from ...core.errors import EarthworksError
from ...core.geometry.rect import Rect
from ..files import damaged, holds
from ..libraries import library
from .plain import Feature
from .wkb import shaped


class Format(NamedTuple):
    name: str
    #: The only drivers that may read it.
    drivers: tuple[str, ...]
    #: How it begins.
    start: bytes
    #: How it ends. GDAL never returns from some drawings that are cut short.
    end: tuple[bytes, ...] = ()


def _xml(root: bytes) -> bytes:
    return rb"(\xef\xbb\xbf)?(\s|<\?[^>]*>|<!--((?!-->).)*-->)*<(\w+:)?(%s)[\s>/]" % root


FORMATS = {
    ".gpkg": Format("a GeoPackage", ("GPKG",), rb"SQLite format 3\0"),
    ".shp": Format("a shapefile", ("ESRI Shapefile",), rb"\0\0\x27\x0a"),
    ".fgb": Format("FlatGeobuf", ("FlatGeobuf",), rb"fgb\x03"),
    ".pbf": Format("OpenStreetMap's PBF", ("OSM",), rb"....\x0a\x09OSMHeader"),
    ".osm": Format("OpenStreetMap's XML", ("OSM",), _xml(b"osm")),
    ".dxf": Format(
        "DXF", ("DXF",), rb"AutoCAD Binary DXF|\s*(999|0\s+SECTION)\s", (b"EOF", b"ENDSEC")
    ),
    ".kml": Format("KML", ("LIBKML", "KML"), _xml(b"kml")),
    ".gpx": Format("GPX", ("GPX",), _xml(b"gpx")),
}
MOST_FEATURES = 1_000_000

#: Is told a CRS, and says in it where features are wanted. None is everywhere.
Wanted = Callable[[str], Rect | None]

#: A layer with fewer features than this is read whole.
_FEW = 2000
#: The drivers that fetch know their files by these, wherever in the start they stand.
_POINTS_ELSEWHERE = re.compile(rb"<OGR(VRT|WFS)DataSource|WFS_Capabilities|gdal_streamed_alg", re.I)
_SETTINGS = {
    # curl refuses a proxy of an unknown kind before it opens any connection.
    "GDAL_HTTP_PROXY": "barred://",
    "GDAL_HTTPS_PROXY": "barred://",
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "LIBKML_EXTERNAL_STYLE": "NO",
    "LIBKML_READ_GROUND_OVERLAY": "NO",
    "GPX_ELE_AS_25D": "YES",
    "OSM_USE_CUSTOM_INDEXING": "NO",  # which needs rising ids, and an editor's are negative
    "OGR_ARC_STEPSIZE": "2",
    "DXF_MERGE_BLOCK_GEOMETRIES": "FALSE",  # so that a block's parts keep their own layers
}
#: The hosts named in these would be reached without the proxy.
_EXEMPTIONS = ("no_proxy", "NO_PROXY")
_HARMLESS = re.compile("Measured \\(M\\) geometry|Non closed ring|non-conformant|application_id")


class Table(NamedTuple):
    """What was read of a layer."""

    features: list[Feature]
    crs: str | None
    #: How many features it has besides.
    beyond: int


class Dataset:
    """A file that has been found to be what its suffix says."""

    def __init__(self, path: Path) -> None:
        self.kind, self.stem, self._path = path.suffix.lower(), path.stem, str(path)
        self._format = FORMATS[self.kind]
        #: What the user should know, such as GDAL's warnings.
        self.notes: list[str] = []
        require_format(path)
        if self.kind == ".kml" and holds(path, b"NetworkLink>"):
            self.notes.append("It links to other files, which are never fetched")

    def layers(self) -> list[tuple[str, str]]:
        """The name of each layer that has a geometry, and its type."""
        with self._gdal() as pyogrio:
            listed = pyogrio.list_layers(self._path).tolist()
        if self.kind == ".fgb" and not listed:
            raise damaged("its header is incomplete")
        return [(name, kind) for name, kind in listed if kind]

    def restore_index(self) -> None:
        """Write the .shx that a shapefile lacks, beside it."""
        with self._gdal(SHAPE_RESTORE_SHX="YES") as pyogrio:
            pyogrio.list_layers(self._path)

    def read(self, layer: str, first: int, wanted: Wanted | None) -> Table:
        """A layer's features, numbered from `first`."""
        with self._gdal() as pyogrio:
            info = pyogrio.read_info(self._path, layer=layer)
        if info["driver"] not in self._format.drivers:
            raise _not(self._format)
        crs = info["crs"]
        if re.match(r'LOCAL_CS|ENGCRS|\w+\["Undefined', crs or ""):
            crs = None
        box = wanted(crs) if wanted and crs and not 0 <= info["features"] < _FEW else None
        most = MOST_FEATURES + 2 - first
        with self._gdal() as pyogrio:
            meta, _, shapes, columns = pyogrio.raw.read(
                self._path,
                layer=layer,
                bbox=box and tuple(box),
                max_features=most,
                datetime_as_string=True,
            )
        if len(shapes) >= most:
            raise EarthworksError(
                f"It has over {MOST_FEATURES:,} features. Choose fewer layers, or clip it in a GIS"
            )
        # Other formats may count features that have been deleted.
        if self.kind == ".fgb" and not box and len(shapes) < info["features"]:
            raise damaged(f"it has {len(shapes):,} of its {info['features']:,} features")
        names, features = [name.lower() for name in meta["fields"]], []
        rows = zip(shapes, *(column.tolist() for column in columns), strict=True)
        for number, (shape, *cells) in enumerate(rows, first):
            properties = {k: v for k, v in zip(names, cells, strict=True) if _is_filled(v)}
            if meta["encoding"] == "ISO-8859-1":
                properties = {name: _as_utf8(cell) for name, cell in properties.items()}
            bare = Feature(number, properties, layer)
            with bare.naming():
                features.append(shaped(bare, shape or b""))
        return Table(features, crs, max(info["features"] - len(features), 0) if box else 0)

    @contextmanager
    def _gdal(self, **settings: str) -> Iterator[Any]:
        with offline(**settings) as pyogrio, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                yield pyogrio
            except UnicodeError as error:
                raise EarthworksError(
                    f"Its text is not in the encoding that it names ({error}). Save it as UTF-8"
                ) from error
            except (RuntimeError, ValueError, IndexError, pyogrio._err.CPLE_BaseError) as error:
                said = str(error).replace(self._path, Path(self._path).name)
                if self.kind == ".gpkg" and holds(Path(self._path), b"tile_data BLOB"):
                    raise EarthworksError(
                        "Its features cannot be read. If it holds a raster, save that as GeoTIFF"
                    ) from error
                raise damaged(said.partition("; It might help")[0]) from error
        said_too = (str(each.message) for each in caught if each.category is RuntimeWarning)
        self.notes += [
            f"GDAL warns: {text.rstrip('.')}" for text in said_too if not _HARMLESS.search(text)
        ]


def require_format(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(1 << 16)
        file.seek(max(file.seek(0, os.SEEK_END) - 1024, 0))
        end = file.read().rstrip(b" \t\r\n\0\x1a")
    if not start:
        raise EarthworksError("The file is empty. Export or fetch it again")
    expected = FORMATS[path.suffix.lower()]
    if _POINTS_ELSEWHERE.search(start):
        raise EarthworksError("It points to data elsewhere, which is never fetched. Get the data")
    if not re.match(expected.start, start, re.DOTALL):
        raise _not(expected)
    if expected.end and not end.endswith(expected.end):
        raise damaged("its last line is missing")


@contextmanager
def offline(**more: str) -> Iterator[Any]:
    """The pyogrio module. Other add-ons may use it too, so its settings are put back after."""
    pyogrio = library("pyogrio", "A vector file other than GeoJSON")
    settings = _SETTINGS | more | {"CPL_TMPDIR": gettempdir()}
    before = {name: pyogrio.get_gdal_config_option(name) for name in settings}
    exemptions = {name: os.environ.pop(name) for name in _EXEMPTIONS if name in os.environ}
    pyogrio.set_gdal_config_options(settings)
    try:
        yield pyogrio
    finally:
        pyogrio.set_gdal_config_options(before)
        os.environ.update(exemptions)


def _not(expected: Format) -> EarthworksError:
    return EarthworksError(f"This is not {expected.name}. Give it the suffix of its real format")


def _as_utf8(cell: Any) -> Any:
    """A shapefile that names no encoding is read as Latin-1, but is as often UTF-8."""
    try:
        return cell.encode("latin-1").decode("utf-8") if isinstance(cell, str) else cell
    except UnicodeError:  # so it was Latin-1
        return cell


def _is_filled(cell: Any) -> bool:
    return cell == cell if isinstance(cell, float) else cell is not None
