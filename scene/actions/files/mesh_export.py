"""Export Mesh: a terrain's ground and surfaces in few triangles, with their materials baked.

Earthworks writes glTF itself. For the other formats, the models are put in a scratch scene and
written by Blender's own exporters.
"""

import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Object
from numpy.linalg import det, pinv

from ....core.apply.layer_options import to_linear
from ....core.arrays import Floats
from ....core.edits.presets import metre_for
from ....core.errors import EarthworksError
from ....core.meshing.colours import LOOKS, MATERIALS, paint_ground
from ....core.meshing.mesh import SurfaceMesh
from ....core.meshing.simplification import simplify_terrain
from ....core.meshing.true_terrain import TrueTerrain
from ....core.meshing.water import ATTRIBUTES as WATER_ATTRIBUTES
from ....core.progress import Stage
from ....formats.exports import meshes as writing
from ....formats.exports.gltf import PNG_START, Model, PlainMaterial, encode_png
from ....formats.exports.heightmaps import Export
from ....formats.exports.ownership import copy_companions
from ....formats.files import label_errors
from ....formats.transaction import Transaction, write_atomically
from ...data import meshes, units
from ...data.members import layer_of, surfaces_of
from ...data.node_trees import ShaderGraph, feed, new_material
from ...data.transforms import transform_points, world_matrix
from ...materials.surfaces import default_material
from ...outputs.surfaces import is_hand_edited
from ...slicing import Steps, sliced
from ...tiles.base import Tiles
from ...update import state
from .. import updates
from .scratch_scene import ScratchScene, bake_ground, bake_square, can_bake

_USD = {
    "export_textures": False,
    "export_textures_mode": "KEEP",
    "convert_world_material": False,
    "export_custom_properties": False,
}
#: For each suffix that Blender writes: its operator, and that operator's options.
_EXPORTERS: dict[str, tuple[str, dict[str, Any]]] = {
    ".obj": ("wm.obj_export", {"path_mode": "STRIP"}),
    ".fbx": ("export_scene.fbx", {"path_mode": "COPY", "embed_textures": True, "bake_anim": False}),
    ".ply": ("wm.ply_export", {"export_uv": False}),
    ".stl": ("wm.stl_export", {}),
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), ("wm.usd_export", _USD)),
}
SUFFIXES = writing.GLB, *_EXPORTERS
#: These formats keep their textures in files beside them.
_WITH_COMPANIONS = ".obj", ".usd", ".usda", ".usdc"
#: A surface's texture repeats after this many metres, which suits our dashes and stones.
_REPEAT, _MOST_SURFACE_TEXELS = 18.0, 768
_NO_MATERIAL = PlainMaterial("Material", (0.8, 0.8, 0.8), 0.5)
_NO_CYCLES = "Cycles is disabled, so it has the paint layers' colours in place of the materials"


def export_mesh(
    root: Object, path: Path, tolerance: float | None = None, texture_size: int | None = None
) -> Steps[Export]:
    writing.require_suffix(path, SUFFIXES)
    if (suffix := path.suffix.lower()) != writing.GLB:
        _find_exporter(path)
    live, tiles = yield from updates.update_fully_in_steps(root)
    tiles.require_all_tiles()
    tolerance, texels = writing.choose_detail(tiles.grid, tiles.precision, tolerance, texture_size)
    outcome, metres = live.outcome, units.metres_of(root)
    terrain = TrueTerrain(outcome.stack, tiles.ground, tiles.precision)
    mesh = yield from sliced(
        simplify_terrain, tiles.new_mesh_source(terrain), outcome.resolved, tolerance
    )
    surfaces, texture = _gather_surfaces(tiles, mesh.surfaces), b""
    with state.paused(), ScratchScene() as scratch, write_atomically() as transaction:
        if suffix != ".stl" and can_bake():
            texture = yield from bake_ground(scratch, tiles, texels)
            metre = metre_for(max(tiles.extent.size), 1 / metres)
            surfaces = yield from _bake_surfaces(scratch, surfaces, metre, max(texels.shape))
        elif suffix != ".stl":
            pixels = yield from sliced(paint_ground, terrain, texels, tiles.scheme, tiles.baked)
            texture = encode_png(pixels)
        yield Stage("Writing")
        # The file has the terrain where the scene does, but in metres and with no map's stretch.
        plan = metres / tiles.frame.stretch
        to_file = np.diag([plan, plan, metres, 1]) @ tiles.frame.to_world
        models = [*writing.ground_models(mesh, tiles.grid.bounds, texture), *surfaces]
        models, paths = [each.transform(to_file) for each in models], [path]
        origin = transform_points(tiles.frame.from_world, np.zeros((1, 3)))[0, :2].tolist()
        position = writing.describe_position(
            tiles.grid, tiles.map_position, origin, tiles.frame.offset
        )
        if suffix == writing.GLB:
            writing.write_glb(models, path, transaction, position)
        else:
            paths += _write_with_blender(scratch, models, path, transaction)
    notes = [] if can_bake() else [_NO_CYCLES]
    return writing.summarise_mesh(paths, models, tolerance * metres, position, notes)


