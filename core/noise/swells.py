"""Moved."""

from ..kernels.noise import Swells as Swells  # noqa: F401, E402, I001, E501  # moved
