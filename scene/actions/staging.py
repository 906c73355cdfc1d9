"""A camera where the user looks from, and daylight for a scene that has none."""

import math

import bpy
import numpy as np
from bpy.types import Object, Scene, SpaceView3D, World
from mathutils import Vector

from ...core.resolve.survey import Survey
from ..data.transforms import transformed
from ..update import state

_CAMERA = "Terrain Camera"
#: The viewport's lens goes with a sensor of this width, in millimetres.
_SENSOR = 72.0
#: The share of the frame that the edits fill, and of its way to them that the camera may go.
_FILLED, _CLOSEST = 0.9, 0.8
#: The colour of the world that Blender starts with, and of the sky that takes its place.
_GREY, _SKY = 0.0509, (0.26, 0.46, 0.9)


def stage(root: Object, scene: Scene, view: SpaceView3D) -> list[str]:
    """Return what to tell. The user's own cameras, lights and world are never changed."""
    notes = []
    if view.region_3d.view_perspective != "CAMERA" or not scene.camera:
        before, scene.camera = scene.camera, _camera_at(scene, view)
        _close_in(scene.camera, root, scene)
        if before and before != scene.camera:
            notes.append(f"'{scene.camera.name}' is the scene's camera in place of '{before.name}'")
    suns = (obj for obj in scene.objects if obj.type == "LIGHT" and obj.data.type == "SUN")
    if _is_unlit(scene.world) and not any(suns):
        _add_daylight(scene)
        notes.append("Added a sun and a sky")
    return notes


def _added(scene: Scene, data: bpy.types.ID) -> Object:
    obj = bpy.data.objects.new(data.name, data)
    scene.collection.objects.link(obj)
    return obj


def _camera_at(scene: Scene, view: SpaceView3D) -> Object:
    ours = (obj for obj in scene.objects if obj.type == "CAMERA" and obj.name.startswith(_CAMERA))
    camera = next(ours, None) or _added(scene, bpy.data.cameras.new(_CAMERA))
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
    """If a camera sees all the edits with room to spare, move it so that they fill the frame."""
    terrain = state.evaluation_of(root)
    tiles = terrain.update_now()
    survey = Survey(tiles.ground, terrain.outcome.stack)
    plans = [line[:, :2] for each in terrain.outcome.resolved for line in each.edit.lines]
    if not plans or camera.data.type != "PERSP":
        return
    # Shrunk in steps towards its middle, an outline finds the summits within it.
    shares = np.linspace(0, 1, 6)
    plan = np.concatenate([(1 - by) * line + by * line.mean(0) for line in plans for by in shares])
    points = np.column_stack([plan, survey.heights_along(plan)])
    points = transformed(tiles.frame.to_world, points[np.isfinite(points[:, 2])])
    if not len(points):
        return
    turn, size = np.array(camera.rotation_euler.to_matrix()), scene.render
    frame = np.array([size.resolution_x, size.resolution_y])
    slopes = _FILLED * frame / frame.max() * camera.data.sensor_width / 2 / camera.data.lens
    seen = (points - camera.location) @ turn
    # Each side of the frame is pushed in until it touches a point.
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
    colours = [node.inputs[0].default_value[:3] for node in nodes if node.type == "BACKGROUND"]
    return len(nodes) == 2 and np.allclose(colours, _GREY, atol=1e-3)


def _add_daylight(scene: Scene) -> None:
    """A low sun from the camera's left shows the shape of the ground best."""
    sun = _added(scene, bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.color = 9.0, (1.0, 0.88, 0.7)
    sun.rotation_euler = math.radians(67), 0, scene.camera.rotation_euler.z - math.radians(75)
    scene.world = world = bpy.data.worlds.new("Sky")
    if world.node_tree is None:  # before Blender 5
        world.use_nodes = True
    sky = next(node for node in world.node_tree.nodes if node.type == "BACKGROUND")
    world.color, sky.inputs[0].default_value = _SKY, (*_SKY, 1)
