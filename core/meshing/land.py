"""Moved."""

from .simplification import GridSource as Land  # noqa: F401, E402, I001, E501  # moved
from .simplification import MeshSource as MeshLand  # noqa: F401, E402, I001, E501  # moved
