"""Moved."""

from .terrain.adopt import adopt as adopt  # noqa: F401, E402, I001, E501  # moved
