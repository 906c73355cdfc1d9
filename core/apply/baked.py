"""Moved."""

from .masks import Baked as Baked  # noqa: F401, E402, I001, E501  # moved
from .masks import SEPARATOR as SEPARATOR  # noqa: F401, E402, I001, E501  # moved
