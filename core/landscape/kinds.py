"""Moved."""

from .ground import KINDS as KINDS  # noqa: F401, E402, I001, E501  # moved
from .ground import LANDSCAPES as LANDSCAPES  # noqa: F401, E402, I001, E501  # moved
