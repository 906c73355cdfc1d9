"""The pattern of water, which reads the attributes that `core/meshing/water.py` lists.

The water is a film that grows more opaque with its depth, and refracts nothing. So the sun lights
the bed with no caustics to wait for, and Cycles and EEVEE agree. A mesh that lacks the attributes
shows as deep water.
"""

from bpy.types import Material, NodeSocket

from ..data.node_trees import Input, ShaderGraph, feed

#: The colours of the sea itself: in the shallows, and where no light comes back from the bed.
_SHALLOW, _DEEP = (0.02, 0.17, 0.16), (0.004, 0.028, 0.05)
#: The colour of fresh water, which carries silt and peat, and of foam.
_FRESH, _FOAM = (0.011, 0.042, 0.04), (0.46, 0.52, 0.54)
#: The usual colours of a bed: in fresh water, and in the sea.
_SILT, _SAND = (0.09, 0.075, 0.05), (0.27, 0.21, 0.13)
#: In metres: the runs under water over which a glance stops seeing the bed itself.
_GLANCE = 4.0, 14.0
#: For red, green and blue: the share of the bed's light that comes back through a metre of water.
_CLEARNESS = 0.5, 0.76, 0.76
#: In metres: the depth that stands for water with no bed, and the depth at which waves break.
_BOTTOMLESS, _SURF = 25.0, 0.45
#: EEVEE culls the sea unless a place within this many metres of the terrain is in view. The sun's
#: shadow maps must span that too, so a far larger number stripes all the ground with false shadows.
_UNCULLED = 1e4


def make_water(
    graph: ShaderGraph, place: NodeSocket, uv: NodeSocket, metre: NodeSocket
) -> NodeSocket:
    """Return the shader. `place` and `uv` are in metres."""
    missing = graph.math("SUBTRACT", 1.0, graph.attribute("earthworks_bed"))
    depth = graph.math(
        "MAXIMUM", graph.math("DIVIDE", graph.attribute("earthworks_depth"), metre), 0
    )
    seen = graph.sum(depth, (graph.math("POWER", missing, 2.0), _BOTTOMLESS))
    flow = graph.small("VectorMath", _read_vector(graph, "earthworks_flow"), operation="LENGTH")
    speed = graph.math("DIVIDE", flow.node.outputs["Value"], metre)
    running, salt = graph.ramp(speed, 0.0, 0.3), graph.attribute("earthworks_salt")
    streaks = graph.flat_noise(graph.vector("MULTIPLY", uv, (1, 0.22, 1)), 0.8, 4, 0.7)
    surf = graph.times(_break_on_shore(graph, place, seen), salt)
    foam = graph.math("MAXIMUM", surf, _churn(graph, place, streaks))

    # Fresh water is murkier, and running water has some colour at any depth, so that a brook shows.
    murk = graph.sum(graph.times(seen, graph.ramp(salt, 0.0, 1.0, 1.7, 1.0)), (running, 0.5))
    through = graph.small("CombineXYZ", *(graph.math("POWER", it, murk) for it in _CLEARNESS))
    body = graph.mix(_DEEP, _SHALLOW, graph.math("POWER", 0.66, murk))
    body = graph.tint(graph.mix(_FRESH, body, salt), graph.ramp(graph.axes(through)[1], 1, 0))
    bed = _show_bed(graph, through, seen, salt)
    under = graph.small("AddShader", bed, graph.small("BsdfDiffuse", body))

    height = graph.sum(
        _ripple(graph, place, graph.times(seen, salt)),
        (streaks, graph.ramp(speed, 0.0, 3.0, 0, 0.25)),
    )
    normal = graph.bump(height, metre)
    gloss = graph.add("BsdfAnisotropic", {"Color": (1, 1, 1), "Roughness": 0.14, "Normal": normal})
    fresnel = graph.add("Fresnel", {"IOR": 1.33, "Normal": normal}, hide=True).outputs[0]
    # Waves hide their far sides, so no water is a mirror. From below it must let the sun through.
    facing = graph.math("SUBTRACT", 1.0, graph.add("NewGeometry").outputs["Backfacing"])
    mirrored = graph.times(graph.math("MINIMUM", fresnel, 0.45), facing)
    water = graph.mix_shaders(under, gloss.outputs[0], mirrored)
    return graph.mix_shaders(water, graph.small("BsdfDiffuse", _FOAM), foam)


