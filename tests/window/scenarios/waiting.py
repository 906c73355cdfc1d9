"""A long job shows its progress, can be cancelled, and is one undo step."""

from pathlib import Path

import bpy
import hands
import numpy as np

import earthworks as ew


def _names():
    kinds = bpy.data.objects, bpy.data.meshes, bpy.data.collections, bpy.data.palettes
    return [sorted(kind.keys()) for kind in kinds]


def _resample(cell_size):
    hands.call(bpy.ops.earthworks.resample, "INVOKE_DEFAULT", cell_size=cell_size)
    yield from hands.frames(3)
    yield from hands.key("RET")


def esc_cancels_a_long_job():
    terrain, ground = yield from hands.hills()
    assert hands.call(bpy.ops.earthworks.bake, "INVOKE_DEFAULT") == {"FINISHED"}, "it is quick"
    hands.call(bpy.ops.mesh.primitive_cube_add)
    before = _names()
    yield from _resample(0.03)
    assert hands.is_busy()
    yield from hands.undo()  # which must not get through
    yield from hands.screenshot("progress")
    assert hands.is_busy()
    yield from hands.key("ESC")
    assert not hands.is_busy() and _names() == before
    np.testing.assert_array_equal(hands.shown(terrain, ground), ground.heights)
    yield from hands.screenshot("cancelled")
    yield from hands.undo()
    assert "Cube" not in bpy.data.objects, "Esc left no undo step"


def a_long_job_is_one_undo_step():
    hands.empty_scene()
    hands.call(bpy.ops.mesh.primitive_cube_add)
    before, path = _names(), Path("large.exr").resolve()
    ew.write_heightmap(ew.Heightfield(np.zeros((6000, 6000), np.float32)), path)
    hands.call(
        bpy.ops.earthworks.import_heightmap, "INVOKE_DEFAULT", filepath=str(path), downsample=20
    )
    assert hands.is_busy()
    yield from hands.until(lambda: not hands.is_busy())
    assert ew.Terrain.of(bpy.data.objects["large"]).heightfield().heights.shape == (300, 300)
    yield from hands.screenshot("finished")

    bpy.context.window_manager.operators[-1].downsample = 40  # as the redo panel does
    hands.call(bpy.ops.ed.undo_redo)
    assert not hands.is_busy() and "large.001" not in bpy.data.objects
    assert ew.Terrain.of(bpy.data.objects["large"]).heightfield().heights.shape == (150, 150)
    yield from hands.undo()
    assert _names() == before
