"""Write a surface's object, and tell whether the user has changed it since.

Only the geometry is replaced. Materials, modifiers and all else on the object are the user's.
"""

import zlib
from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats, fingerprint
from ...core.meshing.mesh import Mesh
from ..curves import build
from ..curves.read import raw_points
from ..data import meshes
from ..data.transforms import transformed, world_matrix
from .parts import Part

#: On the data: a hash of the parts that were written, and one of what Blender then held.
_STAMP, _CHECKSUM = "earthworks_stamp", "earthworks_checksum"
#: On the data too, from a save to the next write: a hash of what the parts were made from.
_SOURCE = "earthworks_source"


def stamp_of(parts: Sequence[Part], matrix: Floats) -> str:
    placed = [matrix + 0.0] if parts else []  # which makes -0 into 0
    return fingerprint(b"".join(part.fingerprint for part in parts), *placed).hex()


def shows(obj: Object, stamp: str) -> bool:
    return bool(obj.data.get(_STAMP) == stamp)


def write(obj: Object, parts: Sequence[Part], matrix: Floats) -> None:
    """Give it some parts. `matrix` leads from the terrain's frame to the object's own space."""
    shapes = [part.shape for part in parts]
    obj.data[_STAMP] = obj.data[_SOURCE] = ""
    try:
        if obj.type == "MESH":
            _write_mesh(obj.data, Mesh.joining(shapes), matrix)
            for name in parts[0].masks if parts else ():
                meshes.write(obj.data, name, np.concatenate([part.masks[name] for part in parts]))
        else:
            build.set_splines(obj.data, shapes, matrix)
    finally:  # what a failure leaves is no work of the user's
        obj.data[_CHECKSUM] = " ".join(_checksums(obj))
    obj.data[_STAMP] = stamp_of(parts, matrix)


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
    if len(mesh):
        data.vertices.add(len(mesh.vertices))
        data.loops.add(len(mesh.corners))
        data.polygons.add(len(mesh))
        data.polygons.foreach_set("loop_start", mesh.starts.astype(np.int32))
        meshes.write(data, "position", transformed(matrix, mesh.vertices))
        meshes.write(data, ".corner_vert", mesh.corners)
        meshes.write(data, "material_index", mesh.sides, "INT", "FACE")
        meshes.write(data, data.uv_layers.new(name="UVMap", do_init=False).name, mesh.uvs)
        data.update(calc_edges=True)
        meshes.remove(data, ".select_vert", ".select_edge", ".select_poly", "sharp_face")
        if np.linalg.det(matrix) < 0:
            data.flip_normals()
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
