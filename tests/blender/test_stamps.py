"""Stamps in Blender: adding, moving, swapping and lifting them, and keeping them in the file."""

import math

import bpy
import numpy as np
import pytest
from PIL import Image

import earthworks as ew
from support import box, positions, seams
from support.blender import (
    assert_shows,
    curve,
    grid_mesh,
    in_new_process,
    live,
    push_idle_steps,
    push_undo,
    save,
    select,
)
from support.operators import ops

GROUND = ew.Heightfield(np.full((65, 65), 20.0), 4.0, (-128, -128))
X, Y = positions(GROUND)
_V, _U = np.mgrid[-1:1:41j, -1:1:41j]
#: A hill with a level border and no symmetry, and a slope whose border is high.
HILL = np.maximum(1 - (2 * _U - 0.7) ** 2 - (3 * _V - 1) ** 2, 0) ** 2
SLOPE = _U + 2 * _V


@pytest.fixture
def terrain():
    return ew.Terrain.create(GROUND)


def write(heights, path, **more):
    """Without its sidecar, an .exr has no scale."""
    ew.write_heightmap(ew.Heightfield(heights, **more), path)
    for sidecar in path.parent.glob("*.json"):
        sidecar.unlink()
    return str(path)


def add(terrain, tmp_path, heights=HILL, **given):
    """The file is gone as soon as it has been read."""
    path = write(heights, tmp_path / "hill.exr")
    assert ops.add_stamp(filepath=path, **{"size": 160, "offset": 30} | given) == {"FINISHED"}
    (tmp_path / "hill.exr").unlink()
    return next(each for each in terrain.edits if each.curve == bpy.context.object)


def rise(terrain):
    live()
    field = terrain.heightfield()
    assert_shows(terrain, field)
    return field.heights - GROUND.heights


def count_stored():
    return sum(
        each.name.startswith(".Earthworks Stamp") for each in bpy.data.palettes if each.users
    )


def test_it_lands_at_the_cursor_on_the_ground_and_beneath_what_is_built(terrain, tmp_path):
    pad = terrain.add_edit(ew.Area(box(90, 90, 110, 110, 22.0)))
    bpy.context.scene.cursor.location = -40, 20, 0
    ops.add_stamp(filepath=write(HILL[5:36], tmp_path / "Old Hill.exr"))
    edit = terrain.edits[0]
    assert (edit.curve.name, terrain.edits[1]) == ("Old Hill", pad)
    assert edit.curve.location[:] == pytest.approx((-40, 20, 20))
    assert edit.curve.dimensions[:] == pytest.approx((100, 75, 0))
    assert 5 < edit.offset < 20
    assert rise(terrain).max() == pytest.approx(edit.offset, rel=0.05)
    assert seams.options_shown(edit.curve)[1][:2] == ["stamp", "offset"]


@pytest.mark.parametrize("unit", [1.0, 0.5])
def test_a_survey_keeps_its_true_size_and_height(unit, terrain, tmp_path):
    bpy.context.scene.unit_settings.scale_length = unit
    ops.add_stamp(filepath=write(900 + 7 * HILL, tmp_path / "survey.tif", cell_size=2.0))
    (edit,) = terrain.edits
    assert edit.curve.dimensions.x == pytest.approx(80 / unit)
    assert edit.offset == pytest.approx(7 * HILL.max() / unit, rel=1e-4)


