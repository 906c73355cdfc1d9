"""Noise and gullies, judged by differences, spectra and their bits."""

import hashlib

import numpy as np
import pytest

from earthworks.core.kernels.gullies import make_gullies
from earthworks.core.kernels.noise import Swells, add_noise, quantise_places
from earthworks.core.kernels.valleys import grow_valleys, widen_valleys

Y, X = np.indices((256, 256)) - 100.0
USUAL = {"size": 40.0, "cell_size": 1.0, "seed": 1}


def smooth_noise(x, y, size, seed):
    noise = np.zeros(len(x), np.float32)
    add_noise(quantise_places(x, y, size), 1.0, seed, 1.0, noise)
    return noise


def digest(*arrays):
    return hashlib.sha256(b"".join(each.tobytes() for each in arrays)).hexdigest()[:12]


def test_noise_is_smooth_even_where_its_lattice_comes_round_again():
    x = np.arange(60_000) / 2
    noise = smooth_noise(x, 0.7 * x, 50.0, 3)
    assert noise.std() > 0.15 and np.abs(noise).max() <= 1
    assert np.abs(np.diff(noise, 2)).max() < 0.003


@pytest.mark.parametrize("degrees", [0, 30, 45, 90, 200])
def test_gullies_run_downhill(degrees):
    east, north = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    dy, dx = np.gradient(make_gullies(X, Y, (east, north), **USUAL, octaves=1))
    assert (dx * north - dy * east).std() > 1.7 * (dx * east + dy * north).std()


def test_depth_follows_the_slope_and_level_ground_is_left_alone():
    steep = make_gullies(X, Y, (0.8, 0), **USUAL)
    np.testing.assert_allclose(make_gullies(X, Y, (0.4, 0), **USUAL), steep / 2, atol=1e-3)
    assert 0.6 < np.abs(steep).max() / (0.3 * 40 * 0.8) <= 1
    assert abs(steep.mean()) < steep.std() / 10
    assert not make_gullies(X, Y, (0, 0), **USUAL).any()
    assert not make_gullies(X, Y, (1, 0), **USUAL, strength=0).any()


def test_there_is_no_step_however_closely_one_looks():
    x = np.arange(40_000) / 100
    heights = make_gullies(x, 0.3 * x, (0.2, 1), **USUAL)
    assert np.abs(np.diff(heights)).max() < 0.27 * np.abs(np.diff(heights[::4])).max()


def test_what_is_finer_than_the_cells_fades_out():
    depths = [
        make_gullies(X, Y, (1, 0), size=40, cell_size=cell, seed=1).std() for cell in (8, 11.5, 13)
    ]
    assert depths[0] > 2 * depths[1] > depths[2] == 0


def test_seeds_and_places_have_nothing_in_common():
    one = make_gullies(X, Y, (1, 0), size=8, cell_size=1, seed=1).ravel()
    for x, seed in (X, 2), (X + 4096, 1), (X + 1e9, 1):
        other = make_gullies(x, Y, (1, 0), size=8, cell_size=1, seed=seed).ravel()
        assert abs(np.corrcoef(one, other)[0, 1]) < 0.1


def test_a_place_gets_the_same_bits_in_any_company():
    whole = make_gullies(X, Y, (X / 99, Y / 99), **USUAL)
    for part in np.s_[3:70:3, 101:], np.s_[200, 7], np.s_[:0]:
        x, y = X[part], Y[part]
        assert np.array_equal(make_gullies(x, y, (x / 99, y / 99), **USUAL), whole[part])


def test_swells_get_the_same_bits_in_any_company():
    swells, x, y = Swells(300.0, 1.0, 4, 0.8), X.ravel(), Y.ravel()
    for noise in swells.make_heights, swells.swirl:
        whole = noise(x, y)
        for part in np.s_[5:900:7], np.s_[333:334], np.s_[:0]:
            assert np.array_equal(noise(x[part], y[part]), whole[:, part])


def test_arrays_may_be_read_only_and_are_left_as_they_were():
    given = [X.copy(), Y.copy(), *(np.float32(each / 99) for each in (X, Y, X + Y))]
    x, y, east, north, strength = given
    before, heights = digest(*given), make_gullies(x, y, (east, north), **USUAL, strength=strength)
    wide = widen_valleys(east, 2)
    assert digest(*given) == before
    for each in given:
        each.flags.writeable = False
    assert np.array_equal(make_gullies(x, y, (east, north), **USUAL, strength=strength), heights)
    assert np.array_equal(widen_valleys(east, 2), wide)


def test_a_grid_that_does_not_double_the_one_before_is_refused():
    away = [np.ones((3, 3), np.float32), np.ones((5, 4), np.float32)]
    with pytest.raises(AssertionError, match="doubled"):
        grow_valleys(away, [(each, each) for each in away], (0, 0), 1)


# Users keep seeds, so these digests, which are those of version 1.0, must not change.


def test_every_platform_gets_the_same_bits():
    arrays = make_gullies(X, Y, (X / 99, Y / 99), **USUAL), smooth_noise(X[0], Y[:, 0], 9.0, 1)
    assert digest(*arrays) == "382b9f6664a2"


def test_swells_keep_their_shapes():
    swells, places = Swells(300.0, 1.0, 4, 0.8), (7 * X.ravel(), 5 * Y.ravel())
    assert digest(swells.make_heights(*places), swells.swirl(*places)) == "f386d4d94a7b"


def test_branching_valleys_keep_their_shapes():
    grids = (np.indices((5 * 2**level + 1, 7 * 2**level + 1)) / 2**level for level in range(6))
    away = [np.float32(np.maximum(3 - abs(y - 2.25) - abs(x - 3.5) / 2, 0)) for y, x in grids]
    heights = grow_valleys(away, [(each / 8 + 0.25, each + 3) for each in away], (-3, 2), 1)
    assert digest(heights, widen_valleys(heights, 2.4)) == "18acdb8437c3"
