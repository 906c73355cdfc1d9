"""Drawn rivers and lakes: how they grow, wind, fall and meet, and that they lie in the ground."""

from dataclasses import replace

import numpy as np
import pytest
import shapely

import earthworks as ew
from earthworks.core.arrays import find_runs
from earthworks.core.meshing.outlines import outlines_of
from earthworks.core.meshing.true_terrain import BARE, WATER, Precision, TrueTerrain
from earthworks.core.resolve.stack import resolve_stack
from support import ground_from
from support.levels import along
from support.shapes import arc

#: It falls to the east by 1%.
PLAIN = ground_from(lambda x, y: 20 - 0.01 * x, 1000, 4.0)
TRUNK, TRIBUTARY = [(50, 500), (950, 500)], [(200, 800), (500, 500)]
#: With these, a river's widths and places have closed forms.
EVEN = {"meander": 0.0, "edge_roughness": 0.0}


def river(line, **options):
    return ew.Corridor(line, preset="river", natural=True, **options)


def widths_at(result, xs):
    order = np.argsort(result.lines[0][:, 0])
    return 2 * np.interp(xs, result.lines[0][order, 0], result.sections[order, 0])


def size_after(distance):
    """The width of a 12 m river, that far from its spring."""
    return 12 * (1 - 0.875 * np.exp(-np.asarray(distance) / 240))


def probe(ground, resolved, places):
    return TrueTerrain(resolved.stack, ground, Precision(0.1)).probe(np.asarray(places, float))


def water_of(resolved):
    shapes = (outlines_of(each.grading, Precision(0.1))[0].shape for each in resolved)
    return shapely.union_all(list(shapes))


@pytest.mark.parametrize("way", [1, -1])
def test_a_river_grows_from_a_trickle_whichever_way_it_was_drawn(way):
    resolved, xs = resolve_stack([river(TRUNK[::way], **EVEN)], PLAIN), np.array([50, 150, 900])
    assert widths_at(resolved[0], xs) == pytest.approx(size_after(xs - 50), abs=0.01)
    found = probe(PLAIN, resolved, [(150, 500), (900, 500)])
    depths = 1.6 * (size_after([100, 850]) / 12) ** 0.75
    assert found.tops - found.heights == pytest.approx(depths, rel=0.02)


@pytest.mark.parametrize("order", [1, -1], ids=["trunk first", "tributary first"])
@pytest.mark.parametrize("way", [1, -1])
def test_flows_add_up_below_a_tributary(order, way):
    edits = [river(TRUNK, **EVEN), river(TRIBUTARY[::way], **EVEN)]
    resolved = resolve_stack(edits[::order], PLAIN)
    below = np.hypot(size_after(550), size_after(300 * 2**0.5))
    assert widths_at(resolved[::order][0], [400, 600]) == pytest.approx(
        [size_after(350), below], abs=0.01
    )
    tops = probe(PLAIN, resolved, along([*TRIBUTARY, TRUNK[1]], 0.5)).tops
    assert np.diff(tops).min() > -0.1 and np.diff(tops).max() < 0.01
    assert not any(each.notes for each in resolved)


def test_a_branch_that_runs_away_adds_nothing_and_is_no_trickle():
    trunk, branch = resolve_stack(
        [river(TRUNK, **EVEN), river([(500, 500), (800, 800)], **EVEN)], PLAIN
    )
    assert widths_at(trunk, [600]) == pytest.approx(size_after(550), abs=0.01)
    assert widths_at(branch, [520]) == pytest.approx(12, abs=0.01)


@pytest.mark.parametrize("start", [0, 300], ids=["border", "lake"])
def test_a_river_from_the_border_or_a_lake_has_its_width_at_once(start):
    lake = ew.Area(arc((280, 500), 30, np.arange(0, 360, 10)), preset="lake")
    edits = [*([lake] if start else []), river([(start, 500), (950, 500)], **EVEN)]
    assert widths_at(resolve_stack(edits, PLAIN)[-1], [start + 60]) == pytest.approx(12, abs=0.01)


def test_an_update_tells_the_trunk_of_a_tributary_that_comes_moves_and_goes():
    trunk, resolved = river(TRUNK), ()
    for more in [], [river(TRIBUTARY)], [river([(300, 700), (600, 500)])], []:
        resolved = resolve_stack([trunk, *more], PLAIN, previous=resolved)
        fresh = resolve_stack([trunk, *more], PLAIN)
        assert resolved[0].grading.fingerprint == fresh[0].grading.fingerprint


