"""Moved."""

from ..recovery.applied_transforms import choose_unit_radius as allow_for_earlier_scale  # noqa: F401, E402, I001, E501  # moved
from ..recovery.applied_transforms import keep_width as follow_applied_scale  # noqa: F401, E402, I001, E501  # moved
