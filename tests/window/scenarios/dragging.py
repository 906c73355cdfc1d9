"""Moving an edit by G, by its points in Edit Mode, and by its gizmos."""

import bpy
import gpu
import hands
import numpy as np
from hands import on, shown

import earthworks as ew
from support import seams
from support.blender import control_points

SQUARE = [(-40, -40, 55), (40, -40, 55), (40, 40, 55), (-40, 40, 55)]


def _with_pad():
    terrain, ground = yield from hands.hills()
    edit = terrain.add_edit(ew.Area(SQUARE, blend_width=20.0))
    terrain.update()
    hands.call(bpy.ops.ed.undo_push, message="Pad")
    yield from hands.click((0, -40, 55))
    assert bpy.context.view_layer.objects.active == edit.curve
    return terrain, ground, edit


def _assert_follows(terrain, ground, edit):
    graded = ground.apply(ew.Area(control_points(edit.curve), blend_width=edit.blend_width))
    np.testing.assert_allclose(shown(terrain, ground), graded.heights, atol=1e-3)


def cancelling_a_drag():
    terrain, ground, edit = yield from _with_pad()
    before = shown(terrain, ground)
    yield from hands.key("G")
    yield from hands.move((60, -20, 55), steps=3)
    assert edit.curve.location.x > 30
    _assert_follows(terrain, ground, edit)
    yield from hands.key("ESC")
    np.testing.assert_array_equal(shown(terrain, ground), before)

    yield from hands.click(on(ground, -120, -120))
    tile = bpy.context.view_layer.objects.active
    assert tile in terrain.tiles
    yield from hands.key("G")
    yield from hands.move((0, 0, 50), steps=2)
    yield from hands.key("LEFTMOUSE")
    assert tile.matrix_world.translation.length == 0, "a missed click moves no tile"


def handles_step_aside_for_a_move_and_the_guides_go_along():
    _, _, edit = yield from _with_pad()

    def placed(drawn):
        """Where on the plan a line is being drawn, if it is as wide as an outline."""
        (ends, width), view = drawn, bpy.context.region_data.view_matrix
        matrix = np.array(view.inverted() @ gpu.matrix.get_model_view_matrix())
        return ends @ matrix[:2, :3].T + matrix[:2, 3] if len(ends) and width == 2.0 else None

    with seams.watch("dots drawn") as dots, seams.watch("lines drawn", placed) as lines:
        yield from hands.move((0, -60, 55))
        yield 1.0  # for the guides
        yield from hands.key("G")
        dots.clear()
        yield from hands.move((60, -20, 55), steps=3)
        yield from hands.screenshot("moving")
        assert not dots and edit.curve.location.x > 30
        *_, outline = (line for line in lines if line is not None)
        corners = control_points(edit.curve)[:, :2]
        np.testing.assert_allclose(outline.min(axis=0), corners.min(axis=0), atol=0.5)
        np.testing.assert_allclose(outline.max(axis=0), corners.max(axis=0), atol=0.5)
        yield from hands.key("RET")
        yield from hands.screenshot("moved")
        assert dots


def a_point_and_undo_across_edit_mode():
    terrain, ground, edit = yield from _with_pad()
    before = shown(terrain, ground)
    yield from hands.key("TAB")
    yield from hands.click(SQUARE[2])
    yield from hands.key("G")
    yield from hands.key("X")
    yield from hands.move((110, 40, 55), steps=3)
    assert control_points(edit.curve)[2, 0] > 90
    _assert_follows(terrain, ground, edit)
    yield from hands.key("LEFTMOUSE")
    after = shown(terrain, ground)
    assert (after != before).any()

    yield from hands.undo()
    assert edit.curve.mode == "EDIT"
    np.testing.assert_array_equal(shown(terrain, ground), before)
    yield from hands.redo()
    np.testing.assert_array_equal(shown(terrain, ground), after)
    yield from hands.key("TAB")
    for _ in range(4):
        yield from hands.undo()
        _assert_follows(terrain, ground, edit)
    assert edit.curve.mode == "OBJECT"
    np.testing.assert_array_equal(shown(terrain, ground), before)
    yield from hands.redo(4)
    np.testing.assert_array_equal(shown(terrain, ground), after)


def gizmos_and_duplicating():
    terrain, ground, edit = yield from _with_pad()
    yield from hands.sidebar()
    x, y = hands.on_screen((0, 0, 55))
    yield from hands.screenshot("gizmos")
    yield from hands.drag((x, y + 62), (x, y + 100))
    assert edit.curve.location.z > 65
    assert edit.curve.location.xy.length == 0
    _assert_follows(terrain, ground, edit)
    yield from hands.undo()
    assert edit.curve.location.z == 55

    x, y = hands.on_screen((60, 0, 55))
    yield from hands.drag((x + 32, y), (x + 90, y))
    assert edit.blend_width > 30
    _assert_follows(terrain, ground, edit)

    yield from hands.move((0, -100, 55))
    yield from hands.key("D", shift=True)
    yield from hands.move((-90, -100, 55), steps=2)
    yield from hands.key("LEFTMOUSE")
    settings = terrain.root.earthworks_terrain
    assert len(settings.stack) == 2
    assert settings.stack[settings.active].object == bpy.context.view_layer.objects.active
    assert shown(terrain, ground)[80, 30] == 55
    yield from hands.key("DEL")
    _assert_follows(terrain, ground, edit)
    yield from hands.screenshot("deleted")
