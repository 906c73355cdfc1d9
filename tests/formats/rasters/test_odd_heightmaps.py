"""Heightmaps as other programs and people really save them, and files that are no heightmaps."""

import struct
import sys
import tracemalloc
import zipfile

import numpy as np
import pytest
import rasterio
from PIL import Image

import earthworks as ew
from earthworks.formats.crs import parse_crs
from earthworks.formats.heightmaps import describe_heightmap
from support import hills, same_bits
from support.files import decoded, geotiff, pixel_centres, pyramid

GRID = (
    "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 5200000\ncellsize 2.5\nNODATA_value -1\n"
    "1.5 2.25 -1\n4 1005.5 6\n"
)
VALUES = np.arange(1, 13).reshape(3, 4)


@pytest.mark.parametrize(
    "text",
    [
        GRID,
        GRID.upper(),
        GRID.replace("\n", "\r\n"),
        GRID.replace("\n", "\r"),
        "\ufeff" + GRID,
        GRID.replace(".", ","),
        GRID.replace(" ", "\t  ").replace("\n", " \n\n "),
        GRID.replace(" ", ";").replace(".", ","),
        GRID.replace("-1\n4 ", "-1 4\n").rstrip(),
        GRID.replace("xllcorner 500000", "xllcenter 500001.25"),
        GRID.replace("-1", "nan"),
        GRID.replace("-", "−"),
        '"' + GRID.rstrip().replace(" ", '"\t"').replace("\n", '"\n"') + '"',
    ],
)
def test_an_ascii_grid_reads_the_same_however_it_is_typed(tmp_path, text):
    (tmp_path / "a.asc").write_bytes(text.encode())
    field = ew.read_heightmap(tmp_path / "a.asc")
    np.testing.assert_array_equal(field.heights, [[4, 1005.5, 6], [1.5, 2.25, np.nan]])
    assert (field.cell_size, field.map_position.at(0, 0)) == ((2.5, 2.5), (500001.25, 5200001.25))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.asc", GRID[:-3].encode(), "promises 3 × 2 heights, but 5 follow"),
        ("a.asc", GRID.replace("1005.5", "1,005").encode(), "decimals or thousands"),
        ("a.asc", GRID.replace("500000", "500,000").encode(), "line 3 may mark decimals"),
        ("a.asc", GRID.replace("500000", "500 000").encode(), "Line 3 .* needs one number"),
        ("a.asc", GRID.replace("1005.5", "1,005.5").encode(), "Line 8 .* '1,005.5'"),
        ("a.asc", GRID.replace("2.25", "n/a").encode(), "Line 7 is not all numbers"),
        ("a.asc", GRID.replace("cellsize 2.5\n", "").encode(), "no cellsize"),
        ("a.asc", GRID.replace("2.25", "2°").encode("cp1252"), "Line 7 is not all numbers"),
        ("a.asc", b"x y z\n1 2 3\n", "Line 1 is 'x y z'"),
        ("a.png", b"", "empty"),
        ("a.png", b"<!DOCTYPE html><title>404</title>", "a web page"),
        ("a.png", b"\xff\xd8\xff\xe0\0\x10JFIF", "a JPEG image, not a .png"),
        ("a.tif", b"\x89PNG\r\n\x1a\n", "Rename it to .png"),
        ("a.tif", b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        ("a.exr", b"v/1\x01\x02\0\0\0chan", "damaged or cut short"),
        ("a.raw", bytes(30), "Give its width"),
        ("N42E001.hgt", bytes(1000), "cut short"),
        ("a.zip", b"PK\x03\x04" + bytes(40), "damaged or cut short"),
        ("a.vrt", b"1", "not read. Use .png"),
        ("a.dem", b"1" * 2000, "not find it to be USGSDEM or EHdr"),
        ("a.bil", bytes(8), "The .hdr that goes with it"),
        ("a.hgt.gz", b"\x1f\x8b\x08\x00" + bytes(9), "damaged or cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ew.EarthworksError, match=f"{name}: .*{cause}"):
        ew.read_heightmap(tmp_path / name)


def test_a_photo_is_refused_and_so_is_the_wrong_encoding(tmp_path):
    path = pyramid(tmp_path)[12, 2140, 1440]
    with pytest.raises(ew.EarthworksError, match="colour picture"):
        ew.read_heightmap(path)
    with pytest.raises(ew.EarthworksError, match="Try the encoding 'terrarium'"):
        ew.read_heightmap(path, encoding="terrain-rgb")


def test_a_claim_over_the_limit_is_refused_before_it_is_allocated(tmp_path):
    (tmp_path / "a.asc").write_text(GRID.replace("s 3", "s 90000").replace("s 2", "s 90000"))
    with (
        rasterio.open(geotiff(tmp_path / "small.tif", np.ones((1, 1), np.float32))) as small,
        rasterio.open(
            tmp_path / "a.tif",
            "w",
            **small.profile | {"width": 40000, "height": 40000},
            sparse_ok=True,
        ),
    ):
        pass
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("N42E001.hgt", b"short")
    honest = (tmp_path / "a.zip").read_bytes()
    (tmp_path / "a.zip").write_bytes(
        honest.replace(struct.pack("<II", 5, 5), struct.pack("<II", 5, 2**31))
    )
    tracemalloc.start()
    for name, cause in {"a.asc": "limit", "a.tif": "limit", "a.zip": "2,147,483,648 bytes"}.items():
        with pytest.raises(ew.EarthworksError, match=cause):
            ew.read_heightmap(tmp_path / name)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6


@pytest.mark.parametrize(
    ("mode", "most"), [("L", 255), ("LA", 255), ("RGBA", 255), ("I;16", 65535)]
)
def test_a_grey_image_spans_its_height_range(tmp_path, mode, most):
    image = Image.fromarray(VALUES.astype(np.uint8 if most == 255 else np.uint16))
    image.convert(mode).save(tmp_path / "a.png")
    field = ew.read_heightmap(tmp_path / "a.png", height_range=(-20, 580), cell_size=2.0)
    assert np.allclose(field.heights[::-1], -20 + VALUES / most * 600)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16", "int32", "float32", "float64"])
@pytest.mark.parametrize("layout", [{}, {"tiled": True, "compress": "deflate"}, {"bigtiff": "yes"}])
def test_a_geotiff_of_any_type_has_nan_for_no_data(tmp_path, dtype, layout):
    path = geotiff(tmp_path / "a.tif", VALUES.astype(dtype), nodata=7, **layout)
    expected = np.where(VALUES == 7, np.nan, VALUES)
    np.testing.assert_array_equal(ew.read_heightmap(path).heights[::-1], expected)


@pytest.mark.parametrize("layout", [{}, {"tiled": True, "blockxsize": 32, "blockysize": 16}])
@pytest.mark.parametrize("how", ["sparse", "masked"])
def test_no_data_that_is_not_a_value(tmp_path, how, layout):
    heights = hills().heights.copy()
    heights[16:64, 0 if how == "sparse" else 30 :] = -1
    marks = {"nodata": -1, "sparse_ok": True} if how == "sparse" else {}
    path = geotiff(tmp_path / "a.tif", heights, **marks, **layout)
    if how == "masked":
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True), rasterio.open(path, "r+") as file:
            file.write_mask(heights > 0)
    expected = np.where(heights > 0, heights, np.nan)[::-1]
    np.testing.assert_array_equal(ew.read_heightmap(path).heights, expected)
    part = ew.read_heightmap(path, crop=(70, 20, 150, 140))
    np.testing.assert_array_equal(part.heights, expected[10:71, 35:76])


@pytest.mark.parametrize(
    ("dtype", "packing"),
    [
        ("float32", {"compress": "zstd"}),
        ("float32", {"compress": "lerc_deflate", "tiled": True}),
        ("float64", {"compress": "lzw", "tiled": True, "predictor": 3}),
        ("uint16", {"nbits": 12}),
        ("float32", {"nbits": 16}),
    ],
)
def test_a_rare_packing_is_read(tmp_path, dtype, packing):
    path = geotiff(tmp_path / "a.tif", VALUES.astype(dtype), **packing)
    assert np.array_equal(ew.read_heightmap(path).heights[::-1], VALUES)


def test_a_bands_scale_and_unit_are_applied(tmp_path):
    with rasterio.open(geotiff(tmp_path / "a.tif", VALUES.astype("int16")), "r+") as file:
        file.scales, file.offsets, file.units = [0.5], [100], ["ft"]
    assert np.allclose(ew.read_heightmap(file.name).heights[::-1], (VALUES / 2 + 100) * 0.3048)


def test_a_map_in_feet_comes_in_metres(tmp_path):
    place = {"crs": "EPSG:2227", "transform": (3, 0, 6e6, 0, -3, 2.1e6)}
    info = describe_heightmap(geotiff(tmp_path / "a.tif", VALUES.astype("float32"), **place))
    assert info.cell_size == pytest.approx([3 * 1200 / 3937] * 2)
    assert info.value_range == pytest.approx([1200 / 3937, 12 * 1200 / 3937])
    assert "feet" in info.notes[0]


def test_degrees_that_are_plainly_metres_make_no_continent(tmp_path):
    info = describe_heightmap(
        geotiff(tmp_path / "a.tif", VALUES.astype("float32"), crs="EPSG:4326")
    )
    assert info.cell_size == (2, 2)
    assert "taken as metres" in info.notes[0]


def test_big_endian_raw_is_noticed(tmp_path):
    (hills((64, 64)).heights * 100).astype(">u2").tofile(tmp_path / "a.raw")
    with pytest.raises(ew.EarthworksError, match="byte_order"):
        ew.read_heightmap(tmp_path / "a.raw")


@pytest.mark.parametrize("shared", [0, 1])
@pytest.mark.parametrize("northward", [False, True])
def test_named_tiles_are_joined_by_their_seams(tmp_path, shared, northward):
    whole = (hills((40 + shared, 60 + shared)).heights * 100).astype(np.uint16)
    for x, y in np.ndindex(3, 2):
        tile = whole[20 * y : 20 * y + 20 + shared, 20 * x : 20 * x + 20 + shared]
        Image.fromarray(tile).save(tmp_path / f"hills_x{x}_y{1 - y if northward else y}.png")
    assert np.array_equal(ew.read_heightmap(tmp_path).heights[::-1], whole)


def test_a_missing_tile_is_no_data_and_a_foreign_one_is_refused(tmp_path):
    for name, west, north in (("a", 0, 6), ("b", 8, 0)):
        place = (2, 0, 500_000 + west, 0, -2, 5_200_000 + north)
        geotiff(tmp_path / f"{name}.tif", VALUES.astype("float32"), transform=place)
    void = np.full((3, 4), np.nan)
    expected = np.block([[VALUES, void], [void, VALUES]])
    np.testing.assert_array_equal(ew.read_heightmap(tmp_path).heights[::-1], expected)
    geotiff(tmp_path / "c.tif", VALUES.astype("float32"), crs="EPSG:32633")
    with pytest.raises(ew.EarthworksError, match=r"c\.tif: It has another CRS"):
        ew.read_heightmap(tmp_path)


def test_a_pyramid_is_read_at_its_deepest_level(tmp_path):
    tiles = pyramid(tmp_path)
    field = ew.read_heightmap(tmp_path, encoding="terrarium")
    rows = [
        [decoded(tiles[14, 8560 + x, 5760 + y], "terrarium") for x in range(4)] for y in range(4)
    ]
    assert same_bits(field.heights[::-1], np.block(rows).astype(np.float32))
    south_west = [axis[-1, 0] for axis in pixel_centres(14, 8560, 5763, 32)]
    assert field.map_position.at(0, 0) == pytest.approx(south_west, abs=1e-6)


@pytest.mark.parametrize("missing", ["rasterio", "pyproj"])
def test_a_missing_library_is_named_and_only_when_needed(tmp_path, monkeypatch, missing):
    mapped = geotiff(tmp_path / "a.tif", VALUES.astype("float32"))
    Image.fromarray(VALUES.astype("uint16")).save(tmp_path / "plain.tif")
    (tmp_path / "a.asc").write_text(GRID)
    monkeypatch.setitem(sys.modules, missing, None)
    parse_crs.cache_clear()
    with pytest.raises(ew.EarthworksError, match=f"needs the {missing} package"):
        ew.read_heightmap(mapped)
    ew.write_heightmap(ew.read_heightmap(tmp_path / "a.asc"), tmp_path / "a.r16")
    assert np.array_equal(ew.read_heightmap(tmp_path / "plain.tif").heights[::-1], VALUES)
