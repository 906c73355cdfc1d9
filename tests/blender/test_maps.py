"""Edits from maps and drawings, by the hundred, imported as the menu does it."""

import bpy
import numpy as np
import pytest
from shapely import LineString, Polygon

import earthworks as ew
from support import box, hills, real_file, seams
from support.blender import assert_shows, live, reopen, vertices
from support.files import feature, geojson
from support.operators import import_heightmap
from support.vectors import dxf, in_degrees, in_utm, mapped, polyline, table

ops = bpy.ops.earthworks
CORNERS = box(80.5, 81, 120.5, 119)


def import_houses(folder, places, **options):
    rings = [box(x - 5, y - 5, x + 5, y + 5) for x, y in places.tolist()]
    path = geojson(folder / "town.geojson", *(feature("Polygon", [[*r, r[0]]]) for r in rings))
    ops.import_edits(filepath=str(path), surfaces=False, **options)


def town(folder):
    """120 houses on a hillside that rises by one metre in two."""
    terrain = ew.Terrain.create(ew.Heightfield(np.indices((121, 121))[1], 2.0))
    places = np.array([(x, y) for y in range(20, 180, 16) for x in range(20, 212, 16)])
    import_houses(folder, places, blend_width=16.0)
    return terrain, places


def on_real_ground(tile, features):
    terrain = import_heightmap(real_file(f"hgt/{tile}"), surfaces=False)
    ops.import_edits(filepath=str(real_file(f"vector/{features}.geojson")), surfaces=False)
    return terrain


def real_roads(folder):
    return on_real_ground("N42E001.hgt.zip", "andorra_roads")


def generated_roads(folder):
    """Thirty winding roads that each have three lanes, of which the third has the most points."""
    terrain, lines = ew.Terrain.create(hills((121, 121), 30.0)), []
    for place in np.indices((5, 6)).reshape(2, -1).T * (700, 580) + 100:
        along = np.linspace(0, 500, 11)
        main = place + np.column_stack([along, 30 * np.sin(along / 90)])
        lines += [main, *(np.linspace(main[n], main[n] + (20, 250), 2 * n) for n in (2, 5, 8))]
    roads = (feature("LineString", line.tolist(), highway="tertiary") for line in lines)
    ops.import_edits(filepath=str(geojson(folder / "roads.geojson", *roads)), surfaces=False)
    return terrain


def real_buildings(folder):
    return on_real_ground("N43E007.hgt", "monaco_buildings")


def generated_buildings(folder):
    """A town of 300 houses, each smaller than a cell."""
    terrain = ew.Terrain.create(hills((121, 121), 30.0))
    import_houses(folder, 2000 + 60 * np.indices((20, 15)).reshape(2, -1).T)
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


@pytest.mark.parametrize(("roads", "count"), [(real_roads, 185), (generated_roads, 120)])
@pytest.mark.slow
def test_a_maps_roads_stay_live(roads, count, tmp_path):
    terrain = roads(tmp_path)
    assert len(terrain.edits) == count and not curves_in_view()
    before = vertices(terrain.tiles)
    max(terrain.edits, key=lambda edit: len(edit.curve.data.splines[0].points)).offset = 50.0
    with seams.watch("edits resolved") as solved:
        live()
    assert (vertices(terrain.tiles) - before).max() > 10 and 0 < len(solved) < 10
    assert_shows(terrain, terrain.heightfield(), atol=1e-2)


@pytest.mark.parametrize(
    ("buildings", "count"), [(real_buildings, 966), (generated_buildings, 300)]
)
def test_buildings_cost_in_step_with_their_number(buildings, count, tmp_path):
    with seams.watch("edits resolved") as solved, seams.watch("batches measured") as measured:
        terrain = buildings(tmp_path)
        assert len(terrain.edits) == len(solved) == count and len(measured) < 8 * count
        for index in range(0, count, (count - 1) // 6):
            house = shown(terrain, index)
            solved.clear(), measured.clear()
            house.location.x += 2
            live()
            assert 0 < len(solved) < 20 and len(measured) < 400
    assert_shows(terrain, terrain.heightfield(), atol=1e-2)


@pytest.mark.parametrize("cell", [4.0, 40.0])
def test_a_pad_is_level_out_to_its_corners(tmp_path, cell):
    rows = np.indices((round(200 / cell) + 1,) * 2)[0]
    terrain = ew.Terrain.create(ew.Heightfield(rows * cell / 2, cell))
    ops.import_edits(filepath=str(dxf(tmp_path / "a.dxf", polyline("Pad", CORNERS, closed=True))))
    assert np.ptp(terrain.height_at([*CORNERS, (100, 100)])) < 1e-3
    assert terrain.edits[0].margin == 0 and terrain.edits[0].notes == []


def test_files_that_are_dropped_together_are_all_read(tmp_path):
    terrain = ew.Terrain.create(mapped())
    table(tmp_path / "a.shp", [LineString(in_utm([(10, 20), (190, 20)]))])
    geojson(tmp_path / "b.geojson", feature("Polygon", [in_degrees(CORNERS)]))
    files = [{"name": "a.shp"}, {"name": "b.geojson"}]
    ops.import_edits(directory=str(tmp_path), files=files)
    assert len(terrain.edits) == 2
    assert np.allclose(terrain.height_at(box(84, 84, 116, 116)), 410, atol=0.05)


def test_layers_and_presets_are_chosen(tmp_path):
    terrain = ew.Terrain.create(mapped())
    path = table(tmp_path / "a.gpkg", [LineString(in_utm([(10, 20), (190, 20)]))], layer="Roads")
    table(path, [Polygon(in_utm(CORNERS))], layer="Ponds")
    table(path, [Polygon(in_utm(box(0, 0, 200, 200)))], layer="Parcels")
    layers = [{"name": name, "use": name != "Parcels"} for name in ("Roads", "Ponds", "Parcels")]
    ops.import_edits(filepath=str(path), layers=layers, line_preset="ROAD", area_preset="LAKE")
    road, pond = terrain.edits
    assert (road.surface, road.cut_angle, pond.surface) == ("road", 50, "water")
    assert terrain.height_at([(100, 100)])[0] < 408.2 - 1
    with pytest.raises(RuntimeError, match="No layer is ticked"):
        ops.import_edits(filepath=str(path), layers=layers[2:])


@pytest.mark.parametrize(
    ("z", "heights", "level"), [(2, "AUTO", 410), (412, "AUTO", 412), (380, "FILE", 380)]
)
def test_heights_are_judged_in_metres_whatever_the_scenes_unit(tmp_path, capfd, z, heights, level):
    bpy.context.scene.unit_settings.scale_length = 0.1
    ew.write_heightmap(mapped(), tmp_path / "dem.tif")
    terrain = import_heightmap(tmp_path / "dem.tif")
    line = feature("LineString", in_degrees([(20, 100, z), (180, 100, z)]))
    ops.import_edits(filepath=str(geojson(tmp_path / "a.json", line)), heights=heights)
    assert terrain.height_at([(0, 0)])[0] == pytest.approx(10 * level, abs=0.01)
    assert ("Ignored the heights" in capfd.readouterr().out) == (z == 2)
