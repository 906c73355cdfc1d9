"""Triangle meshes with plain materials, and writing them as binary glTF."""

import json
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Indices
from ...core.meshing.colours import Pixels
from ...core.meshing.mesh import compact, join_triangles, weld

PNG_START = b"\x89PNG\r\n\x1a\n"
#: glTF's numbers for types of component, kinds of buffer, and ways to wrap a texture.
_FLOAT, _UINT, _VERTICES, _INDICES, _REPEAT, _CLAMP = 5126, 5125, 34962, 34963, 10497, 33071
WATER_COLUMNS = 6
#: The share of its bed that shows through water at the shore, and through each metre of depth.
_CLEAREST, _CLEARNESS = 0.75, 0.6
#: UVs in metres start again after this many. Half floats are within 8 mm up to 32, which leaves
#: room for a long triangle. A texture of 1, 2, 4, 5, 8, 10, 20 or 40 m shows no seam there.
_UV_PERIOD = 40.0
_SPECULAR = "KHR_materials_specular"


class PlainMaterial(NamedTuple):
    """As much of a material as other programs can read."""

    name: str
    #: Linear RGB.
    colour: Sequence[float]
    roughness: float
    #: The content of a PNG or JPEG file, by which the colour is multiplied.
    texture: bytes = b""
    repeats: bool = False

    @property
    def shines(self) -> bool:
        """A rough material has no highlight, or ground and paving would go grey at a low angle."""
        return self.roughness < 0.7


class Model(NamedTuple):
    """One object of an export. Its triangles are anticlockwise from outside."""

    name: str
    #: For each vertex: (n, 3), (n, 3) and (n, 2). The UVs' v goes up.
    positions: Floats
    normals: Floats
    uvs: Floats
    triangles: Indices
    #: For each triangle, an index into `materials`. No two slots share a vertex.
    slots: Indices
    materials: Sequence[PlainMaterial]
    #: For each vertex of water: its depth, its foam, how far it has a bed to show, and its flow's
    #: x, y and z. Else it is empty.
    water: Floats = np.empty((0, WATER_COLUMNS))

    @classmethod
    def of_corners(
        cls, name: str, corners: Floats, slots: Indices, materials: Sequence[PlainMaterial]
    ) -> "Model":
        """Weld (n, 3, 8) corners, each a position, a normal and a UV. Drop unused materials.

        Water's corners have its columns too. A slot that has no material takes the last one, as it
        does in Blender.
        """
        slots = slots.clip(0, len(materials) - 1)
        rows: Floats = np.column_stack([corners.reshape(-1, corners.shape[2]), slots.repeat(3)])
        (numbers, firsts), (used, slots) = weld(rows), np.unique(slots, return_inverse=True)
        positions, normals, uvs, water = np.split(rows[firsts, :-1], [3, 6, 8], axis=1)
        kept = [materials[slot] for slot in used]
        water = water.reshape(-1, WATER_COLUMNS)
        return cls(name, positions, normals, uvs, numbers.reshape(-1, 3), slots, kept, water)

    @classmethod
    def join(cls, models: Sequence["Model"]) -> "Model":
        """One model with the first one's name, in which equal materials share a slot."""
        names, *vertices, triangles, _, _, waters = zip(*models, strict=True)
        positions, normals, uvs = map(np.concatenate, vertices)
        materials = list(dict.fromkeys(it for model in models for it in model.materials))
        slots = [np.take([*map(materials.index, it.materials)], it.slots) for it in models]
        joined = join_triangles(triangles, vertices[0])
        if any(map(len, waters)):  # what the user has put on the water has no depth
            blanks = (np.zeros((len(each), WATER_COLUMNS)) for each in vertices[0])
            waters = tuple(
                it if len(it) else blank for it, blank in zip(waters, blanks, strict=True)
            )
        rest = joined, np.concatenate(slots), materials, np.concatenate(waters)
        return cls(names[0], positions, normals, uvs, *rest)

    def take(self, rows: Indices) -> "Model":
        """Some of its triangles, with only the vertices and the materials that those use."""
        vertices, corners = np.unique(self.triangles[rows].ravel(), return_inverse=True)
        used, slots = np.unique(self.slots[rows], return_inverse=True)
        materials = [self.materials[slot] for slot in used]
        return self._renumber(vertices, corners)._replace(slots=slots, materials=materials)

    def wrap_uvs(self) -> "Model":
        """Move each triangle's UVs towards 0 by whole periods, since engines keep half floats."""
        # A baked texture repeats at every whole number, and an even one leaves 0 to 1 as it is.
        periods = np.array([2.0 if it.repeats else _UV_PERIOD for it in self.materials])[self.slots]
        uvs, corners = self.uvs[self.triangles], self.triangles.ravel()
        middles = (uvs.min(axis=1) + uvs.max(axis=1)) / 2
        shifts = (np.rint(middles / periods[:, None]) * periods[:, None]).repeat(3, axis=0)
        if not shifts.any():
            return self
        numbers, firsts = weld(np.column_stack([corners, shifts]))
        split = self._renumber(corners[firsts], numbers)
        return split._replace(uvs=split.uvs - shifts[firsts])

    def _renumber(self, vertices: Indices, corners: Indices) -> "Model":
        """The model with those of its `vertices`, into which its triangles' `corners` index."""
        return self._replace(
            positions=self.positions[vertices],
            normals=self.normals[vertices],
            uvs=self.uvs[vertices],
            water=self.water[vertices] if len(self.water) else self.water,
            triangles=corners.reshape(-1, 3),
        )

    def transform(self, matrix: Floats) -> "Model":
        """Move, turn and evenly scale it by a 4 x 4 matrix, which may also mirror it."""
        linear, scale = matrix[:3, :3].T, np.linalg.norm(matrix[2, :3])
        return self._replace(
            positions=self.positions @ linear + matrix[:3, 3],
            normals=self.normals @ linear / scale,
            water=np.hstack([self.water[:, :3] * (scale, 1, 1), self.water[:, 3:] @ linear]),
            triangles=self.triangles[:, :: int(np.sign(np.linalg.det(linear)))],
        )


