"""The operators that add and arrange edits, as a script or a button runs them."""

import math

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, by_the_method, ground_from, hills, positions
from support.blender import assert_shows, curve, grid_mesh, linked, live, local, mode, select
from support.shown import traced_guides

ops = bpy.ops.earthworks


@pytest.fixture
def ground():
    return hills()


@pytest.fixture
def terrain(ground):
    return ew.Terrain.create(ground)


def counts():
    return [len(blocks) for blocks in (bpy.data.objects, bpy.data.meshes, bpy.data.curves)]


def test_add_edit_follows_the_method(terrain, ground):
    ring = box(30, 20, 60, 50)
    select(curve(box(30, 20, 60, 50, 105)))
    assert ops.add_edit(blend_width=12.0) == {"FINISHED"}
    wanted = by_the_method(*positions(ground), ground.heights, [ring], 105, 12)
    assert_shows(terrain, ew.Heightfield(wanted))


@pytest.mark.parametrize("level", [False, True])
def test_a_circle_at_zero_is_lifted_unless_told_not_to(level):
    ground = ew.Heightfield(np.full((81, 97), 100.0)) if level else hills()
    terrain = ew.Terrain.create(ground)
    for lift, low, high in [(True, 95, 115), (False, 0, 0)]:
        bpy.ops.curve.primitive_bezier_circle_add(radius=10, location=(40, 40, 0))
        ops.add_edit(lift=lift)
        assert low <= terrain.height_at([(40, 40)])[0] <= high


@pytest.mark.parametrize("size", [2.0, 20_000.0])
def test_default_widths_scale_with_the_terrain(size):
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((129, 129)), size / 128))
    bpy.ops.curve.primitive_bezier_circle_add(radius=size / 10, location=(size / 2, size / 2, 0))
    ops.add_edit()
    assert 0.01 < terrain.edits[0].blend_width / size < 0.15


def test_angles_are_radians_and_replace_the_blend(terrain):
    select(curve(box(30, 20, 60, 50, 105)))
    ops.add_edit(cut_angle=math.radians(45), mode="CUT")
    (edit,) = terrain.edits
    assert (edit.cut_angle, edit.fill_angle, edit.blend_width, edit.mode) == (45, None, 0, "cut")


