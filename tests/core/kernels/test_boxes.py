"""Bounding boxes, against Shapely and against trying every pair."""

import numpy as np
import pytest
import shapely
from shapely.ops import substring

from earthworks.core.kernels import boxes
from earthworks.core.kernels.lines import measure_stations
from support.kernels import near_and_far, wandering, xy

EMPTY = [np.inf, np.inf, -np.inf, -np.inf]
GROWN = np.array([-1, -1, 1, 1])


def random_boxes(rng, count):
    """In whole numbers, so that many just touch. Some are points, and some are empty."""
    corners = rng.integers(-3, 5, (count, 2)).cumsum(axis=0)
    rows = np.hstack([corners, corners + rng.integers(0, 5, (count, 2))]).astype(float)
    rows[3::11] = EMPTY
    return rows


def bounds(rows):
    rows = np.vstack([EMPTY, *rows])
    return [*rows[:, :2].min(axis=0), *rows[:, 2:].max(axis=0)]


def overlaps(box, others):
    parts = np.hstack([np.maximum(box[:2], others[:, :2]), np.minimum(box[2:], others[:, 2:])])
    return parts, (parts[:, :2] <= parts[:, 2:]).all(axis=1)


def clipped(box, others):
    parts, meet = overlaps(box, others)
    return bounds(parts[meet])


@pytest.mark.parametrize("count", [0, 1, 16, 53])
def test_groups_are_enclosed(count):
    rows = random_boxes(np.random.default_rng(count), count)
    expected = [bounds(rows[first : first + 7]) for first in range(0, count, 7)]
    assert boxes.enclose(rows, 7).tolist() == expected


@pytest.mark.parametrize("count", [0, 1, 16, 53])
@pytest.mark.parametrize("reach", [0.0, 3.0])
def test_an_index_and_a_rectangle_find_the_boxes_that_meet(count, reach):
    rows, found = random_boxes(np.random.default_rng(count), count), np.empty(count, np.int64)
    index = boxes.build_tree(rows)
    for box in random_boxes(np.random.default_rng(1), 60):
        grown = box + reach * GROWN
        listed = found[: boxes.find_boxes(index, box, reach, found)]
        assert np.array_equal(listed, np.flatnonzero(overlaps(grown, rows)[1]))
        assert list(boxes.enclose_within(rows, *grown)) == clipped(grown, rows)


@pytest.mark.parametrize("counts", [(0, 5), (5, 0), (1, 1), (16, 40), (70, 9), (70, 60)])
@pytest.mark.parametrize("seed", range(3))
def test_boxes_are_clipped_to_others(counts, seed):
    rng = np.random.default_rng(seed)
    ours, theirs = (random_boxes(rng, count) for count in counts)

    def parts(growth):
        return [clipped(box, theirs + by * GROWN) for box, by in zip(ours, growth, strict=False)]

    for growth in None, rng.integers(0, 6, len(ours)).astype(float):
        expected = parts([0] * len(ours) if growth is None else growth)
        found = boxes.clip_boxes(ours, theirs, growth)
        assert found.tolist() == [part for part in expected if part != EMPTY]
    meeting = [row for row, part in enumerate(parts([2] * len(ours))) if part != EMPTY]
    assert boxes.find_meeting(ours, theirs, 2.0).tolist() == meeting


@near_and_far
@pytest.mark.parametrize("link", [0.9, 13.0, 1e6])
def test_a_chain_has_the_bounds_of_each_length_of_a_line(origin, link):
    points = xy(origin + wandering(np.random.default_rng(0), 9))[[0, 1, 2, 2, 3, 4, 5, 6, 7, 8]]
    line = shapely.LineString(points)
    expected = [substring(line, at, at + link).bounds for at in np.arange(0, line.length, link)]
    found = boxes.chain_boxes(points, measure_stations(points), link)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5)
