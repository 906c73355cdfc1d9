"""Moved."""

from ..exports.ownership import copy_companions as keep_companions  # noqa: F401, E402, I001, E501  # moved