def encode_png(pixels: Pixels) -> bytes:
    """Encode (rows, cols, 3) texels, so that writing a mesh needs no image library."""
    rows, cols, _ = pixels.shape
    # Each row starts with the number of its filter. Filter 2 stores its difference from the last.
    rises = np.diff(pixels[::-1].reshape(rows, -1), axis=0, prepend=np.uint8(0))
    data = zlib.compress(np.insert(rises, 0, 2, axis=1).tobytes(), 4)
    chunks = b"IHDR" + struct.pack(">2I5B", cols, rows, 8, 2, 0, 0, 0), b"IDAT" + data, b"IEND"
    return PNG_START + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )


def encode_glb(models: Iterable[Model], extras: Mapping[str, Any] | None = None) -> bytes:
    """A file with one node for each model. They must be in glTF's axes, and not be empty."""
    file = _Document()
    for model in map(Model.wrap_uvs, models):
        primitives = [file.add_primitive(model, slot) for slot in range(len(model.materials))]
        mesh = file.add("meshes", {"name": model.name, "primitives": primitives})
        file.add("nodes", {"name": model.name, "mesh": mesh})

    file.add("scenes", {"nodes": list(range(len(file.lists["nodes"])))})
    file.add("buffers", {"byteLength": len(file.data)})
    asset = {"version": "2.0", "generator": "Earthworks"} | ({"extras": extras} if extras else {})
    text = json.dumps({"asset": asset, "scene": 0, **file.lists}, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(file.data))
    chunks = (b"JSON", text), (b"BIN\0", bytes(file.data))
    return head + b"".join(struct.pack("<I4s", len(each), kind) + each for kind, each in chunks)


