"""Heightmaps, meshes and maps come in by the dialogs, and then follow a drag."""

import json
from pathlib import Path

import bpy
import hands
import numpy as np

import earthworks as ew


def _assert_in_view(terrain):
    view, window = hands.area().spaces[0], hands.region()
    eye = view.region_3d.view_matrix
    corners = [tile.matrix_world @ tile.data.vertices[0].co for tile in terrain.tiles]
    assert all(view.clip_start < -(eye @ corner).z < view.clip_end for corner in corners)
    seen = np.array([hands.on_screen(corner) for corner in corners]) - (window.x, window.y)
    assert ((seen > 0) & (seen < (window.width, window.height))).all(axis=1).mean() > 0.7


def _drag_a_circle(terrain, radius):
    """Add a circle, press Add Edit, and drag it to the highest ground, which must follow."""
    ground = terrain.heightfield()
    peak = np.unravel_index(np.nanargmax(ground.heights), ground.heights.shape)
    x, y = 0.97 * (ground.origin + np.multiply(peak[::-1], ground.cell_size))
    hands.call(bpy.ops.curve.primitive_bezier_circle_add, radius=radius, location=(x / 2, y / 2, 0))
    curve = bpy.context.view_layer.objects.active
    hands.call(bpy.ops.earthworks.add_edit)
    yield from hands.frames()
    yield from hands.move(tuple(curve.location))
    yield from hands.key("G")
    yield from hands.key("Z", shift=True)
    yield from hands.move((x, y, curve.location.z), steps=2)
    assert np.hypot(curve.location.x - x, curve.location.y - y) < radius
    assert ground.height_at([curve.location.xy])[0] > curve.location.z + 1
    depsgraph = bpy.context.evaluated_depsgraph_get()
    hit = bpy.context.scene.ray_cast(depsgraph, (*curve.location.xy, 1e4), (0, 0, -1))[1]
    assert abs(hit.z - curve.location.z) < 0.02, "before the drag is over"
    yield from hands.key("LEFTMOUSE")
    return terrain.edits[-1]


def a_picture_with_no_scale(path=None):
    hands.empty_scene()
    if path is None:
        y, x = np.indices((200, 300))
        path = Path("hills.exr").resolve()
        ew.write_heightmap(ew.Heightfield(0.5 + 0.5 * np.sin(x / 31) * np.cos(y / 23)), path)
        for sidecar in set(path.parent.glob("hills.*")) - {path}:
            sidecar.unlink()
    yield from hands.sidebar()
    yield from hands.move((500, 600))
    hands.call(bpy.ops.earthworks.import_heightmap, "INVOKE_DEFAULT", filepath=str(path))
    yield from hands.screenshot("asking")
    assert not bpy.data.objects
    yield from hands.key("RET")
    yield from hands.until(lambda: bpy.data.objects and not hands.is_busy())
    terrain = ew.Terrain.of(bpy.context.view_layer.objects.active)
    field = terrain.heightfield()
    width = field.grid.bounds.size[0]
    assert 0.03 < np.ptp(field.heights) / width < 0.3
    yield from hands.frames()
    _assert_in_view(terrain)
    yield from _drag_a_circle(terrain, width / 10)
    yield from hands.screenshot("imported")


def through_the_file_browser(path=None):
    hands.empty_scene()
    if path is None:
        y, x = np.indices((150, 150))
        ew.write_heightmap(ew.Heightfield(900 + 300 * np.sin(x / 21 + y / 33), 100.0), "hills.asc")
        path = Path("hills.asc").resolve()
    hands.call(bpy.ops.earthworks.import_heightmap, "INVOKE_DEFAULT")
    windows = bpy.context.window_manager.windows
    yield from hands.until(lambda: len(windows) > 1 and windows[1].screen.areas[0].spaces[0].params)
    browser = windows[1].screen.areas[0]
    browser.spaces[0].params.directory = bytes(Path(path).parent)
    yield 0.5
    browser.spaces[0].params.filename = Path(path).name
    yield from hands.screenshot("browser")
    with bpy.context.temp_override(window=windows[1], area=browser):
        bpy.ops.file.execute()
    yield from hands.until(lambda: bpy.data.objects and not hands.is_busy())
    terrain = ew.Terrain.of(bpy.context.view_layer.objects.active)
    yield from hands.sidebar()
    _assert_in_view(terrain)
    yield from _drag_a_circle(terrain, terrain.heightfield().grid.bounds.size[0] / 20)
    yield from hands.screenshot("imported")
    yield from hands.undo(4)
    assert not any(obj.name.startswith(Path(path).stem) for obj in bpy.data.objects)


