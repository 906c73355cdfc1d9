"""Object > Apply carries the ground with the vertices, whoever was watching."""

from contextlib import contextmanager

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix

import earthworks as ew
from support import ROOT, box, hills, seams
from support.blender import (
    assert_shows,
    curve,
    grid_tiles,
    live,
    local,
    push_idle_steps,
    push_undo,
    raise_around,
    reopen,
    select,
    terrain_of,
    vertices,
    world,
)
from support.operators import repair

GROUND = hills((17, 21), 3.0)
#: It levels the south-west tile all over, whose vertices then do not show a scale in Z.
RING = box(-2, -2, 33, 26, 130)
PAD = ew.Area(RING, blend_width=9.0)
TRANSFORMS = {
    "on its side": Matrix.Rotation(-np.pi / 2, 4, "X"),
    "upside down": Matrix.Rotation(np.pi, 4, "Y"),
    "anyhow": Matrix.LocRotScale((40, -7, 12), Euler((0.3, -0.8, 2)), (0.5, 0.5, 0.5)),
    "taller": Matrix.Diagonal((1, 1, 2.5, 1)),
    "mirrored": Matrix.LocRotScale((0, 9, -80), Euler((0, 0, 1)), (-2, 2, 2)),
}


def found():
    return ew.Terrain.of(bpy.data.objects["Pad"])


def with_pad(terrain):
    terrain.add_edit(curve(RING, name="Pad"), blend_width=9.0)
    live()
    return terrain


def apply(objects, matrix):
    for obj in objects:
        obj.matrix_basis = matrix
    select(*objects)
    bpy.ops.object.transform_apply()
    live()


@contextmanager
def watched(how, folder=None):
    """What is done within is seen as it happens, or only afterwards."""
    if how == "paused":
        found().root.earthworks_terrain.live = False
    elif how != "live":
        ew.unregister()
    yield
    ew.register()
    if how == "reopened":
        reopen(folder / "saved.blend")
    found().root.earthworks_terrain.live = True
    found().update()
    live()


def bare(terrain):
    terrain.edits[0].mute = True
    terrain.update()
    return vertices(terrain.tiles)


def moved(points, matrix):
    return points @ np.array(matrix)[:3, :3].T + np.array(matrix)[:3, 3]


@pytest.mark.parametrize("how", ["live", "paused", "reopened"])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_an_adopted_terrain_takes_its_ground_along(name, how, tmp_path):
    tiles, matrix = grid_tiles(GROUND), TRANSFORMS[name]
    ground = vertices(tiles)
    with_pad(ew.Terrain.adopt(tiles))
    with watched(how, tmp_path):
        apply(tiles, matrix)
    np.testing.assert_allclose(bare(found()), moved(ground, matrix), atol=2e-3)
    found().edits[0].mute = False
    found().update()
    with watched(how, tmp_path):
        apply(found().tiles, matrix.inverted())
    assert_shows(found(), GROUND.apply(PAD), atol=2e-3)
    np.testing.assert_allclose(bare(found()), ground, atol=2e-3)


@pytest.mark.parametrize("index", [0, 1])
@pytest.mark.parametrize("name", ["on its side", "anyhow"])
def test_one_tile_does_not_drag_its_neighbours(name, index):
    tiles = grid_tiles(GROUND)
    wanted = [world(obj) for obj in tiles]
    wanted[index] = moved(wanted[index], TRANSFORMS[name])
    terrain = with_pad(ew.Terrain.adopt(tiles))
    apply([tiles[index]], TRANSFORMS[name])
    np.testing.assert_allclose(bare(terrain), np.concatenate(wanted), atol=2e-3)


def test_hand_work_and_a_transform_that_are_seen_together():
    tiles = grid_tiles(GROUND)
    ground = vertices(tiles)
    terrain = with_pad(ew.Terrain.adopt(tiles))
    with watched("off"):
        raise_around(tiles[1], (36, 9), 4, 5)
        apply(tiles, TRANSFORMS["anyhow"])
    ground[np.hypot(*(ground[:, :2] - (36, 9)).T) <= 4, 2] += 5
    np.testing.assert_allclose(bare(terrain), moved(ground, TRANSFORMS["anyhow"]), atol=2e-3)


def test_undo_and_redo_across_a_tilt():
    tiles, matrix = grid_tiles(GROUND), TRANSFORMS["on its side"]
    ground = vertices(tiles)
    with_pad(ew.Terrain.adopt(tiles))
    push_idle_steps()
    for each in matrix, matrix.inverted():
        apply(found().tiles, each)
        push_undo()
    for step in "undo", "undo", "redo", "redo", "undo", "undo":
        getattr(bpy.ops.ed, step)()
    assert_shows(found(), GROUND.apply(PAD))
    bpy.ops.ed.redo()
    np.testing.assert_allclose(bare(found()), moved(ground, matrix), atol=2e-3)


@pytest.mark.parametrize("seen", [True, False])
def test_a_mesh_of_format_1_has_no_plan_yet(seen):
    if not seen:
        ew.unregister()
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests" / "fixtures" / "terrain_v1.blend"))
    tiles = bpy.data.objects["Adopted"].children
    matrix = TRANSFORMS["on its side"] if seen else Matrix.Diagonal((2, 2, 3, 1))
    if seen:
        apply(tiles, matrix)
    else:  # the mesh is transformed, and the object the other way
        tiles[0].data.transform(matrix)
        tiles[0].matrix_basis, matrix = matrix.inverted(), Matrix()
    terrain = ew.Terrain.of(tiles[0])
    terrain.release()
    ground = hills((21, 21), 3.0)
    points = moved(vertices(tiles), matrix.inverted())
    np.testing.assert_allclose(points[:, 2], ground.height_at(points), atol=2e-3)


@pytest.mark.parametrize("how", ["paused", "off"])
@pytest.mark.parametrize("kind", ["created", "levels"])
@pytest.mark.parametrize("scale", [(1, 1, 2), (2, 0.5, 3)])
def test_a_created_terrain_that_is_scaled_unseen(kind, scale, how):
    ground, terrain = terrain_of(kind)
    objects = [with_pad(terrain).root, *terrain.tiles]
    with watched(how):
        objects[0].scale, objects[0].location = scale, (0, 0, -100)
        select(*objects)
        bpy.ops.object.transform_apply()
    wanted = ew.Heightfield(
        ground.heights * scale[2] - 100, np.multiply(ground.cell_size, scale[:2])
    )
    assert not seams.offers_repair(terrain)
    assert_shows(terrain, wanted.apply(PAD), atol=5e-3)
    np.testing.assert_allclose(terrain.heightfield(graded=False).heights, wanted.heights, atol=5e-3)


@pytest.mark.parametrize("way_out", ["turn back", "repair"])
def test_a_tilt_that_is_applied_to_created_tiles_never_reaches_the_ground(way_out, caplog):
    ground = ew.Heightfield(GROUND.heights - GROUND.heights[0, 0], 3.0, (0, 0))
    terrain, matrix = ew.Terrain.create(ground), TRANSFORMS["on its side"]
    edit = terrain.add_edit(curve(box(20, 20, 40, 40, 9)), blend_width=6.0)
    live()
    shown = local(terrain.tiles[0])
    apply(terrain.tiles, matrix)
    assert "moved off its grid" in caplog.text
    assert "Apply" not in caplog.text
    if way_out == "repair":
        repair(terrain)
    else:
        apply(terrain.tiles, matrix.inverted())
    assert np.array_equal(local(terrain.tiles[0]), shown)
    assert np.array_equal(terrain.heightfield(graded=False).heights, ground.heights)
    assert edit.error is None
