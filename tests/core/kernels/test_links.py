"""Links across a gap, against every pair of sections and every link at every sample."""

import numpy as np
import pytest

from earthworks.core.arrays import to_directions
from earthworks.core.kernels.links import find_links, index_links, share_links
from support.kernels import (
    against,
    blocks_over,
    near_and_far,
    places_of,
    scattered,
    smoothstep,
    xy,
)


def sections(starts, outs, shares=1.0):
    return np.column_stack(np.broadcast_arrays(*xy(starts).T, *xy(outs).T, 0, 0, shares))


@near_and_far
@pytest.mark.parametrize(("gap", "weight"), [(5, 1), (10, 0.5), (13, None), (-2, None)])
def test_parallel_sides_are_linked_straight_across(origin, gap, weight):
    side = origin + np.arange(-20.0, 21)
    links = find_links(sections(side[18:23], 1j), sections(side + 1j * gap, -1j), (8.0, 12.0), 1.0)
    expected = [(it.real, it.imag, 0, gap, weight, 1) for it in side[18:23] if weight]
    np.testing.assert_allclose(links, np.reshape(expected, (-1, 6)), rtol=0, atol=1e-8)


@near_and_far
@pytest.mark.parametrize("counts", [(0, 5), (5, 0), (70, 90)])
def test_a_link_goes_to_the_mean_of_the_sections_that_face_it(origin, counts):
    rng = np.random.default_rng(0)
    ours, theirs = (
        origin + np.sort(rng.uniform(0, 90, count)) + scattered(rng, count, 8) for count in counts
    )
    out, back = (to_directions(rng.uniform(0, 7, count)) for count in counts)
    own_shares, shares = (rng.uniform(0.1, 1, count) for count in counts)
    across = theirs - ours[:, None]
    ahead, facing = (across / out[:, None]).real, np.cos(np.angle(-back / out[:, None]))
    gaps = np.abs(across) ** 2 / ahead.clip(1)
    weights = np.interp(gaps, [4, 12], [1, 0]) * np.interp(ahead, [-2, -1], [0, 1])
    weights *= np.interp(facing, [0.42, 0.7], [0, 1])
    says = weights * shares / (1 + gaps) ** 16
    means, best = (says * across).sum(axis=1) / says.sum(axis=1), weights.max(axis=1, initial=0)
    expected = np.column_stack([xy(ours), xy(means), smoothstep(best), own_shares])[best > 0]
    found = find_links(sections(ours, out, own_shares), sections(theirs, back, shares), (4, 12), 2)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-8)


@near_and_far
@pytest.mark.parametrize("count", [0, 1, 20])
def test_a_ramp_fades_out_from_its_links(origin, count):
    rng, step, near, far = np.random.default_rng(count), 1.5, 5.0, 8.0
    starts, across = origin + scattered(rng, count, 50), scattered(rng, count, 16)
    (weights, shares), across[1:2] = rng.uniform(0.02, 1, (2, count)), 0
    blocks = blocks_over(origin, 60)
    distances = rng.choice(np.float32([0, 1, 4, 20, np.inf]), places_of(blocks).shape)
    away = against(places_of(blocks), starts, starts + across + 1e-8)[2]
    out, presence = (away - 0.55 * step - 0.05 * np.abs(across)).clip(0), smoothstep(4 * weights)
    nears = presence * (1 - out / distances[..., None].clip(1e-20, 0.999 * near))
    fars = presence * (1 - 1.001 * out / far).clip(0)
    says = shares * weights * fars / (6 + (away / step) ** 2) ** 3
    mean = np.nan_to_num(1.2 * (says @ weights) / says.sum(axis=-1)).clip(0, 1)
    links = index_links(np.column_stack([xy(starts), xy(across), weights, shares]), step)
    expected = [mean * each.max(axis=-1, initial=0) for each in (nears, fars)]
    found = share_links(links, blocks, distances, near, far)
    np.testing.assert_allclose(found, expected, atol=1e-4)
