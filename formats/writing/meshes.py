"""Moved."""

from ..exports.meshes import GLB as GLB  # noqa: F401, E402, I001, E501  # moved
from ..exports.meshes import MOST_TEXELS as MOST_TEXELS  # noqa: F401, E402, I001, E501  # moved
from ..exports.meshes import skirt_models as apron_models  # noqa: F401, E402, I001, E501  # moved
from ..exports.meshes import require_mesh as require_mesh  # noqa: F401, E402, I001, E501  # moved
from ..exports.meshes import require_suffix as require_suffix  # noqa: F401, E402, I001, E501  # moved
from ..exports.meshes import surface_models as surface_models  # noqa: F401, E402, I001, E501  # moved
from ..exports.meshes import write_glb as write_glb  # noqa: F401, E402, I001, E501  # moved
from ..exports.meshes import write_mesh as write_mesh  # noqa: F401, E402, I001, E501  # moved
from ..exports.meshes import write_resolved_mesh as writing_mesh  # noqa: F401, E402, I001, E501  # moved
