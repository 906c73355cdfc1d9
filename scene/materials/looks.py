"""The node group that gives each layer of the ground its look: grass, rock and bare soil."""

from typing import NamedTuple

from bpy.types import NodeSocket, NodeTree

from ...core.meshing.colouring import ROCK
from .nodes import Graph, Group, Input

_GRASS, _DRY_GRASS = (0.06, 0.088, 0.028), (0.185, 0.16, 0.072)
_SOILS = {
    "Scree": (0.185, 0.17, 0.135),
    "Cut": (0.25, 0.21, 0.145),
    "Fill": (0.175, 0.135, 0.078),
    "Shore": (0.2, 0.18, 0.125),
    "Bed": (0.085, 0.08, 0.055),
    "Verge": (0.22, 0.2, 0.16),
    "Road": (0.06, 0.06, 0.064),
}
#: The nodes that every soil reads, by name.
_TONE, _RELIEF = "Soil Tone", "Soil Relief"


class Site(NamedTuple):
    """What the ground's patterns go by."""

    metre: NodeSocket
    #: How many metres a meadow is across.
    meadows: NodeSocket
    #: The position in metres, and in meadows.
    place: NodeSocket
    far: NodeSocket
    #: The z of the normal.
    upward: NodeSocket
    #: From the camera, in metres.
    distance: NodeSocket

    @classmethod
    def within(cls, group: Group) -> "Site":
        metre = group.input("Metre", 1.0, "The length that the patterns take for a metre", 1e-6)
        meadows = group.input("Meadow Size", 200.0, "Of the largest patterns, in metres", 1.0)
        geometry, camera = (
            group.add(each, hide=True).outputs for each in ("NewGeometry", "CameraData")
        )
        place = group.vector("DIVIDE", geometry["Position"], metre)
        far, upward = group.vector("DIVIDE", place, meadows), group.axes(geometry["Normal"])[2]
        distance = group.math("DIVIDE", camera["View Distance"], metre)
        return cls(metre, meadows, place, far, upward, distance)


def new_looks() -> NodeTree:
    group = Group.new("Ground Looks")
    site = Site.within(group)
    group.output("Ground", _grass(group, site))
    group.output("Rock", _rock(group, site))
    _soil(group, site)
    for label, colour in _SOILS.items():
        add_soil(group, label, colour)
    return group.tree


def add_soil(group: Group, label: str, colour: Input) -> None:
    """Add an input for its colour, and an output for its shader."""
    tone, relief = (group.tree.nodes[name] for name in (_TONE, _RELIEF))
    colour = group.shaded(group.input(label, colour), tone.outputs[2])
    group.output(label, _matt(group, colour, relief.outputs[0]))
    group.arrange()


def _matt(graph: Graph, colour: NodeSocket, normal: NodeSocket) -> NodeSocket:
    """Ground that shone would turn grey at a low angle."""
    return graph.add("BsdfDiffuse", {"Color": colour, "Normal": normal}, hide=True).outputs[0]


def _grass(group: Group, site: Site) -> NodeSocket:
    lush, dry = group.input("Grass", _GRASS), group.input("Dry Grass", _DRY_GRASS)
    wide, heath = group.flat_noise(site.far, 1, 2), group.flat_noise(site.far, 0.16, 5, 0.66)
    clumps = _fine(group, site, 4, 2, 0.65)
    tufts, blades = _fine(group, site, 0.6, 2, 0.75), _fine(group, site, 0.07, 1, 0.9)
    dryness = group.plus(group.plus(wide, heath, -0.7), tufts, 0.3)
    dryness = group.plus(dryness, group.ramp(site.upward, 1.0, 0.75), 0.07)
    colour = group.mix(lush, dry, group.ramp(dryness, 0.13, 0.58))
    # Dark stands of scrub, most of them where it is lush.
    scrub = group.plus(group.plus(group.plus(heath, wide, -0.45), clumps, 0.8), tufts, 0.4)
    scrub = group.ramp(scrub, 0.91, 1.04)
    colour = group.mix(colour, (0.5, 0.56, 0.55), scrub, "MULTIPLY")
    colour = group.shaded(colour, group.ramp(group.plus(tufts, blades, 1.3), 0.85, 1.45, 0.6, 1.4))
    height = group.plus(group.plus(tufts, clumps, 3.5), heath, group.times(site.meadows, 0.1))
    return _matt(group, colour, group.bump(height, group.times(site.metre, 0.085)))


def _seen(graph: Graph, site: Site, size: float) -> NodeSocket:
    """It falls to 0 where a pattern of that size is too far off, and would only shimmer."""
    return graph.ramp(site.distance, 250 * size, 1200 * size, 1.0, 0.0)


