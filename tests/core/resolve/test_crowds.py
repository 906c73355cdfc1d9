"""Many small edits whose banks overlap, as a town's buildings do."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.edits.shapes import is_landform
from earthworks.core.field.samples import Cloud
from earthworks.core.resolve.stack import resolve_stack
from support import box, hills, positions, same_bits
from support.shapes import BANKS, ORIGIN, assert_same_in_small_windows, random_edit
from support.work import pairs_measured


def hillside(cell=1.0):
    """It rises by one metre in two, to the east."""
    return ew.Heightfield(np.indices((round(200 / cell) + 1,) * 2)[1] * cell / 2, cell)


def house(x, y=50, **options):
    options = {"target": "mean", "blend_width": 40.0, "independent": True} | options
    return ew.Area(box(x - 4, y - 4, x + 4, y + 4), **options)


def levels(edits, ground):
    return [each.lines[0][0, 2] for each in resolve_stack(edits, ground)]


@pytest.mark.parametrize(("cell", "error"), [(1.0, 1e-5), (50.0, 0.5)])
@pytest.mark.parametrize("order", [1, -1])
def test_independent_houses_stand_on_the_ground_in_any_order(cell, error, order):
    places = np.arange(20, 180, 12)[::order]
    found = levels([house(x, 70) for x in places], hillside(cell))
    np.testing.assert_allclose(found, places / 2, atol=error)


@pytest.mark.parametrize(("lower", "upper"), [(False, False), (True, False), (False, True)])
def test_a_bank_counts_unless_both_are_independent(lower, upper):
    x = np.linspace(66.005, 73.995, 800)
    share = (x - 54) / 40
    edits = [house(50, independent=lower), house(70, independent=upper)]
    assert levels(edits, hillside())[1] == pytest.approx(
        np.mean(25 * (1 - share) + x / 2 * share), abs=0.005
    )


def test_a_house_stands_on_the_footprint_of_an_independent_site():
    site = ew.Area(box(20, 20, 180, 80), target="mean", blend_width=10.0, independent=True)
    assert levels([site, house(30)], hillside()) == pytest.approx([50, 50])


def test_an_independent_house_balances_against_the_real_terrain():
    ground, first = hillside(), house(50)
    before = ground.apply(first)
    moved = ew.volumes(before, ground.apply([first, house(70, target="balanced")]))
    assert moved.cut == pytest.approx(moved.fill, rel=1e-3) and moved.cut > 100


@pytest.mark.parametrize("cell", [1.0, 50.0])
def test_moving_one_house_solves_no_other_again(cell):
    ground = hillside(cell)
    town = [house(x, y) for x in range(20, 100, 16) for y in range(20, 100, 16)]
    last = resolve_stack(town, ground)
    town[0] = house(22, 21)
    resolved = resolve_stack(town, ground, previous=last)
    old, new = ([each.grading.footprint for each in results] for results in (last, resolved))
    assert [one is two for one, two in zip(old, new, strict=True)] == [False] + [True] * 24


def sloped_town(side):
    places = range(20, 20 + 12 * side, 12)
    return [house(x, y, blend_width=0.0, cut_angle=40.0) for x in places for y in places]


def test_a_house_in_a_large_town_on_coarse_ground_costs_little_more_than_in_a_small_one():
    def work_a_house(side):
        with pairs_measured() as calls:
            resolve_stack(sloped_town(side), hillside(20.0))
        return len(calls) / side**2

    assert work_a_house(16) < 1.5 * work_a_house(11)


@pytest.mark.parametrize("order", [1, -1], ids=["filling", "cutting"])
def test_slopes_keep_off_the_houses_before_them(order):
    ground, town = hillside(), sloped_town(3)[::order]
    x, y = positions(ground)

    def floors(edits):
        heights = ground.apply(edits).heights
        return [heights[shapely.intersects_xy(shapely.Polygon(e.lines[0]), x, y)] for e in edits]

    assert max(map(np.ptp, floors(town))) == 0
    assert max(map(np.ptp, floors([replace(each, protect=False) for each in town]))) > 0.3


@pytest.mark.parametrize("seed", range(4))
def test_a_crowd_gives_the_bits_of_its_edits_made_one_by_one(seed):
    rng, ground = np.random.default_rng(seed), hills((50, 70), 2.0)
    plain = {"blend_width": 0.0, "protect": False, "independent": False}
    crowd = [
        house(*place, target=target, **plain | bank)
        for place, bank, target in zip(
            rng.uniform(45, 80, (30, 2)),
            rng.choice(BANKS[1:], 30),
            rng.choice(["mean", "highest", "plane", "balanced"], 30),
            strict=True,
        )
    ]
    # Only landforms take their heights from the samples alone.
    crowd = [it if is_landform(it) else replace(it, target="curve", height=100.0) for it in crowd]
    one_by_one = reduce(ew.Heightfield.apply, crowd, ground)
    assert same_bits(ground.apply(crowd).heights, one_by_one.heights)


@pytest.mark.parametrize("seed", range(6))
def test_the_nearest_of_many_protected_footprints_is_found_and_measured_once(seed):
    rng = np.random.default_rng(seed)
    rings = rng.uniform(0, 200, (60, 1, 2)) + rng.uniform(-8, 8, (60, 3, 2))
    edits = [ew.Area(ring, height=0.0) for ring in rings[:30]]
    edits += [ew.Corridor(line, height=0.0, width=4.0) for line in rings[30:]]
    shapes = [
        *shapely.polygons(rings[:30]),
        *shapely.buffer(shapely.linestrings(rings[30:]), 2, quad_segs=99),
    ]
    banked = ew.Area(box(0, 0, 1, 1), height=0.0, blend_width=300.0)
    x, y = rng.uniform(50, 150, (2, 6))
    stack = resolve_stack([*edits, banked], None).stack
    (batch,) = stack.batches(Cloud(x, y), np.zeros(6, np.float32))
    batch.apply(60)
    expected = shapely.distance(shapely.points(x, y), shapely.union_all(shapes))
    np.testing.assert_allclose(batch.room(np.arange(1))[:6], expected, atol=1e-3)
    with pairs_measured() as sizes:
        batch.room(np.arange(1))
    assert not sizes


@pytest.mark.parametrize("seed", range(12))
def test_a_few_samples_get_the_bits_that_they_have_among_many(seed):
    rng, ground = np.random.default_rng(seed), hills((161, 193), 0.5, ORIGIN)
    edits = [replace(random_edit(rng), target="curve") for _ in range(3)]
    assert_same_in_small_windows(ground, edits, rng)


@pytest.mark.parametrize("bank", [{"blend_width": 10.0}, {"cut_angle": 60.0}], ids=str)
def test_a_pad_in_a_heap_measures_each_one_below_it_only_a_few_times(bank):
    ground, corners = hills((96, 96)), np.random.default_rng(0).uniform(20, 45, (40, 2))
    pads = [ew.Area(box(x, y, x + 30, y + 30), target="mean", **bank) for x, y in corners]
    below = resolve_stack(pads[:-1], ground)
    with pairs_measured() as calls:
        resolve_stack(pads, ground, previous=below)
    assert len(pads) / 2 < len(calls) < 5 * len(pads)
