"""The level that a sea starts at, and the lake that fills a hollow."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core import basins
from earthworks.core.basins import plan_lake, plan_sea
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from, positions, real_file


def fill_naively(heights):
    """Lower water from above until every sample's drains to the border (Planchon and Darboux)."""
    water = np.full_like(heights, np.inf)
    while True:
        ringed = np.pad(water, 1, constant_values=-np.inf)
        steps = (0, 1), (1, 1), (1, 0), (0, -1), (-1, -1), (-1, 0)
        around = np.min([np.roll(ringed, step, (0, 1))[1:-1, 1:-1] for step in steps], axis=0)
        water, before = np.maximum(heights, np.minimum(water, around)), water
        if np.array_equal(water, before):
            return water


def crater(x, y):
    """A rim of radius 60 about (100, 100), which is lowest in the east, at 18."""
    away = np.hypot(x - 100, y - 100)
    return 20 - np.abs(away - 60) / 3 - (x - 100) / 30


@pytest.mark.parametrize("seed", range(5))
def test_a_lake_stands_just_under_its_sill_and_does_not_leak(seed):
    rng = np.random.default_rng(seed)
    waves = rng.normal(size=(12, 3)) * (0.05, 0.05, 3)
    ground = ground_from(lambda x, y: sum(np.sin(a * x + b * y + c) for a, b, c in waves), 240, 3.0)
    filled, (x, y) = fill_naively(ground.heights), positions(ground)
    at = np.unravel_index((filled - ground.heights).argmax(), x.shape)
    lake = plan_lake(ground, np.array([x[at], y[at]]), 0.1)
    assert filled[at] - 0.301 < lake.height < filled[at]
    outline = shapely.Polygon(lake.rings[0])
    assert outline.is_valid and shapely.contains_xy(outline, x[at], y[at])
    assert len(lake.rings[0]) < 120
    edge = shapely.get_coordinates(shapely.segmentize(outline.exterior, 0.3))
    assert np.nanmin(ground.height_at(edge)) > lake.height


def test_a_crater_fills_to_its_notch_though_lower_ground_lies_all_round():
    lake = plan_lake(ground_from(crater, 200, 1.0), np.array([90.0, 110.0]), 0.1)
    assert lake.height == pytest.approx(17.6, abs=0.1)
    assert shapely.Polygon(lake.rings[0]).area == pytest.approx(np.pi * 60**2, rel=0.15)


def list_levels(resolved):
    return [flood.level for flood in resolved.stack.floods]


def test_a_lake_that_is_raised_over_its_sill_stands_at_the_sill():
    ground = ground_from(crater, 200, 1.0)
    lake = plan_lake(ground, np.array([90.0, 110.0]), 0.1)
    assert not resolve_stack([lake], ground)[0].notes
    raised = resolve_stack([replace(lake, height=25.0)], ground)
    edge = shapely.get_coordinates(shapely.LinearRing(lake.rings[0]).segmentize(0.1))
    assert list_levels(raised) == pytest.approx([ground.height_at(edge).min()], abs=0.03)
    assert "would spill" in raised[0].notes[0]
    assert raised[0].noted_stretches[0][:, 0].min() > 150, "it marks the notch in the east"
    assert list_levels(resolve_stack([replace(lake, height=25.0, spill=False)], ground)) == [25]


def test_a_later_dam_holds_a_lake_and_a_later_cut_drains_it_but_a_river_does_not():
    ground = ground_from(crater, 200, 1.0)
    lake = replace(plan_lake(ground, np.array([90.0, 110.0]), 0.1), height=18.5)
    dam = ew.Area(box(120, 20, 180, 180), height=22.0, mode="fill")
    cut = ew.Area(box(20, 90, 60, 110), height=12.0, mode="cut")
    river = ew.Corridor([(100, 100), (100, 199)], preset="river")
    last = ()
    for edits, level in ([dam], 18.5), ([dam, cut], 12), ([dam, river], 18.5), ([cut], 12):
        last = resolve_stack([lake, *edits], ground, previous=last)
        assert list_levels(last) == pytest.approx([level], abs=0.01)
    assert list(resolve_stack([lake, cut], ground, previous=last)) == list(last), "none is redone"


@pytest.mark.parametrize(
    ("function", "place", "told"),
    [
        (crater, (190, 100), "in no hollow"),
        (lambda x, y: 0 * x, (100, 100), "in no hollow"),
        (lambda x, y: np.hypot(x - 100, y - 100) / 2000, (100, 100), "in no hollow"),
        (lambda x, y: np.where(abs(x - 99) < 3, np.nan, crater(x, y)), (120, 100), "in no hollow"),
        (crater, (1e9, 100), "no ground there"),
    ],
)
def test_a_place_with_no_hollow_is_refused(function, place, told):
    with pytest.raises(ew.EarthworksError, match=told):
        plan_lake(ground_from(function, 200, 2.0), np.array(place, float), 0.1)


def test_the_search_is_bounded_and_widens_for_a_large_hollow(monkeypatch):
    ground, place = ground_from(crater, 200, 1.0), np.array([100.0, 100.0])
    monkeypatch.setattr(basins, "_WINDOW", 48)
    assert 16 < plan_lake(ground, place, 0.1).height < 18
    monkeypatch.setattr(basins, "_WINDOW", 16)
    with pytest.raises(ew.EarthworksError, match="too large"):
        plan_lake(ground, place, 0.1)


@pytest.mark.parametrize(
    ("function", "level"),
    [
        (lambda x, y: np.maximum(150 - x, 0), 0),
        (lambda x, y: np.maximum(150 - x, 0) + 372, 372),
        (lambda x, y: np.maximum(70 - np.hypot(x - 100, y - 100), -20), 0),
        (lambda x, y: 70 - np.hypot(x - 100, y - 100), 0),
        (lambda x, y: np.where(x > 150, np.nan, 151 - x + y / 100), 0),
    ],
)
def test_a_sea_starts_at_the_level_that_the_ground_shows(function, level):
    assert plan_sea(ground_from(function, 200, 2.0)).height == level


def test_a_sea_just_covers_the_waves_of_a_lidar_survey():
    ground = ground_from(lambda x, y: 5 + np.maximum(150 - x, 0), 200, 2.0)
    ground.heights[...] += np.random.default_rng(0).uniform(-0.2, 0.2, ground.heights.shape)
    assert 5.2 <= plan_sea(ground).height < 6.2


def test_a_sea_surrounds_an_island_and_leaves_most_hills_dry():
    island = ground_from(lambda x, y: 500 + 900 / (9 + np.hypot(x - 100, y - 100)), 200, 2.0)
    assert island.heights[0].max() < plan_sea(island).height < 520
    hills = ground_from(lambda x, y: 500 + 9 * np.sin(x / 20) + y / 9, 200, 2.0)
    assert np.mean(hills.heights < plan_sea(hills).height) == pytest.approx(0.3, abs=0.02)


def test_the_mediterranean_is_at_zero():
    assert plan_sea(ew.read_heightmap(real_file("hgt/N43E007.hgt"))).height == 0
