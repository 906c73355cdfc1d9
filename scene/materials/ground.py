"""The ground's material: one group gives the layers their looks, and one lays them on the terrain.

Between the two is a shader link for each layer, which the user can replace. All patterns go by the
world's coordinates, and so run on from tile to tile.
"""

import math
from collections.abc import Iterable

from bpy.types import Material, Node, NodeSocket, NodeTree

from ...core.apply.layers import BED, CUT, EDGE, FILL, GROUND, LAYER, ROAD, STANDARD, colour_of
from ...core.apply.masks import COLOUR, PAINTED
from ...core.field.grid import Grid
from ...core.meshing.colouring import rock_angle
from .looks import Site, add_soil, new_looks
from .nodes import Graph, Group, Input, new_material, show_instead

#: On the material: the user's layers that it has been given sockets for, one on each line.
_NAMED = "earthworks_layers"
_LOOKS, _LAYERS = GROUP_NODES = "Looks", "Layers"
#: The name of the noise that frays all edges.
_FRAYING = "Fraying"
#: A terrain that is less than so many metres across is taken for a model of one that is.
_SMALLEST = 100.0


def metre_for(side: float, metre: float) -> float:
    """The length that patterns take for a metre, on a terrain with that longer side."""
    return min(metre, side / _SMALLEST)


def _sizes(side: float, metre: float) -> dict[str, float]:
    metre = metre_for(side, metre)
    return {"Metre": metre, "Meadow Size": side / metre / 5}


def resize(material: Material, side: float, new_side: float, metre: float) -> None:
    """Suit one of our materials to a terrain of another size, but for what the user has set."""
    old, new = _sizes(side, metre), _sizes(new_side, metre)
    for node in material.node_tree.nodes:
        if node.type == "VALUE" and node.label in old:
            socket = node.outputs[0]
            if math.isclose(socket.default_value, old[node.label], rel_tol=1e-3):
                socket.default_value = new[node.label]


def is_ours(material: Material | None) -> bool:
    return material is not None and _NAMED in material


def new_ground(name: str, grid: Grid, metre: float) -> Material:
    """For a terrain on that grid, in units of which a metre has `metre`."""
    side = max(grid.bounds.size)
    material, plain = new_material(name, colour_of(GROUND), 0.9)
    material[_NAMED], graph, metre = "", Graph(material.node_tree), metre_for(side, metre)
    sizes = {label: graph.value(label, size) for label, size in _sizes(side, metre).items()}
    looks, layers = (
        graph.add("Group", sizes, node_tree=tree, name=label, label=label, width=180)
        for label, tree in ((_LOOKS, new_looks()), (_LAYERS, _new_layers()))
    )
    graph.feed(layers, {"Rock Angle": rock_angle(max(grid.cell_size) / metre)})
    graph.feed(layers, {socket.name: socket for socket in looks.outputs})
    paint = graph.add("BsdfDiffuse", {"Color": graph.attribute(COLOUR).node.outputs["Color"]})
    paint.label = "Vertex Paint"
    shown = _over(graph, layers.outputs[0], paint.outputs[0], graph.attribute(PAINTED))
    show_instead(graph, plain, shown)
    graph.arrange(column=280)
    return material


