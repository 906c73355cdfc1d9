"""A small rally stage, built with the mouse alone."""

import bpy
import hands
import numpy as np
from hands import on

import earthworks as ew
from support import seams
from support.blender import control_points

#: Across a gorge, through a spur and round a hairpin. The last three are drawn afterwards.
STAGE = [
    (-190, -90),
    (-120, -90),
    (-40, -90),
    (20, -90),
    (110, -90),
    (165, -50),
    (110, -10),
    (20, 10),
]
TRACK = [(-155, -90), (-160, -20), (-180, 60)]
FLYOVER = [(150, 130), (85, 45), (25, -30), (-40, -50)]


def _land():
    hands.empty_scene()
    y, x = np.indices((76, 111)) * 4.0 - np.reshape([150, 220], (2, 1, 1))
    gorge, spur = (
        np.exp(-(((x + 80) / 18) ** 2)),
        np.exp(-(((x - 65) / 22) ** 2) - ((y + 100) / 30) ** 2),
    )
    ground = ew.Heightfield(40 + 0.03 * y - 25 * gorge + 30 * spur, 4.0, (-220, -150))
    terrain = ew.Terrain.create(ground)
    hands.call(bpy.ops.ed.undo_push, message="Land")
    yield from hands.look((0, -20, 35), 480)
    return terrain, ground


def _draw(places, **settings):
    yield from hands.use_tool(preset="ROAD", **settings)
    for place in places:
        yield from hands.click(place)
    yield from hands.key("RET")
    yield from hands.frames()
    return bpy.context.view_layer.objects.active


def _choose_from_menu(place, entry):
    yield from hands.click(place, "RIGHTMOUSE")
    yield from hands.key(entry)


def _pull(start, by):
    yield from hands.drag(start, np.add(start, by), steps=2)


def building_a_stage():
    terrain, ground = yield from _land()
    road = yield from _draw([on(ground, *each) for each in STAGE[:5]])
    end = seams.dot_places(road)[-1]
    yield from _draw([end, *(on(ground, *each) for each in STAGE[5:])])
    assert len(terrain.edits) == 1 and len(control_points(road)) == len(STAGE)
    yield from hands.undo()
    assert len(control_points(terrain.edits[0].curve)) == 5, "drawing on is one step"
    yield from hands.redo()
    stage, road = terrain.edits[0], terrain.edits[0].curve

    yield from _choose_from_menu(seams.dot_places(road)[1], "ONE")  # Make Bridge
    yield from _choose_from_menu(seams.dot_places(road)[3], "TWO")  # Make Tunnel
    assert [each.kind for each in seams.edits_of(road)[0].structures] == ["bridge", "tunnel"]

    crest = seams.dot_places(road)[6]
    yield from hands.click(crest)
    yield from _pull(np.add(hands.on_screen(crest), (0, 35)), (0, 8))
    (held,) = seams.long_section(road).held
    assert 2 < held[1] - crest[2] < 10 and abs(stage.alignment.at([held[0]])[0, 2] - held[1]) < 0.05

    bend = seams.dot_places(road)[5]  # where the road heads north, so its left is the view's
    yield from hands.click(bend)
    yield from _pull(np.add(hands.on_screen(bend), (-24, 22)), (0, -30))
    yield from _pull(np.add(hands.on_screen(bend), (42, 0)), (4, 0))
    point = road.data.splines[0].bezier_points[5]
    assert -8 < np.degrees(point.tilt) < -3 and 1.2 < point.radius < 2, (point.tilt, point.radius)
    yield from hands.click(bend, "RIGHTMOUSE")
    yield from hands.screenshot("menu")
    yield from hands.key("ESC")

    yield from _draw([on(ground, *each) for each in TRACK], road_type="TRACK")
    yield from _draw([on(ground, *each) for each in FLYOVER], road_type="PLAIN")
    _, track, flyover = terrain.edits
    yield from _choose_from_menu(seams.dot_places(flyover.curve)[1], "ONE")
    assert track.road_type == "track" and track.alignment.junctions
    below, above = stage.alignment.points, flyover.alignment.points
    misses = np.linalg.norm(below[:, None, :2] - above[:, :2], axis=2)
    under, over = np.unravel_index(misses.argmin(), misses.shape)
    assert above[over, 2] - below[under, 2] > 5.3
    yield from hands.sidebar()
    yield from hands.screenshot("stage")


def lifting_a_point_in_edit_mode():
    _, ground = yield from _land()
    road = yield from _draw([on(ground, *each) for each in STAGE[:3]])
    shown = seams.dot_places(road)[1]

    def grab(axis, end):
        yield from hands.key("G")
        if axis:
            yield from hands.key(axis)
        yield from hands.move(np.add(hands.mouse, (2, 10)), steps=2)
        yield from hands.key(end)
        yield 0.4
        spots = seams.edits_of(road)[0].spot_heights
        return [] if spots is None else spots[~np.isnan(spots)].tolist()

    yield from hands.key("TAB")
    yield from hands.click(control_points(road)[1])
    assert (yield from grab("Z", "ESC")) == []
    (height,) = yield from grab("Z", "LEFTMOUSE")
    assert 2 < height - shown[2] < 12
    yield from hands.key("TAB")
    (kept,) = yield from grab(None, "LEFTMOUSE")
    assert abs(kept - height) < 1e-3, "a free grab of the whole road keeps its held heights"
