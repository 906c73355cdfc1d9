"""Levels of detail."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills, same_bits
from support.blender import (
    assert_shows,
    curve,
    live,
    local,
    on_border,
    push_undo,
    raise_around,
    render,
    select,
    world,
)
from support.operators import sculpting

GROUND = hills((401, 523))
RING = box(100, 100, 115, 112, 140)
PAD = ew.Area(RING, blend_width=6.0)


@pytest.fixture
def terrain():
    return ew.Terrain.create(GROUND, vertex_budget=20_000)


def shown(terrain):
    return [obj for obj in terrain.tiles if obj.data.vertices]


def tile_at(terrain, place):
    def holds(plan):
        return (plan.min(axis=0) <= place).all() and (place < plan.max(axis=0)).all()

    return next(obj for obj in shown(terrain) if holds(local(obj)[:, :2]))


def cell_at(terrain, place):
    return float(np.diff(local(tile_at(terrain, place))[:2, 0])[0])


def assert_closed(terrain):
    """The tiles cover the ground once, and each border vertex lies on its neighbours' borders."""
    tiles = [world(obj) for obj in shown(terrain)]
    assert sum(np.ptp(points[:, :2], axis=0).prod() for points in tiles) == 400 * 522
    borders = np.concatenate([points[on_border(points)] for points in tiles])
    for points in tiles:
        for axis, along in (0, 1), (1, 0):
            for line in points[:, axis].min(), points[:, axis].max():
                own, met = (each[each[:, axis] == line] for each in (points, borders))
                laid = np.interp(met[:, along], own[:, along], own[:, 2], np.nan, np.nan)
                assert np.nanmax(np.abs(laid - met[:, 2])) < 1e-3


def test_detail_follows_the_active_edit_with_no_cracks(terrain):
    tiles = terrain.tiles
    edit = terrain.add_edit(curve(RING), blend_width=6.0)
    for shift in (0, 0, 0), (9, 3, 0), (300, 200, 0), (415, 290, 0), (20, 22, 0):
        edit.curve.location = shift
        live()
        graded = GROUND.apply(ew.Area(np.add(RING, shift), blend_width=6.0))
        assert cell_at(terrain, np.add((104, 104), shift[:2])) == 1
        assert cell_at(terrain, (10, 390)) > 1
        assert_shows(terrain, graded)
        assert_closed(terrain)
        assert sum(len(obj.data.vertices) for obj in tiles) <= 20_000
    assert terrain.tiles == tiles
    assert same_bits(terrain.heightfield().heights, graded.heights)


def test_an_edit_that_is_not_active_moves_over_coarse_tiles_with_no_cracks(terrain):
    ring = box(150, 60, 400, 300, 60)
    large = terrain.add_edit(curve(ring), blend_width=20.0).curve
    small = terrain.add_edit(PAD).curve
    for x in range(0, -120, -23):
        large.location.x = x
        live()
        assert_shows(
            terrain, GROUND.apply([ew.Area(np.add(ring, (x, 0, 0)), blend_width=20.0), PAD])
        )
        assert_closed(terrain)
    select(small)
    live()
    assert cell_at(terrain, (104, 104)) == 1


def test_a_region_can_be_asked_for(terrain):
    terrain.add_edit(PAD)
    terrain.show_detail((400, 300, 420, 315))
    assert [cell_at(terrain, at) for at in [(400, 300), (419, 314), (104, 104)]] == [1, 1, 1]
    assert_closed(terrain)


def test_the_count_of_objects_is_bounded():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((1025, 1025), "f")), vertex_budget=100_000)
    assert 200 < len(terrain.tiles) <= 256


