"""Export Mesh, and what Blender's own exporters make of a terrain."""

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import hills, seams
from support.blender import grid_mesh, in_new_process, local, save, set_local, terrain_of
from support.engines import read_glb
from support.meshes import top

ROAD = ew.Corridor([(10, 20), (60, 50), (110, 40)], preset="road", width=6.0, road_type="")
BLOCKS = "objects", "meshes", "materials", "images", "node_groups", "scenes"


def names():
    return [getattr(bpy.data, each).keys() for each in BLOCKS]


def triangles_in(path):
    corners = np.concatenate([each[0] for each in read_glb(path).values()])
    return corners[..., [0, 2, 1]] * (1, -1, 1)


def small_site():
    terrain = ew.Terrain.create(hills((13, 17), 8.0))
    terrain.add_edit(ROAD)
    terrain.add_surfaces()
    return terrain


def imported(operator, path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    operator(filepath=str(path))


def assert_true_to(terrain, triangles, places, unit=1.0):
    errors = top(triangles, places * unit) - terrain.height_at(places) * unit
    assert np.percentile(np.abs(errors), 99) < 0.1


@pytest.fixture
def unbaked():
    """Take Cycles off the list of enabled add-ons, which makes an export quicker."""
    addons = bpy.context.preferences.addons
    addons.remove(addons["cycles"])
    yield
    addons.new().module = "cycles"


@pytest.mark.parametrize("kind", ["adopted", "levels"])
def test_it_has_the_shown_heights_and_leaves_nothing_behind(tmp_path, kind, unbaked):
    _, terrain = terrain_of(kind)
    terrain.add_edit(ROAD)
    terrain.add_surfaces()
    before, places = names(), np.random.default_rng(0).uniform(0, 120, (1500, 2))
    assert "Cycles is disabled" in str(terrain.export_mesh(tmp_path / "a.glb", texture_size=16))
    assert_true_to(terrain, triangles_in(tmp_path / "a.glb"), places)
    assert names() == before


def test_a_turned_mesh_keeps_its_own_outline_and_facets(tmp_path, unbaked):
    obj = grid_mesh(hills((15, 15), 5.0))
    obj.rotation_euler.z = 0.5
    bpy.context.view_layer.update()
    terrain = ew.Terrain.adopt(obj)
    terrain.export_mesh(tmp_path / "a.glb", texture_size=16)
    places = np.random.default_rng(0).uniform((-35, 0), (62, 96), (1500, 2))
    triangles, is_on = triangles_in(tmp_path / "a.glb"), ~np.isnan(terrain.height_at(places))
    assert (np.isnan(top(triangles, places)) == is_on).mean() < 0.01
    assert_true_to(terrain, triangles, places[is_on & ~np.isnan(top(triangles, places))])


def test_it_is_in_metres_and_ten_centimetres_fine_in_any_units(tmp_path, unbaked):
    bpy.context.scene.unit_settings.scale_length = 0.01
    ew.write_heightmap(hills((21, 25), 5.0), tmp_path / "a.asc")
    bpy.ops.earthworks.import_heightmap(filepath=str(tmp_path / "a.asc"))
    terrain = ew.Terrain.of(bpy.context.object)
    assert terrain.root.earthworks_terrain.tolerance == pytest.approx(10)
    bpy.ops.earthworks.export_mesh(filepath=str(tmp_path / "a.glb"), texture_size=16)
    triangles = triangles_in(tmp_path / "a.glb")
    assert np.allclose(np.ptp(triangles[..., :2], axis=(0, 1)), (120, 100))
    assert_true_to(terrain, triangles, triangles[..., :2].mean(axis=1) * 100, 0.01)


def test_the_users_material_is_baked_where_it_lies_and_a_bare_road_gets_its_own(tmp_path):
    terrain = ew.Terrain.create(hills((13, 17), 8.0))
    terrain.add_edit(ROAD)
    tree = terrain.tiles[0].active_material.node_tree
    place, scale = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("NewGeometry", "VectorMath"))
    scale.operation, scale.inputs[1].default_value = "DIVIDE", (128, 96, 1e9)
    tree.links.new(place.outputs["Position"], scale.inputs[0])
    tree.links.new(scale.outputs[0], (shader := tree.nodes["Principled BSDF"]).inputs["Base Color"])
    shader.inputs["Metallic"].default_value = 1
    before = names()
    terrain.export_mesh(tmp_path / "a.glb", texture_size=128)
    assert names() == before and shader.inputs["Metallic"].default_value == 1
    imported(bpy.ops.import_scene.gltf, tmp_path / "a.glb")
    mesh, pixels = bpy.data.objects["Ground"].data, bpy.data.images["Ground"].pixels[:]
    uvs = np.array([each.uv for each in mesh.uv_layers[0].data])
    col, row = np.minimum(uvs * (128, 96), (127, 95)).astype(int).T
    places = np.array([mesh.vertices[each.vertex_index].co[:2] for each in mesh.loops])
    colours = np.reshape(pixels, (96, 128, 4))[row, col, :2] ** 2.2
    assert np.percentile(np.abs(colours - places / (128, 96)), 99) < 0.05
    road = np.reshape(bpy.data.images["Road"].pixels[:], (128, 128, 4))[..., 0]
    assert 0.2 < np.median(road) < 0.32 and road.mean(axis=0).argmax() in (63, 64)
    across = [each.uv.x for each in bpy.data.objects["Roads"].data.uv_layers[0].data]
    assert (min(across), max(across)) == pytest.approx((0.5 - 3 / 18, 0.5 + 3 / 18), abs=0.01)


