"""A map's hundreds of roads and buildings, imported as the menu does it."""

import json

import bpy
import numpy as np

import earthworks as ew
from support import box, real_file, seams
from support.blender import assert_shows, live, reopen, vertices

ops = bpy.ops.earthworks


def town(folder, cell=2.0):
    """120 houses on a hillside that rises by one metre in two."""
    ground = ew.Heightfield(np.indices((round(240 / cell) + 1,) * 2)[1] * cell / 2, cell)
    terrain = ew.Terrain.create(ground)
    places = [(x, y) for y in range(20, 180, 16) for x in range(20, 212, 16)]
    rings = [box(x - 5, y - 5, x + 5, y + 5) for x, y in places]
    shapes = [{"type": "Polygon", "coordinates": [[*ring, ring[0]]]} for ring in rings]
    features = [{"type": "Feature", "geometry": shape} for shape in shapes]
    path = folder / "town.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    ops.import_edits(filepath=str(path), blend_width=16.0, surfaces=False)
    return terrain, np.array(places)


def on_real_ground(tile, features):
    ops.import_heightmap(filepath=str(real_file(f"hgt/{tile}")), material=False, surfaces=False)
    terrain = ew.Terrain.of(bpy.context.active_object)
    ops.import_edits(filepath=str(real_file(f"vector/{features}.geojson")), surfaces=False)
    return terrain


def shown(terrain, index):
    terrain.root.earthworks_terrain.picked = index
    ops.show_curve()
    return bpy.context.active_object


def curves_in_view():
    return [obj for obj in bpy.context.view_layer.objects if obj.type == "CURVE"]


def test_houses_lie_on_the_ground_and_one_can_be_brought_out_and_moved(tmp_path):
    terrain, places = town(tmp_path)
    np.testing.assert_allclose(terrain.height_at(places), places[:, 0] / 2, atol=1e-4)
    assert not curves_in_view()
    house = shown(terrain, 50)
    assert curves_in_view() == [house] == bpy.context.selected_objects
    assert shown(terrain, 50) == terrain.edits[50].curve == house and len(terrain.edits) == 120
    house.location.xy = 200, 220
    live()
    x, y, z = vertices(terrain.tiles).T
    np.testing.assert_allclose(z[(abs(x - 200) < 5) & (abs(y - 220) < 5)], 100, atol=1e-4)
    name, expected = house.name, terrain.heightfield()
    reopen(tmp_path / "town.blend")
    terrain = ew.Terrain.of(bpy.data.objects[name])
    assert_shows(terrain, expected)
    assert len(terrain.edits) == 120 and terrain.edits[0].independent


def test_a_drag_inside_the_terrains_collection_does_not_list_the_stack_again(tmp_path):
    terrain, _ = town(tmp_path)
    house = shown(terrain, 0)
    before = vertices(terrain.tiles)
    house.location.y -= 4
    with seams.watch("stacks listed") as listed:
        live()
    assert (vertices(terrain.tiles) != before).any() and not listed


def test_unlinking_the_collection_takes_its_edits_away(tmp_path):
    terrain, _ = town(tmp_path)
    terrain.root.users_collection[0].children.unlink(bpy.data.collections["town"])
    live()
    x, _, z = vertices(terrain.tiles).T
    assert np.array_equal(z, x / 2)


def test_real_roads_stay_live():
    terrain = on_real_ground("N42E001.hgt.zip", "andorra_roads")
    assert len(terrain.edits) == 179 and not curves_in_view()
    before = vertices(terrain.tiles)
    max(terrain.edits, key=lambda edit: len(edit.curve.data.splines[0].points)).offset = 50.0
    with seams.watch("edits resolved") as solved:
        live()
    assert (vertices(terrain.tiles) - before).max() > 10 and 0 < len(solved) < 10
    assert_shows(terrain, terrain.heightfield(), atol=1e-2)


def test_real_buildings_cost_in_step_with_their_number():
    with seams.watch("edits resolved") as solved, seams.watch("batches measured") as measured:
        terrain = on_real_ground("N43E007.hgt", "monaco_buildings")
        assert len(terrain.edits) == len(solved) == 966 and len(measured) < 8 * 966
        for index in range(0, 966, 160):
            house = shown(terrain, index)
            solved.clear(), measured.clear()
            house.location.x += 2
            live()
            assert 0 < len(solved) < 20 and len(measured) < 400
    assert_shows(terrain, terrain.heightfield(), atol=1e-2)
