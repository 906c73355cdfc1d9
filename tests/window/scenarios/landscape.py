"""From an empty file to a landscape, by the tools alone."""

import bpy
import hands
import numpy as np
from bl_ext.user_default.earthworks.scene.data import shape_widget
from bl_ext.user_default.earthworks.scene.update import guides
from hands import ew, on, shown, state

FOOT = [(-430, 60), (-210, -50), (10, 60), (40, 320), (-150, 440), (-400, 370)]
CREST = [(40, 300), (190, 330), (310, 240), (420, 270)]
FLOOR = [(-330, -330), (-100, -250), (120, -330), (380, -220)]
ROAD = [(-470, -120), (-200, -20), (40, -30), (230, 90), (470, 40)]


def _drawn(terrain, preset, shape, plan):
    ground = terrain.heightfield()
    yield from hands.use_tool(shape=shape, preset=preset)
    for point in plan:
        yield from hands.click(on(ground, *point))
    yield from hands.key("RET")


def _guides(terrain, curve):
    evaluation = state.evaluation_of(terrain.root)
    yield from hands.until(lambda: guides.known(evaluation, curve))
    yield from hands.frames()
    return guides.known(evaluation, curve)


def _pick(terrain, edit):
    hands.call(bpy.ops.wm.tool_set_by_id, name="builtin.select_box")
    terrain.root.earthworks_terrain.picked = terrain.edits.index(edit)
    return (yield from _guides(terrain, edit.curve))


def a_landscape_from_nothing():
    hands.empty_scene()
    hands.call(bpy.ops.earthworks.new_terrain, kind="HILLS", size=1024.0, samples="513")
    terrain = ew.Terrain.of(bpy.data.objects["Terrain"])
    ground = terrain.heightfield()
    yield from hands.look((0, 0, 0), 1750, pitch=20)
    yield from _drawn(terrain, "MOUNTAIN", "POLYGON", FOOT)
    yield from _drawn(terrain, "RIDGE", "LINE", CREST)
    yield from _drawn(terrain, "CANYON", "LINE", FLOOR)
    yield from _drawn(terrain, "ROAD", "LINE", ROAD)
    mountain, ridge, canyon, road = terrain.edits
    assert [edit.seed for edit in terrain.edits] == [1, 2, 3, 4] and road.roughness
    change = shown(terrain, ground) - ground.heights
    assert change.max() > 70 and change.min() < -50

    yield from hands.sidebar()
    yield from hands.look((110, -20, 0), 1500, pitch=56, turn=12)
    for edit in canyon, ridge, mountain:
        found, before = (yield from _pick(terrain, edit)), edit.offset
        yield from hands.screenshot(edit.curve.name)
        x, y = hands.on_screen(found.middle)
        yield from hands.drag((x, y + 62), (x, y + 78), steps=2)
        assert edit.offset > before + 10
        raised = (yield from _guides(terrain, edit.curve)).middle[2] - found.middle[2]
        assert raised > 0.6 * (edit.offset - before)

    yield from hands.move((-200, 200, 100))
    yield from hands.key("G")
    yield from hands.key("X")
    for _ in range(3):
        hands.mouse[0] += 8
        hands.window().event_simulate("MOUSEMOVE", "NOTHING", x=hands.mouse[0], y=hands.mouse[1])
        yield from hands.frames(1)
    yield from hands.key("LEFTMOUSE")
    dragged = shown(terrain, ground)
    np.testing.assert_array_equal(dragged, terrain.heightfield().heights)
    yield from _guides(terrain, mountain.curve)
    yield from hands.screenshot("landscape")
    yield from hands.undo()
    assert np.abs(shown(terrain, ground) - dragged).max() > 5


def drawing_a_bank_shape():
    terrain, _ = yield from hands.hills()
    square = [(-30, -30, 75), (30, -30, 75), (30, 30, 75), (-30, 30, 75)]
    edit = terrain.add_edit(ew.Area(square, blend_width=70.0))
    yield from hands.sidebar()
    yield from _pick(terrain, edit)
    hands.call(bpy.ops.earthworks.set_bank_shape, shape="DRAWN")
    yield from hands.until(lambda: shape_widget.node_of(edit.curve))
    side = hands.region("UI")
    yield from hands.move((side.x + 20, side.y + side.height // 2))
    for _ in range(3):
        yield from hands.key("PAGE_DOWN")
    yield from hands.screenshot("widget")