def _evened(graph: Graph, site: Site, noise: NodeSocket, size: float) -> NodeSocket:
    return graph.plus(0.5, graph.math("SUBTRACT", noise, 0.5), _seen(graph, site, size))


def _fine(graph: Graph, site: Site, size: float, detail: float, roughness: float) -> NodeSocket:
    return _evened(graph, site, graph.flat_noise(site.place, size, detail, roughness), size)


def _rock(group: Group, site: Site) -> NodeSocket:
    """Blocks of two sizes, each with its own tone and its own tilt, and cracks between them."""
    place, rock = site.place, group.input("Rock", ROCK)
    weather = group.noise(place, 6, 4, 0.6)
    grain = _evened(group, site, group.noise(place, 0.5, 3, 0.8), 0.5)
    # Flattened and tilted a little, so that it lies in beds.
    warped = group.vector("ADD", place, group.math("MULTIPLY", weather, 2.2))
    inputs = {"Vector": warped, "Rotation": (0.22, 0.12, 0.0), "Scale": (2.4, 2.4, 1.0)}
    bedded = group.add("Mapping", inputs, vector_type="TEXTURE", hide=True).outputs[0]
    # Buttresses and ledges, which are all that shows from afar.
    large = group.math("MAXIMUM", group.times(site.meadows, 1 / 200), 1.0)
    crags = group.noise(group.vector("DIVIDE", bedded, large), 9, 4, 0.6)
    normal = group.bump(crags, group.times(group.times(site.metre, large), 5.0))
    tone = group.plus(group.plus(crags, _evened(group, site, weather, 6), 0.4), grain, 0.9)
    # Cracks that were open all round each block would look like paving.
    open_ = group.ramp(group.plus(group.noise(place, 1.7, 1), grain, 0.6), 0.78, 0.98)
    for size, tilted, crack in (2.6, 0.6, 0.7), (0.7, 0.55, 0.35):
        inputs = {"Vector": bedded, "Scale": 1 / size}
        block, beside = (
            group.add("TexVoronoi", inputs, feature=each, distance="CHEBYCHEV", hide=True).outputs
            for each in ("F1", "F2")
        )
        seen = _seen(group, site, size)
        tilt = group.vector("SCALE", group.vector("SUBTRACT", block[1], (0.5, 0.5, 0.5)), seen)
        normal = group.vector("ADD", normal, group.vector("SCALE", tilt, tilted))
        gap = group.ramp(group.plus(beside[0], block[0], -1.0), 0.0, 0.06, -crack, 0.0)
        tone = group.plus(group.plus(tone, group.axes(tilt)[0], 0.1), gap, group.times(open_, seen))
    # Water leaves rust and dark streaks down the faces.
    stains = group.flat_noise(group.vector("DIVIDE", place, large), 12, 4, 0.7)
    colour = group.mix(rock, (1.05, 0.9, 0.7), group.ramp(stains, 0.45, 0.7), "MULTIPLY")
    colour = group.shaded(colour, group.ramp(group.plus(tone, stains, 0.5), 0.85, 1.7, 0.12, 1.45))
    return _matt(group, colour, group.vector("NORMALIZE", normal, (0, 0, 0)))


def _soil(graph: Graph, site: Site) -> None:
    """Earth with grit in it and, on its slopes, stones."""
    place, sloping = site.place, graph.ramp(site.upward, 0.99, 0.9, 0.3, 1.0)
    earth, clods = graph.flat_noise(place, 11, 3, 0.7), _fine(graph, site, 0.8, 3, 0.75)
    cells, grit = (
        graph.add("TexVoronoi", {"Vector": place, "Scale": 1 / size}, hide=True).outputs
        for size in (0.5, 0.06)
    )
    cells[0].node.voronoi_dimensions = grit[0].node.voronoi_dimensions = "2D"
    sizes = graph.ramp(graph.plus(graph.axes(cells[1])[0], earth), 1.1, 1.7, 0.0, 0.45)
    stones = graph.ramp(graph.plus(graph.times(sizes, sloping), cells[0], -1.0), 0.04, 0.07)
    relief = graph.bump(clods, graph.times(graph.times(site.metre, 0.2), sloping))
    grit = graph.math("SUBTRACT", graph.axes(grit[1])[0], 0.5)
    tone = graph.plus(
        graph.plus(earth, clods, 0.6), grit, graph.ramp(site.distance, 15, 70, 0.3, 0)
    )
    tint = graph.mix((0.5, 0.47, 0.43), (1.4, 1.43, 1.5), graph.ramp(tone, 0.45, 1.15))
    tint = graph.mix(tint, (1.3, 1.55, 2.0), stones)
    tint.node.name, relief.node.name = _TONE, _RELIEF
