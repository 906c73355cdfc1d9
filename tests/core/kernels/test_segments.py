"""Segments in bins, beside a search of them all."""

import numpy as np

from earthworks.core.kernels.segments import bin_segments, find_nearest, push_off, thin_out
from support.kernels import against, near_and_far, scattered, wandering, xy


def line_and_places(origin):
    rng = np.random.default_rng(0)
    line, places = origin + wandering(rng, 25, turn=0.3), origin + scattered(rng, 300, 60)
    return line, places, bin_segments(np.stack([xy(line[:-1]), xy(line[1:])], axis=1), 8.0)


@near_and_far
def test_the_nearest_segment_within_a_reach(origin):
    line, places, bins = line_and_places(origin)
    distances, rows = against(places, line[:-1], line[1:])[2], find_nearest(bins, xy(places), 11.0)
    np.testing.assert_array_equal(near := rows >= 0, distances.min(axis=1) < 11)
    np.testing.assert_allclose(distances[near, rows[near]], distances[near].min(axis=1), atol=1e-6)


@near_and_far
def test_only_places_that_are_near_are_pushed_off(origin):
    line, places, bins = line_and_places(origin)
    push_off(bins, x := places.real.copy(), y := places.imag.copy(), 2.0)
    before, after = (against(it, line[:-1], line[1:])[2].min(axis=1) for it in (places, x + 1j * y))
    assert (before < 1).any()
    np.testing.assert_allclose(after, np.maximum(before, 2), atol=0.03)


def test_thinning_keeps_corners_and_stays_within_what_is_allowed():
    at = np.arange(41.0)
    values = np.concatenate([np.abs(at - 13), np.sin(at / 5)])[:, None]
    keep = np.zeros(82, bool)
    thin_out(values, np.full_like(values, 0.05), np.array([41, 82], np.int64), keep)
    assert np.flatnonzero(keep[:41]).tolist() == [0, 13, 40]
    kept = np.flatnonzero(keep)
    assert np.abs(np.interp(np.arange(82), kept, values[kept, 0]) - values[:, 0]).max() <= 0.05
    assert len(kept) < 20
