"""Moved."""

from ..recovery.duplicates import Copies as Copies  # noqa: F401, E402, I001, E501  # moved
from ..recovery.duplicates import separate_terrains as separate_terrains  # noqa: F401, E402, I001, E501  # moved
