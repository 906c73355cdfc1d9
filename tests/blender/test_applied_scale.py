"""Apply Scale multiplies a curve's radii, and must not change a corridor's width."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import seams
from support.blender import curve, live, mode, push_idle_steps, push_undo, reopen, select

LINE = [(-5, 0, 1), (5, 0, 1)]


@pytest.fixture
def terrain():
    return ew.Terrain.create(ew.Heightfield(np.zeros((81, 21)), (2.0, 0.5), (-20, -20)))


def width(terrain):
    """Of the road at x = 0. Those here end between two rows of samples."""
    return np.count_nonzero(terrain.heightfield().heights[:, 10]) * 0.5


def road(terrain, kind="POLY"):
    return terrain.add_edit(curve(LINE, closed=False, kind=kind), width=4.5, blend_width=0.0)


def apply_scale(obj, scale=None, **how):
    if scale:
        obj.scale = scale
    select(obj)
    bpy.ops.object.transform_apply(**how)


@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
@pytest.mark.parametrize("scale", [(3, 3, 3), (3, 1, 1), (-0.2, 0.5, 1)])
@pytest.mark.parametrize("is_live", [True, False])
def test_the_width_stays(terrain, kind, scale, is_live):
    terrain.root.earthworks_terrain.live = is_live
    edit = road(terrain, kind)
    edit.curve.rotation_euler.z = np.pi
    for _ in range(2):
        apply_scale(edit.curve, scale)
    assert width(terrain) == 4.5
    assert not any("radius" in note for note in edit.notes)


def test_a_scale_that_leaves_the_radii_alone(terrain):
    apply_scale(road(terrain).curve, (3, 3, 3), properties=False)
    assert width(terrain) == 4.5


def test_the_radius_still_scales_the_width(terrain):
    obj = road(terrain).curve
    apply_scale(obj, (3, 3, 3))
    mode(obj, "EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    for point in obj.data.splines[0].points:
        point.radius *= 3
    mode(obj, "OBJECT")
    assert width(terrain) == 13.5
    apply_scale(obj, (2, 2, 2))
    assert width(terrain) == 13.5


def test_undo_and_redo(terrain):
    edit = road(terrain)
    edit.curve.scale = 3, 3, 3
    select(edit.curve)
    push_idle_steps()
    with seams.paused():
        bpy.ops.object.transform_apply()
    push_undo()
    for step in (bpy.ops.ed.undo, bpy.ops.ed.redo) * 2:
        assert width(terrain) == 4.5
        step()
    assert (width(terrain), edit.curve.scale.x) == (4.5, 1)


def test_a_file_that_has_no_record_of_its_radii(terrain, tmp_path):
    obj = road(terrain).curve
    terrain.root.earthworks_terrain.live = False
    obj.scale = 2, 2, 2
    for point in obj.data.splines[0].points:
        point.radius = 3
    live()
    for name in ("last_seen", "unit_radius"):
        obj.earthworks.property_unset(name)
    reopen(tmp_path / "old.blend")
    obj = bpy.data.objects["Curve"]
    apply_scale(obj)
    assert width(ew.Terrain.of(obj)) == 13.5


@pytest.mark.parametrize("scale", [0.5, 3, 1000])
def test_a_scale_that_was_applied_before_add_edit(terrain, scale):
    obj = curve(np.divide(LINE, scale), closed=False)
    apply_scale(obj, (scale,) * 3)
    bpy.ops.earthworks.add_edit(width=4.5, blend_width=0.0, lift=False)
    assert width(terrain) == 4.5


@pytest.mark.parametrize("radius", [0.01, 3, 10])
def test_one_radius_on_all_points_counts_as_one_in_a_script_too(terrain, radius):
    obj = curve(LINE, closed=False)
    for point in obj.data.splines[0].points:
        point.radius = radius
    terrain.add_edit(obj, width=4.5, blend_width=0.0)
    assert width(terrain) == 4.5
