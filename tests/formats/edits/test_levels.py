"""Ways of a map that cross without a shared node pass one another, by their layers."""

from itertools import permutations

import numpy as np
import pytest

import earthworks as ew
from earthworks.formats.edits.reader import read_edits_file
from support.files import geojson
from support.interchanges import cloverleaf, list_rises, raised, stack, way

FLAT = ew.Heightfield(np.full((101, 101), 50.0), cell_size=10.0)
HEADROOM = 5.3
MAIN = way((100, 500), (900, 500), highway="primary", name="A")
ACROSS = [(500, 100), (500, 480), (500, 520), (500, 900)]


@pytest.fixture
def build(tmp_path):
    """Return the file as it is read, and each road's figures by its name."""

    def building(*features, **options):
        file = read_edits_file(geojson(tmp_path / "map.geojson", *features), FLAT, **options)
        return file, dict(zip(file.names, ew.resolve(file.edits, FLAT), strict=True))

    return building


def rises_of(roads):
    return list_rises(roads.keys(), roads.values())


def kinds_of(road):
    return [each.kind for each in road.alignment.structures]


@pytest.mark.parametrize("highway", ["motorway", "track"])
@pytest.mark.parametrize("layer", [1, -1])
def test_the_road_with_the_structure_gives_way_whatever_its_class(build, highway, layer):
    _, roads = build(MAIN, *raised(ACROSS, 1, 2, layer, highway=highway, name="B"))
    assert HEADROOM < -layer * rises_of(roads)["AB"].item() < 10
    np.testing.assert_allclose(roads["A"].alignment.points[:, 2], 50, atol=1e-3)
    assert kinds_of(roads["B"]) == ["bridge" if layer > 0 else "tunnel"]
    assert roads["B"].notes == [] or "cells" in roads["B"].notes[0]


@pytest.mark.parametrize(
    ("layer", "sign", "kinds"),
    [("2", -1, [[], ["bridge"]]), ("-1", 1, [[], ["tunnel"]]), (None, -1, [[], ["bridge"]])],
)
def test_a_crossing_with_no_node_and_no_structure_gets_one(build, layer, sign, kinds):
    file, roads = build(MAIN, way(*ACROSS, highway="tertiary", name="B", layer=layer))
    assert sign * rises_of(roads)["AB"].item() > HEADROOM
    assert [kinds_of(roads[name]) for name in "AB"] == kinds
    assert "at 1 place where" in file.summary


def test_a_shared_node_an_overshoot_and_a_line_with_no_class_stay_on_the_level(build):
    file, roads = build(
        way((100, 500), (300, 500), (900, 500), highway="primary", name="A"),
        way((300, 100), (300, 500), (300, 900), highway="tertiary", name="B"),
        way((500, 100), (500, 503), highway="tertiary", name="C"),
        way((700, 100), (700, 900), name="D"),
        line_preset="road",
    )
    assert not any(map(kinds_of, roads.values())) and not file.notes
    assert len(roads["A"].alignment.junctions) == 3


def test_a_cloverleaf_has_one_bridge_and_sixteen_junctions(build):
    _, roads = build(*cloverleaf())
    rises = rises_of(roads)
    assert list(rises) == ["AB"] and rises["AB"].item() < -HEADROOM
    assert [kind for road in roads.values() for kind in kinds_of(road)] == ["bridge"]
    assert len(roads["A"].alignment.junctions) + len(roads["B"].alignment.junctions) == 16
    assert max(road.steepest_grade for road in roads.values()) < 0.125


@pytest.mark.parametrize("layers", [*permutations((0, 1, 2)), (-1, 0, 1), (0, -2, -1)], ids=str)
def test_a_stack_has_its_layers_in_order(build, layers):
    _, roads = build(*stack(layers))
    layer, rises = dict(zip("ABC", layers, strict=True)), rises_of(roads)
    assert list(rises) == ["AB", "AC", "BC"]
    for (one, other), rise in rises.items():
        assert np.sign(layer[one] - layer[other]) * rise.item() > HEADROOM, one + other
    assert [len(kinds_of(roads[name])) for name in "ABC"] == [bool(each) for each in layers]
    # The slip road still leaves one motorway and joins the other.
    ends = roads["C"].alignment.points[[0, -1], 2]
    hosts = roads["A"].alignment.at(90)[0, 2], roads["B"].alignment.at(890)[0, 2]
    np.testing.assert_allclose(ends, hosts, atol=0.1)


