"""Make the manual's pictures in docs/images.

python tools/pictures.py renders                  # needs bpy and Pillow
python tools/pictures.py level                    # the same, and takes minutes
BLENDER=blender python tools/pictures.py window   # needs xvfb-run and ImageMagick too
BLENDER=blender python tools/pictures.py drag     # the same

demo.jpg is the after.png of `python tools/run.py demo --pixels 1280`.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import bpy
import level
import numpy as np
from PIL import Image

import earthworks as ew
from earthworks.core.edits.presets import PRESETS

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
SIZE = 520, 360

PAD = [(35, 35), (85, 35), (85, 80), (35, 80)]
PLOT = [(35, 30), (80, 30), (80, 60), (35, 60)]
_turn = np.linspace(-np.pi / 2, np.pi / 2, 25)
_bend = np.column_stack([85 + 10 * np.cos(_turn), 60 + 10 * np.sin(_turn), 12 + _turn / 2])
HAIRPIN = [(10, 50, 5), *_bend, (10, 70, 19)]
_along = np.linspace(0, 130, 120)
RIVER = np.column_stack([60 + 18 * np.sin(_along / 16), _along - 5])
_around = np.linspace(0, 2 * np.pi, 96, endpoint=False)
SHORE = 60 + (30 + 4 * np.sin(3 * _around))[:, None] * np.c_[np.cos(_around), np.sin(_around)]


def houses(**options):
    plot = np.array([(0, 0), (30, 0), (30, 16), (0, 16)])
    corners = [(45, 20 + 25 * row) for row in range(3)]
    return [ew.Area(plot + at, target="mean", blend_width=16.0, **options) for at in corners]


def preset(name, shape, **options):
    """At the sizes of a narrow road, to suit the small hillside."""
    if PRESETS[name].footprint == "area":
        return ew.Area(shape, preset=name, **options)
    sizes = {"width": 5.0, "margin": 0.36} if name == "road" else {"width": 7.5}
    return ew.Corridor(shape, preset=name, **sizes | options)


def circle(x, y, radius):
    return (x, y) + radius * np.c_[np.cos(_around), np.sin(_around)]


JUNCTIONS = [
    preset("road", circle(88, 58, 11), closed=True),
    preset("road", [(0, 42), (77, 56)]),
    preset("road", [(5, 68), (115, 12)]),
    preset("road", [(62, 53), (58, 82)], width=4.0),
    preset("road", [(99, 58), (120, 66)]),
]
WATERS = [
    preset("lake", circle(55, 22, 17), height=3.5, blend_width=10.0),
    preset("river", np.add(RIVER[20:] * (0.4, 1), (32, 8))),
    preset("road", [(0, 62), (120, 66)]),
]
ROW = [np.add([(0, 0), (17, 0), (17, 22), (0, 22)], (16 + 23 * n, 42 + 3 * n)) for n in range(4)]
RIVER_OPTIONS = {"target": "downhill", "smoothing": 30.0, "section": "swale", "depth": 2.5}
SMOOTH = {"blend_width": 14.0, "profile": "smooth"}
#: Each picture's frames, from left to right.
SHEETS = {
    "banks": [
        ew.Area(PAD, target="mean", blend_width=14.0),
        ew.Area(PAD, target="mean", **SMOOTH),
        ew.Area(PAD, target="mean", cut_angle=45.0, fill_angle=30.0),
    ],
    "finishes": [
        ew.Area(PLOT, target="mean", offset=-9.0, cut_angle=35.0, **finish)
        for finish in ({}, {"rounding": 2.0, "roughness": 0.45}, {"bank_shape": "benches"})
    ],
    "joins": [
        ew.Corridor(HAIRPIN, width=6.0, blend_width=16.0, joins=joins)
        for joins in ("nearest", "smooth")
    ],
    "protect": [houses(protect=False), houses()],
    "meeting": [JUNCTIONS, WATERS],
    "infill": [[preset("pad", plot, infill=by) for plot in ROW] for by in (0.0, 8.0)],
    "water": [
        ew.Corridor(RIVER, width=12.0, **RIVER_OPTIONS, **SMOOTH),
        ew.Area(SHORE, target="lowest", depth=5.0, shore_width=18.0, **SMOOTH),
    ],
}
#: Each screenshot's script and scenario among the window tests, and its name there.
SCREENSHOTS = {
    "cut-and-fill": ("drawing", "every_shape", "shapes"),
    **{
        f"start-{step}": ("newcomer", "the_first_ten_minutes", step)
        for step in ("new", "mountain", "road", "picked")
    },
}


def render(edits, folder):
    """A hillside with some edits, from close up, under a low sun."""
    bpy.ops.wm.read_homefile(use_empty=True)
    y, x = np.indices((481, 481)) / 4
    hillside = ew.Heightfield(0.2 * y + 1.5 * np.sin(x / 13) * np.cos(y / 17), 0.25)
    ew.Terrain.create(hillside.apply(edits))
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.color = 0.16, 0.19, 0.25
    bpy.ops.object.light_add(type="SUN", rotation=np.radians([60, 0, -100]))
    bpy.context.object.data.energy = 5
    bpy.ops.object.camera_add(location=(5, -55, 95), rotation=np.radians([56, 0, -26]))
    scene.camera = bpy.context.object
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.render.filepath = str(folder / "frame.png")
    bpy.ops.render.render(write_still=True)
    return Image.open(scene.render.filepath).convert("RGB")


def renders(folder):
    for name, frames in SHEETS.items():
        sheet = Image.new("RGB", ((SIZE[0] + 6) * len(frames) - 6, SIZE[1]), "white")
        for number, edits in enumerate(frames):
            sheet.paste(render(edits, folder), ((SIZE[0] + 6) * number, 0))
        sheet.save(IMAGES / f"{name}.jpg", quality=85)


def play(script, scenario, folder):
    sys.path.insert(0, str(ROOT / "tests"))
    import support.window

    support.window.play(script, scenario, folder)


def drag(folder):
    play(ROOT / "tools" / "dragging.py", "a_road_follows_the_hand", folder)
    shots = [Image.open(path).convert("RGB") for path in sorted(folder.glob("drag*.png"))]
    first, *rest = (shot.crop((130, 220, 1090, 760)).resize((720, 405)) for shot in shots)
    first.save(IMAGES / "drag.webp", save_all=True, append_images=rest, duration=110, quality=70)


def window(folder):
    for name, (script, scenario, shot) in SCREENSHOTS.items():
        if not (folder / f"{shot}.png").exists():
            play(ROOT / "tests" / "window" / "scenarios" / f"{script}.py", scenario, folder)
        Image.open(folder / f"{shot}.png").convert("RGB").save(IMAGES / f"{name}.jpg", quality=82)
    # The scenario's own render is small and grainy, to be quick.
    bpy.ops.wm.open_mainfile(filepath=str(folder / "valley.blend"))
    scene = bpy.context.scene
    scene.render.resolution_percentage, scene.cycles.samples = 67, 32
    scene.render.image_settings.file_format, scene.render.use_stamp_filename = "JPEG", False
    scene.render.filepath = str(IMAGES / "start-render.jpg")
    bpy.ops.render.render(write_still=True)


if __name__ == "__main__":
    makers = {each.__name__: each for each in (renders, window, drag)}
    makers["level"] = lambda _: level.render_into(IMAGES)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=makers)
    with tempfile.TemporaryDirectory() as scratch:
        makers[parser.parse_args().which](Path(scratch))
