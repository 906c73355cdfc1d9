"""Read any edit's object as lines: a curve's splines, or the outline of text or of a mesh.

An outline is the silhouette, seen from above, of shapes that may overlap: faces, or letters. Each
shape is given by its sides, which run round it with the inside on their left. The plan is cut into
triangles along all the sides, and a walk from the outside counts how many shapes lie over each.
Shapely's union of the same takes up to twice as long, and does not say which side a point is from.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import bmesh
import numpy as np
from bpy.types import Depsgraph, LayerCollection, Mesh, Modifier, Object, TextCurve
from mathutils.geometry import delaunay_2d_cdt

from ...core.arrays import Floats, Indices, to_places
from ...core.checks import require_finite
from ...core.errors import EarthworksError
from ...core.geometry.joining import grow_rings, join_chains
from ...core.geometry.meshes import trace_borders
from ...core.meshing.mesh import signed_areas
from ..data import meshes
from ..data.members import CURVE_TYPES
from ..data.settings import edit_settings
from ..data.transforms import world_matrix
from .splines import RADIUS, Line, line_modifiers, line_through, read_splines, sample_splines

#: Modifiers that give a curve another plan, and that its splines know nothing of.
_BUILDERS = {"ARRAY", "BUILD", "MIRROR", "NODES", "SCREW", "SUBSURF"}
#: Points count as one if they are apart by this share of the whole shape's size.
_BLUR = 1e-6
#: Faces that cover their outline this many times over are a solid, with a top and a bottom.
_SOLID = 1.9
#: An edit may have this many edges on the plan, counting each crossing of two as one more, and
#: they may make this many lines. Near either limit, an update takes some seconds.
_MOST_EDGES, _MOST_LINES = 100_000, 2_000
#: The crossings are estimated from this many of the edges.
_TRIED_EDGES = 128


class MeshArrays(NamedTuple):
    #: (n, 3) positions and (m, 3) vertex indices.
    vertices: Floats
    triangles: Indices
    #: (k, 2): the edges of no face.
    loose_edges: Indices

    @classmethod
    def of(cls, mesh: Mesh | None) -> "MeshArrays":
        if mesh is None or not len(mesh.vertices):
            return cls(np.empty((0, 3)), np.empty((0, 3), np.intp), np.empty((0, 2), np.intp))
        vertices, edges = meshes.read_positions(mesh).astype(np.float64), meshes.read_edges(mesh)
        if meshes.has_faces(mesh):
            edges = np.delete(edges, meshes.read(mesh, ".corner_edge"), axis=0)
        return cls(vertices, meshes.read_triangles(mesh), edges)

    @classmethod
    def of_edit_mode(cls, mesh: Mesh) -> "MeshArrays":
        """In Edit Mode the mesh's own arrays are stale."""
        edited = bmesh.from_edit_mesh(mesh)
        edited.verts.index_update()
        corners = [loop.vert.index for loops in edited.calc_loop_triangles() for loop in loops]
        ends = [vertex.index for edge in edited.edges if edge.is_wire for vertex in edge.verts]
        return cls(
            np.array([vertex.co[:] for vertex in edited.verts]).reshape(-1, 3),
            np.array(corners, np.intp).reshape(-1, 3),
            np.array(ends, np.intp).reshape(-1, 2),
        )


def is_modified(obj: Object) -> bool:
    """Whether an object shows something else than its data, by modifiers or a mesh's shape keys."""
    has_keys = obj.type == "MESH" and obj.original.data.shape_keys
    return bool(has_keys or any(modifier.show_viewport for modifier in obj.modifiers))


def is_evaluated(obj: Object) -> bool:
    """Whether an object is read from the mesh that its modifiers make. A Curves object never is."""
    is_asked = (
        obj.type != "CURVES" and obj.is_property_set("earthworks") and edit_settings(obj).evaluated
    )
    return bool(is_asked and is_modified(obj))


def has_splines(obj: Object) -> bool:
    """Whether an object's lines are its splines, with their radius, tilt and marks."""
    return obj.type in CURVE_TYPES and not is_evaluated(obj)


def modifiers_in_effect(obj: Object) -> list[Modifier]:
    """The modifiers that affect `read_lines`."""
    if has_splines(obj):
        return line_modifiers(obj)
    return list(obj.modifiers) if is_evaluated(obj) else []


def note_ignored(obj: Object) -> list[str]:
    """A note for the user, if an object shows something that the terrain does not follow."""
    if obj.type == "CURVES" or is_evaluated(obj):
        return []
    ignored = [
        f"Modifier '{each.name}' is"
        for each in obj.modifiers
        if each.show_viewport and (obj.type != "CURVE" or each.type in _BUILDERS)
    ]
    if obj.type == "MESH" and obj.data.shape_keys:
        ignored.append("Its shape keys are")
    return [f"{each} ignored. Turn on Evaluated to grade what it shows" for each in ignored[:1]]


