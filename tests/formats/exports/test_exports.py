"""Exports, read back by GDAL and by each engine's own formula."""

import json
import os
from dataclasses import replace

import numpy as np
import pyproj
import pytest
import rasterio
from PIL import Image

import earthworks as ew
from earthworks.formats.exports import heightmaps, writers
from support import hills, real_file, same_bits
from support.files import contents, geotiff, ramp, stored, with_void

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


def half_a_step(field):
    return np.ptp(field.heights) / 65535 / 2 + 1e-9


def typed(export):
    return {name: float(text) for name, text in export.settings.items() if text[-1].isdigit()}


@pytest.mark.parametrize("suffix", writers.WRITTEN_SUFFIXES)
def test_an_export_reads_back_with_no_options(tmp_path, suffix):
    field = hills(cell_size=(2.0, 3.0))
    ew.write_heightmap(field, tmp_path / f"out{suffix}")
    back = ew.read_heightmap(tmp_path / f"out{suffix}")
    assert back.grid == field.grid
    error = half_a_step(field) + 1e-5 if suffix in (".png", ".raw", ".r16") else 0
    assert np.abs(back.heights - field.heights).max() <= error


def test_gdal_reads_a_png_within_half_a_step(tmp_path):
    field = hills()
    export = ew.write_heightmap(field, tmp_path / "out.png", height_range=(0, 655.35))
    values = stored(tmp_path / "out.png")
    assert values.dtype == np.uint16
    assert np.abs(values[::-1] / 100 - field.heights).max() <= 0.005 + 1e-9
    assert "steps of 10 mm" in str(export)


@pytest.mark.parametrize("suffix", [".tif", ".asc"])
@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32632", (2, 0, 500_000.25, 0, -2, 5_200_000.75)),
        ("EPSG:4326", (1e-4, 0, 7.1, 0, -1e-4, 43.9)),
        ("EPSG:3857", (5, 0, 790_000, 0, -4, 5_400_000)),
        ("EPSG:2227", (3, 0, 6_000_000, 0, -3, 2_100_000)),
        ("+proj=tmerc +lon_0=11.3 +x_0=1234 +ellps=GRS80", (2, 0, 5000, 0, -2, 5_000_000)),
    ],
)
def test_gdal_finds_the_same_values_in_the_same_place(tmp_path, suffix, crs, transform):
    values = np.nan_to_num(with_void(hills()).heights, nan=-500)
    source = geotiff(tmp_path / "in.tif", values, crs=crs, transform=transform, nodata=-500)
    if suffix == ".asc" and not crs.startswith("EPSG"):
        field = ew.read_heightmap(source, crs=crs)
    else:
        field = ew.read_heightmap(source)
    ew.write_heightmap(field, tmp_path / f"out{suffix}")
    with rasterio.open(source) as before, rasterio.open(tmp_path / f"out{suffix}") as after:
        assert tuple(after.transform) == pytest.approx(tuple(before.transform), rel=1e-14)
        same = pyproj.CRS(after.crs.wkt).equals(before.crs.wkt, ignore_axis_order=True)
        assert same or after.crs.to_dict() == before.crs.to_dict()
        old, new = before.read(1, masked=True), after.read(1, masked=True)
        assert suffix == ".asc" or after.nodata == -500
    assert np.array_equal(old.mask, new.mask)
    in_feet = crs == "EPSG:2227"  # held as float32 metres, which may cost the last bit
    np.testing.assert_array_max_ulp(old.compressed(), new.compressed(), maxulp=int(in_feet))


@pytest.mark.parametrize(
    "name",
    [
        "derived/minnesota_rotated_34264.tif",
        "geotiff/craterlake_i16_point.tif",
        "geotiff/eudem_f32_deflate_bigtiff.TIF",
        "geotiff/sanfrancisco_f32_lzw_webmercator.tif",
        "hgt/N43E007.hgt",
    ],
)
def test_a_real_file_keeps_its_place(tmp_path, name):
    ew.write_heightmap(ew.read_heightmap(real_file(name)), tmp_path / "out.tif")
    with rasterio.open(real_file(name)) as before, rasterio.open(tmp_path / "out.tif") as after:
        assert tuple(after.transform) == pytest.approx(tuple(before.transform), rel=1e-12)
        assert after.crs == before.crs
        new = after.read(1, masked=True)
        assert np.array_equal(new.compressed(), before.read(1)[~np.ma.getmaskarray(new)])


