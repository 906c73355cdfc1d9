"""Where a new edit goes in the stack."""

from itertools import permutations

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills, seams
from support.blender import curve, grid_mesh, select, with_own_material
from support.operators import draw

ops = bpy.ops.earthworks

#: Each one's preset, points, and whether it is closed.
LEVEL = {
    "road": ("road", [(10, 100, 100), (150, 100, 100)], False),
    "lane": ("road", [(60, 100, 100), (60, 190, 100)], False),
    "alley": ("road", [(60, 140, 100), (20, 150, 100)], False),
    "onward": ("road", [(150, 100, 100), (190, 120, 100)], False),
    "crossing": ("road", [(30, 60, 100), (35, 125, 100)], False),
    "hook": ("road", [(60, 130, 100), (130, 130, 100), (130, 100, 100)], False),
    "bow": ("road", [(60, 130, 100), (110, 165, 100), (20, 195, 100), (60, 190, 100)], False),
    "brook": ("river", [(40, 160, 100), (100, 130, 100)], False),
    "pad": ("pad", box(150, 85, 180, 115, 100), True),
    "far pad": ("pad", box(150, 150, 180, 180, 100), True),
    "ring": ("road", box(45, 160, 75, 190, 100), True),
    "river": ("river", [(100, 190, 100), (100, 50, 100)], False),
    "lake": ("lake", box(80, 10, 120, 50, 95), True),
    "plateau": ("plateau", box(70, 2, 130, 60, 100), True),
}


@pytest.fixture
def terrain():
    return with_own_material(ew.Terrain.create(hills((101, 101), 2.0)))


def shape(name):
    return curve(LEVEL[name][1], closed=LEVEL[name][2], name=name)


def by_script(terrain, name):
    return terrain.add_edit(shape(name), preset=LEVEL[name][0])


def by_button(terrain, name):
    select(shape(name))
    ops.add_edit(preset=LEVEL[name][0].upper())


def by_pen(terrain, name):
    preset, points, closed = LEVEL[name]
    draw(preset.upper(), points, "POLYGON" if closed else "LINE").name = name


def by_preset(terrain, name):
    select(terrain.add_edit(shape(name), protect=False).curve)
    ops.apply_preset(preset=LEVEL[name][0].upper())


def names(terrain):
    return [edit.curve.name for edit in terrain.edits]


@pytest.mark.parametrize("add", [by_script, by_button, by_pen, by_preset])
@pytest.mark.parametrize("order", [*permutations(["lake", "river", "road"])], ids="-".join)
def test_water_goes_below_roads_and_lakes_below_rivers(terrain, add, order):
    for name in order:
        add(terrain, name)
    assert names(terrain) == ["lake", "river", "road"]
    assert names(terrain)[terrain.root.earthworks_terrain.active] == order[-1]


@pytest.mark.parametrize("add", [by_script, by_button, by_pen, by_preset])
def test_a_pad_or_a_ring_goes_just_below_the_first_road_that_ends_on_it(terrain, add):
    for name in "road", "lane", "far pad", "ring", "pad":
        add(terrain, name)
    assert names(terrain) == ["pad", "road", "ring", "lane", "far pad"]


@pytest.mark.parametrize("add", [by_script, by_button, by_pen, by_preset])
@pytest.mark.parametrize("order", [*permutations(["road", "lane", "alley"])], ids="-".join)
def test_side_roads_go_above_the_roads_that_they_end_on(terrain, add, order):
    for name in order:
        add(terrain, name)
    assert names(terrain) == ["road", "lane", "alley"]
    assert names(terrain)[terrain.root.earthworks_terrain.active] == order[-1]


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ("lane pad river road", "river pad road lane"),
        ("brook lane river", "river brook lane"),
        ("crossing onward road", "crossing onward road"),
        ("lane hook road", "road lane hook"),
        ("lane bow", "lane bow"),
    ],
)
def test_only_branches_are_lifted(terrain, drawn, expected):
    for name in drawn.split():
        by_script(terrain, name)
    assert names(terrain) == expected.split()


def test_of_two_roads_that_end_on_each_other_the_first_stays_first(terrain):
    for points in [(20, 50), (150, 50), (150, 100)], [(190, 100), (60, 100), (60, 50)]:
        last = terrain.add_edit(ew.Corridor(points, width=8.0, target="follow", meet=True))
    assert terrain.edits[-1] == last


def test_the_pen_puts_back_what_it_lifted(terrain):
    by_script(terrain, "lane"), by_script(terrain, "crossing")
    drawing, points = (
        seams.start_drawing(terrain, "LINE", "road"),
        np.array(LEVEL["road"][1], float),
    )
    for leave in lambda: drawing.show(points - (0, 70, 0)), drawing.discard:
        drawing.show(points)
        assert names(terrain) == ["crossing", "Road", "lane"]
        leave()
        assert names(terrain)[:2] == ["lane", "crossing"]


