"""What the user puts on tiles stays where it is on the ground, whatever becomes of the tiles."""

import bpy
import numpy as np
import pytest

import earthworks as ew
from support import hills
from support.blender import attribute, curve, editing, grid_tiles, live, local, mode, reopen, world
from support.operators import repair, sculpting

COLOUR, RED = "earthworks_colour", (0.9, 0.05, 0.1, 1)
GROUND = hills((25, 141), 1.0)


def shown(terrain):
    return [obj for obj in terrain.tiles if len(obj.data.polygons)]


def corners(obj):
    return world(obj)[[corner.vertex_index for corner in obj.data.loops]]


def centres(obj):
    return np.array([face.center[:] for face in obj.data.polygons])


def put(mesh, name, values, kind="FLOAT", domain="POINT"):
    found = mesh.attributes.get(name) or mesh.attributes.new(name, kind, domain)
    key = {1: "value", 2: "vector", 4: "color"}[values[0].size]
    found.data.foreach_set(key, values.astype("i" if kind == "INT" else "f").ravel())


def weights(obj, name):
    group = obj.vertex_groups[name].index
    return [sum(g.weight for g in v.groups if g.group == group) for v in obj.data.vertices]


def dress(objects):
    """Functions of the place, which are linear so that any cells can show them exactly."""
    grass, rock = bpy.data.materials.new("Grass"), bpy.data.materials.new("Rock")
    for obj in objects:
        mesh, (x, y, _) = obj.data, world(obj).T
        group = obj.vertex_groups.new(name="Trees")
        for index, weight in enumerate(x / 200):
            group.add([index], weight, "REPLACE")
        put(mesh, "Wet", x + 2 * y)
        put(mesh, "Plot", centres(obj)[:, 0] > 60, "INT", "FACE")
        put(mesh, mesh.uv_layers.new(name="Photo").name, corners(obj)[:, :2] / 100)
        tint = np.tile(RED, (len(mesh.loops), 1))
        put(mesh, "Tint", tint, "BYTE_COLOR", "CORNER")
        mesh.color_attributes.active_color_name = "Tint"
        mesh.materials.clear()
        for material in (rock, grass) if x.min() else (grass, rock):  # in slots of its own
            mesh.materials.append(material)
        slots = (centres(obj)[:, 1] > 12) != bool(x.min())
        put(mesh, "material_index", slots, "INT", "FACE")
        obj.modifiers.new("Forest", "WEIGHTED_NORMAL").weight = 77
        mesh.update()


def assert_dressed(objects):
    live()
    for obj in objects:
        mesh, (x, y, _) = obj.data, world(obj).T
        np.testing.assert_allclose(weights(obj, "Trees"), x / 200, atol=1e-5)
        np.testing.assert_allclose(attribute(mesh, "Wet"), x + 2 * y, atol=1e-3)
        np.testing.assert_allclose(attribute(mesh, "Photo"), corners(obj)[:, :2] / 100, atol=3e-4)
        assert (
            np.abs(np.subtract([each.color[:] for each in mesh.attributes["Tint"].data], RED)).max()
            < 0.01
        )
        assert mesh.color_attributes.active_color_name == "Tint"
        plots = attribute(mesh, "Plot") if "Plot" in mesh.attributes else 0
        assert (plots == (centres(obj)[:, 0] > 60)).all()
        rocky = [mesh.materials[face.material_index].name == "Rock" for face in mesh.polygons]
        assert rocky == (centres(obj)[:, 1] > 12).tolist()
        assert [each.weight for each in obj.modifiers] == [77]


@pytest.mark.parametrize("kind", ["created", "adopted"])
@pytest.mark.parametrize("change", [{"crop": (30, 4, 135, 20)}, {"cell_size": (0.5, 2)}])
def test_it_goes_through_a_resample(kind, change):
    made = ew.Terrain.create(GROUND) if kind == "created" else ew.Terrain.adopt(grid_tiles(GROUND))
    dress(made.tiles)
    made.resample(**change)
    assert_dressed(made.tiles)
    assert_dressed([made.join()])


def test_a_crop_leaves_textures_where_they_were_and_a_modifier_on_its_own_ground():
    terrain = ew.Terrain.create(hills((5, 300), 1.0))
    terrain.tiles[2].modifiers.new("Far", "WEIGHTED_NORMAL")
    terrain.resample(crop=(128, 0, 299, 4))
    assert [obj.modifiers.keys() for obj in terrain.tiles] == [[], ["Far"]]
    for obj in terrain.tiles:
        wanted = corners(obj)[:, :2] / (299, 4)
        np.testing.assert_allclose(attribute(obj.data, "UVMap"), wanted, atol=1e-6)


