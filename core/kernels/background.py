"""Moved."""

from .warmup import WarmUp as WarmUp  # noqa: F401, E402, I001, E501  # moved
