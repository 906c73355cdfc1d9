"""Getting Started, by the mouse and keyboard alone, from the file that Blender starts with."""

from pathlib import Path

import bpy
import hands
import numpy as np
from hands import on, shown

from support import seams

FOOT = [(-400, 130), (-150, 70), (130, 190), (170, 400), (-130, 480), (-430, 400)]
RIVER = [(90, 160), (60, 50), (-10, -20), (10, -130), (-30, -245)]
SHORE = [(-150, -270), (-50, -215), (40, -245), (20, -330), (-60, -310), (-150, -345)]
ROAD = [(-470, -70), (-200, -70), (0, -85), (150, -130), (400, -160)]
LANE = [(-200, -70), (-190, -135), (-120, -175)]
PADS = [(-165, -130), (-135, -105)], [(-115, -150), (-85, -125)]


def _new_terrain():
    view = hands.region()
    yield from hands.move((view.x + view.width // 3, view.y + view.height * 3 // 4))
    yield from hands.key("A", shift=True)
    for key in "UP_ARROW", "UP_ARROW", "RIGHT_ARROW", "RET":
        yield from hands.key(key)
    yield from hands.until(lambda: bpy.context.window_manager.operators[:])
    yield from hands.until(lambda: hands.region("UI").active_panel_category == "Earthworks")
    yield from hands.screenshot("new")
    space = hands.area().spaces[0]
    depth_step = space.region_3d.view_distance**2 / space.clip_start / 2**24
    assert depth_step < 0.1, "or paving flickers through the ground"


def _draw(preset, plan, picture=None):
    seen = hands.terrain().heightfield()
    places = [on(seen, *point) for point in plan]
    yield from hands.press(f"preset='{preset}'")
    if preset == "PAD":
        yield from hands.drag(*places, steps=1)
        return
    for place in places:
        yield from hands.click(place)
    if picture:
        yield from hands.screenshot(picture)
    if preset != "RIVER":  # which the press of the next button ends
        yield from hands.key("LEFTMOUSE")  # as a double click does


def _bend(terrain, road):
    yield from hands.click(on(terrain.heightfield(), -100, -76))
    assert bpy.context.view_layer.objects.active == road
    point = road.data.splines[0].bezier_points[3]
    yield from hands.drag(
        road.matrix_world @ point.co, on(terrain.heightfield(), 150, -95), steps=1
    )
    assert abs((road.matrix_world @ point.co).y + 95) < 10
    yield from hands.until(lambda: seams.has_figures(road))
    yield from hands.screenshot("picked")


def _render():
    """Return the picture's red, green and blue. Cycles is the quicker with no graphics card."""
    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.render.resolution_percentage = 25
    yield from hands.press("render_view")
    yield from hands.until(lambda: not bpy.app.is_job_running("RENDER"), 300)
    bpy.data.images["Render Result"].save_render(path := str(Path.cwd() / "render.png"))
    return np.reshape(bpy.data.images.load(path).pixels, (-1, 4)).T[:3]


def the_first_ten_minutes():
    seams.set_pace(slice=2.0)  # with no graphics card, a redraw after each short one takes minutes
    yield from _new_terrain()
    ground = hands.terrain().heightfield()
    yield from _draw("MOUNTAIN", FOOT, "mountain")
    yield from _draw("RIVER", RIVER)
    yield from _draw("LAKE", SHORE)
    yield from _draw("ROAD", ROAD)
    yield from _draw("ROAD", LANE, "road")
    yield from hands.move((400, 300))
    for _ in range(4):
        yield from hands.send("WHEELUPMOUSE", "PRESS")
    for corners in PADS:
        yield from _draw("PAD", corners)

    terrain = hands.terrain()
    edits = {edit.curve.name: edit for edit in terrain.edits}
    assert {*edits} == {"Mountain", "River", "Lake", "Road", "Road.001", "Pad", "Pad.001"}
    assert not [note for edit in edits.values() for note in edit.notes]
    yield from _bend(terrain, edits["Road"].curve)

    done = shown(terrain, ground)
    assert (done - ground.heights).max() > 80
    roads, water = terrain.surfaces["roads"], terrain.surfaces["water"]

    def top(surface, x, y):
        hit, place, *_ = surface.ray_cast((x, y, 500), (0, 0, -1))
        assert hit
        return place.z

    river = edits["River"].alignment
    course = river.at(np.arange(0, river.length))
    x, y, _ = course[np.abs(course[:, 1] + 85).argmin()]
    assert top(roads, x, y) > top(water, x, y) + 2, "a bridge"
    assert abs(top(roads, -200, -70) - top(roads, -200, -77)) < 0.5, "a junction"
    yield from hands.move((400, 300))
    yield from hands.undo(2)
    assert (shown(hands.terrain(), ground) != done).any()
    yield from hands.redo(2)
    np.testing.assert_array_equal(shown(hands.terrain(), ground), done)

    yield from hands.key("NUMPAD_2")
    red, green, blue = yield from _render()
    assert (green > blue).mean() > 0.5 and (blue > green).mean() > 0.05, "grass, sky and water"
    assert 0.2 < red.mean() < 0.6
    bpy.ops.wm.save_as_mainfile(filepath="valley.blend", copy=True)  # for the manual's picture
