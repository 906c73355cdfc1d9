"""Write triangle meshes as binary glTF."""

import json
import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Floats, Indices

_FLOAT, _UINT, _VERTICES, _INDICES = 5126, 5125, 34962, 34963


class Finish(NamedTuple):
    """What a material comes to with no textures."""

    name: str
    #: Linear RGB.
    colour: Sequence[float]
    roughness: float


class Model(NamedTuple):
    name: str
    #: At the corners of triangles that are anticlockwise from outside: (n, 3, 3), or 2 for UVs.
    positions: Floats
    normals: Floats
    uvs: Floats
    #: Each triangle's place in `finishes`.
    finish: Indices
    finishes: Sequence[Finish]


def glb(models: Iterable[Model]) -> bytes:
    """One node for each model, none of which may be empty. They must be in glTF's axes."""
    file = _File()
    for model in models:
        parts = [file.primitive(model, index) for index in np.unique(model.finish).tolist()]
        mesh = file.add("meshes", {"name": model.name, "primitives": parts})
        file.add("nodes", {"name": model.name, "mesh": mesh})
    file.add("scenes", {"nodes": list(range(len(file.lists["nodes"])))})
    file.add("buffers", {"byteLength": len(file.data)})
    content = {"asset": {"version": "2.0", "generator": "Earthworks"}, "scene": 0, **file.lists}
    text = json.dumps(content, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    head = struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(file.data))
    chunks = (b"JSON", text), (b"BIN\0", bytes(file.data))
    return head + b"".join(struct.pack("<I4s", len(each), kind) + each for kind, each in chunks)


class _File:
    def __init__(self) -> None:
        self.lists: dict[str, list[Any]] = {}
        self.data = bytearray()

    def add(self, kind: str, item: Any) -> int:
        self.lists.setdefault(kind, []).append(item)
        return len(self.lists[kind]) - 1

    def primitive(self, model: Model, index: int) -> dict[str, Any]:
        chosen = model.finish == index
        positions, normals, uvs = (each[chosen] for each in model[1:4])
        lengths = np.linalg.norm(normals, axis=2, keepdims=True)
        normals = np.where(lengths > 1e-9, normals / np.maximum(lengths, 1e-9), (0, 1, 0))
        uvs = uvs * (1, -1) + (0, 1)  # glTF's v goes down
        corners = np.concatenate([positions, normals, uvs], axis=2).astype("<f4").reshape(-1, 8)
        # Corners that are alike in everything share a vertex.
        _, first, order = np.unique(corners.view("V32").ravel(), True, True)
        columns = np.split(corners[first], [3, 6], axis=1)
        names = "POSITION", "NORMAL", "TEXCOORD_0"
        return {
            "attributes": {n: self._accessor(each) for n, each in zip(names, columns, strict=True)},
            "indices": self._accessor(order.astype("<u4")),
            "material": self._material(model.finishes[index]),
        }

    def _accessor(self, values: Any) -> int:
        whole = values.ndim == 1
        place = {"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes}
        view = self.add("bufferViews", place | {"target": _INDICES if whole else _VERTICES})
        self.data += values.tobytes()
        accessor: dict[str, Any] = {"componentType": _UINT, "type": "SCALAR"}
        if not whole:
            accessor = {"componentType": _FLOAT, "type": f"VEC{values.shape[1]}"}
            accessor |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        return self.add("accessors", {"bufferView": view, "count": len(values), **accessor})

    def _material(self, finish: Finish) -> int:
        surface = {
            "baseColorFactor": [*np.clip(finish.colour, 0, 1).tolist(), 1],
            "metallicFactor": 0,
            "roughnessFactor": min(max(finish.roughness, 0), 1),
        }
        material = {"name": finish.name, "pbrMetallicRoughness": surface}
        known = self.lists.get("materials", [])
        return known.index(material) if material in known else self.add("materials", material)