def test_it_goes_through_a_change_of_budget():
    terrain = ew.Terrain.create(hills((49, 241), 0.5))
    dress(terrain.tiles)
    for budget in 10_000, 100_000:
        terrain.root.earthworks_terrain.vertex_budget = budget
        terrain.update()
    assert_dressed(terrain.tiles)


def test_fine_paint_comes_back_whole_with_the_detail(tmp_path):
    terrain = ew.Terrain.create(hills((161, 193), 1.0), vertex_budget=10_000)
    terrain.add_material()
    terrain.show_detail((0, 0, 9, 9))
    tile = next(obj for obj in shown(terrain) if not local(obj)[0, :2].any())
    dots = (local(tile)[:, :2] == (3, 5)).all(axis=1)
    tile.vertex_groups.new(name="Trees").add(np.flatnonzero(dots).tolist(), 0.7, "REPLACE")
    tile.data.attributes[COLOUR].data[int(dots.argmax())].color = RED
    terrain.show_detail((180, 150, 190, 159))
    assert not any(any(weights(obj, "Trees")) for obj in shown(terrain) if obj.vertex_groups)
    assert not any(red(obj).any() for obj in shown(terrain))
    reopen(tmp_path / "saved.blend")
    terrain = ew.Terrain.of(bpy.data.objects["Terrain"])
    terrain.show_detail((0, 0, 9, 9))
    for obj in shown(terrain):
        dots = (local(obj)[:, :2] == (3, 5)).all(axis=1)
        assert np.array_equal(red(obj), dots)
        if dots.any() or obj.vertex_groups:
            np.testing.assert_allclose(weights(obj, "Trees"), 0.7 * dots)


def test_it_goes_through_a_repair():
    terrain = ew.Terrain.create(hills((25, 71), 1.0))
    dress(terrain.tiles)
    with editing(terrain.tiles[0], lambda x, y: x < 9):
        bpy.ops.mesh.subdivide()
    repair(terrain)
    assert len(terrain.tiles[0].data.vertices) == 25 * 71
    assert_dressed(terrain.tiles)


def test_what_is_painted_while_sculpting_goes_to_the_tiles():
    terrain = ew.Terrain.create(GROUND)
    terrain.add_material()
    with sculpting(terrain) as obj:
        live()
        paint(obj, world(obj)[:, 0] > 100)
        dress([obj])
    for tile in terrain.tiles:
        assert np.array_equal(red(tile), world(tile)[:, 0] > 100)
        tile.modifiers.new("Forest", "WEIGHTED_NORMAL").weight = 77
    assert_dressed(terrain.tiles)


def test_creases_that_are_set_while_sculpting_stay_on_their_edges():
    def on_row(obj):
        return (world(obj)[[edge.vertices[:] for edge in obj.data.edges], 1] == 2).all(axis=1)

    terrain = ew.Terrain.create(hills((5, 6), 1.0))
    with sculpting(terrain) as obj:
        put(obj.data, "crease_edge", on_row(obj), "FLOAT", "EDGE")
    (tile,) = terrain.tiles
    assert on_row(tile).sum() == 5
    assert np.array_equal(attribute(tile.data, "crease_edge"), on_row(tile))


def red(obj):
    return np.abs(attribute(obj.data, COLOUR) - RED).max(axis=1) < 1e-5


def paint(obj, where):
    colours = attribute(obj.data, COLOUR)
    colours[where] = RED
    put(obj.data, COLOUR, colours)
    obj.data.update()


@pytest.mark.parametrize("kind", ["created", "adopted"])
def test_vertex_paint_stays_over_the_layers_until_its_attribute_is_deleted(kind):
    made = ew.Terrain.create(GROUND) if kind == "created" else ew.Terrain.adopt(grid_tiles(GROUND))
    road = curve([(2, 6, 100), (135, 6, 100)], closed=False)
    made.add_edit(road, preset="road", width=4.0)
    made.add_material()
    tile = made.tiles[0]
    road.location.y = 3
    made.update()
    plain = attribute(tile.data, COLOUR)
    road.location.y = 0
    made.update()
    mode(tile, "VERTEX_PAINT")
    paint(tile, west := world(tile)[:, 0] < 30)
    first_stroke = attribute(tile.data, COLOUR)
    paint(tile, ~west)
    live()
    put(tile.data, COLOUR, first_stroke)  # as undo does
    tile.data.update()
    mode(tile, "OBJECT")
    for layers in False, True:
        made.root.earthworks_terrain.layers = layers
        live()
    road.location.y = 3
    live()
    assert tile.data.color_attributes.active_color_name == COLOUR
    assert np.array_equal(red(tile), west)
    assert np.array_equal(attribute(tile.data, "earthworks_painted"), west)
    assert np.array_equal(attribute(tile.data, COLOUR)[~west], plain[~west])
    tile.data.attributes.remove(tile.data.attributes[COLOUR])
    tile.data.update()
    live()
    assert np.array_equal(attribute(tile.data, COLOUR), plain)
