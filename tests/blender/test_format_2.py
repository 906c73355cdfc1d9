"""Every release must open the files of format 2 whole, and with their heights.

`format_2/scene.blend` was saved by Blender 4.2. Its terrain "Coast" is on a map, and has every kind
of edit, hand work, paint rules, the material and the surfaces. "Baked" is an adopted mesh with a
frozen stamp and a frozen pad. The other files are the coast's edits, its heights, its stamp's
preset and a part of its export for Unreal.

Never make them again: a new format gets files of its own.
"""

import shutil

import bpy
import numpy as np
import pytest
from PIL import Image

import earthworks as ew
from support import ROOT, box, hills
from support.blender import assert_shows, curve, live, local, select

FORMAT_2 = ROOT / "tests" / "fixtures" / "format_2"
STACK = [
    "Sea",
    "Knoll",
    "Mountain",
    "Cliff",
    "Terraces",
    "Lake",
    "River",
    "Tributary",
    "Road",
    "Pad",
]
PAINT = [
    {"colour": (1, 1, 0.5), "min_height": 40, "max_slope": 40},
    {"min_slope": 35},
]
_Y, _X = np.mgrid[0:321:5.0, 0:321:5.0]
HEIGHTS = 0.16 * (_Y - 50) + 3 * np.sin(_X / 37)
HEIGHTS -= 9 * np.exp(-((_X - 50) ** 2 + (_Y - 150) ** 2) / 700)
HEIGHTS[-1, 0] += 2  # by hand
_V, _U = np.mgrid[-1:1:17j, -1:1:17j]
KNOLL = np.maximum(1 - (2 * _U - 0.5) ** 2 - (2 * _V) ** 2, 0) ** 2


def bring(name, how="opened"):
    path = str(FORMAT_2 / "scene.blend")
    if how == "opened":
        bpy.ops.wm.open_mainfile(filepath=path)
    else:
        with bpy.data.libraries.load(path) as (_, got):
            got.objects = [name]
        for obj in bpy.data.objects:
            bpy.context.scene.collection.objects.link(obj)
    return ew.Terrain.of(bpy.data.objects[name])


def assert_as_released(graded):
    released = ew.read_heightmap(FORMAT_2 / "graded.png")
    np.testing.assert_allclose(graded.heights, released.heights, atol=0.02)
    assert graded.map_position.crs == released.map_position.crs == "EPSG:32632"
    assert graded.map_position.transform == pytest.approx(released.map_position.transform)


@pytest.mark.parametrize("how", ["opened", "appended"])
def test_a_level_comes_whole_and_stays_live(how):
    terrain = bring("Coast", how)
    assert [(edit.curve.name, edit.error) for edit in terrain.edits] == [(it, None) for it in STACK]
    ground = terrain.heightfield(graded=False)
    np.testing.assert_allclose(ground.heights, HEIGHTS, atol=1e-4)
    np.testing.assert_allclose(terrain.edits[STACK.index("Knoll")].stamp.heights, KNOLL, atol=1e-6)
    assert [layer.options for layer in terrain.paint] == PAINT
    assert_as_released(terrain.heightfield())
    meshes = [terrain.surfaces[kind] for kind in ("roads", "water", "walls")]
    assert all(len(local(obj)) for obj in meshes)
    for edit in terrain.edits:
        edit.mute = True
    live()
    assert_shows(terrain, ground)
    assert not any(len(local(obj)) for obj in meshes)


def test_a_level_is_painted_as_it_was_exported():
    paths = (FORMAT_2 / "level").glob("layer_*.png")
    wanted = {it.stem.removeprefix("layer_"): np.asarray(Image.open(it))[::-1] for it in paths}
    found = bring("Coast").layers(cell_size=320 / (len(wanted["ground"]) - 1))
    assert found.keys() == wanted.keys()
    for name, layer in found.items():
        np.testing.assert_allclose(layer.heights, wanted[name] / 255, atol=0.02, err_msg=name)


@pytest.mark.parametrize("how", ["opened", "appended"])
def test_a_bake_keeps_its_stamp_and_its_pad(how):
    terrain = bring("Baked", how)
    # The stamp's top and its foot, the pad and plain ground, on a slope of a tenth.
    found = terrain.height_at([(516, 28), (516, 18), (532, 5), (538, 38)])
    assert found == pytest.approx([1.6 + 5, 1.6, 7, 3.8], abs=0.01)
    assert not terrain.edits and len(local(terrain.surfaces["walls"]))


def test_an_edits_file_brings_its_stamp_and_its_paint():
    position = ew.read_heightmap(FORMAT_2 / "graded.png").map_position
    ground, path = ew.Heightfield(HEIGHTS, 5.0, map_position=position), FORMAT_2 / "edits.geojson"
    assert_as_released(ground.apply(ew.read_edits(path, ground)))
    assert [layer.options for layer in ew.read_paint(path)] == PAINT


def test_a_saved_preset_brings_its_stamp(tmp_path, monkeypatch):
    shutil.copytree(FORMAT_2 / "preset", tmp_path / "presets" / "earthworks")
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path))
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((17, 17)), 5.0))
    select(terrain.add_edit(curve(box(0, 0, 80, 80, 0))).curve)
    bpy.ops.earthworks.load_preset(name="Knoll")
    np.testing.assert_allclose(terrain.heightfield().heights, 15 * KNOLL, atol=0.1)


def test_an_exported_level_can_be_read_and_exported_over(tmp_path):
    folder = shutil.copytree(FORMAT_2 / "level", tmp_path / "level")
    path = folder / "heights.png"
    assert ew.read_heightmap(path).height_at([(0, 320)]) == pytest.approx(HEIGHTS[-1, 0], abs=0.01)
    ew.write_level(ground := hills((33, 33), 2.0), folder, preset="unreal")
    assert ew.read_heightmap(path).heights.max() == pytest.approx(ground.heights.max(), abs=0.1)