def _gather_surfaces(tiles: Tiles, simplified: Mapping[str, SurfaceMesh]) -> list[Model]:
    """The `simplified` surfaces, except that those which the user has reshaped go as they show."""
    objects = {kind: obj for kind, obj in surfaces_of(tiles.root).items() if obj.type == "MESH"}
    reshaped = {kind: obj for kind, obj in objects.items() if obj.modifiers or is_hand_edited(obj)}
    models = read_models(tiles.root, tiles, reshaped)
    for kind in simplified.keys() - reshaped.keys():
        obj = objects.get(kind)
        materials = _read_materials(obj) if obj else writing.default_materials(kind)
        models.append(writing.surface_model(kind, simplified[kind], materials))
    return join_by_kind(models)


def read_models(root: Object, tiles: Tiles, surfaces: Mapping[str, Object]) -> list[Model]:
    """Read some surfaces, by kind, into the frame, with the user's modifiers and instances."""
    kinds = {obj: kind for kind, obj in surfaces.items() if obj.type == "MESH"}
    depsgraph, to_frame = layer_of(root).depsgraph, tiles.frame.from_world
    models = [
        _read_model(kind, obj.evaluated_get(depsgraph), to_frame @ world_matrix(obj))
        for obj, kind in kinds.items()
    ]
    for each in depsgraph.object_instances:
        if each.is_instance and each.parent.original in kinds and each.object.type == "MESH":
            matrix = to_frame @ np.array(each.matrix_world)
            models.append(_read_model(kinds[each.parent.original], each.object, matrix))
    return models


def join_by_kind(models: Sequence[Model]) -> list[Model]:
    """Make one model of each kind of surface, unless that would be empty."""
    filled = [each for each in models if len(each.triangles)]
    kinds = ([each for each in filled if each.name == kind.title()] for kind in MATERIALS)
    return [Model.join(alike) for alike in kinds if alike]


def _read_model(kind: str, obj: Object, matrix: Floats) -> Model:
    mesh = obj.data
    vertices = meshes.gather(mesh.loops, "vertex_index", dtype=np.int32)
    corners = np.zeros((len(vertices), 8))
    corners[:, :3] = transform_points(matrix, meshes.gather(mesh.vertices, "co", 3))[vertices]
    corners[:, 3:6] = meshes.gather(mesh.corner_normals, "vector", 3) @ pinv(matrix[:3, :3])
    if mesh.uv_layers:
        corners[:, 6:] = meshes.read(mesh, mesh.uv_layers[0].name)
    triangles = meshes.gather(mesh.loop_triangles, "loops", 3, np.int32)
    triangles = triangles[:, ::-1] if det(matrix) < 0 else triangles
    slots = meshes.gather(mesh.loop_triangles, "material_index", dtype=np.int32)
    if meshes.has_point_attributes(mesh, *WATER_ATTRIBUTES):
        columns = (meshes.read(mesh, name)[vertices] for name in WATER_ATTRIBUTES)
        depth, flow, foam, bed, _, horizon = columns
        corners = np.column_stack([corners, depth, foam, bed, flow @ matrix[:3, :3].T])
        is_inside = ~horizon[triangles].any(axis=(1, 2))  # a sea's rim is only for our material
        triangles, slots = triangles[is_inside], slots[is_inside]
    return Model.of_corners(kind.title(), corners[triangles], slots, _read_materials(obj))


def _read_materials(obj: Object) -> list[PlainMaterial]:
    return [_read_material(slot.material) for slot in obj.material_slots] or [_NO_MATERIAL]


def _read_material(material: Material | None) -> PlainMaterial:
    if material is None:
        return _NO_MATERIAL
    return PlainMaterial(material.name, material.diffuse_color[:3], material.roughness)


