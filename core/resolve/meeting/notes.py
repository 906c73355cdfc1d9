"""Moved."""

from ..junctions.notes import Note as Note  # noqa: F401, E402, I001, E501  # moved
from ..junctions.notes import word_note as worded  # noqa: F401, E402, I001, E501  # moved
