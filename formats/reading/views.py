"""Moved."""

from ..rasters.source import CachedGround as Cached  # noqa: F401, E402, I001, E501  # moved

from ..placement import MappedGround as MappedGround  # noqa: F401, E402, I001, E501  # moved
