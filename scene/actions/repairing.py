"""Moved."""

from .terrain.repair import is_damaged as is_damaged  # noqa: F401, E402, I001, E501  # moved
from .terrain.repair import repair as repair  # noqa: F401, E402, I001, E501  # moved
from .terrain.repair import restore_root as new_root_for  # noqa: F401, E402, I001, E501  # moved
