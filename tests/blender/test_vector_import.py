"""The import of maps and drawings, as the operator does it."""

import bpy
import numpy as np
import pytest
from shapely import LineString, Polygon

import earthworks as ew
from support import box
from support.files import feature, geojson
from support.vectors import dxf, in_degrees, in_utm, mapped, polyline, table

ops = bpy.ops.earthworks
CORNERS = box(80.5, 81, 120.5, 119)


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
    ops.import_heightmap(filepath=str(tmp_path / "dem.tif"))
    terrain = ew.Terrain.of(bpy.context.active_object)
    line = feature("LineString", in_degrees([(20, 100, z), (180, 100, z)]))
    ops.import_edits(filepath=str(geojson(tmp_path / "a.json", line)), heights=heights)
    assert terrain.height_at([(0, 0)])[0] == pytest.approx(10 * level, abs=0.01)
    assert ("Ignored the heights" in capfd.readouterr().out) == (z == 2)
