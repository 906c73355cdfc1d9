"""Moved."""

from ..vectors.gdal import FORMATS as FORMATS  # noqa: F401, E402, I001, E501  # moved
from ..vectors.gdal import use_pyogrio as offline  # noqa: F401, E402, I001, E501  # moved
