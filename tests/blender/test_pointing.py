"""Picking an edit on the ground, dragging its points, and draping it."""

import bpy
import numpy as np
import pytest
import shapely
from mathutils import Matrix

import earthworks as ew
from support import box, seams
from support.blender import add_spline, control_points, curve, live, mode, select

LINE = [(20, 100), (70, 120), (120, 90), (170, 100)]


def slope(x, y):
    return 10 + 0.1 * x + 0.05 * y


def on(*plan):
    return [(x, y, slope(x, y)) for x, y in plan]


@pytest.fixture
def terrain():
    y, x = np.indices((101, 101)) * 2.0
    return ew.Terrain.create(ew.Heightfield(slope(x, y), 2.0))


def added(terrain, places, *, kind="BEZIER", closed=False, **options):
    obj = curve(places, closed=closed, kind=kind)
    terrain.add_edit(obj, **{"width": 6.0, "blend_width": 5.0, **options})
    terrain.update()
    return obj


def towards(x, y, z=None):
    """From the south and above, with two metres counting as near."""
    direction = np.array([0, 0.6, -0.8])
    return seams.sight((x, y, slope(x, y) if z is None else z) - 200 * direction, direction, 2.0)


def placed(obj):
    live()
    return control_points(obj)


def stored(obj):
    """All that Blender keeps of each spline and of its points."""

    def values(struct):
        plain = (p for p in struct.bl_rna.properties if p.type not in ("POINTER", "COLLECTION"))
        return {p.identifier: np.ravel(getattr(struct, p.identifier)).tolist() for p in plain}

    return [list(map(values, (s, *s.points, *s.bezier_points))) for s in obj.data.splines]


def traced(obj):
    """The line that Blender draws of a curve, on the plan."""
    live()
    return shapely.LineString([vertex.co.xy for vertex in obj.to_mesh().vertices])


def with_handles(obj):
    points = obj.data.splines[0].bezier_points
    return np.array([(point.co, point.handle_left, point.handle_right) for point in points])


def test_a_click_picks_the_last_edit_that_shapes_the_ground_there(terrain):
    plateau = added(terrain, box(100, 20, 180, 80, 40), kind="POLY", closed=True, protect=False)
    pad = added(terrain, box(120, 40, 140, 60, 42), kind="POLY", closed=True)
    river = added(terrain, [(50, 10, 5), (50, 190, 5)], kind="POLY", surface="water")
    road = terrain.add_edit(
        ew.Corridor([(10, 150, 30), (90, 150, 30)], width=8.0, blend_width=4.0, gaps=[(25, 55)])
    ).curve
    live()
    for place, wanted in [
        ((130, 50, 42), pad),
        ((142, 50, 41.2), pad),
        ((160, 50, 40), plateau),
        ((50, 60, 5), river),
        ((20, 152, 30), road),
        ((50, 152, 30), road),  # on the bridge
        ((50, 160, 30), river),
        ((150, 150), None),
        ((900, 150), None),
    ]:
        assert seams.picked(towards(*place)) == wanted


def test_only_tiles_and_surfaces_give_way_to_the_edit(terrain):
    road = added(terrain, on(*LINE), target="follow", surface="road")
    surface, other = terrain.add_surfaces()["roads"], curve(on(*LINE))
    live()
    clicked = terrain.tiles[0], surface, None, other
    assert [seams.picked(towards(70, 120), each) for each in clicked] == [road, road, road, other]
    road.hide_select = True
    assert seams.picked(towards(70, 120), surface) == surface


@pytest.mark.parametrize("kind", ["POLY", "BEZIER", "NURBS"])
def test_a_point_rides_on_the_ground_whatever_the_transform(terrain, kind):
    road = added(terrain, on(*LINE), kind=kind, target="follow")
    matrix = Matrix.Translation((9, 4, 3)) @ Matrix.Rotation(1, 4, "Z") @ Matrix.Scale(2, 4)
    road.data.transform(matrix.inverted())
    road.matrix_world = matrix
    seams.drag_point(road, 1).move_to(towards(60, 170))
    np.testing.assert_allclose(placed(road), on(LINE[0], (60, 170), *LINE[2:]), atol=0.01)


def test_automatic_handles_are_as_on_a_new_curve_and_others_go_along(terrain):
    road = added(terrain, on(*LINE), target="follow")
    seams.drag_point(road, 1).move_to(towards(60, 170))
    fresh = curve(on(LINE[0], (60, 170), *LINE[2:]), closed=False, kind="BEZIER")
    np.testing.assert_allclose(with_handles(road), with_handles(fresh), atol=0.01)
    point = road.data.splines[0].bezier_points[1]
    point.handle_left_type = point.handle_right_type = "ALIGNED"
    arm = point.handle_right - point.co
    seams.drag_point(road, 1).move_to(towards(90, 40))
    np.testing.assert_allclose(point.handle_right - point.co, arm, atol=1e-3)


