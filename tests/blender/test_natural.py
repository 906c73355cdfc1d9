"""Rough banks and landforms on curves: their pattern, their set-up and their guides."""

import math

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, hills, positions, seams
from support.blender import curve, live, reopen, select, with_own_material
from support.operators import draw
from support.shown import traced_guides

FOOT = [(-40, -35, 0), (5, -45, 0), (42, -20, 0), (35, 38, 0), (-30, 40, 0)]
LINE = [(-50, -30, 0), (-10, 5, 0), (20, -5, 0), (50, 30, 0)]
ROUGH = {"blend_width": 25.0, "roughness": 0.8, "feature_size": 16.0}


def level(cell=1.0):
    count = round(160 / cell) + 1
    return ew.Heightfield(np.zeros((count, count)), cell, (-80, -80))


def heights(terrain):
    return terrain.heightfield().heights


def mountain():
    terrain = ew.Terrain.create(level())
    return terrain, terrain.add_edit(curve(FOOT), preset="mountain")


def test_the_pattern_moves_and_turns_with_the_object():
    terrain, edit = mountain()
    before = heights(terrain)
    edit.curve.location, edit.curve.rotation_euler.z = (7, -12, 0), math.pi / 2
    turned = np.roll(np.rot90(before, -1), (-12, 7), axis=(0, 1))
    np.testing.assert_allclose(heights(terrain), turned, atol=0.05)
    assert np.abs(turned - before).max() > 3


def test_moving_the_first_point_changes_the_bank_only_near_it():
    ground = level()
    terrain = ew.Terrain.create(ground)
    edit = terrain.add_edit(curve(box(-40, -40, 40, 40, 15)), **ROUGH)
    before = heights(terrain)
    edit.curve.data.splines[0].points[0].co.xy = -47, -45
    change, (x, y) = np.abs(heights(terrain) - before), positions(ground)
    assert change.max() > 1 and change[(x > 50) & (y > -20)].max() < 1e-3


@pytest.mark.parametrize("applied", ["transform", "origin"])
def test_applying_a_transform_keeps_the_pattern(applied, tmp_path):
    terrain, edit = mountain()
    obj = edit.curve
    obj.location, obj.rotation_euler.z, obj.scale = (7, -12, 0), 0.6, (1.1, 0.9, 1)
    before = heights(terrain)
    select(obj)
    if applied == "transform":
        bpy.ops.object.transform_apply()
    else:
        bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
    assert obj.location.length < 1e-4
    np.testing.assert_allclose(heights(terrain), before, atol=0.01)
    reopen(tmp_path / "applied.blend")
    terrain = ew.Terrain.of(bpy.data.objects["Curve"])
    np.testing.assert_allclose(heights(terrain), before, atol=0.01)


_RIVER = {"surface": "water", "target": "downhill", "section": "u", "depth": 1.0}


@pytest.mark.parametrize(
    "options",
    [
        _RIVER | {"meander": 1.0},
        _RIVER | {"edge_roughness": 1.0},
        _RIVER | {"freeboard": 0.3},
        {"high_side": "left", "target": "relative", "offset": 9.0},
    ],
)
def test_what_has_a_pattern_but_no_roughness_is_anchored_too(options, tmp_path):
    """Neither an applied mirror nor the round trip through a file may change it."""
    terrain, path = ew.Terrain.create(hills((81, 81), 2.0, (-80, -80))), tmp_path / "edits.geojson"
    obj = curve(LINE, closed=False)
    terrain.add_edit(obj, width=8.0, blend_width=10.0, **options)
    obj.rotation_euler.z, obj.scale.x = 0.6, -1
    before = heights(terrain)
    select(obj)
    bpy.ops.object.transform_apply()
    np.testing.assert_allclose(heights(terrain), before, atol=0.01)
    assert seams.edits_of(obj)[0].anchor[2] == pytest.approx(math.degrees(0.6) - 180, abs=1e-3)
    bpy.ops.earthworks.export_edits(filepath=str(path))
    ground = terrain.heightfield(graded=False)
    np.testing.assert_allclose(ground.apply(ew.read_edits(path, ground)).heights, before, atol=0.01)


@pytest.mark.parametrize("anchor", [None, (12.5, -300.0, 35.0)])
def test_a_shape_keeps_its_heights_on_a_turned_terrain(anchor):
    ground = level()
    terrain = ew.Terrain.create(ground)
    terrain.root.rotation_euler.z = 0.5
    terrain.update()
    ground = terrain.heightfield()
    shape = ew.Area(box(-30, -20, 25, 30, 15), anchor=anchor, **ROUGH)
    terrain.add_edit(shape)
    np.testing.assert_allclose(heights(terrain), ground.apply(shape).heights, atol=2e-3)


