"""All bulk reading and writing of meshes.

It goes through attributes and flat arrays of the stored type, which Blender copies in one step.
`vertices.foreach_set("co")` is over a hundred times slower.
"""

import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import compress, groupby
from operator import itemgetter
from typing import Any

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...core.apply.masks import COLOUR, PAINTED
from ...core.arrays import Flags, Heights, Indices, fingerprint
from ...core.meshing.mesh import number_edges

#: The heights that Earthworks last wrote. Any difference from them is the user's hand work.
WRITTEN = ".earthworks_written"
#: An adopted mesh's heights without the edits.
GROUND = ".earthworks_ground"
#: The x and y that an adopted mesh's `WRITTEN` and `GROUND` go with.
PLAN = ".earthworks_plan"
#: Where in the frame an adopted mesh's vertices were when paint was last baked.
ANCHORED = ".earthworks_anchored"
#: True on a created tile's own vertices. Those that come from another mesh get False.
OWN = ".earthworks_own"
#: On a tile's faces: whether its patch replaces them; see `patches.py`.
CUT = ".earthworks_cut"
#: On its vertices and on the patch's: whether they are on the seam between the two.
SEAM = ".earthworks_seam"

#: From 4.5 on, custom normals are a plain attribute, fast enough to write during a drag.
LIVE_NORMALS = bpy.app.version >= (4, 5)
_NORMALS = "custom_normal"
_MASKS = "earthworks_masks"
#: Blender has its own use for these names, with another type or domain than a mask's.
RESERVED = {
    "position", "id", "material_index", "sharp_face", "sharp_edge", "uv_seam", "crease_edge",
    "bevel_weight_edge", "freestyle_edge", "freestyle_face", "UVMap", _NORMALS, PAINTED,
}  # fmt: skip

_LAYOUTS = {
    "FLOAT": ("value", np.float32, ()),
    "INT": ("value", np.int32, ()),
    "BOOLEAN": ("value", np.bool_, ()),
    "INT8": ("value", np.int32, ()),
    "FLOAT2": ("vector", np.float32, (2,)),
    "INT32_2D": ("value", np.int32, (2,)),
    "INT16_2D": ("value", np.int32, (2,)),
    "QUATERNION": ("value", np.float32, (4,)),
    "FLOAT4X4": ("value", np.float32, (16,)),
    "FLOAT_VECTOR": ("vector", np.float32, (3,)),
    "FLOAT_COLOR": ("color", np.float32, (4,)),
    "BYTE_COLOR": ("color", np.float32, (4,)),
}


def read(data: Any, name: str) -> NDArray[Any]:
    """An attribute of a mesh or of curves, as a new array."""
    attribute = data.attributes[name]
    key, dtype, shape = _LAYOUTS[attribute.data_type]
    values: NDArray[Any] = np.empty((len(attribute.data), *shape), dtype=dtype)
    attribute.data.foreach_get(key, values.reshape(-1))
    return values


def position_bytes(mesh: Mesh, *, fleeting: bool = False) -> bytearray:
    """The vertices as float32 in a bytearray, since two of those are the quickest to compare.

    The next `fleeting` one overwrites the last. Clearing new memory costs more than the reading.
    """
    found = (_buffer if fleeting else bytearray)(12 * len(mesh.vertices))
    mesh.attributes["position"].data.foreach_get("vector", np.frombuffer(found, np.float32))
    return found


@lru_cache(1)
def _buffer(size: int) -> bytearray:
    return bytearray(size)


def write(
    data: Any, name: str, values: NDArray[Any], kind: str = "FLOAT", domain: str = "POINT"
) -> None:
    """Set an attribute, which is made with that kind and domain if it is missing."""
    prepared(data, name, values, kind, domain)()


def prepared(
    data: Any, name: str, values: NDArray[Any], kind: str = "FLOAT", domain: str = "POINT"
) -> Callable[[], None]:
    """All of `write` that can fail. Calling the result does the rest."""
    attribute = data.attributes.get(name) or data.attributes.new(name, kind, domain)
    key, dtype, _ = _LAYOUTS[attribute.data_type]
    flat: NDArray[Any] = np.ascontiguousarray(values, dtype=dtype).reshape(-1)
    # Looked up again, since making another attribute may move this one.
    return lambda: data.attributes[name].data.foreach_set(key, flat)


