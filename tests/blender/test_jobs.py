"""Esc closes a job between two steps, and must leave everything as it was."""

from itertools import count

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import hills, seams
from support.blender import assert_shows, attribute, live, terrain_of
from support.files import contents, feature, geojson

KINDS = "created", "adopted", "levels"


def square(x, y, side=12):
    return [(x, y), (x + side, y), (x + side, y + side), (x, y + side)]


def graded(kind):
    _, terrain = terrain_of(kind)
    terrain.add_edit(ew.Area(square(50, 40, 30), height=3, blend_width=9, mask="yard"))
    terrain.add_edit(ew.Corridor([(5, 20), (140, 100)], width=8, target="follow"))
    terrain.update()
    live()
    return terrain


def everything(terrain, folder):
    data, settings = bpy.data, terrain.root.earthworks_terrain
    kinds = data.objects, data.meshes, data.curves, data.collections, data.materials, data.palettes
    return {
        "blocks": [[(block.session_uid, block.name) for block in kind] for kind in kinds],
        "stack": ([member.object for member in settings.stack], settings.active),
        "meshes": {
            (tile.name, tile.data.name, each.name): attribute(tile.data, each.name).tobytes()
            for tile in terrain.tiles
            for each in tile.data.attributes
            if each.data_type in ("FLOAT", "FLOAT_VECTOR")
        },
        "ground": [np.array(palette.get("heights", ())).tobytes() for palette in data.palettes],
        "files": contents(folder),
    }


def stages_at_which_it_cancels(start, terrain, folder):
    """Close a job after its first step, its second and so on, until one gets to its end."""
    before, stages = everything(terrain, folder), []
    for steps in count(1):
        job = start()
        taken = [stage for _, stage in zip(range(steps), seams.stages_of(job), strict=False)]
        if len(taken) < steps or taken[-1].committed:
            seams.finish(job)
            break
        job.close()
        live()
        assert everything(terrain, folder) == before, taken[-1]
        stages.append(taken[-1].name)
    assert everything(terrain, folder) != before
    return set(stages)


@pytest.mark.parametrize("kind", KINDS)
def test_bake(kind, tmp_path):
    terrain = graded(kind)
    wanted = terrain.heightfield()
    stages = stages_at_which_it_cancels(lambda: seams.job("bake", terrain), terrain, tmp_path)
    assert "Baking" in stages and not terrain.edits
    assert_shows(terrain, wanted)
    assert all("yard" in tile.data.attributes for tile in terrain.tiles)


@pytest.mark.parametrize("kind", KINDS[:2])
def test_resample(kind, tmp_path):
    terrain = graded(kind)
    stages = stages_at_which_it_cancels(
        lambda: seams.job("resample", terrain, (1.0, 2.0), None), terrain, tmp_path
    )
    assert stages >= {"Making tiles", "Shading tiles"}
    assert terrain.heightfield().cell_size == (1.0, 2.0)
    assert_shows(terrain, terrain.heightfield())
    assert len(bpy.data.palettes) == 1 and all(mesh.users for mesh in bpy.data.meshes)


def test_import_heightmap(tmp_path):
    terrain, path, ground = graded("created"), tmp_path / "hills.tif", hills((33, 200))
    ew.write_heightmap(ground, path)
    options = {"crop": None, "downsample": 1, "fill_voids": True}
    stages = stages_at_which_it_cancels(
        lambda: seams.job("import_heightmap", terrain, path, **options),
        terrain,
        tmp_path,
    )
    assert stages >= {"Reading", "Making tiles", "Shading tiles"}
    new = ew.Terrain.of(bpy.data.objects["hills"])
    np.testing.assert_array_equal(new.heightfield().heights, ground.heights)
    assert_shows(new, new.heightfield())


def _yards(folder, side=12):
    rings = (square(x, 70, side) for x in (10, 60, 120))
    yards = (feature("Polygon", [[*ring, ring[0]]]) for ring in rings)
    return geojson(folder / "yards.geojson", *yards)


@pytest.mark.parametrize("kind", KINDS[:2])
def test_import_edits(kind, tmp_path):
    terrain, path = graded(kind), _yards(tmp_path)
    stages = stages_at_which_it_cancels(
        lambda: seams.job("import_edits", terrain, path, surfaces=kind == "created"),
        terrain,
        tmp_path,
    )
    assert stages == {"Reading", "Levelling water", "Making curves", "Grading"}
    assert len(terrain.edits) == 5


def test_tiles_that_show_imported_edits_already_go_back(tmp_path):
    terrain, path = ew.Terrain.create(hills((513, 1025), 0.15)), _yards(tmp_path)
    terrain.add_edit(ew.Area(square(5, 5), height=3))
    terrain.update()
    before = everything(terrain, tmp_path)
    job = seams.job("import_edits", terrain, path, defaults={"blend_width": 90})
    tiles = terrain.tiles[0], terrain.tiles[-1]
    was = [attribute(tile.data, "position") for tile in tiles]
    for _ in seams.stages_of(job):
        if not all(map(np.array_equal, was, (attribute(t.data, "position") for t in tiles))):
            break
    job.close()
    assert everything(terrain, tmp_path) == before


@pytest.mark.parametrize(
    ("name", "layout"),
    [("a.png", {"preset": "unreal"}), ("a.tif", {"tile_size": 80}), ("a.exr", {}), ("a.asc", {})],
)
def test_export_heightmap(name, layout, tmp_path):
    terrain = graded("created")

    def start():
        return seams.job("export_heightmap", terrain, tmp_path / name, 6.0, masks=True, **layout)

    seams.finish(start())
    terrain.remove_edit(terrain.edits[1])
    terrain.update()
    stages = stages_at_which_it_cancels(start, terrain, tmp_path)
    assert f"Writing {name}" in stages and len(stages) > 3


@pytest.mark.parametrize(
    ("export", "name"),
    [("export_edits", "a.geojson"), ("export_report", "a.csv")],
)
def test_other_exports(export, name, tmp_path):
    terrain, path = graded("created"), tmp_path / name
    path.write_text("an older file")
    assert stages_at_which_it_cancels(lambda: seams.job(export, terrain, path), terrain, tmp_path)
