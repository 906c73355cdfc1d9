"""Moved."""

from ..apply.marks import find_unmatched as unmatched  # noqa: F401, E402, I001, E501  # moved
