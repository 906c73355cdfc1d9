"""Vector files that GDAL reads, through pyogrio, without letting a file reach the network.

GDAL picks a driver by what a file holds, and pyogrio cannot name the one to use. So there are three
guards. A file must begin as its format does, and may not have the marks by which a driver that
fetches URLs would claim it. Every driver that can follow a link from within a file is told not to.
And GDAL is given a proxy that does not work, which stops anything else.
"""

import os
import re
import shutil
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from typing import Any, NamedTuple

from ...core.errors import EarthworksError
from ...core.geometry.region import Rect
from ..files import contains_bytes, explain_damage, find_companion, make_printable, read_start
from ..libraries import import_library
from .features import MOST_FEATURES, Feature, FeatureFile, add_wkb
from .osm_copies import sort_osm


class VectorFormat(NamedTuple):
    name: str
    #: The only drivers that may read the format.
    drivers: tuple[str, ...]
    #: A pattern for a file's first bytes.
    start: bytes


def _match_xml(root: bytes) -> bytes:
    return rb"(\xef\xbb\xbf)?(\s|<\?[^>]*>|<!--((?!-->).)*-->)*<(\w+:)?(%s)[\s>/]" % root


#: By suffix. Of an archive that has several formats, the first of these is read.
FORMATS = {
    ".gpkg": VectorFormat("a GeoPackage", ("GPKG",), rb"SQLite format 3\0"),
    ".shp": VectorFormat("a shapefile", ("ESRI Shapefile",), rb"\0\0\x27\x0a"),
    ".fgb": VectorFormat("FlatGeobuf", ("FlatGeobuf",), rb"fgb\x03"),
    ".pbf": VectorFormat("OpenStreetMap's PBF", ("OSM",), rb"....\x0a\x09OSMHeader"),
    ".osm": VectorFormat("OpenStreetMap's XML", ("OSM",), _match_xml(b"osm")),
    ".kml": VectorFormat("KML", ("LIBKML", "KML"), _match_xml(b"kml")),
    ".gpx": VectorFormat("GPX", ("GPX",), _match_xml(b"gpx")),
}
SHAPEFILE_COMPANIONS = (".shx", ".dbf", ".prj", ".cpg")

#: Is given a layer's CRS, and returns the bounds in which features are wanted, or None for all.
Wanted = Callable[[str], Rect | None]

#: A layer with fewer features than this is read whole.
_FEW_FEATURES = 2000
#: The drivers that fetch know their files by these marks, wherever near the start they stand.
_POINTS_ELSEWHERE = re.compile(rb"<OGR(VRT|WFS)DataSource|WFS_Capabilities|gdal_streamed_alg", re.I)
_OFFLINE_SETTINGS = {
    "CPL_VSIL_CURL_ALLOWED_FILENAME": "none",
    "LIBKML_EXTERNAL_STYLE": "NO",
    "LIBKML_READ_GROUND_OVERLAY": "NO",
    "OGR_SQLITE_STATIC_VIRTUAL_OGR": "NO",  # a GeoPackage's tables that are kept elsewhere
    # The GML driver claims any XML that mentions GML. Versions differ in the option's name.
    "GML_DOWNLOAD_SCHEMA": "NO",
    "GML_DOWNLOAD_WFS_SCHEMA": "NO",
    "GML_SKIP_RESOLVE_ELEMS": "ALL",
    # curl refuses a proxy of an unknown kind before it opens any connection.
    "GDAL_HTTP_PROXY": "barred://",
    "GDAL_HTTPS_PROXY": "barred://",
}
_READING_SETTINGS = {
    "GPX_ELE_AS_25D": "YES",
    "OSM_USE_CUSTOM_INDEXING": "NO",  # that index needs rising ids, and an editor's are negative
    "OGR_ARC_STEPSIZE": "2",
}
_HARMLESS = re.compile(
    r"Measured \(M\) geometry|Non closed ring|non-conformant|application_id|organizePolygons"
)


