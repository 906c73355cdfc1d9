"""Cells have their size on the ground, whatever the scale of the file's map."""

from dataclasses import replace

import numpy as np
import pyogrio.raw
import pyproj
import pytest
import shapely

import earthworks as ew
from support.files import geotiff


def sides_on_the_ground(field):
    """Of the cell in the middle, as geodesics."""
    position, (rows, cols) = field.map_position, field.heights.shape
    places = position.at(cols // 2 + np.array([0, 1, 0]), rows // 2 + np.array([0, 0, 1]))
    lon, lat = pyproj.Transformer.from_crs(position.crs, 4326, always_xy=True).transform(*places)
    return [pyproj.Geod(ellps="WGS84").line_length(lon[[0, k]], lat[[0, k]]) for k in (1, 2)]


def dem(folder, crs, lon, lat):
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    heights = np.full((9, 9), 100, "f4")
    return geotiff(folder / "dem.tif", heights, crs=crs, transform=(10, 0, x, 0, -10, y))


@pytest.mark.parametrize(
    ("crs", "lon", "lat"),
    [
        ("EPSG:3857", 9, 51),
        ("EPSG:3395", 9, -40),
        ("EPSG:3031", 100, -88),
        ("EPSG:3034", 10, 50),
        ("EPSG:6933", 10, 55),
        ("EPSG:6931", 90, 45),
        ("EPSG:4087", 10, 55),
        ("EPSG:32632", 25, 20),
    ],
)
def test_a_map_that_is_not_to_scale_gives_true_cells(tmp_path, crs, lon, lat):
    field = ew.read_heightmap(dem(tmp_path, crs, lon, lat))
    assert field.cell_size == pytest.approx(sides_on_the_ground(field), rel=0.003)
    assert field.cell_size != pytest.approx((10, 10), rel=0.02)


@pytest.mark.parametrize(("crs", "lon", "lat"), [("EPSG:32632", 12, 47), ("EPSG:2154", 9, 42)])
def test_a_surveyors_grid_keeps_its_round_cells(tmp_path, crs, lon, lat):
    assert ew.read_heightmap(dem(tmp_path, crs, lon, lat)).cell_size == (10, 10)


def test_a_crop_of_a_wide_map_has_the_cells_of_its_own_latitude(tmp_path):
    place = {"crs": "EPSG:4326", "transform": (0.1, 0, 5, 0, -0.1, 60)}
    path = geotiff(tmp_path / "dem.tif", np.full((200, 20), 100, "f4"), **place)
    part = ew.read_heightmap(path, crop=(0, 0, 100_000, 100_000))
    assert part.cell_size == pytest.approx(sides_on_the_ground(part), rel=0.003)


@pytest.mark.parametrize("name", ["out.tif", "out.asc", "out.png"])
def test_a_report_gives_the_cells_that_the_file_has(tmp_path, name):
    scaled = ew.read_heightmap(dem(tmp_path, "EPSG:32632", 9, 47), cell_size=2)
    export = ew.write_heightmap(scaled, tmp_path / name)
    assert "{:g} x {:g} m apart".format(*ew.read_heightmap(tmp_path / name).cell_size) in str(
        export
    )


def test_contours_for_cad_have_true_lengths_on_a_mercator_map(tmp_path):
    flat = ew.read_heightmap(dem(tmp_path, "EPSG:3857", 9, 60))
    ew.write_contours(replace(flat, heights=np.indices((9, 9))[0] + 0.5), tmp_path / "a.dxf")
    lines = shapely.from_wkb(pyogrio.raw.read(tmp_path / "a.dxf")[2])
    assert shapely.length(lines) == pytest.approx(8 * 10 / 2, rel=0.003)


def test_a_site_in_feet_with_no_crs_keeps_its_size_in_an_ascii_grid(tmp_path):
    rows = (f"{x},{y},{800 + x}" for x in range(0, 50, 10) for y in range(0, 50, 10))
    (tmp_path / "a.csv").write_text("\n".join(["E (ft),N (ft),Z (ft)", *rows]))
    ew.write_heightmap(ew.read_heightmap(tmp_path / "a.csv"), tmp_path / "a.asc")
    assert np.loadtxt(tmp_path / "a.asc", skiprows=6)[0] == pytest.approx(range(800, 850, 10))
    with pytest.warns(UserWarning, match="heights are taken as feet"):
        back = ew.read_heightmap(tmp_path / "a.asc")
    assert (*back.cell_size, back.heights[0, 0]) == pytest.approx((3.048, 3.048, 243.84))
