"""Moved."""

from .node_trees import add_node as add_node  # noqa: F401, E402, I001, E501  # moved
from .node_trees import new_geometry_tree as new_tree  # noqa: F401, E402, I001, E501  # moved