@pytest.mark.parametrize(("west", "place"), [(100, 0), (157, 0), (175, 1)])
def test_a_road_may_end_inside_a_pad_or_just_short_of_it(terrain, west, place):
    by_script(terrain, "road").width = 8.0
    pad = terrain.add_edit(ew.Area(box(west, 60, 195, 140), target="mean"))
    assert terrain.edits.index(pad) == place


def test_a_road_is_taken_where_it_is_now(terrain):
    road = by_script(terrain, "road")
    terrain.update()
    road.curve.location.y += 65
    by_script(terrain, "pad"), by_script(terrain, "far pad")
    assert names(terrain) == ["far pad", "road", "pad"]


def test_a_buildings_pad_goes_below_its_drive(terrain):
    by_script(terrain, "road")
    select(grid_mesh(hills((3, 3), 10.0, (150, 90)), "House"))
    ops.pad_under_objects()
    assert names(terrain) == ["House Pad", "road"]


def test_a_pond_stays_on_its_plateau(terrain):
    for name in "road", "plateau", "lane", "lake":
        by_script(terrain, name)
    assert names(terrain) == ["road", "plateau", "lake", "lane"]
    assert terrain.height_at([(100, 30)])[0] < 95


def test_a_line_that_becomes_a_road_rises_over_the_water_and_its_pad(terrain):
    line = terrain.add_edit(shape("road"))
    for name in "lake", "far pad", "river", "pad":
        by_script(terrain, name)
    select(line.curve)
    ops.apply_preset(preset="ROAD")
    assert names(terrain) == ["lake", "river", "pad", "road", "far pad"]


def test_the_users_own_order_outlasts_the_same_preset(terrain):
    road, _ = by_script(terrain, "road"), by_script(terrain, "river")
    terrain.move_edit(road, 0)
    select(road.curve)
    ops.apply_preset(preset="ROAD")
    assert names(terrain) == ["road", "river"]


def test_without_the_options_everything_goes_on_top(terrain):
    for name in LEVEL:
        terrain.add_edit(shape(name), target="follow")
    assert names(terrain) == list(LEVEL)


@pytest.mark.parametrize("kind", ["POLY", "BEZIER", "NURBS"])
def test_a_side_road_of_any_kind_is_taken_where_its_end_is(terrain, kind):
    lane = curve([(0, y, 100) for y in (-25, 0, 25, 50, 75)], closed=False, kind=kind, name="lane")
    lane.location.xy = 60, 100 if kind == "NURBS" else 125  # which starts at its second point
    terrain.add_edit(lane, preset="road")
    by_script(terrain, "road")
    assert names(terrain) == ["road", "lane"]


def test_a_new_road_does_not_trace_the_roads_far_from_it(terrain):
    by_script(terrain, "alley"), by_script(terrain, "crossing")
    with seams.watch("neighbours traced") as traced:
        by_script(terrain, "onward")
    assert set(traced) == {"onward"}


def test_a_broken_road_is_no_obstacle(terrain):
    by_script(terrain, "road").curve.data.splines.clear()
    by_script(terrain, "pad"), by_script(terrain, "river")
    assert names(terrain) == ["river", "road", "pad"]


@pytest.mark.parametrize("preset", ["pad", "road", "lake"])
def test_adding_an_edit_reads_no_more_curves_on_a_longer_stack(preset):
    terrain, counts = ew.Terrain.create(ew.Heightfield(np.zeros((151, 151)), 10.0)), []
    for number in range(40):
        x, y = 200 * (number % 8), 200 * (number // 8)
        terrain.add_edit(ew.Corridor([(x, y + 90), (x + 50, y + 90)], preset="road"))
        obj = curve(box(x, y, x + 30, y + 30, 0), closed=preset != "road")
        with seams.watch("neighbours read") as read:
            terrain.add_edit(obj, preset=preset, natural=True)
        counts.append(len(read))
    assert 0 < max(counts[20:]) <= max(counts[:10]) < 25
    assert len({edit.seed for edit in terrain.edits}) == 41


@pytest.mark.parametrize("older", [False, True])
def test_a_road_that_a_script_has_moved_counts_where_it_is_now(older):
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((21, 21)), 100.0))
    road = terrain.add_edit(ew.Corridor([(100, 100), (200, 100)], preset="road"))
    for x in range(0, 600 * older, 50):
        terrain.add_edit(ew.Area(box(x, 900, x + 20, 920), preset="pad"))
    road.curve.location.y += 300
    if older:
        terrain.update()
    pad = terrain.add_edit(ew.Area(box(200, 380, 240, 420), preset="pad"))
    assert terrain.edits[:2] == [pad, road]


def test_a_curve_that_a_script_has_removed_is_no_obstacle():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((21, 21)), 100.0))
    ends = [[(100, y), (200, y)] for y in range(100, 1300, 100)]
    gone, *roads = [terrain.add_edit(ew.Corridor(line, preset="road")) for line in ends]
    bpy.data.objects.remove(gone.curve)
    lake = terrain.add_edit(ew.Area(box(200, 80, 240, 120), preset="lake"))
    assert terrain.edits == [lake, *roads]
