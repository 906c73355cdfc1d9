"""The ground's material. One node group gives each layer its look, and one lays the layers on.

Between the two groups is a shader link for each layer, which the user can replace. All patterns go
by the world's coordinates, and so run on from tile to tile.
"""

import math
from collections.abc import Iterable

from bpy.types import Material, NodeSocket, NodeTree, ShaderNodeGroup

from ...core.apply.layers import BED, CUT, EDGE, FILL, GROUND, LAYER, ROAD, STANDARD, get_colour
from ...core.apply.masks import COLOUR, PAINTED
from ...core.field.grid import Grid
from ...core.meshing.colours import ROCK, rock_angle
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

#: On the material: the user's layers that it has been given sockets for, one on each line.
_KNOWN_LAYERS = "earthworks_layers"
_LOOKS, _LAYERS = GROUP_NODES = "Looks", "Layers"
#: The names of the nodes that later layers read: the noise that frays all edges, and any soil's.
_FRAYING, _TONE, _RELIEF = "Fraying", "Soil Tone", "Soil Relief"
#: A terrain that is less than this many metres across is taken for a model of one that is.
_SMALLEST = 100.0
_GRASS, _DRY_GRASS = (0.06, 0.088, 0.028), (0.185, 0.16, 0.072)
#: The bare strip beside paving, into which the soft edges of tracks and paths fade.
VERGE = 0.22, 0.2, 0.16
_SOILS = {
    "Scree": (0.185, 0.17, 0.135),
    "Cut": (0.25, 0.21, 0.145),
    "Fill": (0.175, 0.135, 0.078),
    "Shore": (0.2, 0.18, 0.125),
    "Bed": (0.085, 0.08, 0.055),
    "Verge": VERGE,
    "Road": (0.06, 0.06, 0.064),
}


def metre_for(side: float, metre: float) -> float:
    """The length that patterns take for a metre, on a terrain with that longer side."""
    return min(metre, side / _SMALLEST)


def _sizes_for(side: float, metre: float) -> dict[str, float]:
    metre = metre_for(side, metre)
    return {"Metre": metre, "Meadow Size": side / metre / 5}


def is_ours(material: Material | None) -> bool:
    return material is not None and _KNOWN_LAYERS in material


def new_ground(name: str, grid: Grid, metre: float) -> Material:
    """Make the material for a terrain on that grid, in whose units a metre is `metre` long."""
    side = max(grid.bounds.size)
    material, plain = new_material(name, get_colour(GROUND), 0.9)
    material[_KNOWN_LAYERS], graph = "", ShaderGraph(material.node_tree)
    sizes = {label: graph.value(label, size) for label, size in _sizes_for(side, metre).items()}
    looks, layers = (
        graph.add("Group", sizes, node_tree=tree, name=label, label=label, width=180)
        for label, tree in ((_LOOKS, _new_looks()), (_LAYERS, _new_layers()))
    )
    feed(layers, {"Rock Angle": rock_angle(max(grid.cell_size) / metre_for(side, metre))})
    feed(layers, {socket.name: socket for socket in looks.outputs})
    colour = graph.attribute(COLOUR).node.outputs["Color"]
    paint = graph.add("BsdfDiffuse", {"Color": colour}, label="Vertex Paint").outputs[0]
    shader = graph.mix_shaders(layers.outputs[0], paint, graph.attribute(PAINTED))
    render_instead(graph, plain, shader)
    graph.arrange(column_width=280)
    return material


def resize(material: Material, side: float, new_side: float, metre: float) -> None:
    """Suit one of our materials to a terrain of another size, except where the user has set it."""
    old, new = _sizes_for(side, metre), _sizes_for(new_side, metre)
    for node in material.node_tree.nodes:
        if node.type == "VALUE" and node.label in old:
            socket = node.outputs[0]
            if math.isclose(get_value(socket), old[node.label], rel_tol=1e-3):
                set_value(socket, new[node.label])


