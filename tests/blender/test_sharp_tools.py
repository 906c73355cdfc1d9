"""Blender's tools, and ours, on tiles that show sharp ground."""

import bpy
import numpy as np
import pytest

from support.blender import attribute, live, local, select
from support.operators import repair
from support.sharp import GROUND, KINDS, PLACES, level, rays


def marks_on(objects):
    """All of ours that some objects have."""
    names = (
        name for it in objects for name in (*it.keys(), *it.data.keys(), *it.data.attributes.keys())
    )
    return {name for name in names if "earthworks" in name} | {
        m for it in objects for m in it.modifiers
    }


@pytest.mark.parametrize("kind", KINDS)
def test_repair_gives_a_tile_its_ground_back_after_our_modifier_is_applied(kind):
    terrain = level(kind)
    tile = terrain.tiles[0]
    tile.vertex_groups.new(name="Trees").add([5], 0.5, "REPLACE")
    before, plan, uvs = rays(PLACES), local(tile)[:, :2], tile.data.uv_layers.keys()
    select(tile)
    bpy.ops.object.modifier_apply(modifier=tile.modifiers[0].name)
    live()
    np.testing.assert_allclose(rays(PLACES), before, atol=1e-3)
    repair(terrain)
    np.testing.assert_allclose(rays(PLACES), before, atol=1e-3)
    np.testing.assert_allclose(terrain.heightfield(graded=False).heights, GROUND.heights, atol=1e-3)
    assert np.array_equal(local(tile)[:, :2], plan) and tile.data.uv_layers.keys() == uvs
    if "Trees" in tile.data.attributes:  # which is what Blender 4.2's Apply makes of a group
        assert attribute(tile.data, "Trees")[5] == pytest.approx(0.5)
    else:
        assert tile.vertex_groups["Trees"].weight(5) == pytest.approx(0.5)
    assert not tile.data.validate() and not bpy.data.objects[f"{tile.name} Remodelled"].modifiers


@pytest.mark.parametrize("kind", KINDS)
def test_released_tiles_stay_cut_with_nothing_of_ours(kind):
    terrain = level(kind)
    before, objects = rays(PLACES), terrain.tiles
    terrain.release(keep_result=True)
    np.testing.assert_allclose(rays(PLACES), before, atol=1e-3)
    assert not marks_on(objects)


def test_a_crop_leaves_no_patch_behind():
    terrain = level("created")
    terrain.resample(crop=(15, 45, 285, 270))
    assert all(obj.users for obj in bpy.data.objects)


@pytest.mark.parametrize("kind", KINDS)
def test_no_patch_outlives_its_modifier_and_no_nodes_their_terrain(kind):
    terrain = level(kind)
    before = rays(PLACES)
    terrain.tiles[0].modifiers.clear()
    live()
    np.testing.assert_allclose(rays(PLACES), before, atol=1e-3)
    assert all(obj.users for obj in bpy.data.objects)
    terrain.delete()
    assert not bpy.data.node_groups


def test_released_tiles_keep_their_vertex_groups():
    terrain = level("created")
    tile = terrain.tiles[0]
    tile.vertex_groups.new(name="Trees").add(range(len(tile.data.vertices)), 0.5, "REPLACE")
    tile.data.update()
    live()
    terrain.release()
    weights = [tile.vertex_groups["Trees"].weight(at) for at in range(len(tile.data.vertices))]
    np.testing.assert_allclose(weights, 0.5, atol=1e-4)
