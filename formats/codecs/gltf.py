"""Write triangle meshes as binary glTF."""

import json
import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Floats, Indices
from ...core.kernels.hashes import hash_rows, number_alike

_FLOAT, _UINT, _VERTICES, _INDICES = 5126, 5125, 34962, 34963
_REPEAT, _CLAMP = 10497, 33071
_SPECULAR = "KHR_materials_specular"
PNG_START = b"\x89PNG\r\n\x1a\n"


class Finish(NamedTuple):
    """What a material comes to outside Blender."""

    name: str
    #: Linear RGB.
    colour: Sequence[float]
    roughness: float
    #: A PNG or JPEG file, by which the colour is multiplied.
    texture: bytes = b""
    repeats: bool = False

    @property
    def shines(self) -> bool:
        """A rough one has no highlight, or ground and paving would turn grey at a low angle."""
        return self.roughness < 0.7


class Part(NamedTuple):
    """Triangles of one finish, anticlockwise from outside."""

    #: For each vertex. The UVs' v goes up.
    positions: Floats
    normals: Floats
    uvs: Floats
    triangles: Indices
    finish: Finish


class Node(NamedTuple):
    name: str
    parts: Sequence[Part]


class Model(NamedTuple):
    name: str
    #: At the corners of triangles that are anticlockwise from outside: (n, 3, 3), or 2 for UVs.
    positions: Floats
    normals: Floats
    uvs: Floats
    #: Each triangle's place in `finishes`.
    finish: Indices
    finishes: Sequence[Finish]

    @property
    def parts(self) -> list[Part]:
        """Corners that are alike in everything share a vertex."""
        parts = []
        for index in np.unique(self.finish).tolist():
            chosen = [each[self.finish == index] for each in (self[1], self[2], self[3])]
            corners = np.concatenate(chosen, axis=2, dtype=np.float64).reshape(-1, 8)
            numbers, firsts = number_alike(hash_rows(corners))
            positions, normals, uvs = np.split(corners[firsts], [3, 6], axis=1)
            parts.append(
                Part(positions, normals, uvs, numbers.reshape(-1, 3), self.finishes[index])
            )
        return parts


def png(pixels: NDArray[np.uint8]) -> bytes:
    """A texture, from (rows, cols, 3) with the top row first. A mesh needs no image library."""
    rows, cols, _ = pixels.shape
    # Each row starts with the number of its filter: 2 has it hold its difference from the last.
    rises = np.diff(pixels.reshape(rows, -1), axis=0, prepend=np.uint8(0))
    data = zlib.compress(np.insert(rises, 0, 2, axis=1).tobytes(), 4)
    chunks = b"IHDR" + struct.pack(">2I5B", cols, rows, 8, 2, 0, 0, 0), b"IDAT" + data, b"IEND"
    return PNG_START + b"".join(
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in chunks
    )


def glb(models: Iterable[Model | Node], extras: Mapping[str, Any] | None = None) -> bytes:
    """One node for each model, none of which may be empty. They must be in glTF's axes."""
    file = _File()
    for model in models:
        parts = list(map(file.primitive, model.parts))
        mesh = file.add("meshes", {"name": model.name, "primitives": parts})
        file.add("nodes", {"name": model.name, "mesh": mesh})

    file.add("scenes", {"nodes": list(range(len(file.lists["nodes"])))})
    file.add("buffers", {"byteLength": len(file.data)})
    asset = {"version": "2.0", "generator": "Earthworks"} | ({"extras": extras} if extras else {})
    content = {"asset": asset, "scene": 0, **file.lists}
    text = json.dumps(content, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(file.data))
    chunks = (b"JSON", text), (b"BIN\0", bytes(file.data))
    return head + b"".join(struct.pack("<I4s", len(each), kind) + each for kind, each in chunks)


class _File:
    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = {}
        self.data = bytearray()
        self._materials: list[Finish] = []

    def add(self, kind: str, item: Any) -> int:
        self.lists.setdefault(kind, []).append(item)
        return len(self.lists[kind]) - 1

    def primitive(self, part: Part) -> dict[str, Any]:
        lengths = np.linalg.norm(part.normals, axis=1, keepdims=True)
        normals = np.where(lengths > 1e-9, part.normals / np.maximum(lengths, 1e-9), (0, 1, 0))
        uvs = part.uvs * (1, -1) + (0, 1)  # glTF's v goes down
        columns = {"POSITION": part.positions, "NORMAL": normals, "TEXCOORD_0": uvs}
        if part.finish not in self._materials:
            self._add_material(part.finish)
        return {
            "attributes": {n: self._accessor(each.astype("<f4")) for n, each in columns.items()},
            "indices": self._accessor(part.triangles.astype("<u4").ravel()),
            "material": self._materials.index(part.finish),
        }

    def _view(self, content: bytes, **more: int) -> int:
        place = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(content)}
        self.data += content + bytes(-len(content) % 4)
        return self.add("bufferViews", place | more)

    def _accessor(self, values: Any) -> int:
        whole = values.ndim == 1
        view = self._view(values.tobytes(), target=_INDICES if whole else _VERTICES)
        accessor: dict[str, Any] = {"componentType": _UINT, "type": "SCALAR"}
        if not whole:
            accessor = {"componentType": _FLOAT, "type": f"VEC{values.shape[1]}"}
            accessor |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self.add("accessors", {"bufferView": view, "count": len(values), **accessor})

    def _add_material(self, finish: Finish) -> None:
        surface: dict[str, Any] = {
            "baseColorFactor": [*np.clip(finish.colour, 0, 1).tolist(), 1],
            "metallicFactor": 0,
            "roughnessFactor": min(max(finish.roughness, 0), 1),
        }
        material = {"name": finish.name, "pbrMetallicRoughness": surface}
        if finish.texture:
            kind = "image/png" if finish.texture.startswith(PNG_START) else "image/jpeg"
            image = {
                "name": finish.name,
                "mimeType": kind,
                "bufferView": self._view(finish.texture),
            }
            wrap = dict.fromkeys(("wrapS", "wrapT"), _REPEAT if finish.repeats else _CLAMP)
            texture = {"source": self.add("images", image), "sampler": self.add("samplers", wrap)}
            surface["baseColorTexture"] = {"index": self.add("textures", texture)}
        if not finish.shines:
            material["extensions"] = {_SPECULAR: {"specularFactor": 0}}
            self.lists["extensionsUsed"] = [_SPECULAR]
        self._materials.append(finish)
        self.add("materials", material)
