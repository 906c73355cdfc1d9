"""Write a tile's patch: keep what still holds, add what is new, and lay the user's paintwork on it.

The patch's mesh is the only store of its triangles, so it needs no cache, and undo and saving keep
it like any other.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Mesh, Object
from numpy.typing import NDArray

from ...core.apply.layers import LAYER, colours
from ...core.apply.masks import COLOUR, PAINTED
from ...core.arrays import Flags, Floats, Heights, Indices, flagged
from ...core.kernels.cutting import interpolate_within
from ...core.kernels.hashes import hash_rows, number_alike
from ...core.meshing.ground import Patch
from ..data import meshes, patches
from ..data.transforms import transformed
from ..tiles import paintwork

#: On its faces: the tile's face that each replaces. On their corners: the tile's corners of the
#: triangle that they lie in. On its vertices: `Patch.sides`.
_FACE, _BASE, _SIDE = ".earthworks_face", ".earthworks_base", ".earthworks_side"
_NORMALS = "custom_normal"
#: On the mesh: a checksum of the tile's paintwork, as it was laid on.
_LOOK = "earthworks_look"


class _Triangles(NamedTuple):
    #: By name: positions, sides, masks, and normals where Blender can use them.
    vertices: dict[str, NDArray[Any]]
    triangles: Indices
    faces: Indices
    bases: Indices


def wants_normals(tile: Mesh) -> bool:
    """Normals on the patch would hide the tile's flat faces and sharp edges."""
    return meshes.LIVE_NORMALS and meshes.is_smooth(tile)


def lacks_normals(tile: Object) -> bool:
    """Whether its patch was cut while the tile was shaded flat, or by an older Blender."""
    patch = patches.patch_of(tile)
    is_bare = patch and meshes.has_faces(patch.data) and _NORMALS not in patch.data.attributes
    return bool(is_bare) and wants_normals(tile.data)


def update(
    tile: Mesh,
    patch: Mesh,
    concerned: Flags,
    new: Sequence[Patch],
    masks: Sequence[str],
    matrix: Floats,
) -> bool:
    """Put `new` in place of what the `concerned` faces had, and say if that made a difference.

    If so, it needs its paintwork laid on again. `matrix` leads to the tile's space.
    """
    names = ["position", _SIDE, *(name for name in masks if name != COLOUR)]
    names += [_NORMALS] * wants_normals(tile)
    parts, old = [_in_tile(each, names, matrix) for each in new], None
    if not concerned.all() and meshes.has_faces(patch):
        old = _read(patch, names)
        parts.append(_only(old, np.flatnonzero(~concerned[old.faces])))
    whole = _welded(parts) if parts else None
    if old and whole and all(map(np.array_equal, _arrays(old), _arrays(whole))):
        return False
    patch.clear_geometry()
    if whole and len(whole.faces):
        meshes.set_triangles(patch, positions := whole.vertices.pop("position"), whole.triangles)
        # Should the modifier be applied, Repair must not take these heights for hand work.
        meshes.write(patch, meshes.WRITTEN, positions[:, 2])
        meshes.write(patch, _FACE, whole.faces, "INT", "FACE")
        meshes.write(patch, _BASE, whole.bases, "INT", "CORNER")
        for name, values in whole.vertices.items():
            kind = {_SIDE: "INT", _NORMALS: "FLOAT_VECTOR"}.get(name, "FLOAT")
            meshes.write(patch, name, values, kind)
        meshes.claim_masks(patch, masks)
    return True


def _arrays(whole: _Triangles) -> list[NDArray[Any]]:
    return [*whole.vertices.values(), *whole[1:]]


def _in_tile(patch: Patch, names: Sequence[str], matrix: Floats) -> _Triangles:
    normals = patch.normals @ np.linalg.inv(matrix[:3, :3]).astype(np.float32)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    positions = transformed(matrix, patch.points).astype(np.float32)
    vertices: dict[str, NDArray[Any]] = {
        "position": positions,
        _SIDE: patch.sides,
        _NORMALS: normals,
        **patch.masks,
    }
    triangles = patch.triangles[:, :: int(np.sign(np.linalg.det(matrix)))]
    return _Triangles({name: vertices[name] for name in names}, triangles, patch.homes, patch.bases)


def _read(patch: Mesh, names: Sequence[str]) -> _Triangles:
    corners, bases = (meshes.read(patch, name).reshape(-1, 3) for name in (".corner_vert", _BASE))
    vertices = {name: meshes.read(patch, name) for name in names}
    return _Triangles(vertices, corners, meshes.read(patch, _FACE), bases)


def _only(whole: _Triangles, rows: Indices) -> _Triangles:
    return _Triangles(whole.vertices, *(each.take(rows, axis=0) for each in whole[1:]))