def test_two_bridges_that_each_pass_over_the_other(build):
    straight = [(20, 500), (250, 500), (350, 500), (650, 500), (750, 500), (980, 500)]
    bent = [
        (300, 100),
        (300, 450),
        (300, 550),
        (300, 700),
        (700, 700),
        (700, 550),
        (700, 450),
        (700, 100),
    ]
    features = [
        *raised(straight[:4], 1, 2, 2, highway="primary", name="A"),
        *raised([straight[3], (660, 500), *straight[4:]], 1, 2, 1, highway="primary", name="A"),
        *raised(bent[:4], 1, 2, 1, highway="primary", name="B"),
        *raised(bent[3:], 2, 3, 2, highway="primary", name="B"),
    ]
    low, high = sorted(rises_of(build(*features)[1])["AB"])
    assert low < -HEADROOM and high > HEADROOM


def test_a_slip_road_that_is_all_bridge_joins_a_deck(build):
    deck = [(100, 500), (300, 500), (500, 500), (700, 500), (900, 500)]
    _, roads = build(
        *raised(deck, 1, 3, 1, highway="primary", name="A"),
        way((500, 100), (500, 300), highway="primary_link", name="B"),
        way((500, 300), (500, 500), highway="primary_link", name="B", bridge="yes"),
    )
    assert roads["B"].alignment.length == pytest.approx(400)
    assert kinds_of(roads["A"]) == kinds_of(roads["B"]) == ["bridge"]
    assert len(roads["A"].alignment.junctions) == 1


def test_a_crossroads_at_the_end_of_a_bridge_stays_on_the_level(build):
    _, roads = build(
        way((100, 480), (500, 480), (900, 480), highway="primary", name="A"),
        *raised(ACROSS, 1, 2, 1, highway="tertiary", name="B"),
    )
    assert abs(rises_of(roads)["AB"].item()) < 0.01 and kinds_of(roads["B"]) == ["bridge"]


@pytest.mark.parametrize(("rise", "level"), [(12.0, 62.0), (200.0, 50.0)])
def test_a_loose_end_of_a_tunnel_is_a_portal_unless_it_is_deep_in_a_hill(tmp_path, rise, level):
    ground = ew.Heightfield(
        np.interp(np.indices((101, 101))[1], (40, 55, 70), (50, 250, 50 + rise)), 10.0
    )
    road = way((100, 500), (400, 500), highway="primary")
    tunnel = way((400, 500), (700, 500), highway="primary", tunnel="yes")
    lone = way((500, 100), (600, 100), highway="primary", tunnel="yes")
    file = read_edits_file(geojson(tmp_path / "map.geojson", road, tunnel, lone), ground)
    (found,) = ew.resolve(file.edits, ground)
    assert kinds_of(found) == ["tunnel"] and file.skipped == {"on bridges or in tunnels": 1}
    assert found.alignment.points[-1, 2] == pytest.approx(level, abs=1)


STREAM = {"waterway": "stream", "name": "W"}


@pytest.mark.parametrize(
    "features",
    [
        [MAIN, way((500, 100), (500, 498), **STREAM), way((500, 502), (500, 900), **STREAM),
         way((500, 498), (500, 502), **STREAM, tunnel="culvert", layer="-1")],
        [way((100, 500), (900, 500), highway="primary", name="A", tunnel="culvert"),
         way(*ACROSS, **STREAM)],
    ],
)  # fmt: skip
def test_a_culvert_leaves_the_road_on_the_ground(build, features):
    file, roads = build(*features)
    assert not kinds_of(roads["A"]) and not kinds_of(roads["W"])
    road = [(x, y, 50) for x in range(480, 520) for y in (496.1, 500, 503.9)]
    *heights, bed = ew.apply_to_points([*road, (500, 480, 50)], file.edits, ground=FLAT)
    np.testing.assert_allclose(heights, 50, atol=0.01)
    assert bed < 49.8


@pytest.mark.parametrize(("tags", "node"), [({"ford": "yes"}, []), ({}, [(500, 500)]), ({}, [])])
def test_a_ford_has_no_bridge_and_any_other_crossing_of_water_has(build, tags, node):
    _, roads = build(
        way((100, 500), *node, (900, 500), highway="track", name="A", **tags),
        way((500, 100), *node, (500, 900), **STREAM),
    )
    is_ford = bool(tags or node)
    assert kinds_of(roads["A"]) == ([] if is_ford else ["bridge"])
    assert (roads["A"].alignment.at(400)[0, 2] < 50.1) == is_ford


@pytest.mark.parametrize(
    "tags", [{"tunnel": "building_passage", "layer": "-1"}, {"covered": "yes"}]
)
def test_a_road_under_a_roof_stays_on_the_ground(build, tags):
    pieces = ({}, ACROSS[:2]), (tags, ACROSS[1:3]), ({}, ACROSS[2:])
    file, _ = build(*(way(*points, highway="service", **own) for own, points in pieces))
    assert [(edit.gaps, edit.structures) for edit in file.edits] == [((), ())]


def test_a_mapped_road_gets_viaducts_only_if_asked(build):
    assert build(MAIN)[0].edits[0].bridge_height is None
    assert build(MAIN, bridge_height=9.0)[0].edits[0].bridge_height == 9
