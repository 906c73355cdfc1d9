"""What all readers and writers share: text, JSON, and refusals that name the file and the cause."""

import json
import mmap
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..core.arrays import Floats, Heights
from ..core.errors import EarthworksError

PathLike = str | os.PathLike[str]

#: The first bytes of some kinds of file, the name of each kind, and the suffixes that it may have.
_SIGNATURES = (
    ((b"\x89PNG",), "a PNG image", (".png",)),
    ((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "a TIFF image", (".tif", ".tiff")),
    ((b"v/1\x01",), "an OpenEXR image", (".exr",)),
    ((b"PK\x03\x04",), "a zip archive", (".zip", ".kmz")),
    ((b"\xff\xd8\xff\xe0", b"\xff\xd8\xff\xe1", b"\xff\xd8\xff\xdb"), "a JPEG image", ()),
    ((b"\x1f\x8b\x08\x00", b"\x1f\x8b\x08\x08"), "a gzip archive", (".gz",)),
    ((b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"), "a web page or XML", ()),
    ((b"version https://git-lfs",), "a Git LFS pointer", ()),
)


class FileError(EarthworksError):
    """A refusal whose message names its file already."""

    def __init__(self, message: str) -> None:
        super().__init__(make_printable(message))


def make_printable(text: str) -> str:
    """Escape the bytes of a file's name that are not UTF-8, which Blender and `print` reject."""
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def spell_for_files(names: Iterable[str]) -> list[str]:
    """Return each name as it can stand within a file's name. No two come out alike.

    >>> spell_for_files(["../rock", "wet sand", "Wet/Sand"])
    ['___rock', 'wet_sand', 'Wet_Sand_']
    """
    stems: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^\w-]", "_", name)
        while stem.casefold() in stems:  # on Windows, names that differ only in case are one
            stem += "_"
        stems[stem.casefold()] = stem
    return list(stems.values())


def as_path(path: object, of: str = "a file") -> Path:
    if not isinstance(path, str | os.PathLike) or path == "":
        raise EarthworksError(f"Give the path of {of}, not {path!r}")
    return Path(path)


@contextmanager
def label_errors(path: PathLike) -> Iterator[None]:
    """Put `path` before any refusal in the block, and turn the system's errors into refusals.

    When these blocks are nested, the innermost one names the file.
    """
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


def explain_damage(cause: object) -> EarthworksError:
    """Return the refusal to raise for a damaged file. `cause` is a phrase or a library's error."""
    said = " ".join(str(cause).split())[:200].rstrip(".")
    return EarthworksError(f"The file is damaged or cut short ({said}). Export or fetch it again")


def explain_obstacle() -> EarthworksError:
    """Return the refusal to raise for somebody else's file that an export would replace."""
    return EarthworksError(
        "The export would replace this file, which Earthworks did not write, or which has been "
        "changed since. Move it away, or export under another name"
    )


def read_start(path: Path, size: int) -> bytes:
    """Return up to `size` bytes from the start of a file. An empty file is refused."""
    with path.open("rb") as file:
        if start := file.read(size):
            return start
    raise EarthworksError("The file is empty. Export or fetch it again")


def read_text(path: Path, size: int = -1) -> str:
    """Decode a file, or its first `size` bytes. Line ends are left as they are.

    The formats that are read as text have letters outside ASCII only in titles and remarks, so
    a byte that cannot be decoded is replaced and not refused.
    """
    with path.open("rb") as file:
        content = file.read(size)
    return content.decode(json.detect_encoding(content), "replace")


def parse_json(text: str | bytes) -> Any:
    try:
        # An integer too long for a float would overflow wherever it is used. As a float it
        # becomes infinity, which the checks on numbers refuse.
        return json.loads(text, parse_int=lambda digits: (int, float)[len(digits) > 18](digits))
    except UnicodeDecodeError as error:
        raise EarthworksError(f"This is not UTF-8 text ({error}). Save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise EarthworksError(
            f"This is not valid JSON ({error}). Mend or export it again"
        ) from error


def contains_bytes(path: Path, content: bytes, start: int = 0) -> bool:
    """Search a file that is not empty, from its end back to the offset `start`."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.rfind(content, start) >= 0


def find_companion(path: Path) -> Path | None:
    """Return `path`, or the same with its suffix in capitals, whichever is a file."""
    return next(filter(Path.is_file, (path, path.with_suffix(path.suffix.upper()))), None)


@contextmanager
def provide_utf8_name(path: Path) -> Iterator[str]:
    """Give a name for a library that takes only UTF-8: the path itself, or a link to it."""
    if make_printable(str(path)) == str(path):
        yield str(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, make_printable(f"file{path.suffix}"))
        link.symlink_to(path.absolute())
        yield str(link)


def require_true_suffix(path: Path) -> None:
    """Refuse a file that is empty, or whose first bytes do not go with its suffix."""
    start, suffix = read_start(path, 32), path.suffix.lower()
    for signatures, kind, suffixes in _SIGNATURES:
        if start.startswith(signatures) and suffix not in suffixes:
            way_out = f"Rename it to {suffixes[0]}" if suffixes else "Get the data itself"
            raise EarthworksError(f"This is {kind}, not a {suffix} file. {way_out}")
    for signatures, kind, suffixes in _SIGNATURES:
        if suffix in suffixes and not start.startswith(signatures):
            raise EarthworksError(f"This is not {kind}. Give it the suffix of its real format")


def require_last_number(text: str, heights: Floats | Heights) -> None:
    """Refuse a text that breaks off within its last height, such as 24 for 241.5.

    The sign of that is a final number whose digits are the start of each of the three before it.
    """
    last = re.search(r"-?\d+\Z", text[-40:])
    if last and len(heights) > 3 and float(last[0]) == heights[-1]:
        before = [str(int(each)) for each in heights[-4:-1] if 20 <= abs(each) < 1e9]
        if sum(each.startswith(last[0]) and each != last[0] for each in before) == 3:
            raise explain_damage(f"its last height is {last[0]}, after {heights[-2]:g}")


def require_version(version: object, newest: int) -> None:
    """Refuse one of Earthworks' own files if its format is unknown to this release."""
    if not isinstance(version, int | float):
        raise explain_damage(f"its version {version!r} is not a whole number")
    if version not in range(1, newest + 1):
        raise EarthworksError(
            f"It has format version {version!r}, and this Earthworks reads up to {newest}. "
            "Update Earthworks"
        )
