"""Many small edits whose banks overlap, as a town's buildings do."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.apply import protection
from earthworks.core.apply.grading import Grading
from earthworks.core.field.samples import Cloud
from earthworks.core.kernel import search
from earthworks.core.resolve import graded_blocks
from earthworks.core.resolve import stack as resolving
from earthworks.core.resolve.stack import resolve_stack
from support import box, hills, same_bits
from support.shapes import ORIGIN, random_edit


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
    x = np.arange(66, 75)
    share = (x - 54) / 40
    edits = [house(50, independent=lower), house(70, independent=upper)]
    assert levels(edits, hillside())[1] == pytest.approx(np.mean(25 * (1 - share) + x / 2 * share))


def test_a_house_stands_on_the_footprint_of_an_independent_site():
    site = ew.Area(box(20, 20, 180, 80), target="mean", blend_width=10.0, independent=True)
    assert levels([site, house(30)], hillside()) == pytest.approx([50, 50])


def test_an_independent_house_balances_against_the_real_terrain():
    ground, first = hillside(), house(50)
    before = ground.apply(first)
    moved = ew.volumes(before, ground.apply([first, house(70, target="balanced")]))
    assert moved.cut == pytest.approx(moved.fill, rel=1e-3) and moved.cut > 100


@pytest.mark.parametrize("cell", [1.0, 50.0])
def test_moving_one_house_solves_no_other_again(monkeypatch, cell):
    ground = hillside(cell)
    town = [house(x, y) for x in range(20, 100, 16) for y in range(20, 100, 16)]
    last, solved, solve = resolve_stack(town, ground), [], resolving.resolve_edit
    town[0] = house(22, 21)
    monkeypatch.setattr(
        resolving, "resolve_edit", lambda e, *more: solved.append(e) or solve(e, *more)
    )
    resolved = resolve_stack(town, ground, previous=last)
    assert solved == town[:1]
    assert resolved[0].grading.footprint in resolved[1].grading.keep_off


def sloped_town(side):
    places = range(20, 20 + 12 * side, 12)
    return [house(x, y, blend_width=0.0, cut_angle=40.0) for x in places for y in places]


def test_a_crowd_is_not_applied_anew_for_each_bank_that_is_solved_on_it(monkeypatch):
    applied, apply = [], Grading.apply
    monkeypatch.setattr(Grading, "apply", lambda *given: applied.append(1) or apply(*given))
    resolve_stack(sloped_town(8), hillside(20.0))
    assert len(applied) < 64 * 3


def test_slopes_look_for_guards_only_where_they_move_the_ground(monkeypatch):
    ground, town = hillside(2.0), sloped_town(3)
    sparing = ground.apply(town).heights
    assert not same_bits(sparing, ground.apply([replace(e, protect=False) for e in town]).heights)
    monkeypatch.setattr(Grading, "_moves", lambda *_: True)
    assert same_bits(sparing, ground.apply(town).heights)


@pytest.mark.parametrize("seed", range(4))
def test_keeping_graded_blocks_changes_no_bit(monkeypatch, seed):
    rng, ground = np.random.default_rng(seed), hills((50, 70), 2.0, ORIGIN)
    edits = [random_edit(rng) for _ in range(8)]
    monkeypatch.setattr(graded_blocks, "_CROWD", math.inf)
    direct = ground.apply(edits).heights
    monkeypatch.setattr(graded_blocks, "_CROWD", 0)
    monkeypatch.setattr(graded_blocks, "_MOST_BLOCKS", (2, 99)[seed % 2])
    assert same_bits(direct, ground.apply(edits).heights)


@pytest.mark.parametrize("seed", range(6))
def test_the_nearest_of_many_guards_is_found_without_measuring_all(seed):
    rng = np.random.default_rng(seed)
    rings = rng.uniform(0, 200, (60, 1, 2)) + rng.uniform(-8, 8, (60, 3, 2))
    edits = [ew.Area(ring, height=0.0) for ring in rings[:30]]
    edits += [ew.Corridor(line, height=0.0, width=4.0) for line in rings[30:]]
    shapes = [
        *shapely.polygons(rings[:30]),
        *shapely.buffer(shapely.linestrings(rings[30:]), 2, quad_segs=99),
    ]
    footprints = [each.grading.footprint for each in resolve_stack(edits, None)]
    x, y = rng.uniform(50, 150, (2, 6))
    wanted = np.ones(6, dtype=bool)
    found = protection.distance_to_protected(footprints, Cloud(x, y), wanted, 300.0)
    expected = shapely.distance(shapely.points(x, y), shapely.union_all(shapes))
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert len(protection._contenders(footprints, Cloud(x, y), wanted)) < 25


@pytest.mark.parametrize("seed", range(12))
def test_measuring_a_few_samples_against_every_edge_changes_no_bit(monkeypatch, seed):
    rng, ground = np.random.default_rng(seed), hills((21, 25), 4.0, ORIGIN)
    edits = [replace(random_edit(rng), target="curve") for _ in range(3)]
    with monkeypatch.context() as patch:
        patch.setattr(search._Tree, "leaves", lambda *_: pytest.fail("They were sorted out"))
        outright = ground.apply(edits).heights
    monkeypatch.setattr(search, "FEW_PAIRS", 0)
    assert same_bits(outright, ground.apply(edits).heights)
    assert not same_bits(outright, ground.heights)
