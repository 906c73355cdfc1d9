"""A user's hands and eyes in the real window. What takes time is a generator to `yield from`."""

import shutil
import time

import bpy
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Euler

import earthworks as ew
from support import seams
from support.blender import local

mouse = [700, 450]
#: Where each button of the sidebar was last seen, by its Python command.
_buttons = {}


def window():
    return bpy.context.window_manager.windows[0]


def area():
    return next(each for each in window().screen.areas if each.type == "VIEW_3D")


def region(kind="WINDOW"):
    return next(each for each in area().regions if each.type == kind)


def call(operator, *arguments, **properties):
    """Run an operator as a button in the viewport would, with its undo step."""
    with bpy.context.temp_override(window=window(), area=area(), region=region()):
        return operator(*(arguments or ("EXEC_DEFAULT",)), True, **properties)


def frames(count=2):
    for _ in range(count):
        yield


def until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it never happened"
        yield 0.05


def is_busy():
    """Whether one of the add-on's operators is running, such as the pen or a long job."""
    return any(each.bl_idname.startswith("EARTHWORKS") for each in window().modal_operators)


def settle():
    """Wait for the exact ground. A busy machine may show a draft of any edit."""
    yield from frames()
    yield from until(lambda: not seams.is_drafting())


def send(kind, value, **keys):
    window().event_simulate(kind, value, x=mouse[0], y=mouse[1], **keys)
    yield from settle()


def key(kind, **keys):
    yield from send(kind, "PRESS", **keys)
    yield from send(kind, "RELEASE", **keys)


def on_screen(point):
    view = region()
    x, y = location_3d_to_region_2d(view, view.data, point)
    return round(view.x + x), round(view.y + y)


def move(to, steps=1):
    """To a pixel, or to where a point of the world is seen."""
    start, end = np.array(mouse), np.array(on_screen(to) if len(to) == 3 else to)
    for step in range(1, steps + 1):
        mouse[:] = (start + (end - start) * step // steps).tolist()
        yield from send("MOUSEMOVE", "NOTHING")


def click(at, button="LEFTMOUSE", **keys):
    yield from move(at)
    yield from key(button, **keys)


def drag(*places, steps=3):
    yield from move(places[0], steps=2)
    yield from send("LEFTMOUSE", "PRESS")
    for place in places[1:]:
        yield from move(place, steps)
    yield from send("LEFTMOUSE", "RELEASE")


def sculpt(*places):
    if not bpy.context.tool_settings.sculpt.brush:  # some builds come without the brushes
        bpy.data.brushes.new("Raise", mode="SCULPT").asset_mark()
        yield 0.5
        asset = {"asset_library_type": "LOCAL", "relative_asset_identifier": "Brush/Raise"}
        call(bpy.ops.brush.asset_activate, **asset)
    yield from drag(*places, steps=4)


def undo(count=1, **keys):
    for _ in range(count):
        yield from key("Z", ctrl=True, **keys)


def redo(count=1):
    yield from undo(count, shift=True)


def look(at, distance, pitch=50, turn=0):
    view = area().spaces[0]
    view.shading.show_object_outline = False
    view.clip_start, view.clip_end = distance / 500, distance * 50
    view.region_3d.view_location, view.region_3d.view_distance = at, distance
    view.region_3d.view_rotation = Euler(np.radians([pitch, 0, turn])).to_quaternion()
    yield from frames(3)


def sidebar():
    area().spaces[0].show_region_ui = True
    yield from frames(4)
    region("UI").active_panel_category = "Earthworks"
    region("UI").tag_redraw()
    yield from frames()


def _command_under_mouse():
    with bpy.context.temp_override(window=window(), area=area(), region=region("UI")):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard


def press(words):
    """Click the sidebar's button whose Python command has some words. It must be in sight."""
    side = region("UI")
    rows = range(side.y + side.height - 50, side.y, -19)
    places = [(side.x + side.width * n // 10, y) for y in rows for n in (3, 5, 7)]
    for place in [*(at for command, at in _buttons.items() if words in command), *places]:
        yield from move(place)
        _buttons[command := _command_under_mouse()] = place
        if words in command:
            yield from key("LEFTMOUSE")
            return
    raise AssertionError(f"No button has {words}")


def in_sidebar(across, down):
    """The pixel so far from the sidebar's top left corner."""
    side = region("UI")
    return side.x + across, side.y + side.height - down


def edit_panel():
    """Fold the first panel, so that the edit's own starts at a known place."""
    yield from sidebar()
    yield from click(in_sidebar(100, 16))
    yield 1.0


def type_in(at, text):
    """Click a field, type over what it holds, and confirm."""
    yield from click(at)
    for letter in text:
        yield from send("A", "PRESS", unicode=letter)
    yield from send("A", "RELEASE")
    yield from key("RET")


def choose_file(path):
    """Open a stamp in the file browser, and wait for its edit."""
    windows = bpy.context.window_manager.windows
    yield from until(lambda: len(windows) > 1 and windows[1].screen.areas[0].spaces[0].params)
    browser = windows[1].screen.areas[0]
    browser.spaces[0].params.directory = bytes(path.parent)
    yield 0.5
    browser.spaces[0].params.filename = path.name
    with bpy.context.temp_override(window=windows[1], area=browser):
        bpy.ops.file.execute()
    yield from until(lambda: path.stem in bpy.data.objects and not is_busy())


def use_tool(**settings):
    call(bpy.ops.wm.tool_set_by_id, name="earthworks.draw_tool")
    properties = window().workspace.tools.from_space_view3d_mode("OBJECT").operator_properties
    for name, value in settings.items():
        setattr(properties("earthworks.draw"), name, value)
    yield from frames()


def screenshot(name):
    yield 0.8
    area().tag_redraw()
    yield from frames(4)
    shutil.copy("Xvfb_screen0", f"{name}.xwd")


def empty_scene():
    bpy.data.batch_remove(bpy.data.objects[:])


def hills():
    """A terrain of four tiles, 320 m across, in view and with an undo step."""
    empty_scene()
    y, x = np.indices((161, 161)) * 2.0 - 160
    heights = 40 + 14 * np.sin(x / 37) * np.cos(y / 29) + 0.12 * y + 1.5 * np.sin(x / 6 + y / 9)
    ground = ew.Heightfield(heights, 2.0, (-160, -160))
    terrain = ew.Terrain.create(ground)
    call(bpy.ops.ed.undo_push, message="Hills")
    yield from look((0, 0, 35), 420)
    yield from move((700, 450))
    return terrain, ground


def terrain():
    """The scene's one terrain. Undo and reopening make earlier handles useless."""
    (root,) = (obj for obj in bpy.data.objects if obj.type == "EMPTY")
    return ew.Terrain.of(root)


def on(ground, x, y):
    return x, y, float(ground.height_at([(x, y)])[0])


def shown(terrain, ground):
    """The heights that the tiles' meshes hold, on the grid of `ground`. It updates nothing."""
    heights = np.full(ground.heights.shape, np.nan, dtype=np.float32)
    for tile in terrain.tiles:
        points = local(tile)
        col, row = np.rint((points[:, :2] - ground.origin) / ground.cell_size).astype(int).T
        heights[row, col] = points[:, 2]
    return heights
