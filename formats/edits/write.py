"""Moved."""

from typing import Any

from ..edits.writer import write_edits as write_edits  # noqa: F401, E402, I001, E501  # moved


def writing_edits(
    edits: Any, path: Any, ground: Any, names: Any
) -> None:  # until no caller uses it
    write_edits(edits, path, ground, names=names)
