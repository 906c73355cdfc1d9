"""The node group that gives each of the ground's layers its look: grass, rock, sand and soils."""

from bpy.types import NodeSocket, NodeTree

from ...core.apply.layer_options import Colour
from ...core.apply.layers import GROUND
from ...core.apply.scheme import choose_colour, find_usual_name
from ..data.node_trees import Input, ShaderGraph, ShaderGroup

#: The bare strip beside paving, into which the soft edges of tracks and paths fade.
VERGE = 0.22, 0.2, 0.16
_SHORE = 0.2, 0.18, 0.125
#: The two grasses, as multiples of the ground's colour.
_GRASSES = {"Grass": (0.5, 0.52, 0.54), "Dry Grass": (1.54, 0.94, 1.38)}
#: The patterns that the layers with these usual names have. Any other is a soil.
_PATTERNS = {
    "Sand": "sand beach dune desert",
    "Snow": "snow salt ice glacier",
    "Scree": "scree talus rubble gravel shingle pebble",
    "Rock": "rock stone cliff chalk lava",
    "Plant": "grass meadow pasture lawn forest wood woodland tree jungle moss marsh swamp reed "
    "heath heather moor scrub field crop farmland paddy wheat straw hay",
}


class GroundGroup(ShaderGroup):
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


def new_looks() -> NodeTree:
    group = GroundGroup.new("Ground Looks")
    group.add_coordinates()
    group.output("Ground", _add_grass(group))
    for add_pattern in _add_rock, _add_soil, _add_scree, _add_sand, _add_snow:
        add_pattern(group)
    for name in "rock", "scree", "sand", "cut", "fill", "bed", "road":
        add_look(group, name.title(), choose_colour(name), name)
    add_look(group, "Shore", _SHORE)
    add_look(group, "Verge", VERGE)
    group.arrange()
    return group.tree


def add_look(group: ShaderGroup, label: str, colour: Colour, layer: str = "") -> None:
    """Give the group of looks an input for a layer's colour, and an output for its shader."""
    word, nodes = find_usual_name(layer), group.tree.nodes
    suited = (name for name, words in _PATTERNS.items() if word in words.split())
    # The material of an older file has no pattern but the soil's.
    pattern = next((name for name in suited if f"{name} Tone" in nodes), "Soil")
    tone, relief = nodes[f"{pattern} Tone"].outputs[2], nodes[f"{pattern} Relief"].outputs[0]
    group.output(label, _matt(group, group.tint(group.input(label, colour), tone), relief))


def shade_grasses(ground: Colour) -> dict[str, Colour]:
    """Return the colours of lush and of dry grass, by their inputs, that average to `ground`."""
    red, green, blue = ground
    return {
        label: (min(r * red, 1), min(g * green, 1), min(b * blue, 1))
        for label, (r, g, b) in _GRASSES.items()
    }


def _name_pattern(graph: ShaderGraph, name: str, tone: Input, relief: NodeSocket) -> None:
    """Keep a factor on the colour and a normal, which each layer with that pattern reads."""
    graph.tint((1, 1, 1), tone).node.name, relief.node.name = f"{name} Tone", f"{name} Relief"


def _matt(graph: ShaderGraph, colour: NodeSocket, normal: NodeSocket) -> NodeSocket:
    """Ground that shone would turn grey at a low angle."""
    return graph.add("BsdfDiffuse", {"Color": colour, "Normal": normal}, hide=True).outputs[0]


def _add_grass(group: GroundGroup) -> NodeSocket:
    lush, dry = (group.input(*each) for each in shade_grasses(choose_colour(GROUND)).items())
    wide, heath = group.flat_noise(group.far, 1, 2), group.flat_noise(group.far, 0.16, 5, 0.66)
    clumps = group.fine_noise(4, 2, 0.65)
    tufts, blades = group.fine_noise(0.6, 2, 0.75), group.fine_noise(0.07, 1, 0.9)
    sloping = group.ramp(group.upward, 1.0, 0.75)
    dryness = group.sum(wide, (heath, -0.7), (tufts, 0.3), (sloping, 0.07))
    colour = group.mix(lush, dry, group.ramp(dryness, 0.13, 0.58))
    # Dark stands of scrub grow mostly where the grass is lush.
    scrub = group.ramp(group.sum(heath, (wide, -0.45), (clumps, 0.8), (tufts, 0.4)), 0.91, 1.04)
    colour = group.mix(colour, (0.5, 0.56, 0.55), scrub, "MULTIPLY")
    tone = group.ramp(group.sum(tufts, (blades, 1.3)), 0.85, 1.45, 0.6, 1.4)
    height = group.sum(tufts, (clumps, 3.5), (heath, group.times(group.meadow, 0.1)))
    relief = group.bump(height, group.times(group.metre, 0.085))
    patchy = group.ramp(group.sum(heath, clumps), 0.7, 1.3, 0.7, 1.3)
    _name_pattern(group, "Plant", group.times(tone, patchy), relief)
    return _matt(group, group.tint(colour, tone), relief)


