"""Moved."""

from .lines import measure_end_rates as outward  # noqa: F401, E402, I001, E501  # moved
