"""Moved."""

from .ground import read_in_pieces as gathering  # noqa: F401, E402, I001, E501  # moved
