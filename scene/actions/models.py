"""A terrain's surfaces as plain arrays, for the exports that hold meshes."""

from collections.abc import Mapping

import numpy as np
from bpy.types import Material, Mesh, Object

from ...core.arrays import Floats
from ...core.meshing.colouring import MATERIALS
from ...formats.codecs.gltf import Finish, Model
from ..data import meshes
from ..data.members import layer_of
from ..data.transforms import transformed, world_matrix
from ..tiles.base import Tiles

_BARE = Finish("Material", (0.8, 0.8, 0.8), 0.5)


def shown(root: Object, tiles: Tiles, surfaces: Mapping[str, Object]) -> list[Model]:
    """Some surfaces, by kind, with the user's modifiers and instances."""
    kinds = {obj: kind for kind, obj in surfaces.items() if obj.type == "MESH"}
    depsgraph = layer_of(root).depsgraph

    def model(kind: str, obj: Object, matrix: Floats) -> Model:
        return model_of(kind, obj.data, tiles.frame.from_world @ matrix, finishes_of(obj))

    models = [model(kinds[it], it.evaluated_get(depsgraph), world_matrix(it)) for it in kinds]
    for each in depsgraph.object_instances:
        if each.is_instance and each.parent.original in kinds and each.object.type == "MESH":
            models.append(
                model(kinds[each.parent.original], each.object, np.array(each.matrix_world))
            )
    return models


def one_of_each(models: list[Model]) -> list[Model]:
    """Join those of one name, and leave out the empty ones."""
    joined, models = [], [each for each in models if len(each.finish)]
    for name in (kind.title() for kind in MATERIALS):
        if alike := [each for each in models if each.name == name]:
            finishes = [finish for each in alike for finish in each.finishes]
            indices = [np.take([*map(finishes.index, it.finishes)], it.finish) for it in alike]
            corners = (np.concatenate([each[column] for each in alike]) for column in (1, 2, 3))
            positions, normals, uvs = corners
            joined.append(Model(name, positions, normals, uvs, np.concatenate(indices), finishes))
    return joined


def finishes_of(obj: Object) -> list[Finish]:
    return [finish_of(slot.material) for slot in obj.material_slots] or [_BARE]


def finish_of(material: Material | None) -> Finish:
    if material is None:
        return _BARE
    return Finish(material.name, material.diffuse_color[:3], material.roughness)


def model_of(kind: str, mesh: Mesh, matrix: Floats, finishes: list[Finish]) -> Model:
    corners = meshes.gather(mesh.loop_triangles, "loops", 3, np.int32)
    if np.linalg.det(matrix) < 0:
        corners = corners[:, ::-1]
    positions = transformed(matrix, meshes.gather(mesh.vertices, "co", 3))
    normals = meshes.gather(mesh.corner_normals, "vector", 3) @ np.linalg.pinv(matrix[:3, :3])
    uvs = np.zeros((len(mesh.loops), 2))
    if mesh.uv_layers:
        uvs[:] = meshes.read(mesh, mesh.uv_layers[0].name)
    finish = meshes.gather(mesh.loop_triangles, "material_index", dtype=np.int32)
    return Model(
        kind.title(),
        positions[meshes.gather(mesh.loops, "vertex_index", dtype=np.int32)[corners]],
        normals[corners],
        uvs[corners],
        finish.clip(0, len(finishes) - 1),
        finishes,
    )
