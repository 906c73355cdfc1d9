"""What `resolve` tells of each edit, and `apply` on another grid."""

import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from, hills, positions, same_bits

LINE = [(10, 50), (90, 50)]


def slope(cell=1.0):
    return ground_from(lambda x, y: 0.1 * x, 100, cell)


def test_each_edit_moves_the_terrain_that_those_before_it_leave():
    mound = ew.Area(box(9.5, 9.5, 39.5, 29.5), height=3.0)
    pit = ew.Area(box(19.5, 14.5, 29.5, 24.5), height=1.0)
    first, second = ew.resolve([mound, pit], ew.Heightfield(np.zeros((50, 50))))
    assert (first.volumes.cut, first.volumes.fill, first.volumes.area) == (0, 1800, 600)
    assert (second.volumes.cut, second.volumes.fill, second.volumes.area) == (200, 0, 100)
    assert (first.notes, first.steepest_grade) == ([], None)


def test_a_road_that_a_later_area_buries_has_the_grade_of_the_finished_ground():
    road = ew.Corridor(LINE, preset="road", protect=False)
    mound = ew.Area(box(45, 30, 55, 70), target="relative", offset=5.0, blend_width=10.0)
    (alone,), (buried, _) = ew.resolve(road, slope()), ew.resolve([road, mound], slope())
    assert (alone.steepest_grade, alone.notes) == (pytest.approx(0.1), [])
    assert buried.steepest_grade == pytest.approx(0.1 + 5 / 10, abs=1e-3)
    assert buried.notes == ["On the finished ground it climbs at 60.0%, over the limit of 12.0%"]


@pytest.mark.parametrize(
    ("options", "grade"),
    [
        ({"target": "relative", "offset": -1.0}, 0.1),
        ({"height": 0.0, "strength": 0.25}, 0.075),
        ({"height": 20.0, "ends": "flat", "gaps": [(30.3, 50.5)]}, 0),
        ({"height": 20.0, "section": "v", "depth": 2.0, "gaps": [(30.3, 50.5)]}, 0),
    ],
)
def test_the_grade_is_what_the_corridor_leaves_but_for_its_bridges(options, grade):
    (found,) = ew.resolve(ew.Corridor(LINE, width=6.0, **options), slope())
    assert found.steepest_grade == pytest.approx(grade, abs=1e-4)


def test_a_route_keeps_its_grade_through_its_hairpins():
    ground = ground_from(lambda x, y: 0.3 * y, 400, 2.0)
    line = ew.find_route(ground, [(200, 100), (200, 250)], max_grade=0.1)
    (road,) = ew.resolve(ew.Corridor(line, preset="road", target="curve"), ground)
    assert (road.steepest_grade, road.notes) == (pytest.approx(0.1, abs=0.003), [])


def test_what_the_cells_cannot_show_is_told():
    thin = ew.Corridor([(10, 55), (90, 55)], width=2.0, height=0.0)
    away = ew.Area(box(200, 0, 240, 40), height=0.0)
    assert [each.notes for each in ew.resolve([thin, away], slope(10.0))] == [
        ["It is under three cells wide. Only a terrain with surfaces shows its shape"],
        ["It misses the terrain"],
    ]


def test_an_edit_is_as_sharp_as_the_new_cells_allow():
    pad = ew.Area(box(42, 42, 48, 47), height=20.0)
    fine = slope(10.0).apply(pad, cell_size=0.5, crop=(35, 35, 55, 60))
    x, y = positions(fine)
    assert (x.min(), y.min(), x.max(), y.max(), fine.cell_size) == (35, 35, 55, 60, (0.5, 0.5))
    inside = (x >= 42) & (x <= 48) & (y >= 42) & (y <= 47)
    np.testing.assert_allclose(fine.heights, np.where(inside, 20, 0.1 * x), atol=1e-5)
    assert slope(10.0).layers(pad, cell_size=0.5, crop=(35, 35, 55, 60))["fill"].grid == fine.grid


def test_a_crop_is_a_part_of_the_whole_result():
    ground, road = hills(), ew.Corridor([(5, 20), (90, 60)], preset="road")
    part = ground.apply(road, crop=(29.5, 20, 50, 999))
    assert part.origin == (30, 20)
    assert same_bits(part.heights, ground.apply(road).heights[20:, 30:51])


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"crop": (5, 5, 1, 9)}, "crop must be"),
        ({"crop": (200, 0, 300, 9)}, "Not one cell is left"),
        ({"crop": (200, 0, 300, 9), "cell_size": 1}, "Not one cell is left"),
        ({"cell_size": 500}, "Not one cell is left"),
        ({"cell_size": 0}, "cell_size must be"),
        ({"cell_size": 1e-4}, "over the limit"),
    ],
)
def test_grids_that_are_refused(given, said):
    with pytest.raises(ew.EarthworksError, match=said):
        slope().apply([], **given)
