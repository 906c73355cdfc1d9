"""Moved."""

from ..vectors.features import add_wkb as shaped  # noqa: F401, E402, I001, E501  # moved
