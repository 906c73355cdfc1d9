"""Build trees of Geometry Nodes."""

from typing import Any

import bpy
from bpy.types import Node, NodeSocket, NodeTree


def new_tree(name: str) -> NodeTree:
    """For a modifier: it takes geometry, and gives some."""
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    return tree


def add_node(tree: NodeTree, kind: str, *inputs: Any) -> Node:
    """A new node whose first inputs are linked to sockets or set to values."""
    node = tree.nodes.new(kind)
    for socket, value in zip(node.inputs, inputs, strict=False):
        if isinstance(value, NodeSocket):
            tree.links.new(value, socket)
        else:
            socket.default_value = value
    return node
