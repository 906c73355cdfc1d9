"""Export Level: a terrain's heights, paint layers and surfaces, for a game engine."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object

from ...core.arrays import Floats
from ...core.jobs import Job
from ...formats.codecs.gltf import Finish, Model
from ...formats.writing.heightmaps import Export
from ...formats.writing.level import Level, engine_for, writing_level
from ..data import meshes, units
from ..data.members import layer_of, surfaces_of
from ..data.transforms import transformed, world_matrix
from ..materials.surfaces import plain_look
from ..outputs import objects
from ..tiles.base import Tiles
from ..update.evaluation import Evaluation
from . import querying, reshaping
from .surfacing import MATERIALS, meshing

_BARE = Finish("Material", (0.8, 0.8, 0.8), 0.5)


def export_level(
    root: Object, folder: Path, preset: str, cell_size: tuple[float, float] | None
) -> Job[Export]:
    engine_for(preset)
    terrain, tiles = yield from reshaping.making_whole(root)
    models = _shown(root, tiles)
    if not surfaces_of(root):
        models += yield from _made(terrain, tiles)
    level = Level(
        tiles.grid,
        partial(querying.ground_on, tiles),
        terrain.outcome.bedding(tiles),
        _one_of_each(models),
        units.metres_of(root),
        tiles.frame.offset,
        cell_size,
        tiles.baked,
    )
    export = yield from writing_level(level, folder, preset)
    if not np.allclose(tiles.frame.axes, np.eye(2)):
        told = "The terrain is turned, and is exported along its own axes"
        export = replace(export, lines=(*export.lines, told))
    return export


def _shown(root: Object, tiles: Tiles) -> list[Model]:
    """The surfaces as the user has them, with their modifiers and instances."""
    kinds = {obj: kind for kind, obj in surfaces_of(root).items() if obj.type == "MESH"}
    depsgraph = layer_of(root).depsgraph

    def model(kind: str, shown: Object, matrix: Floats) -> Model:
        finishes = [_finish(slot.material) for slot in shown.material_slots] or [_BARE]
        return _model(kind, shown.data, tiles.frame.from_world @ matrix, finishes)

    models = [model(kinds[it], it.evaluated_get(depsgraph), world_matrix(it)) for it in kinds]
    for each in depsgraph.object_instances:
        if each.is_instance and each.parent.original in kinds and each.object.type == "MESH":
            models.append(
                model(kinds[each.parent.original], each.object, np.array(each.matrix_world))
            )
    return models


def _made(terrain: Evaluation, tiles: Tiles) -> Job[list[Model]]:
    """The surfaces that it would have. Nothing is left of them in the file."""
    parts, models = (yield from meshing(terrain)), []
    mesh = bpy.data.meshes.new(".Surface")
    obj = bpy.data.objects.new(mesh.name, mesh)
    try:
        for kind, looks in MATERIALS.items():
            objects.write(obj, parts.mesh(kind), tiles.frame.to_world)
            finishes = [Finish(*plain_look(each)) for each in looks]
            models.append(_model(kind, mesh, tiles.frame.from_world, finishes))
    finally:
        bpy.data.batch_remove([obj, mesh])
    return models


def _one_of_each(models: list[Model]) -> list[Model]:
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


def _finish(material: Material | None) -> Finish:
    if material is None:
        return _BARE
    return Finish(material.name, material.diffuse_color[:3], material.roughness)


def _model(kind: str, mesh: Mesh, matrix: Floats, finishes: list[Finish]) -> Model:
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
