"""A map's lines, read as whole roads in their order of precedence."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import shapely
from shapely.ops import substring

import earthworks as ew
from earthworks.core.resolve import stack
from earthworks.core.resolve.survey import Survey
from earthworks.formats.edits.reader import read_edits_file
from support import box, hills, real_file
from support.files import feature, geojson

GROUND = hills((201, 401))
ROAD = {"blend_width": 16.0, "smoothing": 80.0, "max_grade": 0.08}


def line(*points, **properties):
    return feature("LineString", [list(map(float, each)) for each in points], **properties)


@pytest.fixture
def read(tmp_path):
    def reading(*features, ground=GROUND, **options):
        path = geojson(tmp_path / "map.geojson", *features)
        return read_edits_file(path, ground, line_preset="plain", **ROAD | options)

    return reading


def ends(edit):
    return sorted(map(tuple, edit.points[[0, -1], :2].tolist()))


def widths_at(edit, *xs):
    return np.interp(xs, edit.points[:, 0], edit.radius * edit.width)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_pieces_in_any_order_and_direction_give_the_unbroken_line(read, seed, closed):
    random, turn = np.random.default_rng(seed), np.arange(24) * np.pi / 12
    points = np.column_stack([200 + 150 * np.cos(turn), 100 + 70 * np.sin(turn)])
    drawn = np.vstack([points, points[: int(closed)]])
    cuts = [0, *np.sort(random.choice(np.arange(1, 23), 5, replace=False)), len(drawn) - 1]
    pieces = [line(*drawn[a : b + 1][:: random.choice([-1, 1])]) for a, b in pairwise(cuts)]
    file = read(*random.permutation(pieces), width=8.0)
    assert file.summary == "Read 1 corridor from 6 lines"
    whole = ew.Corridor(points, closed=closed, width=8.0, target="follow", meet=True, **ROAD)
    assert file.edits[0].options == whole.options
    expected = GROUND.apply(whole).heights
    np.testing.assert_allclose(GROUND.apply(file.edits).heights, expected, atol=0.02)


def test_ends_a_hair_apart_are_joined_and_others_are_not(read):
    for apart, count in (0.011, 1), (0.5, 2):
        pieces = line((20, 50), (100.005, 50)), line((100.005 + apart, 50), (200, 50))
        assert len(read(*pieces, width=8.0).edits) == count


def test_the_straightest_pairs_run_on_through_a_junction(read):
    arms = (20, 100), (210, 190), (380, 120), (190, 10), (300, 20)
    edits = read(*(line((200, 100), arm) for arm in arms), width=8.0).edits
    assert sorted(map(ends, edits)) == [
        [(20, 100), (380, 120)],
        [(190, 10), (210, 190)],
        [(200, 100), (300, 20)],
    ]


def test_a_road_keeps_to_its_class_or_name_round_a_corner(read):
    main, track = {"highway": "primary", "name": "Main"}, {"highway": "track"}
    west, north, east = (20, 100), (200, 190), (380, 100)
    arms = line(west, (200, 100), **main), line((200, 100), east, **track)
    file = read(*arms, line((200, 100), north, **main))
    assert file.names == ("Main", "Feature 2")
    assert ends(file.edits[0]) == [west, north]
    assert len(read(*arms, line((200, 100), north, highway="primary")).edits) == 3


def test_two_slip_roads_that_leave_one_point_of_a_road_stay_two(read):
    main = line((20, 100), (200, 100), (380, 100))
    slips = line((200, 100), (180, 190)), line((200, 100), (220, 190))
    assert len(read(main, *slips, width=8.0).edits) == 3


def test_the_two_halves_of_a_dual_carriageway_stay_two(read):
    halves = line((20, 100), (60, 104), (300, 104)), line((300, 96), (60, 96), (20, 100))
    assert len(read(*halves, width=6.0).edits) == 2


def test_a_roundabout_closes_though_its_arms_are_straighter_and_larger(read):
    a, b, c, d = box(180, 80, 220, 120)
    ring = {"highway": "tertiary", "junction": "roundabout"}
    arms = line((20, 80), a, highway="primary"), line(c, (380, 120), highway="tertiary")
    edits = read(*arms, line(a, b, c, **ring), line(c, d, a, **ring)).edits
    assert [edit.closed for edit in edits] == [True, False, False]
    assert (
        shapely.LinearRing(edits[0].points).hausdorff_distance(shapely.LinearRing([a, b, c, d]))
        < 3.1
    )


@pytest.mark.parametrize(
    "other",
    [
        line((100, 50, 90), (200, 50, 95)),
        line((100, 50), (200, 50), earthworks={"width": 5}),
        line((100, 50), (200, 50), earthworks={"gaps": [[10, 20]]}),
        line((100, 50), (200, 50), waterway="river"),
    ],
)
def test_lines_that_differ_are_not_joined(read, other):
    assert len(read(line((20, 50), (100, 50)), other, width=8.0).edits) == 2


@pytest.mark.parametrize("options", [{"meet": False}, {"target": "mean"}, {"height": 90.0}])
def test_without_meet_each_line_stays_as_the_file_has_it(read, options):
    file = read(
        line((60, 50), (60, 150), highway="track"),
        line((20, 50), (100, 50), highway="primary"),
        line((100, 50), (200, 50), highway="primary"),
        line((200, 50), (250, 50), highway="primary", bridge="yes"),
        width=8.0,
        **options,
    )
    assert file.names == ("Feature 1", "Feature 2", "Feature 3")
    assert not any(edit.meet for edit in file.edits)
    assert file.skipped == {"on bridges or in tunnels": 1}


def test_our_own_files_are_taken_as_they_are(tmp_path):
    lines = [(60, 50), (60, 150)], [(20, 50), (100, 50)], [(100, 50), (200, 50)]
    path = tmp_path / "ours.geojson"
    ew.write_edits([ew.Corridor(each, width=8.0, target="follow") for each in lines], path, GROUND)
    content = json.loads(path.read_text())
    for each in content["features"]:
        each["properties"] = {"highway": "primary", "earthworks": {"width": 8, "target": "follow"}}
    path.write_text(json.dumps(content))
    edits = ew.read_edits(path, GROUND)
    assert np.array_equal([edit.points for edit in edits], lines)
    assert {(edit.meet, edit.surface, edit.clearance) for edit in edits} == {
        (False, "ground", None)
    }


def test_the_profile_runs_on_over_a_bridge_and_through_a_tunnel(read):
    x = np.indices((101, 401))[1]
    heights = 100 + 0.03 * x - 30.0 * (abs(x - 120) < 15) + 40.0 * (abs(x - 250) < 25)
    cuts, kinds = (20, 100, 140, 220, 280, 380), ({}, {"bridge": "yes"}, {}, {"tunnel": "T"}, {})
    pieces = (line((a, 50), (b, 50), **k) for (a, b), k in zip(pairwise(cuts), kinds, strict=True))
    ground = ew.Heightfield(heights)
    file = read(*pieces, ground=ground, width=8.0, blend_width=3.0)
    assert file.summary == "Read 1 corridor from 5 lines, with 2 on bridges or in tunnels"
    np.testing.assert_allclose(file.edits[0].gaps, [(80, 120), (200, 260)], atol=1e-4)
    graded = ground.apply(file.edits).heights
    np.testing.assert_allclose(graded[:, 20:381], heights[:, 20:381], atol=0.03)


def test_a_ring_that_starts_on_a_bridge_has_one_gap(read):
    a, b, c, d = box(100, 50, 200, 150)
    pieces = line(a, b, bridge="yes"), line(b, c, d), line(d, a, bridge="yes")
    (ring,) = read(*pieces, width=8.0).edits
    assert ring.closed
    assert tuple(ring.points[0]) == b
    np.testing.assert_allclose(ring.gaps, [(200, 400)], atol=1e-4)


def test_a_bridge_keeps_a_landing_at_each_junction(read):
    roads = [line((x, 20), (x, 100), (x, 180)) for x in (100, 300)]
    link = line((100, 100), (200, 100), (300, 100), bridge="yes")
    np.testing.assert_allclose(read(link, *roads, width=8.0).edits[-1].gaps, [(1, 199)], atol=1e-4)
    edits = read(link, *roads, line((200, 100), (200, 180)), width=8.0).edits
    np.testing.assert_allclose(edits[2].gaps, [(1, 99), (101, 199)], atol=1e-4)


def test_a_tunnel_that_the_file_cuts_short_is_left_out(read):
    file = read(line((20, 50), (100, 50)), line((100, 50), (200, 50), tunnel="yes"), width=8.0)
    assert ends(file.edits[0]) == [(20, 50), (100, 50)]
    assert file.summary == "Read 1 corridor; left out 1 on bridges or in tunnels"


def test_water_and_larger_roads_go_first_and_other_edits_keep_their_places(read):
    kinds = "footway", "residential", "primary_link", "primary", "motorway"
    lines = [line((20, 20 * y), (90, 20 * y), highway=k, name=k) for y, k in enumerate(kinds, 1)]
    lines.insert(2, feature("Polygon", [box(200, 20, 220, 40)], name="pad"))
    lines.insert(4, line((200, 90, 95), (250, 90, 95), highway="motorway", name="surveyed"))
    file = read(*lines, line((300, 20), (300, 90), waterway="stream", name="stream"))
    order = "stream motorway pad primary surveyed primary_link residential footway"
    assert file.names == tuple(order.split())
    assert [edit.surface for edit in file.edits[:5]] == [
        "water",
        "road",
        "ground",
        "road",
        "ground",
    ]
    assert [edit.meet for edit in file.edits if edit.is_corridor][:4] == [True, True, True, False]


def test_among_equals_a_line_goes_before_those_that_end_on_it(read):
    twig, branch = line((103, 120), (180, 120), name="c"), line((100, 50), (100, 190), name="b")
    assert read(twig, branch, line((20, 50), (380, 50), name="a"), width=8.0).names == (*"abc",)


def test_of_two_lines_that_end_on_each_other_the_longer_goes_first(read):
    short = line((100, 50), (100, 100), (230, 100), name="short")
    long = line((20, 50), (200, 50), (200, 100), name="long")
    assert read(short, long, width=8.0).names == read(long, short, width=8.0).names
    assert read(short, long, width=8.0).names == ("long", "short")


@pytest.mark.parametrize(
    ("properties", "width"),
    [
        *(({"width": each}, 7.5) for each in (7.5, "7.5", "7.5 m", "7,5", "7,5M", "~7.5 metres")),
        *(({"width": each}, 7.5) for each in ("750 cm", "6;7.5", "7-8", ["6", "7.5"])),
        *(({"width": each}, 7.62) for each in ("25 ft", "25'", "25 feet", "24'12\"")),
        *(({"lanes": each}, 10.5) for each in (3, "3", "2;3", "2; 3", "['2', '3']")),
        ({"other_tags": '"maxwidth"=>"2","lanes"=>"3","lanes:forward"=>"1"', "lanes": None}, 10.5),
        ({"other_tags": '"width"=>"9"', "width": "5"}, 5),
        ({"WIDTH": "5", "lanes": "4"}, 5),
        ({"width": "narrow", "lanes": "1"}, 3.5),
        *(({"width": each}, 8) for each in (None, "", "0", -3, "700", "nan", "3 cars", {}, True)),
    ],
)
def test_widths_as_people_type_them(read, properties, width):
    road = line((20, 50), (100, 50), highway="primary", **properties)
    assert read(road).edits[0].width == pytest.approx(width)
    assert read(road, width=6.0).edits[0].width == 6


def test_the_width_tapers_within_the_wider_piece(read):
    cuts = pairwise((20, 150, 250, 380))
    pieces = (line((a, 50), (b, 50), lanes=n) for (a, b), n in zip(cuts, (2, 4, 2), strict=True))
    (road,) = read(*pieces).edits
    assert road.width == 7
    found = widths_at(road, 20, 150, 150 + 50 / 3, 200, 250, 380)
    np.testing.assert_allclose(found, [7, 7, 10.5, 14, 7, 7], atol=1e-3)
    assert shapely.LineString(road.points).length == pytest.approx(360)


def test_a_bridge_that_gives_no_lanes_does_not_pinch_the_road(read):
    wide, bridge = {"highway": "trunk", "lanes": 4}, {"highway": "trunk", "bridge": "yes"}
    pieces = line((20, 50), (150, 50), **wide), line((250, 50), (380, 50), **wide)
    (road,) = read(*pieces, line((150, 50), (250, 50), **bridge)).edits
    assert (road.radius * road.width == 14).all()


def test_a_joined_line_has_the_name_that_most_of_it_has(read):
    names = "Bridge End", "", "High Street"
    cuts = pairwise((20, 50, 250, 380))
    pieces = (line((a, 50), (b, 50), name=name) for (a, b), name in zip(cuts, names, strict=True))
    assert read(*pieces, width=8.0).names == ("High Street",)


def test_a_road_in_pieces_has_no_step_at_its_joints(read):
    ground = ew.Heightfield(100 + 8 * np.sin(np.indices((101, 401))[1] / 25))
    pieces = (line((a, 50), (b, 50)) for a, b in pairwise((20, 118, 200, 275, 380)))
    heights = ground.apply(read(*pieces, ground=ground, width=8.0).edits).heights
    assert np.abs(np.diff(heights[50, 20:381])).max() < ROAD["max_grade"] + 1e-3


@pytest.fixture(scope="module")
def andorra():
    """The ground, each line that lies on it, and the network as resolved with the Road preset."""
    ground = ew.read_heightmap(real_file("hgt/N42E001.hgt.zip"), fill_voids=True)
    path = real_file("vector/andorra_roads.geojson")
    pieces = ew.read_edits(path, ground, width=8.0, meet=False)
    edits = ew.read_edits(path, ground)
    return ground, pieces, stack.resolve_stack(edits, ground)


def test_hardly_an_end_of_a_real_road_steps_and_those_have_notes(andorra):
    ground, pieces, resolved = andorra
    plans = [np.vstack([each.points, each.points[: int(each.closed)]])[:, :2] for each in pieces]
    ends = [shapely.LineString(plan[::way]) for plan in plans for way in (1, -1)]
    places = shapely.line_interpolate_point(np.array(ends)[:, None], np.arange(0, 25, 0.25))
    # The roads cut the corners of the map's lines.
    roads = shapely.linestrings([p for it in resolved for p in pairwise(it.lines[0][:, :2])])
    nearest = roads[shapely.STRtree(roads).nearest(places.ravel())].reshape(places.shape)
    places = shapely.get_point(shapely.shortest_line(nearest, places), 0)
    heights = Survey(ground, resolved.stack).heights_along(shapely.get_coordinates(places))
    steps = ~(np.abs(np.diff(heights.reshape(places.shape))) <= 0.15)
    # A tunnel may be longer than the map's, and the ground over it is not the road.
    bores = [
        substring(shapely.LineString(each.lines[0]), start, end)
        for each in resolved
        for kind, start, end in each.structures
        if kind == "tunnel"
    ]
    near = shapely.dwithin(shapely.MultiLineString(bores), places[:, 1:][steps], 0.26)
    steps[steps] = ~near
    assert len(ends) == 768 and steps.any(axis=1).mean() < 0.01
    marks = shapely.MultiLineString([mark for each in resolved for mark in each.noted_stretches])
    assert (shapely.distance(marks, places[:, 1:][steps]) < 5).all()


def test_real_roads_that_cross_without_a_node_have_headroom(andorra):
    """The file has 13 such crossings, of which two are side roads that overshoot."""
    lines = [each.lines[0] for each in andorra[2]]
    plans, rises = np.array([shapely.LineString(line) for line in lines]), []
    for pair in shapely.STRtree(plans).query(plans, "intersects").T:
        crossings = shapely.intersection(*shapely.force_2d(plans[pair]))
        for place in (
            shapely.points(shapely.get_coordinates(crossings)) if pair[0] < pair[1] else ()
        ):
            one, other = (plan.interpolate(plan.project(place)).z for plan in plans[pair])
            rises.append(abs(one - other))
    assert sum(rise > 5.3 for rise in rises) == 11
    assert not any(0.5 < rise <= 5.3 for rise in rises)


def test_real_roads_are_as_wide_as_their_lanes_or_class(andorra):
    file = json.loads(real_file("vector/andorra_roads.geojson").read_text(encoding="utf-8"))
    tags = [each["properties"] for each in file["features"]]
    lanes = {3.5 * int(each["lanes"]) for each in tags if each.get("lanes")}
    widths = {round(float((each.edit.radius * each.edit.width).max()), 3) for each in andorra[2]}
    assert {8, 10.5} <= widths <= {6, 7, 8, *lanes}


def test_a_real_road_is_over_its_grade_only_with_a_note(andorra):
    steep = [each for each in andorra[2] if each.steepest_grade > 0.123]
    assert len(steep) < 15 and all("climbs at" in " ".join(each.notes) for each in steep)


def test_a_drag_solves_again_only_the_roads_that_a_change_reaches(andorra, monkeypatch):
    ground, _, resolved = andorra
    edits, solved, solve = [each.edit for each in resolved], [], stack.resolve_edit
    monkeypatch.setattr(
        stack, "resolve_edit", lambda *given: solved.append(given[0]) or solve(*given)
    )
    for index in range(0, len(edits), 30):
        points = edits[index].points.copy()
        points[len(points) // 2, :2] += 1
        moved = [*edits[:index], replace(edits[index], line=points), *edits[index + 1 :]]
        solved.clear()
        stack.resolve_stack(moved, ground, previous=resolved)
        assert solved[0] is moved[index] and len(solved) < 15
        plans = [shapely.LineString(each.points) for each in solved]
        for count, plan in enumerate(plans[1:], 1):  # a bank is looked for a cell or two out
            assert shapely.distance(plan, plans[:count]).min() < 3 * ground.grid.diagonal
