"""The user's paintwork on a tile: attributes, UV maps, vertex groups and material indices.

Each is a *channel*, with a row of values for each element of its domain. Every element has a place
on the plan, so a channel can go to any other mesh that lies over the same ground.
"""

import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Material, Mesh, Object
from numpy.typing import NDArray

from ...core.apply.masks import COLOUR, PAINTED
from ...core.arrays import Floats, Indices
from ...core.geometry.triangles import triangles_under
from ..data import hand_colour, meshes

#: A corner's place is this share of the way into its face, which tells it from its neighbours'.
_INSET = 1 / 64
_BLENDED = "GROUP", "FLOAT", "FLOAT2", "FLOAT_VECTOR", "FLOAT_COLOR", "BYTE_COLOR"


class Channel(NamedTuple):
    domain: str
    #: An attribute's data type, or "GROUP".
    kind: str
    name: str

    @property
    def key(self) -> str:
        return " ".join(self)

    @property
    def blended(self) -> bool:
        """Whether a value between two of its values means anything."""
        return self.kind in _BLENDED and self.domain in ("POINT", "CORNER")


#: For each channel, (elements, width) values.
Paintwork = dict[Channel, NDArray[Any]]

SLOT = Channel("FACE", "INT", "material_index")
#: Its values are multiplied by the paint's cover, which leaves the layers' colours out.
_COLOUR, _COVER = Channel("POINT", "FLOAT_COLOR", COLOUR), Channel("POINT", "FLOAT", PAINTED)


def channels_of(obj: Object) -> list[Channel]:
    own = {"position", "custom_normal", COLOUR, *meshes.owned_masks(obj.data)}
    found = [
        Channel(each.domain, each.data_type, each.name)
        for each in obj.data.attributes
        if each.name not in own and not each.name.startswith(".") and each.data_type != "STRING"
    ]
    if _COVER in found and meshes.on_points(obj.data)(COLOUR):
        found.append(_COLOUR)
    return found + [Channel("POINT", "GROUP", group.name) for group in obj.vertex_groups]


def read(obj: Object) -> Paintwork:
    mesh, found = obj.data, {}
    if not meshes.has_faces(mesh):
        return {}
    hand_colour.take(mesh)
    groups = meshes.read_groups(obj)
    for each in channels_of(obj):
        values = groups[each.name] if each.kind == "GROUP" else meshes.read(mesh, each.name)
        found[each] = values.reshape(len(values), -1)
    if _COLOUR in found:
        found[_COLOUR] *= found[_COVER]
    return found


def write(obj: Object, paintwork: Paintwork) -> None:
    mesh = obj.data
    for channel, values in paintwork.items():
        domain, kind, name = channel
        if channel == _COLOUR:
            cover = paintwork.get(_COVER, hand_colour.cover_of(mesh)[:, None])
            under = meshes.read(mesh, name) if name in mesh.attributes else np.ones_like(values)
            values = np.divide(values, cover, out=under, where=cover > 0)
        if kind == "GROUP":
            meshes.write_group(obj, name, values.ravel())
        else:
            if (old := mesh.attributes.get(name)) and (old.domain, old.data_type) != (domain, kind):
                meshes.remove(mesh, name)
            meshes.write(mesh, name, values, kind, domain)
    if paintwork:
        mesh.update()


def erase(obj: Object, channels: Collection[Channel]) -> None:
    """Vertex groups are only emptied, since particle systems know them by their number."""
    if _COVER in channels:  # the colours must be worked out afresh
        meshes.remove(obj.data, PAINTED, COLOUR)
        meshes.keep_masks(obj.data, ())
    for channel in channels:
        if channel.kind == "GROUP":
            obj.vertex_groups[channel.name].remove(range(len(obj.data.vertices)))
        else:
            meshes.remove(obj.data, channel.name)


def less_shading(paintwork: Paintwork) -> Paintwork:
    """Without flat faces and sharp edges, which mean nothing on faces of another shape."""
    return {key: values for key, values in paintwork.items() if not key.name.startswith("sharp_")}


def checksums(paintwork: Paintwork) -> dict[str, int]:
    return {channel.key: zlib.crc32(values.tobytes()) for channel, values in paintwork.items()}


def places(mesh: Mesh, domain: str, vertices: Floats) -> Floats:
    """Where the elements of a domain lie, given the places of the mesh's vertices."""
    if domain == "POINT":
        return vertices
    if domain == "EDGE":
        return np.asarray(vertices[meshes.edges(mesh)].mean(axis=1))
    corners = vertices[meshes.read(mesh, ".corner_vert")]
    starts = meshes.gather(mesh.polygons, "loop_start", dtype=np.int32)
    sizes = np.diff(starts, append=len(corners))
    centres = np.add.reduceat(corners, starts) / sizes[:, None]
    if domain == "FACE":
        return np.asarray(centres)
    return np.asarray(corners + (centres.repeat(sizes, axis=0) - corners) * _INSET)


