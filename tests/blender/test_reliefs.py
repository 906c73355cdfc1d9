"""Terraces and cliffs in Blender: drawn with the pen, judged by rays on what is shown."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from
from support.blender import live, raise_around, reopen, select
from support.operators import draw
from support.sharp import rays
from support.shown import assert_same, shown, shown_afresh

FIELD = box(30, 130, 110, 210, 0)
RIM = [(40, 60, 0), (200, 60, 0)]
PLACES = np.random.default_rng(0).uniform((30, 30), (210, 210), (150, 2))


def hillside(slope=0.15):
    return ew.Terrain.create(ground_from(lambda x, y: slope * y + np.sin(x / 20), 240, 8.0))


def drawn():
    terrain = hillside()
    return terrain, draw("TERRACES", FIELD, natural=True), draw("CLIFF", RIM, natural=True)


def test_the_pen_makes_them_sharp_on_coarse_cells():
    terrain, *_ = drawn()
    assert np.percentile(np.abs(rays(PLACES) - terrain.height_at(PLACES)), 98) < 0.1
    steps = rays([(70, y) for y in range(150, 190)]) / terrain.edits[1].terrace_height
    assert np.mean(np.abs(steps - np.rint(steps)) < 0.03) > 0.8


def test_the_step_suits_the_slope():
    steps = []
    for slope in 0.1, 0.2:
        select(hillside(slope).root)
        steps.append(draw("TERRACES", FIELD).earthworks.terrace_height)
    assert steps[1] == pytest.approx(2 * steps[0], rel=0.15)


@pytest.mark.parametrize(("way", "side"), [(1, "left"), (-1, "right")])
def test_a_new_cliff_raises_the_higher_side_and_keeps_to_it(way, side):
    terrain = hillside()
    draw("CLIFF", RIM[::way])
    assert terrain.edits[0].high_side == side


def test_a_mirrored_cliff_is_raised_on_the_mirrored_side():
    terrain = hillside(0.0)
    curve = draw("CLIFF", [(40, 120, 0), (200, 120, 0)])
    assert (terrain.height_at([(120, 150), (120, 70)]) > 5).tolist() == [True, False]
    curve.scale.y, curve.location.y = -1, 240 - curve.location.y
    live()
    assert (terrain.height_at([(120, 170), (120, 90)]) > 5).tolist() == [False, True]


def test_they_sort_above_other_landforms_and_below_what_is_built():
    terrain = hillside()
    draw("ROAD", [(10, 170, 0), (230, 180, 0)])
    draw("TERRACES", box(20, 20, 220, 220, 0))
    draw("CLIFF", RIM)
    draw("MOUNTAIN", box(100, 100, 200, 200, 0))
    assert [it.curve.name for it in terrain.edits] == ["Mountain", "Cliff", "Terraces", "Road"]


def test_after_sculpting_and_drags_they_are_what_a_fresh_start_makes():
    terrain, terraces, cliff = drawn()
    terrain.edits[1].wall_height = 5.0
    before = terrain.height_at([(70, 170)])
    for tile in terrain.tiles:
        raise_around(tile, (70, 170), 18, 4.0)
    live()
    rise = (terrain.height_at([(70, 170)]) - before)[0] / terrain.edits[1].terrace_height
    assert rise > 1 and rise == pytest.approx(round(rise), abs=1e-3)
    assert_same(shown(terrain), shown_afresh(terrain))
    for curve in terraces, cliff:
        curve.data.splines[0].bezier_points[0].co.x += 9
    assert_same(shown(terrain), shown_afresh(terrain))


def test_they_outlast_a_bake_reopening_and_a_move(tmp_path):
    terrain, *_ = drawn()
    before = rays(PLACES)
    terrain.bake()
    reopen(tmp_path / "baked.blend")
    terrain = ew.Terrain.of(bpy.data.objects["Terrain"])
    terrain.update()
    assert not terrain.edits and rays(PLACES) == pytest.approx(before, abs=0.01)
    terrain.root.location.z += 0.7
    live()
    assert rays(PLACES) == pytest.approx(before + 0.7, abs=0.1)
