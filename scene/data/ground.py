"""Moved."""

from ..data.palettes import require_size as require_size  # noqa: F401, E402, I001, E501  # moved
from ..data.palettes import store_ground as store  # noqa: F401, E402, I001, E501  # moved
