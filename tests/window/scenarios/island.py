"""The README's island, by the sidebar's buttons and their defaults alone."""

from pathlib import Path

import bpy
import hands
import numpy as np
from hands import on

from support import island, seams


def _find_water(x, y):
    """The height of the water at a place, if it is what shows there from above."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    _, place, _, _, obj, _ = bpy.context.scene.ray_cast(depsgraph, (x, y, 900), (0, 0, -1))
    return place.z if obj == hands.terrain().surfaces["water"] else np.nan


def an_island_with_a_river_to_the_sea():
    seams.set_pace(slice=2.0)  # with no graphics card, a redraw after each short one takes minutes
    island.write_peak("peak.exr")
    hands.empty_scene()
    hands.call(bpy.ops.earthworks.new_terrain, kind="ISLAND")
    yield from hands.look((0, -130, 10), 900, pitch=25)
    yield from hands.sidebar()
    yield from hands.screenshot("new")
    bpy.context.scene.cursor.location = *island.SUMMIT, 0
    yield from hands.press("add_stamp")
    yield from hands.choose_file(Path("peak.exr").resolve())
    terrain = hands.terrain()
    for preset, plan in island.DRAWN:
        seen = terrain.heightfield()
        yield from hands.press(f"preset='{preset}'")
        for point in plan:
            yield from hands.click(on(seen, *point))
        yield from hands.key("RET")
    yield from hands.screenshot("island")

    assert len(terrain.edits) == 8 and not [note for it in terrain.edits for note in it.notes]
    terrain.update()
    line = next(it for it in terrain.edits if it.curve.name == "River").alignment
    course = line.at(np.arange(10, line.length, 4.0))
    levels = np.array([_find_water(x, y) for x, y, _ in course])
    assert not np.isnan(levels).any(), "no stretch is dry"
    assert np.diff(levels).max() < 0.05 and abs(levels[-1]) < 0.01, "it runs down to the sea"
    assert (levels[:-3] - levels[3:]).max() > 8, "it falls"
    layers = terrain.layers()
    assert layers["sand"].height_at([(-20, -322)])[0] > 0.9
    assert layers["rock"].heights[:100, 300:].max() > 0.9, "the sea cliff"