def a_displaced_grid_and_the_redo_panel():
    hands.empty_scene()
    hands.call(bpy.ops.mesh.primitive_grid_add, size=20, x_subdivisions=120, y_subdivisions=120)
    grid = bpy.context.view_layer.objects.active
    displace = grid.modifiers.new("Displace", "DISPLACE")
    displace.texture, displace.strength = bpy.data.textures.new("Hills", "CLOUDS"), 3
    displace.texture.noise_scale = 5
    hands.call(bpy.ops.curve.primitive_bezier_circle_add, radius=3)
    grid.select_set(True)
    hands.call(bpy.ops.ed.undo_push, message="Select")
    yield from hands.look((0, 0, 0), 30)
    yield from hands.sidebar()
    hands.call(bpy.ops.earthworks.add_edit)
    yield from hands.frames()
    yield from hands.click((130, 105))
    yield from hands.screenshot("adopted")

    def edit():
        (only,) = ew.Terrain.of(bpy.data.objects["Grid"]).edits
        return only

    last = bpy.context.window_manager.operators[-1].properties
    assert last.blend_width == edit().blend_width > 0
    for name, value in [("blend_width", 2.5), ("preset", "PAD"), ("offset", 0.5)]:
        setattr(bpy.context.window_manager.operators[-1].properties, name, value)
        hands.call(bpy.ops.ed.undo_redo)
        yield from hands.frames()
        assert edit().target == "balanced" if name == "preset" else getattr(edit(), name) == value
    assert edit().cut_angle == 45

    yield from hands.move((500, 500))
    yield from hands.undo()
    assert bpy.data.objects["Grid"].modifiers[0].show_viewport
    assert len(bpy.data.objects) == 2


def _a_town():
    """A heightmap and 120 houses on it."""
    y, x = np.indices((121, 121))
    ground = ew.Heightfield(x / 2 + 6 * np.sin(y / 14), 2.0)
    ew.write_heightmap(ground, "hillside.asc")
    square = np.array([(0, 0), (9, 0), (9, 9), (0, 9)])
    places = [(x, y) for y in range(40, 220, 18) for x in range(10, 226, 18)]
    houses = [ew.Area(square + place, target="mean", blend_width=9.0) for place in places]
    ew.write_edits(houses, "town.geojson", ground)
    return Path("hillside.asc").resolve(), Path("town.geojson").resolve()


def a_dropped_map_gets_presets_by_its_tags():
    hands.empty_scene()
    terrain = ew.Terrain.create(ew.Heightfield(np.indices((101, 101))[0] / 5, 2.0))
    hands.call(bpy.ops.ed.undo_push, message="Terrain")
    line = {"type": "LineString", "coordinates": [[10, 20], [190, 60]]}
    road = {"type": "Feature", "properties": {"highway": "primary"}, "geometry": line}
    Path("road.geojson").write_text(json.dumps(road))
    yield from hands.look((100, 100, 10), 350)
    yield from hands.move((500, 600))
    hands.call(bpy.ops.earthworks.import_edits, "INVOKE_DEFAULT", filepath="road.geojson")
    yield from hands.screenshot("dialog")
    yield from hands.key("RET")
    yield from hands.until(lambda: terrain.edits and not hands.window().modal_operators, 200)
    assert terrain.edits[0].cut_angle, "the dialog opens with presets by tags"


def a_town_and_one_of_its_houses(*paths):
    hands.empty_scene()
    heightmap, features = paths or _a_town()
    hands.call(bpy.ops.earthworks.import_heightmap, filepath=str(heightmap))
    terrain = ew.Terrain.of(bpy.context.view_layer.objects.active)
    yield from hands.sidebar()
    yield from hands.move((500, 600))
    hands.call(bpy.ops.earthworks.import_edits, "INVOKE_DEFAULT", filepath=str(features))
    yield from hands.key("RET")
    yield from hands.until(lambda: terrain.edits and not hands.window().modal_operators, 200)
    terrain.root.earthworks_terrain.picked = index = len(terrain.edits) // 2 + 6
    house = terrain.edits[index].curve
    yield from hands.look(house.location, 250)
    yield from hands.screenshot("town")

    hands.call(bpy.ops.earthworks.show_curve)
    x, y, z = house.location
    yield from hands.move((x, y, z))
    yield from hands.key("G")
    yield from hands.key("Z", shift=True)
    yield from hands.move((x + 20, y - 110, z), steps=2)
    assert house.location.y < y - 100
    (x, y, _), depsgraph = house.location, bpy.context.evaluated_depsgraph_get()
    west, east = (
        bpy.context.scene.ray_cast(depsgraph, (x + step, y, 1e4), (0, 0, -1))[1].z
        for step in (-1, 1)
    )
    assert west > 0 and abs(east - west) < 0.01, "it is level before the drag is over"
    yield from hands.key("LEFTMOUSE")
    yield from hands.screenshot("moved")