def test_heights_that_are_stored_as_colours_need_their_encoding(terrain, tmp_path):
    code = np.round(32768 + 1000 * HILL[::-1]).astype(int)
    path = tmp_path / "tile.png"
    Image.fromarray(np.dstack([code // 256, code % 256, 0 * code]).astype(np.uint8)).save(path)
    ops.add_stamp(filepath=str(path), encoding="TERRARIUM", size=160, offset=30)
    np.testing.assert_allclose(rise(terrain)[12:53, 12:53], 30 * HILL, atol=1.0)


def test_a_piece_of_landscape_is_round_and_lies_about_the_ground(terrain, tmp_path):
    add(terrain, tmp_path, SLOPE)
    found = rise(terrain)
    assert not found[np.hypot(X, Y) > 81].any()
    assert found.max() == pytest.approx(-found.min(), abs=0.01)
    assert found.max() > 4


@pytest.mark.parametrize(
    ("turn", "scale", "expected"),
    [
        ((0, 0, math.pi / 2), (1, 1, 1), lambda before: np.rot90(before, -1)),
        ((0, 0, 0), (-1, 1, 1), np.fliplr),
        ((math.pi, 0, 0), (1, 1, 1), np.flipud),
        ((0, 0, math.pi / 2), (1, -1, 1), np.transpose),
    ],
)
def test_it_turns_and_mirrors_with_its_curve(turn, scale, expected, terrain, tmp_path):
    edit = add(terrain, tmp_path)
    wanted = expected(rise(terrain))
    edit.curve.rotation_euler, edit.curve.scale = turn, scale
    np.testing.assert_allclose(rise(terrain), wanted, atol=0.01)
    bpy.ops.object.transform_apply()
    np.testing.assert_allclose(rise(terrain), wanted, atol=0.01)
    ops.export_edits(filepath=str(tmp_path / "edits.geojson"))
    again = GROUND.apply(ew.read_edits(tmp_path / "edits.geojson", GROUND))
    np.testing.assert_allclose(again.heights - 20, wanted, atol=0.01)


def test_it_is_moved_scaled_and_raised(terrain, tmp_path):
    edit = add(terrain, tmp_path)
    edit.curve.location.x, edit.curve.scale.y, edit.offset = 16, 0.5, 12.0
    wanted = ew.Area(box(-64, -40, 96, 40), stamp=HILL, offset=12.0, stamp_fade=edit.stamp_fade)
    np.testing.assert_allclose(rise(terrain), GROUND.apply(wanted).heights - 20, atol=0.01)


@pytest.mark.parametrize("scale", [(0.5, 0.5, 0.5), (1, 1, 2), (0.5, 0.5, 1), (1, 1, -3)])
def test_its_height_scales_with_its_curve_and_outlasts_apply_scale(scale, terrain, tmp_path):
    edit, half = add(terrain, tmp_path), 80 * scale[0]
    edit.curve.scale = scale
    options = {"stamp": HILL, "offset": 30.0 * abs(scale[2]), "stamp_fade": edit.stamp_fade}
    wanted = GROUND.apply(ew.Area(box(-half, -half, half, half), **options)).heights - 20
    np.testing.assert_allclose(rise(terrain), wanted, atol=0.01)
    bpy.ops.object.transform_apply()
    np.testing.assert_allclose(rise(terrain), wanted, atol=0.01)
    ops.export_edits(filepath=str(tmp_path / "edits.geojson"))
    assert ew.read_edits(tmp_path / "edits.geojson", GROUND)[0].offset == options["offset"]


@pytest.mark.parametrize("at_once", [True, False])
def test_a_curve_that_was_scaled_before_it_got_a_stamp_has_its_offset(at_once, terrain):
    obj, options = curve(box(-1, -1, 1, 1, 0)), {"stamp": HILL, "offset": 30.0}
    obj.scale = 80, 80, 80
    edit = terrain.add_edit(obj, target="relative", **options if at_once else {})
    if not at_once:
        obj.scale.z = 7
        live()
        edit.stamp, edit.offset = options.values()
    assert rise(terrain).max() == pytest.approx(30, abs=0.5)


def test_resizing_a_terrain_scales_a_stamp_once(tmp_path):
    terrain = ew.Terrain.create(ew.Heightfield(20 + X / 128, 4.0, (-128, -128)))
    add(terrain, tmp_path)
    ops.resize(size=(512, 512), lowest=0, highest=6)
    moved = terrain.heightfield().heights - terrain.heightfield(graded=False).heights
    assert moved.max() == pytest.approx(60, abs=1)


def test_a_swap_keeps_the_place_and_the_height_and_can_be_undone(terrain, tmp_path):
    edit = add(terrain, tmp_path)
    before = rise(terrain)
    push_idle_steps()
    ops.swap_stamp(filepath=write(HILL[::-1], tmp_path / "other.exr"))
    push_undo()
    for _ in range(2):
        assert edit.curve.name == "other"
        np.testing.assert_allclose(rise(terrain), before[::-1], atol=0.01)
        bpy.ops.ed.undo()
        np.testing.assert_allclose(rise(terrain), before, atol=0.01)
        bpy.ops.ed.redo()
    edit.stamp = None
    assert count_stored() == 0


def test_a_bad_file_or_an_open_line_is_refused_and_changes_nothing(terrain, tmp_path):
    (tmp_path / "torn.png").write_bytes(b"\x89PNG")
    with pytest.raises(RuntimeError, match=r"torn\.png"):
        ops.add_stamp(filepath=str(tmp_path / "torn.png"))
    line = terrain.add_edit(curve([(0, 0, 20), (50, 0, 20)], closed=False), width=5.0)
    select(line.curve)
    with pytest.raises(RuntimeError, match="no closed outline"):
        ops.swap_stamp(filepath=write(HILL, tmp_path / "hill.exr"))
    with pytest.raises(RuntimeError, match="no closed outline"):
        ops.lift_stamp()
    with pytest.raises(ew.EarthworksError, match="no closed outline"):
        terrain.lift_stamp(terrain.root)
    assert (terrain.edits, count_stored()) == ([line], 0)


def test_copies_share_one_stamp_which_is_appended_and_baked_with_no_file(terrain, tmp_path):
    first = add(terrain, tmp_path)
    bpy.ops.object.duplicate()
    bpy.context.object.location.x = -40
    terrain.add_edit(curve(box(-90, -90, 0, 0, 0)), stamp=first.stamp, offset=8.0)
    assert (len(terrain.edits), count_stored()) == (3, 1)
    np.save(tmp_path / "live.npy", rise(terrain))
    save(tmp_path / "live.blend")
    terrain.add_edit(ew.Area(box(90, 90, 110, 110, 22.0), wall_height=3.0))  # so that it freezes
    terrain.bake()
    np.save(tmp_path / "baked.npy", rise(terrain))
    save(tmp_path / "baked.blend")
    script = """
        import sys, bpy, numpy as np, earthworks as ew
        ew.register()
        for name in "live", "baked":
            bpy.ops.wm.read_homefile(use_empty=True)
            with bpy.data.libraries.load(f"{sys.argv[1]}/{name}.blend") as (_, wanted):
                wanted.objects = ["Terrain"]
            for obj in bpy.data.objects:
                bpy.context.scene.collection.objects.link(obj)
            found = ew.Terrain.of(bpy.data.objects["Terrain"]).heightfield().heights - 20
            print("Off by", np.abs(found - np.load(f"{sys.argv[1]}/{name}.npy")).max().round(3))
            print("Stored", sum("Stamp" in each.name for each in bpy.data.palettes))
    """
    assert in_new_process(script, tmp_path).count("Off by 0.0\nStored 1\n") == 2


def test_a_frozen_stamp_mirrors_with_its_ground(tmp_path):
    mesh = grid_mesh(GROUND)
    terrain = ew.Terrain.adopt(mesh)
    add(terrain, tmp_path).curve.rotation_euler.z = 0.5
    terrain.add_edit(ew.Area(box(90, 90, 110, 110, 22.0), wall_height=3.0))
    terrain.bake()
    places = np.array([(10.0, 36.0), (24.0, 40.0), (4.0, 48.0)])
    before = terrain.height_at(places)
    mesh.scale.x = -1
    live()
    assert before.min() > 30
    np.testing.assert_allclose(terrain.height_at(places * (-1, 1)), before, atol=1.0)


def test_a_saved_preset_has_its_stamp_until_the_last_is_removed(terrain, tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path / "scripts"))
    (tmp_path / "scripts").mkdir()
    add(terrain, tmp_path)
    wanted = rise(terrain)
    for name in "One", "Two":
        ops.save_preset(name=name)
    ops.remove_preset(name="One")
    bpy.ops.wm.read_homefile(use_empty=True)
    terrain = ew.Terrain.create(GROUND)
    select(terrain.add_edit(curve(box(-80, -80, 80, 80, 20))).curve)
    ops.load_preset(name="Two")
    np.testing.assert_allclose(rise(terrain), wanted, atol=0.01)
    ops.remove_preset(name="Two")
    assert not list((tmp_path / "scripts").rglob("*.*"))
    folder = tmp_path / "scripts" / "presets" / "earthworks"
    (folder / "Typed.json").write_text('{"stamp": "mine.exr"}')
    (folder / "mine.exr").touch()
    ops.remove_preset(name="Typed")
    assert [each.name for each in folder.iterdir()] == ["mine.exr"]


def test_what_is_lifted_lands_beside_its_outline(terrain):
    terrain.add_edit(ew.Area(box(-120, -40, -40, 40), stamp=HILL, offset=15.0))
    before = rise(terrain)
    select(outline := curve(box(-120, -40, -40, 40, 0), name="Knoll"))
    assert terrain.lift_stamp(outline).offset == pytest.approx(before.max(), abs=0.01)
    assert ops.lift_stamp() == {"FINISHED"}
    assert bpy.context.object.name == "Knoll Lifted"
    np.testing.assert_allclose(rise(terrain), before + np.roll(before, 20, axis=1), atol=0.1)
