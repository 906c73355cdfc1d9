"""Moved."""

from .simplification import GridSource as GridSource  # noqa: F401, E402, I001, E501  # moved
from .simplification import MeshSource as MeshSource  # noqa: F401, E402, I001, E501  # moved
