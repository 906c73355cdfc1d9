"""The node group that gives each layer of the ground its look: grass, rock and bare soil."""

from typing import Any, NamedTuple

from bpy.types import NodeSocket, NodeTree

from .nodes import Graph, Group, Input

_GRASS, _DRY_GRASS, _ROCK = (0.055, 0.098, 0.022), (0.175, 0.168, 0.058), (0.22, 0.212, 0.195)
#: Each soil's colour, and its roughness.
_SOILS = {
    "Cut": ((0.25, 0.21, 0.145), 0.9),
    "Fill": ((0.175, 0.135, 0.078), 0.9),
    "Shore": ((0.2, 0.18, 0.125), 0.8),
    "Bed": ((0.085, 0.08, 0.055), 0.5),
    "Verge": ((0.22, 0.2, 0.16), 0.9),
    "Road": ((0.06, 0.06, 0.064), 0.8),
}
#: The nodes that every soil reads, by name.
_TONE, _RELIEF = "Soil Tone", "Soil Relief"


class _Site(NamedTuple):
    #: In metres.
    place: NodeSocket
    metre: NodeSocket
    normal: NodeSocket
    #: Its z.
    upward: NodeSocket


def new_looks() -> NodeTree:
    group = Group.new("Ground Looks")
    metre = group.input("Metre", 1.0, "The length that the patterns take for a metre", 1e-6)
    meadows = group.input("Meadow Size", 200.0, "The size of lush and dry patches, in metres", 1.0)
    geometry = group.add("NewGeometry").outputs
    place = group.vector("SCALE", geometry["Position"], group.math("DIVIDE", 1.0, metre))
    site = _Site(place, metre, geometry["Normal"], group.axes(geometry["Normal"])[2])
    group.output("Ground", _matt(group, _grass(group, site, meadows)))
    group.output("Rock", _matt(group, _rock(group, site)))
    _soil(group, site)
    for label, (colour, roughness) in _SOILS.items():
        add_soil(group, label, colour, roughness)
    return group.tree


def add_soil(group: Group, label: str, colour: Input, roughness: float = 0.9) -> None:
    """Add an input for its colour, and an output for its shader."""
    tone, relief = (group.tree.nodes[name] for name in (_TONE, _RELIEF))
    colour = group.shaded(group.input(label, colour), tone.outputs[2])
    inputs = {"Base Color": colour, "Roughness": roughness, "Normal": relief.outputs[0]}
    group.output(label, _matt(group, inputs))
    group.arrange()


def _matt(graph: Graph, inputs: dict[str, Any]) -> NodeSocket:
    """Ground that shone would turn grey at a low angle."""
    inputs = {"Roughness": 0.9, "Specular IOR Level": 0.0} | inputs
    return graph.add("BsdfPrincipled", inputs, hide=True).outputs[0]


def _grass(group: Group, site: _Site, meadows: NodeSocket) -> dict[str, Any]:
    place = site.place
    lush, dry = group.input("Grass", _GRASS), group.input("Dry Grass", _DRY_GRASS)
    far = group.vector("SCALE", place, group.math("DIVIDE", 1.0, meadows))
    wide, patches = group.flat_noise(far, 1, 6, 0.62), group.flat_noise(place, 9, 3, 0.7)
    tufts, blades = group.flat_noise(place, 0.6, 2, 0.7), group.flat_noise(place, 0.05, 0)
    dryness = group.plus(group.plus(wide, patches, 0.5), tufts, 0.3)
    dryness = group.plus(dryness, group.ramp(site.upward, 1.0, 0.75), 0.07)
    colour = group.mix(lush, dry, group.ramp(dryness, 0.76, 1.16))
    # Dark clumps of scrub, most of them where it is lush.
    clumps = group.flat_noise(place, 4, 2, 0.65)
    scrub = group.ramp(group.plus(group.plus(clumps, wide, -0.6), tufts, 0.2), 0.43, 0.5)
    colour = group.mix(colour, (0.45, 0.55, 0.5), scrub, "MULTIPLY")
    colour = group.shaded(colour, group.ramp(group.plus(tufts, blades, 0.7), 0.5, 1.2, 0.65, 1.35))
    height = group.plus(tufts, clumps, 3.5)
    return {"Base Color": colour, "Normal": group.bump(height, group.times(site.metre, 0.11))}


def _rock(group: Group, site: _Site) -> dict[str, Any]:
    """Blocks of two sizes, each with its own tone and its own tilt."""
    place, rock = site.place, group.input("Rock", _ROCK)
    weather = group.noise(place, 5, 6, 0.7)
    # Flattened and tilted a little, so that it lies in beds.
    warped = group.vector("ADD", place, group.math("MULTIPLY", weather, 2.4))
    inputs = {"Vector": warped, "Rotation": (0.25, 0.15, 0.0), "Scale": (1.7, 1.7, 1.0)}
    bedded = group.add("Mapping", inputs, vector_type="TEXTURE", hide=True).outputs[0]
    normal, tone = site.normal, weather
    for size, share in (3.2, 0.8), (0.75, 0.6):
        inputs = {"Vector": bedded, "Scale": 1 / size}
        blocks = group.add("TexVoronoi", inputs, distance="CHEBYCHEV", hide=True).outputs
        tilt = group.vector("SUBTRACT", blocks[1], (0.5, 0.5, 0.5))
        normal = group.vector("ADD", normal, group.vector("SCALE", tilt, share))
        tone = group.plus(group.plus(tone, group.axes(tilt)[2], 0.14), blocks[0], -0.3 * share)
    # Water leaves rust and dark streaks down the faces.
    stains = group.flat_noise(place, 14, 4, 0.7)
    colour = group.mix(rock, (1.1, 0.9, 0.66), group.ramp(stains, 0.48, 0.66), "MULTIPLY")
    colour = group.shaded(colour, group.ramp(group.plus(tone, stains, 0.4), 0.25, 0.75, 0.3, 1.45))
    return {"Base Color": colour, "Normal": group.vector("NORMALIZE", normal, (0, 0, 0))}


def _soil(graph: Graph, site: _Site) -> None:
    """Earth with grit in it and, on its slopes, stones."""
    place, sloping = site.place, graph.ramp(site.upward, 0.99, 0.9, 0.15, 1.0)
    earth, clods = graph.flat_noise(place, 11, 4, 0.7), graph.flat_noise(place, 0.9, 2, 0.65)
    inputs = {"Vector": place, "Scale": 1.8}
    cells = graph.add("TexVoronoi", inputs, voronoi_dimensions="2D", hide=True).outputs
    sizes = graph.ramp(graph.plus(graph.axes(cells[1])[0], earth), 1.15, 1.7, 0.0, 0.45)
    stones = graph.ramp(graph.plus(graph.times(sizes, sloping), cells[0], -1.0), 0.03, 0.08)
    relief = graph.bump(clods, graph.times(graph.times(site.metre, 0.22), sloping))
    tone = graph.plus(graph.plus(earth, clods, 0.45), graph.flat_noise(place, 0.04, 0), 0.3)
    tint = graph.mix((0.58, 0.55, 0.5), (1.35, 1.38, 1.45), graph.ramp(tone, 0.6, 1.15))
    tint = graph.mix(tint, (1.35, 1.6, 2.0), stones)
    tint.node.name, relief.node.name = _TONE, _RELIEF
