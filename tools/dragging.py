"""A scenario that `pictures.py` plays in the window: a road is dragged, and its earth coloured."""

import bpy
import hands
import numpy as np
from hands import ew, on

from support import seams

FRAMES = 16
#: Each edit's preset and points, in the order of drawing.
EDITS = [
    ("LAKE", [(-95, -75), (-45, -60), (-15, -90), (-45, -125), (-100, -115)]),
    ("RIVER", [(-60, 190), (-85, 110), (-55, 40), (-75, -20), (-60, -80)]),
    ("ROAD", [(-200, 10), (-70, 5), (40, 10), (200, -10)]),
    ("ROAD", [(130, 190), (95, 90), (105, -40), (60, -190)]),
]


def drag_a_road():
    seams.set_pace(slice=2.0)  # with no graphics card, a redraw after each short one takes minutes
    hands.empty_scene()
    sizes = {"size": 400, "cell_size": 2.0, "height": 36, "seed": 2, "kind": "HILLS"}
    hands.call(bpy.ops.earthworks.new_terrain, **sizes)
    terrain = ew.Terrain.of(bpy.context.object)
    ground = terrain.heightfield()
    for preset, plan in EDITS:
        points = [{"name": "", "position": on(ground, *point)} for point in plan]
        hands.call(
            bpy.ops.earthworks.draw, preset=preset, shape="AUTO", points=points, natural=True
        )
    view = hands.area().spaces[0]
    view.show_region_ui = view.overlay.show_cursor = view.overlay.show_floor = False
    view.overlay.show_axis_x = view.overlay.show_axis_y = False
    yield from hands.look(on(ground, 20, -10), 250, pitch=50)
    yield from hands.click(on(terrain.heightfield(), -10, 8))
    road = bpy.context.view_layer.objects.active
    yield from hands.move(road.matrix_world @ road.data.splines[0].bezier_points[2].co, steps=2)
    yield from hands.send("LEFTMOUSE", "PRESS")
    for frame, turn in enumerate(np.linspace(0, 2 * np.pi, FRAMES + 1)[1:]):
        yield from hands.move(on(ground, 25 + 15 * np.cos(turn), 10 + 45 * np.sin(turn)))
        yield from hands.screenshot(f"drag{frame:02}")
    yield from hands.send("LEFTMOUSE", "RELEASE")

    terrain.root.earthworks_terrain.show_cut_fill = True
    yield from hands.sidebar()
    yield from hands.look(on(ground, 65, 0), 260, pitch=48)
    yield from hands.move((40, 120))
    yield 3.0  # the volumes follow once the hand is still
    yield from hands.screenshot("cut-and-fill")
