"""Build trees of Geometry Nodes and of shader nodes, laid out so that a person can read them."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, cast

import bpy
from bpy.types import Material, Node, NodeSocket, NodeTree

#: A socket to link, or a number, a vector or a colour.
Input = Any
#: In Blender's units for nodes: the gap between two nodes, and the height of a socket.
_GAP, _SOCKET = 30, 22


def new_geometry_tree(name: str) -> NodeTree:
    """A tree for a modifier, which takes geometry and gives geometry."""
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    return tree


def add_node(tree: NodeTree, kind: str, *inputs: Input, **settings: Any) -> Node:
    """Add a node, set its properties, and feed its first inputs."""
    node = tree.nodes.new(kind)
    for name, value in settings.items():
        setattr(node, name, value)
    feed(node, dict(enumerate(inputs)))
    return node


def get_value(socket: Any) -> Any:
    """An unlinked socket's value, which only the subclasses of `NodeSocket` declare."""
    return socket.default_value


def set_value(socket: Any, value: Input) -> None:
    socket.default_value = (*value, 1)[:4] if socket.type == "RGBA" else value


def feed(node: Node, inputs: Mapping[Any, Input]) -> None:
    """Link or set some inputs of a node, which go by name or by position."""
    for key, value in inputs.items():
        socket = node.inputs[key]
        if isinstance(value, NodeSocket):
            cast(NodeTree, node.id_data).links.new(value, socket)
        else:
            set_value(socket, value)


class ShaderGraph:
    """Adds nodes to a shader tree. Most methods are named for a node, and return its output."""

    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    def add(self, kind: str, inputs: Mapping[Any, Input] | None = None, **settings: Any) -> Node:
        """`kind` is the node's type without its "ShaderNode"."""
        feed(node := add_node(self.tree, f"ShaderNode{kind}", **settings), inputs or {})
        return node

    def small(self, kind: str, *inputs: Input, **settings: Any) -> NodeSocket:
        """Add a collapsed node, and return its first output."""
        return self.add(kind, dict(enumerate(inputs)), hide=True, **settings).outputs[0]

    def value(self, label: str, number: float) -> NodeSocket:
        socket = self.add("Value", label=label).outputs[0]
        set_value(socket, number)
        return socket

    def math(self, operation: str, *values: Input) -> NodeSocket:
        return self.small("Math", *values, operation=operation)

    def times(self, one: Input, other: Input) -> NodeSocket:
        return self.math("MULTIPLY", one, other)

    def sum(self, total: Input, *terms: Input | tuple[Input, Input]) -> NodeSocket:
        """Add some terms to `total`. A term that is a pair stands for its product."""
        for term in terms:
            total = self.math("MULTIPLY_ADD", *(term if type(term) is tuple else (term, 1)), total)
        return total

    def vector(self, operation: str, one: Input, other: Input) -> NodeSocket:
        inputs = {0: one, 3 if operation == "SCALE" else 1: other}
        return self.add("VectorMath", inputs, operation=operation, hide=True).outputs[0]

    def axes(self, vector: NodeSocket) -> Sequence[NodeSocket]:
        return list(self.small("SeparateXYZ", vector).node.outputs)

    def ramp(
        self, value: Input, low: Input, high: Input, start: Input = 0.0, end: Input = 1.0
    ) -> NodeSocket:
        """Goes from `start` to `end` as `value` goes from `low` to `high`, and no further."""
        return self.small("MapRange", value, low, high, start, end)

    def mix(self, under: Input, over: Input, share: Input, how: str = "MIX") -> NodeSocket:
        """A mix of two colours."""
        inputs = {0: share, 6: under, 7: over}
        return self.add("Mix", inputs, data_type="RGBA", blend_type=how, hide=True).outputs[2]

    def mix_shaders(self, under: NodeSocket, over: NodeSocket, share: Input) -> NodeSocket:
        return self.small("MixShader", share, under, over)

    def tint(self, colour: Input, by: NodeSocket) -> NodeSocket:
        """A colour times a number, or times another colour."""
        return self.mix(colour, by, 1.0, "MULTIPLY")

    def noise(
        self, place: NodeSocket, size: float, detail: float, roughness: float = 0.6
    ) -> NodeSocket:
        """Noise that is mostly from 0.3 to 0.7, with its largest features about `size` apart."""
        inputs = {"Vector": place, "Scale": 1 / size, "Detail": detail, "Roughness": roughness}
        return self.add("TexNoise", inputs, hide=True).outputs[0]

    def flat_noise(
        self, place: NodeSocket, size: float, detail: float, roughness: float = 0.6
    ) -> NodeSocket:
        """As `noise`, but the same at any height, which takes half the time to render."""
        noise = self.noise(place, size, detail, roughness)
        cast(bpy.types.ShaderNodeTexNoise, noise.node).noise_dimensions = "2D"
        return noise

    def attribute(self, name: str) -> NodeSocket:
        return self.add("Attribute", attribute_name=name, label=name, hide=True).outputs[2]

    def bump(self, height: Input, distance: Input) -> NodeSocket:
        inputs = {"Height": height, "Distance": distance, "Strength": 1.0}
        return self.add("Bump", inputs, hide=True).outputs[0]

    def arrange(self, column_width: int = 200) -> None:
        """Put each node in the column before the first node that reads it."""
        depths = dict.fromkeys((node.name for node in self.tree.nodes), 0)
        links = [(link.from_node.name, link.to_node.name) for link in self.tree.links]
        while late := [(one, two) for one, two in links if depths[one] <= depths[two]]:
            for one, two in late:
                depths[one] = max(depths[one], depths[two] + 1)
        tops: dict[int, float] = {}
        for node in self.tree.nodes:
            depth, sockets = depths[node.name], [*node.inputs, *node.outputs]
            for socket in sockets if node.type == "GROUP_INPUT" else ():
                socket.hide = not socket.is_linked
            node.location, node.select = (-column_width * depth, -tops.setdefault(depth, 0)), False
            tops[depth] += _GAP + _SOCKET * (1 if node.hide else sum(not it.hide for it in sockets))


