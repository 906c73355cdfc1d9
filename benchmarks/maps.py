"""Import a map's features and drag some: `python benchmarks/maps.py HEIGHTMAP GEOJSON`.

Edits from all through the stack are dragged in turn: among the others, then with those muted.
"""

import argparse

import bpy
import numpy as np
import timing

import earthworks as ew

DRAGGED, STEPS = 25, 5


def drag(terrain, index):
    terrain.root.earthworks_terrain.picked = index
    bpy.ops.earthworks.show_curve()
    curve = bpy.context.active_object
    start = curve.location.copy()
    times = timing.timed(timing.circling(curve), STEPS)
    curve.location = start
    return np.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("heightmap")
    parser.add_argument("geojson")
    parser.add_argument("--blend-width", type=float)
    given = parser.parse_args()
    options = {} if given.blend_width is None else {"blend_width": given.blend_width}

    bpy.ops.wm.read_factory_settings(use_empty=True)
    ew.register()
    bpy.ops.earthworks.import_heightmap(filepath=given.heightmap)
    terrain = ew.Terrain.of(bpy.context.active_object)

    def bring_in():
        bpy.ops.earthworks.import_edits(filepath=given.geojson, **options)
        terrain.update()

    seconds, edits = timing.clocked(bring_in) / 1000, terrain.edits
    print(f"Imported {len(edits)} edits in {seconds:.1f} s")
    chosen = np.linspace(0, len(edits) - 1, DRAGGED).astype(int).tolist()
    among, alone = [drag(terrain, index) for index in chosen], []
    for edit in edits:
        edit.mute = True
    for index in chosen:
        edits[index].mute = False
        alone.append(drag(terrain, index))
        edits[index].mute = True
    for name, times in ("among the others", among), ("alone", alone):
        print(f"A step {name}: median {np.median(times):.0f} ms, slowest edit {max(times):.0f} ms")
    print(f"Among the others / alone: {np.median(among) / np.median(alone):.1f}")


main()
