"""What Blender's own tools find on tiles that are cut to their edits."""

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from, hills
from support.blender import (
    grid_mesh,
    grid_tiles,
    linked,
    live,
    local,
    push_idle_steps,
    push_undo,
    raise_around,
    render,
    reopen,
    terrain_of,
    world,
)
from support.meshes import cast, cracks, normals
from support.shown import assert_same, shown, shown_afresh

RING = [(57.3, 52.2), (70.9, 55.1), (68.4, 67.7), (55.6, 63.5)]
PLACES = np.random.default_rng(0).uniform((52, 48), (75, 72), (400, 2))
SHARE = (shapely.distance(shapely.Polygon(RING), shapely.points(PLACES)) / 3).clip(0, 1)


def add_pad(terrain, **options):
    terrain.add_edit(ew.Area(RING, height=120.0, blend_width=3.0, **options)).curve.name = "Pad"
    terrain.add_surfaces()
    live()


def evaluated(obj):
    return obj.evaluated_get(bpy.context.evaluated_depsgraph_get())


def triangles_of(objects):
    found = []
    for obj in map(evaluated, objects):
        obj.data.calc_loop_triangles()
        corners = np.empty(3 * len(obj.data.loop_triangles), np.int32)
        obj.data.loop_triangles.foreach_get("vertices", corners)
        found.append(world(obj)[corners.reshape(-1, 3)])
    return np.concatenate(found)


def rays(places):
    graph, scene = bpy.context.evaluated_depsgraph_get(), bpy.context.scene
    return np.array([scene.ray_cast(graph, (*at, 500), (0, 0, -1))[1].z for at in places])


def assert_near(found, wanted):
    assert np.percentile(np.abs(found - wanted), 98) < 0.1


@pytest.mark.parametrize("kind", ["created", "adopted"])
@pytest.mark.parametrize("surface", ["ground", "road"])
def test_rays_and_queries_find_the_edit_as_it_is_drawn(kind, surface):
    ground, terrain = terrain_of(kind)
    add_pad(terrain, surface=surface)
    wanted = 120 * (1 - SHARE) + ground.height_at(PLACES) * SHARE
    assert_near(rays(PLACES), wanted)
    assert_near(terrain.height_at(PLACES), wanted)
    solid = triangles_of([*terrain.tiles, terrain.surfaces["roads"]])
    assert (np.bincount(cast(solid, PLACES)[0]) == 1).all()
    assert not len(cracks(solid, ground.grid.bounds))


def test_with_no_surfaces_the_tiles_are_a_plain_grid():
    _, terrain = terrain_of("created")
    terrain.add_edit(ew.Area(RING, height=120.0, blend_width=3.0))
    live()
    assert not any(tile.modifiers for tile in terrain.tiles)


@pytest.mark.parametrize("how", ["hidden", "deleted"])
def test_the_ground_is_whole_where_its_paving_has_gone(how):
    ground, terrain = terrain_of("created")
    add_pad(terrain, surface="road")
    roads = terrain.surfaces["roads"]
    if how == "hidden":
        roads.hide_viewport = roads.hide_render = True
    else:
        bpy.data.objects.remove(roads)
    live()
    area = normals(triangles_of(terrain.tiles))[:, 2].sum() / 2
    assert area == pytest.approx(np.prod(ground.grid.bounds.size), abs=0.05)


def test_shrinkwrap_lands_on_the_bank():
    ground = ground_from(lambda x, y: 116, 120, 10.0)
    terrain = ew.Terrain.create(ground)
    add_pad(terrain)
    mesh = bpy.data.meshes.new("Points")
    mesh.from_pydata([(*at, 200) for at in PLACES], [], [])
    wrap = (points := linked("Points", mesh)).modifiers.new("Wrap", "SHRINKWRAP")
    (wrap.target,), wrap.wrap_method = terrain.tiles, "PROJECT"
    wrap.use_project_z = wrap.use_negative_direction = True
    assert_near(world(evaluated(points))[:, 2], 120 - 4 * SHARE)


def test_a_pad_keeps_its_shape_at_every_level_of_detail():
    _, terrain = terrain_of("levels")
    add_pad(terrain)
    for rect in (130, 110, 135, 115), (60, 55, 65, 60):
        terrain.show_detail(rect)
        live()
        np.testing.assert_allclose(rays(PLACES[SHARE == 0]), 120, atol=1e-3)


