"""A panel that fails prints a traceback, which fails the scenario."""

from pathlib import Path

import bpy
import hands
import numpy as np

import earthworks as ew


def troubles_and_every_menu():
    terrain, _ = yield from hands.hills()
    yield from hands.sidebar()
    square = np.array([(0, 0), (30, 0), (30, 30), (0, 30)])
    broken = terrain.add_edit(ew.Area(square, height=60.0))
    broken.curve.data.splines[0].points[1].co.x = np.nan
    terrain.add_edit(ew.Area(square - 80, height=60.0)).mute = True
    line = [(-100, 50, 40), (0, 60, 40), (100, 120, 40)]
    narrow = terrain.add_edit(ew.Corridor(line, width=3.0, pin="both", max_grade=0.001))
    terrain.root.earthworks_terrain.picked = 2
    yield 2.0
    yield from hands.screenshot("troubles")
    assert "finite" in broken.error
    assert "grade" in narrow.notes[0]
    ours = [
        "EARTHWORKS_MT_object",
        "EARTHWORKS_MT_edit",
        "EARTHWORKS_MT_terrain",
        "EARTHWORKS_MT_draw",
    ]
    for name in [*ours, "TOPBAR_MT_file_import", "TOPBAR_MT_file_export"]:
        hands.call(bpy.ops.wm.call_menu, name=name)
        yield from hands.frames()
        yield from hands.key("ESC")
    for operator in (bpy.ops.earthworks.resize, bpy.ops.earthworks.resample):
        hands.call(operator, "INVOKE_DEFAULT")
        yield from hands.frames()
        yield from hands.key("RET")
    assert len(terrain.edits) == 3

    bpy.ops.preferences.addon_disable(module=ew.__name__)
    yield from hands.frames(4)
    bpy.ops.preferences.addon_enable(module=ew.__name__)
    narrow.pin, narrow.offset = "none", 500.0
    yield from hands.frames(4)
    assert max(vertex.co.z for tile in terrain.tiles for vertex in tile.data.vertices) > 500


def detail_follows_the_view():
    hands.empty_scene()
    y, x = np.indices((1025, 1025))
    ew.write_heightmap(
        ew.Heightfield(30 * np.sin(x / 60) * np.cos(y / 45) + np.sin(x / 2)), "a.asc"
    )
    terrain = ew.Terrain.create(ew.read_heightmap("a.asc"), vertex_budget=40_000)
    yield from hands.sidebar()

    def is_fine_at(x, y):
        for tile in (tile for tile in terrain.tiles if tile.data.vertices):
            first, second, last = (tile.data.vertices[index].co for index in (0, 1, -1))
            if first.x <= x <= last.x and first.y <= y <= last.y:
                return second.x - first.x == 1
        return False

    for here, there in [((200, 200), (800, 700)), ((800, 700), (200, 200))]:
        yield from hands.look((*here, 0), 350)
        yield from hands.until(lambda here=here: is_fine_at(*here))
        assert not is_fine_at(*there)
    yield 3.0
    yield from hands.screenshot("detail")


def redoing_sets_only_what_was_changed():
    hands.empty_scene()
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((41, 41)), 5.0))
    hands.call(bpy.ops.curve.primitive_nurbs_path_add, radius=40, location=(100, 100, 0))
    hands.call(bpy.ops.earthworks.add_edit, preset="ROAD")
    yield from hands.frames()
    bpy.context.window_manager.operators[-1].properties.width = 6.0
    with bpy.context.temp_override(window=hands.window(), area=hands.area(), region=hands.region()):
        bpy.ops.ed.undo_redo()
    yield from hands.look((100, 100, 0), 250)
    yield from hands.sidebar()
    (edit,) = terrain.edits
    assert edit.width == 6
    assert edit.smoothing == 60 and terrain.surfaces


def saving_a_preset_and_copying_to_selected():
    terrain, _ = yield from hands.hills()
    lines = ([(-100, y), (100, y)] for y in (-90, 0, 90))
    first, second, third = (
        terrain.add_edit(ew.Corridor(line, width=8.0, target="follow", blend_width=9.0))
        for line in lines
    )
    stack, folder = terrain.root.earthworks_terrain, Path("user/scripts/presets/earthworks")

    def in_presets(*places):
        for place in (210, 44), *places:
            yield from hands.move(hands.in_sidebar(*place), steps=2)
            yield from hands.key("LEFTMOUSE")
            yield 0.4

    def leave():
        yield from hands.move((400, 300), steps=2)
        yield from hands.key("ESC")
        yield 0.5

    stack.picked = 0
    yield from hands.edit_panel()
    yield from in_presets((220, 125))  # Road
    yield from leave()
    yield from hands.type_in(hands.in_sidebar(210, 120), "7")  # Max Grade
    assert abs(first.steepest_grade - 0.07) < 1e-3
    yield from in_presets()
    yield from hands.type_in(hands.in_sidebar(170, 364), "Lane 7%")
    yield from hands.click(hands.in_sidebar(288, 364))  # +
    yield from hands.screenshot("presets")
    yield from leave()
    assert len(list(folder.iterdir())) == 1

    stack.picked = 1
    hands.call(bpy.ops.ed.undo_push, message="Pick")
    yield from in_presets((210, 359))
    yield from leave()
    assert abs(second.steepest_grade - 0.07) < 1e-3
    yield from in_presets((288, 359))  # -
    yield from leave()
    assert not list(folder.iterdir())

    third.curve.select_set(True)
    hands.call(bpy.ops.ed.undo_push, message="Select")
    yield from hands.screenshot("copy")
    yield from hands.click(hands.in_sidebar(140, 75))
    assert abs(third.steepest_grade - 0.07) < 1e-3
    yield from leave()
    yield from hands.undo()
    assert third.steepest_grade > 0.2 and second.surface == "road"


def a_roads_panels_fit_the_window():
    terrain, _ = yield from hands.hills()
    hands.call(bpy.ops.curve.primitive_nurbs_path_add, radius=50, location=(0, 0, 45))
    hands.call(bpy.ops.earthworks.add_edit, preset="ROAD", natural=True)
    assert not terrain.edits[0].notes
    yield from hands.sidebar()
    yield from hands.screenshot("road")
    view = hands.region("UI").view2d
    top = view.region_to_view(0, 0)[1]
    yield from hands.move(hands.in_sidebar(20, 300))
    for _ in range(3):
        yield from hands.key("PAGE_DOWN")
    # This window is 900 pixels high. It must fit one of 1000.
    assert (scrolled := top - view.region_to_view(0, 0)[1]) < 90, scrolled
