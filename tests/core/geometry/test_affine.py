"""Transforms are found again from float32 points, and islands from edges."""

import numpy as np
import pytest

from earthworks.core.geometry import affine, meshes


def stored(points):
    return points.astype(np.float32).astype(np.float64)


def ground(rng, count=5000):
    return stored(rng.uniform((0, 0, 90), (200, 150, 130), (count, 3)))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("worked", [0, 0.3])
def test_a_transform_is_found_though_some_points_were_moved_otherwise(seed, worked):
    rng = np.random.default_rng(seed)
    before, matrix = ground(rng), np.eye(4)
    matrix[:3] = rng.normal(size=(3, 4)) * (1, 1, 1, 100)
    by_hand = before[:, 0] < 200 * worked
    after = stored((before + np.outer(by_hand, (0, 0, 5))) @ matrix[:3, :3].T + matrix[:3, 3])
    found = affine.fit_transform(before, after)
    np.testing.assert_allclose(found, matrix, atol=1e-4)
    assert np.array_equal(affine.flag_explained(found, before, after), ~by_hand)


def test_sculpting_flattening_and_a_few_points_are_no_transform():
    rng = np.random.default_rng(0)
    before = ground(rng)
    assert affine.fit_transform(before, before + rng.random(before.shape)) is None
    assert affine.fit_transform(before, before * (1, 1, 0)) is None
    assert affine.fit_transform(before[:4], before[:4] * 2) is None


@pytest.mark.parametrize("seed", range(6))
def test_sculpting_a_mound_on_flat_ground_is_no_transform_but_stretching_it_is(seed):
    rng = np.random.default_rng(seed)
    before = ground(rng, 200) * (1, 1, 0)
    before[:12, 2] = stored(rng.uniform(1, 4, 12))
    for count in 1, 12, 40:
        after = before + np.outer(np.arange(200) < count, (0, 0, 2))
        assert np.array_equal(affine.fit_transform(before, stored(after)), np.eye(4))
    assert affine.fit_transform(before, before * (1, 1, 2))[2, 2] == pytest.approx(2)


def test_a_plane_takes_its_normal_along_unless_a_guess_knows_better():
    before = ground(np.random.default_rng(0)) * (1, 1, 0)
    on_its_side = np.array([(2, 0, 0, 0), (0, 0, -2, 0), (0, 2, 0, 0), (0, 0, 0, 1.0)])
    mirrored, taller = np.diag([-1, 1, 1, 1.0]), np.diag([2, 2, 7, 1.0])
    for matrix, guesses in (on_its_side, []), (mirrored, []), (taller, [mirrored, taller]):
        found = affine.fit_transform(before, before @ matrix[:3, :3].T, guesses)
        np.testing.assert_allclose(found, matrix, atol=1e-9)


def test_islands_of_shuffled_chains():
    rng = np.random.default_rng(0)
    chains = rng.permutation(3000).reshape(6, -1)
    edges = rng.permutation(np.stack([chains[:, :-1], chains[:, 1:]], axis=-1).reshape(-1, 2))
    assert (meshes.label_islands(3000, edges)[chains] == chains.min(axis=1, keepdims=True)).all()