class Dataset:
    """A file that has been checked against its format, and made fit for GDAL to open."""

    def __init__(self, path: Path, spare: Path) -> None:
        """`spare` is a temporary path, with no suffix, at which a mended copy may be written."""
        self.title, self.suffix = make_printable(path.stem), path.suffix.lower()
        self._format, self.spare = FORMATS[self.suffix], spare
        #: What the user should know, such as GDAL's warnings.
        self.notes: list[str] = []
        #: The file that GDAL opens: the user's own, or a copy.
        self.path = path = path.absolute()
        copy = spare.with_suffix(self.suffix)
        self._require_format()
        # pyogrio takes only UTF-8, and reads a path as a URL, in which some marks have a meaning.
        is_reachable = not re.search("[!?;\t\r\n\ud800-\udfff]", str(path))
        lacks_index = self.suffix == ".shp" and not find_companion(path.with_suffix(".shx"))
        if self.suffix == ".shp":
            _require_whole_shapefile(path)
        if lacks_index or not is_reachable:
            self.path = _copy_with_companions(path, copy)
        if lacks_index:
            with self._use_gdal(SHAPE_RESTORE_SHX="YES") as pyogrio:
                pyogrio.list_layers(str(self.path))
        if self.suffix == ".osm":
            self.path = sort_osm(self.path, copy)
        if self.suffix == ".kml" and contains_bytes(path, b"NetworkLink>"):
            self.notes.append("It links to other files, which are never fetched")

    def list_layers(self) -> list[tuple[str, str]]:
        """Return the name and the type of geometry of each layer that has a geometry."""
        with self._use_gdal() as pyogrio:
            listed = pyogrio.list_layers(str(self.path)).tolist()
        if self.suffix == ".fgb" and not listed:
            raise explain_damage("its header is incomplete")
        return [(name, kind) for name, kind in listed if kind]

    def name_layer(self, layer: str) -> str:
        """Return the user's name for a layer, where GDAL's may be the name of a temporary copy."""
        return self.title if layer == self.path.stem else layer

    def read(self, layer: str, first: int, wanted: Wanted | None, **settings: str) -> FeatureFile:
        """Read one layer under some of GDAL's `settings`, and number its features from `first`."""
        with self._use_gdal(**settings) as pyogrio:
            info = pyogrio.read_info(str(self.path), layer=layer)
        if info["driver"] not in self._format.drivers:
            raise self._explain_wrong_format()
        crs, count = info["crs"], info["features"]  # the count is -1 if it is not known
        if re.match(r'LOCAL_CS|ENGCRS|\w+\["Undefined', crs or ""):
            crs = None
        box = wanted(crs) if wanted and crs and not 0 <= count < _FEW_FEATURES else None
        too_many = MOST_FEATURES + 2 - first
        with self._use_gdal(**settings) as pyogrio:
            meta, _, shapes, columns = pyogrio.raw.read(
                str(self.path),
                layer=layer,
                bbox=box and tuple(box),
                max_features=too_many,
                datetime_as_string=True,
            )
        if len(shapes) >= too_many:
            raise EarthworksError(
                f"It has over {MOST_FEATURES:,} features. Choose fewer layers, or clip it in a GIS"
            )
        # Only FlatGeobuf's count can be held to. Other formats may count deleted features.
        if self.suffix == ".fgb" and not box and len(shapes) < count:
            raise explain_damage(f"it has {len(shapes):,} of its {count:,} features")
        names = [name.lower() for name in meta["fields"]]
        title = self.name_layer(layer)
        features = []
        rows = zip(shapes, *(column.tolist() for column in columns), strict=True)
        for number, (wkb, *cells) in enumerate(rows, first):
            properties = {k: v for k, v in zip(names, cells, strict=True) if _is_filled(v)}
            if meta["encoding"] == "ISO-8859-1":
                properties = {name: _restore_utf8(cell) for name, cell in properties.items()}
            bare = Feature(number, properties, title)
            with bare.label_errors():
                features.append(add_wkb(bare, wkb or b""))
        unread = max(count - len(features), 0) if box else 0
        return FeatureFile(features, crs, self.suffix, unread=unread)

    def _require_format(self) -> None:
        start = read_start(self.path, 1 << 16)
        if _POINTS_ELSEWHERE.search(start):
            raise EarthworksError(
                "It points to data elsewhere, which is never fetched. Get the data"
            )
        if not re.match(self._format.start, start, re.DOTALL):
            raise self._explain_wrong_format()

    def _explain_wrong_format(self) -> EarthworksError:
        name = self._format.name
        return EarthworksError(f"This is not {name}. Give it the suffix of its real format")

    @contextmanager
    def _use_gdal(self, **settings: str) -> Iterator[Any]:
        """Give the pyogrio module. Its errors become refusals, and its warnings notes."""
        with use_pyogrio(**settings) as pyogrio, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                yield pyogrio
            except UnicodeError as error:
                raise EarthworksError(
                    f"Its text is not in the encoding that it names ({error}). Save it as UTF-8"
                ) from error
            except (RuntimeError, ValueError, IndexError, pyogrio._err.CPLE_BaseError) as error:
                if self.suffix == ".gpkg" and contains_bytes(self.path, b"tile_data BLOB"):
                    raise EarthworksError(
                        "Its features cannot be read. If it holds a raster, save that as GeoTIFF"
                    ) from error
                said = str(error).replace(str(self.path), self.path.name)
                raise explain_damage(said.partition("; It might help")[0]) from error
        warned = (str(each.message) for each in caught if each.category is RuntimeWarning)
        self.notes += [f"GDAL warns: {it.rstrip('.')}" for it in warned if not _HARMLESS.search(it)]


