"""What the examples' pictures share: light, a camera and the render."""

import math
from pathlib import Path

import bpy
from mathutils import Vector

#: In degrees above the horizon.
SUN_HEIGHT = 17.0


def add_object(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def set_stage(eye, target, *, lens=35.0, sun_turn=-68.0):
    """Add a sky, the camera, and a low sun that is so many degrees round from behind it.

    They take the place of any earlier camera and light.
    """
    bpy.data.batch_remove([*bpy.data.cameras, *bpy.data.lights, *bpy.data.worlds])
    scene, view = bpy.context.scene, Vector(target) - Vector(eye)
    scene.camera = camera = add_object("Camera", bpy.data.cameras.new("Camera"))
    camera.location, camera.rotation_euler = eye, view.to_track_quat("-Z", "Y").to_euler()
    camera.data.lens = lens
    camera.data.clip_start, camera.data.clip_end = view.length / 1000, 1e5

    sun = add_object("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.color = 7.8, (1.0, 0.82, 0.6)
    sun.rotation_euler = (
        math.radians(90 - SUN_HEIGHT),
        0,
        camera.rotation_euler.z + math.radians(sun_turn),
    )

    scene.world = bpy.data.worlds.new("Sky")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    nodes, links = scene.world.node_tree.nodes, scene.world.node_tree.links
    way, axes, ramp = (
        nodes.new(f"ShaderNode{it}") for it in ("TexCoord", "SeparateXYZ", "ValToRGB")
    )
    horizon, overhead = ramp.color_ramp.elements
    horizon.color = 0.66, 0.75, 0.86, 1
    overhead.color, overhead.position = (0.33, 0.5, 0.82, 1), 0.3
    links.new(way.outputs["Generated"], axes.inputs[0])
    links.new(axes.outputs["Z"], ramp.inputs[0])
    links.new(ramp.outputs[0], nodes["Background"].inputs["Color"])


def render(path, width, height, *, samples=8):
    """Render with Cycles on the CPU, to a .png or a .jpg."""
    import _cycles  # which exists only once bpy is loaded

    scene = bpy.context.scene
    settings = scene.render
    settings.engine = "CYCLES"
    scene.cycles.use_denoising = denoises = _cycles.with_openimagedenoise  # Debian's build does not
    scene.cycles.samples, scene.cycles.max_bounces = samples if denoises else 4 * samples, 1
    scene.view_settings.view_transform = "Standard"
    settings.resolution_x, settings.resolution_y = width, height
    settings.image_settings.file_format = "JPEG" if Path(path).suffix == ".jpg" else "PNG"
    settings.image_settings.quality = 80
    settings.use_persistent_data = True
    settings.filepath = str(Path(path).resolve())
    bpy.ops.render.render(write_still=True)
