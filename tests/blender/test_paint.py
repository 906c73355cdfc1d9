"""Rock, sand and the user's own layers on a terrain, and the swatches that colour them."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import ROOT, box, ground_from
from support.blender import attribute, grid_tiles, live, places, raise_around, reopen, world
from support.shown import assert_same, shown, shown_afresh

GROUND = ground_from(lambda x, y: 14 * np.sin(x / 11) * np.cos(y / 17), 120, 2.0)
SNOW = ew.Layer("snow", min_height=8.0, max_slope=40.0)


def painted(kind="created"):
    terrain = (
        ew.Terrain.adopt(grid_tiles(GROUND)) if kind == "adopted" else ew.Terrain.create(GROUND)
    )
    return terrain, terrain.add_material()


def entries(terrain):
    return terrain.root.earthworks_terrain.paint


def assert_tiles_have_the_layers(terrain):
    for name, layer in terrain.layers().items():
        for obj in terrain.tiles:
            wanted = layer.heights[places(world(obj), GROUND)]
            found = attribute(obj.data, f"earthworks_layer_{name}")
            np.testing.assert_allclose(found, wanted, atol=1e-3, err_msg=name)


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_the_rules_follow_the_sea_hand_work_and_a_lifted_root(kind):
    terrain, _ = painted(kind)
    terrain.paint = [SNOW]
    sea = terrain.add_edit(ew.Area(box(-9, -9, 130, 130), preset="sea", height=-9.0))
    live()
    assert all(terrain.layers()[name].heights.max() > 0.9 for name in ("rock", "sand", "snow"))
    sea.height = -11.0
    live()
    assert_tiles_have_the_layers(terrain)
    for obj in terrain.tiles:
        raise_around(obj, (54, 30), 5, 6.0)
    live()
    assert_tiles_have_the_layers(terrain)
    terrain.remove_edit(sea)
    live()
    terrain.root.location.z = 5
    live()
    assert_tiles_have_the_layers(terrain)
    assert_same(shown_afresh(terrain), shown(terrain))


def test_a_cutting_that_the_cells_cannot_show_is_rock_on_the_sharp_ground():
    terrain = ew.Terrain.create(ground_from(lambda x, y: 0 * x, 300, 30.0))
    terrain.add_material(), terrain.add_surfaces()
    line = [(0, 135), (300, 135)]
    terrain.add_edit(ew.Corridor(line, width=8.0, height=-8.0, cut_angle=65.0, surface="road"))
    terrain.update()
    mesh = terrain.tiles[0].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    _, y, z = attribute(mesh, "position").T
    rock = attribute(mesh, "earthworks_layer_rock")
    mesh.calc_loop_triangles()
    faces = np.array([each.vertices[:] for each in mesh.loop_triangles if each.normal.z < 0.5])
    areas = [each.area for each in mesh.loop_triangles if each.normal.z < 0.5]
    assert np.average(rock[faces].mean(axis=1), weights=areas) > 0.7
    assert not rock[(z == 0) & (abs(y - 135) > 14)].any()


def test_a_swatch_colours_the_tiles_and_the_material_and_spares_vertex_paint(tmp_path):
    terrain, material = painted()
    mesh = terrain.tiles[0].data
    assert [each.name for each in entries(terrain)] == list(terrain.layers()) and not terrain.paint
    mesh.attributes["earthworks_colour"].data[0].color = 0, 0, 1, 1
    mesh.update()
    live()
    entries(terrain)["rock"].swatch = 0.5, 0.1, 0.1
    live()
    assert terrain.paint == (ew.Layer("rock", colour=(0.5, 0.1, 0.1)),)
    assert material.node_tree.nodes["Looks"].inputs["Rock"].default_value[0] == 0.5
    reopen(tmp_path / "paint.blend")
    terrain = ew.Terrain.of(bpy.data.objects["Terrain"])
    entries(terrain)["sand"].swatch = 0, 0, 0  # so that the tiles are searched, and written again
    terrain.update()
    mesh = terrain.tiles[0].data
    colours, is_rock = (
        attribute(mesh, "earthworks_colour"),
        attribute(mesh, "earthworks_layer_rock") == 1,
    )
    assert is_rock[1:].any() and np.allclose(colours[1:][is_rock[1:]], (0.5, 0.1, 0.1, 1))
    assert np.flatnonzero(attribute(mesh, "earthworks_painted")).tolist() == [0]
    assert colours[0].tolist() == [0, 0, 1, 1]


def test_a_colour_set_on_the_material_stays_until_its_own_swatch_changes():
    terrain, material = painted()
    inputs = material.node_tree.nodes["Looks"].inputs
    inputs["Rock"].default_value = 1, 0, 0, 1
    terrain.paint = [ew.Layer("ground", colour=(0.4, 0.2, 0.1))]
    terrain.update()
    assert inputs["Rock"].default_value[:] == (1, 0, 0, 1)
    assert material.diffuse_color[0] == pytest.approx(0.4)
    assert inputs["Grass"].default_value[0] > inputs["Grass"].default_value[1]


def test_the_buttons_add_a_layer_that_shows_at_once_and_remove_it():
    terrain, material = painted()
    bpy.ops.earthworks.add_layer()
    live()
    assert 0.05 < terrain.layers()["snow"].heights.mean() < 0.2
    assert material.node_tree.nodes["Layers"].inputs["Paint: snow"].is_linked
    with pytest.raises(RuntimeError, match="already"):
        bpy.ops.earthworks.add_layer(name="rock")
    snow = entries(terrain)["snow"]
    snow.use_max_height, snow.max_height = True, -99.0  # a slider has passed the other
    live()
    assert terrain.paint[0].min_height == -99
    snow.use_min_height = snow.use_max_height = snow.use_max_slope = False
    live()
    assert "snow" in entries(terrain), "it waits for other limits"
    bpy.ops.earthworks.remove_layer()
    live()
    assert "snow" not in terrain.layers() and "snow" not in entries(terrain)


def test_eevee_reads_no_more_attributes_than_it_can_however_many_layers_there_are():
    def list_attributes(node, output):
        if node.type == "GROUP":
            result = next(each for each in node.node_tree.nodes if each.type == "GROUP_OUTPUT")
            links = result.inputs[output].links
        else:
            links = [link for each in node.inputs for link in each.links]
        for link in set(links) - seen:
            seen.add(link)
            yield from list_attributes(link.from_node, link.from_socket.name)
        if node.type == "ATTRIBUTE":
            yield node.attribute_name

    terrain, material = painted()
    for count, in_eevee in (4, 14), (5, 10):
        terrain.paint = [ew.Layer(f"band {at}", min_height=at) for at in range(count)]
        terrain.update()
        for engine, wanted in ("EEVEE", in_eevee), ("CYCLES", 10 + count):
            seen, output = set(), material.node_tree.get_output_node(engine)
            assert len(set(list_attributes(output, None))) == wanted


def test_the_layers_go_through_an_edits_file_in_metres_and_outlive_the_root(tmp_path):
    bpy.context.scene.unit_settings.scale_length = 0.5
    terrain, _ = painted()
    terrain.paint = [SNOW, ew.Layer("sand", colour=(0.1, 0.1, 0.1))]
    terrain.add_edit(ew.Area(box(20, 20, 40, 40), height=0.0))
    wanted, path = terrain.paint, str(tmp_path / "edits.geojson")
    bpy.ops.earthworks.export_edits(filepath=path)
    assert ew.read_paint(path)[0].min_height == 4
    terrain.paint = []
    bpy.ops.earthworks.import_edits(filepath=path)
    live()
    assert terrain.paint == wanted
    tile = terrain.tiles[0]
    bpy.data.objects.remove(terrain.root)
    assert ew.Terrain.of(tile).paint == wanted


def test_a_file_of_format_1_keeps_its_paint_until_its_material_is_renewed():
    bpy.ops.wm.open_mainfile(filepath=str(ROOT / "tests/fixtures/format_1/scene.blend"))
    tile = bpy.data.objects["Mapped Tile 001"]
    terrain, old = ew.Terrain.of(tile), tile.active_material
    colours = {
        each.name: each.default_value[:]
        for each in old.node_tree.nodes["Looks"].inputs
        if each.type == "RGBA"
    }
    terrain.update()
    assert "rock" not in terrain.layers() and "earthworks_painted" not in tile.data.attributes
    is_bare = attribute(tile.data, "earthworks_layer_ground") == 1
    assert np.allclose(attribute(tile.data, "earthworks_colour")[is_bare], (0.2, 0.29, 0.09, 1))
    inputs = old.node_tree.nodes["Looks"].inputs
    assert all(inputs[name].default_value[:] == colour for name, colour in colours.items())
    assert terrain.add_material() == old
    assert "Sand" in terrain.add_material(replace=True).node_tree.nodes["Layers"].inputs
    assert old.users and "rock" in terrain.layers()
    assert "earthworks_painted" not in tile.data.attributes