@pytest.mark.parametrize("unit", [1.0, 0.01])
def test_a_turned_mountain_makes_the_round_trip_through_a_file(unit, tmp_path):
    bpy.context.scene.unit_settings.scale_length = unit
    terrain, edit = mountain()
    edit.curve.location, edit.curve.rotation_euler.z = (7, -12, 0), 0.6
    edit.curve.data.splines[0].points[0].co.x -= 5
    edit.bank_shape, edit.seed = [(0, 0), (0.4, 0.6), (1, 1)], 5
    before, path = heights(terrain), str(tmp_path / "edits.geojson")
    bpy.ops.earthworks.export_edits(filepath=path)
    terrain.remove_edit(edit)
    bpy.ops.earthworks.import_edits(filepath=path)
    np.testing.assert_allclose(heights(terrain), before, atol=0.01)


@pytest.mark.parametrize(
    ("preset", "shape"), [("MOUNTAIN", "POLYGON"), ("MOUNTAIN", "LINE"), ("MOUNTAIN", "CIRCLE")]
)
def test_a_drawn_mountain_rises_from_a_smooth_closed_foot(preset, shape):
    ground = level()
    terrain = with_own_material(ew.Terrain.create(ground))
    obj = draw(preset, [(0, 0, 0), (45, 0, 0)] if shape == "CIRCLE" else FOOT, shape)
    (spline,), made = obj.data.splines, heights(terrain)
    assert spline.type == "BEZIER" and spline.use_cyclic_u
    assert made.max() == pytest.approx(obj.earthworks.offset, rel=0.1) and made.max() > 12
    assert made.min() == 0 and not made[np.hypot(*positions(ground)) > 58].any()


@pytest.mark.parametrize(("preset", "way"), [("RIDGE", 1), ("CANYON", -1)])
def test_a_drawn_ridge_only_rises_and_a_canyon_only_sinks(preset, way):
    terrain = with_own_material(ew.Terrain.create(level()))
    draw(preset, LINE, "LINE", natural=True)
    assert (way * heights(terrain)).min() == 0
    assert (way * terrain.height_at(np.array(LINE)[:, :2])).min() > 8


def test_banks_are_natural_only_when_asked_and_each_has_its_own_seed():
    terrain = with_own_material(ew.Terrain.create(level()))
    plain = draw("PAD", box(-70, -70, -50, -50, 0), "POLYGON").earthworks
    assert not any(getattr(plain, name) for name in ("roughness", "rounding", "detail", "seed"))
    draw("PAD", box(50, 50, 70, 70, 0), "POLYGON", natural=True)
    select(curve(FOOT), curve(box(0, 0, 9, 9, 0)))
    bpy.ops.earthworks.add_edit(preset="MOUNTAIN", natural=True)
    rough = [edit for edit in terrain.edits if edit.roughness and edit.rounding]
    assert sorted(edit.seed for edit in rough) == [1, 2, 3]


@pytest.mark.parametrize("natural", [False, True])
@pytest.mark.parametrize("landform", ["mountain", "ridge", "canyon"])
def test_another_preset_leaves_nothing_of_a_landform(landform, natural):
    terrain = ew.Terrain.create(hills(origin=(-50, -50)))
    found = []
    for first in landform, None:
        edit = terrain.add_edit(curve(FOOT), preset=first)
        select(edit.curve)
        bpy.ops.earthworks.apply_preset(preset="LAKE", natural=natural)
        found.append(heights(terrain))
        terrain.remove_edit(edit)
    np.testing.assert_array_equal(*found)


def test_resample_and_resize_keep_a_summit_and_a_crest():
    terrain = with_own_material(ew.Terrain.create(level(2.0)))
    peak, ridge = draw("MOUNTAIN", FOOT, natural=True), draw("RIDGE", LINE, "LINE", natural=True)
    before = peak.earthworks.offset, peak.earthworks.rounding
    bpy.ops.earthworks.resample(cell_size=1.0)
    assert (peak.earthworks.offset, peak.earthworks.rounding) == before
    bpy.ops.earthworks.resize(size=(320, 320))
    assert peak.earthworks.offset == pytest.approx(2 * before[0], rel=0.1)
    assert peak.earthworks.blend_width == ridge.earthworks.width == 0
    assert heights(terrain).max() > 2 * before[0]


def test_a_landform_goes_under_the_road_that_was_drawn_before_it():
    found = []
    for order in slice(None), slice(None, None, -1):
        bpy.ops.wm.read_homefile(use_empty=True)
        terrain = with_own_material(ew.Terrain.create(level()))
        for drawn in [("MOUNTAIN", FOOT), ("ROAD", LINE, "LINE")][order]:
            draw(*drawn)
        found.append(heights(terrain))
    np.testing.assert_array_equal(*found)


