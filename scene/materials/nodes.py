"""Shader node trees in few words, laid out so that a person can read them."""

from collections.abc import Mapping, Sequence
from typing import Any

import bpy
from bpy.types import Material, Node, NodeSocket, NodeTree

#: A socket to link, or a number, a vector or a colour.
Input = Any
_GAP = 30


class Graph:
    """Adds nodes to a tree. Most methods add one node, and return its output."""

    def __init__(self, tree: NodeTree) -> None:
        self.tree = tree

    def add(self, kind: str, inputs: Mapping[Any, Input] | None = None, **settings: Any) -> Node:
        """`inputs` go by name or by position."""
        node = self.tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(node, name, value)
        self.feed(node, inputs or {})
        return node

    def feed(self, node: Node, inputs: Mapping[Any, Input]) -> None:
        for key, value in inputs.items():
            socket = node.inputs[key]
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = (*value, 1)[:4] if socket.type == "RGBA" else value

    def value(self, label: str, number: float) -> NodeSocket:
        socket = self.add("Value", label=label).outputs[0]
        socket.default_value = number
        return socket

    def math(self, operation: str, *values: Input) -> NodeSocket:
        return self.add("Math", dict(enumerate(values)), operation=operation, hide=True).outputs[0]

    def times(self, one: Input, other: Input) -> NodeSocket:
        return self.math("MULTIPLY", one, other)

    def plus(self, value: Input, other: Input, times: Input = 1.0) -> NodeSocket:
        """`value + other * times`."""
        return self.math("MULTIPLY_ADD", other, times, value)

    def vector(self, operation: str, one: Input, other: Input) -> NodeSocket:
        inputs = {0: one, 3 if operation == "SCALE" else 1: other}
        return self.add("VectorMath", inputs, operation=operation, hide=True).outputs[0]

    def axes(self, vector: NodeSocket) -> Sequence[NodeSocket]:
        return list(self.add("SeparateXYZ", {0: vector}, hide=True).outputs)

    def ramp(
        self, value: Input, low: Input, high: Input, start: Input = 0.0, end: Input = 1.0
    ) -> NodeSocket:
        """Goes from `start` to `end` as `value` goes from `low` to `high`, and no further."""
        inputs = dict(enumerate((value, low, high, start, end)))
        return self.add("MapRange", inputs, hide=True).outputs[0]

    def mix(self, under: Input, over: Input, share: Input, how: str = "MIX") -> NodeSocket:
        """Of colours."""
        inputs = {0: share, 6: under, 7: over}
        return self.add("Mix", inputs, data_type="RGBA", blend_type=how, hide=True).outputs[2]

    def shaded(self, colour: Input, by: NodeSocket) -> NodeSocket:
        """A colour times a number, or times another colour."""
        return self.mix(colour, by, 1.0, "MULTIPLY")

    def noise(
        self, place: NodeSocket, size: float, detail: float = 2.0, roughness: float = 0.6
    ) -> NodeSocket:
        """Mostly from 0.3 to 0.7, with its largest features about `size` apart."""
        inputs = {"Vector": place, "Scale": 1 / size, "Detail": detail, "Roughness": roughness}
        return self.add("TexNoise", inputs, hide=True).outputs[0]

    def flat_noise(
        self, place: NodeSocket, size: float, detail: float = 2.0, roughness: float = 0.6
    ) -> NodeSocket:
        """As `noise`, but the same at any height, which takes half the time."""
        noise = self.noise(place, size, detail, roughness)
        noise.node.noise_dimensions = "2D"
        return noise

    def attribute(self, name: str) -> NodeSocket:
        return self.add("Attribute", attribute_name=name, label=name, hide=True).outputs[2]

    def bump(self, height: Input, distance: Input) -> NodeSocket:
        inputs = {"Height": height, "Distance": distance, "Strength": 1.0}
        return self.add("Bump", inputs, hide=True).outputs[0]

    def arrange(self, column: int = 200) -> None:
        """Put each node in the column before the first that reads it."""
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
            node.location = -column * depth, -tops.setdefault(depth, 0)
            tops[depth] += _GAP + 22 * (1 if node.hide else sum(not each.hide for each in sockets))
            node.select = False


class Group(Graph):
    """The tree of a node group."""

    @classmethod
    def new(cls, name: str) -> "Group":
        group = cls(bpy.data.node_groups.new(name, "ShaderNodeTree"))
        group.add("NodeGroupOutput")
        return group

    @property
    def result(self) -> Node:
        return next(node for node in self.tree.nodes if node.type == "GROUP_OUTPUT")

    def input(
        self, name: str, default: Input, help: str = "", low: float = 0.0, high: float = 1e9
    ) -> NodeSocket:
        """A number, a colour or, with no default, a shader."""
        kind = "Shader" if default is None else "Float" if isinstance(default, float) else "Color"
        socket = self.tree.interface.new_socket(name, socket_type=f"NodeSocket{kind}")
        socket.description = help
        if kind == "Float":
            socket.default_value, socket.min_value, socket.max_value = default, low, high
        elif kind == "Color":
            socket.default_value = *default, 1
        return self.add("NodeGroupInput", label=name).outputs[name]

    def output(self, name: str, shader: NodeSocket) -> None:
        self.tree.interface.new_socket(name, in_out="OUTPUT", socket_type="NodeSocketShader")
        self.tree.links.new(shader, self.result.inputs[name])


def new_material(name: str, colour: Sequence[float], roughness: float) -> tuple[Material, Node]:
    """A plain material, which looks alike in Solid view, and its Principled BSDF."""
    material = bpy.data.materials.new(name)
    material.diffuse_color, material.roughness = (*colour, 1), roughness
    if material.node_tree is None:  # before Blender 5
        material.use_nodes = True
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    Graph(material.node_tree).feed(shader, {"Base Color": colour, "Roughness": roughness})
    return material, shader


def show_instead(graph: Graph, plain: Node, shader: NodeSocket) -> None:
    """Have a new material render as `shader`, and keep its `plain` one for exporters.

    They cannot read patterns, and take the first Principled BSDF that leads to the output.
    """
    output, plain.label, plain.hide = plain.outputs[0].links[0].to_node, "For Exporters", True
    mix = graph.add("MixShader", {0: 0.0, 1: shader, 2: plain.outputs[0]}, hide=True)
    graph.feed(output, {"Surface": mix.outputs[0]})
