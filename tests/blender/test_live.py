"""The tiles follow the curves by themselves."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, same_bits
from support.blender import assert_shows, curve, linked, live, mode, select, terrain_of, vertices

RING = box(100, 40, 125, 70, 120)
PAD = ew.Area(RING, blend_width=10.0)


@pytest.fixture(params=["created", "adopted"])
def scene(request):
    ground, terrain = terrain_of(request.param)
    edit = terrain.add_edit(curve(RING), blend_width=10.0)
    live()
    assert_shows(terrain, ground.apply(PAD))
    return ground, terrain, edit


def test_moving_and_changing_a_setting(scene):
    ground, terrain, edit = scene
    edit.curve.location = -60, 5, -30
    live()
    moved = np.add(RING, (-60, 5, -30))
    assert_shows(terrain, ground.apply(ew.Area(moved, blend_width=10.0)))
    edit.curve.earthworks.blend_width = 25
    live()
    assert_shows(terrain, ground.apply(ew.Area(moved, blend_width=25.0)))
    edit.cut_angle = 40
    live()
    assert_shows(terrain, ground.apply(ew.Area(moved, cut_angle=40.0)))


def test_reshaping_in_edit_mode(scene):
    ground, terrain, edit = scene
    mode(edit.curve, "EDIT")
    edit.curve.data.splines[0].points[0].co = 60, 20, 120, 1
    live()
    assert_shows(terrain, ground.apply(ew.Area([(60, 20, 120), *RING[1:]], blend_width=10.0)))


def _viewport_delete(terrain, edit):
    select(edit.curve)
    bpy.ops.object.delete()


@pytest.mark.parametrize(
    "take_away",
    [
        lambda terrain, edit: setattr(edit, "mute", True),
        lambda terrain, edit: terrain.remove_edit(edit),
        lambda terrain, edit: bpy.data.objects.remove(edit.curve),
        lambda terrain, edit: bpy.data.curves.remove(edit.curve.data),
        lambda terrain, edit: setattr(edit.curve, "location", (900, 0, 0)),
        _viewport_delete,
    ],
)
def test_the_ground_comes_back_bit_for_bit(scene, take_away):
    ground, terrain, edit = scene
    take_away(terrain, edit)
    live()
    assert_shows(terrain, ground, atol=0)


def test_a_curve_that_is_converted_to_a_mesh_is_no_longer_an_edit(scene):
    ground, terrain, edit = scene
    select(edit.curve)
    bpy.ops.object.convert(target="MESH")
    live()
    assert_shows(terrain, ground, atol=0)
    assert not terrain.edits


def test_reordering(scene):
    ground, terrain, edit = scene
    other = ew.Area(box(110, 50, 135, 90, 90), blend_width=6.0)
    second = terrain.add_edit(other)
    live()
    assert_shows(terrain, ground.apply([PAD, other]))
    terrain.move_edit(edit, -1)
    live()
    assert terrain.edits == [second, edit]
    assert_shows(terrain, ground.apply([other, PAD]))


def test_duplicating_a_curve_makes_a_second_edit(scene):
    ground, terrain, edit = scene
    select(edit.curve)
    bpy.ops.object.duplicate()
    bpy.context.object.location.x = -70
    live()
    copy = ew.Area(np.add(RING, (-70, 0, 0)), blend_width=10.0)
    assert_shows(terrain, ground.apply([PAD, copy]))


def test_pausing(scene):
    ground, terrain, edit = scene
    terrain.root.earthworks_terrain.live = False
    edit.mute = True
    live()
    assert_shows(terrain, ground.apply(PAD))
    terrain.root.earthworks_terrain.live = True
    live()
    assert_shows(terrain, ground, atol=0)


def test_a_broken_edit_is_left_out_and_the_others_go_on(scene):
    ground, terrain, edit = scene
    other = ew.Area(box(10, 10, 30, 30, 90))
    terrain.add_edit(other)
    point = edit.curve.data.splines[0].points[1]
    point.co.x = np.nan
    live()
    assert_shows(terrain, ground.apply(other))
    assert "finite" in edit.error
    with pytest.warns(UserWarning, match="'Curve' is left out"):
        terrain.update()
    point.co.x = RING[1][0]
    live()
    assert_shows(terrain, ground.apply([PAD, other]))


def test_bad_input_is_named_and_changes_nothing(scene):
    _, terrain, edit = scene
    before, ring = vertices(terrain.tiles), curve(RING, name="Ring")
    calls = {
        "not a curve": lambda: terrain.add_edit(linked("Empty")),
        "at least three": lambda: terrain.add_edit(curve(RING[:2])),
        "finite": lambda: terrain.add_edit(curve([*RING, (np.inf, 0, 0)])),
        "negative": lambda: terrain.add_edit(ring, blend_width=-1),
        "not an option": lambda: terrain.add_edit(ring, blend=1),
        "not both": lambda: terrain.add_edit(ring, blend_width=1, cut_angle=30),
        "preset must": lambda: terrain.add_edit(ring, preset="moat"),
        "misses": lambda: terrain.add_edit(curve(box(900, 0, 910, 10, 0))),
        "area misses": lambda: terrain.add_edit(ew.Area(box(900, 0, 910, 10, 0))),
        "needs a width|Give a width": lambda: terrain.add_edit(
            PAD, footprint="corridor", blend_width=0
        ),
        "already": lambda: terrain.add_edit(edit.curve),
        "in use": lambda: terrain.add_edit(ring, mask="position"),
        "not an edit": lambda: terrain.remove_edit(ring),
        "whole number": lambda: terrain.move_edit(edit, "top"),
        "one of": lambda: setattr(edit, "mode", "dig"),
        "not a tile": lambda: ew.Terrain.of(ring),
        "A region": lambda: terrain.resample(crop=(5, 5, 0, 0)),
    }
    for cause, call in calls.items():
        with pytest.raises(ew.EarthworksError, match=cause):
            call()
    live()
    assert terrain.edits == [edit]
    assert same_bits(vertices(terrain.tiles), before)


def test_baking_folds_the_edits_in_and_keeps_muted_ones(scene):
    ground, terrain, _ = scene
    other = ew.Area(box(90, 30, 110, 60, 90), blend_width=5.0)
    muted = terrain.add_edit(other, mute=True)
    terrain.bake()
    assert terrain.edits == [muted]
    assert_shows(terrain, ground.apply(PAD))
    np.testing.assert_allclose(terrain.heightfield(graded=False).heights, ground.apply(PAD).heights)
    muted.mute = False
    live()
    assert_shows(terrain, ground.apply(PAD).apply(other))


def test_a_target_from_the_ground_follows_the_edits_below_it(scene):
    ground, terrain, edit = scene
    mean = ew.Area(box(70, 50, 110, 80), target="mean", blend_width=5.0)
    terrain.add_edit(mean)
    live()
    edit.offset = 15
    live()
    assert_shows(terrain, ground.apply([ew.Area(RING, blend_width=10.0, offset=15.0), mean]))
