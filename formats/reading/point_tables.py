"""Moved."""

from ..tables import TABLE_SUFFIXES as TABLE_SUFFIXES  # noqa: F401, E402, I001, E501  # moved
