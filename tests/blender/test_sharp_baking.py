"""A baked level on coarse cells, judged by rays on what Blender shows."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box
from support.blender import live, raise_around, reopen, select, vertices
from support.sharp import BANK, EDITS, GROUND, KINDS, PAD, PLACES, ROAD, level, rays


def assert_close(found, wanted, within=0.002, share=1.0):
    assert (np.abs(found - wanted) <= within).mean() >= share


@pytest.mark.parametrize("kind", KINDS)
def test_it_shows_the_same_after_a_bake_reopening_and_any_move(kind, tmp_path):
    terrain = level(kind)
    before, heights = rays(PLACES), terrain.heightfield().heights
    terrain.bake()
    assert not terrain.edits
    assert_close(rays(PLACES), before)
    assert_close(terrain.heightfield(graded=False).heights, heights)
    reopen(tmp_path / "baked.blend")
    terrain = ew.Terrain.of(bpy.data.objects["Terrain"])
    terrain.update()
    assert_close(rays(PLACES), before)

    root = terrain.root
    root.location, root.rotation_euler.z, root.scale = (40, -25, 7), 0.5, (2, 2, 3)
    live()
    matrix = np.array(root.matrix_world)
    moved = PLACES @ matrix[:2, :2].T + matrix[:2, 3]
    assert_close(rays(moved), 3 * before + 7, within=0.6, share=0.9)


@pytest.mark.parametrize("kind", KINDS)
def test_sculpting_goes_on_top_and_outlasts_a_second_bake_and_other_cells(kind):
    terrain = level(kind)
    terrain.bake()
    before = terrain.height_at([ROAD, PAD])
    for obj in terrain.tiles:
        for place in ROAD, PAD:
            raise_around(obj, place, 35, 2.0)
    live()
    assert_close(rays([ROAD, PAD]), before + 2, within=0.02)
    terrain.add_edit(ew.Area(box(66, 183, 73, 191), target="mean", offset=1.0, **BANK))
    wanted = np.add(before, (2, 3))
    assert_close(rays([ROAD, PAD]), wanted, within=0.02)
    terrain.bake()
    assert_close(rays([ROAD, PAD]), wanted, within=0.02)
    with pytest.warns(ew.EarthworksWarning) if kind == "adopted" else np.errstate():
        terrain.resample(cell_size=6.0, crop=(60, 60, 180, 240))
    assert_close(rays([ROAD, PAD]), wanted, within=0.02)
    assert_close(terrain.height_at([ROAD, PAD]), wanted, within=0.02)


def test_undo_gives_the_edits_back_and_redo_takes_them_again():
    terrain = level("created")
    before = rays(PLACES)
    select(terrain.root)
    bpy.ops.ed.undo_push()
    bpy.ops.earthworks.bake()
    bpy.ops.ed.undo_push()
    for step, count in (bpy.ops.ed.undo, 3), (bpy.ops.ed.redo, 0):
        step()
        assert len(ew.Terrain.of(bpy.data.objects["Terrain"]).edits) == count
        assert_close(rays(PLACES), before)


def test_meshes_that_are_given_back_keep_what_was_baked_and_no_more():
    terrain = level("adopted")
    wanted, objects = GROUND.apply(EDITS), terrain.tiles
    terrain.bake()
    terrain.add_edit(ew.Area(box(0, 240, 60, 290), height=0.0))
    terrain.release(keep_result=False)
    points = vertices(objects)
    assert_close(points[:, 2], wanted.height_at(points))


def test_a_later_road_meets_a_baked_one_where_that_has_been_sculpted_to():
    terrain = level("created")
    terrain.bake()
    raise_around(terrain.tiles[0], ROAD, 45, 2.0)
    terrain.add_edit(ew.Corridor([ROAD, (150, 5)], preset="road"))
    live()
    assert np.abs(np.diff(rays([(150, y) for y in np.arange(60, 92, 0.5)]))).max() < 0.1