def add_layers(material: Material, names: Iterable[str]) -> None:
    """Give one of our materials a socket for each of the user's layers that has never had one."""
    known = [name for name in material[_KNOWN_LAYERS].split("\n") if name]
    new = [name for name in names if name not in (*STANDARD, *known)]
    if not new or material.library:
        return
    looks, layers = map(material.node_tree.nodes.get, (_LOOKS, _LAYERS))
    for name in new if _takes_layers(layers) else ():
        group, label = ShaderGroup(layers.node_tree), f"Paint: {name}"
        shader, under = group.input(label, None), group.result.inputs[0].links[0].from_socket
        edge = group.sum(group.attribute(EDGE + name), (group.tree.nodes[_FRAYING].outputs[0], 0.2))
        feed(group.result, {0: group.mix_shaders(under, shader, _step(group, edge, 0.5, 0.015))})
        group.arrange()
        if looks and looks.node_tree:
            _add_soil(ShaderGroup(looks.node_tree), label, get_colour(name))
            feed(looks, {label: get_colour(name)})
            feed(layers, {label: looks.outputs[label]})
    material[_KNOWN_LAYERS] = "\n".join([*known, *new])


def _takes_layers(node: ShaderNodeGroup | None) -> bool:
    """The user may have rebuilt the material, which is then left as it is."""
    tree = node and node.node_tree
    return bool(tree and _FRAYING in tree.nodes and ShaderGroup(tree).result.inputs[0].links)


class _GroundGroup(ShaderGroup):
    """A node group with the sockets that the ground's patterns go by, from `add_coordinates`."""

    def add_coordinates(self) -> None:
        self.metre = self.input("Metre", 1.0, "The length that the patterns take for a metre", 1e-6)
        self.meadow = self.input("Meadow Size", 200.0, "Of the largest patterns, in metres", 1.0)
        geometry, camera = (self.small(each).node.outputs for each in ("NewGeometry", "CameraData"))
        #: The position in metres, and in meadows.
        self.place = self.vector("DIVIDE", geometry["Position"], self.metre)
        self.far = self.vector("DIVIDE", self.place, self.meadow)
        #: The z of the normal, and the distance from the camera in metres.
        self.upward = self.axes(geometry["Normal"])[2]
        self.distance = self.math("DIVIDE", camera["View Distance"], self.metre)

    def visibility(self, size: float) -> NodeSocket:
        """This falls to 0 where a pattern of that size is so far off that it would only shimmer."""
        return self.ramp(self.distance, 250 * size, 1200 * size, 1.0, 0.0)

    def centre(self, noise: NodeSocket) -> NodeSocket:
        return self.math("SUBTRACT", noise, 0.5)

    def fade(self, noise: NodeSocket, size: float) -> NodeSocket:
        """Even out noise of that size with distance."""
        return self.sum(0.5, (self.centre(noise), self.visibility(size)))

    def fine_noise(self, size: float, detail: float, roughness: float) -> NodeSocket:
        return self.fade(self.flat_noise(self.place, size, detail, roughness), size)


def _step(graph: ShaderGraph, value: Input, edge: Input, softness: float) -> NodeSocket:
    """This goes from 0 to 1 as `value` passes `edge`."""
    return graph.ramp(graph.math("SUBTRACT", value, edge), -softness, softness)


