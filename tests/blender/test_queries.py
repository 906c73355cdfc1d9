"""A query reads no curve that has not changed, and yet misses no change."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from earthworks.core.field.coarse import Coarse
from earthworks.core.field.grid import Window, heights_at
from earthworks.scene.update import curve_cache, state
from support import box, hills
from support.blender import curve, linked
from support.work import CountingGround


@pytest.fixture
def town():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((60, 200))))
    pads = [
        terrain.add_edit(curve(box(x, 5, x + 8, 13, 4)), blend_width=0.0) for x in range(0, 190, 10)
    ]
    assert terrain.height_at([(4, 9), (4, 39)]).tolist() == [4, 0]
    return terrain, pads[0].curve


def test_only_a_changed_curve_is_read(town, monkeypatch):
    (terrain, pad), read, real = town, [], curve_cache.read_lines
    monkeypatch.setattr(curve_cache, "read_lines", lambda c, d: read.append(c) or real(c, d))
    terrain.height_at([(4, 9)])
    assert not read
    pad.location.y = 30
    assert terrain.height_at([(4, 39)]) == [4] and read == [pad]


def points_in_bulk(pad):
    pad.data.splines[0].points.foreach_set("co", np.c_[box(0, 35, 8, 43, 4), np.ones(4)].ravel())


def objects_in_bulk(pad):
    places = [(0, 30 * (obj == (pad.parent or pad)), 0) for obj in bpy.data.objects]
    bpy.data.objects.foreach_set("location", np.ravel(places))


def by_location(pad):
    (pad.parent or pad).location.y = 30


@pytest.mark.parametrize("move", [points_in_bulk, objects_in_bulk, by_location])
@pytest.mark.parametrize("kind", ["plain", "disabled", "parented"])
def test_no_way_of_moving_a_curve_is_missed(town, move, kind):
    terrain, pad = town
    pad.hide_viewport = kind == "disabled"
    pad.parent = linked("Parent") if kind == "parented" else None
    terrain.height_at([(4, 9)])
    move(pad)
    assert terrain.height_at([(4, 9), (4, 39)]).tolist() == [0, 4]


def test_loose_samples_of_a_scaled_terrain_are_those_of_its_windows():
    terrain = ew.Terrain.create(hills((90, 600)))
    terrain.root.scale.z, terrain.root.location.z = 1.5, 7.0
    ground = state.evaluation_of(terrain.root).update_now().ground
    by_windows, places = CountingGround(ground), np.random.default_rng(1).random((500, 2))
    places = ground.grid.origin + (1.1 * places - 0.05) * ground.grid.bounds.size
    np.testing.assert_array_equal(heights_at(ground, places), heights_at(by_windows, places))
    assert by_windows.samples
    for stride in 2, 8:
        picked, read = (
            Coarse(each, stride).read(Window(1, 9, 3, 70)) for each in (ground, by_windows)
        )
        np.testing.assert_array_equal(picked, read)
