"""A query reads no curve that has not changed, and yet misses no change."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills, seams
from support.blender import curve, linked


@pytest.fixture
def town():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((60, 200))))
    pads = [
        terrain.add_edit(curve(box(x, 5, x + 8, 13, 4)), blend_width=0.0) for x in range(0, 190, 10)
    ]
    assert terrain.height_at([(4, 9), (4, 39)]).tolist() == [4, 0]
    return terrain, pads[0].curve


def test_only_a_changed_curve_is_read(town):
    terrain, pad = town
    with seams.watch("curves read") as read:
        terrain.height_at([(4, 9)])
        assert not read
        pad.location.y = 30
        assert terrain.height_at([(4, 39)]) == [4] and read == [pad.name]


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
    ground = terrain.heightfield()
    places = (1.1 * np.random.default_rng(1).random((500, 2)) - 0.05) * (599, 89)
    np.testing.assert_array_equal(terrain.height_at(places), ground.height_at(places))
    # A road that follows the ground surveys it at loose places too.
    road = ew.Corridor([(8, 8), (592, 80)], width=6.0, target="follow", cut_angle=40.0)
    terrain.add_edit(road)
    np.testing.assert_array_equal(terrain.heightfield().heights, ground.apply(road).heights)
