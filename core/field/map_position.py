"""Moved."""

from .grid import Coordinate as Coordinate  # noqa: F401, E402, I001, E501  # moved
from .grid import MapPosition as MapPosition  # noqa: F401, E402, I001, E501  # moved
