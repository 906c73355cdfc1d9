"""The kernels of generated ground, against naive versions."""

import numpy as np
import pytest

from earthworks.core.kernels.landscape import (
    add_spline,
    find_descents,
    finish_ground,
    sort_downstream,
    sum_to_outlets,
)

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


F = np.float32


def basis(places, count):
    """(places, count): the weight of each node in a cubic B-spline."""
    away = np.abs(places[:, None] - np.arange(count))
    return ((2 - away).clip(0) ** 3 - 4 * (1 - away).clip(0) ** 3) / 6


@pytest.mark.parametrize("spacing", [0.07, 1.0, 2.3])
def test_a_spline_is_the_sum_of_its_nodes_bells(spacing):
    rng = np.random.default_rng(0)
    nodes, before = rng.random((20, 95), F), rng.random((5, 37), F)
    rows, cols = 3.0 + spacing * np.arange(5), 6.9 + spacing * np.arange(37)
    read, sums = nodes[2 : int(rows[-1]) + 3, 5 : int(cols[-1]) + 3], before.copy()
    add_spline(read, cols, rows, F(2), np.empty((len(read), 37), F), sums)
    expected = before + 2 * basis(rows, 20) @ nodes @ basis(cols, 95).T
    np.testing.assert_allclose(sums, expected, atol=2e-6)


def test_ground_under_a_floor_is_pressed_flat_and_has_fewer_bumps():
    values = np.random.default_rng(0).random((5, 83), F)
    heights, rivers, steepness, bumps = *values[:3], values[3:]
    above = heights - rivers.astype(float) - 0.1
    apart = np.hypot(above, 0.1 * 0.1**0.5)
    bumpy = bumps.sum(axis=0) * steepness * 0.5 * (0.6 + 0.4 * above / apart)
    expected = heights + 0.45 * (apart - above) + bumpy
    finish_ground(rivers, F(0.1), bumps, steepness, F(0.5), heights)
    np.testing.assert_allclose(heights, expected, atol=1e-6)