class ShaderGroup(ShaderGraph):
    """The tree of a node group, which has inputs and outputs of its own."""

    @classmethod
    def new(cls, name: str) -> Self:
        add_node(tree := bpy.data.node_groups.new(name, "ShaderNodeTree"), "NodeGroupOutput")
        return cls(tree)

    @property
    def result(self) -> Node:
        return next(node for node in self.tree.nodes if node.type == "GROUP_OUTPUT")

    def input(
        self, name: str, default: Input, help: str = "", low: float = 0.0, high: float = 1e9
    ) -> NodeSocket:
        """Add an input for a number, for a colour or, if `default` is None, for a shader."""
        kind = "Shader" if default is None else "Float" if isinstance(default, float) else "Color"
        socket: Any = self.tree.interface.new_socket(name, socket_type=f"NodeSocket{kind}")
        socket.description = help
        if kind == "Float":
            socket.default_value, socket.min_value, socket.max_value = default, low, high
        elif kind == "Color":
            socket.default_value = *default, 1
        return add_node(self.tree, "NodeGroupInput", label=name).outputs[name]

    def output(self, name: str, shader: NodeSocket) -> None:
        self.tree.interface.new_socket(name, in_out="OUTPUT", socket_type="NodeSocketShader")
        feed(self.result, {name: shader})


def new_material(name: str, colour: Sequence[float], roughness: float) -> tuple[Material, Node]:
    """Make a plain material that looks the same in Solid view. Return also its Principled BSDF."""
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = (*colour, 1), roughness
    if material.node_tree is None:  # before Blender 5
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    feed(shader, {"Base Color": colour, "Roughness": roughness})
    return material, shader


def render_instead(graph: ShaderGraph, plain: Node, shader: NodeSocket) -> None:
    """Have a new material render as `shader`, but keep its `plain` one for exporters.

    Exporters cannot read patterns, and take the first Principled BSDF that leads to the output.
    """
    output, plain.label, plain.hide = plain.outputs[0].links[0].to_node, "For Exporters", True
    feed(output, {"Surface": graph.mix_shaders(shader, plain.outputs[0], 0.0)})
