"""Banks, modes, masks and quantities against closed forms."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.apply import masks
from earthworks.core.resolve.stack import resolve_stack, stack_of
from earthworks.core.resolve.survey import Survey
from earthworks.core.terrain.figures import measure_grading
from support import box, ground_from, hills, positions, same_bits
from support.shapes import ORIGIN, arc, assert_same_in_small_windows, at, largest_step, random_edit

SQUARE = box(40, 40, 60, 60)


def tan(degrees):
    return math.tan(math.radians(degrees))


def distance_to(ring, ground):
    return shapely.distance(shapely.points(*positions(ground)), shapely.Polygon(ring))


def level(size=100, cell=1.0):
    return ground_from(lambda x, y: 0.0, size, cell)


def test_a_smooth_profile_has_no_crease_at_either_end():
    x = np.linspace(55, 75, 401)
    heights = at(ew.Area(SQUARE, height=4.0, blend_width=10.0, profile="smooth"), x, 50)
    part = np.clip((x - 60) / 10, 0, 1)
    assert heights == pytest.approx(4 * (1 - 3 * part**2 + 2 * part**3), abs=1e-5)


def test_margin_grows_an_area():
    pad = ew.Area(SQUARE, height=4.0, margin=3.0, blend_width=8.0)
    expected = 4 * np.clip(1 - (distance_to(SQUARE, level()) - 3) / 8, 0, 1)
    assert np.abs(level().apply([pad]).heights - expected).max() < 1e-5


@pytest.mark.parametrize("mode", ["both", "cut", "fill"])
def test_slopes_run_true_until_they_meet_the_ground(mode):
    ground = ground_from(lambda x, y: 0.35 * y + np.sin(x / 5), 100, 1.0)
    pad = ew.Area(SQUARE, height=17.0, cut_angle=50.0, fill_angle=30.0, mode=mode)
    distance = distance_to(SQUARE, ground)
    low = -np.inf if mode == "cut" else 17 - distance * tan(30)
    high = np.inf if mode == "fill" else 17 + distance * tan(50)
    expected = np.clip(ground.heights, low, high)
    graded = ground.apply([pad]).heights
    assert np.abs(graded - expected).max() < 1e-4
    assert np.array_equal(graded == ground.heights, expected == ground.heights)
    furthest = distance[expected != ground.heights].max()
    toes = resolve_stack([pad], ground)[0].grading.daylight.toes
    assert toes.max() == pytest.approx(furthest, abs=1)


@pytest.mark.parametrize("seed", range(16))
def test_sloped_banks_have_the_same_bits_in_any_window(seed):
    rng = np.random.default_rng(seed)
    ground = hills((260, 260), 0.4, ORIGIN)
    edit = replace(random_edit(rng), blend_width=0.0, cut_angle=70.0, fill_angle=55.0, limit=30.0)
    assert_same_in_small_windows(ground, [edit], rng)


def test_a_pad_does_not_shave_a_far_peak():
    ground = ground_from(lambda x, y: np.maximum(1500 - 9 * np.hypot(x - 1100, y - 50), 0), 1200, 5)
    graded = ground.apply([ew.Area(SQUARE, height=-6.0, cut_angle=30.0)])
    assert graded.heights[10, 13] == pytest.approx(-6 + 5 * tan(30))
    assert same_bits(graded.heights[:, 16:], ground.heights[:, 16:])


def test_without_ground_slopes_reach_every_point_that_needs_them():
    heights = at(ew.Area(SQUARE, height=0.0, cut_angle=45.0), [70, 560, 900], 50, z=600.0)
    assert heights == pytest.approx([10, 500, 600])


def test_a_bank_that_cannot_meet_the_ground_fades_out_at_its_limit():
    pad = ew.Area(SQUARE, height=50.0, fill_angle=30.0, limit=20.0)
    coarse, fine = (ground_from(lambda x, y: y, 100, cell) for cell in (1.0, 0.25))
    graded, distance = coarse.apply([pad]).heights, distance_to(SQUARE, coarse)
    assert same_bits(graded[distance >= 20], coarse.heights[distance >= 20])
    assert graded[25:41, 50] == pytest.approx(50 - np.arange(15, -1, -1) * tan(30))
    assert largest_step(graded) > 3.5 * largest_step(fine.apply([pad]).heights)
    assert resolve_stack([pad], coarse)[0].notes == ("Its banks fade out at their limit",)


def test_a_bank_that_runs_off_the_terrain_says_so():
    ground = ground_from(lambda x, y: y, 100, 1.0)
    pad = ew.Area(SQUARE, height=50.0, fill_angle=30.0)
    assert "run off the terrain" in resolve_stack([pad], ground)[0].notes[0]
    distance = distance_to(SQUARE, ground)
    expected = np.clip(ground.heights, 50 - distance * tan(30), 50 + distance * tan(30))
    assert np.abs(ground.apply([pad]).heights - expected).max() < 1e-4


@pytest.mark.parametrize("bank", [{"blend_width": 12.0}, {"cut_angle": 60.0}])
def test_modes_strength_and_offset(bank):
    ground = hills()

    def graded(height=104.0, **options):
        return ground.apply([ew.Area(SQUARE, height=height, **bank, **options)]).heights

    both = graded()
    assert same_bits(graded(mode="cut"), np.minimum(both, ground.heights))
    assert same_bits(graded(mode="fill"), np.maximum(both, ground.heights))
    assert same_bits(graded(height=100.0, offset=4.0), both)
    assert same_bits(graded(strength=0.0), ground.heights)
    assert graded(strength=0.25) == pytest.approx(0.25 * both + 0.75 * ground.heights, abs=1e-4)


RUN = 6 / tan(35)
SOLIDS = {
    # A prism, four wedges and four quarter cones.
    "embankment": (
        ew.Area(box(40.1, 40.2, 60.1, 60.2), height=6.0, fill_angle=35.0),
        6 * (400 + 40 * RUN + math.pi * RUN**2 / 3),
    ),
    "cone": (
        ew.Area(arc((50, 50), 1e-3, [0, 120, 240]), height=20.0, fill_angle=35.0),
        math.pi * 20**3 / tan(35) ** 2 / 3,
    ),
    # Its round ends make a frustum.
    "trench": (
        ew.Corridor([(26, 32), (74, 68)], height=-6.0, width=4.0, cut_angle=35.0),
        -6 * (60 * (4 + RUN) + math.pi * (4 + 2 * RUN + RUN**2 / 3)),
    ),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_volumes_match_closed_forms(name):
    edit, net = SOLIDS[name]
    ground = level()
    moved = ew.volumes(ground, ground.apply([edit]))
    assert (moved.cut, moved.fill) == pytest.approx((max(-net, 0), max(net, 0)), rel=0.005)
    own = measure_grading(resolve_stack([edit], ground)[0].grading, Survey(ground, stack_of([])))
    assert (own.net, own.area) == pytest.approx((moved.net, moved.area))


def test_volumes_count_borders_once_and_voids_not_at_all():
    heights = np.zeros((1001, 801))
    heights[5, 5] = np.nan
    ground = ew.Heightfield(heights, (2.0, 0.5))
    cover = ew.Area(box(-9, -9, 2000, 2000), height=-2.0)
    own = measure_grading(resolve_stack([cover], ground)[0].grading, Survey(ground, stack_of([])))
    assert own == ew.volumes(ground, ground.apply([cover]))
    assert (own.cut, own.fill, own.area) == (2 * (1600 * 500 - 1), 0, 1600 * 500 - 1)


def test_an_edits_volumes_count_from_the_edits_below_it():
    ground = hills()
    edits = [ew.Area(box(x, 20, x + 30, 50), height=x + 70.0, blend_width=9.0) for x in (15, 40)]
    resolved = resolve_stack(edits, ground)
    own = measure_grading(resolved[1].grading, Survey(ground, stack_of(resolved[:1])))
    moved = ew.volumes(ground.apply(edits[:1]), ground.apply(edits))
    assert (own.cut, own.fill) == pytest.approx((moved.cut, moved.fill))


def test_masks():
    ground, far = level(), box(5, 5, 15, 15)
    edits = [
        ew.Area(SQUARE, height=4.0, blend_width=10.0, mask="pads"),
        ew.Area(far, height=-2.0, fill_angle=45.0, strength=0.5),
    ]
    stack, heights = stack_of(resolve_stack(edits, ground)), ground.heights.copy()
    assert masks.list_named_masks(stack) == ["pads"]
    samples = ground.grid.samples(ground.grid.whole)
    found = masks.apply_with_masks(stack, samples, heights, [*masks.STANDARD, "pads"])
    one, two = distance_to(SQUARE, ground), distance_to(far, ground)
    assert same_bits(heights, ground.apply(edits).heights)
    assert found["pads"] == pytest.approx(np.maximum(1 - one / 10, 0), abs=1e-6)
    weight = found["pads"] + 0.5 * (two < 2)
    assert found[masks.WEIGHT][two != 2] == pytest.approx(weight[two != 2])
    assert np.array_equal(found[masks.INSIDE], np.minimum(one, two) == 0)
    assert np.array_equal(found[masks.CHANGE], heights)


def test_an_edit_of_no_strength_keeps_no_bank_off():
    idle = ew.Area(box(10, 10, 40, 40), height=90.0, strength=0.0)
    pad = ew.Area(box(44, 10, 70, 40), height=120.0, blend_width=15.0)
    assert same_bits(hills().apply([idle, pad]).heights, hills().apply(pad).heights)
