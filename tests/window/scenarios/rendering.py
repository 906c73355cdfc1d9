"""Blender around us: renders on their own thread, and other add-ons' operators."""

import os
import time

import bpy
import hands
import numpy as np

import earthworks as ew
from support.blender import add_height_camera


def _camera_that_sees_heights():
    bpy.context.preferences.view.render_display_type = "NONE"
    return add_height_camera()


def _slow_panel(self, context):
    """While a panel is drawn, Blender lets no thread write to the file's data."""
    time.sleep(0.05)


def _render(name, **how):
    bpy.context.scene.render.filepath = f"//{name}"
    hands.call(bpy.ops.render.render, "INVOKE_DEFAULT", **how)
    while bpy.app.is_job_running("RENDER"):
        for area in hands.window().screen.areas:
            if area.type == "PROPERTIES":
                area.tag_redraw()
        yield 0.001


def _leave():
    """If Blender is left refusing changes, its own add-ons print tracebacks as it quits."""
    print("PLAYED", flush=True)
    os._exit(0)


def renders_with_levels_of_detail():
    hands.empty_scene()
    # Only a tile at full resolution has the spikes, which stand on odd rows and columns.
    y, x = np.indices((257, 257))
    terrain = ew.Terrain.create(ew.Heightfield(10 + 0.1 * x * (x * y % 2)), vertex_budget=10_000)
    terrain.root.earthworks_terrain.render_budget = 20_000
    terrain.show_detail((0, 0, 9, 9))
    in_viewport = sum(len(tile.data.vertices) for tile in terrain.tiles)
    camera = _camera_that_sees_heights()
    bpy.ops.wm.save_as_mainfile(filepath="scene.blend")
    bpy.types.PROPERTIES_HT_header.append(_slow_panel)

    def height_in(name):
        return round(bpy.data.images.load(f"//{name}.exr").pixels[2], 0)

    for number, x in enumerate([201, 51, 151, 101, 231, 21]):
        camera.location = x, 201, 100
        yield from _render(f"still{number}", write_still=True)
        assert height_in(f"still{number}") == round(10 + 0.1 * x)
    yield from hands.until(lambda: sum(len(t.data.vertices) for t in terrain.tiles) == in_viewport)

    pad = terrain.add_edit(ew.Area([(140, 190), (160, 190), (160, 210), (140, 210)], height=0.0))
    for frame, x in enumerate([51, 151, 231], 1):
        camera.location.x, pad.height = x, 30.0 * frame
        camera.keyframe_insert("location", frame=frame)
        pad.curve.earthworks.keyframe_insert("height", frame=frame)
    bpy.context.scene.frame_end = 3
    yield from hands.frames()
    yield from _render("frame#", animation=True)
    assert [height_in(f"frame{frame}") for frame in (1, 2, 3)] == [15, 60, 33]
    yield from hands.until(lambda: not bpy.context.scene.animation_data)
    _leave()


def a_render_that_starts_during_a_redraw():
    """That leaves Blender refusing all changes from handlers and timers."""
    terrain, _ = yield from hands.hills()
    pad = terrain.add_edit(ew.Area([(-40, -40, 55), (40, -40, 55), (0, 40, 55)]))
    terrain.root.earthworks_terrain.picked = 0
    _camera_that_sees_heights()
    stages = []

    def wait_for(stage):
        while stage not in stages:
            time.sleep(0.01)

    def before_engine(_, depsgraph):
        if depsgraph.mode == "RENDER":
            stages.append("posed")
            wait_for("drawing")

    def draw(self, context):
        if stages == ["posed"]:
            stages.append("drawing")
            wait_for("rendering")

    class Engine(bpy.types.RenderEngine):
        bl_idname = bl_label = "SLOW"

        def render(self, depsgraph):
            stages.append("rendering")
            time.sleep(0.5)

    bpy.utils.register_class(Engine)
    bpy.types.PROPERTIES_HT_header.append(draw)
    bpy.app.handlers.frame_change_post.append(before_engine)
    bpy.context.scene.render.engine = "SLOW"
    yield from _render("nothing")
    yield from hands.frames(4)
    pad.offset = 100.0
    yield from hands.frames(4)
    assert max(vertex.co.z for tile in terrain.tiles for vertex in tile.data.vertices) == 155
    _leave()


class _AssetBar(bpy.types.Operator):
    bl_idname, bl_label = "view3d.asset_bar", "Asset Bar"

    def invoke(self, context, event):
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context, event):
        return {"PASS_THROUGH"}


def idle_work_beside_another_add_on():
    hands.empty_scene()
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((257, 257))), vertex_budget=10_000)
    settings = terrain.root.earthworks_terrain
    bpy.utils.register_class(_AssetBar)
    hands.call(bpy.ops.view3d.asset_bar, "INVOKE_DEFAULT")
    yield from hands.look((200, 200, 0), 100)
    yield from hands.until(lambda: 190 < settings.region[0] < 210, seconds=10)
    assert "VIEW3D_OT_asset_bar" in hands.window().modal_operators

    # Blender's own orbiting does hold it up.
    yield from hands.move((700, 450))
    yield from hands.send("MIDDLEMOUSE", "PRESS")
    yield from hands.look((50, 50, 0), 100)
    yield 1.0
    assert settings.region[0] > 190
    yield from hands.send("MIDDLEMOUSE", "RELEASE")
    yield from hands.until(lambda: settings.region[0] < 60, seconds=10)
