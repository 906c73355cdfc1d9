"""From an empty file to a landscape, by the tools alone."""

import bpy
import hands
import numpy as np
from hands import on, shown

import earthworks as ew
from support import seams

FOOT = [(-430, 60), (-210, -50), (10, 60), (40, 320), (-150, 440), (-400, 370)]
CREST = [(40, 300), (190, 330), (310, 240), (420, 270)]
FLOOR = [(-150, -330), (0, -270), (150, -330), (310, -240)]
ROAD = [(-470, -130), (-200, -10), (120, -110), (450, 60)]


def _drawn(terrain, preset, shape, plan):
    ground = terrain.heightfield()
    yield from hands.use_tool(shape=shape, preset=preset, natural=True)
    for point in plan:
        yield from hands.click(on(ground, *point))
    yield from hands.key("RET")


def _guides(curve):
    def current():
        found = seams.guides_of(curve)
        return found if found and found.offset == curve.earthworks.offset else None

    yield from hands.frames()
    yield from hands.until(current)
    return current()


def _pick(terrain, edit):
    hands.call(bpy.ops.wm.tool_set_by_id, name="builtin.select_box")
    terrain.root.earthworks_terrain.picked = terrain.edits.index(edit)
    return (yield from _guides(edit.curve))


def a_landscape_from_nothing():
    seams.set_pace(slice=2.0)  # with no graphics card, a redraw after each short one takes minutes
    hands.empty_scene()
    hands.call(bpy.ops.earthworks.new_terrain, kind="HILLS", size=1024.0, samples="257")
    terrain = ew.Terrain.of(bpy.data.objects["Terrain"])
    ground = terrain.heightfield()
    overlay = hands.area().spaces[0].overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = overlay.show_cursor = False
    yield from hands.look((0, 0, 0), 1750, pitch=20)
    yield from _drawn(terrain, "MOUNTAIN", "POLYGON", FOOT)
    yield from _drawn(terrain, "RIDGE", "LINE", CREST)
    yield from _drawn(terrain, "CANYON", "LINE", FLOOR)
    yield from _drawn(terrain, "ROAD", "LINE", ROAD)
    mountain, ridge, canyon, road = terrain.edits
    assert [edit.seed for edit in terrain.edits] == [1, 2, 3, 4] and road.roughness
    change = shown(terrain, ground) - ground.heights
    assert change.max() > 70 and change.min() < -30

    yield from hands.sidebar()
    yield from hands.look((150, -40, 0), 1600, pitch=48, turn=12)
    for edit, way in (canyon, -1), (ridge, 1), (mountain, 4):
        found, before = (yield from _pick(terrain, edit)), edit.offset
        x, y = hands.on_screen(found.middle)
        yield from hands.drag((x, y + 62), (x, y + 62 + 12 * way), steps=1)
        assert way * (edit.offset - before) > 10
        raised = (yield from _guides(edit.curve)).middle[2] - found.middle[2]
        assert 0.6 < raised / (edit.offset - before) < 1.2

    yield from hands.move((-200, 200, 100))
    start = mountain.curve.location.x
    yield from hands.key("G")
    yield from hands.key("X")
    usual = seams.set_pace(still=60.0)
    hands.mouse[0] += 24
    hands.window().event_simulate("MOUSEMOVE", "NOTHING", x=hands.mouse[0], y=hands.mouse[1])
    yield from hands.until(seams.is_drafting)
    yield from hands.screenshot("draft")
    seams.set_pace(**usual)
    yield from hands.key("LEFTMOUSE")
    assert mountain.curve.location.x > start + 15
    dragged = shown(terrain, ground)
    np.testing.assert_array_equal(dragged, terrain.heightfield().heights)
    yield from _guides(mountain.curve)
    yield from hands.screenshot("dragged")
    yield from hands.undo()
    assert np.abs(shown(terrain, ground) - dragged).max() > 5
    space = hands.area().spaces[0]
    space.overlay.show_overlays = space.show_gizmo = space.show_region_ui = False
    space.shading.light, space.shading.studio_light = "STUDIO", "outdoor.sl"
    space.shading.use_world_space_lighting, space.shading.studiolight_rotate_z = True, 0.8
    yield from hands.look((0, -40, -20), 1350, pitch=55, turn=25)
    yield from hands.screenshot("landscape")


def drawing_a_bank_shape():
    terrain, ground = yield from hands.hills()
    square = [(-30, -30, 75), (30, -30, 75), (30, 30, 75), (-30, 30, 75)]
    edit = terrain.add_edit(ew.Area(square, blend_width=70.0))
    yield from hands.edit_panel()
    yield from _pick(terrain, edit)
    hands.call(bpy.ops.earthworks.set_bank_shape, shape="DRAWN")
    yield from hands.until(lambda: bpy.data.node_groups)
    yield 1.0
    yield from hands.click(hands.in_sidebar(100, 238))  # More Options
    yield 1.0
    for _ in range(3):
        yield from hands.key("PAGE_DOWN")
    hands.call(bpy.ops.ed.undo_push, message="Pad")
    straight = shown(terrain, ground)

    x, y = hands.in_sidebar(127, 92)  # the widget's middle point
    yield from hands.move((x, y), steps=2)
    yield from hands.send("LEFTMOUSE", "PRESS")
    yield from hands.move((x - 50, y + 30), steps=3)
    yield from hands.until(lambda: (straight - shown(terrain, ground)).max() > 5)
    yield from hands.send("LEFTMOUSE", "RELEASE")
    yield from hands.screenshot("widget")
    drawn = ground.apply(ew.Area(square, blend_width=70.0, bank_shape=edit.bank_shape)).heights
    np.testing.assert_allclose(shown(terrain, ground), drawn, atol=1e-3)

    yield from hands.move((500, 200))
    for step, wanted in (hands.undo, straight), (hands.redo, drawn):
        yield from step()
        yield 0.5
        np.testing.assert_allclose(shown(terrain, ground), wanted, atol=1e-3)
    hands.call(bpy.ops.earthworks.remove_edit)
    yield from hands.until(lambda: not bpy.data.node_groups)
