"""What all readers and writers share: refusals that name the file and the cause."""

import json
import mmap
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..core.arrays import Floats, Heights
from ..core.errors import EarthworksError

PathLike = str | os.PathLike[str]
#: Is told the name of a stage, how many of its steps are done, and how many there are.
Progress = Callable[[str, int, int], None]

#: How files begin, what they then are, and the suffixes that go with that.
_SIGNATURES = (
    ((b"\x89PNG",), "a PNG image", (".png",)),
    ((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "a TIFF image", (".tif", ".tiff")),
    ((b"v/1\x01",), "an OpenEXR image", (".exr",)),
    ((b"PK\x03\x04",), "a zip archive", (".zip",)),
    ((b"\xff\xd8\xff\xe0", b"\xff\xd8\xff\xe1", b"\xff\xd8\xff\xdb"), "a JPEG image", ()),
    ((b"\x1f\x8b\x08\x00", b"\x1f\x8b\x08\x08"), "a gzip archive", (".gz",)),
    ((b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"), "a web page or XML", ()),
    ((b"version https://git-lfs",), "a Git LFS pointer", ()),
)


class FileError(EarthworksError):
    """A refusal that names its file already."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


def printable(text: str) -> str:
    """Spell out the bytes of a name that are not UTF-8, which neither Blender nor `print` takes."""
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def as_path(path: object, of: str = "a file") -> Path:
    if not isinstance(path, str | os.PathLike):
        raise EarthworksError(f"Give the path of {of}, not {path!r}")
    return Path(path)


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name before any refusal within, and make the system's errors refusals."""
    if "\0" in str(path):
        raise FileError(f"{str(path)!r}: A path cannot hold \\0. In a script, write / for each \\")
    try:
        os.fsencode(path)
    except UnicodeEncodeError as error:
        raise FileError(f"{path}: It has a character that no path can hold. Retype it") from error
    try:
        yield
    except FileError:
        raise
    except EarthworksError as error:
        raise FileError(f"{path}: {error}") from error
    except OSError as error:
        raise FileError(
            f"{path}: {error.strerror or error}. Check the path, its permissions and the disk"
        ) from error
    except MemoryError as error:
        raise FileError(f"{path}: There is not enough memory. Crop or downsample it") from error


def quiet(stage: str, done: int, total: int) -> None:
    """The `Progress` of work that nobody watches."""


def damaged(cause: object) -> EarthworksError:
    said = " ".join(str(cause).split())[:200].rstrip(".")
    return EarthworksError(f"The file is damaged or cut short ({said}). Export or fetch it again")


def require_true_suffix(path: Path) -> None:
    """Refuse a file that is empty, or that does not hold what its name says."""
    with path.open("rb") as file:
        start = file.read(32)
    if not start:
        raise EarthworksError("The file is empty. Export or fetch it again")
    suffix = path.suffix.lower()
    for signatures, kind, suffixes in _SIGNATURES:
        if start.startswith(signatures) and suffix not in suffixes:
            way_out = f"Rename it to {suffixes[0]}" if suffixes else "Get the data itself"
            raise EarthworksError(f"This is {kind}, not a {suffix} file. {way_out}")
    for signatures, kind, suffixes in _SIGNATURES:
        if suffix in suffixes and not start.startswith(signatures):
            raise EarthworksError(f"This is not {kind}. Give it the suffix of its real format")


def require_last_number(text: str, heights: Floats | Heights) -> None:
    """Refuse a text that breaks off within its last height, such as 24 for 241.5."""
    broken = re.search(r"-?\d+\Z", text[-40:])
    if broken and len(heights) > 3 and float(broken[0]) == heights[-1]:
        before = [str(int(each)) for each in heights[-4:-1] if 20 <= abs(each) < 1e9]
        if sum(each.startswith(broken[0]) and each != broken[0] for each in before) == 3:
            raise damaged(f"its last height is {broken[0]}, after {heights[-2]:g}")


def beside(path: Path) -> Path | None:
    """A companion file if it is there, also with its suffix in capitals."""
    return next(filter(Path.is_file, (path, path.with_suffix(path.suffix.upper()))), None)


@contextmanager
def utf8_name(path: Path) -> Iterator[str]:
    """Libraries take only names that are UTF-8, so they reach any other through a link."""
    if printable(str(path)) == str(path):
        yield str(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, printable(f"file{path.suffix}"))
        link.symlink_to(path.absolute())
        yield str(link)


def holds(path: Path, content: bytes, start: int = 0) -> bool:
    """Whether those bytes occur in a file that is not empty. It is searched from its end."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.rfind(content, start) >= 0


def read_text(path: Path, most: int = -1) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(most)
    except UnicodeDecodeError as error:
        raise EarthworksError(f"This is not UTF-8 text ({error}). Save it as UTF-8") from error


def parse_json(text: str | bytes) -> Any:
    try:
        # An integer too long for a float would overflow wherever it is used. Infinity is refused.
        return json.loads(text, parse_int=lambda digits: (int, float)[len(digits) > 18](digits))
    except UnicodeDecodeError as error:
        raise EarthworksError(f"This is not UTF-8 text ({error}). Save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise EarthworksError(
            f"This is not valid JSON ({error}). Mend or export it again"
        ) from error


def require_version(version: object, newest: int) -> None:
    if not isinstance(version, int | float):
        raise damaged(f"its version {version!r} is not a whole number")
    if version not in range(1, newest + 1):
        raise EarthworksError(
            f"It has format version {version!r}, and this Earthworks reads up to {newest}. "
            "Update Earthworks"
        )