def test_the_guides_of_an_inward_area_are_its_foot_and_its_top():
    hook = [(-60, -60), (60, -60), (60, 60), (0, 60), (0, -30), (-60, -30)]
    terrain, foot = ew.Terrain.create(level()), shapely.Polygon(hook)
    edit = terrain.add_edit(ew.Area(hook, height=20.0, inward=True, blend_width=20.0))
    found = traced_guides(edit)
    for ends, wanted in (found.outline, foot.buffer(-20).exterior), (found.reach, foot.exterior):
        drawn = shapely.multilinestrings(ends[:, :2].reshape(-1, 2, 2))
        assert wanted.buffer(0.5).contains(drawn) and drawn.length > 0.8 * wanted.length
    assert found.middle[2] == pytest.approx(20)
    handle = shapely.Point((found.edge + 20 * found.outward)[:2])
    assert handle.distance(foot.buffer(-20)) < 1
    edit.blend_width = 0.0
    assert traced_guides(edit).middle[2] == pytest.approx(20, abs=1)


def roundness(terrain, radius):
    """The sharpest kink in the heights around a circle, which on a true cone has none."""
    turn = np.linspace(0, 2 * np.pi, 360)
    around = terrain.height_at(radius * np.column_stack([np.cos(turn), np.sin(turn)]))
    return np.abs(np.diff(around, 2)).max()


@pytest.mark.parametrize("kind", ["BEZIER", "NURBS", "CURVES"])
def test_a_coarse_curve_under_a_tall_bank_is_noted_and_refined(kind):
    terrain = ew.Terrain.create(level(0.5))
    add = bpy.ops.curve.primitive_nurbs_circle_add
    (add if kind == "NURBS" else bpy.ops.curve.primitive_bezier_circle_add)(radius=50)
    obj = bpy.context.object
    obj.data.splines[0].resolution_u, obj.location.z = 4, 20
    if kind == "CURVES":
        bpy.ops.object.convert(target="CURVES")
    edit = terrain.add_edit(bpy.context.object, blend_width=20.0)
    assert any("ribs" in note for note in edit.notes)
    before = roundness(terrain, 55)
    edit.blend_width = 2.0
    assert not edit.notes
    edit.blend_width = 20.0
    bpy.ops.earthworks.refine_curve()
    assert not edit.notes and roundness(terrain, 55) < before / 3


def test_finer_cells_refine_the_curves_that_we_drew_and_no_others():
    terrain = with_own_material(ew.Terrain.create(level(8.0)))
    ours = draw("ROAD", LINE, "LINE", natural=True)
    bpy.ops.curve.primitive_bezier_circle_add(radius=20, location=(-40, 40, 5))
    theirs = terrain.add_edit(bpy.context.object, blend_width=9.0, roughness=0.02).curve
    splines = [obj.data.splines[0] for obj in (ours, theirs)]
    drawn = splines[0].resolution_u
    terrain.resample(cell_size=0.5)
    resampled = [spline.resolution_u for spline in splines]
    for obj in ours, theirs:
        select(obj)
        bpy.ops.earthworks.refine_curve()
    assert resampled == [splines[0].resolution_u, 12]
    assert splines[0].resolution_u > 1.5 * drawn and splines[1].resolution_u > 1.5 * 12


@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
def test_real_corners_are_no_fault(kind):
    terrain = ew.Terrain.create(level())
    obj = curve([(x, y, 20) for x, y, _ in FOOT], kind=kind)
    for point in obj.data.splines[0].bezier_points:
        point.handle_left_type = point.handle_right_type = "VECTOR"
    assert not terrain.add_edit(obj, blend_width=25.0).notes


@pytest.mark.parametrize(("roughness", "most"), [(0.3, 5.0), (0.0, 2.5)])
def test_a_drawn_curve_turns_too_little_at_each_edge_to_show(roughness, most):
    with_own_material(ew.Terrain.create(level(0.25))).root.earthworks_terrain.live = False
    obj = draw("PLAIN", [(-70, -60, 0), (0, 60, 0), (70, -60, 0)], "LINE", natural=True)
    if obj.earthworks.roughness > roughness + 0.01:
        obj.earthworks.roughness = roughness
        bpy.ops.earthworks.refine_curve()
    live()
    edges = np.diff([complex(*vertex.co.xy) for vertex in obj.to_mesh().vertices])
    assert most / 2 < np.degrees(np.abs(np.angle(edges[1:] / edges[:-1]))).max() < most
