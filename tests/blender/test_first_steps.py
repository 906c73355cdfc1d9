"""What a newcomer presses: the Draw buttons, the offer of finer ground, and Render View."""

from types import SimpleNamespace

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Euler, Vector

import earthworks as ew
from earthworks.scene.actions import refining, staging
from earthworks.scene.update import state

BEND = np.array([(60, 60), (150, 90), (200, 180)])


def slope(cell=4.0, samples=65):
    y, _ = np.indices((samples, samples)) * cell
    return ew.Terrain.create(ew.Heightfield(0.05 * y, cell))


def draw(terrain, preset, plan=BEND, **more):
    points = [{"name": "", "position": (x, y, 0.05 * y)} for x, y in plan]
    bpy.ops.earthworks.draw(preset=preset, points=points, **more)
    return next(edit for edit in terrain.edits if edit.curve == bpy.context.object)


def press(terrain, preset, plan=BEND):
    return draw(terrain, preset, plan, shape="AUTO", natural=True)


def offer(terrain, edit):
    return refining.offer(state.evaluation_of(terrain.root), edit.curve)


@pytest.mark.parametrize(
    ("preset", "kind", "closed", "count"),
    [
        ("ROAD", "BEZIER", False, 3),
        ("LAKE", "BEZIER", True, 3),
        ("PAD", "POLY", True, 4),
        ("PLAIN", "POLY", True, 3),
    ],
)
def test_each_thing_picks_its_shape(preset, kind, closed, count):
    (spline,) = draw(slope(), preset, shape="AUTO", natural=True).curve.data.splines
    assert (spline.type, spline.use_cyclic_u) == (kind, closed)
    assert len(spline.points or spline.bezier_points) == count


def test_a_script_that_names_no_shape_gets_what_the_button_draws():
    terrain = slope()
    assert not draw(terrain, "ROAD").curve.data.splines[0].use_cyclic_u
    assert terrain.surfaces and terrain.root.earthworks_terrain.layers


def test_only_the_first_road_turns_on_the_material_and_the_surfaces():
    terrain = slope()
    press(terrain, "ROAD")
    assert terrain.root.earthworks_terrain.layers and terrain.surfaces["roads"].data.polygons
    terrain.root.earthworks_terrain.layers = False
    press(terrain, "ROAD", BEND[:, ::-1])
    assert not terrain.root.earthworks_terrain.layers


def test_a_users_material_stays():
    terrain, theirs = slope(), bpy.data.materials.new("Theirs")
    terrain.tiles[0].data.materials[0] = theirs
    press(terrain, "RIVER")
    assert terrain.tiles[0].active_material == theirs and terrain.surfaces["water"].data.polygons


def test_a_small_coarse_terrain_is_refined_whole():
    terrain = slope(5.0, 49)
    road = draw(terrain, "ROAD", shape="AUTO")
    assert road.width == 20 and offer(terrain, road) == (2, None, (240, 240))
    bpy.ops.earthworks.refine_ground()
    assert terrain.heightfield().heights.shape == (121, 121)
    assert road.width == 8 and offer(terrain, road) is None
    with pytest.raises(RuntimeError, match="would not help 'Road'"):
        bpy.ops.earthworks.refine_ground()


def test_a_large_one_is_cropped_around_every_edit(monkeypatch):
    monkeypatch.setattr(refining, "_ROOM", 10)
    terrain = slope(30.0, 201)
    pad = terrain.add_edit(ew.Area(np.add(BEND, (2900, 3400)), height=180.0, blend_width=10.0))
    road = draw(terrain, "ROAD", BEND + 3000, shape="AUTO")
    found = offer(terrain, road)
    assert "around your edits is kept" in refining.worded(state.evaluation_of(terrain.root), found)
    bpy.ops.earthworks.refine_ground()
    ground = terrain.heightfield()
    assert ground.cell_size == (2, 2) and road.width == 8 and not pad.notes
    np.testing.assert_allclose(ground.grid.bounds.size, found.size, atol=60)
    assert max(found.size) < 1000
    assert terrain.height_at([(3040, 3505)])[0] == pytest.approx(180)


def test_cells_stay_larger_where_the_edits_spread_too_far():
    terrain = slope(300.0, 101)
    found = offer(terrain, draw(terrain, "ROAD", BEND * 140, shape="AUTO"))
    assert found.cell > 4 and np.prod(found.size) / found.cell**2 < 1.05 * 4097**2


def view(distance):
    turn = Euler((1.0, 0, 0.4)).to_quaternion()
    region = SimpleNamespace(view_perspective="PERSP", view_rotation=turn, view_distance=distance)
    region.view_location = Vector((128, 128, 0))
    return SimpleNamespace(region_3d=region, lens=50.0, clip_start=0.1, clip_end=1e4)


def test_the_camera_closes_in_on_the_edits_but_never_backs_away():
    terrain, scene = slope(), bpy.context.scene
    draw(terrain, "PLAIN")
    staging.stage(terrain.root, scene, view(450))
    bpy.context.view_layer.update()
    corners = np.column_stack([BEND, terrain.height_at(BEND)])
    seen = np.array([world_to_camera_view(scene, scene.camera, Vector(at)) for at in corners])
    assert np.abs(seen[:, :2] - 0.5).max() == pytest.approx(0.45, abs=0.01)

    assert not staging.stage(terrain.root, scene, view(40))
    assert (scene.camera.location - Vector((128, 128, 0))).length == pytest.approx(40)
    assert [obj.type for obj in scene.objects if obj.type in ("CAMERA", "LIGHT")] == [
        "CAMERA",
        "LIGHT",
    ]


def test_a_users_world_gets_no_sun():
    terrain, scene = slope(), bpy.context.scene
    scene.world = theirs = bpy.data.worlds.new("Dusk")
    theirs.color = 0.3, 0.1, 0.1
    for node in theirs.node_tree.nodes if theirs.node_tree else ():
        if node.type == "BACKGROUND":
            node.inputs[0].default_value = 0.3, 0.1, 0.1, 1
    staging.stage(terrain.root, scene, view(900))
    assert scene.world == theirs and not bpy.data.lights


@pytest.mark.parametrize("natural", [True, False])
def test_a_drawn_lake_lies_near_the_foot_of_its_slope(natural):
    shore = [(60, 60), (160, 60), (160, 160), (60, 160)]
    lake = draw(slope(), "LAKE", shore, shape="POLYGON", natural=natural).curve
    bpy.context.view_layer.update()
    level = (lake.matrix_world @ Vector(lake.bound_box[0])).z
    assert level == pytest.approx(0.05 * 70, abs=0.15)
