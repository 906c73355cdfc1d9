"""Choosing a type of road, and making one's own."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.edits.road_types import read_road_type

LINE = [(0, 0, 0), (500, 0, 0)]


@pytest.mark.parametrize(
    ("name", "width"), [("highway", 8), ("street", 10), ("Track", 3.5), ("path", 1.5)]
)
def test_a_type_gives_its_width_and_sizes_unless_they_are_given(name, width):
    road = ew.Corridor(LINE, preset="road", road_type=name)
    assert (road.width, road.smoothing, road.road_type) == (width, 10 * width, name.lower())
    assert (road.bridge_height, road.tunnel_depth) == ((15, 25) if width == 10 else (12, 20))
    assert ew.Corridor(LINE, preset="road", road_type=name, width=5.0).smoothing == 50
    bare = ew.Corridor(LINE, road_type=name)
    assert (bare.width, bare.surface, bare.blend_width, bare.meet) == (width, "road", 0, True)


def test_an_own_type_goes_whole_through_an_edits_file(tmp_path):
    own = {"name": "allée", "like": "street", "lanes": 4, "width": 18}
    path, ground = tmp_path / "edits.geojson", ew.Heightfield(np.zeros((9, 9)), cell_size=100.0)
    ew.write_edits([ew.Corridor(LINE, road_type=own)], path, ground)
    (road,) = ew.read_edits(path, ground)
    found = read_road_type(road.road_type)
    assert (found.name, found.lanes, found.pavement, road.width) == ("allée", 4, 1.8, 18)


@pytest.mark.parametrize(
    ("road_type", "words"),
    [
        ("motorway", "one of highway, street, track, path"),
        (3, "one of highway"),
        ("{lanes", "not valid JSON"),
        ({"like": "lane"}, "like"),
        ({"lanes": 2.5}, "whole number"),
        ({"pavement": float("nan")}, "pavement"),
        ({"paving": "ice"}, "paving"),
        ({"colour": 1}, "no part of a road type"),
        ({"name": "x" * 64}, "63 bytes"),
    ],
)
def test_a_bad_type_is_refused(road_type, words):
    with pytest.raises(ew.EarthworksError, match=words):
        ew.Corridor(LINE, preset="road", road_type=road_type)
