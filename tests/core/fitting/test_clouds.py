"""Thinning a cloud, against a naive version; and finding the ground under roofs and crowns."""

from collections import defaultdict

import numpy as np
import pytest

from earthworks.core.fitting.clouds import find_ground, thin_cloud


@pytest.mark.parametrize("lowest", [False, True])
def test_a_cloud_is_thinned_to_the_finest_squares_that_fit(lowest):
    points = np.random.default_rng(0).uniform(-20, 20, (3000, 3))
    squares = defaultdict(list)
    for point in points:
        squares[point[0] // 4, point[1] // 4].append(point)
    expected = [
        min(own, key=lambda it: it[2]) if lowest else np.mean(own, axis=0)
        for own in squares.values()
    ]
    found = thin_cloud(np.array_split(points, 7), 0.25, 350, lowest=lowest)
    np.testing.assert_allclose(sorted(found.tolist()), sorted(map(list, expected)))


@pytest.mark.parametrize("slope", [0.0, 0.8])
def test_roofs_crowns_and_echoes_go_and_a_ridge_stays(slope):
    random = np.random.default_rng(1)
    x, y = random.uniform(0, 100, (2, 30_000))
    z = slope * y - 0.4 * np.abs(x - 30) + random.normal(0, 0.03, len(x))
    roof = (np.abs(x - 70) < 12) & (np.abs(y - 50) < 8)
    crown = (np.hypot(x - 20, y - 30) < 6) & (random.random(len(x)) < 0.9)
    echo = np.arange(len(x)) % 3000 == 0
    z = np.where(roof, z[roof].max() + 4, z + 12 * crown) - 25 * echo
    found, is_ground = find_ground(np.column_stack([x, y, z])), ~(roof | crown | echo)
    assert not found[~is_ground].any()
    assert found[is_ground].mean() > 0.98 and found[is_ground & (np.abs(x - 30) < 1)].mean() > 0.95
