"""Ground fitted to points and contours, against the closed forms that they came from."""

import numpy as np
import pytest

import earthworks as ew
from earthworks.core.fitting.ground import fit_ground
from earthworks.core.fitting.scatter import Scatter, split_into_segments
from earthworks.core.progress import watching

NONE = np.empty((0, 3))


def fitted(points=NONE, lines=(), cell_size=1.0):
    scatter = Scatter(np.asarray(points, float), split_into_segments(lines)).check()
    grid = scatter.grid(cell_size)
    return ew.Heightfield((fit_ground(scatter, grid)), grid.cell_size, grid.origin)


def strewn(surface, count, size=(100, 80)):
    plan = np.random.default_rng(count).uniform(0, size, (count, 2))
    return np.column_stack([plan, surface(*plan.T)])


def errors(field, surface):
    samples = field.grid.samples(field.grid.whole)
    return field.heights - surface(*np.meshgrid(samples.xs, samples.ys))


def waves(x, y):
    return 500 + 6 * np.sin(x / 14) * np.cos(y / 17) + 0.1 * x


def circle(radius, height):
    turn = np.linspace(0, 2 * np.pi, 60)
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn), np.full(60, height)])


@pytest.mark.parametrize("cell_size", [1.0, (2.0, 0.7)])
def test_it_passes_through_the_points_and_near_the_ground_between(cell_size):
    points = strewn(waves, 400)
    field = fitted(points, cell_size=cell_size)
    misses = field.height_at(points) - points[:, 2]
    assert misses.std() < 0.003 and np.abs(misses).max() < 0.05
    assert errors(field, waves).std() < 0.1


@pytest.mark.parametrize(("count", "size"), [(3, (60, 60)), (50, (100, 80)), (90, (900, 1))])
def test_an_even_slope_stays_even_out_to_the_corners(count, size):
    def slope(x, y):
        return 0.2 * x - 0.05 * y

    assert np.abs(errors(fitted(strewn(slope, count, size)), slope)).max() < 1e-3


def test_the_order_of_the_points_changes_no_bit():
    points = strewn(waves, 60)
    assert np.array_equal(fitted(points).heights, fitted(points[::-1]).heights)


def test_the_top_and_toe_of_a_wall_raise_no_waves():
    def wall(x, y):
        return 2.0 * (y > 40.5)

    pairs = [(x, y, wall(x, y)) for x in range(5, 100, 15) for y in (40, 41)]
    heights = fitted(np.vstack([strewn(wall, 40), pairs])).heights
    assert heights.min() > -0.5 and heights.max() < 2.5


def test_contours_of_a_cone_give_no_terraces_no_flat_top_and_no_moat():
    rings = [circle(radius, 50 - radius) for radius in (10, 20, 30, 40)]
    field = fitted([(-80, -80, 4), (80, 80, 4)], rings, cell_size=2.0)
    for ring in rings:
        np.testing.assert_allclose(field.height_at(ring), ring[:, 2], atol=0.1)
    section = field.height_at([(x, 0) for x in range(0, 80, 2)])
    np.testing.assert_allclose(np.diff(section[5:21]) / 2, -1, atol=0.15)
    assert 43 < section[0] < 50 and field.heights.min() > 0


def test_a_gully_runs_on_between_the_contours_that_it_crosses():
    x = np.arange(61.0)
    notch = 4 * np.exp(-(((x - 30) / 3) ** 2))
    field = fitted(lines=[np.column_stack([x, y + notch, x * 0 + y]) for y in range(0, 100, 16)])
    depth = np.subtract(*(field.height_at([(x, y) for y in range(20, 80)]) for x in (10, 30)))
    assert depth.min() > 3  # of 4


def test_points_on_a_grid_keep_it_and_their_heights():
    y, x = np.indices((5, 7)).reshape(2, -1)
    points = np.column_stack([0.3 + 2.5 * x, 2.5 * y, x * y])
    field = fitted(points[1:], cell_size=None)
    assert field.cell_size == pytest.approx((2.5, 2.5))
    np.testing.assert_array_equal(field.heights.ravel(), [np.nan, *points[1:, 2]])


def test_wide_gaps_take_few_steps():
    scatter = Scatter(strewn(waves, 12))
    steps = []
    with watching(steps.append):
        fit_ground(scatter, scatter.grid(0.4))
    assert 0 < len(steps) < 100


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"points": [(0, 0, 0), (1, 1, 1)]}, "three or more"),
        ({"points": [(0, 0, 0), (1, 1, 1), (3, 3, 1)]}, "one line"),
        ({"points": [*strewn(waves, 40) + 5e5, (0, 0, 0)]}, r"\(0, 0\) lies"),
        ({"points": strewn(waves, 40), "cell_size": 1e-3}, "larger cell size"),
        ({"lines": [circle(5, 0), circle(9, 0)]}, "height of 0"),
    ],
)
def test_data_that_make_no_ground_are_refused(given, cause):
    with pytest.raises(ew.EarthworksError, match=cause):
        fitted(**given)
