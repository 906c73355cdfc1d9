"""Moved."""

from .exports.quantities import write_report as write_report  # noqa: F401, E402, I001, E501  # moved
