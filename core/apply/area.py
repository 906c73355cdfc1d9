"""Moved."""

from .areas import AreaFootprint as AreaFootprint  # noqa: F401, E402, I001, E501  # moved
from .areas import InwardFootprint as InwardFootprint  # noqa: F401, E402, I001, E501  # moved
