"""On cells that are far larger than the edits, the ground is cut to them and follows the hand."""

import bpy
import hands
import numpy as np

import earthworks as ew


def _height(x, y):
    """By a ray, which sees what the viewport does."""
    graph = bpy.context.view_layer.depsgraph
    return bpy.context.scene.ray_cast(graph, (x, y, 500), (0, 0, -1))[1].z


def sharp_ground():
    hands.empty_scene()
    y, x = np.indices((11, 11)) * 30.0
    terrain = ew.Terrain.create(ew.Heightfield(0.25 * y + 6 * np.sin(x / 70), cell_size=30.0))
    terrain.add_material()
    terrain.add_surfaces()
    along = np.linspace(40, 260, 30)
    line = np.column_stack([along, 130 + 14 * np.sin(along / 35)])
    terrain.add_edit(ew.Corridor(line, preset="road", natural=True))
    ring = [(140, 158), (160, 158), (160, 176), (140, 176)]
    pad = terrain.add_edit(
        ew.Area(ring, preset="pad", target="curve", height=46.0, wall_height=2.0)
    )
    terrain.update()
    terrain.root.earthworks_terrain.picked = 1
    hands.call(bpy.ops.ed.undo_push, message="Level")
    yield from hands.look((150, 150, 42), 85, pitch=68, turn=25)
    yield from hands.screenshot("drawn")
    assert abs(_height(140.1, 175.9) - 46) < 0.01 and _height(140.1, 176.6) > 47

    yield from hands.move((700, 450))
    yield from hands.key("G")
    yield from hands.key("X")
    yield from hands.move((900, 450), steps=4)
    yield from hands.key("RET")
    yield from hands.screenshot("moved")
    west = min(
        (pad.curve.matrix_world @ each.co.xyz).x for each in pad.curve.data.splines[0].points
    )
    assert west > 145 and abs(_height(west + 0.1, 175.9) - 46) < 0.01
    assert abs(_height(140.1, 175.9) - 46) > 1

    yield from hands.undo()
    assert abs(_height(140.1, 175.9) - 46) < 0.01
