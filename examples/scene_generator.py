"""Generate seeded scenes: a valley with water, roads and fields, objects stood on it, and labels.

    python examples/scene_generator.py [--count 200] [--seed 0] [--output FOLDER]
    blender --background --python examples/scene_generator.py -- [the same options]

Each scene gets a folder with its heights, its objects' places, a grey image of each paint layer,
and labels.png, which has a colour for each thing as seen from above. The same seed gives the same
bytes, whichever scenes came before it.
"""

import argparse
import json
import sys
from pathlib import Path

import bpy
import numpy as np

# In the application, Earthworks is an extension, and a script's own folder is not searched.
if (extension := "bl_ext.user_default.earthworks") in bpy.context.preferences.addons:
    sys.modules["earthworks"] = sys.modules[extension]
sys.path.insert(0, str(Path(__file__).parent))

from valley import Valley

import earthworks as ew

SIDE = 800.0
#: Each layer's image, and its colour among the labels.
LABELS = {
    "ground": ("ground.png", (110, 140, 80)),
    "cut": ("cut.png", (200, 180, 130)),
    "fill": ("fill.png", (170, 130, 90)),
    "road": ("roads.png", (40, 40, 45)),
    "bed": ("water.png", (50, 110, 190)),
    "rock": ("rock.png", (125, 120, 115)),
    "scree": ("scree.png", (160, 155, 145)),
    "sand": ("sand.png", (230, 205, 140)),
    "field": ("fields.png", (175, 185, 70)),
    "scrub": ("scrub.png", (60, 95, 55)),
    "pad": ("pads.png", (235, 225, 205)),
}


def random_ground(rng, samples):
    """A quarter of a landscape, so that its valleys are wide and run on past the border."""
    kind, height = ("hills", (50, 150)) if rng.random() < 0.5 else ("mountains", (130, 300))
    shape = {"kind": kind, "height": rng.uniform(*height), "seed": int(rng.integers(2**31))}
    whole = ew.generate(size=2 * SIDE, cell_size=SIDE / (samples - 1), **shape)
    quarters = [whole.heights[::dy, ::dx][:samples, :samples] for dy in (1, -1) for dx in (1, -1)]
    lowest = min(
        quarters, key=lambda each: each[samples // 2].mean() + each[:, samples // 2].mean()
    )
    return ew.Heightfield(np.rot90(lowest, rng.integers(4)).copy(), whole.cell_size)


def stand(terrain, name, plan, size):
    """Stand a pyramid on the graded ground at each (x, y). Return the objects."""
    if not len(plan):
        return []
    mesh = bpy.data.meshes.new(name)
    corners = size * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0), (0, 0, 2)])
    mesh.from_pydata(corners.tolist(), [], [(side, (side + 1) % 4, 4) for side in range(4)])
    objects = []
    for place in np.column_stack([plan, terrain.heightfield().height_at(plan)]):
        objects.append(obj := bpy.data.objects.new(name, mesh))
        obj.location = place
        bpy.context.scene.collection.objects.link(obj)
    return objects


def write_labels(ground, edits, layers, path):
    """The layers are the ground's, and show the river under a bridge. So lay the roads over it."""
    strongest = np.argmax([layer.heights for layer in layers.values()], axis=0)
    roads = [edit for edit in edits if edit.surface == "road"]
    decks = [ew.Corridor(each.line, width=each.width, ends="flat", paint="road") for each in roads]
    strongest[ground.layers(decks)["road"].heights > 0.5] = list(layers).index("road")
    colours = np.array([(*LABELS[name][1], 255) for name in layers], dtype=np.float32) / 255
    image = bpy.data.images.new("Labels", *strongest.shape[::-1])
    image.pixels.foreach_set(colours[strongest].ravel())
    image.save(filepath=str(path.resolve()))
    bpy.data.images.remove(image)


def generate(seed, folder, samples):
    """Build one scene, export it, and take it away again."""
    rng = np.random.default_rng(seed)
    ground = random_ground(rng, samples)
    wanted = {"width": rng.uniform(5.5, 8), "pads": rng.integers(1, 5), "lake": rng.random() < 0.6}
    terrain, sites = ew.Terrain.create(ground), np.empty((0, 2))
    edits = Valley(ground, rng, **wanted).edits
    for name, edit in edits.items():
        added = terrain.add_edit(edit)
        if name.startswith("Pad"):
            added.paint = "pad"
            sites = np.vstack([sites, edit.rings[0].mean(axis=0)])

    # Every scene has every image, though it may have no pads or terraces.
    nowhere = ew.Heightfield(np.zeros_like(ground.heights), ground.cell_size)
    layers = dict.fromkeys(LABELS, nowhere) | terrain.layers()
    spots = rng.uniform(0, SIDE, (200, 2))
    spots = spots[layers["ground"].height_at(spots) > 0.99]
    objects = stand(terrain, "Hut", sites, 5.0) + stand(terrain, "Tree", spots, 2.0)

    # The scene is whole here. To render it, call `add_material` and `add_surfaces` first.
    folder.mkdir(parents=True, exist_ok=True)
    ew.write_heightmap(terrain.heightfield(), folder / "heights.png")
    for name, layer in layers.items():
        ew.write_mask(layer, folder / LABELS[name][0])
    write_labels(ground, edits.values(), layers, folder / "labels.png")
    places = [{"kind": obj.data.name, "location": obj.location[:]} for obj in objects]
    (folder / "objects.json").write_text(json.dumps(places))

    bpy.data.batch_remove([*objects, *{obj.data for obj in objects}])
    terrain.delete()


def data_blocks():
    return len(bpy.data.user_map())


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0, help="of the first scene")
    parser.add_argument("--samples", type=int, default=513, help="along a terrain's side")
    parser.add_argument("--output", type=Path, default=Path("output/scenes"), metavar="FOLDER")
    given = parser.parse_args(arguments)
    print(f"Start: {data_blocks()} data-blocks")
    for seed in range(given.seed, given.seed + given.count):
        generate(seed, given.output / f"{seed:04}", given.samples)
        print(f"Scene {seed}: {data_blocks()} data-blocks are left", flush=True)


if __name__ == "__main__":
    # The application keeps its own arguments ahead of "--". The bpy module has no binary.
    own = [*sys.argv, "--"].index("--") if bpy.app.binary_path else 0
    main(sys.argv[own + 1 :])
