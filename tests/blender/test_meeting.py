"""Edits that meet: live, in files, and on the command line, with the array API's heights."""

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks import cli
from support import ROOT, box, ground_from, seams
from support.blender import (
    add_spline,
    assert_shows,
    curve,
    live,
    push_undo,
    reopen,
    select,
    vertices,
)
from support.files import feature, geojson
from support.shown import traced_guides

ops = bpy.ops.earthworks

GROUND = ground_from(lambda x, y: 50 + 0.16 * y + 0.03 * x + 2 * np.sin(x / 30), 240, 1.0)
ROAD = {
    "surface": "road", "target": "follow", "meet": True, "clearance": 3.0, "width": 8.0,
    "smoothing": 80.0, "max_grade": 0.125, "cut_angle": 50.0, "fill_angle": 38.0, "limit": 48.0,
}  # fmt: skip
RIVER = {
    "surface": "water", "target": "downhill", "meet": True, "width": 10.0, "smoothing": 32.0,
    "section": "swale", "depth": 2.0, "blend_width": 12.0,
}  # fmt: skip
MAIN, SIDE = [(10, 100), (230, 100)], [(70, 100), (70, 230)]
LEVEL = [
    ew.Area(box(150, 10, 210, 45), surface="water", target="lowest", depth=3.0, shore_width=8.0),
    ew.Corridor([(180, 230), (180, 40)], **RIVER),
    ew.Corridor(MAIN, **ROAD),
    ew.Corridor(SIDE, **ROAD),
]


def level(edits=LEVEL):
    terrain = ew.Terrain.create(GROUND)
    added = [terrain.add_edit(edit) for edit in edits]
    live()
    return terrain, added


def assert_meets(terrain, main, x):
    """The main road is as it would be alone, and the side road leaves it within its grade."""
    along = [(x + step, main.points[0, 1]) for step in range(-12, 13)]
    alone = GROUND.apply(main).height_at(along)
    np.testing.assert_allclose(terrain.heightfield().height_at(along), alone, atol=0.02)
    side = terrain.height_at([(x, main.points[0, 1] + step) for step in range(60)])
    assert np.abs(np.diff(side)).max() < 0.13


def test_the_splines_of_one_curve_meet():
    terrain = ew.Terrain.create(GROUND)
    roads = curve([(*point, 0) for point in MAIN], closed=False)
    add_spline(roads.data, [(*point, 0) for point in SIDE], closed=False)
    terrain.add_edit(roads, **ROAD)
    assert_meets(terrain, LEVEL[2], 70)


def test_a_junction_stays_live_whichever_road_moves():
    terrain, (*_, main, side) = level()
    edits = list(LEVEL)
    for edit, index, step in (side, 3, (16, 0)), (main, 2, (0, 3)), (main, 2, (0, -6)):
        edit.curve.location.x += step[0]
        edit.curve.location.y += step[1]
        edits[index] = ew.Corridor(edits[index].points + step, **ROAD)
        live()
        assert_shows(terrain, GROUND.apply(edits))
        assert_meets(terrain, edits[2], 86)
    main.mute = True
    live()
    assert_shows(terrain, GROUND.apply(edits[:2] + edits[3:]))


def assert_joined(terrain, main, side):
    """The side road starts on the main road, and leaves it with no step."""
    centre, branch = (world_line(edit.curve) for edit in (main, side))
    assert centre.distance(shapely.Point(branch.coords[0])) < 0.01
    way = shapely.get_coordinates(branch.interpolate(np.arange(40.0)))
    assert np.abs(np.diff(terrain.height_at(way))).max() < 0.13


def world_line(obj):
    (spline,) = obj.data.splines
    return shapely.LineString([(obj.matrix_world @ it.co.xyz)[:2] for it in spline.points])


def by_its_object(main):
    main.curve.location.y -= 40


def by_a_point(main):
    main.curve.data.splines[0].points[0].co.y -= 50


def in_edit_mode(main):
    select(main.curve)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    bpy.ops.transform.translate(value=(0, -30, 0))
    live()
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.mark.parametrize("move", [by_its_object, by_a_point, in_edit_mode])
def test_a_side_road_holds_on_whoever_moves_the_main_road(move):
    terrain, (main, side) = level(LEVEL[2:])
    move(main)
    live()
    assert world_line(side.curve).coords[0][1] < 71
    assert world_line(side.curve).coords[-1] == (70, 230)
    assert_joined(terrain, main, side)


def test_an_end_stays_if_its_own_road_moves_too_or_if_it_is_still_joined():
    terrain, (main, side) = level(LEVEL[2:])
    main.curve.location.y -= 40
    side.curve.location.y -= 40
    live()
    select(main.curve)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    bpy.ops.curve.switch_direction()
    bpy.ops.object.mode_set(mode="OBJECT")
    live()
    assert list(world_line(side.curve).coords) == [(70, 60), (70, 190)]
    assert_joined(terrain, main, side)


def test_the_user_is_told_of_an_end_that_cannot_go_along(caplog):
    _, (main, side) = level(LEVEL[2:])
    bpy.data.objects.new("Twin", side.curve.data)
    by_its_object(main)
    live()
    assert f"'{side.curve.name}' no longer meets '{main.curve.name}'" in caplog.text
    assert list(world_line(side.curve).coords) == SIDE


def test_undo_puts_back_a_road_that_was_moved_onto_an_end_and_leaves_the_end():
    _, (main, side) = level([ew.Corridor([(10, 40), (230, 40)], **ROAD), LEVEL[3]])
    push_undo()
    main.curve.location.y += 60
    live()
    push_undo()
    bpy.ops.ed.undo()
    live()
    assert world_line(main.curve).coords[0] == (10, 40)
    assert list(world_line(side.curve).coords) == SIDE


