"""Whatever splits, joins, cuts or copies an adopted mesh leaves its ground usable."""

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Matrix

import earthworks as ew
from support import box, hills, same_bits, seams, warned
from support.blender import (
    assert_shows,
    curve,
    cut_with_cube,
    editing,
    grid_mesh,
    live,
    local,
    push_idle_steps,
    push_undo,
    raise_around,
    reopen,
    select,
    vertices,
    world,
)
from support.operators import repair

GROUND = hills((17, 21), 3.0)
RING = box(14, 10, 44, 32, 130)
PAD = ew.Area(RING, blend_width=9.0)


def found():
    return ew.Terrain.of(bpy.data.objects["Pad"])


def adopted(*objects):
    terrain = ew.Terrain.adopt(objects)
    terrain.add_edit(curve(RING, name="Pad"), blend_width=9.0)
    live()
    return terrain


def assert_alive(terrain, ground=GROUND):
    terrain.update()
    assert_shows(terrain, ground.apply(PAD))
    terrain.edits[0].mute = True
    terrain.update()
    assert_shows(terrain, ground)
    terrain.edits[0].mute = False
    terrain.update()


@pytest.mark.parametrize("how", ["live", "add-on off", "reopened"])
def test_a_separated_piece_is_a_tile(how, tmp_path):
    obj = grid_mesh(GROUND)
    adopted(obj)
    if how != "live":
        ew.unregister()
    with editing(obj, lambda x, y: x > 30):
        bpy.ops.mesh.separate()
    ew.register()
    if how == "reopened":
        reopen(tmp_path / "saved.blend")
    assert_alive(found())
    assert len(found().tiles) == 2
    assert same_bits(found().heightfield(graded=False).heights, GROUND.heights)


def test_separating_every_face():
    obj = grid_mesh(GROUND)
    terrain = adopted(obj)
    with editing(obj):
        bpy.ops.mesh.separate()
    repair(terrain)
    assert_alive(terrain)
    assert len(vertices(terrain.tiles)) == GROUND.heights.size


def test_only_one_piece_gets_the_modifiers_back(recwarn):
    obj = grid_mesh(GROUND)
    obj.modifiers.new("Triangles", "TRIANGULATE")
    terrain, original = adopted(obj), obj.earthworks_tile.original
    with editing(obj, lambda x, y: x > 30):
        bpy.ops.mesh.separate()
    piece = terrain.tiles[1]
    terrain.release()
    assert (obj.data, len(piece.modifiers)) == (original, 0)
    assert world(piece)[:, 0].min() == 30
    np.testing.assert_allclose(world(piece)[:, 2], GROUND.height_at(world(piece)))
    assert "is kept as the mesh" in warned(recwarn)


def test_undo_and_redo_across_separate_and_join():
    obj = grid_mesh(GROUND)
    adopted(obj)
    push_idle_steps()
    with editing(obj, lambda x, y: x > 30):
        bpy.ops.mesh.separate()
    push_undo()
    select(*found().tiles)
    bpy.ops.object.join()
    push_undo()
    for step, count in ("undo", 2), ("undo", 1), ("redo", 2), ("redo", 1), ("undo", 2):
        getattr(bpy.ops.ed, step)()
        assert len(found().tiles) == count
        assert same_bits(found().heightfield(graded=False).heights, GROUND.heights)
    assert_alive(found())


def test_a_joined_tile_that_is_brought_back_can_be_deleted_and_repaired(tmp_path):
    west, east = halves()
    terrain, own = adopted(west, east), west.data.copy()
    select(west, east)
    bpy.ops.object.join()
    assert terrain.tiles == [west]
    west.data = own
    bpy.context.scene.collection.objects.link(east)
    reopen(tmp_path / "saved.blend")
    select(found().tiles[1])
    bpy.ops.object.delete()
    repair(found())
    assert [tile.visible_get() for tile in found().tiles] == [True, True]


def halves():
    """The ground as two meshes, of which the second has other axes, units and an origin."""
    west = grid_mesh(ew.Heightfield(GROUND.heights[:, :11], 3.0))
    east = grid_mesh(ew.Heightfield(GROUND.heights[:, 10:], 3.0, (30, 0)))
    matrix = Matrix.Translation((30, 9, 50)) @ Matrix.Diagonal((2, -2, 4, 1))
    east.data.transform(matrix.inverted())
    east.matrix_basis = matrix
    return west, east


