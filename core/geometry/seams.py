"""Moved."""

from .meshes import Seams as Seams  # noqa: F401, E402, I001, E501  # moved
