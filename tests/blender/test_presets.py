"""Each preset keeps its promise on the ground, with sizes that never go by the cells."""

import math

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from, positions
from support.blender import PRESETS, curve, select

SITE = (90, 90, 150, 150)
#: The stretch of the grid's middle row that the roads and rivers run along.
MIDDLE, ALONG = 120, slice(10, 231)
LINE = [(20, 100, 0), (180, 100, 0)]
RING = box(90, 90, 110, 110, 0)


def ground_of(function, cell=1.0):
    return ground_from(function, 240, cell)


def graded(ground, points, preset):
    """The heights that a new terrain has once a curve through `points` is given a preset."""
    terrain = ew.Terrain.create(ground)
    terrain.add_edit(curve(points, closed=preset not in ("road", "river")), preset=preset)
    return terrain.heightfield()


def eastward(z=0.0):
    return [(10, MIDDLE, z), (230, MIDDLE, z)]


def distance_to_site(ground):
    return shapely.distance(shapely.points(*positions(ground)), shapely.box(*SITE))


def bank_angles(before, after):
    """The steepest step northward between two samples that were both cut, or both filled."""
    change, steps = np.sign(after.heights - before.heights), np.abs(np.diff(after.heights, axis=0))
    cut, fill = ((change[1:] == way) & (change[:-1] == way) for way in (-1, 1))
    return [math.degrees(math.atan(steps[each].max())) for each in (cut, fill)]


def test_a_pad_is_level_where_cut_equals_fill_between_banks_that_meet_the_ground():
    ground = ground_of(lambda x, y: 100 + y / 4)
    pad = graded(ground, box(*SITE, 0), "pad")
    assert np.ptp(pad.heights[distance_to_site(ground) == 0]) == 0
    moved = ew.volumes(ground, pad)
    assert moved.cut == pytest.approx(moved.fill, rel=1e-3) and moved.cut > 5000
    assert bank_angles(ground, pad) == pytest.approx([45, 33], abs=0.1)


def test_a_road_climbs_a_steep_hill_at_twelve_per_cent():
    ground = ground_of(lambda x, y: 100 + 12 * np.tanh((x - 120) / 25))
    road = graded(ground, eastward(), "road").heights[MIDDLE, ALONG]
    assert np.abs(np.diff(road)).max() == pytest.approx(0.12, abs=1e-3)
    assert road[[0, -1]] == pytest.approx([88, 112], abs=4.0)


def test_a_road_follows_gentle_ground_without_its_bumps():
    ground = ground_of(lambda x, y: 100 + x / 20 + 0.1 * np.sin(x * np.pi / 5))
    road = graded(ground, eastward(), "road").heights[MIDDLE, ALONG]
    below = 100 + np.arange(241)[ALONG] / 20 - road
    assert np.ptp(below) < 0.02
    assert np.abs(below).max() < 0.02


def test_a_road_across_a_hillside_has_steep_cuts_and_gentler_fills():
    ground = ground_of(lambda x, y: 100 + 0.6 * y)
    road = graded(ground, eastward(), "road")
    assert bank_angles(ground, road) == pytest.approx([50, 38], abs=0.1)


def test_no_triangle_pokes_through_a_road_that_runs_across_the_cells():
    terrain = ew.Terrain.create(ground_of(lambda x, y: 100 + 0.4 * (y - 0.75 * x)))
    road = terrain.add_edit(curve([(20, 30, 0), (220, 180, 0)], closed=False), preset="road")
    terrain.add_surfaces()
    along, across = np.meshgrid(np.linspace(0, 250, 700), np.linspace(-0.5, 0.5, 5) * road.width)
    points = np.array([20, 30]) + np.outer(along, (0.8, 0.6)) + np.outer(across, (-0.6, 0.8))
    assert terrain.height_at(points) == pytest.approx(106, abs=1e-3)


@pytest.mark.parametrize("drawn", [1, -1], ids=["from the source", "from the mouth"])
def test_a_river_cuts_through_a_rise_and_never_runs_uphill(drawn):
    ground = ground_of(lambda x, y: 100 - x / 20 + 6 * np.exp(-(((x - 120) / 20) ** 2)))
    bed = graded(ground, eastward()[::drawn], "river").heights[MIDDLE, ALONG]
    depth = ground.heights[MIDDLE, ALONG] - bed
    assert np.diff(bed).max() < 1e-4
    assert depth.min() > 0.5 and depth.max() > 4
    assert depth[[0, -1]].max() < 2.01


def test_a_rivers_channel_is_rounded():
    river = graded(ground_of(lambda x, y: 100.0), eastward(), "river")
    depths = 100 - river.heights[MIDDLE - 6 : MIDDLE + 7, 100]
    assert depths == pytest.approx(depths[::-1]) and depths[0] == pytest.approx(0, abs=1e-4)
    assert 0 < depths[6] - depths[5] < depths[5] - depths[4]


