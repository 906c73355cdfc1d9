"""Moved."""

from .region import NOWHERE as NOWHERE  # noqa: F401, E402, I001, E501  # moved
from .region import Rect as Rect  # noqa: F401, E402, I001, E501  # moved
from .region import merge_rects as merged  # noqa: F401, E402, I001, E501  # moved
