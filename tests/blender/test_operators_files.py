"""File > Import and File > Export."""

import csv
import json

import bpy
import numpy as np
import pyproj
import pytest
import rasterio
from PIL import Image

import earthworks as ew
from support import box, hills, same_bits, seams
from support.blender import curve, grid_mesh, reopen, select, vertices
from support.files import LATIN_1, feature, geojson
from support.operators import import_heightmap

ops = bpy.ops.earthworks
UTM = rasterio.Affine(2, 0, 500_000.25, 0, -2, 5_200_000.5)


@pytest.fixture
def geotiff(tmp_path):
    heights = hills().heights.copy()
    heights[20:24, 30:35] = -9999
    layout = {"width": 97, "height": 81, "count": 1, "dtype": "float32", "nodata": -9999}
    with rasterio.open(tmp_path / "dem.tif", "w", crs="EPSG:32632", transform=UTM, **layout) as out:
        out.write(heights, 1)
    return tmp_path / "dem.tif"


def test_a_geotiff_comes_centred_and_goes_back_to_its_place(geotiff, tmp_path):
    terrain = import_heightmap(geotiff)
    points = vertices(terrain.tiles)
    assert (points.min(axis=0)[:2] == -points.max(axis=0)[:2]).all()
    assert points[:, 2].min() > 80, "a void is no pit"
    reopen(tmp_path / "saved.blend")
    terrain = ew.Terrain.of(bpy.data.objects["dem"])
    assert seams.map_coordinates(terrain, (0, 0, 0)) == pytest.approx(
        rasterio.transform.xy(UTM, 40, 48), abs=1e-6
    )
    ops.export_heightmap(filepath=str(tmp_path / "out.tif"))
    with rasterio.open(geotiff) as source, rasterio.open(tmp_path / "out.tif") as out:
        assert (out.crs, out.transform) == (source.crs, source.transform)
        np.testing.assert_array_equal(out.read(1), source.read(1))


def test_voids_are_holes_or_filled(geotiff):
    faces = [
        sum(len(tile.data.polygons) for tile in import_heightmap(geotiff, fill_voids=fill).tiles)
        for fill in (False, True)
    ]
    assert faces == [96 * 80 - 5 * 6, 96 * 80]


@pytest.mark.parametrize("wanted", [False, True])
def test_the_file_browser_hands_on_the_choice_of_material(geotiff, wanted):
    ops.import_heightmap(filepath=str(geotiff), browsing=True, material=wanted)
    assert bpy.context.active_object.earthworks_terrain.layers == wanted


@pytest.mark.parametrize(("given", "grade"), [({}, None), ({"max_grade": 0.25}, 0.25)])
def test_after_the_file_browser_lines_have_a_grade_only_if_one_is_given(tmp_path, given, grade):
    terrain = ew.Terrain.create(hills((41, 41), 5.0))
    path = geojson(tmp_path / "a.geojson", feature("LineString", [(10, 100), (190, 110)]))
    ops.import_edits(filepath=str(path), browsing=True, **given)
    assert terrain.edits[0].max_grade == grade


def test_a_refusal_after_the_file_browser_is_no_traceback(tmp_path):
    with pytest.raises(RuntimeError, match=r"gone\.png") as refusal:
        ops.import_heightmap(filepath=str(tmp_path / "gone.png"), browsing=True)
    assert "Traceback" not in str(refusal.value)


def test_import_crops_and_downsamples(geotiff):
    field = import_heightmap(geotiff, crop=(0.5, 0, 1, 0.5), downsample=2).heightfield()
    assert field.heights.shape == (21, 25)


