"""The user's paintwork on a tile: attributes, UV maps, vertex groups and material indices.

Each of those is a *channel*, with a row of values for each element of its domain. Every element
has a place on the plan, so a channel can be transferred to any mesh over the same ground.

Vertex Paint needs more care. Solid view shows one colour attribute, and the brush works on that
one. So the paint layers and the user share `COLOUR`, and `PAINTED` has the *cover*: how far each
vertex's colour is the user's, from 0 to 1.
"""

import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Material, Mesh, Object
from numpy.typing import NDArray

from ...core.apply.layers import LAYER
from ...core.apply.masks import COLOUR, PAINTED, is_paint
from ...core.apply.scheme import mix_colours
from ...core.arrays import Floats, Heights, Indices
from ...core.errors import EarthworksError
from ...core.geometry.meshes import find_triangles
from . import meshes
from .vertex_groups import read_groups, write_group

#: The layers' colours are rounded, so a smaller difference from them is not paint.
_FAINTEST = 0.01
#: Paint that differs by this much hides the material. Less fades into it, as a soft brush should.
_OPAQUE = 0.15
#: A corner's place is this share of the way into its face, apart from other corners at its vertex.
_INSET = 1 / 64
_BLENDED = "GROUP", "FLOAT", "FLOAT2", "FLOAT_VECTOR", "FLOAT_COLOR", "BYTE_COLOR"
#: Blender has its own use for these names, with another type or domain than a mask's.
_RESERVED = {
    "position", "id", "material_index", "sharp_face", "sharp_edge", "uv_seam", "crease_edge",
    "bevel_weight_edge", "freestyle_edge", "freestyle_face", "UVMap", meshes.NORMALS, PAINTED,
}  # fmt: skip


class Channel(NamedTuple):
    domain: str
    #: An attribute's data type, or "GROUP" for a vertex group.
    kind: str
    name: str

    @classmethod
    def from_key(cls, key: str) -> "Channel":
        return cls(*key.split(" ", 2))

    @property
    def key(self) -> str:
        return " ".join(self)

    @property
    def blended(self) -> bool:
        """Whether a value between two of the channel's values means anything."""
        return self.kind in _BLENDED and self.domain in ("POINT", "CORNER")


#: For each channel, (elements, width) values.
Paintwork = dict[Channel, NDArray[Any]]

SLOT = Channel("FACE", "INT", "material_index")
#: In `Paintwork` the colours are multiplied by the cover, which leaves the layers' colours out.
_COLOUR, _COVER = Channel("POINT", "FLOAT_COLOR", COLOUR), Channel("POINT", "FLOAT", PAINTED)


def mark_vertex_paint(mesh: Mesh) -> None:
    """Update the cover, from how far each vertex's colour is from the colour of its layers."""
    owned = meshes.owned_masks(mesh)
    if COLOUR not in owned:
        return
    if COLOUR not in mesh.attributes:  # deleting the attribute is the way to erase the paint
        meshes.remove(mesh, PAINTED)
        return
    layers = [name for name in owned if name.startswith(LAYER)]
    if not len(mesh.vertices) or not meshes.has_point_attributes(mesh, COLOUR, *layers):
        return
    weights = {name.removeprefix(LAYER): meshes.read(mesh, name) for name in layers}
    differences = np.abs(
        meshes.read(mesh, COLOUR) - mix_colours(weights, meshes.read_colours(mesh))
    )
    if differences.max() <= _FAINTEST and PAINTED not in mesh.attributes:
        return
    differences, before = differences.max(axis=1), _read_cover(mesh)
    # Undo in Vertex Paint restores only the colours, so the cover goes when its colour does.
    cover = np.maximum(np.minimum(differences / _OPAQUE, 1), before) * (differences > _FAINTEST)
    # Vertices that came from another mesh have no layers yet.
    cover = np.where(sum(weights.values()) > 0.99, cover, before)
    if not np.array_equal(cover, before):
        meshes.write(mesh, PAINTED, cover)
        mesh.update()


def _read_cover(mesh: Mesh) -> Heights:
    if PAINTED in mesh.attributes:
        return meshes.read(mesh, PAINTED)
    return np.zeros(len(mesh.vertices), np.float32)


def read_vertex_paint(mesh: Mesh) -> tuple[Indices, Heights]:
    """The (n,) vertices that the user has painted, and their (n, 4) colours."""
    if not meshes.has_point_attributes(mesh, COLOUR, PAINTED):
        return np.empty(0, np.intp), np.empty((0, 4), np.float32)
    painted = np.flatnonzero(meshes.read(mesh, PAINTED))
    return painted, meshes.read(mesh, COLOUR)[painted]


