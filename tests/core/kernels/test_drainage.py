"""The drainage kernels, against walking down from each sample in turn."""

import numpy as np
import pytest

from earthworks.core.kernels.landscape import find_descents, sort_downstream, sum_to_outlets

STEPS = (0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_drains_down_the_first_of_its_steepest_falls(seed):
    rng = np.random.default_rng(seed)
    # So few values make ties, and level ground.
    heights = rng.integers(0, 4, (7, 9)).astype(np.float32)
    leanings, onward = rng.integers(1, 3, (8, 63)).astype(np.float32), np.empty(63, np.int64)
    find_descents(heights, leanings, onward)
    for own, (row, col) in enumerate(np.ndindex(7, 9)):
        falls = {own: 0}
        for (north, east), leaning in zip(STEPS, leanings[:, own], strict=True):
            if row + north in range(7) and col + east in range(9):
                drop = heights[row, col] - heights[row + north, col + east]
                falls[own + 9 * north + east] = drop * leaning / np.hypot(north, east)
        assert onward[own] == max(falls, key=falls.get)


@pytest.mark.parametrize("seed", range(3))
def test_catchments_and_sums_follow_the_streams(seed):
    rng = np.random.default_rng(seed)
    uphill, onward = rng.permutation(60), np.empty(60, np.int64)
    onward[uphill] = uphill[(np.arange(60) - rng.integers(0, 9, 60)).clip(0)]
    values = rng.integers(0, 99, 60).astype(float)
    counts, sums = np.zeros(60), np.zeros(60)
    for start in range(60):
        path = [start]
        while onward[path[-1]] != path[-1]:
            path.append(onward[path[-1]])
        counts[path] += 1
        sums[start] = values[path].sum()
    order, catchments = np.empty_like(onward), np.ones(60)
    sort_downstream(onward, np.zeros_like(onward), order, catchments)
    sum_to_outlets(onward, order, values)
    assert np.array_equal(catchments, counts) and np.array_equal(values, sums)
