"""What the examples' pictures share: node trees in few words, light, a camera and the render."""

import math
from pathlib import Path

import bpy
from mathutils import Vector


def node(tree, kind, inputs=None, **settings):
    """Add a node. Each of its `inputs`, by name or position, is a value or a socket to link."""
    made = tree.nodes.new(kind)
    made.location = 200 * len(tree.nodes), -150 * (len(tree.nodes) % 3)
    for name, value in settings.items():
        setattr(made, name, value)
    for key, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, made.inputs[key])
        else:
            made.inputs[key].default_value = value
    return made


def ramp(tree, value, low, high):
    """A socket that goes from 0 to 1 as `value` goes from `low` to `high`."""
    return node(tree, "ShaderNodeMapRange", {0: value, 1: low, 2: high}).outputs[0]


def product(tree, one, other):
    return node(tree, "ShaderNodeMath", {0: one, 1: other}, operation="MULTIPLY").outputs[0]


def new_material(name, colour, roughness=0.9):
    material = bpy.data.materials.new(name)
    material.diffuse_color = *colour, 1
    if material.node_tree is None:  # before Blender 5
        material.use_nodes = True
    inputs = material.node_tree.nodes["Principled BSDF"].inputs
    inputs["Base Color"].default_value = *colour, 1
    inputs["Roughness"].default_value = roughness
    inputs["Specular IOR Level"].default_value = 1 - roughness
    return material


def add_object(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def set_stage(eye, target, *, lens=35.0):
    """Add a sky, a low sun from the camera's left, and the camera."""
    scene, view = bpy.context.scene, Vector(target) - Vector(eye)
    scene.camera = camera = add_object("Camera", bpy.data.cameras.new("Camera"))
    camera.location, camera.rotation_euler = eye, view.to_track_quat("-Z", "Y").to_euler()
    camera.data.lens = lens
    camera.data.clip_start, camera.data.clip_end = view.length / 1000, 1e5

    sun = add_object("Sun", bpy.data.lights.new("Sun", "SUN"))
    sun.data.energy, sun.data.color = 4.6, (1.0, 0.92, 0.8)
    sun.rotation_euler = math.radians(58), 0, camera.rotation_euler.z - math.radians(68)

    scene.world = bpy.data.worlds.new("Sky")
    if scene.world.node_tree is None:
        scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = 0.42, 0.56, 0.78, 1


def render(path, width, height, *, samples=8, caption=""):
    """Render with Cycles on the CPU, to a .png or a .jpg."""
    scene = bpy.context.scene
    settings = scene.render
    settings.engine = "CYCLES"
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = samples, 1, False
    scene.view_settings.view_transform = "Standard"
    settings.resolution_x, settings.resolution_y = width, height
    settings.image_settings.file_format = "JPEG" if Path(path).suffix == ".jpg" else "PNG"
    settings.image_settings.quality = 80
    for name in dir(settings):
        if name.startswith("use_stamp"):
            setattr(settings, name, bool(caption) and name in ("use_stamp", "use_stamp_note"))
    settings.stamp_note_text, settings.stamp_font_size = caption, max(height // 22, 8)
    settings.stamp_foreground, settings.stamp_background = (1, 1, 1, 1), (0, 0, 0, 0.7)
    settings.filepath = str(Path(path).resolve())
    bpy.ops.render.render(write_still=True)
