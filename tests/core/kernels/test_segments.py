"""Indexed segments, beside a search of them all."""

import numpy as np

from earthworks.core.kernels.segments import find_nearest, index_segments, push_away, simplify
from support.kernels import against, near_and_far, scattered, wandering, xy


def line_and_places(origin):
    rng = np.random.default_rng(0)
    line, places = origin + wandering(rng, 25, turn=0.3), origin + scattered(rng, 300, 60)
    return line, places, index_segments(np.stack([xy(line[:-1]), xy(line[1:])], axis=1), 8.0)


@near_and_far
def test_the_nearest_segment_within_a_reach(origin):
    line, places, index = line_and_places(origin)
    distances, rows = against(places, line[:-1], line[1:])[2], find_nearest(index, xy(places), 11.0)
    np.testing.assert_array_equal(near := rows >= 0, distances.min(axis=1) < 11)
    np.testing.assert_allclose(distances[near, rows[near]], distances[near].min(axis=1), atol=1e-6)


@near_and_far
def test_only_places_that_are_near_are_pushed_off(origin):
    line, places, index = line_and_places(origin)
    x, y = push_away(index, xy(places), 2.0).T
    before, after = (against(it, line[:-1], line[1:])[2].min(axis=1) for it in (places, x + 1j * y))
    assert (before < 1).any()
    np.testing.assert_allclose(after, np.maximum(before, 2), atol=0.03)


def test_simplifying_keeps_corners_and_stays_within_what_is_allowed():
    at = np.arange(41.0)
    values = np.concatenate([np.abs(at - 13), np.sin(at / 5)])[:, None]
    keep = simplify(values, np.full_like(values, 0.05), np.array([41, 0, 41]))
    assert np.flatnonzero(keep[:41]).tolist() == [0, 13, 40]
    kept = np.flatnonzero(keep)
    assert np.abs(np.interp(np.arange(82), kept, values[kept, 0]) - values[:, 0]).max() <= 0.05
    assert len(kept) < 20
