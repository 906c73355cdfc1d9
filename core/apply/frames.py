"""Moved."""

from .branching import PatternFrame as Frame  # noqa: F401, E402, I001, E501  # moved
