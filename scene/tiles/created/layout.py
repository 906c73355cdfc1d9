"""Moved."""

from ...data.grid_meshes import Place as Place  # noqa: F401, E402, I001, E501  # moved
