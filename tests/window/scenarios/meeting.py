"""The pen snaps to roads and pads, and the overlay marks what a note speaks of."""

from pathlib import Path

import bpy
import hands
import numpy as np
from hands import on

from support import seams
from support.blender import control_points


def _line(ground, *places):
    """Go on with the road that is being drawn, or else start one."""
    if not hands.is_busy():
        yield from hands.use_tool(shape="LINE", preset="ROAD")
    for place in places:
        yield from hands.click(place if len(place) == 3 else on(ground, *place))
    yield from hands.key("RET")


def _beside(terrain, x, y, pixels=(0, 7)):
    """The pixel a little off where the terrain is seen at a place."""
    seen = hands.on_screen(_point(terrain, x, y))
    return seen[0] + pixels[0], seen[1] + pixels[1]


def _point(terrain, x, y):
    return x, y, float(terrain.height_at([(x, y)])[0])


def _red_pixels(name):
    """How many pixels of a screenshot have the marks' colour."""
    data = Path(f"{name}.xwd").read_bytes()
    header = np.frombuffer(data, ">u4", count=25)
    blue, green, red, _ = np.frombuffer(data[-int(header[5] * header[12]) :], "u1").reshape(-1, 4).T
    return int(((red > 240) & (green < 40) & (blue < 40)).sum())


def snapping():
    terrain, ground = yield from hands.hills()
    yield from hands.sidebar()
    yield from _line(ground, (-130, -40), (60, -40))
    (main,) = terrain.edits
    start, end = control_points(main.curve)[:, :2]

    def off_main(point):
        (a, b), (c, d) = end - start, point[:2] - start
        return abs(a * d - b * c) / np.hypot(a, b)

    yield from hands.use_tool(shape="LINE", preset="ROAD")
    yield from hands.move(_beside(terrain, -40, -40))
    assert not seams.snap_cue().corner, "the cue shows before the first click"
    yield from hands.screenshot("on_a_road")
    yield from hands.key("LEFTMOUSE")
    yield from hands.move(_beside(terrain, *end, (5, 5)))
    assert seams.snap_cue().corner
    yield from hands.screenshot("on_an_end")
    yield from _line(ground, (-30, 90))
    assert off_main(control_points(terrain.edits[1].curve)[0]) < 0.01
    assert seams.snap_cue() is None

    yield from hands.use_tool(shape="LINE", preset="ROAD")
    yield from hands.move(_beside(terrain, -100, -40))
    yield from hands.key("LEFTMOUSE", ctrl=True)
    yield from _line(ground, (-110, 60))
    assert off_main(control_points(terrain.edits[2].curve)[0]) > 1, "Ctrl turns it off"

    yield from hands.use_tool(shape="LINE", preset="ROAD")
    yield from hands.drag(on(ground, 20, -120), _beside(terrain, 20, -40, (0, -6)), steps=6)
    stroke = control_points(terrain.edits[3].curve)
    assert off_main(stroke[-1]) < 0.01 < off_main(stroke[-2])

    yield from hands.use_tool(shape="RECTANGLE", preset="PAD")
    yield from hands.drag(on(ground, 62, -65), on(ground, 110, -15))
    pad = bpy.context.view_layer.objects.active
    assert [edit.curve for edit in terrain.edits[:2]] == [pad, main.curve]
    yield from hands.use_tool(shape="LINE", preset="RIVER")
    yield from hands.click(on(ground, -70, 100))
    yield from hands.click(on(ground, -70, -120))
    assert terrain.edits[1].surface == "water", "it is below the roads while it is drawn"
    yield from hands.key("ESC")
    assert [edit.surface for edit in terrain.edits] == ["ground", *["road"] * 4]
    assert terrain.edits[terrain.root.earthworks_terrain.active].curve == pad
    yield from hands.screenshot("level")


def junctions():
    terrain, ground = yield from hands.hills()
    yield from hands.sidebar()
    yield from hands.use_tool(shape="RECTANGLE", preset="PAD")
    yield from hands.drag(on(ground, 35, -25), on(ground, 80, 15))
    (pad,) = terrain.edits
    south = control_points(pad.curve)[:, 1].min()
    yield from hands.use_tool(shape="LINE", preset="ROAD")
    yield from hands.move(_beside(terrain, 58, south, (0, -5)))
    assert not seams.snap_cue().corner
    yield from hands.screenshot("on_a_pad")
    yield from hands.key("LEFTMOUSE")
    yield from _line(ground, (58, -75))
    drive = terrain.edits[1]
    start, end = control_points(drive.curve)[:, :2]
    assert abs(start[1] - south) < 0.01

    yield from _line(ground, (-120, -70), _point(terrain, *end), (130, -80))
    assert terrain.edits[2] == drive, "the road that it ends on goes below it"
    assert any("climbs at" in note for note in drive.notes)
    with bpy.context.temp_override(window=hands.window()):
        terrain.root.earthworks_terrain.picked = 2
    yield from hands.look((58, -50, 35), 170)
    yield from hands.screenshot("marked")
    assert _red_pixels("marked") > 500
    drive.max_grade = None
    yield from hands.screenshot("unmarked")
    assert not any("climbs at" in note for note in drive.notes)
    assert _red_pixels("unmarked") < 50  # Blender has a few of its own
