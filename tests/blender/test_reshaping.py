"""Split, join, resample, resize and release."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, hills, same_bits
from support.blender import (
    assert_no_seam,
    assert_shows,
    attribute,
    corner_uvs,
    grid_mesh,
    linked,
    live,
    local,
    select,
    terrain_of,
    vertices,
    world,
)
from support.operators import ops

PAD = ew.Area(box(30, 30, 60, 54, 130), blend_width=12.0)


def dressed():
    """A mesh whose UVs, attribute, vertex group and two materials all follow from its plan."""
    obj = grid_mesh(hills((31, 41), 3.0))
    mesh, x = obj.data, local(obj)[:, 0]
    mesh.uv_layers.new(name="Map")
    mesh.uv_layers[0].uv.foreach_set("vector", corner_uvs(obj)[0][:, :2].astype("f").ravel())
    mesh.attributes.new("wet", "FLOAT", "POINT").data.foreach_set("value", x.copy())
    obj.vertex_groups.new(name="East").add(np.flatnonzero(x > 50).tolist(), 1, "REPLACE")
    for name in ("West", "East"):
        mesh.materials.append(bpy.data.materials.new(name))
    for face in mesh.polygons:
        face.material_index = face.center.x > 50
    return obj


def assert_dressed(obj):
    mesh, (corners, uvs) = obj.data, corner_uvs(obj)
    np.testing.assert_allclose(uvs, corners[:, :2], atol=1e-4)
    assert mesh.uv_layers[0].active_render
    np.testing.assert_allclose(attribute(mesh, "wet"), world(obj)[:, 0], atol=1e-4)
    weights = [sum(group.weight for group in vertex.groups) for vertex in mesh.vertices]
    if bpy.app.version < (4, 5) and not obj.vertex_groups:  # where joining makes it an attribute
        weights = attribute(mesh, "East")
    assert np.array_equal(weights, world(obj)[:, 0] > 50)
    for face in mesh.polygons:
        material = mesh.materials[face.material_index]
        assert material == bpy.data.materials["East" if face.center.x > 50 else "West"]
        assert face.use_smooth


def test_split_and_join_keep_the_look_and_the_edits():
    ground, source = hills((31, 41), 3.0), dressed()
    before = local(source)
    terrain = ew.Terrain.adopt(source)
    edit = terrain.add_edit(PAD)
    ops.split(across=3)
    assert len(terrain.tiles) == 6
    assert source.hide_viewport and same_bits(local(source), before)
    assert_shows(terrain, ground.apply(PAD))
    assert_no_seam(terrain.tiles)
    joined = terrain.join()
    live()
    for obj in (*terrain.tiles, joined):
        assert_dressed(obj)
    assert (len(joined.data.vertices), len(joined.data.polygons)) == (31 * 41, 30 * 40)
    edit.mute = True
    live()
    assert_shows(terrain, ground, atol=0)
    assert local(joined)[:, 2].max() == 130


def test_joining_created_tiles_welds_them():
    ground, terrain = terrain_of("created")
    terrain.root.scale.z, terrain.root.location.x = 2, 7
    joined = terrain.join()
    live()
    assert len(joined.data.vertices) == ground.heights.size
    assert world(joined).max(axis=0) == pytest.approx(vertices(terrain.tiles).max(axis=0))
    assert joined.active_material == terrain.tiles[0].active_material
    with pytest.raises(ew.EarthworksError, match="in tiles already"):
        terrain.split()


@pytest.mark.parametrize("kind", ["created", "adopted", "levels"])
def test_resampling_crops_and_refines_and_keeps_the_edits(kind):
    ground, terrain = terrain_of(kind)
    edit, cell = terrain.add_edit(PAD), np.divide(ground.cell_size, 2)
    terrain.resample(cell_size=cell, crop=(24, 12, 96, 60))
    live()
    bare = terrain.heightfield(graded=False)
    assert bare.grid.bounds == pytest.approx((24, 12, 96, 60))
    kept = ground.read(ground.grid.window_of(bare.grid.bounds))
    np.testing.assert_allclose(bare.heights[::2, ::2], kept, atol=1e-3)
    assert_shows(terrain, bare.apply(PAD))
    edit.mute = True
    live()
    assert_shows(terrain, bare)
    assert len(bpy.data.palettes) == 1


def test_resampling_keeps_changed_faces_and_spares_the_users_objects():
    _, terrain = terrain_of("created")
    terrain.tiles[0].data.flip_normals()
    twin = linked("Twin", terrain.tiles[1].data)
    terrain.resample(cell_size=6)
    assert bpy.data.objects["Terrain Tile 001 Remodelled"].data.polygons[0].normal.z < 0
    assert twin.data.vertices


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_resizing_takes_the_curves_along(kind):
    ground, terrain = terrain_of(kind)
    terrain.add_edit(ew.Area(box(30, 30, 60, 54), height=float(ground.heights.max())))
    ops.resize(size=(288, 60), lowest=0, highest=50)
    live()
    points = vertices(terrain.tiles)
    np.testing.assert_allclose(points.min(axis=0), (-72, 30, 0), atol=1e-3)
    np.testing.assert_allclose(points.max(axis=0), (216, 90, 50), atol=1e-3)
    assert terrain.height_at([(-10, 46), (46, 56)]) == pytest.approx(50, abs=1e-3)


def test_releasing_a_created_terrain_leaves_plain_graded_meshes():
    _, terrain = terrain_of("created")
    pad = terrain.add_edit(PAD).curve
    terrain.update()
    tiles, before = terrain.tiles, vertices(terrain.tiles)
    terrain.release()
    pad.location.x = 0
    live()
    assert same_bits(vertices(tiles), before)
    assert set(bpy.data.objects) == {pad, *tiles}
    assert not bpy.data.palettes


def test_resizing_gives_the_materials_the_sizes_that_a_new_terrain_would_have():
    def sizes(terrain):
        objects = terrain.tiles[0], terrain.surfaces["roads"]
        nodes = (node for obj in objects for node in obj.active_material.node_tree.nodes)
        return [node.outputs[0].default_value for node in nodes if node.type == "VALUE"]

    large, model = (ew.Terrain.create(ew.Heightfield(np.eye(5), cell)) for cell in (100.0, 1.0))
    for terrain in large, model:
        terrain.add_material()
        terrain.add_surfaces()
    assert sizes(model) != sizes(large)
    select(model.root)
    ops.resize(size=(400, 400))
    assert sizes(model) == pytest.approx(sizes(large))
