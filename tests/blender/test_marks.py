"""Spot heights and forced stretches, which are stored with a curve's points."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import seams
from support.blender import mode, push_undo, reopen, save, select

NAN = np.nan
LINE = [(x, 50, 10) for x in range(10, 190, 20)]
SPOTS = [NAN, 12, NAN, NAN, NAN, 14, NAN, NAN, NAN]
#: Stretches that touch, and two of a kind with only one edge between them.
STRUCTURES = [("bridge", 0, 20), ("tunnel", 20, 40), ("bridge", 40, 80), ("bridge", 100, 120)]


@pytest.fixture
def terrain():
    return ew.Terrain.create(ew.Heightfield(np.full((21, 41), 10.0), 5.0))


def use_on_all_points(road, tool, **settings):
    mode(road, "EDIT")
    bpy.ops.curve.select_all(action="SELECT")
    tool(**settings)
    mode(road, "OBJECT")


def add_road(terrain, kind="POLY"):
    shape = ew.Corridor(LINE, width=6.0, spot_heights=SPOTS, structures=STRUCTURES)
    road = terrain.add_edit(shape).curve
    select(road)
    if kind != "POLY":
        use_on_all_points(road, bpy.ops.curve.spline_type_set, type=kind)
    return road


def assert_marked(road, held=((30, 50, 12), (110, 50, 14)), structures=STRUCTURES):
    (edit,) = seams.edits_of(road)
    is_held = ~np.isnan(edit.spot_heights)
    found = np.column_stack([edit.points[is_held, :2], edit.spot_heights[is_held]])
    np.testing.assert_allclose(found, held, atol=1e-4)
    assert [each.kind for each in edit.structures] == [each[0] for each in structures]
    ends = [each[1:] for each in edit.structures]
    np.testing.assert_allclose(ends, [each[1:] for each in structures], atol=1e-3)


@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
def test_marks_survive_reversing_saving_and_an_applied_transform(terrain, kind, tmp_path):
    road = add_road(terrain, kind)
    assert_marked(road)
    use_on_all_points(road, bpy.ops.curve.switch_direction)
    road.location.z += 3
    bpy.ops.object.transform_apply()
    name = road.name
    save(tmp_path / "road.blend")
    reopen(tmp_path / "road.blend")
    backward = [(kind, 160 - end, 160 - start) for kind, start, end in STRUCTURES[::-1]]
    assert_marked(bpy.data.objects[name], [(110, 50, 17), (30, 50, 15)], backward)


@pytest.mark.parametrize("kind", ["POLY", "BEZIER"])
@pytest.mark.parametrize("cuts", [1, 3])
def test_subdividing_keeps_every_mark_and_adds_none(terrain, cuts, kind):
    if kind == "POLY" and bpy.app.version < (4, 5):
        pytest.skip("Older versions copy the next point's weight, which nothing can tell apart")
    road = add_road(terrain, kind)
    use_on_all_points(road, bpy.ops.curve.subdivide, number_cuts=cuts)
    assert_marked(road)


def test_a_new_dot_is_free_and_a_removed_one_leaves_its_bridge(terrain):
    road = add_road(terrain)
    seams.drag_point(road, 1.5)
    seams.drag_point(road, 5.5)
    seams.remove_point(road, 4)
    assert_marked(road)


@pytest.mark.parametrize("seed", range(8))
def test_any_marks_on_a_loop_come_back(terrain, seed):
    rng = np.random.default_rng(seed)
    count = 3 + seed % 4
    turns = np.arange(count) * 2 * np.pi / count
    ring = np.column_stack([100 + 40 * np.cos(turns), 50 + 40 * np.sin(turns), 10 + 0 * turns])
    side = 80 * np.sin(np.pi / count)
    kinds = rng.choice(["", "", "bridge", "bridge", "tunnel", "ground"], count).tolist()
    structures = [(kind, at * side, (at + 1) * side) for at, kind in enumerate(kinds) if kind]
    shape = ew.Corridor(ring, width=4.0, closed=True, structures=structures)
    (edit,) = seams.edits_of(terrain.add_edit(shape).curve)
    middles = (np.arange(count) + 0.5) * side
    found = ["".join(kind for kind, a, b in edit.structures if a < at < b) for at in middles]
    assert found == kinds


def test_a_gap_keeps_its_weight_and_goes_with_other_marks(terrain):
    marks = {"spot_heights": SPOTS, "gaps": [(20, 60)], "structures": [("ground", 55, 70)]}
    road = terrain.add_edit(ew.Corridor(LINE, width=6.0, **marks)).curve
    assert_marked(road, structures=[("ground", 55, 70)])
    np.testing.assert_allclose(seams.edits_of(road)[0].gaps, [(20, 60)], atol=1e-3)
    assert [point.weight_softbody for point in road.data.splines[0].points][2] == 100


def test_marks_survive_undo_a_duplicate_and_a_file_in_other_units(terrain, tmp_path):
    name = add_road(terrain).name
    push_undo()
    bpy.ops.earthworks.let_go(index=0, last=8)
    push_undo()
    bpy.ops.ed.undo()
    select(bpy.data.objects[name])
    bpy.ops.earthworks.duplicate_edit()
    assert_marked(bpy.context.view_layer.objects.active)

    bpy.ops.earthworks.export_edits(filepath=str(tmp_path / "edits.geojson"))
    bpy.context.scene.unit_settings.scale_length = 0.5
    assert seams.edits_of(bpy.data.objects[name])[0].metre == 2
    bpy.ops.earthworks.import_edits(filepath=str(tmp_path / "edits.geojson"))
    doubled = [(kind, 2 * start, 2 * end) for kind, start, end in STRUCTURES]
    assert_marked(terrain.edits[-1].curve, [(60, 100, 24), (220, 100, 28)], doubled)


def test_a_baked_road_keeps_its_marks_in_the_file(terrain, tmp_path):
    marks = {"spot_heights": SPOTS, "structures": [("bridge", 60, 80)]}
    terrain.add_edit(ew.Corridor(LINE, width=4.0, preset="road", **marks))
    terrain.add_surfaces()
    terrain.bake()
    name = terrain.root.name
    save(tmp_path / "baked.blend")
    reopen(tmp_path / "baked.blend")
    heights = ew.Terrain.of(bpy.data.objects[name]).height_at([(110, 50), (80, 50)])
    assert heights == pytest.approx([14, 10], abs=0.01)


def test_the_users_own_weights_are_no_marks(terrain):
    road = terrain.add_edit(ew.Corridor(LINE, width=6.0)).curve
    weights = 0.01, 0.5, 2, 50, 97, 98, 98, 99, 99
    for point, weight in zip(road.data.splines[0].points, weights, strict=True):
        point.weight_softbody = weight
    (edit,) = seams.edits_of(road)
    assert (edit.spot_heights, edit.structures, edit.gaps) == (None, (), ())
