"""The table of edges and the search in it, against Shapely and against measuring every edge."""

import numpy as np
import pytest
import shapely

from earthworks.core.kernels.edges import TICK, find_edges, make_search
from support.kernels import against, edges_from, near_and_far, points_of, scattered, wandering, xy


@near_and_far
@pytest.mark.parametrize("closed", [False, True])
def test_each_pair_of_distinct_points_is_an_edge_that_knows_its_neighbours(origin, closed):
    rng = np.random.default_rng(0)
    runs = [points_of(origin + wandering(rng, 5), *rng.random((4, 5))) for _ in range(3)]
    runs = [runs[0][[0, 0, 1, 2, 2, 3, 4, 0]], runs[1][[0, 0]], runs[2][[0, 1, 2, 0, 0]]]
    edges = edges_from(*runs, closed=closed, margin=0.5)
    table = edges.table
    pairs = np.array([runs[0][[at, at + 1]] for at in (1, 2, 4, 5, 6)])
    pairs = np.vstack([pairs, [runs[2][[at, at + 1]] for at in range(3)]])
    pairs[..., 3] += 0.5
    for column, name in enumerate(["x", "y", "z", "half", "fall", "strength"]):
        assert np.array_equal(table[name], pairs[..., column])
    steps = (pairs[:, 1, :2] - pairs[:, 0, :2]) @ (1, 1j)
    np.testing.assert_allclose(table["length"], np.abs(steps))
    np.testing.assert_allclose(table["ux"] + 1j * table["uy"], steps / np.abs(steps))

    assert table["run"].tolist() == [0] * 5 + [2] * 3 and not table["is_cut"].any()
    for rows in np.arange(5), np.arange(5, 8):
        own, ends = table[rows], np.abs(steps[rows]).cumsum()
        assert own["previous"].tolist() == [rows[-1] if closed else -1, *rows[:-1]]
        assert own["next"].tolist() == [*rows[1:], rows[0] if closed else -1]
        np.testing.assert_allclose(own["station"] * TICK, [0, *ends[:-1]], atol=3 * TICK)
        np.testing.assert_allclose(own["lap"] * TICK, ends[-1] * closed, atol=3 * TICK)
    boxes = shapely.bounds(shapely.linestrings(pairs[..., :2]))
    grown = boxes + pairs[..., 3].max(axis=1)[:, None] * [-1, -1, 1, 1]
    assert np.array_equal(edges.tree.boxes, grown)


@near_and_far
@pytest.mark.parametrize("square", [(True, False), (False, True), (True, True)])
def test_a_square_end_cuts_the_edges_within_a_half_width_of_it(origin, square):
    rng = np.random.default_rng(1)
    line, places = origin + wandering(rng, 12, step=1.0), origin + scattered(rng, 5, 30)
    halves = np.resize([1.0, 2.5], 12)
    table = edges_from(points_of(line, half=halves), square=square).table
    local, lengths = against(places, line[:-1], line[1:])[0], np.abs(np.diff(line))
    ways = lengths.cumsum() - lengths, lengths.sum() - lengths.cumsum()
    for end, beyond in enumerate([-local[:, 0].real, local[:, -1].real - lengths[-1]]):
        cut = (ways[end] <= 2.5) & square[end]
        assert np.array_equal(table["is_cut"][:, end], cut)
        cos, sin, offset = (table[name][:, end] for name in ("cut_cos", "cut_sin", "cut_offset"))
        found = local.real * cos + local.imag * sin - offset
        np.testing.assert_allclose(found, np.where(cut, beyond[:, None], -np.inf), atol=1e-7)


@near_and_far
@pytest.mark.parametrize("widening", [0.0, 3.0])
@pytest.mark.parametrize("only_nearest", [False, True])
def test_the_search_misses_no_edge_and_lists_few_others(origin, widening, only_nearest):
    rng = np.random.default_rng(2)
    line, halves = origin + wandering(rng, 60, step=3.0), 1 + widening * rng.random(60)
    edges = edges_from(points_of(line, half=halves))
    search, listed, needed = make_search(edges), 0, 0
    corners = (np.linspace(-0.5, 0.5, 9) + 1j * np.linspace(-0.5, 0.5, 9)[:, None]).ravel()
    for centre in origin + scattered(rng, 100, 80):
        places, reach = centre + rng.choice([0, 1, 5, 12]) * corners, rng.choice([0, 9, 30])
        _, part, distances = against(places, line[:-1], line[1:])
        gaps = distances - (halves[:-1] + part * np.diff(halves))
        within = gaps <= (np.minimum(gaps.min(axis=1), reach)[:, None] if only_nearest else reach)
        box = xy(places[[0, -1]]).ravel()
        count = find_edges(edges, box, float(reach), only_nearest, search)
        assert set(np.flatnonzero(within.any(axis=0))) <= set(search.found[:count])
        listed, needed = listed + count, needed + within.any(axis=0).sum()
    assert listed < (2.5 if only_nearest else 1.1) * needed
