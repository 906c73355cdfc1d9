"""Moved."""

from .footprints import CorridorFootprint as CorridorFootprint  # noqa: F401, E402, I001, E501  # moved
