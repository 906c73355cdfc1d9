"""Elevation files as map services and GIS programs hand them out, made with known contents."""

import gzip
import struct
import warnings
import zipfile
from dataclasses import replace

import numpy as np
import pyproj
import pytest
import rasterio
import rasterio.shutil
from PIL import Image

import earthworks as ew
from earthworks.formats.heightmaps import describe_heightmap
from support.files import UTM, geotiff
from support.vectors import zipped

#: North row first. No two samples are alike, so that a flip shows.
HEIGHTS = (100 + 10 * np.arange(6)[:, None] + np.arange(8)).astype("f4")
SOUTH_WEST = 500_001, 5_199_989
WORLD_FILE = "2\n0\n0\n-2\n500001\n5199999\n"
PRJ = pyproj.CRS(32632).to_wkt("WKT1_ESRI")


def assert_known(field, crs="EPSG:32632"):
    np.testing.assert_allclose(field.heights[::-1], HEIGHTS, atol=0.011)
    assert field.cell_size == pytest.approx((2, 2))
    assert field.map_position.at(0, 0) == pytest.approx(SOUTH_WEST, abs=1e-6)
    assert field.map_position.crs == crs


def write_bil(path):
    HEIGHTS.astype(">i2").tofile(path)
    path.with_suffix(".HDR").write_text(
        "BYTEORDER M\nLAYOUT BIL\nNROWS 6\nNCOLS 8\nNBANDS 1\nNBITS 16\nPIXELTYPE SIGNEDINT\n"
        "ULXMAP 500001\nULYMAP 5199999\nXDIM 2\nYDIM 2\n"
    )
    path.with_suffix(".prj").write_text(PRJ)
    return path


def xyz_lines(form="{} {} {}"):
    rows, cols = np.indices(HEIGHTS.shape).reshape(2, -1)
    points = zip(500_001.0 + 2 * cols, 5_199_999.0 - 2 * rows, HEIGHTS.ravel(), strict=True)
    return [form.format(*point) + "\n" for point in points]


@pytest.mark.parametrize("suffix", [".bil", ".dem"])
def test_samples_with_a_header_beside_them(tmp_path, suffix):
    assert_known(ew.read_heightmap(write_bil(tmp_path / f"R&D{suffix}")))


@pytest.mark.parametrize(
    "kind", ["img HFA", "img ENVI", "flt EHdr", "bt BT", "sdat SAGA", "hf2 HF2"]
)
def test_other_programs_grids(tmp_path, kind):
    suffix, driver = kind.split()
    rasterio.shutil.copy(geotiff(tmp_path / "b.tif", HEIGHTS), tmp_path / f"a.{suffix}", driver)
    assert_known(ew.read_heightmap(tmp_path / f"a.{suffix}"))


def test_terragen_has_its_south_row_first_and_no_marks_for_no_data(tmp_path):
    values = np.array([[-32768, -9999, 0], [100, 200, 32767]], "<i2")
    chunks = struct.pack("<4sh2x4sh2x4sh2x", b"SIZE", 1, b"XPTS", 3, b"YPTS", 2)
    chunks += struct.pack("<4s3f4s2h", b"SCAL", 10, 10, 10, b"ALTW", 64, 50)
    (tmp_path / "a.ter").write_bytes(b"TERRAGENTERRAIN " + chunks + values.tobytes() + b"EOF ")
    field = ew.read_heightmap(tmp_path / "a.ter")
    np.testing.assert_allclose(field.heights, 10 * (50 + values * (64 / 65536)), rtol=1e-6)
    assert field.cell_size == (10, 10)


def test_surfers_grids_have_their_south_row_first(tmp_path):
    header = "DSAA\n8 6\n500001 500015\n5199989 5199999\n100 157"
    np.savetxt(tmp_path / "a.grd", HEIGHTS[::-1], "%g", header=header, comments="")
    packed = struct.pack("<4s2h6d", b"DSBB", 8, 6, 500001, 500015, 5199989, 5199999, 100, 157)
    (tmp_path / "b.grd").write_bytes(packed + HEIGHTS[::-1].astype("<f4").tobytes())
    packed = struct.pack("<4s2i4s3i", b"DSRB", 4, 1, b"GRID", 72, 6, 8)
    packed += struct.pack("<8d4si", *SOUTH_WEST, 2, 2, 100, 157, 0, 1e38, b"DATA", 48 * 8)
    (tmp_path / "c.grd").write_bytes(packed + HEIGHTS[::-1].astype("<f8").tobytes())
    for name in "abc":
        assert_known(ew.read_heightmap(tmp_path / f"{name}.grd"), None)