@pytest.mark.parametrize("own_mesh", [False, True])
@pytest.mark.parametrize(
    ("points", "options", "cause"),
    [
        (None, {}, "No curve"),
        ([(10, 10, 0), (20, 20, 0)], {}, "three points"),
        ([(10, 10, 0), (20, math.nan, 0), (9, 30, 0)], {}, "finite"),
        (box(10, 10, 30, 30, 0), {"blend_width": -1.0}, "negative"),
        (box(900, 900, 930, 930, 0), {}, "misses"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(ground, own_mesh, points, options, cause):
    mesh = grid_mesh(ground) if own_mesh else ew.Terrain.create(ground).tiles[0]
    if own_mesh:
        mesh.modifiers.new("Displace", "DISPLACE")
    curves = [curve(points)] if points else []
    select(mesh, *curves)
    before, data, heights = counts(), mesh.data, local(mesh)
    with pytest.raises(RuntimeError, match=cause):
        ops.add_edit(**options)
    live()
    assert (counts(), mesh.data) == (before, data)
    assert all(modifier.show_viewport for modifier in mesh.modifiers)
    assert all(each.location.z == 0 for each in curves)
    np.testing.assert_array_equal(local(mesh), heights)


def test_add_edit_finds_the_terrain_underneath(terrain, ground):
    far = ew.Terrain.create(hills(origin=(500, 0)))
    select(curve(box(30, 20, 60, 50, 105)))
    ops.add_edit()
    assert (len(terrain.edits), len(far.edits)) == (1, 0)


def test_the_stack_operators(terrain, ground):
    first, second = (
        terrain.add_edit(curve(box(30, 20, 60, 50, z)), blend_width=0.0) for z in (101, 102)
    )
    ops.move_edit(direction="UP")
    assert terrain.edits == [second, first]
    assert terrain.height_at([(40, 40)])[0] == 101
    terrain.root.earthworks_terrain.picked = 1
    assert bpy.context.selected_objects == [first.curve]
    select(second.curve)
    live()
    assert terrain.root.earthworks_terrain.picked == 0
    ops.duplicate_edit()
    assert len(terrain.edits) == 3
    ops.remove_edit()
    assert terrain.edits == [second, first]
    ops.apply_preset(preset="PAD")
    assert first.target == "balanced"
    graded = terrain.heightfield()
    ops.bake()
    assert not terrain.edits
    np.testing.assert_array_equal(terrain.heightfield(graded=False).heights, graded.heights)


def test_grey_buttons_say_why():
    with pytest.raises(RuntimeError, match="no terrain"):
        ops.bake()
    ew.Terrain.create(hills())
    with pytest.raises(RuntimeError, match="No edit is active"):
        ops.remove_edit()


def test_a_stretch_is_left_out_and_put_back(terrain, ground):
    road = curve([(x, 40, 130) for x in (5, 30, 60, 90)], closed=False)
    terrain.add_edit(road, width=6.0, blend_width=2.0)
    mode(road, "EDIT")
    for point in road.data.splines[0].points:
        point.select = point.co.x in (30, 60)
    ops.leave_out()
    assert terrain.height_at([(15, 40), (45, 40)]).tolist() == [130, ground.heights[40, 45]]
    ops.leave_out(left_out=False)
    assert terrain.height_at([(45, 40)])[0] == 130


def building(ring, base):
    """A prism with walls and a flat roof."""
    count, mesh = len(ring), bpy.data.meshes.new("House")
    walls = [(i, (i + 1) % count, (i + 1) % count + count, i + count) for i in range(count)]
    points = [(x, y, z) for z in (0, 5) for x, y in ring]
    mesh.from_pydata(points, [], [*walls, tuple(range(count, 2 * count))])
    obj = linked("House", mesh)
    obj.location = base
    return obj


def test_a_pad_has_its_buildings_footprint_and_follows_it(terrain, ground):
    ell = [(0, 0), (20, 0), (20, 8), (8, 8), (8, 20), (0, 20)]
    house = building(ell, (30, 30, 125))
    select(house)
    ops.pad_under_objects(margin=0.0, blend_width=3.0)
    for location in [(30, 30, 125), (55, 41, 90)]:
        house.location = location
        live()
        ring = np.add(ell, location[:2])
        wanted = by_the_method(*positions(ground), ground.heights, [ring], location[2], 3)
        assert_shows(terrain, ew.Heightfield(wanted))

    ops.drop_to_ground()
    assert house.location.z == pytest.approx(ground.heights[51, 65], abs=1e-3)
    assert terrain.height_at([(58, 44)])[0] == pytest.approx(house.location.z, abs=1e-3)


def test_an_object_with_no_footprint_stops_all_pads(terrain):
    select(building(box(0, 0, 5, 5), (30, 30, 100)), linked("Marker"))
    before = counts()
    with pytest.raises(RuntimeError, match="'Marker' covers no ground"):
        ops.pad_under_objects()
    assert counts() == before


def test_the_terrain_operators(ground):
    mesh = grid_mesh(ground)
    select(mesh)
    ops.split(across=3)
    terrain = ew.Terrain.of(mesh.users_collection[0].objects["Ground Tile 001"])
    assert len(terrain.tiles) in (6, 9)
    ops.resize(size=(192, 160), lowest=0, highest=50)
    field = terrain.heightfield()
    assert field.grid.bounds.size == pytest.approx((192, 160))
    assert (field.heights.min(), field.heights.max()) == pytest.approx((0, 50), abs=1e-3)
    ops.join()
    assert len(bpy.context.active_object.data.vertices) == ground.heights.size
    select(curve(box(20, 20, 60, 50, 0)))
    ops.resample(cell_size=0.5, crop="SELECTION")
    assert terrain.heightfield().grid.bounds == pytest.approx((20, 20, 60, 50), abs=2)
    ops.delete()
    assert not bpy.data.palettes


@pytest.mark.parametrize("closed", [True, False])
def test_the_overlay_traces_the_outline_and_the_reach(terrain, closed):
    points = [(20, 20, 100), (70, 25, 100), (45, 40, 100), (60, 62, 100)]
    edit = terrain.add_edit(curve(points, closed=closed), width=6.0, blend_width=7.0)
    found = traced_guides(edit)
    footprint = shapely.Polygon(points) if closed else shapely.LineString(points).buffer(3)
    for ends, distance in [(found.outline, 0), (found.reach, 7)]:
        drawn = shapely.MultiLineString(list(ends[:, :2].reshape(-1, 2, 2)))
        wanted = footprint.buffer(distance).boundary
        assert wanted.buffer(0.4).contains(drawn)
        assert drawn.length > 0.93 * wanted.length


@pytest.fixture
def level():
    return ew.Terrain.create(ground_from(lambda x, y: 0.0, 60, 1.0))


def pad(terrain, height, **options):
    edit = terrain.add_edit(curve(box(10, 10, 30, 30, height)), blend_width=0.0, **options)
    select(edit.curve)
    return edit


def test_a_preset_keeps_the_mask_and_the_mute(level):
    edit = pad(level, 4, mask="yard", mute=True)
    ops.apply_preset(preset="LAKE")
    assert level.height_at([(20, 20)]) == 0
    edit.mute = False
    assert 0 < level.height_at([(20, 20)]) < 4
    assert level.masks()["yard"].height_at([(20, 20)]) == 1


def test_reshaping_a_duplicate_leaves_the_first_edit_as_it_was(level):
    pad(level, 4)
    ops.duplicate_edit()
    for point in level.edits[1].curve.data.splines[0].points:
        point.co.x += 25
    assert level.height_at([(20, 20), (45, 20)]).tolist() == [4, 4]


@pytest.mark.parametrize(("index", "direction"), [(0, "UP"), (2, "DOWN")])
def test_an_edit_at_the_end_of_the_stack_does_not_go_round(level, index, direction):
    edits = [pad(level, height) for height in (1, 2, 3)]
    level.root.earthworks_terrain.active = index
    select(edits[index].curve)
    ops.move_edit(direction=direction)
    assert level.edits == edits
