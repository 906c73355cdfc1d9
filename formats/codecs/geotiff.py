"""Moved."""

from ..rasters.raster import split_into_spans as spans_of  # noqa: F401, E402, I001, E501  # moved
