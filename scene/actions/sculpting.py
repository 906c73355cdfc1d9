"""Moved."""

from .terrain.sculpt import begin as begin  # noqa: F401, E402, I001, E501  # moved
from .terrain.sculpt import finish as finish  # noqa: F401, E402, I001, E501  # moved
