"""An edit too large to follow the hand exactly shows as a draft, which nothing else ever sees."""

import bpy
import hands
import numpy as np

import earthworks as ew
from support import seams
from support.blender import control_points


def _hurry(kind, value, by=(0, 0), **keys):
    """Send an event, and do not wait for the exact ground."""
    hands.mouse[:] = np.add(hands.mouse, by).tolist()
    hands.window().event_simulate(kind, value, x=hands.mouse[0], y=hands.mouse[1], **keys)
    yield from hands.frames()


def _bounds(terrain):
    depsgraph = bpy.context.view_layer.depsgraph
    return [
        each for each in terrain.tiles if each.evaluated_get(depsgraph).display_type == "BOUNDS"
    ]


def drafts():
    # However fast the machine, no step fits a frame, and the hand is never still for long enough.
    seams.set_pace(frame=0.0, still=np.inf)
    terrain, ground = yield from hands.hills()
    ring = [(-90, -70), (-20, -70), (-20, -10), (-90, -10)]
    options = {"height": 62.0, "cut_angle": 45.0, "fill_angle": 33.0}
    curve = terrain.add_edit(ew.Area(ring, **options)).curve
    terrain.update()
    terrain.root.earthworks_terrain.picked = 0
    hands.call(bpy.ops.ed.undo_push, message="Pad")
    before = hands.shown(terrain, ground)

    def assert_exact():
        wanted = ground.apply(ew.Area(control_points(terrain.edits[0].curve), **options)).heights
        assert not seams.is_drafting() and not _bounds(terrain)
        np.testing.assert_allclose(hands.shown(terrain, ground), wanted, atol=1e-3)

    def grab(end):
        last = hands.shown(terrain, ground)
        yield from _hurry("G", "PRESS")
        yield from _hurry("G", "RELEASE")
        for _ in range(2):
            yield from _hurry("MOUSEMOVE", "NOTHING", (25, 8))
        assert _bounds(terrain) and np.array_equal(hands.shown(terrain, ground), last)
        assert {each.display_type for each in terrain.tiles} == {"TEXTURED"}
        if end:
            yield from _hurry(end, "PRESS")
            yield from _hurry(end, "RELEASE")
            assert seams.is_drafting()

    yield from grab(None)
    x, y, z = seams.draft_vertices(terrain).T + np.reshape([*ground.origin, 0], (3, 1))
    wanted = ground.apply(ew.Area(control_points(curve), **options)).height_at(np.c_[x, y])
    assert np.abs(z - wanted).mean() < 0.05 < np.abs(z - ground.height_at(np.c_[x, y])).mean()
    yield from hands.screenshot("draft")

    seams.set_pace(still=0.1)  # a pause in the middle of the drag
    yield from hands.until(lambda: not seams.is_drafting())
    assert_exact()
    yield from hands.screenshot("exact")
    yield from hands.move((hands.mouse[0] + 9, hands.mouse[1]))
    yield from hands.key("ESC")
    assert np.array_equal(hands.shown(terrain, ground), before)

    seams.set_pace(still=np.inf)
    yield from grab("RET")
    yield from _hurry("Z", "PRESS", ctrl=True)
    yield from _hurry("Z", "RELEASE", ctrl=True)
    assert_exact()
    assert np.array_equal(hands.shown(terrain, ground), before)

    def by_script():
        terrain.edits[0].curve.location.x += 3
        bpy.context.view_layer.update()

    def render():
        scene = bpy.context.scene
        scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
        scene.render.engine, scene.render.resolution_percentage = "BLENDER_WORKBENCH", 1
        bpy.ops.render.render()

    for ask in (
        by_script,
        lambda: bpy.context.view_layer.update(),  # with nothing changed
        lambda: terrain.height_at([(0, 0)]),
        lambda: bpy.ops.wm.save_as_mainfile(filepath=bpy.app.tempdir + "draft.blend", copy=True),
        render,
    ):
        yield from grab("RET")
        ask()
        assert_exact()


