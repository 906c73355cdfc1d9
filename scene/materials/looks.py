"""The node group that gives each layer of the ground its look: grass, rock and bare soil."""

from typing import Any, NamedTuple

from bpy.types import NodeSocket, NodeTree

from .nodes import Graph, Group, Input

_GRASS, _DRY_GRASS, _ROCK = (0.062, 0.115, 0.02), (0.19, 0.19, 0.05), (0.26, 0.245, 0.22)
#: Each soil's colour, and its roughness.
_SOILS = {
    "Cut": ((0.3, 0.24, 0.165), 0.9),
    "Fill": ((0.215, 0.155, 0.09), 0.9),
    "Shore": ((0.25, 0.225, 0.165), 0.8),
    "Bed": ((0.085, 0.08, 0.055), 0.5),
    "Verge": ((0.25, 0.23, 0.19), 0.9),
    "Road": ((0.06, 0.06, 0.064), 0.8),
}
#: The nodes that every soil reads, by name.
_TONE, _RELIEF = "Soil Tone", "Soil Relief"


class _Site(NamedTuple):
    #: In metres.
    place: NodeSocket
    metre: NodeSocket
    #: The z of the normal.
    upward: NodeSocket


def new_looks() -> NodeTree:
    group = Group.new("Ground Looks")
    metre = group.input("Metre", 1.0, "The length that the patterns take for a metre", 1e-6)
    meadows = group.input("Meadow Size", 200.0, "The size of lush and dry patches, in metres", 1.0)
    geometry = group.add("NewGeometry").outputs
    place = group.vector("SCALE", geometry["Position"], group.math("DIVIDE", 1.0, metre))
    site = _Site(place, metre, group.axes(geometry["Normal"])[2])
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
    wide = group.noise(group.vector("SCALE", place, group.math("DIVIDE", 1.0, meadows)), 1, 7, 0.62)
    patches, tufts = group.noise(place, 7, 5, 0.72), group.noise(place, 0.35, 4, 0.75)
    dryness = group.plus(group.plus(wide, patches, 0.4), tufts, 0.35)
    dryness = group.plus(dryness, group.ramp(site.upward, 1.0, 0.75), 0.07)
    colour = group.mix(lush, dry, group.ramp(dryness, 0.78, 1.08))
    scrub = group.ramp(group.plus(group.noise(place, 3.5, 4, 0.7), wide, -0.55), 0.3, 0.37)
    colour = group.mix(colour, (0.4, 0.52, 0.45), scrub, "MULTIPLY")
    colour = group.shaded(colour, group.ramp(tufts, 0.3, 0.7, 0.55, 1.4))
    height = group.plus(tufts, patches, 5.0)
    return {"Base Color": colour, "Normal": group.bump(height, group.times(site.metre, 0.13))}


def _rock(group: Group, site: _Site) -> dict[str, Any]:
    place, rock = site.place, group.input("Rock", _ROCK)
    warp = group.add("TexNoise", {"Vector": place, "Scale": 0.25, "Detail": 3}, hide=True)
    # Flattened and tilted a little, so that it lies in beds.
    bedded = group.add(
        "Mapping",
        {"Vector": group.vector("ADD", place, group.vector("SCALE", warp.outputs[1], 2.2))}
        | {"Rotation": (0.16, 0.1, 0.0), "Scale": (2.6, 2.6, 1.0)},
        vector_type="TEXTURE",
        hide=True,
    ).outputs[0]
    inputs = {"Vector": bedded, "Scale": 0.3, "Detail": 3.0, "Roughness": 0.5, "Lacunarity": 2.7}
    blocks = group.add("TexVoronoi", inputs, distance="CHEBYCHEV", normalize=True, hide=True)
    weather = group.noise(bedded, 9, 9, 0.72)
    height = group.plus(weather, blocks.outputs[0], -0.9)
    stain = group.ramp(group.noise(place, 22, 4), 0.42, 0.68)
    colour = group.mix(rock, (1.15, 0.92, 0.68), stain, "MULTIPLY")
    colour = group.shaded(colour, group.ramp(height, -0.08, 0.4, 0.4, 1.4))
    return {"Base Color": colour, "Normal": group.bump(height, group.times(site.metre, 1.1))}


def _soil(graph: Graph, site: _Site) -> None:
    """Earth with stones in it, and streaks down its slopes."""
    place = site.place
    stones = graph.add("TexVoronoi", {"Vector": place, "Scale": 9.0}, hide=True).outputs
    earth = graph.noise(place, 5, 8, 0.75)
    streaks = graph.noise(graph.vector("MULTIPLY", place, (1, 1, 0.15)), 0.8, 2)
    height = graph.plus(earth, streaks, graph.ramp(site.upward, 1.0, 0.85, 0.0, 0.3))
    relief = graph.bump(graph.plus(height, stones[0], -0.07), graph.times(site.metre, 0.35))
    tone = graph.plus(graph.plus(earth, streaks, 0.2), graph.axes(stones[1])[0], 0.18)
    tint = graph.mix((0.55, 0.52, 0.48), (1.4, 1.42, 1.48), graph.ramp(tone, 0.45, 0.95))
    tint.node.name, relief.node.name = _TONE, _RELIEF