def _new_layers() -> NodeTree:
    group = _GroundGroup.new("Ground Layers")
    names = "Ground", "Scree", "Rock", "Cut", "Fill", "Shore", "Bed", "Verge", "Road"
    shaders, over = {name: group.input(name, None) for name in names}, group.mix_shaders
    group.add_coordinates()
    angle = group.input("Rock Angle", 42.0, "Rock shows on slopes of more degrees", 0.0, 90.0)
    grown = group.input("Overgrowth", 0.4, "How much grass has come back on banks", 0.0, 1.0)
    fraying = group.centre(group.flat_noise(group.place, 2.2, 5, 0.85))
    fraying.node.name = _FRAYING
    patches = group.sum(group.centre(group.flat_noise(group.place, 14, 2)), fraying)
    radians = group.math("ARCCOSINE", group.math("MINIMUM", group.upward, 1.0))
    slope = group.times(radians, 180 / math.pi)

    # Cut and fill are shares of the three layers, so a bank runs to the very edge of a footprint.
    ground, cut, fill = (group.attribute(LAYER + name) for name in (GROUND, CUT, FILL))
    total = group.math("MAXIMUM", group.sum(ground, cut, fill), 1e-3)
    cut, fill = (group.math("DIVIDE", each, total) for each in (cut, fill))
    tufts = group.ramp(group.sum(patches, (fraying, 0.7), (grown, 0.9)), 0.36, 0.5)
    tufts = group.times(tufts, group.ramp(slope, 2.0, 12.0))  # a level pad stays clear of them
    bare = group.ramp(group.sum(cut, fill, patches), 0.5, 0.66)
    bare = group.times(bare, group.math("SUBTRACT", 1.0, tufts))
    soil = over(shaders["Fill"], shaders["Cut"], group.ramp(group.sum(cut, (fill, -1)), -1, 1))

    # A cutting lays rock bare sooner, and fill has none.
    outcrops = group.centre(group.flat_noise(group.far, 0.1, 4, 0.7))
    steep = group.sum(slope, (patches, 14.0), (outcrops, 30.0), (cut, 4.0), (fill, -30.0))
    # Grass thins out into loose stones before the rock begins.
    loose = _step(group, group.sum(steep, 3.5, (fraying, 14.0)), angle, 5.0)
    shader = over(over(shaders["Ground"], shaders["Scree"], loose), soil, bare)
    shader = over(shader, shaders["Rock"], _step(group, steep, angle, 1.5))

    for name, border, width, noise, softness in (
        (BED, "Shore", 0.4, (patches, 4.8), 0.06),
        (ROAD, "Verge", 0.25, (fraying, 2.4), 0.004),
    ):
        edge = group.attribute(EDGE + name)
        share = group.input(f"{border} Width", width, "As a share of the widest", 0.0, 1.0)
        # The noise scales the border's width, so far from the edge there is never any border.
        reach = group.times(share, group.sum(1.0, noise))
        start = group.math("MAXIMUM", group.sum(0.5, (reach, -0.5)), 0.04)
        shader = over(shader, shaders[border], _step(group, edge, start, 0.012))
        shader = over(shader, shaders[name.title()], _step(group, edge, 0.5, softness))
    group.output("Shader", shader)
    group.arrange()
    return group.tree


def _new_looks() -> NodeTree:
    group = _GroundGroup.new("Ground Looks")
    group.add_coordinates()
    group.output("Ground", _add_grass(group))
    group.output("Rock", _add_rock(group))
    _add_soil_pattern(group)
    for label, colour in _SOILS.items():
        _add_soil(group, label, colour)
    return group.tree


def _matt(graph: ShaderGraph, colour: NodeSocket, normal: NodeSocket) -> NodeSocket:
    """Ground that shone would turn grey at a low angle."""
    return graph.add("BsdfDiffuse", {"Color": colour, "Normal": normal}, hide=True).outputs[0]


def _add_grass(group: _GroundGroup) -> NodeSocket:
    lush, dry = group.input("Grass", _GRASS), group.input("Dry Grass", _DRY_GRASS)
    wide, heath = group.flat_noise(group.far, 1, 2), group.flat_noise(group.far, 0.16, 5, 0.66)
    clumps = group.fine_noise(4, 2, 0.65)
    tufts, blades = group.fine_noise(0.6, 2, 0.75), group.fine_noise(0.07, 1, 0.9)
    sloping = group.ramp(group.upward, 1.0, 0.75)
    dryness = group.sum(wide, (heath, -0.7), (tufts, 0.3), (sloping, 0.07))
    colour = group.mix(lush, dry, group.ramp(dryness, 0.13, 0.58))
    # Dark stands of scrub grow mostly where the grass is lush.
    scrub = group.ramp(group.sum(heath, (wide, -0.45), (clumps, 0.8), (tufts, 0.4)), 0.91, 1.04)
    colour = group.mix(colour, (0.5, 0.56, 0.55), scrub, "MULTIPLY")
    colour = group.tint(colour, group.ramp(group.sum(tufts, (blades, 1.3)), 0.85, 1.45, 0.6, 1.4))
    height = group.sum(tufts, (clumps, 3.5), (heath, group.times(group.meadow, 0.1)))
    return _matt(group, colour, group.bump(height, group.times(group.metre, 0.085)))


