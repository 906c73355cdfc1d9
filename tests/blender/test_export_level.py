"""Export Level, read back by each engine's formulas and by Khronos's validator."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, seams
from support.blender import grid_tiles, select, world
from support.engines import ENGINES, read_glb, read_holes
from support.files import contents
from support.levels import hillside, pad, river, road
from support.operators import ops
from support.options import kind_of

_VALIDATE = """
require("gltf-validator").validateBytes(new Uint8Array(require("fs").readFileSync(process.argv[1])))
    .then(report => console.log(JSON.stringify(report.issues)))
"""


def level(origin=(-30.0, 12.0), unit=1.0, adopt=False):
    """200 m to the east and 140 m to the north. A `unit` is so many metres."""
    bpy.context.scene.unit_settings.scale_length = unit
    field = hillside(0.15)
    ground = ew.Heightfield(field.heights[:71] / unit, 2 / unit, np.divide(origin, unit))
    terrain = ew.Terrain.adopt(grid_tiles(ground)) if adopt else ew.Terrain.create(ground)
    edits = [
        river(np.add([(185, 130), (180, 10)], origin)),
        pad(np.add(box(20, 95, 50, 120), origin), paint="yard"),
        road(np.add([(15, 30), (70, 45), (150, 90)], origin), road_type=""),
    ]
    for edit in edits:
        lengths = {k: v / unit for k, v in edit.options.items() if v and kind_of(k) == "length"}
        terrain.add_edit(type(edit)(edit.lines[0] / unit, **edit.options | lengths))
    return terrain


def assert_road_on_ground(folder, export, preset):
    facts = json.loads((folder / "level.json").read_text())
    field, layers, imported = ENGINES[preset](folder, export.settings, facts["layers"])
    corners, normals = (imported(each) for each in read_glb(folder / "surfaces.glb")["Road"])
    points = np.concatenate([corners.mean(axis=1), corners.reshape(-1, 3)])
    above = points[:, 2] - field.height_at(points[:, :2])
    assert above.min() > 0 and np.median(above) < 0.4  # it lies over a trough
    assert normals[..., 2].min() > 0.9
    assert (layers.sum(axis=2) == 255).all()
    cell = np.divide(field.grid.bounds.size, np.subtract(layers.shape[1::-1], 1))
    paint = replace(field, heights=layers[..., 3], cell_size=cell)
    assert paint.height_at(corners.mean(axis=1)[:, :2]).min() > 100  # half, at the very edge
    assert paint.heights.sum() / 255 * cell.prod() == pytest.approx(149 * 8 + 50, rel=0.02)
    (spline,) = facts["roads"]
    line = [[point[axis] for axis in "xyz"] for point in spline["points"]]
    line = np.divide(line, 100) if preset == "unreal" else np.take(line, [0, 2, 1], axis=1)
    assert shapely.distance(shapely.LineString(line), shapely.points(points)).max() < 4.05
    return points


@pytest.mark.parametrize("preset", ENGINES)
def test_the_road_lies_on_the_ground_and_on_its_paint(tmp_path, preset):
    terrain, objects = level(), len(bpy.data.objects)
    export = terrain.export_level(tmp_path / "level", preset=preset)
    points = assert_road_on_ground(tmp_path / "level", export, preset)
    assert len(bpy.data.objects) == objects and all(path.is_file() for path in export.paths)
    # The road's east end is its north end too: no mirror image, and in Blender's place.
    wanted = {"unreal": (120, -102), "unity": (120, 102), "godot": (150, 50)}[preset]
    assert points[points[:, 0].argmax(), :2] == pytest.approx(wanted, abs=4.1)
    assert (tmp_path / "level/settings.txt").read_text("utf-8").startswith(str(export))
    facts = json.loads((tmp_path / "level/level.json").read_text())
    names = [facts[kind][0]["name"] for kind in ("rivers", "pads", "roads")]
    assert names == [edit.curve.name for edit in terrain.edits]
    axes = "".join(name[-1] for name in export.settings if name[-2] == " ")
    assert axes == ("" if preset == "godot" else "XYZXYZ")


@pytest.mark.parametrize(
    ("preset", "given"),
    [
        ("unreal", {"origin": (500_000.0, 5_200_000.0)}),
        ("unity", {"unit": 0.01}),
        ("godot", {"adopt": True}),
    ],
)
def test_so_it_does_far_out_on_a_map_in_other_units_and_on_adopted_meshes(tmp_path, preset, given):
    terrain = level(**given)
    terrain.add_surfaces()
    points = assert_road_on_ground(tmp_path, terrain.export_level(tmp_path, preset=preset), preset)
    assert np.abs(points).max() < 2000


def test_surfaces_go_as_the_user_has_them(tmp_path):
    terrain = level()
    terrain.add_surfaces()
    roads = next(obj for obj in bpy.data.objects if obj.name.endswith("Roads"))
    roads.data.materials[0] = bpy.data.materials.new("Cobbles")
    terrain.export_level(tmp_path, preset="godot")
    before = read_glb(tmp_path / "surfaces.glb")["Cobbles"][0]
    roads.modifiers.new("Up", "DISPLACE").direction = "Z"
    terrain.export_level(tmp_path, preset="godot")
    after = read_glb(tmp_path / "surfaces.glb")["Cobbles"][0]
    np.testing.assert_allclose(after - before, np.broadcast_to((0, 0.5, 0), after.shape), atol=1e-4)
    facing = np.cross(after[:, 1] - after[:, 0], after[:, 2] - after[:, 0])
    assert facing[:, 1].min() > -1e-6


@pytest.mark.skipif(
    not (shutil.which("node") and "GLTF_VALIDATOR" in os.environ),
    reason="Set GLTF_VALIDATOR to a folder in which `npm install gltf-validator` has been run",
)
def test_khronos_finds_no_fault(tmp_path):
    level().export_level(tmp_path, preset="unity")
    command = ["node", "-e", _VALIDATE, str(tmp_path / "surfaces.glb")]
    issues = json.loads(subprocess.check_output(command, cwd=os.environ["GLTF_VALIDATOR"]))
    assert (issues["numErrors"], issues["numWarnings"]) == (0, 0), issues["messages"]


def test_another_export_clears_what_it_wrote_and_never_the_users_files(tmp_path):
    terrain = level()
    terrain.export_level(tmp_path, preset="unreal")
    (tmp_path / "layer_cut.png").write_bytes(b"painted over")
    before = contents(tmp_path)
    with pytest.raises(ew.EarthworksError, match=r"layer_cut\.png.*has been changed"):
        terrain.export_level(tmp_path, preset="unreal")
    assert contents(tmp_path) == before
    for edit in terrain.edits:
        edit.mute = True
    assert "Left layer_cut.png" in str(terrain.export_level(tmp_path, preset="unity"))
    listed = json.loads((tmp_path / "level.json").read_text())["sha256"]
    others = {path.name for path in tmp_path.iterdir()} - listed.keys()
    assert others == {"heights.raw.json", "layer_cut.png", "level.json"}
    assert "import_unreal.py" not in listed and "surfaces.glb" not in listed


@pytest.mark.parametrize("exported", [False, True])
def test_a_heightmap_of_the_users_own_is_never_replaced(tmp_path, exported):
    terrain = level()
    if exported:
        terrain.export_level(tmp_path, preset="unreal")
    ew.write_heightmap(terrain.heightfield(graded=False), tmp_path / "heights.png")
    before = contents(tmp_path)
    with pytest.raises(ew.EarthworksError, match=r"heights\.png.*would replace"):
        terrain.export_level(tmp_path, preset="unreal")
    assert contents(tmp_path) == before


def test_only_the_heights_that_the_manifest_lists_are_cleared_away(tmp_path):
    terrain = level()
    terrain.export_level(tmp_path, preset="unreal")
    ew.write_heightmap(terrain.heightfield(), tmp_path / "heights.exr")
    terrain.export_level(tmp_path, preset="unity")
    assert {path.suffixes[0] for path in tmp_path.glob("heights.*")} == {".exr", ".raw"}


def test_a_cancelled_export_leaves_nothing(tmp_path):
    job = seams.level_export(level(), tmp_path / "level", "unreal")
    assert any(stage.name == "Writing surfaces.glb" for stage in seams.stages_of(job))
    job.close()
    assert not list(tmp_path.iterdir())


def test_terrain3d_gets_the_true_size_in_cells_that_it_takes(tmp_path):
    select(ew.Terrain.create(ew.Heightfield(np.eye(41), 0.1)).root)
    ops.export_level(directory=str(tmp_path), preset="GODOT")
    facts = json.loads((tmp_path / "level.json").read_text())
    field, *_ = ENGINES["godot"](tmp_path, facts["settings"], facts["layers"])
    assert field.cell_size == (0.25, 0.25) and (~read_holes(tmp_path, "godot")).sum() == 16 * 16


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("level", {"preset": None}, "preset must be one of"),
        ("level", {"preset": "cryengine"}, "preset must be one of"),
        ("level", {"preset": "godot", "cell_size": 90}, "at least 2"),
        ("no/level", {"preset": "unity"}, "folder above it"),
        ("level.json", {"preset": "unity"}, "no folder"),
        (".", {"preset": "unity"}, "did not write"),
    ],
)
def test_refusals_write_nothing(tmp_path, name, given, cause):
    (tmp_path / "level.json").write_text('{"mine": 1}')
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.Terrain.create(ew.Heightfield(np.eye(9))).export_level(tmp_path / name, **given)
    assert [path.name for path in tmp_path.iterdir()] == ["level.json"]


def test_a_heightmap_keeps_under_the_road_on_the_engines_own_cells(tmp_path, capfd):
    terrain = level(origin=(0.0, 0.0))
    paving = world(terrain.add_surfaces()["roads"])
    path = tmp_path / "map.raw"
    ops.export_heightmap(filepath=str(path), preset="UNITY", cell_size=10.0, masks=True)
    field, told = ew.read_heightmap(path), capfd.readouterr().out
    needed = terrain.edits[-1].width / 2 + terrain.edits[-1].margin
    assert field.cell_size[0] < 10 and f"Cells of {needed:g} m would" in told
    assert (paving[:, 2] - field.height_at(paving)).min() > 0.01