class _Document:
    """glTF's top-level lists, and its one buffer. An item is referred to by its index."""

    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = {}
        self.data = bytearray()
        self._materials: dict[tuple[PlainMaterial, bool], int] = {}

    def add(self, kind: str, item: Any) -> int:
        self.lists.setdefault(kind, []).append(item)
        return len(self.lists[kind]) - 1

    def add_primitive(self, model: Model, slot: int) -> dict[str, Any]:
        used, triangles = compact(model.triangles[model.slots == slot], len(model.positions))
        lengths = np.linalg.norm(normals := model.normals[used], axis=1, keepdims=True)
        columns = {
            "POSITION": model.positions[used],
            "NORMAL": np.where(lengths > 1e-9, normals / np.maximum(lengths, 1e-9), (0, 1, 0)),
            "TEXCOORD_0": model.uvs[used] * (1, -1) + (0, 1),  # glTF's v goes down
        }
        if len(model.water):
            # Engines drop the attributes that they do not know, but keep further sets of UVs.
            # There is only one such attribute: Blender's importer mixes up two, and then fails.
            water = model.water[used]
            columns["_FLOW"] = water[:, 3:]
            columns |= {"TEXCOORD_1": water[:, [3, 5]], "TEXCOORD_2": water[:, :2]}
            if (clear := _CLEAREST * water[:, 2] ** 2 * _CLEARNESS ** water[:, 0].clip(0)).any():
                columns["COLOR_0"] = np.column_stack([np.ones((len(used), 3)), 1 - clear])
        if (key := (model.materials[slot], "COLOR_0" in columns)) not in self._materials:
            self._materials[key] = self._add_material(key[0], is_clear=key[1])
        return {
            "attributes": {name: self._add_accessor(each) for name, each in columns.items()},
            "indices": self._add_accessor(triangles.ravel()),
            "material": self._materials[key],
        }

    def _add_view(self, content: bytes, **more: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(content)}
        self.data += content + bytes(-len(content) % 4)
        return self.add("bufferViews", view | more)

    def _add_accessor(self, values: NDArray[Any]) -> int:
        are_indices = values.ndim == 1
        values = values.astype("<u4" if are_indices else "<f4")
        view = self._add_view(values.tobytes(), target=_INDICES if are_indices else _VERTICES)
        accessor: dict[str, Any] = {"componentType": _UINT, "type": "SCALAR"}
        if not are_indices:
            kind = "SCALAR" if values.shape[1] == 1 else f"VEC{values.shape[1]}"
            accessor = {"componentType": _FLOAT, "type": kind}
            accessor |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self.add("accessors", {"bufferView": view, "count": len(values), **accessor})

    def _add_material(self, plain: PlainMaterial, *, is_clear: bool) -> int:
        surface: dict[str, Any] = {
            "baseColorFactor": [*np.clip(plain.colour, 0, 1).tolist(), 1],
            "metallicFactor": 0,
            "roughnessFactor": min(max(plain.roughness, 0), 1),
        }
        material = {"name": plain.name, "pbrMetallicRoughness": surface}
        if is_clear:
            material["alphaMode"] = "BLEND"
        if plain.texture:
            kind = "image/png" if plain.texture.startswith(PNG_START) else "image/jpeg"
            view = self._add_view(plain.texture)
            image = self.add("images", {"name": plain.name, "mimeType": kind, "bufferView": view})
            wrap = dict.fromkeys(("wrapS", "wrapT"), _REPEAT if plain.repeats else _CLAMP)
            texture = {"source": image, "sampler": self.add("samplers", wrap)}
            surface["baseColorTexture"] = {"index": self.add("textures", texture)}
        if not plain.shines:
            material["extensions"] = {_SPECULAR: {"specularFactor": 0}}
            self.lists["extensionsUsed"] = [_SPECULAR]
        return self.add("materials", material)
