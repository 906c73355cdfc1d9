"""The pull of an outline, against adding up 1 / distance³ at many points along it."""

import numpy as np
import pytest

from earthworks.core.kernels.interior import measure_pull
from support.kernels import (
    against,
    blocks_at,
    blocks_over,
    edges_from,
    near_and_far,
    places_of,
    points_of,
    scattered,
)

SIZE, RADIUS = 40.0, 7.0


@near_and_far
@pytest.mark.parametrize("far", [False, True], ids=["near part", "far part"])
def test_each_edge_pulls_by_its_integral_and_goes_over_from_near_to_far(origin, far):
    rng = np.random.default_rng(0)
    ring, z = origin + scattered(rng, 6, SIZE), rng.uniform(1, 9, 6)
    ring[3] = ring[2] + 1e-3
    ring, z, blocks = np.append(ring, ring[0]), np.append(z, z[0]), blocks_over(origin, 45, (9, 35))
    places = places_of(blocks)
    distances = against(places, ring[:-1], ring[1:])[2]
    out = (distances / RADIUS).clip(0, 1) ** 2
    shares = 6 * out**5 - 15 * out**4 + 10 * out**3
    nodes, spans = np.polynomial.legendre.leggauss(300)
    parts, spans = (nodes[:, None] + 1) / 2, spans[:, None] / 2
    apart = np.abs(places[..., None, None] - ring[:-1] - parts * np.diff(ring))
    pulls = np.abs(np.diff(ring)) * spans * SIZE**2 / apart**3
    pulls *= (shares if far else 1 - shares)[..., None, :]
    expected = pulls.sum(axis=(2, 3)), (pulls * (z[:-1] + parts * np.diff(z))).sum(axis=(2, 3))

    edges = edges_from(points_of(ring, z), filled=True)
    found = np.array(measure_pull(edges, blocks, SIZE, RADIUS, far=far))
    clear = distances.min(axis=-1) > 0.5  # nearer than that, the sum is too coarse
    np.testing.assert_allclose(found[:, clear], np.array(expected)[:, clear], rtol=1e-4, atol=1e-3)


@near_and_far
@pytest.mark.parametrize("out", [0, 1e-7, 1e-4])
def test_on_the_outline_the_mean_is_its_own_height(origin, out):
    ring = points_of(origin + np.array([0, 40, 40j, 0]), [0, 8, 3, 0])
    blocks = blocks_at(origin + np.array([0, 10, 35, 40]) + 1j * out)
    weights, sums = measure_pull(edges_from(ring, filled=True), blocks, SIZE, RADIUS, far=False)
    inner = slice(1, 3) if out == 0 else slice(4)  # on a corner itself, a sample is not inside
    np.testing.assert_allclose((sums / weights)[0, inner], [0, 2, 7, 8][inner], atol=1e-3)