def test_a_dted_cell(tmp_path):
    values, step = np.add.outer(np.arange(121), 2 * np.arange(121)).astype("i2"), 1 / 120
    place = {"crs": "EPSG:4326", "transform": (step, 0, 7 - step / 2, 0, -step, 44 + step / 2)}
    rasterio.shutil.copy(geotiff(tmp_path / "a.tif", values, **place), tmp_path / "n43.dt0", "DTED")
    field = ew.read_heightmap(tmp_path / "n43.dt0")
    assert np.array_equal(field.heights[::-1], values)
    assert field.map_position.at(0, 0) == pytest.approx((7, 43))


def test_a_usgs_dem_in_feet(tmp_path):
    def fields(form, *values):
        return "".join(format(value, form) for value in values)

    x, y = 500_010, 4_000_020
    corners = x, y, x, y + 60, x + 30, y + 60, x + 30, y
    text = " " * 144 + fields("6", 1, 1, 1, 13) + fields("24.15E", *[0] * 15)
    text += fields("6", 2, 1, 4) + fields("24.15E", *corners, 0, 9000, 0) + fields("6", 0)
    text = (text + fields("12.6E", 30, 30, 1) + fields("6", 1, 2)).ljust(1024)
    for col in range(2):  # each profile runs from south to north
        profile = fields("6", 1, col + 1, 3, 1) + fields("24.15E", x + 30 * col, y, 0, 0, 0)
        text += (profile + fields("6", *(5000 + 100 * col + row for row in range(3)))).ljust(1024)
    (tmp_path / "a.dem").write_text(text)
    field = ew.read_heightmap(tmp_path / "a.dem")
    feet = [[5000, 5100], [5001, 5101], [5002, 5102]]
    np.testing.assert_allclose(field.heights, np.multiply(feet, 0.3048), rtol=1e-6)
    assert (field.cell_size, field.map_position.at(0, 0)) == ((30, 30), (x, y))


@pytest.mark.parametrize(
    "text",
    [
        "".join(xyz_lines()),
        "X,Y,Z\r\n" + "".join(xyz_lines("{},{},{}\r")[::-1]),
        "".join(sorted(xyz_lines("{};{};{}"))).replace(".", ","),
        "".join(xyz_lines("{}\t{}\t{}")).replace(".", ","),
        "Northing Easting Height\n" + "".join(xyz_lines("{1} {0} {2}")),
        "".join(np.random.default_rng(1).permutation(xyz_lines("{:.0f}, {:.0f}, {:.0f}"))),
        "y x value\n" + "".join(xyz_lines("{1} {0} {2}")),
        "".join(xyz_lines("{} {} {},")),
        "".join(xyz_lines("{:.0f} {:.0f} {:.3f}")).replace(".", ","),
    ],
    ids=range(9),
)
def test_a_grid_of_points_in_any_order(tmp_path, text):
    (tmp_path / "a.xyz").write_bytes(text.encode())
    assert_known(ew.read_heightmap(tmp_path / "a.xyz", crs="EPSG:32632"))


@pytest.mark.parametrize("headings", ["X (ft),Y (ft),Z (ft)", "X,Y,Z (ft)", "X (ft),Y (ft),Z"])
def test_a_grid_of_points_has_the_unit_of_its_headings(tmp_path, headings):
    (tmp_path / "a.xyz").write_text(f"{headings}\n" + "".join(xyz_lines("{},{},{}")))
    field = ew.read_heightmap(tmp_path / "a.xyz")
    np.testing.assert_allclose(field.heights[::-1], HEIGHTS * 0.3048, rtol=1e-6)
    assert field.cell_size == pytest.approx((0.6096, 0.6096))


def test_a_grid_of_points_may_begin_with_a_long_void(tmp_path):
    rows, cols = np.indices((30, 30)).reshape(2, -1)
    heights = np.where(rows < 20, np.nan, 100.5 + cols)
    np.savetxt(tmp_path / "a.xyz", np.column_stack([cols, rows, heights]), "%.1f")
    with warnings.catch_warnings(action="error"):
        field = ew.read_heightmap(tmp_path / "a.xyz")
    np.testing.assert_array_equal(field.heights.ravel(), heights)