def transfer(
    paintwork: Paintwork, source: Mesh, ours: Floats, targets: Iterable[tuple[Object, Floats]]
) -> None:
    """Lay a mesh's paintwork on other objects, as seen from above. Elsewhere they keep theirs.

    `ours`, and the array beside each target, are the (n, 3) vertices in one space.
    """
    if not paintwork:
        return
    loops = meshes.gather(source.loop_triangles, "loops", 3, np.int32)
    vertices = meshes.read(source, ".corner_vert")
    elements = {
        "CORNER": loops,
        "POINT": vertices[loops],
        "EDGE": meshes.read(source, ".corner_edge")[loops],
        "FACE": meshes.gather(source.loop_triangles, "polygon_index", dtype=np.int32)[:, None],
    }
    edges = places(source, "EDGE", ours)
    # Corners with no seam between them are looked for at their vertices, which are far fewer.
    seamless = {
        channel
        for channel, values in paintwork.items()
        if channel.domain == "CORNER" and _is_seamless(values, vertices)
    }
    slack = 1e-6 * float(np.abs(ours).max())
    for obj, theirs in targets:

        @cache
        def located(domain: str, obj: Object = obj, theirs: Floats = theirs) -> list[NDArray[Any]]:
            points = places(obj.data, domain, theirs)
            return [points, *triangles_under(ours, elements["POINT"], points, slack)]

        had, laid = read(obj), {}
        for channel, values in paintwork.items() if meshes.has_faces(obj.data) else ():
            found = located("POINT" if channel in seamless else channel.domain)
            if channel in seamless:
                found = [each[meshes.read(obj.data, ".corner_vert")] for each in found]
            points, triangle, shares = found
            if not (hit := triangle >= 0).any():
                continue
            near, shares = elements[channel.domain][triangle[hit]], shares[hit]
            if channel.domain == "EDGE":
                shares = -np.linalg.norm((edges[near] - points[hit, None])[..., :2], axis=2)
            new = had.get(channel, np.zeros((len(hit), values.shape[1]), values.dtype))
            if channel.blended:
                new[hit] = np.einsum("nc,ncv->nv", shares, values[near])
            else:
                new[hit] = values[near[np.arange(len(near)), shares[:, : near.shape[1]].argmax(1)]]
            laid[channel] = new
        write(obj, laid)


def _is_seamless(values: NDArray[Any], vertices: Indices) -> bool:
    by_vertex = np.empty((vertices.max() + 1, values.shape[1]), values.dtype)
    by_vertex[vertices] = values
    return np.array_equal(by_vertex[vertices], values)


def materials_of(objects: Iterable[Object]) -> list[Material | None]:
    """All that some objects have in their slots. A list that they share stays as it is."""
    lists = dict.fromkeys(tuple(slot.material for slot in obj.material_slots) for obj in objects)
    if len(lists) == 1:
        return list(*lists)
    return list(dict.fromkeys(material for each in lists for material in each or [None]))


def slots_among(obj: Object, materials: Sequence[Material | None]) -> Paintwork:
    """An object's material indices, for other slots. Nothing, if they are its own."""
    own = [slot.material for slot in obj.material_slots]
    if own == materials or not meshes.has_faces(obj.data):
        return {}
    indices = np.zeros(len(obj.data.polygons), np.int32)
    if SLOT.name in obj.data.attributes:
        indices = meshes.read(obj.data, SLOT.name)
    moved = np.array([materials.index(each) for each in own or [None]], np.int32)
    return {SLOT: moved.take(indices, mode="clip")[:, None]}


def share_slots(objects: Sequence[Object]) -> None:
    """Give tiles the same slots, so that an index means one material. They look as they did."""
    materials = materials_of(objects)
    for obj in objects:
        if [slot.material for slot in obj.material_slots] != materials:
            indices = slots_among(obj, materials)
            obj.data.materials.clear()
            for material in materials:
                obj.data.materials.append(material)
            write(obj, indices)


def choices_of(mesh: Mesh) -> dict[str, str]:
    """Which colour attribute and UV map are shown, and which are rendered."""
    colours, maps = mesh.color_attributes, mesh.uv_layers
    return {
        "shown colour": colours.active_color_name,
        "rendered colour": colours.default_color_name,
        "shown map": maps.active.name if maps.active else "",
        "rendered map": next((each.name for each in maps if each.active_render), ""),
    }


def choose(mesh: Mesh, choices: Mapping[str, str]) -> None:
    """As `choices_of` gave them, as far as the mesh has those."""
    colours, maps = mesh.color_attributes, mesh.uv_layers
    if (name := choices.get("shown colour", "")) in colours:
        colours.active_color_name = name
    if (name := choices.get("rendered colour", "")) in colours:
        colours.default_color_name = name
    if (name := choices.get("shown map", "")) in maps:
        maps.active = maps[name]
    if (name := choices.get("rendered map", "")) in maps:
        maps[name].active_render = True
