"""Moved."""

from .clearance import Clearance as Bedding  # noqa: F401, E402, I001, E501  # moved
