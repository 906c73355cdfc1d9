"""What the user does to the tiles goes into the ground."""

import bmesh
import bpy
import numpy as np
import pytest

import earthworks as ew
from support import box, positions, seams
from support.blender import (
    assert_no_seam,
    assert_shows,
    corner_normals,
    curve,
    live,
    local,
    mode,
    push_undo,
    raise_around,
    select,
    set_local,
    terrain_of,
    world,
)
from support.operators import ops, repair, sculpting

RING = box(20, 20, 50, 50, 130)
PAD = ew.Area(RING, blend_width=9.0)
#: A place on a border between tiles.
BORDER = {"created": (128, 30), "adopted": (72, 30)}


@pytest.fixture(params=["created", "adopted"])
def kind(request):
    return request.param


@pytest.fixture
def scene(kind):
    ground, terrain = terrain_of(kind)
    edit = terrain.add_edit(curve(RING), blend_width=9.0)
    live()
    return ground, terrain, edit


def with_mound(ground, centre, radius, by, where=True):
    x, y = positions(ground)
    near = (np.hypot(x - centre[0], y - centre[1]) <= radius) & where
    return ew.Heightfield(ground.heights + by * near, ground.cell_size)


def test_work_under_an_edit_shows_when_it_moves_away(scene):
    ground, terrain, edit = scene
    raise_around(terrain.tiles[0], (45, 36), 20.5, 5)
    live()
    worked = with_mound(ground, (45, 36), 20.5, 5)
    assert_shows(terrain, worked.apply(PAD))
    edit.mute = True
    live()
    assert_shows(terrain, worked)


def test_work_that_blender_was_not_told_of_survives_a_drag(scene):
    ground, terrain, edit = scene
    heights = terrain.tiles[0].data.attributes["position"].data
    moved = local(terrain.tiles[0])
    moved[0, 2] += 5
    heights.foreach_set("vector", moved.ravel())
    edit.mute = True
    live()
    assert_shows(terrain, with_mound(ground, (0, 0), 0.1, 5))


@pytest.mark.parametrize("both", [False, True])
def test_work_on_a_border_counts_once_and_keeps_it_closed(kind, scene, both):
    ground, terrain, _ = scene
    for obj in terrain.tiles[: 1 + both]:
        raise_around(obj, BORDER[kind], 7.5, 5)
    live()
    own = both | (positions(ground)[0] <= BORDER[kind][0])
    assert_shows(terrain, with_mound(ground, BORDER[kind], 7.5, 5, own).apply(PAD))
    terrain.update()
    assert_no_seam(terrain.tiles)


def test_edit_mode_while_a_curve_moves(scene):
    ground, terrain, edit = scene
    tile = terrain.tiles[0]
    mode(tile, "EDIT")
    mesh = bmesh.from_edit_mesh(tile.data)
    next(iter(mesh.verts)).co.z += 5
    bmesh.update_edit_mesh(tile.data)
    edit.mute = True
    live()
    with pytest.raises(ew.EarthworksError, match="Object Mode"):
        terrain.update()
    mode(tile, "OBJECT")
    live()
    assert_shows(terrain, with_mound(ground, (0, 0), 0.1, 5))


def test_a_created_terrain_keeps_only_heights_and_says_so(caplog):
    ground, terrain = terrain_of("created")
    terrain.tiles[0].data.vertices[0].co += type(terrain.root.location)((0.4, 0.3, 5))
    live()
    assert_shows(terrain, with_mound(ground, (0, 0), 0.1, 5))
    assert "only heights" in caplog.text


def subdivide(obj):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    bmesh.ops.subdivide_edges(mesh, edges=mesh.edges[:], cuts=1, use_grid_fill=True)
    mesh.to_mesh(obj.data)
    obj.data.update()


