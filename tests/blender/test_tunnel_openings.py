"""The opening that a tunnel makes in the tiles follows the edit."""

import bpy
import numpy as np

import earthworks as ew
from support import ground_from

HILL = ground_from(lambda x, y: 30 * np.exp(-(((x - 100) / 25) ** 2)), 200, 10.0)


def is_open(y):
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    return not scene.ray_cast(depsgraph, (15, y + 0.7, 2), (1, 0, 0), distance=170)[0]


def test_the_opening_moves_with_the_road_and_closes_with_the_lining_hidden():
    terrain = ew.Terrain.create(HILL)
    line = [(10, 80, 0), (190, 80, 0)]
    edit = terrain.add_edit(ew.Corridor(line, preset="road", target="curve"))
    surfaces = terrain.add_surfaces()
    assert is_open(80) and not is_open(120)
    edit.curve.location.y += 40
    terrain.update()
    assert is_open(120) and not is_open(80)
    surfaces["roads"].hide_viewport = True
    terrain.update()
    assert not is_open(120)
