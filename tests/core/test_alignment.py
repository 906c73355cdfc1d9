"""A corridor's solved line, as scripts read it."""

import numpy as np
import pytest

import earthworks as ew

GROUND = ew.Heightfield(np.tile(np.arange(41) * 0.5, (41, 1)), 10.0)
ROAD = {"width": 8.0, "surface": "road", "meet": True}


def test_a_helix_has_its_closed_forms():
    turns = np.linspace(0, 1.5 * np.pi, 200)
    helix = np.column_stack([200 + 100 * np.cos(turns), 200 + 100 * np.sin(turns), 5 * turns])
    road = ew.Corridor(helix, width=8.0, tilt=45.0, radius=np.linspace(1, 2, 200))
    line = ew.resolve(road, GROUND)[0].alignment
    turns = np.array([0.5, 2.0, 4.5])
    wanted = np.column_stack([200 + 100 * np.cos(turns), 200 + 100 * np.sin(turns), 5 * turns])
    assert line.length == pytest.approx(150 * np.pi, rel=1e-4)
    assert line.at(100 * turns) == pytest.approx(wanted, abs=0.02)
    assert line.heading(100 * turns) == pytest.approx(np.degrees(turns) + 90, abs=0.02)
    assert line.grade(100 * turns) == pytest.approx(0.05, rel=1e-3)
    assert line.bank(100 * turns) == pytest.approx(1.0)
    assert line.width(100 * turns) == pytest.approx(8 + 8 * turns / (1.5 * np.pi), rel=1e-4)


def test_both_roads_know_of_their_junction_and_an_area_has_no_line():
    pad = ew.Area([(0, 0), (9, 0), (9, 9)], height=1.0)
    marked = [("bridge", 200, 240), ("ground", 250, 260)]
    main = ew.Corridor([(50, 200), (350, 200)], target="follow", structures=marked, **ROAD)
    side = ew.Corridor([(120, 50), (120, 200)], target="follow", **ROAD)
    pad, main, side = (each.alignment for each in ew.resolve([pad, main, side], GROUND))
    assert pad is None and main.structures == (("bridge", 200, 240),)
    assert main.junctions == ((pytest.approx(70, abs=1), 2),)
    assert side.junctions == ((pytest.approx(150, abs=1), 1),)


def test_a_relative_line_has_its_true_heights():
    dyke = ew.Corridor([(50, 200), (350, 200)], width=8.0, target="relative", offset=2.0)
    assert ew.resolve(dyke, GROUND)[0].alignment.at(150)[0] == pytest.approx([200, 200, 12])


@pytest.mark.parametrize("stations", [-1, 301, np.nan, [[1, 2]], "far"])
def test_a_station_that_is_not_on_the_line_is_refused(stations):
    line = ew.resolve(ew.Corridor([(50, 9, 0), (350, 9, 0)], width=8.0), GROUND)[0].alignment
    with pytest.raises(ew.EarthworksError, match="tation"):
        line.at(stations)
