"""Read and write meshes in bulk, and name what Earthworks stores on a tile's mesh.

Everything goes through attributes and flat arrays of the stored type, which Blender copies in one
step. `vertices.foreach_set("co")` is over a hundred times slower.
"""

import json
import zlib
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any, cast

import bmesh
import bpy
import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...core.apply.layer_options import Colour
from ...core.apply.masks import COLOUR, PAINTED
from ...core.arrays import Flags, Heights, Indices
from ...core.meshing.mesh import number_edges

#: The heights that Earthworks last wrote. Any difference from them is the user's hand work.
WRITTEN = ".earthworks_written"
#: An adopted mesh's heights without the edits.
GROUND = ".earthworks_ground"
#: The x and y that an adopted mesh's vertices had when `WRITTEN` and `GROUND` were stored.
PLAN = ".earthworks_plan"
#: On a tile's faces: whether the tile's patch replaces them; see `patches.py`.
CUT = ".earthworks_cut"
#: On the vertices of a tile and of its patch: whether they are on the seam between the two.
SEAM = ".earthworks_seam"
#: A custom property: the hash of all that the heights were computed from. Undo restores both.
FINGERPRINT = "earthworks_stamp"
#: A custom property that is present while the border normals are older than the heights.
UNSHADED = "earthworks_unshaded"
_MASKS, _COLOURS = "earthworks_masks", "earthworks_colours"

NORMALS = "custom_normal"
#: From 4.5 on, custom normals are a plain attribute, fast enough to write during a drag.
LIVE_NORMALS = bpy.app.version >= (4, 5)

