"""Moved."""

from .bank_parts import Daylight as Daylight  # noqa: F401, E402, I001, E501  # moved
