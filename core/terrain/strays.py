"""Moved."""

from ..fitting.scatter import note_strays as stray_notes  # noqa: F401, E402, I001, E501  # moved
from ..fitting.scatter import find_strays as strays  # noqa: F401, E402, I001, E501  # moved
