"""Writes that are whole: all the files of a job take their places, or none does."""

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
from .files import naming


def require_place(path: Path) -> None:
    """Refuse a path at which no file can be written, or whose file must not be replaced."""
    with naming(path):
        target = _followed(path)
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
        # The system would let a rename replace it, and would let an administrator write it.
        if not (mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            raise EarthworksError("It is read-only. Make it writable, or choose another name")


class Drafts:
    """The changes that a job is to make to files. `replacing` gives one."""

    def __init__(self) -> None:
        self._changes: dict[Path, _Change] = {}

    def of(self, path: Path) -> Path:
        """An empty file to write in place of `path`, or of the file that it is a link to."""
        require_place(path)
        with naming(path):
            target = _followed(path)
            if target in self._changes:
                raise EarthworksError("The job would write it twice. Give each file its own name")
            draft = _hidden_beside(target, f"part{path.suffix}")
            self._add(path, target, draft)
            draft.touch()
            if target.exists():
                _copy_permissions(target, draft)
            return draft

    def draft_for(self, path: Path) -> Path:
        """The file that `of` has given for `path`."""
        draft = self._changes[_followed(path)].draft
        assert draft
        return draft

    def remove(self, path: Path) -> None:
        """Have a file go. If it is a link, the file that it leads to stays."""
        require_place(path)
        self._add(path, _followed(path.parent) / path.name, None)

    def _add(self, path: Path, target: Path, draft: Path | None) -> None:
        aside = _hidden_beside(target, f"old.{target.name[-40:]}")
        self._changes.setdefault(target, _Change(path, target, draft, aside))

    def _commit(self) -> None:
        changes = list(self._changes.values())
        try:
            for change in changes:
                change.make(undoable=len(changes) > 1)
        except BaseException:
            for change in changes if len(changes) > 1 else ():
                change.undo()
            raise
        for change in changes:
            with naming(change.aside):
                change.aside.unlink(missing_ok=True)

    def _discard(self) -> None:
        for change in self._changes.values():
            if change.draft and os.path.lexists(change.draft):
                with naming(change.draft):
                    change.draft.unlink()


@contextmanager
def replacing() -> Iterator[Drafts]:
    """Make the changes at the end, so that a job that fails leaves the files that were there."""
    drafts = Drafts()
    try:
        yield drafts
        drafts._commit()
    finally:
        drafts._discard()


@dataclass(frozen=True)
class _Change:
    #: As the user knows it, and where its links lead.
    path: Path
    target: Path
    #: None if the file is to go.
    draft: Path | None
    #: Where the old file waits until all the changes are made.
    aside: Path

    def make(self, *, undoable: bool) -> None:
        with naming(self.path):
            try:
                if (undoable or not self.draft) and os.path.lexists(self.target):
                    self.target.replace(self.aside)
                if self.draft:
                    self.draft.replace(self.target)
            except PermissionError as error:  # Windows does not move a file that is open
                raise EarthworksError(
                    "It cannot be replaced, so nothing was written. Close any program that has it "
                    "open, and check its permissions"
                ) from error

    def undo(self) -> None:
        """Go by what is on the disk: an interruption can come between any two steps."""
        if os.path.lexists(self.aside):
            with naming(self.aside):
                self.aside.replace(self.target)
        elif self.draft and not self.draft.exists():
            with naming(self.path):
                self.target.unlink(missing_ok=True)


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` has an error of its own for a loop of links


def _hidden_beside(path: Path, ending: str) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}.{ending}")


def _copy_permissions(old: Path, new: Path) -> None:
    """As far as the system allows: only root gives a file away, and FAT keeps no modes."""
    if sys.platform != "win32":
        status = old.stat()
        with suppress(PermissionError):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):
        shutil.copystat(old, new)
