"""Repair takes up what was modelled, and never discards ground."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills, positions, same_bits, seams
from support.blender import (
    assert_shows,
    curve,
    cut_with_cube,
    grid_mesh,
    live,
    local,
    push_idle_steps,
    raise_around,
    reopen,
    select,
    terrain_of,
)
from support.operators import repair

GROUND = hills((17, 21), 3.0)
RING = box(14, 10, 44, 32, 130)
PAD = ew.Area(RING, blend_width=9.0)


def with_pad(terrain, ring=RING):
    terrain.add_edit(curve(ring, name="Pad"), blend_width=9.0)
    live()
    return terrain


@pytest.mark.parametrize("spoil", ["shape key", "nan", "attribute"])
def test_an_adopted_mesh_keeps_its_ground(spoil):
    obj = grid_mesh(GROUND)
    terrain = with_pad(ew.Terrain.adopt(obj))
    if spoil == "shape key":
        obj.shape_key_add()
        obj.shape_key_add(name="Flood").data[0].co.z = 7
    elif spoil == "nan":
        obj.data.vertices[7 * 21 + 9].co.x = np.nan
    else:
        obj.data.attributes.remove(obj.data.attributes[".earthworks_written"])
    obj.data.update()
    live()
    assert seams.offers_repair(terrain)
    repair(terrain)
    assert terrain.tiles == [obj]
    assert_shows(terrain, GROUND.apply(PAD))
    assert same_bits(terrain.heightfield(graded=False).heights, GROUND.heights)
    if spoil == "shape key":
        keys = bpy.data.objects["Ground Remodelled"].data.shape_keys
        assert keys.key_blocks["Flood"].data[0].co.z == 7


@pytest.mark.parametrize("end", ["release", "delete"])
def test_a_mesh_with_shape_keys_is_given_back_without_the_edits(end):
    obj = grid_mesh(GROUND)
    terrain = with_pad(ew.Terrain.adopt(obj))
    obj.shape_key_add()
    key = obj.shape_key_add()
    key.data[0].co.z, key.value = key.data[0].co.z + 7, 1
    getattr(terrain, end)()
    shown = local(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()))[:, 2]
    np.testing.assert_allclose(shown - GROUND.heights.ravel(), 7 * (np.arange(357) == 0), atol=1e-4)


def test_an_emptied_mesh_gets_its_original_back():
    obj = grid_mesh(GROUND)
    obj.modifiers.new("Triangles", "TRIANGULATE")
    original, terrain = obj.data, ew.Terrain.adopt([obj, grid_mesh(GROUND)])
    obj.data.clear_geometry()
    repair(terrain)
    assert (obj.data, obj.modifiers[0].show_viewport) == (original, True)


@pytest.mark.parametrize("lift", [0, -100, -200])
@pytest.mark.parametrize("how", ["join", "EXACT", "FAST"])
@pytest.mark.parametrize("under_edit", [False, True])
def test_vertices_from_another_mesh_in_a_created_tile(how, lift, under_edit):
    """The lifts bring the ground, the pad or the pit's floor to zero, or below it."""
    mesa = np.pad(np.full((11, 15), 100.0), 3, constant_values=70)  # a flat sheet has no inside
    ground = ew.Heightfield(mesa + lift, 3.0)
    terrain = ew.Terrain.create(ground)
    if under_edit:
        with_pad(terrain, box(20, 12, 40, 30, 104 + lift))
    tile, centre = terrain.tiles[0], (30, 21, 101 + 4 * under_edit + lift)
    if how == "join":
        bpy.ops.mesh.primitive_cube_add(size=10, location=centre)
        select(tile, bpy.context.object)
        bpy.ops.object.join()
    else:
        cut_with_cube(tile, centre, 10, how)
    if under_edit:  # the tile goes on showing it
        terrain.edits[0].mute = True
    repair(terrain)
    x, y = positions(ground)
    inside = (np.abs(x - 30) < 5) & (np.abs(y - 21) < 5)
    wanted = ground.heights + inside * (6 if how == "join" else -4)
    np.testing.assert_allclose(terrain.heightfield().heights, wanted, atol=1e-3)


@pytest.mark.parametrize("reopened", [False, True])
@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_the_others_go_on_when_a_tile_is_converted_to_a_curve(kind, reopened, caplog, tmp_path):
    ground, terrain = terrain_of(kind)
    count, name = len(with_pad(terrain).tiles), terrain.tiles[-1].name
    select(terrain.tiles[-1])
    bpy.ops.object.convert(target="CURVE")
    if reopened:
        reopen(tmp_path / "saved.blend")
    bpy.data.objects["Pad"].location.z = 5
    live()
    terrain = ew.Terrain.of(bpy.data.objects["Pad"])
    assert len(terrain.tiles) == count - 1
    assert_shows(terrain, ground.apply(ew.Area(RING, blend_width=9.0, offset=5.0)))
    assert f"'{name}' is no longer a mesh" in caplog.text
    repair(terrain)
    assert len(terrain.tiles) == count - (kind == "adopted")
    caplog.clear()
    terrain.bake()
    assert not caplog.text


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_an_undo_after_a_repair_leaves_earlier_hand_work_alone(kind):
    _, terrain = terrain_of(kind)
    tile = terrain.tiles[0]
    raise_around(tile, (local(tile)[:, 0].max(), 30), 7.5, 5)
    worked = terrain.heightfield()
    tile.data.vertices[0].co.x = np.nan
    tile.data.update()
    repair(terrain)
    push_idle_steps()
    bpy.ops.ed.undo()
    assert_shows(terrain, worked)
    assert same_bits(terrain.heightfield().heights, worked.heights)
