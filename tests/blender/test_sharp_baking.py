"""A baked level on coarse cells, judged by rays on what Blender shows."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, ground_from
from support.blender import grid_tiles, live, raise_around, reopen, select, vertices
from support.sharp import rays

GROUND = ground_from(lambda x, y: 0.3 * y + 4 * np.sin(x / 37) * np.cos(y / 43), 300, 15.0)
BANK = {"cut_angle": 50.0, "fill_angle": 35.0}
EDITS = (
    ew.Corridor([(20, 70), (280, 110)], width=8.0, surface="road", target="follow", **BANK),
    ew.Area(box(52, 172, 88, 203), target="mean", wall_height=3.0, **BANK),
    ew.Area(box(190, 190, 230, 220), target="lowest", surface="water", depth=2.0, **BANK),
)
ROAD, PAD, POND = (150, 90), (70, 187), (210, 205)
PLACES = np.concatenate(
    [each + np.random.default_rng(1).uniform(-28, 28, (150, 2)) for each in (ROAD, PAD, POND)]
)
KINDS = "created", "adopted"


def level(kind):
    if kind == "adopted":
        terrain = ew.Terrain.adopt(grid_tiles(GROUND), name="Terrain")
    else:
        terrain = ew.Terrain.create(GROUND)
    for edit in EDITS:
        terrain.add_edit(edit)
    terrain.add_surfaces()
    return terrain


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