#: For each data type that can be read in bulk: the property, its dtype, and one value's shape.
LAYOUTS = {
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
    """An attribute of a mesh or of curves, as a new array of shape (n,) or (n, width)."""
    attribute = data.attributes[name]
    key, dtype, shape = LAYOUTS[attribute.data_type]
    values: NDArray[Any] = np.empty((len(attribute.data), *shape), dtype=dtype)
    attribute.data.foreach_get(key, values.reshape(-1))
    return values


def read_positions(mesh: Mesh) -> Heights:
    """The (n, 3) vertices. A mesh with none may lack the attribute."""
    return read(mesh, "position") if len(mesh.vertices) else np.empty((0, 3), np.float32)


def position_bytes(mesh: Mesh, *, into: bytearray | None = None) -> bytearray:
    """The vertices as float32 bytes. Comparing those, and not arrays, saves 5% of a drag."""
    found = into or bytearray(12 * len(mesh.vertices))
    positions = cast(bpy.types.FloatVectorAttribute, mesh.attributes["position"])
    positions.data.foreach_get("vector", np.frombuffer(found, np.float32))
    return found


def gather(items: Any, name: str, width: int = 1, dtype: Any = np.float32) -> NDArray[Any]:
    """One property of every item in a Blender collection, as (n,) or (n, width)."""
    values = np.empty(len(items) * width, dtype=dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def write(
    data: Any, name: str, values: NDArray[Any], kind: str = "FLOAT", domain: str = "POINT"
) -> None:
    """Set an attribute, which is made with that data type and domain if it is missing."""
    prepare_write(data, name, values, kind, domain)()


def prepare_write(
    data: Any, name: str, values: NDArray[Any], kind: str = "FLOAT", domain: str = "POINT"
) -> Callable[[], None]:
    """Do the part of `write` that can fail, and return a function that does the rest."""
    attribute = data.attributes.get(name) or data.attributes.new(name, kind, domain)
    key, dtype, _ = LAYOUTS[attribute.data_type]
    flat: NDArray[Any] = np.ascontiguousarray(values, dtype=dtype).reshape(-1)
    # The attribute is looked up again, since making another one may move it in memory.
    return lambda: data.attributes[name].data.foreach_set(key, flat)


def write_positions(
    mesh: Mesh, positions: Heights, attributes: Mapping[str, NDArray[Any]] | None = None
) -> None:
    """Move the vertices and set some `attributes` with them: all of that, or on failure none.

    The new heights count as hand work unless `WRITTEN` is among the attributes.
    """
    values = {"position": positions, **(attributes or {})}
    for finish in [prepare_write(mesh, *item) for item in values.items()]:
        finish()
    mesh.vertices[0].co = positions.reshape(-1, 3)[0]  # or the bounds stay stale, before 5.0
    mesh.update()


def remove(mesh: Mesh, *names: str) -> None:
    """Remove those of the named attributes that the mesh has."""
    for name in names:
        if name in mesh.attributes:
            mesh.attributes.remove(mesh.attributes[name])


def has_point_attributes(mesh: Mesh, *names: str) -> bool:
    attributes = mesh.attributes
    return all(name in attributes and attributes[name].domain == "POINT" for name in names)


def owned_masks(mesh: Mesh) -> list[str]:
    """The attributes that Earthworks keeps as masks, and so may overwrite and remove."""
    return [name for name in mesh.get(_MASKS, "").split("\n") if name]


def claim_masks(mesh: Mesh, names: Sequence[str]) -> None:
    mesh[_MASKS] = "\n".join(names)


def read_colours(mesh: Mesh) -> dict[str, Colour]:
    """The layers' colours that `COLOUR` was mixed from. Any difference is the user's paint."""
    return dict(json.loads(mesh.get(_COLOURS, "{}")))


def note_colours(mesh: Mesh, colours: Mapping[str, Colour]) -> None:
    if colours:
        mesh[_COLOURS] = json.dumps(colours)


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


def clear_fingerprint(mesh: Mesh) -> None:
    """Have the next update that checks this tile compute it again."""
    mesh[FINGERPRINT] = ""


def make_plain(mesh: Mesh) -> None:
    """Take off what makes a mesh a tile. Its shape, normals and masks stay."""
    remove(mesh, *(name for name in mesh.attributes.keys() if name.startswith(".earthworks_")))  # noqa: SIM118
    for key in [key for key in mesh.keys() if key.startswith("earthworks_")]:  # noqa: SIM118
        del mesh[key]


def hash_attributes(mesh: Mesh) -> list[tuple[str, int]]:
    """Checksums of the faces, and of each attribute that the user sees and that is not all zero.

    Normals are left out, since each Blender stores them in its own way; see also `read_normals`.
    """
    sums = []
    for name in sorted({*mesh.attributes.keys()} - {NORMALS}):
        if name.startswith(".") and name != ".corner_vert":
            continue
        if mesh.attributes[name].data_type not in LAYOUTS:
            sums.append((name, 0))
        elif (values := read(mesh, name)).any():
            sums.append((name, zlib.crc32(values.data)))
    return sums


def hash_topology(mesh: Mesh) -> str:
    """A checksum that changes when vertices or faces are added, removed or put in another order."""
    checksum = zlib.crc32(read(mesh, ".corner_vert").data) if has_faces(mesh) else 0
    return f"{len(mesh.vertices)} {checksum}"


def has_faces(mesh: Mesh) -> bool:
    # Asking whether `mesh.polygons` is true would give the mesh its own copy of shared faces.
    return len(mesh.polygons) > 0


def read_triangles(mesh: Mesh) -> Indices:
    """The (n, 3) vertex indices of the triangles that Blender draws."""
    return gather(mesh.loop_triangles, "vertices", 3, np.int32).astype(np.intp)


def read_edges(mesh: Mesh) -> Indices:
    """The (n, 2) vertex indices of the edges."""
    if not len(mesh.edges):
        return np.empty((0, 2), np.intp)
    return read(mesh, ".edge_verts").astype(np.intp)


def flag_face_vertices(mesh: Mesh) -> Flags:
    """Which vertices belong to some face."""
    used = np.zeros(len(mesh.vertices), dtype=bool)
    if has_faces(mesh):
        used[read(mesh, ".corner_vert")] = True
    return used


def delete_loose_vertices(mesh: Mesh) -> None:
    """Delete the vertices that belong to no face."""
    if (loose := ~flag_face_vertices(mesh)).any():
        editable = bmesh.new()
        editable.from_mesh(mesh)
        for vertex in list(compress(editable.verts, loose)):
            editable.verts.remove(vertex)
        editable.to_mesh(mesh)
        editable.free()
        mesh.update()


def copy_evaluated(obj: Object) -> Mesh:
    """A new mesh of what an object in the current scene shows, with all its attributes."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return bpy.data.meshes.new_from_object(
        obj.evaluated_get(depsgraph), preserve_all_data_layers=True, depsgraph=depsgraph
    )


def set_faces(mesh: Mesh, edges: NDArray[Any], corners: NDArray[Any], sides: NDArray[Any]) -> None:
    """Give a mesh that has only vertices its (m, 2) edges, and smooth faces of k corners each.

    `corners` has each face's (n, k) vertex indices, and `sides` the edge that follows each corner.
    """
    mesh.edges.add(len(edges))
    mesh.loops.add(corners.size)
    mesh.polygons.add(len(corners))
    starts = np.arange(0, corners.size, corners.shape[1], dtype=np.int32)
    mesh.polygons.foreach_set("loop_start", starts)
    write(mesh, ".edge_verts", edges)
    write(mesh, ".corner_vert", corners)
    write(mesh, ".corner_edge", sides)
    remove(mesh, ".select_vert", ".select_edge", ".select_poly", "sharp_face")


def set_triangles(mesh: Mesh, positions: NDArray[Any], triangles: Indices) -> None:
    """Fill an empty mesh with (n, 3) vertices and (m, 3) smooth triangles."""
    edges, sides = number_edges(triangles)
    mesh.vertices.add(len(positions))
    write(mesh, "position", positions)
    set_faces(mesh, edges, triangles, sides)


def is_smooth(mesh: Mesh) -> bool:
    """Whether the mesh has faces, and no flat face or sharp edge that our normals would hide."""
    marks = (name for name in ("sharp_face", "sharp_edge") if name in mesh.attributes)
    return has_faces(mesh) and not any(read(mesh, name).any() for name in marks)


def _has_live_normals(mesh: Mesh) -> bool:
    attribute = mesh.attributes.get(NORMALS)
    return bool(attribute and (attribute.data_type, attribute.domain) == ("FLOAT_VECTOR", "POINT"))


def read_normals(mesh: Mesh) -> Heights | None:
    """The (n, 3) normals that `set_normals` stored, if this Blender can read them back.

    Update the mesh afterwards. Reading moves them in memory, while Blender 4.5 goes on pointing
    to where they were, and a later render would be black there.
    """
    return read(mesh, NORMALS) if _has_live_normals(mesh) else None


def set_normals(mesh: Mesh, normals: NDArray[Any]) -> None:
    """Set every vertex's normal. It is slow without `LIVE_NORMALS`."""
    if not _has_live_normals(mesh) or not LIVE_NORMALS:
        remove(mesh, NORMALS)  # another version of Blender has stored them in its own way
    if LIVE_NORMALS:
        write(mesh, NORMALS, normals, "FLOAT_VECTOR")
    else:
        mesh.normals_split_custom_set_from_vertices(normals.tolist())


def write_border_normals(mesh: Mesh, vertices: Indices, normals: NDArray[Any]) -> None:
    """Set the normals of some vertices, and leave the others as Blender computes them."""
    if LIVE_NORMALS:
        clear_normals(mesh)
        every = gather(mesh.vertex_normals, "vector", 3)
        every[vertices] = normals
        set_normals(mesh, every)
        return
    remove(mesh, NORMALS)  # a newer Blender's, which this one would only carry along
    listed = [(0.0, 0.0, 0.0)] * len(mesh.vertices)  # zero stands for Blender's own
    for vertex, normal in zip(vertices.tolist(), normals.tolist(), strict=True):
        listed[vertex] = normal
    mesh.normals_split_custom_set_from_vertices(listed)
    remove(mesh, "sharp_edge")  # which that call adds, with no edge sharp


def clear_normals(mesh: Mesh) -> None:
    if NORMALS in mesh.attributes:
        remove(mesh, NORMALS)
        mesh.update()
    elif mesh.has_custom_normals:
        with bpy.context.temp_override(mesh=mesh):
            bpy.ops.mesh.customdata_custom_splitnormals_clear()
