"""Moved."""

from ..data.node_trees import ShaderGraph as Graph  # noqa: F401, E402, I001, E501  # moved
from ..data.node_trees import Input as Input  # noqa: F401, E402, I001, E501  # moved
from ..data.node_trees import new_material as new_material  # noqa: F401, E402, I001, E501  # moved
