"""Contours, against closed forms and Shapely."""

import numpy as np
import pytest
import shapely

import earthworks as ew
from support import hills


def test_a_cones_contours_are_circles_with_the_hill_on_their_left():
    y, x = np.indices((121, 61)) * np.array([0.5, 1.0])[:, None, None]
    cone = ew.Heightfield(29 - np.hypot(x - 30, y - 30), (1.0, 0.5), (100.0, -7.0))
    lines = [line for line in ew.contours(cone, interval=5) if line[0, 2] >= 0]
    assert [line[0, 2] for line in lines] == [0, 5, 10, 15, 20, 25]
    for line in lines:
        assert (line[0] == line[-1]).all() and shapely.LinearRing(line).is_ccw
        np.testing.assert_allclose(
            np.hypot(*(line[:, :2] - (130, 23)).T), 29 - line[0, 2], atol=0.05
        )


def test_they_lie_on_the_ground_never_cross_and_stop_only_where_it_does():
    heights = hills((41, 49), 3.0).heights + np.random.default_rng(1).normal(0, 0.3, (41, 49))
    heights[15:20, 20:30] = np.nan
    field = ew.Heightfield(heights, 3.0)
    lines = ew.contours(field, interval=0.7)
    points = np.concatenate(lines)
    middles = np.concatenate([(line[1:] + line[:-1]) / 2 for line in lines])
    np.testing.assert_allclose(field.height_at(middles), middles[:, 2], atol=1e-4)
    assert shapely.MultiLineString(lines).is_simple
    edge = shapely.box(0, 0, 144, 120).exterior | shapely.box(57, 42, 90, 60)
    ends = [line[end] for line in lines if (line[0] != line[-1]).any() for end in (0, -1)]
    assert shapely.distance(edge, shapely.points(ends)).max() < 1e-9
    # None is missing: the first row is crossed once for each level between its samples.
    assert (points[:, 1] == 0).sum() == np.abs(np.diff(heights[0] // 0.7)).sum()


@pytest.mark.parametrize("height", [10.0, 0.7])
def test_a_pad_just_at_a_level_is_outlined_once(height):
    heights = np.full((9, 9), 0.95 * height)
    heights[2:6, 3:8] = height
    (line,) = ew.contours(ew.Heightfield(heights), interval=height / 7)
    assert shapely.Polygon(line).equals(shapely.box(3, 2, 7, 5)) and len(line) == 15


def test_level_ground_has_none_and_the_usual_interval_is_round():
    assert ew.contours(ew.Heightfield(np.full((4, 4), 5.0)), interval=5) == []
    assert ew.contours(ew.Heightfield(np.full((4, 4), np.nan))) == []
    ramp = ew.Heightfield([[1, 1], [399, 399]])
    assert [line[0, 2] for line in ew.contours(ramp)] == list(range(20, 400, 20))


@pytest.mark.parametrize("interval", [0, -1, np.nan, "x", (1, 2), 1e-8])
def test_a_senseless_interval_is_refused(interval):
    with pytest.raises(ew.EarthworksError, match="interval"):
        ew.contours(hills((9, 9), 3.0), interval=interval)
