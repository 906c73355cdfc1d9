"""The curve widget is a view of an edit's `bank_shape`, and a way to change it."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, seams
from support.blender import push_idle_steps, push_undo, reopen, select


@pytest.fixture
def pad():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((61, 61)), 1.0))
    edit = terrain.add_edit(ew.Area(box(20, 20, 30, 30, 10), blend_width=20.0))
    select(edit.curve)
    bpy.ops.earthworks.set_bank_shape(shape="DRAWN")
    seams.tick()
    return terrain, edit


def points():
    """The points of the one widget that there is, which is the active edit's."""
    (group,) = bpy.data.node_groups
    (node,) = group.nodes
    return node.mapping.curves[0].points


def shown():
    seams.tick()
    return np.array([point.location for point in points()])


def halfway(terrain):
    seams.tick()
    return terrain.height_at([(40, 25)])[0]


def test_it_shows_ready_shapes_and_what_a_script_sets(pad):
    terrain, edit = pad
    bpy.ops.earthworks.set_bank_shape(shape="DITCH")
    ditch, heights = shown(), terrain.heightfield().heights
    assert edit.bank_shape == "ditch" and ditch[:, 1].min() < 0
    edit.bank_shape = ditch
    np.testing.assert_allclose(terrain.heightfield().heights, heights, atol=1e-5)
    edit.bank_shape = given = [(0, 0), (0.25, 1.75), (1, 1)]
    assert shown() == pytest.approx(np.array(given))


def test_a_dragged_point_shapes_the_ground_and_the_ends_stay(pad):
    terrain, edit = pad
    points()[1].location.y = 0.25
    points()[0].location = 0.1, 0.1
    points().new(1.0, 0.9)
    assert halfway(terrain) == pytest.approx(7.5)
    assert edit.bank_shape == "0.0,0.0 0.5,0.25 1.0,1.0"


def test_a_widget_that_is_left_alone_does_not_hurry_the_idle_timer(pad):
    waits = [seams.tick() for _ in range(200)]
    assert len(points()) == 3 and waits[-1] >= 0.2


def test_undo_and_redo_follow_a_click_that_was_recorded_before_the_curve_heard(pad):
    terrain, _ = pad
    push_idle_steps()
    points()[1].location.y = 0.25
    push_undo()
    assert halfway(terrain) == pytest.approx(7.5)
    bpy.ops.ed.undo()
    assert halfway(terrain) == pytest.approx(5)
    bpy.ops.ed.redo()
    assert halfway(terrain) == pytest.approx(7.5)


def test_a_copy_has_its_own_shape_and_a_file_holds_only_the_text(pad, tmp_path):
    bpy.ops.earthworks.duplicate_edit()
    seams.tick()
    points()[1].location.y = 0.25
    seams.tick()
    reopen(tmp_path / "shaped.blend")
    assert not bpy.data.node_groups
    first, _ = ew.Terrain.of(bpy.data.objects["Area"]).edits
    assert first.bank_shape == "0.0,0.0 0.5,0.5 1.0,1.0"
    assert shown()[1] == pytest.approx([0.5, 0.25])


@pytest.mark.parametrize("how", ["removed", "cleared", "spoilt"])
def test_nothing_is_left_behind(pad, how):
    terrain, edit = pad
    assert bpy.data.node_groups
    if how == "removed":
        terrain.remove_edit(edit)
    else:
        edit.curve.earthworks.bank_shape = "" if how == "cleared" else "steep"
    seams.tick()
    assert not bpy.data.node_groups
