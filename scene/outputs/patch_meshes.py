"""Write the mesh of a tile's patch, and copy the user's paintwork from the tile onto it.

That mesh is the only store of the patch's triangles. So they need no cache, and undo and saving
keep them like any others. An update reads back the triangles that still hold, and adds the new.
"""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...core.apply.layers import LAYER
from ...core.apply.masks import COLOUR, PAINTED
from ...core.apply.scheme import mix_colours
from ...core.arrays import Flags, Floats, Heights, Indices, make_flags
from ...core.kernels.zones import interpolate_within
from ...core.meshing.mesh import find_whole, join_triangles, weld
from ...core.meshing.sharp_ground import Patch
from ..data import meshes, paintwork, patches
from ..data.transforms import transform_points
from ..data.vertex_groups import read_groups

#: The attributes that store `Patch.faces`, `Patch.corners` and `Patch.sides`.
_FACE, _CORNERS, _SIDE = ".earthworks_face", ".earthworks_base", ".earthworks_side"
#: On the mesh: a checksum of the tile's paintwork, as it was when it was copied.
_PAINTWORK = "earthworks_look"


class _StoredPatch(NamedTuple):
    """A `Patch` as its mesh has it, in the tile's own space."""

    #: The attributes of the vertices, by name.
    vertices: dict[str, NDArray[Any]]
    triangles: Indices
    faces: Indices
    corners: Indices

    @classmethod
    def convert(cls, patch: Patch, names: Sequence[str], matrix: Floats) -> "_StoredPatch":
        normals = patch.normals @ np.linalg.inv(matrix[:3, :3]).astype(np.float32)
        vertices: dict[str, NDArray[Any]] = {
            "position": transform_points(matrix, patch.points).astype(np.float32),
            meshes.NORMALS: normals / np.linalg.norm(normals, axis=1, keepdims=True),
            _SIDE: patch.sides,
            **patch.masks,
        }
        triangles = patch.triangles[:, :: int(np.sign(np.linalg.det(matrix)))]
        return cls({name: vertices[name] for name in names}, triangles, patch.faces, patch.corners)

    @classmethod
    def read(cls, mesh: Mesh, names: Sequence[str]) -> "_StoredPatch":
        vertices = {name: meshes.read(mesh, name) for name in names}
        triangles, faces = meshes.read(mesh, ".corner_vert"), meshes.read(mesh, _FACE)
        corners = meshes.read(mesh, _CORNERS)
        return cls(vertices, triangles.reshape(-1, 3), faces, corners.reshape(-1, 3))

    @classmethod
    def join(cls, parts: Sequence["_StoredPatch"]) -> "_StoredPatch":
        """Weld them, in the order of the tile's faces, so that no history shows in the result."""
        own, triangles, faces, corners = zip(*parts, strict=True)
        vertices = {name: np.concatenate([each[name] for each in own]) for name in own[0]}
        joined = join_triangles(triangles, [each[_SIDE] for each in own])
        whole = cls(vertices, joined, np.concatenate(faces), np.concatenate(corners))
        whole = whole.select(np.argsort(whole.faces, kind="stable"))
        keys = np.column_stack([vertices["position"], vertices[_SIDE]])
        used = whole.triangles.ravel()
        numbers, firsts = weld(keys.take(used, axis=0))
        kept = {name: values.take(used[firsts], axis=0) for name, values in vertices.items()}
        whole = whole._replace(vertices=kept, triangles=numbers.reshape(-1, 3))
        # Far from the origin, float32 makes one point of the two ends of a very short edge.
        return whole.select(find_whole(whole.triangles))

    def select(self, rows: Indices) -> "_StoredPatch":
        return _StoredPatch(self.vertices, *(each.take(rows, axis=0) for each in self[1:]))

    def list_arrays(self) -> list[NDArray[Any]]:
        return [*self.vertices.values(), *self[1:]]

    def write(self, mesh: Mesh) -> None:
        meshes.set_triangles(mesh, positions := self.vertices["position"], self.triangles)
        # Should the user apply the modifier, Repair must not take these heights for hand work.
        meshes.write(mesh, meshes.WRITTEN, positions[:, 2])
        meshes.write(mesh, _FACE, self.faces, "INT", "FACE")
        meshes.write(mesh, _CORNERS, self.corners, "INT", "CORNER")
        for name in (name for name in self.vertices if name != "position"):
            kind = {_SIDE: "INT", meshes.NORMALS: "FLOAT_VECTOR"}.get(name, "FLOAT")
            meshes.write(mesh, name, self.vertices[name], kind)


def _wants_normals(tile: Mesh) -> bool:
    """Normals on the patch would hide the tile's flat faces and sharp edges."""
    return meshes.LIVE_NORMALS and meshes.is_smooth(tile)


def lacks_normals(tile: Object) -> bool:
    """Whether a tile's patch was cut while the tile was shaded flat, or by an older Blender."""
    patch = patches.patch_of(tile)
    is_bare = patch and meshes.has_faces(patch.data) and meshes.NORMALS not in patch.data.attributes
    return bool(is_bare) and _wants_normals(tile.data)


