"""Moved."""

from .terrain.split_join import split as split  # noqa: F401, E402, I001, E501  # moved
from .terrain.split_join import join as join  # noqa: F401, E402, I001, E501  # moved
from .terrain.split_join import require_faces as require_faces  # noqa: F401, E402, I001, E501  # moved
