"""Moved."""

from .data.patches import GltfHooks as SharpGroundHooks  # noqa: F401, E402, I001, E501  # moved