def update_patch(
    tile: Object,
    patch: Mesh,
    concerned: Flags,
    new: Sequence[Patch],
    masks: Sequence[str],
    to_tile: Floats,
) -> None:
    """Put the `new` triangles in place of those that the tile's `concerned` faces had."""
    names = ["position", _SIDE, *(name for name in masks if name != COLOUR)]
    names += [meshes.NORMALS] if _wants_normals(tile.data) else []
    parts, old = [_StoredPatch.convert(each, names, to_tile) for each in new], None
    if not concerned.all() and meshes.has_faces(patch):
        old = _StoredPatch.read(patch, names)
        parts.append(old.select(np.flatnonzero(~concerned[old.faces])))
    whole = _StoredPatch.join(parts) if parts else None
    is_same = old and whole and all(map(np.array_equal, old.list_arrays(), whole.list_arrays()))
    if not is_same:
        patch.clear_geometry()
        if whole and len(whole.faces):
            whole.write(patch)
            meshes.claim_masks(patch, masks)
    if not (is_same and has_paintwork_of(tile, patch)):
        copy_paintwork(tile, patch)
    elif meshes.NORMALS in names:
        patch.update()  # Blender 4.5 renders black from normals that were read; see `read_normals`


def has_paintwork_of(tile: Object, patch: Mesh) -> bool:
    return bool(patch.get(_PAINTWORK) == _checksum(tile.data, _read_channels(tile)))


def _read_channels(tile: Object) -> paintwork.Paintwork:
    groups = read_groups(tile)
    return {
        each: groups[each.name] if each.kind == "GROUP" else meshes.read(tile.data, each.name)
        for each in paintwork.channels_of(tile)
        if each.domain != "EDGE"
    }


def _checksum(tile: Mesh, channels: paintwork.Paintwork) -> str:
    sums = [(channel.key, zlib.crc32(values.data)) for channel, values in channels.items()]
    return repr([*sums, *meshes.read_colours(tile).items()])


def copy_paintwork(tile: Object, patch: Mesh) -> None:
    """Give the patch the tile's UVs, material slots, attributes and vertex groups."""
    mesh, channels, masks = tile.data, _read_channels(tile), meshes.owned_masks(patch)
    patch[_PAINTWORK] = _checksum(mesh, channels)
    if not meshes.has_faces(patch):
        return
    ours = {"position", *masks, *([meshes.NORMALS] if meshes.is_smooth(mesh) else [])} - {COLOUR}
    meshes.remove(patch, *({it.name for it in patch.attributes if it.name[0] != "."} - ours))
    own = _StoredPatch.read(patch, ["position", _SIDE])
    parents = meshes.read(mesh, ".corner_vert").take(own.corners)
    places = own.vertices["position"].take(own.triangles.ravel(), axis=0)
    weights = _find_weights(meshes.read_positions(mesh).take(parents, axis=0), places)
    # A vertex takes the value of the first of its face corners.
    first = np.empty(len(patch.vertices), np.intp)
    first[own.triangles.ravel()[::-1]] = np.arange(own.triangles.size)[::-1]

    copied = {}
    for channel, values in channels.items():
        if channel.domain == "FACE":
            copied[channel.name] = values.take(own.faces, axis=0)
        else:
            around = values.take(own.corners if channel.domain == "CORNER" else parents, axis=0)
            found = _interpolate(around.reshape(len(around), 3, -1), weights, channel.blended)
            copied[channel.name] = found if channel.domain == "CORNER" else found[first]
    slots = copied.pop(paintwork.SLOT.name, np.zeros(len(own.faces), np.int32))
    meshes.write(patch, patches.SLOT, slots + 1, "INT", "FACE")
    for domain, kind, name in (each for each in channels if each.name in copied):
        meshes.write(patch, name, copied[name], "FLOAT" if kind == "GROUP" else kind, domain)
    if COLOUR in masks:
        layers = (name.removeprefix(LAYER) for name in masks if name.startswith(LAYER))
        shares = {name: meshes.read(patch, LAYER + name) for name in layers}
        colour = mix_colours(shares, meshes.read_colours(mesh))
        if COLOUR in copied:  # the user's Vertex Paint
            colour = np.where(copied[PAINTED] > 0, copied[COLOUR], colour)
        meshes.write(patch, COLOUR, colour, "FLOAT_COLOR")
    if not meshes.LIVE_NORMALS:
        _mark_seam(mesh, patch, own, parents, weights)
    patch.update()


def _find_weights(parents: Heights, places: Heights) -> Floats:
    """(n, 3, 3): the barycentric weights of the 3n corners of n triangles, each in its parent."""
    table = np.concatenate([parents[..., :2], np.broadcast_to(np.eye(3), parents.shape)], axis=2)
    rows, plan = np.arange(len(parents)).repeat(3), places.astype(np.float64)
    second, third = (interpolate_within(table, rows, plan, column) for column in (3, 4))
    return np.column_stack([1 - second - third, second, third]).reshape(-1, 3, 3)


def _interpolate(values: NDArray[Any], weights: Floats, is_blended: bool) -> NDArray[Any]:
    """From (n, 3, k) values at the parents' corners to (3n, k) at the triangles' own corners."""
    if is_blended:
        return np.asarray(weights @ values).reshape(3 * len(values), -1)
    nearest = weights.argmax(axis=2)[..., None]
    return np.take_along_axis(values, nearest, axis=1).reshape(3 * len(values), -1)


def _mark_seam(
    tile: Mesh, patch: Mesh, own: _StoredPatch, parents: Indices, weights: Floats
) -> None:
    """Flag the vertices that the tile and its patch both have, for the modifier to weld."""
    triangle, corner, nearest = np.nonzero(weights > 1 - 1e-4)
    vertices = own.triangles[triangle, corner]
    is_off_lines = own.vertices[_SIDE][vertices] == 0
    for mesh, seam in (patch, vertices), (tile, parents[triangle, nearest]):
        is_on_seam = make_flags(seam[is_off_lines], len(mesh.vertices))
        meshes.write(mesh, meshes.SEAM, is_on_seam, "BOOLEAN")
