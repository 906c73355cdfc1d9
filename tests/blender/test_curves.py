"""Curves are read as Blender draws them."""

import itertools
import math

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills, seams
from support.blender import add_spline, assert_shows, attribute, curve, linked, live, mode, select
from support.operators import ops

RING = box(20, 20, 50, 45, 120)
WAVY = [(20, 20, 118), (45, 12, 120), (70, 25, 121), (60, 55, 119), (35, 60, 120), (15, 45, 122)]


def drawn(obj):
    """The vertices of Blender's own mesh of a curve, in the world."""
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    mesh, matrix = shown.to_mesh(), np.array(shown.matrix_world)
    points = attribute(mesh, "position") if mesh and mesh.vertices else np.empty((0, 3))
    shown.to_mesh_clear()
    return points @ matrix[:3, :3].T + matrix[:3, 3]


@pytest.fixture
def ground():
    return hills((65, 81))


@pytest.fixture
def terrain(ground):
    return ew.Terrain.create(ground)


def assert_pad(terrain, ground, rings):
    live()
    assert_shows(terrain, ground.apply(ew.Area(rings, blend_width=8.0)), atol=5e-3)


@pytest.mark.parametrize(
    ("closed", "to_ends", "as_bezier"), list(itertools.product([False, True], repeat=3))
)
def test_nurbs_match_blenders_own(closed, to_ends, as_bezier):
    rng = np.random.default_rng(0)
    for count, order in itertools.product(range(2, 11), range(2, 7)):
        obj = curve(rng.uniform(-9, 9, (count, 3)), closed=closed, kind="NURBS")
        spline = obj.data.splines[0]
        for point in spline.points:
            point.co.w = rng.uniform(0.5, 2)
        spline.use_endpoint_u, spline.use_bezier_u, spline.order_u = to_ends, as_bezier, order
        (line,) = seams.lines_of(obj)
        np.testing.assert_allclose(line, drawn(obj), atol=2e-3, err_msg=f"{count} {order}")
        bpy.data.objects.remove(obj)


@pytest.mark.parametrize("kind", ["POLY", "BEZIER", "NURBS"])
@pytest.mark.parametrize("newer", [False, True])
def test_each_kind_of_spline_under_a_parent(terrain, ground, kind, newer):
    obj = curve(WAVY, kind=kind)
    obj.parent = parent = linked("Parent")
    obj.rotation_euler, obj.scale = (0.02, 0, 0.2), (0.9, 0.7, 1)
    parent.location = 12, 3, -4
    ring = drawn(obj)
    if newer:
        select(obj)
        bpy.ops.object.convert(target="CURVES")
        assert obj.type == "CURVES"
    else:
        obj.data.bevel_depth, obj.data.extrude = 2, 1
    terrain.add_edit(obj, blend_width=8.0)
    assert_pad(terrain, ground, ring)
    parent.location.x -= 5
    assert_pad(terrain, ground, ring - (5, 0, 0))


def test_a_filled_flat_curve_with_a_hole_and_an_open_spline(terrain, ground):
    obj, hole, line = curve(RING), box(28, 26, 42, 38, 120), [(60, 5, 120), (70, 55, 120)]
    add_spline(obj.data, hole)
    add_spline(obj.data, line, closed=False)
    obj.data.dimensions, obj.data.fill_mode, obj.location.z = "2D", "BOTH", 120
    obj.data.splines[0].points.foreach_set("co", np.insert(RING, 3, 1, axis=1).ravel())  # no effect
    terrain.add_edit(obj, blend_width=3.0, width=4.0)
    live()
    edits = ew.Area([RING, hole], blend_width=3.0), ew.Corridor(line, width=4.0, blend_width=3.0)
    assert_shows(terrain, ground.apply(edits))


@pytest.mark.parametrize("bevel", [0, 1])
def test_a_hook_moves_its_point(terrain, ground, bevel):
    obj, empty = curve(RING), linked("Hook")
    obj.data.bevel_depth = bevel
    hook = obj.modifiers.new("Hook", "HOOK")
    hook.object = empty
    hook.vertex_indices_set([2])
    terrain.add_edit(obj, blend_width=8.0)
    live()
    empty.location = 15, 10, 0
    assert_pad(terrain, ground, [*RING[:2], (65, 55, 120), RING[3]])


