"""Distances to footprints, against Shapely and against measuring every edge."""

import numpy as np
import pytest
import shapely

from earthworks.core.arrays import to_directions
from earthworks.core.kernels.distance import measure_distances
from support.kernels import (
    against,
    blocks_at,
    blocks_over,
    edges_from,
    near_and_far,
    places_of,
    points_of,
    scattered,
    wandering,
    xy,
)


def check(edges, blocks, signed, reach, **options):
    expected = np.where(signed > reach, np.inf, np.maximum(signed, -options.get("inner", 0)))
    found = measure_distances(edges, blocks, reach, **options)
    np.testing.assert_allclose(found, expected, atol=2e-5)


@near_and_far
@pytest.mark.parametrize(("reach", "inner", "off"), [(0.0, 0.0, 0.0), (9.0, 4.0, 0.0), (99, 99, 1)])
def test_an_area_is_the_inside_of_its_rings_by_the_even_odd_rule(origin, reach, inner, off):
    rng = np.random.default_rng(0)
    crossed, square = scattered(rng, 7, 50), np.array([0, 20, 20 + 1e-8j, 20 + 9j, 20 + 9j, 9j])
    rings = [origin + np.append(ring, ring[0]) for ring in (crossed, square)]
    blocks = blocks_over(origin + 0.1j, 70)
    points = shapely.points(xy(places_of(blocks)))
    outside = np.prod([1 - 2 * shapely.Polygon(xy(it)).contains(points) for it in rings], axis=0)
    distances = shapely.distance(points, shapely.MultiLineString([xy(it) for it in rings]))
    edges = edges_from(*map(points_of, rings), margin=1.0, filled=True)
    check(edges, blocks, outside * distances - 1 + off, reach, inner=inner, margin=off)


@near_and_far
@pytest.mark.parametrize(("centre", "expected"), [(0, -2), (-150, np.inf), (150, np.inf)])
def test_a_block_far_from_every_edge_is_on_one_side(origin, centre, expected):
    # The rays from the corners of its blocks run through corners of the outline.
    ring = origin + np.array([-90 - 8j, -80 - 90j, 90 - 90j, 90 - 8j, 90, 80 + 90j, -90 + 90j, -90])
    edges = edges_from(points_of(np.append(ring, ring[0])), filled=True)
    found = measure_distances(edges, blocks_over(origin + centre, 16, (33, 5)), 1.0, inner=2.0)
    assert (found == expected).all()


@near_and_far
@pytest.mark.parametrize("seed", range(3))
def test_a_corridor_is_as_wide_as_at_the_nearest_point_of_each_edge(origin, seed):
    rng = np.random.default_rng(seed)
    line, halves = origin + wandering(rng, 12), rng.uniform(0, 4, 12)
    line[5], line[-1] = line[4] + 1e-7j, line[-2] + 40_000
    blocks = blocks_over(origin, 50) if seed else blocks_at(origin + scattered(rng, 300, 60))
    _, part, distances = against(places_of(blocks), line[:-1], line[1:])
    signed = (distances - halves[:-1] - part * np.diff(halves)).min(axis=-1)
    edges = edges_from(points_of(line, half=halves), margin=0.5)
    check(edges, blocks, signed - 0.5, 12.0, inner=1.0)
    check(edges, blocks, signed, 30.0, margin=0.5)


@near_and_far
@pytest.mark.parametrize("stations", [[0, 20], [0, 0.1, 1, 2.5, 9, 19, 19.9, 20]])
@pytest.mark.parametrize("off", [0.0, 1.0])
def test_a_straight_corridor_with_square_ends_is_a_rectangle(origin, stations, off):
    heading, blocks = to_directions(0.7), blocks_over(origin + 7 + 6j, 40)
    local = shapely.points(xy((places_of(blocks) - origin) / heading))
    line = points_of(origin + heading * np.array(stations), half=2.0)
    edges = edges_from(line, square=(True, True), margin=1.0)
    rectangle = shapely.box(0, off - 3, 20, 3 - off)
    check(edges, blocks, shapely.distance(local, rectangle), 11.0, margin=off)


@pytest.mark.parametrize("way", [1, -1], ids=["end", "start"])
def test_a_sharp_turn_just_before_a_square_end_takes_no_road_away(way):
    line, blocks = np.array([0, 20, 20 + 0.5j])[::way], blocks_over(15 + 0j, 9, (16, 16))
    edges = edges_from(points_of(line, half=3.0), square=(True, True))
    expected = (np.abs(places_of(blocks).imag) - 3).clip(0)
    np.testing.assert_allclose(measure_distances(edges, blocks, 9.0), expected, atol=1e-5)


def test_a_square_ended_corridor_tapers_too():
    edges = edges_from(points_of(np.array([0, 8]), half=[1, 3]), square=(True, True))
    found = measure_distances(edges, blocks_at(np.array([2 + 4j, 11 + 7j, -3 - 5j])), 9.0)
    assert found[0, :3].tolist() == [2.5, 5, 5]


@near_and_far
def test_places_on_the_very_edge_are_on_the_footprint(origin):
    heading, along = to_directions(0.3), np.linspace(0, 50, 99)
    edges = edges_from(points_of(origin + heading * np.array([0, 50]), half=3.7))
    on, off = (blocks_at(origin + heading * (along + 1j * out)) for out in (3.7, 3.70001))
    assert not measure_distances(edges, on, 0.0).any() and measure_distances(edges, off, 1.0).all()


@pytest.mark.parametrize("filled", [False, True])
def test_nothing_is_near_a_footprint_with_no_edges(filled):
    edges = edges_from(points_of(np.zeros(3)), filled=filled)
    assert np.isinf(measure_distances(edges, blocks_over(0j, 5), 9.0)).all()
    assert not len(measure_distances(edges, blocks_at(np.empty(0)), 9.0))
