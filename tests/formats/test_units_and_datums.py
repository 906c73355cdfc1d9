"""Units of height and of angle, depths, and shifts between datums."""

import json
import warnings

import numpy as np
import pyproj
import pytest
import rasterio

import earthworks as ew
from earthworks.formats.edits.reader import read_edits_file


def geotiff(path, crs="EPSG:32632", corner=(500_000, 5_201_000), cell=5.0, unit=None):
    """Every sample is 100."""
    transform = rasterio.Affine(cell, 0, corner[0], 0, -cell, corner[1])
    with rasterio.open(path, "w", "GTiff", 20, 20, 1, crs, transform, "float32") as file:
        file.write(np.full((1, 20, 20), 100, "f4"))
        file.units = [unit]
    return path


def line_on(ground, path):
    """Write a line from the ground's sample [5, 5] to [15, 15], in longitude and latitude."""
    position = ground.map_position
    move = pyproj.Transformer.from_crs(position.crs, 4326, always_xy=True).transform
    line = [move(*position.at(index, index)) for index in (5, 15)]
    path.write_text(json.dumps({"type": "LineString", "coordinates": line}))
    return path


@pytest.mark.parametrize(
    ("crs", "unit", "height"),
    [
        ("EPSG:32632", "dm", 10),
        ("EPSG:32632", "Centimeters", 1),
        ("EPSG:32632", "US_survey_foot", 30.480061),
        ("EPSG:32632", "international foot", 30.48),
        ("EPSG:32632", "feet (NAVD88)", 30.48),
        ("EPSG:32632", "m a.s.l.", 100),
        ("EPSG:32632+5715", None, -100),
        ("EPSG:32632+5715", "fathoms", -182.88),
    ],
)
def test_a_stated_unit_is_used_and_written_back(tmp_path, crs, unit, height):
    ground = ew.read_heightmap(geotiff(tmp_path / "a.tif", crs, unit=unit))
    np.testing.assert_allclose(ground.heights, height, rtol=2e-7)
    ew.write_heightmap(ground, tmp_path / "b.tif")
    with rasterio.open(tmp_path / "b.tif") as file:
        np.testing.assert_allclose(file.read(1), 100, rtol=1e-6)
    np.testing.assert_allclose(ew.read_heightmap(tmp_path / "b.tif").heights, height, rtol=1e-6)


def test_a_unit_that_is_not_known_is_told(tmp_path):
    with pytest.warns(ew.EarthworksWarning, match="'cubits', is not known"):
        ew.read_heightmap(geotiff(tmp_path / "a.tif", unit="cubits"))
    with warnings.catch_warnings():
        warnings.simplefilter("error", ew.EarthworksWarning)
        ew.read_heightmap(geotiff(tmp_path / "b.tif", unit="unspecified"))


def test_soundings_lie_below_zero(tmp_path):
    rows = (f"{500_000 + x},{5_200_000 + y},12" for x in (0, 9, 20) for y in (0, 11, 20))
    (path := tmp_path / "a.csv").write_text("\n".join(["x,y,z", *rows]))
    np.testing.assert_allclose(ew.read_heightmap(path, crs="EPSG:32632+5715").heights, -12, 1e-5)


def test_grads_are_not_taken_for_degrees(tmp_path):
    ground = ew.read_heightmap(geotiff(tmp_path / "a.tif", "EPSG:4807", (1, 50.01), 0.001))
    # A thousandth of a grad is 100 m of a meridian, and 50 grads north is 45 degrees.
    np.testing.assert_allclose(ground.cell_size, (70.95, 100.02), atol=0.05)
    (edit,) = ew.read_edits(line_on(ground, tmp_path / "a.json"), ground, width=5.0)
    np.testing.assert_allclose(edit.points / ground.cell_size, [(5, 5), (15, 15)], atol=1e-3)


@pytest.mark.parametrize(
    ("crs", "corner", "error"),
    [
        ("EPSG:26712", (500_000, 4_401_000), "7 m"),
        ("+proj=utm +zone=32 +ellps=krass", (500_000, 5_201_000), "100 m or more"),
        ("EPSG:2056", (2_600_000, 1_200_000), None),
        ("EPSG:26915", (500_000, 5_000_000), None),
    ],
)
def test_a_rough_shift_between_datums_is_told(tmp_path, crs, corner, error):
    ground = ew.read_heightmap(geotiff(tmp_path / "a.tif", crs, corner))
    file = read_edits_file(line_on(ground, tmp_path / "a.json"), ground, width=5.0)
    assert [f"may be {error} out" in note for note in file.notes] == [True] * bool(error)
    ew.write_edits(file.edits, tmp_path / "ours.geojson", ground)
    assert not read_edits_file(tmp_path / "ours.geojson", ground).notes
