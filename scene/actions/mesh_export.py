"""Moved."""

from .files.mesh_export import SUFFIXES as SUFFIXES  # noqa: F401, E402, I001, E501  # moved
from .files.mesh_export import export_mesh as export_mesh  # noqa: F401, E402, I001, E501  # moved
