"""Filling voids and resampling, against surfaces with a closed form."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.field.grid import Grid
from earthworks.core.field.resampling import Resampled, move_position, stretch_grid
from earthworks.core.fitting.voids import fill_voids
from support import ground_from, hills, positions, same_bits
from support.files import geotiff, ramp, with_void


@pytest.mark.parametrize("cell", [(1.0, 1.0), (0.5, 1.5)])
def test_a_void_in_a_saddle_is_filled_with_the_saddle(cell):
    x, y = positions(hills((101, 101), cell))
    saddle = ew.Heightfield(((x - 50) ** 2 - (y - 40) ** 2) / 100, cell)
    heights = saddle.heights.copy()
    heights[20:70, 30:85] = np.nan
    result = fill_voids(ew.Heightfield(heights, cell)).heights
    assert np.abs(result - saddle.heights).max() < 1e-3
    assert same_bits(result[:20], heights[:20])


def resampled(field, grid):
    position = move_position(field.map_position, field.grid, grid)
    heights = Resampled(field, grid).read(grid.whole)
    return ew.Heightfield(heights, grid.cell_size, grid.origin, map_position=position)


def test_a_fill_on_the_border_has_no_pit_or_peak():
    heights = hills().heights.copy()
    heights[np.random.default_rng(3).random(heights.shape) < 0.5] = np.nan
    heights[:, :60] = np.nan
    result = fill_voids(ew.Heightfield(heights, (1.0, 3.0))).heights
    assert np.nanmin(heights) <= result.min() <= result.max() <= np.nanmax(heights)


def test_nothing_cannot_be_filled():
    with pytest.raises(ew.EarthworksError, match="No sample has a height"):
        fill_voids(ew.Heightfield(np.full((3, 3), np.nan)))


@pytest.mark.parametrize("shape", [(88, 101), (29, 33), (7, 9)])
def test_a_plane_stays_that_plane(shape):
    result = resampled(ramp(), stretch_grid(ramp().grid, shape))
    assert np.allclose(result.heights, ramp(shape, result.cell_size).heights, atol=1e-4)


def test_refining_a_cliff_does_not_ring():
    cliff = ground_from(lambda x, y: 10.0 * (x > 10), 20, 1.0)
    fine = resampled(cliff, stretch_grid(cliff.grid, (81, 81))).heights
    assert (np.diff(fine, axis=1) >= 0).all()
    assert same_bits(fine[::4, ::4], cliff.heights)


def test_coarsening_does_not_alias():
    ridges = ground_from(lambda x, y: np.cos(np.pi * x), 64, 1.0)
    assert np.abs(resampled(ridges, Grid((15, 15), (4.0, 4.0), (4.0, 4.0))).heights).max() < 1e-6


def test_a_void_does_not_spread_when_refined():
    fine = resampled(with_void(ramp()), stretch_grid(ramp().grid, (59, 79)))
    assert np.isnan(fine.heights).sum() == 13 * 21


def test_a_cropped_and_downsampled_part_keeps_its_place(tmp_path):
    path = geotiff(tmp_path / "dem.tif", ramp((60, 80), (2.0, 2.0)).heights[::-1])
    part = ew.read_heightmap(path, crop=(20, 40, 100, 80), downsample=2)
    assert part.grid == Grid((11, 21), (4.0, 4.0), (20.0, 40.0))
    assert part.heights[0, 0] == pytest.approx(100 + 0.25 * 20 + 0.5 * 40)
    assert part.map_position.at(1, 1) == (500_001 + 24, 5_200_000 - 119 + 44)