@pytest.mark.parametrize("kind", ["Area", "Point"])
def test_a_turned_geotiff_keeps_its_place_through_an_export(tmp_path, kind):
    turned = 1.6, 1.2, 500_000, 1.2, -1.6, 5_200_000
    with rasterio.open(geotiff(tmp_path / "a.tif", HEIGHTS, transform=turned), "r+") as file:
        file.update_tags(AREA_OR_POINT=kind)
    field = ew.read_heightmap(tmp_path / "a.tif")
    assert field.cell_size == pytest.approx((2, 2))
    ew.write_heightmap(field, tmp_path / "b.tif")
    with rasterio.open(tmp_path / "a.tif") as before, rasterio.open(tmp_path / "b.tif") as after:
        assert field.map_position.at(0, 5) == pytest.approx(before.xy(0, 0), abs=1e-6)
        assert tuple(after.transform) == pytest.approx(tuple(before.transform), rel=1e-12)
        assert np.array_equal(after.read(1), HEIGHTS)


def test_a_grid_of_points_may_be_rounded_and_end_at_a_border(tmp_path):
    rows, cols = np.nonzero(np.tri(60))
    points = np.column_stack([7 + cols / 3600, 45 + rows / 3600, rows + cols / 100])
    np.savetxt(tmp_path / "a.xyz", points, "%.6f")
    field = ew.read_heightmap(tmp_path / "a.xyz")
    assert np.array_equal(np.isnan(field.heights), np.tri(60) == 0)
    np.testing.assert_allclose(field.heights[rows, cols], points[:, 2], atol=1e-5)
    assert field.cell_size[1] == pytest.approx(30.87, abs=0.01)


@pytest.mark.parametrize(
    ("suffix", "world"), [(".tif", ".tfw"), (".png", ".pgw"), (".png", ".WLD")]
)
def test_a_world_file_and_a_prj_place_an_image(tmp_path, suffix, world):
    Image.fromarray(HEIGHTS.astype("u2")).save(tmp_path / f"a{suffix}")
    (tmp_path / f"a{world}").write_text(WORLD_FILE)
    (tmp_path / "a.prj").write_text(PRJ)
    assert_known(ew.read_heightmap(tmp_path / f"a{suffix}"))


def test_an_older_prj_gives_the_map_and_the_unit_of_height(tmp_path):
    write_bil(tmp_path / "a.bil")
    ew.write_heightmap(ew.read_heightmap(tmp_path / "a.bil"), tmp_path / "b.asc")
    (tmp_path / "b.prj").write_text(
        "Projection    UTM\nZone          10\nDatum         NAD83\nZunits        FEET\n"
        "Units         METERS\nSpheroid      GRS1980\nXshift        0.0\nYshift        0.0\n"
        "Parameters\n"
    )
    field = ew.read_heightmap(tmp_path / "b.asc")
    assert_known(replace(field, heights=field.heights / 0.3048), "EPSG:26910")


def test_a_scale_and_a_vertical_crs_are_applied_and_kept(tmp_path):
    layout = {"crs": "EPSG:32632+5773", "transform": rasterio.Affine(*UTM), "dtype": "int16"}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 8, 6, 1, **layout) as file:
        file.scales, file.offsets = [0.1], [100]
        file.write(((HEIGHTS - 100) * 10).astype("i2"), 1)
    assert_known(field := ew.read_heightmap(tmp_path / "a.tif"), "EPSG:32632+5773")
    ew.write_heightmap(field, tmp_path / "b.tif")
    assert_known(ew.read_heightmap(tmp_path / "b.tif"), "EPSG:32632+5773")


@pytest.mark.parametrize(
    ("lowest", "mark", "holes"), [(1, 65535, 0), (1, None, 0), (900, 65535, 0), (900, None, 6)]
)
def test_zero_is_the_sea_unless_it_is_an_unnamed_collar(tmp_path, lowest, mark, holes):
    values = (HEIGHTS - 101 + lowest).astype("u2")
    values[:, 0] = 0
    info = describe_heightmap(geotiff(tmp_path / "a.tif", values, nodata=mark))
    assert (info.no_data, len(info.notes)) == (holes, bool(holes))


def test_the_moon_is_not_measured_as_the_earth(tmp_path):
    place = {"crs": "+proj=longlat +R=1737400", "transform": (0.001, 0, 20, 0, -0.001, 60.003)}
    degree = np.radians(0.001) * 1737400
    info = describe_heightmap(geotiff(tmp_path / "a.tif", HEIGHTS, **place))
    assert info.cell_size == pytest.approx((degree / 2, degree))


def test_a_projection_with_no_code_is_kept(tmp_path):
    crs = "+proj=lcc +lat_0=30 +lon_0=10 +lat_1=43 +lat_2=62 +x_0=7 +ellps=intl"
    position = ew.read_heightmap(geotiff(tmp_path / "a.tif", HEIGHTS, crs=crs)).map_position
    assert pyproj.Proj(position.crs)(10, 30) == pytest.approx((7, 0), abs=1e-6)


