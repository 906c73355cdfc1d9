"""Types of road on a terrain: their sizes, their materials and the labels of their faces."""

import bpy
import pytest

import earthworks as ew
from support import box, ground_from


def level_terrain():
    made = ew.Terrain.create(ground_from(lambda x, y: 0 * x, 200, 4.0))
    made.add_surfaces()
    return made


def add_road(made, y=50, **options):
    return made.add_edit(ew.Corridor([(20, y), (180, y)], preset="road", **options))


def shown_materials(made):
    made.update()
    mesh = made.surfaces["roads"].data
    return {mesh.materials[face.material_index].name for face in mesh.polygons}


def test_a_new_type_brings_the_sizes_that_the_user_has_not_set():
    made = level_terrain()
    edit = add_road(made, limit=33.0)
    edit.road_type = "track"
    assert (edit.width, edit.smoothing, edit.limit) == (3.5, 35, 33)
    assert shown_materials(made) == {"Gravel", "Gravel Edge", "Ruts"}
    edit.width = 6.0
    edit.road_type = {"name": "avenue", "like": "street", "lanes": 1}
    assert (edit.width, edit.smoothing) == (6, 35)
    assert shown_materials(made) == {"Asphalt", "Kerb", "Pavement"}
    with pytest.raises(ew.EarthworksError, match="highway, street, track, path"):
        edit.road_type = "lane"


def test_solid_view_has_the_colour_of_each_part():
    made = level_terrain()
    add_road(made, road_type="street")
    made.update()
    mesh = made.surfaces["roads"].data
    for face in mesh.polygons:
        shown = mesh.color_attributes.active_color.data[face.loop_start].color[:]
        assert shown == pytest.approx(mesh.materials[face.material_index].diffuse_color[:])


def test_roads_with_few_slots_get_the_rest_and_keep_their_own():
    made = level_terrain()
    slots = made.surfaces["roads"].data.materials
    while len(slots) > 2:
        slots.pop()
    slots[0] = bpy.data.materials.new("Mine")
    add_road(made, road_type="", bridge_height=None, tunnel_depth=None)
    assert (shown_materials(made), len(slots)) == ({"Mine"}, 2)
    add_road(made, 100).road_type = "highway"
    assert shown_materials(made) == {"Mine", "Asphalt", "Road Markings"}


def test_faces_carry_the_index_of_their_edit():
    def labels(kind):
        mesh = made.surfaces[kind].data
        if not mesh.polygons:
            return set()
        values = mesh.attributes["earthworks_edit"].data
        pairs = zip(values, mesh.polygons, strict=True)
        return {(it.value, int(face.center.y // 40)) for it, face in pairs}

    made = level_terrain()
    edits = {
        ("roads", 0): add_road(made, 20),
        ("roads", 1): add_road(made, 60, road_type="street"),
        ("walls", 2): made.add_edit(ew.Area(box(50, 90, 80, 110), height=2.0, wall_height=3.0)),
        ("water", 3): made.add_edit(ew.Area(box(50, 130, 80, 150), preset="lake")),
    }

    def assert_labelled():
        made.update()
        curves = [each.curve for each in made.edits]
        for kind in "roads", "walls", "water":
            own = {band: it.curve for (of, band), it in edits.items() if of == kind}
            assert labels(kind) == {(curves.index(it), band) for band, it in own.items()}

    assert_labelled()
    (muted := edits.pop(("walls", 2))).mute = True
    assert_labelled()
    made.remove_edit(muted)
    assert_labelled()


def test_a_paved_area_on_a_turned_terrain_has_the_uvs_that_show_no_lanes():
    made = level_terrain()
    made.root.rotation_euler.z = 0.5
    made.add_edit(ew.Area(box(50, 90, 80, 110), height=0.0, surface="road"))
    made.update()
    mesh = made.surfaces["roads"].data
    for loop, each in zip(mesh.loops, mesh.uv_layers[0].data, strict=True):
        assert each.uv[:] == pytest.approx(mesh.vertices[loop.vertex_index].co[:2], abs=1e-3)
    assert len(mesh.loops)