def test_an_adopted_mesh_takes_up_new_vertices():
    ground, terrain = terrain_of("adopted")
    edit = terrain.add_edit(PAD)
    live()
    subdivide(terrain.tiles[0])
    live()
    points = world(terrain.tiles[0])
    bare = np.column_stack([points[:, :2], ground.height_at(points)])
    np.testing.assert_allclose(points[:, 2], ew.apply_to_points(bare, PAD), atol=0.06)
    edit.mute = True
    live()
    np.testing.assert_allclose(world(terrain.tiles[0]), bare, atol=0.06)


@pytest.mark.parametrize("change", ["shuffle", "subdivide"])
def test_an_adopted_border_stays_closed_when_the_vertices_are_rearranged(change):
    ground, terrain = terrain_of("adopted")
    tile = terrain.tiles[0]
    mode(tile, "EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    if change == "shuffle":
        bpy.ops.mesh.sort_elements(type="RANDOMIZE", elements={"VERT"})
    else:
        bpy.ops.mesh.subdivide()
    mesh = bmesh.from_edit_mesh(tile.data)
    next(v for v in mesh.verts if v.co[:2] == BORDER["adopted"]).co.z += 5
    mode(tile, "OBJECT")
    live()
    wanted = with_mound(ground, BORDER["adopted"], 0.1, 5)
    for points in map(world, terrain.tiles[1:]):
        np.testing.assert_allclose(points[:, 2], wanted.height_at(points), atol=1e-4)


def test_tiles_joined_by_hand_can_be_repaired(scene):
    ground, terrain, edit = scene
    select(*terrain.tiles)
    bpy.ops.object.join()
    repair(terrain)
    edit.mute = True
    live()
    assert_shows(terrain, ground)


def test_tiles_come_back_if_the_sculpting_mesh_is_removed(scene):
    _, terrain, _ = scene
    select(terrain.root)
    ops.sculpt()
    mode(bpy.context.object, "OBJECT")
    bpy.data.objects.remove(bpy.context.object)
    live()
    assert seams.offers_repair(terrain)
    repair(terrain)
    assert all(tile.visible_get() for tile in terrain.tiles)


def test_the_ground_beside_a_sheer_edit_is_shaded_by_its_slope():
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((21, 21))))
    edit = terrain.add_edit(curve(box(7.1, 7.1, 12.9, 12.9, 4)), blend_width=0.0, margin=0.0)
    for x in 0, 0.8:
        edit.curve.location.x = x
        terrain.update()
        points, normals = corner_normals(terrain.tiles[0])
        heights = local(terrain.tiles[0])[:, 2].reshape(21, 21)
        rises = np.gradient(heights, axis=1)[10, points[:, 0].astype(int)]
        on_row = points[:, 1] == 10
        assert np.array_equal(np.sign(normals[on_row, 0].round(3)), -np.sign(rises[on_row]))


def test_flat_shading_is_not_hidden_by_our_normals(scene):
    _, terrain, _ = scene
    select(*terrain.tiles)
    bpy.ops.object.shade_flat()
    terrain.update()
    assert not any(tile.data.has_custom_normals for tile in terrain.tiles)
    bpy.ops.object.shade_smooth()
    terrain.update()
    assert_no_seam(terrain.tiles)


def test_a_remodelled_created_tile_is_left_alone_until_it_is_repaired(caplog):
    ground, terrain = terrain_of("created")
    edit, tile = terrain.add_edit(PAD), terrain.tiles[0]
    live()
    subdivide(tile)
    raise_around(tile, (90, 60), 7.2, 5)
    remodelled = local(tile)
    edit.mute = True
    live()
    assert np.array_equal(local(tile), remodelled)
    assert caplog.text.count("vertices added or removed") == 1
    assert seams.offers_repair(terrain)
    with pytest.raises(ew.EarthworksError, match="Repair Terrain"):
        terrain.bake()
    repair(terrain)
    assert_shows(terrain, with_mound(ground, (90, 60), 7.2, 5))
    assert np.array_equal(local(bpy.data.objects[f"{tile.name} Remodelled"]), remodelled)
    assert not seams.offers_repair(terrain)