def test_a_trunk_cuts_down_to_a_tributary_from_lower_ground_and_no_further():
    def dip(x, y):
        return 100 - 0.1 * x - 30 * np.exp(-(np.hypot(x - 350, y - 650) ** 2) / 3000)

    ground = ground_from(dip, 1000, 4.0)
    resolved = resolve_stack([river(TRUNK, **EVEN), river(TRIBUTARY, **EVEN)], ground)
    line = resolved[1].lines[0]
    assert (line[:, 2] - ground.height_at(line[:, :2])).max() < 0.1
    assert probe(ground, resolved, [(100, 500)]).tops > 89


@pytest.mark.parametrize("degrees", [0, 25, 130])
def test_a_meander_has_its_wavelength_and_keeps_its_ends(degrees):
    way = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    edit = ew.Corridor([(0, 0), 4000 * way], width=4.0, height=0.0, meander=1.0, seed=degrees)
    line = resolve_stack([edit], None)[0].lines[0][:, :2]
    assert line[[0, -1]].tolist() == edit.points.tolist()
    aside = line @ (-way[1], way[0])
    crossings = (line @ way)[np.flatnonzero(np.diff(aside[5:-5] > 0)) + 5]
    assert 10 < 2 * np.diff(crossings).mean() / 4 < 14
    assert np.diff(crossings).std() > 1 and 2 < np.abs(aside).max() / 4 < 2.7


def test_a_river_winds_only_where_its_valley_is_flat():
    ground = ground_from(lambda x, y: 20 - 0.01 * x + 0.3 * abs(y - 500) * (x > 500), 1000, 4.0)
    x, y, _ = resolve_stack([river(TRUNK, edge_roughness=0.0)], ground)[0].lines[0].T
    assert np.abs(y[x < 450] - 500).max() > 6 and np.abs(y[x > 560] - 500).max() == 0


@pytest.mark.parametrize("seed", range(8))
def test_the_bends_of_a_hairpin_never_meet(seed):
    radius = np.random.default_rng(seed).uniform(10, 40)
    line = np.vstack([(-600, -radius), arc((0, 0), radius, np.arange(-90, 91, 15)), (-600, radius)])
    edit = ew.Corridor(line, width=12.0, height=0.0, meander=1.0, seed=seed)
    wound = shapely.LineString(resolve_stack([edit], None)[0].lines[0][:, :2])
    assert wound.is_simple and not wound.buffer(6).interiors


def test_moving_a_point_changes_a_bounded_stretch():
    ground = ground_from(lambda x, y: 40 - 0.01 * x + np.sin(x / 90), 3000, 10.0)
    line = np.column_stack([np.arange(100.0, 3000, 100), np.full(29, 500.0)])
    moved = line + np.outer(np.arange(29) == 10, (7, 15))
    before, after = (resolve_stack([river(each)], ground).stack for each in (line, moved))
    changed = before.compare(after).bounds
    assert 700 < changed.west < 1100 < changed.east < 1500


def test_a_winding_road_keeps_its_spot_heights_and_its_gaps():
    edit = ew.Corridor(
        [*TRUNK[:1], (400, 500), *TRUNK[1:]],
        preset="road",
        meander=1.0,
        spot_heights=[np.nan, 19.0, np.nan],
        gaps=[(600, 650)],
    )
    (result,) = resolve_stack([edit], PLAIN)
    assert np.abs(result.lines[0] - (400, 500, 19)).max(axis=1).min() < 1e-6
    wound = shapely.LineString(result.lines[0])
    assert [wound.interpolate(it).x for it in result.gaps[0]] == pytest.approx([650, 700], abs=6)


def test_the_steps_of_rapids_differ_in_spacing_and_in_height():
    slope = ground_from(lambda x, y: 150 - 0.13 * x + 0.1 * np.abs(y - 500), 1000, 4.0)
    x, _, z = resolve_stack([river(TRUNK, growth=0.0, meander=0.0)], slope)[0].lines[0].T
    drops = -np.diff(z)
    steps = find_runs(drops > 0.26 * np.diff(x))
    gaps, heights = np.diff(x[steps[:, 0]]), z[steps[:, 0]] - z[steps[:, 1]]
    assert len(steps) > 25 and drops.min() >= 0
    assert gaps.std() > 0.45 * gaps.mean() and heights.std() > 0.3 * heights.mean()


