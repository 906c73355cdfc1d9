"""Moved."""

from ..placement import LazyGround as Site  # noqa: F401, E402, I001, E501  # moved
