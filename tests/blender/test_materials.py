"""The ground's material, and those of roads, water and walls."""

import bpy
import numpy as np
import pytest
import shapely

import earthworks as ew
from support import box, ground_from, hills
from support.blender import attribute, grid_tiles, linked, live, reopen, save, terrain_of

PIXELS = 96


def from_above(folder, side):
    """The RGB of a square from (0, 0) under an even sky, with row 0 in the south."""
    scene = bpy.context.scene
    scene.camera = camera = linked("Camera", bpy.data.cameras.new("Camera"))
    camera.location = side / 2, side / 2, side
    camera.data.type, camera.data.ortho_scale = "ORTHO", side
    camera.data.clip_start, camera.data.clip_end = side / 100, side * 3
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = 1, 1, 1, 1
    scene.render.engine, scene.render.image_settings.file_format = "CYCLES", "OPEN_EXR"
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 1, False, 0.01
    scene.render.resolution_x = scene.render.resolution_y = PIXELS
    scene.render.filepath = str(folder / "above.exr")
    bpy.ops.render.render(write_still=True)
    pixels = bpy.data.images.load(scene.render.filepath).pixels[:]
    return np.reshape(pixels, (PIXELS, PIXELS, 4))[..., :3]


def plug(material, socket, colour):
    """As a user plugs in a shader of their own."""
    tree = material.node_tree
    glow = tree.nodes.new("ShaderNodeEmission")
    glow.inputs["Color"].default_value = *colour, 1
    tree.links.new(glow.outputs[0], tree.nodes["Layers"].inputs[socket])
    material.cycles.emission_sampling = "NONE"


def test_a_socket_shows_where_its_layer_lies_with_edges_finer_than_a_cell(tmp_path):
    terrain = ew.Terrain.adopt(grid_tiles(ground_from(lambda x, y: 0 * x, 96, 4.0)))
    material, line = terrain.add_material(), [(-9, 11), (105, 47)]
    terrain.add_edit(ew.Corridor(line, width=17.0, surface="road", height=0.0))
    terrain.add_edit(ew.Area(box(20, 60, 70, 90), height=0.0, paint="lawn"))
    live()
    for socket in material.node_tree.nodes["Layers"].inputs:
        if socket.type == "SHADER":
            plug(material, socket.name, (socket.name == "Road", socket.name == "Paint: lawn", 0))
    red, green, _ = from_above(tmp_path, 96.0).T > 0.5
    places = shapely.points(*np.mgrid[0.5:96, 0.5:96])
    gap = shapely.distance(shapely.LineString(line), places) - 8.5
    assert red[gap < -0.1].all() and not red[gap > 0.1].any()
    assert green[23:67, 63:87].all() and not green[:, :58].any()


@pytest.mark.parametrize("side", [2.0, 20_000.0])
def test_there_is_grass_rock_and_asphalt_at_any_scale(tmp_path, side):
    ground = ground_from(lambda x, y: 3 * np.clip(y - 0.8 * side, 0, 0.1 * side), side, side / 100)
    terrain = ew.Terrain.create(ground)
    line = np.array([(0, 0.3, 0), (1, 0.3, 0)]) * side
    terrain.add_edit(ew.Corridor(line, width=side / 10, surface="road"))
    terrain.add_material()
    image = from_above(tmp_path, side)
    grass, road, rock = (image[rows].mean(axis=(0, 1)) for rows in np.s_[45:60, 26:32, 79:84])
    assert grass[1] > 1.1 * grass[0] > 2 * grass[2]
    assert road.max() < 0.1 and np.ptp(road) < 0.02
    assert rock[0] > rock[1] > rock[2] > 0.5 * rock[0]
    assert image[45:60, :, 1].std() > 0.08 * grass[1]


@pytest.mark.parametrize("kind", ["created", "adopted", "levels"])
def test_it_is_made_once_and_outlives_new_tiles_and_a_reopening(kind, tmp_path):
    _, terrain = terrain_of(kind)
    material = terrain.add_material()
    assert terrain.add_material() == material and list(bpy.data.materials) == [material]
    assert material.name == terrain.root.name
    terrain.resample(cell_size=6.0)
    save(tmp_path / "level.blend")
    reopen(tmp_path / "level.blend")
    terrain = ew.Terrain.of(next(obj for obj in bpy.data.objects if obj.type == "EMPTY"))
    for obj in terrain.tiles:
        assert "Layers" in obj.active_material.node_tree.nodes
        assert obj.data.color_attributes.active_color_name == "earthworks_colour"
        natural = ("ground", "rock", "scree")
        assert np.allclose(sum(attribute(obj.data, f"earthworks_layer_{it}") for it in natural), 1)
    terrain.delete()
    assert kind == "adopted" or not (bpy.data.materials or bpy.data.node_groups)


def test_a_material_of_the_users_goes_only_when_they_ask_and_is_kept():
    terrain = ew.Terrain.create(hills())
    mine = terrain.tiles[0].active_material
    mine.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = 1, 0, 0, 1
    with pytest.raises(ew.EarthworksError, match="a material of yours"):
        terrain.add_material()
    with pytest.raises(RuntimeError, match="a material of yours"):
        bpy.ops.earthworks.add_material()
    assert terrain.tiles[0].active_material == mine and not terrain.root.earthworks_terrain.layers
    bpy.ops.earthworks.add_material(replace=True)
    assert terrain.tiles[0].active_material != mine and mine.use_fake_user


def test_a_material_that_the_user_has_rebuilt_is_left_alone():
    terrain = ew.Terrain.create(hills())
    nodes = terrain.add_material().node_tree.nodes
    nodes.remove(nodes["Layers"])
    terrain.add_edit(ew.Area(box(20, 20, 40, 40), height=0.0, paint="lawn"))
    terrain.update()
    assert len(nodes["Looks"].outputs) == 10


def test_a_script_gets_the_material_unless_it_declines():
    for given in {}, {"material": False}:
        bpy.ops.earthworks.new_terrain(kind="FLAT", cell_size=50.0, **given)
        terrain = ew.Terrain.of(bpy.context.active_object)
        tile = terrain.tiles[0]
        assert ("Layers" in tile.active_material.node_tree.nodes) != bool(given)
        assert ("earthworks_colour" in tile.data.attributes) != bool(given)


def test_the_surfaces_materials_are_made_once_for_each_scale():
    def materials_for(side):
        surfaces = ew.Terrain.create(ground_from(lambda x, y: 0, side, side / 4)).add_surfaces()
        return [each for obj in surfaces.values() for each in obj.data.materials]

    first = materials_for(200)
    assert [each.name for each in first[:2] + first[-2:]] == ["Road", "Road Side", "Water", "Wall"]
    assert len(set(first)) == 16
    first[0].name = "Mine now"
    assert materials_for(400) == first and not {*materials_for(2)} & {*first}
    assert all(link.is_valid for each in first for link in each.node_tree.links)
    assert not bpy.data.images
