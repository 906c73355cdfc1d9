"""Zip and gzip archives, whose members are unpacked to a temporary folder while they are read."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import IO

from ..core.errors import EarthworksError
from .files import FileError, explain_damage, label_errors, require_true_suffix

#: Hidden files, such as the twin that macOS adds of each member, and texts that are no tables.
_IGNORED = re.compile(r"\.|.*(read.?me|liesmich|licen[cs]e|metadat).*\.(txt|csv)$", re.IGNORECASE)


def list_members(path: Path, kinds: Iterable[Collection[str]]) -> list[str]:
    """Return the names of an archive's members of one kind, at any depth, in the archive's order.

    `kinds` are sets of suffixes, the best first. A download often has the same data in several
    formats, so only the best kind that is there is listed. The list is empty if there is none.
    """
    with label_errors(path), _refuse_damage():
        require_true_suffix(path)
        names = [path.stem]
        if path.suffix.lower() != ".gz":
            with zipfile.ZipFile(path) as archive:
                names = [each.filename for each in archive.infolist() if not each.is_dir()]
            names = [each for each in names if not _IGNORED.match(name_member(each).name)]
    found = ([each for each in names if name_member(each).suffix in kind] for kind in kinds)
    return next(filter(None, found), [])


def name_member(member: str) -> Path:
    """Return the name that a member is unpacked to, with its suffix in lower case.

    The name has no folder or drive, so an archive cannot have a file written elsewhere.
    """
    name = PureWindowsPath(member)
    return Path(name.stem.replace(":", "_") + name.suffix.lower().replace(":", "_"))


@contextmanager
def unpack(
    path: Path, members: Sequence[str], companions: tuple[str, ...], gigabytes: int
) -> Iterator[list[Path]]:
    """Give a temporary file for each member. Refusals in the block name the archive instead.

    Files that share a member's stem and end in one of `companions` are unpacked beside that member.
    The archive is refused if all this comes to more than `gigabytes`.
    """
    with label_errors(path), TemporaryDirectory() as root:
        files = [Path(root, str(index), name_member(each)) for index, each in enumerate(members)]
        total = 0
        with _refuse_damage():
            for member, file in zip(members, files, strict=True):
                file.parent.mkdir()
                for ending, stream, claimed in _open_parts(path, member, companions):
                    total = _copy(
                        stream, file.with_name(file.stem + ending), claimed, total, gigabytes
                    )
        try:
            yield files
        except FileError as error:
            message = re.sub(re.escape(root) + r"[/\\]\d+", lambda _: str(path), str(error))
            raise FileError(message) from error


def _open_parts(
    path: Path, member: str, companions: tuple[str, ...]
) -> Iterator[tuple[str, "IO[bytes] | gzip.GzipFile", int]]:
    """For a member and each companion, yield its name after the stem, its stream and its size."""
    suffix = name_member(member).suffix
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as packed:
            yield suffix, packed, 0  # gzip does not tell the size beforehand
        return
    stem = member.rpartition(".")[0]
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            start, ending = entry.filename[: len(stem)], entry.filename[len(stem) :].lower()
            is_companion = re.fullmatch(r"(\.\w+)+", ending) and ending.endswith(companions)
            if entry.filename == member or (is_companion and start.lower() == stem.lower()):
                with archive.open(entry) as stream:
                    yield ending if is_companion else suffix, stream, entry.file_size


def _copy(
    stream: "IO[bytes] | gzip.GzipFile", path: Path, claimed: int, before: int, gigabytes: int
) -> int:
    """Write a stream to a file, and return its size plus the bytes that were unpacked `before`."""
    with path.open("wb") as file:
        while (total := before + max(claimed, file.tell())) <= gigabytes << 30:
            if not file.write(stream.read(1 << 22)):
                return total
    raise EarthworksError(
        f"With {path.name} it unpacks to {total:,} bytes or more, over the limit of "
        f"{gigabytes} GB. Unpack it first"
    )


@contextmanager
def _refuse_damage() -> Iterator[None]:
    broken = zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, UnicodeError
    try:
        yield
    except broken as error:
        raise explain_damage(error) from error
