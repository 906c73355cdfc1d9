"""No walls: between stretches of one edit, and between a bank and its protected neighbours."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from, positions, same_bits
from support.shapes import arc, at, climbing, largest_step


def hillside(x, y):
    return 0.2 * y + np.sin(x / 9)


HAIRPIN = climbing(np.array([(8, 24), *arc((44, 32), 8, np.linspace(-90, 90, 13)), (8, 40)]), 0, 12)
SHAPES = {
    "hairpin": lambda **options: ew.Corridor(HAIRPIN, width=5.0, **options),
    "switchbacks": lambda **options: ew.Corridor(
        climbing(np.array([(8, 8), (56, 20), (8, 32), (56, 44), (8, 56)]), 0, 18),
        width=4.0,
        **options,
    ),
    "spiral": lambda **options: ew.Corridor(
        climbing(arc((32, 32), np.linspace(28, 5, 70), np.linspace(0, 800, 70)), 0, 20),
        width=3.0,
        **options,
    ),
    "inner corner": lambda **options: ew.Area(
        [(8, 8, 5), (56, 8, 26), (56, 20, 26), (20, 20, 10), (20, 56, -8), (8, 56, -8)], **options
    ),
}
BANKS = {
    "blend": {"blend_width": 12.0},
    "smooth": {"blend_width": 12.0, "profile": "smooth"},
    "slopes": {"cut_angle": 30.0, "fill_angle": 25.0, "limit": 14.0},
}


def shrinkage(edits, cell=0.4):
    """By how much the largest step shrinks on a grid four times finer. A wall does not."""
    coarse, fine = (ground_from(hillside, 64, each).apply(edits) for each in (cell, cell / 4))
    return largest_step(coarse.heights) / largest_step(fine.heights)


@pytest.mark.parametrize("bank", BANKS)
@pytest.mark.parametrize("shape", SHAPES)
def test_smooth_joins_leave_no_wall(shape, bank):
    assert shrinkage([SHAPES[shape](**BANKS[bank])]) > 3.3


@pytest.mark.parametrize("shape", SHAPES)
def test_the_literal_rule_does(shape):
    assert shrinkage([SHAPES[shape](blend_width=12.0, joins="nearest")], cell=0.8) < 1.8


def test_the_legs_of_a_hairpin_are_exact_and_the_ground_between_them_is_one_slope():
    road = ew.Corridor(HAIRPIN, width=5.0, blend_width=20.0)
    y = np.linspace(21.5, 42.5, 421)
    heights = at(road, 8, y, z=6.0)
    assert heights[y <= 26.5] == pytest.approx(0, abs=1e-5)
    assert heights[y >= 37.5] == pytest.approx(12, abs=1e-5)
    slope = np.diff(heights) / np.diff(y)
    assert slope.min() > -1e-4 and slope.max() < 2 * 12 / 11


def test_how_finely_a_line_is_divided_hardly_shows():
    ground = ground_from(hillside, 64, 1.0)
    steps = np.linspace(0, len(HAIRPIN) - 1, 12 * (len(HAIRPIN) - 1) + 1)
    fine = np.column_stack([np.interp(steps, range(len(HAIRPIN)), each) for each in HAIRPIN.T])
    one, two = (
        ground.apply([ew.Corridor(p, width=5.0, blend_width=12.0)]) for p in (HAIRPIN, fine)
    )
    assert np.abs(one.heights - two.heights).max() < 0.25


def test_the_two_rules_agree_for_a_level_outline():
    ground, area = ground_from(hillside, 64, 1.0), SHAPES["inner corner"](blend_width=9.0, height=3)
    literal = replace(area, joins="nearest")
    assert same_bits(ground.apply([area]).heights, ground.apply([literal]).heights)


PADS = [box(20, 6 + 14 * row, 44, 16 + 14 * row) for row in range(4)]


@pytest.mark.parametrize("bank", BANKS)
def test_a_row_of_pads_stays_level_with_no_wall_between(bank):
    ground = ground_from(hillside, 64, 0.5)
    pads = [ew.Area(ring, height=4.0 * row, **BANKS[bank]) for row, ring in enumerate(PADS)]

    def departure(pads):
        heights = ground.apply(pads).heights
        inside = (shapely.intersects_xy(shapely.Polygon(r), *positions(ground)) for r in PADS)
        return max(np.abs(heights[each] - 4 * row).max() for row, each in enumerate(inside))

    assert departure(pads) == departure(pads[::-1]) == 0
    assert departure([replace(pad, protect=False) for pad in pads]) > 0.5
    assert shrinkage(pads) > 3.3


@pytest.mark.parametrize("bank", BANKS)
def test_crossing_roads_keep_their_surfaces_and_the_later_one_wins(bank):
    ground = ground_from(hillside, 64, 0.5)
    lines = [[(2, 30, 4), (62, 36, 8)], [(28, 2, 1), (36, 62, 14)], [(6, 58, 12), (58, 8, 0)]]
    graded = ground.apply([ew.Corridor(line, width=5.0, **BANKS[bank]) for line in lines])
    samples, expected = shapely.points(*positions(ground)), np.full(ground.heights.shape, np.nan)
    for line in map(shapely.LineString, lines):
        on = shapely.distance(samples, line) < 2.5
        feet = shapely.line_interpolate_point(line, shapely.line_locate_point(line, samples[on]))
        expected[on] = shapely.get_z(feet)
    assert np.nanmax(np.abs(graded.heights - expected)) < 1e-4


@pytest.mark.parametrize("bank", BANKS)
def test_a_drive_meets_a_pad_and_leaves_it_level(bank):
    pad = ew.Area(box(36, 20, 56, 44), height=9.0, **BANKS[bank])
    drive = ew.Corridor([(4, 32, 5), (36, 32, 5)], width=4.0, pin="end", **BANKS[bank])
    assert (ground_from(hillside, 64, 1.0).apply([pad, drive]).heights[20:45, 36:57] == 9).all()
    assert shrinkage([pad, drive]) > 3.3


def test_a_slope_stays_true_beside_a_neighbour_that_it_does_not_reach():
    ground = ground_from(lambda x, y: np.minimum(x - 30, 0), 100, 1.0)
    neighbour = ew.Area(box(70, 40, 90, 60), height=0.0)
    pad = ew.Area(box(25, 40, 58, 60), height=5.0, fill_angle=45.0)
    heights = ground.apply([neighbour, pad]).heights[50, 58:71]
    assert heights == pytest.approx(np.maximum(5 - np.arange(13), 0), abs=1e-5)
