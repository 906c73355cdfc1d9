"""A click on the ground picks an edit, and a drag moves its points."""

import bpy
import hands
import numpy as np
from hands import on, shown

from support import seams
from support.blender import control_points

ROAD = [(-130, -20), (-50, -45), (30, 10), (120, 0)]


def _drawn(ground, preset, shape, plan):
    points = [{"name": "", "position": on(ground, *each)} for each in plan]
    hands.call(bpy.ops.earthworks.draw, shape=shape, preset=preset, points=points)
    return bpy.context.view_layer.objects.active


def _valley():
    terrain, ground = yield from hands.hills()
    terrain.add_material()
    terrain.add_surfaces()
    hands.area().spaces[0].shading.color_type = "VERTEX"
    lake = _drawn(ground, "LAKE", "CIRCLE", [(60, -95), (90, -95)])
    pad = _drawn(ground, "PAD", "RECTANGLE", [(-70, 60), (-20, 100)])
    road = _drawn(ground, "ROAD", "LINE", ROAD)
    yield from hands.frames(4)
    return terrain, ground, lake, pad, road


def _selected():
    return set(bpy.context.view_layer.objects.selected)


def picking_edits():
    terrain, ground, lake, pad, road = yield from _valley()
    level = terrain.height_at([(-45, 80)])[0]
    hands.call(bpy.ops.mesh.primitive_cube_add, size=14, location=(-55, 85, level + 7))
    house = bpy.context.view_layer.objects.active
    beside_the_line = 75, 12.5, terrain.height_at([(75, 12.5)])[0]
    for place, wanted in [
        (lake.location, lake),
        (beside_the_line, road),
        (beside_the_line, road),
        ((-30, 70, level), pad),
        (house.location, house),
    ]:
        yield from hands.click(place)
        assert _selected() == {wanted}
        assert bpy.context.view_layer.objects.active == wanted
    for wanted in {house, lake}, {house}:
        yield from hands.move(lake.location - 10 * lake.matrix_world.col[0].xyz)
        yield from hands.key("LEFTMOUSE", shift=True)
        assert _selected() == wanted
    yield from hands.click(on(ground, -120, -120))
    assert _selected() <= set(terrain.tiles)
    assert _selected()

    yield from hands.move(beside_the_line)
    yield from hands.key("LEFTMOUSE", alt=True)
    yield from hands.screenshot("listed")
    yield from hands.key("TWO" if bpy.app.version >= (5,) else "THREE")  # its place in the list
    assert _selected() == {terrain.surfaces["roads"]}
    hands.call(bpy.ops.wm.tool_set_by_id, name="builtin.select")
    yield from hands.click(lake.location)
    assert _selected() == {lake}, "with the Tweak tool too"
    yield from hands.move((-30, 70, level))
    yield from hands.key("LEFTMOUSE", shift=True)
    assert _selected() == {lake, pad}


def dragging_points():
    terrain, ground, _, pad, road = yield from _valley()
    before, drawn = shown(terrain, ground), control_points(road)
    yield from hands.move(drawn[1], steps=2)
    yield from hands.screenshot("dots")
    yield from hands.send("LEFTMOUSE", "PRESS")
    yield from hands.move(on(ground, -50, -90), steps=2)
    assert (shown(terrain, ground) != before).any(), "it is live"
    usual = seams.set_pace(frame=0.0)
    x, y = hands.mouse
    for step in range(1, 5):
        hands.window().event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y - 3 * step)
        yield
    assert seams.is_drafting(), "a slow edit is drafted, as in any drag"
    seams.set_pace(**usual)
    yield from hands.key("ESC")
    yield from hands.send("LEFTMOUSE", "RELEASE")
    np.testing.assert_array_equal(shown(terrain, ground), before)

    corner = control_points(pad)[0, :2]
    yield from hands.move(drawn[0], steps=2)
    yield from hands.send("LEFTMOUSE", "PRESS")
    yield from hands.move((*corner + 2, terrain.height_at([corner])[0]), steps=2)
    yield from hands.screenshot("snapped")
    yield from hands.send("LEFTMOUSE", "RELEASE")
    np.testing.assert_allclose(control_points(road)[0, :2], corner, atol=1e-3)
    assert bpy.context.mode == "OBJECT"
    yield from hands.undo()
    np.testing.assert_array_equal(shown(terrain, ground), before)

    road = terrain.edits[-1].curve
    line = np.array(road.matrix_world @ road.to_mesh().vertices[-6].co)
    rise = np.array([0, 0, terrain.height_at([line[:2]])[0] - line[2]])  # up to the finished road
    yield from hands.drag(line + rise, on(ground, 80, 50) + rise, steps=2)
    np.testing.assert_allclose(control_points(road)[3], on(ground, 80, 50), atol=1.5)
    yield from hands.screenshot("added")
    yield from hands.key("LEFTMOUSE", ctrl=True)
    np.testing.assert_allclose(control_points(road), drawn, atol=1e-4)

    width = road.earthworks.width
    yield from hands.until(lambda: seams.guides_of(road))
    yield from hands.frames()
    guides = seams.guides_of(road)
    x, y = hands.on_screen(guides.middle - guides.outward * width / 2)
    way = np.subtract(hands.on_screen(guides.middle - guides.outward * 20), (x, y))
    way = way / np.linalg.norm(way)
    start, end = (np.rint((x, y) + way * far).astype(int) for far in (22, 34))
    yield from hands.drag(start, end, steps=2)
    assert width + 6 < road.earthworks.width < width + 20
    yield from hands.screenshot("wider")


