"""Roads that end on, cross and continue earlier footprints, and themselves."""

import re

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from
from support.levels import HALF, PLAIN, Level, along, footprint_of, hillside, on, pad, road
from support.shapes import arc

MAIN = road((5, 60), (195, 75))
RING = road(arc((100, 70), 25, np.arange(0, 360, 7.5)), closed=True)
#: An earlier edit, and the line of a road that meets it.
CASES = {
    "T": (MAIN, [(100, 67.5), (100, 160)]),
    "T that ends on it": (MAIN, [(90, 10), (100, 67.5)]),
    "slanted crossroads": (MAIN, [(30, 20), (170, 115)]),
    "fork": (MAIN, [(40, 62.8), (180, 125)]),
    "roundabout": (RING, [(118, 87.5), (185, 150)]),
    "drive": (pad(box(70, 50, 120, 80)), [(95, 78), (140, 170)]),
    "crowned": (road((5, 60), (195, 75), section="crown", depth=0.15), [(100, 67.5), (100, 160)]),
}


@pytest.mark.parametrize("name", CASES)
def test_the_earlier_surface_stays_and_the_later_road_keeps_its_grade(name):
    earlier, line = CASES[name]
    level = Level(hillside(), earlier, road(*line))
    assert np.abs(level.moved(0)).max() < 0.002
    assert np.abs(level.grades(line)).max() < 0.127
    for side in -3.9, 3.9:  # a twisting edge is a little steeper, and has no step either
        edge = shapely.LineString(line).offset_curve(side)
        off = ~shapely.contains_xy(footprint_of(earlier), *along(edge.coords).T)
        assert np.abs(level.grades(edge.coords)[off[1:] | off[:-1]]).max() < 0.17


def test_an_end_that_has_closed_on_its_own_road_is_not_gone_on_from():
    loop = road((5, 58), *arc((100, 70), 12, np.arange(-90, 271, 10)))
    line = [(190, 40), (110, 60)]
    level = Level(hillside(), loop, road(*line))
    assert np.abs(level.moved(0)).max() < 0.002
    assert np.abs(level.grades(line)).max() < 0.127


def test_without_meet_there_is_a_plug():
    assert Level(hillside(), MAIN, road(*CASES["T"][1], meet=False)).moved(0)[1] > 2


def test_it_eases_in_with_a_vertical_curve():
    line = CASES["T"][1]
    grades = Level(hillside(), MAIN, road(*line)).grades(line, step=2.5)
    assert abs(grades[2]) < 0.03 and grades[-1] == pytest.approx(0.12, abs=1e-3)
    assert np.abs(np.diff(grades)).max() < 0.025


def test_its_cross_section_twists_to_the_edge_that_it_meets():
    main = road((0, 50, 10), (200, 50, 30), target="curve", offset=0.0)
    level = Level(ground_from(lambda x, y: 20, 200, 2.0), main, road((100, 50), (100, 150)))
    falls = [np.diff(level.at([(97, y), (103, y)]))[0] / 6 for y in (55.1, 65, 90)]
    assert falls[0] == pytest.approx(0.1, abs=1e-3)
    assert 0.02 < falls[1] < 0.08 and abs(falls[2]) < 1e-4


def test_corners_are_quarter_circles():
    flat = ground_from(lambda x, y: 0, 200, 2.0)
    raised = {"target": "curve", "height": 3.0, "offset": 0.0}
    level = Level(flat, road((0, 50), (200, 50), **raised), road((100, 50), (100, 150), **raised))
    radius = 1.5 * HALF
    for side in -1, 1:
        centre = np.array([100 + side * (HALF + radius), 50 + HALF + radius])
        angles = 270 - side * np.linspace(10, 80, 15)
        assert level.at(arc(centre, radius + 0.05, angles)) == pytest.approx(3, abs=1e-3)
        bank = 3 - 2 * np.tan(np.radians(38))
        assert level.at(arc(centre, radius - 2, angles)) == pytest.approx(bank, abs=0.03)


