"""A level on coarse cells, and what a scene shows of it by Blender's own rays."""

import bpy
import numpy as np

import earthworks as ew
from support import box, ground_from
from support.blender import grid_tiles

GROUND = ground_from(lambda x, y: 0.3 * y + 4 * np.sin(x / 37) * np.cos(y / 43), 300, 15.0)
BANK = {"cut_angle": 50.0, "fill_angle": 35.0}
EDITS = (
    ew.Corridor([(20, 70), (280, 110)], width=8.0, surface="road", target="follow", **BANK),
    ew.Area(box(52, 172, 88, 203), target="mean", wall_height=3.0, **BANK),
    ew.Area(box(190, 190, 230, 220), target="lowest", surface="water", depth=2.0, **BANK),
)
ROAD, PAD, POND = (150, 90), (70, 187), (210, 205)
PLACES = np.concatenate(
    [each + np.random.default_rng(1).uniform(-28, 28, (150, 2)) for each in (ROAD, PAD, POND)]
)
KINDS = "created", "adopted"


def level(kind):
    if kind == "adopted":
        terrain = ew.Terrain.adopt(grid_tiles(GROUND), name="Terrain")
    else:
        terrain = ew.Terrain.create(GROUND)
    for edit in EDITS:
        terrain.add_edit(edit)
    terrain.add_surfaces()
    return terrain


def rays(places):
    """The height of the topmost thing at each place of the world, or NaN."""
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    hits = (scene.ray_cast(depsgraph, (x, y, 2000), (0, 0, -1)) for x, y, *_ in places)
    return np.array([place.z if hit else np.nan for hit, place, *_ in hits])
