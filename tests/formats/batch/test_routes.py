"""The command line's `route`."""

import json

import numpy as np
import pytest

import earthworks as ew
from earthworks import cli
from support import box
from support.files import geotiff

ROUTE = "route dem.tif --point 20 30 --point 280 260 --max-grade 0.1 -o road.geojson"


@pytest.fixture(autouse=True)
def ground(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    geotiff(tmp_path / "dem.tif", (100 + 0.4 * np.indices((151, 151))[1]).astype(np.float32))
    return ew.read_heightmap("dem.tif")


def test_the_file_holds_the_edits_and_then_the_road_that_a_script_finds(ground, capfd):
    pad = ew.Area(box(120, 100, 180, 200), target="mean", blend_width=10.0)
    ew.write_edits(pad, "pad.geojson", ground)
    assert cli.main(f"{ROUTE} --edits pad.geojson --json".split()) == 0
    assert 0.09 < json.loads(capfd.readouterr().out)["steepest_grade"] <= 0.1
    pad = ew.read_edits("pad.geojson", ground)
    line = ew.find_route(ground, [(20, 30), (280, 260)], max_grade=0.1, avoid=pad)
    kept, road = ew.read_edits("road.geojson", ground)
    assert (kept.target, road.surface) == ("mean", "road")
    np.testing.assert_allclose(road.points, line, atol=1e-3)

    assert cli.main(["apply", "dem.tif", "--edits", "road.geojson", "-o", "graded.tif"]) == 0
    graded = ew.read_heightmap("graded.tif")
    assert np.abs(graded.height_at(line) - line[:, 2]).max() < 0.3


def test_a_refusal_writes_nothing(tmp_path, capfd):
    assert cli.main(f"{ROUTE} --point 900 0".split()) == 1
    assert "no ground" in capfd.readouterr().err
    assert not (tmp_path / "road.geojson").exists()
