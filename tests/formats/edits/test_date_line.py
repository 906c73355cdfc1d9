"""Longitudes that differ by 360° are one place."""

import numpy as np
import pytest

import earthworks as ew
from support.files import feature, geojson, geotiff


@pytest.mark.parametrize(
    ("west", "longitudes"),
    [(179.98, (179.9905, -179.9895)), (-180.02, (179.9905, -179.9895)), (350, (-9.9895, -9.9695))],
)
def test_a_line_lands_on_a_grid_whose_longitudes_run_past_180(tmp_path, west, longitudes):
    transform = (0.001, 0, west, 0, -0.001, 10.04)
    dem = geotiff(tmp_path / "dem.tif", np.zeros((40, 40), "f"), crs=4326, transform=transform)
    ground = ew.read_heightmap(dem)
    line = feature("LineString", [(longitude, 10.0205) for longitude in longitudes])
    (road,) = ew.read_edits(geojson(tmp_path / "road.geojson", line), ground, width=8.0)
    places = (road.points[:, :2] - ground.origin) / ground.cell_size
    np.testing.assert_allclose(places, [(10, 20), (30, 20)], atol=1e-3)