@pytest.mark.parametrize("order", [1, -1])
def test_joined_tiles_are_one_tile(order):
    tiles = halves()[::order]
    terrain = adopted(*tiles)
    select(*tiles)
    bpy.ops.object.join()
    assert_alive(terrain)
    assert terrain.tiles == [tiles[0]]
    assert not seams.offers_repair(terrain)
    for place in (3, 3), (57, 3):
        raise_around(tiles[0], place, 1, -1)
        assert terrain.height_at([place]) < GROUND.height_at([place]) - 0.9


def test_a_tile_that_was_joined_into_another_object_can_be_adopted_with_it():
    west, east = halves()
    terrain = adopted(east)
    select(west, east)
    bpy.ops.object.join()
    terrain.delete()
    assert_shows(ew.Terrain.adopt(west), GROUND)


def test_an_object_that_is_joined_in_keeps_its_shape():
    obj = grid_mesh(GROUND)
    terrain = adopted(obj)
    bpy.ops.mesh.primitive_cube_add(location=(20, 20, 140))
    cube = world(bpy.context.object)
    select(obj, bpy.context.object)
    bpy.ops.object.join()
    terrain.release()
    np.testing.assert_allclose(world(obj)[-8:], cube, atol=1e-4)
    np.testing.assert_allclose(world(obj)[:-8, 2], GROUND.heights.ravel())


@pytest.mark.parametrize("solver", ["EXACT", "FAST"])
def test_a_boolean_pit_under_an_edit_is_a_pit_in_the_ground(solver):
    obj = grid_mesh(ew.Heightfield(np.full((17, 21), 100.0), 3.0))
    terrain = adopted(obj)
    cut_with_cube(obj, (30, 21, 131), 10, solver)
    terrain.edits[0].mute = True
    assert terrain.height_at([(30, 21), (30, 15.5), (3, 3)]) == pytest.approx([96, 100, 100])


def test_bisect():
    obj = grid_mesh(GROUND)
    terrain = adopted(obj)
    with editing(obj):
        bpy.ops.mesh.bisect(plane_co=(31, 0, 0), plane_no=(1, 0, 0), clear_outer=True)
    terrain.edits[0].mute = True
    live()
    assert world(obj)[:, 0].max() == pytest.approx(31)
    np.testing.assert_allclose(world(obj)[:, 2], GROUND.height_at(world(obj)), atol=1e-3)


def test_faces_that_are_duplicated_and_transformed_in_edit_mode():
    obj = grid_mesh(GROUND)
    terrain, matrix = adopted(obj), Matrix.Translation((90, 0, 0)) @ Matrix.Scale(2, 4)
    with editing(obj, lambda x, y: x < 21):
        bpy.ops.mesh.duplicate()
        mesh = bmesh.from_edit_mesh(obj.data)
        bmesh.ops.transform(mesh, matrix=matrix, verts=[v for v in mesh.verts if v.select])
    terrain.edits[0].mute = True
    live()
    own, copy = np.split(world(obj), [GROUND.heights.size])
    assert same_bits(own[:, 2].astype("f"), GROUND.heights.ravel())
    np.testing.assert_allclose(copy[:, 2], 2 * GROUND.height_at((copy - (90, 0, 0)) / 2), atol=1e-3)


@pytest.mark.parametrize("how", ["duplicate", "linked duplicate", "faces"])
def test_a_copy_is_no_tile_but_has_its_ground_when_it_is_adopted(how, recwarn):
    obj = grid_mesh(GROUND)
    terrain = adopted(obj)
    if how == "faces":
        with editing(obj, lambda x, y: x > 30):
            bpy.ops.mesh.duplicate()
            bpy.ops.mesh.separate()
    else:
        select(obj)
        bpy.ops.object.duplicate(linked=how != "duplicate")
    live()
    copy = bpy.data.objects["Ground.001"]
    assert (terrain.tiles, local(copy)[:, 2].max()) == ([obj], 130)
    assert_shows(ew.Terrain.adopt(copy), GROUND, atol=0)
    assert "has its ground from there" in warned(recwarn)
    assert_alive(terrain)


def test_a_duplicate_does_not_become_a_tile_when_its_source_is_cut():
    obj = grid_mesh(GROUND)
    terrain = adopted(obj)
    select(obj)
    bpy.ops.object.duplicate()
    with editing(obj, lambda x, y: x > 9):
        bpy.ops.mesh.delete(type="FACE")
    bpy.ops.object.empty_add()
    terrain.update()
    assert terrain.tiles == [obj]
