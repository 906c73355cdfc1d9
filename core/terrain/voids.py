"""Moved."""

from ..fitting.voids import fill_voids as filled  # noqa: F401, E402, I001, E501  # moved
