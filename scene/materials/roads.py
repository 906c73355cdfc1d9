"""The patterns of paving, and of what is built along a road. `surfaces` makes them materials.

On paving, u runs across a corridor and v along it. In a rut, u goes from -1 to 1. In a soft edge,
it goes from 0 at the outside to 1, where the pattern has become that of the paving itself.
"""

from collections.abc import Callable
from functools import partial

from bpy.types import NodeSocket

from ...core.meshing.colours import LOOKS
from ..data.node_trees import Input, ShaderGraph
from .ground_looks import VERGE

_Inputs = dict[str, Input]
_Pattern = Callable[[ShaderGraph, NodeSocket, NodeSocket, NodeSocket], _Inputs]

_COLOURS = {look: colour for look, (_, colour, _) in LOOKS.items()}
#: A tunnel's lining is cast in rings of this many metres.
_RING = 10.0
#: The size in metres of the stones in each loose paving.
_STONES = {"gravel": 0.05, "earth": 0.09}


def _asphalt_tone(graph: ShaderGraph, place: NodeSocket, wear: Input) -> NodeSocket:
    grit = graph.flat_noise(place, 0.03, 1, 0.9)
    return graph.sum(wear, (graph.flat_noise(place, 7, 4, 0.7), 0.8), grit)


def _tint_asphalt(graph: ShaderGraph, tone: NodeSocket) -> NodeSocket:
    return graph.tint(_COLOURS["asphalt"], graph.ramp(tone, 0.45, 1.35, 0.5, 1.5))


def _road(graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket) -> _Inputs:
    """The asphalt of a road that has no type, with its centre line."""
    across, along, _ = graph.axes(uv)
    out = graph.math("ABSOLUTE", across)
    # A paved area has no lanes. It can be told by its UVs, which are its x and y.
    off_plan = graph.vector("MULTIPLY", graph.vector("SUBTRACT", uv, place), (1, 1, 0))
    length = graph.add("VectorMath", {0: off_plan}, operation="LENGTH").outputs[1]
    has_lanes = graph.math("GREATER_THAN", length, 0.01)
    stains = graph.flat_noise(graph.vector("MULTIPLY", uv, (1, 0.06, 1)), 0.8, 2)
    tracks = graph.math("COSINE", graph.times(graph.math("MINIMUM", out, 3.6), 3.5))
    wear = graph.times(graph.sum(-0.3, (stains, 0.6), (tracks, -0.05)), has_lanes)
    colour = _tint_asphalt(graph, tone := _asphalt_tone(graph, place, wear))
    dashes = graph.math("LESS_THAN", graph.math("FLOORED_MODULO", along, 9.0), 4.0)
    line = graph.times(graph.times(graph.math("LESS_THAN", out, 0.075), dashes), has_lanes)
    paint = graph.times(line, graph.ramp(tone, 0.55, 0.9, 0.3, 1.0))
    return {"Base Color": graph.mix(colour, _COLOURS["line"], paint), "Specular IOR Level": 0.12}


def _asphalt(graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket) -> _Inputs:
    """It goes by the position alone, so that it has no seam at a junction."""
    colour = _tint_asphalt(graph, _asphalt_tone(graph, place, 0.0))
    return {"Base Color": colour, "Specular IOR Level": 0.12}


def _line(graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket) -> _Inputs:
    worn = graph.ramp(graph.flat_noise(place, 0.5, 6, 0.9), 0.3, 0.5, 0.45, 1.0)
    return {"Base Color": graph.tint(_COLOURS["line"], worn), "Specular IOR Level": 0.15}


def _cast(
    look: str, graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket
) -> _Inputs:
    """Concrete or stone, with faint stains."""
    stains = graph.ramp(graph.noise(place, 2.5, 6, 0.75), 0.3, 0.7, 0.78, 1.15)
    return {"Base Color": graph.tint(_COLOURS[look], stains), "Specular IOR Level": 0.2}


