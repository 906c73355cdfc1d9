"""Real files, against the values that GDAL read from them."""

import json

import numpy as np
import pyproj
import pytest

from earthworks.formats.heightmaps import describe_heightmap, read_heightmap
from support import DATA, real_file

TRUTH = json.loads((DATA / "truth.json").read_text()) if (DATA / "truth.json").exists() else {}
RASTERS = [name for name, truth in TRUTH.items() if truth["kind"] == "raster"]


@pytest.mark.parametrize("name", RASTERS)
def test_heights_and_place(name):
    truth = TRUTH[name] | TRUTH[name].get("with_undeclared_nodata", {})
    field = read_heightmap(real_file(name), encoding=truth.get("encoding"))
    stored = field.heights[::-1]
    assert stored.shape == (truth["height"], truth["width"])
    assert np.isnan(stored).sum() == truth["nodata_count"]
    found = np.nanmin(stored), np.nanmax(stored), np.nanmean(stored, dtype=float)
    assert found == pytest.approx((truth["min"], truth["max"], truth["mean"]), rel=1e-6)
    corners = zip((0, 0, -1, -1), (0, -1, 0, -1), truth["corners"].values(), strict=True)
    for row, col, value in [*corners, *(probe.values() for probe in truth["probes"])]:
        expected = np.nan if value == truth["nodata"] else value
        assert stored[row, col] == pytest.approx(expected, rel=1e-6, nan_ok=True)
    if "top_left_sample_xy" in truth:
        at, (rows, cols) = field.map_position.at, stored.shape
        assert at(0, rows - 1) == pytest.approx(truth["top_left_sample_xy"], abs=1e-7)
        assert at(cols - 1, 0) == pytest.approx(truth["bottom_right_sample_xy"], abs=1e-7)


@pytest.mark.parametrize(
    "name",
    [
        "asc/srtm_colorado_degrees.asc",
        "derived/minnesota_rotated_34264.tif",
        "geotiff/craterlake_i16_point.tif",
        "geotiff/sanfrancisco_f32_lzw_webmercator.tif",
        "geotiff/santabarbara_f32_bigendian.tif",
        "hgt/N42E001.hgt.zip",
    ],
)
def test_cells_have_their_size_on_the_ground(name):
    info = describe_heightmap(real_file(name))
    row, col = (np.array(info.shape) - 1) / 2
    to_degrees = pyproj.Transformer.from_crs(info.map_position.crs, 4326, always_xy=True)
    middle, east, north = (
        to_degrees.transform(*info.map_position.at(col + right, row + up))
        for right, up in ((0, 0), (1, 0), (0, 1))
    )
    lengths = [pyproj.Geod(ellps="WGS84").inv(*middle, *end)[2] for end in (east, north)]
    assert info.cell_size == pytest.approx(lengths, rel=3e-3 if "mercator" in name else 5e-4)


def test_a_web_tile_is_sized_by_its_name():
    name = "rgb/grand_canyon_terrarium_11_385_803.png"
    info = describe_heightmap(real_file(name), encoding="terrarium")
    assert info.cell_size == pytest.approx([TRUTH[name]["tile"]["ground_metres_per_pixel"]] * 2)