def test_ground_graded_to_the_mark_for_no_data_is_no_hole(tmp_path):
    ground = ew.read_heightmap(geotiff(tmp_path / "in.tif", hills().heights, nodata=0))
    pad = ew.Area([(5, 5), (50, 5), (50, 50)], height=0.0)
    ew.write_heightmap(ground.apply(pad), tmp_path / "out.tif")
    assert not np.isnan(ew.read_heightmap(tmp_path / "out.tif").heights).any()


@pytest.mark.parametrize("suffix", [".png", ".r16"])
def test_unreals_formula_gives_the_heights(tmp_path, suffix):
    field, path = hills((127, 253), (2.0, 3.0)), tmp_path / f"out{suffix}"
    export = ew.write_heightmap(field, path, preset="unreal")
    values = stored(path) if suffix == ".png" else np.fromfile(path, "<u2").reshape(127, 253)
    scale_z, location_z = (float(export.settings[name]) for name in ("Scale Z", "Location Z"))
    metres = (location_z + (values - 32768.0) * scale_z / 128) / 100
    assert np.abs(metres[::-1] - field.heights).max() <= half_a_step(field) + 1e-7
    assert (export.settings["Scale X"], export.settings["Scale Y"]) == ("200", "300")
    assert "Resampled" not in str(export)
    beside = json.loads(path.with_name(path.name + ".json").read_text())
    assert beside["engine"] == export.settings


def test_unitys_formula_gives_the_heights_from_the_south(tmp_path):
    field = hills((65, 65), 2.0)
    settings = typed(ew.write_heightmap(field, tmp_path / "out.raw", preset="unity"))
    values = np.fromfile(tmp_path / "out.raw", "<u2").reshape(65, 65)
    metres = settings["Position Y"] + values / 65536 * settings["Terrain Size Y"]
    assert np.abs(metres - field.heights).max() <= half_a_step(field) + 1e-7
    assert settings["Terrain Size X"] == settings["Terrain Size Z"] == 128


def test_godot_gets_metres_from_the_north_on_square_cells(tmp_path):
    import OpenImageIO

    export = ew.write_heightmap(ramp((11, 21), (2.0, 4.0)), tmp_path / "out.exr", preset="godot")
    image = OpenImageIO.ImageBuf(str(tmp_path / "out.exr"))
    assert str(image.nativespec().format) == "float"
    assert np.allclose(image.get_pixels()[20::-1, :21, 0], ramp((21, 21), (2.0, 2.0)).heights)
    assert export.settings["Vertex Spacing"] == "2"


@pytest.mark.parametrize(
    ("preset", "name", "shape"), [("unreal", "a.png", (127, 253)), ("unity", "a.raw", (257, 257))]
)
def test_a_size_that_the_engine_refuses_is_resampled(tmp_path, preset, name, shape):
    field = ramp((100, 200), (2.0, 2.0))
    export = ew.write_heightmap(field, tmp_path / name, preset=preset)
    assert "Resampled from 200 x 100" in str(export)
    back = ew.read_heightmap(tmp_path / name)
    assert back.grid.bounds == pytest.approx(field.grid.bounds, abs=back.cell_size[1])
    wrong = back.heights - ramp(shape, back.cell_size).heights
    assert np.abs(wrong[: -1 if preset == "unreal" else None]).max() < 2 * half_a_step(field)


def test_tiles_share_their_range_and_borders(tmp_path):
    export = ew.write_heightmap(hills((65, 97)), tmp_path / "t.png", tile_size=33)
    tile = {(x, y): stored(tmp_path / f"t_x{x}_y{y}.png") for x in range(3) for y in range(2)}
    assert len(export.paths) == 6
    assert np.array_equal(tile[0, 0][:, -1], tile[1, 0][:, 0])
    assert np.array_equal(tile[2, 0][-1], tile[2, 1][0])
    assert sum(each.max() == 65535 for each in tile.values()) < 6


