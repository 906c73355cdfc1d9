"""The ground's material. One node group gives each layer its look, and one lays the layers on.

Between the two groups is a shader link for each layer, which the user can replace. All patterns go
by the world's coordinates, and so run on from tile to tile.
"""

import json
import math

from bpy.types import Material, Node, NodeSocket, NodeTree, ShaderNodeGroup

from ...core.apply.layer_options import Colour
from ...core.apply.layers import (
    BED,
    CUT,
    EDGE,
    FILL,
    GROUND,
    LAYER,
    NATURAL,
    ROAD,
    STANDARD,
)
from ...core.apply.masks import COLOUR, PAINTED, Masks
from ...core.apply.scheme import choose_colour
from ...core.edits.presets import metre_for
from ...core.field.grid import Grid
from ..data.node_trees import (
    Input,
    ShaderGraph,
    ShaderGroup,
    feed,
    get_value,
    new_material,
    render_instead,
    set_value,
)
from .ground_looks import GroundGroup, add_look, new_looks, shade_grasses

#: On the material: the user's layers that it has been given sockets for, one on each line.
_KNOWN_LAYERS = "earthworks_layers"
#: On the material: the colours and the names of the rules that it was last given, as JSON.
_SWATCHES = "earthworks_colours"
_LOOKS, _LAYERS = GROUP_NODES = "Looks", "Layers"
#: The names of the nodes that later layers read: the noise that frays the edges of footprints, and
#: the stronger one for the edges of rules.
_FRAYING, _RAGGED = "Fraying", "Ragged"
#: Begins the label of a node that is 1 if one of the user's layers has a rule, and else 0.
_HAS_RULE = "Has Rule: "
#: EEVEE reads 14 attributes at most. The material reads ten, and one for each of the user's layers.
_MOST_IN_EEVEE = 4
#: The output of the layers' group that has the user's layers in their plain colours.
_PLAIN = "Plain Layers"


def _sizes_for(side: float, metre: float) -> dict[str, float]:
    metre = metre_for(side, metre)
    return {"Metre": metre, "Meadow Size": side / metre / 5}


def is_ours(material: Material | None) -> bool:
    return material is not None and _KNOWN_LAYERS in material


def is_old(material: Material) -> bool:
    """Whether it is one of format 1, which finds rock by its own slopes and cannot show sand."""
    layers = material.node_tree.nodes.get(_LAYERS)
    return bool(layers and "Rock Angle" in layers.inputs)


def new_ground(name: str, grid: Grid, metre: float) -> Material:
    """Make the material for a terrain on that grid, in whose units a metre is `metre` long."""
    side = max(grid.bounds.size)
    material, plain = new_material(name, choose_colour(GROUND), 0.9)
    material[_KNOWN_LAYERS], material[_SWATCHES] = "", "{}"
    graph = ShaderGraph(material.node_tree)
    sizes = {label: graph.value(label, size) for label, size in _sizes_for(side, metre).items()}
    looks, layers = (
        graph.add("Group", sizes, node_tree=tree, name=label, label=label, width=180)
        for label, tree in ((_LOOKS, new_looks()), (_LAYERS, _new_layers()))
    )
    feed(layers, {socket.name: socket for socket in looks.outputs})
    render_instead(graph, plain, _add_vertex_paint(graph, layers.outputs[0]))
    graph.arrange(column_width=280)
    return material


def _add_vertex_paint(graph: ShaderGraph, shader: NodeSocket) -> NodeSocket:
    paint = _add_flat_colour(graph, label="Vertex Paint")
    return graph.mix_shaders(shader, paint, graph.attribute(PAINTED))


def _add_flat_colour(graph: ShaderGraph, label: str) -> NodeSocket:
    colour = graph.attribute(COLOUR).node.outputs["Color"]
    return graph.add("BsdfDiffuse", {"Color": colour}, label=label).outputs[0]


def resize(material: Material, side: float, new_side: float, metre: float) -> None:
    """Suit one of our materials to a terrain of another size, except where the user has set it."""
    old, new = _sizes_for(side, metre), _sizes_for(new_side, metre)
    for node in material.node_tree.nodes:
        if node.type == "VALUE" and node.label in old:
            socket = node.outputs[0]
            if math.isclose(get_value(socket), old[node.label], rel_tol=1e-3):
                set_value(socket, new[node.label])


