"""Find Route, judged by the curve that Blender itself draws and by the tiles under it."""

import math
import re

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from
from support.blender import curve, grid_tiles, linked, select
from support.routes import assert_keeps_to, plan, steepest

GROUND = ground_from(lambda x, y: 0.2 * y + 6 * np.sin(x / 60), 400, 2.0)
ENDS = np.array([(180, 50, 0), (220, 350, 0)])
ROAD = {"max_grade": 0.1, "min_radius": 16.0, "width": 8.0}


def drawn(obj):
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    matrix = np.array(obj.matrix_world)  # in float64, as rounding would look like bends
    return np.array([vertex.co for vertex in mesh.vertices]) @ matrix[:3, :3].T + matrix[:3, 3]


def found(*guides, **options):
    select(*guides)
    assert bpy.ops.earthworks.find_route(**options) == {"FINISHED"}
    return bpy.context.active_object


@pytest.mark.parametrize("kind", ["created", "adopted", "turned"])
def test_the_curve_keeps_to_the_limits_and_the_terrain_takes_its_heights(kind):
    adopted = kind == "adopted"
    terrain = ew.Terrain.adopt(grid_tiles(GROUND)) if adopted else ew.Terrain.create(GROUND)
    if kind == "turned":
        terrain.root.location, terrain.root.rotation_euler.z = (900, -300, 40), math.radians(50)
    terrain.update()
    matrix = np.array(terrain.root.matrix_world) if kind == "turned" else np.eye(4)
    ends = ENDS @ matrix[:3, :3].T + matrix[:3, 3]
    before = terrain.height_at(ends)
    route = found(curve(ends, closed=False), **ROAD)
    line, (edit,) = drawn(route), terrain.edits
    assert_keeps_to(line, 0.1, 16, 8)
    np.testing.assert_allclose(line[[0, -1]], np.column_stack([ends[:, :2], before]), atol=1e-2)
    assert 2 < len(route.data.splines[0].bezier_points) < 12
    assert (edit.curve, edit.surface, edit.meet, list(edit.notes)) == (route, "road", True, [])
    assert 0.09 < edit.steepest_grade <= 0.1
    assert np.abs(terrain.height_at(line) - line[:, 2] - edit.offset).max() < 0.1


def test_it_is_the_line_that_a_script_finds_round_the_same_lake():
    terrain = ew.Terrain.create(GROUND)
    ring = box(60, 170, 330, 200)
    lake = ew.Area(ring, height=32.0, surface="water", blend_width=10.0)
    terrain.add_edit(lake)
    line = drawn(found(curve(ENDS, closed=False), **ROAD))
    assert plan(line).distance(shapely.Polygon(ring)) > 8
    np.testing.assert_allclose(line, ew.find_route(GROUND, ENDS, avoid=lake, **ROAD), atol=0.02)


def test_a_rough_road_is_muted_and_hands_on_its_settings_but_not_its_earthworks():
    terrain = ew.Terrain.create(GROUND)
    rough = terrain.add_edit(curve(ENDS, closed=False), preset="road", width=6.0, mask="lane")
    line = drawn(found(rough.curve))
    assert rough.mute and len(rough.curve.data.splines[0].points) == 2
    assert (terrain.edits[1].width, terrain.edits[1].mask) == (6, "lane")
    np.testing.assert_allclose(line, ew.find_route(GROUND, ENDS, min_radius=12), atol=0.02)


@pytest.mark.parametrize(
    ("through", "low", "high"), [("POINTS", 0, 0.01), ("NEAR", 1, 45), ("ENDS", 150, 300)]
)
def test_how_near_it_passes(through, low, high):
    ew.Terrain.create(ground_from(lambda x, y: 0, 400, 2.0))
    rough = curve([(40, 60, 0), (200, 300, 0), (360, 60, 0)], closed=False, kind="BEZIER")
    line = drawn(found(rough, through=through, **ROAD))
    assert low <= plan(line).distance(shapely.Point(200, 300)) < high


def test_objects_are_joined_in_the_order_of_their_names():
    ew.Terrain.create(GROUND)
    places = {"B": (200, 150, 0), "C": (350, 100, 0), "A": (40, 100, 0)}
    for name, place in places.items():
        linked(name).location = place
    line = drawn(found(*(bpy.data.objects[name] for name in places)))
    np.testing.assert_allclose(line[[0, -1], :2], [(40, 100), (350, 100)], atol=1e-3)
    assert plan(line).distance(shapely.Point(200, 150)) < 1e-3


def test_the_default_sizes_are_metres_at_any_unit_scale():
    bpy.context.scene.unit_settings.scale_length = 0.01
    terrain = ew.Terrain.create(ground_from(lambda x, y: 0.2 * y, 100_000, 200.0))
    line = drawn(found(curve([(50_000, 30_000, 0), (50_000, 60_000, 0)], closed=False)))
    assert terrain.edits[0].width == 800
    assert_keeps_to(line, 0.12, 1600, 800)


def test_a_refusal_changes_nothing_and_its_grade_works():
    terrain = ew.Terrain.create(ew.Heightfield(GROUND.heights[:, :14], 2.0))
    rough = terrain.add_edit(curve([(13, 9, 0), (13, 390, 0)], closed=False), preset="road")
    names = bpy.data.objects.keys()
    with pytest.raises(RuntimeError, match="would do") as refusal:
        found(rough.curve, max_grade=0.03)
    assert bpy.data.objects.keys() == names and not rough.mute
    grade = float(re.search(r"\(([\d.]+)\) would do", str(refusal.value))[1])
    assert steepest(drawn(found(rough.curve, max_grade=grade))) <= grade


def test_an_outline_is_refused():
    ew.Terrain.create(GROUND)
    with pytest.raises(RuntimeError, match="not one open line"):
        found(curve(box(50, 50, 200, 200, 0)))
