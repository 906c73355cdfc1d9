"""Moved."""

from .bank_parts import Infill as Infill  # noqa: F401, E402, I001, E501  # moved
from .bank_parts import Ramps as Ramps  # noqa: F401, E402, I001, E501  # moved
