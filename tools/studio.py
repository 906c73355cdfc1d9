"""What the manual's pictures share: a scene to draw in, a camera, and sheets of several frames."""

import argparse
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import bpy
import numpy as np
from PIL import Image, ImageDraw

import earthworks as ew

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs" / "images"
sys.path[:0] = [str(ROOT / "examples"), str(ROOT / "tests")]
import staging  # noqa: E402

#: The pixels of a picture that stands alone, and of one frame of a pair.
WHOLE, HALF = (1024, 576), (560, 400)
_GUTTER = 6


def clear_scene():
    bpy.ops.wm.read_homefile(use_empty=True)


def new_terrain(**settings):
    """Empty the scene and press New Terrain."""
    clear_scene()
    bpy.ops.earthworks.new_terrain(**settings)
    return ew.Terrain.of(bpy.context.object)


def draw(terrain, preset, points, shape="AUTO", **options):
    """Click (x, y) points on the terrain with the pen, and then set options of the new edit."""
    places = np.column_stack([points, terrain.height_at(points)])
    clicks = [{"name": "", "position": place} for place in places]
    bpy.ops.earthworks.draw(shape=shape, preset=preset, points=clicks, natural=True)
    (edit,) = (each for each in terrain.edits if each.curve == bpy.context.object)
    for name, value in options.items():
        setattr(edit, name, value)


def above(terrain, x, y, height=0.0):
    """Return the place that is `height` above the terrain at (x, y)."""
    return x, y, terrain.height_at([(x, y)])[0] + height


def shoot(eye, target, size=WHOLE, *, lens=32.0, sun_turn=-68.0, sun_height=24.0):
    """Render the scene in a low sun, and return the image. Angles are in degrees."""
    staging.set_stage(eye, target, lens=lens, sun_turn=sun_turn)
    bpy.data.objects["Sun"].rotation_euler.x = np.radians(90 - sun_height)
    staging.render("frame.png", *size, samples=4)
    return Image.open("frame.png").convert("RGB")


def label(image, text):
    ImageDraw.Draw(image).text((10, 8), text, "white", font_size=17, stroke_width=2, stroke_fill=0)
    return image


def save(name, *rows):
    """Write rows of frames as one picture of the manual. A row's frames have one size."""
    width = sum(frame.width + _GUTTER for frame in rows[0]) - _GUTTER
    height = sum(row[0].height + _GUTTER for row in rows) - _GUTTER
    sheet, top = Image.new("RGB", (width, height), "white"), 0
    for row in rows:
        for number, frame in enumerate(row):
            sheet.paste(frame, ((frame.width + _GUTTER) * number, top))
        top += row[0].height + _GUTTER
    sheet.save(IMAGES / f"{name}.jpg", quality=82, optimize=True)


def main(description, makers):
    """Call the maker that the command line names, in a scratch folder."""
    by_name = {maker.__name__: maker for maker in makers}
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("which", choices=by_name)
    parser.add_argument("files", nargs="*", type=Path, help="real ground, for those that show it")
    given = parser.parse_args()
    files = [path.resolve() for path in given.files]
    ew.register()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        by_name[given.which](*files)
