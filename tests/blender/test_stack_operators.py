"""The operators on the active edit change what they are asked to, and nothing else."""

import bpy
import pytest

import earthworks as ew
from support import box, ground_from
from support.blender import curve, select

ops = bpy.ops.earthworks


@pytest.fixture
def terrain():
    return ew.Terrain.create(ground_from(lambda x, y: 0.0, 60, 1.0))


def pad(terrain, height, **options):
    edit = terrain.add_edit(curve(box(10, 10, 30, 30, height)), blend_width=0.0, **options)
    select(edit.curve)
    return edit


def test_a_preset_keeps_the_mask_and_the_mute(terrain):
    edit = pad(terrain, 4, mask="yard", mute=True)
    ops.apply_preset(preset="LAKE")
    assert terrain.height_at([(20, 20)]) == 0
    edit.mute = False
    assert 0 < terrain.height_at([(20, 20)]) < 4
    assert terrain.masks()["yard"].height_at([(20, 20)]) == 1


def test_reshaping_a_duplicate_leaves_the_first_edit_as_it_was(terrain):
    pad(terrain, 4)
    ops.duplicate_edit()
    for point in terrain.edits[1].curve.data.splines[0].points:
        point.co.x += 25
    assert terrain.height_at([(20, 20), (45, 20)]).tolist() == [4, 4]


@pytest.mark.parametrize(("index", "direction"), [(0, "UP"), (2, "DOWN")])
def test_an_edit_at_the_end_of_the_stack_does_not_go_round(terrain, index, direction):
    edits = [pad(terrain, height) for height in (1, 2, 3)]
    terrain.root.earthworks_terrain.active = index
    select(edits[index].curve)
    ops.move_edit(direction=direction)
    assert terrain.edits == edits