def test_a_river_falls_over_a_cliff_into_a_level_pool():
    ground = ground_from(lambda x, y: 30 - 0.02 * x - 15 * (x > 200), 400, 1.0)
    resolved = resolve_stack([river([(0, 200), (400, 200)], **EVEN)], ground)
    found = probe(ground, resolved, [(x, 200) for x in (190, 203, 210, 215, 300)])
    assert found.tops[:2] == pytest.approx([25.7, 10.4], abs=0.5)
    assert found.tops[2] == pytest.approx(found.tops[3], abs=0.02)
    depths = found.tops - found.heights
    assert depths[2] > 1.25 * depths[4] and widths_at(resolved[0], [208]) > 18


@pytest.mark.parametrize("natural", [True, False])
@pytest.mark.parametrize("order", [1, -1], ids=["sea first", "sea last"])
def test_a_river_ends_at_the_seas_level_and_builds_nothing_under_it(natural, order):
    ground = ground_from(lambda x, y: 12 - 0.04 * x, 500, 2.0)
    sea = ew.Area([(-9, -9), (509, -9), (509, 509), (-9, 509)], preset="sea", depth=0.0)
    edits = [sea, ew.Corridor([(0, 250), (480, 250)], preset="river", natural=natural)]
    resolved = resolve_stack(edits[:: order if natural else 1], ground)
    x, _, z = next(each for each in resolved if each.edit.is_corridor).lines[0].T
    assert z.min() == 0 and not z[x > 303].any() and (-np.diff(z) < 0.1 * np.diff(x) + 0.05).all()
    places = np.mgrid[302:500:2.0, 200:300:1.0].reshape(2, -1).T
    change = probe(ground, resolved, places).heights - ground.height_at(places)
    assert change.max() < 1e-5 and np.abs(change[places[:, 0] > 345]).max() < 1e-5


def test_a_confluence_has_no_sharp_corner_and_no_island():
    edits = [river(TRUNK, **EVEN), river([(250, 750), (500, 500)], **EVEN)]
    water = water_of(resolve_stack(edits, PLAIN))
    assert not water.interiors
    assert water.buffer(2).buffer(-2).difference(water).area < 1


def test_a_lakes_shore_is_uneven_and_holds_still_away_from_a_moved_point():
    ring = arc((500, 500), 60, np.arange(0, 360, 5))
    lake = ew.Area(ring, preset="lake", natural=True, height=14.0)
    moved = replace(lake, outline=ring + np.outer(np.arange(72) == 9, (2, 2)))
    one, two = (resolve_stack([each], PLAIN)[0].lines[0] for each in (lake, moved))
    radii = np.hypot(*(one[:, :2] - 500).T)
    assert 1.5 < radii.std() < 8 and shapely.LinearRing(one).is_simple
    far = shapely.points(one[one[:, 1] < 500])
    assert shapely.LinearRing(two).distance(far).max() < 1e-6


@pytest.mark.parametrize("seed", range(6))
def test_water_is_nowhere_dry_nor_above_its_banks(seed):
    ground, rng = ew.generate(size=512, cell_size=2.0, seed=seed), np.random.default_rng(seed)
    line = np.column_stack([np.linspace(40, 470, 4), rng.uniform(150, 360, 4)])
    resolved = resolve_stack([river(line, seed=seed)], ground)
    centre = probe(ground, resolved, along(resolved[0].lines[0], 1.0))
    assert (centre.covers == WATER).all() and (centre.tops - centre.heights).min() > 0.1
    water = water_of(resolved)
    outside = shapely.get_coordinates(water.buffer(0.5).segmentize(1.0))
    edge = shapely.get_coordinates(shapely.shortest_line(shapely.points(outside), water))[1::2]
    bank, inside = (
        probe(ground, resolved, outside),
        probe(ground, resolved, 1.1 * edge - outside / 10),
    )
    # At the lip of a drop, the bank has begun to fall a little before the water has.
    hang = inside.tops - bank.heights
    assert (bank.covers == BARE).all() and hang.max() < 0.3 and (hang > 0.05).mean() < 0.01
    assert (bank.heights - ground.height_at(outside)).max() < 0.15


def test_a_river_that_must_be_held_up_to_a_lake_says_so_and_has_banks():
    lake = ew.Area(arc((800, 500), 40, np.arange(0, 360, 10)), preset="lake", height=17.0)
    resolved = resolve_stack([lake, river([(50, 500), (800, 500)], **EVEN)], PLAIN)
    assert "Lower that water" in resolved[1].notes[0]
    assert probe(PLAIN, resolved, [(600, 506.5), (600, 507)]).heights.min() > 17


def test_without_natural_a_river_keeps_its_line_and_width():
    (result,) = resolve_stack([ew.Corridor(TRUNK, preset="river")], PLAIN)
    assert (result.lines[0][:, 1] == 500).all() and (result.sections[:, 0] == 6).all()
