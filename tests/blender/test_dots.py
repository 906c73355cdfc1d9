"""A road in the hand: lifting its dots, forcing its stretches, splitting it and drawing on."""

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import seams
from support.blender import control_points, curve, select

ops = bpy.ops.earthworks
PLAN = [(20, 100), (100, 120), (180, 90), (260, 100), (340, 130)]


def slope(x, y):
    return 10 + 0.02 * x + 0.05 * y


@pytest.fixture
def terrain():
    y, x = np.indices((26, 51)) * 8.0
    made = ew.Terrain.create(ew.Heightfield(slope(x, y), 8.0))
    # Only a terrain's first road brings the surfaces, which would take most of the time.
    made.add_edit(ew.Corridor(PLAN, preset="road"), mute=True)
    return made


def roads(terrain):
    return terrain.edits[1:]


def draw(plan, **settings):
    points = [{"name": "", "position": (x, y, slope(x, y))} for x, y in plan]
    ops.draw(shape="LINE", preset="ROAD", points=points, **settings)
    return bpy.context.view_layer.objects.active


def traced(road):
    return shapely.LineString(seams.edits_of(road)[0].points[:, :2])


def height_on(edit, place):
    line = edit.alignment.points
    return line[np.linalg.norm(line[:, :2] - place, axis=1).argmin(), 2]


def test_a_lifted_dot_holds_the_road_on_the_plan_too_until_it_is_let_go(terrain):
    road = draw(PLAN)
    edit, drawn = roads(terrain)[0], control_points(road)
    free = height_on(edit, PLAN[2])
    ops.set_dot(index=2, height=free + 4)
    assert height_on(edit, PLAN[2]) == pytest.approx(free + 4, abs=0.01)
    shown = seams.dot_places(road)
    assert shown[:, 2] == pytest.approx([height_on(edit, each) for each in PLAN], abs=0.02)
    (held,) = seams.long_section(road).held
    assert held == pytest.approx((traced(road).project(shapely.Point(PLAN[2])), free + 4), abs=0.01)

    down = np.array([0, 0.6, -0.8])
    drag = seams.drag_point(road, 2)
    drag.move_to(seams.sight((180, 60, free + 4) - 200 * down, down, 2.0))
    assert height_on(edit, (180, 60)) == pytest.approx(free + 4, abs=0.01)
    drag.cancel()
    ops.let_go(index=2)
    np.testing.assert_allclose(control_points(road), drawn, atol=1e-3)
    assert height_on(edit, PLAN[2]) == pytest.approx(free, abs=1e-3)


def test_a_dot_on_a_viaduct_stays_under_the_pointer(terrain):
    road = draw(PLAN)
    ops.set_dot(index=1, height=50)
    ops.set_dot(index=3, height=50)
    terrain.update()
    shown, down = seams.dot_places(road)[2], np.array([0, 0.6, -0.8])
    assert shown[2] > slope(*PLAN[2]) + 15
    seams.drag_point(road, 2).move_to(
        seams.sight(shown + np.array([5, 0, 0]) - 200 * down, down, 2.0)
    )
    np.testing.assert_allclose(control_points(road)[2], (185, 90, slope(185, 90)), atol=0.01)


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_dot_has_its_own_width_and_bank(terrain, mirror):
    road = curve([(20, 100 * mirror, 20), (200, 100 * mirror, 20)], closed=False)
    road.scale.y = mirror
    edit = terrain.add_edit(road, width=12.0, blend_width=5.0)
    select(road)
    for index in 0, 1:
        ops.set_dot(index=index, width=24, bank=10)
    assert edit.width == 12
    left, right = terrain.height_at([(100, 108), (100, 92)])
    assert left - right == pytest.approx(16 * np.tan(np.radians(10)), abs=1e-3)


def test_a_stretch_is_forced_and_freed_without_moving_the_plan(terrain):
    road = draw(PLAN)
    line = traced(road)
    stations = [line.project(shapely.Point(each)) for each in PLAN]
    ops.set_structure(index=4, last=0, kind="BRIDGE")
    ops.set_structure(index=1, kind="AUTO")
    ops.set_structure(index=4, kind="TUNNEL")
    found = roads(terrain)[0].alignment.structures
    assert [each.kind for each in found] == ["bridge", "bridge", "tunnel"]
    wanted = [stations[0:2], stations[2:4], stations[3:5]]
    np.testing.assert_allclose([each[1:] for each in found], wanted, atol=0.01)
    assert traced(road) == line
    assert list(seams.long_section(road).section.structures) == list(found)