@pytest.mark.parametrize("start", [80, 56], ids=["short", "past"])
@pytest.mark.parametrize("way", [1, -1])
def test_an_end_just_short_or_just_past_still_meets(start, way):
    ground, line = hillside(), [(100, 67.5), (100, 160)]
    exact, near = (Level(ground, MAIN, road(*[(100, y), line[1]][::way])) for y in (67.5, start))
    assert np.abs(near.grades(line)).max() < 0.127
    far_side = on(shapely.box(85, 45, 115, 61))
    assert near.at(far_side) == pytest.approx(exact.at(far_side), abs=0.02)


def test_an_end_that_is_well_short_is_left():
    level = Level(hillside(), MAIN, road((100, 110), (100, 160)))
    assert level.resolved[1].lines[0][0, 1] == 110


def test_a_road_that_goes_on_from_another_has_no_shelf():
    first, second = [(10, 20), (100, 50)], [(100, 50), (190, 80)]
    grades = Level(hillside(0.15), road(*first), road(*second)).grades([first[0], second[1]])
    assert grades.min() > 0.03 and grades.max() < 0.121


@pytest.mark.parametrize("end", [(60, 10), (60, 41)], ids=["crosses", "closes"])
def test_a_road_meets_itself(end):
    line = np.vstack([(5, 40), arc((100, 80), 40, np.arange(-90, 181, 10)), end])
    ground = hillside(0.4)
    met, unmet = (Level(ground, road(line, meet=meet, **PLAIN)) for meet in (True, False))
    assert np.abs(unmet.grades(line)).max() > 0.2
    assert np.abs(met.grades(line)).max() < 0.135


def test_a_road_that_passes_high_over_itself_is_bridged_or_says_so():
    plan = np.vstack([(5, 40), arc((100, 80), 40, np.arange(-90, 181, 10)), (60, 10)])
    line = np.column_stack([plan, np.linspace(10, 35, len(plan))])
    own = {"target": "curve", "max_grade": None}
    assert "above itself" in Level(hillside(), road(line, **own, **PLAIN)).notes
    typed = Level(hillside(), road(line, **own, bridge_height=None, tunnel_depth=None))
    assert len(typed.resolved[0].structures) == 1 and "itself" not in typed.notes


def test_a_grade_that_cannot_be_kept_is_told_and_marked():
    low, high = (road((0, y), (200, y), target="curve", height=z) for y, z in ((50, 10), (110, 25)))
    level = Level(hillside(), low, high, road((100, 50), (100, 110)))
    told = float(re.search(r"climbs at ([\d.]+)%, over the limit of 12.0%", level.notes)[1])
    grades = level.grades([(100, 50), (100, 110)])
    assert told == pytest.approx(100 * grades.max(), abs=0.3) and 30 <= told < 45
    (mark,) = level.resolved[-1].noted_stretches
    assert 55 < mark[0, 1] < 65 and 95 < mark[-1, 1] < 105
    assert np.abs([level.moved(0), level.moved(1)]).max() < 0.002


def test_a_stranded_end_is_told_and_marked():
    level = Level(hillside(), MAIN, road(*CASES["T"][1]))
    depth = float(re.search(r"end is left (\d+) m below the ground", level.notes)[1])
    assert depth == round((level.at([(100, 160)], 0) - level.at([(100, 160)]))[0])
    assert level.resolved[-1].noted_stretches[0][-1, :2].tolist() == [100, 160]


def test_a_lone_road_is_as_it_is_without_meet():
    ground, line = hillside(), [(10, 20), (90, 60), (190, 70)]
    met, unmet = (ground.apply(road(*line, meet=meet)).heights for meet in (True, False))
    assert np.array_equal(met, unmet)


def test_a_balanced_corridor_meets_and_balances():
    ground = hillside(0.015, 1.0)
    side = road((100, 67.5), (100, 160), target="balanced", offset=0.0)
    level = Level(ground, MAIN, side)
    assert np.abs(level.moved(0)).max() < 0.002
    assert np.abs(level.grades(side.points)).max() < 0.127
    moved = ew.volumes(ground.apply(MAIN), ground.apply([MAIN, side]))
    assert moved.cut == pytest.approx(moved.fill, rel=0.1)


def test_a_road_whose_edge_overlaps_another_far_below_leaves_it_and_says_so():
    level = Level(hillside(), MAIN, road(MAIN.points + np.array([0, 8]), offset=3.0))
    assert level.moved(0) == (0, 0) and "overlaps an earlier edit" in level.notes
