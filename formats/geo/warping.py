"""Moved."""

from ..placement import lay_on_map as laying_on  # noqa: F401, E402, I001, E501  # moved
