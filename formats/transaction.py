"""Atomic writes: all the files of an export take their places, or none does.

Each file is written under a hidden temporary name beside its target. At the end the old files are
moved aside and the new ones moved in. If one of those moves fails, all are undone.
"""

import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import EarthworksError
from .files import label_errors


class Transaction:
    """The files that are to be written or removed together. `write_atomically` makes one."""

    def __init__(self) -> None:
        self._changes: dict[Path, _Change] = {}

    def reserve(self, path: Path) -> Path:
        """Return an empty temporary file that will replace `path`, or the file that it links to."""
        require_writable(path)
        with label_errors(path):
            target = follow_links(path)
            if target in self._changes:
                raise EarthworksError("The job would write it twice. Give each file its own name")
            temporary = _name_hidden_file(target, f"part{path.suffix}")
            self._add(path, target, temporary)
            temporary.touch()
            if target.exists():
                _copy_permissions(target, temporary)
            return temporary

    def get_temporary(self, path: Path) -> Path:
        """Return the file that `reserve` gave for `path`."""
        temporary = self._changes[follow_links(path)].temporary
        assert temporary
        return temporary

    def remove(self, path: Path) -> None:
        """Remove a file at the end. If `path` is a link, only the link is removed."""
        require_writable(path)
        self._add(path, follow_links(path.parent) / path.name, None)

    def _add(self, path: Path, target: Path, temporary: Path | None) -> None:
        backup = _name_hidden_file(target, f"old.{target.name[-40:]}")
        self._changes.setdefault(target, _Change(path, target, temporary, backup))

    def _commit(self) -> None:
        changes = list(self._changes.values())
        undoable = len(changes) > 1  # a single rename is atomic by itself
        try:
            for change in changes:
                change.make(undoable=undoable)
        except BaseException:
            for change in changes if undoable else ():
                change.undo()
            raise
        for change in changes:
            with label_errors(change.backup):
                change.backup.unlink(missing_ok=True)

    def _clean_up(self) -> None:
        for change in self._changes.values():
            if change.temporary and os.path.lexists(change.temporary):
                with label_errors(change.temporary):
                    change.temporary.unlink()


@contextmanager
def write_atomically() -> Iterator[Transaction]:
    """Commit a transaction at the end of the block. If the block fails, no file is changed."""
    transaction = Transaction()
    try:
        yield transaction
        transaction._commit()
    finally:
        transaction._clean_up()


def require_writable(path: Path) -> None:
    """Refuse a path at which no file can be written, or whose file must not be replaced."""
    with label_errors(path):
        target = follow_links(path)
        if target.suffix.lower().startswith(".blend"):
            raise EarthworksError(f"{target.name} is a Blender file's name. Choose another")
        for folder in (path.parent, target.parent):
            if not folder.is_dir():
                raise EarthworksError(f"There is no folder {folder}. Create it first")
        if not os.path.lexists(target):
            return
        mode = target.stat().st_mode
        if not stat.S_ISREG(mode):
            kind = "a folder" if stat.S_ISDIR(mode) else "not a plain file"
            raise EarthworksError(f"{path.name} is {kind}. Give the name of a file")
        # The system lets a rename replace a read-only file, and lets an administrator write one.
        if not (mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            raise EarthworksError("It is read-only. Make it writable, or choose another name")


def follow_links(path: Path) -> Path:
    """Like `Path.resolve`, which in some versions raises RuntimeError for a loop of links."""
    return Path(os.path.realpath(path))


@dataclass(frozen=True)
class _Change:
    #: The path as the user knows it, and the file that its links lead to.
    path: Path
    target: Path
    #: The new content, or None if the file is to be removed.
    temporary: Path | None
    #: Where the old file waits until all the changes are made.
    backup: Path

    def make(self, *, undoable: bool) -> None:
        with label_errors(self.path):
            try:
                if (undoable or not self.temporary) and os.path.lexists(self.target):
                    self.target.replace(self.backup)
                if self.temporary:
                    self.temporary.replace(self.target)
            except PermissionError as error:  # Windows does not move a file that is open
                raise EarthworksError(
                    "It cannot be replaced, so nothing was written. Close any program that has it "
                    "open, and check its permissions"
                ) from error

    def undo(self) -> None:
        """Look at the disk to see how far `make` got, since it can be interrupted at any step."""
        if os.path.lexists(self.backup):
            with label_errors(self.backup):
                self.backup.replace(self.target)
        elif self.temporary and not self.temporary.exists():
            with label_errors(self.path):
                self.target.unlink(missing_ok=True)


def _name_hidden_file(beside: Path, ending: str) -> Path:
    return beside.with_name(f".{secrets.token_hex(6)}.{ending}")


def _copy_permissions(old: Path, new: Path) -> None:
    """Copy what the system allows: only root can give a file away, and FAT keeps no modes."""
    if sys.platform != "win32":
        status = old.stat()
        with suppress(PermissionError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):
        shutil.copystat(old, new)
