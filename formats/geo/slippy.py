"""Moved."""

from ..rasters.tile_names import TileAddress as Address  # noqa: F401, E402, I001, E501  # moved
