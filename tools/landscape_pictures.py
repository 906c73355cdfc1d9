"""Make the manual's pictures of generated ground. Needs bpy and Pillow.

python tools/landscape_pictures.py kinds
python tools/landscape_pictures.py landforms
python tools/landscape_pictures.py beside N42E001.hgt.zip   # these two print their figures too
python tools/landscape_pictures.py landforms_beside TERRARIUM_11_385_803.png TIROL.asc
"""

import argparse
import sys
import tempfile
from pathlib import Path

import bpy
import level
import numpy as np
from PIL import Image, ImageDraw

import earthworks as ew
from earthworks.core.edits.presets import PRESETS

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "examples"), str(ROOT / "tests")]
from staging import render, set_stage  # noqa: E402

from support.relief import slopes, spectrum  # noqa: E402


def in_low_sun(ground, eye, target, size, lens, sun_turn=-20):
    """The camera's place and its target are shares of the terrain's width."""
    bpy.ops.wm.read_homefile(use_empty=True)
    ew.Terrain.create(ew.Heightfield(ground.heights, ground.cell_size))
    width = ground.cell_size[0] * (ground.heights.shape[1] - 1)
    lowest = np.array([0, 0, ground.heights.min()])
    set_stage(np.multiply(eye, width) + lowest, np.multiply(target, width) + lowest, lens=lens)
    sun = bpy.data.objects["Sun"]
    sun.rotation_euler.x, sun.data.energy = np.radians(68), 7
    sun.rotation_euler.z += np.radians(sun_turn)
    bpy.context.scene.world.node_tree.nodes["Background"].inputs["Strength"].default_value = 0.6
    with tempfile.TemporaryDirectory() as folder:
        render(Path(folder, "frame.png"), *size)
        return Image.open(Path(folder, "frame.png")).convert("RGB")


def hillshade(ground, side):
    north, east = np.gradient(ground.heights, *ground.cell_size[::-1])
    light = (0.707 + 0.5 * (east - north)) / np.sqrt(1 + east**2 + north**2)
    image = Image.fromarray((20 + 235 * light.clip(0, 1)).astype(np.uint8)[::-1])
    return image.resize((side, side), Image.BICUBIC).convert("RGB")


def labelled(image, name):
    ImageDraw.Draw(image).text((8, 6), name, "white", stroke_width=2, stroke_fill="black")
    return image


def save(name, rows):
    width = sum(frame.width + 6 for frame in rows[0]) - 6
    sheet = Image.new("RGB", (width, sum(row[0].height + 6 for row in rows) - 6), "white")
    top = 0
    for row in rows:
        for number, frame in enumerate(row):
            sheet.paste(frame, ((frame.width + 6) * number, top))
        top += row[0].height + 6
    sheet.save(ROOT / "docs" / "images" / f"{name}.jpg", quality=84)


def kinds():
    view = (0.1, -0.05, 0.33), (0.5, 0.5, 0.05), (720, 440)
    grounds = (ew.generate(kind=kind) for kind in ("mountains", "hills"))
    save("new-terrain", [[in_low_sun(ground, *view, lens=44) for ground in grounds]])


def beside(dem):
    """Squares of 8 km: two of the Pyrenees, and two generated on cells about as large."""
    grounds = {
        name: ew.read_heightmap(dem, crop=(x, y, x + 8000, y + 8000), fill_voids=True)
        for name, x, y in [("Andorra, east", 46000, 56000), ("Andorra, west", 38000, 60000)]
    }
    grounds |= {f"Seed {seed}": ew.generate(size=8000, cell_size=80, seed=seed) for seed in (0, 1)}
    shades, views = [], []
    for name, ground in grounds.items():
        shades.append(labelled(hillshade(ground, 360), name))
        views.append(in_low_sun(ground, (0.1, -0.2, 0.55), (0.5, 0.5, 0.05), (360, 260), lens=50))
        figures = np.percentile(slopes(ground), [5, 25, 50, 75, 95])
        print(name, figures.round(), spectrum(ground, [4000, 2000, 1000, 500, 250]).round())
    save("beside-andorra", [shades, views])


