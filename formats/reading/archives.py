"""Heightmaps and tables in a zip or gzip archive, each unpacked only while it is read."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO

from ...core.arrays import Heights
from ...core.errors import EarthworksError
from ...core.field.grid import Window
from ..features.gdal import FORMATS
from ..files import FileError, damaged, naming, require_true_suffix
from .point_tables import TABLE_SUFFIXES
from .source import FILE_SUFFIXES, Hints, Source, open_file

ARCHIVE_SUFFIXES = (".zip", ".gz")

_LARGEST = 1 << 30
_BROKEN = zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, UnicodeError
#: Beside a survey, these are previews, or the same heights again in a poorer form.
_LESSER = (".png", ".raw", ".xyz")
#: Only the first of these kinds that an archive has is read. SRTM's tiles come with layers such as
#: .num, others with a shapefile of their outline, and anything with pictures and text.
_KINDS = (
    (".hgt",),
    set(FILE_SUFFIXES) - set(_LESSER),
    (".xyz",),
    {*FORMATS, ".geojson"},
    set(TABLE_SUFFIXES) - {".txt"},
    _LESSER,
    (".txt",),
)
_PASSED_OVER = re.compile(
    r"\.|.*(read.?me|liesmich|licen[cs]e|metadat).*\.(txt|csv)$", re.IGNORECASE
)


def open_archive(path: Path, hints: Hints) -> list[Source]:
    """The heightmaps in an archive, at any depth."""
    members, tiles = members_of(path), []
    for member in members:
        with unpacked(path, member) as file:
            tile = open_file(file, hints)
        heights = partial(_heights, path, member, hints)
        shown = path / file.name if len(members) > 1 else path
        tiles.append(replace(tile, path=shown, heights=heights, seekable=False))
    return tiles


def members_of(path: Path) -> list[str]:
    """The names of the files in an archive that have its heights."""
    with naming(path), _refusing():
        require_true_suffix(path)
        names = [path.stem]
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                # macOS adds a hidden twin of each file.
                names = sorted(
                    n for n in archive.namelist() if not _PASSED_OVER.match(_plain(n).name)
                )
        for kind in _KINDS:
            if found := [each for each in names if _plain(each).suffix.lower() in kind]:
                return found
        raise EarthworksError(f"It holds no heightmap. They end in {', '.join(FILE_SUFFIXES)}")


def _plain(member: str) -> Path:
    """A member's name without its folders or drive, so that it cannot be unpacked elsewhere."""
    return Path(PureWindowsPath(member).name.replace(":", "_"))


def _heights(path: Path, member: str, hints: Hints, window: Window) -> Heights:
    with unpacked(path, member) as file:
        return open_file(file, hints).read(window)


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except _BROKEN as error:
        raise damaged(error) from error


@contextmanager
def unpacked(path: Path, member: str) -> Iterator[Path]:
    """A member as a file, with its companions beside it."""
    with naming(path), TemporaryDirectory() as folder:
        with _refusing():
            if path.suffix.lower() == ".gz":
                with gzip.open(path) as packed:
                    _copy(packed, Path(folder, _plain(member)), 0)
            else:
                stem = member.rpartition(".")[0].lower() + "."
                with zipfile.ZipFile(path) as archive:
                    for each in archive.infolist():
                        name = each.filename
                        if name.lower().startswith(stem) and not name.endswith((".ovr", "/")):
                            with archive.open(each) as file:
                                _copy(file, Path(folder, _plain(name)), each.file_size)
        try:
            yield Path(folder, _plain(member))
        except FileError as error:
            raise FileError(str(error).replace(folder, str(path))) from error


def _copy(packed: "IO[bytes] | gzip.GzipFile", path: Path, claimed: int) -> None:
    with path.open("wb") as file:
        while (size := max(claimed, file.tell())) <= _LARGEST and (data := packed.read(1 << 22)):
            file.write(data)
    if size > _LARGEST:
        raise EarthworksError(
            f"{path.name} in it has {size:,} bytes or more, over the limit of 1 GB. Unpack it first"
        )
