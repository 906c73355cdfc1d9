"""The pen: each shape, taking a point back, and Esc."""

import bpy
import hands
import numpy as np
from hands import on, shown

import earthworks as ew
from support.blender import control_points

CORNERS = [(-60, -40), (30, -55), (55, 30), (-40, 45)]


def clicking_an_area():
    terrain, ground = yield from hands.hills()
    yield from hands.sidebar()
    yield from hands.use_tool(shape="POLYGON", natural=False)
    for corner in [*CORNERS[:3], (90, 90)]:
        yield from hands.click(on(ground, *corner))
    assert (shown(terrain, ground) != ground.heights).sum() > 1000, "it changes while drawn"
    yield from hands.key("BACK_SPACE")

    view = hands.region().data
    distance = view.view_distance
    yield from hands.send("WHEELUPMOUSE", "PRESS")
    assert view.view_distance < distance, "navigation works meanwhile"
    yield from hands.click(on(ground, *CORNERS[3]))
    yield from hands.screenshot("drawing")
    yield from hands.click(on(ground, *CORNERS[0]))

    (edit,) = terrain.edits
    points = control_points(edit.curve)
    assert bpy.context.view_layer.objects.active == edit.curve
    np.testing.assert_allclose(points[:, :2], CORNERS, atol=1.5)
    mean = ground.apply(ew.Area(points[:, :2], target="mean")).height_at([(0, 0)])[0]
    np.testing.assert_allclose(points[:, 2], mean, atol=0.3)
    graded = ground.apply(ew.Area(points, blend_width=edit.blend_width)).heights
    np.testing.assert_allclose(shown(terrain, ground), graded, atol=1e-3)
    yield from hands.screenshot("drawn")

    yield from hands.undo()
    assert not bpy.data.curves
    np.testing.assert_array_equal(shown(terrain, ground), ground.heights)
    yield from hands.redo()
    np.testing.assert_allclose(shown(terrain, ground), graded, atol=1e-3)


def escaping():
    terrain, ground = yield from hands.hills()
    objects = len(bpy.data.objects)
    yield from hands.use_tool(shape="POLYGON")
    for corner in CORNERS:
        yield from hands.click(on(ground, *corner))
    assert len(bpy.data.objects) == objects + 1
    yield from hands.key("ESC")
    assert len(bpy.data.objects) == objects
    assert not bpy.data.curves
    assert not terrain.root.earthworks_terrain.stack
    np.testing.assert_array_equal(shown(terrain, ground), ground.heights)


def every_shape():
    terrain, ground = yield from hands.hills()
    yield from hands.sidebar()
    yield from hands.use_tool(shape="RECTANGLE", preset="PAD")
    yield from hands.drag(on(ground, -120, -110), on(ground, -60, -70))
    yield from hands.use_tool(shape="CIRCLE", preset="LAKE")
    yield from hands.drag(on(ground, 70, -80), on(ground, 105, -80))
    yield from hands.use_tool(shape="POLYGON", preset="PLAIN")
    turn = np.linspace(0, 5.5, 6)
    ring = zip(-80 + 35 * np.cos(turn), 90 + 35 * np.sin(turn), strict=True)
    yield from hands.drag(*(on(ground, *point) for point in ring), steps=2)
    yield from hands.use_tool(shape="LINE", preset="ROAD")
    for point in [(-140, 0), (-40, -20), (40, 20), (130, 90)]:
        yield from hands.click(on(ground, *point))
    yield from hands.key("RET")
    terrain.root.earthworks_terrain.show_cut_fill = True
    yield 2.0
    yield from hands.screenshot("shapes")

    pad, lake, freehand, road = terrain.edits
    corners = control_points(pad.curve)[:, :2]
    np.testing.assert_allclose([corners.min(0), corners.max(0)], [(-120, -110), (-60, -70)], atol=2)
    np.testing.assert_allclose(lake.curve.dimensions[:2], 70, atol=4)
    assert terrain.height_at([(70, -80)])[0] < lake.curve.location.z - 0.9 * lake.depth
    assert len(control_points(freehand.curve)) > 6
    assert road.target == "follow"
    assert 0 < road.steepest_grade < 0.1201
