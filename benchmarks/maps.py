"""Import a map's features and drag some: `python benchmarks/maps.py HEIGHTMAP GEOJSON`.

Edits from all through the stack are dragged in turn. Steps are timed as in `drag.py`.
"""

import argparse

import bpy
import numpy as np
import peer
import timing

import earthworks as ew

STEPS = 9


def drag(terrain, index):
    """The median step and the add-on's share of it, and how many tiles the drag changes."""
    terrain.root.earthworks_terrain.picked = index
    bpy.ops.earthworks.show_curve()
    curve, before = bpy.context.active_object, timing.hashes(terrain.tiles)
    start = curve.location.copy()
    with timing.in_handlers() as own:
        times = timing.timed(timing.circling(curve), STEPS)
    changed = timing.differing(terrain.tiles, before)
    curve.location = start
    return np.median(times), np.median(own[-STEPS:]), len(changed)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("heightmap")
    parser.add_argument("geojson")
    parser.add_argument("--blend-width", type=float)
    parser.add_argument("--max-grade", type=float)
    parser.add_argument("--dragged", type=int, default=25, help="how many edits to drag")
    given = parser.parse_args()
    options = {"blend_width": given.blend_width, "max_grade": given.max_grade}
    options = {name: value for name, value in options.items() if value is not None}

    bpy.ops.wm.read_factory_settings(use_empty=True)
    ew.register()
    unit = peer.unit(ew)
    print(f"Blender {bpy.app.version_string}: P is {unit:.0f} ms")
    bpy.ops.earthworks.import_heightmap(filepath=given.heightmap, material=False, surfaces=False)
    terrain = ew.Terrain.of(bpy.context.active_object)

    def bring_in():
        bpy.ops.earthworks.import_edits(filepath=given.geojson, **options)
        terrain.update()

    seconds, edits = timing.clocked(bring_in) / 1000, terrain.edits
    print(f"Imported {len(edits)} edits in {seconds:.1f} s")
    chosen = np.linspace(0, len(edits) - 1, given.dragged).astype(int).tolist()
    steps, shares, tiles = np.array([drag(terrain, index) for index in chosen]).T
    if not tiles.any():
        raise RuntimeError("The terrain did not follow the curves, so the times mean nothing")
    own = np.median(shares)
    print(f"{np.count_nonzero(tiles)} of the {len(chosen)} that were dragged moved a vertex")
    print(f"A step: median {np.median(steps):.1f} ms, slowest edit {steps.max():.1f} ms")
    print(f"The floor: {np.median(steps - shares):.1f} ms")
    print(f"Above the floor: {own:.1f} ms = {own / unit:.2f} P (aim, for a building: 0.25)")


main()