def write_together(mesh: Mesh, attributes: Mapping[str, NDArray[Any]]) -> None:
    """Set all of some attributes or none: heights without `WRITTEN` would pass for hand work."""
    for finish in [prepared(mesh, name, values) for name, values in attributes.items()]:
        finish()
    if (positions := attributes.get("position")) is not None:
        mesh.vertices[0].co = positions.reshape(-1, 3)[0]  # or the bounds stay stale, before 5.0
        mesh.update()


def remove(mesh: Mesh, *names: str) -> None:
    for name in names:
        if name in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[name])


def on_points(mesh: Mesh) -> Callable[[str], bool]:
    """A test of whether the mesh's points have an attribute of some name."""
    return lambda name: name in mesh.attributes and mesh.attributes[name].domain == "POINT"


def read_groups(obj: Object) -> dict[str, Heights]:
    """The weights of each vertex group. Blender has no way to read them in bulk."""
    weights = np.zeros((len(obj.vertex_groups), len(obj.data.vertices)), np.float32)
    for index, vertex in enumerate(obj.data.vertices) if len(weights) else ():
        for each in vertex.groups:
            if each.group < len(weights):
                weights[each.group, index] = each.weight
    return dict(zip(obj.vertex_groups.keys(), weights, strict=True))


def write_group(obj: Object, name: str, weights: Heights) -> None:
    """Set a vertex group, which is made if it is missing. Vertices of weight zero are not in it."""
    group = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
    group.remove(np.flatnonzero(weights == 0).tolist())
    members = sorted(
        zip(weights[weights != 0].tolist(), np.flatnonzero(weights).tolist(), strict=True)
    )
    for weight, alike in groupby(members, key=itemgetter(0)):
        group.add([index for _, index in alike], weight, "REPLACE")