def _add_rock(group: _GroundGroup) -> NodeSocket:
    """Blocks of two sizes, each with its own tone and its own tilt, and cracks between them."""
    place, rock = group.place, group.input("Rock", ROCK)
    weather, grain = group.noise(place, 6, 4), group.fade(group.noise(place, 0.5, 3, 0.8), 0.5)
    # The pattern is flattened and tilted a little, so that the rock lies in beds.
    warped = group.vector("ADD", place, group.times(weather, 2.2))
    inputs = {"Vector": warped, "Rotation": (0.22, 0.12, 0.0), "Scale": (2.4, 2.4, 1.0)}
    bedded = group.add("Mapping", inputs, vector_type="TEXTURE", hide=True).outputs[0]
    # Buttresses and ledges are all that shows from afar.
    large = group.math("MAXIMUM", group.times(group.meadow, 1 / 200), 1.0)
    crags = group.noise(group.vector("DIVIDE", bedded, large), 9, 4)
    normal = group.bump(crags, group.times(group.times(group.metre, large), 5.0))
    tone = group.sum(crags, (group.fade(weather, 6), 0.4), (grain, 0.9))
    # Cracks that were open all round each block would look like paving.
    is_open = group.ramp(group.sum(group.noise(place, 1.7, 1), (grain, 0.6)), 0.78, 0.98)
    for size, tilted, crack in (2.6, 0.6, 0.7), (0.7, 0.55, 0.35):
        inputs, seen = {"Vector": bedded, "Scale": 1 / size}, group.visibility(size)
        block, beside = (
            group.add("TexVoronoi", inputs, feature=each, distance="CHEBYCHEV", hide=True).outputs
            for each in ("F1", "F2")
        )
        tilt = group.vector("SCALE", group.vector("SUBTRACT", block[1], (0.5, 0.5, 0.5)), seen)
        normal = group.vector("ADD", normal, group.vector("SCALE", tilt, tilted))
        gap = group.ramp(group.sum(beside[0], (block[0], -1.0)), 0.0, 0.06, -crack, 0.0)
        tone = group.sum(tone, (group.axes(tilt)[0], 0.1), (gap, group.times(is_open, seen)))
    # Water leaves rust and dark streaks down the faces.
    stains = group.flat_noise(group.vector("DIVIDE", place, large), 12, 4, 0.7)
    colour = group.mix(rock, (1.05, 0.9, 0.7), group.ramp(stains, 0.45, 0.7), "MULTIPLY")
    colour = group.tint(colour, group.ramp(group.sum(tone, (stains, 0.5)), 0.85, 1.7, 0.12, 1.45))
    return _matt(group, colour, group.vector("NORMALIZE", normal, (0, 0, 0)))


def _add_soil_pattern(group: _GroundGroup) -> None:
    """Earth with grit in it and, on its slopes, stones. Every soil reads its tone and relief."""
    place, sloping = group.place, group.ramp(group.upward, 0.99, 0.9, 0.3, 1.0)
    earth, clods = group.flat_noise(place, 11, 3, 0.7), group.fine_noise(0.8, 3, 0.75)
    cells, grains = (
        group.add("TexVoronoi", inputs, voronoi_dimensions="2D", hide=True).outputs
        for inputs in ({"Vector": place, "Scale": 1 / size} for size in (0.5, 0.06))
    )
    sizes = group.ramp(group.sum(group.axes(cells[1])[0], earth), 1.1, 1.7, 0.0, 0.45)
    stones = group.ramp(group.sum(group.times(sizes, sloping), (cells[0], -1.0)), 0.04, 0.07)
    relief = group.bump(clods, group.times(group.times(group.metre, 0.2), sloping))
    grit = group.centre(group.axes(grains[1])[0])
    tone = group.sum(earth, (clods, 0.6), (grit, group.ramp(group.distance, 15, 70, 0.3, 0)))
    tint = group.mix((0.5, 0.47, 0.43), (1.4, 1.43, 1.5), group.ramp(tone, 0.45, 1.15))
    tint = group.mix(tint, (1.3, 1.55, 2.0), stones)
    tint.node.name, relief.node.name = _TONE, _RELIEF


def _add_soil(group: ShaderGroup, label: str, colour: Input) -> None:
    """Give the group of looks an input for one soil's colour, and an output for its shader."""
    tone, relief = (group.tree.nodes[name] for name in (_TONE, _RELIEF))
    colour = group.tint(group.input(label, colour), tone.outputs[2])
    group.output(label, _matt(group, colour, relief.outputs[0]))
    group.arrange()
