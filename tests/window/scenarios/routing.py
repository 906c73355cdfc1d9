"""Find Route by its dialog, its redo panel and Esc."""

import bpy
import hands
import numpy as np

import earthworks as ew


def a_drawn_line_becomes_a_route():
    terrain, ground = yield from hands.hills()
    yield from hands.use_tool(shape="LINE", preset="ROAD")
    for place in (-130, -130), (120, 130):
        yield from hands.click(hands.on(ground, *place))
    yield from hands.key("RET")
    yield from hands.sidebar()
    rough = hands.shown(terrain, ground)

    hands.call(bpy.ops.earthworks.find_route, "INVOKE_DEFAULT", max_grade=0.06)
    yield from hands.screenshot("dialog")
    yield from hands.key("RET")
    yield from hands.until(lambda: not hands.is_busy())
    yield from hands.screenshot("route")
    assert [edit.mute for edit in terrain.edits] == [True, False]
    assert terrain.edits[1].steepest_grade <= 0.06

    bpy.context.window_manager.operators[-1].max_grade = 0.1  # as the redo panel does
    hands.call(bpy.ops.ed.undo_redo)
    terrain = ew.Terrain.of(bpy.data.objects["Route"])
    assert len(terrain.edits) == 2 and 0.06 < terrain.edits[1].steepest_grade <= 0.1

    yield from hands.undo()
    terrain = ew.Terrain.of(bpy.data.objects["Road"])
    assert [edit.mute for edit in terrain.edits] == [False]
    np.testing.assert_array_equal(hands.shown(terrain, ground), rough)

    hands.call(bpy.ops.earthworks.find_route, "INVOKE_DEFAULT", max_grade=0.005)
    yield from hands.frames(3)
    yield from hands.key("RET")
    assert hands.is_busy()
    yield from hands.screenshot("progress")
    yield from hands.key("ESC")
    assert not hands.is_busy() and "Route" not in bpy.data.objects and not terrain.edits[0].mute