def require_free_name(objects: Iterable[Object], mask: str) -> None:
    """Refuse a name for a mask that would overwrite another attribute of some tiles."""
    if mask in _RESERVED or mask.startswith(".") or is_paint(mask):
        raise EarthworksError(
            f"The mask's name, '{mask}', is in use by Blender or Earthworks. Choose another"
        )
    for obj in objects:
        taken = mask in obj.data.attributes or mask in obj.vertex_groups
        if taken and mask not in meshes.owned_masks(obj.data):
            raise EarthworksError(
                f"The mask's name, '{mask}', is in use on '{obj.name}'. Choose another"
            )


def channels_of(obj: Object) -> list[Channel]:
    mesh = obj.data
    ours = {"position", meshes.NORMALS, COLOUR, *meshes.owned_masks(mesh)}
    found = [
        Channel(each.domain, each.data_type, each.name)
        for each in mesh.attributes
        if each.name not in ours and not each.name.startswith(".") and each.data_type != "STRING"
    ]
    if _COVER in found and meshes.has_point_attributes(mesh, COLOUR):
        found.append(_COLOUR)
    return found + [Channel("POINT", "GROUP", group.name) for group in obj.vertex_groups]


def read(obj: Object) -> Paintwork:
    """All the channels of a mesh object. One with no faces has none."""
    mesh, found = obj.data, {}
    if not meshes.has_faces(mesh):
        return {}
    mark_vertex_paint(mesh)
    groups = read_groups(obj)
    for each in channels_of(obj):
        values = groups[each.name] if each.kind == "GROUP" else meshes.read(mesh, each.name)
        found[each] = values.reshape(len(values), -1)
    if _COLOUR in found:
        found[_COLOUR] *= found[_COVER]
    return found


def write(obj: Object, paintwork: Paintwork) -> None:
    """Set some channels of a mesh object, and leave its others."""
    mesh = obj.data
    for channel, values in paintwork.items():
        domain, kind, name = channel
        if channel == _COLOUR:
            cover = paintwork.get(_COVER, _read_cover(mesh)[:, None])
            under = meshes.read(mesh, name) if name in mesh.attributes else np.ones_like(values)
            values = np.divide(values, cover, out=under, where=cover > 0)
        if kind == "GROUP":
            write_group(obj, name, values.ravel())
        else:
            if (old := mesh.attributes.get(name)) and (old.domain, old.data_type) != (domain, kind):
                meshes.remove(mesh, name)
            meshes.write(mesh, name, values, kind, domain)
    if paintwork:
        mesh.update()


def erase(obj: Object, channels: Collection[Channel]) -> None:
    """Remove channels. Vertex groups are only emptied, since particles know them by number."""
    if _COVER in channels:  # the colours must be worked out afresh
        meshes.remove(obj.data, PAINTED, COLOUR)
        meshes.keep_masks(obj.data, ())
    for channel in channels:
        if channel.kind == "GROUP":
            obj.vertex_groups[channel.name].remove(range(len(obj.data.vertices)))
        else:
            meshes.remove(obj.data, channel.name)


def drop_shading(paintwork: Paintwork) -> Paintwork:
    """Leave out flat faces and sharp edges, which mean nothing on faces of another shape."""
    return {key: values for key, values in paintwork.items() if not key.name.startswith("sharp_")}


def hash_channels(paintwork: Paintwork) -> dict[str, int]:
    """A checksum for each channel, by its key."""
    return {channel.key: zlib.crc32(values.tobytes()) for channel, values in paintwork.items()}


def locate_elements(mesh: Mesh, domain: str, vertices: Floats) -> Floats:
    """The (elements, k) places of a domain's elements, given the (n, k) places of the vertices."""
    if domain == "POINT":
        return vertices
    if domain == "EDGE":
        return np.asarray(vertices[meshes.read_edges(mesh)].mean(axis=1))
    corners = vertices[meshes.read(mesh, ".corner_vert")]
    starts = meshes.gather(mesh.polygons, "loop_start", dtype=np.int32)
    sizes = np.diff(starts, append=len(corners))
    centres = np.add.reduceat(corners, starts) / sizes[:, None]
    if domain == "FACE":
        return np.asarray(centres)
    return np.asarray(corners + (centres.repeat(sizes, axis=0) - corners) * _INSET)


