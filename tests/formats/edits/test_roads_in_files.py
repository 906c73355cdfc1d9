"""Spot heights, structures and the options of roads, in Earthworks' own files."""

import json

import numpy as np
import pytest

import earthworks as ew
from earthworks import cli
from support import hills
from support.files import feature, geojson
from support.vectors import in_degrees, mapped

LINE = [(20, 20), (100, 30), (180, 20), (100, 150)]
OPTIONS = {
    "crossing": "under",
    "bridge_height": 9.0,
    "tunnel_depth": None,
    "design_speed": 70.0,
    "road_type": "track",
    "markings": False,
    "kerbs": False,
    "guard_rails": False,
}


@pytest.mark.parametrize("closed", [False, True])
def test_a_road_comes_back_whole_from_strict_json(tmp_path, closed):
    road = ew.Corridor(
        LINE,
        preset="road",
        closed=closed,
        spot_heights=[np.nan, 410.25, 0.0, np.nan],
        structures=[("bridge", 10, 40.5), ("ground", 50, 60), ("tunnel", 60, 90)],
        gaps=[(100, 110)],
        **OPTIONS,
    )
    pad = ew.Area(LINE, preset="pad", fall=0.02, fall_direction=-30.0)
    ew.write_edits([road, pad], path := tmp_path / "a.geojson", mapped())
    json.loads(path.read_text(), parse_constant=pytest.fail)
    back, area = ew.read_edits(path, mapped())
    assert (back.options, area.options) == (road.options, pad.options)
    assert (back.structures, back.gaps) == (road.structures, road.gaps)
    np.testing.assert_array_equal(back.spot_heights, road.spot_heights)


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ({"spot_heights": [1, 2]}, "each of the 4 points"),
        ({"structures": [["ford", 1, 2]]}, "ford"),
    ],
)
def test_a_wrong_setting_names_its_feature(tmp_path, own, words):
    path = geojson(tmp_path / "a.json", feature("LineString", LINE, earthworks=own))
    with pytest.raises(ew.EarthworksError, match=f"Feature 1: .*{words}"):
        ew.read_edits(path, hills(), width=4.0)


def test_the_roads_of_format_1_get_no_type_and_no_structures(tmp_path):
    road = feature("LineString", in_degrees(LINE), earthworks={"width": 8, "surface": "road"})
    path = geojson(tmp_path / "a.json", road, earthworks={"version": 1})
    (read,) = ew.read_edits(path, mapped())
    assert (read.road_type, read.bridge_height, read.tunnel_depth) == ("", None, None)


def test_an_end_that_a_file_holds_off_the_ground_gets_no_note(tmp_path):
    own = {"preset": "road", "spot_heights": [None, 8]}
    path = geojson(
        tmp_path / "a.json", feature("LineString", [(10, 50), (190, 50)], earthworks=own)
    )
    ground = ew.Heightfield(np.zeros((101, 201)))
    (road,) = ew.resolve(ew.read_edits(path, ground), ground)
    assert road.alignment.points[-1, 2] == pytest.approx(8) and not road.notes


def test_the_command_line_takes_a_files_spot_heights_and_structures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ground = mapped(np.full((101, 101), 400.0))
    ew.write_heightmap(ground, "dem.tif")
    spots, bridge = [np.nan, 404, 404, np.nan], [("bridge", 80, 120)]
    line = [(0, 100), (70, 100), (130, 100), (200, 100)]
    road = ew.Corridor(line, preset="road", spot_heights=spots, structures=bridge)
    ew.write_edits(road, "road.json", ground)
    command = "apply dem.tif --edits road.json -o out.tif --design-speed 50"
    assert cli.main(command.split()) == 0
    heights = ew.read_heightmap("out.tif").height_at([(70, 100), (100, 100)])
    np.testing.assert_allclose(heights, [404, 400], atol=0.05)