def test_the_long_section_shows_the_ground_and_can_be_turned_off(terrain):
    road = draw([(20, 100), (320, 100)])
    section = seams.long_section(road).section
    np.testing.assert_allclose(section.ground, slope(20 + section.stations, 100), atol=1e-3)
    terrain.root.earthworks_terrain.show_long_section = False
    assert seams.long_section(road) is None


def test_splitting_keeps_the_line_its_marks_and_its_side_roads(terrain):
    road = draw(PLAN)
    side = draw([PLAN[3], (270, 20)])
    select(road)
    terrain.root.earthworks_terrain.picked = 1
    road["highway"] = "primary"
    ops.set_structure(index=0, kind="GROUND")
    line, branch = traced(road), control_points(side)
    height = height_on(roads(terrain)[0], PLAN[2])
    ops.split_edit(index=2)
    first, second, _ = roads(terrain)
    joined = shapely.line_merge(traced(first.curve) | traced(second.curve))
    assert joined.hausdorff_distance(line) < 1e-3
    assert [height_on(it, PLAN[2]) for it in (first, second)] == pytest.approx(
        [height] * 2, abs=0.01
    )
    assert [len(seams.edits_of(it.curve)[0].structures) for it in (first, second)] == [1, 0]
    assert second.curve["highway"] == "primary"
    np.testing.assert_array_equal(control_points(side), branch)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: ops.split_edit(index=0), "an end already"),
        (lambda: ops.set_dot(index=5, width=3), "no dot 5"),
        (lambda: ops.let_go(spline=1), "no spline 1"),
        (lambda: ops.set_dot(index=1, width=3, height=np.nan), "height"),
        (lambda: ops.set_structure(index=1, last=1), "two different"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(terrain, call, words):
    road = curve([(x, y, 20) for x, y in PLAN], closed=False)
    terrain.add_edit(road, width=8.0)
    select(road)
    (before,) = seams.edits_of(road)
    with pytest.raises(RuntimeError, match=words):
        call()
    assert seams.edits_of(road) == [before]


def test_drawing_on_from_either_end_gives_the_road_that_one_drawing_would(terrain):
    road = draw(PLAN[1:3])
    ops.set_structure(index=0, kind="BRIDGE")
    assert draw(PLAN[2:]) == road and draw(PLAN[1::-1]) == road
    assert len(roads(terrain)) == 1
    line, (bridge,) = traced(road), seams.edits_of(road)[0].structures
    assert bridge[1:] == pytest.approx([line.project(shapely.Point(it)) for it in PLAN[1:3]])
    ops.remove_edit()
    assert traced(draw(PLAN)).hausdorff_distance(line) < 1e-3


def test_a_poly_line_keeps_its_shape_and_goes_on_with_no_kink(terrain):
    road = terrain.add_edit(ew.Corridor(PLAN[:3], preset="road")).curve
    draw([PLAN[2], (220, 170)])
    line = seams.edits_of(road)[0].points[:, :2]
    assert shapely.LineString(line[:-12]).hausdorff_distance(shapely.LineString(PLAN[:3])) < 1e-3
    headings = np.degrees(np.arctan2(*np.diff(line, axis=0).T[::-1]))
    assert abs(headings[-12] - headings[-13]) < 10 and line[-1] == pytest.approx((220, 170))


def test_drawing_on_leaves_side_roads_joined_and_can_close_a_loop(terrain):
    road = draw(PLAN[:3])
    before = traced(road)
    side = draw([before.interpolate(0.8, normalized=True).coords[0], (150, 190)])
    branch = control_points(side)
    draw([PLAN[2], (120, 20), PLAN[0]])
    assert len(roads(terrain)) == 2 and seams.edits_of(road)[0].closed
    np.testing.assert_array_equal(control_points(side), branch)
    assert traced(road).distance(shapely.Point(branch[0, :2])) < 0.01


def test_a_line_from_a_junction_or_of_another_type_is_a_new_road(terrain):
    draw(PLAN[:3])
    draw([(100, 190), PLAN[1]])
    draw([PLAN[1], (100, 30)])
    draw(PLAN[2:], road_type="TRACK")
    assert len(roads(terrain)) == 4 and roads(terrain)[-1].road_type == "track"


def test_a_cancelled_extension_leaves_the_road_as_it_was(terrain):
    road = terrain.add_edit(ew.Corridor(PLAN[:3], preset="road")).curve
    before, drawing = traced(road), seams.start_drawing(terrain, "LINE", "road")
    drawing.show([np.array([x, y, slope(x, y)]) for x, y in PLAN[2:]])
    assert traced(road).length > before.length + 100
    drawing.discard()
    assert traced(road) == before and road.data.splines[0].type == "POLY"