def test_a_picture_gets_the_scale_that_is_given_or_a_likely_one(tmp_path):
    grey = (np.indices((40, 61))[1] * 255 // 60).astype(np.uint8)
    Image.fromarray(grey).save(tmp_path / "ramp.png")
    field = import_heightmap(tmp_path / "ramp.png", width=600, height_range=(10, 110)).heightfield()
    assert field.cell_size == (10, 10)
    np.testing.assert_allclose(field.heights, 10 + grey / 2.55, atol=1e-3)
    assert np.ptp(import_heightmap(tmp_path / "ramp.png").heightfield().heights) == pytest.approx(
        10
    )


@pytest.mark.parametrize(("name", "content"), [("a.png", b""), ("b.tif", b"text"), ("c.hgt", None)])
def test_an_unreadable_file_is_named_and_changes_nothing(tmp_path, name, content):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(RuntimeError, match=name):
        ops.import_heightmap(filepath=str(tmp_path / name))
    assert not (bpy.data.objects or bpy.data.collections or bpy.data.palettes)


def tie_scene(x, y):
    for key, value in {"SRID": "EPSG:32632", "crs x": x, "crs y": y}.items():
        bpy.context.scene[key] = value


def test_the_blendergis_origin_places_an_import(geotiff):
    tie_scene(500_000.0, 5_200_000.0)
    assert seams.map_coordinates(import_heightmap(geotiff), (10, -20, 0)) == pytest.approx(
        (500_010, 5_199_980), abs=0.05
    )


def test_the_blendergis_origin_places_features_on_an_adopted_mesh(tmp_path):
    tie_scene(500_000.0, 5_200_000.0)
    terrain = ew.Terrain.adopt([grid_mesh(hills())])
    to_degrees = pyproj.Transformer.from_crs(32632, 4326, always_xy=True).transform
    ring = [(*to_degrees(500_000 + x, 5_200_000 + y), 150) for x, y in box(20, 20, 40, 50)]
    polygon = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
    (tmp_path / "pad.json").write_text(json.dumps(polygon))
    ops.import_edits(filepath=str(tmp_path / "pad.json"), blend_width=0.0)
    heights = terrain.height_at([(21, 21), (39, 49), (19, 21), (39, 51)])
    assert (heights == 150).tolist() == [True, True, False, False]


def test_exported_edits_run_without_blender_and_import_again(geotiff, tmp_path):
    terrain = import_heightmap(geotiff)
    terrain.add_edit(curve(box(-40, -30, 0, 10, 104)), preset="lake")
    road = curve([(-80, 50, 90), (0, 30, 100), (80, 60, 110)], closed=False, kind="BEZIER")
    terrain.add_edit(road, preset="road")
    ops.export_edits(filepath=str(tmp_path / "edits.geojson"))
    graded, ground = terrain.heightfield().heights, ew.read_heightmap(geotiff)
    batch = ground.apply(ew.read_edits(tmp_path / "edits.geojson", ground))
    np.testing.assert_allclose(batch.heights, graded, atol=2e-3)
    again = import_heightmap(geotiff)
    ops.import_edits(filepath=str(tmp_path / "edits.geojson"))
    np.testing.assert_allclose(again.heightfield().heights, graded, atol=2e-3)


def test_an_engine_export_brings_its_masks(tmp_path):
    terrain = ew.Terrain.adopt([grid_mesh(hills((65, 65)))])
    terrain.add_edit(ew.Area(box(10, 40, 20, 50), height=150.0, mask="yard"))
    ops.export_heightmap(filepath=str(tmp_path / "land.raw"), preset="UNITY", masks=True)
    assert np.fromfile(tmp_path / "land.raw", "<u2").reshape(65, 65)[45, 15] == 65535
    yard = np.asarray(Image.open(tmp_path / "land_yard.png"))
    assert (yard[64 - 45, 15], np.count_nonzero(yard)) == (65535, 121)


def test_masks_whose_names_are_alike_get_a_file_each(tmp_path):
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((41, 41))))
    for west, name in (5, "a b"), (25, "a/b"):
        terrain.add_edit(ew.Area(box(west, 5, west + 10, 15), height=2.0, mask=name))
    ops.export_heightmap(filepath=str(tmp_path / "land.png"), masks=True)
    one, other = (np.asarray(Image.open(each)) for each in tmp_path.glob("land_a_b*.png"))
    assert np.count_nonzero(one) == np.count_nonzero(other) == np.count_nonzero(one ^ other) / 2


