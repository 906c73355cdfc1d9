"""Terrain.adopt: the user's own meshes are graded in place, and given back as they were."""

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, by_the_method, hills, same_bits, warned
from support.blender import (
    assert_no_seam,
    assert_shows,
    attribute,
    corner_uvs,
    curve,
    grid_mesh,
    grid_tiles,
    linked,
    live,
    local,
    save,
    select,
    terrain_of,
    vertices,
    world,
)

RING = np.array(box(10, 12, 26, 24))


def graded(points):
    return by_the_method(*points.T, [RING], 130.0, 6.0)


def add_pad(terrain):
    edit = terrain.add_edit(ew.Area(RING, height=130.0, blend_width=6.0))
    terrain.update()
    return edit


def shown(obj):
    return local(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()))


def own_mesh():
    return grid_mesh(hills((31, 41)))


def add_nodes(obj, kind):
    """Geometry Nodes that lift the mesh, or scatter cubes on it."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")

    def node(name, *sources):
        made = tree.nodes.new(name)
        for source in sources:
            tree.links.new(source.outputs[0], made.inputs[0])
        return made

    source = node("NodeGroupInput")
    if kind == "shape":
        last = node("GeometryNodeSetPosition", source)
        last.inputs["Offset"].default_value = 0, 0, 5
    else:
        last = node("GeometryNodeInstanceOnPoints", source)
        tree.links.new(node("GeometryNodeMeshCube").outputs[0], last.inputs["Instance"])
        last = node("GeometryNodeRealizeInstances", last) if kind == "realised" else last
        last = node("GeometryNodeJoinGeometry", source, last)
    node("NodeGroupOutput", last)
    obj.modifiers.new("Nodes", "NODES").node_group = tree


def test_subdivision_and_displace_go_into_the_ground_and_come_back(recwarn):
    bpy.ops.mesh.primitive_grid_add(size=80, location=(0, 0, 100))
    obj = bpy.context.object
    original = obj.data
    obj.modifiers.new("Subdivision", "SUBSURF").levels = 2
    obj.modifiers.new("Displace", "DISPLACE").texture = bpy.data.textures.new("Hills", "CLOUDS")
    before = shown(obj)
    terrain = ew.Terrain.adopt(obj)
    assert "Subdivision, Displace" in warned(recwarn)
    assert same_bits(shown(obj), before)
    add_pad(terrain)
    np.testing.assert_allclose(
        shown(obj)[:, 2] + 100, graded(before + np.array([0, 0, 100])), atol=1e-3
    )
    terrain.release()
    assert (obj.data, obj.parent, any(obj.lock_location)) == (original, None, False)
    assert same_bits(shown(obj), before)
    assert all(modifier.show_render for modifier in obj.modifiers)


@pytest.mark.parametrize("kind", ["shape", "scatter", "realised"])
def test_nodes_go_into_the_ground_only_if_they_shape_it(kind):
    obj = own_mesh()
    before = world(obj) + np.array([0, 0, 5 * (kind == "shape")])
    add_nodes(obj, kind)
    add_pad(ew.Terrain.adopt(obj))
    assert obj.modifiers[0].show_viewport == (kind != "shape")
    np.testing.assert_allclose(world(obj)[:, 2], graded(before), atol=1e-3)


def test_scatter_stays_live_over_a_modifier_that_shapes():
    obj = own_mesh()
    obj.modifiers.new("Displace", "DISPLACE")
    add_nodes(obj, "scatter")
    ew.Terrain.adopt(obj)
    assert [modifier.show_viewport for modifier in obj.modifiers] == [False, True]


@pytest.mark.parametrize("scale", [(1, 1, 1), (1.5, 0.8, 0.5), (-1, 1.2, 2)])
def test_moved_turned_scaled_and_mirrored_tiles(scale):
    tiles = grid_tiles(hills((31, 41), origin=(-20, -15)))
    for obj in tiles:
        obj.location, obj.rotation_euler.z, obj.scale = (17, 19, 8), 0.5, scale
    live()
    before, own = vertices(tiles), [local(obj) for obj in tiles]
    terrain = ew.Terrain.adopt(tiles)
    add_pad(terrain)
    np.testing.assert_allclose(vertices(tiles)[:, 2], graded(before), atol=1e-3)
    np.testing.assert_allclose(terrain.height_at(before), graded(before), atol=5e-3)
    assert_no_seam(tiles)
    terrain.release()
    assert all(same_bits(local(obj), was) for obj, was in zip(tiles, own, strict=True))
    assert not any(obj.data.has_custom_normals or obj.data.keys() for obj in tiles)


def test_irregular_triangles_keep_their_order_uvs_materials_and_attributes():
    rng = np.random.default_rng(1)
    plan = np.concatenate([box(0, 0, 40, 40), rng.uniform(0, 40, (300, 2))])
    index = {tuple(point): number for number, point in enumerate(plan)}
    triangles = shapely.delaunay_triangles(shapely.multipoints(plan)).geoms
    faces = [[index[point] for point in each.exterior.coords[:3]] for each in triangles]
    mesh = bpy.data.meshes.new("Survey")
    mesh.from_pydata(np.column_stack([plan, 100 + plan @ (0.25, 0.5)]).tolist(), [], faces)
    mesh.uv_layers.new().uv.foreach_set("vector", rng.random(6 * len(faces)).astype("f"))
    mesh.attributes.new("wet", "FLOAT", "POINT").data.foreach_set("value", plan[:, 0].astype("f"))
    mesh.materials.append(material := bpy.data.materials.new("Rock"))
    obj = linked("Survey", mesh)
    before, uvs = world(obj), corner_uvs(obj)[1]

    terrain = ew.Terrain.adopt(obj)
    add_pad(terrain)
    np.testing.assert_allclose(world(obj), np.column_stack([plan, graded(before)]), atol=1e-3)
    assert (obj.data, obj.active_material) == (mesh, material)
    assert same_bits(corner_uvs(obj)[1], uvs)
    assert same_bits(attribute(mesh, "wet"), plan[:, 0].astype("f"))
    rows, cols = np.indices((21, 21))
    plane = terrain.heightfield(cell_size=2, graded=False).heights
    np.testing.assert_allclose(plane, 100 + cols / 2 + rows, atol=1e-3)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda obj: obj.shape_key_add(), "shape keys"),
        (lambda obj: obj.modifiers.new("Multires", "MULTIRES"), "Multires"),
        (lambda obj: setattr(obj, "rotation_euler", (0.1, 0, 0)), "tilted"),
        (lambda obj: setattr(obj, "scale", (1, 1, 0)), "scaled to nothing"),
        (lambda obj: obj.data.clear_geometry(), "fewer than three"),
        (lambda obj: setattr(obj.data.vertices[3], "co", (0, 0, np.nan)), "finite"),
    ],
)
def test_a_refusal_names_the_object_and_changes_nothing(spoil, cause):
    good, bad = own_mesh(), own_mesh()
    good.modifiers.new("Displace", "DISPLACE")
    spoil(bad)
    with pytest.raises(ew.EarthworksError, match=f"'{bad.name}' .*{cause}"):
        ew.Terrain.adopt([good, bad])
    assert (len(bpy.data.objects), len(bpy.data.meshes)) == (2, 2)
    assert good.modifiers[0].show_viewport


def test_shared_and_linked_data_is_copied_and_a_linked_object_refused(tmp_path):
    obj = own_mesh()
    before, twin = local(obj), linked("Twin", obj.data)
    save(tmp_path / "library.blend")
    add_pad(ew.Terrain.adopt(obj))
    assert same_bits(local(twin), before)

    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Ground"]
    with pytest.raises(ew.EarthworksError, match="linked"):
        ew.Terrain.adopt(wanted.objects)
    obj = linked("Local", wanted.objects[0].data)
    add_pad(ew.Terrain.adopt(obj))
    np.testing.assert_allclose(local(obj)[:, 2], graded(before), atol=1e-3)


def test_moving_an_adopted_mesh_under_an_edit():
    obj = own_mesh()
    before = world(obj)
    add_pad(ew.Terrain.adopt(obj))
    obj.location = 5, -3, 10
    live()
    np.testing.assert_allclose(world(obj)[:, 2], graded(before + obj.location), atol=1e-3)


@pytest.mark.parametrize("kind", ["created", "adopted", "levels"])
@pytest.mark.parametrize("scale", [(1, 1, 2), (2, 0.5, 3)])
def test_applying_transforms_is_not_hand_work(kind, scale):
    ground, terrain = terrain_of(kind)
    terrain.root.scale, terrain.root.location = scale, (0, 0, -100)
    edit = terrain.add_edit(curve(box(40, 20, 70, 40, 130)), blend_width=9.0)
    select(*terrain.tiles, terrain.root)
    before = terrain.heightfield()
    bpy.ops.object.transform_apply()
    live()
    assert_shows(terrain, before)
    select(terrain.tiles[1])
    bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    live()
    assert_shows(terrain, before)
    edit.mute = True
    live()
    cell_size = np.multiply(ground.cell_size, scale[:2])
    assert_shows(terrain, ew.Heightfield(ground.heights * scale[2] - 100, cell_size))


def test_release_can_keep_the_result_and_the_mesh_be_adopted_again():
    obj = own_mesh()
    wanted = graded(world(obj))
    terrain = ew.Terrain.adopt(obj)
    add_pad(terrain)
    with pytest.raises(ew.EarthworksError, match="already"):
        ew.Terrain.adopt(obj)
    terrain.release(keep_result=True)
    again = ew.Terrain.adopt(obj).heightfield(graded=False)
    np.testing.assert_allclose(again.heights.ravel(), wanted, atol=1e-3)


@pytest.mark.parametrize("end", ["release", "delete"])
@pytest.mark.parametrize("work", ["sculpt", "paint"])
def test_work_on_ground_that_came_from_modifiers_is_kept(end, work, recwarn):
    obj = own_mesh()
    obj.modifiers.new("Displace", "DISPLACE")
    terrain, mesh = ew.Terrain.adopt(obj), obj.data
    if work == "sculpt":
        mesh.vertices[50].co.z = 500
    else:
        mesh.color_attributes.new("Paint", "FLOAT_COLOR", "POINT")
    getattr(terrain, end)()
    assert mesh.use_fake_user
    assert mesh.name in warned(recwarn)
    assert mesh.vertices[50].co.z == 500 or "Paint" in mesh.attributes


@pytest.mark.parametrize("place", [(1e6, 20, 0), (-3e5, 1e6, 50), (500.3, 20, 0)])
@pytest.mark.parametrize("kind", ["loose", "spike", "no faces"])
def test_a_stray_vertex_says_nothing_of_the_ground(kind, place):
    ground = hills((31, 41))
    obj = grid_mesh(ground)
    if kind == "no faces":
        points, obj.data = local(obj).tolist(), bpy.data.meshes.new("Points")
        obj.data.from_pydata(points, [], [])
    if kind != "spike":
        obj.data.vertices.add(1)
    obj.data.vertices[-1].co = place
    obj.data.update()
    terrain, pad = ew.Terrain.adopt(obj), ew.Area(RING, target="mean", blend_width=6.0)
    edit = terrain.add_edit(pad)
    field, wanted = terrain.heightfield(), ground.apply(pad)
    assert (field.cell_size, field.heights.shape, edit.notes) == ((1, 1), (31, 41), [])
    np.testing.assert_allclose(field.heights[:-1], wanted.heights[:-1], atol=1e-3)
    assert terrain.height_at([(15.5, 15.5)]) == pytest.approx(wanted.heights[15, 15])


def test_coarse_ground_around_a_dense_site_is_no_stray():
    obj = own_mesh()
    points, faces = local(obj).tolist(), [list(face.vertices) for face in obj.data.polygons]
    inner, outer = [0, 40, 1270, 1230], [1271, 1272, 1273, 1274]
    faces += [(inner[i - 1], outer[i - 1], outer[i], inner[i]) for i in range(4)]
    obj.data = bpy.data.meshes.new("Site")
    obj.data.from_pydata([*points, *box(-900, -900, 900, 900, 0)], [], faces)
    field = ew.Terrain.adopt(obj).heightfield(cell_size=100)
    assert field.heights.shape == (19, 19)
    assert np.isfinite(field.heights).all()


def test_a_mesh_with_no_faces_has_the_heights_between_its_vertices(recwarn):
    plan = np.concatenate([box(0, 0, 40, 40), np.random.default_rng(2).uniform(0, 40, (300, 2))])
    mesh = bpy.data.meshes.new("Survey")
    mesh.from_pydata(np.column_stack([plan, 100 + plan @ (0.25, 0.5)]).tolist(), [], [])
    terrain = ew.Terrain.adopt(linked("Survey", mesh))
    assert "has no faces" in warned(recwarn)
    assert terrain.height_at([(8, 20), (41, 0)]) == pytest.approx([112, np.nan], nan_ok=True)
    rows, cols = np.indices((21, 21))
    plane = terrain.heightfield(cell_size=2).heights
    np.testing.assert_allclose(plane, 100 + cols / 2 + rows, atol=1e-3)
