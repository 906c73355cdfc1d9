"""Surfaces that the user edits, copies, deletes, undoes, saves or renders."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import ground_from, seams
from support.blender import (
    editing,
    grid_mesh,
    in_new_process,
    live,
    local,
    mode,
    push_idle_steps,
    push_undo,
    raise_around,
    render,
    reopen,
    save,
    select,
    set_local,
)
from support.surfaces import level, middle, move_road, notes, road, terrain


def moved_vertex(obj):
    positions = local(obj)
    positions[0, 2] += 0.01
    set_local(obj, positions)


def deleted_faces(obj):
    with editing(obj, lambda x, y: y > 20):
        bpy.ops.mesh.delete(type="ONLY_FACE")


def unwrapped(obj):
    obj.data.uv_layers[0].uv[0].vector.x += 1


def painted(obj):
    obj.data.color_attributes.new("Dirt", "BYTE_COLOR", "CORNER").data[0].color = 1, 0, 0, 1


def weighted(obj):
    obj.vertex_groups.new().add([0], 1.0, "ADD")


def given_shape_key(obj):
    obj.shape_key_add()


@pytest.mark.parametrize(
    "change", [moved_vertex, deleted_faces, unwrapped, painted, weighted, given_shape_key]
)
def test_hand_edits_are_kept(change):
    made = level()
    roads = made.surfaces["roads"]
    change(roads)
    mine = local(roads)
    move_road(15)
    live()
    assert np.array_equal(local(roads), mine) and "'Land Roads' has been edited by hand" in notes()
    assert made.add_surfaces()["roads"] == roads and middle(roads) == (35, 5) and not notes()
    assert np.array_equal(local(bpy.data.objects["Land Roads Edited"]), mine)


def test_the_check_for_hand_edits_leaves_the_normals_unread():
    """Blender 4.5 would render from memory that it has freed."""
    made = level()
    with seams.watch("attributes read") as names:
        made.add_surfaces()
    assert "position" in names and "custom_normal" not in names


def test_a_centre_line_that_is_edited_by_hand_is_kept():
    lines = level().surfaces["centre_lines"]
    lines.data.splines[0].points[0].radius = 9
    move_road(15)
    live()
    assert lines.data.splines[0].points[0].radius == 9 and "edited by hand" in notes()


def test_a_visit_to_edit_mode_only_delays_it():
    roads = level().surfaces["roads"]
    mode(roads, "EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    move_road(15)
    live()
    assert "until it is back in Object Mode" in notes()
    mode(roads, "OBJECT")
    live()
    assert middle(roads) == (35, 5) and not notes()


def test_undo_and_redo():
    ew.Terrain.create(ground_from(lambda x, y: 0 * x, 120, 2.0), name="Land").add_edit(
        road(20)
    ).curve.name = "Road"
    push_undo()
    terrain().add_surfaces()
    push_undo()
    move_road(15)
    push_undo()
    live()
    moved_vertex(terrain().surfaces["roads"])
    push_undo()
    live()
    assert "edited by hand" in notes()
    for step, y in ("undo", 35), ("undo", 20), ("undo", None), ("redo", 20), ("redo", 35):
        getattr(bpy.ops.ed, step)()
        live()
        assert not notes()
        assert middle(terrain().surfaces["roads"]) == (y, 5) if y else not terrain().surfaces


def test_a_copy_is_a_plain_mesh_and_a_deleted_one_stays_deleted():
    made = level()
    push_idle_steps()
    select(made.surfaces["roads"])
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    select(made.surfaces["water"])
    bpy.ops.object.delete()
    bpy.data.objects.remove(made.surfaces["walls"])
    move_road(15)
    live()
    assert (middle(copy), middle(made.surfaces["roads"])) == ((20, 5), (35, 5))
    assert list(made.surfaces) == ["roads", "centre_lines"]
    assert len(made.add_surfaces()) == 4


@pytest.mark.parametrize("sharing", [False, True])
def test_a_copy_of_the_terrain_has_its_own(sharing):
    made = level()
    select(made.root, *made.tiles, *(edit.curve for edit in made.edits), made.surfaces["roads"])
    bpy.ops.object.duplicate(linked=sharing)
    live()
    other = ew.Terrain.of(bpy.context.object)
    other.edits[1].curve.delta_location.y = 15
    live()
    assert list(other.surfaces) == ["roads"]
    assert (middle(made.surfaces["roads"]), middle(other.surfaces["roads"])) == ((20, 5), (35, 5))


def test_baked_roads_stay_beside_later_ones():
    made = level()
    made.bake()
    assert middle(made.surfaces["roads"]) == (20, 5) and not made.edits
    made.add_edit(road(50))
    live()
    assert middle(made.surfaces["roads"]) == (35, 5)


def test_releasing_leaves_plain_meshes():
    level().release()
    assert middle(bpy.data.objects["Land Roads"]) == (20, 5)
    assert not bpy.data.objects["Land Roads"].data.keys() and "Land Walls" not in bpy.data.objects


def test_deleting_leaves_only_what_was_edited_by_hand():
    level().delete()
    assert not [*bpy.data.objects, *bpy.data.meshes, *bpy.data.curves, *bpy.data.materials]
    moved_vertex(level().surfaces["roads"])
    terrain().delete()
    assert bpy.data.objects.keys() == ["Land Roads"]


def test_a_saved_file_is_exact_and_needs_no_add_on(tmp_path):
    level()
    move_road(15)
    bpy.data.objects["Road"].earthworks.width = 8
    save(tmp_path / "level.blend")
    script = """
        import bpy, os, sys
        bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
        print("Tops at", *{round(v.co.y) for face in bpy.data.meshes["Land Roads"].polygons
            for v in map(face.id_data.vertices.__getitem__, face.vertices)
            if not face.material_index}, flush=True)
        os._exit(0)
    """
    said = in_new_process(script, tmp_path / "level.blend")
    ys = list(map(int, said.split("Tops at")[1].splitlines()[0].split()))
    assert (min(ys), max(ys)) == (31, 39)
    with seams.watch("parents cut") as cut:
        for _ in range(2):
            reopen(tmp_path / "level.blend")
            terrain().update()
    assert not cut
    move_road(5)
    live()
    assert middle(terrain().surfaces["roads"]) == (25, 5) and not notes()


@pytest.mark.parametrize("change", ["curve", "ground", "surface"])
def test_what_was_changed_with_no_update_is_followed_on_opening(change, tmp_path):
    made = level()
    made.edits[1].target = "follow"
    save(tmp_path / "level.blend")
    bpy.app.handlers.save_pre[:], handlers = [], bpy.app.handlers.save_pre[:]
    try:
        with seams.paused():
            if change == "curve":
                move_road(15)
            elif change == "ground":
                for tile in made.tiles:
                    raise_around(tile, (60, 60), 200, 3)
            else:
                made.surfaces["roads"].location.z = 9
            save(tmp_path / "level.blend")
    finally:
        bpy.app.handlers.save_pre[:] = handlers
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "level.blend"))
    live()
    wanted = {"curve": (35, 0), "ground": (20, 3), "surface": (20, 0)}[change]
    assert middle(terrain().surfaces["roads"]) == wanted


def test_a_render_gets_them_at_each_frame(tmp_path):
    level().surfaces["roads"].modifiers.new("Above the ground", "DISPLACE").direction = "Z"
    bpy.data.objects["Road"].driver_add("delta_location", 2).driver.expression = "frame"
    assert render(tmp_path, (60, 20), 2) == pytest.approx([6.5, 7.5], abs=0.1)


def test_surfaces_reach_the_ground_that_an_adopted_mesh_gains():
    mesh = grid_mesh(ew.Heightfield(np.zeros((21, 21)), 3.0))
    made = ew.Terrain.adopt(mesh)
    made.add_edit(ew.Corridor([(5, 30, 1), (115, 30, 1)], width=6.0, surface="road"))
    roads = made.add_surfaces()["roads"]
    live()
    assert local(roads)[:, 0].max() == pytest.approx(60)
    set_local(mesh, local(mesh) * np.float32([2, 1, 1]))
    live()
    assert local(roads)[:, 0].max() > 115