def test_an_obj_replaces_only_the_companions_that_it_wrote(tmp_path, unbaked):
    terrain, path = small_site(), tmp_path / "my site.obj"
    for size in 16, 24:
        export = terrain.export_mesh(path, texture_size=size)
    (library := tmp_path / "my_site.mtl").write_text(library.read_text() + "# Mine\n")
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    with pytest.raises(ew.EarthworksError, match=r"my_site\.mtl.*changed since"):
        terrain.export_mesh(path, tolerance=1.0, texture_size=16)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before
    assert set(export.paths) == set(before) - {tmp_path / "my site.obj.json"}
    imported(bpy.ops.wm.obj_import, path)
    assert [tuple(each.size) for each in bpy.data.images] == [(24, 18)]


def test_a_ply_has_the_colours_on_its_vertices(tmp_path, unbaked):
    small_site().export_mesh(tmp_path / "a.ply", texture_size=16)
    imported(bpy.ops.wm.ply_import, tmp_path / "a.ply")
    mesh = bpy.context.object.data
    colours = np.array([each.color[:3] for each in mesh.color_attributes[0].data])
    is_asphalt = np.isclose(colours, (0.055, 0.055, 0.058), atol=0.002).all(axis=1)
    gaps = shapely.distance(
        shapely.LineString(ROAD.points), shapely.points(local(bpy.context.object))
    )
    assert is_asphalt.any() and gaps[is_asphalt].max() < 3.1
    red, green, blue = np.median(colours[gaps > 20], axis=0)
    assert green > red > blue


def test_a_job_that_is_dropped_while_it_bakes_leaves_nothing(tmp_path):
    terrain = small_site()
    before, job = names(), seams.job("export_mesh", terrain, tmp_path / "a.glb", None, 16)
    next(stage for stage in seams.stages_of(job) if stage.name == "Baking the surfaces")
    job.close()
    assert names() == before and not any(tmp_path.iterdir())


def test_a_surface_that_is_edited_by_hand_goes_as_it_is(tmp_path, unbaked):
    terrain = small_site()
    set_local(roads := terrain.surfaces["roads"], np.add(local(roads), (0, 0, 50)))
    terrain.export_mesh(tmp_path / "a.glb", texture_size=16)
    assert read_glb(tmp_path / "a.glb")["Road"][0][..., 1].min() > 130


def test_blenders_gltf_exporter_gets_colours_and_sharp_ground_alone(tmp_path):
    terrain, path = small_site(), tmp_path / "a.glb"
    terrain.add_material()
    other = grid_mesh(ew.Heightfield(np.zeros((2, 2))), "Z")
    other.data.materials.append(bpy.data.materials.new("Other"))
    other.modifiers.new("Many", "ARRAY")
    save(tmp_path / "a.blend")
    # In a process of its own, since that must also come to its end.
    script = """
import sys, bpy, earthworks
bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
earthworks.Terrain.of(bpy.data.objects["Terrain"]).height_at([(9, 9)])
bpy.context.preferences.addons.new().module = "earthworks"
bpy.ops.export_scene.gltf(filepath=sys.argv[2])
"""
    in_new_process(script, tmp_path / "a.blend", path)
    assert len(read_glb(path)["Other"][0]) == 2
    assert_true_to(terrain, triangles_in(path), np.random.default_rng(0).uniform(5, 90, (999, 2)))
    assert b'"baseColorFactor":[0.1' in path.read_bytes()
