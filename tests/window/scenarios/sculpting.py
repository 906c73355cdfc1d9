"""Sculpting goes into the ground, under the edits, and can be undone."""

import bpy
import hands
import numpy as np
from hands import on, shown

import earthworks as ew

PAD = [(-130, -130, 45), (-90, -130, 45), (-90, -90, 45), (-130, -90, 45)]


def _move_over_and_back(terrain, ground, edit, sculpted):
    """The pad covers the work, which is all there when it leaves."""
    home = edit.curve.location.copy()
    edit.curve.location.xy = 90, 0
    yield from hands.settle()
    assert shown(terrain, ground)[80, 125] == 45
    edit.curve.location = home
    yield from hands.settle()
    np.testing.assert_array_equal(shown(terrain, ground), sculpted)


def _with_pad():
    terrain, ground = yield from hands.hills()
    edit = terrain.add_edit(ew.Area(PAD, blend_width=15.0))
    terrain.update()
    hands.call(bpy.ops.ed.undo_push, message="Pad")
    return terrain, ground, edit, shown(terrain, ground)


def sculpt_ground():
    terrain, ground, edit, before = yield from _with_pad()
    yield from hands.sidebar()
    hands.call(bpy.ops.earthworks.sculpt)
    yield 0.6
    yield from hands.sculpt(on(ground, 60, 0), on(ground, 120, 0))
    yield from hands.screenshot("sculpting")
    hands.call(bpy.ops.object.mode_set, mode="OBJECT")
    yield from hands.until(lambda: not terrain.root.earthworks_terrain.sculpt)
    assert all(tile.visible_get() for tile in terrain.tiles)
    sculpted = shown(terrain, ground)
    assert (sculpted - before)[80, 120:136].min() > 0.05, "on both sides of a border"
    np.testing.assert_array_equal(sculpted[:40], before[:40])
    yield from _move_over_and_back(terrain, ground, edit, sculpted)

    for _ in range(8):
        if (shown(terrain, ground) == before).all() and not terrain.root.earthworks_terrain.sculpt:
            break
        yield from hands.undo()
    np.testing.assert_array_equal(terrain.heightfield().heights, before)


def sculpting_one_tile():
    terrain, ground, edit, before = yield from _with_pad()
    yield from hands.click(on(ground, 20, 20))
    hands.call(bpy.ops.object.mode_set, mode="SCULPT")
    yield from hands.sculpt(on(ground, 50, 0), on(ground, 94, 0))
    hands.call(bpy.ops.object.mode_set, mode="OBJECT")
    yield from hands.frames(4)
    sculpted = shown(terrain, ground)
    assert (sculpted - before).max() > 0.05
    np.testing.assert_array_equal(terrain.heightfield().heights, sculpted)
    yield from _move_over_and_back(terrain, ground, edit, sculpted)

    yield from hands.undo(3)
    assert bpy.context.mode == "OBJECT"
    np.testing.assert_array_equal(shown(terrain, ground), before)
    np.testing.assert_array_equal(terrain.heightfield().heights, before)
    yield from hands.redo(3)
    np.testing.assert_allclose(terrain.heightfield().heights, sculpted, atol=1e-4)
