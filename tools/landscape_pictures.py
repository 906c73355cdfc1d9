"""Make the manual's pictures of generated ground. Needs bpy and Pillow.

python tools/landscape_pictures.py kinds
python tools/landscape_pictures.py beside --dem N42E001.hgt.zip   # prints their figures too
"""

import argparse
import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw

import earthworks as ew

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "examples"), str(ROOT / "tests")]
from staging import render, set_stage  # noqa: E402

from support.relief import slopes, spectrum  # noqa: E402


def in_low_sun(ground, eye, target, size, lens):
    """The camera's place and its target are shares of the terrain's width."""
    bpy.ops.wm.read_homefile(use_empty=True)
    ew.Terrain.create(ew.Heightfield(ground.heights, ground.cell_size))
    width = ground.cell_size[0] * (ground.heights.shape[1] - 1)
    lowest = np.array([0, 0, ground.heights.min()])
    set_stage(np.multiply(eye, width) + lowest, np.multiply(target, width) + lowest, lens=lens)
    sun = bpy.data.objects["Sun"]
    sun.rotation_euler.x, sun.data.energy = np.radians(68), 7
    sun.rotation_euler.z -= np.radians(20)
    bpy.context.scene.world.node_tree.nodes["Background"].inputs["Strength"].default_value = 0.6
    with tempfile.TemporaryDirectory() as folder:
        render(Path(folder, "frame.png"), *size)
        return Image.open(Path(folder, "frame.png")).convert("RGB")


def hillshade(ground, side):
    north, east = np.gradient(ground.heights, *ground.cell_size[::-1])
    light = (0.707 + 0.5 * (east - north)) / np.sqrt(1 + east**2 + north**2)
    image = Image.fromarray((20 + 235 * light.clip(0, 1)).astype(np.uint8)[::-1])
    return image.resize((side, side), Image.BICUBIC).convert("RGB")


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
        shades.append(hillshade(ground, 360))
        ImageDraw.Draw(shades[-1]).text((8, 6), name, "white", stroke_width=2, stroke_fill="black")
        views.append(in_low_sun(ground, (0.1, -0.2, 0.55), (0.5, 0.5, 0.05), (360, 260), lens=50))
        figures = np.percentile(slopes(ground), [5, 25, 50, 75, 95])
        print(name, figures.round(), spectrum(ground, [4000, 2000, 1000, 500, 250]).round())
    save("beside-andorra", [shades, views])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=["kinds", "beside"])
    parser.add_argument("--dem", type=Path, default="N42E001.hgt.zip", help="the SRTM tile")
    given = parser.parse_args()
    {"kinds": kinds, "beside": lambda: beside(given.dem)}[given.which]()
