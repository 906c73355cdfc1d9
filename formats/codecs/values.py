"""Moved."""

from ..rasters.raster import encode_colours as encoded  # noqa: F401, E402, I001, E501  # moved
from ..rasters.raster import ENCODINGS as ENCODINGS  # noqa: F401, E402, I001, E501  # moved
