"""Moved."""

from ..vectors.geojson import GEOJSON_SUFFIXES as GEOJSON_SUFFIXES  # noqa: F401, E402, I001, E501  # moved
