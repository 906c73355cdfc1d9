"""Where a line of sight meets the ground."""

import numpy as np
import pytest

from earthworks.core.field.ground import cast_ray
from support import ground_from

#: Two ridges, 10 m high with sides of 45°, at x = 30 and x = 70.
RIDGES = ground_from(lambda x, y: np.maximum(10 - np.abs(np.abs(x - 50) - 20), 0), 100, 1.0)


def hit(origin, direction):
    ray = np.array([origin, direction], dtype=float)
    return cast_ray(*ray, RIDGES.height_at, RIDGES.grid.bounds, (0.0, 10.0))


@pytest.mark.parametrize(
    ("origin", "direction", "expected"),
    [
        ((-50, 50, 4), (1, 0, 0), (24, 50, 4)),
        ((150, 50, 4), (-1, 0, 0), (76, 50, 4)),
        ((50, 50, 4), (1, 0, 0), (64, 50, 4)),
        ((33, 50, 99), (0, 0, -1), (33, 50, 7)),
    ],
)
def test_a_ray_stops_at_the_nearest_slope_ahead(origin, direction, expected):
    assert hit(origin, direction) == pytest.approx(expected, abs=1e-3)


def test_a_ray_over_the_ridges_or_along_the_valley_meets_nothing():
    assert hit((-50, 50, 11), (1, 0, 0)) is None
    assert hit((50, -50, 4), (0, 1, 0)) is None