def a_side_road_stays_joined():
    terrain, ground, *_ = yield from _valley()
    side = _drawn(ground, "ROAD", "LINE", [ROAD[2], (40, 70), (70, 130)])
    drawn, before = control_points(side), terrain.heightfield().heights
    yield from hands.click(on(terrain.heightfield(), 75, 12.5))

    def gap():
        main, side = (control_points(edit.curve) for edit in terrain.edits[-2:])
        return np.hypot(*(side[0] - main[2])[:2])

    for end in "ESC", "LEFTMOUSE":
        np.testing.assert_array_equal(control_points(side), drawn)
        np.testing.assert_array_equal(shown(terrain, ground), before)
        yield from hands.move((700, 300))
        yield from hands.key("G")
        yield from hands.key("Y")
        yield from hands.move((700, 240), steps=2)
        assert control_points(side)[0, 1] < drawn[0, 1] - 15 and gap() < 0.1
        yield from hands.key(end)
        yield 0.4
    np.testing.assert_array_equal(control_points(side)[1:], drawn[1:])
    np.testing.assert_array_equal(shown(terrain, ground), terrain.heightfield().heights)
    yield from hands.screenshot("joined")
    yield from hands.undo()
    np.testing.assert_array_equal(shown(terrain, ground), before)
    yield from hands.redo()
    assert gap() < 0.1

    side = terrain.edits[-1].curve
    moved = control_points(side)
    yield from hands.key("D", shift=True)
    yield from hands.move((hands.mouse[0], hands.mouse[1] - 80), steps=3)
    yield from hands.key("LEFTMOUSE")
    np.testing.assert_array_equal(control_points(side), moved, "a duplicate takes nothing along")


def grabbing_a_road():
    terrain, ground, _, _, road = yield from _valley()
    drawn = control_points(road)

    def assert_on_ground(curve):
        points = control_points(curve)
        np.testing.assert_allclose(points[:, 2], ground.height_at(points[:, :2]), atol=0.01)

    for end in "ESC", "LEFTMOUSE":
        np.testing.assert_array_equal(control_points(road), drawn)
        yield from hands.move((700, 300))
        yield from hands.key("G")
        yield from hands.move((720, 360), steps=2)
        assert road.location.z > 60
        assert_on_ground(road)
        yield from hands.screenshot("grabbed")
        yield from hands.key(end)
        yield 0.4
    assert_on_ground(road)
    assert road.location.z < 55
    moved = control_points(road)
    yield from hands.undo()
    np.testing.assert_array_equal(control_points(terrain.edits[-1].curve), drawn)
    yield from hands.redo()
    road = terrain.edits[-1].curve
    np.testing.assert_allclose(control_points(road), moved, atol=1e-3)

    yield from hands.key("TAB")
    yield from hands.click(moved[3])
    yield from hands.key("G")
    yield from hands.move((hands.mouse[0], hands.mouse[1] + 80), steps=2)
    yield from hands.key("LEFTMOUSE")
    yield 0.4
    assert control_points(road)[3, 1] > moved[3, 1] + 10
    assert_on_ground(road)
    yield from hands.undo()
    yield from hands.redo()
    assert_on_ground(terrain.edits[-1].curve)
