"""What a map's heights and tags are taken to mean, and the presets for its features."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.formats.edits.reader import read_edits_file
from support import box
from support import vectors as made
from support.files import feature, geojson
from support.vectors import in_degrees, mapped

GROUND = mapped()
#: Along the contour of 410 m.
PLAN = [(20, 100), (60, 100), (100, 100), (180, 100)]


def track(heights, plan=PLAN, **tags):
    points = [(*point, z) for point, z in zip(plan, heights, strict=True)]
    return feature("LineString", in_degrees(points), **tags)


def polygon(*bounds, **tags):
    return feature("Polygon", [in_degrees(box(*bounds))], **tags)


@pytest.fixture
def read(tmp_path):
    def reading(*features, ground=GROUND, **given):
        return read_edits_file(geojson(tmp_path / "a.json", *features), ground, **given)

    return reading


@pytest.mark.parametrize(
    ("heights", "graded", "said"),
    [
        ((0, 412, 412, 412), (412, 412, 412, 412), "Filled in"),
        ((411, -9999, 413, 413), (411, 412, 413, 413), "Filled in"),
        ((2, 2, 2, 2), (410,) * 4, "Ignored the heights of 'Walk': 408 m below"),
        ((455, 461, 458, 458), (410,) * 4, "Ignored the heights of 'Walk': 48 m above"),
        ((0, 382, 382, 382), (410,) * 4, "Ignored the heights of 'Walk': 28 m below"),
        ((402,) * 4, (402,) * 4, "Check the heights of 'Walk': 8 m below"),
        ((410, 440, 440, 410), (410, 440, 440, 410), ""),
        ((413,) * 4, (413,) * 4, ""),
    ],
)
def test_heights_that_are_not_the_grounds_dig_no_trench(read, heights, graded, said):
    file = read(track(heights, name="Walk"), width=6.0)
    np.testing.assert_allclose(GROUND.apply(file.edits).height_at(PLAN), graded, atol=1e-3)
    assert [note[: len(said)] for note in file.notes] == [said] * bool(said)


@pytest.mark.parametrize(
    ("given", "own", "level"),
    [
        ({"heights": "file"}, {}, 382),
        ({"target": "curve"}, {}, 382),
        ({}, {"target": "curve"}, 382),
        ({"heights": "ground"}, {}, 410),
    ],
)
def test_the_user_may_say_where_heights_come_from(read, given, own, level):
    file = read(track((382,) * 4, earthworks=own), width=6.0, **given)
    assert GROUND.apply(file.edits).height_at(PLAN) == pytest.approx(level) and not file.notes


def test_a_script_is_warned(tmp_path):
    with pytest.warns(UserWarning, match="a.json: Ignored the heights of feature 1"):
        ew.read_edits(geojson(tmp_path / "a.json", track((2,) * 4)), GROUND, width=6.0)


def test_an_embankment_between_two_ramps_keeps_its_heights(read):
    pieces = (track((410, 440, 440, 410)[k : k + 2], PLAN[k : k + 2]) for k in range(3))
    assert GROUND.apply(read(*pieces, width=6.0).edits).height_at([(80, 100)]) == pytest.approx(440)


@pytest.mark.parametrize(("z", "level", "said"), [(9, 410, "Ignored"), (380, 380, "Check")])
def test_a_pit_is_dug_but_not_down_to_a_buildings_height(read, z, level, said):
    file = read(polygon(81, 81, 119, 119, z))
    assert GROUND.apply(file.edits).height_at([(100, 100)]) == pytest.approx(level)
    assert file.notes[0].startswith(said)


@pytest.mark.parametrize(
    ("mode", "heights", "level"),
    [
        (None, "auto", 410),
        (None, "file", 413),
        ("", "auto", 410),
        ("relativeToGround", "auto", 410),
        ("absolute", "auto", 413),
    ],
)
def test_a_gps_and_clamped_kml_are_draped(tmp_path, mode, heights, level):
    points = [(*point, 413) for point in PLAN]
    path = made.kml(tmp_path / "a.kml", made.placemark("Walk", points, mode=mode))
    path = made.gpx(tmp_path / "a.gpx", "Walk", points) if mode is None else path
    edits = ew.read_edits(path, GROUND, heights=heights, width=6.0)
    assert GROUND.apply(edits).height_at(PLAN) == pytest.approx(level)


@pytest.mark.parametrize(
    ("tags", "graded"),
    [
        ({"other_tags": '"name"=>"a \\"b\\"","location"=>"underground"'}, False),
        ({"other_tags": '{"tunnel":"culvert"}'}, False),
        ({"all_tags": {"bridge": "viaduct"}}, False),
        ({"brunnel": "bridge"}, False),
        ({"structure": "tunnel"}, False),
        ({"is_bridge": True}, False),
        ({"road_flags": [{"values": ["is_link", "is_tunnel"]}]}, False),
        ({"fclass": "primary", "bridge": "T", "tunnel": "F"}, False),
        ({"fclass": "primary", "bridge": "F", "tunnel": "F"}, True),
        ({"tunnel": "building_passage"}, True),
        ({"tunnel": "avalanche_protector"}, True),
        ({"brunnel": "ford"}, True),
        ({"location": "Bridge Street", "is_tunnel": False, "layer": "-1"}, True),
    ],
)
def test_bridges_and_tunnels_however_they_are_tagged(read, tags, graded):
    lines = feature("LineString", in_degrees(PLAN), **tags), polygon(10, 10, 30, 30)
    assert len(read(*lines, width=6.0).edits) == 1 + graded


def test_each_part_of_a_multipolygon_finds_its_own_level(read):
    parts = [[in_degrees(box(21, y - 19, 59, y + 19))] for y in (40, 160)]
    levels = [
        GROUND.apply(read(feature("MultiPolygon", parts, earthworks=own)).edits).height_at(
            [(40, 30), (40, 170)]
        )
        for own in ({}, {"target": "mean"})
    ]
    np.testing.assert_allclose(levels, [(404, 416), (410, 410)], atol=1e-3)


def test_a_building_has_only_the_margin_that_it_is_given(read):
    house = polygon(80.5, 81, 120.5, 119, building="yes")
    assert [read(house, **given).edits[0].margin for given in ({}, {"margin": 1.0})] == [0, 1]


def test_of_buildings_that_touch_none_hangs_in_the_air(read):
    row = [(81, y, 119, y + 20) for y in (101, 61, 81, 121)]
    houses = read(*(polygon(*each, building="yes") for each in row)).edits
    graded = GROUND.apply(houses, cell_size=0.5, crop=(70, 50, 130, 150))
    for west, south, east, north in row:
        inner = box(west + 0.5, south + 0.5, east - 0.5, north - 0.5)
        floor, *corners = graded.height_at([(100, south + 9), *inner])
        assert corners == pytest.approx([floor] * 4, abs=1e-3)


def test_presets_go_by_the_tags_and_under_the_users_options(read):
    def line(y, **tags):
        return feature("LineString", in_degrees([(10, y), (190, y)]), name=str(y), **tags)

    features = [
        polygon(20, 160, 60, 190, name="Pond", natural="water"),
        polygon(120, 160, 160, 190, name="Yard"),
        line(20, waterway="stream", width="3"),
        line(60, highway="primary"),
        line(140),
        track((411, 411, 425, 425), name="Ramp", highway="service"),
    ]

    def edits(**given):
        file = read(*features, **given)
        return dict(zip(file.names, file.edits, strict=True))

    by_tags = edits(line_preset="auto", area_preset="auto", blend_width=5.0)
    named = edits(line_preset="road", area_preset="pad", fill_angle=20.0)
    for found in by_tags, named:
        assert (found["Pond"].surface, found["Pond"].depth > 0) == ("water", True)
        assert (found["20"].target, found["20"].width, found["20"].depth > 0) == ("downhill", 3, 1)
        assert (found["60"].max_grade, found["60"].width) == (0.12, 8)
        assert (found["Ramp"].target, found["Ramp"].max_grade) == ("curve", None)
    assert (by_tags["Yard"].target, by_tags["140"].surface) == ("mean", "ground")
    assert (named["Yard"].target, named["140"].surface) == ("balanced", "road")
    assert (by_tags["60"].sloped, named["60"].fill_angle, named["60"].cut_angle) == (False, 20, 50)


@pytest.mark.parametrize(
    ("given", "sign"),
    [
        ({"line_preset": "ridge"}, 1),
        ({"line_preset": "canyon"}, -1),
        ({"area_preset": "mountain"}, 1),
        ({"area_preset": "plateau"}, 1),
        ({"area_preset": "lake"}, -1),
    ],
)
def test_a_landform_rises_or_sinks(read, given, sign):
    line = feature("LineString", in_degrees(PLAN))
    file = read(line if "line_preset" in given else polygon(40, 40, 160, 160), **given)
    assert sign * (GROUND.apply(file.edits).height_at([(100, 100)])[0] - 410) > 5


@pytest.mark.parametrize(
    "given",
    [{"heights": "gps"}, {"line_preset": "pad"}, {"layer": 3}, {"crs": 4326}, {"outlines": "no"}],
)
def test_a_wrong_argument_is_named(read, given):
    with pytest.raises(ew.EarthworksError, match=f"{next(iter(given))} must be"):
        read(polygon(10, 10, 30, 30), **given)