@pytest.mark.parametrize("spoil", ["nan", "shape key", "empty", "other mesh"])
def test_a_spoilt_tile_is_named_and_the_ground_is_safe(scene, spoil, caplog):
    _, terrain, edit = scene
    tile, others = terrain.tiles[1], [terrain.tiles[0]]
    if spoil == "nan":
        tile.data.vertices[5].co.z = np.nan
    elif spoil == "shape key":
        tile.shape_key_add()
    elif spoil == "empty":
        tile.data.clear_geometry()
    else:
        tile.data = bpy.data.meshes.new("Other")
        tile.data.from_pydata([(80, 0, 0), (90, 0, 0), (90, 9, 0)], [], [(0, 1, 2)])
    tile.data.update()
    live()
    assert f"'{tile.name}' has" in caplog.text
    edit.offset = 10
    live()
    assert local(others[0])[:, 2].max() == 140
    repair(terrain)
    assert not seams.offers_repair(terrain)
    assert np.isfinite(terrain.height_at([(3, 3), (60, 57)])).all()


@pytest.mark.parametrize("remeshed", [False, True])
def test_sculpting_across_tiles(kind, scene, remeshed, caplog):
    ground, terrain, edit = scene
    with sculpting(terrain) as obj:
        live()
        assert len(obj.data.vertices) == ground.heights.size
        assert not any(tile.visible_get() for tile in terrain.tiles)
        if remeshed:
            subdivide(obj)
        for centre in BORDER[kind], (33, 33):
            raise_around(obj, centre, 7.2, 5)
            ground = with_mound(ground, centre, 7.2, 5)
        edit.offset = 4
        live()
    assert all(tile.visible_get() for tile in terrain.tiles)
    assert len(bpy.data.meshes) == len(terrain.tiles) + remeshed
    assert ("are kept in the mesh" in caplog.text) == remeshed
    edit.mute = True
    live()
    assert_shows(terrain, ground)


def test_sculpting_that_slides_vertices_keeps_the_look_of_a_created_terrain():
    terrain = ew.Terrain.create(ew.Heightfield(np.tile(np.arange(20.0), (20, 1))))
    with sculpting(terrain) as obj:
        moved = local(obj)
        moved[(np.abs(moved[:, :2] - 10) < 5).all(axis=1), 0] += 0.25
        set_local(obj, moved)
    assert terrain.height_at([(10, 10), (2, 2)]) == pytest.approx([9.75, 2])


@pytest.mark.parametrize("pushed_first", [False, True])
@pytest.mark.parametrize("paused", [False, True])
def test_undo_and_redo_across_hand_work(kind, scene, pushed_first, paused):
    """The interface records its undo step before the handler has run; a script, after."""
    ground, terrain, edit = scene
    terrain.root.earthworks_terrain.live = not paused

    def step():
        if not pushed_first:
            live()
        push_undo()
        live()

    step()
    grounds = [ground]
    for index, centre in (0, BORDER[kind]), (1, (138, 9)), (0, (33, 33)):
        raise_around(terrain.tiles[index], centre, 4.5, 5)
        step()
        own = index | (positions(ground)[0] <= BORDER[kind][0]) > 0
        grounds.append(with_mound(grounds[-1], centre, 4.5, 5, own))
    at = 3
    for move in (0, -1, -1, 1, -1, -1, 1, 1, 1, -1):
        if move:
            (bpy.ops.ed.undo if move < 0 else bpy.ops.ed.redo)()
        at += move
        if paused:
            terrain.update()
        assert_shows(terrain, grounds[at].apply(PAD))
        bare = terrain.heightfield(graded=False).heights
        np.testing.assert_allclose(bare, grounds[at].heights, atol=1e-3)
    assert edit.error is None