def gather(items: Any, name: str, width: int = 1, dtype: Any = np.float32) -> NDArray[Any]:
    """One property of every item in a collection, as (n,) or (n, width)."""
    values = np.empty(len(items) * width, dtype=dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def write_positions(mesh: Mesh, positions: Heights) -> None:
    """Move the vertices as a user might."""
    write_together(mesh, {"position": positions})


def write_output(mesh: Mesh, positions: Heights, heights: Heights) -> None:
    """Move the vertices, and note that their `heights` are not hand work."""
    write_together(mesh, {"position": positions, WRITTEN: heights})


def write_ground(mesh: Mesh, positions: Heights, ground: Heights) -> None:
    """Give an adopted mesh its vertices and the ground under them, with no hand work left over."""
    if PLAN not in mesh.attributes:
        mesh.attributes.new(PLAN, "FLOAT2", "POINT")
    shown = {"position": positions, PLAN: positions[:, :2], WRITTEN: positions[:, 2]}
    write_together(mesh, shown | {GROUND: ground})


def owned_masks(mesh: Mesh) -> list[str]:
    """The attributes that Earthworks keeps as masks, and so may overwrite and remove."""
    return [name for name in mesh.get(_MASKS, "").split("\n") if name]


def claim_masks(mesh: Mesh, names: Sequence[str]) -> None:
    mesh[_MASKS] = "\n".join(names)


def keep_masks(mesh: Mesh, names: Sequence[str]) -> None:
    """Give the mesh the masks of those names, and no others. New ones are zero."""
    owned = owned_masks(mesh)
    if owned != list(names):
        kept = {*names, COLOUR} if PAINTED in mesh.attributes else names  # with the user's paint
        remove(mesh, *(name for name in owned if name not in kept))
        claim_masks(mesh, names)
        mesh.update()
    present = mesh.attributes.keys() if names else ()
    for name in names:
        if name not in present:
            mesh.attributes.new(name, "FLOAT_COLOR" if name == COLOUR else "FLOAT", "POINT")
    if COLOUR in names and mesh.color_attributes.active_color is None:  # the one in Solid view
        mesh.color_attributes.active_color_name = COLOUR


def painted(obj: Object) -> list[str]:
    """The names of the attributes and vertex groups that the user has put on a created tile."""
    own = {"position", "UVMap", _NORMALS, *owned_masks(obj.data)}
    names = (attribute.name for attribute in obj.data.attributes)
    listed = [name for name in names if name not in own and not name.startswith((".", "sharp_"))]
    return listed + [group.name for group in obj.vertex_groups]


def look_of(obj: Object) -> str:
    """A fingerprint that changes when a mesh is painted, unwrapped or given other materials."""
    mesh = obj.data
    names = sorted({*painted(obj), *mesh.uv_layers.keys()})
    attributes = filter(None, map(mesh.attributes.get, names))
    sums = [zlib.crc32(read(mesh, a.name).data) for a in attributes if a.data_type in _LAYOUTS]
    materials = [material and material.name for material in mesh.materials]
    return fingerprint(tuple(names), tuple(sums), tuple(materials)).hex()


def checksums(mesh: Mesh) -> list[tuple[str, int]]:
    """Of the faces, and of each attribute that the user sees and that is not all zero.

    Normals are left out. Each Blender stores them in its own way, and see `read_normals`.
    """
    sums = []
    for name in sorted({*mesh.attributes.keys()} - {_NORMALS}):
        if mesh.attributes[name].data_type not in _LAYOUTS:
            sums += [(name, 0)] * (not name.startswith("."))
        elif name == ".corner_vert" or not name.startswith("."):
            values = read(mesh, name)
            sums += [(name, zlib.crc32(values.data))] if values.any() else []
    return sums


def make_plain(mesh: Mesh) -> None:
    """Take off what makes a mesh a tile. Its shape, normals and masks stay."""
    remove(mesh, *(name for name in mesh.attributes.keys() if name.startswith(".earthworks_")))  # noqa: SIM118
    for key in [key for key in mesh.keys() if key.startswith("earthworks_")]:  # noqa: SIM118
        del mesh[key]


def evaluated(obj: Object) -> Mesh:
    """A new mesh of what an object in the current scene shows, with all its attributes."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return bpy.data.meshes.new_from_object(
        obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
    )


def has_faces(mesh: Mesh) -> bool:
    """Asking whether `mesh.polygons` is true would give the mesh its own copy of shared faces."""
    return len(mesh.polygons) > 0


def topology(mesh: Mesh) -> str:
    """A checksum that changes when vertices or faces are added, removed or put in another order."""
    checksum = zlib.crc32(read(mesh, ".corner_vert").data) if has_faces(mesh) else 0
    return f"{len(mesh.vertices)} {checksum}"


def triangles(mesh: Mesh) -> Indices:
    return gather(mesh.loop_triangles, "vertices", 3, np.int32).astype(np.intp)


def edges(mesh: Mesh) -> Indices:
    if not len(mesh.edges):
        return np.empty((0, 2), np.intp)
    return read(mesh, ".edge_verts").astype(np.intp)


def in_faces(mesh: Mesh) -> Flags:
    """Which vertices some face uses."""
    used = np.zeros(len(mesh.vertices), dtype=bool)
    if has_faces(mesh):
        used[read(mesh, ".corner_vert")] = True
    return used


def delete_vertices(mesh: Mesh, doomed: Flags) -> None:
    if doomed.any():
        editable = bmesh.new()
        editable.from_mesh(mesh)
        for vertex in list(compress(editable.verts, doomed)):
            editable.verts.remove(vertex)
        editable.to_mesh(mesh)
        editable.free()
        mesh.update()


def border_corners(mesh: Mesh) -> Indices:
    """The face corners at the mesh's open border, as (3, n) rows of vertex, next and previous."""
    vertex, edge = read(mesh, ".corner_vert"), read(mesh, ".corner_edge")
    on_border = np.zeros(len(mesh.vertices), dtype=bool)
    on_border[read(mesh, ".edge_verts")[np.bincount(edge, minlength=len(mesh.edges)) == 1]] = True
    corner = np.flatnonzero(on_border[vertex])
    starts = np.append(gather(mesh.polygons, "loop_start", dtype=np.int32), [len(vertex)])
    face = starts.searchsorted(corner, "right") - 1
    first, size = starts[face], starts[face + 1] - starts[face]
    around = [vertex[first + (corner - first + step) % size] for step in (0, 1, -1)]
    return np.array(around, dtype=np.intp)


def make_grid(mesh: Mesh, shape: tuple[int, int], known: Flags | None = None) -> None:
    """Make `mesh` a smooth-shaded grid of quads, less those with a corner that is not `known`.

    Every vertex is there, row by row; those that no face uses are hidden. Positions are left zero.
    """
    rows, cols = shape
    vertex = np.arange(rows * cols, dtype=np.int32).reshape(shape)
    eastward = np.arange(rows * (cols - 1), dtype=np.int32).reshape(rows, cols - 1)
    northward = eastward.size + vertex[:-1]
    pairs = [(vertex[:, :-1], vertex[:, 1:]), (vertex[:-1], vertex[1:])]
    edges = np.concatenate([np.stack(pair, axis=-1).reshape(-1, 2) for pair in pairs])
    corners = np.stack([vertex[:-1, :-1], vertex[:-1, 1:], vertex[1:, 1:], vertex[1:, :-1]], -1)
    sides = np.stack([eastward[:-1], northward[:, 1:], eastward[1:], northward[:, :-1]], -1)
    if known is not None:
        whole = known.ravel()[corners].all(axis=-1)
        corners, sides = corners[whole], sides[whole]
        used = np.bincount(sides.ravel(), minlength=len(edges)) > 0
        edges, sides = edges[used], (np.cumsum(used, dtype=np.int32) - 1)[sides]

    mesh.clear_geometry()
    mesh.vertices.add(vertex.size)
    if corners.size:
        mesh.edges.add(len(edges))
        mesh.loops.add(corners.size)
        mesh.polygons.add(corners.size // 4)
        mesh.polygons.foreach_set("loop_start", np.arange(0, corners.size, 4, dtype=np.int32))
        write(mesh, ".edge_verts", edges)
        write(mesh, ".corner_vert", corners)
        write(mesh, ".corner_edge", sides)
    remove(mesh, ".select_vert", ".select_edge", ".select_poly", "sharp_face")
    write(mesh, OWN, np.ones(vertex.size, dtype=bool), "BOOLEAN")
    if known is not None:
        write(mesh, ".hide_vert", ~in_faces(mesh), "BOOLEAN")


def set_triangles(mesh: Mesh, positions: NDArray[Any], triangles: Indices) -> None:
    """Fill an empty mesh with smooth triangles."""
    edges, sides = number_edges(triangles)
    mesh.vertices.add(len(positions))
    mesh.edges.add(len(edges))
    mesh.loops.add(triangles.size)
    mesh.polygons.add(len(triangles))
    mesh.polygons.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
    parts = {"position": positions, ".edge_verts": edges, ".corner_vert": triangles}
    for name, values in (parts | {".corner_edge": sides}).items():
        write(mesh, name, values)
    remove(mesh, ".select_vert", ".select_edge", ".select_poly", "sharp_face")


def set_normals(mesh: Mesh, normals: NDArray[Any]) -> None:
    """Set every vertex's normal, on a mesh that has none. It is slow without `LIVE_NORMALS`."""
    if LIVE_NORMALS:
        write_normals(mesh, normals)
    else:
        mesh.normals_split_custom_set_from_vertices(normals.tolist())


def is_smooth(mesh: Mesh) -> bool:
    """Whether the mesh has faces, and no flat face or sharp edge that our normals would hide."""
    marks = (name for name in ("sharp_face", "sharp_edge") if name in mesh.attributes)
    return has_faces(mesh) and not any(read(mesh, name).any() for name in marks)


def read_normals(mesh: Mesh) -> Heights | None:
    """The normals that `write_normals` stored, where they can be read back.

    Update the mesh afterwards. Reading moves them in memory, while Blender 4.5 goes on pointing
    to where they were, and a later render would be black there.
    """
    attribute = mesh.attributes.get(_NORMALS)
    if attribute and (attribute.data_type, attribute.domain) == ("FLOAT_VECTOR", "POINT"):
        return read(mesh, _NORMALS)
    return None


def write_normals(mesh: Mesh, normals: Heights) -> None:
    """Set every vertex's normal. Only with `LIVE_NORMALS`."""
    attribute = mesh.attributes.get(_NORMALS)
    if attribute and (attribute.data_type, attribute.domain) != ("FLOAT_VECTOR", "POINT"):
        remove(mesh, _NORMALS)  # an older Blender's
    write(mesh, _NORMALS, normals, "FLOAT_VECTOR")


def write_border_normals(mesh: Mesh, vertices: Indices, normals: NDArray[Any]) -> None:
    """Set the normals of some vertices, and leave the others as Blender computes them."""
    if LIVE_NORMALS:
        clear_normals(mesh)
        every = gather(mesh.vertex_normals, "vector", 3)
        every[vertices] = normals
        write_normals(mesh, every)
        return
    remove(mesh, _NORMALS)  # a newer Blender's, which this one would only carry along
    listed = [(0.0, 0.0, 0.0)] * len(mesh.vertices)  # zero stands for Blender's own
    for vertex, normal in zip(vertices.tolist(), normals.tolist(), strict=True):
        listed[vertex] = normal
    mesh.normals_split_custom_set_from_vertices(listed)
    remove(mesh, "sharp_edge")  # which that call adds, with no edge sharp


def clear_normals(mesh: Mesh) -> None:
    if _NORMALS in mesh.attributes:
        remove(mesh, _NORMALS)
        mesh.update()
    elif mesh.has_custom_normals:
        with bpy.context.temp_override(mesh=mesh):
            bpy.ops.mesh.customdata_custom_splitnormals_clear()
