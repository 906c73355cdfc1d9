"""Moved."""

from ..vectors.features import Feature as Feature  # noqa: F401, E402, I001, E501  # moved