def _new_layers() -> NodeTree:
    group = Group.new("Ground Layers")
    names = "Ground", "Scree", "Rock", "Cut", "Fill", "Shore", "Bed", "Verge", "Road"
    shaders = {name: group.input(name, None) for name in names}
    site = Site.within(group)
    angle = group.input("Rock Angle", 42.0, "Rock shows on slopes of more degrees", 0.0, 90.0)
    grown = group.input("Overgrowth", 0.4, "How much grass has come back on banks", 0.0, 1.0)
    place, upward = site.place, site.upward
    fraying = group.math("SUBTRACT", group.flat_noise(place, 2.2, 5, 0.85), 0.5)
    fraying.node.name = _FRAYING
    patches = group.plus(group.math("SUBTRACT", group.flat_noise(place, 14, 2), 0.5), fraying)
    slope = group.times(group.math("ARCCOSINE", group.math("MINIMUM", upward, 1.0)), 180 / math.pi)

    # Each as a share of the three, so that a bank runs on to the very edge of a footprint.
    ground, cut, fill = (group.attribute(LAYER + name) for name in (GROUND, CUT, FILL))
    total = group.math("MAXIMUM", group.plus(group.plus(ground, cut), fill), 1e-3)
    cut, fill = (group.math("DIVIDE", each, total) for each in (cut, fill))
    bare = group.plus(group.plus(cut, fill), patches, 1.0)
    tufts = group.ramp(group.plus(group.plus(patches, fraying, 0.7), grown, 0.9), 0.36, 0.5)
    tufts = group.times(tufts, group.ramp(slope, 2.0, 12.0))  # a pad stays clear
    bare = group.times(group.ramp(bare, 0.5, 0.66), group.math("SUBTRACT", 1.0, tufts))
    soil = _over(
        group, shaders["Fill"], shaders["Cut"], group.ramp(group.plus(cut, fill, -1), -1, 1)
    )

    # A cutting lays rock bare sooner, and fill has none.
    outcrops = group.math("SUBTRACT", group.flat_noise(site.far, 0.1, 4, 0.7), 0.5)
    steep = group.plus(group.plus(slope, patches, 14.0), outcrops, 30.0)
    steep = group.plus(group.plus(steep, cut, 4.0), fill, -30.0)
    # Grass thins out into loose stones before the rock begins.
    loose = _past(group, group.plus(group.plus(steep, 3.5), fraying, 14.0), angle, 5.0)
    shader = _over(group, _over(group, shaders["Ground"], shaders["Scree"], loose), soil, bare)
    shader = _over(group, shader, shaders["Rock"], _past(group, steep, angle, 1.5))

    for name, border, width, frayed in (BED, "Shore", 0.4, 1.2), (ROAD, "Verge", 0.25, 0.6):
        edge = group.attribute(EDGE + name)
        share = group.input(f"{border} Width", width, "As a share of the widest", 0.0, 1.0)
        # In proportion to its width, so that far from the edge there is never any.
        reach = group.times(share, group.plus(1.0, patches if name == BED else fraying, 4 * frayed))
        start = group.math("MAXIMUM", group.plus(0.5, reach, -0.5), 0.04)
        shader = _over(group, shader, shaders[border], _past(group, edge, start, 0.012))
        own = _past(group, edge, 0.5, 0.06 if name == BED else 0.004)
        shader = _over(group, shader, shaders[name.title()], own)
    group.output("Shader", shader)
    group.arrange()
    return group.tree


def _past(graph: Graph, value: Input, edge: Input, softness: float) -> NodeSocket:
    return graph.ramp(graph.math("SUBTRACT", value, edge), -softness, softness)


def _over(graph: Graph, under: NodeSocket, over: NodeSocket, share: NodeSocket) -> NodeSocket:
    return graph.add("MixShader", {0: share, 1: under, 2: over}, hide=True).outputs[0]


def add_layers(material: Material, names: Iterable[str]) -> None:
    """Give one of our materials a socket for each of the user's layers that has never had one."""
    had = [name for name in material[_NAMED].split("\n") if name]
    new = [name for name in names if name not in (*STANDARD, *had)]
    if not new or material.library:
        return
    looks, layers = map(material.node_tree.nodes.get, (_LOOKS, _LAYERS))
    for name in new if _takes_layers(layers) else ():
        group = Group(layers.node_tree)
        label = f"Paint: {name}"
        shader, result = group.input(label, None), group.result.inputs[0]
        edge = group.plus(group.attribute(EDGE + name), group.tree.nodes[_FRAYING].outputs[0], 0.2)
        laid = _over(group, result.links[0].from_socket, shader, _past(group, edge, 0.5, 0.015))
        group.tree.links.new(laid, result)
        group.arrange()
        if looks and looks.node_tree:
            add_soil(Group(looks.node_tree), label, colour_of(name))
            looks.inputs[label].default_value = *colour_of(name), 1
            material.node_tree.links.new(looks.outputs[label], layers.inputs[label])
    material[_NAMED] = "\n".join([*had, *new])


def _takes_layers(node: Node | None) -> bool:
    """The user may have rebuilt the material, which is then left as it is."""
    tree = node and node.node_tree
    return bool(tree and _FRAYING in tree.nodes and Group(tree).result.inputs[0].links)