@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
@pytest.mark.parametrize("on_spline", [False, True])
def test_a_deforming_modifier_counts(terrain, ground, kind, on_spline):
    obj = curve(WAVY, kind=kind)
    plain = drawn(obj)
    cast = obj.modifiers.new("Cast", "CAST")
    cast.factor, cast.use_apply_on_spline = 0.6, on_spline
    assert np.abs(drawn(obj) - plain).max() > 1
    terrain.add_edit(obj, blend_width=8.0)
    assert_pad(terrain, ground, drawn(obj))
    mode(obj, "EDIT")
    cast.show_in_editmode = True
    assert_pad(terrain, ground, drawn(obj))


def test_a_curve_that_blender_has_yet_to_evaluate(terrain, ground):
    obj = curve(WAVY)
    cast = obj.modifiers.new("Cast", "CAST")
    live()
    cast.factor = 0.6
    terrain.add_edit(obj, blend_width=8.0)
    assert_pad(terrain, ground, drawn(obj))


def test_a_modifier_that_cannot_be_followed_is_named(terrain):
    obj = curve(WAVY)
    obj.data.bevel_depth = 1
    obj.modifiers.new("Bend", "SIMPLE_DEFORM")
    with pytest.raises(ew.EarthworksError, match=r"'Bend'.*Apply on Spline"):
        terrain.add_edit(obj)


def test_shape_keys_count(terrain, ground):
    obj = curve(RING)
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.data[0].co.x -= 10
    terrain.add_edit(obj, blend_width=8.0)
    key.value = 0.5
    assert_pad(terrain, ground, [(15, 20, 120), *RING[1:]])


@pytest.mark.parametrize("how", ["eye", "disabled", "excluded"])
def test_a_hidden_curve_still_counts_and_follows_its_settings(terrain, ground, how):
    obj, collection = curve(RING), bpy.data.collections.new("Hidden")
    bpy.context.scene.collection.children.link(collection)
    bpy.context.scene.collection.objects.unlink(obj)
    collection.objects.link(obj)
    edit = terrain.add_edit(obj, blend_width=2.0)
    live()
    if how == "eye":
        obj.hide_set(True)
    obj.hide_viewport = how == "disabled"
    bpy.context.view_layer.layer_collection.children["Hidden"].exclude = how == "excluded"
    live()
    edit.blend_width = 8
    assert_pad(terrain, ground, RING)
    obj.location.x = 9
    terrain.update()
    assert_pad(terrain, ground, np.add(RING, (9, 0, 0)))


@pytest.mark.parametrize("mirror", [1, -1])
def test_radius_and_tilt_lay_the_road_on_blenders_own_ribbon(terrain, mirror):
    obj = curve([(10 * mirror, 30, 120), (70 * mirror, 30, 120)], closed=False)
    obj.scale.x = mirror
    terrain.add_edit(obj, width=5.0, blend_width=0.0)
    for point in obj.data.splines[0].points:
        point.radius, point.tilt = 2, math.radians(10)
    obj.data.bevel_mode = "OBJECT"
    obj.data.bevel_object = curve([(-2, 0, 0), (2, 0, 0)], closed=False)
    ribbon = drawn(obj)
    assert np.ptp(ribbon[:, 2]) > 1
    np.testing.assert_allclose(terrain.height_at(ribbon), ribbon[:, 2], atol=1e-3)


def test_marked_points_leave_a_stretch_out(terrain, ground):
    line = [(x, 30, 125) for x in (5, 25, 50, 75)]
    obj = curve(line, closed=False)
    terrain.add_edit(obj, width=5.0, blend_width=3.0)
    live()
    mode(obj, "EDIT")
    for index, point in enumerate(obj.data.splines[0].points):
        point.select = index in (1, 2)
    ops.leave_out()
    mode(obj, "OBJECT")
    live()
    assert_shows(terrain, ground.apply(ew.Corridor(line, width=5, blend_width=3, gaps=[(20, 45)])))
