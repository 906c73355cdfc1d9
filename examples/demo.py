"""Build a valley with a lake, a river, roads and terraces. Write a .blend and pictures of it.

    python tools/run.py demo [HEIGHTMAP] [--output FOLDER]
    blender --background --python examples/demo.py -- [the same arguments]

With no heightmap it generates mountains. Of a file it takes a square of land near the middle.
"""

import argparse
import sys
from pathlib import Path

import bpy
import numpy as np

# In the application, Earthworks is an extension, and a script's own folder is not searched.
if (extension := "bl_ext.user_default.earthworks") in bpy.context.preferences.addons:
    sys.modules["earthworks"] = sys.modules[extension]
sys.path.insert(0, str(Path(__file__).parent))

from framing import ASPECT, LENS, frame, views_from_the_air, views_on_foot
from staging import SUN_HEIGHT, render, set_stage
from valley import Valley, xy

import earthworks as ew

#: The generated ground's side and its road's width, in metres. Other ground gets a road to match.
SIDE, WIDTH = 1600.0, 8.0


def square_of(path):
    """A square of a heightmap, `SIDE` across if it has the samples for that."""
    whole = ew.read_heightmap(path, fill_voids=True)
    cell, shape = np.array(whole.cell_size[::-1]), np.array(whole.heights.shape)
    side = min(max(SIDE, 48 * cell.max()), *((shape - 1) * cell))
    rows, cols = size = np.round(side / cell).astype(int) + 1

    def square(shares):
        top, left = (shares * (shape - size)).astype(int)
        return whole.heights[top : top + rows, left : left + cols]

    def dullness(shares):
        """Sea is dead level."""
        return 4 * (np.diff(square(shares)) == 0).mean() + np.hypot(*(shares - 0.5))

    heights = square(min(np.mgrid[0:1:9j, 0:1:9j].reshape(2, -1).T, key=dullness))
    relief = np.ptp(heights)
    if whole.map_position is None and relief and not 0.02 < relief / side < 0.4:
        print(f"{path} does not seem to be in metres: its heights are scaled to suit its width")
        steep = np.percentile(np.hypot(*np.gradient(heights, *cell)), 90)
        heights = heights / max(relief / (0.22 * side), steep / 0.7)
    return ew.Heightfield(heights, whole.cell_size), side


def side_by_side(paths, path):
    images = [bpy.data.images.load(str(each)) for each in paths]
    width, height = images[0].size
    pixels = np.hstack([np.reshape(image.pixels[:], (height, width, 4)) for image in images])
    both = bpy.data.images.new("Before and after", width * len(images), height)
    both.pixels = pixels.ravel()
    both.save(filepath=str(path))
    bpy.data.batch_remove([*images, both])


def main(heightmap, output, samples, pixels, seed):
    # Factory settings would disable the extension, and Blender would then delete its libraries.
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if heightmap:
        ground, side = square_of(heightmap)
        terrain = ew.Terrain.create(ground)
        terrain.resample(cell_size=side / (samples - 1))
    else:
        side, cell_size = SIDE, SIDE / (samples - 1)
        terrain = ew.Terrain.create(
            ew.generate(size=side, cell_size=cell_size, height=420, seed=seed)
        )

    width = WIDTH * side / SIDE
    valley = Valley(terrain.heightfield(), np.random.default_rng(seed), width=width, pads=3)
    for name, edit in valley.edits.items():
        terrain.add_edit(edit).curve.name = name
    terrain.add_material()
    terrain.add_surfaces()

    for edit in terrain.edits:
        moved = edit.volumes
        print(f"{edit.curve.name}: cut {moved.cut:,.0f} m3, fill {moved.fill:,.0f} m3", *edit.notes)

    output.mkdir(parents=True, exist_ok=True)
    size = pixels, round(pixels / ASPECT)
    graded, sights = terrain.heightfield(), xy(valley.sights)
    sights = np.column_stack([sights, graded.height_at(sights) + width])
    bridge = sights[0] - (0, 0, width / 2)
    on_foot = views_on_foot(graded, terrain.layers()["bed"], bridge, 4 * width)
    for name, views in ("eye-level", on_foot), ("after", views_from_the_air(graded, sights)):
        eye, aim, sun_turn = frame(graded, views, SUN_HEIGHT)
        set_stage(eye, aim, lens=LENS, sun_turn=sun_turn)
        render(output / f"{name}.png", *size, samples=4)
    bpy.ops.wm.save_as_mainfile(filepath=str(output / "demo.blend"), compress=True)
    for edit in terrain.edits:
        edit.mute = True  # the ground under the edits is never lost
    render(output / "before.png", *size, samples=2)
    side_by_side([output / "before.png", output / "after.png"], output / "demo.png")
    print(f"Wrote demo.blend, demo.png and eye-level.png in {output}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("heightmap", nargs="?", type=Path)
    parser.add_argument("--output", type=Path, default=Path("output"), metavar="FOLDER")
    parser.add_argument("--samples", type=int, default=769, help="along the terrain's side")
    parser.add_argument("--pixels", type=int, default=800, help="the width of each view")
    parser.add_argument("--seed", type=int, default=3, help="of the mountains and the layout")
    given = parser.parse_args(sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else None)
    try:
        main(given.heightmap, given.output.resolve(), given.samples, given.pixels, given.seed)
    except ew.EarthworksError as error:
        sys.exit(str(error))
