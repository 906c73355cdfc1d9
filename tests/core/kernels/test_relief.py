"""The kernels that give new ground its samples, against their formulas in float64."""

import numpy as np
import pytest

from earthworks.core.kernels.landscape import add_spline, finish_ground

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
