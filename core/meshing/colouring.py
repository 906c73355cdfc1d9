"""Moved."""

from .colours import LOOKS as LOOKS  # noqa: F401, E402, I001, E501  # moved
from .colours import MATERIALS as MATERIALS  # noqa: F401, E402, I001, E501  # moved
from .colours import ROCK as ROCK  # noqa: F401, E402, I001, E501  # moved
from .colours import paint_ground as colouring  # noqa: F401, E402, I001, E501  # moved
from .colours import rock_angle as rock_angle  # noqa: F401, E402, I001, E501  # moved
from .colours import to_linear as to_linear  # noqa: F401, E402, I001, E501  # moved
from .colours import to_srgb as to_srgb  # noqa: F401, E402, I001, E501  # moved
