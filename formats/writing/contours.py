"""Moved."""

from ..exports.contours import CONTOUR_SUFFIXES as CONTOUR_SUFFIXES  # noqa: F401, E402, I001, E501  # moved
from ..exports.contours import write_contours as write_contours  # noqa: F401, E402, I001, E501  # moved
from ..exports.contours import export_contours as writing_contours  # noqa: F401, E402, I001, E501  # moved
