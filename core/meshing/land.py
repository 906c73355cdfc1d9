"""Moved."""

from .sources import GridSource as Land  # noqa: F401, E402, I001, E501  # moved
from .sources import MeshSource as MeshLand  # noqa: F401, E402, I001, E501  # moved
