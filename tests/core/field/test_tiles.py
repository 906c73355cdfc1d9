"""Cutting a grid into tiles, at one level of detail or several."""

import numpy as np
import pytest

from earthworks.core.field.grid import Window
from earthworks.core.field.tiling import MOST_TILES, Node, Tiling, batch_windows


@pytest.mark.parametrize("shape", [(2, 2), (1025, 1025), (4097, 4097), (3, 70_000), (4400, 4400)])
@pytest.mark.parametrize("small", [False, True])
def test_the_count_of_tiles_is_bounded(shape, small):
    assert 1 <= Tiling.full(shape, small=small).count(0) <= MOST_TILES


@pytest.mark.parametrize("seed", range(40))
def test_levels_cover_the_grid_once_and_every_step_between_them_can_be_stitched(seed):
    rng = np.random.default_rng(seed)
    shape, most = tuple(rng.integers(200, 3000, 2).tolist()), int(rng.integers(34, 257))
    tiling, (row, col) = Tiling(shape, 16), (int(rng.integers(size - 2)) for size in shape)
    nodes = tiling.refine([Window(row, row + 2, col, col + 2)], most)
    assert len(nodes) <= most
    levels = np.full([-(-(size - 1) // 16) for size in shape], -1)
    for level, row_start, col_start in nodes:
        block = levels[
            row_start << level : row_start + 1 << level, col_start << level : col_start + 1 << level
        ]
        assert (block == -1).all()
        block[:] = level
    assert levels.min() >= 0
    assert max(np.abs(np.diff(levels, axis=axis)).max() for axis in (0, 1)) <= 4
    assert most < 80 or Node(0, row // 16, col // 16) in nodes


def test_the_quarters_of_a_square_are_one_batch():
    quarters = [Window(row, row + 200, col, col + 200) for row in (0, 200) for col in (0, 200)]
    assert batch_windows(dict(enumerate(quarters))) == [(Window(0, 400, 0, 400), [0, 1, 2, 3])]


def test_batches_cover_a_diagonal_without_its_bounds():
    windows = [Window(at, at + 40, at, at + 40) for at in range(0, 2000, 20)]
    covered = np.zeros((2020, 2020), dtype=bool)
    for batch, keys in (batches := batch_windows(dict(enumerate(windows)))):
        covered[batch.slices] = True
        assert all(batch.holds(windows[key]) for key in keys)
    # Neighbours overlap, yet each is painted once.
    assert sorted(key for _, keys in batches for key in keys) == list(range(len(windows)))
    assert all(covered[window.slices].all() for window in windows)
    assert len(batches) < 20
    assert covered.mean() < 0.25
