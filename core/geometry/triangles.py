"""Moved."""

from .meshes import trace_borders as boundary_loops  # noqa: F401, E402, I001, E501  # moved
from .meshes import number_coincident as coincident  # noqa: F401, E402, I001, E501  # moved
from .meshes import drop_onto as heights_on  # noqa: F401, E402, I001, E501  # moved
from .meshes import flag_outliers as outliers  # noqa: F401, E402, I001, E501  # moved
from .meshes import flag_spikes as strays  # noqa: F401, E402, I001, E501  # moved
from .meshes import find_triangles as triangles_under  # noqa: F401, E402, I001, E501  # moved
