"""Moved."""

from .joining import grow_rings as grown  # noqa: F401, E402, I001, E501  # moved
