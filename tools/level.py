"""A finished level, for `pictures.py`.

It is drawn with the presets, and has only the default material and surfaces.
"""

import bpy
import numpy as np
from mathutils import Vector

import earthworks as ew
from earthworks.scene.materials.nodes import Graph

_turn = np.linspace(0, 2 * np.pi, 64, endpoint=False)
_radii = 36 + 4 * np.sin(3 * _turn) + 6 * np.cos(2 * _turn)
SHORE = (115, 125) + _radii[:, None] * np.c_[np.cos(_turn), np.sin(_turn)]
RIVER = [(215, 440), (232, 385), (200, 320), (196, 255), (165, 205), (160, 170), (130, 140)]
HILLSIDE = [(-260, 300), (-50, 410), (70, 470), (190, 500), (272, 465)]
#: Each edit's shape, preset and points.
LEVEL = {
    "lake": ("POLYGON", "LAKE", SHORE),
    "river": ("LINE", "RIVER", [(170, 700), (200, 620), (185, 530), *RIVER]),
    "pad": ("POLYGON", "PAD", [(85, 300), (130, 305), (127, 335), (82, 330)]),
    "ring": ("CIRCLE", "ROAD", [(340, 230), (358, 230)]),
    "main": ("LINE", "ROAD", [(-200, 150), (-60, 235), (60, 250), (260, 240), (322, 230)]),
    "cross": (
        "LINE",
        "ROAD",
        [*HILLSIDE, (287, 370), (260, 240), (235, 130), (260, -200)],
    ),
    "fork": ("LINE", "ROAD", [(236, 135), (195, 80), (120, 40), (-20, -100)]),
    "tee": ("LINE", "ROAD", [(-100, -20), (25, 140), (45, 250)]),
    "exit": ("LINE", "ROAD", [(342, 212), (355, 150), (440, 20)]),
    "drive": ("LINE", "ROAD", [(112, 250), (110, 278), (107, 303)]),
}
#: Each picture's eye and what it looks at, with heights above the terrain; and the sun's bearing.
VIEWS = {
    "surfaces-above": ((208, -70, 140), (200, 275, 0), 245),
    "surfaces-eye": ((127, 245, 1.7), (97, 300, 5), 150),
}


def ground():
    """A valley that falls to the south, between mountains."""
    relief = ew.generate(size=1200, cell_size=1.0, height=260, seed=3).heights
    y, x = np.indices(relief.shape) - np.reshape([200.0, 400.0], (2, 1, 1))
    aside = np.hypot(x - 200, 0.62 * (y - 200).clip(0))
    heights = 0.05 * y + relief * (0.14 + 0.86 * (aside / 450).clip(0, 1) ** 2.5)
    return ew.Heightfield(heights, 1.0, (-400, -200))


def draw(terrain, shape, preset, points):
    """Click on the terrain with the pen."""
    places = np.column_stack([points, terrain.height_at(points)])
    clicks = [{"name": "", "position": place} for place in places]
    bpy.ops.earthworks.draw(shape=shape, preset=preset, points=clicks, natural=True)


def drawn():
    ew.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    terrain = ew.Terrain.create(ground())
    for name, edit in LEVEL.items():
        draw(terrain, *edit)
        if name in ("pad", "drive"):
            bpy.context.object.earthworks.wall_height = 3.0
    terrain.add_material()
    terrain.add_surfaces()
    return terrain


def stage():
    scene = bpy.context.scene
    for name, data in (
        ("Sun", bpy.data.lights.new("Sun", "SUN")),
        ("Camera", bpy.data.cameras.new("Camera")),
    ):
        scene.collection.objects.link(bpy.data.objects.new(name, data))
    sun, scene.camera = scene.objects["Sun"].data, scene.objects["Camera"]
    sun.energy, sun.color = 8.0, (1.0, 0.89, 0.74)
    scene.camera.data.lens, scene.camera.data.clip_end = 30, 5000
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    sky = Graph(scene.world.node_tree)
    up = sky.ramp(sky.axes(sky.add("TexCoord").outputs["Generated"])[2], 0.0, 0.55)
    colour = sky.mix((0.68, 0.74, 0.8), (0.16, 0.3, 0.6), sky.math("SQRT", up))
    sky.feed(sky.tree.nodes["Background"], {"Color": colour})
    scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
    scene.cycles.samples, scene.cycles.max_bounces, scene.cycles.use_denoising = 4, 2, True
    scene.render.resolution_x, scene.render.resolution_y = 1024, 576
    scene.render.image_settings.file_format, scene.render.image_settings.quality = "JPEG", 86


def shoot(terrain, path, eye, target, bearing):
    scene = bpy.context.scene
    under = np.nan_to_num(terrain.height_at([eye[:2], target[:2]]))
    eye, target = (
        Vector(at) + Vector((0, 0, z)) for at, z in zip((eye, target), under, strict=True)
    )
    scene.camera.location = eye
    scene.camera.rotation_euler = (target - eye).to_track_quat("-Z", "Y").to_euler()
    scene.objects["Sun"].rotation_euler = np.radians([69, 0, 180 - bearing])
    scene.render.use_persistent_data = True
    scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)


def render_into(folder):
    terrain = drawn()
    stage()
    for name, view in VIEWS.items():
        shoot(terrain, folder / f"{name}.jpg", *view)
