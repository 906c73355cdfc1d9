"""Read any object that can be an edit as lines of points: curves, text and meshes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import bmesh
import numpy as np
from bpy.types import Depsgraph, LayerCollection, Mesh, Modifier, Object, TextCurve

from ...core.arrays import Floats, Indices
from ...core.checks import require_finite
from ...core.errors import EarthworksError
from ...core.geometry.joining import chains
from ...core.geometry.rings import grown
from ..data import meshes
from ..data.members import CURVE_TYPES
from ..data.transforms import world_matrix
from . import silhouettes
from .build import line_through
from .read import RADIUS, Line, line_modifiers, read_splines, spline_lines

#: Modifiers that give a curve another plan, and that its splines know nothing of.
_BUILDERS = {"ARRAY", "BUILD", "MIRROR", "NODES", "SCREW", "SUBSURF"}


class Parts(NamedTuple):
    """A mesh as arrays."""

    vertices: Floats
    triangles: Indices
    #: (n, 2): the edges of no face.
    loose_edges: Indices

    @classmethod
    def of(cls, mesh: Mesh | None) -> "Parts":
        if mesh is None or not len(mesh.vertices):
            return cls(np.empty((0, 3)), np.empty((0, 3), np.intp), np.empty((0, 2), np.intp))
        edges = meshes.edges(mesh)
        if meshes.has_faces(mesh):
            edges = np.delete(edges, meshes.read(mesh, ".corner_edge"), axis=0)
        return cls(meshes.read(mesh, "position").astype(np.float64), meshes.triangles(mesh), edges)

    @classmethod
    def in_hand(cls, mesh: Mesh) -> "Parts":
        """Of a mesh in Edit Mode, whose own arrays are stale."""
        edited = bmesh.from_edit_mesh(mesh)
        edited.verts.index_update()
        corners = [loop.vert.index for loops in edited.calc_loop_triangles() for loop in loops]
        ends = [vertex.index for edge in edited.edges if edge.is_wire for vertex in edge.verts]
        return cls(
            np.array([vertex.co[:] for vertex in edited.verts]).reshape(-1, 3),
            np.array(corners, np.intp).reshape(-1, 3),
            np.array(ends, np.intp).reshape(-1, 2),
        )


def is_evaluated(obj: Object) -> bool:
    """Whether an object is read as its modifiers leave it. A Curves object has no choice."""
    if obj.type == "CURVES" or not (obj.is_property_set("earthworks") and obj.earthworks.evaluated):
        return False
    return is_modified(obj)


def is_modified(obj: Object) -> bool:
    keyed = obj.type == "MESH" and obj.original.data.shape_keys
    return bool(keyed or any(modifier.show_viewport for modifier in obj.modifiers))


def has_splines(obj: Object) -> bool:
    """Whether an object's lines are its splines, with their radius, tilt and marks."""
    return obj.type in CURVE_TYPES and not is_evaluated(obj)


def counted_modifiers(obj: Object) -> list[Modifier]:
    """The modifiers that have a say in `read_lines`."""
    if has_splines(obj):
        return line_modifiers(obj)
    return list(obj.modifiers) if is_evaluated(obj) else []


def notes(obj: Object) -> list[str]:
    """What the user sees of an object, and the terrain does not follow. It takes no time."""
    if obj.type == "CURVES" or is_evaluated(obj):
        return []
    shown = (each for each in obj.modifiers if each.show_viewport)
    ignored = [
        f"Modifier '{m.name}' is" for m in shown if obj.type != "CURVE" or m.type in _BUILDERS
    ]
    if obj.type == "MESH" and obj.data.shape_keys:
        ignored.append("Its shape keys are")
    return [f"{each} ignored. Turn on Evaluated to grade what it shows" for each in ignored[:1]]


def read_lines(obj: Object, depsgraph: Depsgraph | None) -> list[Line]:
    """An object's lines, in its own coordinates."""
    if has_splines(obj):
        return read_splines(obj, depsgraph)
    if is_evaluated(obj):
        with evaluated_mesh(obj, depsgraph) as mesh:
            lines = _mesh_lines(obj, Parts.of(mesh))
    elif obj.type == "FONT":
        lines = _text_lines(obj, depsgraph)
    else:
        mesh = obj.original.data
        lines = _mesh_lines(obj, Parts.in_hand(mesh) if mesh.is_editmode else Parts.of(mesh))
    if not lines:
        lack = "letters" if obj.type == "FONT" else "face that shows from above, and no loose edge"
        way_out = ". Realize any instances" * is_evaluated(obj)
        raise EarthworksError(f"It has no {lack}{way_out}")
    if obj.is_property_set("earthworks"):
        for line in lines:
            line.points[:, RADIUS] = obj.earthworks.unit_radius
    return lines


@contextmanager
def evaluated_mesh(obj: Object, depsgraph: Depsgraph) -> Iterator[Mesh | None]:
    """What modifiers make of an object. Curves become edges."""
    if depsgraph.mode != "RENDER" and not _is_enabled(obj, depsgraph.view_layer.layer_collection):
        raise EarthworksError(
            "Blender runs no modifiers on what is excluded or disabled in viewports. Enable it, "
            "and hide it with its eye instead"
        )
    shown = obj.evaluated_get(depsgraph)
    try:
        yield shown.to_mesh()
    finally:
        shown.to_mesh_clear()


def _is_enabled(obj: Object, layer: LayerCollection) -> bool:
    if obj.hide_viewport or layer.collection.hide_viewport:
        return False
    here = not layer.exclude and layer.collection.objects.get(obj.name) == obj
    return here or any(_is_enabled(obj, child) for child in layer.children)


def _mesh_lines(obj: Object, parts: Parts) -> list[Line]:
    vertices, triangles, edges = parts
    require_finite(vertices, f"'{obj.name}'")
    turn = world_matrix(obj)[:3, :3].copy()
    rings = silhouettes.of_faces(vertices, triangles, turn) if len(triangles) else []
    # Each end's plan is its vertex's number, so that edges are joined as the mesh joins them.
    numbered = np.stack([edges, np.zeros_like(edges)], axis=2).astype(np.float64)
    return [line_through(ring, closed=True) for ring in rings] + [
        line_through(vertices[chain.points[:, 0].astype(np.intp)], closed=chain.closed)
        for chain in chains(list(numbered), 0.25)
    ]


def _text_lines(obj: Object, depsgraph: Depsgraph) -> list[Line]:
    try:
        letters = spline_lines(obj.to_curve(depsgraph), obj.name, straight=True)
        rings = silhouettes.of_rings([line.points[:, :3] for line in letters])
    finally:
        obj.to_curve_clear()
    if growth := _growth(obj.data):
        rings = grown(rings, growth)
    return [line_through(ring, closed=True) for ring in rings]


def _growth(text: TextCurve) -> float:
    """How far Offset and Bevel take a text's outline beyond its letters' splines."""
    if text.bevel_mode != "OBJECT":
        return float(text.offset + max(text.bevel_depth, 0))
    profile = text.bevel_object
    lines = read_splines(profile, None) if profile and profile.type == "CURVE" else []
    widths = ((line.points[:, 0] * -profile.scale.x).max() for line in lines)
    return float(text.offset + max(widths, default=0))
