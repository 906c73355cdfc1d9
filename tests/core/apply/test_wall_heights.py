"""A retaining wall takes the first part of a bank's height."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.apply.stack import Graded
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from, positions
from support.levels import Level, hillside, river, road

OUTLINE, LINE = box(40.3, 30.3, 70.3, 90.3), [(30.3, 20.3), (80.3, 100.3)]
SHAPES = {
    "area": (lambda **more: ew.Area(OUTLINE, height=0.0, **more), shapely.Polygon(OUTLINE), 0),
    "corridor": (
        lambda **more: ew.Corridor(LINE, height=0.0, width=8.0, **more),
        shapely.LineString(LINE),
        4,
    ),
}


def slope():
    return ground_from(lambda x, y: 0.25 * (y - 60), 120, 1.0)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("side", "cut", "fill"), [("both", 3, 3), ("cut", 3, 0), ("fill", 0, 3)])
def test_banks_start_from_the_wall(shape, side, cut, fill):
    (make, plan, half), ground = SHAPES[shape], slope()
    away = np.maximum(shapely.distance(plan, shapely.points(*positions(ground))) - half, 0)
    z, walls = ground.heights, {"wall_height": 3.0, "wall_side": side}
    wanted = {
        "cut_angle": z.clip(-fill - away, cut + away),
        "blend_width": z.clip(-fill, cut) + (z - z.clip(-fill, cut)) * np.minimum(away / 45, 1),
    }
    for bank, heights in wanted.items():
        graded = ground.apply(make(**{bank: 45.0}, **walls)).heights
        np.testing.assert_allclose(graded, np.where(away > 0, heights, 0), atol=1e-4)


@pytest.mark.parametrize(
    "bank",
    [
        {"cut_angle": 40.0, "rounding": 4.0, "roughness": 0.8},
        {"cut_angle": 40.0, "bank_shape": "benches"},
        {"blend_width": 15.0, "profile": "smooth", "detail": 1.0, "roughness": 0.5},
    ],
)
def test_a_wall_that_is_tall_enough_leaves_no_bank(bank):
    ground = slope()
    graded = ground.apply(ew.Area(OUTLINE, height=0.0, wall_height=40.0, **bank)).heights
    inside = shapely.contains_xy(shapely.Polygon(OUTLINE), *positions(ground))
    np.testing.assert_allclose(graded, np.where(inside, 0, ground.heights), atol=1e-5)


def test_the_reach_and_the_volume_are_those_of_the_bank_above_the_wall():
    ground = ground_from(lambda x, y: 0 * x + 10, 120, 0.5)
    pit = ew.Area(box(40.25, 40.25, 80.25, 80.25), height=0.0, cut_angle=45.0, wall_height=6.0)
    assert resolve_stack([pit], ground)[0].grading.daylight.toes == pytest.approx(4, abs=1e-3)
    banks = 4 * 40 * 4**2 / 2 + np.pi * 4**3 / 3
    assert ew.volumes(ground, ground.apply(pit)).cut == pytest.approx(
        40 * 40 * 10 + banks, rel=1e-3
    )


def test_a_balanced_pad_counts_its_wall():
    options = {"target": "balanced", "cut_angle": 30.0, "wall_height": 5.0, "wall_side": "fill"}
    after, before = (slope().apply(it, cell_size=0.25) for it in (ew.Area(OUTLINE, **options), []))
    change = after.heights - before.heights
    assert abs(change.sum()) < 3e-3 * np.abs(change).sum()
    assert change[240, 220] > 0.5  # with banks alike on both sides it would lie at 0


def test_a_ridge_has_no_edge_for_a_wall():
    ridge = ew.Corridor(LINE, height=30.0, blend_width=20.0)
    walled = slope().apply(replace(ridge, wall_height=3.0))
    assert np.array_equal(walled.heights, slope().apply(ridge).heights)


def test_a_walled_abutment_stands_nearer_the_water():
    def span(**walls):
        edits = river((100, 200), (100, 0)), road((0, 100), (200, 100), clearance=6.0, **walls)
        first, second = Level(hillside(0.02), *edits).resolved[1].grading.footprint.runs
        return second.points[0, 0] - first.points[-1, 0]

    shorter = 2 * 3 / np.tan(np.radians(38))
    assert span() - span(wall_height=3.0) == pytest.approx(shorter, abs=2.6)
    assert span(wall_height=3.0, wall_side="cut") == span()


@pytest.mark.parametrize("shape", SHAPES)
def test_a_change_of_wall_gives_the_bits_of_a_fresh_start(shape):
    ground, last = slope(), resolve_stack([], None)
    heights = ground.heights.copy()
    for walls in (
        {"wall_height": 6.0},
        {"wall_height": 1.0},
        {"wall_height": 1.0, "wall_side": "cut"},
    ):
        edit = SHAPES[shape][0](cut_angle=30.0, **walls)
        now = resolve_stack([edit], ground, previous=last)
        for window in map(ground.grid.window_of, now.stack.compare(last.stack)):
            heights[window.slices] = Graded(ground, now.stack).read(window)
        assert np.array_equal(heights, ground.apply(edit).heights)
        last = now