def _show_bed(
    graph: ShaderGraph, through: NodeSocket, depth: NodeSocket, salt: NodeSocket
) -> NodeSocket:
    """The bed itself, or a likeness where a glance would run on far past what lies below."""
    slant = graph.axes(graph.add("NewGeometry").outputs["Incoming"])[2]
    run = graph.math("DIVIDE", depth, graph.math("MAXIMUM", graph.math("ABSOLUTE", slant), 1e-3))
    is_seen = graph.add("LightPath", hide=True).outputs["Is Camera Ray"]
    likeness = graph.tint(graph.tint(graph.mix(_SILT, _SAND, salt), through), through)
    return graph.mix_shaders(
        graph.small("BsdfTransparent", through),
        graph.small("BsdfDiffuse", likeness),
        graph.times(graph.ramp(run, *_GLANCE), is_seen),
    )


def _ripple(graph: ShaderGraph, place: NodeSocket, depth: NodeSocket) -> NodeSocket:
    """The height of the waves in metres. A sea's `depth` gives it a swell, and gusts are patchy."""
    along = graph.vector("MULTIPLY", place, (1, 0.45, 1))
    gusts = graph.ramp(graph.flat_noise(along, 90.0, 3), 0.35, 0.65, 0.04, 0.11)
    swell = graph.flat_noise(along, 9.0, 2, 0.5), graph.ramp(depth, 0.5, 6.0, 0.05, 0.6)
    return graph.sum(0.0, (graph.flat_noise(along, 1.1, 2, 0.55), gusts), swell)


def _break_on_shore(graph: ShaderGraph, place: NodeSocket, depth: NodeSocket) -> NodeSocket:
    """Lace at the waterline, and broken lines of it further out."""
    wander = graph.flat_noise(place, 14.0, 2)
    out = graph.math("DIVIDE", depth, graph.ramp(wander, 0.3, 0.7, 0.4 * _SURF, 1.5 * _SURF))
    lines = graph.math("COSINE", graph.times(out, 9.0))
    lace = graph.sum(graph.flat_noise(place, 0.9, 5, 0.75), (lines, 0.08), (out, -0.2))
    return graph.ramp(lace, 0.48, 0.62, 0.0, 0.85)


def _churn(graph: ShaderGraph, place: NodeSocket, streaks: NodeSocket) -> NodeSocket:
    """Water runs white where it falls, in streaks along the flow."""
    falls = graph.math("SQRT", graph.attribute("earthworks_foam"))
    # Tongues of smooth water reach over a step, or it would be evenly white, like a weir.
    churn = graph.sum(streaks, (graph.noise(place, 3.5, 3), 1.3), (falls, 0.5))
    return graph.times(graph.ramp(churn, 1.38, 1.85), graph.ramp(falls, 0.02, 0.2))


def _read_vector(graph: ShaderGraph, name: str) -> Input:
    return graph.attribute(name).node.outputs["Vector"]


def finish_water(material: Material, graph: ShaderGraph, metre: float) -> None:
    """Have a material of water show its bed in EEVEE too, and carry a sea out to the horizon."""
    material.surface_render_method, material.use_transparent_shadow = "BLENDED", True
    material.use_transparency_overlap = False  # or EEVEE draws far water over near water
    material.displacement_method = "DISPLACEMENT"
    moves = {"Vector": _read_vector(graph, "earthworks_horizon"), "Midlevel": 0.0, "Scale": 1.0}
    output = next(node for node in graph.tree.nodes if node.type == "OUTPUT_MATERIAL")
    moved = graph.add("VectorDisplacement", moves, space="OBJECT", label="Horizon", hide=True)
    feed(output, {"Displacement": moved.outputs[0]})
    material.max_vertex_displacement = _UNCULLED * metre