def test_heights_that_count_are_kept(terrain):
    lake = added(terrain, box(20, 20, 60, 60, 15), kind="POLY", closed=True)
    seams.drag_point(lake, 2).move_to(towards(90, 70, 15))
    np.testing.assert_allclose(placed(lake)[2], (90, 70, 15), atol=1e-4)
    dyke = added(terrain, np.add(on(*LINE), (0, 0, 4)), kind="POLY")
    seams.drag_point(dyke, 3).move_to(towards(150, 170, slope(150, 170) + 4))
    np.testing.assert_allclose(placed(dyke)[3], (150, 170, slope(150, 170) + 4), atol=0.01)


def test_a_point_snaps_to_other_edits_but_not_to_its_own(terrain):
    added(terrain, on((20, 40), (170, 40)), kind="POLY")
    road = added(terrain, on(*LINE), target="follow")
    drag = seams.drag_point(road, 0)
    assert not drag.move_to(towards(80, 41)).corner
    assert placed(road)[0, 1] == pytest.approx(40)
    assert drag.move_to(towards(80, 45), snapped=False) is None
    assert drag.move_to(towards(21, 101)) is None


@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
@pytest.mark.parametrize("at", [1, 1.3, 3.5])
def test_cancelling_leaves_every_spline_as_it_was(terrain, kind, at):
    ring = added(terrain, on(*LINE), kind=kind, closed=True, target="mean")
    later = add_spline(ring.data, on((5, 5), (30, 5), (30, 30), (5, 30)), kind="NURBS")
    later.order_u, later.resolution_u, later.points[1].radius = 3, 7, 2.0
    before, line = stored(ring), traced(ring)
    drag = seams.drag_point(ring, at)
    drag.move_to(towards(60, 170))
    assert stored(ring) != before
    drag.cancel()
    assert stored(ring) == before and traced(ring) == line
    assert {p.handle_left_type for p in ring.data.splines[0].bezier_points} <= {"AUTO"}


def test_a_new_point_keeps_the_shape_the_width_and_a_stretch_left_out(terrain):
    road = added(terrain, on(*LINE))
    road.data.splines[0].resolution_u = 64
    for point, radius in zip(road.data.splines[0].bezier_points, (1, 1, 3, 1), strict=True):
        point.handle_left_type = point.handle_right_type = "ALIGNED"
        point.radius, point.weight_softbody = radius, 100 if radius == 3 else 1
    before = traced(road)
    seams.drag_point(road, 2.25)
    after = traced(road)
    assert before.hausdorff_distance(after) < 0.02
    found = [(p.radius, p.weight_softbody) for p in road.data.splines[0].bezier_points]
    assert found == [(1, 1), (1, 1), (3, 100), (2.5, 1), (1, 1)]


def test_points_are_removed_until_a_line_needs_them(terrain):
    road = added(terrain, on(*LINE))
    seams.remove_point(road, 1)
    seams.remove_point(road, 2)
    np.testing.assert_allclose(placed(road), on(LINE[0], LINE[2]))
    with pytest.raises(ew.EarthworksError, match="needs two points"):
        seams.remove_point(road, 0)


def dots(obj, pixels_a_metre=5):
    """From above, in a view of 1000 pixels with the origin in its corner."""
    view = np.diag([pixels_a_metre / 500, pixels_a_metre / 500, 0, 1])
    view[:2, 3] = -1
    return seams.dots_of(obj, view, (1000, 1000), spacing=20)


def test_the_pointer_finds_points_and_the_line_between_them():
    seen = dots(curve(box(20, 20, 60, 60, 0)))
    assert seen.find_point(np.array([303, 98]), 10)[:2] == (0, 1)
    assert seen.find_point(np.array([200, 98]), 10) is None
    assert seen.find_line(np.array([98, 150]), 6).at == pytest.approx(3.75)
    assert seen.find_line(np.array([200, 200]), 6) is None


def test_a_dense_line_offers_few_points_and_more_from_nearer():
    x = np.linspace(1, 199, 2000)
    line = curve(np.column_stack([x, 0 * x + 1, 0 * x]), closed=False)
    assert 49 <= len(dots(line).pixels) <= 51
    assert dots(line).find_point(np.array([995, 5]), 0.1).at == 1999
    assert len(dots(line, 250).pixels) == (x <= 4).sum()
    zigzag = curve(np.column_stack([x, np.arange(2000) % 2 * 50, 0 * x]))
    assert len(dots(zigzag).pixels) == 400


def test_a_hooked_curve_offers_no_points():
    hooked = curve(on(*LINE))
    assert dots(hooked) is not None
    hooked.modifiers.new("Hook", "HOOK")
    assert dots(hooked) is None


@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
def test_draping_changes_no_height_of_the_terrain(terrain, kind):
    road = added(terrain, on(*LINE), kind=kind, target="follow", offset=-3.0)
    road.location = 5, -30, 111
    heights = terrain.heightfield().heights
    seams.drape(road)
    np.testing.assert_allclose(placed(road), on(*np.add(LINE, (5, -30))), atol=1e-3)
    np.testing.assert_array_equal(terrain.heightfield().heights, heights)


