"""Terraces: level treads along the contours, with banks or walls between them."""

import math

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.resolve.stack import resolve_stack
from support import box, ground_from, positions, same_bits
from support.meshes import Meshed, cracks, normals, scattered, top
from support.shapes import assert_same_in_small_windows, at

FIELD = box(20, 20, 140, 140)
ACROSS = np.arange(40, 120, 0.01)


def slope(cell=2.0):
    return ground_from(lambda x, y: 100 + y / 5, 160, cell)


def hill(cell=2.0):
    return ground_from(lambda x, y: 700 + y / 6 + 6 * np.sin(x / 23) * np.cos(y / 31), 160, cell)


def climb(ground, **options):
    """The heights up the middle of the field on `slope`."""
    edit = ew.Area(FIELD, terrace_height=2.0, **options)
    return at(edit, 80.0, ACROSS, 100 + ACROSS / 5, ground)


@pytest.mark.parametrize("cell", [1.0, 16.0])
@pytest.mark.parametrize("angle", [35.0, 70.0])
def test_treads_are_level_and_risers_have_the_edits_angle_on_any_cells(cell, angle):
    heights = climb(slope(cell), cut_angle=angle)
    grades = np.diff(heights) / 0.01
    run = 2 / math.tan(math.radians(angle))
    assert set(heights[:-1][grades == 0]) == set(range(108, 125, 2))
    assert np.mean(grades == 0) == pytest.approx(1 - run / 10, abs=0.01)
    assert np.median(grades[grades > 0]) == pytest.approx(2 / run, rel=0.01)
    assert grades.min() == 0 and grades.max() < 1.01 * 2 / run


@pytest.mark.parametrize(("wall", "jump"), [(0.5, 0.5), (2.0, 2.0), (9.0, 2.0)])
def test_the_foot_of_each_riser_is_a_wall_of_at_most_the_step(wall, jump):
    rises = np.diff(climb(slope(), wall_height=wall))
    assert rises[rises > 0.1] == pytest.approx([jump] * 8, abs=0.02)


def test_one_tread_lies_at_the_height_and_the_offset_raises_them_all():
    heights = climb(slope(), wall_height=2.0, height=0.5, offset=0.25)
    assert set(heights % 2) == {0.75}
    assert np.mean(heights - (100 + ACROSS / 5)) == pytest.approx(0.25, abs=0.05)


def test_round_a_cone_the_treads_are_rings():
    ground = ground_from(lambda x, y: 50 - np.hypot(x - 80, y - 80) / 4, 160, 1.0)
    turn, edit = np.linspace(0, 7, 200), ew.Area(FIELD, terrace_height=2.0)
    for radius in 16, 24, 32, 40:
        x, y = 80 + radius * np.cos(turn), 80 + radius * np.sin(turn)
        assert set(at(edit, x, y, 50 - radius / 4, ground)) == {50 - radius / 4}


def test_they_run_out_within_the_outline_with_no_step_at_it():
    ground = hill(1.0)
    change = ground.apply(ew.Area(FIELD, preset="terraces")).heights - ground.heights
    x, y = positions(ground)
    inside = 60 - np.maximum(np.abs(x - 80), np.abs(y - 80))
    assert not change[inside <= 0].any()
    assert np.abs(change[inside == 1]).max() < 0.06 < 0.8 < np.abs(change).max()


def test_they_follow_earlier_edits_and_keep_off_protected_ones():
    ground, terraces = slope(), ew.Area(FIELD, terrace_height=2.0)
    raised = ew.Area(box(-50, -50, 210, 210), target="relative", offset=7.0, protect=False)
    higher = ew.Heightfield(ground.heights + 7, 2.0)
    assert np.allclose(ground.apply([raised, terraces]).heights, higher.apply(terraces).heights)
    pad = ew.Area(box(70, 70, 90, 90), height=117.3, blend_width=6.0)
    assert ground.apply([pad, terraces]).heights[35:46, 35:46] == pytest.approx(117.3)


@pytest.mark.parametrize("level", [0.0, 1.0, 3.0])
def test_level_ground_gets_no_riser(level):
    ground = ground_from(lambda x, y: level, 160, 2.0)
    heights = ground.apply(ew.Area(FIELD, terrace_height=2.0, wall_height=2.0)).heights
    assert np.ptp(heights[20:60, 20:60]) == 0


def test_a_void_does_not_spread_and_an_outline_may_overhang_or_miss_the_terrain():
    ground = hill()
    ground.heights[10:50, 30:70] = np.nan
    edits = [ew.Area(box(x, -40, x + 150, 300), preset="terraces") for x in (40, 900)]
    heights = ground.apply(edits).heights
    assert (np.isnan(heights) == np.isnan(ground.heights)).all()
    assert np.nanmax(np.abs(heights - ground.heights)) < 1.5 * edits[0].terrace_height


