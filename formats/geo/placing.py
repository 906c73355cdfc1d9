"""Moved."""

from ..placement import MappedGrid as MappedGrid  # noqa: F401, E402, I001, E501  # moved
from ..placement import Mapped as Mapped  # noqa: F401, E402, I001, E501  # moved
