"""The objects that follow the edits, through all that a user does in Blender."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from earthworks.core.meshing.cutting import Cutter
from earthworks.scene.outputs import objects
from earthworks.scene.update import state
from support import box, ground_from
from support.blender import (
    curve,
    editing,
    in_new_process,
    linked,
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
    world,
)


def road(y, z=5.0):
    paved = {"surface": "road", "meet": False}
    return ew.Corridor([(20, y, z), (100, y, z)], width=6.0, blend_width=4.0, **paved)


def level():
    """A road along y = 20 at a height of 5, and a lake at -1."""
    made = ew.Terrain.create(ground_from(lambda x, y: 0 * x, 120, 2.0), name="Land")
    made.add_edit(ew.Area(box(30, 80, 70, 110, -1), surface="water", depth=2.0, shore_width=8.0))
    made.add_edit(road(20)).curve.name = "Road"
    made.add_surfaces()
    return made


def terrain():
    return ew.Terrain.of(bpy.data.objects["Land"])


def middle(obj):
    """The y and the top of a road that runs east."""
    points = world(obj)
    return pytest.approx(
        ((points[:, 1].min() + points[:, 1].max()) / 2, points[:, 2].max()), abs=0.1
    )


def move_road(y, z=0.0):
    bpy.data.objects["Road"].delta_location = 0, y, z


def notes():
    return " ".join(state.evaluation_of(terrain().root).notes)


def test_they_follow_their_edits():
    made = level()
    assert list(made.surfaces) == ["roads", "water", "walls", "centre_lines"]
    roads = made.surfaces["roads"]
    assert middle(roads) == (20, 5)
    assert not roads.data.validate() and roads.data.polygons[0].use_smooth
    tops = [face for face in roads.data.polygons if face.material_index == 0]
    assert min(face.normal.z for face in tops) > 0.99
    assert 80 * 6 - 1 < sum(face.area for face in tops) < 80 * 6 + 9 * np.pi + 1
    move_road(15, 2)
    live()
    assert middle(roads) == (35, 7)
    made.edits[1].mute = True
    live()
    assert not roads.data.vertices and not made.surfaces["centre_lines"].data.splines


def test_a_terrain_has_none_until_it_is_given_them():
    made = ew.Terrain.create(ground_from(lambda x, y: 0 * x, 120, 2.0))
    made.add_edit(road(20))
    made.update()
    assert made.surfaces == {}
    select(made.root)
    assert bpy.ops.earthworks.add_surfaces() == {"FINISHED"}
    before = made.surfaces, len(bpy.data.objects)
    assert (made.add_surfaces(), len(bpy.data.objects)) == before
    assert ew.Terrain.of(made.surfaces["roads"]) == made


def test_they_lie_on_a_terrain_that_is_turned_and_scaled():
    made = level()
    made.root.rotation_euler.z, made.root.scale = 0.1, (1.5, 1.2, 2)
    made.surfaces["roads"].location, made.surfaces["roads"].scale = (3, 4, 5), (-1, 2, 1)
    live()
    roads = made.surfaces["roads"]
    assert middle(roads) == (20, 5)
    assert max(roads.data.polygons, key=lambda face: face.area).normal.z > 0.99


def test_geometry_nodes_find_the_roads_edges_from_its_centre_line():
    made = level()
    made.edits[1].mute = True
    line = [(20, 50, 1), (90, 50, 1)]
    made.add_edit(ew.Corridor(line, width=4.0, radius=[1, 2], tilt=10.0, surface="road"))
    tree = bpy.data.node_groups.new("Fence", "GeometryNodeTree")
    tree.interface.new_socket("Posts", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    names = "ObjectInfo", "InputNormal", "InputRadius", "SetPosition", "CurveToMesh"
    lines, normal, radius, move, posts = (tree.nodes.new(f"GeometryNode{name}") for name in names)
    scale, result = tree.nodes.new("ShaderNodeVectorMath"), tree.nodes.new("NodeGroupOutput")
    lines.inputs[0].default_value, scale.operation = made.surfaces["centre_lines"], "SCALE"
    for source, target in (
        (lines.outputs["Geometry"], move.inputs[0]),
        (normal.outputs[0], scale.inputs[0]),
        (radius.outputs[0], scale.inputs["Scale"]),
        (scale.outputs[0], move.inputs["Offset"]),
        (move.outputs[0], posts.inputs[0]),
        (posts.outputs[0], result.inputs[0]),
    ):
        tree.links.new(source, target)
    fence = linked("Fence", bpy.data.meshes.new("Fence"))
    fence.modifiers.new("Fence", "NODES").node_group = tree
    made.edits[2].curve.location.y += 10
    live()
    ends = local(fence.evaluated_get(bpy.context.view_layer.depsgraph))[[0, -1]]
    out = np.array([-2, -4]) * np.cos(np.radians(10))
    np.testing.assert_allclose(ends[:, 1], 60 + out, atol=1e-3)
    np.testing.assert_allclose(ends[:, 2], 1 + out * np.tan(np.radians(10)), atol=1e-3)


@pytest.mark.parametrize("kind", ["roads", "centre_lines"])
def test_a_surface_cannot_be_an_edit(kind):
    with pytest.raises(ew.EarthworksError, match="cannot be"):
        level().add_edit(terrain().surfaces[kind])


@pytest.mark.parametrize("kind", ["roads", "centre_lines"])
def test_a_curve_that_follows_a_surface_is_left_out(kind):
    made = level()
    edit = made.add_edit(curve(box(10, 40, 30, 60, 2)))
    edit.curve.constraints.new("CLAMP_TO" if kind == "centre_lines" else "SHRINKWRAP")
    edit.curve.constraints[0].target = made.surfaces[kind]
    assert "follows the shape of its own terrain" in edit.error


def test_a_pads_wall_follows_the_ground_and_its_neighbours():
    made = level()
    made.add_edit(ew.Area(box(80, 50, 110, 70, 3), wall_height=4.0))

    def on_its_north_side():
        live()
        x, y, _ = world(made.surfaces["walls"]).T
        return int(((np.abs(x - 95) < 4) & (y > 65)).sum())

    assert on_its_north_side()
    made.add_edit(ew.Area(box(85, 68, 105, 90, 3)))
    assert not on_its_north_side()
    made.edits[-1].mute = True
    assert on_its_north_side()
    for tile in made.tiles:
        raise_around(tile, (95, 70), 12, 3)
    assert not on_its_north_side()


def test_a_new_terrain_has_them_unless_they_are_declined():
    bpy.ops.earthworks.new_terrain(kind="FLAT", size=50, cell_size=2, surfaces=False)
    assert not ew.Terrain.of(bpy.context.object).surfaces
    bpy.ops.earthworks.new_terrain(kind="FLAT", size=50, cell_size=2)
    assert len(ew.Terrain.of(bpy.context.object).surfaces) == 4


def test_materials_and_modifiers_stay():
    roads = level().surfaces["roads"]
    mine = bpy.data.materials.new("Cobbles")
    roads.data.materials.clear()
    roads.data.materials.append(mine)
    roads.modifiers.new("Lift", "DISPLACE").direction = "Z"
    move_road(15)
    live()
    assert list(roads.data.materials) == [mine] and not notes()
    assert middle(roads.evaluated_get(bpy.context.evaluated_depsgraph_get())) == (35, 5.5)


def test_a_change_meshes_only_what_it_touches(monkeypatch):
    made = level()
    for y in 40, 60:
        made.add_edit(road(y))
    live()
    count, cut, written = len(bpy.data.objects), [], []
    cutting, write = Cutter.cutting, objects.write
    monkeypatch.setattr(Cutter, "cutting", lambda c, base: cut.append(base) or cutting(c, base))
    monkeypatch.setattr(objects, "write", lambda o, *more: written.append(o) or write(o, *more))
    made.update()
    assert cut == written == []
    move_road(-3)
    live()
    assert 40 < max(base.points[:, 1].max() for base in cut) < 70
    assert written == [made.surfaces["roads"], made.surfaces["centre_lines"]]
    assert len(bpy.data.objects) == count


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


def test_the_check_for_hand_edits_leaves_the_normals_unread(monkeypatch):
    """Blender 4.5 would render from memory that it has freed."""
    roads, names, read = level().surfaces["roads"], [], objects.meshes.read
    monkeypatch.setattr(objects.meshes, "read", lambda m, n: names.append(n) or read(m, n))
    assert not objects.is_hand_edited(roads)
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


def test_a_saved_file_is_exact_and_needs_no_add_on(tmp_path, monkeypatch):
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
    with monkeypatch.context() as patched:
        patched.delattr(Cutter, "cutting")  # which opening has no need of
        for _ in range(2):
            reopen(tmp_path / "level.blend")
            terrain().update()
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
        with state.paused():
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