def test_a_lake_has_its_shore_on_the_outline_and_deepens_inward():
    ground = ground_of(lambda x, y: 100 + y / 50)
    lake = graded(ground, box(*SITE, 99), "lake").heights
    x, y = positions(ground)
    from_shore = shapely.distance(shapely.points(x, y), shapely.box(*SITE).exterior)
    outside = distance_to_site(ground) > 0
    assert lake[from_shore == 0] == pytest.approx(99)
    assert lake[outside].min() > 99 > lake[~outside & (from_shore > 0)].max()
    inward = np.diff(lake[MIDDLE, 90:121])
    assert inward.min() > -0.5 and inward.max() == 0 and inward.sum() < -1


def knoll(x, y):
    """It is highest at the site's north-east corner, and rises further beyond that."""
    return 100 + x / 10 + y / 20


def test_a_plateau_is_level_with_the_highest_ground_in_it_and_cuts_nothing():
    ground = ground_of(knoll)
    plateau, distance = graded(ground, box(*SITE, 0), "plateau").heights, distance_to_site(ground)
    assert plateau[distance == 0] == pytest.approx(knoll(150, 150), abs=1e-4)
    assert (plateau >= ground.heights).all()
    assert (plateau > ground.heights)[distance > 3].any()
    assert np.array_equal(plateau[distance > 30], ground.heights[distance > 30])


def test_an_edit_on_a_plateau_gets_its_banks():
    terrain = ew.Terrain.create(ground_of(knoll))
    terrain.add_edit(curve(box(*SITE, 0)), preset="plateau")
    top = knoll(150, 150)
    terrain.add_edit(curve(box(110, 110, 130, 130, top + 4)), fill_angle=45.0)
    assert terrain.height_at([(131, 120), (133, 120)]) == pytest.approx([top + 3, top + 1])


@pytest.mark.parametrize("preset", ["pad", "road", "river", "lake", "plateau"])
def test_a_preset_suits_a_table_top_as_it_does_a_garden(preset):
    garden = ground_from(lambda x, y: 5 * np.sin(x / 17) + y / 5, 100, 1.0)
    points = np.array([(30.5, 30.5, 8), (70.5, 35.5, 8), (60.5, 70.5, 8)])
    model = ew.Heightfield(garden.heights / 10, 0.1)
    large, small = graded(garden, points, preset), graded(model, points / 10, preset)
    assert np.abs(large.heights - garden.heights).max() > 1
    np.testing.assert_allclose(small.heights * 10, large.heights, atol=0.02)


def test_a_curve_gets_the_switches_that_an_area_or_a_corridor_does():
    terrain = ew.Terrain.create(ground_of(knoll, 4.0))
    assert terrain.add_edit(curve(eastward(), closed=False), surface="road").meet
    assert not terrain.add_edit(curve(eastward(), closed=False), surface="road", meet=False).meet
    assert terrain.add_edit(curve(box(*SITE, 0)), target="mean").independent
    assert not terrain.add_edit(curve(box(*SITE, 0)), preset="plateau").independent


def level(cell, side=200):
    return ew.Terrain.create(ew.Heightfield(np.zeros((round(side / cell) + 1,) * 2), cell))


def test_every_preset_is_among_those_that_are_tested():
    """The sea, which shapes no ground of its own, is in test_sea.py."""
    offered = bpy.ops.earthworks.apply_preset.get_rna_type().properties["preset"].enum_items
    assert {item.identifier.lower() for item in offered} == {
        "plain",
        "sea",
        *PRESETS,
    }


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_is_what_it_is_on_arrays_whatever_the_cells(preset):
    terrain, along = level(50), PRESETS[preset] is ew.Corridor
    kind, shape = (ew.Corridor, LINE) if along else (ew.Area, RING)
    wanted = kind(shape, preset=preset, natural=True, seed=1).options
    edit = terrain.add_edit(curve(shape, closed=not along), preset=preset, natural=True, seed=1)
    # In Blender, a terrace's step and a cliff's side are chosen to suit the ground.
    del wanted["bank_shape"], wanted["high_side" if along else "terrace_height"]
    assert {name: getattr(edit, name) for name in wanted} == pytest.approx(wanted)
    terrain.resample(cell_size=20.0)
    assert {name: getattr(edit, name) for name in wanted} == pytest.approx(wanted)


@pytest.mark.parametrize(("side", "widths"), [(200, [8, 8]), (50, [4, 8])])
def test_resizing_scales_landforms_and_keeps_roads_true_to_size(side, widths):
    terrain = level(10, side)
    road = terrain.add_edit(curve(np.multiply(LINE, side / 200), closed=False), preset="road")
    hill = terrain.add_edit(curve(np.multiply(RING, side / 200)), preset="mountain", offset=4.0)
    before = road.width
    select(terrain.root)
    bpy.ops.earthworks.resize(size=(3 * side, 3 * side))
    assert [before, road.width, hill.offset] == pytest.approx([*widths, 12])
