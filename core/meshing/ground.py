"""Moved."""

from .sharp_ground import TileFaces as Faces  # noqa: F401, E402, I001, E501  # moved
from .sharp_ground import Patch as Patch  # noqa: F401, E402, I001, E501  # moved
from .sharp_ground import SharpGround as SharpGround  # noqa: F401, E402, I001, E501  # moved
