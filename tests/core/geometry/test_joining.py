"""Loose lines, joined end to end."""

import numpy as np
import pytest
import shapely

from earthworks.core.geometry.joining import join_chains, join_outlines


def walls(seed):
    """Some of a lattice's edges, in any order and direction: rooms, tails, links and islands."""
    random = np.random.default_rng(seed)
    corners = np.indices((7, 7)).transpose(1, 2, 0) * 10 + random.uniform(-3, 3, (7, 7, 2))
    pairs = [(corners[:-1], corners[1:]), (corners[:, :-1], corners[:, 1:])]
    edges = np.concatenate([np.stack(pair, axis=2).reshape(-1, 2, 2) for pair in pairs])
    return [edge[:: random.choice((1, -1))] for edge in random.permutation(edges)[:55]]


def shaken(lines):
    random = np.random.default_rng(0)
    return [line + random.uniform(-3e-3, 3e-3, line.shape) for line in lines]


@pytest.mark.parametrize("seed", range(12))
def test_outlines_are_those_that_shapely_finds(seed):
    lines = walls(seed)
    faces, cuts, tails, _ = shapely.polygonize_full(list(map(shapely.LineString, lines)))
    rings, rest = join_outlines(shaken(lines), 0.01)
    expected = sorted(shapely.Polygon(face.exterior).area for face in faces.geoms)
    assert sorted(shapely.Polygon(ring.points).area for ring in rings) == pytest.approx(
        expected, abs=0.2
    )
    assert all(shapely.LinearRing(ring.points).is_ccw for ring in rings)
    assert len(rest) == len(cuts.geoms) + len(tails.geoms)


@pytest.mark.parametrize("seed", range(12))
def test_chains_are_those_that_shapely_finds(seed):
    lines = walls(seed)
    merged = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(lines)))
    found = join_chains(shaken(lines), 0.01)
    made = [(shapely.LinearRing if c.closed else shapely.LineString)(c.points) for c in found]
    assert sorted(shapely.length(made)) == pytest.approx(sorted(shapely.length(merged)), abs=0.1)
    assert sorted(index for chain in found for index in chain.members) == list(range(len(lines)))


def test_doubled_lines_and_dots_do_not_break_an_outline():
    corners = np.array([(0.0, 0, 1), (8, 0, 2), (8, 5, 3), (0, 5, 4)])
    sides = [corners[[index, (index + 1) % 4]] for index in range(4)]
    (ring,), rest = join_outlines([*sides, sides[1][::-1], corners[[2, 2]]], 0.01)
    assert np.array_equal(ring.points, corners)
    assert rest == [5]


def test_ends_further_apart_than_the_tolerance_do_not_meet():
    line = np.array([(0.0, 0), (8, 0), (8, 5), (0, 0.011)])
    assert join_outlines([line], 0.01) == ([], [0])
    assert [chain.closed for within in (0.01, 0.012) for chain in join_chains([line], within)] == [
        0,
        1,
    ]
    assert (join_outlines([], 0.01), join_chains([], 0.01)) == (([], []), [])
