"""Moved."""

from ..exports.gltf import Model as Model  # noqa: F401, E402, I001, E501  # moved
from ..exports.gltf import PNG_START as PNG_START  # noqa: F401, E402, I001, E501  # moved
from ..exports.gltf import encode_glb as glb  # noqa: F401, E402, I001, E501  # moved