def test_adopted_tiles_lend_their_uvs_and_materials_and_are_given_back():
    tiles = grid_tiles(hills((41, 49), 3.0))
    materials = [bpy.data.materials.new(name) for name in ("Unused", "Turf")]
    for tile in tiles:
        mesh = tile.data
        corners = [loop.vertex_index for loop in mesh.loops]
        layer = mesh.uv_layers.get("UVMap") or mesh.uv_layers.new(name="UVMap")
        layer.uv.foreach_set("vector", (world(tile)[corners, :2] / 100).ravel())
        for material in materials:
            mesh.materials.append(material)
        mesh.polygons.foreach_set("material_index", [1] * len(mesh.polygons))
    before = [(local(tile), set(tile.data.attributes.keys())) for tile in tiles]
    add_pad(terrain := ew.Terrain.adopt(tiles))
    assert len(triangles_of(tiles)) > 2 * 40 * 48 + 100
    for tile in map(evaluated, tiles):
        corners = [loop.vertex_index for loop in tile.data.loops]
        uvs = np.array([each.vector for each in tile.data.uv_layers["UVMap"].uv])
        np.testing.assert_allclose(uvs, world(tile)[corners, :2] / 100, atol=1e-4)
        used = {tile.data.materials[face.material_index].name for face in tile.data.polygons}
        assert used == {"Turf"}
    terrain.release()
    for tile, (positions, names) in zip(tiles, before, strict=True):
        np.testing.assert_array_equal(local(tile), positions)
        assert not tile.modifiers and set(tile.data.attributes.keys()) == names


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_banks_follow_what_is_sculpted_beside_them(kind):
    ground = ground_from(lambda x, y: 116, 120, 10.0)
    terrain = (
        ew.Terrain.adopt(grid_mesh(ground)) if kind == "adopted" else ew.Terrain.create(ground)
    )
    add_pad(terrain)
    raise_around(terrain.tiles[0], (60, 60), 45, 2)
    live()
    assert_near(rays(PLACES), 120 - 2 * SHARE)
    assert_near(rays(PLACES), terrain.height_at(PLACES))


def test_banks_and_water_follow_an_adopted_mesh_that_was_sculpted_while_paused(tmp_path):
    terrain = ew.Terrain.adopt(grid_mesh(ground_from(lambda x, y: 116, 120, 10.0)))
    terrain.add_edit(ew.Area(box(-9, -9, 130, 130), flood=True, height=117.0, protect=False))
    add_pad(terrain)
    reopen(tmp_path / "before.blend")
    terrain = ew.Terrain.of(bpy.data.objects["Pad"])
    terrain.root.earthworks_terrain.live = False
    raise_around(terrain.tiles[0], (60, 60), 45, 2)
    reopen(tmp_path / "after.blend")
    terrain = ew.Terrain.of(bpy.data.objects["Pad"])
    terrain.root.earthworks_terrain.live = True
    live()
    assert_near(rays(PLACES), 120 - 2 * SHARE)
    assert_same(shown(terrain), shown_afresh(terrain))


def test_undo_and_redo():
    terrain = ew.Terrain.create(ground_from(lambda x, y: 116, 120, 10.0))
    push_idle_steps()
    add_pad(terrain)
    push_undo()
    bpy.data.objects["Pad"].delta_location.x = 30
    live()
    push_undo()
    for step, wanted in ("undo", 120 - 4 * SHARE), ("undo", 116), ("redo", 120 - 4 * SHARE):
        getattr(bpy.ops.ed, step)()
        live()
        assert_near(rays(PLACES), wanted)


def test_a_render_has_it_at_each_frame(tmp_path):
    add_pad(ew.Terrain.create(ground_from(lambda x, y: 116, 120, 30.0)))
    bpy.data.objects["Pad"].driver_add("delta_location", 0).driver.expression = "30 * (frame - 1)"
    assert render(tmp_path, (63, 58), 2) == pytest.approx([120, 116], abs=0.1)


def test_a_flat_shaded_mesh_is_cut_again_and_may_be_made_smooth():
    tile = grid_mesh(ground_from(lambda x, y: 116, 120, 10.0))
    tile.data.shade_flat()
    add_pad(terrain := ew.Terrain.adopt(tile))
    for corner, shade in (5, tile.data.shade_flat), (100, tile.data.shade_smooth):
        shade()
        terrain.add_edit(ew.Area(box(corner, 5, corner + 9, 14), height=118.0, blend_width=2.0))
        live()
        assert_near(rays([*PLACES, (corner + 4, 9)]), [*(120 - 4 * SHARE), 118])
    assert evaluated(tile).data.has_custom_normals == (bpy.app.version >= (4, 5))
