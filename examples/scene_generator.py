"""Generate seeded scenes: a terrain with pads and roads, objects stood on it, and its masks.

    python examples/scene_generator.py [--count 200] [--seed 0] [--output FOLDER]
    blender --background --python examples/scene_generator.py -- [the same options]

Each scene gets a folder with its heights, its masks and its objects' places. The same seed gives
the same bytes, whichever scenes came before it.
"""

import argparse
import json
import sys
from pathlib import Path

import bpy
import numpy as np

if "bl_ext.user_default.earthworks" in bpy.context.preferences.addons:
    from bl_ext.user_default import earthworks as ew
else:
    import earthworks as ew

SIDE = 512.0


def hills(rng, samples):
    y, x = np.mgrid[0 : SIDE : samples * 1j, 0 : SIDE : samples * 1j]
    heights = np.full(x.shape, 100.0)
    for length in (500, 330, 210, 130, 80, 50):
        heading, phase = rng.uniform(0, 2 * np.pi, 2)
        along = x * np.cos(heading) + y * np.sin(heading)
        heights += length / 40 * np.sin(2 * np.pi * along / length + phase)
    return ew.Heightfield(heights, SIDE / (samples - 1))


def random_road(rng):
    along = np.linspace(0, SIDE, 60)
    across = np.linspace(*rng.uniform(80, SIDE - 80, 2), 60)
    across += rng.uniform(10, 40) * np.sin(along / rng.uniform(40, 90))
    line = rng.permutation([along, across]).T
    options = {"target": "follow", "smoothing": 80.0, "max_grade": 0.12, "mask": "roads"}
    return ew.Corridor(line, width=rng.uniform(6, 10), cut_angle=45.0, fill_angle=33.0, **options)


def random_pad(rng, centre):
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * rng.uniform(10, 22, 2)
    turn = rng.uniform(0, np.pi)
    outline = centre + corners @ [(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))]
    return ew.Area(outline, target="mean", blend_width=15.0, profile="smooth", mask="pads")


def stand(terrain, name, plan, size):
    """Stand a pyramid on the graded ground at each (x, y). Return the objects."""
    mesh = bpy.data.meshes.new(name)
    corners = size * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0), (0, 0, 2)])
    mesh.from_pydata(corners.tolist(), [], [(side, (side + 1) % 4, 4) for side in range(4)])
    objects = []
    for place in np.column_stack([plan, terrain.height_at(plan)]):
        objects.append(obj := bpy.data.objects.new(name, mesh))
        obj.location = place
        bpy.context.scene.collection.objects.link(obj)
    return objects


def generate(seed, folder, samples):
    """Build one scene, export it, and take it away again."""
    rng = np.random.default_rng(seed)
    terrain = ew.Terrain.create(hills(rng, samples))
    sites = rng.uniform(50, SIDE - 50, (rng.integers(3, 8), 2))
    for _ in range(rng.integers(1, 4)):
        terrain.add_edit(random_road(rng))
    for site in sites:
        terrain.add_edit(random_pad(rng, site))
    terrain.update()

    masks = terrain.masks()
    spots = rng.uniform(0, SIDE, (60, 2))
    spots = spots[masks["earthworks_weight"].height_at(spots) == 0]
    objects = stand(terrain, "Hut", sites, 5.0) + stand(terrain, "Tree", spots, 2.0)

    # The scene is whole here: this is the place to render or save it.
    folder.mkdir(parents=True, exist_ok=True)
    ew.write_heightmap(terrain.heightfield(), folder / "heights.png")
    for name in ("pads", "roads"):
        ew.write_mask(masks[name], folder / f"{name}.png")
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