@dataclass
class Transfer:
    """Lays a mesh's paintwork on other objects, as seen from above. Elsewhere they keep theirs."""

    paintwork: Paintwork
    source: Mesh
    #: The source's (n, 3) vertices, in the same space as those that `lay_on` is given.
    vertices: Floats

    @cached_property
    def _elements(self) -> dict[str, Indices]:
        """For each domain, the elements of each of the source's triangles."""
        triangles = self.source.loop_triangles
        corners = meshes.gather(triangles, "loops", 3, np.int32)
        return {
            "CORNER": corners,
            "POINT": meshes.read(self.source, ".corner_vert")[corners],
            "EDGE": meshes.read(self.source, ".corner_edge")[corners],
            "FACE": meshes.gather(triangles, "polygon_index", dtype=np.int32)[:, None],
        }

    @cached_property
    def _seamless(self) -> set[Channel]:
        """The corner channels that can be looked up at the vertices, which are far fewer."""
        owners = meshes.read(self.source, ".corner_vert")
        on_corners = (each for each in self.paintwork if each.domain == "CORNER")
        return {each for each in on_corners if _is_seamless(self.paintwork[each], owners)}

    def lay_on(self, obj: Object, vertices: Floats) -> None:
        if not (self.paintwork and meshes.has_faces(mesh := obj.data)):
            return
        had, laid = read(obj), {}
        located: dict[str, tuple[NDArray[Any], ...]] = {}
        slack = 1e-6 * float(np.abs(self.vertices).max())
        for channel, values in self.paintwork.items():
            domain = "POINT" if channel in self._seamless else channel.domain
            if domain not in located:
                places = locate_elements(mesh, domain, vertices)
                found = find_triangles(self.vertices, self._elements["POINT"], places, slack)
                located[domain] = places, *found
            key = meshes.read(mesh, ".corner_vert") if channel in self._seamless else slice(None)
            places, triangles, shares = (each[key] for each in located[domain])
            if (hit := triangles >= 0).any():
                laid[channel] = had.get(
                    channel, np.zeros((len(hit), values.shape[1]), values.dtype)
                )
                laid[channel][hit] = self._sample(channel, places[hit], triangles[hit], shares[hit])
        write(obj, laid)

    def _sample(
        self, channel: Channel, places: Floats, triangles: Indices, shares: Floats
    ) -> NDArray[Any]:
        """A channel's values at places with those barycentric `shares` in those triangles."""
        values, near = self.paintwork[channel], self._elements[channel.domain][triangles]
        if channel.blended:
            return np.asarray(np.einsum("nc,ncv->nv", shares, values[near]))
        if channel.domain == "EDGE":
            middles = self.vertices[meshes.read_edges(self.source)[near]].mean(axis=2)
            shares = -np.linalg.norm((middles - places[:, None])[..., :2], axis=2)
        nearest = shares[:, : near.shape[1]].argmax(axis=1)
        return np.asarray(values[near[np.arange(len(near)), nearest]])


def _is_seamless(values: NDArray[Any], corner_vertices: Indices) -> bool:
    by_vertex = np.empty((corner_vertices.max() + 1, values.shape[1]), values.dtype)
    by_vertex[corner_vertices] = values
    return np.array_equal(by_vertex[corner_vertices], values)


def materials_of(objects: Iterable[Object]) -> list[Material | None]:
    """All the materials in some objects' slots. If the objects have the same slots, just those."""
    lists = dict.fromkeys(tuple(slot.material for slot in obj.material_slots) for obj in objects)
    if len(lists) == 1:
        return list(*lists)
    return list(dict.fromkeys(material for each in lists for material in each or [None]))


def append_materials(mesh: Mesh, materials: Iterable[Material | None]) -> None:
    for material in materials:
        mesh.materials.append(material)


def renumber_slots(obj: Object, materials: Sequence[Material | None]) -> Paintwork:
    """The material indices that an object would need with those slots; none if it has them."""
    mesh, own = obj.data, materials_of([obj])
    if own == materials or not meshes.has_faces(mesh):
        return {}
    indices = np.zeros(len(mesh.polygons), np.int32)
    if SLOT.name in mesh.attributes:
        indices = meshes.read(mesh, SLOT.name)
    moved = np.array([materials.index(each) for each in own or [None]], np.int32)
    return {SLOT: moved.take(indices, mode="clip")[:, None]}


def share_slots(objects: Sequence[Object]) -> None:
    """Give tiles the same slots, so that an index means one material. They look as they did."""
    materials = materials_of(objects)
    for obj in objects:
        if materials_of([obj]) != materials:
            indices = renumber_slots(obj, materials)
            obj.data.materials.clear()
            append_materials(obj.data, materials)
            write(obj, indices)


def read_active(mesh: Mesh) -> dict[str, str]:
    """The names of the colour attribute and the UV map that are shown, and that are rendered."""
    colours, maps = mesh.color_attributes, mesh.uv_layers
    return {
        "shown colour": colours.active_color_name,
        "rendered colour": colours.default_color_name,
        "shown map": maps.active.name if maps.active else "",
        "rendered map": next((each.name for each in maps if each.active_render), ""),
    }


def set_active(mesh: Mesh, active: Mapping[str, str]) -> None:
    """Make the channels that `read_active` named active, as far as the mesh has them."""
    colours, maps = mesh.color_attributes, mesh.uv_layers
    if (name := active.get("shown colour", "")) in colours:
        colours.active_color_name = name
    if (name := active.get("rendered colour", "")) in colours:
        colours.default_color_name = name
    if (name := active.get("shown map", "")) in maps:
        maps.active = maps[name]
    if (name := active.get("rendered map", "")) in maps:
        maps[name].active_render = True
