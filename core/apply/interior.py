"""Moved."""

from .areas import Plane as Plane  # noqa: F401, E402, I001, E501  # moved
