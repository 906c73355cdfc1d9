"""A level's folder, whose manifest lists each file with its hash.

An export replaces or removes only the files that the last manifest lists and that are unchanged,
and it writes all of its files or none.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...core.errors import EarthworksError
from ...core.progress import as_part
from ...core.terrain.heightfield import Heightfield
from ..exports.engines import ENGINES
from ..exports.heightmaps import Export, ExportOptions, export_ground
from ..exports.ownership import remove_with_companions
from ..files import explain_obstacle, label_errors, make_printable, parse_json
from ..migration import upgrade_level_hashes
from ..rasters.images import write_image
from ..rasters.sidecar import hash_file
from ..transaction import Transaction
from .maps import Image

_MANIFEST, _VERSION = "level.json", 1


@contextmanager
def provide_folder(path: Path) -> Iterator[None]:
    """Make a folder if there is none, and remove it again if nothing comes to lie in it."""
    with label_errors(path):
        if is_new := not path.is_dir():
            if path.exists() or not path.parent.is_dir():
                cause = "It is no folder" if path.exists() else "The folder above it is missing"
                raise EarthworksError(f"{cause}. Choose another")
            path.mkdir()
    try:
        yield
    finally:
        if is_new and not any(path.iterdir()):
            path.rmdir()


class LevelFolder:
    """Writes a level's files, and keeps to the manifest of the last export."""

    def __init__(self, path: Path, transaction: Transaction) -> None:
        self._path, self._transaction = path, transaction
        self.written: list[Path] = []
        self._old_hashes: dict[str, Any] = {}
        with label_errors(manifest := path / _MANIFEST):
            if manifest.exists():
                content = parse_json(manifest.read_bytes())
                hashes = content.get("sha256") if isinstance(content, dict) else None
                if not (isinstance(hashes, dict) and "earthworks_level" in content):
                    raise explain_obstacle()
                self._old_hashes = upgrade_level_hashes(content, path)

    def write_heights(self, field: Heightfield, preset: str) -> Export:
        with self._add(f"heights{ENGINES[preset].suffixes[0]}") as path:
            return export_ground(field, path, ExportOptions(preset), self._transaction)

    def write_image(self, image: Image) -> None:
        stage = f"Writing {make_printable(image.file_name)}"
        with self._add(image.file_name) as path, as_part(stage, 0, 1):
            write_image(self._transaction.reserve(path), image.pixels, image.channels)

    def write(self, name: str, content: bytes) -> None:
        with self._add(name) as path:
            self._transaction.reserve(path).write_bytes(content)

    def finish(self, facts: dict[str, Any]) -> list[str]:
        """Write the manifest, and remove the last export's other files. Return notes."""
        notes = []
        for path in sorted(self._path.iterdir()):
            if path in self.written or path.name not in self._old_hashes:
                continue
            if self._is_ours(path):
                remove_with_companions(path, self._transaction)
            else:
                notes.append(f"Left {path.name}, which you have changed, of an earlier export")
        with label_errors(manifest := self._path / _MANIFEST):
            hashes = {
                it.name: hash_file(self._transaction.get_temporary(it)) for it in self.written
            }
            text = json.dumps({"earthworks_level": _VERSION, **facts, "sha256": hashes}, indent=2)
            self._transaction.reserve(manifest).write_text(text + "\n", encoding="utf-8")
        return notes

    @contextmanager
    def _add(self, name: str) -> Iterator[Path]:
        """Give the path of a file to write, unless a file that is not ours lies there."""
        with label_errors(path := self._path / name):
            if path.exists() and not self._is_ours(path):
                raise explain_obstacle()
            self.written.append(path)
            yield path

    def _is_ours(self, path: Path) -> bool:
        with label_errors(path):
            return path.is_file() and self._old_hashes.get(path.name) == hash_file(path)
