"""Moved."""

from .ground import Coarse as Coarse  # noqa: F401, E402, I001, E501  # moved
