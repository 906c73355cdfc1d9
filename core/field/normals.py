"""Moved."""

from .ground import compute_normals as grid_normals  # noqa: F401, E402, I001, E501  # moved

from ..geometry.meshes import weigh_corner_normals as corner_normals  # noqa: F401, E402, I001, E501  # moved
