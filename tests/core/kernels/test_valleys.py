"""The kernels of branching valleys, against versions that take one node at a time."""

import numpy as np
import pytest

from earthworks.core.kernels import valleys

F = np.float32
WAYS = (0, 1, 1), (1, 0, 1), (1, 1, 1.4142), (1, -1, 1.4142)

pytestmark = pytest.mark.parametrize("shape", [(4, 37), (9, 5), (2, 2), (1, 3), (3, 1)])


def random(shape, seed=0):
    return np.random.default_rng(seed).uniform(0, 2, shape).astype(F)


def doubled(shape):
    return tuple(2 * count - 1 for count in shape)


def pairs(shape, way):
    """Each node that has a neighbour that way, and the neighbour."""
    north, east, _ = WAYS[way]
    nodes = list(np.ndindex(shape))
    return [((r, c), (r + north, c + east)) for r, c in nodes if (r + north, c + east) in nodes]


def links(shape):
    """Each node, each of its neighbours, and the distance between them."""
    ahead = [(*pair, WAYS[way][2]) for way in range(4) for pair in pairs(shape, way)]
    return ahead + [(there, here, length) for here, there, length in ahead]


def steepest_of(heights):
    steepest = np.full(heights.shape, 0.01, F)
    for here, there, length in links(heights.shape):
        steepest[here] = max(steepest[here], (heights[here] - heights[there]) / length)
    return steepest


def test_only_nodes_beside_the_shore_drain_straight_to_it(shape):
    away, trunk, wall, slopes, heights = random((5, *shape)).reshape(5, -1)
    valleys.drain_to_shore(away, trunk, wall, F(0.25), F(0.5), slopes, heights)
    np.testing.assert_allclose(slopes, 0.75 * trunk + 0.25 * wall, atol=1e-6)
    np.testing.assert_allclose(heights, slopes * away + 12 * (away - 0.5).clip(0), atol=1e-5)


def test_the_steepest_fall_is_found(shape):
    heights, steepest = random(shape), np.full(shape, 0.01, F)
    valleys.find_steepest(heights, steepest)
    np.testing.assert_allclose(steepest, steepest_of(heights), atol=1e-6)


def test_streams_are_carried_to_the_doubled_grid_and_other_ways_are_dammed(shape):
    coarse, fine = random(shape), 3 * random(doubled(shape), 1)
    steepest, expected = steepest_of(coarse), fine.copy()
    expected[::2, ::2] = np.minimum(fine[::2, ::2], coarse)
    for here, there, length in links(shape):
        lacks = 1 - (coarse[here] - coarse[there]) / length / steepest[here]
        middle = tuple(np.add(here, there))
        expected[middle] = min(expected[middle], (coarse[here] + coarse[there]) / 2 + 3 * lacks)
    valleys.carry_streams(coarse, steepest, F(0.5), np.empty(shape[1], F), fine)
    np.testing.assert_allclose(fine, expected, atol=1e-5)


def test_streams_beside_the_shore_reach_it(shape):
    coarse, away = random(shape), (random(doubled(shape), 1) - F(0.3)).clip(0)
    fine = 30 * random(away.shape, 2)
    expected, all_links = fine.copy(), links(away.shape)
    for row, col in list(np.ndindex(shape)):
        node = 2 * row, 2 * col
        around = {there: length for here, there, length in all_links if here == node}
        if len(around) == 8 and 0 < away[node] < 1.25:
            falls = {there: (away[node] - away[there]) / run for there, run in around.items()}
            for there, fall in falls.items():
                dam = 24 * (max(away[node] - 1, 0) + max(falls.values()) - fall)
                height = coarse[row, col] * away[there] / away[node] + dam
                expected[there] = min(expected[there], height)
    valleys.reach_shore(coarse, away, F(1), fine)
    np.testing.assert_allclose(fine, expected, atol=1e-4)


def test_nodes_are_lowered_by_the_climbs_from_their_neighbours_way_by_way(shape):
    slopes, chances, heights = random(shape), random((4, *shape), 1) - F(1), 9 * random(shape, 2)
    expected = heights.copy()
    for way in [0, 1, 2, 3] * 2:
        before = expected.copy()
        for here, there in pairs(shape, way):
            slope = (slopes[here] + slopes[there]) / 2 * (1.5 + 0.75 * chances[way][here])
            climb = slope * 0.5 * WAYS[way][2]
            expected[here] = min(expected[here], before[there] + climb)
            expected[there] = min(expected[there], before[here] + climb)
    for way in range(4):
        valleys.find_climbs(slopes, way, F(0.5), F(1.5), F(0.75), chances[way])
    valleys.relax(chances.reshape(4, -1), shape[1], 2, np.empty(slopes.size, F), heights.ravel())
    np.testing.assert_allclose(heights, expected, atol=1e-5)


@pytest.mark.parametrize("diagonals", [False, True])
def test_widening_lowers_each_node_toward_its_lowest_neighbour(shape, diagonals):
    before, after = random(shape), np.empty(shape, F)
    lowest = before.copy()
    for here, there, length in links(shape):
        if diagonals or length == 1:
            lowest[here] = min(lowest[here], before[there])
    valleys.widen(before, diagonals, F(0.25), after)
    np.testing.assert_allclose(after, 0.75 * lowest + 0.25 * before, atol=1e-6)
