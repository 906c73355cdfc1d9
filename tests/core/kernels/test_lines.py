"""The loops along a line, against numpy on the whole of it."""

import numpy as np
import pytest

from earthworks.core.arrays import to_directions
from earthworks.core.geometry.lines import flag_bends, measure_swing
from earthworks.core.kernels import lines
from support.kernels import near_and_far, wandering, xy


def profile(seed, count):
    """Uneven stations and heights."""
    rng = np.random.default_rng(seed)
    return 7 + rng.choice([0.01, 1, 3, 8], count).cumsum(), rng.normal(0, 2, count)


@near_and_far
def test_stations_add_up_lengths_and_rise_at_repeated_points(origin):
    line = (origin + wandering(np.random.default_rng(0), 6))[[0, 0, 1, 2, 3, 3, 3, 4, 5]]
    stations = lines.measure_stations(xy(line))
    np.testing.assert_allclose(np.diff(stations), np.abs(np.diff(line)).clip(1e-6), atol=2e-8)
    assert stations[0] == 0 and lines.measure_stations(xy(line[:1])).tolist() == [0]
    assert np.array_equal(np.diff(lines.measure_stations(xy(line[3:]))), np.diff(stations[3:]))


@near_and_far
@pytest.mark.parametrize("spacing", [0.3, 1.0, 1e9])
def test_each_edge_is_divided_evenly(origin, spacing):
    stations = np.array([0, 1e-6, 3, 3.5, 11])
    points = np.column_stack([xy(origin + stations * to_directions(1)), [1, 5, 2, 2, 9]])
    pieces = np.ceil(np.diff(stations) / spacing).astype(int)
    edges = map(np.linspace, stations, stations[1:], pieces + 1)
    expected = np.concatenate([[0], *(each[1:] for each in edges)])
    divided, along = lines.divide_edges(points, stations, spacing)
    np.testing.assert_allclose(along, expected, atol=2e-8)
    columns = [np.interp(expected, stations, column) for column in points.T]
    np.testing.assert_allclose(divided.T, columns, rtol=0, atol=1e-8)


@pytest.mark.parametrize("count", [1, 2, 40])
def test_a_bend_is_a_change_in_any_columns_rate(count):
    rng = np.random.default_rng(0)
    stations = rng.choice([0.25, 1, 3, 8], count).cumsum()
    changes = rng.choice([0, 0, 0, 0.09, -0.09, 0.11, -0.11], (count, 3))
    points = np.abs(stations[:, None] - stations) @ changes / 2
    bent = flag_bends(np.column_stack([stations, 0 * stations, points]), 0.1)
    assert bent[[0, -1]].all()
    assert np.array_equal(bent[1:-1], np.abs(changes[1:-1]).max(axis=1) > 0.1)


@near_and_far
@pytest.mark.parametrize("lean", [-1.0, 0.0, 1.0])
def test_the_swing_is_the_range_of_the_headings(origin, lean):
    headings = (lean + np.random.default_rng(0).uniform(-2, 2, 15)).cumsum()
    line = np.repeat(origin + np.append(0, to_directions(headings).cumsum()), 2)
    assert measure_swing(xy(line)) == pytest.approx(np.ptp(headings))
    assert measure_swing(xy(line[:4])) == measure_swing(xy(line[:0])) == 0
    assert measure_swing(xy(origin + np.array([0, 1, 1 + 1j]))) == pytest.approx(np.pi / 2)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("length", [0.5, 20.0, 90.0, 1e4])
@pytest.mark.parametrize("count", [2, 25])
def test_smoothing_is_a_mean_under_a_triangle(closed, length, count):
    stations, heights = profile(1, count)
    heights[-1] = heights[0] if closed else heights[-1]
    start, end = stations[[0, -1]]
    across = np.linspace(-1, 1, 40_001)
    at = stations[:, None] + across * min(length / 2, end - start)
    if closed:
        line = np.interp(start + (at - start) % (end - start), stations, heights)
    else:
        mirror = at.clip(start, end)
        line = 2 * np.interp(mirror, stations, heights)
        line -= np.interp(2 * mirror - at, stations, heights)
    expected = np.average(line, axis=1, weights=1 - np.abs(across))
    found = lines.smooth_heights(stations, heights, length, closed=closed)
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("grade", [0.0, 0.1, 0.7, 1e6])
@pytest.mark.parametrize("count", [0, 1, 50])
def test_a_cut_line_is_the_lowest_of_the_cones_on_its_points(grade, count):
    stations, heights = profile(2, count)
    cones = heights + grade * np.abs(stations[:, None] - stations)
    found = lines.cut_to_grade(stations, heights, grade)
    np.testing.assert_allclose(found, cones.min(axis=1, initial=np.inf), atol=1e-12)
