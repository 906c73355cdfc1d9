"""Roads over and beside water, and water that joins water."""

import numpy as np
import pytest
import shapely

from support.levels import Level, along, hillside, lake, river, road
from support.shapes import arc

GROUND = hillside(0.1)
RIVER = river((100, 195), (105, 100), (100, 5))
LAKE = lake(arc((100, 100), 35, np.arange(0, 360, 6)), 11.0)


def line_height(level, index, place):
    line = level.resolved[index].lines[0]
    on_line = shapely.LineString(line)
    return on_line.interpolate(on_line.project(shapely.Point(place))).z


@pytest.mark.parametrize("line", [[(5, 100), (195, 100)], [(20, 30), (190, 170)]])
def test_a_road_bridges_a_river(line):
    level = Level(GROUND, RIVER, road(*line))
    assert level.moved(0) == (0, 0)
    crossing = shapely.LineString(line).intersection(shapely.LineString(RIVER.points)).coords[0]
    assert line_height(level, 1, crossing) - line_height(level, 0, crossing) >= 3 - 1e-6
    assert level.resolved[1].steepest_grade < 0.121
    # The deck is buried nowhere, and each abutment is one even slope down to the ground.
    points = along(level.resolved[1].lines[0])
    deck = np.array([line_height(level, 1, each) for each in points])
    assert (level.at(points) - deck).max() < 0.002
    assert np.abs(level.grades(line)).max() < np.tan(np.radians(38)) * 1.5


def test_a_loop_that_starts_over_a_river_is_bridged_on_both_sides_of_its_start():
    ring = arc((102, 100), 60, np.arange(90, 450, 6))
    level = Level(GROUND, RIVER, road(*ring, closed=True))
    assert level.moved(0) == (0, 0)
    lap, gaps = shapely.LinearRing(ring).length, sorted(level.resolved[1].gaps)
    assert len(gaps) == 3 and (gaps[0][0], gaps[2][1]) == pytest.approx((0, lap))


def test_without_a_clearance_it_is_a_dam():
    dam = road((5, 100), (195, 100), clearance=None, meet=False)
    assert Level(GROUND, RIVER, dam).moved(0)[1] > 1


def test_a_bridge_with_no_room_to_climb_says_so():
    level = Level(GROUND, RIVER, road((88, 100), (122, 100), pin="both"))
    assert "Its bridge is" in level.notes and level.resolved[1].noted_stretches
    assert level.moved(0) == (0, 0)


@pytest.mark.parametrize("apart", [12, 9], ids=["bank", "edge"])
def test_a_road_beside_a_river_does_not_fill_it(apart):
    level = Level(GROUND, RIVER, road(RIVER.points + np.array([apart, 0]), offset=3.0))
    assert level.moved(0) == (0, 0)
    assert ("edge is over water" in level.notes) == (apart == 9)


@pytest.mark.parametrize(
    "line",
    [[(100, 195), (100, 110)], [(100, 195), (100, 139)], [(100, 70), (100, 5)], RIVER.points],
    ids=["ends in", "ends short", "leaves", "runs through"],
)
def test_a_river_meets_a_lake_at_its_level(line):
    level = Level(GROUND, LAKE, river(line))
    assert level.moved(0)[1] == 0
    resolved = level.resolved[1].lines[0]
    assert np.diff(resolved[:, 2]).max() <= 1e-9
    within = np.hypot(*(resolved[:, :2] - 100).T) < 35
    assert within.any() and resolved[within, 2] == pytest.approx(11)


def test_a_mouth_has_no_sill():
    level = Level(GROUND, LAKE, river((100, 195), (100, 133)))
    assert level.at(along([(100, 134), (100, 100)])).max() < 11 - 0.95 * RIVER.depth


def test_a_tributary_joins_at_the_rivers_level_and_raises_no_bed():
    level = Level(GROUND, RIVER, river((190, 170), (105, 100), width=7.0, depth=1.0))
    assert level.moved(0)[1] == 0
    assert line_height(level, 1, (105, 100)) == pytest.approx(
        line_height(level, 0, (105, 100)), abs=0.15
    )
    assert np.diff(level.resolved[1].lines[0][:, 2]).max() <= 1e-9


def test_a_bridge_keeps_its_clearance_sooner_than_the_grade():
    low = road((170, 5), (170, 195), target="curve", height=5.0)
    level = Level(GROUND, RIVER, low, road((5, 100), (170, 100)))
    assert line_height(level, 2, (105, 100)) - line_height(level, 0, (105, 100)) >= 3 - 1e-6
    assert "over the limit" in level.notes and "bridge" not in level.notes