@contextmanager
def use_pyogrio(**more: str) -> Iterator[Any]:
    """Give the pyogrio module, offline. Other add-ons may use it, so its settings are restored."""
    pyogrio = import_library("pyogrio", "A vector file other than GeoJSON")
    settings = _OFFLINE_SETTINGS | _READING_SETTINGS | more | {"CPL_TMPDIR": gettempdir()}
    before = {name: pyogrio.get_gdal_config_option(name) for name in settings}
    pyogrio.set_gdal_config_options(settings)
    try:
        with _exempt_no_host():
            yield pyogrio
    finally:
        pyogrio.set_gdal_config_options(before)


@contextmanager
def _exempt_no_host() -> Iterator[None]:
    """Hide the user's `no_proxy` from curl, which would go round the proxy for the hosts in it.

    GDAL has no setting for that. `os.environ` is left alone, so Python's own clients see no change.
    """
    before = os.environ.get("no_proxy")
    if not (before or os.environ.get("NO_PROXY")):  # curl looks for the lower case first
        yield
        return
    os.putenv("no_proxy", "none.invalid")
    try:
        yield
    finally:
        if before is None:
            os.unsetenv("no_proxy")
        else:
            os.putenv("no_proxy", before)


def _copy_with_companions(path: Path, copy: Path) -> Path:
    shutil.copyfile(path, copy)
    for suffix in SHAPEFILE_COMPANIONS if copy.suffix == ".shp" else ():
        if found := find_companion(path.with_suffix(suffix)):
            shutil.copyfile(found, copy.with_suffix(suffix))
    return copy


def _require_whole_shapefile(path: Path) -> None:
    """GDAL silently leaves out a shape that is cut off, and a .dbf whose header is."""
    header = read_start(path, 100)
    if len(header) < 100 or 2 * int.from_bytes(header[24:28], "big") > path.stat().st_size:
        raise explain_damage("it is shorter than it says")
    if table := find_companion(path.with_suffix(".dbf")):
        with table.open("rb") as file:
            count, start, size = struct.unpack("<4xIHH", file.read(12).ljust(12, b"\xff"))
        if start + count * size > table.stat().st_size:
            raise explain_damage("its .dbf is shorter than it says")


def _restore_utf8(cell: Any) -> Any:
    """GDAL reads a shapefile that names no encoding as Latin-1, but it is as often UTF-8."""
    try:
        return cell.encode("latin-1").decode("utf-8") if isinstance(cell, str) else cell
    except UnicodeError:  # then the text really is Latin-1
        return cell


def _is_filled(cell: Any) -> bool:
    return cell == cell if isinstance(cell, float) else cell is not None  # an empty number is NaN
