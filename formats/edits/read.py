"""Moved."""

from ..edits.reader import read_edits as read_edits  # noqa: F401, E402, I001, E501  # moved
from ..edits.reader import read_edits_file as read_edits_file  # noqa: F401, E402, I001, E501  # moved
from ..edits.reader import load_edits as reading_edits  # noqa: F401, E402, I001, E501  # moved
