"""Tiles that overlap, or lie on different grids."""

import numpy as np
import pyproj
import pytest

import earthworks as ew
from earthworks.core.field.grid import Window
from earthworks.formats.heightmaps import describe_heightmap, open_heightmap
from earthworks.formats.rasters.raster import Hints
from support import same_bits
from support.files import geotiff, ramp

SECOND = 1 / 3600


def ground(lon, lat):
    return 400 + 3000 * (lon - 7) + 30 * np.sin((lon - 7) * 300) * np.cos((lat - 50) * 400)


def tile(path, crs, first, cell, shape, heights=ground):
    """`first` is the middle of the north-west sample."""
    rows, cols = np.indices(shape)
    places = first[0] + cols * cell[0], first[1] - rows * cell[1]
    values = heights(*pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*places))
    corner = cell[0], 0, first[0] - cell[0] / 2, 0, -cell[1], first[1] + cell[1] / 2
    return geotiff(path, values.astype("f4"), crs=f"EPSG:{crs}", transform=corner)


def errors(field):
    position = field.map_position
    to_degrees = pyproj.Transformer.from_crs(position.crs, 4326, always_xy=True).transform
    return np.abs(
        field.heights - ground(*to_degrees(*position.at(*np.indices(field.heights.shape)[::-1])))
    )


@pytest.fixture
def copernicus(tmp_path):
    """Its columns are half as far apart again north of 50°."""
    for col in range(2):
        west = 7 + 60 * col * SECOND
        tile(
            tmp_path / f"a{col}.tif",
            4326,
            (west, 50 + 40 * SECOND),
            (1.5 * SECOND, SECOND),
            (40, 40),
        )
        tile(tmp_path / f"b{col}.tif", 4326, (west, 50), (SECOND, SECOND), (40, 60))
    return tmp_path


def test_the_finest_grid_is_kept_and_no_seam_shows(copernicus):
    field = ew.read_heightmap(copernicus)
    assert field.heights.shape == (80, 120)
    assert errors(field).max() < 0.2
    assert same_bits(field.heights[:40, :60], ew.read_heightmap(copernicus / "b0.tif").heights)
    assert "2 grids" in describe_heightmap(copernicus).notes[0]


def test_a_window_has_the_bits_of_the_whole(copernicus):
    source, window = open_heightmap(copernicus, Hints()), Window(33, 71, 19, 90)
    assert same_bits(source.read(window), source.load().heights[window.slices])


def test_neighbours_in_two_zones_are_joined(tmp_path):
    for zone, lon in (32631, 5.985), (32632, 5.998):
        first = pyproj.Proj(f"EPSG:{zone}")(lon, 50.01)
        tile(tmp_path / f"{zone}.tif", zone, first, (20, 20), (60, 60))
    field = ew.read_heightmap(tmp_path)
    assert np.nanmax(errors(field)) < 0.3
    assert field.heights.shape[1] > 100 and not np.isnan(field.heights[20:40, :100]).any()


def test_a_finer_survey_wins_and_a_preview_is_refused(tmp_path):
    tile(tmp_path / "fine.tif", 4326, (7.002, 49.998), (SECOND / 3,) * 2, (20, 20))
    coarse = tmp_path / "rough.tif", 4326, (7, 50), (SECOND,) * 2, (30, 30)
    tile(*coarse, lambda lon, lat: ground(lon, lat) + 5)
    assert np.count_nonzero(errors(ew.read_heightmap(tmp_path)) < 0.01) == 400
    tile(*coarse, lambda lon, lat: ground(lon, lat) / 4)
    with pytest.raises(ew.EarthworksError, match=r"fine\.tif and rough\.tif cover the same"):
        ew.read_heightmap(tmp_path)


def test_a_collar_of_no_data_does_not_hide_the_sheet_beside_it(tmp_path):
    """Map sheets often overlap, each with a collar of no data over its neighbour's heights."""
    whole, paths = ramp((30, 40)).heights, []
    for start, collar in (0, np.s_[:, -5:]), (15, np.s_[:, :5]):
        sheet = whole[::-1, start : start + 25].copy()
        sheet[collar] = -9999
        transform = (2, 0, 500_000 + 2 * start, 0, -2, 5_200_000)
        paths.append(geotiff(tmp_path / f"{start}.tif", sheet, transform=transform, nodata=-9999))
    assert same_bits(ew.read_heightmap(paths).heights, whole)