def read_lines(obj: Object, depsgraph: Depsgraph) -> list[Line]:
    """An object's lines, in its own coordinates."""
    if has_splines(obj):
        return read_splines(obj, depsgraph)
    if is_evaluated(obj):
        with evaluated_mesh(obj, depsgraph) as shown:
            lines = _mesh_lines(obj, MeshArrays.of(shown))
    elif obj.type == "FONT":
        lines = _text_lines(obj, depsgraph)
    else:
        mesh = obj.original.data
        lines = _mesh_lines(
            obj, (MeshArrays.of_edit_mode if mesh.is_editmode else MeshArrays.of)(mesh)
        )
    if not lines:
        lack = "letters" if obj.type == "FONT" else "face that shows from above, and no loose edge"
        way_out = ". Realize any instances" if is_evaluated(obj) else ""
        raise EarthworksError(f"It has no {lack}{way_out}")
    if obj.is_property_set("earthworks"):
        for line in lines:
            line.points[:, RADIUS] = edit_settings(obj).unit_radius
    return lines


@contextmanager
def evaluated_mesh(obj: Object, depsgraph: Depsgraph) -> Iterator[Mesh | None]:
    """The mesh that modifiers make of an object, for the length of a block. Curves become edges."""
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
    is_here = not layer.exclude and layer.collection.objects.get(obj.name) == obj
    return is_here or any(_is_enabled(obj, child) for child in layer.children)


def _mesh_lines(obj: Object, arrays: MeshArrays) -> list[Line]:
    """The rings round a mesh's faces, and then its loose edges, joined end to end."""
    vertices, triangles, edges = arrays
    require_finite(vertices, f"'{obj.name}'")
    _require_few(len(edges), _MOST_EDGES, "loose edges")
    rings = _outline_faces(vertices, triangles, world_matrix(obj)[:3, :3]) if len(triangles) else []
    # Each end's plan is its vertex's index, so that edges are joined as the mesh joins them.
    numbered = np.stack([edges, np.zeros_like(edges)], axis=2).astype(np.float64)
    chains = join_chains(list(numbered), 0.25)
    _require_few(len(rings) + len(chains), _MOST_LINES, "separate outlines and lines")
    return [line_through(ring, closed=True) for ring in rings] + [
        line_through(vertices[chain.points[:, 0].astype(np.intp)], closed=chain.closed)
        for chain in chains
    ]


def _require_few(count: float, most: int, things: str) -> None:
    if count > most:
        raise EarthworksError(
            f"It has over {most:,} {things}, which is too many for an edit. Decimate it or "
            "separate it into parts. For level ground beneath it, use Pad Under Objects"
        )


def _estimate_crossings(sides: Floats) -> float:
    """About how many pairs of (n, 2, 2) sides cross. Each costs as much as a side does.

    Shapely's tree gives the same count, but takes seconds on the tangles that must be refused.
    """
    tried = np.random.default_rng(0).permutation(sides)[:_TRIED_EDGES]
    (starts, ends), count = to_places(sides.reshape(-1, 2)).reshape(-1, 2).T, 0

    def separates(start: Any, end: Any, one: Any, other: Any) -> Any:
        back = np.conj(end - start)
        return (back * (one - start)).imag * (back * (other - start)).imag < 0

    for start, end in to_places(tried.reshape(-1, 2)).reshape(-1, 2):
        met = separates(start, end, starts, ends)
        count += separates(starts[met], ends[met], start, end).sum()
    return count / 2 * len(sides) / len(tried)


def _text_lines(obj: Object, depsgraph: Depsgraph) -> list[Line]:
    try:
        letters = [line.points[:, :3] for line in sample_splines(obj.to_curve(depsgraph), obj.name)]
    finally:
        obj.to_curve_clear()
    sides = (np.stack([ring, np.roll(ring, -1, axis=0)], axis=1) for ring in letters)
    rings, _ = _unite(b"".join(each.tobytes() for each in sides), np.eye(3).tobytes())
    growth = _growth_of(obj.data)
    return [
        line_through(ring, closed=True) for ring in (grow_rings(rings, growth) if growth else rings)
    ]


def _growth_of(text: TextCurve) -> float:
    """How far Offset and Bevel take a text's outline beyond its letters' splines."""
    if text.bevel_mode != "OBJECT":
        return float(text.offset + max(text.bevel_depth, 0))
    profile = text.bevel_object
    lines = read_splines(profile, None) if profile and profile.type == "CURVE" else []
    widths = ((line.points[:, 0] * -profile.scale.x).max() for line in lines)
    return float(text.offset + max(widths, default=0))