def roads_that_meet():
    seams.set_pace(frame=0.0, still=np.inf, followers=True)
    terrain, ground = yield from hands.hills()
    bpy.ops.curve.primitive_bezier_curve_add()
    main = bpy.context.object
    for point, x in zip(main.data.splines[0].bezier_points, (-120, 120), strict=True):
        point.handle_left_type = point.handle_right_type = "ALIGNED"
        point.co, point.handle_left, point.handle_right = [
            (x + d, -40 + d / 2, 60) for d in (0, -60, 60)
        ]
        point.select_control_point = point.select_left_handle = point.select_right_handle = x > 0
    terrain.add_edit(main, preset="road", width=10.0)
    options = {"target": "follow", "smoothing": 80.0, "cut_angle": 40.0, "meet": True}
    terrain.add_edit(ew.Corridor([(30, -120), (0, 100)], width=8.0, **options))
    terrain.add_surfaces()  # or the grid would have shoulders, which a draft leaves out
    terrain.update()
    terrain.root.earthworks_terrain.picked = 0
    hands.call(bpy.ops.object.mode_set, mode="EDIT")
    yield from hands.until(lambda: not seams.is_drafting())
    yield from _hurry("G", "PRESS")
    yield from _hurry("G", "RELEASE")
    for _ in range(2):
        yield from _hurry("MOUSEMOVE", "NOTHING", (0, 25))
    x, y, z = seams.draft_vertices(terrain).T + np.reshape([*ground.origin, 0], (3, 1))
    before = hands.shown(terrain, ground)
    yield from hands.screenshot("draft")
    seams.set_pace(still=0.1)
    yield from hands.until(lambda: not seams.is_drafting())
    yield from hands.screenshot("exact")
    wanted, stale = (
        ew.Heightfield(each, ground.cell_size, ground.origin).height_at(np.c_[x, y])
        for each in (hands.shown(terrain, ground), before)
    )
    assert np.abs(z - wanted).mean() < np.abs(stale - wanted).mean() / 4
    yield from hands.key("RET")


def the_root():
    seams.set_pace(frame=0.0, still=np.inf)
    terrain, ground = yield from hands.hills()
    ring = np.array([(-90, -70), (-20, -70), (-20, -10), (-90, -10)])
    curve = terrain.add_edit(ew.Area(ring, height=62.0, blend_width=20.0)).curve
    curve.parent, curve.earthworks.surface = None, "ROAD"
    roads = terrain.add_surfaces()["roads"]
    terrain.update()
    before = hands.shown(terrain, ground)
    hands.call(bpy.ops.object.select_all, action="DESELECT")
    terrain.root.select_set(True)
    bpy.context.view_layer.objects.active = terrain.root
    yield from hands.frames()
    for kind in "GX":
        yield from _hurry(kind, "PRESS")
        yield from _hurry(kind, "RELEASE")
    for _ in range(3):
        yield from _hurry("MOUSEMOVE", "NOTHING", (25, 0))
    yield from _hurry("RET", "PRESS")
    assert seams.is_drafting() and not _bounds(terrain)
    assert roads.evaluated_get(bpy.context.view_layer.depsgraph).display_type == "BOUNDS"
    assert np.array_equal(hands.shown(terrain, ground), before)
    seams.set_pace(still=0.1)
    yield from hands.until(lambda: not seams.is_drafting())
    assert terrain.root.location.x > 10
    wanted = ground.apply(ew.Area(ring - terrain.root.location[:2], height=62.0, blend_width=20.0))
    np.testing.assert_allclose(hands.shown(terrain, ground), wanted.heights, atol=1e-3)


def surfaces():
    seams.set_pace(frame=0.0, still=np.inf)
    terrain, _ = yield from hands.hills()
    shore = [(60, 70), (120, 70), (120, 120), (60, 120)]
    terrain.add_edit(ew.Area(shore, height=38.0, depth=3.0, shore_width=12.0, surface="water"))
    options = {"surface": "road", "margin": 2.9, "cut_angle": 45.0, "wall_height": 4.0}
    terrain.add_edit(ew.Corridor([(-120, -60, 34), (90, -90, 30)], width=8.0, **options))
    hands.call(bpy.ops.earthworks.add_material)
    terrain.root.earthworks_terrain.picked = 1
    hands.call(bpy.ops.earthworks.add_surfaces, "INVOKE_DEFAULT")
    yield from hands.until(lambda: not hands.window().modal_operators)
    yield from hands.sidebar()

    def hidden():
        copies = {
            k: v.evaluated_get(bpy.context.view_layer.depsgraph)
            for k, v in terrain.surfaces.items()
        }
        return {kind for kind, obj in copies.items() if obj.display_type == "BOUNDS"}

    def lag():
        """How far the road's mesh is from its curve."""
        points = np.array([each.co for each in terrain.surfaces["roads"].data.vertices])
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        return np.hypot(*(middle - terrain.edits[1].curve.location)[:2])

    def grab():
        for value in "PRESS", "RELEASE":
            yield from _hurry("G", value)
        for _ in range(2):
            yield from _hurry("MOUSEMOVE", "NOTHING", (0, 25))
        assert hidden() >= {"roads", "walls"} and "water" not in hidden() and lag() > 5

    yield from grab()
    yield from hands.screenshot("draft")
    seams.set_pace(still=0.1)
    yield from hands.until(lambda: not seams.is_drafting())
    assert not hidden() and lag() < 0.5
    yield from hands.key("RET")
    yield from hands.screenshot("exact")
    yield from hands.undo()
    assert not hidden() and lag() < 0.5 and abs(terrain.edits[1].curve.location.y + 75) < 0.01

    seams.set_pace(still=np.inf)
    yield from grab()
    yield from _hurry("RET", "PRESS")
    bpy.context.view_layer.update()
    assert not hidden() and lag() < 0.5
    assert not seams.notes_shown(terrain)