def test_the_report_keeps_names_as_text_and_uses_the_scenes_units(tmp_path):
    terrain = ew.Terrain.create(ew.Heightfield(np.zeros((41, 41))))
    for name, west in [('=HYPERLINK("x"),1', 4.5), ("Pad", 24.5)]:
        terrain.add_edit(ew.Area(box(west, 4.5, west + 10, 14.5), height=2.0)).curve.name = name
    bpy.context.scene.unit_settings.system = "IMPERIAL"
    ops.export_report(filepath=str(tmp_path / "report.csv"))
    with (tmp_path / "report.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert [row[0] for row in rows] == ["Edit", '\'=HYPERLINK("x"),1', "Pad", "Total"]
    assert float(rows[3][2]) == pytest.approx(400 / 0.3048**3)


@pytest.mark.parametrize("name", ["Łódź", LATIN_1])
def test_files_may_have_names_in_any_alphabet(tmp_path, name):
    stem = tmp_path / name / name
    stem.parent.mkdir()
    ew.write_heightmap(hills((9, 9)), f"{stem}.png")
    terrain = import_heightmap(f"{stem}.png")
    terrain.add_edit(ew.Area(box(-2, -2, 2, 2), height=150.0))
    ops.export_heightmap(filepath=f"{stem}.exr")
    ops.export_report(filepath=f"{stem}.csv")
    ops.export_edits(filepath=f"{stem}.json")
    again = import_heightmap(f"{stem}.png")
    ops.import_edits(filepath=f"{stem}.json")
    assert np.array_equal(again.heightfield().heights, ew.read_heightmap(f"{stem}.exr").heights)
    with pytest.raises(RuntimeError, match="No such file"):
        import_heightmap(f"{stem}.tif")


def test_a_report_is_not_written_over_a_blend_file(tmp_path):
    ew.Terrain.create(hills((9, 9)))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "site.blend"))
    saved = (tmp_path / "site.blend").read_bytes()
    with pytest.raises(RuntimeError, match="not a report"):
        ops.export_report(filepath=str(tmp_path / "site.blend"))
    assert (tmp_path / "site.blend").read_bytes() == saved


@pytest.mark.parametrize(
    ("given", "widths"),
    [({}, [14, 8]), ({"width": 5.0}, [5, 5]), ({"width": 5.0, "file_widths": True}, [14, 5])],
)
def test_a_maps_widths_are_used_unless_one_is_given(tmp_path, given, widths):
    terrain = ew.Terrain.create(hills((81, 101)))
    lines = [feature("LineString", [(9, y), (90, y)], lanes=n) for y, n in ((20, 4), (60, None))]
    ops.import_edits(filepath=str(geojson(tmp_path / "map.json", *lines)), **given)
    assert [edit.width for edit in terrain.edits] == widths


@pytest.mark.parametrize(("given", "voids"), [({}, 0), ({"fill_voids": False}, 4)])
def test_the_voids_of_an_srtm_tile_are_filled_unless_that_is_declined(given, voids, tmp_path):
    heights = np.full((1201, 1201), 700, ">i2")
    heights[1190:1192, 5:7] = -32768
    heights.tofile(path := tmp_path / "N42E001.HGT")
    terrain = import_heightmap(path, crop=(0, 0, 0.1, 0.1), **given)
    assert np.isnan(terrain.heightfield().heights).sum() == voids
    assert len(terrain.tiles) == 4  # which are small, for such cells


def test_the_tiles_have_the_size_asked_for_and_make_the_graded_terrain(tmp_path):
    terrain = ew.Terrain.create(hills((33, 65)))
    select(terrain.add_edit(ew.Area(box(20, 10, 40, 20, 120), blend_width=5.0)).curve)
    ops.export_heightmap(filepath=str(tmp_path / "hills.r32"), tile_size=33)
    paths = sorted(tmp_path.glob("*.r32"))
    assert [path.stat().st_size for path in paths] == [4 * 33 * 33] * 2
    assert same_bits(ew.read_heightmap(paths).heights, terrain.heightfield().heights)
