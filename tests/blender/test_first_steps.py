"""What a newcomer presses: New Terrain, the Draw buttons and Render View."""

import bpy
import numpy as np
import pytest
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Euler, Vector

import earthworks as ew
from support import operators
from support.blender import with_own_material

BEND = np.array([(60, 60), (150, 90), (200, 180)])


def slope(cell=4.0, samples=65):
    y, _ = np.indices((samples, samples)) * cell
    return ew.Terrain.create(ew.Heightfield(0.05 * y, cell))


def draw(terrain, preset, plan=BEND, **more):
    drawn = operators.draw(preset, [(x, y, 0.05 * y) for x, y in plan], **more)
    return next(edit for edit in terrain.edits if edit.curve == drawn)


def press(terrain, preset, plan=BEND):
    return draw(terrain, preset, plan, shape="AUTO", natural=True)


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
    (spline,) = draw(
        with_own_material(slope()), preset, shape="AUTO", natural=True
    ).curve.data.splines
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


@pytest.mark.parametrize(
    ("options", "size", "gets"),
    [
        ({"preset": "ROAD"}, 60, True),
        ({"preset": "LAKE"}, 60, True),
        ({"preset": "PAD"}, 60, True),
        ({"wall_height": 2.0}, 60, True),
        ({}, 5, True),
        ({}, 60, False),
        ({"preset": "MOUNTAIN"}, 60, False),
    ],
)
def test_add_edit_brings_surfaces_for_what_the_cells_cannot_show(options, size, gets):
    terrain = slope()
    bpy.ops.curve.primitive_bezier_circle_add(radius=size, location=(128, 128, 6))
    bpy.ops.earthworks.add_edit(**options)
    assert bool(terrain.surfaces) == gets and not any(
        "cells" in it for it in terrain.edits[0].notes
    )


def test_houses_on_coarse_cells_stand_level_to_their_corners():
    terrain, houses = slope(30.0, 11), []
    for y in 120, 150:
        bpy.ops.mesh.primitive_cube_add(size=12, location=(150, y, 0.05 * y + 6))
        houses.append(bpy.context.object)
    houses[0].select_set(True)
    bpy.ops.earthworks.pad_under_objects()
    corners = [(x, y + side) for y in (120, 150) for x in (144, 156) for side in (-6, 6)]
    np.testing.assert_allclose(terrain.height_at(corners), [6] * 4 + [7.5] * 4, atol=1e-3)


def render_view(distance):
    """Press Render View in a viewport that looks at the middle of the slope from so far away."""
    area = next(each for each in bpy.context.screen.areas if each.type == "VIEW_3D")
    space, scene = area.spaces[0], bpy.context.scene
    space.lens, space.clip_start, space.clip_end = 50.0, 0.1, 1e4
    view = space.region_3d
    view.view_perspective, view.view_rotation = "PERSP", Euler((1.0, 0, 0.4)).to_quaternion()
    view.view_location, view.view_distance = (128, 128, 0), distance
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_percentage = 1
    with bpy.context.temp_override(area=area):
        assert bpy.ops.earthworks.render_view() == {"FINISHED"}


def test_the_camera_closes_in_on_the_edits_but_never_backs_away(capfd):
    terrain, scene = with_own_material(slope()), bpy.context.scene
    draw(terrain, "PLAIN")
    render_view(450)
    bpy.context.view_layer.update()
    corners = np.column_stack([BEND, terrain.height_at(BEND)])
    seen = np.array([world_to_camera_view(scene, scene.camera, Vector(at)) for at in corners])
    assert np.abs(seen[:, :2] - 0.5).max() == pytest.approx(0.45, abs=0.01)

    assert "Added a sun and a sky" in capfd.readouterr().out
    render_view(40)
    assert "Info" not in capfd.readouterr().out
    assert (scene.camera.location - Vector((128, 128, 0))).length == pytest.approx(40)
    assert (len(bpy.data.cameras), len(bpy.data.lights)) == (1, 1)


def test_a_users_world_gets_no_sun():
    slope()
    scene = bpy.context.scene
    scene.world = theirs = bpy.data.worlds.new("Dusk")
    theirs.color = 0.3, 0.1, 0.1
    for node in theirs.node_tree.nodes if theirs.node_tree else ():
        if node.type == "BACKGROUND":
            node.inputs[0].default_value = 0.3, 0.1, 0.1, 1
    render_view(900)
    assert scene.world == theirs and not bpy.data.lights


@pytest.mark.parametrize("natural", [True, False])
def test_a_drawn_lake_lies_at_the_foot_of_its_slope(natural):
    shore = [(60, 60), (160, 60), (160, 160), (60, 160)]
    lake = draw(with_own_material(slope()), "LAKE", shore, shape="POLYGON", natural=natural).curve
    bpy.context.view_layer.update()
    level = (lake.matrix_world @ Vector(lake.bound_box[0])).z
    assert level == pytest.approx(0.05 * 60, abs=0.01)


def new(**options):
    assert bpy.ops.earthworks.new_terrain(material=False, **options) == {"FINISHED"}
    return ew.Terrain.of(bpy.context.active_object)


def test_its_vertices_are_a_scripts_ground_round_the_origin():
    (tile,) = new(kind="HILLS", size=100, cell_size=0.8, height=9, seed=4).tiles
    wanted = ew.generate(kind="hills", size=100, cell_size=0.8, height=9, seed=4)
    places = np.array([tile.matrix_world @ vertex.co for vertex in tile.data.vertices])
    cols, rows = np.rint((places[:, :2] + 50) / 0.8).astype(int).T
    assert len(places) == 126**2 and (places[:, :2].min(), places[:, :2].max()) == (-50, 50)
    np.testing.assert_allclose(places[:, 2], wanted.heights[rows, cols], atol=1e-5)


@pytest.mark.parametrize(("samples", "preset"), [("505", "unreal"), ("257", "unity")])
def test_an_engine_takes_its_size_without_resampling(samples, preset, tmp_path):
    ground = new(kind="FLAT", samples=samples).heightfield()
    assert ground.heights.shape == (int(samples),) * 2
    assert "Resampled" not in str(ew.write_heightmap(ground, tmp_path / "a.r16", preset=preset))


def test_the_default_size_is_metres_at_any_unit_scale():
    bpy.context.scene.unit_settings.scale_length = 0.01
    ground = new(samples="257").heightfield()
    assert ground.cell_size == pytest.approx((400, 400))
    assert 4_000 < ground.heights.max() < 7_000


@pytest.mark.parametrize(
    "options", [{"size": 0}, {"cell_size": 0}, {"cell_size": 0.001}, {"height": -3}]
)
def test_a_refusal_leaves_nothing(options):
    before = bpy.data.objects.keys(), bpy.data.palettes.keys()
    with pytest.raises(RuntimeError, match=r"must|over the limit"):
        new(**options)
    assert (bpy.data.objects.keys(), bpy.data.palettes.keys()) == before