def _welded(parts: Sequence[_Triangles]) -> _Triangles:
    """In the order of the tile's faces, so that it is the same however it came about."""
    vertices = {
        key: np.concatenate([it.vertices[key] for it in parts]) for key in parts[0].vertices
    }
    firsts = np.cumsum([0, *(len(each.vertices[_SIDE]) for each in parts)])
    triangles = np.concatenate([it.triangles + at for it, at in zip(parts, firsts, strict=False)])
    faces, bases = (np.concatenate([each[column] for each in parts]) for column in (2, 3))
    whole = _only(_Triangles(vertices, triangles, faces, bases), np.argsort(faces, kind="stable"))
    keys = hash_rows(np.column_stack([vertices["position"], vertices[_SIDE]]).astype(np.float64))
    numbers, firsts = number_alike(keys[corners := whole.triangles.ravel()])
    a, b, c = (triangles := numbers.reshape(-1, 3)).T
    kept = {name: values.take(corners[firsts], axis=0) for name, values in vertices.items()}
    # Far from the origin, float32 makes one point of the ends of a very short edge.
    solid = np.flatnonzero((a != b) & (b != c) & (c != a))
    return _only(whole._replace(vertices=kept, triangles=triangles), solid)


def has_paintwork_of(tile: Object, patch: Mesh) -> bool:
    return bool(patch.get(_LOOK) == _look(dict(_channels(tile))))


def _channels(tile: Object) -> Iterator[tuple[paintwork.Channel, NDArray[Any]]]:
    groups = meshes.read_groups(tile)
    for channel in paintwork.channels_of(tile):
        if channel.domain != "EDGE":
            is_group = channel.kind == "GROUP"
            yield (
                channel,
                groups[channel.name] if is_group else meshes.read(tile.data, channel.name),
            )


def _look(channels: paintwork.Paintwork) -> str:
    return repr([(key.key, zlib.crc32(values.data)) for key, values in channels.items()])


def lay_paintwork(tile: Object, patch: Mesh) -> None:
    """Give the patch the tile's UVs, materials, attributes and vertex groups."""
    mesh, channels = tile.data, dict(_channels(tile))
    patch[_LOOK], owned = _look(channels), meshes.owned_masks(patch)
    if not meshes.has_faces(patch):
        return
    ours = {"position", _NORMALS, *owned} - {COLOUR}
    meshes.remove(patch, *(n for n in patch.attributes.keys() if n[0] != "." and n not in ours))  # noqa: SIM118
    own = _read(patch, ["position", _SIDE])
    corners = meshes.read(mesh, ".corner_vert").take(own.bases)
    places = own.vertices["position"].take(own.triangles.ravel(), axis=0)
    shares = _shares(meshes.read(mesh, "position").take(corners, axis=0), places)
    # A vertex goes by the first of its corners.
    first = np.empty(len(patch.vertices), np.intp)
    first[own.triangles.ravel()[::-1]] = np.arange(own.triangles.size)[::-1]

    laid = {}
    for channel, values in channels.items():
        if channel.domain == "FACE":
            laid[channel.name] = values.take(own.faces, axis=0)
        else:
            around = values.take(own.bases if channel.domain == "CORNER" else corners, axis=0)
            found = _between(around, shares, blended=channel.blended)
            laid[channel.name] = found if channel.domain == "CORNER" else found[first]
    slots = laid.pop(paintwork.SLOT.name, np.zeros(len(own.faces), np.int32))
    meshes.write(patch, patches.SLOT, slots + 1, "INT", "FACE")
    for domain, kind, name in (each for each in channels if each.name in laid):
        meshes.write(patch, name, laid[name], "FLOAT" if kind == "GROUP" else kind, domain)
    if COLOUR in owned:
        meshes.write(patch, COLOUR, _colours(patch, owned, laid), "FLOAT_COLOR")
    if not meshes.is_smooth(mesh):
        meshes.remove(patch, _NORMALS)
    if not meshes.LIVE_NORMALS:
        _mark_seam(mesh, patch, own, corners, shares)
    patch.update()


def _shares(bases: Heights, places: Heights) -> Floats:
    """(n, 3, 3): for each corner of some triangles, the weights of the corners of its base."""
    table = np.concatenate([bases[..., :2], np.broadcast_to(np.eye(3), bases.shape)], axis=2)
    rows = np.arange(len(places)).reshape(-1, 3).repeat(3, axis=0)
    found = interpolate_within(table.reshape(-1, 5), rows, places.astype(np.float64))
    return found[:, 2:].reshape(-1, 3, 3)


def _between(around: NDArray[Any], shares: Floats, *, blended: bool) -> NDArray[Any]:
    """Values for each corner of some triangles, from those `around` each at its base's corners."""
    values = around.reshape(len(around), 3, -1)
    if blended:
        return np.asarray(shares @ values).reshape(3 * len(values), -1)
    return np.take_along_axis(values, shares.argmax(axis=2)[..., None], 1).reshape(
        3 * len(values), -1
    )


def _colours(patch: Mesh, owned: Sequence[str], laid: dict[str, NDArray[Any]]) -> Heights:
    layers = (name for name in owned if name.startswith(LAYER))
    own = colours({name.removeprefix(LAYER): meshes.read(patch, name) for name in layers})
    return np.where(laid[PAINTED] > 0, laid[COLOUR], own) if COLOUR in laid else own


def _mark_seam(mesh: Mesh, patch: Mesh, own: _Triangles, corners: Indices, shares: Floats) -> None:
    triangle, corner, base = np.nonzero(shares > 1 - 1e-4)
    vertices = own.triangles[triangle, corner]
    is_plain = own.vertices[_SIDE][vertices] == 0
    for data, seam in (patch, vertices), (mesh, corners[triangle, base]):
        meshes.write(data, meshes.SEAM, flagged(seam[is_plain], len(data.vertices)), "BOOLEAN")
