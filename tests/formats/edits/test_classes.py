"""A map's roads take their type and width from their class, and have their corners rounded."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.edits.road_types import read_road_type
from earthworks.core.geometry.corners import round_corners
from earthworks.formats.edits.reader import read_edits_file
from support.files import geojson
from support.interchanges import way

FLAT = ew.Heightfield(np.zeros((41, 41)), cell_size=10.0)
LINE = (10, 10), (90, 10)


@pytest.fixture
def read(tmp_path):
    return lambda *features, ground=FLAT, **options: read_edits_file(
        geojson(tmp_path / "map.geojson", *features), ground, **options
    )


def measure_turns(points):
    steps = np.diff(points[:, :2], axis=0) @ (1, 1j)
    return np.abs(np.angle(steps[1:] / steps[:-1], deg=True))


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ({"highway": "primary"}, (8, "highway", "asphalt", 2)),
        ({"highway": "motorway", "lanes": "3"}, (10.5, "highway", "asphalt", 3)),
        ({"highway": "primary", "oneway": "yes"}, (5, "highway", "asphalt", 1)),
        ({"fclass": "primary", "oneway": "F"}, (5, "highway", "asphalt", 1)),
        ({"highway": "trunk_link"}, (5, "highway", "asphalt", 1)),
        ({"highway": "residential", "width": "6"}, (9.6, "street", "asphalt", 2)),
        ({"highway": "tertiary", "surface": "gravel"}, (6, "track", "gravel", 1)),
        ({"highway": "track", "surface": "concrete:plates"}, (3.5, "track", "asphalt", 1)),
        ({"highway": "track", "tracktype": "grade5"}, (3.5, "track", "earth", 1)),
        ({"fclass": "track_grade4"}, (3.5, "track", "earth", 1)),
        ({"fclass": "footway"}, (2, "path", "asphalt", 1)),
        ({"highway": "path"}, (1.5, "path", "earth", 1)),
        ({"railway": "rail"}, (5, "track", "gravel", 1)),
    ],
)
def test_type_and_width_come_from_the_class_on_any_terrain(read, tags, expected):
    for cell in (2.5, 500.0):
        ground = ew.Heightfield(np.zeros((41, 41)), cell_size=cell)
        (road,) = read(way(*LINE, **tags), ground=ground).edits
        found = read_road_type(road.road_type)
        assert (road.width, found.name, found.paving, found.lanes) == expected


def test_a_ditch_is_narrower_and_shallower_than_a_river(read):
    river, ditch = (read(way(*LINE, waterway=kind)).edits[0] for kind in ("river", "ditch"))
    assert (river.width, ditch.width, ditch.road_type) == (12, 1.5, "")
    assert ditch.depth < 0.5 < river.depth


def test_the_user_overrides_the_class(read):
    (road,) = read(way(*LINE, highway="path"), road_type="street", width=11.0, max_grade=0.1).edits
    assert (road.road_type, road.width, road.max_grade) == ("street", 11, 0.1)
    assert read(way(*LINE), road_type="track").edits[0].width == 3.5


def test_a_road_that_turns_into_a_track_is_two_but_a_paved_bridge_is_not(read):
    file = read(
        way((10, 10), (100, 10), highway="tertiary", ref="L1"),
        way((100, 10), (200, 10), highway="track", surface="gravel"),
        way((200, 10), (220, 10), highway="track", surface="concrete", bridge="yes"),
        way((220, 10), (300, 10), highway="track", other_tags='"access"=>"say \\"no\\""'),
    )
    assert [(edit.road_type, len(edit.structures)) for edit in file.edits] == [
        ("highway", 0),
        ("track", 1),
    ]
    assert file.properties == (
        {"highway": "tertiary", "ref": "L1"},
        {"highway": "track", "surface": "gravel", "access": 'say "no"'},
    )


def test_a_rounded_corner_encloses_its_circle():
    plan, _, stations = round_corners(
        np.array([(0.0, 0), (90, 0), (90, 0), (90, 90)]), 10 * (2**0.5 - 1), closed=False
    )
    np.testing.assert_allclose(np.hypot(*(plan[1:-1] - (80, 10)).T), 10 / np.cos(np.radians(3.75)))
    np.testing.assert_allclose(stations, np.array([0, 1, 1, 2]) * (80 + 2.5 * np.pi), atol=0.03)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_any_line_is_rounded_within_its_leeway(seed, closed):
    corners = np.random.default_rng(seed).normal(0, 30, (30, 2)).cumsum(axis=0)
    corners = np.vstack([corners, corners[: int(closed)]])
    plan, apexes, stations = round_corners(corners, 4.0, closed=closed)
    line = shapely.LineString(plan)
    assert measure_turns(np.vstack([plan, plan[1 : 1 + closed]])).max() < 7.51
    assert np.hypot(*(apexes - corners).T).max() < 4 + 1e-9
    found = shapely.get_coordinates(shapely.line_interpolate_point(line, stations))
    np.testing.assert_allclose(found, apexes, atol=1e-6)


def test_a_side_road_and_a_bridge_keep_to_a_rounded_road(read):
    main, side = read(
        way((10, 10), (200, 10), (200, 200), highway="primary", name="Main"),
        way((200, 200), (300, 300), highway="primary", name="Main", bridge="yes"),
        way((300, 300), (390, 300), highway="primary", name="Main"),
        way((200, 10), (300, 5), highway="track"),
    ).edits
    line = shapely.LineString(main.points)
    assert measure_turns(main.points).max() < 7.51
    assert line.distance(shapely.Point(side.points[0])) < 1e-6
    expected = shapely.line_locate_point(line, shapely.points([(200, 200), (300, 300)]))
    np.testing.assert_allclose(main.structures[0][1:], expected, atol=0.3)


def test_a_line_with_no_class_keeps_its_corners(read):
    assert len(read(way(*LINE, (90, 90)), line_preset="road").edits[0].points) == 3


def test_a_bridge_with_its_own_heights_is_built(read):
    (road,) = read(way((10, 10, 7), (90, 10, 8), highway="primary", bridge="yes")).edits
    assert road.structures == (("bridge", 0, 80),)