def test_a_point_off_the_terrain_is_draped_at_the_height_of_its_neighbours(terrain):
    plan = [(20, 100), (100, 260), (180, 100), (260, 100)]
    road = added(terrain, [(x, y, 99) for x, y in plan], kind="POLY", target="follow")
    seams.drape(road)
    np.testing.assert_allclose(placed(road)[:, 2], [17, 25, 33, 33], atol=1e-3)


def test_a_pad_is_draped_level(terrain):
    pad = added(terrain, box(20, 20, 60, 60, 99), kind="POLY", closed=True, target="balanced")
    seams.drape(pad)
    np.testing.assert_allclose(placed(pad)[:, 2], slope(40, 40), atol=1e-3)


def test_in_edit_mode_only_selected_points_are_draped(terrain):
    road = added(terrain, np.add(on(*LINE), (0, 0, 50)), kind="POLY", target="follow")
    road.data.splines[0].points[1].select = True
    mode(road, "EDIT")
    seams.drape(road)
    np.testing.assert_allclose((placed(road) - on(*LINE))[:, 2], (50, 0, 50, 50), atol=1e-3)


def test_a_script_moves_a_curve_where_it_says(terrain):
    road = added(terrain, on(*LINE), target="follow")
    select(road)
    bpy.ops.transform.translate(value=(0, 0, 111))
    np.testing.assert_allclose(placed(road), np.add(on(*LINE), (0, 0, 111)), atol=1e-3)


@pytest.mark.parametrize("at", [1, 1.5])
@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
def test_a_side_roads_end_goes_along_with_the_main_road(terrain, kind, at):
    road = {"target": "follow", "surface": "road", "meet": True}
    main = added(terrain, on(*LINE), kind=kind, **road)
    side = added(terrain, on((95, 20), (95, 60), (95, 105)), **road)
    side.data.transform(Matrix.Scale(0.5, 4))
    side.scale *= 2
    others = [
        added(terrain, on((100, 102), (100, 190)), **road | {"meet": False}),
        added(terrain, on((90, 108), (60, 190)), **road | {"surface": "water"}),
        added(terrain, on((110, 20), (110, 190)), **road),
    ]
    before = [placed(each) for each in (side, *others)]
    drag = seams.drag_point(main, at)
    drag.move_to(towards(90, 160))
    end = placed(side)[-1]
    assert end[1] > 120
    assert traced(main).distance(shapely.Point(end[:2])) < 1
    np.testing.assert_array_equal(placed(side)[:-1], before[0][:-1])
    for obj, places in zip(others, before[1:], strict=True):
        np.testing.assert_array_equal(placed(obj), places)
    for let_go in lambda: drag.move_to(towards(90, 160), snapped=False), drag.cancel:
        drag.move_to(towards(90, 160))
        let_go()
        np.testing.assert_array_equal(placed(side), before[0])


def test_a_drive_goes_along_with_its_pad_and_a_main_road_stays(terrain):
    pad = added(terrain, box(20, 20, 60, 60, 15), kind="POLY", closed=True)
    main = added(terrain, on((150, 10), (150, 190)), target="follow", meet=True)
    drive = added(terrain, on((150, 40), (60, 40)), target="follow", meet=True)
    seams.drag_point(pad, 1).move_to(towards(90, 20, 15))
    np.testing.assert_allclose(placed(drive)[:, :2], [(150, 40), (75, 40)], atol=1e-3)
    seams.drag_point(drive, 0).move_to(towards(120, 40))
    np.testing.assert_array_equal(placed(main)[:, 0], 150)


def test_a_point_is_dragged_after_a_paused_terrains_stack_has_changed(terrain):
    road = {"width": 6.0, "target": "follow", "meet": True}
    main = added(terrain, on((150, 10), (150, 190)), **road)
    side = terrain.add_edit(ew.Corridor(on((60, 40), (150, 40)), **road))
    terrain.update()
    terrain.root.earthworks_terrain.live = False
    terrain.remove_edit(side)
    new = curve(on((20, 10), (20, 190)), closed=False)
    terrain.add_edit(new, **road)
    for obj, x in (main, 170), (new, 40):
        seams.drag_point(obj, 0).move_to(towards(x, 10))
        np.testing.assert_allclose(placed(obj)[0, :2], (x, 10), atol=0.05)


def test_an_end_does_not_leap_when_a_straight_road_bends_elsewhere(terrain):
    road = {"target": "follow", "meet": True}
    main = added(terrain, [(x, 100, 20) for x in (20, 60, 100, 140, 180)], **road)
    side = added(terrain, [(60, 20, 20), (60, 100, 20)], **road)
    seams.drag_point(main, 4).move_to(towards(180, 110))
    np.testing.assert_allclose(placed(side)[-1, :2], (60, 100), atol=0.5)
