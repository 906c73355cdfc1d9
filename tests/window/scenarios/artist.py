"""An artist's whole job. Given an SRTM tile and a place on it, it works on real mountains."""

from pathlib import Path

import bpy
import hands
import numpy as np
from hands import on

import earthworks as ew

SIZE = 900


def _valley():
    y, x = np.indices((61, 61)) * 90.0 - 2700
    heights = 1500 + 0.22 * y + 60 * np.sin(x / 310) * np.cos(y / 420)
    ew.write_heightmap(ew.Heightfield(heights, 90.0), "valley.asc")
    return Path("valley.asc").resolve()


def _heights():
    return hands.terrain().heightfield()


def _draw(ground, middle):
    def at(x, y):
        return on(ground, middle[0] + x, middle[1] + y)

    yield from hands.use_tool(shape="LINE", preset="ROAD")
    for point in [(-330, -170), (200, -110), (230, -50), (-200, 20), (-220, 80), (300, 170)]:
        yield from hands.click(at(*point))
    yield from hands.key("RET")
    yield from hands.use_tool(shape="RECTANGLE", preset="PAD")
    for x in (-200, -110, -20):
        yield from hands.use_tool(shape="RECTANGLE", preset="PAD")
        yield from hands.drag(at(x, 180), at(x + 50, 220), steps=1)
    yield from hands.use_tool(shape="CIRCLE", preset="LAKE")
    yield from hands.drag(at(60, -280), at(150, -280), steps=1)
    hands.call(bpy.ops.wm.tool_set_by_id, name="builtin.select_box")
    hands.call(bpy.ops.object.select_all, action="DESELECT")
    hands.call(bpy.ops.earthworks.sculpt)
    yield from hands.sculpt(at(150, 330), at(260, 330))
    hands.call(bpy.ops.earthworks.finish_sculpt)
    yield from hands.frames()


def _render(ground, middle):
    scene = bpy.context.scene
    hands.call(bpy.ops.object.light_add, type="SUN", rotation=(1.1, 0, 1.2))
    bpy.context.view_layer.objects.active.data.energy = 4
    location = np.add(on(ground, *middle), (0, -1.1 * SIZE, 0.9 * SIZE))
    hands.call(bpy.ops.object.camera_add, location=location, rotation=(0.87, 0, 0))
    scene.camera = bpy.context.view_layer.objects.active
    scene.camera.data.clip_end = 10 * SIZE
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 4, False
    scene.render.resolution_percentage, scene.render.filepath = (
        40,
        str(Path("render.png").resolve()),
    )
    bpy.ops.render.render(write_still=True)
    assert np.std(bpy.data.images.load(scene.render.filepath).pixels[:][::4]) > 0.05


def from_a_map_to_an_engine(tile=None, x="0", y="0"):
    hands.empty_scene()
    middle = float(x), float(y)
    hands.call(
        bpy.ops.earthworks.import_heightmap, filepath=str(tile or _valley()), fill_voids=True
    )
    hands.call(bpy.ops.curve.primitive_bezier_circle_add, radius=SIZE / 2, location=(*middle, 0))
    hands.call(bpy.ops.earthworks.resample, crop="SELECTION", cell_size=4.0, margin=60.0)
    hands.call(bpy.ops.object.delete)
    ground = _heights()
    assert ground.cell_size == (4, 4)
    assert SIZE - 90 < max(ground.grid.bounds.size) < SIZE + 200
    yield from hands.look(on(ground, *middle), 1.3 * SIZE, pitch=25)

    yield from _draw(ground, middle)
    done = _heights().heights
    assert (done != ground.heights).mean() > 0.05
    yield from hands.sidebar()
    yield from hands.screenshot("artist")
    yield from hands.move((500, 500))
    steps = 0
    while hands.terrain().edits:
        yield from hands.undo()
        steps += 1
    np.testing.assert_array_equal(_heights().heights, ground.heights)
    yield from hands.redo(steps)
    np.testing.assert_array_equal(_heights().heights, done)

    bpy.ops.wm.save_as_mainfile(filepath=str(Path("valley.blend").resolve()))
    bpy.ops.wm.revert_mainfile()
    yield from hands.frames(4)
    np.testing.assert_array_equal(_heights().heights, done)
    _render(ground, middle)
    hands.call(bpy.ops.earthworks.export_heightmap, filepath="//unreal.png", preset="UNREAL")
    exported = ew.read_heightmap("unreal.png").heights
    assert exported.shape == (253, 253)
    assert abs(exported.mean() - done.mean()) < 0.5