def _bake_surfaces(
    scratch: ScratchScene, models: Sequence[Model], metre: float, texels: int
) -> Steps[list[Model]]:
    """Give the surfaces textures that repeat, which keeps a road's markings sharp."""
    size, texels, baked = _REPEAT * metre, min(texels, _MOST_SURFACE_TEXELS), []
    for done, model in enumerate(models):
        # Areas, whose UVs are their x and y, get other textures than corridors do.
        on_plan = np.isclose(model.uvs, model.positions[:, :2], rtol=1e-5).all(axis=1)
        keys = 2 * model.slots + on_plan[model.triangles].all(axis=1)
        (used, slots), materials, uvs = np.unique(keys, return_inverse=True), [], model.uvs.copy()
        for key in used.tolist():
            yield Stage("Baking the surfaces", done / len(models))
            plain, is_area = model.materials[key // 2], bool(key % 2)
            if material := _find_material(scratch, plain, metre):
                texture = bake_square(scratch, material, size, texels, is_area=is_area)
                name = f"{plain.name} Area" if is_area else plain.name
                plain = PlainMaterial(name, (1, 1, 1), plain.roughness, texture, repeats=True)
                vertices = model.triangles[keys == key]
                uvs[vertices] = model.uvs[vertices] / size + 0.5
            materials.append(plain)
        baked.append(model._replace(uvs=uvs, slots=slots, materials=materials))
    return baked


def _find_material(scratch: ScratchScene, plain: PlainMaterial, metre: float) -> Material | None:
    """The material that a plain one was read from, or the default that it stands for."""
    for look, values in LOOKS.items():
        if plain == PlainMaterial(*values):
            count = len(bpy.data.materials)
            material = default_material(look, metre)
            return scratch.own(material) if len(bpy.data.materials) > count else material
    return next((each for each in bpy.data.materials if _read_material(each) == plain), None)


def _find_exporter(path: Path) -> Any:
    module, name = _EXPORTERS[path.suffix.lower()][0].split(".")
    if name not in dir(operators := getattr(bpy.ops, module)):
        raise EarthworksError(
            f"This Blender has no exporter for {path.suffix}. Enable its add-on, or write a .glb"
        )
    return getattr(operators, name)


def _write_with_blender(
    scratch: ScratchScene, models: Sequence[Model], path: Path, transaction: Transaction
) -> list[Path]:
    """Write models that are in metres, with Z up. Return the other files that go with `path`."""
    # An .obj names its .mtl after itself, in a line that cannot hold a space.
    suffix, stem = path.suffix.lower(), re.sub(r"[^\w-]", "_", path.stem)[:40]
    with label_errors(path), tempfile.TemporaryDirectory() as folder, scratch.scope():
        written, materials = Path(folder, stem + suffix), dict[PlainMaterial, Material]()
        for plain in dict.fromkeys(each for model in models for each in model.materials):
            texture = Path(folder, f"{stem}_{suffix[1:]}_{len(materials) + 1}")
            materials[plain] = _make_material(scratch, f"{stem} {plain.name}", plain, texture)
        for model in models:
            own = [materials[each] for each in model.materials]
            obj = scratch.add_model(f"{stem} {model.name}", model, own)
            if suffix == ".ply":
                _paint_vertices(obj)
        scratch.run(_find_exporter(path), filepath=str(written), **_EXPORTERS[suffix][1])
        if not written.is_file():
            raise EarthworksError("Blender's exporter wrote nothing. Check the disk")
        shutil.copyfile(written, transaction.reserve(path))
        others = set(Path(folder).iterdir()) - {written} if suffix in _WITH_COMPANIONS else set()
        return list(copy_companions(path, sorted(others), transaction))


def _make_material(
    scratch: ScratchScene, name: str, plain: PlainMaterial, texture: Path
) -> Material:
    """Any texture is written to the path `texture`, with the suffix that suits it."""
    material, shader = new_material(name, plain.colour, plain.roughness)
    graph = ShaderGraph(scratch.own(material).node_tree)
    feed(shader, {"Specular IOR Level": 0.5 if plain.shines else 0.0})
    if plain.texture:
        path = texture.with_suffix(".png" if plain.texture.startswith(PNG_START) else ".jpg")
        path.write_bytes(plain.texture)
        image = scratch.own(bpy.data.images.load(str(path)))
        node = graph.add("TexImage", image=image, extension="REPEAT" if plain.repeats else "EXTEND")
        feed(shader, {"Base Color": node.outputs[0]})
    return material


def _paint_vertices(obj: Object) -> None:
    """Give each vertex the colour that its material has there, for a format with no textures."""
    mesh = obj.data
    vertices, uvs = meshes.read(mesh, ".corner_vert"), meshes.read(mesh, "UVMap")
    slots, colours = meshes.read(mesh, "material_index").repeat(3), np.ones((len(mesh.vertices), 4))
    for slot, material in enumerate(mesh.materials):
        own = slots == slot
        colours[vertices[own]] = material.diffuse_color
        for node in (each for each in material.node_tree.nodes if each.type == "TEX_IMAGE"):
            size = np.array(node.image.size)
            node.image.pixels.foreach_get(pixels := np.empty(4 * size.prod(), np.float32))
            places = uvs[own] % 1 if node.extension == "REPEAT" else uvs[own]
            col, row = (places * size).astype(np.intp).clip(0, size - 1).T
            colours[vertices[own]] = to_linear(pixels.reshape(-1, 4)[row * size[0] + col])
    meshes.write(mesh, "Colour", colours, "FLOAT_COLOR")
    mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = "Colour"
