"""Moved."""

from .ground import Triangulated as Triangulated  # noqa: F401, E402, I001, E501  # moved
from .ground import subdivide as subdivided  # noqa: F401, E402, I001, E501  # moved
