"""Undo and redo across whatever changes a terrain as a whole."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from earthworks.scene import evaluation, reshaping, sculpting
from support import box
from support.blender import (
    assert_shows,
    curve,
    live,
    mode,
    push_undo,
    raise_around,
    select,
    terrain_of,
)

RING = box(30, 30, 60, 54, 130)


def sculpt(terrain):
    raise_around(sculpting.begin(terrain.root, []), (45, 42), 9, 5)
    sculpting.finish(terrain.root)


def apply_transforms(terrain):
    select(*terrain.tiles, terrain.root)
    with evaluation.undisturbed():
        bpy.ops.object.transform_apply()


def set_budget(terrain):
    terrain.root.earthworks_terrain.vertex_budget = 1_000_000


CHANGES = {
    "bake": lambda terrain: terrain.bake(),
    "resample": lambda terrain: terrain.resample(cell_size=1.5, crop=(12, 12, 96, 90)),
    "resize": lambda terrain: reshaping.resize(terrain.root, (200, 100), (0, 40)),
    "sculpt": sculpt,
    "apply": apply_transforms,
    "budget": set_budget,
}


def state_of(terrain):
    return terrain.heightfield(graded=False), terrain.heightfield()


def assert_state(terrain, state):
    live()
    assert_shows(terrain, state[1])
    for now, wanted in zip(state_of(terrain), state, strict=True):
        np.testing.assert_allclose(now.heights, wanted.heights, atol=1e-3)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("kind", ["created", "adopted", "levels"])
def test_a_change_can_be_undone_and_redone(kind, change):
    _, terrain = terrain_of(kind)
    terrain.root.scale.z = 1.25
    terrain.add_edit(curve(RING), blend_width=9.0)
    select(*terrain.tiles, terrain.root)
    before = state_of(terrain)
    push_undo()
    CHANGES[change](terrain)
    push_undo()
    after = state_of(terrain)
    for _ in range(2):
        bpy.ops.ed.undo()
        assert_state(terrain, before)
        bpy.ops.ed.redo()
        assert_state(terrain, after)


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_making_and_deleting_a_terrain_can_be_undone(kind):
    push_undo()
    ground, terrain = terrain_of(kind)
    terrain.add_edit(ew.Area(RING))
    push_undo()
    terrain.delete()
    push_undo()
    bpy.ops.ed.undo()
    assert_shows(terrain, ground.apply(ew.Area(RING)))
    bpy.ops.ed.undo()
    assert not bpy.data.objects
    bpy.ops.ed.redo()
    assert_shows(terrain, ground.apply(ew.Area(RING)))


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_undo_in_a_curves_edit_mode_and_out_of_it(kind):
    ground, terrain = terrain_of(kind)
    edit = terrain.add_edit(curve(RING), blend_width=9.0)
    select(edit.curve)
    push_undo()
    mode(edit.curve, "EDIT")
    push_undo()
    for x in 20, 10:
        edit.curve.data.splines[0].points[0].co.x = x
        live()
        push_undo()
    for x in 20, 30, 30:
        bpy.ops.ed.undo()
        live()
        assert_shows(terrain, ground.apply(ew.Area([(x, 30, 130), *RING[1:]], blend_width=9.0)))
    assert bpy.context.mode == "OBJECT"
