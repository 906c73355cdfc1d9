"""Moved."""

from ..kernels.gullies import make_gullies as gullies  # noqa: F401, E402, I001, E501  # moved