@pytest.mark.parametrize("suffix", [".exr", ".tif", ".asc", ".r32"])
def test_tiles_read_back_as_one(tmp_path, suffix):
    field = hills(cell_size=2.0)
    ew.write_heightmap(field, tmp_path / f"t{suffix}", tile_size=33)
    back = ew.read_heightmap(tmp_path)
    assert back.grid == field.grid
    assert same_bits(back.heights, field.heights)


def test_unitys_tiles_sort_as_text(tmp_path):
    field = hills((33, 32 * 11 + 1))
    export = ew.write_heightmap(field, tmp_path / "t.raw", preset="unity", tile_size=33)
    assert [path.name for path in export.paths] == [f"t_x{x:02}_y00.raw" for x in range(11)]


def test_voids_are_filled_where_the_format_has_no_mark(tmp_path):
    export = ew.write_heightmap(with_void(ramp()), tmp_path / "out.png")
    assert "Filled 60 samples" in str(export)
    assert np.allclose(ew.read_heightmap(tmp_path / "out.png").heights, ramp().heights, atol=2e-3)


def test_a_mask_lies_on_its_heightmap(tmp_path):
    field = ramp((100, 100))
    mask = replace(field, heights=(field.heights - field.heights.min()) / np.ptp(field.heights))
    ew.write_heightmap(field, tmp_path / "heights.png", preset="unreal")
    heightmaps.write_mask(mask, tmp_path / "mask.png", preset="unreal")
    heights, weights = (np.array(Image.open(tmp_path / n)) for n in ("heights.png", "mask.png"))
    assert np.abs(heights.astype(int) - weights).max() <= 1


def test_unity_gets_a_mask_north_first_as_an_image_and_south_first_as_raw(tmp_path):
    mask = ew.Heightfield(np.indices((33, 33))[0] / 32)
    for name in "a.png", "a.raw":
        ew.write_mask(mask, tmp_path / name, preset="unity")
    assert stored(tmp_path / "a.png")[0, 0] == 65535
    assert np.fromfile(tmp_path / "a.raw", "<u2")[0] == 0


@pytest.mark.parametrize("suffix", writers.WRITTEN_SUFFIXES)
def test_equal_heights_give_equal_bytes(tmp_path, suffix):
    paths = [ew.write_heightmap(hills(), tmp_path / f"{n}{suffix}").paths[0] for n in "ab"]
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_an_interrupted_write_leaves_every_tile_as_it_was(tmp_path, monkeypatch):
    ew.write_heightmap(hills(), tmp_path / "t.png", tile_size=33)
    before = contents(tmp_path)
    write_image, allowed = writers.write_image, iter(range(4))

    def interrupted(*arguments):
        write_image(*arguments)
        if next(allowed, None) is None:
            raise KeyboardInterrupt

    monkeypatch.setattr(writers, "write_image", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ew.write_heightmap(ramp((81, 97)), tmp_path / "t.png", tile_size=33)
    assert contents(tmp_path) == before


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize("suffix", writers.WRITTEN_SUFFIXES)
def test_a_full_disk_leaves_the_file_whole(tmp_path, suffix):
    import resource

    ew.write_heightmap(ramp(), tmp_path / f"out{suffix}")
    before = contents(tmp_path)
    noise = ew.Heightfield(np.random.default_rng(1).random((40, 40)))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(ew.EarthworksError, match=f"out{suffix}"):
            ew.write_heightmap(noise, tmp_path / f"out{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("out.jpg", {}, "Change the suffix"),
        ("out.png", {"preset": "godot"}, "Terrain3D is written as .exr"),
        ("out.png", {"preset": "cryengine"}, "preset must be one of"),
        ("out.png", {"height_range": (0, 50)}, "past the height_range"),
        ("out.tif", {"height_range": (0, 500)}, "Leave height_range out"),
        ("out.raw", {"preset": "unity", "tile_size": 50}, "tile_size must be one of 33"),
        ("out.png", {"tile_size": 2}, "tiles, over the limit"),
        ("nowhere/out.png", {}, "no folder"),
    ],
)
def test_refusals_write_nothing(tmp_path, name, options, cause):
    with pytest.raises(ew.EarthworksError, match=cause):
        ew.write_heightmap(hills(), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