def test_an_edit_that_becomes_a_road_or_a_pad_gets_what_those_start_with():
    _, (line, area) = level([ew.Corridor(MAIN, width=8, height=60), ew.Area(box(9, 9, 30, 30, 50))])
    assert not (line.meet or area.independent)
    line.curve.earthworks.surface, area.target = "ROAD", "mean"
    assert line.meet and area.independent


def test_a_bridge_follows_its_river():
    terrain, (_, river, *_) = level()
    river.curve.location.x -= 20
    live()
    moved = ew.Corridor(LEVEL[1].points - (20, 0), **RIVER)
    assert_shows(terrain, GROUND.apply([LEVEL[0], moved, *LEVEL[2:]]))
    bed = GROUND.apply([LEVEL[0], moved]).height_at([(160, 100)])
    np.testing.assert_allclose(terrain.height_at([(160, 100)]), bed, atol=1e-3)


def test_the_order_of_adding_makes_no_difference():
    terrain, _ = level([LEVEL[2], LEVEL[1], LEVEL[3], LEVEL[0]])
    assert_shows(terrain, GROUND.apply(LEVEL))


def test_the_options_outlast_a_blend_file(tmp_path):
    terrain, _ = level()
    name, shown = terrain.root.name, vertices(terrain.tiles)
    reopen(tmp_path / "level.blend")
    terrain = ew.Terrain.of(bpy.data.objects[name])
    found = [(edit.surface, edit.meet, edit.clearance) for edit in terrain.edits]
    assert found == [("water", False, None), ("water", True, None), *[("road", True, 3)] * 2]
    assert np.array_equal(vertices(terrain.tiles), shown)
    np.testing.assert_allclose(
        terrain.heightfield().heights, GROUND.apply(LEVEL).heights, atol=1e-3
    )


def test_a_map_gives_the_same_heights_everywhere(tmp_path):
    def road(*points, **more):
        return feature("LineString", points, highway="primary", **more)

    path = geojson(
        tmp_path / "map.geojson",
        road(*SIDE, lanes=1),
        road((10, 100), (120, 100), lanes=4),
        road((150, 100), (120, 100), bridge="yes"),
        road((150, 100), (230, 100), width="6 m"),
    )
    options = {"smoothing": 80.0, "max_grade": 0.125}
    expected = GROUND.apply(ew.read_edits(path, GROUND, **options))
    terrain = ew.Terrain.create(GROUND)
    ops.import_edits(filepath=str(path), **options)
    assert_shows(terrain, expected)
    before, after = (str(tmp_path / name) for name in ("in.tif", "out.tif"))
    ew.write_heightmap(GROUND, before)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert cli.main(["apply", before, "--edits", str(path), "-o", after, *flags]) == 0
    np.testing.assert_allclose(ew.read_heightmap(after).heights, expected.heights, atol=1e-3)


def test_older_files_open_with_the_options_off():
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/fixtures/terrain_v1.blend"))
    edits = ew.Terrain.of(bpy.data.objects["Created"]).edits
    edits += ew.read_edits(ROOT / "tests/fixtures/edits_v1.geojson", GROUND)[1:2]
    assert {(e.surface, e.meet, e.clearance) for e in edits} == {("ground", False, None)}


def test_centre_lines_lie_on_the_road_and_over_the_water():
    terrain, (*_, main, side) = level()
    main, side = (
        np.array([line.matrix_basis @ point.co.xyz for point in line.data.splines[0].points])
        for line in (main.centre_line(), side.centre_line())
    )
    assert side[0, 2] == pytest.approx(np.interp(70, main[:, 0], main[:, 2]), abs=0.02)
    on_land = np.vstack([side, main[np.abs(main[:, 0] - 180) > 30]])
    np.testing.assert_allclose(on_land[:, 2], terrain.heightfield().height_at(on_land), atol=0.03)
    water = terrain.height_at([(180, 100)])[0] + RIVER["depth"]
    assert np.interp(180, main[:, 0], main[:, 2]) >= water + 3 - 0.02


def test_a_centre_line_twists_as_its_road_does():
    ramp = ew.Corridor([(10, 100, 60), (230, 100, 82)], **ROAD | {"target": "curve"})
    _, (_, side) = level([ramp, LEVEL[3]])
    points = side.centre_line().data.splines[0].points
    assert np.tan(points[0].tilt) == pytest.approx(-0.1, abs=2e-3)
    assert points[-1].tilt == 0 and {point.radius for point in points} == {1}


def test_the_outline_of_a_side_road_is_unbroken():
    _, (*_, side) = level()
    ends = traced_guides(side).outline[:, :2]
    (inside,) = shapely.polygonize(shapely.linestrings(ends.reshape(-1, 2, 2))).geoms
    assert inside.contains(shapely.box(66.1, 104, 73.9, 230)) and inside.area < 8.3 * 136


def test_the_stretch_that_a_note_speaks_of_is_marked_where_the_terrain_is():
    roads = [ew.Corridor([(10, y), (230, y)], **ROAD) for y in (40, 200)]
    terrain, (low, _, link) = level([*roads, ew.Corridor([(70, 40), (70, 200)], **ROAD)])
    for edit in terrain.edits:
        edit.curve.parent = terrain.root
    terrain.root.location.x = 1000
    assert link.notes and not low.notes
    assert not len(seams.marks_of(low.curve))
    x, y, _ = seams.marks_of(link.curve).T
    assert np.allclose(x, 1070) and 40 <= y.min() < 100 < y.max() <= 200
