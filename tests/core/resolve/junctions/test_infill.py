"""Narrow gaps between pads, between roads and inside hairpins are even ramps."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from
from support.levels import Level, along, hillside, on, pad, road
from support.shapes import arc

HAIRPIN = np.vstack([(0, 80), arc((130, 100), 9, np.arange(-90, 91, 10)), (0, 120)])


def spur(level, line):
    """How far the ground along a line strays outside the heights of its ends."""
    heights = level.at(along(line))
    return max(heights.max() - heights[[0, -1]].max(), heights[[0, -1]].min() - heights.min())


@pytest.mark.parametrize("turn", [1, -1], ids=["anticlockwise", "clockwise"])
@pytest.mark.parametrize("gap", [5.0, 10.0])
def test_the_gap_between_two_pads_is_a_straight_ramp(gap, turn):
    outlines = box(50, 60, 80, 100)[::turn], box(80 + gap, 60, 110 + gap, 100)[::turn]
    level, bare = (
        Level(hillside(), *(pad(each, **options) for each in outlines))
        for options in ({}, {"infill": 0})
    )
    points = on(shapely.box(80, 60, 80 + gap, 100))
    levels = level.at([(60, 80), (100, 80)])
    assert level.at(points) == pytest.approx(
        np.interp(points[:, 0], [80, 80 + gap], levels), abs=0.01
    )
    assert spur(bare, [(79, 98), (81 + gap, 98)]) > 0.1
    assert level.moved(0) == (0, 0)


def test_a_wider_gap_is_left():
    ground, outlines = hillside(), (box(30, 60, 60, 100), box(73, 60, 110, 100))
    spanned, bare = (ground.apply([pad(each, infill=by) for each in outlines]) for by in (12, 0))
    assert np.array_equal(spanned.heights, bare.heights)


def test_pads_that_share_a_wall_leave_no_fin_at_its_ends():
    outlines = box(60, 50, 100, 80), box(60, 80, 100, 110)

    def fin(**options):
        """The most that the bank stands over its slope, beside the lower pad."""
        level = Level(hillside(cell=1.0), *(pad(each, **options) for each in outlines))
        points = on(shapely.box(100, 70, 101, 77), 0.25)
        return (level.at(points) - level.at([(80, 60)]) - (points[:, 0] - 100)).max()

    assert fin() < 0.02 and fin(infill=0) > 0.1


def test_infill_is_bank_in_masks_and_counts_in_the_balance():
    ground = hillside(cell=1.0)
    edits = [pad(box(50, 60, 80, 100)), pad(box(88, 70, 118, 110))]
    moved = ew.volumes(ground.apply(edits[0]), ground.apply(edits))
    assert moved.cut == pytest.approx(moved.fill, rel=0.01)
    footprint = Level(ground, *edits).resolved[1].grading.footprint
    assert footprint.covers(ground.grid.samples(ground.grid.whole)).sum() == 31 * 41


@pytest.mark.parametrize("cell", [0.25, 2.0])
def test_the_inside_of_a_hairpin_has_no_rib(cell):
    ground = ground_from(lambda x, y: 0.1 * y, 160, cell)
    level, bare = (Level(ground, road(HAIRPIN, offset=-4.0, infill=by)) for by in (60.0, 0))
    for x in 60, 100, 125:
        assert spur(level, [(x, 100 - 9 - (130 - x) / 12), (x, 100 + 9 + (130 - x) / 12)]) < 0.05
    assert spur(bare, [(100, 89), (100, 111)]) > 2


def test_where_a_hairpin_opens_out_its_ramp_ends_with_no_wall():
    level = Level(hillside(0.1, 0.5), road(HAIRPIN, offset=-4.0))
    heights = level.ground.apply(level.resolved[0].edit).heights[160:240, 10:290]
    steepest = max(np.abs(np.diff(heights, axis=axis)).max() for axis in (0, 1)) / 0.5
    assert steepest < 1.35 * np.tan(np.radians(50))
    assert np.abs(level.grades([(5, 100), (130, 100)])).max() < 0.6


def test_a_ramp_is_made_however_far_its_middle_is_from_any_bank():
    ground = ground_from(lambda x, y: 1.0 * (np.abs(y - 100) < 1), 150, 0.25)
    level = Level(ground, road(HAIRPIN, target="curve", height=0.0, offset=0.0, infill=60.0))
    assert level.at(along([(20, 100), (120, 100)])).max() < 1e-5


def test_beside_an_inward_area_there_is_no_border_to_ramp_to():
    ground = ew.Heightfield(np.zeros((80, 120)))
    mound = ew.Area(box(10, 10, 60, 70), height=9.0, inward=True, blend_width=5.0)
    plain, filled = (
        ground.apply([mound, ew.Area(box(62, 20, 100, 60), height=4.0, infill=width)]).heights
        for width in (0.0, 12.0)
    )
    assert np.array_equal(plain, filled) and plain[40, 80] == 4
