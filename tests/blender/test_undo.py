"""Undo and redo across whatever changes a terrain as a whole."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, seams
from support.blender import (
    assert_shows,
    curve,
    live,
    mode,
    push_idle_steps,
    push_undo,
    raise_around,
    select,
    terrain_of,
)
from support.operators import ops, sculpting

RING = box(30, 30, 60, 54, 130)


def sculpt(terrain):
    with sculpting(terrain) as obj:
        raise_around(obj, (45, 42), 9, 5)


def apply_transforms(terrain):
    select(*terrain.tiles, terrain.root)
    with seams.paused():
        bpy.ops.object.transform_apply()


def set_budget(terrain, budget):
    terrain.root.earthworks_terrain.vertex_budget = budget


CHANGES = {
    "bake": lambda terrain: terrain.bake(),
    "resample": lambda terrain: terrain.resample(cell_size=1.5, crop=(12, 12, 96, 90)),
    "resize": lambda _: ops.resize(size=(200, 100), lowest=0, highest=40),
    "sculpt": sculpt,
    "apply": apply_transforms,
    "larger budget": lambda terrain: set_budget(terrain, 1_000_000),
    "more tiles": lambda terrain: set_budget(terrain, 20_000),
}


def state_of(terrain):
    return terrain.heightfield(graded=False), terrain.heightfield()


def assert_state(terrain, state):
    live()
    assert_shows(terrain, state[1])
    assert all(obj.visible_get() for obj in terrain.tiles)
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
    push_idle_steps()
    CHANGES[change](terrain)
    push_undo()
    after = state_of(terrain)
    for _ in range(2):
        bpy.ops.ed.undo()
        assert_state(terrain, before)
        bpy.ops.ed.redo()
        assert_state(terrain, after)


@pytest.mark.parametrize("linked", [False, True])
def test_hand_work_on_a_duplicate_can_be_undone(linked):
    ground, terrain = terrain_of("created")
    select(*terrain.tiles, terrain.root)
    push_undo()
    with seams.paused():
        bpy.ops.object.duplicate(linked=linked)
    push_undo()
    push_idle_steps()
    copy = ew.Terrain.of(bpy.context.object)
    raise_around(copy.tiles[0], (9, 9), 0.1, 5)
    push_undo()
    worked = state_of(copy)
    bpy.ops.ed.undo()
    for each in copy, terrain:
        assert_state(each, (ground, ground))
    bpy.ops.ed.redo()
    assert_state(copy, worked)
    for _ in range(4):
        bpy.ops.ed.undo()
    assert len(bpy.data.palettes) == 1
    assert_state(terrain, (ground, ground))


def test_duplicating_a_curve_can_be_undone_and_keeps_its_place_in_the_stack():
    ground, terrain = terrain_of("created")
    first = terrain.add_edit(curve(RING))
    select(first.curve)
    push_idle_steps()
    handlers = bpy.app.handlers.depsgraph_update_post
    kept, handlers[:] = handlers[:], []  # the interface records the step before any handler runs
    try:
        bpy.ops.object.duplicate()
        bpy.context.object.location.z = 5
        push_undo()
    finally:
        handlers[:] = kept
    live()
    bpy.ops.ed.undo()
    assert [m.object for m in terrain.root.earthworks_terrain.stack if m.object] == [first.curve]
    assert_shows(terrain, ground.apply(ew.Area(RING, blend_width=first.blend_width)))
    bpy.ops.ed.redo()
    terrain.add_edit(ew.Area(RING))
    edits = terrain.edits
    assert len(edits) == 3
    push_idle_steps()
    push_idle_steps()
    bpy.ops.ed.undo()
    assert terrain.edits == edits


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
