"""Banks, against the heights that their slopes and blends should have, in float64."""

import numpy as np
import pytest

from earthworks.core.kernels.banks import EMPTY, Bank, Cover, shape_bank, sum_changes
from support.kernels import smoothstep

F, COUNT = np.float32, 403
RNG = np.random.default_rng(0)
DISTANCE, WORN, ROOM = F(RNG.uniform(0, 14, (3, COUNT)))
GROUND, HEIGHT = F(RNG.normal(20, 5, (2, COUNT)))
DISTANCE[::7], DISTANCE[1::19], ROOM[::5], ROOM[2::9] = 0, np.inf, 0, np.inf
GROUND[3::23], GROUND[4::29] = np.nan, HEIGHT[4::29]
WORN = np.where((DISTANCE > 0) & (np.inf > DISTANCE), WORN, DISTANCE)
COVER = Cover(DISTANCE, HEIGHT)
BLEND, SLOPES = Bank(width=10.0), Bank(cut=1.0, fill=0.5)
blends_and_slopes = pytest.mark.parametrize("bank", [BLEND, SLOPES], ids=["blend", "slopes"])


def blended(part, height=HEIGHT):
    return height * (1 - part) + GROUND.astype(float) * part


def sloped(run, height=HEIGHT):
    return GROUND.astype(float).clip(height - 0.5 * run, height + run)


def plain(bank, height=HEIGHT, distance=DISTANCE):
    return sloped(distance, height) if bank.cut else blended((distance / 10).clip(0, 1), height)


def check(bank, heights, weights=None, cover=COVER, room=EMPTY, berth=0.0, lift=0.0):
    after, weight = shape_bank(bank, cover, GROUND, room, berth, lift)
    known = ~np.isnan(GROUND)
    np.testing.assert_allclose(after, np.where(known, heights, np.nan), atol=2e-5)
    assert np.array_equal(after[np.inf == DISTANCE], GROUND[np.inf == DISTANCE], equal_nan=True)
    if weights is not None:
        np.testing.assert_allclose(weight[known], weights[known], atol=1e-5)


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("width", [0.0, 10.0])
def test_a_blend_goes_by_the_distance(smooth, width):
    part = np.nan_to_num(DISTANCE / F(width)).clip(0, 1)
    part = smoothstep(part) if smooth else part
    check(Bank(width=width, smooth=smooth), blended(part), 1 - part)


@pytest.mark.parametrize("limit", [np.inf, 8.0])
def test_slopes_keep_the_ground_between_them_and_fade_at_their_limit(limit):
    made = 1 - smoothstep(np.nan_to_num(4 * DISTANCE / limit - 3))
    change = sloped(DISTANCE) - GROUND
    weights = made * ((change != 0) | (DISTANCE == 0))
    check(SLOPES._replace(limit=limit), GROUND + made * change, weights)


def test_a_rounded_slope_has_a_parabola_at_each_end():
    run = np.where(DISTANCE < 4, DISTANCE**2 / 8, DISTANCE - 2).astype(float)
    slope = np.where(GROUND > HEIGHT, 1, -0.5)
    needed, half = (GROUND - HEIGHT) / slope, np.minimum(run, 2)
    curve = needed - (needed + half - run) ** 2 / (4 * half)
    made = np.where(np.abs(run - needed) < half, curve, np.minimum(run, needed))
    check(SLOPES._replace(rounding=4.0), HEIGHT + slope * made)


@blends_and_slopes
def test_a_profile_reshapes_the_way_from_footprint_to_ground(bank):
    profile = F([0, 0.6, 0.5, 1.2, 1])
    part = np.nan_to_num((plain(bank) - HEIGHT) / (GROUND - HEIGHT))
    check(bank._replace(profile=profile), blended(np.interp(4 * part, range(5), profile)))


@blends_and_slopes
@pytest.mark.parametrize(("cut", "fill"), [(3.0, 0.0), (0.0, 2.0), (3.0, 2.0)])
def test_a_bank_starts_from_the_top_of_its_wall(bank, cut, fill):
    start = HEIGHT + (GROUND - HEIGHT).clip(-fill, cut) * (DISTANCE > 0)
    check(bank._replace(cut_wall=cut, fill_wall=fill), plain(bank, start))


@blends_and_slopes
def test_modes_lift_and_the_covers_own_values(bank):
    check(bank._replace(cuts=False), np.maximum(plain(bank), GROUND))
    check(bank._replace(fills=False), np.minimum(plain(bank), GROUND))
    check(bank, plain(bank, HEIGHT + 2), lift=2.0)
    check(bank, plain(bank, distance=WORN), cover=COVER._replace(worn=WORN))
    share = F(np.arange(COUNT) % 5 / 4)
    check(bank, plain(bank, HEIGHT + share * GROUND), cover=COVER._replace(kept=share))
    weights = share * shape_bank(bank, COVER, GROUND, EMPTY, 0.0)[1]
    check(bank, GROUND + share * (plain(bank) - GROUND), weights, COVER._replace(strength=share))


def test_a_blend_is_shortened_to_end_at_a_protected_footprint():
    free = (ROOM / (10 - DISTANCE.astype(float))).clip(0, 1)
    width = DISTANCE + (10 - DISTANCE) * (free + free**2 - free**3)
    part = np.where(DISTANCE < 10, np.nan_to_num(DISTANCE / width), 1)
    check(BLEND, blended(part), 1 - part, room=ROOM, berth=10.0)


def test_slopes_change_no_more_than_can_be_undone_before_a_protected_footprint():
    change = sloped(DISTANCE) - GROUND
    steepest = np.maximum(np.abs(GROUND - HEIGHT) / (DISTANCE + ROOM), 1.5)
    most = np.maximum(ROOM * steepest, np.abs(change) * ROOM / 6)
    most = np.where((DISTANCE > 0) & (ROOM < 6), most, np.inf)
    check(SLOPES, GROUND + change.clip(-most, most), room=ROOM, berth=6.0)


@blends_and_slopes
def test_no_samples_give_no_heights(bank):
    assert np.shape(shape_bank(bank, Cover(EMPTY, EMPTY), EMPTY, EMPTY, 1.0)) == (2, 0)


@pytest.mark.parametrize("count", [0, 1, 256, COUNT])
def test_changes_are_summed_apart_from_voids(count):
    before, after, areas = GROUND[:count], HEIGHT[:count], F(1 + np.arange(count) % 3)
    change = np.nan_to_num(after.astype(float) - before)
    expected = (-change).clip(0) @ areas, change.clip(0) @ areas, (change != 0) @ areas
    assert sum_changes(before, after, areas) == pytest.approx(expected)
