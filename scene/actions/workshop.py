"""A passing scene, in which Blender's own operators work on things that the user never sees."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object

from ...core.errors import EarthworksError
from ...core.kernels.hashes import hash_rows, number_alike
from ...formats.codecs.gltf import Part
from ..data import meshes


class Workshop:
    def __init__(self) -> None:
        self.scene = bpy.data.scenes.new(".Earthworks Workshop")
        self._made: list[Any] = []

    def own(self, block: Any) -> Any:
        """Have a new data-block go with the workshop."""
        self._made.append(block)
        return block

    def clear(self, keep: int = 0) -> None:
        """Remove all that it owns, but for the first so many."""
        bpy.data.batch_remove(self._made[keep:])
        del self._made[keep:]

    @contextmanager
    def for_a_while(self) -> Iterator[None]:
        """What it is given within this goes at the end of it."""
        count = len(self._made)
        try:
            yield
        finally:
            self.clear(count)

    def add(self, name: str, parts: Sequence[Part], materials: Sequence[Material]) -> Object:
        """An object of some parts, welded, with a material for each."""
        starts = np.cumsum([0, *(len(each.positions) for each in parts)])
        corners = np.concatenate([it.triangles + at for it, at in zip(parts, starts, strict=False)])
        positions, normals, uvs = (np.concatenate([it[at] for it in parts]) for at in range(3))
        slots = np.arange(len(parts)).repeat([len(each.triangles) for each in parts])
        stored = positions.astype(np.float32).astype(np.float64) + 0.0  # which makes -0 into 0
        numbers, firsts = number_alike(hash_rows(stored))
        is_whole = (numbers[corners] != np.roll(numbers[corners], 1, axis=1)).all(axis=1)
        mesh, corners = self.own(bpy.data.meshes.new(name)), corners[is_whole]
        meshes.set_triangles(mesh, positions[firsts], numbers[corners])
        meshes.write(mesh, "material_index", slots[is_whole], "INT", "FACE")
        meshes.write(mesh, mesh.uv_layers.new(name="UVMap", do_init=False).name, uvs[corners])
        if meshes.LIVE_NORMALS:
            meshes.write(mesh, "custom_normal", normals[corners], "FLOAT_VECTOR", "CORNER")
        else:
            mesh.normals_split_custom_set(normals[corners].reshape(-1, 3))
        for material in materials:
            mesh.materials.append(material)
        mesh.update()
        return self.show(bpy.data.objects.new(name, mesh))

    def show(self, obj: Object) -> Object:
        self.scene.collection.objects.link(self.own(obj))
        return obj

    def run(self, operator: Any, **options: Any) -> None:
        """Call an operator on all its objects. Options that this Blender lacks are left out."""
        layer, objects = self.scene.view_layers[0], list(self.scene.objects)
        known = operator.get_rna_type().properties.keys()
        chosen = dict.fromkeys(("selected_objects", "selected_editable_objects"), objects)
        chosen |= dict.fromkeys(("object", "active_object"), objects[0])
        with bpy.context.temp_override(scene=self.scene, view_layer=layer, **chosen):
            layer.update()
            try:
                outcome = operator(**{key: it for key, it in options.items() if key in known})
            except RuntimeError as error:
                said = str(error).strip().splitlines()[-1].rstrip(".")
                raise EarthworksError(f"Blender's {operator.idname_py()} failed: {said}") from error
        if "FINISHED" not in outcome:
            raise EarthworksError(f"Blender's {operator.idname_py()} was cancelled. Try again")


@contextmanager
def workshop() -> Iterator[Workshop]:
    shop = Workshop()
    try:
        yield shop
    finally:
        shop.clear()
        bpy.data.scenes.remove(shop.scene)
