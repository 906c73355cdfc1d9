"""Turn the 3D views on a terrain, and set up a camera and daylight to render what a view shows."""

import math
from typing import cast

import bpy
import numpy as np
from bpy.types import ID, Area, Object, Scene, Screen, SpaceView3D, World
from mathutils import Euler, Vector

from ....core.resolve.survey import Survey
from ...data.node_trees import ShaderGraph, feed, get_value
from ...data.settings import terrain_settings
from ...data.transforms import transform_points
from ...update import state
from .. import queries

_CAMERA = "Terrain Camera"
#: The viewport's lens goes with a sensor of this width, in millimetres.
_SENSOR = 72.0
#: The share of the picture that the edits fill, and of its way to them that the camera may go.
_FILLED, _CLOSEST = 0.9, 0.8
#: A camera that may see a sea's horizon sees this many times as far as the view does.
_TO_HORIZON = 10
#: The colour of the world that Blender starts with; and of our sky, overhead and at the horizon.
_GREY, _SKY, _HAZE = 0.0509, (0.24, 0.44, 0.9), (0.58, 0.72, 0.92)


def bring_into_view(root: Object, screen: Screen, *, unless_near: bool = False) -> None:
    """Turn a screen's 3D views on a terrain, with clipping distances that suit its size.

    With `unless_near`, a view whose distance suits the terrain already is not moved.
    """
    tiles = state.live_terrain_of(root).placed()
    (west, south, east, north), (low, high) = tiles.extent, queries.find_height_range(tiles)
    middle = np.array([[west + east, south + north, low + high]]) / 2
    size = math.hypot(*np.multiply(tiles.extent.size, tiles.frame.stretch), high - low)
    nearest = min(size / 500, *tiles.grid.cell_size)
    if terrain_settings(root).layers:
        show_layers(screen)
    for view in _find_views(screen):
        view.clip_end = max(view.clip_end, 8 * size)
        # The nearer the clipping starts, the coarser the depth buffer's steps are far away.
        # A road's paving would then flicker through the ground.
        view.clip_start = max(view.clip_start, view.clip_end / 1e5, nearest)
        view.shading.show_object_outline = False  # which would draw a line around every tile
        region, distance = view.region_3d, 1.1 * size * view.lens / 50
        if unless_near and 0.4 < region.view_distance / distance < 1.8:
            continue
        region.view_location = transform_points(tiles.frame.to_world, middle)[0]
        region.view_distance = distance
        if region.view_perspective != "ORTHO":  # a slanting view from the south can come closer
            region.view_perspective, region.view_distance = "PERSP", 0.85 * distance
            region.view_rotation = Euler((math.radians(58), 0, 0)).to_quaternion()


def show_layers(screen: Screen) -> None:
    """Have Solid view colour the tiles by their layers, unless the user has chosen its colours."""
    for view in _find_views(screen):
        if view.shading.color_type == "MATERIAL":
            view.shading.color_type = "VERTEX"
            view.shading.show_specular_highlight = False  # vertex colours would all be glossy


def _find_views(screen: Screen) -> list[SpaceView3D]:
    return [area.spaces[0] for area in screen.areas if area.type == "VIEW_3D"]


def open_sidebar(area: Area) -> None:
    """Show a 3D view's Earthworks tab. The tabs exist only once the sidebar has been drawn."""
    cast(SpaceView3D, area.spaces[0]).show_region_ui = True

    def pick_tab() -> None:
        windows = bpy.context.window_manager.windows
        is_open = any(each == area for window in windows for each in window.screen.areas)
        for region in area.regions if is_open else ():
            if region.type == "UI" and not region.is_property_readonly("active_panel_category"):
                region.active_panel_category = "Earthworks"
                region.tag_redraw()

    bpy.app.timers.register(pick_tab, first_interval=0.2)


def prepare_render(root: Object, scene: Scene, view: SpaceView3D) -> list[str]:
    """Put a camera where a view looks from, and add daylight to a scene that has none.

    The user's own cameras, lights and world are never changed.
    """
    notes = []
    if view.region_3d.view_perspective != "CAMERA" or not scene.camera:
        before, scene.camera = scene.camera, _place_camera(scene, view)
        _close_in(scene.camera, root, scene)
        if state.live_terrain_of(root).outcome.stack.floods:
            scene.camera.data.clip_end *= _TO_HORIZON
        if before and before != scene.camera:
            notes.append(f"'{scene.camera.name}' is the scene's camera in place of '{before.name}'")
    suns = (obj for obj in scene.objects if obj.type == "LIGHT" and obj.data.type == "SUN")
    if _is_unlit(scene.world) and not any(suns):
        _add_daylight(scene)
        notes.append("Added a sun and a sky")
    return notes


