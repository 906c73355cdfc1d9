"""Nothing is lost by deleting, copying, saving, linking, or doing without the add-on."""

import gc
import weakref

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, same_bits, seams
from support.blender import (
    assert_shows,
    curve,
    in_new_process,
    linked,
    live,
    mode,
    raise_around,
    reopen,
    save,
    select,
    terrain_of,
    vertices,
)
from support.operators import repair

RING = box(60, 40, 135, 70, 130)
PAD = ew.Area(RING, blend_width=9.0)


@pytest.fixture(params=["created", "adopted"])
def scene(request):
    ground, terrain = terrain_of(request.param)
    terrain.add_edit(curve(RING, name="Pad"), blend_width=9.0)
    live()
    return ground, terrain


def found(name="Pad"):
    return ew.Terrain.of(bpy.data.objects[name])


def assert_alive(terrain, ground):
    """The terrain shows its edit, follows it, and has its ground."""
    live()
    assert_shows(terrain, ground.apply(PAD))
    terrain.edits[0].mute = True
    live()
    assert_shows(terrain, ground, atol=0)
    terrain.edits[0].mute = False
    live()


def purge():
    bpy.data.orphans_purge(do_recursive=True)


def test_purging_saving_and_reopening(scene, tmp_path):
    purge()
    reopen(tmp_path / "saved.blend")
    assert_alive(found(), scene[0])


@pytest.mark.parametrize("what", ["tile", "root"])
def test_deleting_in_the_viewport_can_be_repaired_even_after_reopening(scene, what, tmp_path):
    ground, terrain = scene
    count = len(terrain.tiles)
    select(terrain.root if what == "root" else terrain.tiles[0])
    bpy.ops.object.delete()
    purge()
    reopen(tmp_path / "saved.blend")
    terrain = found()
    assert seams.offers_repair(terrain)
    repair(terrain)
    assert sum(obj.visible_get() for obj in terrain.tiles) == count
    assert_alive(terrain, ground)


def test_removing_a_tile_from_the_file(scene):
    ground, terrain = scene
    bpy.data.objects.remove(terrain.tiles[0])
    assert_alive(terrain, ground)
    repair(terrain)
    assert_alive(terrain, ground)
    if terrain.root.earthworks_terrain.ground:
        assert len(vertices(terrain.tiles)) > ground.heights.size


def test_removing_a_tile_of_a_paused_terrain_is_quiet(scene, capfd):
    ground, terrain = scene
    terrain.root.earthworks_terrain.live = False
    bpy.data.objects.remove(terrain.tiles[0])
    bpy.context.scene.frame_set(2)
    seams.offers_repair(terrain)
    assert "Error" not in capfd.readouterr().err
    terrain.root.earthworks_terrain.live = True
    assert_alive(terrain, ground)


def test_saving_in_sculpt_mode_keeps_the_work(scene, tmp_path):
    ground, terrain = scene
    mode(terrain.tiles[0], "SCULPT")
    raise_around(terrain.tiles[0], (9, 9), 0.1, 5)
    terrain.edits[0].mute = True
    reopen(tmp_path / "saved.blend")
    bpy.ops.object.mode_set(mode="OBJECT")
    graded = found().heightfield()
    assert (graded.heights - ground.heights).sum() == pytest.approx(5)
    assert_shows(found(), graded)


def test_removing_the_root_from_the_file(scene, tmp_path):
    ground, terrain = scene
    name = terrain.tiles[0].name
    bpy.data.objects.remove(terrain.root)
    bpy.context.scene.frame_set(2)
    purge()
    reopen(tmp_path / "saved.blend")
    assert_alive(found(name), ground)


def test_removing_the_collection():
    ground, terrain = terrain_of("created")
    terrain.add_edit(curve(RING, name="Pad"), blend_width=9.0)
    live()
    bpy.data.collections.remove(bpy.data.collections[0])
    live()
    purge()
    select(bpy.data.objects["Pad"])
    repair(found())
    assert_alive(found(), ground)


def test_removing_everything_is_quiet(scene, caplog):
    bpy.data.batch_remove(bpy.data.objects[:])
    linked("New")
    live()
    assert not caplog.text
    assert not seams.remembered()[1:]


def test_removing_a_terrain_of_another_scene_is_quiet(scene, capfd):
    bpy.context.window.scene = bpy.data.scenes.new("Other")
    other = linked("Other")
    live()
    bpy.data.objects.remove(scene[1].root)
    other.location.x = 1
    live()
    assert "Error" not in capfd.readouterr().err
    assert not seams.remembered()[1:]


@pytest.mark.parametrize("event", ["load", "unregister"])
def test_nothing_is_remembered_past_a_load_or_an_unregister(scene, event):
    remembered = list(map(weakref.ref, seams.remembered()))
    assert len(remembered) == 2
    ew.unregister() if event == "unregister" else bpy.ops.wm.read_homefile(use_empty=True)
    gc.collect()
    assert [each() for each in remembered] == [None, None]


def test_two_terrains_stay_apart(scene):
    ground, terrain = scene
    other = ew.Terrain.create(ground)
    assert_alive(terrain, ground)
    assert_shows(other, ground, atol=0)