def show_layers(material: Material, masks: Masks) -> None:
    """Give one of our materials the new layers, and the colours of the swatches that changed."""
    ruled = [each.name for each in masks.scheme.rules]
    record = json.dumps({"colours": masks.colours, "rules": ruled})
    if material.library or material.get(_SWATCHES) == record:
        return
    looks, layers = map(material.node_tree.nodes.get, (_LOOKS, _LAYERS))
    known = [name for name in material[_KNOWN_LAYERS].split("\n") if name]
    built_in = STANDARD if is_old(material) else (*STANDARD, *NATURAL)
    new = [n for n in masks.layers if EDGE + n in masks.names and n not in (*built_in, *known)]
    for name in new if _takes_layers(layers) else ():
        _add_layer(looks, layers, name, masks.colours[name])
    if len(known) <= _MOST_IN_EEVEE < len(known + new) and layers and _PLAIN in layers.outputs:
        graph = ShaderGraph(material.node_tree)
        shader = _add_vertex_paint(graph, layers.outputs[_PLAIN])
        graph.add("OutputMaterial", {"Surface": shader}, target="EEVEE")
        graph.arrange(column_width=280)
    for node in layers.node_tree.nodes if _takes_layers(layers) else ():
        if node.label.startswith(_HAS_RULE):
            set_value(node.outputs[0], node.label.removeprefix(_HAS_RULE) in ruled)
    # An older file's material has had no swatches, and keeps its colours until one is changed.
    before = json.loads(material.get(_SWATCHES, record)).get("colours", {})
    for name, colour in masks.colours.items():
        if looks and colour != tuple(before.get(name, ())):
            _set_colour(material, looks, name, colour)
    material[_KNOWN_LAYERS], material[_SWATCHES] = "\n".join([*known, *new]), record


def _add_layer(
    looks: ShaderNodeGroup | None, layers: ShaderNodeGroup, name: str, colour: Colour
) -> None:
    group, label = ShaderGroup(layers.node_tree), f"Paint: {name}"
    shader, under = group.input(label, None), group.result.inputs[0].links[0].from_socket
    edge, nodes = group.attribute(EDGE + name), group.tree.nodes
    softness: Input = 0.015
    if _RAGGED in nodes:  # an older file's material lacks it
        has_rule = group.value(_HAS_RULE + name, 0.0)
        edge = _roughen(group, edge, group.times(nodes[_RAGGED].outputs[0], has_rule))
        softness = group.sum(softness, (has_rule, 0.2))
    edge = group.sum(edge, (nodes[_FRAYING].outputs[0], 0.2))
    feed(group.result, {0: group.mix_shaders(under, shader, _step(group, edge, 0.5, softness))})
    group.arrange()
    if looks and looks.node_tree:
        add_look(group := ShaderGroup(looks.node_tree), label, colour, name)
        group.arrange()
        feed(looks, {label: colour})
        feed(layers, {label: looks.outputs[label]})


def _set_colour(material: Material, looks: Node, name: str, colour: Colour) -> None:
    wanted = {f"Paint: {name}": colour}
    if name == GROUND:
        wanted, material.diffuse_color = shade_grasses(colour), (*colour, 1)
        for node in (each for each in material.node_tree.nodes if each.label == "For Exporters"):
            feed(node, {"Base Color": colour})
    elif name in (*STANDARD, *NATURAL) and wanted.keys().isdisjoint(looks.inputs.keys()):
        wanted = {name.title(): colour}
    feed(looks, {label: each for label, each in wanted.items() if label in looks.inputs})


def _takes_layers(node: ShaderNodeGroup | None) -> bool:
    """The user may have rebuilt the material, which is then left as it is."""
    tree = node and node.node_tree
    return bool(tree and _FRAYING in tree.nodes and ShaderGroup(tree).result.inputs[0].links)


def _step(graph: ShaderGraph, value: Input, edge: Input, softness: Input) -> NodeSocket:
    """This goes from 0 to 1 as `value` passes `edge`."""
    return graph.ramp(graph.math("SUBTRACT", value, edge), graph.times(softness, -1.0), softness)


def _roughen(graph: ShaderGraph, share: NodeSocket, noise: NodeSocket) -> NodeSocket:
    """Add noise to a share. It fades out towards none and all, so a layer keeps its place."""
    return graph.sum(share, (noise, graph.times(share, graph.math("SUBTRACT", 1.0, share))))


