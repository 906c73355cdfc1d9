"""Write a surface's object, and tell whether the user has changed it since.

Only the geometry is replaced. Materials, modifiers and all else on the object are the user's.
"""

import zlib
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, fingerprint
from ...core.meshing.mesh import EMPTY, Mesh, vertex_normals
from ..curves import build
from ..curves.read import Line, raw_points
from ..data import meshes
from ..data.transforms import transformed, world_matrix

#: On the data: a hash of the shape that was written, and one of what Blender then held.
_STAMP, _CHECKSUM = "earthworks_stamp", "earthworks_checksum"
#: On the data too, from a save to the next write: a hash of what that was made from.
_SOURCE = "earthworks_source"


def stamp_of(shape: Mesh | Sequence[Line], matrix: Floats) -> str:
    arrays = shape if isinstance(shape, Mesh) else [part for line in shape for part in line]
    placed = [matrix + 0.0] if arrays and np.size(arrays[0]) else []  # which makes -0 into 0
    sums = (zlib.crc32(np.ascontiguousarray(each).data) for each in arrays if np.size(each))
    return fingerprint(tuple(sums), *placed).hex()


def shows(obj: Object, stamp: str) -> bool:
    return bool(obj.data.get(_STAMP) == stamp)


def write(obj: Object, shape: Mesh | Sequence[Line], matrix: Floats, stamp: str = "") -> None:
    """`matrix` leads from the terrain's frame to the object's own space. No lines clear either."""
    obj.data[_STAMP] = obj.data[_SOURCE] = ""
    try:
        if obj.type == "MESH":
            _write_mesh(obj.data, shape if isinstance(shape, Mesh) else EMPTY, matrix)
        elif not isinstance(shape, Mesh):
            build.set_splines(obj.data, shape, matrix)
    finally:  # what a failure leaves is no work of the user's
        obj.data[_CHECKSUM] = " ".join(_checksums(obj))
    obj.data[_STAMP] = stamp or stamp_of(shape, matrix)


def store_source(obj: Object, source: bytes) -> None:
    obj.data[_SOURCE] = fingerprint(source, world_matrix(obj)).hex()


def is_saved_from(obj: Object, source: bytes) -> bool:
    return bool(obj.data.get(_SOURCE) == fingerprint(source, world_matrix(obj)).hex())


def is_hand_edited(obj: Object) -> bool:
    """Removing a material, which has Blender clear the faces' slots, does not count."""
    return _checksums(obj)[0] not in obj.data.get(_CHECKSUM, "")


def is_empty(obj: Object) -> bool:
    return not len(obj.data.vertices if obj.type == "MESH" else obj.data.splines)


def make_plain(obj: Object) -> None:
    """Take off what makes it a surface."""
    obj.property_unset("earthworks_surface")
    obj.property_unset("earthworks_member")
    obj.lock_location = obj.lock_rotation = obj.lock_scale = False, False, False
    for key in _STAMP, _CHECKSUM, _SOURCE:
        obj.data.pop(key, None)


def _write_mesh(data: bpy.types.Mesh, mesh: Mesh, matrix: Floats) -> None:
    data.clear_geometry()
    if len(mesh.triangles):
        way = int(np.sign(np.linalg.det(matrix)))
        vertices, triangles = transformed(matrix, mesh.vertices), mesh.triangles[:, ::way]
        meshes.set_triangles(data, vertices, triangles)
        meshes.write(data, "material_index", mesh.sides, "INT", "FACE")
        meshes.write(data, data.uv_layers.new(name="UVMap", do_init=False).name, mesh.uvs[:, ::way])
        meshes.set_normals(data, vertex_normals(vertices, triangles))
    data.update()


def _checksums(obj: Object) -> list[str]:
    """Of all that a write would destroy and, for a mesh, of that less its faces' slots.

    A visit to Edit Mode leaves them as they are.
    """
    keyed = obj.data.shape_keys is not None
    if obj.type == "MESH":
        sums, groups = meshes.checksums(obj.data), obj.vertex_groups.keys()
        bare = [each for each in sums if each[0] != "material_index"]
        return [fingerprint(each, groups, keyed).hex() for each in (sums, bare)]
    splines = [(each.use_cyclic_u, each.material_index) for each in obj.data.splines]
    return [fingerprint(zlib.crc32(raw_points(obj)), splines, keyed).hex()]
