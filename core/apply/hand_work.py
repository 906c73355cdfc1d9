"""Moved."""

from ..field.ground import HandWork as HandWork  # noqa: F401, E402, I001, E501  # moved
