"""New Terrain from the Add menu, and its redo panel."""

import bpy
import hands
import numpy as np

import earthworks as ew


def _redone(**changes):
    """As the redo panel does it."""
    for name, value in changes.items():
        setattr(bpy.context.window_manager.operators[-1], name, value)
    hands.call(bpy.ops.ed.undo_redo)
    yield from hands.frames()


def _assert_framed():
    ground, region, view = hands.terrain().heightfield(), hands.region(), hands.area().spaces[0]
    west, south = ground.origin
    for corner in (west, south), (west, -south), (-west, south), (-west, -south):
        x, y = hands.on_screen(hands.on(ground, *corner))
        assert 0 < x - region.x < region.width and 0 < y - region.y < region.height
    assert view.clip_end > view.region_3d.view_distance - 2 * west
    assert view.region_3d.view_distance < -5 * west


def a_terrain_from_the_add_menu():
    hands.empty_scene()
    hands.call(bpy.ops.ed.undo_push, message="Empty")
    yield from hands.sidebar()
    yield from hands.screenshot("empty")
    region = hands.region()
    yield from hands.move((region.x + region.width // 3, region.y + region.height * 3 // 4))
    yield from hands.key("A", shift=True)
    yield from hands.frames(3)
    for key in "UP_ARROW", "UP_ARROW", "RIGHT_ARROW":
        yield from hands.key(key)
    yield from hands.screenshot("menu")
    for key in "DOWN_ARROW", "RET":
        yield from hands.key(key)
    yield from hands.until(lambda: bpy.context.window_manager.operators[:])
    yield from hands.frames()
    _assert_framed()
    mountains = hands.terrain().heightfield().heights
    np.testing.assert_array_equal(mountains, ew.generate(size=1024, cell_size=2, seed=3).heights)
    assert len(hands.terrain().surfaces) == 4
    yield from hands.key("F9")
    yield from hands.screenshot("mountains")
    yield from hands.key("ESC")

    yield from _redone(kind="HILLS", samples="257", size=300.0)
    _assert_framed()
    wanted = ew.generate(kind="hills", size=300, cell_size=300 / 256, seed=3)
    np.testing.assert_array_equal(hands.terrain().heightfield().heights, wanted.heights)
    yield from _redone(use_height=True, height=12.0, seed=1)
    assert hands.terrain().heightfield().heights.max() == 12
    yield from hands.undo()
    assert "Terrain" not in bpy.data.objects