def _new_layers() -> NodeTree:
    """The attributes say where each layer lies. All that is added here is detail on their edges."""
    group = GroundGroup.new("Ground Layers")
    names = "Ground", "Scree", "Rock", "Cut", "Fill", "Sand", "Shore", "Bed", "Verge", "Road"
    shaders, over = {name: group.input(name, None) for name in names}, group.mix_shaders
    group.add_coordinates()
    grown = group.input("Overgrowth", 0.4, "How much grass has come back on banks", 0.0, 1.0)
    fraying = group.centre(group.noise(group.place, 2.2, 5, 0.85))
    fraying.node.name = _FRAYING
    patches = group.sum(group.centre(group.noise(group.place, 14, 2)), fraying)

    # These are shares of the open ground, so that each runs to the very edge of a footprint.
    weights = [group.attribute(LAYER + name) for name in (GROUND, CUT, FILL, *NATURAL)]
    total = group.math("MAXIMUM", group.sum(*weights), 1e-3)
    cut, fill, rock, scree, sand = (group.math("DIVIDE", each, total) for each in weights[1:])

    clumps = group.centre(group.fade(group.noise(group.place, 0.8, 3, 0.65), 0.8))
    afar = group.centre(group.noise(group.far, 0.03, 3, 0.7))
    ragged = group.times(group.sum(patches, clumps, (afar, 0.8)), 12.0)
    ragged.node.name = _RAGGED

    def fray(share: NodeSocket, softness: float) -> NodeSocket:
        return _step(group, _roughen(group, share, ragged), 0.5, softness)

    tufts = group.ramp(group.sum(patches, (fraying, 0.7), (grown, 0.9)), 0.36, 0.5)
    tufts = group.times(tufts, group.ramp(group.upward, 0.999, 0.978))  # a level pad has none
    bare = group.ramp(group.sum(cut, fill, patches), 0.5, 0.66)
    bare = group.times(bare, group.math("SUBTRACT", 1.0, tufts))
    soil = over(shaders["Fill"], shaders["Cut"], group.ramp(group.sum(cut, (fill, -1)), -1, 1))
    # Each layer runs on under those that come after it, so that no grass shows between two.
    thinned = group.ramp(group.sum(scree, rock, sand, (clumps, 0.1)), 0.02, 0.5, 0.0, 0.45)
    shader = over(shaders["Ground"], soil, group.math("MAXIMUM", bare, thinned))
    shader = over(shader, shaders["Scree"], fray(group.sum(scree, rock), 0.2))
    shader = over(shader, shaders["Sand"], fray(group.times(sand, group.sum(1.0, rock)), 0.25))
    shader = over(shader, shaders["Rock"], fray(rock, 0.08))

    def find_border(edge: NodeSocket, name: str, width: float, noise: Input) -> NodeSocket:
        share = group.input(f"{name} Width", width, "As a share of the widest", 0.0, 1.0)
        # The noise scales the border's width, so far from the edge there is never any border.
        reach = group.times(share, group.sum(1.0, noise))
        return _step(group, edge, group.math("MAXIMUM", group.sum(0.5, (reach, -0.5)), 0.04), 0.012)

    # Sand, rock and scree run on into the water. Any other shore is gravel, and then the bed.
    water, road = (group.attribute(EDGE + name) for name in (BED, ROAD))
    shore = find_border(water, "Shore", 0.4, (patches, 4.8))
    shore = group.times(shore, group.ramp(group.sum(sand, rock, scree), 0.5, 0.1))
    # The highest waves leave a broken line of shingle on a beach.
    tide = group.math("ABSOLUTE", group.sum(water, -0.385, (patches, 0.03)))
    litter = group.ramp(group.sum(fraying, (clumps, 0.4), (tide, -14.0)), -0.05, 0.2, 0.0, sand)
    shader = over(over(shader, shaders["Shore"], shore), shaders["Scree"], litter)
    sunk = group.times(_step(group, water, 0.53, 0.04), group.ramp(total, 1.0, 0.0))
    shader = _wet(group, over(shader, shaders["Bed"], sunk), water, patches, group.sum(rock, scree))
    shader = over(shader, shaders["Verge"], find_border(road, "Verge", 0.25, (fraying, 2.4)))
    group.output("Shader", shader := over(shader, shaders["Road"], _step(group, road, 0.5, 0.004)))

    is_own = group.ramp(group.math("MAXIMUM", total, group.math("MAXIMUM", water, road)), 0.5, 0.4)
    group.output(_PLAIN, over(shader, _add_flat_colour(group, _PLAIN), is_own))
    group.arrange()
    return group.tree


def _wet(
    group: GroundGroup, shader: NodeSocket, water: NodeSocket, noise: NodeSocket, rock: NodeSocket
) -> NodeSocket:
    """Darken a band above the waterline, where the edge of the `water` is 0.5, and let it shine."""
    wetness = group.input("Wetness", 0.6, "How much darker the waterline is", 0.0, 1.0)
    # Spray wets rock higher up than the waves run up sand.
    above = group.math("DIVIDE", group.math("SUBTRACT", 0.5, water), group.sum(1.0, (rock, 3.5)))
    band = group.ramp(group.sum(above, (noise, 0.04)), 0.062, 0.03)
    band = group.times(band, group.ramp(water, 0.5, 0.6, wetness, group.times(wetness, 0.4)))
    # The film that the last wave left reflects the sky at a low angle.
    film = group.times(group.ramp(above, 0.03, 0.0, 0.0, 0.7), group.ramp(above, -0.005, 0.0))
    gleam = group.times(group.small("Fresnel", 1.33), film)
    gloss = group.add("BsdfAnisotropic", {"Color": gleam, "Roughness": 0.2}, hide=True).outputs[0]
    return group.mix_shaders(shader, gloss, band)
