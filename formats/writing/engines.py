"""Moved."""

from ..exports.engines import ENGINES as ENGINES  # noqa: F401, E402, I001, E501  # moved
