"""Read a stamp from any heightmap, and write one beside the file that names it."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from ..core.edits.stamps import as_stamp_heights, file_readers
from ..core.errors import EarthworksError
from ..core.field.resampling import stretch_grid
from ..core.field.stamps import MOST_SIDE, Stamp, limit_shape
from .files import explain_obstacle, label_errors, make_printable
from .heightmaps import open_heightmap
from .rasters.images import write_image
from .rasters.raster import Hints
from .transaction import Transaction

#: A stamp's file is named by at most this many characters of its name, and this many of its key.
_NAME_LENGTH, _KEY_LENGTH = 40, 8
#: The end of such a name, before its suffix. It is both a regular expression and a glob.
KEY_PATTERN = "-" + "[0-9a-f]" * _KEY_LENGTH


class StampFile(NamedTuple):
    stamp: Stamp
    #: Its extent from west to east, and from south to north.
    sides: tuple[float, float]
    #: Whether those and its heights are known to be metres.
    is_true: bool


def load_stamp(paths: Sequence[Path], hints: Hints) -> StampFile:
    """Read a heightmap, or its tiles, as a stamp."""
    source = open_heightmap(paths, hints)
    shape = source.grid.shape
    if max(shape) > MOST_SIDE and source.seekable:  # then it need never be in memory whole
        source = source.resample(stretch_grid(source.grid, limit_shape(shape)))
    name = re.sub(f"{KEY_PATTERN}$", "", make_printable(paths[0].stem))
    with label_errors(paths[0]):
        stamp = Stamp(as_stamp_heights(source.load(stepwise=True).heights, "a stamp"), name)
    stamp.prepare()
    return StampFile(stamp, source.grid.bounds.size, source.has_cell_size and source.in_metres)


def _read_stamp(path: Path) -> Stamp:
    """Many edits may name one file, so the last few are kept for as long as they are unchanged."""
    with label_errors(path):
        status = path.stat()
    return _read_version(path.absolute(), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=8)
def _read_version(path: Path, *_: int) -> Stamp:
    return load_stamp([path], Hints()).stamp


file_readers.add(_read_stamp)


def name_stamp_file(stamp: Stamp) -> str:
    """The name ends in a hash of the heights, so two stamps of one name get two files."""
    name = re.sub(r"[^\w -]", "_", stamp.name)[:_NAME_LENGTH]
    return f"{name}-{stamp.key[:_KEY_LENGTH]}.exr"


def write_stamps(stamps: Iterable[Stamp], folder: Path, transaction: Transaction) -> None:
    """Write each stamp that is not there yet, under the name that `name_stamp_file` gives."""
    for path, stamp in {folder / name_stamp_file(each): each for each in stamps}.items():
        with label_errors(path):
            if not path.exists():
                write_image(transaction.reserve(path), stamp.heights[::-1], "Y")
            elif _read_stamp(path) != stamp:  # the user has painted on it since
                raise explain_obstacle()


def locate_stamp(named: object, beside: Path) -> object:
    """If a file names a stamp by a path, return that path as seen from the file's folder.

    The file may be a stranger's, so it cannot name the user's other files, or another computer's.
    """
    if not (named and isinstance(named, str)):
        return named
    path = PureWindowsPath(named)  # which takes either kind of slash
    if path.anchor or ".." in path.parts or ":" in named:
        raise EarthworksError(
            f"Its stamp {named!r} lies outside its own folder. Copy the stamp into that, "
            "and name it from there"
        )
    return beside.parent.joinpath(*path.parts)
