"""Moved."""

from .files.mesh_export import join_by_kind as one_of_each  # noqa: F401, E402, I001, E501  # moved
from .files.mesh_export import read_models as shown  # noqa: F401, E402, I001, E501  # moved
