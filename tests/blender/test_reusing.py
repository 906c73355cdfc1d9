"""Saved presets and Copy to Selected, judged by the ground that they give."""

import errno

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import ground_from, seams
from support.blender import curve, select

ops = bpy.ops.earthworks
LINE = np.array([(10.0, 20, 0), (50, 30, 0)])
TRACK = {"width": 5.0, "max_grade": 0.05, "bank_shape": "ditch", "paint": 'grit "0/32"'}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BLENDER_USER_SCRIPTS", str(tmp_path))
    return tmp_path / "presets" / "earthworks"


def one_line(scale=1.0, cell=1.0, **options):
    ground = ground_from(lambda x, y: x / 5 + y / 3, 60, cell)
    terrain = ew.Terrain.create(ew.Heightfield(ground.heights * scale, cell * scale))
    edit = terrain.add_edit(curve(LINE * scale, closed=False), **options)
    select(edit.curve)
    return terrain, edit


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


@pytest.mark.parametrize("metres", [1.0, 0.01])
def test_a_saved_preset_gives_the_same_ground_in_another_file_of_any_unit(metres):
    wanted = one_line(preset="road", **TRACK)[0].heightfield().heights
    ops.save_preset(name="Track")
    new_file()
    bpy.context.scene.unit_settings.scale_length = metres
    terrain, edit = one_line(1 / metres, preset="river")
    ops.load_preset(name="Track")
    np.testing.assert_allclose(terrain.heightfield().heights * metres, wanted, atol=0.01)
    assert edit.paint == TRACK["paint"]


def test_an_old_preset_whose_margin_went_by_the_cells_has_none(folder):
    folder.mkdir(parents=True)
    (folder / "Lane.json").write_text('{"width": 3.0, "margin": null}', encoding="utf-8")
    _, edit = one_line(margin=2.0)
    ops.load_preset(name="Lane")
    assert (edit.width, edit.margin) == (3, 0)


@pytest.mark.parametrize("name", ["Lane 3.5 m, 8%", "../A/B\\C", 'it\'s "x"', "林道_1", "%41"])
def test_a_name_comes_back_as_it_was_typed(name, folder, tmp_path):
    one_line()
    ops.save_preset(name=name)
    assert seams.presets_listed() == [name]
    assert [path.parent for path in tmp_path.rglob("*.json")] == [folder]
    ops.load_preset(name=name)
    ops.remove_preset(name=name)
    assert not list(folder.iterdir())


def test_no_preset_is_overwritten_and_a_damaged_one_changes_nothing(folder):
    _, edit = one_line(width=5.0)
    ops.save_preset(name="Lane")
    edit.width = 7.0
    for name, cause in ("Lane", "Remove it"), (" ", "needs a name"):
        with pytest.raises(RuntimeError, match=cause):
            ops.save_preset(name=name)
    for text, cause in ("{", "JSON"), ("[]", "no options"), ('{"width": -1}', "negative"):
        (folder / "Bad.json").write_text(text)
        with pytest.raises(RuntimeError, match=f"Bad.json.*{cause}"):
            ops.load_preset(name="Bad")
    with pytest.raises(RuntimeError, match="no saved preset"):
        ops.remove_preset(name="Other")
    assert edit.width == 7
    ops.load_preset(name="Lane")
    assert edit.width == 5


def test_a_full_disk_leaves_no_part_of_a_preset(folder, monkeypatch):
    def half_written(path, text, **_):
        path.write_bytes(text[:9].encode())
        raise OSError(errno.ENOSPC, "No space left on device")

    one_line()
    monkeypatch.setattr(type(folder), "write_text", half_written)
    with pytest.raises(RuntimeError, match=r"Lane\.json"):
        ops.save_preset(name="Lane")
    assert not list(folder.iterdir())


def test_copying_gives_the_selected_edits_the_options_and_leaves_them_their_own():
    terrain, source = one_line(preset="road", **TRACK)
    second = terrain.add_edit(curve(LINE - (0, -25, 0), closed=False), seed=7, height=3.0)
    third = terrain.add_edit(curve(LINE - (0, 15, 0), closed=False), width=2.0)
    select(source.curve)
    assert not ops.copy_to_selected.poll()
    second.curve.select_set(True)
    ops.copy_to_selected()
    assert (second.width, second.seed, second.height, third.width) == (5, 7, 3, 2)
    assert second.steepest_grade == pytest.approx(0.05, abs=1e-3)


def test_a_copy_of_a_river_goes_below_the_road_which_then_bridges_it():
    terrain, road = one_line(preset="road")
    line = terrain.add_edit(curve([(30, 5, 0), (30, 55, 0)], closed=False))
    river = terrain.add_edit(curve([(55, 40, 0), (55, 55, 0)], closed=False), preset="river")
    select(river.curve)
    line.curve.select_set(True)
    ops.copy_to_selected()
    assert terrain.edits.index(line) < terrain.edits.index(road)
