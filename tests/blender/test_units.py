"""Operators follow the scene's Unit Scale. The API stays in Blender units."""

import csv
import json

import bpy
import numpy as np
import pytest
import rasterio
from PIL import Image

import earthworks as ew
from support import box, hills
from support.blender import curve, select, vertices
from support.files import geotiff
from support.operators import import_heightmap

ops = bpy.ops.earthworks
UTM = rasterio.Affine(2, 0, 500_000, 0, -2, 5_200_000)
LENGTHS = "width", "blend_width", "margin", "smoothing", "offset", "depth", "shore_width"


def start_in(metres, system="METRIC"):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.unit_settings.system = system
    bpy.context.scene.unit_settings.scale_length = metres


@pytest.fixture
def dem(tmp_path):
    return geotiff(tmp_path / "dem.tif", hills().heights, crs="EPSG:32632", transform=UTM[:6])


@pytest.mark.parametrize(
    ("system", "scale", "units"), [("METRIC", 0.01, 100), ("IMPERIAL", 0.5, 2), ("NONE", 0.01, 1)]
)
def test_a_map_comes_at_its_true_size_and_goes_back(dem, tmp_path, system, scale, units):
    start_in(scale, system)
    points = vertices(import_heightmap(dem).tiles) / units
    assert points.max(axis=0) == pytest.approx([96, 80, hills().heights.max()])
    ops.export_heightmap(filepath=str(tmp_path / "out.tif"))
    with rasterio.open(tmp_path / "out.tif") as out:
        assert out.transform.almost_equals(UTM)
        np.testing.assert_allclose(out.read(1), hills().heights, atol=1e-4)
    ops.export_heightmap(filepath=str(tmp_path / "coarse.tif"), cell_size=4 * units)
    with rasterio.open(tmp_path / "coarse.tif") as out:
        assert out.res == pytest.approx((4, 4))


def test_a_picture_gets_the_same_true_size(tmp_path):
    Image.fromarray((np.indices((41, 61))[1] * 4).astype(np.uint8)).save(tmp_path / "ramp.png")
    suggested = vertices(import_heightmap(tmp_path / "ramp.png").tiles)
    start_in(0.01)
    np.testing.assert_allclose(
        vertices(import_heightmap(tmp_path / "ramp.png").tiles) / 100, suggested
    )
    given = {"width": 6000, "height_range": (100, 355), "crop": (0, 0, 0.5, 1)}
    points = vertices(import_heightmap(tmp_path / "ramp.png", **given).tiles)
    assert points.max(axis=0) == pytest.approx([1500, 2000, 220])


def test_what_is_exported_is_the_same_in_any_unit(dem, tmp_path):
    def exported(units):
        start_in(1 / units)
        terrain, folder = import_heightmap(dem), tmp_path / str(units)
        ring = np.array(box(-21, -21, 21, 21)) * units
        terrain.add_edit(ew.Area(ring, height=90.0 * units, blend_width=10.0 * units))
        folder.mkdir()
        ops.export_heightmap(filepath=str(folder / "land.png"), preset="UNREAL", masks=True)
        ops.export_report(filepath=str(folder / "report.csv"))
        rows = list(csv.reader((folder / "report.csv").read_text("utf-8-sig").splitlines()))
        weights = np.array(Image.open(folder / "land_weight.png"), dtype=float)
        return ew.read_heightmap(folder / "land.png"), list(map(float, rows[1][1:])), weights

    (field, report, weights), (wanted, in_metres, plain) = exported(100), exported(1)
    assert field.cell_size == pytest.approx(wanted.cell_size)
    np.testing.assert_allclose(field.heights, wanted.heights, atol=0.01)
    np.testing.assert_allclose(weights, plain, atol=1)
    assert report == pytest.approx(in_metres, rel=1e-3)


@pytest.mark.parametrize("mapped", [True, False])
def test_edits_files_are_in_metres(dem, tmp_path, mapped):
    def terrain_in(units):
        start_in(1 / units)
        ground = ew.Heightfield(hills().heights * units, 2.0 * units, (-96 * units, -80 * units))
        return import_heightmap(dem) if mapped else ew.Terrain.create(ground)

    terrain, path = terrain_in(1), str(tmp_path / "edits.geojson")
    terrain.add_edit(ew.Area(box(-51, -51, -9, -9), holes=[box(-41, -41, -21, -21)], height=95.0))
    line = [(-70, 30, 90), (70, 50, 110)]
    terrain.add_edit(ew.Corridor(line, width=9.0, blend_width=5.0, gaps=[(41, 61)], tilt=5))
    wanted = terrain.heightfield().heights
    for units in (100, 1):
        ops.export_edits(filepath=path)
        terrain = terrain_in(units)
        ops.import_edits(filepath=path)
        assert terrain.edits[1].width == pytest.approx(9 * units)
        np.testing.assert_allclose(terrain.heightfield().heights / units, wanted, atol=0.01)


def test_a_map_feature_gets_a_real_width(tmp_path):
    start_in(0.01)
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((41, 41)), 3000.0))
    line = {"type": "LineString", "coordinates": [[100, 600], [900, 600]]}
    (tmp_path / "road.geojson").write_text(json.dumps(line))
    ops.import_edits(filepath=str(tmp_path / "road.geojson"))
    assert terrain.edits[0].width == pytest.approx(800)
    assert tuple(terrain.edits[0].curve.location.xy) == (50_000, 60_000)


@pytest.mark.parametrize("preset", ["ROAD", "RIVER", "LAKE"])
def test_a_preset_has_the_same_true_sizes(preset):
    def sizes(units):
        start_in(1 / units)
        terrain = ew.Terrain.create(ew.Heightfield(np.zeros((21, 901)), units))
        select(curve(np.array(box(100, 5, 200, 15, 0)) * units))
        ops.add_edit(preset=preset)
        return [getattr(terrain.edits[0], name) / units for name in LENGTHS]

    assert sizes(100) == pytest.approx(sizes(1), rel=1e-5)
    assert sizes(1 / 0.3048) == pytest.approx(sizes(1), rel=1e-5)


def test_the_api_is_in_blender_units():
    start_in(0.01)
    terrain = ew.Terrain.create(hills())
    terrain.add_edit(ew.Area(box(10, 10, 30, 30), height=120.0))
    assert vertices(terrain.tiles)[:, 0].max() == 96
    assert terrain.height_at([(20, 20)]) == [120]
