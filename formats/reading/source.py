"""Moved."""

from ..rasters.raster import Hints as Hints  # noqa: F401, E402, I001, E501  # moved