def _lining(graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket) -> _Inputs:
    """Rings of concrete, each with a lamp in its crown. They glow a little, to keep noise down."""
    inputs, along = _cast("lining", graph, place, uv, metre), graph.axes(uv)[1]
    from_joint = graph.math("PINGPONG", along, _RING / 2)
    colour = graph.tint(inputs["Base Color"], graph.ramp(from_joint, 0.03, 0.06, 0.4, 1.0))
    upward = graph.axes(graph.add("NewGeometry").outputs["True Normal"])[2]
    is_crown = graph.math("LESS_THAN", upward, -0.97)
    lamp = graph.times(is_crown, graph.math("GREATER_THAN", from_joint, _RING / 2 - 0.2))
    return inputs | {
        "Base Color": colour,
        "Emission Color": graph.tint(colour, (1.0, 0.85, 0.6)),
        "Emission Strength": graph.ramp(lamp, 0.0, 1.0, 0.25, 60.0),
    }


def _pavement(graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket) -> _Inputs:
    """Slabs lie on the plan's own grid, so that they too have no seam at a corner."""
    colour = _COLOURS["pavement"]
    slabs: _Inputs = {"Color1": colour, "Color2": [0.82 * part for part in colour]}
    slabs |= {"Mortar": [0.45 * part for part in colour], "Mortar Size": 0.006}
    slabs |= {"Vector": place, "Scale": 1.0, "Brick Width": 0.3, "Row Height": 0.2}
    stains = graph.ramp(graph.flat_noise(place, 2.5, 6, 0.75), 0.3, 0.7, 0.8, 1.2)
    stained = graph.tint(graph.add("TexBrick", slabs).outputs[0], stains)
    return {"Base Color": stained, "Specular IOR Level": 0.15}


def _rail(graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket) -> _Inputs:
    return _cast("rail", graph, place, uv, metre) | {"Metallic": 0.6, "Specular IOR Level": 0.5}


def _loose(
    paving: str, part: str, graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket
) -> _Inputs:
    """Gravel or earth. Its `part` is "", "ruts" or "edge"."""
    stones = graph.flat_noise(place, _STONES[paving], 2, 0.7)
    patches = graph.flat_noise(place, 1.6, 5, 0.7)
    colour: Input = _COLOURS[paving]
    relief = stones
    if part == "ruts":
        out = graph.sum(graph.math("ABSOLUTE", graph.axes(uv)[0]), (patches, 0.9))
        worn = graph.ramp(out, 1.25, 0.75)
        colour = graph.mix(colour, _COLOURS["ruts"], worn)
        relief = graph.sum(graph.times(stones, graph.ramp(worn, 0, 1, 1, 0.35)), (worn, -1.5))
    elif part == "edge":
        inward = graph.sum(graph.axes(uv)[0], (graph.flat_noise(place, 0.5, 6, 0.8), 1.6))
        colour = graph.mix(colour, VERGE, graph.ramp(inward, 1.6, 1.0))
    tone = graph.ramp(graph.sum(stones, (patches, 0.7)), 0.55, 1.15, 0.6, 1.4)
    return {
        "Base Color": graph.tint(colour, tone),
        "Specular IOR Level": 0.1,
        "Normal": graph.bump(relief, graph.times(metre, 0.012)),
    }


PATTERNS: dict[str, _Pattern] = {
    "road": _road,
    "concrete": partial(_cast, "concrete"),
    "lining": _lining,
    "asphalt": _asphalt,
    "line": _line,
    "kerb": partial(_cast, "kerb"),
    "pavement": _pavement,
    "rail": _rail,
    "gravel": partial(_loose, "gravel", ""),
    "ruts": partial(_loose, "gravel", "ruts"),
    "gravel_edge": partial(_loose, "gravel", "edge"),
    "earth": partial(_loose, "earth", ""),
    "earth_edge": partial(_loose, "earth", "edge"),
}
