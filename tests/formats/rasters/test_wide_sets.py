"""Tiles in degrees join in the order of the globe, however far round it they go."""

import numpy as np
import pyproj
import pytest

import earthworks as ew
from support.files import geotiff


def height(longitude, latitude):
    return 1000 + 300 * np.sin(np.radians(longitude - 40)) + 3 * latitude


def tile(path, west, east, cell, north=20):
    x, y = np.arange(west + cell / 2, east, cell), north - (np.arange(40) + 0.5) * cell
    heights = height(x, y[:, None]).astype("f")
    geotiff(path, heights, crs=4326, transform=(cell, 0, west, 0, -cell, north))


def assert_whole(folder, west, east):
    field = ew.read_heightmap(folder)
    rows, cols = field.heights.shape
    x, y = field.map_position.at(np.arange(cols), np.arange(rows)[:, None])
    assert (x.min(), x.max()) == pytest.approx((west, east), abs=0.3)
    np.testing.assert_allclose(field.heights[2:-2], height(x, y)[2:-2], atol=1.0)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("tiles", "west", "east"),
    [
        ([(-180, 0, 0.5), (0, 180, 0.5)], -180, 180),
        ([(x, x + 90, 0.5) for x in range(-180, 180, 90)], -180, 180),
        ([(x, x + 120, 0.5) for x in range(0, 360, 120)], 0, 360),
        ([(-180, 180, 0.5), (100, 110, 0.25)], -180, 180),
        ([(-180, 180, 0.5), (200, 210, 0.25)], -180, 180),
        ([(170, 180, 0.5), (-180, -170, 0.5)], 170, 190),
    ],
)
def test_no_tile_is_cut_or_put_on_another_turn(tmp_path, tiles, west, east, order):
    for number, each in enumerate(tiles[::order]):
        tile(tmp_path / f"{'abcd'[number]}.tif", *each)
    assert_whole(tmp_path, west, east)


@pytest.mark.parametrize("cell", [5000.0, 40000.0], ids=["finer", "coarser"])
def test_a_projected_tile_joins_one_in_degrees_across_180(tmp_path, cell):
    tile(tmp_path / "a.tif", 177, 183, 0.1, north=12)
    to_degrees = pyproj.Transformer.from_crs(32660, 4326, always_xy=True).transform
    steps = (np.arange(int(200_000 / cell)) + 0.5) * cell
    heights = height(*to_degrees(*np.meshgrid(730_000 + steps, 1_200_000 - steps))).astype("f")
    geotiff(tmp_path / "b.tif", heights, crs=32660, transform=(cell, 0, 730_000, 0, -cell, 1.2e6))
    field = ew.read_heightmap(tmp_path)
    rows, cols = field.heights.shape
    x, y = np.broadcast_arrays(*field.map_position.at(np.arange(cols), np.arange(rows)[:, None]))
    x, y = to_degrees(x, y) if cell < 10_000 else (x, y)
    known = ~np.isnan(field.heights)
    assert known.mean() > 0.9
    np.testing.assert_allclose(field.heights[known], height(x, y)[known], atol=1.0)
