"""Values between a grid's nodes, and its normals, against sums over all the nodes."""

import numpy as np
import pytest

from earthworks.core.kernels import grids
from earthworks.core.kernels.grids import HeightWindow, Overlap, Placing
from support.kernels import near_and_far, scattered, xy

F = np.float32


def placed(origin, u, v):
    return Placing(origin.real, origin.imag, 2.0, 0.5), origin.real + 2 * u, origin.imag + v / 2


@near_and_far
@pytest.mark.parametrize(("rows", "cols"), [(1, 1), (1, 5), (4, 1), (6, 7)])
def test_triangles_are_the_sum_of_a_tent_on_each_node(origin, rows, cols):
    rng = np.random.default_rng(0)
    heights = rng.random((rows, cols), F)
    heights[2:3, 3:4] = np.nan
    # In eighths, so that many lie on nodes, edges, diagonals and the border.
    u, v = (rng.integers(-2, 8 * count - 5, 600) / 8 for count in (cols, rows))
    east, north = u[:, None, None] - np.arange(cols), v[:, None, None] - np.arange(rows)[:, None]
    tents = 1 - np.maximum(np.maximum(np.abs(east), np.abs(north)), np.abs(east - north))
    expected = np.where(tents > 0, tents * (3 * heights + 10), 0).sum(axis=(1, 2))
    expected[(u < 0) | (u > cols - 1) | (v < 0) | (v > rows - 1)] = np.nan
    u[0] = expected[0] = np.nan
    found, window = np.empty(600), HeightWindow(0, 0, rows, cols, 3.0, 10.0)
    grids.interpolate_triangles(heights, window, *placed(origin, u, v), found)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_window_of_the_heights_is_enough_and_the_border_has_a_hair_to_spare():
    plane, found = F(np.arange(7) + 10 * np.arange(6)[:, None]), np.empty(3)
    u, v = np.array([3.5, 6.0005, 6.002]), np.array([2.25, 5.0005, 4])
    window = HeightWindow(2, 3, 6, 7, 1.0, 0.0)
    grids.interpolate_triangles(plane[2:, 3:], window, *placed(0j, u, v), found)
    np.testing.assert_allclose(found, [26, 56, np.nan])


def bells(places, count):
    away = np.abs(places[:, None] - np.arange(count))
    return ((1.5 - away).clip(0) ** 2 - 3 * (0.5 - away).clip(0) ** 2) / 2


@near_and_far
@pytest.mark.parametrize(("rows", "cols", "count"), [(3, 3, 0), (3, 3, 128), (5, 8, 300)])
def test_a_spline_is_the_sum_of_a_bell_on_each_node(origin, rows, cols, count):
    rng = np.random.default_rng(0)
    tables = rng.random((2, rows, cols), F)
    u, v = (rng.uniform(0.5, side - 1.5, count) for side in (cols, rows))

    def at(u, v):
        return np.einsum("nr,trc,nc->tn", bells(v, rows), tables, bells(u, cols))

    found = grids.interpolate_spline(tables, *placed(origin, u, v))
    np.testing.assert_allclose(found, at(u, v), atol=1e-6)
    east, north = (at(u + 1e-6, v) - at(u, v)) / 2e-6, (at(u, v + 1e-6) - at(u, v)) / 0.5e-6
    found = grids.interpolate_spline(tables[:1], *placed(origin, u, v), slopes=True)
    np.testing.assert_allclose(found, [at(u, v)[0], east[0], north[0]], atol=1e-5)


def test_a_spline_reads_nothing_outside_its_table():
    walled = np.full((3, 4, 5), np.nan, F)
    walled[1], u, v = 7, np.array([-1e9, 1e9, 1e9, 4]), np.array([-1e9, 1e9, 1, 3])
    assert (grids.interpolate_spline(walled[1:2], *placed(0j, u, v)) == 7).all()


@near_and_far
@pytest.mark.parametrize(("count", "side"), [(0, 1.0), (1, 1.0), (127, 0.01), (128, 4.0)])
def test_squares_are_numbered_as_they_come_and_interpolated(origin, count, side):
    rng = np.random.default_rng(0)
    places = xy(origin + scattered(rng, count, 20))
    cells, parts = np.divmod(places, side)
    squares, which = grids.number_squares(*places.T.copy(), side)
    assert list(map(tuple, squares)) == list(dict.fromkeys(map(tuple, cells)))
    assert np.array_equal(squares[which], cells)

    corners, found, (u, v) = rng.random((4, len(squares)), F), np.empty(count, F), parts.T / side
    grids.interpolate_squares(corners, which, *places.T.copy(), side, found)
    weights = (1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v
    np.testing.assert_allclose(found, (corners[:, which] * weights).sum(axis=0), atol=1e-6)


@near_and_far
def test_normals_go_by_the_neighbours_that_there_are(origin):
    rng = np.random.default_rng(0)
    heights = np.where(rng.random((9, 22)) < 0.25, np.nan, 5 * rng.random((9, 22))).astype(F)
    xs, ys = (start + rng.uniform(1, 2, 22).cumsum() for start in xy(origin))

    def slope(places, values):
        known = ~np.isnan(values)
        values = np.where(known, values, values[1])
        run = np.diff(places) @ known[::2]
        return np.nan_to_num((values[2] - values[0]) / run)

    expected = np.zeros((8, 24, 3))
    for row, col in np.ndindex(6, 19):
        rows, cols = slice(row + 1, row + 4), slice(col, col + 3)
        up = -slope(xs[cols], heights[row + 2, cols]), -slope(ys[rows], heights[rows, col + 1]), 1
        expected[row + 1, col + 4] = up / np.linalg.norm(up)
    normals, part = np.zeros((8, 72), F), Overlap(6, 19, 2, 1, 1, 4)
    assert grids.write_normals(heights, xs, ys, part, normals)
    np.testing.assert_allclose(normals, expected.reshape(8, 72), atol=1e-6)
    for column in 30, 31, 32:
        assert not grids.write_normals(heights, xs, ys, part, normals)
        normals[3, column] += 1
        assert grids.write_normals(heights, xs, ys, part, normals)


def test_heights_are_copied_to_a_part_and_to_its_positions():
    source, part = np.random.default_rng(0).random((6, 22), F), Overlap(3, 19, 2, 1, 1, 4)
    heights, positions = np.zeros((5, 24), F), np.zeros((5, 72), F)
    expected = np.zeros((5, 24, 3), F)
    expected[1:4, 4:23, 2] = source[2:5, 1:20]
    assert grids.write_heights(source, part, heights, positions)
    assert np.array_equal(heights, expected[..., 2])
    assert np.array_equal(positions, expected.reshape(5, 72))
    assert not grids.write_heights(source, part, heights, positions)
    source[2, 1] += 1
    assert grids.write_heights(source, part, heights, positions)
