"""Terrain.create: what the tiles hold."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, by_the_method, hills, positions, same_bits
from support.blender import (
    assert_no_seam,
    assert_shows,
    corner_normals,
    corner_uvs,
    curve,
    grid_mesh,
    live,
    local,
    places,
    reopen,
    set_local,
    terrain_of,
    vertices,
)


@pytest.mark.parametrize("shape", [(2, 2), (2, 300), (129, 3), (130, 131)])
def test_any_size_shows_every_sample_and_cell(shape):
    ground = hills(shape, (0.5, 2.0), (-7.0, 11.0))
    terrain = ew.Terrain.create(ground)
    assert_shows(terrain, ground, atol=0)
    assert sum(len(obj.data.polygons) for obj in terrain.tiles) == (shape[0] - 1) * (shape[1] - 1)
    assert not any(obj.data.validate() for obj in terrain.tiles)
    assert all((corner_normals(obj)[1][:, 2] > 0).all() for obj in terrain.tiles)
    assert same_bits(terrain.heightfield().heights, ground.heights)


@pytest.mark.parametrize("origin", [(0.0, 0.0), (412_345.678, 5_123_456.789)])
def test_the_method_holds_across_tiles_and_far_from_the_origin(origin):
    ground = hills((141, 151), (0.9, 1.1), origin)
    ring = np.add([(90, 100), (130, 110), (112, 125), (125, 150), (85, 140)], origin)
    terrain = ew.Terrain.create(ground)
    terrain.add_edit(ew.Area(ring, height=120.0, blend_width=15.0))
    terrain.update()
    wanted = by_the_method(*positions(ground), ground.heights, [ring], 120.0, 15.0)
    assert_shows(terrain, ew.Heightfield(wanted, ground.cell_size, origin))
    assert np.abs(vertices(terrain.tiles)).max() < 200
    assert terrain.heightfield().origin == origin
    assert terrain.height_at([np.add(origin, (100, 120))]) == pytest.approx(120)
    assert_no_seam(terrain.tiles)


def test_voids_have_no_faces_and_do_not_spread():
    heights = hills((20, 271)).heights.copy()
    heights[5:9, 20:30] = heights[:, 256:] = np.nan
    ground = ew.Heightfield(heights)
    pad = ew.Area(box(10, 2, 260, 7), height=90.0, blend_width=4.0)
    terrain = ew.Terrain.create(ground)
    terrain.add_edit(pad)
    terrain.update()
    assert_shows(terrain, ground.apply(pad))
    assert np.isfinite(vertices(terrain.tiles)).all()
    for obj in (obj for obj in terrain.tiles if obj.data.polygons):
        corners, normals = corner_normals(obj)
        assert not np.isnan(heights[places(corners, ground)]).any()
        assert np.isfinite(normals).all()
    assert np.array_equal(np.isnan(terrain.heightfield().heights), np.isnan(heights))


def test_tiles_share_a_root_a_collection_a_material_and_one_uv_square():
    _, terrain = terrain_of("created")
    assert {obj.parent for obj in terrain.tiles} == {terrain.root}
    assert len({obj.users_collection for obj in (terrain.root, *terrain.tiles)}) == 1
    assert {obj.active_material for obj in terrain.tiles} == {*bpy.data.materials}
    assert len(bpy.data.materials) == 1
    for corners, uvs in map(corner_uvs, terrain.tiles):
        np.testing.assert_allclose(uvs, corners[:, :2] / (144, 120), atol=1e-6)


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_bounding_boxes_and_shading_follow_a_drag(kind):
    _, terrain = terrain_of(kind)
    pad = terrain.add_edit(curve(box(60, 40, 120, 55, 130)), blend_width=15.0).curve
    live()
    pad.location = 2, 1, 40
    live()
    assert vertices(terrain.tiles)[:, 2].max() == 170
    for obj in terrain.tiles:
        assert np.array(obj.bound_box)[:, 2].max() == pytest.approx(local(obj)[:, 2].max())
    if bpy.app.version < (4, 5):
        terrain.update()
    assert_no_seam(terrain.tiles)


def test_a_moved_turned_and_scaled_terrain_is_graded_in_the_world():
    terrain = ew.Terrain.create(hills((41, 145)))
    root = terrain.root
    root.location, root.rotation_euler.z, root.scale = (5, -3, 20), 0.4, (1.5, 2, 0.5)
    live()
    x, y, z = vertices(terrain.tiles).T
    ring = box(40, 50, 170, 90, 75)
    edit = terrain.add_edit(curve(ring), blend_width=12.0)
    live()
    wanted = by_the_method(x, y, z, [np.array(ring)[:, :2]], 75, 12)
    np.testing.assert_allclose(vertices(terrain.tiles)[:, 2], wanted, atol=1e-3)
    np.testing.assert_allclose(terrain.height_at(np.column_stack([x, y])), wanted, atol=1e-3)
    terrain.remove_edit(edit)
    live()
    assert same_bits(vertices(terrain.tiles)[:, 2], z)


@pytest.mark.parametrize(
    ("ground", "options", "cause"),
    [
        (np.zeros((4, 4)), {}, "from a Heightfield"),
        (ew.Heightfield(np.zeros((1, 4))), {}, "at least 2 x 2"),
        (ew.Heightfield(np.full((4, 4), np.nan)), {}, "no data"),
        (hills(), {"vertex_budget": 5}, "vertex_budget"),
        (hills(), {"vertex_budget": "many"}, "vertex_budget"),
        (hills(), {"name": 7}, "name"),
    ],
)
def test_bad_ground_is_refused_and_leaves_nothing(ground, options, cause):
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.Terrain.create(ground, **options)
    assert not (bpy.data.objects or bpy.data.palettes or bpy.data.collections)


def test_delete_leaves_only_what_the_user_made():
    _, terrain = terrain_of("created")
    own = terrain.add_edit(curve(box(10, 10, 30, 30, 100))).curve
    terrain.add_edit(ew.Area(box(50, 10, 70, 30, 100)))
    terrain.delete()
    live()
    assert list(bpy.data.objects) == [own]
    assert not (bpy.data.meshes or bpy.data.palettes or bpy.data.materials or bpy.data.collections)
    with pytest.raises(ew.EarthworksError, match="has been deleted"):
        terrain.update()


def with_voids():
    """Three tiles: one with a hole, one with samples but no whole cell, and one with nothing."""
    heights = hills((9, 300)).heights.copy()
    heights[2:5, 20:30] = heights[:, 129:] = np.nan
    return ew.Terrain.create(ew.Heightfield(heights))


def loose(obj):
    used = {vertex for face in obj.data.polygons for vertex in face.vertices}
    return {vertex.index for vertex in obj.data.vertices} - used


def test_the_vertices_of_a_void_do_not_show():
    """Blender draws them if the mesh has nothing else, and in Edit Mode unless they are hidden."""
    holed, *others = with_voids().tiles
    assert [len(obj.data.vertices) for obj in others] == [0, 0]
    assert {vertex.index for vertex in holed.data.vertices if vertex.hide} == loose(holed)
    assert len(loose(holed)) == 30


def test_loose_vertices_that_an_earlier_version_saved_are_cleared(tmp_path):
    terrain = with_voids()
    name, mesh = terrain.root.name, terrain.tiles[1].data
    mesh.vertices.add(9 * 129)
    mesh["earthworks_grid"], mesh["earthworks_faces"] = "any", f"{9 * 129} 0"
    rows, cols = np.indices((9, 129)).reshape(2, -1)
    set_local(terrain.tiles[1], np.stack([cols + 128, rows, 0 * rows], axis=1, dtype="f"))
    mesh.attributes.new(".earthworks_written", "FLOAT", "POINT")
    terrain.tiles[1].earthworks_tile.property_unset("version")
    reopen(tmp_path / "saved.blend")
    assert not ew.Terrain.of(bpy.data.objects[name]).tiles[1].data.vertices


def test_meshes_for_export_have_no_vertices_in_a_void():
    terrain = with_voids()
    holed, joined = terrain.tiles[0], terrain.join()
    before = corner_normals(holed)
    terrain.release()
    assert not (loose(joined) or loose(holed))
    np.testing.assert_allclose(corner_normals(holed), before, atol=0.02)


@pytest.mark.parametrize("name", ["a\udc80", "a\0b"])
def test_a_terrains_name_must_be_one_that_can_be_stored(name):
    mesh = grid_mesh(ground := hills((17, 21), 3.0))
    for make, source in (ew.Terrain.create, ground), (ew.Terrain.adopt, mesh):
        with pytest.raises(ew.EarthworksError, match="lone surrogate"):
            make(source, name=name)
    assert (bpy.data.objects[:], bpy.data.palettes[:]) == ([mesh], [])
