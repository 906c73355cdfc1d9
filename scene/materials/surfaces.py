"""The materials that the meshes of roads, water and walls start with.

Each look in `colours.LOOKS` has a function here or in `roads`, which builds its pattern from the
position and the UVs in metres, and returns the inputs of a Principled BSDF. Water, which is
clear, has a shader of its own in `water`.
"""

import bpy
from bpy.types import Material, NodeSocket

from ...core.meshing.colours import LOOKS
from ..data.node_trees import Input, ShaderGraph, get_value, new_material, render_instead, set_value
from . import roads, water

#: On the material: its look, and the length that its patterns take for a metre.
_KEY = "earthworks_default"
_STONE, _GRAVEL = (LOOKS[look][1] for look in ("wall", "side"))

_Inputs = dict[str, Input]


def default_material(look: str, metre: float = 1.0) -> Material:
    """The file's material for one of `LOOKS`, whose patterns take the length `metre` for one.

    It is made only once, so what the user changes in it holds for later meshes too.
    """
    key = f"{look} {metre:.3g}"
    for material in bpy.data.materials:
        if material.get(_KEY) == key and not (material.library or is_opaque_water(material)):
            return material
    material, plain = new_material(*LOOKS[look])
    material[_KEY], graph = key, ShaderGraph(material.node_tree)
    unit = graph.value("Metre", metre)
    coordinates, per_unit = graph.add("TexCoord").outputs, graph.math("DIVIDE", 1.0, unit)
    place, uv = (graph.vector("SCALE", coordinates[name], per_unit) for name in ("Object", "UV"))
    if look == "water":
        shader = water.make_water(graph, place, uv, unit)
        water.finish_water(material, graph, metre)
    else:
        inputs = {"Roughness": material.roughness} | _PATTERNS[look](graph, place, uv, unit)
        shader = graph.add("BsdfPrincipled", inputs).outputs[0]
    render_instead(graph, plain, shader)
    graph.arrange()
    return material


def is_opaque_water(material: Material | None) -> bool:
    """Whether a material is the default water of format 1, which reads no attributes."""
    if material is None or not material.get(_KEY, "").startswith("water "):
        return False
    return not any(node.type == "ATTRIBUTE" for node in material.node_tree.nodes)


def rescale_material(material: Material | None, old: float, new: float) -> Material | None:
    """Suit a default material for an `old` metre to a `new` one. Return any other as it is."""
    look, _, made_for = material.get(_KEY, "").partition(" ") if material else ("", "", "")
    if material is None or material.library or made_for != f"{old:.3g}" or made_for == f"{new:.3g}":
        return material
    if material.users > 1:  # another terrain's surface has it too
        material = material.copy()
    material[_KEY] = f"{look} {new:.3g}"
    for node in material.node_tree.nodes:
        if node.type == "VALUE" and node.label == "Metre":
            set_value(node.outputs[0], get_value(node.outputs[0]) * new / old)
    return material


def _wall(graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket) -> _Inputs:
    stones: _Inputs = {"Color1": _STONE, "Color2": [0.55 * part for part in _STONE]}
    stones |= {"Mortar": (0.07, 0.065, 0.06), "Mortar Size": 0.012, "Mortar Smooth": 0.5}
    stones |= {"Vector": uv, "Scale": 1.0, "Brick Width": 0.9, "Row Height": 0.4}
    colour, joints = graph.add("TexBrick", stones, squash=0.7, squash_frequency=3).outputs
    weather = graph.noise(place, 2.5, 6, 0.7)
    return {
        "Base Color": graph.tint(colour, graph.ramp(weather, 0.3, 0.7, 0.65, 1.3)),
        "Specular IOR Level": 0.2,
        "Normal": graph.bump(graph.sum(weather, (joints, -0.25)), graph.times(metre, 0.08)),
    }


def _side(graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket) -> _Inputs:
    tone = graph.ramp(graph.noise(place, 0.8, 5, 0.9), 0.35, 0.65, 0.65, 1.35)
    return {"Base Color": graph.tint(_GRAVEL, tone), "Specular IOR Level": 0.2}


_PATTERNS = {"wall": _wall, "side": _side, **roads.PATTERNS}