def test_any_window_gets_the_same_bits():
    edits = [ew.Area(FIELD, preset="terraces")]
    assert_same_in_small_windows(hill(), edits, np.random.default_rng(0))


def test_a_change_under_one_corner_is_dirty_only_near_there():
    ground, terraces = hill(1.0), ew.Area(FIELD, terrace_height=2.0, smoothing=10.0)
    stacks = [
        [ew.Area(box(36, 36, 40, 40), target="relative", offset=by, protect=False), terraces]
        for by in (0.0, 3.0)
    ]
    one, two = (resolve_stack(each, ground).stack for each in stacks)
    dirty = one.compare(two).bounds
    same = np.ones(ground.heights.shape, bool)
    same[ground.grid.window_of(dirty).slices] = False
    before, after = (ground.apply(each).heights for each in stacks)
    assert max(dirty.size) < 50 and same_bits(before[same], after[same])


@pytest.mark.parametrize("cell", [2.0, 20.0])
def test_the_ground_is_cut_to_them_with_no_crack(cell):
    ground = hill(cell)
    meshed = Meshed(ground, ew.Area(box(40, 40, 110, 110), preset="terraces"))
    places = np.random.default_rng(1).uniform(30, 120, (3000, 2))
    assert np.abs(top(meshed.ground, places) - meshed.true_heights(places)).max() < 0.11
    assert not len(cracks(meshed.ground, ground.grid.bounds))


def test_walls_are_meshes_that_stand_along_each_riser_on_its_lower_side():
    meshed = Meshed(slope(8.0), ew.Area(FIELD, terrace_height=2.0, wall_height=2.0))
    walls = meshed.surfaces.mesh("walls")
    triangles = walls.vertices[walls.triangles]
    tops = scattered(triangles, 2000)
    tops = tops[(np.abs(tops[:, :2] - 80) < 42).all(axis=1)]
    assert len(tops) > 800 and set(walls.edits) == {0}
    over = tops[:, 2] - meshed.true_heights(tops[:, :2])
    assert np.percentile(over, [1, 100]) == pytest.approx(2, abs=0.11)
    # Twelve risers of 120 m, less what runs out, face south.
    assert 10 * 100 * 2 < -normals(triangles)[:, 1].clip(max=0).sum() / 2 < 12 * 120 * 3


def test_a_road_across_them_is_what_it_would_be_on_any_ground():
    road = ew.Corridor([(10, 60, 710), (150, 100, 718)], preset="road", target="curve")
    meshed = Meshed(hill(4.0), ew.Area(FIELD, preset="terraces", wall_height=5.0), road)
    x, y, z = scattered(meshed.paving, 500).T
    assert z == pytest.approx(
        710 + 8 * (((x - 10) * 140 + (y - 60) * 40) / 21200).clip(0, 1), abs=0.1
    )
    walls = meshed.surfaces.mesh("walls")
    assert np.isnan(top(walls.vertices[walls.triangles], np.c_[x, y])).mean() > 0.995


def test_treads_and_risers_have_their_own_paint():
    ground = slope(0.25)
    layers = ground.layers(ew.Area(FIELD, preset="terraces", terrace_height=2.0))
    heights = ground.apply(ew.Area(FIELD, preset="terraces", terrace_height=2.0)).heights
    inner = np.s_[200:440, 200:440]
    is_level = heights[inner] % 2 == 0
    assert 0.5 < is_level.mean() < 0.9
    assert (layers["field"].heights[inner][is_level] > 0.99).mean() > 0.999
    climbed, scrub = heights[inner] % 2 / 2, layers["scrub"].heights[inner]
    assert (scrub[~is_level & (climbed < 0.7)] > 0.5).all()
    assert (scrub[climbed > 0.85] < 0.5).all(), "the tread's paint comes over the lip"


def test_steps_that_are_too_many_are_left_to_the_cells_with_a_note():
    edit = ew.Area(FIELD, terrace_height=0.005)
    assert not len(Meshed(slope(), edit).patched)
    assert "too many" in ew.resolve([edit], slope())[0].notes[0]


def test_they_run_out_above_a_sea_and_leave_its_shore_as_it_was():
    ground, sea = slope(), ew.Area(box(-9, -9, 170, 170), flood=True, height=110.0)
    heights = ground.apply([sea, ew.Area(FIELD, terrace_height=2.0)]).heights
    is_low = ground.heights < 111
    assert same_bits(heights[is_low], ground.heights[is_low]) and heights[41, 40] == 116