def _place_camera(scene: Scene, view: SpaceView3D) -> Object:
    ours = (obj for obj in scene.objects if obj.type == "CAMERA" and obj.name.startswith(_CAMERA))
    camera = next(ours, None) or _add_object(scene, bpy.data.cameras.new(_CAMERA))
    region, data = view.region_3d, camera.data
    back = region.view_rotation @ Vector((0, 0, region.view_distance))
    camera.location = region.view_location + back
    camera.rotation_euler = region.view_rotation.to_euler()
    data.type = "ORTHO" if region.view_perspective == "ORTHO" else "PERSP"
    data.lens = view.lens * data.sensor_width / _SENSOR
    data.ortho_scale = region.view_distance * _SENSOR / view.lens
    data.clip_start, data.clip_end = view.clip_start, view.clip_end
    return camera


def _close_in(camera: Object, root: Object, scene: Scene) -> None:
    """If a camera sees all the edits with room to spare, move it so that they fill the picture."""
    terrain = state.live_terrain_of(root)
    tiles = terrain.update_now()
    plans = [line[:, :2] for each in terrain.outcome.resolved for line in each.edit.lines]
    if not plans or camera.data.type != "PERSP":
        return
    # Each outline is also shrunk in steps towards its middle, to find the summits within it.
    shares = np.linspace(0, 1, 6)
    plan = np.concatenate([(1 - by) * line + by * line.mean(0) for line in plans for by in shares])
    heights = Survey(tiles.ground, terrain.outcome.stack).heights_along(plan)
    points = np.column_stack([plan, heights])[np.isfinite(heights)]
    if not len(points):
        return
    turn = np.array(camera.rotation_euler.to_matrix())
    seen = (transform_points(tiles.frame.to_world, points) - camera.location) @ turn
    picture = np.array([scene.render.resolution_x, scene.render.resolution_y])
    slopes = _FILLED * picture / picture.max() * camera.data.sensor_width / 2 / camera.data.lens
    # Each side of the picture is pushed in until it touches a point.
    spread = -seen[:, 2:] * slopes
    low, high = (seen[:, :2] + spread).min(axis=0), (seen[:, :2] - spread).max(axis=0)
    if (low > 0).all() and (high < 0).all():
        ahead = min(((low - high) / 2 / slopes).min(), _CLOSEST * -seen[:, 2].max())
        camera.location += Vector(turn @ (*(low + high) / 2, -ahead))


def _is_unlit(world: World | None) -> bool:
    """Whether there is no world, or only Blender's dark grey one."""
    if world is None or world.node_tree is None:
        return world is None or np.allclose(world.color, _GREY, atol=1e-3)
    nodes = world.node_tree.nodes
    colours = [get_value(node.inputs[0])[:3] for node in nodes if node.type == "BACKGROUND"]
    return len(nodes) == 2 and np.allclose(colours, _GREY, atol=1e-3)


def _add_daylight(scene: Scene) -> None:
    """A low sun from the camera's left shows the shape of the ground best."""
    sun = _add_object(scene, bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.color = 9.0, (1.0, 0.88, 0.7)
    sun.rotation_euler = math.radians(67), 0, scene.camera.rotation_euler.z - math.radians(75)
    scene.world = world = bpy.data.worlds.new("Sky")
    if world.node_tree is None:  # before Blender 5
        world.use_nodes = True
    sky = next(node for node in world.node_tree.nodes if node.type == "BACKGROUND")
    world.color = _SKY
    graph = ShaderGraph(world.node_tree)
    _, _, up = graph.axes(graph.small("TexCoord"))
    feed(sky, {0: graph.mix(_HAZE, _SKY, graph.ramp(up, 0.0, 0.25))})
    graph.arrange()


def _add_object(scene: Scene, data: ID) -> Object:
    obj = bpy.data.objects.new(data.name, data)
    scene.collection.objects.link(obj)
    return obj