def test_a_sites_own_grid_in_feet_goes_back_as_it_came(tmp_path):
    path = geotiff(tmp_path / "a.tif", HEIGHTS, crs='LOCAL_CS["Yard",UNIT["foot",0.3048]]')
    ew.write_heightmap(ew.read_heightmap(path), tmp_path / "b.tif")
    back = ew.read_heightmap(tmp_path / "b.tif")
    assert (back.cell_size, back.map_position.crs) == ((0.6096, 0.6096), None)
    np.testing.assert_allclose(back.heights[::-1], HEIGHTS * 0.3048, rtol=1e-6)


def test_of_several_bands_the_first_is_the_heights(tmp_path):
    layout = {"crs": "EPSG:32632", "transform": rasterio.Affine(*UTM), "dtype": "float32"}
    with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 8, 6, 3, **layout) as file:
        file.write(np.stack([HEIGHTS, HEIGHTS * 0, HEIGHTS * 9]))
    assert_known(ew.read_heightmap(tmp_path / "a.tif"))
    assert "3 bands" in describe_heightmap(tmp_path / "a.tif").notes[0]


def test_a_mask_beside_a_file_marks_no_data(tmp_path):
    path = geotiff(tmp_path / "a.tif", HEIGHTS)
    Image.fromarray(np.uint8(HEIGHTS > 120) * 255).save(tmp_path / "a.tif.msk", "TIFF")
    assert np.array_equal(np.isnan(ew.read_heightmap(path).heights[::-1]), HEIGHTS <= 120)


def test_a_palette_of_greys_gives_its_greys(tmp_path):
    image = Image.fromarray(HEIGHTS.astype("u1"))
    image.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    image.save(tmp_path / "a.tif")
    assert np.abs(ew.read_heightmap(tmp_path / "a.tif").heights[::-1] - (255 - HEIGHTS)).max() <= 1


def test_a_file_that_is_cut_short_is_not_padded(tmp_path):
    for path in geotiff(tmp_path / "a.tif", HEIGHTS), write_bil(tmp_path / "b.bil"):
        path.write_bytes(path.read_bytes()[:-20])
        with pytest.raises(ew.EarthworksError, match=f"{path.name}: .*cut short"):
            ew.read_heightmap(path)


def test_a_gzipped_hgt_of_half_the_columns(tmp_path):
    values = np.add.outer(np.arange(3601), np.arange(1801)).astype(">i2")
    (tmp_path / "N60W002.hgt.gz").write_bytes(gzip.compress(values.tobytes(), 1))
    field = ew.read_heightmap(tmp_path)
    assert np.array_equal(field.heights[::-1], values)
    assert field.map_position.at(1800, 3600) == pytest.approx((-1, 61))


def test_a_zip_is_read_with_its_companions_and_without_its_previews(tmp_path):
    write_bil(tmp_path / "a.bil")
    Image.new("RGB", (3, 3), "red").save(tmp_path / "preview.png")
    files = list(tmp_path.iterdir())
    with zipfile.ZipFile(tmp_path / "order.zip", "w") as archive:
        for path in files:
            archive.write(path, f"../delivery/{path.name}")
        archive.writestr("__MACOSX/._a.bil", b"junk")
    for path in files:
        path.unlink()
    assert_known(ew.read_heightmap(tmp_path / "order.zip"))
    assert [path.name for path in tmp_path.iterdir()] == ["order.zip"]


def test_a_zipped_export_keeps_its_scale_and_a_zipped_mask_its_holes(tmp_path):
    ew.write_heightmap(ew.Heightfield(HEIGHTS, 2.0), tmp_path / "a.png")
    geotiff(tmp_path / "b.tif", HEIGHTS)
    Image.fromarray(np.uint8(HEIGHTS > 120) * 255).save(tmp_path / "b.tif.msk", "TIFF")
    image, masked = (
        ew.read_heightmap(zipped(tmp_path / "c.zip", {p.name: p for p in tmp_path.glob(pattern)}))
        for pattern in ("a.*", "b.*")
    )
    assert image.cell_size == (2, 2) and np.allclose(image.heights, HEIGHTS, atol=1e-3)
    assert np.array_equal(np.isnan(masked.heights[::-1]), HEIGHTS <= 120)


def test_a_zip_of_tiles_is_one_terrain_and_a_bad_one_is_named(tmp_path):
    lines = xyz_lines()
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("north.xyz", "".join(lines[:24]))
        archive.writestr("south.xyz", "".join(lines[24:]))
    assert_known(ew.read_heightmap(tmp_path / "a.zip"), None)
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("west.tif", "<html>")
    with pytest.raises(ew.EarthworksError, match=r"a\.zip.west\.tif: This is a web page"):
        ew.read_heightmap(tmp_path / "a.zip")