@pytest.mark.parametrize("how", ["duplicate", "linked duplicate", "scene"])
def test_a_copy_is_a_terrain_of_its_own(scene, how):
    ground, terrain = scene
    if how == "scene":
        bpy.ops.scene.new(type="FULL_COPY")
    else:
        select(*bpy.data.objects)
        bpy.ops.object.duplicate(linked=how != "duplicate")
    copy = found("Pad.001")
    assert copy != terrain
    assert_alive(copy, ground)
    copy.edits[0].mute = True
    raise_around(copy.tiles[0], (9, 9), 0.1, 5)
    live()
    assert copy.height_at([(9, 9)]) == pytest.approx(ground.height_at([(9, 9)]) + 5)
    bpy.context.window.scene = terrain.root.users_scene[0]
    assert_alive(terrain, ground)
    copy.delete()
    assert_alive(terrain, ground)


def test_a_copy_of_one_tile_is_only_a_mesh(scene):
    ground, terrain = scene
    select(terrain.tiles[1])
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    before = vertices([copy])
    terrain.edits[0].mute = True
    live()
    assert_shows(terrain, ground, atol=0)
    assert same_bits(vertices([copy]), before)


@pytest.mark.parametrize("part", ["root", "tile"])
def test_appending_any_part_brings_the_terrain(scene, part, tmp_path):
    ground, terrain = scene
    name = (terrain.root if part == "root" else terrain.tiles[0]).name
    save(tmp_path / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{tmp_path}/library.blend/Object", filename=name)
    assert all(obj.visible_get() for obj in found().tiles)
    assert_alive(found(), ground)


def test_a_linked_terrain_shows_as_saved_and_is_left_alone(scene, tmp_path, caplog):
    ground, names = scene[0], [{"name": obj.name} for obj in bpy.data.objects]
    save(tmp_path / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    directory = f"{tmp_path}/library.blend/Object"
    bpy.ops.wm.link(directory=directory, files=names, instance_object_data=False)
    live()
    reopen(tmp_path / "shot.blend")
    assert vertices(found().tiles)[:, 2].max() == ground.apply(PAD).heights.max()
    with pytest.raises(ew.EarthworksError, match="is linked"):
        found().add_edit(PAD)
    assert not caplog.text


def test_changes_made_while_the_add_on_is_off_are_taken_up(scene):
    ground, terrain = scene
    tile, pad = terrain.tiles[0], terrain.edits[0].curve
    ew.unregister()
    pad.location.z = 5
    raise_around(tile, (66, 45), 0.1, 5)
    live()
    ew.register()
    linked("Any change")
    live()
    heights = ground.heights.copy()
    heights[15, round(66 / ground.cell_size[0])] += 5
    worked = ew.Heightfield(heights, ground.cell_size)
    assert_shows(terrain, worked.apply(ew.Area(RING, blend_width=9.0, offset=5.0)))
    np.testing.assert_allclose(terrain.heightfield(graded=False).heights, heights, atol=1e-4)


def test_the_file_shows_and_can_be_edited_without_the_add_on(scene, tmp_path):
    ground, terrain = scene
    terrain.edits[0].offset = 20
    save(tmp_path / "saved.blend")
    script = """
        import sys, bpy
        bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
        print("top", max(v.co.z for mesh in bpy.data.meshes for v in mesh.vertices))
        bpy.data.objects["Pad"].location.z = -20
        bpy.data.orphans_purge(do_recursive=True)
        bpy.ops.wm.save_mainfile()
    """
    assert "top 150.0" in in_new_process(script, tmp_path / "saved.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert_alive(found(), ground)


def test_a_newer_format_is_left_untouched_with_one_message(scene, tmp_path, caplog):
    _, terrain = scene
    before = vertices(terrain.tiles)
    terrain.root.earthworks_terrain.version = 99
    save(tmp_path / "newer.blend")
    caplog.clear()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "newer.blend"))
    for x in range(3):
        bpy.data.objects["Pad"].location.x = x
        live()
    terrain = found()
    edit = terrain.edits[0]
    for call in (terrain.update, terrain.bake, terrain.delete, lambda: setattr(edit, "margin", 1)):
        with pytest.raises(ew.EarthworksError, match="newer Earthworks"):
            call()
    assert same_bits(vertices(terrain.tiles), before)
    assert caplog.text.count("newer Earthworks") == 1


@pytest.mark.parametrize("after", range(5))
def test_an_error_in_the_middle_of_an_update_loses_nothing(scene, after, live_failures):
    ground, terrain = scene
    calls = iter(range(after))

    def fail(_):
        if next(calls, None) is None:
            raise MemoryError

    with seams.watch("meshes written", fail):
        for z in 1, 2:
            terrain.edits[0].curve.location.z = z
            live()
    assert "MemoryError" in live_failures.pop()
    assert not live_failures
    terrain.edits[0].curve.location.z = 0
    assert_alive(terrain, ground)


@pytest.mark.parametrize("start", ["ew.register()", "pass"])
def test_a_script_may_exit_without_unregistering(start):
    script = f"""
        import bpy, numpy as np, earthworks as ew
        {start}
        terrain = ew.Terrain.create(ew.Heightfield(np.zeros((9, 9))))
        edit = terrain.add_edit(ew.Area([(1, 1), (5, 1), (5, 5)], height=2.0))
        terrain.update()
        print(terrain.heightfield().heights.max())
    """
    assert in_new_process(script) == "2.0\n"