def preset(name, ground, shape, **options):
    """An edit that is rounded enough for the ground's cells."""
    kind = ew.Area if PRESETS[name].footprint == "area" else ew.Corridor
    return kind(shape, preset=name, **{"rounding": 2 * ground.grid.diagonal} | options)


def wavy(start, end, swing):
    part = np.linspace(0, 1, 120)[:, None]
    along = np.subtract(end, start)
    return start + part * along + swing * np.sin(9 * part) * along[::-1] * (-1, 1)


def lobed(middle, radius):
    turn = np.linspace(0, 2 * np.pi, 180, endpoint=False)[:, None]
    radii = radius * (1 + 0.08 * np.sin(3 * turn) + 0.1 * np.cos(2 * turn))
    return middle + radii * np.hstack([np.cos(turn), np.sin(turn)])


def landforms():
    """From an empty file, with New Terrain and the pen."""
    ew.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.earthworks.new_terrain(kind="HILLS", seed=2, material=True, surfaces=True)
    terrain = ew.Terrain.of(bpy.context.object)
    foot = [(-860, 120), (-420, -100), (20, 120), (80, 640), (-300, 880), (-800, 740)]
    floor = [(-300, -760), (0, -640), (300, -760), (620, -580), (1000, -600)]
    level.draw(terrain, "POLYGON", "MOUNTAIN", foot)
    level.draw(terrain, "LINE", "RIDGE", [(80, 600), (380, 660), (620, 480), (940, 540)])
    level.draw(terrain, "LINE", "CANYON", floor)
    level.draw(terrain, "LINE", "ROAD", [(-900, -500), (-400, -20), (240, -100), (1000, 120)])
    level.stage()
    path = ROOT / "docs" / "images" / "landforms.jpg"
    level.shoot(terrain, path, (420, -960, 520), (20, 100, -40), 240)


def landforms_beside(canyon_tile, face_grid):
    """A canyon of the Grand Canyon's depth and width, and 800 m of a mountain's face."""
    canyon = ew.read_heightmap(canyon_tile, encoding="terrarium")
    side = canyon.cell_size[0] * 255
    plain = ew.generate(size=side, cell_size=side / 255, kind="hills", height=200.0, seed=2)
    sizes = {"offset": -1700.0, "blend_width": 9000.0, "feature_size": 3300.0, "width": 120.0}
    sizes["rounding"] = 180.0
    floor = preset("canyon", plain, wavy((0, side / 2), (side, side / 2), 0.05), **sizes)
    hills = ew.generate(size=2400, cell_size=5.0, kind="hills", height=100.0)
    mountain = hills.apply(preset("mountain", hills, lobed((1200, 1200), 1100), offset=750.0))
    grounds = {
        "Grand Canyon": canyon,
        "Canyon preset": plain.apply(floor),
        "Tyrol": ew.Heightfield(ew.read_heightmap(face_grid).heights[160:320, 270:110:-1], 5.0),
        "Mountain preset": ew.Heightfield(mountain.heights[70:230, 70:230], 5.0),
    }
    shades, views = [], []
    for name, ground in grounds.items():
        fine = ground.cell_size[0] < 10
        eye, target = (
            ((-0.3, -1.0, 1.1), (0.45, 0.5, 0.4)) if fine else ((0.1, -0.2, 0.55), (0.5, 0.5, 0.05))
        )
        shades.append(labelled(hillshade(ground, 360), name))
        views.append(in_low_sun(ground, eye, target, (360, 260), lens=50))
        lengths = np.array([4000, 2000, 1000, 500, 250]) / (10 if fine else 1)
        print(
            name,
            np.percentile(slopes(ground), [5, 25, 50, 75, 95]).round(),
            spectrum(ground, lengths).round(1),
        )
    save("beside-landforms", [shades, views])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    pictures = {each.__name__: each for each in (kinds, beside, landforms, landforms_beside)}
    parser.add_argument("which", choices=pictures)
    parser.add_argument("files", nargs="*", type=Path, help="the real ground")
    given = parser.parse_args()
    pictures[given.which](*given.files)
