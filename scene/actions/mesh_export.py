"""Export Mesh: a terrain's ground and surfaces in few triangles, with their materials baked."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Material, Object

from ...core.arrays import Flags, Floats
from ...core.field.grid import Grid
from ...core.meshing.colouring import LOOKS, colouring
from ...core.meshing.land import Land, MeshLand
from ...core.meshing.light import LightMesh, checked_tolerance, lightening
from ...core.meshing.shown import Shown
from ...core.progress import Stage
from ...formats.codecs.gltf import Finish, Model, Node, Part
from ...formats.drafts import replacing
from ...formats.writing import meshes as writing
from ...formats.writing.heightmaps import Export
from ..data import units
from ..data.members import surfaces_of
from ..data.transforms import transformed
from ..materials.ground import metre_for
from ..materials.surfaces import default_material
from ..outputs.objects import is_hand_edited
from ..slicing import Steps, sliced
from ..tiles.adopted.tiles import AdoptedTiles
from ..tiles.base import Tiles
from ..update import state
from . import mesh_files, models, reshaping, texturing
from .workshop import Workshop, workshop

SUFFIXES = writing.GLB, *mesh_files.EXPORTERS
_NO_CYCLES = "Cycles is disabled, so it has the paint layers' colours in place of the materials"


def export_mesh(
    root: Object, path: Path, tolerance: float | None = None, texture_size: int | None = None
) -> Steps[Export]:
    writing.require_suffix(path, SUFFIXES)
    suffix = path.suffix.lower()
    if suffix != writing.GLB:
        mesh_files.exporter_for(path)
    terrain, tiles = yield from reshaping.making_whole(root)
    tiles.require_all_tiles()
    tolerance = checked_tolerance(tiles.grid, tiles.precision, tolerance)
    texels = writing.checked_texels(tiles.grid, tiles.precision, texture_size)
    shown, metres = (
        Shown(terrain.outcome.stack, tiles.ground, tiles.precision),
        units.metres_of(root),
    )
    light = yield from sliced(lightening, _land(tiles, shown), terrain.outcome.resolved, tolerance)
    surfaces = _surfaces(root, tiles, light)
    with state.paused(), workshop() as shop, replacing() as drafts:
        finish, bakes = writing.ground_finish(b""), texturing.can_bake()
        nodes = [Node(each.name, each.parts) for each in surfaces]
        if suffix != ".stl":
            finish = yield from _ground_finish(shop, tiles, shown, texels)
        if suffix != ".stl" and bakes:
            metre = metre_for(max(tiles.extent.size), 1 / metres)
            nodes = yield from _texturing(shop, nodes, metre, max(texels.shape))
        yield Stage("Writing")
        nodes = [writing.ground_node(light.ground, tiles.grid.bounds, finish), *nodes]
        nodes, place = writing.placed(nodes, _to_file(tiles, metres)), _place(tiles)
        if suffix == writing.GLB:
            writing.write_glb(nodes, path, drafts, place)
        paths = [path] if suffix == writing.GLB else mesh_files.write(shop, nodes, path, drafts)
    return writing.export_of(paths, nodes, tolerance * metres, place, [] if bakes else [_NO_CYCLES])


def _land(tiles: Tiles, shown: Shown) -> Land:
    if not isinstance(tiles, AdoptedTiles):
        return Land(shown)
    points = [sheet.ground_points() for sheet in tiles.sheets]
    starts = np.cumsum([0, *map(len, points[:-1])])
    triangles = [sheet.triangles + at for sheet, at in zip(tiles.sheets, starts, strict=True)]
    slack = max(sheet.slack for sheet in tiles.sheets)
    return MeshLand(shown, np.concatenate(points), np.concatenate(triangles), slack)


def _to_file(tiles: Tiles, metres: float) -> Floats:
    """From the frame to where the scene has it, in metres, with no map's stretch."""
    plan = metres / tiles.frame.stretch
    return np.asarray(np.diag([plan, plan, metres, 1]) @ tiles.frame.to_world)


def _place(tiles: Tiles) -> dict[str, object]:
    origin = transformed(tiles.frame.from_world, np.zeros((1, 3)))[0, :2]
    return writing.place_of(tiles.grid, tiles.map_position, origin.tolist(), tiles.frame.offset)


def _surfaces(root: Object, tiles: Tiles, light: LightMesh) -> list[Model]:
    """Those that the user has reshaped, go as they are shown."""
    live = {kind: obj for kind, obj in surfaces_of(root).items() if obj.type == "MESH"}
    theirs = {kind: obj for kind, obj in live.items() if obj.modifiers or is_hand_edited(obj)}
    found = models.shown(root, tiles, theirs)
    for model in writing.surface_models(light.surfaces):
        if (kind := model.name.lower()) in live.keys() - theirs.keys():
            own = models.finishes_of(live[kind])
            found.append(model._replace(finish=model.finish.clip(0, len(own) - 1), finishes=own))
        elif kind not in live:
            found.append(model)
    return models.one_of_each(found)


def _ground_finish(shop: Workshop, tiles: Tiles, shown: Shown, texels: Grid) -> Steps[Finish]:
    if not texturing.can_bake():
        metre = 1 / units.metres_of(tiles.root)
        return writing.painted((yield from sliced(colouring, shown, texels, tiles.baked, metre)))
    pixels = yield from texturing.baking_ground(shop, tiles, texels)
    return writing.ground_finish(texturing.jpeg(shop, pixels))


def _texturing(
    shop: Workshop, nodes: Sequence[Node], metre: float, texels: int
) -> Steps[list[Node]]:
    """Give the surfaces textures that repeat, which keeps a road's markings sharp."""
    size, textured = texturing.SWATCH * metre, []
    texels = min(texels, texturing.SWATCH_TEXELS)
    for done, node in enumerate(nodes):
        parts = []
        for part, on_plan in (each for whole in node.parts for each in _by_uvs(whole)):
            yield Stage("Baking the surfaces", done / len(nodes))
            if material := _material_of(shop, part.finish, metre):
                pixels = texturing.swatch_of(shop, material, size, texels, on_plan=on_plan)
                texture = texturing.jpeg(shop, pixels)
                name = part.finish.name + " Area" * on_plan
                finish = Finish(name, (1, 1, 1), part.finish.roughness, texture, repeats=True)
                part = part._replace(uvs=part.uvs / size + 0.5, finish=finish)
            parts.append(part)
        textured.append(Node(node.name, parts))
    return textured


def _by_uvs(part: Part) -> Iterator[tuple[Part, bool]]:
    """Its corridors, and then its areas, whose UVs are their place on the plan."""
    same: Flags = np.isclose(part.uvs, part.positions[:, :2], rtol=1e-5).all(axis=1)
    is_area = same[part.triangles].all(axis=1)
    for on_plan in False, True:
        used, triangles = np.unique(part.triangles[is_area == on_plan], return_inverse=True)
        if len(used):
            own = part.positions[used], part.normals[used], part.uvs[used]
            yield Part(*own, triangles.reshape(-1, 3), part.finish), on_plan


def _material_of(shop: Workshop, finish: Finish, metre: float) -> Material | None:
    """A terrain with no surfaces gets those that they would have."""
    for kind, look in LOOKS.items():
        if finish == Finish(*look):
            before = len(bpy.data.materials)
            material = default_material(kind, metre)
            return shop.own(material) if len(bpy.data.materials) > before else material
    return next((it for it in bpy.data.materials if models.finish_of(it) == finish), None)
