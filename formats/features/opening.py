"""From a path to files that GDAL can open: unpacked, mended, and under names that it takes."""

import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from ...core.errors import EarthworksError
from ..files import beside, damaged, printable
from . import osm
from .gdal import FORMATS, Dataset, require_format

ARCHIVES = (".zip", ".kmz")
#: A shapefile is several files. The first stands for them all.
SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")

_LARGEST_UNPACKED = 4 << 30
_BROKEN = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError


@contextmanager
def opened(path: Path) -> Iterator[list[tuple[str, Path]]]:
    """The vector files at a path, each with its name. Copies last as long as the block."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        if path.suffix.lower() in ARCHIVES:
            files = _unpacked(path, folder)
        else:
            files = [(printable(path.stem), _reachable(path.absolute(), folder))]
        for index, (title, file) in enumerate(files):
            if file.suffix.lower() == ".shp":
                files[index] = title, _whole_shapefile(file, folder / f"mended{index}.shp")
            elif file.suffix.lower() == ".osm":
                require_format(file)
                files[index] = title, osm.in_order(file, folder / f"sorted{index}.osm")
        yield files


@contextmanager
def _archive(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except _BROKEN as error:
        raise damaged(error) from error


def _members(archive: zipfile.ZipFile) -> list[PureWindowsPath]:
    """Those of the best format, since a download may have the same map in several."""
    # macOS adds a hidden twin of each file.
    paths = [each for each in map(PureWindowsPath, archive.namelist()) if each.name[:1] != "."]
    kinds = ([each for each in paths if each.suffix.lower() == kind] for kind in FORMATS)
    return next(filter(None, kinds), [each for each in paths if each.suffix.lower() == ".geojson"])


def _unpacked(path: Path, folder: Path) -> list[tuple[str, Path]]:
    with _archive(path) as archive:
        if not (members := _members(archive)):
            raise EarthworksError(f"It holds no vector file. They end in {', '.join(FORMATS)}")
        entries = {PureWindowsPath(each.filename): each for each in archive.infolist()}
        # Each goes by a number, so that no name in the archive says where it is written.
        wanted = {
            folder / f"{index}{suffix}": entries[member.with_suffix(suffix)]
            for index, member in enumerate(members)
            for suffix in _suffixes(member.suffix)
            if member.with_suffix(suffix) in entries
        }
        if sum(entry.file_size for entry in wanted.values()) > _LARGEST_UNPACKED:
            raise EarthworksError("It unpacks to over the limit of 4 GB. Unpack it first")
        for target, entry in wanted.items():
            with archive.open(entry) as packed, target.open("wb") as file:
                shutil.copyfileobj(packed, file)
    return [(each.stem, folder / f"{k}{each.suffix.lower()}") for k, each in enumerate(members)]


def _suffixes(suffix: str) -> tuple[str, ...]:
    return SHAPEFILE if suffix.lower() == ".shp" else (suffix.lower(),)


def _reachable(path: Path, folder: Path) -> Path:
    """pyogrio takes only UTF-8, and reads a path as a URL, in which some marks have a meaning."""
    text = str(path)
    if printable(text) == text and not any(mark in text for mark in "!?;\t\r\n"):
        return path
    return _copied(path, folder / f"0{path.suffix.lower()}")


def _copied(path: Path, copy: Path) -> Path:
    shutil.copyfile(path, copy)
    for suffix in _suffixes(path.suffix)[1:]:
        if found := beside(path.with_suffix(suffix)):
            shutil.copyfile(found, copy.with_suffix(suffix))
    return copy


def _whole_shapefile(path: Path, copy: Path) -> Path:
    """GDAL gives no shape for a record that is cut off, and opens nothing without the index."""
    require_format(path)
    with path.open("rb") as file:
        heading = file.read(100)
    if len(heading) < 100 or 2 * int.from_bytes(heading[24:28], "big") > path.stat().st_size:
        raise damaged("it is shorter than it says")
    if table := beside(path.with_suffix(".dbf")):
        _require_whole_table(table)
    if beside(path.with_suffix(".shx")):
        return path
    Dataset(_copied(path, copy)).restore_index()
    return copy


def _require_whole_table(path: Path) -> None:
    """GDAL passes over a .dbf whose header is cut off, and with it every name and height."""
    with path.open("rb") as file:
        count, start, size = struct.unpack("<4xIHH", file.read(12).ljust(12, b"\xff"))
    if start + count * size > path.stat().st_size:
        raise damaged("its .dbf is shorter than it says")
