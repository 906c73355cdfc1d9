"""Moved."""

from .bank_parts import FELT as FELT  # noqa: F401, E402, I001, E501  # moved
from .bank_parts import Smoothed as Smoothed  # noqa: F401, E402, I001, E501  # moved
