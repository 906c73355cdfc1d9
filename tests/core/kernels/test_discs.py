"""The union of discs, against every disc at every sample."""

import numpy as np
import pytest

from earthworks.core.kernels.daylight import confine_bank, index_discs
from support.kernels import blocks_over, near_and_far, places_of, scattered, smoothstep, xy


@near_and_far
@pytest.mark.parametrize("count", [0, 1, 20])
def test_a_bank_is_made_as_much_as_the_strongest_disc_says(origin, count):
    rng = np.random.default_rng(count)
    centres, blocks = origin + scattered(rng, count, 60), blocks_over(origin, 60)
    radii, fades, weights = rng.uniform([0, 0.5, 0.2], [7, 6, 1.4], (count, 3)).T
    radii[1:2], weights = 0, weights.clip(0, 1)
    discs = index_discs(np.column_stack([xy(centres), radii, fades, weights]))
    corner = (radii + fades) * (1 + 1j)
    bounds = np.hstack([xy(centres - corner), xy(centres + corner)])
    np.testing.assert_allclose(discs.tree.boxes, bounds, rtol=0, atol=1e-8)

    before = rng.choice(np.float32([0, 2, 2.5, 30, np.inf]), places_of(blocks).shape)
    before[1], before[4] = 1, np.inf
    out = (np.abs(places_of(blocks)[..., None] - centres) - radii).clip(0)
    strongest = (weights * (1 - 1.001 * out / fades)).max(axis=-1, initial=0)
    expected, distances = np.where(before <= 2, 1, smoothstep(strongest)), before.copy()
    shares, reached = confine_bank(discs, blocks, distances, 2.0), before < np.inf
    np.testing.assert_allclose(shares[reached], expected[reached], atol=1e-5)
    assert np.array_equal(distances, np.where(expected > 0, before, np.inf))