def _add_rock(group: GroundGroup) -> None:
    """Blocks of two sizes, each with its own tone and its own tilt, and cracks between them."""
    place = group.place
    weather, grain = group.noise(place, 6, 4), group.fade(group.noise(place, 0.5, 3, 0.8), 0.5)
    # The pattern is flattened and tilted a little, so that the rock lies in beds.
    warped = group.vector("ADD", place, group.times(weather, 2.2))
    inputs = {"Vector": warped, "Rotation": (0.22, 0.12, 0.0), "Scale": (2.4, 2.4, 1.0)}
    bedded = group.add("Mapping", inputs, vector_type="TEXTURE", hide=True).outputs[0]
    # Buttresses and ledges are all that shows from afar.
    large = group.math("MAXIMUM", group.times(group.meadow, 1 / 200), 1.0)
    crags = group.noise(group.vector("DIVIDE", bedded, large), 9, 4)
    normal = group.bump(crags, group.times(group.times(group.metre, large), 5.0))
    # Close up, the faces are pitted and speckled. A noise's colour is a cheaper tilt than a bump.
    pits, near = group.noise(bedded, 0.09, 3, 0.75), group.visibility(0.09)
    rough = group.vector("SUBTRACT", pits.node.outputs["Color"], (0.5, 0.5, 0.5))
    normal = group.vector("ADD", normal, group.vector("SCALE", rough, group.times(near, 2.6)))
    tone = group.sum(crags, (group.fade(weather, 6), 0.4), (grain, 0.9))
    tone = group.sum(tone, (group.centre(pits), group.times(near, 1.2)))
    # Cracks that were open all round each block would look like paving.
    is_open = group.ramp(group.sum(group.noise(place, 1.7, 1), (grain, 0.6)), 0.74, 0.94)
    for size, tilted, crack in (2.6, 0.7, 0.8), (0.7, 0.7, 0.55):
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
    colour = group.mix((1, 1, 1), (1.05, 0.92, 0.74), group.ramp(stains, 0.45, 0.7))
    colour = group.tint(colour, group.ramp(group.sum(tone, (stains, 0.5)), 0.85, 1.7, 0.12, 1.45))
    _name_pattern(group, "Rock", colour, group.vector("NORMALIZE", normal, (0, 0, 0)))


def _add_soil(group: GroundGroup) -> None:
    """Earth with grit in it and, on its slopes, stones."""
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
    _name_pattern(group, "Soil", group.mix(tint, (1.3, 1.55, 2.0), stones), relief)


def _add_scree(group: GroundGroup) -> None:
    """Loose stones of two sizes, each with its own tone and tilt, and with shadow between them."""
    drifts = group.flat_noise(group.place, 9, 3, 0.7)
    normal = group.bump(drifts, group.times(group.metre, 0.8))
    # Cells that were whole, and all filled, would look like paving.
    grit = group.noise(group.place, 0.12, 2, 0.8)
    warped = group.vector(
        "ADD", group.place, group.vector("SCALE", grit.node.outputs["Color"], 0.07)
    )
    tone = group.ramp(group.sum(drifts, (group.fade(grit, 0.12), 1.4)), 0.8, 1.6, 0.55, 1.4)
    for size, strength, share in (0.7, 1.0, 0.4), (0.16, 0.75, 0.75):
        stone = group.add("TexVoronoi", {"Vector": warped, "Scale": 1 / size}, hide=True).outputs
        is_there = group.math("LESS_THAN", group.axes(stone[1])[0], share)
        seen = group.times(group.times(group.visibility(size), strength), is_there)
        tilt = group.vector("SCALE", group.vector("SUBTRACT", stone[1], (0.5, 0.5, 0.5)), seen)
        normal = group.vector("ADD", normal, tilt)
        shadow = group.ramp(stone[0], 0.5, 0.8, 0.15, -0.6)
        tone = group.times(tone, group.sum(1.0, (group.axes(tilt)[2], 0.9), (shadow, seen)))
    _name_pattern(group, "Scree", tone, group.vector("NORMALIZE", normal, (0, 0, 0)))


def _add_sand(group: GroundGroup) -> None:
    """Low drifts, with ripples in patches, and a scatter of pebbles."""
    place = group.place
    drifts, scuffs = group.flat_noise(place, 7, 2), group.fine_noise(0.5, 2, 0.6)
    inputs = {"Vector": place, "Scale": 1.6, "Distortion": 9.0, "Detail": 1.0, "Detail Scale": 0.7}
    ripples = group.add("TexWave", inputs, bands_direction="DIAGONAL", hide=True).outputs[1]
    rippled = group.times(group.ramp(drifts, 0.45, 0.62, 0.0, 0.2), group.visibility(0.1))
    height = group.sum(scuffs, (drifts, 5.0), (ripples, rippled))
    inputs = {"Vector": place, "Scale": 1 / 0.3}
    cells = group.add("TexVoronoi", inputs, voronoi_dimensions="2D", hide=True).outputs
    sizes = group.ramp(group.sum(group.axes(cells[1])[0], (drifts, -1.5)), 0.2, 0.5, 0.0, 0.15)
    pebbles = group.ramp(group.sum(sizes, (cells[0], -1.0)), 0.01, 0.03, 0.0, group.visibility(0.1))
    tone = group.sum(drifts, (scuffs, 0.5), (group.fine_noise(0.025, 0, 0.5), 0.7))
    tint = group.mix((0.8, 0.77, 0.72), (1.17, 1.19, 1.24), group.ramp(tone, 0.75, 1.45))
    tint = group.mix(tint, (0.4, 0.43, 0.55), pebbles)
    _name_pattern(group, "Sand", tint, group.bump(height, group.times(group.metre, 0.06)))


def _add_snow(group: GroundGroup) -> None:
    drifts = group.fine_noise(6, 3, 0.5)
    relief = group.bump(drifts, group.times(group.metre, 0.6))
    _name_pattern(group, "Snow", group.ramp(drifts, 0.3, 0.7, 0.96, 1.04), relief)