def _outline_faces(vertices: Floats, triangles: Indices, to_world: Floats) -> list[Floats]:
    """The (n, 3) rings round some triangles, as seen from above after a 3 x 3 matrix.

    A sheet's rings have its own heights. A solid's are level with its base.
    """
    world = vertices @ to_world.T
    areas = signed_areas(world[triangles.T, :2]) / 2
    upward = np.where((areas < 0)[:, None], triangles[:, ::-1], triangles)
    upward = upward[np.abs(areas) > (_BLUR * np.ptp(world, axis=0).max()) ** 2]
    # The two triangles on an inner edge run along it in opposite ways, and cancel.
    starts, ends = upward.ravel(), np.roll(upward, -1, axis=1).ravel()
    keys = np.minimum(starts, ends).astype(np.int64) * len(vertices) + np.maximum(starts, ends)
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    net = np.bincount(same, np.where(starts == starts[first][same], 1, -1)).astype(np.intp)
    sides = np.column_stack([starts, ends])[first]
    sides = np.where((net < 0)[:, None], sides[:, ::-1], sides).repeat(np.abs(net), axis=0)
    is_in_doubt = _TRIED_EDGES < len(sides) <= _MOST_EDGES
    crossings = _estimate_crossings(world[sides, :2]) if is_in_doubt else 0
    _require_few(len(sides) + crossings, _MOST_EDGES, "borders, folds and crossings from above")
    rings, area = _unite(vertices[sides].tobytes(), to_world.tobytes())
    if not rings or np.abs(areas).sum() < _SOLID * area or not np.ptp(world[:, 2]):
        return list(rings)
    base, up = world[triangles, 2].min(), np.linalg.pinv(to_world)[:, 2]
    return [ring + np.outer(base - ring @ to_world[2], up) for ring in rings]


@lru_cache(32)  # a drag moves the object, and leaves its shape as it is
def _unite(packed_sides: bytes, packed_matrix: bytes) -> tuple[tuple[Floats, ...], float]:
    """The (n, 3) rings round all that (m, 2, 3) sides enclose, and the area within the rings."""
    sides = np.frombuffer(packed_sides).reshape(-1, 2, 3)
    if not len(sides):
        return (), 0.0
    own, ends = np.unique(sides.reshape(-1, 3), axis=0, return_inverse=True)
    ends, world = ends.reshape(-1, 2), own @ np.frombuffer(packed_matrix).reshape(3, 3).T
    plan = world[:, :2] - world[:, :2].mean(axis=0)
    blur = _BLUR * np.ptp(plan, axis=0).max()
    # With each of its vertices and edges, the triangulation lists the given ones that lie there.
    found, edges, faces, vertex_sources, edge_sources, _ = delaunay_2d_cdt(
        plan.tolist(), ends.tolist(), [], 0, blur, True
    )
    places, points = np.array(found, dtype=np.float64), np.empty((len(found), 3))
    for at, merged in enumerate(vertex_sources):
        if merged:
            points[at] = own[min(merged, key=lambda index: world[index, 2])]
    steps, rises = plan[ends[:, 1]] - plan[ends[:, 0]], {}
    for (one, other), along in zip(edges, edge_sources, strict=True):
        if along:
            rises[one, other] = int(np.sign(steps[along] @ (places[other] - places[one])).sum())
            rises[other, one], side = -rises[one, other], along[0]
            for at in (at for at in (one, other) if not vertex_sources[at]):  # where sides cross
                share = (places[at] - plan[ends[side, 0]]) @ steps[side] / (steps[side] ** 2).sum()
                points[at] = sides[side, 0] + share * (sides[side, 1] - sides[side, 0])
    covered = _find_covered(faces, rises)
    rings = (_drop_straight(points[loop]) for loop in trace_borders(covered))
    area = float(signed_areas(places[np.array(covered, np.intp).reshape(-1, 3).T]).sum() / 2)
    return tuple(ring for ring in rings if len(ring) > 2), area


def _find_covered(faces: list[list[int]], rises: dict[tuple[int, int], int]) -> list[list[int]]:
    """The triangles under some shape. `rises` say how many more lie left of an edge than right."""
    left_of = {edge: k for k, face in enumerate(faces) for edge in pairwise([*face, face[0]])}
    # For each face, and for the outside as None: its neighbours, and the rise on the way to each.
    neighbours: defaultdict[int | None, list[tuple[int, int]]] = defaultdict(list)
    for (one, other), face in left_of.items():
        neighbours[left_of.get((other, one))].append((face, rises.get((one, other), 0)))
    counts: dict[int | None, int] = {None: 0}
    waiting: list[int | None] = [None]
    while waiting:
        here = waiting.pop()
        for face, rise in neighbours[here]:
            if face not in counts:
                counts[face] = counts[here] + rise
                waiting.append(face)
    return [face for k, face in enumerate(faces) if counts[k]]


def _drop_straight(ring: Floats) -> Floats:
    """A ring without the points that lie on a straight line between their neighbours."""
    ahead, behind = np.roll(ring, -1, axis=0) - ring, ring - np.roll(ring, 1, axis=0)
    turn, *lengths = np.linalg.norm([np.cross(ahead, behind), ahead, behind], axis=2)
    return np.asarray(ring[turn > 1e-5 * lengths[0] * lengths[1]])