def test_work_on_a_coarse_tile_goes_into_the_ground_and_can_be_undone(terrain):
    terrain.show_detail((0, 0, 9, 9))
    push_undo()
    cell = int(cell_at(terrain, (448, 320)))
    tile = tile_at(terrain, (449, 321))
    centre = local(tile)[3 * 17 + 3, :2]
    raise_around(tile, centre, 0.5, 8)
    push_undo()
    live()
    col, row = centre.astype(int)
    change = terrain.heightfield().heights - GROUND.heights
    assert change[row, [col, col + cell // 2, col + cell]] == pytest.approx([8, 4, 0], abs=1e-3)
    terrain.show_detail((col - 3, row - 3, col + 3, row + 3))
    assert_shows(terrain, ew.Heightfield(GROUND.heights + change))
    bpy.ops.ed.undo()
    assert same_bits(terrain.heightfield().heights, GROUND.heights)
    assert_shows(terrain, GROUND, atol=0)
    assert_closed(terrain)


def test_a_tile_whose_faces_were_changed_is_not_used_for_another_place(terrain, caplog):
    terrain.show_detail((0, 0, 9, 9))
    tile = tile_at(terrain, (3, 3))
    tile.data.flip_normals()
    before = local(tile)
    terrain.show_detail((500, 390, 510, 399))
    assert same_bits(local(tile), before)
    assert tile.name in caplog.text


def test_a_coarse_tile_is_refined_before_it_is_sculpted(terrain):
    terrain.show_detail((0, 0, 9, 9))
    tile = next(obj for obj in shown(terrain) if np.ptp(local(obj)[:, 0]) == 32)
    centre = local(tile)[:, :2].mean(axis=0).round()
    with sculpting(terrain, tile) as obj:
        assert len(obj.data.vertices) == 33 * 33
        raise_around(obj, centre, 1.1, 5)
    assert (terrain.heightfield().heights != GROUND.heights).sum() == 5


def test_changing_the_budget_keeps_edits_and_hand_work(terrain):
    terrain.add_edit(PAD)
    live()
    raise_around(tile_at(terrain, (100, 100)), (100, 100), 0.1, 5)
    for budget in 40_000, 1_000_000, 10_000:
        terrain.root.earthworks_terrain.vertex_budget = budget
        live()
        assert_shows(terrain, GROUND.apply(PAD))
        assert_closed(terrain)
        assert (cell_at(terrain, (500, 390)) == 1) == (budget == 1_000_000)
        assert len(bpy.data.meshes) == len(terrain.tiles)
        assert {obj.active_material for obj in terrain.tiles} == {*bpy.data.materials}
    bare = terrain.heightfield(graded=False).heights
    assert bare[100, 100] == pytest.approx(GROUND.heights[100, 100] + 5)


def test_a_render_has_its_detail_around_the_camera(terrain, tmp_path):
    terrain.add_edit(PAD)
    terrain.root.earthworks_terrain.render_budget = 80_000
    cells = []

    def note(*_):
        cells.append(cell_at(terrain, (450, 350)))
        assert_closed(terrain)

    bpy.app.handlers.render_post.append(note)
    (depth,) = render(tmp_path, (450, 350), frames=1)
    bpy.app.handlers.render_post.remove(note)
    assert cells == [1]
    assert depth == pytest.approx(GROUND.heights[350, 450], abs=0.3)
    live()
    assert cell_at(terrain, (104, 104)) == 1
    assert_shows(terrain, GROUND.apply(PAD))


def test_a_still_has_its_detail_around_the_camera_too(terrain, tmp_path):
    terrain.show_detail((0, 0, 9, 9))
    render(tmp_path, (450, 350), frames=1)
    live()
    assert cell_at(terrain, (450, 350)) > 1
    bpy.context.scene.render.filepath = str(tmp_path / "still.exr")
    bpy.context.scene.camera.location.xy = 451, 351
    bpy.ops.render.render(write_still=True)
    height = bpy.data.images.load(str(tmp_path / "still.exr")).pixels[2]
    assert height == pytest.approx(GROUND.heights[351, 451], abs=0.1)


def test_tiles_stay_in_their_places_while_the_shutter_is_open(terrain, tmp_path):
    scene, layouts = bpy.context.scene, set()
    terrain.root.earthworks_terrain.render_budget = 20_000
    render(tmp_path, (50, 50), frames=1)
    for frame, x in (0, -2000), (2, 2400):
        scene.camera.location.x = x
        scene.camera.keyframe_insert("location", frame=frame)
    scene.render.use_motion_blur = True

    def note(_, depsgraph):
        if depsgraph.mode == "RENDER":
            layouts.add(tuple(tuple(local(obj)[0]) for obj in shown(terrain)))

    bpy.app.handlers.frame_change_post.append(note)
    bpy.ops.render.render()
    bpy.app.handlers.frame_change_post.remove(note)
    assert len(layouts) == 1
