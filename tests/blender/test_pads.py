"""Pad Under Objects, for outlines that are not simple and for the redo panel."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support.blender import select

ops = bpy.ops.earthworks


@pytest.fixture
def terrain():
    return ew.Terrain.create(ew.Heightfield(np.zeros((101, 101)), 2.0))


def test_a_courtyard_is_left_as_it_is(terrain):
    bpy.ops.mesh.primitive_torus_add(major_radius=30, minor_radius=5, location=(100, 100, 8))
    ops.pad_under_objects(blend_width=4.0)
    assert terrain.height_at([(130, 100), (100, 100)]) == pytest.approx([3, 0], abs=1e-4)


def test_a_redo_leaves_each_pad_the_size_that_suits_it(terrain):
    houses = []
    for x, size in (30, 10), (130, 60):
        bpy.ops.mesh.primitive_cube_add(size=size, location=(x, 100, 40))
        houses.append(bpy.context.active_object)
    select(*houses)
    ops.pad_under_objects("EXEC_DEFAULT", True)  # with undo, so that Blender keeps the operator
    small, large = (edit.blend_width for edit in terrain.edits)
    assert small < large

    shown = bpy.context.window_manager.operators[-1].as_keywords()
    for changed, widths in ({"margin": 1.0}, [small, large]), ({"blend_width": 7.0}, [7, 7]):
        for edit in terrain.edits:
            terrain.remove_edit(edit)
        ops.pad_under_objects(**shown | changed)
        assert [edit.blend_width for edit in terrain.edits] == widths
