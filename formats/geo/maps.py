"""Moved."""

from ..crs import measure_scale as scale_factors  # noqa: F401, E402, I001, E501  # moved
from ..crs import SCALE_TOLERANCE as TRUE_ENOUGH  # noqa: F401, E402, I001, E501  # moved
from ..crs import is_in_degrees as in_degrees  # noqa: F401, E402, I001, E501  # moved
from ..crs import reproject as reprojected  # noqa: F401, E402, I001, E501  # moved
from ..crs import find_longitude_latitude as longitude_latitude  # noqa: F401, E402, I001, E501  # moved
from ..crs import parse_crs as crs_of  # noqa: F401, E402, I001, E501  # moved
from ..crs import name_crs as name_of  # noqa: F401, E402, I001, E501  # moved
from ..crs import HEIGHT_UNITS as HEIGHT_UNITS  # noqa: F401, E402, I001, E501  # moved
